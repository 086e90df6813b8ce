"""Fails each allocation under the Python package, and prints how many. campaign.py starts it."""

import ctypes
import gc
import pickle
import sys
from contextlib import suppress

import numpy as np

import passel

injector = ctypes.CDLL(None)
injector.fault_arm.argtypes = [ctypes.c_int64]
injector.fault_arm.restype = injector.fault_blocks_held.restype = ctypes.c_int64
NEVER = -1

X, y = passel.load_svmlight_file("in/two.svm")
SAME = {"deterministic": True, "n_jobs": 2}
fitted = passel.LogisticRegression(**SAME).fit(X, y)
RING = [(0, 1, 1.0), (1, 2, 1.0), (0, 2, 2.0)]


def save_and_load():
    fitted.save("python.model")
    return passel.load_model("python.model").coef_


def design():
    made = passel.make_design(RING, strategy="vanilla")
    return pickle.loads(pickle.dumps(made)).rho


CALLS = [
    lambda: passel.LogisticRegression(**SAME).fit(X, y).coef_,
    lambda: passel.load_svmlight_file("in/two.gz")[0].toarray(),
    lambda: fitted.predict_proba(X),
    lambda: fitted.predict(np.asfortranarray(X.toarray())),
    lambda: passel.Ridge(**SAME).fit(X.tocsc(), y, sample_weight=y + 2).coef_,
    lambda: passel.Lasso(alpha=0.01, **SAME).fit(X.toarray(), y).coef_,
    lambda: passel.LinearSVC(**SAME).fit(X.tocoo(), np.arange(len(y)) % 3).coef_,
    lambda: passel.LogisticRegressionCV(Cs=[1.0], cv=2, **SAME).fit(X, y).coef_,
    save_and_load,
    design,
]


def count_faults(call, stride):
    """Each failure raises MemoryError or changes nothing, and the next call works."""
    expected = call()
    injector.fault_arm(NEVER)
    call()
    count = 0
    gc.collect()
    held = injector.fault_blocks_held()
    for at in range(1, injector.fault_arm(NEVER) + 1, stride):
        injector.fault_arm(at)
        with suppress(MemoryError):
            np.testing.assert_array_equal(call(), expected)
        count += injector.fault_arm(NEVER) >= at
    np.testing.assert_array_equal(call(), expected)
    gc.collect()
    assert injector.fault_blocks_held() == held
    return count


print(sum(count_faults(call, stride=int(sys.argv[1])) for call in CALLS))
