"""What the package leaves alone in the process that hosts it. Nothing here is timed."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from passel import LogisticRegression, LogisticRegressionCV, load_svmlight_file, make_design

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(3000, 40))
Y = X @ RANDOM.normal(size=40) + RANDOM.normal(size=3000) > 0
PATIENCE = 30  # seconds, after which a call is taken never to stop
# With steps this small the run goes on for as long as it may.
ENDLESS = {
    "tol": 1e-12,
    "max_iter": 10**9,
    "options": {"rule": "sgd", "step": 1e-9, "max_seconds": 2 * PATIENCE},
}
PREAMBLE = """
import os, numpy as np, passel
random = np.random.default_rng(0)
X = random.normal(size=(3000, 40))
y = X[:, 0] + random.normal(size=3000) > 0
threads = lambda: len(os.listdir("/proc/self/task"))
"""


def run_python(code, **environment):
    """In a new process, whose threads and libraries are its own."""
    plain = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c"]
    command.append(PREAMBLE + textwrap.dedent(code))
    done = subprocess.run(command, env=plain | environment, capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr.decode()) == (0, b"", "")


def workers(**parameters):
    return LogisticRegression(tol=0.1, **parameters).fit(X, Y).report_["threads"]


@contextmanager
def ctrl_c_within(*functions):
    """Another thread sends the signal when it finds this one in a call of those to the library.

    It can only look while the GIL is free. The call must then end without being let off.
    """
    main, over, let_off = threading.get_ident(), threading.Event(), threading.Event()

    def interrupt():
        seen = 0
        while seen < 3 and not over.wait(0.01):
            seen += sys._current_frames()[main].f_code.co_name in functions
        if not over.is_set():
            os.kill(os.getpid(), signal.SIGINT)
        if not over.wait(PATIENCE):
            let_off.set()

    affinity = os.sched_getaffinity(0)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield let_off
    finally:
        over.set()
        signal.signal(signal.SIGINT, previous)
    assert not let_off.is_set()
    assert os.sched_getaffinity(0) == affinity


@pytest.mark.parametrize("kind", [LogisticRegression, LogisticRegressionCV])
def test_ctrl_c_stops_a_fit(kind):
    model = kind(**ENDLESS)
    with ctrl_c_within("_train", "_walk"):
        model.fit(X, Y)
    assert not hasattr(model, "coef_")


def test_ctrl_c_stops_the_reading_of_a_pipe_that_has_no_end():
    reading, writing = os.pipe()

    def write(let_off):
        with suppress(BrokenPipeError), os.fdopen(writing, "wb") as pipe:
            while not let_off.wait(0.01):
                pipe.write((b"1 1:1 #" + b"." * 999 + b"\n") * 999)

    with ctrl_c_within("load_svmlight_file") as let_off, os.fdopen(reading, "rb"):
        threading.Thread(target=write, args=[let_off]).start()
        load_svmlight_file(f"/dev/fd/{reading}", n_jobs=1)


def test_ctrl_c_stops_a_large_design():
    links = [(u, (u + step) % 256, 1 + u % 3) for u in range(256) for step in range(1, 5)]
    with ctrl_c_within("make_design"):
        make_design(links, cost_model="unicast", strategy="lms")


def test_n_jobs_and_threadpoolctl_and_affinity_set_the_workers():
    cores, affinity = workers(), os.sched_getaffinity(0)
    assert (workers(n_jobs=1), workers(n_jobs=3), workers(n_jobs=-1)) == (1, 3, cores)
    assert workers(n_jobs=-999) == 1
    assert workers(options={"replicas": cores + 1}) == cores + 1
    with threadpool_limits(1):
        assert workers() == workers(n_jobs=-1) == 1
    os.sched_setaffinity(0, {min(affinity)})
    try:
        assert workers() == 1
        assert os.sched_getaffinity(0) == {min(affinity)}
    finally:
        os.sched_setaffinity(0, affinity)
    assert workers() == cores


def test_concurrent_and_limited_fits_agree():
    def fit(_):
        return LogisticRegression(deterministic=True).fit(X, Y).coef_

    with threadpool_limits(1):
        expected = fit(0)
    with ThreadPoolExecutor(3) as pool:
        assert all(np.array_equal(coef, expected) for coef in pool.map(fit, range(6)))


def test_joblibs_processes_keep_to_their_share():
    model = LogisticRegression(tol=0.1)
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        fits = joblib.Parallel(2, max_nbytes=1000)(joblib.delayed(model.fit)(X, Y) for _ in "ab")
    assert [fitted.report_["threads"] for fitted in fits] == [1, 1]


def test_threads_start_only_when_allowed_and_nothing_stays_pinned_or_printed():
    run_python("""
        import threadpoolctl
        before, affinity = threads(), os.sched_getaffinity(0)
        limits = threadpoolctl.threadpool_info()
        passel.LogisticRegression().fit(X[:99], y[:99]).predict(X)
        passel.LogisticRegression(n_jobs=1).fit(X, y)
        with threadpoolctl.threadpool_limits(1):
            passel.LogisticRegression(n_jobs=4).fit(X, y)
        assert threads() == before
        workers = passel.LogisticRegression().fit(X, y).report_["threads"]
        assert threads() == before + workers - 1
        assert all(os.sched_getaffinity(int(t)) == affinity for t in os.listdir("/proc/self/task"))
        assert threadpoolctl.threadpool_info() == limits
        assert np.finfo(float).smallest_subnormal > 0
    """)


def test_a_forked_child_fits_beside_the_openmp_and_blas_of_other_libraries():
    run_python("""
        from sklearn.cluster import KMeans
        fit = lambda: passel.LogisticRegression(deterministic=True).fit(X, y).coef_
        expected = fit()
        KMeans(3, n_init=1).fit(X @ X[:40].T)
        child = os.fork()
        same = np.array_equal(fit(), expected)
        if child == 0:
            os._exit(not same)
        assert same and os.waitpid(child, 0)[1] == 0
    """)
