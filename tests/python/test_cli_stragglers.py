"""`passel simulate`, training among neighbours, and injected delays."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
SMALL = ROOT / "tests" / "inputs" / "clean.svm"
CLASSES = ROOT / "tests" / "inputs" / "ok-three-classes.svm"
SAMPLE = ROOT / "datasets" / "flights-sample.test.svm.xz"


@pytest.fixture(scope="module")
def report(passel):
    def run(command, options="", *paths, **keywords):
        done = passel(command, *options.split(), *paths, "--json", **keywords)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    """2,000 rows of 5 values, as a file and as arrays."""
    random = np.random.default_rng(1)
    values = random.integers(1, 64, size=(2000, 5)) / 32 * random.choice([-1, 1], size=(2000, 5))
    labels = np.sign(values @ [1, -2, 0.5, 0, 1] + random.normal(size=2000))
    path = tmp_path_factory.mktemp("dense") / "rows.svm"
    with path.open("w") as file:
        for label, row in zip(labels, values, strict=True):
            print(int(label), *(f"{j + 1}:{x}" for j, x in enumerate(row)), file=file)
    return path, values, labels


@pytest.fixture
def star(tmp_path):
    path = tmp_path / "star.edges"
    path.write_text("".join(f"0 {leaf}\n" for leaf in range(1, 5)))
    return path


def test_a_ring_has_the_closed_forms(report):
    found = report(
        "simulate", "--nodes 100 --graph ring --degree 3 --times uniform --variability 0.5"
    )
    assert found["theta_model"] == pytest.approx(0.5 + 0.5 * 7 / 4)
    assert found["theta_simulated"] == pytest.approx(found["theta_model"], rel=0.02)
    assert found["spectral_gap"] == pytest.approx(
        1 - math.sin(0.04 * math.pi) / math.sin(0.01 * math.pi) / 4
    )
    assert (found["diameter"], found["sweep"]) == (33, [])


@pytest.mark.parametrize(
    ("times", "graph", "degree", "by_bound"),
    [
        ("uniform", "clique", 999, 999),
        ("exponential", "clique", 999, 68),
        ("pareto", "expander", 21, 21),
    ],
)
def test_the_advice_at_1000_nodes(report, times, graph, degree, by_bound):
    found = report("simulate", f"--nodes 1000 --degree 4 --times {times} --iterations 1")
    assert (found["recommended_graph"], found["recommended_degree"]) == (graph, degree)
    assert found["degree_by_bound"] == by_bound


def test_a_sweep_runs_from_the_cycle_to_the_clique(report, passel):
    found = report("simulate", "--nodes 20 --times pareto --iterations 2000")
    assert [row["degree"] for row in found["sweep"]] == [2, 4, 8, 16, 19]
    for field in ("theta_simulated", "spectral_gap"):
        values = [row[field] for row in found["sweep"]]
        assert values == sorted(set(values))
    assert (found["degree"], found["spectral_gap"]) == (found["recommended_degree"], 1)
    assert "recommends the clique" in passel("simulate", "--nodes", 20).stdout


def test_advice_names_its_graph_when_another_was_simulated(passel):
    command = "simulate --nodes 1000 --graph clique --times pareto --iterations 1"
    done = passel(*command.split())
    assert "recommends the expander of degree 21," in done.stdout


def test_missing_data_is_found_before_any_graph_is_simulated(passel, tmp_path):
    # The simulation would refuse this many iterations, with status 2.
    done = passel("simulate", "--nodes", 9, "--iterations", 2 * 10**9, "--data", tmp_path / "none")
    assert (done.returncode, "cannot read" in done.stderr) == (1, True)


def test_a_file_gives_the_nodes_to_simulate_and_train(report, star):
    found = report("simulate", "--graph", star)
    assert (found["nodes"], found["diameter"]) == (5, 2)
    assert found["spectral_gap"] == pytest.approx(1 / 5)
    for flags in ("", "--deterministic"):
        trained = report("train", f"-o {os.devnull} {flags} --graph", star, SMALL)
        assert (trained["exchange"], trained["replicas"], trained["converged"]) == (
            "neighbours",
            5,
            True,
        )


def test_a_bad_graph_is_refused_with_its_line_and_a_good_one_is_not_overwritten(passel, star):
    assert passel("train", SMALL, "-o", star, "--graph", star).returncode == 2
    assert passel("train", SMALL, "-o", os.devnull, "--graph", star, "--threads", 3).returncode == 2
    star.write_text("0 1\n1 1\n")
    for command in (["simulate"], ["train", SMALL, "-o", os.devnull]):
        done = passel(*command, "--graph", star)
        assert (done.returncode, done.stderr.startswith(f"{star}:2:")) == (1, True)


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("simulate", "--nodes"),
        ("simulate --nodes 5000", "4096"),
        ("simulate --nodes 9 --degree 9", "less than"),
        ("simulate --nodes 9 --degree 3", "even"),
        ("simulate --nodes 9 --graph torus", "ring, expander, clique"),
        ("simulate --nodes 9 --times normal", "pareto"),
        ("simulate --nodes 9 --variability 2", "0 to 1"),
        ("simulate --nodes 4000 --iterations 2000000000", "at most"),
        ("simulate --nodes 9 --method dsm", "--data"),
        ("simulate --nodes 9 --tol 0.01", "--data"),
        ("simulate --nodes 9 -c 1", "--data"),
        ("simulate --nodes 9 --class-weight balanced", "--data"),
        ("simulate --nodes 9 --l1-ratio 1 --data DATA", "must be 0"),
        ("simulate --nodes 9 --rule newton --data DATA", "newton"),
        ("train DATA -o MODEL --graph ring --exchange sampled", "neighbours"),
        ("train DATA -o MODEL --exchange neighbours --schedule cyclades", "barriers"),
        ("train DATA -o MODEL --method dsm --rounds 2 --batch 8", "one batch"),
        ("train DATA -o MODEL --times pareto", "--delay"),
        ("train DATA -o MODEL --delay 1000", "60 seconds"),
        ("train DATA -o MODEL --delay 0.1 --rule newton", "delays"),
    ],
)
def test_wrong_usage_is_named(passel, tmp_path, command, named):
    words = [{"DATA": SMALL, "MODEL": tmp_path / "m"}.get(word, word) for word in command.split()]
    done = passel(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr


def test_dsm_is_the_distributed_subgradient_method(passel, dense, tmp_path):
    path, values, labels = dense
    agents, epochs, first_step = 4, 6, 2e-3
    consensus = (np.eye(agents) + np.roll(np.eye(agents), 1, axis=0)) / 2
    shards = np.split(values * labels[:, None], agents)
    points, mixed, mean = np.zeros((agents, 5)), np.zeros((agents, 5)), np.zeros(5)
    for k in range(epochs):
        step = first_step / (math.sqrt(1 + k) + first_step * k / 1.5)
        slopes = [
            -rows.T @ (1 / (1 + np.exp(rows @ x))) for rows, x in zip(shards, points, strict=True)
        ]
        points = mixed - step * agents * np.array(slopes)
        mixed = consensus @ points / (1 + step + step**2 / 2)
        mean += 5 / (k + 5) * ((1 + step / 2) * mixed.mean(axis=0) - mean)
    options = f"--method dsm --graph ring --replicas {agents} --threads {agents} --rounds 1"
    options += f" --epochs {epochs} --step {first_step} --no-intercept"
    passel("train", path, "-o", tmp_path / "m", *options.split(), check=True)
    table = passel("export", tmp_path / "m", "--format", "tsv").stdout.splitlines()[2:]
    assert [float(line.split()[1]) for line in table] == pytest.approx(mean, rel=1e-4)


def test_the_default_rule_needs_few_more_epochs_than_under_the_all_reduce(report):
    common = f"-o {os.devnull} --deterministic --threads 6 --rule dual"
    exact = report("train", common, SAMPLE)
    for graph in ("ring --degree 2", "expander"):
        found = report("train", f"{common} --graph {graph}", SAMPLE)
        assert found["converged"]
        assert found["objective"] == pytest.approx(exact["objective"], rel=1e-4)
        assert found["epochs"] <= 1.3 * exact["epochs"]


@pytest.mark.parametrize("method", ["dsm", "auto"])
def test_simulated_training_is_the_real_run_on_the_simulated_clock(report, dense, method):
    graph = "--graph ring --degree 2 --seed 3"
    fitting = f"--method {method} --rounds 5 --epochs 4 --tol 1e-5"
    found = report("simulate", f"--nodes 12 --times pareto {graph} {fitting} --data", dense[0])
    real = report(
        "train", f"-o {os.devnull} --replicas 12 --deterministic {graph} {fitting}", dense[0]
    )
    curve = found["training"]["curve"]
    assert [point["iteration"] for point in curve] == [5, 10, 15, 20]
    assert curve[-1]["objective"] == real["objective"] > found["optimum_floor"]
    clock = report("simulate", f"--nodes 12 --times pareto {graph} --iterations 20")
    assert 1 <= curve[-1]["time"] / (4 * clock["theta_simulated"]) < 1.5


def test_1000_agents_train_and_a_denser_graph_needs_fewer_iterations(report, dense):
    options = "--nodes 1000 --degree 4,999 --variability 0 --iterations 1"
    options += " --rounds 1 --epochs 12 --tol 0.3"
    found = report("simulate", f"{options} --data", dense[0])
    sparse, clique = (row["training"] for row in found["sweep"])
    assert [point["time"] for point in sparse["curve"]] == list(range(1, 13))
    assert found["optimum_floor"] < clique["objective"] < sparse["objective"]
    assert found["quickest_trained_degree"] == 999


def test_classes_train_one_after_another_in_simulated_time(report):
    found = report(
        "simulate", "--nodes 3 --graph clique --variability 0 --rounds 2 --epochs 2 --data", CLASSES
    )
    assert [point["time"] for point in found["training"]["curve"]] == [3, 6]


# A delay is a least time, so these hold on a machine of any speed.
@pytest.mark.parametrize(
    ("exchange", "graph"), [("--graph ring", "ring --degree 1"), ("", "clique")]
)
def test_delays_are_the_simulation_s_draws(report, exchange, graph):
    times = "--times pareto --seed 5"
    options = f"--replicas 16 --threads 16 --rounds 10 --epochs 3 --tol 1e-12 --delay 0.002 {times}"
    real = report("train", f"-o {os.devnull} {options} {exchange}", SMALL)
    simulated = report("simulate", f"--nodes 16 --graph {graph} {times} --iterations 30")
    assert real["rounds"] == 30
    assert real["round_seconds"] >= 0.002 * simulated["theta_simulated"]


def test_compare_injects_delays(report, tmp_path):
    options = (
        "--methods dsm:graph=ring:degree=2,auto --threads 4 --repeats 1 --tol 0.2 --no-plots -q"
    )
    found = report("compare", f"{options} --delay 0.005 --variability 0 -o", tmp_path, SMALL)
    assert len(found["results"]) == 4
    assert all(row["seconds"] >= 0.005 * row["epochs"] for row in found["results"])


def test_the_benchmark_draws_every_figure(passel_binary, tmp_path):
    script = [sys.executable, ROOT / "bench" / "stragglers.py", "--passel", passel_binary]
    options = ["-o", tmp_path, "--agents", "12", "--epochs", "5", "--iterations", "20"]
    tables = subprocess.run(script + options, check=True, capture_output=True, text=True).stdout
    assert "| uniform | 0.5 | +19.2% |" in tables
    plots = sorted(tmp_path.iterdir())
    assert [plot.name for plot in plots] == [f"stragglers-figure-{k}.png" for k in range(2, 7)]
    assert all(plot.read_bytes().startswith(b"\x89PNG") for plot in plots)
