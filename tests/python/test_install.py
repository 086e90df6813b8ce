"""What a packager gets from cmake --install, cpack and a wheel, used from outside the checkout."""

import os
import re
import shlex
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import ROOT, run

from passel import __version__

TRAIN, TEST = (ROOT / "tests" / "inputs" / name for name in ("clean.svm", "ok-empty-rows.svm"))
NOT_FUNCTIONS = r"(?s)/\*.*?\*/|typedef \w+ \w+\("


def test_the_library_has_a_soname_and_exports_its_headers_functions_alone(installed):
    (library,) = installed.glob("lib*/**/libpassel.so")
    soname = "libpassel.so." + __version__.rpartition(".")[0]
    assert f"[{soname}]" in run("readelf", "--dynamic", library)
    assert library.with_name(soname).exists()
    headers = "".join(path.read_text() for path in installed.glob("include/*.h"))
    declared = set(re.findall(r"\b(passel_\w+)\(", re.sub(NOT_FUNCTIONS, "", headers)))
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    assert set(exported.split()) == declared


def test_the_example_builds_by_pkg_config_and_by_cmake(installed, compile_installed, tmp_path):
    X = np.array([[2, 0, 1], [1.5, 0, 0], [3, 0.5, 0], [0, 2, 0], [0, 1, 1], [0, 3, 0]])
    reference = LogisticRegression(C=10, tol=1e-10).fit(X, [1, 1, 1, -1, -1, -1])
    expected = reference.predict_proba([[1, 0, 0], [0, 1, 1]])[:, 1]
    examples = installed / "share" / "doc" / "passel" / "examples"
    run("cmake", "-S", examples, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={installed}")
    run("cmake", "--build", tmp_path / "build")
    for program in (compile_installed(examples / "fit.c"), tmp_path / "build" / "fit"):
        printed = [float(line.split()[-1]) for line in run(program).splitlines()[1:]]
        assert printed == pytest.approx(expected, abs=1e-3)


def test_the_header_compiles_as_cpp(installed):
    for header in installed.glob("include/*.h"):
        run("g++", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-x", "c++", header)


def complete(installed, line):
    script = installed / "share" / "bash-completion" / "completions" / "passel"
    words = shlex.join(line.split(" "))
    steps = f"COMP_WORDS=({words}); COMP_CWORD={line.count(' ')}; _passel; echo ${{COMPREPLY[*]}}"
    return run("bash", "-c", f'source "$0"; {steps}', script).split()


def test_the_page_and_the_completion_have_every_command_and_option(installed):
    program = installed / "bin" / "passel"
    page = (installed / "share" / "man" / "man1" / "passel.1").read_text().replace("\\-", "-")
    commands = complete(installed, "passel ")[:-2]
    assert {"train", "predict", "cv"} <= set(commands)
    for command in commands:
        options = set(re.findall(r"\[(--[\w-]+)", run(program, command, "--usage")))
        assert set(complete(installed, f"passel {command} --")) == options
        section = page.partition(f".SH PASSEL {command.upper()}\n")[2].partition("\n.SH")[0]
        listed = re.findall(r"^\.TP\n\\fB\\&(?:-., )?(--[\w-]+)", section, flags=re.M)
        assert {*listed, "--help", "--usage", "--version"} == options
    assert complete(installed, "passel train --loss sq") == ["squared-hinge", "squared"]
    assert complete(installed, "passel train --loss = h") == ["hinge"]
    assert complete(installed, "passel train data") == []


def test_the_debian_package_names_its_needs_and_runs(passel_binary, tmp_path):
    config = passel_binary.with_name("CPackConfig.cmake")
    run("cpack", "--config", config, "-B", tmp_path, "-D", "CPACK_COMPONENTS_ALL=passel")
    (package,) = tmp_path.glob("passel_*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends")
    assert "libhwloc" in needs
    assert "libopenblas0-openmp" in needs
    assert "mpi" not in needs
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert (tmp_path / "root" / "usr" / "include" / "passel.h").exists()
    run(tmp_path / "root" / "usr" / "bin" / "passel", "train", TRAIN, "-o", tmp_path / "model")


def test_a_wheel_from_the_source_distribution_holds_the_estimators_and_the_command(tmp_path):
    """Unoptimised, and with this environment's NumPy, to be quick: see `make package-check`."""
    quickly = ["--no-isolation", "-Ccmake.build-type=None"]
    jobs = {"CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0)))}
    run(sys.executable, "-m", "build", *quickly, "-o", tmp_path, ROOT, env=os.environ | jobs)
    (wheel,) = tmp_path.glob(f"passel-{__version__}-*.whl")
    venv.create(home := tmp_path / "environment")
    python, command = home / "bin" / "python", home / "bin" / "passel"
    apart = {"cwd": tmp_path, "env": {"PATH": os.defpath}}
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel, **apart)
    site = sysconfig.get_path("purelib", vars={"base": home})
    Path(site, "others.pth").write_text(str(Path(np.__file__).parents[1]))
    assert "proven within" in run(python, ROOT / "examples" / "fit.py", TRAIN, TEST, **apart)
    assert len(run(command, "predict", "fit.model", TRAIN, **apart).split()) == 40
    run(command, "train", TRAIN, "-o", "own.model", **apart)
    loads = "import passel.plot; print(passel.load_model('own.model').gap_, passel.__file__)"
    gap, place = run(python, "-c", loads, **apart).split()
    assert float(gap) <= 1e-4
    assert place.startswith(str(home))
