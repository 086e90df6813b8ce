"""`passel compare` and the scaling benchmark, against `passel train` and scikit-learn."""

import csv
import json
import os
import statistics
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import LogisticRegression

import scaling
import scaling_report

ODD_MACHINE = Path(__file__).parents[1] / "machines" / "odd.xml"
WITH_MATPLOTLIB = os.environ | {"PATH": str(Path(sys.executable).parent)}
PNG = b"\x89PNG"


def make_set(path, classes):
    """Returns the optimum."""
    generator = np.random.default_rng(classes)
    x = (generator.random((600, 40)) < 0.2) * generator.integers(1, 9, (600, 40)) / 8
    scores = x @ generator.normal(size=(40, classes)) + generator.normal(size=(600, classes))
    y = scores.argmax(axis=1)
    dump_svmlight_file(x, y, str(path), zero_based=False)
    optimum = 0
    for positive in range(classes == 2, classes):
        sign = np.where(y == positive, 1, -1)
        fit = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(x, sign)
        optimum += np.logaddexp(0, -sign * fit.decision_function(x)).sum()
        optimum += (fit.coef_**2).sum() / 2
    return optimum


@pytest.fixture
def data(tmp_path):
    make_set(tmp_path / "data.svm", 2)
    return tmp_path / "data.svm"


@pytest.fixture
def compare(passel, data, tmp_path):
    def run(*arguments, **keywords):
        return passel("compare", data, "-o", tmp_path / "out", "-q", *arguments, **keywords)

    return run


def read(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_run_ends_at_the_first_epoch_that_has_the_accuracy(passel, tmp_path, classes):
    data, tolerance = tmp_path / "set.svm", 3e-4
    optimum = make_set(data, classes)
    common = ["--tol", tolerance, "--json"]
    plan = ["--methods", "sgd,auto:rule=dual", "--threads", 1, "--repeats", 2, "--seed", 5]
    done = passel("compare", data, "-o", tmp_path, "--no-plots", *plan, *common)
    assert optimum * (1 - tolerance / 100) <= json.loads(done.stdout)["optimum_floor"] <= optimum

    def error_after(run, epochs):
        how = ["--rule", run["rule"], "--threads", 1, "--seed", run["seed"], "--epochs", epochs]
        trained = passel("train", data, "-o", tmp_path / "model", *how, *common)
        return 1 - optimum / json.loads(trained.stdout)["objective"]

    runs, points = read(tmp_path / "runs.csv"), read(tmp_path / "convergence.csv")
    assert [run["seed"] for run in runs] == ["5", "6"] * 2
    for run in runs:
        epochs = int(run["epochs"])
        assert error_after(run, epochs) <= float(run["error"]) + 1e-9 <= tolerance
        assert error_after(run, epochs - 1) > 0.99 * tolerance
        path = [p for p in points if (p["method"], p["seed"]) == (run["method"], run["seed"])]
        assert [int(point["epoch"]) for point in path] == [*range(1, epochs + 1)]
        assert float(path[0]["error"]) == pytest.approx(error_after(run, 1), abs=1e-5)
        assert (path[-1]["seconds"], path[-1]["objective"]) == (run["seconds"], run["objective"])


def test_the_timed_run_does_not_pay_for_the_trace(compare, passel, data, tmp_path):
    compare("--methods", "auto:rule=dual", "--threads", 1, "--tol", 1e-6, "--no-plots")
    run = read(tmp_path / "out" / "runs.csv")[0]
    how = ["--rule", "dual", "--threads", 1, "--tol", 1e-6, "--epochs", run["epochs"], "--json"]
    plain, traced = (
        json.loads(passel("train", data, "-o", tmp_path / "model", *how, *more).stdout)["passes"]
        for more in ([], ["--trace", tmp_path / "trace"])
    )
    assert float(run["passes"]) == pytest.approx(plain)
    assert plain < traced


def test_the_summary_follows_from_the_runs(compare, tmp_path):
    plan = ["--methods", "cyclades,lms", "--schedule", "lock-free,cyclades", "--threads", "4,2,4"]
    done = compare(*plan, "--machine", ODD_MACHINE, "--repeats", 4, "--json", "--no-plots")
    results, runs = json.loads(done.stdout)["results"], read(tmp_path / "out" / "runs.csv")
    methods = ("cyclades", "lms:lock-free", "lms:cyclades")
    assert [(own["method"], own["threads"]) for own in results] == [
        (method, threads) for method in methods for threads in (1, 2, 4)
    ]
    assert {(run["method"], run["schedule"]) for run in runs if run["threads"] == "4"} == {
        (method, method.removeprefix("lms:")) for method in methods
    }

    def times(*cell):
        return [float(r["seconds"]) for r in runs if (r["method"], int(r["threads"])) == cell]

    for result, row in zip(results, read(tmp_path / "out" / "summary.csv"), strict=True):
        own = times(result["method"], result["threads"])
        middle = statistics.median(own)
        expected = {
            "repeats": 4,
            "seconds": middle,
            "least_seconds": min(own),
            "most_seconds": max(own),
            "speedup": statistics.median(times(result["method"], 1)) / middle,
            "speedup_over_first": statistics.median(times("cyclades", 1)) / middle,
        }
        assert {key: result[key] for key in expected} == pytest.approx(expected)
        assert {key: float(row[key]) for key in expected} == pytest.approx(expected)


def test_a_method_that_falls_short_has_no_time_and_is_still_plotted(compare, tmp_path):
    plan = ["--methods", "sgd:step=1e-6,auto", "--threads", 2, "--epochs", 20]
    done = compare(*plan, env=WITH_MATPLOTLIB)
    assert done.returncode == 0
    assert done.stdout.count("not reached") == 2
    assert "matplotlib" not in done.stderr
    short = read(tmp_path / "out" / "summary.csv")[0]
    assert [short[key] for key in ("reached", "seconds", "speedup", "epochs")] == [
        "0",
        "",
        "",
        "20",
    ]
    for name in ("convergence.png", "speedup.png"):
        assert (tmp_path / "out" / name).read_bytes().startswith(PNG)


@pytest.mark.parametrize("lacking", ["python3", "matplotlib"])
def test_without_plots_the_tables_are_written_and_old_plots_go(compare, tmp_path, lacking):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "speedup.png").write_bytes(PNG)
    (tmp_path / "matplotlib.py").write_text("raise ImportError('absent')")
    setting = {"PATH" if lacking == "python3" else "PYTHONPATH": str(tmp_path)}
    done = compare("--methods", "auto", "--threads", 1, env=WITH_MATPLOTLIB | setting)
    assert done.returncode == 0
    assert "pip install matplotlib" in done.stderr
    assert "Traceback" not in done.stderr
    assert {path.suffix for path in (tmp_path / "out").iterdir()} == {".csv", ".py"}


def test_the_folders_name_stays_text(passel, data, tmp_path):
    name = "-c a;b $(c) 'd"
    plan = [f"--output={name}", "--methods", "auto", "--threads", 1]
    passel("compare", data, *plan, cwd=tmp_path, env=WITH_MATPLOTLIB)
    assert (tmp_path / name / "speedup.png").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--methods", "sgd,best"], "unknown method 'best'"),
        (["--methods", "sgd,,auto"], "not a method"),
        (["--methods", "sgd,sgd"], "twice"),
        (["--methods", 'sgd:step="1'], "not a method"),
        (["--methods", "sgd:" + "a" * 300], "not a method"),
        (["--methods", "sgd:cost=2"], "'cost' cannot be set"),
        (["--methods", "sgd:step=0"], "above 0"),
        (["--methods", "lms:fast"], "unknown schedule 'fast'"),
        (["--methods", "sgd", "--schedule", "cyclades"], "METHOD:SCHEDULE"),
        (["--threads", "1,,2"], "--threads takes"),
        (["--threads", "4097"], "--threads takes"),
        (["--threads", ",".join(map(str, range(1, 40)))], "at most 32"),
        (["--repeats", 101], "at most 100"),
        (["--tol", 1], "below 1"),
        (["--placement", "near"], "unknown placement"),
        (["--placement", "local", "--machine", ODD_MACHINE], "not a described one"),
        (["--placement", "local", "--threads", 4096], "a CPU for every thread"),
        (["-o", "-"], "takes a folder"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(compare, tmp_path, arguments, words):
    done = compare(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert not (tmp_path / "out").exists()


def test_inputs_and_earlier_results_survive_a_refusal(passel, data, tmp_path):
    kept = data.rename(tmp_path / "runs.csv").read_text()
    assert passel("compare", tmp_path / "runs.csv", "-o", tmp_path).returncode == 2
    assert passel("compare", "-", "-o", tmp_path, input="1 1:x\n").returncode == 1
    assert passel("compare", "-", "-o", tmp_path / "runs.csv", input=kept).returncode == 1
    assert (tmp_path / "runs.csv").read_text() == kept


def test_the_scaling_benchmark_runs_every_method(passel_binary, data, tmp_path, capsys):
    paths = ["--passel", passel_binary, "--data", data, "--output", tmp_path / "out"]
    assert scaling.main([*map(str, paths), "--placements", "local", "--threads", "1"]) == 0
    rows = read(tmp_path / "out" / "scaling.csv")
    assert [row["method"] for row in rows] == scaling.METHODS.split(",")
    assert "lms:cyclades" in capsys.readouterr().out
    assert (tmp_path / "out" / "scaling.png").read_bytes().startswith(PNG)


def test_the_scaling_benchmark_reports_when_nothing_is_reached(passel_binary, data, tmp_path):
    paths = ["--passel", passel_binary, "--data", data, "--output", tmp_path]
    hopeless = ["--methods", "sgd:step=1e-6", "--epochs", "1", "--threads", "1"]
    assert scaling.main([*map(str, paths), "--placements", "local", *hopeless]) == 0
    assert "not reached" in (tmp_path / "scaling.md").read_text()


def test_scaling_measures_every_placement_against_one_local_thread():
    cells = [("local", 1, 8), ("local", 4, 2), ("remote", 1, 16), ("remote", 4, "")]
    rows = [
        {"placement": placement, "method": "auto", "threads": str(threads), "tolerance": "0.01"}
        | dict.fromkeys(("seconds", "least_seconds", "most_seconds"), str(seconds))
        | {"reached": "1" if seconds else "0"}
        for placement, threads, seconds in cells
    ]
    lines = [" ".join(line.split()) for line in scaling_report.table(rows).splitlines()]
    assert lines[-2:] == [
        "| auto | 1 | 8 (8 to 8), 1.00x | 16 (16 to 16), 0.50x |",
        "| auto | 4 | 2 (2 to 2), 4.00x | not reached |",
    ]
