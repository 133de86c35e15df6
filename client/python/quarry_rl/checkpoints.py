"""Checkpoints between a server and local files."""

import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path

from quarry_rl import messages as pb
from quarry_rl._connection import Connection

FilePath = str | os.PathLike[str]

_CHUNK_BYTES = 1 << 20


def write_atomically(path: FilePath, chunks: Iterable[bytes]) -> Path:
    """Replace the file only once all of the new one is on disk."""
    target = Path(path)
    if target.is_dir():
        raise IsADirectoryError(f"{target} is a folder; name a file")
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    try:
        with open(partial, "xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return target


class Checkpoints:
    """The checkpoints that a server holds: `Client.checkpoints`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def list(self, session: str = "") -> list[pb.Checkpoint]:
        """Those of one session, or all."""
        request = pb.ListCheckpointsRequest(session=session, page_size=1000)
        pages = self._connection.pages("ListCheckpoints", request, pb.ListCheckpointsResponse)
        return [checkpoint for page in pages for checkpoint in page.checkpoints]

    def download(self, name: str, path: FilePath) -> Path:
        request = pb.DownloadCheckpointRequest(name=name)

        def attempt() -> Path:
            parts = self._connection.stream(
                "DownloadCheckpoint", request, pb.DownloadCheckpointResponse
            )
            return write_atomically(path, (part.chunk for part in parts))

        return self._connection.persist(attempt)

    def upload(self, path: FilePath, id: str = "") -> pb.Checkpoint:
        """Copy a file, or the last checkpoint in a run's folder, to the server."""
        if Path(path).is_dir():
            path = Path(path, "checkpoint.quarry")

        def attempt() -> pb.Checkpoint:
            with open(path, "rb") as file:

                def parts() -> Iterator[pb.UploadCheckpointRequest]:
                    yield pb.UploadCheckpointRequest(id=id, chunk=file.read(_CHUNK_BYTES))
                    while chunk := file.read(_CHUNK_BYTES):
                        yield pb.UploadCheckpointRequest(chunk=chunk)

                return self._connection.call_once("UploadCheckpoint", parts(), pb.Checkpoint)

        return self._connection.persist(attempt)

    def delete(self, name: str) -> None:
        request = pb.DeleteCheckpointRequest(name=name)
        self._connection.delete("DeleteCheckpoint", request, pb.DeleteCheckpointResponse)
