"""passel cv, against scikit-learn's fits and metrics."""

import json
from pathlib import Path

import numpy as np
import pytest
from linear import objective, report, succeed, weights_of, write, write_numbers, write_problem
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge

COSTS = (0.02, 0.04, 0.08, 10)
LISTED = ("--c-values", ",".join(map(str, COSTS)))


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def given_folds(rows):
    return write_numbers("folds", np.arange(rows) % 4 - 1)


def column(found, name):
    return [step[name] for step in found["scores"]]


@pytest.mark.parametrize(
    ("metric", "score"),
    [
        (
            "accuracy",
            lambda fit, x, y, w: metrics.accuracy_score(y, fit.predict(x), sample_weight=w),
        ),
        (
            "log-loss",
            lambda fit, x, y, w: metrics.log_loss(y, fit.predict_proba(x), sample_weight=w),
        ),
        ("auc", lambda fit, x, y, w: metrics.roc_auc_score(y, x @ fit.coef_[0], sample_weight=w)),
        (
            "rmse",
            lambda fit, x, y, w: metrics.root_mean_squared_error(
                y, fit.predict(x), sample_weight=w
            ),
        ),
        ("r2", lambda fit, x, y, w: metrics.r2_score(y, fit.predict(x), sample_weight=w)),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_scores_and_the_refit_are_those_of_scikit_learn(passel, metric, score, weighted):
    regression = metric in ("rmse", "r2")
    x, y = write_problem("rows", () if regression else (-1, 1))
    folds, weights = given_folds(len(y)), np.ones(len(y))
    options = [
        "--loss",
        "squared" if regression else "logistic",
        "--metric",
        metric,
        "--tol",
        1e-11,
    ]
    if weighted:
        weights = write_numbers("weights", np.arange(len(y)) % 5 / 2)
        options += ["--row-weights", "weights"] + ([] if regression else ["--class-weight", "1:3"])
        weights = weights * (1 if regression else np.where(y == 1, 3, 1))

    def fit(c, rows):
        model = (
            Ridge(1 / (2 * c))
            if regression
            else LogisticRegression(C=c, solver="newton-cholesky", tol=1e-10)
        )
        return model.fit(x[rows], y[rows], sample_weight=weights[rows])

    found = report(passel, "cv", "rows", "--fold-file", "folds", *LISTED, *options, "-o", "model")
    held_out = [folds == k for k in range(3)]
    truth = np.array([[score(fit(c, ~h), x[h], y[h], weights[h]) for h in held_out] for c in COSTS])
    np.testing.assert_allclose(column(found, "folds"), truth, atol=2e-5)
    np.testing.assert_allclose(column(found, "mean"), truth.mean(axis=1), atol=2e-5)
    np.testing.assert_allclose(column(found, "deviation"), truth.std(axis=1, ddof=1), atol=2e-5)
    sense = -1 if metric in ("log-loss", "rmse") else 1
    assert found["best_c"] == COSTS[np.argmax(np.round(sense * truth.mean(axis=1), 12))]
    refit = fit(found["best_c"], slice(None)).coef_.ravel()
    np.testing.assert_allclose(weights_of(passel, "model")[0][:, 0], refit, atol=1e-4)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ((-1, 1), "--loss hinge"),
        ((-1, 1), "--l1-ratio 1"),
        ((-1, 1), "--class-weight balanced --rule dual"),
        ((1, 2, 3), "--loss squared-hinge --no-intercept"),
        ((), "--loss squared --l1-ratio 0.5"),
    ],
)
def test_every_fit_is_within_its_gap_of_training_on_the_other_folds(passel, labels, options):
    x, y = write_problem("rows", labels)
    folds, options = given_folds(len(y)), options.split()
    found = report(
        passel, "cv", "rows", "--fold-file", "folds", *LISTED, "--save-fits", "fits", *options
    )
    assert found["converged"]
    assert found["gap"] == max(column(found, "gap")) <= 1e-4
    for fold in range(3):
        rest = write("rest", x[folds != fold], y[folds != fold])
        _, inverse, counts = np.unique(rest[1], return_inverse=True, return_counts=True)
        weights = counts.mean() / counts[inverse] if "balanced" in options else 1
        for step, c in enumerate(COSTS):
            path = f"fits/fold-{fold + 1}-c-{step + 1}.model"
            terms = report(passel, "inspect", path)
            reached = objective(
                *rest, weights_of(passel, path), terms["loss"], c, terms["l1_ratio"], weights
            )
            optimum = report(passel, "train", "rest", "-o", "m", "-c", c, "--tol", 1e-7, *options)
            assert reached == pytest.approx(terms["objective"], rel=1e-11)
            assert -1e-7 <= 1 - optimum["objective"] / reached <= terms["gap"]


def test_the_path_takes_fewer_passes_than_its_fits_from_nothing(passel):
    sample = Path(__file__).resolve().parents[2] / "datasets" / "flights-sample.train.svm.xz"
    options = ("cv", sample, "--folds", 2, "--threads", 2, "--deterministic")
    path = report(passel, *options, "-c", 1 / 64, "--c-count", 7)
    cold = [report(passel, *options, "--c-values", c) for c in column(path, "c")]
    assert path["passes"] < 0.9 * sum(each["passes"] for each in cold)
    assert column(path, "mean") == pytest.approx([each["best_score"] for each in cold], abs=2e-3)


def held_out_rows(passel, labels, folds, *options):
    """Each row has a feature of its own, which has no weight in the fold that holds it out."""
    write("rows", np.eye(len(labels)), labels)
    done = succeed(
        passel, "cv", "rows", "--folds", folds, "--c-values", 1, "--save-fits", ".", *options
    )
    fits = [weights_of(passel, f"fold-{k + 1}-c-1.model", len(labels))[0] for k in range(folds)]
    return np.array([~fit.any(axis=1) for fit in fits]), done.stderr


def test_folds_are_stratified_and_follow_the_seed(passel):
    labels = np.repeat([1, 2, 3], [41, 17, 5])
    held_out, notes = held_out_rows(passel, labels, 4)
    assert (held_out.sum(axis=0) == 1).all()
    assert "warning" not in notes
    for rows in (labels == 1, labels == 2, labels == 3, labels > 0):
        assert np.ptp(held_out[:, rows].sum(axis=1)) <= 1
    assert (held_out_rows(passel, labels, 4, "--threads", 3)[0] == held_out).all()
    assert (held_out_rows(passel, labels, 4, "--seed", 1)[0] != held_out).any()


def test_rare_classes_stay_in_every_training_set(passel):
    held_out, notes = held_out_rows(passel, np.repeat([1, 2, 3], [20, 2, 1]), 5)
    assert list(held_out.sum(axis=0)) == [1] * 22 + [0]
    assert held_out[:, 20:22].sum(axis=1).max() == 1
    assert "2 classes have fewer rows than the 5 folds" in notes


def test_folds_without_an_auc_are_left_out_of_the_mean(passel):
    x, _ = write_problem("rows", rows=40)
    write("rows", x, np.arange(40) < 2)
    [step] = report(passel, "cv", "rows", "--metric", "auc", "--c-values", 1)["scores"]
    defined = [score for score in step["folds"] if score is not None]
    assert len(defined) == 2
    assert step["mean"] == pytest.approx(np.mean(defined))


def test_a_tie_goes_to_the_smaller_c(passel):
    Path("rows").write_text("1 1:1\n-1 1:-1\n" * 10)
    found = report(passel, "cv", "rows", "--c-values", "4,1,2")
    assert (column(found, "c"), column(found, "mean"), found["best_c"]) == ([4, 1, 2], [1] * 3, 1)


def test_the_table_has_a_row_for_each_doubling(passel):
    write_problem("rows")
    options = ("cv", "rows", "-c", 0.003, "--c-count", 4, "--metric", "log-loss", "--deterministic")
    done, found = succeed(passel, *options), report(passel, *options)
    assert column(found, "c") == [0.003, 0.006, 0.012, 0.024]
    header, *rows, last = done.stdout.splitlines()
    assert header.split()[:2] == ["C", "log-loss"]
    assert [float(row.split()[1]) for row in rows] == pytest.approx(column(found, "mean"), rel=1e-5)
    assert rows[-1].endswith("best")
    assert last.startswith("best C 0.024")
    assert "largest tried" in done.stderr
    assert [path.name for path in Path().iterdir()] == ["rows"]


@pytest.mark.parametrize("scale", [1 / 1024, 1, 1024])
def test_the_default_path_brackets_the_best_c_at_any_scale(passel, scale):
    x, y = write_problem("rows", width=100)
    write("rows", scale * x, y)
    found = report(passel, "cv", "rows", "--metric", "log-loss")
    costs = column(found, "c")
    assert costs[0] < found["best_c"] < costs[-1]
    assert len(costs) < 16


@pytest.mark.parametrize("intercept", [[], ["--no-intercept"]])
@pytest.mark.parametrize(
    ("loss", "labels"), [("logistic", (0, 1)), ("squared-hinge", (1, 2, 3)), ("squared", ())]
)
def test_an_l1_path_starts_where_the_first_weight_appears(passel, loss, labels, intercept):
    write_problem("rows", labels)
    options = ("--loss", loss, "--l1-ratio", 0.8, "--tol", 1e-9, *intercept)
    [first] = column(report(passel, "cv", "rows", "--c-count", 1, *options), "c")
    for c, any_weight in ((first, True), (first / 2, False)):
        succeed(passel, "train", "rows", "-o", "model", "-c", c, *options)
        assert weights_of(passel, "model")[0].any() == any_weight


def test_limits_end_the_search_with_a_model(passel):
    write_problem("rows")
    done = succeed(passel, "cv", "rows", "--max-seconds", 1e-9, "-o", "model", "--json")
    found = json.loads(done.stdout)
    assert (found["converged"], len(found["scores"])) == (False, 1)
    assert "ended the search" in done.stderr
    assert report(passel, "inspect", "model")["c"] == found["best_c"]
    found = report(passel, "cv", "rows", *LISTED, "--epochs", 1, "--tol", 1e-12)
    assert (found["converged"], len(found["scores"])) == (False, len(COSTS))
    done = passel("cv", "rows", *LISTED, "--tol", 1e-30, "-o", "stalled")
    assert (done.returncode, Path("stalled").exists()) == (3, True)


@pytest.mark.parametrize(
    ("options", "folds", "status", "message"),
    [
        ("--folds 1", "", 2, "2 to 1024 folds"),
        ("--folds 7", "", 1, "rows: 6 rows can be held out, too few for 7 folds"),
        ("--folds 6 --metric auc", "", 1, "no fold holds out rows with different labels"),
        ("--metric rmse", "", 2, "choose from accuracy, log-loss, auc"),
        ("--metric log-loss --loss hinge", "", 2, "choose from accuracy, auc"),
        ("--c-values 1,0", "", 2, "numbers above 0"),
        ("--c-values 1 -c 2", "", 2, "without -c"),
        ("-c 1e19 --c-count 9", "", 2, "C must be"),
        ("--c-count 2000", "", 2, "1 to 1024 values"),
        ("--fold-file folds --folds 2", "", 2, "without --folds"),
        ("--fold-file folds", "1 2 1 2 1", 1, "folds: 5 folds, but rows has 6 rows"),
        ("--fold-file folds", "1 2 1.5", 1, "folds:3: the fold 1.5 is not a whole number"),
        ("--fold-file folds", "1 1 1 1 2 2", 1, "fold 1 has every row of class 1"),
        ("--fold-file folds", "-1 -1 -1 -1 -1 -1", 1, "hold no row out"),
        ("--fold-file folds -o folds", "1 2 1 2 1 2", 2, "overwrite"),
    ],
)
def test_refusals(passel, options, folds, status, message):
    Path("rows").write_text("1 1:1\n" * 3 + "2 1:-1\n" * 3)
    write_numbers("folds", folds.split())
    done = passel("cv", "rows", *options.split())
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_columns_of_timestamps_do_not_end_the_search_before_the_others_count(passel, l1_ratio):
    x, y = write_problem("plain", labels=())
    times = np.random.default_rng(1).integers(1.6e9, 1.7e9, (len(y), 3))
    write("timed", np.hstack([x, times]), y)
    options = ("--loss", "squared", "--metric", "r2", "--l1-ratio", l1_ratio, "--tol", 1e-3)
    plain, timed = (report(passel, "cv", name, *options) for name in ("plain", "timed"))
    assert plain["best_score"] > 0.7
    assert timed["best_score"] == pytest.approx(plain["best_score"], abs=0.02)
