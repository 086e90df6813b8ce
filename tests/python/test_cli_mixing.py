"""Training on plans with several domains: the exchanges, designs and the many-core schedule."""

import json
import os
import random
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "datasets" / "flights-sample.train.svm.xz"
SMALL = ROOT / "tests" / "inputs" / "clean.svm"


def write_machine(path, nodes, cores, distance):
    """An hwloc topology of `nodes` domains with `cores` each."""

    def sets(first, count, node):
        cpus, where = hex(((1 << count) - 1) << first), hex(node)
        return (
            f'cpuset="{cpus}" complete_cpuset="{cpus}" nodeset="{where}" complete_nodeset="{where}"'
        )

    def package(node):
        where = sets(node * cores, cores, 1 << node)
        units = "".join(
            f'<object type="PU" os_index="{cpu}" {sets(cpu, 1, 1 << node)}/>'
            for cpu in range(node * cores, (node + 1) * cores)
        )
        memory = f'<object type="NUMANode" os_index="{node}" {where} local_memory="1000000"/>'
        return f'<object type="Package" os_index="{node}" {where}>{memory}{units}</object>'

    indexes = "".join(f"{node} " for node in range(nodes))
    values = "".join(
        f"{10 if a == b else distance(a, b)} " for a in range(nodes) for b in range(nodes)
    )
    path.write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE topology SYSTEM "hwloc2.dtd">\n'
        '<topology version="2.0">\n'
        f'<object type="Machine" os_index="0" {sets(0, nodes * cores, (1 << nodes) - 1)}>'
        f"{''.join(map(package, range(nodes)))}</object>\n"
        f'<distances2 type="NUMANode" nbobjs="{nodes}" kind="5" name="NUMALatency" indexing="os">'
        f'<indexes length="{len(indexes)}">{indexes}</indexes>'
        f'<u64values length="{len(values)}">{values}</u64values></distances2>\n</topology>\n'
    )
    return path


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    return write_machine(tmp_path_factory.mktemp("flat") / "m.xml", 8, 2, lambda a, b: 20)


@pytest.fixture(scope="module")
def train(passel):
    def run(data, *options, model="/dev/null", **keywords):
        done = passel("train", data, "-o", model, "--json", *options, **keywords)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="module")
def optimum(train):
    return train(SAMPLE, "--rule", "newton", "--tol", 1e-10, "-c", 0.1)["objective"]


@pytest.mark.parametrize(
    "options",
    [
        "--exchange all-reduce",
        "--exchange sampled",
        "--exchange sampled --threads 11",
        "--exchange sampled --shard-by-label",
        "--exchange sampled --schedule lock-free",
        "--exchange sampled --schedule hot-cold",
        "--schedule hot-cold",
        "--schedule hot-cold --replicas 1 --rounds 3",
        "--strategy vanilla",
        "--strategy periodic --budget 0.3",
        "--strategy matcha --budget 0.3",
        "--strategy lms --budget 0.3",
    ],
)
def test_the_dual_rule_reaches_a_certified_optimum(train, flat, optimum, options):
    fixed = ("--machine", flat, "--rule", "dual", "-c", 0.1, "--tol", 1e-7)
    report = train(SAMPLE, *fixed, *options.split())
    assert -1e-10 <= 1 - optimum / report["objective"] <= report["gap"] <= 1e-7


def test_sampled_mixing_moves_half_the_bytes_of_vanilla(train, flat):
    fixed = (SAMPLE, "--machine", flat, "--deterministic", "-c", 0.1)
    sampled, vanilla = (
        train(*fixed, "--exchange", "sampled"),
        train(*fixed, "--strategy", "vanilla"),
    )
    assert sampled["exchanged_bytes"] <= vanilla["exchanged_bytes"] / 2
    assert vanilla["mixing_cost"] == vanilla["epochs"] * 8 * 7 * 20


@pytest.mark.parametrize(("far", "best"), [(20, "all-reduce"), (250, "sampled")])
def test_auto_picks_the_exchange_that_moves_less(train, tmp_path, far, best):
    def distance(a, b):
        return 11 if (a - b) % 8 in (1, 7) or a // 4 == b // 4 else far

    machine = write_machine(tmp_path / "m.xml", 8, 1, distance)
    draw = random.Random(1)
    lines = []
    for _ in range(12000):
        features = sorted(draw.sample(range(3000), 30))
        label = int(sum(j % 3 - 1 for j in features) + draw.gauss(0, 3) > 0)
        lines.append(f"{label} " + " ".join(f"{j}:0.3" for j in features))
    data = tmp_path / "rows.svm"
    data.write_text("\n".join(lines))
    fixed = (data, "--machine", machine, "--deterministic", "--tol", 1e-6)
    moved = {e: train(*fixed, "--exchange", e)["weighted_bytes"] for e in ("all-reduce", "sampled")}
    assert train(*fixed)["exchange"] == min(moved, key=moved.get) == best


def test_a_saved_design_fits_its_node_count_alone(passel, train, flat, tmp_path):
    design = tmp_path / "design.json"
    assert passel("design", "--machine", flat, "--quick", "-o", design).returncode == 0
    assert train(SMALL, "--machine", flat, "--design", design)["exchange"] == "sampled"
    assert train(SMALL, "--replicas", 8, "--deterministic", "--design", design)["converged"]
    refused = passel(
        "train", SMALL, "-o", "/dev/null", "--machine", flat, "--threads", 5, "--design", design
    )
    assert refused.returncode == 2
    assert "8 nodes" in refused.stderr
    assert "5 agents" in refused.stderr


@pytest.mark.parametrize("options", ["--exchange sampled", "--schedule hot-cold", ""])
def test_deterministic_bytes_on_a_plan(train, flat, tmp_path, options):
    def fit(cpus):
        arguments = (SAMPLE, "--machine", flat, "--deterministic", "--epochs", 5, *options.split())
        train(*arguments, model=tmp_path / "m", preexec_fn=lambda: os.sched_setaffinity(0, cpus))
        return (tmp_path / "m").read_bytes()

    cpus = os.sched_getaffinity(0)
    assert fit(cpus) == fit({min(cpus)})


def test_hot_cold_recovers_where_cold_features_push_together(train):
    """Twelve copies of each row, whose features no other row has, all overtake each other."""
    rows = [f"{k % 2} " + " ".join(f"{5 * k + j}:2" for j in range(5)) for k in range(600)]
    options = ("--rule", "dual", "--schedule", "hot-cold", "--threads", 2, "--tol", 1e-8)
    assert train("-", *options, input="\n".join(rows * 12))["converged"]


def test_many_workers_on_wide_data_keep_one_replica_a_domain(train, flat):
    lines = "\n".join(
        f"{k % 2} " + " ".join(f"{50 * k + j}:1" for j in range(50)) for k in range(9000)
    )
    report = train("-", "--machine", flat, "--threads", 96, "--profile", "-c", 0.01, input=lines)
    assert (report["schedule"], report["replicas"], report["converged"]) == ("hot-cold", 8, True)
    assert report["barriers"] > report["epochs"]
    assert report["critical_seconds"] > 0


def test_uneven_domains_still_get_the_hot_cold_schedule(train, flat):
    options = ("--machine", flat, "--threads", 47, "--replicas", 8, "--epochs", 1)
    assert train(SMALL, *options)["schedule"] == "hot-cold"


def test_many_threads_on_one_domain_are_not_all_agents(train):
    report = train(SMALL, "--method", "lms", "--threads", 300, "--deterministic", "--epochs", 1)
    assert (report["threads"], report["replicas"]) == (300, 32)
