"""What test_ray.py runs in namespaces of its own."""

import contextlib
import os
import signal
import socket
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
import quarry_rl
import ray
from processes import wait_until
from ray.cluster_utils import Cluster

STUDY = {"env": "CartPole-v1", "learners": ["q-learning", "cmac"], "seeds": 4, "steps": 100_000}
NODE = {
    "node_ip_address": "127.0.0.1",
    "num_cpus": 1,
    # On finding a TPU, Ray would ask a cloud's metadata address about it.
    "resources": {"TPU": 0},
    "no_monitor": True,
    "include_log_monitor": False,
}
RUN, QUARRYD = "ray::_make_run", "--exit-with-stdin"


def below(pid, title):
    """The processes under `pid` whose command line has `title`."""
    try:
        tasks = Path(f"/proc/{pid}/task").iterdir()
        children = [
            int(child) for task in tasks for child in (task / "children").read_text().split()
        ]
        found = [pid] if title in Path(f"/proc/{pid}/cmdline").read_text() else []
    except (FileNotFoundError, ProcessLookupError):
        return []
    return found + [match for child in children for match in below(child, title)]


def on_node(node, title):
    return below(node.all_processes["raylet"][0].process.pid, title)


def results(comparison):
    for run in comparison.runs:
        run.ClearField("seconds")
    return comparison.runs


def kill(node, title):
    (process,) = wait_until(lambda: on_node(node, title))
    os.kill(process, signal.SIGKILL)


def freeze_servers(nodes):
    """Stops each node's quarryd as it appears, so that a fault is sure to hit a run in progress."""
    servers = {}

    def all_frozen():
        for node in nodes:
            if found := on_node(node, QUARRYD):
                (servers[node],) = found
                os.kill(servers[node], signal.SIGSTOP)
        return len(servers) == len(nodes) and all(on_node(node, RUN) for node in nodes)

    wait_until(all_frozen, seconds=100)
    return servers.values()


def check(q, cluster, folder):
    with pytest.raises(quarry_rl.UnavailableError, match=r"ray\.init"):
        q.compare(**STUDY, on_ray=True)
    assert not ray.is_initialized()

    expected = results(q.compare(**STUDY))
    assert len({run.digest for run in expected}) == len(expected) == 8
    os.environ["TMPDIR"] = folder
    try:
        head, worker = cluster.add_node(**NODE), cluster.add_node(**NODE)
    except Exception:
        traceback.print_exc()
        sys.exit(os.EX_TEMPFAIL)
    assert "dashboard" not in head.all_processes
    ray.init(cluster.address)

    faults = [
        lambda: kill(worker, RUN),
        lambda: kill(worker, QUARRYD),
        lambda: cluster.remove_node(worker, allow_graceful=False),
    ]
    threads = ThreadPoolExecutor(1)
    for fault in faults:
        comparison = threads.submit(q.compare, **STUDY, on_ray=True)
        servers = freeze_servers([head, worker])
        fault()
        for server in servers:
            with contextlib.suppress(ProcessLookupError):
                os.kill(server, signal.SIGCONT)
        assert results(comparison.result()) == expected
        # Only this process's own is left.
        wait_until(lambda: len(below(os.getpid(), QUARRYD)) == 1)
    # The lost node could not remove its server's folder.
    assert len(list(Path(folder).glob("quarry-*"))) == 1


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this through test_ray.py"
    # Ray's dashboard process asks the clouds' metadata addresses where it runs, even with the
    # dashboard and the usage statistics off. Tasks do not need it.
    mock.patch("ray._private.node.Node.start_api_server").start()
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        cluster = Cluster()
        stack.callback(cluster.shutdown)
        stack.callback(ray.shutdown)
        check(stack.enter_context(quarry_rl.connect()), cluster, folder)


main()
