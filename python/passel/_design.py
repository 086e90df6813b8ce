"""Mixing designs: which replicas exchange in a round, and with what weights."""

import io
import json
import os
import pathlib
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from . import _core
from ._files import Path, encoded, existing, in_memory
from ._machine import machine_for


@dataclass(frozen=True)
class Design:
    """A distribution over weighted sets of links, from `make_design` or `load_design`.

    `rho` is the expected squared disagreement that a round leaves, at worst; `cost` is a round's
    mean cost; and `objective` is cost / (1 - sqrt(rho))².
    """

    strategy: str
    cost_model: str
    nodes: int
    budget: float
    rho: float
    cost: float
    objective: float
    _handle: "_core.Design" = field(repr=False, compare=False)

    @property
    def candidates(self) -> list[dict[str, Any]]:
        """Each has a `probability`, a `cost`, and `links` as [u, v, weight].

        A round draws one of them, or under MATCHA each one independently.
        """
        saved = json.loads(self._as_json())
        return list(saved["matchings" if self.strategy == "matcha" else "candidates"])

    def save(self, path: Path) -> None:
        """Writes the JSON that `passel train --design` reads."""
        _core.save_design(self._handle, encoded(path))

    def export_dot(self, path: Path) -> None:
        """Writes the links for Graphviz."""
        _core.export_design(self._handle, encoded(path))

    def _as_json(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := pathlib.Path(folder, "design.json"))
            return path.read_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_json, (self._as_json(),)

    def __deepcopy__(self, memo: object) -> "Design":
        return self


def _described(handle: "_core.Design") -> Design:
    return Design(**_core.describe_design(handle), _handle=handle)


def _from_json(text: bytes) -> Design:
    with in_memory(io.BytesIO(text), "the design") as path:
        return load_design(path)


def load_design(path: Path) -> Design:
    """Reads a design that `passel design` or `Design.save` wrote, and checks its figures."""
    return _described(_core.load_design(existing(path)))


def make_design(
    graph: Path | Iterable[tuple[int, int, float]] | None = None,
    *,
    machine: Path | None = None,
    cost_model: str = "hop",
    strategy: str = "columns",
    budget: float | None = None,
    seed: int = 0,
) -> Design:
    """Does what `passel design` does, with the same names.

    `graph` is a file of links, or the links themselves as (u, v, cost). Without one the nodes are
    the NUMA domains of `machine`, an hwloc XML file, or else of this machine. Without a `budget`,
    a fraction of the cost of all links, the best one is searched.
    """
    if graph is not None and machine is not None:
        raise ValueError("give a graph or a machine, not both")
    if budget == 0:
        raise ValueError("the budget must be above 0, or None to search for the best")
    if graph is None:
        links = _core.graph_of_machine(machine_for(None, xml=machine))
    elif isinstance(graph, str | bytes | os.PathLike):
        links = _core.read_graph(existing(graph))
    else:
        text = "".join(f"{u:d} {v:d} {float(cost)}\n" for u, v, cost in graph)
        with in_memory(io.BytesIO(text.encode()), "graph") as path:
            links = _core.read_graph(path)
    return _described(_core.make_design(links, cost_model, strategy, budget or 0, seed))
