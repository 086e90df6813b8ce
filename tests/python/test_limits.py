"""Input past a limit of docs/limits.md is refused by name, under a cap on memory and CPU time."""

import json
import lzma
import re
import resource
import struct
import subprocess
import zlib

import pytest
from support import ROOT

MIB = 1 << 20
CLEAN = ROOT / "tests" / "inputs" / "clean.svm"
ODD = ROOT / "tests" / "machines" / "odd.xml"
TRAIN = "passel train --threads 2 -o /dev/null"
ROWS = f"{TRAIN} {CLEAN}"


@pytest.fixture
def capped(passel_binary, tmp_path):
    """Runs a line of shell. A process that passes the CPU cap is killed."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    def call(line):
        setting = {"PATH": f"{passel_binary.parent}:/usr/bin:/bin", "OMP_WAIT_POLICY": "passive"}
        words = ["bash", "-c", line]
        pipes = {"capture_output": True, "text": True}
        return subprocess.run(words, cwd=tmp_path, env=setting, preexec_fn=cap, **pipes)

    return call


def check_refusal(done, words):
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert words in done.stderr


def pack(path, text, mebibytes):
    """As zstd frames of 16 MiB, each from a kilobyte or two."""
    frame = subprocess.check_output(["zstd", "-c"], input=text * (16 * MIB // len(text)))
    path.write_bytes(frame * (mebibytes // 16))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (b"1:1 ", f"{TRAIN} bomb", "bomb:1: the line is longer than 256 MiB"),
        (b"\n", f"{TRAIN} bomb", "64 MiB of blank lines and comments"),
        (b"# a comment\r\n", f"{ROWS} --row-weights bomb", "64 MiB of blank lines and comments"),
        (b"1 1:1 #" + b"-" * 504 + b"\n", f"{TRAIN} bomb", "beyond 1024 MiB plus 2000 times"),
        (b" ", f"{TRAIN} bomb --list", "larger than 256 MiB"),
        (b"\n", "passel design --graph bomb -o out", "larger than 16 MiB"),
        (b" ", f"{ROWS} --design bomb", "larger than 64 MiB"),
        (b" ", "passel topology --machine bomb", "larger than 64 MiB"),
    ],
    ids=["line", "blanks", "comments", "rows", "list", "graph", "design", "topology"],
)
def test_a_small_file_that_expands_to_a_terabyte_is_refused(capped, tmp_path, text, line, words):
    pack(tmp_path / "part", text, 1024)
    check_refusal(capped(f"mkfifo bomb; cat $(yes part | head -1024) >bomb 2>&- & {line}"), words)


def test_data_that_compresses_as_well_as_a_bomb_is_read(capped, tmp_path):
    pack(tmp_path / "rows", b"1 1:1 #" + b"-" * 56 + b"\n", 80)
    assert (tmp_path / "rows").stat().st_size * 5000 < 80 * MIB
    assert json.loads(capped("passel inspect rows --json").stdout)["rows"] == 80 * MIB // 64


def test_filler_counts_only_while_no_row_comes(capped):
    rows = "for label in 1 2 3; do echo $label 1:1; yes '# filler' | head -3000000; done"
    assert json.loads(capped(f"{rows} | passel inspect - --json").stdout)["rows"] == 3


@pytest.mark.parametrize(
    "line",
    [
        f"{TRAIN} /dev/zero",
        f"{TRAIN} /dev/zero --list",
        *(f"{ROWS} --{name} /dev/zero" for name in ("row-weights", "init", "design", "machine")),
        f"passel cv {CLEAN} --fold-file /dev/zero",
        "passel design --graph /dev/zero -o out",
    ],
)
def test_endless_zeros_are_refused(capped, line):
    check_refusal(capped(line), "/dev/zero:")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"yes 1:1 | tr '\\n' ' ' | {TRAIN} -", "stdin:1: the line is longer than 256 MiB"),
        (f"seq -f '%.0f 1:1' 1000000 | {TRAIN} -", "more than 65536 classes, the limit; regr"),
        (f"seq -f '%.0f 1:1' 1025 | {TRAIN} -", "1025 labels in 1025 rows"),
        (
            f"sed '9s/os_index=\"0/os_index=\"4000000000/' {ODD} | passel topology --machine -",
            "stdin:9: a CPU or a NUMA node needs an os_index below 8192",
        ),
        ("echo 0 4000000000 1 | passel design --graph - -o out", "limit of 256 nodes"),
        (f"(echo [; yes {{}}, | head -3000000) | {ROWS} --design -", "5000000 JSON values"),
        (
            "printf 'solver_type L2R_LR\\nnr_class 1000000\\n' | passel inspect -",
            "stdin:2: nr_class must be a whole number from 2 to 65536",
        ),
        (
            "printf 'solver_type L2R_LR\\nnr_class 2\\nlabel 0 1\\nnr_feature 2000000000\\n"
            "bias 1\\nw\\n1\\n' | passel inspect -",
            "cut short",
        ),
    ],
    ids=[
        "line",
        "classes",
        "lone classes",
        "cpus",
        "nodes",
        "values",
        "model classes",
        "model features",
    ],
)
def test_a_size_past_its_limit_is_refused(capped, line, words):
    check_refusal(capped(line), words)


def test_many_classes_with_two_rows_each_are_classes(capped):
    done = capped("(seq -f '%.0f 1:1' 1025; seq -f '%.0f 2:1' 1025) | passel inspect - --json")
    assert len(json.loads(done.stdout)["classes"]) == 1025


def test_a_decoder_window_past_the_limit_is_refused(capped, tmp_path):
    xz = bytearray(lzma.compress(b"1 1:1\n", preset=0))
    xz[16] = 40  # the first block's dictionary: 4 GiB
    xz[20:24] = struct.pack("<I", zlib.crc32(xz[12:20]))
    (tmp_path / "xz").write_bytes(xz)
    (tmp_path / "zstd").write_bytes(b"\x28\xb5\x2f\xfd\x00" + bytes([(32 - 10) << 3]) + bytes(9))
    for name in ("xz", "zstd"):
        check_refusal(capped(f"{TRAIN} {name}"), f"{name} data needs a window of more than 2048")


def test_the_manual_states_every_limit_that_the_code_defines():
    page = (ROOT / "docs" / "limits.md").read_text().replace(",", "")
    code = (ROOT / "src" / "base" / "limits.h").read_text()
    limits = re.findall(r"[A-Z_]+?(_MIB)? = (\d+)", code)
    assert len(limits) > 10
    for unit, number in limits:
        assert re.search(rf"\b{number}{' MiB' if unit else ''}\b", page), number
