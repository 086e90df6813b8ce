"""The benchmark of the Python package runs, and its ratios are those of its times."""

import sys

import pytest
from support import ROOT, run


def test_every_table_has_its_rows(passel_binary, tmp_path):
    data = ROOT / "tests" / "inputs" / "clean.svm"
    sets = ["--large", data, "--small", data, "--repeats", 1, "--cap", 1000]
    script = [sys.executable, ROOT / "bench" / "estimators.py", "--passel", passel_binary]
    lines = run(*script, *sets, "--output", tmp_path).splitlines()
    fit, reading, *small = (line[2:-2].split(" | ") for line in lines if line.startswith("| clean"))
    ours, command = (float(cell.removesuffix(" s")) for cell in fit[1:3])
    assert float(fit[3]) == pytest.approx(ours / command, rel=0.02, abs=0.01)
    assert fit[4].startswith("sklearn")
    assert (len(reading), len(small)) == (4, 10)
