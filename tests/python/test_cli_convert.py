"""`passel convert`, and several data files as one set."""

import ctypes
import ctypes.util
import gzip
import json
import struct

import numpy as np
import pytest
from close_values import make, write_exactly
from sklearn.datasets import load_svmlight_file
from support import ROOT

FIXTURE = ROOT / "tests" / "fixtures" / "converted-v1.passel"
TRAIN = ("-o", "-", "-q", "--deterministic", "--threads", 2)


@pytest.fixture(scope="module")
def output(passel):
    """The bytes that a command must write."""

    def call(*arguments, stdin=b"", **keywords):
        keywords |= {"input": stdin} if isinstance(stdin, bytes) else {"stdin": stdin}
        done = passel(*arguments, text=False, **keywords)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return call


@pytest.fixture(scope="module")
def folder(output, tmp_path_factory):
    """`whole`, its copy and its model, and its rows in `parts` of every kind."""
    folder = tmp_path_factory.mktemp("convert")
    x, y = make("fractions", classes=3)
    text = write_exactly(folder / "whole", np.column_stack([x, x[:, 0] / 7]), y)
    lines = text.read_bytes().splitlines(keepends=True)
    output("convert", text, "-o", folder / "copy")
    output("train", text, *TRAIN, "-o", folder / "model")
    (folder / "a").write_bytes(b"".join(lines[:100]).rstrip())
    (folder / "b").write_bytes(output("convert", "-", "-o", "-", stdin=lines[100]))
    (folder / "c").write_bytes(gzip.compress(b"".join(lines[101:200])))
    (folder / "d").write_bytes(b"")
    rest = output("convert", "-", "-o", "-", stdin=b"".join(lines[200:]))
    (folder / "e").write_bytes(gzip.compress(rest))
    (folder / "list").write_text("a\nb\nc\nd\ne\n")
    return folder


def without_times(report):
    if isinstance(report, dict):
        return {key: without_times(item) for key, item in report.items() if "seconds" not in key}
    return [without_times(item) for item in report] if isinstance(report, list) else report


@pytest.mark.parametrize(
    "command",
    [
        "train DATA -o - -q --deterministic --threads 2",
        "train whole --test DATA -o /dev/null --deterministic --threads 2 --json",
        "predict model DATA --probabilities",
        "predict model DATA --json",
        "cv DATA --c-values 1 --folds 2 --deterministic --threads 2 --json",
        "inspect DATA --json",
        "simulate --nodes 3 --degree 2 --iterations 9 --epochs 2 --data DATA --json",
        "convert DATA -o -",
    ],
)
def test_every_command_gives_what_the_text_gives(output, folder, command):
    def result(data):
        printed = output(*command.replace("DATA", data).split(), cwd=folder)
        return without_times(json.loads(printed)) if "--json" in command else printed

    expected = result("whole")
    assert result("copy") == expected
    assert result("a b c d e") == expected
    assert "--test" in command or result("list --list") == expected


def test_compare_reads_several_files(output, folder):
    words = "-o compared --methods auto --threads 1 --repeats 1 --no-plots --json"
    floors = [
        json.loads(output("compare", *data, *words.split(), cwd=folder))["optimum_floor"]
        for data in ("abcde", ["whole"])
    ]
    assert floors[0] == pytest.approx(floors[1], rel=1e-4)


def test_a_copy_may_come_from_a_pipe_or_the_middle_of_stdin(output, folder, tmp_path):
    copy, model = (folder / "copy").read_bytes(), (folder / "model").read_bytes()
    assert output("train", "-", *TRAIN, stdin=copy) == model
    (tmp_path / "late").write_bytes(b"abc" + copy)
    with (tmp_path / "late").open("rb", buffering=0) as stream:
        stream.seek(3)
        assert output("train", "-", *TRAIN, stdin=stream) == model


def test_a_copy_with_far_more_features_than_the_model_predicts_alike(output, folder, tmp_path):
    """Those of the first rows are matched to the model in advance, and the second are too many."""
    for count in (50, 1_400_000):
        rows = ("1 1:0.1 " + ":1 ".join(map(str, range(3, count))) + ":2\n2 2:1.7e9\n").encode()
        output("convert", "-", "-o", tmp_path / "copy", stdin=rows)
        predict = ("predict", folder / "model", "--json")
        assert output(*predict, tmp_path / "copy") == output(*predict, "-", stdin=rows)


def test_rows_without_labels_convert_for_predict_alone(passel, output, folder, tmp_path):
    rows, copy = b"1:2 2:1700000000.5\n3:1\n", tmp_path / "bare"
    output("convert", "-", "-o", copy, stdin=rows)
    predict = ("predict", folder / "model", "--probabilities")
    assert output(*predict, copy) == output(*predict, "-", stdin=rows)
    assert passel("train", copy, "-o", "-").stderr.startswith(f"{copy}:1: missing label")
    done = passel("predict", "model", "a", copy, cwd=folder)
    assert (done.returncode, done.stderr.startswith(f"{copy}:1: missing label")) == (1, True)


@pytest.mark.parametrize(
    ("command", "stdin", "status", "message"),
    [
        ("train a b - c -o out", "1 1:1\n\n0 1:x\n", 1, "stdin:3: "),
        ("convert a nowhere -o out", "", 1, "cannot read nowhere"),
        ("train d d -o out", "", 1, "d:1: no rows"),
        ("train a b -o out --row-weights -", "1\n", 1, "but a and 1 more has 101 rows"),
        ("predict model a - b -o /dev/null", "1 1:1\n7 1:1\n", 0, "stdin:2: warning"),
        ("train a -o out b", "", 2, "name 'b' right after 'a'"),
        ("train - a - -o out", "", 2, "only one input can come from stdin"),
        ("train a b -o b", "", 2, "would overwrite b"),
        ("train a --test b c -o c", "", 2, "would overwrite c"),
        ("convert list --list -o e", "", 2, "would overwrite e"),
        ("predict model list --list -o a", "", 2, "would overwrite a"),
        ("convert a -o - --json", "", 2, "stdout"),
        ("convert -o out", "", 2, "expected DATA"),
    ],
)
def test_faults_are_named(passel, folder, command, stdin, status, message):
    done = passel(*command.split(), cwd=folder, input=stdin)
    assert (done.returncode, message in done.stderr) == (status, True), done.stderr
    assert not (folder / "out").exists()


def xxh3(content, seed=0):
    function = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits_withSeed
    function.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64
    function.restype = ctypes.c_uint64
    return function(content, len(content), seed)


def by_the_manual(flags, arrays):
    """A file whose arrays are shorter than a block."""
    indices, starts, _, columns, _, _, _, remainders, _ = arrays
    counts = len(starts) - 1, len(indices), len(columns), len(remainders)
    content = b"\x89PASROW\x1a" + struct.pack("<2I4q", 1, flags, *counts)
    seed = xxh3(content)
    content += struct.pack("<Q", seed)
    parts = [
        np.array(array, kind).tobytes() for array, kind in zip(arrays, "qqdIqIfdI", strict=True)
    ]
    checksums = b"".join(struct.pack("<Q", xxh3(part)) for part in parts if part)
    for part in (*parts, checksums):
        content += bytes(64 + -len(content) % 64) + part
    return content + struct.pack("<Q", xxh3(checksums, seed))


def test_the_layout_is_the_manuals_and_the_fixtures(output):
    arrays = [[3, 9], [0, 2, 3], [1, -1], [0, 1, 1], [], [], [0.1, 1, -2], [], []]
    made = output("convert", "-", "-o", "-", stdin=b"1 3:0.1 9:1\n-1 9:-2\n")
    assert made == by_the_manual(7, arrays)
    assert output("convert", FIXTURE, "-o", "-") == FIXTURE.read_bytes()


def test_a_feature_that_no_row_has_does_no_harm(output):
    arrays = [[1, 3, 9], [0, 2, 3, 4], [1, 2, 3], [1, 2, 2, 1], [], [], [], [], []]
    copy = by_the_manual(1, arrays)
    assert json.loads(output("inspect", "-", "--json", stdin=copy))["frequencies"]["most"] == 2
    assert output("train", "-", *TRAIN, stdin=copy)


def test_python_loads_copies_and_lists(folder):
    import passel

    expected, labels = load_svmlight_file(folder / "whole", zero_based=True)
    with (folder / "b").open("rb") as b, (folder / "c").open("rb") as c:
        for source in (folder / "copy", [folder / "a", b, c.fileno(), str(folder / "e")]):
            x, y = passel.load_svmlight_file(source)
            assert (x != expected).nnz == 0
            assert np.array_equal(y, labels)
