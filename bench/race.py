"""Tuning and timing peers, one after another."""

import math
import statistics
import sys
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass, replace

from peer import Peer, Result, Status, fastest
from problem import Problem
from search import TARGET, Trial, loosest_accurate, search
from worker import FitError, Worker

# Below this, a peer is cheap enough to measure in full however far behind it is.
MIN_GIVE_UP_SECONDS = 0.5
# From this far off, neither precision nor the intercept's penalty is what holds a solver back.
HOPELESS_ERROR = 100 * TARGET


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Race:
    problem: Problem
    optimum: float
    repeats: int
    patience: float
    max_seconds: float

    def run(self, peers: Iterable[Peer], chosen: Collection[str] = ()) -> list[Result]:
        """Measure the peers whose names start with one of `chosen`, or all of them."""
        results: list[Result] = []
        for peer in peers:
            if chosen and not peer.name.startswith(tuple(chosen)):
                results.append(Result(peer.name, Status.NOT_RUN, note="left out by --peers"))
                continue
            try:
                results.append(self.measure(peer, results))
            except (ImportError, OSError, FitError) as error:
                progress(f"  {peer.name}: not run: {error}")
                results.append(Result(peer.name, Status.NOT_RUN, note=str(error)))
        return results

    def give_up(self, rivals: list[Result]) -> float:
        leader = fastest(rivals)
        to_beat = leader.seconds if leader and leader.seconds else math.inf
        return min(max(self.patience * to_beat, MIN_GIVE_UP_SECONDS), self.max_seconds)

    def measure(self, peer: Peer, rivals: list[Result]) -> Result:
        results: list[Result] = []
        for variant in peer.variants:
            result = self.measure_variant(peer, variant, self.give_up(rivals + results))
            results.append(result)
            leader = fastest(rivals + results)
            behind = result.status is Status.ACCURATE and result is not leader
            far_off = result.error is None or result.error > HOPELESS_ERROR
            if behind or (result.status is Status.TOO_SLOW and far_off):
                break
        slow = [result for result in results if result.status is Status.TOO_SLOW]
        best = fastest(results) or min(slow or results, key=lambda r: r.error or math.inf)
        return replace(best, trials={r.variant: r.trials[r.variant] for r in results})

    def measure_variant(self, peer: Peer, variant: str, give_up: float) -> Result:
        def setting(value: float) -> str:
            return f"{variant} {peer.knob.option}{value:g}".strip()

        def attempt(value: float, limit: float = 2 * give_up) -> Trial:
            trial = self.attempt(worker, value, limit)
            outcome = "cut off" if trial.error is None else f"error {trial.error:.1e}"
            progress(f"  {peer.name} {setting(value)}: {trial.seconds:.3f} s, {outcome}")
            return trial

        with closing(Worker(peer.variants[variant](), self.problem.threads)) as worker:
            trials = search(attempt, peer.knob, give_up)
            if found := loosest_accurate(trials):
                # It was picked for its error, not its time, so it is a fair first repeat.
                runs = [found, *(attempt(found.value, math.inf) for _ in range(self.repeats - 1))]
                trials += runs[1:]
                status, seconds = Status.ACCURATE, statistics.median(run.seconds for run in runs)
            else:
                found = min(trials, key=lambda trial: trial.error or math.inf)
                status, seconds = failure(trials, give_up)
        note = setting(found.value)
        return Result(
            peer.name, status, seconds, found.error, variant, found.value, note, {variant: trials}
        )

    def attempt(self, worker: Worker, value: float, limit: float) -> Trial:
        answer = worker.run(value, limit)
        if answer is None:
            return Trial(value, limit, None)
        seconds, weights = answer
        error = self.problem.objective(weights) / self.optimum - 1
        return Trial(value, seconds, error if math.isfinite(error) else sys.float_info.max)


def failure(trials: list[Trial], give_up: float) -> tuple[Status, float]:
    """Why a search found nothing, and a time that was shown to be too short."""
    longest = max((trial.seconds for trial in trials if trial.too_loose), default=trials[0].seconds)
    out_of_time = any(trial.seconds >= give_up for trial in trials)
    return Status.TOO_SLOW if out_of_time else Status.NOT_ACCURATE, longest
