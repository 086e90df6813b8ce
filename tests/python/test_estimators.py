"""The estimators against scikit-learn's checks, its solvers, and the objectives written out."""

import pickle
import warnings

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn import datasets, linear_model, model_selection, svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from passel import ElasticNet, Lasso, LinearSVC, LogisticRegression, LogisticRegressionCV, Ridge

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
TIGHT = {"tol": 1e-10}
needs_new_reference = pytest.mark.skipif(
    "use_legacy_attributes" not in linear_model.LogisticRegressionCV().get_params(),
    reason="the reference is written for scikit-learn 1.8, which needs Python 3.11",
)


def make_classes(classes=2, rows=400):
    return datasets.make_classification(
        rows, 12, n_informative=6, n_classes=classes, flip_y=0.1, random_state=classes
    )


def make_targets(targets=1):
    return datasets.make_regression(
        400, 15, n_informative=5, n_targets=targets, noise=20, bias=30, random_state=1
    )


def some_weights(rows=400):
    return np.random.default_rng(0).uniform(0, 3, rows)


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        LogisticRegression(l1_ratio=0.5),
        LogisticRegressionCV(),
        LinearSVC(),
        LinearSVC(loss="hinge"),
        Ridge(),
        Lasso(),
        ElasticNet(),
    ],
    ids=repr,
)
def test_scikit_learns_checks_pass(estimator):
    with warnings.catch_warnings():
        warnings.simplefilter("default", ConvergenceWarning)
        results = check_estimator(estimator, on_skip=None)
    passed = {result["check_name"] for result in results if result["status"] == "passed"}
    assert "check_sample_weight_equivalence_on_sparse_data" in passed


@needs_new_reference
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (LogisticRegression(C=0.3), linear_model.LogisticRegression(C=0.3, solver="newton-cg")),
        (
            LogisticRegression(class_weight="balanced", fit_intercept=False),
            linear_model.LogisticRegression(class_weight="balanced", fit_intercept=False),
        ),
        (
            LogisticRegression("l1", C=0.05, class_weight={0: 2.5}),
            linear_model.LogisticRegression(
                l1_ratio=1, C=0.05, class_weight={0: 2.5}, solver="saga", max_iter=9000
            ),
        ),
        (LinearSVC(C=0.2, fit_intercept=False), svm.LinearSVC(C=0.2, fit_intercept=False)),
        (
            LinearSVC(loss="hinge", C=0.02, fit_intercept=False),
            svm.LinearSVC(loss="hinge", C=0.02, fit_intercept=False, max_iter=10**6),
        ),
        (LinearSVC(loss="hinge", C=0.02), svm.SVC(kernel="linear", C=0.02)),
    ],
    ids=repr,
)
def test_classifiers_minimise_scikit_learns_objectives(ours, theirs):
    X, y = make_classes()
    for estimator in (ours, theirs):
        estimator.set_params(**TIGHT).fit(X, y, sample_weight=some_weights())
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=2e-4)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=2e-4)
    assert np.array_equal(ours.coef_ == 0, theirs.coef_ == 0)


@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize(
    ("kind", "parameters"),
    [(Ridge, {"alpha": 40}), (Lasso, {"alpha": 3}), (ElasticNet, {"alpha": 2, "l1_ratio": 0.8})],
)
def test_regressors_minimise_scikit_learns_objectives(kind, parameters, targets):
    X, y = make_targets(targets)
    ours, theirs = (
        maker(**parameters, **TIGHT).fit(X, y, sample_weight=some_weights())
        for maker in (kind, getattr(linear_model, kind.__name__))
    )
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=2e-3, strict=True)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-2, strict=True)
    assert np.array_equal(ours.coef_ == 0, theirs.coef_ == 0)
    assert np.shape(ours.intercept_) == np.shape(theirs.intercept_) == np.shape(ours.gap_)


def test_the_gap_bounds_the_distance_from_the_optimum():
    X, y = make_classes()
    X = X.astype(np.float32)

    def objective(model):
        margins = (2 * y - 1) * (X @ model.coef_[0] + model.intercept_)
        return np.logaddexp(0, -margins).sum() + np.square(model.coef_).sum() / 2

    reference = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12)
    optimum = objective(reference.fit(X.astype(float), y))
    model = LogisticRegression(tol=0.05).fit(X, y)
    assert model.objective_ == pytest.approx(objective(model), rel=1e-12)
    assert 0 <= 1 - optimum / model.objective_ <= model.gap_ <= 0.05


def test_more_classes_are_one_against_the_rest():
    X, y = make_classes(4)
    names = np.array(["west", "north", "east", "south"])[y]
    ours = LogisticRegression(**TIGHT).fit(X, names)
    theirs = OneVsRestClassifier(linear_model.LogisticRegression(**TIGHT)).fit(X, names)
    assert np.array_equal(ours.classes_, theirs.classes_)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)
    assert np.array_equal(ours.predict(X), theirs.predict(X))


def test_predictions_follow_the_attributes_even_when_they_are_set_by_hand():
    model = LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = [[2.0, -1.0]], [0.5], np.array(["a", "b"])
    X = np.array([[0.1, 0.2], [-400, 0], [0, 0.5]])
    margins = X @ [2, -1] + 0.5
    np.testing.assert_allclose(model.predict_proba(X).T, [expit(-margins), expit(margins)])
    assert list(model.predict(X)) == ["b", "a", "a"]


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), LinearSVC("l1"), Lasso(0.01)], ids=repr
)
def test_on_a_few_rows_weights_are_exactly_repeats_in_any_order(estimator):
    X, y = make_classes(3, rows=60)
    counts = np.random.default_rng(2).integers(0, 4, len(y))
    weighted = clone(estimator).fit(X, y, sample_weight=counts)
    repeated = clone(estimator).fit(X.repeat(counts, axis=0)[::-1], y.repeat(counts)[::-1])
    assert np.array_equal(weighted.coef_, repeated.coef_)
    assert not np.allclose(weighted.coef_, clone(estimator).fit(X, y).coef_, atol=1e-2)


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(class_weight="balanced"),
        LogisticRegression(l1_ratio=1),
        LinearSVC(),
        LinearSVC(loss="hinge", C=0.05),
        Ridge(),
        Lasso(0.01),
        ElasticNet(0.01),
    ],
    ids=repr,
)
def test_on_more_rows_the_solvers_make_weights_count_as_repeats(estimator):
    """Too many rows to be merged, so unlike scikit-learn's check this tests the solvers."""
    X, y = make_classes(3, rows=600)
    counts = np.random.default_rng(2).integers(0, 4, len(y))
    estimator = clone(estimator).set_params(tol=1e-12)
    weighted = clone(estimator).fit(csr_matrix(X), y, sample_weight=counts)
    repeated = clone(estimator).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert weighted.objective_ == pytest.approx(repeated.objective_, rel=2e-12)
    np.testing.assert_allclose(weighted.coef_, repeated.coef_, atol=2e-5)


@pytest.mark.parametrize("estimator", [LogisticRegression(), ElasticNet(0.01)], ids=repr)
def test_a_warm_start_does_less_work(estimator):
    X, y = make_classes()
    cold = estimator.set_params(warm_start=True, tol=1e-9).fit(X, y).report_
    warm = estimator.set_params(tol=1e-4).fit(X, y).report_
    fresh = clone(estimator).fit(X, y).report_
    assert warm["passes"] < fresh["passes"]
    assert warm["objective"] == pytest.approx(cold["objective"], rel=1e-8)


def test_a_limit_warns_and_the_trace_shows_each_epoch(capsys):
    X, y = make_classes()
    model = LogisticRegression(
        max_iter=2, tol=1e-12, trace=True, verbose=1, options={"rule": "sgd"}
    )
    with pytest.warns(ConvergenceWarning, match="proven gap"):
        model.fit(X, y)
    assert [epoch["epoch"] for epoch in model.trace_] == [1, 2]
    assert model.report_["rule"] == "sgd"
    assert model.gap_ == pytest.approx(min(epoch["gap"] for epoch in model.trace_))
    assert len(capsys.readouterr().err.splitlines()) == 2


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (LogisticRegression(C=-1), "C must"),
        (LogisticRegression(C=np.inf), "C must"),
        (LogisticRegression(C="1"), "c cannot be '1'"),
        (LogisticRegression(penalty=None), "large C"),
        (LogisticRegression(l1_ratio=2), "L1|l1"),
        (LogisticRegression(class_weight="auto"), "class_weight"),
        (LogisticRegression(n_jobs=0), "n_jobs"),
        (LogisticRegression(max_iter=0), "max_iter"),
        (LogisticRegression(options={"metod": "sgd"}), "unknown option 'metod'"),
        (LogisticRegression(options={"method": "sdg"}), "sdg"),
        (LogisticRegression(options={"row_weights": np.ones(1)}), "row_weights"),
        (LogisticRegression(options={"l1_ratio": 1}), "sets l1_ratio"),
        (LogisticRegression(options={"group_size": 2}), "group size or a staleness needs"),
        (LogisticRegression(options={"staleness": 2}), "group size or a staleness needs"),
        (LogisticRegression(multi_class="multinomial"), "ovr"),
        (LogisticRegressionCV(penalty="elasticnet"), "needs an l1_ratio"),
        (LinearSVC(penalty="elasticnet"), "needs an l1_ratio"),
        (LinearSVC(loss="squared"), "hinge"),
        (LinearSVC(multi_class="crammer_singer"), "ovr"),
        (LogisticRegressionCV(Cs=[]), "at least one"),
        (Ridge(alpha=0), "above 0"),
        (Lasso(positive=True), "positive"),
    ],
    ids=repr,
)
def test_parameters_that_cannot_be_honoured_are_refused(estimator, words):
    with pytest.raises(ValueError, match=words):
        estimator.fit(*make_classes())


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_row_weight_is_named(weight):
    with pytest.raises(ValueError, match="sample_weight must be finite"):
        Lasso().fit([[0], [1]], [0, 1], sample_weight=[1, weight])


def test_the_parameters_of_admm_and_of_older_scikit_learn_are_taken():
    X, y = make_classes()
    options = {"method": "psra-hgadmm", "group_size": 1, "staleness": 2}
    model = LogisticRegression(C=0.01, multi_class="ovr", options=options).fit(X, y)
    assert model.report_["rule"] == "admm"
    reference = linear_model.LogisticRegression(C=0.01, **TIGHT).fit(X, y)
    assert model.coef_ == pytest.approx(reference.coef_, abs=0.02)


def test_a_search_leaves_out_a_class_of_weight_zero():
    X, y = make_classes(3)
    rows = np.arange(len(y))
    search = LogisticRegressionCV(
        Cs=[1], cv=[(rows[:300], rows[300:])], class_weight={1: 0}, refit=False, **TIGHT
    ).fit(X, y)
    kept = rows[:300][y[:300] != 1]
    reference = linear_model.LogisticRegression(**TIGHT).fit(X[kept], y[kept])
    assert search.classes_.tolist() == [0, 2]
    assert search.coef_ == pytest.approx(reference.coef_, abs=1e-3)
    assert search.coefs_paths_[2][0, 0, :-1] == pytest.approx(reference.coef_[0], abs=1e-3)


def test_a_balanced_split_with_two_of_three_classes_gives_weights_to_both():
    X, y = make_classes(3)
    rows = np.arange(len(y))
    train = rows[:300][y[:300] != 1]
    shared = {"class_weight": "balanced", **TIGHT}
    search = LogisticRegressionCV(Cs=[1], cv=[(train, rows[300:])], refit=False, **shared).fit(X, y)
    (second,) = linear_model.LogisticRegression(**shared).fit(X[train], y[train]).coef_
    assert search.coef_ == pytest.approx(np.outer([-1, 0, 1], second), abs=1e-3)


def test_a_text_pipeline_in_a_grid_search_survives_pickling():
    texts = [f"{word} item{k}" for k in range(15) for word in ("good fine", "bad poor")]
    labels = ["liked", "disliked"] * 15
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    grid = {"logisticregression__C": [1e-3, 10]}
    search = model_selection.GridSearchCV(pipeline, grid, scoring="neg_log_loss").fit(texts, labels)
    assert search.best_params_ == {"logisticregression__C": 10}
    assert list(pickle.loads(pickle.dumps(search)).predict(["poor", "fine"])) == labels[1::-1]


@needs_new_reference
@pytest.mark.parametrize(
    "cv",
    [
        None,
        model_selection.TimeSeriesSplit(3),
        model_selection.ShuffleSplit(3, test_size=0.3, train_size=0.5, random_state=0),
    ],
    ids=repr,
)
@pytest.mark.parametrize("legacy", [True, False])
def test_the_search_for_c_agrees_with_scikit_learns(cv, legacy):
    X, y = make_classes()
    shared = {"Cs": [1, 0.001, 0.03], "cv": cv, "scoring": "neg_log_loss", "l1_ratios": [0.0]}
    ours, theirs = (
        kind(**shared, **TIGHT, use_legacy_attributes=legacy).fit(csr_matrix(X), y)
        for kind in (LogisticRegressionCV, linear_model.LogisticRegressionCV)
    )
    assert np.array_equal(ours.C_, theirs.C_)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    for name in ("scores_", "coefs_paths_"):
        own, other = (getattr(m, name)[1] if legacy else getattr(m, name) for m in (ours, theirs))
        np.testing.assert_allclose(own, other, atol=3e-4, strict=True)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=3e-4)
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y), abs=1e-4)


def test_the_search_covers_l1_ratios_groups_and_many_classes():
    X, y = make_classes(3)
    groups, cv = np.arange(len(y)) % 7, model_selection.GroupKFold(3)
    grid = {"C": [0.01, 0.1], "l1_ratio": [0.0, 0.9]}
    ours = LogisticRegressionCV(Cs=grid["C"], l1_ratios=grid["l1_ratio"], cv=cv, tol=1e-9)
    ours.set_params(scoring="neg_log_loss").fit(X, y, groups=groups)
    plain = model_selection.GridSearchCV(
        LogisticRegression(tol=1e-9), grid, cv=cv, scoring="neg_log_loss"
    ).fit(X, y, groups=groups)
    means = plain.cv_results_["mean_test_score"].reshape(2, 2)
    np.testing.assert_allclose(ours.scores_[0].mean(axis=0), means, atol=1e-4)
    assert {"C": ours.C_[0], "l1_ratio": ours.l1_ratio_[0]} == plain.best_params_
    np.testing.assert_allclose(ours.coef_, plain.best_estimator_.coef_, atol=1e-3)


@needs_new_reference
def test_without_a_refit_the_folds_best_models_are_averaged():
    X, y = make_classes()
    shared = {"Cs": [0.001, 0.05, 3], "scoring": "neg_log_loss", "refit": False, "l1_ratios": [0.0]}
    ours, theirs = (
        kind(**shared, **TIGHT, use_legacy_attributes=True).fit(X, y)
        for kind in (LogisticRegressionCV, linear_model.LogisticRegressionCV)
    )
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=3e-4)
    np.testing.assert_allclose(ours.C_, theirs.C_)
    assert np.isnan(ours.gap_)


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_a_fold_may_lack_a_rare_class():
    X, y = make_classes(3)
    y[0] = -5
    search = LogisticRegressionCV(Cs=[0.1], cv=3, **TIGHT).fit(X, y)
    plain = model_selection.cross_validate(
        LogisticRegression(C=0.1, **TIGHT), X, y, cv=3, return_estimator=True
    )
    assert list(search.scores_[0][:, 0]) == list(plain["test_score"])
    lacking = [len(model.classes_) == 3 for model in plain["estimator"]]
    assert list(~search.coefs_paths_[-5].any(axis=(1, 2))) == lacking != [False] * 3
    expected = [model.coef_[-1] for model in plain["estimator"]]
    np.testing.assert_allclose(search.coefs_paths_[2][:, 0, :-1], expected, atol=1e-4)


def test_a_scorers_exception_ends_the_search():
    with pytest.raises(ZeroDivisionError):
        LogisticRegressionCV(scoring=lambda model, X, y: 1 / 0).fit(*make_classes())
