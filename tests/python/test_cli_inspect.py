"""`passel inspect`, against the definitions worked out on dense matrices."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

TESTS = Path(__file__).parents[1]


def as_text(matrix, labels):
    return "".join(
        f"{label} {' '.join(f'{7 * j + 1}:0.5' for j in np.flatnonzero(row))}\n"
        for label, row in zip(labels, matrix, strict=True)
    )


def draw(seed, rows, features=300, scale=0.3):
    generator = np.random.default_rng(seed)
    matrix = generator.random((rows, features)) < scale / np.arange(1, features + 1)
    return matrix[:, matrix.any(axis=0)], generator.integers(-1, 2, rows)


@pytest.fixture
def inspect(passel):
    def run(text, *arguments):
        done = passel("inspect", "-", "--json", *arguments, input=text)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize("rows", [9, 64, 65, 256, 1500])
@pytest.mark.parametrize("seed", range(3))
def test_counts_and_measures(inspect, rows, seed):
    matrix, labels = draw(seed, rows)
    found = inspect(as_text(matrix, labels))
    holders, lengths = matrix.sum(axis=0), matrix.sum(axis=1)
    assert (found["rows"], found["features"], found["nonzeros"]) == (*matrix.shape, matrix.sum())
    assert found["empty_rows"] == (lengths == 0).sum()
    assert [(own["label"], own["rows"]) for own in found["classes"]] == [
        *zip(*np.unique(labels, return_counts=True), strict=True)
    ]

    spread = found["frequencies"]
    assert [spread[key] for key in ("median", "percentile_90", "percentile_99", "most")] == [
        np.sort(holders)[-(-percent * len(holders) // 100) - 1] for percent in (50, 90, 99, 100)
    ]
    for band in spread["bands"]:
        inside = holders[(band["least"] <= holders) & (holders <= band["most"])]
        assert (band["features"], band["nonzeros"]) == (len(inside), inside.sum())
    assert sum(band["nonzeros"] for band in spread["bands"]) == matrix.sum()

    shared = matrix.astype(float) @ matrix.T
    shares = (shared > 0).sum(axis=1) / rows
    assert (found["omega"], found["delta"]) == (lengths.max(), holders.max() / rows)
    assert 0.9 * shares.max() <= found["rho"] <= shares.max() <= found["rho_at_most"]
    assert found["rho_sampled"] or found["rho"] == shares.max()
    assert not (found["rho_sampled"] and rows <= 64)
    assert found["mean_rho"] == pytest.approx(
        shares.mean(), abs=shares.std() / 2 * (rows > 64) + 1e-12
    )
    assert found["shared_features"] == pytest.approx(shared[~np.eye(rows, dtype=bool)].mean())


@pytest.mark.parametrize("seed", range(3))
def test_components_of_a_batch_that_is_all_the_data(inspect, seed):
    matrix, labels = draw(seed, 256)
    batches = inspect(as_text(matrix, labels))["batches"]
    assert [(own["rows"], own["batches"]) for own in batches] == [(16, 16), (64, 4), (256, 1)]
    whole = batches[-1]
    assert whole["hot_features"] > 0
    cold = matrix[:, np.argsort(-matrix.sum(axis=0))[whole["hot_features"] :]]
    assert whole["hot_nonzeros"] == matrix.sum() - cold.sum()
    for key, part in (("with_hot", matrix), ("without_hot", cold)):
        count, member = connected_components(part.astype(float) @ part.T > 0)
        assert whole[key] == {"components": count, "largest": np.bincount(member).max()}


def test_a_rho_that_no_probe_settles_is_called_sampled(inspect, passel):
    """Groups of ten like rows: each conflicts with ten, and the frequencies allow nineteen."""
    text = "".join(f"{i % 2} {i // 10 * 2 + 1}:1 {i // 10 * 2 + 2}:1\n" for i in range(200))
    found = inspect(text)
    assert (found["rho"], found["rho_at_most"], found["rho_sampled"]) == (0.05, 0.095, True)
    assert "between this and 0.095" in passel("inspect", "-", input=text).stdout


def rows_of(features_of):
    return "".join(f"{i % 2} {' '.join(f'{j}:1' for j in features_of(i))}\n" for i in range(1024))


APART = rows_of(lambda i: [i + 1])
ONE_HOT = rows_of(lambda i: [1, *range(8 * i + 2, 8 * i + 10)])
DENSE = rows_of(lambda i: range(1, 9))
TWO_DOMAINS = ("--machine", TESTS / "machines" / "odd.xml")


@pytest.mark.parametrize(
    ("text", "arguments", "method"),
    [
        (APART, ("--threads", 1), "sgd"),
        (APART, ("--threads", 8), "cyclades-hot"),
        (APART, ("--threads", 8, *TWO_DOMAINS), "cyclades++"),
        (APART, ("--threads", 128), "hogwild"),
        (APART, ("--threads", 256, *TWO_DOMAINS), "hogwild++"),
        (ONE_HOT, ("--threads", 8), "cyclades-hot"),
        (DENSE, ("--threads", 8), "lms"),
    ],
    ids=lambda value: value if len(value) < 20 and isinstance(value, str) else "",
)
def test_advice_follows_the_conflicts(inspect, passel, monkeypatch, text, arguments, method):
    monkeypatch.setenv("HWLOC_SYNTHETIC", "node:1 core:8 pu:1")
    if "--machine" in arguments:
        monkeypatch.delenv("HWLOC_SYNTHETIC")
    found = inspect(text, *arguments)
    assert found["sgd_method"] == method
    advised = found["sgd_options"].split()
    done = passel("train", "-", "-o", "/dev/null", "--epochs", 1, *advised, *arguments, input=text)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("text", "classes", "words"),
    [
        ("1 1:1\n1 2:1\n", 1, "single class"),
        ("0.5 1:1\n1.5 2:1\n-2.5 1:2\n", 0, "from -2.5 to 1.5"),
        ("1\n-1\n", 2, "2 are empty"),
        ("".join(f"{k} 1:1\n" for k in range(25)), 25, "and 5 more"),
    ],
    ids=["one class", "regression", "no features", "many classes"],
)
def test_odd_data_is_described(inspect, passel, text, classes, words):
    assert len(inspect(text)["classes"]) == classes
    printed = passel("inspect", "-", input=text).stdout
    assert words in printed
    assert "nan" not in printed


def test_bad_data_is_refused_by_line(passel):
    done = passel("inspect", "-", input="1 1:1\n-1 2:x\n")
    assert (done.returncode, done.stdout) == (1, "")
    assert ":2: " in done.stderr
