"""Fixtures that every test of the command shares."""

import os
import subprocess
from pathlib import Path

import pytest
from support import ROOT, run

# For the scripts that tests start.
os.environ["PYTHONPATH"] = str(ROOT / "build" / "python")


@pytest.fixture(scope="session")
def passel_binary():
    return Path(os.environ.get("PASSEL_BINARY") or ROOT / "build" / "passel").resolve()


@pytest.fixture(scope="session")
def passel(passel_binary):
    """Runs the command and captures its output as text. Keywords go to subprocess.run."""

    def call(*arguments, **keywords):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        text = not isinstance(keywords.get("input"), bytes)
        settings = {**pipes, "text": text, "timeout": 300, **keywords}
        return subprocess.run([passel_binary, *map(str, arguments)], **settings)

    return call


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data sets and topologies."""
    folder = os.environ.get("PASSEL_SHARED")
    if not folder:
        pytest.skip("PASSEL_SHARED is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def installed(passel_binary, tmp_path_factory):
    """A prefix that has been moved since `cmake --install` filled it."""
    prefix = tmp_path_factory.mktemp("installed") / "first"
    run("cmake", "--install", passel_binary.parent, "--component", "passel", "--prefix", prefix)
    return prefix.rename(prefix.with_name("moved"))


@pytest.fixture
def compile_installed(installed, tmp_path):
    """Builds a C file against the installed library, by pkg-config, and returns the program."""
    (description,) = installed.glob("**/passel.pc")

    def build(source):
        flags = run("pkg-config", "--cflags", "--libs", description).split()
        program, search = tmp_path / "program", f"-Wl,-rpath,{description.parents[1]}"
        run("cc", "-std=c11", "-Wall", "-Wextra", "-Werror", source, *flags, search, "-o", program)
        return program

    return build
