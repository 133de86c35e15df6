"""The examples that users copy, run as they stand."""

import re
import shutil
import subprocess
import sys

import pytest


def number_after(words, text):
    return float(re.search(rf"(?m){words}(-?[\d.]+)", text)[1])


@pytest.fixture
def run_python(repository, tmp_path):
    def run(name):
        script = repository / "client/examples/python" / name
        return subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)

    return run


def test_many_copies(run_python):
    assert 50 < number_after("^", run_python("many_copies.py")) < 500


def test_own_environment(run_python):
    output = run_python("own_environment.py")
    assert "pump when low and high: 2 0" in output
    assert number_after("mean return ", output) > -2


def test_hosted_training(run_python, tmp_path):
    output = run_python("hosted_training.py")
    assert output.startswith("step    50:")
    assert number_after("mean return ", output) > -150
    assert (tmp_path / "mountain-car.quarry").exists()


def test_node(repository, tmp_path, server):
    for folder in ("proto", "client/examples/node"):
        shutil.copytree(repository / folder, tmp_path / folder, symlinks=True)
    example = tmp_path / "client/examples/node"
    install = ["npm", "ci", "--ignore-scripts", "--no-audit", "--prefer-offline"]
    subprocess.run(install, cwd=example, check=True)
    output = subprocess.check_output(["node", "balance.js", server.address], cwd=example, text=True)
    assert output == "64 poles fell 0 times in 500 steps\n"
