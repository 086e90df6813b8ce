"""`--checkpoint` and signals, as a user meets them."""

import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from linear import objective, report, succeed, weights_of, write, write_numbers, write_problem
from support import ROOT

# An epoch takes longer than any test may.
ENDLESS = ("--delay", "60", "--rounds", "10", "--variability", "0", "--threads", "2")


@pytest.fixture
def problem(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_problem(tmp_path / "a.svm")


def train(passel, *options, data="a.svm"):
    return passel("train", data, "-o", "model", "--checkpoint", "saved", *options)


def wait_until(condition):
    for _ in range(30_000):
        if condition():
            return
        time.sleep(0.002)
    raise AssertionError("it never happened")


def waits_with_handlers(pid):
    with open(f"/proc/{pid}/status") as status:  # noqa: PTH123
        fields = dict(line.split(":\t", 1) for line in status)
    catches_sigterm = int(fields["SigCgt"], 16) >> (signal.SIGTERM - 1) & 1
    return catches_sigterm and fields["State"].startswith("S")


def stop(words, number, ready, **keywords):
    """Sends the signal once `ready` holds, and returns the exit status and stderr."""
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, **keywords) as job:
        try:
            wait_until(lambda: ready(job))
            job.send_signal(number)
            return job.wait(60), job.stderr.read()
        finally:
            job.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("exchange", ["all-reduce", "neighbours"])
def test_a_signal_saves_and_leaves_the_old_model(
    passel, passel_binary, problem, tmp_path, number, exchange
):
    options = ["--rule", "dual", "--threads", "2", "--exchange", exchange, "--tol", "1e-9"]
    (tmp_path / "model").write_text("old")
    words = [passel_binary, "train", "a.svm", "-o", "model", "--checkpoint", "saved", *options]
    status, said = stop([*words, "--delay", "0.05"], number, lambda _: os.access("saved", os.F_OK))
    assert status == 128 + number
    assert f"stopped by {number.name}; the same command resumes from saved" in said
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.svm", "model", "saved"]
    assert (tmp_path / "model").read_text() == "old"
    resumed = report(passel, *words[1:])
    assert resumed["converged"]
    assert resumed["checkpoint"]["earlier_passes"] > 0
    assert objective(*problem, weights_of(passel, "model")) == pytest.approx(resumed["objective"])


@pytest.mark.parametrize("options", [(), ("--checkpoint", "saved")])
def test_a_signal_ends_a_read_that_waits(passel_binary, problem, tmp_path, options):
    words = [passel_binary, "train", "-", "-o", "model", *options]
    status, said = stop(
        words, signal.SIGTERM, lambda job: waits_with_handlers(job.pid), stdin=subprocess.PIPE
    )
    assert (status, said) == (143, "passel: stopped by SIGTERM\n")
    assert [path.name for path in tmp_path.iterdir()] == ["a.svm"]


@pytest.mark.parametrize("options", [(), ("--exchange", "neighbours"), ("--method", "sgd")])
def test_max_seconds_does_not_wait_for_delays(passel, problem, options):
    options = ("--max-seconds", "0.05", *ENDLESS, *options)
    found = report(passel, "train", "a.svm", "-o", "model", *options)
    assert not found["converged"]
    assert objective(*problem, weights_of(passel, "model")) == pytest.approx(found["objective"])


def test_a_job_that_is_killed_again_and_again_gives_the_same_bytes(
    passel, passel_binary, problem, tmp_path
):
    options = ["a.svm", "--rule", "dual", "--deterministic", "--threads", "2", "--tol", "1e-7"]
    whole = report(passel, "train", *options, "-o", "expected")
    words = [passel_binary, "train", *options, "-o", "model", "--checkpoint", "saved"]
    saved = tmp_path / "saved"

    def content():
        return saved.exists() and saved.read_bytes()

    for _ in range(3):
        before = content()
        stop([*words, "--delay", "0.05"], signal.SIGKILL, lambda _, old=before: content() != old)
    last = report(passel, *words[1:])
    assert (tmp_path / "model").read_bytes() == (tmp_path / "expected").read_bytes()
    assert last["epochs"] == whole["epochs"]
    assert last["passes"] < whole["passes"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (("-c", "10"), "with -c 1, not 10"),
        (("--loss", "hinge"), "with --loss logistic, not hinge"),
        (("--l1-ratio", "0.5"), "without --l1-ratio 0.5"),
        (("--no-intercept",), "without --no-intercept"),
        (("--class-weight", "1:2"), "without --class-weight"),
        (("--seed", "4"), "without --seed 4"),
        (("--method", "sgd"), "without --method sgd"),
        (("--row-weights", "weights"), "with other --row-weights"),
    ],
)
def test_other_options_are_refused_by_name(passel, problem, tmp_path, options, named):
    write_numbers("weights", [2] * 300)
    assert train(passel, "--epochs", "1").returncode == 0
    before = (tmp_path / "saved").read_bytes(), (tmp_path / "model").read_bytes()
    done = train(passel, *options)
    assert done.returncode == 1
    assert done.stderr.startswith(f"saved: the checkpoint was made {named}")
    assert before == ((tmp_path / "saved").read_bytes(), (tmp_path / "model").read_bytes())


def test_data_is_known_by_its_content(passel, problem, tmp_path):
    x, y = problem
    x[:, 0] = 1.7e9 + np.arange(len(x))
    write(tmp_path / "a.svm", x, y)
    assert train(passel, "--epochs", "1").returncode == 0
    succeed(passel, "convert", "a.svm", "-o", "a.data")
    assert "resumed from the checkpoint" in train(passel, data="a.data").stderr
    later = x.copy()
    later[5, 0] += 1
    for other in ((later, y), (x, -y), (x[::-1], y[::-1]), (x[1:], y[1:])):
        write(tmp_path / "b.svm", *other)
        done = train(passel, data="b.svm")
        assert done.returncode == 1
        assert done.stderr.startswith("saved: the checkpoint was made from other data")


def test_no_other_file_is_overwritten(passel, problem, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for path, status in (("notes", 1), ("a.svm", 2), ("model", 2), ("-", 2), ("no/folder", 1)):
        done = passel("train", "a.svm", "-o", "model", "--checkpoint", path)
        assert done.returncode == status, done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.svm", "notes"]
    assert (tmp_path / "notes").read_text() == "mine"


def test_cv_resumes_after_a_signal(passel, passel_binary, problem, tmp_path):
    options = ["cv", "a.svm", "--c-count", "5", "--folds", "3", "--deterministic"]
    options += ["--threads", "1"]
    whole = report(passel, *options, "-o", "expected")
    # The search cannot get past a fit that goes to a pipe which nobody reads.
    (tmp_path / "fits").mkdir()
    os.mkfifo("fits/fold-2-c-3.model")
    options += ["-o", "model", "--checkpoint", "saved"]
    status, _ = stop(
        [passel_binary, *options, "--save-fits", "fits"],
        signal.SIGINT,
        lambda job: os.access("fits/fold-1-c-3.model", os.F_OK),
    )
    assert status == 130
    assert not (tmp_path / "model").exists()
    assert "with cross-validation" in train(passel).stderr
    resumed = report(passel, *options)
    assert resumed["scores"] == whole["scores"]
    assert resumed["passes"] < whole["passes"]
    assert (tmp_path / "model").read_bytes() == (tmp_path / "expected").read_bytes()


def fresh_and_resumed(passel, fixture, command, data, *options):
    shutil.copy(ROOT / "tests" / "fixtures" / f"{fixture}.checkpoint", "saved")
    words = [command, ROOT / "tests" / "inputs" / data, "-o", "model", *options]
    return report(passel, *words), report(passel, *words, "--checkpoint", "saved")


@pytest.mark.parametrize("threads", ["1", "3"])
def test_version_1_resumes_without_the_state_of_another_build(passel, problem, threads):
    """Made by `passel train clean.svm --rule dual --threads 3 --epochs 4`, whose weights
    and duals had the objective and the gap below."""
    options = ["--rule", "dual", "--threads", threads, "--epochs"]
    _, left = fresh_and_resumed(passel, "version-1", "train", "clean.svm", *options, "4")
    assert left["objective"] == pytest.approx(14.769890974, rel=1e-9)
    assert left["gap"] < 0.079
    assert (left["epochs"], left["rounds"]) == (4, 0)
    fresh, resumed = fresh_and_resumed(passel, "version-1", "train", "clean.svm", *options, "500")
    assert resumed["converged"]
    assert resumed["objective"] == pytest.approx(fresh["objective"], rel=1e-4)


def test_version_1_keeps_finished_classes(passel, problem):
    """Made by `passel train ok-three-classes.svm --tol 1e-8`."""
    fresh, resumed = fresh_and_resumed(
        passel, "version-1-finished", "train", "ok-three-classes.svm", "--tol", "1e-8"
    )
    assert resumed["passes"] < fresh["passes"] / 4
    assert resumed["gap"] <= 1e-8
    assert resumed["objective"] == pytest.approx(fresh["objective"], rel=1e-8)


def test_version_1_resumes_a_search(passel, problem):
    """Made with these options, and stopped by a signal at the first fit of the last C."""
    options = ["--rule", "dual", "--folds", "2", "--c-values", "0.1,0.2,0.4,0.8", "--tol", "1e-8"]
    fresh, resumed = fresh_and_resumed(
        passel, "version-1-search", "cv", "clean.svm", *options, "--threads", "1"
    )
    assert resumed["passes"] < fresh["passes"] * 0.7
    for kept, again in zip(resumed["scores"], fresh["scores"], strict=True):
        assert (kept["c"], kept["folds"]) == (again["c"], again["folds"])
