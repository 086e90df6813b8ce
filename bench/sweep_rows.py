"""The rows of the speed sweep: each feature, on the kinds of data that try it hardest."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from synthetic import SIZES
from tasks import Task

GOAL = 3


task = partial(Task, goal=GOAL)
# Each with the C for each kind of data.
FEATURES = (
    task("logistic", {"clicks": 1, "text": 1, "dense": 1, "rare": 1, "unscaled": 1}),
    task("large-c", {"clicks": 30, "text": 1000}),
    task("l1", {"clicks": 0.3, "text": 3, "dense": 0.1}, l1_ratio=1),
    task("elastic-net", {"text": 3}, l1_ratio=0.5),
    task("hinge", {"clicks": 0.1, "text": 1, "dense": 1}, loss="hinge"),
    task("squared-hinge", {"text": 1, "unscaled": 1}, loss="squared-hinge"),
    task("ridge", {"prices": 0.5, "ratings": 0.5}, loss="squared"),
    task("lasso", {"prices": 0.05, "ratings": 0.5}, loss="squared", l1_ratio=1),
    task("class-weights", {"rare": 1}, balanced=True),
    task("row-weights", {"clicks": 1}, weighted=True),
    task("many-classes", {"topics": 1}, many_classes=True),
    task("cv", {"text": 0.5}, folds=5, path_length=4),
    # These start from the default fit.
    task("convert", {"text": 1}),
    task("checkpoint", {"clicks": 1}),
    task("predict", {"clicks": 1, "text": 1, "dense": 1, "topics": 1}),
    task("load", {"clicks": 1, "text": 1, "dense": 1}),
)


@dataclass(frozen=True)
class Row:
    task: Task
    kind: str
    size: str

    @property
    def set_name(self) -> str:
        return f"{self.kind}-{self.size}"

    @property
    def name(self) -> str:
        return f"{self.task.name}:{self.set_name}"


def chosen(patterns: list[str]) -> list[Row]:
    """Those whose feature, kind, size, set or whole name matches a pattern; grouped by set."""
    rows = [Row(task, kind, size) for task in FEATURES for kind in task.sets for size in SIZES]

    def matches(row: Row) -> bool:
        names = row.name, row.task.name, row.set_name, row.kind, row.size
        return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)

    return sorted(filter(matches, rows), key=lambda row: (SIZES.index(row.size), row.kind))
