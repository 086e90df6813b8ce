"""From the matrices that users have to the flat arrays of a passel_matrix, without copying."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data

from . import _core

Array = NDArray[Any]
Doubles = NDArray[np.float64]
REALS = (np.dtype(np.float64), np.dtype(np.float32))
INDICES = (np.dtype(np.int64), np.dtype(np.int32))
SPARSE_FORMATS = {"csr": _core.CSR, "csc": _core.CSC, "coo": _core.COO}


class Matrix(NamedTuple):
    format: int
    rows: int
    columns: int
    outer: Array | None
    inner: Array | None
    values: Array


def is_sparse(X: object) -> bool:
    """Unlike SciPy's, it does not narrow a type to a base class that has no attributes."""
    return issparse(X)


def flat(array: Array, dtypes: tuple[np.dtype[Any], ...] = REALS[:1]) -> Array:
    """The array itself if it has one of the types and C can read it, or else a copy."""
    if array.dtype in dtypes and array.flags.c_contiguous and array.flags.aligned:
        return array
    return np.array(array, dtype=array.dtype if array.dtype in dtypes else dtypes[0], order="C")


def as_matrix(X: Any) -> Matrix:
    """X has passed `validated`. The library checks the entries as it reads them."""
    rows, columns = X.shape
    if isinstance(X, np.ndarray):
        by_columns = X.flags.f_contiguous and not X.flags.c_contiguous
        order = _core.COLUMN_MAJOR if by_columns else _core.ROW_MAJOR
        return Matrix(order, rows, columns, None, None, _reals(X.T if by_columns else X))
    outer, inner = (X.row, X.col) if X.format == "coo" else (X.indptr, X.indices)
    indices = flat(outer, INDICES), flat(inner, INDICES)
    return Matrix(SPARSE_FORMATS[X.format], rows, columns, *indices, _reals(X.data))


def _reals(values: Array) -> Array:
    exact_in_float32 = np.can_cast(values.dtype, np.float32)
    return flat(values, REALS[::-1] if exact_in_float32 else REALS)


def _is_plain(X: Any) -> bool:
    suits = type(X) is np.ndarray or (is_sparse(X) and X.format in SPARSE_FORMATS)
    return suits and X.ndim == 2 and 0 not in X.shape and X.dtype.kind in "biuf"


def validated(estimator: Any, X: Any, fitting: bool) -> Any:
    """X as an array or a sparse matrix. Records or checks its width and its column names."""
    # scikit-learn's checks take longer than a small prediction, so they run only where they may
    # find something.
    if _is_plain(X) and not hasattr(estimator, "feature_names_in_"):
        if fitting:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == getattr(estimator, "n_features_in_", X.shape[1]):
            return X
    return validate_data(
        estimator,
        X,
        reset=fitting,
        accept_sparse=list(SPARSE_FORMATS),
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
    )
