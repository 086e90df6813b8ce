"""The estimators' `checkpoint`."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from passel import Lasso, LogisticRegression, LogisticRegressionCV

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(400, 12))
TARGET = X @ RANDOM.normal(size=12) + RANDOM.normal(size=400)
Y = TARGET > 0
SETTINGS = {"deterministic": True, "n_jobs": 2, "tol": 1e-9}


def test_a_fit_goes_on_where_it_stopped(tmp_path):
    whole = LogisticRegression(**SETTINGS).fit(X, Y)
    resumed = LogisticRegression(checkpoint=tmp_path / "saved", max_iter=2, **SETTINGS)
    with pytest.warns(ConvergenceWarning):
        resumed.fit(X, Y)
    resumed.set_params(max_iter=None).fit(X, Y)
    assert resumed.report_["passes"] < whole.report_["passes"]
    np.testing.assert_array_equal(resumed.coef_, whole.coef_)


def test_each_target_resumes_and_other_data_is_refused(tmp_path):
    targets = np.column_stack([TARGET, 2 * TARGET])
    estimator = Lasso(alpha=0.1, checkpoint=tmp_path / "saved").fit(X, targets)
    assert [report["resumed"] for report in estimator.fit(X, targets).report_] == [True, True]
    with pytest.raises(ValueError, match="the checkpoint was made from other data"):
        estimator.fit(X, -targets)


def test_a_search_resumes_with_every_score(tmp_path):
    calls = []

    def scoring(estimator, x, y):
        calls.append(estimator.report_["passes"])
        if len(calls) == 15:
            raise KeyboardInterrupt
        return estimator.score(x, y)

    grid = {"Cs": 3, "cv": 3, "scoring": scoring, "use_legacy_attributes": False, **SETTINGS}
    whole = LogisticRegressionCV(**grid).fit(X, Y)
    resumed = LogisticRegressionCV(checkpoint=tmp_path / "saved", **grid)
    with pytest.raises(KeyboardInterrupt):
        resumed.fit(X, Y)
    resumed.fit(X, Y)
    assert [passes > 0 for passes in calls[15:]] == [False] * 6 + [True] * 3
    np.testing.assert_array_equal(resumed.coefs_paths_, whole.coefs_paths_)
    np.testing.assert_array_equal(resumed.scores_, whole.scores_)
    np.testing.assert_array_equal(resumed.coef_, whole.coef_)
