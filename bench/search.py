"""Finding the cheapest setting at which a solver is accurate."""

import math
from collections.abc import Callable
from dataclasses import dataclass

# These three are multiples of the target error.
AIM = 0.7
# Time goes about as the logarithm of the error, so a looser setting would save about 5%.
CLOSE_ENOUGH = 0.5
# From this far off, neither precision nor the intercept's penalty is what holds a solver back.
FAR_OFF = 100
ADJACENT = 1.2  # tolerances within this factor differ by about a third in the error
MAX_RUNGS = 20
MAX_NARROWINGS = 5
MAX_CUT_OFFS = 2
TIGHTEST_TOLERANCE = 1e-14
LOOSEST_TOLERANCE = 1e3


@dataclass(frozen=True)
class Trial:
    value: float
    seconds: float
    error: float | None  # relative to the optimum; None if the fit was cut off
    target: float

    @property
    def accurate(self) -> bool:
        return self.error is not None and self.error <= self.target

    @property
    def too_loose(self) -> bool:
        return self.error is not None and not self.accurate

    @property
    def digits_short(self) -> float:
        """How many decimal digits lie between the error and the aim; negative past it."""
        return math.log10(max(self.error or 0, 1e-12) / (AIM * self.target))


@dataclass(frozen=True)
class Tolerance:
    option: str
    start: float

    def tighter(self, trial: Trial, give_up: float) -> float | None:
        value = self.aimed(trial, 0.03, 0.7)
        return value if value >= TIGHTEST_TOLERANCE else None

    def looser(self, trial: Trial) -> float | None:
        return self.aimed(trial, 1.5, 30) if trial.value < LOOSEST_TOLERANCE else None

    def aimed(self, trial: Trial, least: float, most: float) -> float:
        # These tolerances bound a gradient, so the error goes about as their square.
        step = 10 ** (-trial.digits_short / 2)
        return self.rounded(trial.value * min(max(step, least), most))

    def rounded(self, value: float) -> float:
        return float(f"{value:.2g}")

    def follows(self, tighter: Trial, looser: Trial) -> bool:
        """Whether no setting worth trying lies between the two."""
        return 1 < looser.value / tighter.value <= ADJACENT


@dataclass(frozen=True)
class Iterations:
    option: str
    start: float

    def tighter(self, trial: Trial, give_up: float) -> float | None:
        # Aim just past the point of giving up, so that the fit ends and shows its error.
        growth = min(3, 1.15 * give_up / trial.seconds)
        return math.ceil(trial.value * growth)

    def looser(self, trial: Trial) -> float | None:
        return trial.value // 2 or None

    def rounded(self, value: float) -> float:
        return round(value)

    def follows(self, tighter: Trial, looser: Trial) -> bool:
        return tighter.value == looser.value + 1


Knob = Tolerance | Iterations


def stalled(loose: list[Trial]) -> bool:
    """Whether much more work left a small error as it was: the solver is at another optimum."""
    return any(
        (loose[-1].error or 0) < 1e-2
        and abs(before.digits_short - loose[-1].digits_short) < 0.01
        and before.error != loose[-1].error  # or else it is the same fit, timed twice
        and 1.5 * before.seconds <= loose[-1].seconds
        for before in loose[:-1]
    )


def outpaced(loose: list[Trial], give_up: float) -> bool:
    """Whether a solver that is still far off would, at its latest pace, take twice too long."""
    if len(loose) < 2:
        return False
    before, after = loose[-2:]
    spent = after.seconds - before.seconds
    if (
        (after.error or 0) < FAR_OFF * after.target
        or after.seconds < give_up / 4
        or spent < after.seconds / 3
    ):
        return False
    pace = (before.digits_short - after.digits_short) / spent
    return pace * (2 * give_up - after.seconds) < after.digits_short


def between(loose: Trial, tight: Trial, knob: Knob) -> float:
    """The setting at which the errors, interpolated on a log scale, meet the aim."""
    share = 0.5
    if tight.accurate:
        share = loose.digits_short / (loose.digits_short - tight.digits_short)
    value = knob.rounded(loose.value * (tight.value / loose.value) ** min(max(share, 0.2), 0.8))
    is_new = value not in (loose.value, tight.value)
    return value if is_new else knob.rounded(math.sqrt(loose.value * tight.value))


def next_value(
    loose: list[Trial], tight: Trial | None, knob: Knob, give_up: float, hasty: bool
) -> float | None:
    """`loose` holds the inaccurate trials; `tight` is the loosest accurate or cut-off one."""
    if tight and tight.accurate and (tight.error or 0) >= CLOSE_ENOUGH * tight.target:
        return None
    if not loose:
        return knob.looser(tight) if tight else knob.start
    last = loose[-1]
    if tight and tight.accurate:
        # A peer that is known to be behind needs less exact a time.
        if last.seconds >= (0.7 if last.seconds >= give_up else 0.95) * tight.seconds:
            return None
    elif last.seconds >= give_up or stalled(loose) or (hasty and outpaced(loose, give_up)):
        return None
    return between(last, tight, knob) if tight else knob.tighter(last, give_up)


def search(
    attempt: Callable[[float], Trial], knob: Knob, give_up: float, hasty: bool = True
) -> list[Trial]:
    """Bracket the loosest accurate setting, then narrow the bracket. Returns every trial.

    Tighter settings only take longer, so an inaccurate fit of `give_up` seconds ends the search.
    A `hasty` search also ends once the pace shows that it would come to that.
    """
    trials: list[Trial] = []
    loose: list[Trial] = []
    tight: Trial | None = None
    narrowings = 0
    while len(trials) < MAX_RUNGS and narrowings < MAX_NARROWINGS:
        value = next_value(loose, tight, knob, give_up, hasty)
        if value is None or any(trial.value == value for trial in trials):
            break
        narrowings += bool(loose and tight)
        trials.append(trial := attempt(value))
        if trial.too_loose:
            loose.append(trial)
        else:
            tight = trial
        if sum(trial.error is None for trial in trials) > MAX_CUT_OFFS:
            break
    return trials


def loosest_accurate(trials: list[Trial]) -> Trial | None:
    # After its first accurate trial, a search tries only looser settings.
    return next((trial for trial in reversed(trials) if trial.accurate), None)
