"""A selection of the faults that `make faults` injects, and limits that the kernel sets."""

import json
import lzma
import os
import select
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

import pytest
from campaign import CAUSES, MEBIBYTE, Campaign, limit, run_python, run_trials
from scenarios import COMMANDS, make_inputs
from trial import OLD, Scenario


@pytest.fixture(scope="module")
def root(passel_binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    make_inputs(folder / "in", passel_binary)
    return folder


@pytest.fixture
def scenario(passel_binary, root):
    return lambda name, *ranks: Scenario(name, passel_binary.parent, root, *ranks)


def check(trials, least):
    count, complaints = run_trials(trials)
    assert not complaints
    assert count >= least


def test_allocations_fail_cleanly(scenario):
    campaign = Campaign(repeats=1)
    for name, stride in {"train": 3, "long-trace": 1, "mini-batch": 4, "design-saved": 4}.items():
        check(list(campaign.memory(scenario(name)))[::stride], least=5)


@pytest.mark.parametrize("kind", ["io", "kill", "disk"])
def test_a_failed_or_killed_save_keeps_the_old_file(scenario, kind):
    check(getattr(Campaign(repeats=1), kind)(scenario("predict")), least=6)


def test_no_cap_on_memory_hangs(scenario):
    check(Campaign(repeats=1).cap(scenario("newton")), least=4)


def test_a_cap_with_room_for_two_buffers_is_enough(scenario):
    """OpenBLAS would take one for each CPU as it loads, and one for each thread that calls it."""
    refused, complaint = limit(scenario("newton"), "data", 340 * MEBIBYTE, CAUSES["memory"])
    assert (refused, complaint) == (False, None)


def test_python_raises_memory_error(passel_binary, root):
    count, complaints = run_python(passel_binary.parent, root, stride=23)
    assert not complaints
    assert count > 50


def test_one_rank_without_memory_ends_them_all(scenario, passel_binary):
    for program in passel_binary.parent.glob("tests/mpi/mpich/passel-mpi"):
        trials = list(Campaign(repeats=1).memory(scenario("ranks", program.parent, 1)))
        check(trials[:: len(trials) // 3], least=3)


def test_a_control_groups_limit_is_foretold(passel_binary):
    if " cgroup" not in Path("/proc/self/mountinfo").read_text():
        pytest.skip("no control groups are mounted")
    preload = str(passel_binary.parent / "tests" / "faults" / "libinject.so")
    environment = os.environ | {"LD_PRELOAD": preload, "FAULT_LIMIT": "20000000"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([passel_binary, "inspect", "-"], env=environment, **pipes) as child:
        child.stdin.write(b"1 1:2 2:3 3:4 4:5\n-1 1:2\n" * 1_000_000)
        warned = select.select([child.stderr], [], [], 60)[0]
        child.kill()
        assert warned
        assert b"17 of the 20 MB" in child.stderr.readline()


def test_a_cut_design_is_refused(passel, root):
    whole = (root / "in" / "ring.json").read_text().rstrip()
    for size in (*range(0, len(whole), len(whole) // 20), len(whole) - 1):
        done = passel("design", "--design", "-", input=whole[:size])
        assert (done.returncode, done.stderr[:6]) == (1, "stdin:")


def test_any_skippable_frame_may_start_zstd_data(passel, root):
    packed = (root / "in" / "small.zst").read_bytes()
    skipped = bytes.fromhex("5f2a4d18 02000000 abcd")
    reports = [passel("inspect", "-", "--json", input=head + packed) for head in (b"", skipped)]
    assert json.loads(reports[0].stdout)["nonzeros"] == json.loads(reports[1].stdout)["nonzeros"]


def test_xz_data_whose_check_cannot_be_made_is_refused(passel):
    """liblzma would skip a check that it does not know. Types 1 and 2 both have four bytes."""
    packed = bytearray(lzma.compress(b"1 1:1\n-1 2:1\n", check=lzma.CHECK_CRC32))
    packed[7] = packed[-3] = 2
    packed[8:12] = zlib.crc32(packed[6:8]).to_bytes(4, "little")
    packed[-12:-8] = zlib.crc32(packed[-8:-2]).to_bytes(4, "little")
    done = passel("inspect", "-", input=bytes(packed))
    assert done.returncode == 1
    assert b"a newer library" in done.stderr


def test_the_judge_sees_damage(scenario):
    run = scenario("train")
    with run.folder() as folder:
        ending = run.run(folder)
    assert run.complaint(ending, "") is None
    for files in ({"model": OLD}, {"model": ending.files["model"][:-1]}, {"stray": b""}, {}):
        ending.files = files
        assert run.complaint(ending, "")


def test_a_job_outlives_the_reader_of_its_messages(passel, root, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    data = root / "in" / "two.svm"
    done = passel("train", data, "--test", data, "-o", tmp_path / "model", stderr=writing)
    os.close(writing)
    assert done.returncode == 0
    assert passel("inspect", tmp_path / "model").returncode == 0


def test_training_goes_on_without_further_threads(scenario, passel_binary, root):
    """The limit does not bind root, so root runs the command as nobody, in a folder of its own."""
    with tempfile.TemporaryDirectory() as name:
        shutil.copytree(root / "in", Path(name, "in"))
        shutil.copy(passel_binary, name)
        for folder in (Path(name), Path(name, "in")):
            folder.chmod(0o777)
        words = ["prlimit", "--nproc=1", "../passel", *COMMANDS["train"].split()]
        user = None if os.getuid() else 65534
        done = subprocess.run(words, cwd=Path(name, "in"), user=user, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        assert json.loads(done.stdout)["converged"]
        assert Path(name, "in", "model").read_bytes() == scenario("train").clean.files["model"]


def test_a_stack_that_cannot_be_had_costs_only_threads(passel, root, tmp_path):
    environment = os.environ | {"OMP_STACKSIZE": "1000000 G"}
    done = passel("train", root / "in" / "two.svm", "-o", tmp_path / "m", "-q", env=environment)
    assert (done.returncode, done.stderr) == (0, "")
