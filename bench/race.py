"""Tuning and timing peers, one after another."""

import math
import statistics
import sys
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from peer import Peer, Result, Status, fastest
from problem import Problem
from search import Knob, Trial, between, loosest_accurate, outpaced, search, stalled
from worker import FitError, Worker

# Below this, a peer is cheap enough to measure in full however far behind it is.
MIN_GIVE_UP_SECONDS = 0.5
DIVERGED = 1e300  # the error of weights whose objective is not a number
CUT_OFF = 1.5  # times the point of giving up
FOLD_SHARE = 1 / 3  # of the point of giving up, for a search on one fold
CONTENDER = 1.2  # times the leader's time; a peer within it is timed again


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def describe(peer: Peer, variant: str, value: float) -> str:
    return f"{variant} {peer.knob.option}{value:g}".strip()


@dataclass(frozen=True)
class Race:
    problem: Problem
    optima: Sequence[float]  # of its parts
    repeats: int
    patience: float
    max_seconds: float
    chosen: Collection[str] = ()  # prefixes of the peers to run; empty for all
    min_seconds: float = MIN_GIVE_UP_SECONDS

    def run(self, peers: Sequence[Peer], earlier: Sequence[Result] = ()) -> list[Result]:
        """Tune every peer, then time again those that could be the fastest."""
        results: list[Result] = []
        for peer in peers:
            twin = next((r for r in (*earlier, *results) if r.name == peer.twin), None)
            knob = replace(peer.knob, start=twin.value) if twin and twin.value else peer.knob
            results.append(self.tune(peer, knob, results))
        if not (leader := fastest(results)) or leader.seconds > self.max_seconds:
            results = list(map(self.settle, peers, results))
        waiting = [i for i, result in enumerate(results) if result.status is Status.ACCURATE]
        best = math.inf
        for i in sorted(waiting, key=lambda i: results[i].seconds):
            if results[i].seconds <= CONTENDER * best:
                results[i] = self.repeat(peers[i], results[i])
                best = min(best, results[i].seconds or math.inf)
        return results

    def give_up(self, rivals: list[Result]) -> float:
        leader = fastest(rivals)
        to_beat = leader.seconds if leader else math.inf
        return min(max(self.patience * to_beat, self.min_seconds), self.max_seconds)

    def tune(self, peer: Peer, knob: Knob, rivals: list[Result]) -> Result:
        if self.chosen and not peer.name.startswith(tuple(self.chosen)):
            return Result(peer.name, Status.NOT_RUN, note="left out by --peers")
        results: list[Result] = []
        for variant in peer.variants:
            try:
                result = self.tune_variant(peer, variant, knob, rivals)
            except (ImportError, OSError, FitError) as error:
                return not_run(peer, error)
            results.append(result)
            # Later variants are slower but more exact, so they help only one that stalled.
            if result.status is not Status.NOT_ACCURATE:
                break
        best = fastest(results) or min(results, key=lambda result: result.error or math.inf)
        return replace(best, trials={r.variant: r.trials[r.variant] for r in results})

    def start(self, peer: Peer, variant: str) -> Worker[float]:
        fit = peer.variants[variant](self.problem)
        return Worker(
            lambda value, clock: self.problem.error(fit(value, clock), self.optima),
            self.problem.threads_per_class,
        )

    def too_loose_on_one_fold(
        self, peer: Peer, variant: str, knob: Knob, give_up: float
    ) -> Trial | None:
        """The tightest such setting that a search finds, at a fraction of the full one's cost."""
        race = replace(self, problem=replace(self.problem, first_fold_only=True))
        give_up *= FOLD_SHARE
        with closing(race.start(peer, variant)) as worker:
            attempt = partial(race.attempt, worker, peer, variant, limit=CUT_OFF * give_up)
            trials = search(attempt, knob, give_up, hasty=False)
        return next((trial for trial in reversed(trials) if trial.too_loose), None)

    def tune_variant(self, peer: Peer, variant: str, knob: Knob, rivals: list[Result]) -> Result:
        give_up = self.give_up(rivals)
        loose = None
        if self.problem.task.folds and (
            loose := self.too_loose_on_one_fold(peer, variant, knob, give_up)
        ):
            knob = replace(knob, start=loose.value)
        with closing(self.start(peer, variant)) as worker:

            def attempt(value: float) -> Trial:
                if not (loose and value == loose.value):
                    return self.attempt(worker, peer, variant, value, CUT_OFF * give_up)
                # Known to be inaccurate, so even a fit that is cut off bounds the time.
                trial = self.attempt(worker, peer, variant, value, give_up)
                return replace(trial, error=trial.error or loose.error)

            # Without a leader, the ratio rests on the bounds, so they must be run out in full.
            trials = search(attempt, knob, give_up, hasty=fastest(rivals) is not None)
        return conclude(peer, variant, trials, give_up)

    def settle(self, peer: Peer, result: Result) -> Result:
        """Without a leader in time, the ratio is the weakest bound, so none may be left short."""
        variant, give_up = result.variant, self.max_seconds
        trials = list(result.trials.get(variant, []))
        if result.status is not Status.TOO_SLOW or not unproven(trials, peer.knob, give_up):
            return result
        with closing(self.start(peer, variant)) as worker:
            while value := unproven(trials, peer.knob, give_up):
                trials.append(self.attempt(worker, peer, variant, value, give_up))
        settled = conclude(peer, variant, trials, give_up)
        return replace(settled, trials={**result.trials, variant: trials})

    def repeat(self, peer: Peer, result: Result) -> Result:
        variant = result.variant
        try:
            with closing(self.start(peer, variant)) as worker:
                runs = [
                    self.attempt(worker, peer, variant, result.value, math.inf)
                    for _ in range(self.repeats - 1)
                ]
        except FitError as error:
            return not_run(peer, error)
        # The search picked its trial for the error, not the time, so that is a fair first run.
        # A randomised solver can stop early at the same setting, and that run is no fit.
        seconds = statistics.median([result.seconds, *(r.seconds for r in runs if r.accurate)])
        trials = {**result.trials, variant: result.trials[variant] + runs}
        return replace(result, seconds=seconds, trials=trials)

    def attempt(
        self, worker: Worker[float], peer: Peer, variant: str, value: float, limit: float
    ) -> Trial:
        trial = Trial(value, limit, None, self.problem.task.target)
        if answer := worker.run(value, limit):
            seconds, error = answer
            trial = replace(
                trial, seconds=seconds, error=error if math.isfinite(error) else DIVERGED
            )
        outcome = "cut off" if trial.error is None else f"error {trial.error:.1e}"
        setting = describe(peer, variant, value) + (
            ", one fold" if self.problem.first_fold_only else ""
        )
        progress(f"  {peer.name} {setting}: {trial.seconds:.3f} s, {outcome}")
        return trial


def not_run(peer: Peer, error: Exception) -> Result:
    progress(f"  {peer.name}: not run: {error}")
    return Result(peer.name, Status.NOT_RUN, note=str(error))


def too_short(trials: list[Trial], knob: Knob) -> float:
    """The longest inaccurate fit, or a cut-off one if the next looser setting was inaccurate."""
    loose = [trial for trial in trials if trial.too_loose]
    cut = [t for t in trials if t.error is None and any(knob.follows(t, low) for low in loose)]
    return max((trial.seconds for trial in loose + cut), default=trials[0].seconds)


def unproven(trials: list[Trial], knob: Knob, give_up: float) -> float | None:
    """A setting between a brief inaccurate fit and one that was cut off, if any is left to try."""
    loose = [trial for trial in trials if trial.too_loose]
    cut = [trial for trial in trials if trial.error is None]
    if not (loose and cut) or loosest_accurate(trials) or too_short(trials, knob) >= give_up:
        return None
    value = between(loose[-1], cut[-1], knob)
    return None if any(trial.value == value for trial in trials) else value


def conclude(peer: Peer, variant: str, trials: list[Trial], give_up: float) -> Result:
    if found := loosest_accurate(trials):
        status, seconds = Status.ACCURATE, found.seconds
    else:
        found = min(trials, key=lambda trial: trial.error or math.inf)
        status, seconds = failure(trials, peer.knob, give_up)
    note = describe(peer, variant, found.value)
    return Result(
        peer.name, status, seconds, found.error, variant, found.value, note, {variant: trials}
    )


def failure(trials: list[Trial], knob: Knob, give_up: float) -> tuple[Status, float]:
    """Why a search found nothing, and a time that was shown to be too short."""
    loose = [trial for trial in trials if trial.too_loose]
    slow = any(trial.seconds >= give_up for trial in trials) or outpaced(loose, give_up)
    status = Status.TOO_SLOW if slow and not stalled(loose) else Status.NOT_ACCURATE
    return status, too_short(trials, knob)
