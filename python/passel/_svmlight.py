"""Data files, by the library's reader."""

import os
from contextlib import ExitStack
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config

from . import _core
from ._files import Path, existing, in_memory
from ._machine import machine_for
from ._matrix import Matrix

INT32_MAX = np.iinfo(np.int32).max

Source = Path | IO[bytes] | int


def load_svmlight_file(
    f: Source | list[Any] | tuple[Source, ...],
    *,
    n_features: int | None = None,
    dtype: DTypeLike = np.float64,
    multilabel: bool = False,
    zero_based: bool = True,
    query_id: bool = False,
    offset: int = 0,
    length: int = -1,
    n_jobs: int | None = None,
) -> tuple[Any, ...]:
    """Reads LIBSVM text or converted data on every core, and returns a CSR matrix and its labels.

    `f` is a path, a binary file or a descriptor, plain or compressed, or a list of them, whose rows
    follow each other. Index j is column j, or with `zero_based=False` column j - 1: the base is
    never guessed. Each value is its nearest float64, converted to `dtype`. Zeros are dropped. Bad
    data raises ValueError, "file:line: cause".

    `multilabel`, `query_id`, `offset` and `length` hand the file to scikit-learn's reader.
    """
    if zero_based not in (True, False):
        raise ValueError(
            f"zero_based must be True or False, not {zero_based!r}: "
            "a guess can differ between a training file and its test file"
        )
    if multilabel or query_id or offset or length >= 0:
        from sklearn import datasets

        layout = {"n_features": n_features, "dtype": dtype, "zero_based": zero_based}
        part = {"multilabel": multilabel, "query_id": query_id, "offset": offset, "length": length}
        return tuple(datasets.load_svmlight_file(f, **layout, **part))
    machine = machine_for(n_jobs)
    exact = np.dtype(dtype) != np.float32
    with ExitStack() as copies:
        paths = tuple(_path(one, copies) for one in (f if isinstance(f, list | tuple) else [f]))
        data, rows, nonzeros, largest_index = _core.read_data(machine, paths, exact)
    first_index = 0 if zero_based else 1
    columns = max(1, largest_index + 1 - first_index) if n_features is None else n_features
    index_type = np.int32 if max(rows, columns, nonzeros) <= INT32_MAX else np.int64
    starts, indices = np.empty(rows + 1, index_type), np.empty(nonzeros, index_type)
    values = np.empty(nonzeros, np.float64 if exact else np.float32)
    labels = np.empty(rows)
    if columns > np.iinfo(np.int64).max:
        raise ValueError(f"a sparse matrix cannot have {columns} columns")
    target = Matrix(_core.CSR, rows, columns, starts, indices, values)
    _core.data_to_matrix(machine, data, first_index, target, labels)
    container: Any = csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix
    X = container((values.astype(dtype, copy=False), indices, starts), shape=(rows, columns))
    X.has_canonical_format = True
    return X, labels


def _path(f: Source, copies: ExitStack) -> bytes:
    if isinstance(f, str | bytes | os.PathLike):
        return existing(f)
    if isinstance(f, int):
        with os.fdopen(f, "rb", closefd=False) as stream:
            return _path(stream, copies)
    return copies.enter_context(in_memory(f, str(getattr(f, "name", "the stream"))))
