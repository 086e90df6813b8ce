"""Training on real data against optima that were found by other means."""

import csv
import functools
import json
import lzma
import shutil

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

SETS = ["heart_scale", "agaricus.txt.train", "a9a", "w8a", "news", "flights", "fashion"]


@pytest.fixture(scope="module")
def unpacked(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")

    @functools.cache
    def unpack(name):
        [path] = [p for end in ("", ".xz", ".svm.xz") for p in shared.glob(f"data/**/{name}{end}")]
        if path.suffix != ".xz":
            return path
        with lzma.open(path) as packed, (folder / name).open("wb") as text:
            shutil.copyfileobj(packed, text)
        return folder / name

    yield unpack
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def table(shared):
    with (shared / "data" / "optima.tsv").open() as text:
        return list(csv.DictReader(text, delimiter="\t"))


def is_plain(row):
    return (row["loss"], row["c"], row["l1_ratio"]) == ("logistic", "1", "0")


@pytest.fixture(scope="module")
def optima(table):
    plain = filter(is_plain, table)
    return {(row["data"], row["intercept"] == "yes"): float(row["optimum"]) for row in plain}


def train(passel, data, model, *options):
    done = passel("train", data, "-o", model, "--json", *options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_proven(report, optimum, tolerance, beaten_by=2e-8):
    # The optima have nine digits, and are for the values before they round to float32.
    assert -beaten_by <= 1 - optimum / report["objective"] <= report["gap"] + 2e-8
    assert report["gap"] <= tolerance


def test_every_reference_set_is_covered(optima):
    assert {name for name, _ in optima} == set(SETS)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("name", SETS)
def test_the_optimum_is_reached_and_the_gap_is_true(passel, unpacked, optima, name, intercept):
    for tolerance in (1e-2, 1e-4, 1e-8):
        options = ["--tol", tolerance] + ([] if intercept else ["--no-intercept"])
        report = train(passel, unpacked(name), "/dev/null", *options)
        assert_proven(report, optima[name, intercept], tolerance)


def test_the_other_losses_and_penalties_reach_their_optima(passel, unpacked, table, subtests):
    others = [row for row in table if not is_plain(row)]
    assert {row["loss"] for row in others} == {"logistic", "hinge", "squared-hinge", "squared"}
    for row in others:
        options = ["--loss", row["loss"], "-c", row["c"], "--l1-ratio", row["l1_ratio"]]
        options += [] if row["intercept"] == "yes" else ["--no-intercept"]
        for tolerance in (1e-2, 1e-4):
            with subtests.test(**row, tolerance=tolerance):
                data = unpacked(row["data"])
                report = train(passel, data, "/dev/null", *options, "--tol", tolerance)
                # These optima are only the least that other solvers found.
                assert_proven(report, float(row["optimum"]), tolerance, beaten_by=1e-6)


@pytest.mark.parametrize("c", [1e-3, 1e3])
@pytest.mark.parametrize("name", SETS[:4])
def test_the_written_weights_meet_the_optimality_conditions(passel, unpacked, tmp_path, name, c):
    report = train(passel, unpacked(name), tmp_path / "m", "-c", c, "--tol", 1e-8)
    rows, labels = load_svmlight_file(str(unpacked(name)), dtype=np.float32, zero_based=True)
    rows, signs = rows.astype(np.float64), np.where(labels > 0, 1.0, -1.0)
    lines = passel("export", tmp_path / "m", "--format", "tsv").stdout.splitlines()
    table = dict(line.split("\t") for line in lines[1:])
    intercept = float(table.pop("intercept"))
    weights = np.zeros(rows.shape[1])
    weights[[int(index) for index in table]] = [float(value) for value in table.values()]

    margins = signs * (rows @ weights + intercept)
    objective = c * np.logaddexp(0, -margins).sum() + weights @ weights / 2
    wrong = np.exp(-np.logaddexp(0, margins))
    extended = np.hstack([rows.toarray(), np.ones((len(signs), 1))])
    gradient = np.append(weights, 0) - c * extended.T @ (signs * wrong)
    hessian = c * (extended.T * (wrong * (1 - wrong))) @ extended + np.diag(
        [1.0] * len(weights) + [0]
    )
    distance = gradient @ np.linalg.solve(hessian, gradient) / 2
    assert report["objective"] == pytest.approx(objective, rel=1e-12)
    assert 0.99 * distance / objective <= report["gap"] <= 1e-8


def test_every_machine_plan_trains_here(passel, shared, unpacked, optima):
    machines = sorted((shared / "machines").glob("*.xml"))
    assert len(machines) == 12
    for machine in machines:
        plan = json.loads(passel("topology", "--machine", machine, "--json").stdout)
        for rule in ("dual", "newton"):
            options = ("--machine", machine, "--rule", rule)
            report = train(passel, unpacked("a9a"), "/dev/null", *options)
            assert_proven(report, optima["a9a", True], 1e-4)
            assert report["threads"] == plan["workers"]
            assert report["exchanged_bytes"] > 0


@pytest.mark.parametrize(
    "method",
    [
        *("sgd", "hogwild", "cyclades", "cyclades-hot", "hogwild++", "cyclades++", "lms"),
        *("round-robin", "mini-batch", "lms --schedule lock-free", "lms --schedule cyclades"),
    ],
)
def test_each_sgd_method_comes_within_a_hundredth(passel, unpacked, optima, shared, method):
    server = shared / "machines" / "8n-opteron-6276.xml"
    plan = ("--machine", server) if "--schedule" in method else ("--threads", 4)
    options = ("--method", *method.split(), *plan, "--epochs", 40, "--tol", 1e-2)
    report = train(passel, unpacked("news"), "/dev/null", *options)
    assert_proven(report, optima["news", True], 1e-2)
