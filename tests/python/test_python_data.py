"""Matrices as users have them, the reader, and models that pass to and from the command."""

import csv
import gzip
import io
import lzma
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets
from sklearn.base import clone

from passel import (
    ElasticNet,
    Lasso,
    LinearSVC,
    LogisticRegression,
    Ridge,
    load_model,
    load_svmlight_file,
)

INPUTS = Path(__file__).resolve().parents[1] / "inputs"
with (INPUTS / "cases.tsv").open() as table:
    CASES = list(csv.DictReader(table, delimiter="\t"))


@pytest.fixture(scope="module")
def counts():
    """Small whole numbers, which every dtype holds, with an unused column and an empty row."""
    random = np.random.default_rng(0)
    X = random.integers(1, 5, (700, 320)) * (random.random((700, 320)) < 0.3)
    X[:, 17] = X[5] = 0
    y = np.digitize(X @ random.normal(size=320) + 9 * random.normal(size=700), [-5, 15])
    return X.astype(float), y


def with_wide_indices(X):
    X = sparse.csr_matrix(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def untidy(X, dtype=float):
    """Each row twice over and backwards, in parts that add up, some of which are zeros."""
    X = sparse.csr_matrix(X)
    rows = np.tile(np.repeat(np.arange(X.shape[0]), np.diff(X.indptr)), 2)
    order = np.lexsort((-np.arange(len(rows)), rows))
    values = np.concatenate([X.data - 1, np.ones(X.nnz)]).astype(dtype)
    return sparse.csr_matrix((values[order], np.tile(X.indices, 2)[order], 2 * X.indptr), X.shape)


def read_only(X):
    X = sparse.csr_array(X, dtype=np.float32)
    for array in (X.data, X.indices, X.indptr):
        array.flags.writeable = False
    return X


def snapshot(X):
    return pickle.dumps(np.asarray(X, float) if isinstance(X, pd.DataFrame) else X)


FORMS = {
    "float32": lambda X: X.astype(np.float32),
    "uint8": lambda X: X.astype(np.uint8),
    "big-endian": lambda X: X.astype(">f8"),
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "lists": np.ndarray.tolist,
    "frame": lambda X: pd.DataFrame(X).astype({0: int, 1: "Float32"}).add_prefix("x"),
    "sparse frame": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    "csr": sparse.csr_matrix,
    "csr, 64-bit": with_wide_indices,
    "csr, read-only": read_only,
    "csr, untidy": untidy,
    "csr, untidy integers": lambda X: untidy(X, np.int64),
    "csc": sparse.csc_array,
    "csc, untidy": lambda X: untidy(X.T, np.float32).T,
    "coo, untidy": lambda X: untidy(X).tocoo(),
    "lil": sparse.lil_matrix,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_model_and_is_left_alone(counts, form):
    X, y = counts
    expected = LogisticRegression(C=0.01, deterministic=True, n_jobs=2).fit(X, y)
    given = FORMS[form](X)
    before = snapshot(given)
    model = clone(expected).fit(given, y)
    margins = model.decision_function(given)
    assert snapshot(given) == before
    assert np.array_equal(model.coef_, expected.coef_)
    np.testing.assert_allclose(margins, X @ model.coef_.T + model.intercept_, atol=1e-12)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_matrix, np.asfortranarray])
def test_python_makes_no_copy_of_the_matrix(counts, form):
    X, y = form(counts[0]), counts[1]
    tracemalloc.start()
    LogisticRegression(tol=0.5).fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * np.count_nonzero(counts[0])


def test_sparse_rows_are_scored_for_each_of_many_classes():
    X = sparse.random(60, 9, 0.4, "csr", random_state=0)
    model = LogisticRegression(tol=0.01).fit(X, np.arange(60) % 10)
    assert model.decision_function(X) == pytest.approx(X @ model.coef_.T + model.intercept_)


def test_a_large_prediction_runs_on_the_workers_with_the_same_result(counts):
    model = LogisticRegression(tol=0.5).fit(*counts)
    many = np.tile(counts[0], (4, 1))
    assert np.array_equal(model.predict_proba(many)[-700:], model.predict_proba(counts[0]))


@pytest.mark.parametrize(
    "classes",
    [
        np.array([False, True]),
        np.array([-3, 200], np.int16),
        np.array([2**62, 2**62 + 1]),
        np.array([-1, 1], np.float32),
        np.array(["no", "yes"], object),
    ],
    ids=str,
)
def test_labels_come_back_as_they_were_given(classes):
    y = classes[[1, 0, 1, 0]]
    X = [[1], [-1], [2], [-2]]
    np.testing.assert_array_equal(LinearSVC().fit(X, y).predict(X), y, strict=True)


def test_a_damaged_matrix_is_refused(counts):
    X, y = sparse.csr_matrix(counts[0]), counts[1]
    model = Ridge(tol=0.5).fit(X, y)
    X.data[X.indptr[9]] = np.nan
    with pytest.raises(ValueError, match=f"NaN at row 9, column {X.indices[X.indptr[9]]}"):
        Ridge().fit(X, y)
    with pytest.raises(ValueError, match="row 9 of the matrix holds NaN"):
        model.predict(X)
    X.indices[3] = 320
    for call in (model.predict, lambda X: Ridge().fit(X, y)):
        with pytest.raises(ValueError, match="index outside"):
            call(X)


def test_the_reader_agrees_with_scikit_learns():
    for name in ("clean.svm", "ok-empty-rows.svm", "ok-three-classes.svm", "ok-timestamp.svm"):
        for keywords in ({"zero_based": True}, {"zero_based": False, "n_features": 4000}):
            X, y = load_svmlight_file(INPUTS / name, **keywords)
            expected, labels = datasets.load_svmlight_file(INPUTS / name, **keywords)
            assert (type(X), X.dtype) == (type(expected), expected.dtype)
            assert np.array_equal(X.toarray(), expected.toarray())
            assert np.array_equal(y, labels)


@pytest.mark.parametrize("expect", ["same", "bad"])
def test_the_reader_takes_and_refuses_what_the_command_does(expect):
    clean = load_svmlight_file(INPUTS / "clean.svm")[0].toarray()
    for case in (case for case in CASES if case["expect"] == expect):
        path = INPUTS / case["file"]
        if expect == "same":
            assert np.array_equal(load_svmlight_file(path)[0].toarray(), clean), path
        elif case["line"] != "-":
            with pytest.raises(ValueError, match=f"{path.name}:{case['line']}: "):
                load_svmlight_file(path)


def test_the_reader_takes_streams_descriptors_and_scikit_learns_options(tmp_path):
    text = b"1 qid:4 0:0.5 3:2\n-1 qid:9 5000000000:1\n"
    (path := tmp_path / "data.gz").write_bytes(gzip.compress(text))
    with path.open("rb") as raw, gzip.open(path) as unpacked:
        for source in (path, bytes(path), raw.fileno(), unpacked, io.BytesIO(lzma.compress(text))):
            X, y = load_svmlight_file(source, dtype=np.float32)
            assert (X.shape, X.dtype, list(y)) == ((2, 5000000001), np.float32, [1, -1])
            assert (list(X.indices), list(X.data)) == ([0, 3, 5000000000], [0.5, 2, 1])
    assert list(load_svmlight_file(io.BytesIO(text[:18]), query_id=True)[2]) == [4]
    refusals = {"never|guess": {"zero_based": "auto"}, "index 0": {"zero_based": False}}
    for words, keywords in (refusals | {"beyond 9 features": {"n_features": 9}}).items():
        with pytest.raises(ValueError, match=words):
            load_svmlight_file(path, **keywords)
    with pytest.raises(ValueError, match=r"^the stream:2: "):
        load_svmlight_file(io.BytesIO(b"1 1:1\n1 1:x\n"))
    with pytest.raises(FileNotFoundError):
        load_svmlight_file(tmp_path / "absent")
    with pytest.raises(ValueError, match="columns"):
        Ridge().fit(X, y)


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (LogisticRegression(C=0.01, class_weight={2: 3}), "-c 0.01 --class-weight 0:1,1:1,2:3"),
        (LinearSVC("l1", C=0.01), "-c 0.01 --loss squared-hinge --l1-ratio 1"),
        (Ridge(64, fit_intercept=False), "-c 0.0078125 --loss squared --no-intercept"),
        (Lasso(1 / 16), f"-c {8 / 700} --loss squared --l1-ratio 1"),
        (ElasticNet(1 / 16), f"-c {8 / 700} --loss squared --l1-ratio 0.5"),
    ],
    ids=repr,
)
def test_python_and_the_command_make_one_model(
    passel, counts, tmp_path, estimator, options, zero_based
):
    data, ours, theirs = (tmp_path / name for name in ("data.svm", "python.model", "cli.model"))
    datasets.dump_svmlight_file(*counts, str(data), zero_based=False)
    common = ["--deterministic", "--threads", 2, "--seed", 7]
    assert passel("train", data, "-o", theirs, *options.split(), *common).returncode == 0
    X, y = load_svmlight_file(data, zero_based=zero_based)
    model = clone(estimator).set_params(deterministic=True, n_jobs=2, random_state=7).fit(X, y)
    model.save(ours, zero_based=zero_based)
    assert passel("export", ours).stdout == passel("export", theirs).stdout
    printed = np.array(passel("predict", ours, data).stdout.split(), float)
    np.testing.assert_allclose(printed, model.predict(X), atol=1e-12)

    loaded = load_model(theirs, zero_based=zero_based)
    assert type(loaded) is type(model)
    assert (loaded.gap_, loaded.objective_) == (model.gap_, model.objective_)
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert clone(loaded).fit(X, y).objective_ == pytest.approx(model.objective_, rel=2e-4)


def test_a_loaded_model_knows_which_widths_are_safe(tmp_path):
    path = tmp_path / "model"
    LogisticRegression().fit([[1, 0, 1], [-1, 0, 0]], ["b", "a"]).save(path)
    assert list(load_model(path).predict([[1, 0, 1, 99], [-1, 0, 0, 99]])) == [1, 0]
    assert load_model(path, n_features=5).coef_.shape == (1, 5)
    with pytest.raises(ValueError, match="2 columns"):
        load_model(path).predict([[1, 0]])
    with pytest.raises(ValueError, match="beyond 2 features"):
        load_model(path, n_features=2)
    with pytest.raises(ValueError, match="one target"):
        Ridge().fit(np.eye(2), np.eye(2)).save(path)
    assert load_model(path).coef_.shape == (1, 3)
