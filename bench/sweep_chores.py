"""The sweep's rows that do not train. Passel's error is the share of its answers that differ."""

import argparse
import json
import os
import shlex
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression

import passel
import subject
from estimators import median_seconds
from peer import Result, Status
from problem import Problem
from sweep_fits import as_users_hold_it
from sweep_rows import Row
from sweep_table import Contest, Line


def peer(name: str, seconds: float) -> list[Result]:
    return [Result(name, Status.ACCURATE, seconds)]


def load(row: Row, problem: Problem, read_seconds: float, args: argparse.Namespace) -> Line:
    data, rivals = problem.data, peer("sklearn load_svmlight_file", read_seconds)
    x, _ = passel.load_svmlight_file(data.path)
    error = float(
        np.mean(~np.isclose(x.data, data.x.data, 1e-7, 0) | (x.indices != data.x.indices))
    )
    words = ["train", str(data.path), "-o", os.devnull, "--json", "--epochs", "1"]
    reports = [json.loads(subject.call(args.passel, *words)) for _ in range(args.repeats)]
    missing = abs(reports[0]["nonzeros"] / data.x.nnz - 1)
    contests = {
        "C": Contest(float(np.median([said["read_seconds"] for said in reports])), missing, rivals),
        "Python": Contest(
            median_seconds(partial(passel.load_svmlight_file, data.path)), error, rivals
        ),
    }
    return Line(row, contests, shlex.join(["passel", *words]))


def predict_in_python(problem: Problem) -> Contest:
    ours, theirs = passel.load_model(problem.scratch / "passel.model"), LogisticRegression()
    theirs.coef_, theirs.intercept_, theirs.classes_ = ours.coef_, ours.intercept_, ours.classes_
    x = as_users_hold_it(problem)
    error = float(np.mean(ours.predict(x) != theirs.predict(x)))
    own, other = (median_seconds(partial(model.predict, x)) for model in (ours, theirs))
    return Contest(own, error, peer("sklearn predict", other))


def predict(row: Row, problem: Problem, _: float, args: argparse.Namespace) -> Line:
    """Each command gets the same weights in its own format, and writes a label for each row."""
    scratch, rows = problem.scratch, problem.data.path
    model, exported = scratch / "passel.model", scratch / "exported.model"
    subject.call(args.passel, "train", rows, "-o", model)
    subject.call(args.passel, "export", model, "--format", "liblinear", "-o", exported)
    ours, theirs = scratch / "ours.txt", scratch / "theirs.txt"
    words = ["predict", str(model), str(rows), "-o", str(ours)]
    own = median_seconds(partial(subject.call, args.passel, *words))
    other = median_seconds(partial(subject.call, "liblinear-predict", rows, exported, theirs))
    error = float(np.mean(np.loadtxt(ours) != np.loadtxt(theirs)))
    contests = {
        "Command": Contest(own, error, peer("liblinear-predict", other)),
        "Python": predict_in_python(problem),
    }
    return Line(row, contests, shlex.join(["passel", *words]))


CHORES = {"load": load, "predict": predict}
