"""`passel topology`, against the kernel's view and a reading of the XML that uses no hwloc."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

# Domains, cores and hardware threads that a process may use, from the machines' own description.
SERVERS = {
    "2n-xeon-e5-2650": (2, 16, 32),
    "4n-xeon-gold-6230-snc": (4, 40, 80),
    "4n-arm-128core": (4, 128, 128),
    "4n-ibm-x3950-m2": (4, 96, 96),
    "8n-opteron-6276": (8, 64, 64),
    "8n-opteron-sparse-ids": (8, 48, 48),
    "8n-opteron-6134-restricted": (2, 6, 6),
    "8n-power7": (8, 64, 256),
    "8n-power9-gpu-memory": (2, 8, 32),
    "17n-itanium-cpuless": (16, 128, 128),
    "24n-xeon-e5-4640": (24, 192, 384),
    "64n-itanium": (64, 256, 256),
}
# A made-up machine with interleaved CPUs and sparse node numbers. Node 1 is GPU memory on the CPUs
# of node 9, node 12 has no CPU, and node 3 has its memory and one of its two cores forbidden.
ODD_MACHINE = Path(__file__).parents[1] / "machines" / "odd.xml"


@pytest.fixture
def topology(passel):
    def run(*arguments, **keywords):
        done = passel("topology", "--json", *arguments, **keywords)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


def cpus_of(layout):
    return sorted(cpu for domain in layout["domains"] for cpu in domain["cpus"])


def members(mask):
    bits = int("".join(word.removeprefix("0x").zfill(8) for word in mask.split(",")), 16)
    return {bit for bit in range(bits.bit_length()) if bits >> bit & 1}


def read_xml(path):
    """Each node's usable CPUs, each core's CPUs, and the distance between any two nodes."""
    root = ElementTree.parse(path).getroot()
    allowed = members(root.find("object").get("allowed_cpuset"))
    nodes = {
        int(node.get("os_index")): sorted(members(node.get("cpuset")) & allowed)
        for node in root.iterfind(".//object[@type='NUMANode']")
        if node.get("subtype") != "GPUMemory"
    }
    cores = [members(core.get("cpuset")) for core in root.iterfind(".//object[@type='Core']")]
    order, values = (
        [int(word) for part in root.find("distances2").iter(tag) for word in part.text.split()]
        for tag in ("indexes", "u64values")
    )
    distance = dict(zip([(a, b) for a in order for b in order], values, strict=True))
    return {node: cpus for node, cpus in sorted(nodes.items()) if cpus}, cores, distance


@pytest.mark.parametrize("name", SERVERS)
def test_real_server(topology, shared, name):
    path = shared / "machines" / f"{name}.xml"
    layout = topology("--machine", path)
    nodes, cores, distance = read_xml(path)
    assert (len(layout["domains"]), layout["workers"], len(cpus_of(layout))) == SERVERS[name]
    assert [(domain["node"], domain["cpus"]) for domain in layout["domains"]] == [*nodes.items()]
    assert layout["link_costs"] == [[distance[a, b] for b in nodes] for a in nodes]
    assert len(set(layout["worker_cpus"])) == layout["workers"]
    assert all(len(core.intersection(layout["worker_cpus"])) <= 1 for core in cores)


def test_odd_machine(topology):
    assert topology("--machine", ODD_MACHINE, "--threads", 4) == {
        "domains": [
            {"node": 3, "cpus": [1, 5], "workers": 2},
            {"node": 9, "cpus": [0, 2, 4, 6], "workers": 2},
        ],
        "workers": 4,
        "worker_cpus": [1, 5, 0, 2],
        "replicas": 4,
        "link_costs": [[10, 32], [31, 10]],
        "gigabytes_per_second": None,
    }


def test_text_shows_workers_cpus_and_link_costs(passel):
    lines = [
        line.split() for line in passel("topology", "--machine", ODD_MACHINE).stdout.split("\n")
    ]
    assert ["Workers", "3"] in lines
    assert ["9", "2", "0,2,4,6"] in lines
    assert ["3", "10", "32"] in lines


@pytest.mark.parametrize(
    "setting",
    [{}, {"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "cores"}, {"OMP_NUM_THREADS": "1"}],
    ids=str,
)
def test_this_machine_has_the_cpus_of_the_affinity_mask(topology, setting):
    allowed = sorted(os.sched_getaffinity(0))
    environment = os.environ | setting
    layout = topology(env=environment)
    assert cpus_of(layout) == allowed
    assert layout["workers"] == topology()["workers"]
    narrowed = topology(env=environment, preexec_fn=lambda: os.sched_setaffinity(0, allowed[-1:]))
    assert cpus_of(narrowed) == narrowed["worker_cpus"] == allowed[-1:]


def test_a_cgroup_quota_limits_the_default_workers(passel_binary):
    """Made-up cgroup files stand in for the real ones, in a mount namespace of the test's own."""
    script = """
        points=$(findmnt -rn -t cgroup,cgroup2 -o TARGET) && [ -n "$points" ] || exit 77
        for point in $points; do
            mount -t tmpfs none "$point" && cd "$point" || exit 77
            echo 50000 100000 > cpu.max
            echo 50000 > cpu.cfs_quota_us
            echo 100000 > cpu.cfs_period_us
        done
        exec "$0" topology --json
    """
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("namespaces are not allowed")
    done = subprocess.run([*private, "sh", "-c", script, passel_binary], capture_output=True)
    if done.returncode == 77:
        pytest.skip("no cgroup mount can be covered")
    assert json.loads(done.stdout)["workers"] == 1


def test_hwloc_xmlfile_acts_as_the_machine_option(topology, passel, tmp_path):
    def naming(path):
        return os.environ | {"HWLOC_XMLFILE": str(path)}

    described = topology("--machine", ODD_MACHINE)
    assert topology(env=naming(ODD_MACHINE)) == described
    assert topology("--machine", ODD_MACHINE, env=naming(tmp_path / "absent.xml")) == described
    done = passel("topology", env=naming(tmp_path / "absent.xml"))
    assert done.returncode == 1
    assert "absent.xml: No such file" in done.stderr


@pytest.mark.parametrize(
    "text",
    ["", "1 1:0.5\n", "<html></html>", ODD_MACHINE.read_text()[:1500]],
    ids=["empty", "data", "other XML", "cut short"],
)
def test_bad_xml_is_refused_by_name(passel, tmp_path, text):
    path = tmp_path / "bad.xml"
    path.write_text(text)
    done = passel("topology", "--machine", path)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{path}: not an hwloc topology" in done.stderr


@pytest.mark.parametrize("threads", ["0", "4097", "two"])
def test_a_bad_thread_count_is_wrong_usage(passel, threads):
    done = passel("topology", "--threads", threads)
    assert (done.returncode, done.stdout) == (2, "")
    assert "threads" in done.stderr


def test_measured_costs_are_the_local_rate_over_the_links(topology, passel):
    layout = topology("--measure")
    rates = layout["gigabytes_per_second"]
    assert len(rates) == len(layout["domains"])
    for reader, (row, costs) in enumerate(zip(rates, layout["link_costs"], strict=True)):
        assert min(row) > 0
        assert costs == pytest.approx([10 * row[reader] / rate for rate in row])
    assert "Measured GB/s" in passel("topology", "--measure").stdout


def test_a_measured_design_has_a_node_for_each_working_domain(topology, passel):
    done = passel("design", "--measure", "--quick", "-o", "-")
    working = sum(domain["workers"] > 0 for domain in topology()["domains"])
    assert json.loads(done.stdout)["nodes"] == working


def test_a_described_machine_is_not_measured(passel):
    named = os.environ | {"HWLOC_XMLFILE": str(ODD_MACHINE)}
    for done in (
        passel("topology", "--measure", "--machine", ODD_MACHINE),
        passel("topology", "--measure", env=named),
        passel("design", "--measure", "--machine", ODD_MACHINE, "-o", "-"),
        passel("design", "--measure", "-o", "-", env=named),
    ):
        assert (done.returncode, done.stdout) == (2, "")
        assert "--machine" in done.stderr
