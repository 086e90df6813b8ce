"""Columns and labels that float32 would erase, against exact arithmetic and another solver."""

import gzip

import numpy as np
import pytest
from close_values import (
    MILLISECONDS,
    exact_margins,
    exact_objective,
    make,
    reference_fit,
    write_exactly,
)
from linear import report, succeed, weights_of
from scipy import sparse
from scipy.special import expit

from passel import LogisticRegression, load_svmlight_file


@pytest.fixture
def model(tmp_path):
    return tmp_path / "fit.model"


@pytest.fixture
def check(passel, model, tmp_path):
    """Trains under the defaults. The objective must be true, and the gap must hold."""

    def train(x, y, *more, loss="logistic", c=1, l1_ratio=0, intercept=True):
        data = write_exactly(tmp_path / "rows.svm", x, y)
        options = ["--loss", loss, "-c", c, "--l1-ratio", l1_ratio, *more]
        options += [] if intercept else ["--no-intercept"]
        said = report(passel, "train", data, "-o", model, *options)
        fit = weights_of(passel, model, x.shape[1])
        objective = exact_objective(x, y, fit, loss, c, l1_ratio)
        other = reference_fit(x, y, loss, c, l1_ratio, intercept)
        reference = exact_objective(x, y, other, loss, c, l1_ratio)
        assert said["objective"] == pytest.approx(objective, rel=1e-10)
        assert objective * (1 - said["gap"]) <= reference * (1 + 1e-12)
        assert reference == pytest.approx(objective, rel=2e-4)
        return said

    return train


@pytest.mark.parametrize(
    ("case", "loss", "l1_ratio", "intercept"),
    [
        ("seconds", "logistic", 0, True),
        ("fractions", "squared-hinge", 0.5, True),
        ("milliseconds", "hinge", 0, True),
        ("milliseconds", "hinge", 0, False),
        ("ids", "logistic", 1, True),
        ("negative", "squared", 0, True),
        ("prices", "squared", 1, True),
        ("zeros", "logistic", 0, True),
        ("stray-zeros", "logistic", 1, True),
        ("outliers", "squared-hinge", 0, True),
        ("mostly-absent", "logistic", 0, True),
        ("split", "logistic", 1, True),
        ("start-end", "squared-hinge", 1, False),
        ("start-end-year", "logistic", 0, True),
        ("start-end-ms", "hinge", 0, False),
        ("start-end-ms", "logistic", 1, True),
        ("start-end-some", "squared", 1, False),
        ("three-times", "logistic", 0.5, False),
        ("bid-ask", "logistic", 0, True),
    ],
)
def test_the_gap_is_true_of_the_exact_values(check, case, loss, l1_ratio, intercept):
    x, y = make(case, classes=0 if loss == "squared" else 2, rows=200)
    assert check(x, y, loss=loss, l1_ratio=l1_ratio, intercept=intercept)["passes"] < 400


def test_small_values_that_are_close_count_under_a_weak_penalty(check):
    check(*make("degrees", rows=300), c=1e10)


@pytest.mark.parametrize("rule", ["auto", "dual"])
def test_many_classes(check, rule):
    check(*make("fractions", classes=4, rows=300), "--rule", rule, "--threads", 3)


def test_rows_take_their_digits_along_when_they_are_reordered(check):
    check(*make("start-end-year", rows=300), "--shard-by-label", "--threads", 2)


def test_an_origin_costs_no_passes(check):
    x, y = make("milliseconds", rows=300)
    passes = check(x, y, "--threads", 1)["passes"]
    x[:, 1] -= MILLISECONDS
    assert passes <= 1.3 * check(x, y, "--threads", 1)["passes"]


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_labels_that_are_close(check, l1_ratio):
    x, y = make("milliseconds", classes=0, rows=300)
    check(x, MILLISECONDS + 30 * y, loss="squared", l1_ratio=l1_ratio)


@pytest.mark.parametrize("intercept", [True, False])
def test_end_times_as_labels_of_start_times(check, intercept):
    x, _ = make("start-end-ms", rows=300)
    ends = x[:, 1] + np.round((x[:, 2] - x[:, 1] - 100) / 10)
    check(np.delete(x, 2, axis=1), ends, loss="squared", intercept=intercept)


def test_a_warm_start_and_a_trace_see_the_models_own_intercept(passel, model, tmp_path):
    data = write_exactly(tmp_path / "rows.svm", *make("milliseconds"))
    first = report(passel, "train", data, "-o", model, "--trace", tmp_path / "trace.csv")
    again = report(passel, "train", data, "-o", tmp_path / "again.model", "--init", model)
    assert again["objective"] == pytest.approx(first["objective"], rel=1e-4)
    assert again["passes"] < first["passes"]


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_a_resumed_run_ends_as_an_unbroken_one(passel, model, tmp_path, l1_ratio):
    data = write_exactly(tmp_path / "rows.svm", *make("start-end-ms"))
    words = ["train", data, "-o", model, "--deterministic", "--l1-ratio", l1_ratio]
    succeed(passel, *words)
    unbroken = model.read_bytes()
    words += ["--checkpoint", tmp_path / "saved"]
    passel(*words, "--epochs", 2)
    assert model.read_bytes() != unbroken
    succeed(passel, *words)
    assert model.read_bytes() == unbroken


def test_cross_validation_scores_as_without_the_origin(passel, tmp_path):
    x, y = make("milliseconds")
    scores = []
    for origin in (0, MILLISECONDS):
        x[:, 1] -= origin
        data = write_exactly(tmp_path / "rows.svm", x, y)
        scores.append(
            report(passel, "cv", data, "--c-values", "0.1,1", "--tol", 1e-7)["best_score"]
        )
    assert scores[0] == pytest.approx(scores[1], rel=1e-3)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_the_search_for_c_finds_a_signal_in_timestamps_alone(passel, tmp_path, l1_ratio):
    x, y = make("start-end-year", rows=200)
    data = write_exactly(tmp_path / "rows.svm", x[:, 1:3], y)
    assert report(passel, "cv", data, "--folds", 2, "--l1-ratio", l1_ratio)["best_score"] > 0.8


@pytest.mark.parametrize("form", ["own", "liblinear"])
def test_even_one_row_is_predicted_from_its_exact_values(passel, model, tmp_path, form):
    x, y = make("fractions")
    succeed(passel, "train", write_exactly(tmp_path / "rows.svm", x, y), "-o", model)
    weights, intercepts = weights_of(passel, model, x.shape[1])
    if form == "liblinear":
        succeed(passel, "export", model, "--format", "liblinear", "-o", tmp_path / "other")
        model = tmp_path / "other"
    expected = expit(exact_margins(x, weights[:, 0], intercepts[0]))
    for rows in (1, len(y)):
        data = write_exactly(tmp_path / "test.svm", x[:rows], y[:rows])
        lines = succeed(passel, "predict", model, data, "--probabilities").stdout.splitlines()
        found = [float(line.split("\t")[-1]) for line in lines[-rows:]]
        assert found == pytest.approx(expected[:rows], abs=1e-5)


@pytest.mark.parametrize("form", ["text", "converted"])
def test_held_out_rows_count_exactly_where_a_close_column_is_constant(
    passel, model, tmp_path, form
):
    x, y = make("degrees", classes=0)
    data = write_exactly(tmp_path / "train.svm", x, y)
    x[:, 1] = x[0, 1]
    x[::7, 2] = 1e-60
    test = write_exactly(tmp_path / "one-place.svm", x, y)
    if form == "converted":
        succeed(passel, "convert", test, "-o", test.with_suffix(".passel"))
        test = test.with_suffix(".passel")
    options = "--loss", "squared", "-c", "1e10", "--test", test
    scores = report(passel, "train", data, "-o", model, *options)["test"]
    weights, intercepts = weights_of(passel, model, x.shape[1])
    errors = exact_margins(x, weights[:, 0], intercepts[0], y)
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-8)


def test_values_below_float32s_range_get_their_weight(passel, model, tmp_path):
    x, y = make("fractions")
    x[:, 1] = 1e-60 * (x[:, 1] - 1.7e9)
    data = write_exactly(tmp_path / "rows.svm", x, y)
    succeed(passel, "train", data, "-o", model, "--rule", "newton", "--tol", 1e-12)
    weights, intercepts = weights_of(passel, model, x.shape[1])
    slopes = y - expit(x @ weights[:, 0] + intercepts[0])
    assert weights[1, 0] * 1e60 == pytest.approx(slopes @ x[:, 1] * 1e60, rel=1e-4)


def shuffled_halves(x):
    """Each entry twice at half its value, in no order."""
    entries = sparse.coo_array(x / 2)
    order = np.random.default_rng(0).permutation(2 * entries.nnz) % entries.nnz
    return sparse.coo_array(
        (entries.data[order], (entries.row[order], entries.col[order])), x.shape
    )


@pytest.mark.parametrize(
    ("case", "change"),
    [
        ("start-end-year", np.array),
        ("degrees", np.array),
        ("degrees", lambda x: 1 + (x[:, 1:2] - 40.7) / 1e3),
        ("degrees", lambda x: x * [1, 1, 1e-60, 1e-42]),
    ],
    ids=["large", "close", "all round to 1", "tiny"],
)
def test_every_layout_gives_the_files_model(passel, model, tmp_path, case, change):
    x, y = make(case)
    x = change(x)
    data = write_exactly(tmp_path / "rows.svm", x, y)
    packed = gzip.compress(data.read_bytes())
    succeed(passel, "train", "-", "-o", model, "-c", 1e20, "--threads", 1, input=packed)
    weights, _ = weights_of(passel, model, x.shape[1])
    for layout in (
        np.array,
        np.asfortranarray,
        sparse.csr_array,
        sparse.csc_array,
        shuffled_halves,
    ):
        fitted = LogisticRegression(C=1e20, n_jobs=1).fit(layout(x), y)
        assert fitted.coef_[0] == pytest.approx(weights[:, 0], rel=1e-3, abs=0)
        assert fitted.score(layout(x), y) > 0.8


def test_whole_numbers_in_python():
    x, y = make("milliseconds")
    times = x[:, 1:2].astype(np.int64)
    far, near = (LogisticRegression(tol=1e-8).fit(t, y) for t in (times, times - times[0]))
    assert far.predict_proba(times) == pytest.approx(near.predict_proba(times - times[0]), abs=1e-3)


def test_the_reader_gives_back_every_float64(tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 6)) * 10.0 ** random.integers(-12, 9, (3000, 6))
    x[:2000] = [[float(f"{value:.6g}") for value in row] for row in x[:2000]]
    x[-300:, 2] *= 10.0 ** random.integers(-310, 25, 300)
    data = write_exactly(tmp_path / "rows.svm", x, np.ones(len(x)))
    for jobs in (1, 3):
        assert np.array_equal(
            load_svmlight_file(data, zero_based=False, n_jobs=jobs)[0].toarray(), x
        )
