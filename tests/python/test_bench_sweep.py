"""The speed sweep's verdicts, its problems, and one row from end to end."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT

import bandwidth
import sweep
import sweep_rows
import sweep_table
import synthetic
from peer import Result, Status
from problem import Problem, Weights, load
from sweep_table import Contest, Line

[ROW] = sweep_rows.chosen(["ridge:prices-small"])


def accurate(seconds, error=5e-5):
    return Result("peer", Status.ACCURATE, seconds, error)


def stopped(seconds):
    return Result("slow", Status.TOO_SLOW, seconds, 0.1)


def line(*peers, error=1e-5, name="ridge"):
    """Passel takes 1 s in C, and is far ahead as a command."""
    contests = {
        "Command": Contest(1, 0, [accurate(50)], 60),
        "C": Contest(1, error, list(peers), 4),
    }
    return Line(replace(ROW, task=replace(ROW.task, name=name)), contests, f"passel {name}")


@pytest.mark.parametrize(
    ("found", "standing"),
    [
        (line(accurate(3), accurate(9)), "met"),
        (line(accurate(2.9), stopped(4)), "ahead"),
        (line(accurate(0.9), accurate(5)), "BEHIND"),
        (line(stopped(4), stopped(5)), "met"),
        (line(stopped(4), stopped(1.6), accurate(7)), "not shown"),
        (line(accurate(9), error=2e-4), "Passel was not accurate"),
        (line(accurate(9), error=math.nan), "Passel was not accurate"),
        (line(accurate(9, -2e-5)), "the reference is above the optimum"),
        (line(accurate(9), Result("absent", Status.NOT_RUN)), "a peer was not run"),
        (line(Result("elsewhere", Status.NOT_ACCURATE, 9, 0.1)), "no peer was accurate"),
    ],
)
def test_a_row_stands_as_its_worst_way(found, standing):
    assert sweep_table.standing(found.worst) == standing


def test_the_worst_gap_comes_first_and_bounds_are_marked():
    lines = [
        line(stopped(4), name="bounded"),
        line(accurate(2), name="close"),
        line(accurate(99), error=1, name="wrong"),
    ]
    text = sweep_table.render(lines)
    rows = [row.split(" | ") for row in text.splitlines() if "prices-small |" in row]
    assert [(row[0], row[4]) for row in rows] == [
        ("| wrong", "1000 (99.0x)"),
        ("| close", "1000 (2.0x)"),
        ("| bounded", "1000 (>4.0x)"),
    ]
    assert [name in text for name in ("passel close", "passel bounded")] == [True, False]


def test_weights_and_regression_have_the_documented_objective(tmp_path):
    (path := tmp_path / "three.svm").write_text("1 1:2\n0 1:1\n0 2:1\n")
    weights = Weights(np.array([0, 1.0, -2.0]), 0.5)
    squared = Problem(load("three", path, regression=True), 3, True, 1, tmp_path, ROW.task)
    assert squared.objective(squared.parts[0], weights) == 3 * 3 * 1.5**2 + 2.5
    task = replace(ROW.task, loss="hinge", balanced=True)
    hinge = Problem(load("three", path), 3, True, 1, tmp_path, task)
    assert hinge.objective(hinge.parts[0], weights) == 3 * 0.75 * 2.5 + 2.5


def test_a_pass_streams_values_only_if_some_are_not_one(tmp_path):
    (ones := tmp_path / "ones.svm").write_text("1 1:1 2:0\n0 1:1 3:1\n")
    (reals := tmp_path / "reals.svm").write_text("1 1:1 2:0\n0 1:1 3:0.5\n")
    assert (bandwidth.pass_bytes(ones), bandwidth.pass_bytes(reals)) == (32 + 12, 32 + 24)


def test_a_set_is_the_same_each_time_and_its_class_is_rare(tmp_path):
    first, second = (synthetic.build("rare-small", tmp_path / name) for name in "ab")
    assert first.read_bytes() == second.read_bytes()
    assert np.mean(load("rare", first).labels > 0) == pytest.approx(0.002)


def test_a_row_from_end_to_end(passel_binary, tmp_path):
    (tmp_path / "prices-small.svm").write_bytes((ROOT / "tests/inputs/clean.svm").read_bytes())
    paths = ["--passel", passel_binary, "--sets", tmp_path, "--output", tmp_path]
    patient = ["--cap", "1e6", "--max-seconds", "60", "--repeats", "1", "--threads", "1"]
    args = sweep.parse_arguments([*map(str, paths), *patient, "--mpiexec", ""])
    [found] = sweep.measure_set([ROW], args)
    assert list(found.contests) == ["Command", "C", "Python"]
    for contest in found.contests.values():
        errors = [peer.error for peer in contest.peers if peer.status is Status.ACCURATE]
        assert -1e-6 < min(errors) <= max(errors) <= 1e-4
        assert -1e-6 < contest.error <= 1e-4
