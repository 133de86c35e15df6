"""Compiles proto/quarry into the two files behind `quarry_rl.messages`.

Every package build runs this as a hook. To import the package straight from a checkout, run it as
a script, and again whenever a proto changes.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = Path(__file__).resolve().parent / "quarry_rl"
PROTOS = PACKAGE.parent.parent.parent / "proto"
OUTPUTS = ("messages.binpb", "messages.pyi")


def generate(folder: Path) -> None:
    """Write the descriptors, and one type stub for all of their messages."""
    sources = sorted(path.relative_to(PROTOS) for path in PROTOS.glob("quarry/**/*.proto"))
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name)
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "--include_imports", "-I."]
        outputs = [f"--descriptor_set_out={scratch / OUTPUTS[0]}", f"--pyi_out={scratch}"]
        subprocess.run([*protoc, *outputs, *map(Path.as_posix, sources)], cwd=PROTOS, check=True)

        stub = "".join(path.read_text() for path in sorted(scratch.rglob("*.pyi")))
        modules = "|".join(source.stem for source in sources)
        stub = re.sub(rf"(?m)^from quarry.*\n|^DESCRIPTOR: .*\n|\b_(?:{modules})_pb2\.", "", stub)
        (scratch / OUTPUTS[1]).write_text(
            stub + "METHODS: dict[str, _descriptor.MethodDescriptor]\n"
        )
        for output in OUTPUTS:
            (scratch / output).replace(folder / output)


class GenerateMessages(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = Path(tempfile.mkdtemp())
        # A source distribution has no protos beside it, and carries the outputs instead.
        unpacked = (PACKAGE.parent / "PKG-INFO").exists()
        folder = PACKAGE if unpacked or version == "editable" else self._scratch
        if not unpacked:
            generate(folder)
        if version != "editable":
            for output in OUTPUTS:
                build_data["force_include"][str(folder / output)] = f"quarry_rl/{output}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._scratch)


if __name__ == "__main__":
    generate(PACKAGE)
