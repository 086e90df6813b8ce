"""The results as Markdown."""

import re
from collections.abc import Iterable, Mapping, Sequence

import verdict
from peer import Result, Status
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
    more = "more than " if outcome.is_bound else ""
    return ["-" if outcome.ratio is None else f"{more}{outcome.ratio:.1f}x", str(outcome)]


def peer_time(result: Result) -> str:
    times = {
        Status.ACCURATE: duration(result.seconds),
        Status.TOO_SLOW: f"more than {duration(result.seconds)}",
    }
    return times.get(result.status, result.status.value)


def versus(case: Case, seconds: float, peers: list[Result], outcome: Verdict) -> list[str]:
    leader = verdict.to_beat(peers, case.cap)
    rival = [leader.name, peer_time(leader)] if leader else ["-", "-"]
    return [case.name, mode(case), duration(seconds), *rival, *judged(outcome)]


def fit_row(case: Case) -> list[str]:
    task = case.task
    compared = versus(case, case.passel.fit_seconds, case.fits, verdict.fit_verdict(case))
    return [task.name, f"{task.target:g}", *compared, f"{task.goal:g}x"]


def fit_table(cases: list[Case]) -> str:
    groups: dict[tuple[float, bool], list[Case]] = {}
    for case in sorted(cases, key=lambda case: (-case.task.mean_goal, not case.intercept)):
        groups.setdefault((case.task.mean_goal, case.intercept), []).append(case)
    rows: list[list[str]] = []
    for (mean_goal, _), group in groups.items():
        rows += map(fit_row, group)
        if mean_goal:
            mean = [*judged(verdict.mean_verdict(group)), f"{mean_goal:g}x"]
            rows.append(["geometric mean", "", "", mode(group[0]), "", "", "", *mean])
    compared = ["Set", "Intercept", "Passel", "Fastest peer", "Its time", "Ratio", "Verdict"]
    return table("Fit", ["Row", "Accuracy", *compared, "Goal"], rows)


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
    error = "-" if result.error is None else f"{result.error:.1e}"
    return [result.name, peer_time(result), error, result.note]


def detail_table(case: Case) -> str:
    run = case.passel
    setting = f"--tol {case.task.target:g} ({run.passes:.1f} passes, gap {run.gap:.1e})"
    return table(
        f"{case.task.name} on {case.name}, C {case.c:g}, {'with' if case.intercept else 'no'} "
        f"intercept: optimum {case.optimum:.10g} ({case.optimum_source})",
        ["Solver", "Time", "Error", "Setting"],
        [
            ["passel", duration(run.fit_seconds), f"{run.error:.1e}", setting],
            *map(peer_row, case.fits + case.commands),
        ],
    )


def render(setup: Mapping[str, object], cases: list[Case]) -> str:
    heading = plain(", ".join(f"{key}: {value}" for key, value in setup.items())) + "\n"
    summaries = [fit_table(cases)]
    if whole := [case for case in cases if case.task.whole_command]:
        summaries += [command_table(whole), memory_table(whole)]
    return "\n".join([heading, *summaries, *map(detail_table, cases)])
