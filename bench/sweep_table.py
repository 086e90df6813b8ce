"""What the speed sweep measured, and its table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import verdict
from peer import Result, Status
from report import table
from sweep_rows import Row
from verdict import Verdict

WAYS = ("Command", "C", "Python", "MPI")


@dataclass(frozen=True)
class Contest:
    """One way to use Passel, and the peers that do the same work."""

    seconds: float
    error: float
    peers: list[Result]
    cap: float = math.inf  # the time at which the peers were stopped


@dataclass(frozen=True)
class Line:
    row: Row
    contests: Mapping[str, Contest]  # by way
    command: str  # that repeats Passel's part

    def verdict(self, way: str) -> Verdict:
        contest, task = self.contests[way], self.row.task
        return verdict.compare(
            contest.seconds, contest.error, contest.peers, contest.cap, task.target, task.goal
        )

    @property
    def worst(self) -> Verdict:
        """A ratio that cannot count is worse than any that can."""
        return min(map(self.verdict, self.contests), key=rank)


def rank(outcome: Verdict) -> tuple[bool, float]:
    return not outcome.obstacle, outcome.ratio or 0


def after_reading(fits: Sequence[Result], read_seconds: float) -> list[Result]:
    """A library as a command: scikit-learn's reader and the fit, with no start-up or saving."""
    return [
        replace(fit, name=f"read + {fit.name}", seconds=read_seconds + fit.seconds) for fit in fits
    ]


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.2g}" if seconds < 0.00995 else f"{1e3 * seconds:.0f}"


def own_cell(line: Line, way: str) -> str:
    if way not in line.contests:
        return ""
    outcome, time = line.verdict(way), milliseconds(line.contests[way].seconds)
    if outcome.ratio is None:
        return time
    return f"{time} ({'>' if outcome.is_bound else ''}{outcome.ratio:.1f}x)"


def peer_cell(line: Line, way: str) -> str:
    contest = line.contests.get(way)
    rival = verdict.to_beat(contest.peers, contest.cap) if contest else None
    if rival is None:
        return ""
    more = ">" if rival.status is Status.TOO_SLOW else ""
    return f"{more}{milliseconds(rival.seconds)}, {rival.name}"


def standing(outcome: Verdict) -> str:
    if outcome.obstacle or outcome.ratio is None:
        return outcome.obstacle
    if outcome.ratio >= outcome.goal:
        return verdict.MET
    if outcome.is_bound:
        return "not shown"
    return "ahead" if outcome.ratio > 1 else "BEHIND"


def cells(line: Line) -> list[str]:
    own = [own_cell(line, way) for way in WAYS]
    peers = [peer_cell(line, "Command"), peer_cell(line, "Python") or peer_cell(line, "C")]
    return [line.row.task.name, line.row.set_name, standing(line.worst), *own, *peers]


def render(lines: Sequence[Line]) -> str:
    """The worst gap first, then the command of each row that is short of the goal."""
    lines = sorted(lines, key=lambda line: rank(line.worst))
    header = ["Feature", "Set", "Worst", *WAYS, "Fastest command", "Fastest call"]
    text = table("Milliseconds, and times as fast as the fastest peer", header, map(cells, lines))
    short = [line for line in lines if standing(line.worst) != verdict.MET]
    commands = "".join(f"    {line.command}  # {line.row.name}\n" for line in short)
    return text + (f"\nShort of the goal:\n\n{commands}" if short else "")
