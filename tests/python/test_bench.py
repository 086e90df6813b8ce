"""The benchmark's judgements, and one whole run on a small made-up set."""

import json
import math
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

import peer_sklearn
import reference
import report
import verdict
from peer import Peer, Result, Status
from problem import BenchError, Problem, Weights, load
from race import Race
from search import Iterations
from subject import PasselRun, decode_indices, read_model
from tasks import LOGISTIC, TASKS
from worker import Clock, FitError, Worker

TARGET = 1e-6
RUN = PasselRun(
    fit_seconds=1,
    read_seconds=1,
    command_seconds=2,
    passes=9,
    gap=1e-6,
    error=5e-7,
    peak_bytes=50_002_480,
    intercept=0,
)


def case(peer_seconds, *others, **changes):
    fits = [Result("slow", Status.ACCURATE, 99), Result("fast", Status.ACCURATE, peer_seconds)]
    fits += [Result("dropped", Status.TOO_SLOW, 0.1), *others]
    run = replace(RUN, **changes)
    return verdict.Case(LOGISTIC, "set", 1, True, 10, 10, 100, 1, "", run, fits, fits, cap=120)


def test_ratios_are_against_the_fastest_accurate_peer():
    assert (verdict.fit_verdict(case(3)).ratio, str(verdict.fit_verdict(case(3)))) == (3, "met")
    assert str(verdict.fit_verdict(case(2.9))) == "not met"
    assert str(verdict.command_verdict(case(10))) == "met"
    assert str(verdict.command_verdict(case(9.9))) == "not met"
    assert verdict.mean_verdict([case(2), case(32)]).ratio == pytest.approx(8)
    assert str(verdict.mean_verdict([case(2), case(16)])) == "not met"


@pytest.mark.parametrize(
    "spoiled",
    [
        case(50, Result("absent", Status.NOT_RUN)),
        case(50, error=2e-6),
        case(50, error=math.nan),
        case(50, error=-1e-6),
    ],
)
def test_a_large_ratio_does_not_count_without_every_peer_and_accuracy(spoiled):
    assert str(verdict.fit_verdict(spoiled)).startswith("not met: ")
    assert str(verdict.mean_verdict([case(50), spoiled])).startswith("not met: ")


def test_a_ratio_against_stopped_peers_is_a_bound():
    stopped = [Result("one", Status.TOO_SLOW, 9), Result("two", Status.TOO_SLOW, 8)]
    for late in ([], [Result("late", Status.ACCURATE, 11)]):
        capped = replace(case(1), fits=stopped + late, cap=8)
        assert "| two | more than 8 s | more than 8.0x | met |" in report.fit_table([capped])
        assert verdict.mean_verdict([capped, case(8)]).is_bound
    assert not verdict.fit_verdict(case(8)).is_bound


def test_indices_of_several_bytes_are_decoded():
    section = np.array([1, 0, 0xAC, 2, 0x80, 0x80, 1], dtype=np.uint8)
    assert list(decode_indices(section)) == [1, 2, 303, 303 + 2**14 + 1]
    assert list(decode_indices(section[:0])) == []


@pytest.mark.parametrize("ratio", [0, 1])
def test_a_model_is_read_as_it_is_exported(passel, tmp_path, ratio):
    data, model = Path(__file__).parents[1] / "inputs" / "ok-three-classes.svm", tmp_path / "m"
    assert passel("train", data, "-o", model, "--l1-ratio", ratio).returncode == 0
    lines = passel("export", model, "--format", "tsv").stdout.splitlines()
    intercepts, *rows = (line.split("\t") for line in lines[1:])
    expected = np.zeros((3, int(rows[-1][0]) + 1))
    for index, *weights in rows:
        expected[:, int(index)] = weights
    found = [astuple(fit) for fit in read_model(model, expected.shape[1])]
    assert np.array_equal([w for w, _ in found], expected)
    assert [b for _, b in found] == [float(b) for b in intercepts[1:]]


def test_memory_is_held_to_the_bound():
    assert verdict.memory_verdict(case(1)) == "met"
    assert verdict.memory_verdict(case(1, peak_bytes=RUN.peak_bytes + 1)) == "not met"


def test_a_file_name_stays_text_in_the_tables():
    text = report.render({}, [replace(case(3), name="a|b <i>[x](y)\n*z*")])
    assert r"| a\|b \<i>\[x\](y) \*z\* | yes | 1 s | fast | 3 s | 3.0x | met |" in text


def test_a_worker_survives_a_fit_that_overruns_or_fails():
    def fit(value, clock):
        with clock:
            time.sleep(value)
        return Weights(np.ones(1), value)

    with closing(Worker(fit, 1)) as worker:
        assert worker.run(600, limit=0.01) is None
        with pytest.raises(FitError, match="ValueError"):
            worker.run(-1, math.inf)
        assert worker.run(0, math.inf)[1].b == 0


@pytest.fixture
def problem(tmp_path):
    draw = np.random.RandomState(0)
    x = (draw.rand(400, 12) < 0.3) * draw.rand(400, 12)
    y = x @ draw.randn(12) + draw.logistic(size=400) > 1.5
    path = tmp_path / "made-up.svm"
    dump_svmlight_file(x, y.astype(int), str(path), zero_based=False)
    return Problem(load("made-up", path), c=1, intercept=True, threads=1, scratch=tmp_path)


def test_the_objective_is_the_documented_one(tmp_path):
    path = tmp_path / "two.svm"
    path.write_text("7 qid:1 1:2 # note\n\n3 qid:1 2:1\n")
    two = Problem(load("two", path), c=3, intercept=True, threads=1, scratch=tmp_path)
    weights = Weights(np.array([0, 0.125, -2.0]), 0.5)
    logistic, l2 = math.log1p(math.exp(-0.75)) + math.log1p(math.exp(-1.5)), 257 / 128
    expected = {
        "logistic": 3 * logistic + l2,
        "l1": 3 * logistic + 2.125,
        "hinge": 3 / 4 + l2,
        "squared-hinge": 3 / 16 + l2,
    }
    for name, objective in expected.items():
        assert replace(two, task=TASKS[name]).error([weights], [objective]) == pytest.approx(0)
    assert list(two.data.text_rows()) == [(b"1", b"1:2"), (b"-1", b"2:1")]
    path.write_text("1 1:1\n1 1:2\n")
    with pytest.raises(BenchError, match="classes, not 1"):
        load("one", path)


def test_every_fit_of_a_path_is_judged_on_its_own_rows(problem):
    path = replace(problem, c=0.01, intercept=False, task=TASKS["cv"])
    y = path.data.signs[0]
    assert np.ptp(np.bincount(path.fold_of[y > 0])) <= 1
    far_off = Weights(np.full(13, 30.0))
    optima = [reference.polished(path, part, far_off) for part in path.parts]
    fit = peer_sklearn.prepare_path(path, False, "float64", solver="newton-cholesky")
    with closing(Worker(fit, 1)) as worker:
        fits = worker.run(1e-10, math.inf)[1]
    assert len(fits) == 50
    assert path.error(fits, optima) == pytest.approx(0, abs=1e-6)
    assert path.error([*fits[:-1], fits[9]], optima) > 1e-4


def test_the_first_scaling_is_about_the_least_that_is_accurate(problem):
    optimum = reference.from_scratch(problem)

    def penalised(scaling):
        options = {"solver": "liblinear", "intercept_scaling": scaling}
        fit = peer_sklearn.prepare(problem, "tol", False, "float64", **options)
        return fit(1e-10, Clock(math.inf))

    without = reference.from_scratch(replace(problem, intercept=False))
    least = reference.scalings(penalised(100)[0].b, optimum, without)[0]
    assert problem.error(penalised(least), [optimum]) < TARGET
    assert problem.error(penalised(least / 2), [optimum]) > TARGET


def test_a_peer_that_is_not_installed_is_not_run(problem):
    absent = Peer("absent", Iterations("", 1), {"": lambda _: __import__("no_such_peer")})
    [result] = Race(problem, optima=[1], repeats=1, patience=1, max_seconds=1).run([absent])
    assert result.status is Status.NOT_RUN
    assert "no_such_peer" in result.note


def run_bench(passel_binary, data, *options):
    script, out = Path(verdict.__file__).with_name("run.py"), data.parent / "out"
    paths = ["--passel", passel_binary, "--data", data, "--output", out]
    done = subprocess.run(
        [sys.executable, script, *paths, *options], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout == (out / "results.md").read_text()
    return json.loads((out / "results.json").read_text())["cases"]


def test_a_run_on_more_classes(passel_binary, tmp_path):
    draw = np.random.RandomState(1)
    x, path = (draw.rand(200, 300) < 0.05) * draw.rand(200, 300), tmp_path / "four.svm"
    dump_svmlight_file(x, np.argmax(x @ draw.randn(300, 4), axis=1), str(path), zero_based=False)
    [found] = run_bench(passel_binary, path, "--peers", "sklearn liblinear dual", "--repeats", "1")
    assert found["task"]["name"] == "one-vs-rest"
    assert -1e-6 < found["passel"]["error"] <= 1e-4
    assert [fit["status"] for fit in found["fits"]].count("accurate") == 1


def test_a_whole_run(problem, passel_binary):
    peers = ["--peers", "sklearn newton-cholesky", "liblinear-train", "--repeats", "2"]
    cases = run_bench(passel_binary, problem.data.path, *peers)
    assert [found["intercept"] for found in cases] == [True, False]
    for found in cases:
        assert -1e-7 < found["passel"]["error"] <= TARGET
        assert found["fit_ratio"] > 0
        assert found["fit_verdict"] == "not met: a peer was not run"
        assert any(command["status"] == "accurate" for command in found["commands"])
