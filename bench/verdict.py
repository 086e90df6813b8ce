"""The goals, and whether the measurements meet them."""

import statistics
from dataclasses import asdict, dataclass

from peer import Result, Status, fastest
from subject import PasselRun
from tasks import Task

COMMAND_GOAL = 5
MET = "met"


@dataclass(frozen=True)
class Case:
    """Everything measured for one task on one set, in one intercept mode."""

    task: Task
    name: str
    c: float
    intercept: bool
    rows: int
    features: int
    nonzeros: int
    optimum: float  # summed over the fits
    optimum_source: str
    passel: PasselRun
    fits: list[Result]
    commands: list[Result]
    cap: float  # the time at which even a peer without a rival was stopped


@dataclass(frozen=True)
class Verdict:
    ratio: float | None
    goal: float
    obstacle: str = ""  # why the ratio cannot count, whatever its size
    is_bound: bool = False  # the true ratio is more than this

    def __str__(self) -> str:
        if self.obstacle or self.ratio is None:
            return f"not met: {self.obstacle}"
        return MET if self.ratio >= self.goal else "not met"


def to_beat(peers: list[Result], cap: float) -> Result | None:
    """The fastest peer; or if that is past the cap, the one that may be the fastest."""
    leader = fastest(peers)
    if leader and leader.seconds <= cap:
        return leader
    open_ended = [peer for peer in peers if peer.status is Status.TOO_SLOW]
    return min(
        [leader, *open_ended] if leader else open_ended, key=lambda p: p.seconds, default=None
    )


def compare(
    seconds: float, error: float, peers: list[Result], cap: float, target: float, goal: float
) -> Verdict:
    rival = to_beat(peers, cap)
    errors = [error, *(peer.error for peer in peers if peer.error is not None)]
    obstacles = {
        "Passel was not accurate": not error <= target,
        "the reference is above the optimum": min(errors) < -target / 10,
        "a peer was not run": any(peer.status is Status.NOT_RUN for peer in peers),
        "no peer was accurate": rival is None,
    }
    obstacle = next((text for text, holds in obstacles.items() if holds), "")
    if rival is None:
        return Verdict(None, goal, obstacle)
    return Verdict(rival.seconds / seconds, goal, obstacle, rival.status is Status.TOO_SLOW)


def fit_verdict(case: Case) -> Verdict:
    run, task = case.passel, case.task
    return compare(run.fit_seconds, run.error, case.fits, case.cap, task.target, task.goal)


def command_verdict(case: Case) -> Verdict:
    run, target = case.passel, case.task.target
    return compare(run.command_seconds, run.error, case.commands, case.cap, target, COMMAND_GOAL)


def mean_verdict(cases: list[Case]) -> Verdict:
    verdicts = [fit_verdict(case) for case in cases]
    ratios = [verdict.ratio for verdict in verdicts if verdict.ratio]
    mean = statistics.geometric_mean(ratios) if len(ratios) == len(cases) else None
    obstacle = next((verdict.obstacle for verdict in verdicts if verdict.obstacle), "")
    return Verdict(mean, cases[0].task.mean_goal, obstacle, any(v.is_bound for v in verdicts))


def memory_bound(case: Case) -> int:
    return 12 * case.nonzeros + 64 * case.rows + 64 * case.features + 50_000_000


def memory_verdict(case: Case) -> str:
    if case.passel.peak_bytes is None:
        return "not met: GNU time is missing"
    return MET if case.passel.peak_bytes <= memory_bound(case) else "not met"


def record(case: Case) -> dict[str, object]:
    """The case and its verdicts, for JSON."""
    fit, command = fit_verdict(case), command_verdict(case)
    whole = {
        "command_ratio": command.ratio,
        "command_verdict": str(command),
        "memory_bound": memory_bound(case),
        "memory_verdict": memory_verdict(case),
    }
    return {
        "fit_ratio": fit.ratio,
        "fit_ratio_is_bound": fit.is_bound,
        "fit_verdict": str(fit),
        **(whole if case.task.whole_command else {}),
        **asdict(case),
    }
