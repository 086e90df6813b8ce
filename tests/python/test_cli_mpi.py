"""`passel-mpi train` beside `passel train`, on every MPI that the build found."""

import gzip
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from close_values import exact_objective, make, write_exactly
from linear import weights_of
from sklearn.datasets import load_svmlight_file

ROOT = Path(__file__).resolve().parents[2]
INPUTS = ROOT / "tests" / "inputs"
BUILD = Path(os.environ.get("PASSEL_BINARY") or ROOT / "build" / "passel").resolve().parent
MPIS = sorted(path.parent for path in BUILD.glob("tests/mpi/*/passel-mpi"))
ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_orte_execute_quiet": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMP_WAIT_POLICY": "passive",
}

pytestmark = pytest.mark.skipif(not MPIS, reason="no MPI is installed")
on_every_mpi = pytest.mark.parametrize("mpi", MPIS, ids=lambda folder: folder.name)


@pytest.fixture
def mpi():
    return MPIS[0]


@pytest.fixture
def model(tmp_path):
    return tmp_path / "fit.model"


def command(mpi, ranks, *arguments):
    launcher = (mpi / "mpiexec").readlink()
    return [str(word) for word in (launcher, "-n", ranks, mpi / "passel-mpi", *arguments)]


def finish(words):
    pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    return subprocess.run(words, env=ENVIRONMENT, timeout=120, errors="replace", **pipes)


@pytest.fixture
def run(mpi, model):
    return lambda ranks, data, *options: finish(
        command(mpi, ranks, "train", data, "-o", model, *options)
    )


@pytest.fixture
def train(run):
    def train_on(ranks, data, *options):
        done = run(ranks, data, "--json", *options)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return train_on


@pytest.fixture
def matches_one_process(passel, train, tmp_path):
    """Each run's proven interval for the optimum must meet the other's."""

    def check(ranks, data, *options, across=(), converged=True):
        done = passel("train", data, "-o", tmp_path / "lone.model", "--json", *options)
        lone, joint = json.loads(done.stdout), train(ranks, data, *options, *across)
        for field in ("rows", "features", "nonzeros", "classes"):
            assert joint[field] == lone[field]
        assert (joint["ranks"], joint["converged"]) == (ranks, converged)
        assert joint["objective"] * (1 - joint["gap"]) <= lone["objective"]
        assert lone["objective"] * (1 - lone["gap"]) <= joint["objective"]
        return joint

    return check


def text_rows(count, features=3000, classes=2, spacing=1):
    """Sorted by label, with a few features in most rows and most features in few."""
    rng = random.Random(count)
    rows = []
    for _ in range(count):
        held = sorted({int(features ** rng.random()) for _ in range(25)})
        score = sum((index * 7919 % 13 - 6) for index in held) + rng.gauss(0, 8)
        pairs = " ".join(f"{index * spacing}:{rng.randint(1, 8) / 16}" for index in held)
        rows.append((score, pairs))
    rows.sort()
    return [f"{k * classes // count} {pairs}\n" for k, (_, pairs) in enumerate(rows)]


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    path = tmp_path_factory.mktemp("mpi") / "sorted.svm"
    path.write_text("".join(text_rows(3000)))
    return path


def write_list(folder, parts):
    for name, rows in parts.items():
        data = "".join(rows).encode()
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    (folder / "list").write_text("# parts\r\n\r\n" + "\r\n".join(parts))
    return folder / "list"


@on_every_mpi
def test_the_written_model_has_the_reported_objective(passel, matches_one_process, text, model):
    report = matches_one_process(3, text, "--tol", "1e-8", "--rule", "dual")
    table = passel("export", model, "--format", "tsv").stdout.splitlines()[1:]
    rows, labels = load_svmlight_file(str(text), zero_based=True)
    weights = np.zeros(rows.shape[1])
    for index, weight in map(str.split, table[1:]):
        weights[int(index)] = float(weight)
    margins = (2 * labels - 1) * (rows @ weights + float(table[0].split()[1]))
    objective = np.logaddexp(0, -margins).sum() + weights @ weights / 2
    assert report["objective"] == pytest.approx(objective, rel=1e-12)
    # Without lent rows these shards, two of them of one class, take hundreds of epochs.
    assert report["epochs"] < 80
    a_third = (8 * report["nonzeros"] + 24 * report["rows"]) / 3
    assert report["borrowed_bytes"] == pytest.approx(a_third, rel=0.1)


@pytest.mark.parametrize(
    ("options", "across"),
    [
        ("--rule newton", "--all-reduce ring --threads 2"),
        ("--rule dual --loss hinge --class-weight balanced", "--all-reduce psr --rounds 2"),
        ("--rule dual --loss squared", "--all-reduce dense --threads 3"),
        ("--rule dual --class-weight 0:3", "--exchange sampled --threads 2"),
        ("--rule dual", "--schedule hot-cold --threads 2 --replicas 1"),
        ("--l1-ratio 1 --tol 1e-8", "--all-reduce psr"),
        ("--l1-ratio 0.5 --loss squared", "--threads 2"),
        ("--rule dual --tol 1e-6", "--exchange neighbours --graph ring --degree 1 --threads 2"),
        ("--rule dual", "--exchange groups"),
        ("--tol 1e-2", "--method dsm"),
        ("--tol 1e-2", "--method lms"),
        ("--tol 1e-2", "--method cyclades-hot --threads 2"),
    ],
)
def test_rules_and_exchanges_reach_the_optimum(matches_one_process, text, options, across):
    matches_one_process(3, text, *options.split(), across=across.split())


@pytest.mark.parametrize("name", ["ok-two-rows.svm", "ok-timestamp.svm", "ok-long-line.svm"])
def test_awkward_files_divide(matches_one_process, name):
    matches_one_process(4, INPUTS / name, "--tol", "1e-9")


@pytest.mark.parametrize("rule", ["dual", "newton"])
def test_listed_files_may_be_empty_compressed_or_of_one_class(
    passel, matches_one_process, tmp_path, rule
):
    rows = text_rows(600, classes=3, spacing=10**12)
    ones = ["0 5:1 7:1\n"] * 3
    parts = {"a": ones, "b.gz": rows[:200], "c": [], "d": rows[200:]}
    listed = write_list(tmp_path, parts)
    (tmp_path / "weights").write_text("".join(f"{k % 5}\n" for k in range(603)))
    options = ("--row-weights", tmp_path / "weights", "--rule", rule)
    joint = matches_one_process(4, listed, "--list", *options)
    (tmp_path / "whole").write_text("".join(ones + rows))
    whole = passel("train", tmp_path / "whole", "-o", tmp_path / "m", "--json", *options)
    assert joint["objective"] == pytest.approx(json.loads(whole.stdout)["objective"], rel=2e-4)


def test_a_warm_start_a_test_set_and_a_trace(passel, train, text, tmp_path):
    passel("train", text, "-o", tmp_path / "first", "--tol", "1e-10")
    trace = tmp_path / "trace.csv"
    report = train(2, text, "--init", tmp_path / "first", "--test", text, "--trace", trace, "-q")
    assert report["epochs"] == 1
    header, row = (line.split(",") for line in trace.read_text().splitlines())
    traced = dict(zip(header, map(float, row), strict=True))
    assert traced["test_accuracy"] > 0.8
    assert 0 < traced["exchanged_bytes"] <= report["exchanged_bytes"]


def test_exchanged_bytes_count_each_all_reduce(train, text):
    options = ("--method", "sgd", "--epochs", 1, "--tol", 1e-9, "--all-reduce", "dense", "--rounds")
    few, many = train(3, text, *options, 1), train(3, text, *options, 11)
    a_round = 2 * (3 - 1) * few["features"] * 4
    assert (many["exchanged_bytes"] - few["exchanged_bytes"]) / 10 == pytest.approx(a_round, 0.03)


def test_a_time_limit_ends_every_rank(train, text):
    assert not train(3, text, "--method", "sgd", "--tol", 1e-14, "--max-seconds", 0.05)["converged"]


def test_deterministic_runs_give_the_same_bytes_on_every_mpi(text, model):
    models = set()
    for mpi in (MPIS[0], MPIS[-1]):
        options = ("--deterministic", "--threads", 2, "--rule", "dual")
        assert finish(command(mpi, 3, "train", text, "-o", model, *options)).returncode == 0
        models.add(model.read_bytes())
    assert len(models) == 1


@on_every_mpi
def test_the_first_bad_line_is_named_once(run, text, tmp_path, model):
    lines = text.read_text().splitlines()
    lines[5], lines[1700], lines[2900] = "# a comment", "1 3:x", "1 4"
    (tmp_path / "bad.svm").write_text("\n".join(lines))
    model.write_text("precious")
    done = run(3, tmp_path / "bad.svm")
    assert (done.returncode, done.stdout, model.read_text()) == (1, "", "precious")
    assert done.stderr.startswith(f"{tmp_path / 'bad.svm'}:1701: ")
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize("name", ["bad-empty.svm", "bad-single-class.svm", "bad-nul-bytes.svm"])
def test_bad_files_are_refused_as_in_one_process(passel, run, model, name):
    done, lone = run(3, INPUTS / name), passel("train", INPUTS / name, "-o", model)
    assert (done.returncode, done.stderr) == (1, lone.stderr)


def test_ranks_divide_a_converted_file_and_a_set_of_files(
    passel, run, matches_one_process, tmp_path
):
    rows = text_rows(600)
    rows = [f"{row[:-1]} 9000:{1700000000 + k % 7}\n" for k, row in enumerate(rows)]
    write_list(tmp_path, {"a": rows[:50], "b.gz": rows[50:99], "c": rows[99:], "whole": rows})
    a, b, c, whole = (tmp_path / name for name in ("a", "b.gz", "c", "whole"))
    (tmp_path / "weights").write_text("".join(f"{k % 5}\n" for k in range(600)))
    for text in (c, whole):
        text.write_bytes(passel("convert", text, "-o", "-", input=b"").stdout)
    alone = matches_one_process(3, whole, "--row-weights", tmp_path / "weights")
    words = ("train", a, b, c, "-o", "/dev/null", "--json", "--row-weights", tmp_path / "weights")
    joint = json.loads(finish(command(MPIS[0], 3, *words)).stdout)
    assert joint["objective"] == pytest.approx(alone["objective"], rel=2e-4)
    whole.write_bytes(whole.read_bytes()[:-1])
    assert run(3, whole).stderr.startswith(f"{whole}: the converted data is truncated")


def test_a_bad_list_or_listed_file_is_named(passel, run, tmp_path, model):
    listed = write_list(tmp_path, {"a": ["1 1:1\n"], "b.gz": ["0 1:1\n", "0 1:\n"]})
    assert run(2, listed, "--list").stderr.startswith(f"{tmp_path / 'b.gz'}:2: ")
    done = passel("train", listed, "--list", "-o", tmp_path / "a")
    assert (done.returncode, (tmp_path / "a").read_text()) == (2, "1 1:1\n")
    (tmp_path / "b.gz").unlink()
    assert run(2, listed, "--list").stderr.startswith(f"{listed}:4: cannot read ")
    assert not model.exists()


@pytest.mark.parametrize(
    ("data", "options", "status", "words"),
    [
        (INPUTS / "same-gzip.svm.gz", [], 2, "is compressed"),
        ("/dev/null", [], 2, "is a stream"),
        ("-", [], 2, "stdin"),
        (INPUTS / "clean.svm", ["--bogus"], 2, "--bogus"),
        (INPUTS / "clean.svm", ["--method", "hogwild++"], 2, "token"),
        (INPUTS / "clean.svm", ["--trace", "/no/such/folder"], 1, "/no/such"),
    ],
)
def test_refusals_come_once(run, model, data, options, status, words):
    done = run(2, data, *options)
    assert (done.returncode, done.stderr.count(words), model.exists()) == (status, 1, False)


@pytest.mark.skipif(len(MPIS) < 2, reason="only one MPI is installed")
def test_the_launcher_of_another_mpi_is_refused(model):
    words = command(MPIS[0], 2, "train", INPUTS / "clean.svm", "-o", model)
    done = finish([(MPIS[1] / "mpiexec").readlink(), *words[1:]])
    assert (done.returncode, model.exists()) == (2, False)
    assert "cannot see each other" in done.stderr


def running_ranks(binary, model):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_text().split("\0")
            ticks = sum(map(int, (process / "stat").read_text().split(")")[-1].split()[11:13]))
        except (OSError, ValueError):
            continue
        if words[0] == str(binary) and str(model) in words:
            found.append((int(process.name), ticks / os.sysconf("SC_CLK_TCK")))
    return found


@on_every_mpi
def test_a_killed_rank_ends_the_job_and_spares_the_old_model(mpi, text, model):
    model.write_text("precious")
    endless = ("--method", "sgd", "--tol", 1e-15, "--max-seconds", 100)
    words = command(mpi, 2, "train", text, "-o", model, *endless)
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(words, env=ENVIRONMENT, **quiet) as job:
        ranks = []
        while job.poll() is None and sum(seconds > 0.3 for _, seconds in ranks) < 2:
            time.sleep(0.05)
            ranks = running_ranks(mpi / "passel-mpi", model)
        os.kill(max(ranks)[0], signal.SIGKILL)
        assert job.wait(timeout=60) != 0
    assert model.read_text() == "precious"
    assert [path.name for path in model.parent.iterdir()] == [model.name]


def test_the_plain_command_links_no_mpi(passel_binary):
    assert "libmpi" not in finish(["ldd", passel_binary]).stdout
    assert "libmpi" in finish(["ldd", MPIS[0] / "passel-mpi"]).stdout


@pytest.mark.parametrize("mpi", [folder for folder in MPIS if folder.name == "openmpi"])
def test_only_a_binding_that_the_user_asks_for_leaves_cores_idle(mpi, model, passel):
    arguments = ("train", INPUTS / "same-zstd.svm.zst", "-o", model, "--json")
    launcher, *rest = command(mpi, 1, *arguments)
    threads = [
        json.loads(finish([launcher, *binding, *rest]).stdout)["threads"]
        for binding in ([], ["--bind-to", "core"])
    ]
    assert threads == [json.loads(passel(*arguments).stdout)["threads"], 1]


@pytest.mark.parametrize(("case", "l1_ratio"), [("milliseconds", 0), ("start-end-some", 1)])
def test_ranks_agree_on_close_values(matches_one_process, passel, model, tmp_path, case, l1_ratio):
    x, y = make(case, rows=300)
    order = np.argsort(x[:, 1])  # so that the ranks see unlike values, or none
    data = write_exactly(tmp_path / "rows.svm", x[order], y[order])
    joint = matches_one_process(3, data, "--l1-ratio", l1_ratio)
    objective = exact_objective(x, y, weights_of(passel, model, x.shape[1]), l1_ratio=l1_ratio)
    assert joint["objective"] == pytest.approx(objective, rel=1e-10)


def train_saving(train, model, ranks, data, *options):
    return train(ranks, data, "--checkpoint", model.with_name("saved"), *options)


@pytest.mark.parametrize("options", [(), ("--method", "admm", "--tol", 1e-3)])
def test_the_ranks_resume_exactly(train, text, model, options):
    options = ("--deterministic", "--threads", 1, *(options or ("--rule", "dual")))
    whole = train(2, text, *options)
    expected = model.read_bytes()
    train_saving(train, model, 2, text, *options, "--epochs", 3)
    resumed = train_saving(train, model, 2, text, *options)
    assert whole["epochs"] > 3
    assert resumed["passes"] < whole["passes"]
    assert model.read_bytes() == expected


def test_ranks_with_unlike_kernels_resume_together(mpi, text, model):
    """As on hosts with unlike processors."""
    rank = ["train", text, "-o", model, "--rule", "dual", "--threads", 1, "--json"]
    rank += ["--checkpoint", model.with_name("saved"), "--epochs"]
    for epochs in (2, 4):
        second = command(mpi, 1, *rank, epochs, "--kernels", "portable")[1:]
        done = finish([*command(mpi, 1, *rank, epochs), ":", *second])
        assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["checkpoint"]["resumed"]


def test_lent_rows_resume_their_rests(train, text, model):
    options = ("--deterministic", "--threads", 1, "--rule", "dual", "-c", 100)
    assert train(2, text, *options)["epochs"] > 12
    expected = model.read_bytes()
    train_saving(train, model, 2, text, *options, "--epochs", 11)
    train_saving(train, model, 2, text, *options)
    assert model.read_bytes() == expected


@on_every_mpi
def test_a_signal_to_one_rank_saves_for_any_number_of_them(mpi, train, text, model):
    saved = model.with_name("saved")
    options = ("--rule", "dual", "--threads", 1, "--tol", 1e-7)
    slowly = ("--checkpoint", saved, "--delay", 0.05, "--rounds", 1)
    words = command(mpi, 2, "train", text, "-o", model, *options, *slowly)
    pipes = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, env=ENVIRONMENT, **pipes) as job:
        while job.poll() is None and not saved.exists():
            time.sleep(0.01)
        os.kill(max(running_ranks(mpi / "passel-mpi", model))[0], signal.SIGTERM)
        assert job.wait(timeout=60) == 143
        assert job.stderr.read().count("stopped by SIGTERM; the same command resumes") == 1
    assert [path.name for path in model.parent.iterdir()] == [saved.name]
    resumed = train_saving(train, model, 3, text, *options, "--rounds", 1)
    assert resumed["converged"]
    assert resumed["checkpoint"]["earlier_passes"] > 0
