"""Runs a command under one fault, and judges how it ended."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scenarios import COMMANDS, RANKS

OLD = b"the old file\n"
SECONDS_TO_HANG = 120
NUMBER = re.compile(rb"-?\d[\d.]*(e[-+]?\d+)?")
MODEL_MAGIC_BYTES = 8
QUIET_RUN = {
    "OMP_WAIT_POLICY": "passive",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "UCX_MEM_EVENTS": "no",
    "HWLOC_PLUGINS_PATH": "",  # or the copy that setenv keeps would pass for a leak
}


@dataclass
class Ending:
    status: int
    stdout: bytes
    stderr: str
    files: dict
    log: list


def outline(text):
    """What is left of a report or a table without its numbers, of which some are times."""
    return b" ".join(NUMBER.sub(b"0", text).split())


class Scenario:
    """A command, and what it gives when nothing fails. `root` holds the inputs' folder."""

    def __init__(self, name, build, root, mpi=None, rank=0):
        self.name, self.build, self.root, self.mpi, self.rank = name, build, root, mpi, rank
        self.words = (RANKS if mpi else COMMANDS)[name].split()
        self.old_state = root / "in" / f"{name}.state"
        self.clean = None
        with self.folder() as folder:
            self.clean = self.run(folder)
        assert self.clean.status == 0, f"{name}: {self.clean.stderr}"

    @contextmanager
    def folder(self):
        """A working folder with an old file for each output, and any checkpoint to resume."""
        with tempfile.TemporaryDirectory(dir=self.root) as name:
            for output in self.clean.files.keys() - {"state"} if self.clean else ():
                Path(name, output).write_bytes(OLD)
            if self.old_state.exists():
                shutil.copy(self.old_state, Path(name, "state"))
            yield Path(name)

    def command(self, prefix):
        if not self.mpi:
            return [*prefix, self.build / "passel", *self.words]
        ranks = [["-n", "1", self.mpi / "passel-mpi", *self.words] for _ in range(2)]
        ranks[self.rank][2:2] = prefix
        return [(self.mpi / "mpiexec").readlink(), *ranks[0], ":", *ranks[1]]

    def run(self, folder, prefix=(), stdout=subprocess.PIPE, **fault):
        """`fault` holds the settings of inject.h, as in kind="io"."""
        log = folder.with_suffix(".log")
        settings = [f"FAULT_{name.upper()}={value}" for name, value in fault.items()]
        preload = f"LD_PRELOAD={self.build}/tests/faults/libinject.so"
        prefix = ["env", preload, f"FAULT_LOG={log}", *settings] if fault else prefix
        pipes = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": subprocess.PIPE}
        environment = os.environ | QUIET_RUN
        with subprocess.Popen(self.command(prefix), cwd=folder, env=environment, **pipes) as child:
            try:
                output, errors = child.communicate(timeout=SECONDS_TO_HANG)
            except subprocess.TimeoutExpired:
                child.terminate() if self.mpi else child.kill()
                output, errors = b"", b"it hangs"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        return Ending(
            child.returncode, output or b"", errors.decode(errors="replace"), files, lines
        )

    def calls(self, kind, **fault):
        """The call sites of that kind, in the order of a run."""
        with self.folder() as folder:
            ending = self.run(folder, kind=kind, at=0, **fault)
        assert not self.complaint(ending, "^$"), f"{self.name}: {self.complaint(ending, '^$')}"
        return [line for line in ending.log if line.startswith("call")]

    def resumes(self, state):
        with self.folder() as folder:
            (folder / "state").write_bytes(state)
            return self.run(folder).files["model"] == self.clean.files["model"]

    def is_whole(self, name, content):
        clean = self.clean.files[name]
        if name == "state":
            return self.resumes(content)
        if name == "model" and "--deterministic" not in self.words:
            inspect = [self.build / "passel", "inspect", "-"]
            loads = subprocess.run(inspect, input=content, capture_output=True).returncode == 0
            return loads and content[:MODEL_MAGIC_BYTES] == clean[:MODEL_MAGIC_BYTES]
        if name == "trace" or name.endswith(".csv"):
            return outline(content) == outline(clean)
        return content == clean

    def damage(self, ending):
        for name in self.clean.files:
            content = ending.files.get(name)
            if name == "state" and content is None and not self.old_state.exists():
                continue
            kept = content == OLD and ending.status != 0
            if content is None or not (kept or self.is_whole(name, content)):
                return f"{name} is neither the old file nor the whole new one"
        return None

    def complaint(self, ending, cause):
        """What is wrong with an ending, if anything. `cause` is a pattern for its message."""
        if ending.status not in (0, 1):
            return f"exit status {ending.status}: {ending.stderr[-300:]!r}"
        if ending.status == 1 and not re.search(f"^passel: .*({cause})", ending.stderr, re.M):
            return f"the message does not give the cause: {ending.stderr[-300:]!r}"
        if ending.status == 0 and outline(ending.stdout) != outline(self.clean.stdout):
            return f"exit status 0 with other output: {ending.stdout[-300:]}"
        if litter := ending.files.keys() - self.clean.files.keys():
            return f"it leaves {litter}"
        leaks = [line for line in ending.log if line.startswith("leaked") and not self.mpi]
        return leaks[0] if leaks else self.damage(ending)

    def complaint_after_kill(self, folder, ending, **fault):
        """The files are whole, and the next run tidies up."""
        if ending.status not in (0, -signal.SIGKILL):
            return f"exit status {ending.status}"
        if self.damage(ending) or ending.files.keys() <= self.clean.files.keys():
            return self.damage(ending)
        if "nfs" not in fault and " rename " not in ending.log[0]:
            return "it leaves a file behind"
        # An empty file is left alone for a minute, since its writer may be about to lock it.
        for name in ending.files:
            os.utime(folder / name, (0, 0))
        return self.complaint(self.run(folder, **fault | {"at": -1}), "^$")
