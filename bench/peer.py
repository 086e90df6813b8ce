"""What the benchmark needs to know about a peer, and what it learns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum

from problem import Data
from search import Knob, Trial
from worker import Fit

FEW_FEATURES = 4000
MAX_DENSE_CELLS = 250_000_000


@dataclass(frozen=True)
class Peer:
    name: str
    knob: Knob
    # Forms of one solver, likeliest first. Each imports its library, converts the data and
    # returns the fit, so that none of this is timed.
    variants: Mapping[str, Callable[[], Fit]]
    twin: str = ""  # a peer with the same algorithm, whose setting is the one to try first


class Status(str, Enum):
    ACCURATE = "accurate"
    TOO_SLOW = "too slow"
    NOT_ACCURATE = "not accurate"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Result:
    name: str
    status: Status
    seconds: float = 0  # the median if accurate; a lower bound if too slow
    error: float | None = None  # at the setting if accurate; else the least reached
    variant: str = ""
    value: float = 0
    note: str = ""  # the setting in the peer's own words, or why it did not run
    trials: Mapping[str, list[Trial]] = field(default_factory=dict)


def can_be_dense(data: Data, min_density: float) -> bool:
    rows, columns = data.x.shape
    return data.density >= min_density and rows * columns <= MAX_DENSE_CELLS


def fastest(results: list[Result]) -> Result | None:
    accurate = [result for result in results if result.status is Status.ACCURATE]
    return min(accurate, key=lambda result: result.seconds, default=None)
