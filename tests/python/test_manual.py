"""Runs the examples of the README and the manual, a page at a time in a folder of its own.

Python and C blocks run whole. Of shell blocks, the lines that call the command run, and those that
call make must name a target. A block that cannot run everywhere follows a line such as
`<!-- not run: it needs several NUMA domains -->`, and a synopsis has `[OPTION...]` in it.
"""

import lzma
import os
import re

import pytest
from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .*?-->\n+)?```(\w*)\n(.*?)^```$", re.M | re.S)
DATA_NAME = re.compile(r"(?<![\w/.-])(?:[\w-]+\.svm|a9a(?:\.t)?|DATA)(?![\w.])")
SAMPLE_ROWS = 600


@pytest.fixture(scope="module")
def sample():
    with lzma.open(ROOT / "datasets" / "flights-sample.test.svm.xz") as rows:
        return b"".join(rows.readlines()[:SAMPLE_ROWS])


def furnish(folder, text, sample, passel_binary):
    """With the files that the examples take for granted."""
    for name in ("datasets", "tests", "examples"):
        (folder / name).symlink_to(ROOT / name)
    (folder / "build").symlink_to(passel_binary.parent)
    for name in {*DATA_NAME.findall(text), "train.svm"}:
        (folder / name).write_bytes(sample)
    for name in set(re.findall(r"--graph ([\w-]+\.edges)", text)):
        (folder / name).write_text("0 1 1\n1 2 1\n2 3 1\n0 3 2\n")
    run(passel_binary, "train", "train.svm", "-o", "flights.model", cwd=folder)
    export = ["export", "flights.model", "--format", "liblinear", "-o", "old.liblinear"]
    run(passel_binary, *export, cwd=folder)


def commands(language, code):
    lines = code.replace("\\\n", " ").splitlines()
    if language == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    return [line for line in lines if "[OPTION...]" not in line]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, sample, passel_binary, compile_installed, tmp_path, monkeypatch):
    text = page.read_text()
    blocks = [(language, code) for excuse, language, code in BLOCK.findall(text) if not excuse]
    furnish(tmp_path, text, sample, passel_binary)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(passel_binary.parent), prepend=os.pathsep)
    namespace = {}
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "c":
            (tmp_path / "example.c").write_text(code)
            run(compile_installed(tmp_path / "example.c"))
        elif language in ("sh", "console"):
            for line in commands(language, code):
                if re.match(r"(build/)?passel |printf ", line):
                    run("bash", "-o", "pipefail", "-c", line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = page.read_text()
    for link in re.findall(r"\]\(([^):#]+)(?:#[\w-]+)?\)", text):
        assert (page.parent / link).exists(), link
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)
    assert set(re.findall(r"(?:`|^)make ([a-z-]+)(?=`| +[A-Z#]|$)", text, re.M)) <= set(targets)
