"""Figures of fits, comparisons and designs. Each function returns a matplotlib Figure.

None of them touches pyplot, so they need no display and leave no state.
"""

from ._comparison import convergence, save, speedup
from ._fits import regularization_path, trace
from ._mixing import design, mixing_costs
from ._placements import placements

__all__ = [
    "convergence",
    "design",
    "mixing_costs",
    "placements",
    "regularization_path",
    "save",
    "speedup",
    "trace",
]
