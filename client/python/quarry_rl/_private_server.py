"""A quarryd that lives as long as its client."""

import json
import os
import shutil
import subprocess
import tempfile
import weakref
from pathlib import Path

from quarry_rl.errors import UnavailableError

_NOT_INSTALLED = (
    "there is no quarryd on PATH to start. Build it with `./dev build` in Quarry's repository and "
    "add build/bin to PATH; or run `quarryd` on any Linux machine or in a container, and pass its "
    'address: quarry_rl.connect("HOST:50051")'
)
# The path of a Unix socket may have only about a hundred bytes.
_LONGEST_TEMPORARY_FOLDER = 80
# These would have it demand credentials, which are a standing server's.
_SECURITY = ("QUARRY_SECURE", "QUARRY_TLS_", "QUARRY_ADMIN_TOKEN_FILE", "QUARRY_MONITOR_DIR")


class PrivateServer:
    def __init__(self, data_dir: str | os.PathLike[str] | None) -> None:
        program = shutil.which("quarryd")
        if program is None:
            raise UnavailableError(_NOT_INSTALLED)
        fits = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMPORARY_FOLDER
        folder = Path(tempfile.mkdtemp(prefix="quarry-", dir=None if fits else "/tmp"))
        variables = {k: v for k, v in os.environ.items() if not k.startswith(_SECURITY)}
        command = [program, "--listen", f"unix:{folder}/socket"]
        command += ["--metrics-listen", "off", "--web-listen", "off", "--exit-with-stdin"]
        command += ["--data-dir", os.fspath(data_dir or folder / "data")]
        with open(folder / "log", "wb") as log:
            # In a session of its own, it outlives a Ctrl-C, after which the user can still save.
            process = subprocess.Popen(
                command,
                env=variables,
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
