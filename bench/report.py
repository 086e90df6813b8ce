"""The results as Markdown."""

import re
from collections.abc import Iterable, Mapping, Sequence

import verdict
from peer import Result, Status, fastest
from search import TARGET
from verdict import Case, Verdict


def plain(text: str) -> str:
    """File names and peers' messages must not turn into markup."""
    return re.sub(r"[\\`*<\[\]|&~]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (" | ".join(map(plain, line)) for line in [header, ["---"] * len(header), *rows])
    return f"### {plain(title)}\n\n" + "".join(f"| {line} |\n" for line in lines)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:.0f} s"


def megabytes(size: int | None) -> str:
    return "-" if size is None else f"{size / 1e6:.0f} MB"


def mode(case: Case) -> str:
    return "yes" if case.intercept else "no"


def judged(outcome: Verdict) -> list[str]:
    return ["-" if outcome.ratio is None else f"{outcome.ratio:.1f}x", str(outcome)]


def versus(case: Case, seconds: float, peers: list[Result], outcome: Verdict) -> list[str]:
    leader = fastest(peers)
    rival = [leader.name, duration(leader.seconds)] if leader else ["-", "-"]
    return [case.name, mode(case), duration(seconds), *rival, *judged(outcome)]


def fit_table(cases: list[Case]) -> str:
    rows = []
    for intercept in (True, False):
        if group := [case for case in cases if case.intercept == intercept]:
            rows += [versus(c, c.passel.fit_seconds, c.fits, verdict.fit_verdict(c)) for c in group]
            mean = judged(verdict.mean_verdict(group))
            rows.append(["geometric mean", mode(group[0]), "", "", "", *mean])
    return table(
        f"Fit to {TARGET:g} of the optimum "
        f"(goal: {verdict.FIT_GOAL}x on each set, {verdict.MEAN_GOAL}x in the mean)",
        ["Set", "Intercept", "Passel", "Fastest peer", "Its time", "Ratio", "Verdict"],
        rows,
    )


def command_table(cases: list[Case]) -> str:
    return table(
        f"Text file to model (goal: {verdict.COMMAND_GOAL}x)",
        ["Set", "Intercept", "Passel", "LIBLINEAR", "Its time", "Ratio", "Verdict"],
        (
            versus(case, case.passel.command_seconds, case.commands, verdict.command_verdict(case))
            for case in cases
        ),
    )


def memory_table(cases: list[Case]) -> str:
    return table(
        "Passel's peak memory",
        ["Set", "Intercept", "Peak", "Bound", "Verdict"],
        (
            [
                case.name,
                mode(case),
                megabytes(case.passel.peak_bytes),
                megabytes(verdict.memory_bound(case)),
                verdict.memory_verdict(case),
            ]
            for case in cases
        ),
    )


def peer_row(result: Result) -> list[str]:
    times = {
        Status.ACCURATE: duration(result.seconds),
        Status.TOO_SLOW: f"> {duration(result.seconds)}",
    }
    error = "-" if result.error is None else f"{result.error:.1e}"
    return [result.name, times.get(result.status, result.status.value), error, result.note]


def detail_table(case: Case) -> str:
    run = case.passel
    setting = f"--tol {TARGET:g} ({run.passes:.1f} passes, gap {run.gap:.1e})"
    return table(
        f"{case.name}, {'with' if case.intercept else 'no'} intercept: "
        f"optimum {case.optimum:.10g} ({case.optimum_source})",
        ["Solver", "Time", "Error", "Setting"],
        [
            ["passel", duration(run.fit_seconds), f"{run.error:.1e}", setting],
            *map(peer_row, case.fits + case.commands),
        ],
    )


def render(setup: Mapping[str, object], cases: list[Case]) -> str:
    heading = plain(", ".join(f"{key}: {value}" for key, value in setup.items())) + "\n"
    summaries = [fit_table(cases), command_table(cases), memory_table(cases)]
    return "\n".join([heading, *summaries, *map(detail_table, cases)])
