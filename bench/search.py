"""Finding the cheapest setting at which a solver is accurate."""

import math
from collections.abc import Callable
from dataclasses import dataclass

TARGET = 1e-6
MAX_RUNGS = 20
MAX_BISECTIONS = 4
TIGHTEST_TOLERANCE = 1e-14
LOOSEST_TOLERANCE = 1e3


@dataclass(frozen=True)
class Trial:
    value: float
    seconds: float
    error: float | None  # relative to the optimum; None if the fit was cut off

    @property
    def accurate(self) -> bool:
        return self.error is not None and self.error <= TARGET

    @property
    def too_loose(self) -> bool:
        return self.error is not None and not self.accurate


@dataclass(frozen=True)
class Tolerance:
    option: str
    start: float

    def tighter(self, trial: Trial, give_up: float) -> float | None:
        # These tolerances bound a gradient, so the error goes about as their square.
        step = 0.7 * math.sqrt(TARGET / (trial.error or math.inf))
        value = self.rounded(trial.value * min(max(step, 0.03), 0.5))
        return value if value >= TIGHTEST_TOLERANCE else None

    def looser(self, value: float) -> float | None:
        return self.rounded(value * 3) if value < LOOSEST_TOLERANCE else None

    def rounded(self, value: float) -> float:
        return float(f"{value:.2g}")


@dataclass(frozen=True)
class Iterations:
    option: str
    start: float

    def tighter(self, trial: Trial, give_up: float) -> float | None:
        # Aim just past the point of giving up, so that the fit ends and shows its error.
        growth = min(3, 1.3 * give_up / trial.seconds)
        return math.ceil(trial.value * growth)

    def looser(self, value: float) -> float | None:
        return value // 2 or None

    def rounded(self, value: float) -> float:
        return round(value)


Knob = Tolerance | Iterations


def stalled(before: Trial, after: Trial) -> bool:
    """Whether more work left a small error as it was: the solver is at another optimum."""
    if before.error is None or after.error is None or before.error == after.error:
        return False
    return after.error < 1e-2 and math.isclose(before.error, after.error, rel_tol=0.03)


def search(attempt: Callable[[float], Trial], knob: Knob, give_up: float) -> list[Trial]:
    """Bracket the loosest accurate setting, then narrow the bracket. Returns every trial.

    Tighter settings only take longer, so an inaccurate fit of `give_up` seconds ends the search.
    """
    trials: list[Trial] = []
    loose: Trial | None = None
    tight: Trial | None = None  # accurate, or cut off
    value: float | None = knob.start
    while value is not None and not (loose and tight) and len(trials) < MAX_RUNGS:
        trials.append(trial := attempt(value))
        if not trial.too_loose:
            tight, value = trial, knob.looser(value)
        elif not tight and (trial.seconds >= give_up or (loose and stalled(loose, trial))):
            return trials
        else:
            loose, value = trial, knob.tighter(trial, give_up)

    for _ in range(MAX_BISECTIONS):
        if not (loose and tight) or settled(loose, tight, give_up):
            break
        value = knob.rounded(math.sqrt(loose.value * tight.value))
        if value in (loose.value, tight.value):
            break
        trials.append(trial := attempt(value))
        loose, tight = (trial, tight) if trial.too_loose else (loose, trial)
    return trials


def settled(loose: Trial, tight: Trial, give_up: float) -> bool:
    """Whether a setting between the two could save too little to matter."""
    if loose.seconds >= give_up:
        return not tight.accurate or loose.seconds >= 0.7 * tight.seconds
    return loose.seconds >= 0.95 * tight.seconds


def loosest_accurate(trials: list[Trial]) -> Trial | None:
    # After its first accurate trial, a search tries only looser settings.
    return next((trial for trial in reversed(trials) if trial.accurate), None)
