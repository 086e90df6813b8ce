"""What the benchmark needs to know about a peer, and what it learns."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum
from typing import TypeVar

from problem import Data, Problem, Weights
from search import Knob, Trial
from worker import Clock, Fit

FEW_FEATURES = 4000
MAX_DENSE_CELLS = 250_000_000
Labels = TypeVar("Labels")
Model = TypeVar("Model")


@dataclass(frozen=True)
class Peer:
    name: str
    knob: Knob
    # Forms of one solver, likeliest first. Each imports its library, converts the data and
    # returns the fit, so that none of this is timed.
    variants: Mapping[str, Callable[[Problem], Fit]]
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


def each_class(
    problem: Problem,
    classes: Sequence[Labels],
    train: Callable[[Labels, float], Model],
    read: Callable[[Model], Weights],
) -> Fit:
    """The fit of a two-class solver. More classes share its rows, and are dealt to the threads."""

    def fit(value: float, clock: Clock) -> list[Weights]:
        with ThreadPoolExecutor(problem.threads) as pool, clock:
            spread = pool.map if len(classes) > 1 else map
            models = list(spread(train, classes, [value] * len(classes)))
        return [read(model) for model in models]

    return fit


def can_be_dense(data: Data, min_density: float) -> bool:
    rows, columns = data.x.shape
    return data.density >= min_density and rows * columns <= MAX_DENSE_CELLS


def fastest(results: list[Result]) -> Result | None:
    accurate = [result for result in results if result.status is Status.ACCURATE]
    return min(accurate, key=lambda result: result.seconds, default=None)
