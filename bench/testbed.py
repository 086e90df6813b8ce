"""Test hosts on this machine: a network namespace each, joined through a switch that delays.

Nothing here has an address or a route outside the namespaces that it makes. It needs root.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from problem import BenchError
from ranks import OPEN_MPI_SETTINGS, ROOT

ENTER = ROOT / "scripts" / "enter-test-host"
NETWORK = "10.77.0"
LINK = "eth0"
SLOW_HOST_RUN_SECONDS = 0.02
# Both MPIs would find that the hosts share memory, and go round the network.
OVER_TCP = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader,tcp",
    "OMPI_MCA_btl_tcp_if_include": LINK,
    "OMPI_MCA_plm_rsh_agent": str(ENTER),
    "OMPI_MCA_plm_rsh_no_tree_spawn": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_rtc": "^hwloc",
    "HYDRA_LAUNCHER": "ssh",
    "HYDRA_LAUNCHER_EXEC": str(ENTER),
    "HYDRA_IFACE": LINK,
    "UCX_TLS": "self,tcp",
    "UCX_NET_DEVICES": LINK,
}


def ip(words: str) -> str:
    done = subprocess.run(["ip", *words.split()], capture_output=True, text=True, check=False)
    if done.returncode:
        raise BenchError(f"ip {words}: {done.stderr.strip()}")
    return done.stdout


def open_processes(namespace: str) -> list[int]:
    """As descriptors, which unlike numbers cannot come to mean another process."""
    found = []
    for number in ip(f"netns pids {namespace}").split():
        with contextlib.suppress(ProcessLookupError):
            found.append(os.pidfd_open(int(number)))
    return found


def signal_all(processes: Sequence[int], number: signal.Signals) -> None:
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(process, number)


@contextlib.contextmanager
def processes_in(namespace: str) -> Iterator[list[int]]:
    processes = open_processes(namespace)
    try:
        yield processes
    finally:
        for process in processes:
            os.close(process)


def remove(namespace: str) -> None:
    with processes_in(namespace) as processes:
        signal_all(processes, signal.SIGKILL)
    ip(f"netns delete {namespace}")


@dataclass(frozen=True)
class Testbed:
    hosts: int
    ranks_per_host: int
    delay_seconds: float
    megabits: int
    slowdown: float  # of the last host
    mpiexec: str
    timeout: float

    @property
    def name(self) -> str:
        return f"passel-{os.getpid()}"

    @property
    def numbers(self) -> range:
        return range(1, self.hosts + 1)

    def plug_in(self, number: int) -> None:
        host, switch, port = f"{self.name}-{number}", f"{self.name}-switch", f"port{number}"
        ip(
            f"-n {host} link add name {LINK} address 02:00:00:00:00:{number:02x} mtu 9000 "
            f"type veth peer name {port} mtu 9000 netns {switch}"
        )
        ip(f"-n {host} address add {NETWORK}.{number}/24 dev {LINK}")
        ip(f"-n {host} link set lo up")
        for namespace, device in ((host, LINK), (switch, port)):
            ip(f"-n {namespace} link set {device} up")
            shaping = f"tbf rate {self.megabits}mbit burst 128k limit 64m"
            ip(f"netns exec {namespace} tc qdisc add dev {device} root {shaping}")

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Whatever ends the block, the namespaces go, with every process in them."""
        script = Path(__file__).with_name("delay_switch.py")
        ports = [f"port{number}" for number in self.numbers]
        with contextlib.ExitStack() as stack:
            for suffix in ("switch", *self.numbers):
                ip(f"netns add {self.name}-{suffix}")
                stack.callback(remove, f"{self.name}-{suffix}")
            for number in self.numbers:
                self.plug_in(number)
            inside = ["ip", "netns", "exec", f"{self.name}-switch", sys.executable, str(script)]
            switch = stack.enter_context(
                subprocess.Popen(
                    [*inside, str(self.delay_seconds), *ports],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,
                )
            )
            if not (switch.stdout and switch.stdout.readline()):
                raise BenchError("the switch did not start")
            yield

    def wire_bytes(self) -> int:
        """All that the hosts have sent so far, with the headers."""
        links = (ip(f"-n {self.name}-{k} -json -stats link show {LINK}") for k in self.numbers)
        return sum(int(json.loads(link)[0]["stats64"]["tx"]["bytes"]) for link in links)

    def hold_back_last_host(self, finished: threading.Event) -> None:
        while self.slowdown > 1 and not finished.is_set():
            with processes_in(f"{self.name}-{self.hosts}") as processes:
                for _ in range(8):
                    signal_all(processes, signal.SIGSTOP)
                    finished.wait((self.slowdown - 1) * SLOW_HOST_RUN_SECONDS)
                    signal_all(processes, signal.SIGCONT)
                    finished.wait(SLOW_HOST_RUN_SECONDS)

    def run(self, *words: object) -> str:
        """Runs an MPI program on all the hosts, and returns its stdout."""
        hosts = ",".join(f"{NETWORK}.{number}:{self.ranks_per_host}" for number in self.numbers)
        launch = [self.mpiexec, "-host", hosts, "-n", self.hosts * self.ranks_per_host, *words]
        named = ["unshare", "--uts", "sh", "-c", 'hostname host1; exec "$@"', "sh"]
        finished = threading.Event()
        brake = threading.Thread(target=self.hold_back_last_host, args=(finished,))
        brake.start()
        try:
            return subprocess.run(
                ["ip", "netns", "exec", f"{self.name}-1", *named, *map(str, launch)],
                env=os.environ | OPEN_MPI_SETTINGS | OVER_TCP | {"PASSEL_TEST_HOSTS": self.name},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                text=True,
                timeout=self.timeout,
                check=True,
            ).stdout
        finally:
            finished.set()
            brake.join()
