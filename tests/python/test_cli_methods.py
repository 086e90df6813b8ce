"""The named methods of `passel train`, and the combinations that it refuses."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SMALL = ROOT / "tests" / "inputs" / "clean.svm"
SAMPLE = ROOT / "datasets" / "flights-sample.train.svm.xz"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--method sgd", "sgd serial all-reduce 1"),
        ("--method hogwild", "sgd lock-free all-reduce 1"),
        ("--method cyclades", "sgd cyclades all-reduce 1"),
        ("--method cyclades-hot", "sgd cyclades-hot all-reduce 1"),
        ("--method hogwild++", "sgd lock-free token 2"),
        ("--method cyclades++", "sgd cyclades token 2"),
        ("--method lms", "sgd serial sampled 4"),
        ("--method lms --schedule cyclades", "sgd cyclades sampled 2"),
        ("--graph ring", "dual serial neighbours 4"),
        ("--method dsm", "sgd mini-batch neighbours 4"),
        ("--method round-robin", "sgd round-robin all-reduce 1"),
        ("--method mini-batch", "sgd mini-batch all-reduce 1"),
        ("--method cyclades --rule dual", "dual cyclades all-reduce 1"),
        ("--method hogwild --exchange token", "sgd lock-free token 2"),
        ("--exchange token", "sgd serial token 4"),
        ("--step 0.1", "sgd serial all-reduce 4"),
    ],
)
def test_the_report_names_what_ran(passel, options, expected):
    common = ("-o", os.devnull, "--json", "--threads", 4, "--epochs", 2)
    report = json.loads(passel("train", SMALL, *common, *options.split()).stdout)
    axes = [str(report[axis]) for axis in ("rule", "schedule", "exchange", "replicas")]
    assert axes == expected.split()
    assert ("batches" in report) == (report["schedule"] not in ("serial", "lock-free"))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--method adam", "hogwild++"),
        ("--rule dual --exchange token", "token"),
        ("--method hogwild++ --rule dual", "token"),
        ("--rule dual --schedule mini-batch", "mini-batch"),
        ("--rule newton --schedule cyclades", "newton"),
        ("--rule newton --exchange token", "newton"),
        ("--l1-ratio 1 --rule dual", "proximal"),
        ("--l1-ratio 0.5 --method hogwild", "proximal"),
        ("--l1-ratio 1 --schedule cyclades", "one replica"),
        ("--rule proximal", "L1 ratio"),
        ("--rule dual --step 1", "step"),
        ("--step 1e300", "step"),
        ("--method hogwild --batch 8", "batch"),
        ("--method hogwild --deterministic", "lock-free"),
        ("--method hogwild++ --strategy lms --exchange token", "sampled"),
    ],
)
def test_what_cannot_work_is_refused_by_name(passel, tmp_path, options, named):
    done = passel("train", SMALL, "-o", tmp_path / "model", *options.split())
    assert done.returncode == 2
    assert named in done.stderr
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("method", ["cyclades-hot", "cyclades++", "lms", "dsm", "mini-batch"])
def test_a_deterministic_run_does_not_depend_on_the_cores(passel, tmp_path, method):
    for cores in ("1", "2"):
        options = ("--method", method, "--deterministic", "--epochs", 2)
        environment = {**os.environ, "OMP_THREAD_LIMIT": cores}
        passel("train", SAMPLE, "-o", tmp_path / cores, *options, env=environment, check=True)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_a_deterministic_sparse_model_does_not_depend_on_the_cores(passel, tmp_path):
    for cores in ("1", "2"):
        options = ("--l1-ratio", 1, "--no-intercept", "--deterministic")
        environment = {**os.environ, "OMP_THREAD_LIMIT": cores}
        passel("train", SAMPLE, "-o", tmp_path / cores, *options, env=environment, check=True)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_a_tolerance_beyond_sgd_exits_3_with_a_model(passel, tmp_path):
    done = passel("train", SMALL, "-o", tmp_path / "model", "--method", "sgd", "--tol", 1e-13)
    assert done.returncode == 3
    assert passel("predict", tmp_path / "model", SMALL).returncode == 0


def test_the_mixing_benchmark_gives_periodic_the_cost_of_matcha(passel_binary, tmp_path):
    ring = tmp_path / "ring.edges"
    ring.write_text("".join(f"{k} {(k + 1) % 6} 1\n" for k in range(6)))
    script = [sys.executable, ROOT / "bench" / "mixing_training.py", SAMPLE, "--graphs", ring]
    options = ["--models", "hop", "--seeds", "1", "--epochs", "1", "1", "--targets", "99", "1e-9"]
    options += ["-o", tmp_path / "plot.png", "--passel", passel_binary]
    tables = subprocess.run(script + options, check=True, capture_output=True, text=True).stdout
    reached, missed = (line.split(" | ") for line in tables.splitlines() if "ring, hop" in line)
    periodic, matcha = map(float, reached[2:4])
    assert periodic == pytest.approx(matcha, rel=0.3)
    assert matcha <= 1
    assert missed[2:4] == ["-", "-"]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
