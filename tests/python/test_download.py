"""The downloader, against a server on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import download

ROWS = b"+1 1:1\n-1 2:1\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = self.server.replies.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.replies = [], {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(site, tmp_path):
    url = f"http://127.0.0.1:{site.server_port}/sets/"
    return lambda *names: download.main([*names, "-o", str(tmp_path), "--base-url", url])


def test_fetches_by_name_once(site, fetch, tmp_path, capsys):
    site.replies["/sets/rcv1_train.binary.bz2"] = 200, {}, ROWS
    assert fetch("rcv1") == fetch("rcv1") == 0
    path = tmp_path / "rcv1_train.binary.bz2"
    assert path.read_bytes() == ROWS
    assert capsys.readouterr().out == f"{path}\n" * 2
    assert len(site.asked) == 1


def test_tries_the_older_name_of_a_recompressed_set(site, fetch, tmp_path):
    site.replies["/sets/HIGGS.bz2"] = 200, {}, ROWS
    assert fetch("higgs") == 0
    assert site.asked == ["/sets/HIGGS.xz", "/sets/HIGGS.bz2"]
    assert [path.name for path in tmp_path.iterdir()] == ["HIGGS.bz2"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((404, {}, b""), "has no a9a"),
        ((503, {}, b""), "503"),
        ((200, {"Content-Length": 1000}, ROWS), "cut short"),
        ((200, {"Content-Type": "text/html"}, b"<p>Sign in</p>"), "web page"),
    ],
)
def test_a_failure_leaves_no_file_and_spares_other_sets(
    site, fetch, tmp_path, capsys, reply, cause
):
    site.replies = {"/sets/a9a": reply, "/sets/w8a": (200, {}, ROWS)}
    assert fetch("a9a", "w8a") == 1
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["w8a"]


def test_an_unknown_name_is_refused_before_any_request(site, fetch):
    with pytest.raises(SystemExit, match="2"):
        fetch("a9a", "../secret")
    assert site.asked == []
