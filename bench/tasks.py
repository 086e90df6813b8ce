"""The rows of the benchmark: what is solved, on which sets, and how fast it should be."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    name: str
    sets: Mapping[str, float]  # the standard ones, each with its C; of a path, the first C
    goal: float  # times faster than the fastest peer, on each set
    loss: str = "logistic"
    l1_ratio: float = 0
    target: float = 1e-4  # every fit's excess objective, relative to its optimum
    many_classes: bool = False
    balanced: bool = False  # the two classes count alike
    weighted: bool = False  # each row has a weight of its own
    folds: int = 0
    path_length: int = 1  # values of C, each twice the last
    mean_goal: float = 0  # for the geometric mean over all tasks with this goal
    whole_command: bool = False  # also measures text file to model, and memory


LOGISTIC = Task(
    "logistic",
    {"news": 1, "flights": 1, "fashion": 1},
    goal=3,
    mean_goal=6,
    target=1e-6,
    whole_command=True,
)
TASKS = {
    task.name: task
    for task in (
        LOGISTIC,
        Task("l1", {"news": 10, "flights": 0.1}, goal=2, mean_goal=4, l1_ratio=1),
        Task("hinge", {"news": 1}, goal=2, mean_goal=4, loss="hinge"),
        Task("squared-hinge", {"news": 1}, goal=2, mean_goal=4, loss="squared-hinge"),
        Task("one-vs-rest", {"news-multi": 1}, goal=5, many_classes=True),
        Task("cv", {"news": 2**-2, "flights": 2**-9}, goal=5, folds=5, path_length=10),
    )
}
