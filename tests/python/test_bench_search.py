"""The search for a peer's loosest accurate setting, on solvers whose behaviour is a formula."""

import math
import random

import pytest

from peer import Status
from race import CUT_OFF, failure
from search import Iterations, Tolerance, Trial, loosest_accurate, search

TARGET = 1e-6


def solver(seconds_to_target, steps_of, floor=0.0, limit=math.inf):
    """Converges linearly from an error of 1, and reaches the target at step 200."""

    def attempt(value):
        share = steps_of(value) / 200
        if share * seconds_to_target > limit:
            return Trial(value, limit, None, TARGET)
        return Trial(value, share * seconds_to_target, floor + TARGET**share, TARGET)

    return attempt


def random_knob(draw):
    if draw.random() < 0.5:
        return Iterations("", draw.randint(1, 900)), lambda count: count
    scale, power = 10 ** draw.uniform(-4, 1), draw.uniform(1, 3)

    def steps_of(tolerance):
        return max(1, math.ceil(200 + 200 * power * math.log(tolerance / scale, TARGET)))

    return Tolerance("", scale * 10 ** draw.uniform(-2, 2)), steps_of


@pytest.mark.parametrize("seed", range(40))
def test_a_peer_that_could_lead_is_timed_near_its_best(seed):
    draw = random.Random(seed)
    knob, steps_of = random_knob(draw)
    give_up = draw.uniform(1.1, 30)
    found = loosest_accurate(search(solver(1, steps_of, limit=CUT_OFF * give_up), knob, give_up))
    assert 1 <= found.seconds <= 1.06


@pytest.mark.parametrize("seconds_to_target", [1.6, 5, 1000])
def test_a_slow_peer_is_dropped_cheaply_with_a_true_lower_bound(seconds_to_target):
    attempt = solver(seconds_to_target, lambda count: count / 50, limit=CUT_OFF)
    trials = search(attempt, Iterations("", 3), give_up=1)
    status, at_least = failure(trials, Iterations("", 3), give_up=1)
    assert status is Status.TOO_SLOW
    assert at_least < seconds_to_target
    assert sum(trial.seconds for trial in trials) < 3


def test_a_peer_at_another_optimum_is_not_accurate():
    trials = search(solver(1, lambda count: count, floor=1e-5), Iterations("", 3), give_up=100)
    assert loosest_accurate(trials) is None
    assert failure(trials, Iterations("", 3), give_up=100)[0] is Status.NOT_ACCURATE


def test_settings_that_stop_at_the_same_step_are_no_stall():
    def attempt(tolerance):
        steps = 1 if tolerance > 0.2 else 2
        return Trial(tolerance, steps, (2e-6 if steps == 1 else 9e-7) + tolerance * 1e-12, TARGET)

    assert loosest_accurate(search(attempt, Tolerance("", 1), give_up=100)).seconds == 2
