"""The objective's options, --init, --test and inspect MODEL, against NumPy and scikit-learn."""

import csv
import gzip
from pathlib import Path

import numpy as np
import pytest
from linear import (
    LOSSES,
    WIDTH,
    objective,
    report,
    succeed,
    weights_of,
    write,
    write_numbers,
    write_problem,
)
from sklearn import metrics
from sklearn.linear_model import ElasticNet, LogisticRegression

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
TRAIN = ("train", "rows", "-o", "model")
TIGHT = ("--tol", 1e-10)


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def labels_for(loss, labels=(-1, 1)):
    return () if loss == "squared" else labels


@pytest.mark.parametrize("l1_ratio", [0, 0.3])
@pytest.mark.parametrize("loss", LOSSES)
def test_the_reported_objective_is_that_of_the_options(passel, loss, l1_ratio):
    x, y = write_problem("rows", labels_for(loss, (2, 5, 7)))
    own = write_numbers("weights", np.arange(len(y)) % 4 / 2)
    options = ["--loss", loss, "--l1-ratio", l1_ratio, "-c", 0.25, "--row-weights", "weights"]
    if loss != "squared":
        options += ["--class-weight", "5:3", "--class-weight", "+2.0:0.5"]
        own = own * np.select([y == 5, y == 2], [3, 0.5], 1)
    found = report(passel, *TRAIN, *options)
    expected = objective(x, y, weights_of(passel, "model"), loss, 0.25, l1_ratio, own)
    assert found["converged"]
    assert found["objective"] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_weight_of_two_is_a_repeated_row(passel, loss):
    x, y = write_problem("rows", labels_for(loss))
    counts = write_numbers("weights", np.arange(len(y)) % 3)
    write("repeated", x.repeat(counts, axis=0), y.repeat(counts))
    options = ("--loss", loss, "--tol", 1e-7)
    weighted = report(passel, *TRAIN, *options, "--row-weights", "weights")
    repeated = report(passel, "train", "repeated", "-o", "model", *options)
    assert weighted["objective"] == pytest.approx(repeated["objective"], rel=2e-7)


def test_balanced_weights_are_those_of_scikit_learn(passel):
    x, y = write_problem("rows")
    succeed(passel, *TRAIN, *TIGHT, "--class-weight", "balanced")
    truth = LogisticRegression(class_weight="balanced", tol=1e-10).fit(x, y)
    weights, intercept = weights_of(passel, "model")
    np.testing.assert_allclose(weights.T, truth.coef_, atol=1e-4)
    np.testing.assert_allclose(intercept, truth.intercept_, atol=1e-4)


def test_row_weights_come_in_the_forms_that_data_does(passel):
    write_problem("rows", rows=4)
    write_numbers("plain", [1, 2.5, 0.5, 3])
    succeed(passel, *TRAIN, "--deterministic", "--row-weights", "plain")
    expected = Path("model").read_bytes()
    text = b"\xef\xbb\xbf# weights\r\n+1\r\n\r\n\t25e-1 # of row 2\r\n.5\r\n3."
    for piped in (text, gzip.compress(text), b"1\n" + b"# padding\n" * 99999 + b"2.5\n.5\n3\n"):
        succeed(passel, *TRAIN, "--deterministic", "--row-weights", "-", input=piped)
        assert Path("model").read_bytes() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"1\n2\n3\n", "w: 3 weights, but rows has 4 rows"),
        (b"1\n" * 5, "w: 5 weights, but rows has 4 rows"),
        (b"", "w: no weights"),
        (b"0\n" * 4, "w: every weight is 0"),
        (b"weight\n1\n", "w:1: 'weight' is not a weight"),
        (b"1\n\n1,5\n", "w:3: '1,5' is not a weight"),
        (b"1\n2 3\n", "w:2: '3' follows the weight"),
        (b"1\n-2\n", "w:2: the weight -2 is negative"),
        (b"1\nnan\n", "w:2: the weight nan is not finite"),
        (b"1e30\n", "w:1: the weight 1e30 is out of range"),
        (b"1\r2\r3\r4\r", "w:1: a carriage return alone"),
        ("1\n2\n".encode("utf-16"), "w:1: binary data or UTF-16"),
        (gzip.compress(b"1\n" * 4, mtime=0)[:-4], "w:5: truncated gzip"),
    ],
)
def test_bad_row_weights_are_named_and_the_model_is_kept(passel, text, message):
    write_problem("rows", rows=4)
    Path("w").write_bytes(text)
    Path("model").write_text("old")
    done = passel(*TRAIN, "--row-weights", "w")
    assert (done.returncode, done.stderr[: len(message)]) == (1, message)
    assert Path("model").read_text() == "old"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--loss huber", "unknown loss 'huber'"),
        ("--l1-ratio 1.5", "from 0 to 1"),
        ("--class-weight 5", "LABEL:WEIGHT"),
        ("--class-weight 1:2,", "LABEL:WEIGHT"),
        ("--class-weight 1:-2", "0 or more"),
        ("--class-weight 1:2,+1:3", "one weight for each label"),
        ("--class-weight 0:2", "no row of class 0"),
        ("--class-weight balanced --loss squared", "no classes"),
        ("--row-weights - --init -", "stdin"),
        ("--row-weights model", "overwrite"),
        ("--test model", "overwrite"),
    ],
)
def test_wrong_usage(passel, options, message):
    write_problem("rows")
    done = passel(*TRAIN, *options.split())
    assert done.returncode == 2
    assert message in done.stderr


def test_compare_takes_the_objective(passel):
    _, y = write_problem("rows")
    write_numbers("weights", np.arange(len(y)) % 3)
    options = ("--loss", "squared-hinge", "--class-weight", "1:4", "--row-weights", "weights")
    optimum = report(passel, *TRAIN, *options, *TIGHT)["objective"]
    terms = ("-o", "out", "--methods", "auto", "--threads", 1, "--repeats", 1, "--no-plots")
    found = report(passel, "compare", "rows", *terms, *options)
    assert found["optimum_floor"] == pytest.approx(optimum, rel=1e-4)
    assert found["results"][0]["reached"]


def test_regression_writes_exact_values_and_reports_rmse_and_r2(passel):
    write_problem("rows", ())
    x, y = write_problem("test", (), seed=1)
    succeed(passel, *TRAIN, "--loss", "squared")
    found = report(passel, "predict", "model", "test", "-o", "out")
    weights, [intercept] = weights_of(passel, "model")
    expected = (x * weights.T).cumsum(axis=1)[:, -1] + intercept
    np.testing.assert_allclose(np.loadtxt("out"), expected, rtol=0, atol=1e-14)
    assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, expected), rel=1e-12)
    assert found["r2"] == pytest.approx(metrics.r2_score(y, expected), rel=1e-12)
    assert "accuracy" not in found
    assert f"RMSE {found['rmse']:.6g}" in passel("predict", "model", "test").stderr
    assert report(passel, "predict", "model", "-", input="2 1:1\n2 2:1\n")["r2"] is None


@pytest.mark.parametrize("labels", [(0, 1), (1, 2, 3)])
def test_an_svm_has_accuracy_and_auc_but_no_log_loss(passel, labels):
    x, y = write_problem("rows", labels)
    succeed(passel, *TRAIN, "--loss", "hinge")
    found = report(passel, "predict", "model", "rows", "-o", "out")
    weights, intercepts = weights_of(passel, "model")
    margins = (x @ weights + intercepts).T
    areas = [
        metrics.roc_auc_score(y == k, m) for k, m in zip(labels[::-1], margins[::-1], strict=False)
    ]
    assert found["auc"] == pytest.approx(np.mean(areas), abs=1e-3)
    assert found["accuracy"] == np.mean(np.loadtxt("out") == y) > 0.7
    assert found["log_loss"] is None


@pytest.mark.parametrize("loss", ["hinge", "squared-hinge", "squared"])
def test_only_the_logistic_loss_gives_probabilities(passel, loss):
    write_problem("rows")
    succeed(passel, *TRAIN, "--loss", loss)
    done = passel("predict", "model", "rows", "--probabilities", "-o", "out")
    assert done.returncode == 2
    assert f"loss is {loss}" in done.stderr
    assert not Path("out").exists()


def test_an_l1_model_has_exact_zeros_and_a_small_file(passel):
    x, y = write_problem("rows", (), width=400)
    succeed(passel, *TRAIN, "--loss", "squared", "--l1-ratio", 1, "-c", 0.01, *TIGHT)
    truth = ElasticNet(alpha=1 / (2 * 0.01 * len(y)), l1_ratio=1, tol=1e-12).fit(x, y).coef_
    weights = weights_of(passel, "model", 400)[0][:, 0]
    np.testing.assert_allclose(weights, truth, atol=1e-4)
    assert list(np.flatnonzero(weights)) == list(np.flatnonzero(truth))
    assert Path("model").stat().st_size <= 140 + 11 * np.count_nonzero(truth) < 400
    found = report(passel, "inspect", "model")
    assert (found["features"], found["used_features"]) == (400, np.count_nonzero(truth))
    assert found["sparsity"] == pytest.approx(np.mean(truth == 0))


def test_init_starts_from_a_model_with_other_features(passel):
    x, y = write_problem("rows", width=40)
    other = np.hstack([x[:, :-1], np.zeros((len(y), 5)), x[:, -1:]])
    write("other", other, y)
    succeed(passel, "train", "other", "-o", "model", *TIGHT)
    options = ("--epochs", 1, "--rule", "newton", "--threads", 1)
    warm = report(passel, *TRAIN, *options, "--init", "model")
    cold = report(passel, *TRAIN, *options)
    optimum = report(passel, *TRAIN, *TIGHT)["objective"]
    assert 0 <= warm["objective"] - optimum < (cold["objective"] - optimum) / 20


@pytest.mark.parametrize(
    ("loss", "labels"),
    [("logistic", (0, 1)), ("logistic", (1, 2, 3)), ("hinge", (0, 1)), ("squared", ())],
)
def test_held_out_metrics_are_those_of_predict(passel, loss, labels):
    write_problem("rows", labels)
    write_problem("test", labels, seed=1, width=WIDTH + 3)
    options = (*TRAIN, "--loss", loss, "--test", "test")
    done = succeed(passel, *options, "--trace", "trace")
    with Path("trace").open() as text:
        trace = list(csv.DictReader(text))
    assert done.stderr.count("test of 300 rows") == len(trace) + 1
    expected = report(passel, "predict", "model", "test")
    for name in ("accuracy", "log_loss", "auc") if labels else ("rmse", "r2"):
        last = trace[-1][f"test_{name}"]
        assert (float(last) if last else None) == pytest.approx(expected[name], abs=0.01)
    found = report(passel, *options)["test"]
    assert found == report(passel, "predict", "model", "test")
    assert found["unseen_nonzeros"] > 0


def test_a_bad_test_file_is_named(passel):
    write_problem("rows")
    done = passel(*TRAIN, "--test", "-", input="1 1:1\n1 x\n")
    assert (done.returncode, done.stderr[:8]) == (1, "stdin:2:")
    done = succeed(passel, *TRAIN, "--test", "-", "-q", input="1 1:1\n0 1:-1\n")
    assert done.stderr.startswith("stdin: row 2: warning: the model has no label 0")


def test_inspect_shows_the_options_the_gap_and_the_largest_weights(passel):
    _, y = write_problem("rows", (2, 5, 7))
    write_numbers("weights", np.ones(len(y)))
    options = "--loss squared-hinge -c 0.5 --l1-ratio 0.25 --no-intercept"
    options += " --class-weight balanced,5:3 --row-weights weights --tol 0.001"
    trained = report(passel, *TRAIN, *options.split())
    assert options.replace("weights weights", "weights FILE") in passel("inspect", "model").stdout
    found = report(passel, "inspect", "model", "--top", 7)
    assert (found["objective"], found["gap"]) == (trained["objective"], trained["gap"])
    assert (found["labels"], found["class_weights"], found["rows"]) == ([2, 5, 7], [1, 3, 1], 300)
    weights, _ = weights_of(passel, "model")
    places = sorted(np.ndindex(weights.shape), key=lambda place: -abs(weights[place]))
    assert found["nonzero_weights"] == np.count_nonzero(weights)
    assert found["largest_weights"] == [
        {"feature": j + 1, "weight": weights[j, k], "label": (2, 5, 7)[k]} for j, k in places[:7]
    ]


def test_inspect_tells_models_from_data_in_a_pipe(passel):
    write_problem("rows")
    old = gzip.compress((FIXTURES / "version-1.model").read_bytes())
    found = report(passel, "inspect", "-", input=old)
    assert (found["loss"], found["c"], found["tolerance"], found["rows"]) == (
        "logistic",
        2,
        None,
        None,
    )
    for packed in (bytes, gzip.compress):
        piped = report(passel, "inspect", "-", input=packed(Path("rows").read_bytes()))
        assert piped == report(passel, "inspect", "rows")
    assert report(passel, "inspect", "-", input="1 1:1")["rows"] == 1
