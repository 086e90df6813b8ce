"""Timing a peer again."""

from types import SimpleNamespace

import race
from peer import Result, Status
from search import Trial


def test_a_repeat_that_stops_early_does_not_count(monkeypatch):
    monkeypatch.setattr(race, "Worker", lambda *_: SimpleNamespace(close=lambda: None))
    monkeypatch.setattr(race.Race, "attempt", lambda *_: Trial(17, 0.7, 0.74))
    contest = race.Race(SimpleNamespace(threads=1), 1.0, 3, 1.0, 60.0)
    found = Result("peer", Status.ACCURATE, 13.5, 2e-7, "", 17, "", {"": []})
    assert contest.repeat(SimpleNamespace(variants={"": dict}), found).seconds == 13.5
