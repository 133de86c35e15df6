"""Fixtures for tests that use the real programs. Nothing here touches a default port or folder."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]
PYTHON_CLIENT = ROOT / "client/python"

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--bin-dir", default=ROOT / "build/bin", help="where quarryd and quarry are")


def pytest_configure(config):
    subprocess.run([sys.executable, PYTHON_CLIENT / "generate_messages.py"], check=True)
    for name in [name for name in os.environ if name.startswith("QUARRY_")]:
        del os.environ[name]
    programs = Path(config.getoption("--bin-dir")).resolve()
    os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    os.environ["PYTHONPATH"] = str(PYTHON_CLIENT)


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def repository():
    return ROOT


@pytest.fixture
def quarry(tmp_path):
    """The `quarry` command with no server given, run in `tmp_path`."""
    from processes import Command

    spawned = []
    yield Command(tmp_path, spawned)
    for process in spawned:
        with process:
            process.kill()


@pytest.fixture
def start_server(quarry):
    """start_server(*flags, tcp=False, metrics=False, data_dir=None, env=None) gives a Server."""
    from processes import Server

    with contextlib.ExitStack() as servers:

        def start(*flags, **options):
            server = Server(quarry, *flags, **options)
            servers.callback(server.close)
            return server.start()

        yield start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """One server for a whole file, for many small tests that cannot disturb each other."""
    from processes import Command, Server

    server = Server(Command(tmp_path_factory.mktemp("shared"), []))
    with contextlib.closing(server):
        yield server.start()


@pytest.fixture
def q(server):
    """A `quarry_rl` client of `server`."""
    import quarry_rl

    with quarry_rl.connect(server.address) as client:
        yield client
