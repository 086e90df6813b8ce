#!/usr/bin/env python3
"""Download classic binary classification sets from the LIBSVM site.

example:
  python datasets/download.py rcv1 rcv1-test -o build/data
"""

import argparse
import http.client
import shutil
import sys
import urllib.error
import urllib.request
from collections.abc import Sequence
from pathlib import Path

from atomic import replacing

BASE_URL = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/binary"
TIMEOUT_SECONDS = 60

# The site has recompressed some large sets, so those have two names, tried in order.
FILES = {
    "a9a": ["a9a"],
    "a9a-test": ["a9a.t"],
    "avazu": ["avazu-app.bz2"],
    "avazu-site": ["avazu-site.tr.bz2"],
    "covtype": ["covtype.libsvm.binary.scale.bz2"],
    "criteo": ["criteo.kaggle2014.svm.tar.xz"],
    "epsilon": ["epsilon_normalized.bz2"],
    "epsilon-test": ["epsilon_normalized.t.bz2"],
    "gisette": ["gisette_scale.bz2"],
    "higgs": ["HIGGS.xz", "HIGGS.bz2"],
    "ijcnn1": ["ijcnn1.bz2"],
    "ijcnn1-test": ["ijcnn1.t.bz2"],
    "kdd12": ["kdd12.xz", "kdd12.bz2"],
    "kdda": ["kdda.bz2"],
    "kddb": ["kddb.bz2"],
    "news20": ["news20.binary.bz2"],
    "rcv1": ["rcv1_train.binary.bz2"],
    "rcv1-test": ["rcv1_test.binary.bz2"],
    "real-sim": ["real-sim.bz2"],
    "susy": ["SUSY.xz", "SUSY.bz2"],
    "url": ["url_combined.bz2"],
    "w8a": ["w8a"],
    "w8a-test": ["w8a.t"],
    "webspam": [
        "webspam_wc_normalized_trigram.svm.xz",
        "webspam_wc_normalized_trigram.svm.bz2",
    ],
    "webspam-unigram": [
        "webspam_wc_normalized_unigram.svm.xz",
        "webspam_wc_normalized_unigram.svm.bz2",
    ],
}


class DownloadError(Exception):
    pass


def fetch(url: str, path: Path) -> None:
    with (
        urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response,
        replacing(path) as partial,
        partial.open("wb") as file,
    ):
        if response.headers.get_content_type() == "text/html":
            raise DownloadError(f"{url}: the server sent a web page, not data")
        shutil.copyfileobj(response, file)
        # Block-wise reads end quietly when the connection drops.
        promised = response.headers.get("Content-Length")
        if promised is not None and file.tell() != int(promised):
            raise DownloadError(f"{url}: cut short at {file.tell():,} of {int(promised):,} bytes")


def download(name: str, folder: Path, base_url: str) -> Path:
    """Return the set's file in `folder`, fetching it unless it is already there."""
    paths = [folder / file for file in FILES[name]]
    for path in paths:
        if path.exists():
            return path
    for path in paths:
        url = f"{base_url.rstrip('/')}/{path.name}"
        print(f"fetching {url}", file=sys.stderr)
        try:
            fetch(url, path)
        except urllib.error.HTTPError as error:
            if error.code != http.HTTPStatus.NOT_FOUND:
                raise DownloadError(f"{url}: {error}") from error
        except http.client.IncompleteRead as error:
            raise DownloadError(f"{url}: cut short") from error
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise DownloadError(f"{url}: {error}") from error
        else:
            return path
    raise DownloadError(f"{base_url} has no {' or '.join(FILES[name])}")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="sets to download")
    parser.add_argument("--list", action="store_true", help="show the names and their files")
    parser.add_argument(
        "-o", "--output", type=Path, default=Path(), metavar="DIR", help="default: here"
    )
    parser.add_argument("--base-url", default=BASE_URL, metavar="URL", help="a mirror's folder")
    args = parser.parse_args(argv)
    if args.list:
        print("\n".join(f"{name:16} {files[0]}" for name, files in FILES.items()))
        return 0
    if not args.names:
        parser.error("name at least one set; --list shows them")
    if unknown := [name for name in args.names if name not in FILES]:
        parser.error(f"no set is called {', '.join(unknown)}; --list shows the names")

    status = 0
    for name in args.names:
        try:
            path = download(name, args.output, args.base_url)
        except DownloadError as error:
            print(f"{name}: {error}", file=sys.stderr)
            status = 1
            continue
        print(path)
        if ".tar" in path.suffixes:
            print(f"{name}: unpack this archive first: tar -xf {path}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
