"""Timing a peer again, and bounding the time of one that is stopped."""

from types import SimpleNamespace

import numpy as np
import pytest

import race
from peer import Peer, Result, Status
from problem import Problem
from search import Iterations, Tolerance, Trial
from tasks import TASKS


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setattr(race.Race, "start", lambda *_: SimpleNamespace(close=lambda: None))


def test_a_repeat_that_stops_early_does_not_count(monkeypatch):
    monkeypatch.setattr(race.Race, "attempt", lambda *_: Trial(17, 0.7, 0.74, 1e-6))
    contest = race.Race(None, [1.0], 3, 1.0, 60.0)
    found = Result("peer", Status.ACCURATE, 13.5, 2e-7, "", 17, "", {"": []})
    assert contest.repeat(None, found).seconds == 13.5


@pytest.mark.parametrize("needed", [3, 9, 14, 40, 300])
def test_a_path_is_timed_or_truly_bounded_within_a_few_caps(monkeypatch, needed):
    spent = []

    def attempt(self, worker, peer, variant, value, limit):
        error = min(value**2, 0.9)
        seconds = needed * np.log(error) / np.log(1e-4) / (5 if self.problem.first_fold_only else 1)
        spent.append(min(seconds, limit))
        return Trial(value, spent[-1], error if seconds <= limit else None, 1e-4)

    monkeypatch.setattr(race.Race, "attempt", attempt)
    contest = race.Race(Problem(None, 1, False, 1, None, TASKS["cv"]), [1.0], 1, 1.0, 10.0)
    [result] = contest.run([Peer("peer", Tolerance("", 0.3), {"": None})])
    if needed < 10:
        assert result.status is Status.ACCURATE
        assert needed <= result.seconds < 1.1 * needed
    elif result.status is Status.TOO_SLOW:
        assert 10 <= result.seconds <= needed
    else:
        assert result.status is Status.ACCURATE
        assert result.seconds >= needed
    assert sum(spent) < 40


@pytest.mark.parametrize("knob", [Iterations("", 1), Tolerance("", 1)])
def test_one_long_step_past_the_cap_still_bounds_the_time(monkeypatch, knob):
    def attempt(self, worker, peer, variant, value, limit):
        seconds = 2 if 0.65 <= value <= 1 else 50
        return Trial(value, min(seconds, limit), 2e-6 if seconds <= limit else None, 1e-6)

    monkeypatch.setattr(race.Race, "attempt", attempt)
    contest = race.Race(Problem(None, 1, False, 1, None), [1.0], 1, 1.0, 10.0)
    [result] = contest.run([Peer("peer", knob, {"": None})])
    assert result.status is Status.TOO_SLOW
    assert 10 <= result.seconds <= 50
