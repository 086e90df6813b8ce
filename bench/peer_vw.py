"""Vowpal Wabbit, timed on its binary cache so that parsing is left out."""

from functools import partial

import numpy as np

from peer import Peer
from problem import Problem, Weights
from search import Iterations
from worker import Clock, Fit

CONSTANT_HASH = 11650396


def prepare(problem: Problem, bfgs: bool) -> Fit:
    from vowpalwabbit import Workspace

    rows, columns = problem.data.x.shape
    # A numeric feature name is its own slot. The feature that would share the intercept's
    # slot moves to a spare one, so nothing collides.
    bits = columns.bit_length()
    constant = CONSTANT_HASH % 2**bits
    slots = [columns if column == constant else column for column in range(columns)]

    text, cache = problem.scratch / "data.vw", problem.scratch / "data.vw.cache"
    common = ["--quiet", "-b", str(bits), "-d", str(text), "--cache_file", str(cache)]
    if not cache.exists():
        taken, spare = b" %d:" % constant, b" %d:" % columns
        with text.open("wb") as file:
            for row in problem.data.text_rows():
                file.write((b"%s | %s\n" % row).replace(taken, spare))
        Workspace(arg_list=[*common, "--noop"]).finish()

    options = ["--loss_function", "logistic", "--holdout_off"]
    options.append("--no_bias_regularization" if problem.intercept else "--noconstant")
    if bfgs:
        options += ["--bfgs", "--termination", "0", "--l2", str(1 / problem.c)]
    else:
        # Online updates apply --l2 at every row, and only plain SGD applies it evenly.
        # Without --predict_only_model the shrinkage is never folded into the weights.
        options += ["--sgd", "--predict_only_model", "--l2", str(1 / (problem.c * rows))]

    def fit(passes: float, clock: Clock) -> list[Weights]:
        count = max(int(passes), 2 if bfgs else 1)  # --bfgs refuses a single pass
        with clock:
            model = Workspace(arg_list=[*common, *options, "--passes", str(count)])
        w = np.array([model.get_weight(slot) for slot in slots])
        b = model.get_weight(constant) if problem.intercept else 0.0
        model.finish()
        return [Weights(w, b)]

    return fit


def peer(bfgs: bool) -> Peer:
    name = "vw --bfgs" if bfgs else "vw --sgd"
    return Peer(name, Iterations("--passes ", 3), {"": partial(prepare, bfgs=bfgs)})
