"""`passel train` as a user meets it: files, options, reports and exit statuses."""

import csv
import json
import os
import pty
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
INPUTS = ROOT / "tests" / "inputs"
SAMPLE = ROOT / "datasets" / "flights-sample.train.svm.xz"
with (INPUTS / "cases.tsv").open() as table:
    CASES = list(csv.DictReader(table, delimiter="\t"))


def cases(*expected):
    return [pytest.param(case, id=case["file"]) for case in CASES if case["expect"] in expected]


@pytest.fixture
def model(tmp_path):
    return tmp_path / "fit.model"


@pytest.fixture
def train(passel, model):
    def run(data, *options, **keywords):
        done = passel("train", data, "-o", model, "--json", *options, **keywords)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize("case", cases("ok", "same"))
def test_valid_inputs_reach_their_optimum(train, case):
    report = train(INPUTS / case["file"], "--tol", "1e-9")
    three_classes = 10.9937317 + 11.2586679 + 14.4694496
    optimum = three_classes if case["objective"] == "-" else float(case["objective"])
    assert report["converged"]
    assert report["objective"] == pytest.approx(optimum, rel=1e-8)


@pytest.mark.parametrize("case", cases("same"))
def test_a_respelled_file_gives_the_same_weights(passel, train, model, case):
    exports = []
    for name in ("clean.svm", case["file"]):
        train(INPUTS / name)
        exports.append(passel("export", model, "--format", "tsv").stdout.splitlines()[1:])
    assert exports[0] == exports[1] != []


@pytest.mark.parametrize("case", cases("bad"))
def test_bad_input_names_its_line_and_keeps_the_old_model(passel, model, case):
    model.write_text("precious")
    done = passel("train", INPUTS / case["file"], "-o", model)
    line = "" if case["line"] == "-" else case["line"] + ": "
    assert done.returncode == 1
    assert done.stderr.startswith(f"{INPUTS / case['file']}:{line}")
    assert model.read_text() == "precious"
    assert list(model.parent.iterdir()) == [model]


def test_real_valued_labels_are_not_classes(passel, model):
    done = passel("train", "-", "-o", model, input="0.5 1:1\n1.5 1:2\n2 1:3\n")
    assert done.returncode == 1
    assert "--loss squared" in done.stderr


def test_two_fractional_labels_are_classes(train):
    assert train("-", input="0.5 1:1\n1.5 1:2\n")["classes"] == 2


def test_too_many_classes_are_refused(passel, model):
    done = passel("train", "-", "-o", model, input="".join(f"{k} 1:1\n" for k in range(70000)))
    assert done.returncode == 1
    assert "65536 classes" in done.stderr


@pytest.mark.parametrize(
    "options",
    [
        "-c 0",
        "-c 1e30",
        "--tol nan",
        "--threads 0",
        "--threads 2 --replicas 3",
        "--rule guess",
        "--loss cubic",
        "--kernels avx",
        "--schedule lock-free --deterministic",
        "--rule newton --replicas 2",
        "--json --trace -",
        "extra.svm",
    ],
)
def test_wrong_usage_is_refused_before_reading(passel, model, options):
    done = passel("train", "missing.svm", "-o", model, *options.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert not model.exists()


def test_the_data_is_never_overwritten(passel, tmp_path):
    data = shutil.copy(INPUTS / "clean.svm", tmp_path)
    assert passel("train", data, "-o", data).returncode == 2
    assert passel("train", data, "-o", tmp_path / "m", "--trace", data).returncode == 2
    assert Path(data).read_bytes() == (INPUTS / "clean.svm").read_bytes()


def test_a_failed_save_keeps_the_old_model(passel, model):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    model.write_text("precious")
    assert (
        passel("train", INPUTS / "clean.svm", "-o", model, preexec_fn=small_files).returncode == 1
    )
    assert model.read_text() == "precious"


def test_a_limit_is_not_a_failure(train):
    report = train(SAMPLE, "--epochs", 2, "--tol", "1e-9")
    assert (report["epochs"], report["converged"]) == (2, False)


def test_an_unreachable_tolerance_exits_3_with_a_model(passel, model):
    done = passel("train", INPUTS / "clean.svm", "-o", model, "--tol", "1e-25", "--quiet")
    assert done.returncode == 3
    assert "gap" in done.stderr
    assert passel("export", model, "--format", "tsv").returncode == 0


@pytest.mark.parametrize("rule", ["dual", "newton"])
def test_every_traced_gap_is_true(train, tmp_path, rule):
    trace = tmp_path / "trace.csv"
    report = train(SAMPLE, "--rule", rule, "--tol", "1e-8", "--trace", trace)
    rows = list(csv.DictReader(trace.read_text().splitlines()))
    assert list(rows[0])[:5] == ["seconds", "passes", "objective", "gap", "exchanged_bytes"]
    assert len(rows) == report["epochs"]
    assert float(rows[-1]["gap"]) == report["gap"]
    for row in rows:
        assert float(row["gap"]) >= 1 - report["objective"] / float(row["objective"])


@pytest.mark.parametrize(
    "options",
    ["", "--threads 3", "--threads 5 --replicas 2", "--rule newton --epochs 2", "--threads 2"],
)
def test_deterministic_bytes_do_not_depend_on_the_cores(train, model, options):
    def fit(cpus, *more):
        arguments = (SAMPLE, "--deterministic", *options.split(), *more)
        train(*arguments, preexec_fn=lambda: os.sched_setaffinity(0, cpus))
        return model.read_bytes()

    cpus = os.sched_getaffinity(0)
    assert fit(cpus) == fit({min(cpus)}) != fit(cpus, "--seed", 1)


def test_kernel_sets_agree(passel, train, model):
    best = train(SAMPLE, "--tol", "1e-8")
    portable = train(SAMPLE, "--tol", "1e-8", "--kernels", "portable")
    assert portable["kernels"] == "portable"
    assert portable["objective"] == pytest.approx(best["objective"], rel=1e-8)


def test_replicas_beyond_the_cores_get_workers(train):
    wanted = len(os.sched_getaffinity(0)) + 1
    report = train(INPUTS / "clean.svm", "--replicas", wanted)
    assert (report["threads"], report["replicas"], report["converged"]) == (wanted, wanted, True)


def stderr_on_a_terminal(command):
    ours, theirs = pty.openpty()
    subprocess.run(command, stderr=theirs, check=True)
    os.write(theirs, b"$")
    text = b""
    while not text.endswith(b"$"):
        text += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return text[:-1].decode()


def test_progress_shows_on_a_terminal_only(passel, passel_binary, model):
    arguments = ["train", INPUTS / "clean.svm", "-o", model]
    assert "epoch 1" in stderr_on_a_terminal([passel_binary, *arguments])
    assert stderr_on_a_terminal([passel_binary, *arguments, "--quiet"]) == ""
    piped = passel(*arguments)
    assert "proven within" in piped.stderr
    assert "epoch" not in piped.stderr
    assert piped.stdout == ""


@pytest.mark.parametrize("command", ["", "train", "predict", "export", "topology"])
def test_help_has_an_example(passel, command):
    done = passel(*command.split(), "--help")
    assert done.returncode == 0
    assert f"  passel {command}" in done.stdout.split("Example")[1]


def test_version(passel):
    assert passel("--version").stdout.startswith("passel 0.")
