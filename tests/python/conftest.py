"""Fixtures that every test of the command shares."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def passel_binary():
    return Path(os.environ.get("PASSEL_BINARY") or ROOT / "build" / "passel").resolve()


@pytest.fixture(scope="session")
def passel(passel_binary):
    """Runs the command and captures its output as text. Keywords go to subprocess.run."""

    def run(*arguments, **keywords):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        text = not isinstance(keywords.get("input"), bytes)
        settings = {**pipes, "text": text, "timeout": 300, **keywords}
        return subprocess.run([passel_binary, *map(str, arguments)], **settings)

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data sets and topologies."""
    folder = os.environ.get("PASSEL_SHARED")
    if not folder:
        pytest.skip("PASSEL_SHARED is not set")
    return Path(folder).resolve()
