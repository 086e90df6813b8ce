"""What the benchmark needs to know about a peer, and what it learns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from problem import Data
from search import Knob, Trial
from worker import Fit

# A constant feature of value B carries the penalty b²/2B², so a larger B comes closer to the
# true objective. It also slows dual solvers, which therefore start low.
DUAL_SCALINGS = (1, 3, 10, 100)
PRIMAL_SCALINGS = (10, 100)

FEW_FEATURES = 4000
MAX_DENSE_CELLS = 250_000_000


@dataclass(frozen=True)
class Peer:
    name: str
    knob: Knob
    # Forms of one solver, likeliest first. Each imports its library, converts the data and
    # returns the fit, so that none of this is timed.
    variants: Mapping[str, Callable[[], Fit]]


class Status(StrEnum):
    ACCURATE = "accurate"
    TOO_SLOW = "too slow"
    NOT_ACCURATE = "not accurate"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Result:
    name: str
    status: Status
    seconds: float | None = None  # the median if accurate; a lower bound if too slow
    error: float | None = None  # at the setting if accurate; else the least reached
    variant: str = ""
    value: float | None = None
    note: str = ""  # the setting in the peer's own words, or why it did not run
    trials: Mapping[str, list[Trial]] = field(default_factory=dict)


def can_be_dense(data: Data, min_density: float) -> bool:
    rows, columns = data.x.shape
    return data.density >= min_density and rows * columns <= MAX_DENSE_CELLS


def fastest(results: list[Result]) -> Result | None:
    accurate = [result for result in results if result.status is Status.ACCURATE]
    return min(accurate, key=lambda result: result.seconds or 0, default=None)
