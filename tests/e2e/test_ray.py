"""A comparison on a Ray cluster of two nodes. The checks are in on_ray_cluster.py."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# Ray gets a network with only loopback, and every process of its ends with the script.
APART = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
LOOPBACK_UP = ["sh", "-c", 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', "sh"]
SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",
    "RAY_gcs_server_port_wait_time_s": "10",
    # Despite its name, on any system this stops Ray from seeking its address by a route outside.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


@pytest.mark.timeout(300)
def test_a_comparison_equals_one_servers_whatever_is_lost(repository, tmp_path):
    if subprocess.run([*APART, "true"]).returncode:
        pytest.skip("this user may not make a network namespace")
    script = Path(__file__).with_name("on_ray_cluster.py")
    paths = f"{os.environ['PYTHONPATH']}{os.pathsep}{repository / 'tests/support'}"
    # Ray keeps a token in the home folder.
    env = os.environ | SETTINGS | {"HOME": str(tmp_path), "PYTHONPATH": paths}
    # Now and then Ray's own control store never comes up. Only that is tried again.
    for _ in range(6):
        done = subprocess.run([*APART, *LOOPBACK_UP, sys.executable, script], env=env)
        if done.returncode != os.EX_TEMPFAIL:
            break
    assert done.returncode == 0
