"""Two settings of the process that stepping needs to be quick. Neither changes any result."""

import contextlib
import os
from collections.abc import Iterator

import grpc
import numpy as np

_EXPERIMENTS = "GRPC_EXPERIMENTS"
# A release that does not know the experiment would log an error.
_LAST_RELEASE_CHECKED = (1, 86)
# glibc adapts to blocks of up to 32 MiB.
_LARGEST_BLOCK = 31 << 20


@contextlib.contextmanager
def callers_read_their_sockets() -> Iterator[None]:
    """If gRPC starts inside this block, no thread of its own stands between a socket and a caller.

    The user's own GRPC_EXPERIMENTS, even an empty one, is left alone.
    """
    release = tuple(map(int, grpc.__version__.split(".")[:2]))
    if _EXPERIMENTS in os.environ or release > _LAST_RELEASE_CHECKED:
        yield
        return
    os.environ[_EXPERIMENTS] = "-event_engine_client"
    try:
        yield
    finally:
        os.environ.pop(_EXPERIMENTS, None)


def keep_freed_memory(message_bytes: int) -> None:
    """Stop glibc from returning each step's buffers to the kernel, only to fault them in again.

    It keeps as much as twice the largest block that it has seen freed.
    """
    np.empty(min(8 * message_bytes, _LARGEST_BLOCK), np.uint8)
