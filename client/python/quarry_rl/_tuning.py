"""Two settings of the process that stepping needs to be quick. Neither changes any result."""

import contextlib
import os
from collections.abc import Iterator

import grpc
import numpy as np

_GRPC_SETTINGS = {
    "GRPC_EXPERIMENTS": "-event_engine_client",
    # While the caller is busy elsewhere, this is how often the server's pings are answered.
    "GRPC_CLIENT_CHANNEL_BACKUP_POLL_INTERVAL_MS": "200",
    # A server that stops is dealt with here, and needs no line on stderr.
    "GRPC_VERBOSITY": "ERROR",
}
# A release that does not know the experiment would log an error.
_LAST_RELEASE_CHECKED = (1, 86)
# glibc adapts to blocks of up to 32 MiB.
_LARGEST_BLOCK = 31 << 20


@contextlib.contextmanager
def callers_read_their_sockets() -> Iterator[None]:
    """If gRPC starts inside this block, no thread of its own stands between a socket and a caller.

    Variables that the user has set, even to nothing, are left alone.
    """
    release = tuple(map(int, grpc.__version__.split(".")[:2]))
    unset = _GRPC_SETTINGS.keys() - os.environ.keys() if release <= _LAST_RELEASE_CHECKED else set()
    os.environ.update({name: _GRPC_SETTINGS[name] for name in unset})
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)


def keep_freed_memory(message_bytes: int) -> None:
    """Stop glibc from returning each step's buffers to the kernel, only to fault them in again.

    It keeps as much as twice the largest block that it has seen freed.
    """
    np.empty(min(8 * message_bytes, _LARGEST_BLOCK), np.uint8)
