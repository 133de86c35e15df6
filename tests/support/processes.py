"""Real quarryd and quarry processes, for tests. tests/conftest.py offers them as fixtures."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import grpc
from quarry_rl._stubs import Stubs


def wait_until(condition, seconds=30.0):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} seconds"
        time.sleep(0.02)
    return value


class Command:
    """The `quarry` command. Arguments may be paths or numbers, and `env` adds variables."""

    def __init__(self, folder, spawned, *leading):
        self._folder = folder
        self._spawned = spawned
        self._leading = leading

    def against(self, address):
        return Command(self._folder, self._spawned, "--server", address)

    def spawn(self, *arguments, env=None, **options):
        """Start it, with text pipes. It is killed when the test ends."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            ["quarry", *self._leading, *map(str, arguments)],
            env=os.environ | (env or {}),
            **pipes | {"cwd": self._folder, "text": True} | options,
        )
        self._spawned.append(process)
        return process

    def __call__(self, *arguments, check=True, **options):
        """Run it to the end. Unless `check` is false, it must succeed."""
        process = self.spawn(*arguments, **options)
        stdout, stderr = process.communicate()
        assert not check or process.returncode == 0, f"exit {process.returncode}: {stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, *arguments, **options):
        """Run it with --json, and return the one object that it prints."""
        return json.loads(self(*arguments, "--json", **options).stdout)

    def error(self, *arguments, **options):
        """Run it, expecting a failure that is not a crash, and return its message."""
        result = self(*arguments, check=False, **options)
        assert result.returncode > 0, f"exit {result.returncode}: {result.stdout}{result.stderr}"
        return result.stderr


class Server:
    """A quarryd with its own folder and address, which it keeps across restarts.

    `address` is for clients, `rpc` has every call as a plain gRPC stub, and `quarry` is the
    command aimed at it.
    """

    def __init__(self, command, *flags, tcp=False, metrics=False, data_dir=None, env=None):
        # Not under pytest's folder: the path of a Unix socket must be short.
        self.folder = Path(tempfile.mkdtemp(prefix="quarry-test-"))
        self.data_dir = Path(data_dir or self.folder / "data")
        self.address = "127.0.0.1:0" if tcp else f"unix:{self.folder}/socket"
        self.metrics_address = "127.0.0.1:0" if metrics else "off"
        self.flags = [str(flag) for flag in flags]
        self.env = env or {}
        self.process = None
        self.channel = None
        self._command = command

    def start(self):
        defaults = {
            "--listen": self.address,
            "--metrics-listen": self.metrics_address,
            "--web-listen": "off",
            "--data-dir": str(self.data_dir),
        }
        flags = [word for pair in defaults.items() if pair[0] not in self.flags for word in pair]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                ["quarryd", *flags, "--exit-with-stdin", *self.flags],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | self.env,
            )
        line = self.process.stdout.readline()
        assert line, f"quarryd did not start (exit {self.process.wait()}):\n{self.log()}"
        self.ready = json.loads(line)
        self.address = self.ready["listen"]
        self.metrics_address = self.ready.get("metrics_listen") or "off"
        self.channel = grpc.insecure_channel(
            self.address,
            [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)],
        )
        self.rpc = Stubs(self.channel)
        self.quarry = self._command.against(self.address)
        return self

    def stop(self, how=signal.SIGTERM):
        """Send a signal, wait for the process to end, and return its exit code."""
        self.process.send_signal(how)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()
            self.process.communicate()
            self.process = None
            if self.channel:
                self.channel.close()

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self, crash=False):
        if self.process:
            self.stop(signal.SIGKILL if crash else signal.SIGTERM)
        return self.start()

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def scrape(self):
        """The text of /metrics. Needs `metrics=True`."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.metrics_address}/metrics", timeout=10) as response:
            return response.read().decode()

    def close(self):
        """Stop it if it runs. A server that crashed unnoticed, or does so now, fails the test."""
        noticed = self.process is None or self.process.returncode is not None
        code = self.stop() if self.process else 0
        log = self.log()
        print(log)
        shutil.rmtree(self.folder)
        assert noticed or code == 0, f"quarryd ended with {code}:\n{log}"
