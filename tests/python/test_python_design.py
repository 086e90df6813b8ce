"""Designs from Python, and the figures of passel.plot."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

from passel import LogisticRegression, LogisticRegressionCV, load_design, make_design, plot

RING = [(node, (node + 1) % 6, 1 + node % 2) for node in range(6)]
TESTS = Path(__file__).resolve().parents[1]
X, Y = make_classification(400, 8, n_informative=5, n_classes=3, random_state=0)


def test_a_design_is_the_commands_and_its_rho_is_true(passel, tmp_path):
    (graph := tmp_path / "ring").write_text("".join("{} {} {}\n".format(*link) for link in RING))
    passel("design", "--graph", graph, "--budget", 0.5, "-o", tmp_path / "theirs.json")
    design = make_design(RING, budget=0.5)
    design.save(tmp_path / "ours.json")
    assert (tmp_path / "ours.json").read_text() == (tmp_path / "theirs.json").read_text()
    assert make_design(graph, budget=0.5) == design
    assert load_design(tmp_path / "theirs.json").rho == pytest.approx(design.rho)

    second_moment = -np.ones((6, 6)) / 6
    for candidate in design.candidates:
        mixing = np.eye(6)
        for u, v, weight in candidate["links"]:
            mixing[[u, v, u, v], [u, v, v, u]] += [-weight, -weight, weight, weight]
        second_moment += candidate["probability"] * mixing @ mixing
    assert np.linalg.eigvalsh(second_moment)[-1] == pytest.approx(design.rho)


def test_a_machines_design_has_a_node_for_each_domain(passel, tmp_path):
    machine = TESTS / "machines" / "odd.xml"
    described = json.loads(
        passel("design", "--machine", machine, "--json", "-o", tmp_path / "d").stdout
    )
    design = make_design(machine=machine)
    assert (design.nodes, design.rho) == (described["nodes"], described["rho"])


def test_bad_graphs_are_refused():
    with pytest.raises(ValueError, match=r"^graph:2: "):
        make_design([(0, 1, 1), (1, 2, -1)])
    with pytest.raises(ValueError, match="unknown strategy"):
        make_design(RING, strategy="best")
    with pytest.raises(ValueError, match="not both"):
        make_design(RING, machine="machine.xml")


def test_an_estimator_mixes_by_a_design_and_pickles_with_it():
    design = make_design(RING, strategy="matcha", cost_model="matchings", budget=0.6)
    model = LogisticRegression(C=0.01, tol=1e-3, n_jobs=6, options={"design": design})
    report = pickle.loads(pickle.dumps(copy.deepcopy(model))).fit(X, Y == 1).report_
    assert (report["exchange"], report["replicas"], report["converged"]) == ("sampled", 6, True)


def test_a_designs_figure_shows_how_often_each_link_is_drawn(tmp_path):
    design = make_design(RING, strategy="periodic", budget=0.25)
    figure = plot.design(design)
    assert list(figure.axes[0].collections[0].get_array()) == pytest.approx([0.25] * 6)
    plot.save(figure, tmp_path / "design.svg")
    assert [path.read_text()[:5] for path in tmp_path.iterdir()] == ["<?xml"]


def test_a_trace_is_drawn_from_an_estimator_or_the_commands_file(passel, tmp_path):
    model = LogisticRegression(trace=True).fit(X, Y)
    lines = plot.trace(model).axes[1].get_lines()
    assert [line.get_label() for line in lines] == ["class 0", "class 1", "class 2"]
    assert list(lines[2].get_ydata()) == [row["gap"] for row in model.trace_ if row["label"] == 2]
    trace = tmp_path / "trace.csv"
    passel("train", TESTS / "inputs" / "clean.svm", "-o", tmp_path / "model", "--trace", trace)
    (line,) = plot.trace(trace).axes[1].get_lines()
    assert list(line.get_xdata()) == pytest.approx(list(pd.read_csv(trace)["passes"]))
    with pytest.raises(ValueError, match="trace=True"):
        plot.trace(LogisticRegression().fit(X, Y))


def test_a_path_shows_the_scores_and_names_the_largest_weights_as_text(tmp_path):
    frame = pd.DataFrame(X).add_prefix(r"_$\bad{").add_suffix("$")
    search = LogisticRegressionCV(Cs=[0.01, 1], cv=2).fit(frame, Y == 1)
    figure = plot.regularization_path(search, most_weights=3)
    scores, weights = figure.axes
    assert list(scores.get_lines()[0].get_ydata()) == list(search.scores_[True].mean(axis=0))
    names = [text.get_text() for text in weights.get_legend().get_texts()]
    assert len(names) == 3
    assert names[0] == frame.columns[np.abs(search.coef_).argmax()]
    plot.save(figure, tmp_path / "path.png")
