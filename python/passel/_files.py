"""Paths as the library takes them."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def encoded(path: Path) -> bytes:
    """To the library "-" is stdin or stdout; in Python it is a file."""
    name = os.fsencode(path)
    return b"./-" if name == b"-" else name


def existing(path: Path) -> bytes:
    """Raises the subclass of OSError that `open` would, without opening what may be a pipe."""
    if not os.access(path, os.R_OK):
        os.stat(path)  # noqa: PTH116
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    return encoded(path)


@contextmanager
def in_memory(stream: IO[bytes], name: str) -> Iterator[bytes]:
    """A path to a copy of the rest of the stream. Errors that cite the path cite `name`."""
    with os.fdopen(os.memfd_create("passel"), "wb") as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        path = f"/proc/self/fd/{copy.fileno()}"
        try:
            yield path.encode()
        except ValueError as error:
            raise ValueError(re.sub(rf"{path}\b", lambda _: name, str(error))) from None
