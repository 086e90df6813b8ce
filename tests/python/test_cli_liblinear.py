"""Models to and from LIBLINEAR's format, against its own commands from liblinear-tools."""

import gzip
import subprocess
from pathlib import Path

import numpy as np
import pytest
from linear import WIDTH, report, succeed, weights_of, write, write_problem

SAMPLE = "solver_type L2R_LR\nnr_class 2\nlabel 0 1\nnr_feature 2\nbias 2\nw\n0.5 \n0 \n-1.25 \n"


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def liblinear(command, *arguments):
    words = [f"liblinear-{command}", "-q", *map(str, arguments)]
    subprocess.run(words, check=True, capture_output=True, timeout=60)


def write_rows(labels):
    """Training rows whose labels first appear in this order. The test rows have features beyond
    them, and one has none, which is a tie without an intercept."""
    x, y = write_problem("rows", labels)
    y[: len(labels)] = labels
    write("rows", x, y)
    x, y = write_problem("test", labels, seed=1, width=WIDTH + 2)
    x[0] = 0
    write("test", x, y)


def assert_predictions_agree(passel, ours, theirs, probabilities):
    liblinear("predict", "test", theirs, "expected")
    succeed(passel, "predict", ours, "test", "-o", "found")
    np.testing.assert_allclose(np.loadtxt("found"), np.loadtxt("expected"), rtol=0, atol=1e-12)
    if not probabilities:
        return
    liblinear("predict", "-b", 1, "test", theirs, "expected")
    succeed(passel, "predict", ours, "test", "-o", "found", "--probabilities")
    order = np.argsort(np.loadtxt("expected", dtype=str)[0, 1:].astype(int))
    expected = np.loadtxt("expected", skiprows=1)[:, 1:][:, order]
    np.testing.assert_allclose(np.loadtxt("found")[:, 1:], expected, rtol=1e-5)


@pytest.mark.parametrize("intercept", [[], ["--no-intercept"]])
@pytest.mark.parametrize(
    ("loss", "l1_ratio", "labels", "solver"),
    [
        ("logistic", 0, (0, 1), "L2R_LR"),
        ("logistic", 0.5, (7, -3, 2), "L2R_LR"),
        ("logistic", 1, (1, -1), "L1R_LR"),
        ("hinge", 0, (2, 1), "L2R_L1LOSS_SVC_DUAL"),
        ("hinge", 0, (3, 1, 4, 2), "L2R_L1LOSS_SVC_DUAL"),
        ("squared-hinge", 0, (-1, 1), "L2R_L2LOSS_SVC"),
        ("squared-hinge", 1, (1, 2, 3), "L1R_L2LOSS_SVC"),
        ("squared", 0, (), "L2R_L2LOSS_SVR"),
        ("squared", 1, (), "L2R_L2LOSS_SVR"),
    ],
)
def test_liblinear_predicts_from_an_export(passel, loss, l1_ratio, labels, solver, intercept):
    write_rows(labels)
    options = ("--loss", loss, "--l1-ratio", l1_ratio, "-c", 0.05, *intercept)
    succeed(passel, "train", "rows", "-o", "model", *options)
    succeed(passel, "export", "model", "--format", "liblinear", "-o", "exported")
    assert Path("exported").read_text().startswith(f"solver_type {solver}\n")
    assert_predictions_agree(passel, "model", "exported", loss == "logistic")
    assert passel("export", "exported").stdout == passel("export", "model").stdout


@pytest.mark.parametrize(
    ("labels", "bias"),
    [
        ((0, 1), -1),
        ((1, 0), -1),
        ((-1, 1), 1),
        ((2, 5), 2.5),
        ((7, -3, 2), -1),
        ((3, 1, 4, 2), 0.5),
    ],
)
@pytest.mark.parametrize("solver", range(8))
def test_passel_predicts_from_a_liblinear_classifier(passel, solver, labels, bias):
    write_rows(labels)
    liblinear("train", "-s", solver, "-B", bias, "-c", 0.05, "rows", "model")
    assert_predictions_agree(passel, "model", "model", solver in (0, 6, 7))


@pytest.mark.parametrize(("solver", "bias"), [(11, -1), (11, 0), (12, 1), (13, 3)])
def test_passel_predicts_from_a_liblinear_regression(passel, solver, bias):
    write_rows(())
    liblinear("train", "-s", solver, "-B", bias, "rows", "model")
    assert_predictions_agree(passel, "model", "model", probabilities=False)


def test_a_one_class_model_gives_1_above_rho(passel):
    text = "solver_type ONECLASS_SVM\nnr_class 2\nnr_feature 1\nbias -1\nrho 1\nw\n2 \n"
    Path("model").write_text(text)
    assert (
        succeed(passel, "predict", "model", "-", input="1:1\n1:.5\n1:0\n").stdout == "1\n-1\n-1\n"
    )


def test_the_manuals_flags_give_liblinears_weights(passel):
    write_rows((1, -1))
    for theirs, ours in {
        "-s 0 -w1 3": "--class-weight 1:3",
        "-s 2": "--loss squared-hinge",
        "-s 3": "--loss hinge",
        "-s 5": "--loss squared-hinge --l1-ratio 1",
        "-s 6": "--l1-ratio 1",
        "-s 11 -p 0": "--loss squared",
    }.items():
        liblinear("train", *theirs.split(), "-c", 0.05, "-e", 1e-7, "rows", "theirs")
        options = (*ours.split(), "-c", 0.05, "--no-intercept", "--tol", 1e-8)
        succeed(passel, "train", "rows", "-o", "ours", *options)
        found, expected = (weights_of(passel, name)[0] for name in ("ours", "theirs"))
        np.testing.assert_allclose(found, expected, atol=2e-3, err_msg=theirs)


def test_init_and_inspect_read_the_format(passel):
    write_rows((0, 1))
    liblinear("train", "-s", 0, "-e", 1e-8, "rows", "start")
    options = ("train", "rows", "-o", "model", "--no-intercept", "--epochs", 1, "--rule", "newton")
    assert report(passel, *options, "--init", "start")["converged"]
    assert not report(passel, *options)["converged"]
    windows = gzip.compress(SAMPLE.replace("\n", "\r\n").encode("utf-8-sig"))
    found = report(passel, "inspect", "-", input=windows)
    assert (found["liblinear_solver"], found["c"], found["gap"]) == ("L2R_LR", None, None)
    assert (found["intercepts"], found["features"], found["sparsity"]) == ([2.5], 2, 0.5)
    assert found["largest_weights"] == [{"feature": 1, "weight": -0.5, "label": 1}]


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("1 0:1\n-1 1:1\n", "index 0 has a weight"),
        ("1 1:1\n-1 2147483647:1\n", "counts them in 32 bits"),
        ("1 1:1\n2 2:1\n3 1000000000:1\n", "counts them in 32 bits"),
        ("1 1:1\n-1 1000000000:1\n", "more than 2^28 zeros"),
        ("0.5 1:1\n1 2:1\n", "the label 0.5 is not a whole number"),
        ("0 1:1\n2147483648 2:1\n", "the label 2147483648 is not a whole number of 32 bits"),
    ],
)
def test_a_model_that_the_format_cannot_hold_is_refused(passel, rows, reason):
    succeed(passel, "train", "-", "-o", "model", input=rows)
    Path("out").write_text("old")
    done = passel("export", "model", "--format", "liblinear", "-o", "out")
    assert (done.returncode, Path("out").read_text()) == (1, "old")
    assert reason in done.stderr


def test_a_model_without_weights_is_exported(passel):
    write_rows((0, 1))
    succeed(passel, "train", "rows", "-o", "model", "--l1-ratio", 1, "-c", 1e-6)
    succeed(passel, "export", "model", "--format", "liblinear", "-o", "exported")
    assert "nr_feature 0\n" in Path("exported").read_text()
    assert_predictions_agree(passel, "model", "exported", probabilities=True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("L2R_LR", "RBF", "m:1: unknown solver_type 'RBF'"),
        ("nr_class 2", "nr_class 1", "m:2: nr_class must be a whole number from 2"),
        ("label 0 1", "label 0", "m:3: the line has too few numbers"),
        ("label 0 1", "label 1 1", "m:3: the label 1 is listed twice"),
        ("label 0 1\n", "", "m:3: a LIBLINEAR model has 'label' here, not 'nr_feature'"),
        ("nr_feature 2", "nr_feature 2000000000", "m:9: the LIBLINEAR model was cut short"),
        ("nr_feature 2", "nr_feature 1", "m:9: more lines of weights than the 2"),
        ("0.5 ", "0,5 ", "m:7: '0,5' is not a finite number"),
        ("0.5 ", "nan ", "m:7: 'nan' is not a finite number"),
        ("0.5 ", "0.5 1 ", "m:7: the line should end before '1'"),
    ],
)
def test_a_bad_file_is_refused_at_its_line(passel, old, new, message):
    Path("m").write_text(SAMPLE.replace(old, new))
    done = passel("export", "m")
    assert (done.returncode, done.stderr[: len(message)]) == (1, message)


def test_every_cut_is_refused(passel):
    for size in range(len(SAMPLE) - 1):
        assert passel("export", "-", input=SAMPLE[:size]).returncode == 1, size
