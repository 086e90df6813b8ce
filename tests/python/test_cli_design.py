"""passel design, with every claim of a design file recomputed from its links."""

import itertools
import json
import math
import os
import re
from pathlib import Path

import numpy as np
import pytest

TESTS = Path(__file__).resolve().parents[1]
FIXTURE = TESTS / "fixtures" / "design-v1.json"
MODELS = ["matchings", "unicast", "hop", "broadcast"]
STRATEGIES = ["vanilla", "periodic", "matcha", "fastest", "greedy", "sparsify", "lms", "columns"]
COMPUTE, SEND = 0.0003342, 0.0009129
NODES = 6
COSTS = {(0, 1): 1, (0, 2): 2, (1, 2): 1, (2, 3): 4, (1, 4): 2.5}
COSTS |= {(3, 4): 1, (3, 5): 1, (4, 5): 3, (0, 5): 7}


@pytest.fixture
def graph(tmp_path):
    path = tmp_path / "graph.edges"
    path.write_text("".join(f"{u} {v} {cost}\n" for (u, v), cost in COSTS.items()))
    return path


@pytest.fixture
def design(passel, tmp_path):
    """Runs the command; returns its report and the design that it wrote."""

    def run(*arguments):
        result = passel("design", "-o", tmp_path / "design.json", "--json", *arguments)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout), json.loads((tmp_path / "design.json").read_text())

    return run


def round_cost(model, links, matchings):
    sent = 2 * sum(COSTS[u, v] for u, v, _ in links)
    senders = len({node for link in links for node in link[:2]})
    return {
        "matchings": matchings,
        "unicast": NODES * COMPUTE + SEND * sent,
        "hop": sent,
        "broadcast": NODES * COMPUTE + SEND * senders,
    }[model]


def outcomes(saved):
    """Every possible round: its probability, links and number of matchings."""
    for candidate in saved.get("candidates", []):
        numbers = candidate.get("matching_of", range(len(candidate["links"])))
        pairs = zip(candidate["links"], numbers, strict=True)
        ends = [(node, number) for link, number in pairs for node in link[:2]]
        assert len(set(ends)) == len(ends)
        yield candidate["probability"], candidate["links"], len(set(numbers))
    if "matchings" in saved:
        for drawn in itertools.product([False, True], repeat=len(saved["matchings"])):
            pairs = list(zip(saved["matchings"], drawn, strict=True))
            chance = math.prod(m["probability"] if on else 1 - m["probability"] for m, on in pairs)
            yield chance, [link for m, on in pairs if on for link in m["links"]], sum(drawn)


def rho_of(saved):
    nodes = saved["nodes"]
    moment = np.full((nodes, nodes), -1 / nodes)
    for chance, links, _ in outcomes(saved):
        mixing = np.eye(nodes)
        for u, v, weight in links:
            assert weight > 0
            mixing[np.ix_([u, v], [u, v])] -= weight * np.array([[1, -1], [-1, 1]])
        moment += chance * mixing @ mixing
    return np.linalg.norm(moment, 2)


def objective_of(saved):
    return saved["cost"] / (1 - math.sqrt(rho_of(saved))) ** 2


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_design_has_the_rho_and_cost_that_it_states(design, graph, tmp_path, model, strategy):
    report, saved = design("--graph", graph, "--cost-model", model, "--strategy", strategy)
    rounds = list(outcomes(saved))
    assert ("candidates" in saved) == (strategy != "matcha")
    assert sum(chance for chance, _, _ in rounds) == pytest.approx(1, abs=1e-12)
    assert saved["rho"] == report["rho"] == pytest.approx(rho_of(saved), abs=1e-12)
    cost = sum(chance * round_cost(model, links, count) for chance, links, count in rounds)
    assert saved["cost"] == report["cost"] == pytest.approx(cost)
    assert report["objective"] == pytest.approx(objective_of(saved))
    assert [row["strategy"] for row in report["comparison"]] == STRATEGIES[
        : STRATEGIES.index(strategy) + 1
    ]
    first = (tmp_path / "design.json").rename(tmp_path / "first.json")
    assert design("--design", first)[1] == saved


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("budget", [1e-4, 0.02, 0.3, 1])
def test_a_budget_is_kept_and_columns_is_never_above_lms(design, graph, model, budget):
    report, _ = design("--graph", graph, "--cost-model", model, "--budget", budget)
    rows = {row["strategy"]: row for row in report["comparison"]}
    idle = round_cost(model, [], 0)
    allowed = idle + budget * (rows["vanilla"]["cost"] - idle)
    for strategy in ("periodic", "matcha", "lms", "columns"):
        assert rows[strategy]["cost"] <= allowed * (1 + 1e-9)
    assert rows["columns"]["rho"] <= rows["lms"]["rho"]
    assert rows["columns"]["objective"] <= rows["lms"]["objective"]
    assert rows["lms"]["rho"] == pytest.approx(rows["lms"]["rho_bound"], abs=1e-6)


@pytest.mark.parametrize("model", ["unicast", "hop"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_cost_does_not_change_rho_at_a_budget(design, graph, model, unit):
    options = ["--graph", graph, "--cost-model", model, "--strategy", "lms", "--budget", 0.05]
    rho = design(*options)[0]["rho"]
    graph.write_text("".join(f"{u} {v} {cost * unit}\n" for (u, v), cost in COSTS.items()))
    assert design(*options)[0]["rho"] == pytest.approx(rho, abs=1e-5)


@pytest.mark.parametrize("strategy", ["periodic", "matcha", "lms"])
def test_the_search_finds_the_best_budget(design, graph, strategy):
    options = ["--graph", graph, "--strategy", strategy, "--no-compare"]
    tried = [design(*options, "--budget", tenths / 10)[0]["objective"] for tenths in range(1, 11)]
    assert design(*options)[0]["objective"] <= min(tried) * 1.005


def test_the_default_saves_on_roofnet_and_cogent(design, shared):
    over_matcha, over_lms = [], []
    for name, model in itertools.product(["roofnet", "cogent"], MODELS):
        report, saved = design("--graph", shared / f"graphs/{name}.edges", "--cost-model", model)
        rows = {row["strategy"]: row["objective"] for row in report["comparison"]}
        over_matcha.append(rows["matcha"] / objective_of(saved))
        over_lms.append(rows["lms"] / objective_of(saved))
    assert np.exp(np.mean(np.log(over_matcha))) >= 2
    assert np.exp(np.mean(np.log(over_lms))) >= 1.25
    assert min(over_lms) >= 1 - 1e-9


@pytest.mark.parametrize("threads", [[], ["--threads", 1], ["--threads", 2]])
def test_a_machine_has_a_node_for_each_domain_with_workers(passel, design, threads):
    machine = ["--machine", TESTS / "machines" / "odd.xml", *threads]
    layout = json.loads(passel("topology", "--json", *machine).stdout)
    used = [i for i, domain in enumerate(layout["domains"]) if domain["workers"]]
    _, saved = design(*machine, "--strategy", "vanilla")
    assert saved["nodes"] == len(used)
    assert saved["cost"] == sum(
        layout["link_costs"][u][v] for u, v in itertools.permutations(used, 2)
    )


def test_the_bytes_depend_on_the_seed_and_not_on_threads_or_layout(passel, graph):
    def written(*options, threads="1", text=None):
        result = passel(
            *("design", "--graph", "-", "-o", "-", "--budget", 0.3, *options),
            input=text or graph.read_text(),
            env=os.environ | {"OMP_NUM_THREADS": threads},
        )
        assert "cost x K" in result.stderr
        return result.stdout

    lines = [f" {v}\t{u:e}  {cost:e} # a link" for (u, v), cost in reversed(COSTS.items())]
    first = written()
    assert written(threads="4") == written("--no-compare") == first
    assert written(text="\ufeff# u v cost\r\n\r\n" + "\r\n".join(lines)) == first
    assert written("--seed", 1) != first


def test_dot_shows_each_link_with_its_chance_and_weight(passel):
    dot = passel("design", "--design", FIXTURE, "--dot", "-").stdout
    assert dot.startswith("graph design {")
    links = re.findall(r'(\d) -- (\d) \[label="50% 0.5"', dot)
    assert links == [("0", "1"), ("0", "3"), ("1", "2"), ("2", "3")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1 1\n1 1 1\n", ":2: a self-loop joins node 1"),
        ("0 1 1\n# note\n1 0 2\n", ":3: repeated link: line 1"),
        ("0 1 1\n2 3 1\n", ":2: the graph is disconnected: no path joins node 2"),
        ("1 2 1\n", ": the graph is disconnected: node 0 has no link"),
        *[(f"0 1 {cost}\n", f":1: bad cost '{cost}'") for cost in ("0", "-1", "nan", "inf", "1,5")],
        ("0 1 2\n1 2\n", ":2: this link has no cost"),
        ("0 1 2 3\n", ":1: 4 fields"),
        ("0,1,2\n", ":1: expected 'u v cost', separated by spaces"),
        ("u v cost\n", ":1: 'u' is not a node"),
        ("0 1.5 1\n", ":1: '1.5' is not a node"),
        ("0 -1 1\n", ":1: '-1' is not a node"),
        ("0 256 1\n", ":1: node 256 is beyond the limit"),
        ("# nothing\n", ": no links"),
        ("0\0 1\0", ":1: binary data"),
        pytest.param(
            "".join(f"{u} {v}\n" for u, v in itertools.combinations(range(100), 2)),
            ":4097: more than 4096 links",
            id="too many links",
        ),
    ],
)
def test_a_bad_graph_is_refused_and_the_output_kept(passel, graph, tmp_path, text, message):
    graph.write_text(text)
    output = tmp_path / "kept.json"
    output.write_text("kept")
    result = passel("design", "--graph", graph, "-o", output)
    assert (result.returncode, output.read_text()) == (1, "kept")
    assert result.stderr.startswith(f"{graph}{message}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--strategy", "vanilla", "--budget", 0.5], "budget 0.5 is infeasible"),
        (["--strategy", "fastest", "--budget", 0.1], "budget 0.1 is infeasible"),
        (["--strategy", "greedy", "--budget", 0.1], "budget 0.1 is infeasible"),
        (["--strategy", "sparsify", "--budget", 0.1], "budget 0.1 is infeasible"),
        (["--budget", 30], "the budget is a fraction"),
        (["--budget", 0], "above 0"),
        (["--strategy", "best"], "unknown strategy 'best'"),
        (["--cost-model", "time"], "unknown cost model 'time'"),
        (["--machine", "server.xml"], "give one of"),
        (["--threads", 2], "--threads applies to --machine"),
        (["--dot", "-", "--json"], "only one of"),
        (["--dot", "graph.edges"], "same file"),
        (["--dot", "out.json"], "same file"),
    ],
)
def test_wrong_usage_writes_nothing(passel, graph, tmp_path, options, message):
    result = passel("design", "--graph", graph, "-o", "out.json", *options, cwd=tmp_path)
    assert result.returncode == 2
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == [graph]


@pytest.mark.parametrize("name", ["design-v1.json", "design-v1-matcha.json"])
def test_version_1_still_loads(design, name):
    stored = json.loads(FIXTURE.with_name(name).read_text())
    _, saved = design("--design", FIXTURE.with_name(name))
    assert saved == stored | {"rho": pytest.approx(rho_of(stored))}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("passel-design", "other", ": not a design"),
        ('"version": 1', '"version": 2', ': "version" must be 1'),
        ('"nodes": 4,', '"nodes": 4', ":5: not a design in JSON"),
        ('"nodes": 4', '"nodes": 1e9', ': "nodes" must be'),
        ('"nodes": 4', '"nodes": 5', ": the design does not converge"),
        ('"nodes": 4', '"nodes": 3', ": candidates[0]: links[1] must be [u, v, weight]"),
        ('"columns"', '"other"', ': "strategy" is none'),
        ('"rho": 0.5', '"rho": 0.4', ': "rho" is 0.4, but the links give 0.5'),
        ('"cost": 1,\n', '"cost": 2,\n', ': "cost" is 2, but a round costs 1'),
        ('"candidates"', '"others"', ': "candidates" must be a list'),
        ('"probability": 0.5', '"probability": 0.25', ": the probabilities sum to 0.75"),
        ('"probability": 0.5', '"probability": -1', ': candidates[0]: "probability" must be'),
        ("[0, 3, 0.5]", "[3, 3, 0.5]", ": candidates[1]: links[0] joins node 3 to itself"),
        ("[2, 3, 0.5]", "[1, 0, 0.5]", ": candidates[0]: links[1] repeats"),
        ("[2, 3, 0.5]", "[1, 3, 0.5]", ": candidates[0]: links[1] shares a node"),
        ("[0, 1, 0.5]", '[0, 1, "0.5"]', ": candidates[0]: links[0] must have a weight"),
        ("[0, 1, 0.5]", "[0, 1, 1e300]", ": the design does not converge"),
        ("[0, 0]", "[0]", ': candidates[0]: "matching_of" must give'),
        ("[0, 0]", "[0, 9]", ": candidates[0]: matching_of[1] must be"),
        ("[0, 0]", "[0, 1]", ': candidates[0]: "cost" is 1, but its links cost 2'),
    ],
)
def test_a_damaged_design_is_refused(passel, tmp_path, old, new, message):
    path = tmp_path / "damaged.json"
    path.write_text(FIXTURE.read_text().replace(old, new, 1))
    result = passel("design", "--design", path)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{path}{message}")
