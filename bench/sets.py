"""Finding data sets and unpacking them."""

import bz2
import gzip
import hashlib
import lzma
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from io import BufferedIOBase
from pathlib import Path

from problem import BenchError
from tasks import LOGISTIC

DEFAULT_SETS = tuple(LOGISTIC.sets)
OPENERS: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".xz": lzma.LZMAFile,
    ".bz2": bz2.BZ2File,
    ".gz": gzip.GzipFile,
}
FLIGHTS_SCRIPT = Path(__file__).resolve().parent.parent / "datasets" / "flights.py"


def name_of(path: Path) -> str:
    return (path.stem if path.suffix in OPENERS else path.name).removesuffix(".svm")


def fingerprint(path: Path) -> str:
    """A cache key that changes when the file does."""
    status = path.stat()
    identity = f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"
    return f"{name_of(path)}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"


def find(name: str, folder: Path | None) -> Path | None:
    """The set of that name in or just below `folder`, or else the file at that path."""
    nearby = [*sorted(folder.glob("*")), *sorted(folder.glob("*/*"))] if folder else []
    candidates = [*(path for path in nearby if name_of(path) == name), Path(name)]
    return next((path for path in candidates if path.is_file()), None)


def choose(
    names: Sequence[str], folder: Path | None, cache: Path, defaults: Sequence[str] = DEFAULT_SETS
) -> list[Path]:
    if folder and not folder.is_dir():
        raise BenchError(f"{folder} is not a folder")
    if not names and not folder:
        return [build_flights(cache)]
    found = {name: find(name, folder) for name in names or defaults}
    paths = [path for path in found.values() if path]
    if not paths or (names and len(paths) < len(found)):
        missing = ", ".join(name for name, path in found.items() if not path)
        raise BenchError(f"cannot find {missing} in {folder or 'this folder'}; see --sets")
    return paths


def build_flights(cache: Path) -> Path:
    path = cache / "flights.svm"
    if not path.exists():
        subprocess.run([sys.executable, FLIGHTS_SCRIPT, "full", path], check=True)
    return path


def unpack(path: Path, cache: Path) -> Path:
    """A plain text file with the contents of `path`."""
    if path.suffix not in OPENERS:
        return path
    plain = cache / f"{fingerprint(path)}.svm"
    if not plain.exists():
        partial = plain.with_suffix(".part")
        try:
            with OPENERS[path.suffix](path) as source, partial.open("wb") as target:
                shutil.copyfileobj(source, target)
        except (OSError, EOFError, lzma.LZMAError) as error:
            partial.unlink(missing_ok=True)
            raise BenchError(f"cannot unpack {path}: {error}") from error
        partial.replace(plain)
    return plain
