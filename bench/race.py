"""Tuning and timing peers, one after another."""

import math
import statistics
import sys
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from peer import Peer, Result, Status, fastest
from problem import Problem
from search import Knob, Trial, loosest_accurate, outpaced, search, stalled
from worker import FitError, Worker

# Below this, a peer is cheap enough to measure in full however far behind it is.
MIN_GIVE_UP_SECONDS = 0.5
DIVERGED = 1e300  # the error of weights whose objective is not a number
CUT_OFF = 1.5  # times the point of giving up
CONTENDER = 1.2  # times the leader's time; a peer within it is timed again


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def describe(peer: Peer, variant: str, value: float) -> str:
    return f"{variant} {peer.knob.option}{value:g}".strip()


@dataclass(frozen=True)
class Race:
    problem: Problem
    optimum: float
    repeats: int
    patience: float
    max_seconds: float
    chosen: Collection[str] = ()  # prefixes of the peers to run; empty for all

    def run(self, peers: Sequence[Peer], earlier: Sequence[Result] = ()) -> list[Result]:
        """Tune every peer, then time again those that could be the fastest."""
        results: list[Result] = []
        for peer in peers:
            twin = next((r for r in (*earlier, *results) if r.name == peer.twin), None)
            knob = replace(peer.knob, start=twin.value) if twin and twin.value else peer.knob
            results.append(self.tune(peer, knob, results))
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
        return min(max(self.patience * to_beat, MIN_GIVE_UP_SECONDS), self.max_seconds)

    def tune(self, peer: Peer, knob: Knob, rivals: list[Result]) -> Result:
        if self.chosen and not peer.name.startswith(tuple(self.chosen)):
            return Result(peer.name, Status.NOT_RUN, note="left out by --peers")
        results: list[Result] = []
        for variant in peer.variants:
            try:
                result = self.tune_variant(peer, variant, knob, self.give_up(rivals))
            except (ImportError, OSError, FitError) as error:
                return not_run(peer, error)
            results.append(result)
            # Later variants are slower but more exact, so they help only one that stalled.
            if result.status is not Status.NOT_ACCURATE:
                break
        best = fastest(results) or min(results, key=lambda result: result.error or math.inf)
        return replace(best, trials={r.variant: r.trials[r.variant] for r in results})

    def tune_variant(self, peer: Peer, variant: str, knob: Knob, give_up: float) -> Result:
        with closing(Worker(peer.variants[variant](), self.problem.threads)) as worker:

            def attempt(value: float) -> Trial:
                return self.attempt(worker, peer, variant, value, CUT_OFF * give_up)

            trials = search(attempt, knob, give_up)
        if found := loosest_accurate(trials):
            status, seconds = Status.ACCURATE, found.seconds
        else:
            found = min(trials, key=lambda trial: trial.error or math.inf)
            status, seconds = failure(trials, give_up)
        note = describe(peer, variant, found.value)
        return Result(
            peer.name, status, seconds, found.error, variant, found.value, note, {variant: trials}
        )

    def repeat(self, peer: Peer, result: Result) -> Result:
        variant = result.variant
        try:
            with closing(Worker(peer.variants[variant](), self.problem.threads)) as worker:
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
        self, worker: Worker, peer: Peer, variant: str, value: float, limit: float
    ) -> Trial:
        trial = Trial(value, limit, None)
        if answer := worker.run(value, limit):
            error = self.problem.objective(answer[1]) / self.optimum - 1
            trial = Trial(value, answer[0], error if math.isfinite(error) else DIVERGED)
        outcome = "cut off" if trial.error is None else f"error {trial.error:.1e}"
        setting = describe(peer, variant, value)
        progress(f"  {peer.name} {setting}: {trial.seconds:.3f} s, {outcome}")
        return trial


def not_run(peer: Peer, error: Exception) -> Result:
    progress(f"  {peer.name}: not run: {error}")
    return Result(peer.name, Status.NOT_RUN, note=str(error))


def failure(trials: list[Trial], give_up: float) -> tuple[Status, float]:
    """Why a search found nothing, and a time that was shown to be too short."""
    loose = [trial for trial in trials if trial.too_loose]
    longest = max((trial.seconds for trial in loose), default=trials[0].seconds)
    slow = any(trial.seconds >= give_up for trial in trials) or outpaced(loose, give_up)
    return Status.TOO_SLOW if slow and not stalled(loose) else Status.NOT_ACCURATE, longest
