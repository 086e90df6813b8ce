"""ADMM and the exchanges that have leaders, in one process and across ranks."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT
from test_cli_mpi import BUILD, ENVIRONMENT, INPUTS, MPIS, command, finish, text_rows

SMALL = INPUTS / "ok-three-classes.svm"
EXCHANGES = {
    "admm": "all-reduce",
    "psra-hgadmm": "groups",
    "admmlib": "leader-ring",
    "ad-admm": "master",
}
needs_mpi = pytest.mark.skipif(not MPIS, reason="no MPI is installed")


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    path = tmp_path_factory.mktemp("admm") / "sorted.svm"
    path.write_text("".join(text_rows(400, features=200)))
    return path


@pytest.fixture
def alone(passel):
    return lambda data, *options: json.loads(
        passel("train", data, "-o", os.devnull, "--json", *options).stdout
    )


@pytest.fixture
def on_hosts(monkeypatch):
    """MPICH can be told to take the ranks of one machine for those of several."""
    mpich = [folder for folder in MPIS if folder.name == "mpich"]
    if not mpich:
        pytest.skip("MPICH is not installed")

    def train(hosts, ranks, data, *options):
        monkeypatch.setitem(ENVIRONMENT, "MPIR_CVAR_NUM_CLIQUES", str(hosts))
        common = ("-o", os.devnull, "--json", "--threads", 1)
        done = finish(command(mpich[0], ranks, "train", data, *common, *options))
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return train


def assert_agree(report, reference):
    assert report["converged"]
    assert report["objective"] * (1 - report["gap"]) <= reference["objective"]
    assert reference["objective"] * (1 - reference["gap"]) <= report["objective"]


@pytest.mark.parametrize("method", EXCHANGES)
def test_each_method_trains_in_one_process(alone, method):
    report = alone(SMALL, "--l1-ratio", 1, "--method", method, "--threads", 3)
    assert_agree(report, alone(SMALL, "--l1-ratio", 1, "--tol", 1e-9))
    axes = [report[axis] for axis in ("method", "rule", "exchange", "replicas")]
    assert axes == [method, "admm", EXCHANGES[method], 3]


@pytest.mark.parametrize(
    ("hosts", "ranks", "objective", "method"),
    [
        (2, 3, "--l1-ratio 1", "admm"),
        (3, 5, "--l1-ratio 1", "psra-hgadmm"),
        (3, 3, "--loss squared --l1-ratio 0.5", "psra-hgadmm --group-size 1 --staleness 2"),
        (2, 4, "--loss squared-hinge --no-intercept", "admmlib --threads 2"),
        (2, 3, "--l1-ratio 0.5 --class-weight balanced", "ad-admm"),
    ],
)
def test_each_method_proves_the_optimum_across_hosts(
    alone, on_hosts, text, hosts, ranks, objective, method
):
    options = (*objective.split(), "--tol", 1e-5)
    report = on_hosts(hosts, ranks, text, *options, "--method", *method.split())
    assert_agree(report, alone(text, *options))


def test_groups_take_ranks_without_rows(alone, on_hosts):
    data = INPUTS / "ok-two-rows.svm"
    assert_agree(on_hosts(2, 4, data, "--method", "psra-hgadmm"), alone(data))


@pytest.mark.parametrize("options", ["--rule dual", "--rule newton", "--l1-ratio 1"])
def test_other_rules_sum_through_the_leaders(alone, on_hosts, text, options):
    report = on_hosts(2, 3, text, *options.split(), "--exchange", "groups")
    assert_agree(report, alone(text, *options.split()))
    assert report["exchange"] == "groups"


@needs_mpi
def test_only_lockstep_is_deterministic():
    words = command(MPIS[-1], 2, "train", SMALL, "-o", os.devnull, "--json", "--deterministic")
    first, second = (finish([*words, "--threads", "2", "--method", "admm"]) for _ in range(2))
    assert json.loads(first.stdout)["objective"] == json.loads(second.stdout)["objective"]
    refused = finish([*words, "--method", "ad-admm"])
    assert refused.returncode == 2
    assert "deterministic" in refused.stderr


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--method admm --exchange sampled", "admm"),
        ("--method admm --exchange token", "admm"),
        ("--method admm --graph ring", "admm"),
        ("--method psra-hgadmm --schedule lock-free", "schedule"),
        ("--method admm --step 1", "step"),
        ("--rule dual --exchange master", "master"),
        ("--exchange leader-ring", "leader-ring"),
        ("--method admm --staleness 2", "staleness"),
        ("--exchange groups --group-size 2", "group size"),
    ],
)
def test_what_cannot_work_is_refused_by_name(passel, options, named):
    done = passel("train", SMALL, "-o", os.devnull, *options.split())
    assert done.returncode == 2
    assert named in done.stderr


@needs_mpi
def test_the_test_hosts_carry_a_run_and_are_removed(text):
    if not shutil.which("tc") or subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("network namespaces need root and iproute2")
    shape = ("--hosts", "2", "--ranks-per-host", "1", "--slowdown", "1.5", "--parts", "l2")
    words = [sys.executable, ROOT / "bench" / "hosts.py", "--data", text, "--build", BUILD, *shape]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as bench:
        assert bench.communicate(timeout=120)[0].endswith("| met |\n")
    listed = subprocess.run(["ip", "netns", "list"], capture_output=True, text=True, check=True)
    assert f"passel-{bench.pid}-" not in listed.stdout
