"""The goals, and whether the measurements meet them."""

import statistics
from dataclasses import asdict, dataclass

from peer import Result, Status, fastest
from search import TARGET
from subject import PasselRun

FIT_GOAL = 3
MEAN_GOAL = 6
COMMAND_GOAL = 5
MET = "met"


@dataclass(frozen=True)
class Case:
    """Everything measured on one set in one intercept mode."""

    name: str
    intercept: bool
    rows: int
    features: int
    nonzeros: int
    optimum: float
    optimum_source: str
    passel: PasselRun
    fits: list[Result]
    commands: list[Result]


@dataclass(frozen=True)
class Verdict:
    ratio: float | None
    goal: float
    obstacle: str = ""  # why the ratio cannot count, whatever its size

    def __str__(self) -> str:
        if self.obstacle or self.ratio is None:
            return f"not met: {self.obstacle}"
        return MET if self.ratio >= self.goal else "not met"


def compare(case: Case, seconds: float, peers: list[Result], goal: float) -> Verdict:
    leader = fastest(peers)
    ratio = leader.seconds / seconds if leader else None
    errors = [case.passel.error, *(peer.error for peer in peers if peer.error is not None)]
    obstacles = {
        "Passel was not accurate": not case.passel.error <= TARGET,
        "the reference is above the optimum": min(errors) < -TARGET / 10,
        "a peer was not run": any(peer.status is Status.NOT_RUN for peer in peers),
        "no peer was accurate": leader is None,
    }
    return Verdict(ratio, goal, next((text for text, holds in obstacles.items() if holds), ""))


def fit_verdict(case: Case) -> Verdict:
    return compare(case, case.passel.fit_seconds, case.fits, FIT_GOAL)


def command_verdict(case: Case) -> Verdict:
    return compare(case, case.passel.command_seconds, case.commands, COMMAND_GOAL)


def mean_verdict(cases: list[Case]) -> Verdict:
    verdicts = [fit_verdict(case) for case in cases]
    ratios = [verdict.ratio for verdict in verdicts if verdict.ratio]
    mean = statistics.geometric_mean(ratios) if len(ratios) == len(cases) else None
    return Verdict(mean, MEAN_GOAL, next((v.obstacle for v in verdicts if v.obstacle), ""))


def memory_bound(case: Case) -> int:
    return 12 * case.nonzeros + 64 * case.rows + 64 * case.features + 50_000_000


def memory_verdict(case: Case) -> str:
    if case.passel.peak_bytes is None:
        return "not met: GNU time is missing"
    return MET if case.passel.peak_bytes <= memory_bound(case) else "not met"


def record(case: Case) -> dict[str, object]:
    """The case and its verdicts, for JSON."""
    fit, command = fit_verdict(case), command_verdict(case)
    return {
        "fit_ratio": fit.ratio,
        "fit_verdict": str(fit),
        "command_ratio": command.ratio,
        "command_verdict": str(command),
        "memory_bound": memory_bound(case),
        "memory_verdict": memory_verdict(case),
        **asdict(case),
    }
