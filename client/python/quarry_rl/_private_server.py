"""A quarryd that lives as long as its client."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path

from quarry_rl.errors import UnavailableError

_NOT_INSTALLED = (
    "there is no quarryd on PATH to start. Build it with `./dev build` in Quarry's repository and "
    "add build/bin to PATH; or run `quarryd` on any Linux machine or in a container, and pass its "
    'address: quarry_rl.connect("HOST:50051")'
)
_LONGEST_SOCKET_PATH = 100


class PrivateServer:
    def __init__(self, data_dir: str | os.PathLike[str] | None) -> None:
        program = shutil.which("quarryd")
        if program is None:
            raise UnavailableError(_NOT_INSTALLED)
        folder = Path(tempfile.mkdtemp(prefix="quarry-"))
        socket = folder / "socket"
        unix = sys.platform != "win32" and len(bytes(socket)) <= _LONGEST_SOCKET_PATH
        command = [program, "--listen", f"unix:{socket}" if unix else "127.0.0.1:0"]
        command += ["--metrics-listen", "off", "--web-listen", "off", "--exit-with-stdin"]
        command += ["--data-dir", os.fspath(data_dir or folder / "data")]
        with open(folder / "log", "wb") as log:
            # In a session of its own, it outlives a Ctrl-C, after which the user can still save.
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        self.stop = weakref.finalize(self, _stop, process, folder, os.getpid())
        assert process.stdout is not None
        ready = process.stdout.readline()
        if not ready:
            reason = (folder / "log").read_text(errors="replace").strip()
            self.stop()
            raise UnavailableError(f"{program} did not start: {reason}")
        self.address: str = json.loads(ready)["listen"]
        self._process = process

    @property
    def running(self) -> bool:
        return self._process.poll() is None


def _stop(process: subprocess.Popen[bytes], folder: Path, owner: int) -> None:
    if os.getpid() != owner:
        return
    # Closing its stdin is not enough while a forked child holds the pipe too.
    process.terminate()
    process.communicate()
    shutil.rmtree(folder, ignore_errors=True)
