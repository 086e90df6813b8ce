"""passel predict and passel export, against NumPy and scikit-learn."""

import gzip
import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn import metrics
from sklearn.datasets import dump_svmlight_file

TESTS = Path(__file__).resolve().parents[1]
FIXTURE = TESTS / "fixtures" / "version-1.model"
FEATURES = 30


def write_rows(path, labels, seed, width=FEATURES):
    """Rows whose labels depend on them, with values that are exact in float32 and many ties."""
    random = np.random.default_rng(seed)
    x = random.integers(-4, 5, (3000, width)) / 4 * (random.random((3000, width)) < 0.08)
    noisy = 3 * x[:, : len(labels)] + random.normal(size=(len(x), len(labels)))
    y = np.array(labels)[noisy.argmax(axis=1)]
    dump_svmlight_file(sparse.csr_matrix(x), y, str(path))
    return x, y


def read_weights(table, width):
    rows = [line.split("\t") for line in table.splitlines()]
    assert [rows[0][0], rows[1][0]] == ["feature", "intercept"]
    weights = np.zeros((width, len(rows[0]) - 1))
    for index, *values in rows[2:]:
        weights[int(index)] = values
    return weights, np.array(rows[1][1:], dtype=float)


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clean(passel):
    """Leaves `model`, trained on `rows` with the labels -1 and 1. Gives the text of the rows."""
    shutil.copy(TESTS / "inputs" / "clean.svm", "rows")
    assert passel("train", "rows", "-o", "model").returncode == 0
    return Path("rows").read_text()


@pytest.mark.parametrize("labels", [[0, 1], [-3, 2, 7, 100000]])
def test_predictions_and_metrics_follow_from_the_exported_weights(passel, labels):
    write_rows("train", labels, seed=0)
    x, y = write_rows("test", labels, seed=1, width=FEATURES + 5)
    assert passel("train", "train", "-o", "model").returncode == 0
    weights, intercepts = read_weights(passel("export", "model").stdout, x.shape[1])
    margins = x @ weights + intercepts
    expected = expit(np.hstack([-margins, margins]) if len(labels) == 2 else margins)
    expected /= expected.sum(axis=1, keepdims=True)

    result = passel("predict", "model", "test", "-o", "out", "--probabilities", "--json")
    table, scores = np.loadtxt("out", delimiter="\t"), json.loads(result.stdout)
    predicted, probabilities = table[:, 0], table[:, 1:]
    np.testing.assert_array_equal(predicted, np.array(labels)[expected.argmax(axis=1)])
    np.testing.assert_allclose(probabilities, expected, rtol=1e-12)
    ranks = probabilities[:, 1] if len(labels) == 2 else probabilities
    assert scores["rows"] == len(y)
    assert scores["unseen_nonzeros"] == np.count_nonzero(x[:, FEATURES:])
    assert scores["accuracy"] == metrics.accuracy_score(y, predicted)
    assert scores["majority_rate"] == max(np.mean(y == label) for label in labels)
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(y, expected), rel=1e-12)
    auc = metrics.roc_auc_score(y, ranks, multi_class="ovr")
    assert scores["auc"] == pytest.approx(auc, abs=1e-6)

    again = passel(
        "predict", "model", "test", "-o", "again", "--probabilities", "--json", "--threads", 7
    )
    assert (again.stdout, Path("again").read_bytes()) == (result.stdout, Path("out").read_bytes())


def test_labels_go_to_stdout_and_metrics_to_stderr(passel, clean):
    result = passel("predict", "model", "rows")
    assert len(result.stdout.split()) == len(clean.splitlines())
    assert set(result.stdout.split()) == {"-1", "1"}
    assert all(word in result.stderr for word in ["accuracy", "majority", "log loss", "AUC"])
    quiet = passel("predict", "model", "rows", "--quiet")
    assert (quiet.stdout, quiet.stderr) == (result.stdout, "")
    assert json.loads(passel("predict", "model", "rows", "--json").stdout)["rows"] == 40


def test_pipes_and_unlabelled_rows(passel, clean):
    expected = passel("predict", "model", "rows").stdout
    bare = "".join(line.split(" ", 1)[1] for line in clean.splitlines(keepends=True))
    piped = passel(
        "predict", "model", "-", "-o", "out", "--json", input=gzip.compress(bare.encode())
    )
    assert Path("out").read_text() == expected
    assert "accuracy" not in json.loads(piped.stdout)
    piped_model = passel("predict", "-", "rows", input=Path("model").read_bytes())
    assert piped_model.stdout.decode() == expected


def test_stdin_is_read_from_where_it_stands(passel, clean):
    with Path("rows").open("rb", buffering=0) as rows:
        rows.seek(clean.index("\n") + 1)
        rest = passel("predict", "model", "-", stdin=rows).stdout
    assert rest.split() == passel("predict", "model", "rows").stdout.split()[1:]


def test_another_coding_of_the_labels_gives_a_warning_and_no_score(passel, clean):
    Path("recoded").write_text(("\n" + clean).replace("\n-1 ", "\n0 "))
    result = passel("predict", "model", "recoded", "-o", "out", "--json", "--quiet")
    assert result.returncode == 0
    assert json.loads(result.stdout)["accuracy"] is None
    assert result.stderr.startswith("recoded:2: warning: the model has no label 0")


def test_a_bad_line_leaves_the_old_output(passel, clean):
    Path("bad").write_text(clean * 10000 + "1 2:x\n")
    Path("out").write_text("old")
    result = passel("predict", "model", "bad", "-o", "out")
    assert (result.returncode, Path("out").read_text()) == (1, "old")
    assert result.stderr.startswith("bad:400001: ")
    assert {path.name for path in Path().iterdir()} == {"bad", "model", "out", "rows"}


def test_a_killed_run_leaves_nothing(passel_binary, clean):
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("this file system has no unnamed files")
    command = [passel_binary, "predict", "model", "-", "-o", "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(clean.encode() * 10000)  # more than a pipe holds
        process.kill()
    assert {path.name for path in Path().iterdir()} == {"model", "rows"}


def test_memory_does_not_grow_with_the_stream(passel_binary, clean):
    def peak_kilobytes(megabytes):
        command = [passel_binary, "predict", "model", "-", "-o", os.devnull, "--threads", "2"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            for _ in range(megabytes):
                process.stdin.write(b"1:0.5 2:0.25 11:0.125 400:1 500:1\n" * 30000)
            status = Path(f"/proc/{process.pid}/status").read_text()
        assert process.returncode == 0
        return int(status.split("VmHWM:")[1].split()[0])

    assert peak_kilobytes(150) < peak_kilobytes(30) + 10000


def test_a_failed_write_is_reported(passel, clean):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    Path("rows").write_text(clean * 100)
    result = passel("predict", "model", "rows", "-o", "out", preexec_fn=limit_files)
    assert (result.returncode, result.stderr) == (1, "passel: cannot write out: File too large\n")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "predict model rows -o rows",
        "predict model rows -o ./model",
        "predict model rows -o link",
        "export model -o model",
        "export model --format xml",
        "predict - -",
        "predict model rows --json -o -",
        "predict model rows --json --probabilities",
    ],
)
def test_wrong_usage_touches_nothing(passel, clean, arguments):
    Path("link").symlink_to("rows")
    model = Path("model").read_bytes()
    result = passel(*arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert (Path("rows").read_text(), Path("model").read_bytes()) == (clean, model)


def test_swapped_operands_are_named(passel, clean):
    result = passel("predict", "rows", "model")
    assert result.returncode == 1
    assert result.stderr == "rows: not a Passel model, nor one of LIBLINEAR's\n"


def test_a_stored_model_exports_to_stdout_or_a_file(passel):
    table = passel("export", FIXTURE, "--format", "tsv").stdout
    assert table.startswith("feature\t-2\t0\t100000\nintercept\t0.5\t-0.25\t0\n0\t0.1\t")
    assert passel("export", FIXTURE, "-o", "table").stdout == ""
    assert Path("table").read_text() == table
