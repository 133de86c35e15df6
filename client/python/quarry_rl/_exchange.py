"""A bidirectional gRPC stream that sends and receives on the calling thread.

grpcio's public streams pass each message through two more threads, which costs more than the rest
of a step. This drives the layer beneath them, as its blocking unary calls do, and is the only
module that touches that layer.
"""

import os
from collections.abc import Sequence
from typing import Any

import grpc
from grpc._cython import cygrpc  # type: ignore[attr-defined]

from quarry_rl import errors

_core: Any = cygrpc
_Send = _core.SendMessageOperation
_Receive = _core.ReceiveMessageOperation
_OPENED, _ENDED, _ANSWERED = "opened", "ended", "answered"


class Exchange:
    """One call, on which each request gets one response."""

    _call: Any = None

    def __init__(
        self, channel: grpc.Channel, path: str, metadata: Sequence[tuple[str, str]] = ()
    ) -> None:
        self._process = os.getpid()
        self._status: errors.QuarryError | None = None
        # Batches that the core has yet to hand back.
        self._due = 3
        self._call = channel._channel.segregated_call(  # type: ignore[attr-defined]
            _core.PropagationConstants.GRPC_PROPAGATE_DEFAULTS,
            path.encode(),
            None,
            None,
            metadata,
            None,
            (
                ((_core.SendInitialMetadataOperation(metadata, 0),), _OPENED),
                ((_core.ReceiveInitialMetadataOperation(0),), _OPENED),
                ((_core.ReceiveStatusOnClientOperation(0),), _ENDED),
            ),
        )

    def ask(self, request: bytes) -> bytes:
        """Send a message and wait for the next. Any exception leaves the call closed."""
        receive = _Receive(0)
        if self._call.operate((_Send(request, 0), receive), _ANSWERED):
            self._due += 1
            while self._next_event() is not _ANSWERED:
                pass
            response: bytes | None = receive.message()
            if response is not None:
                return response
        while self._due:
            self._next_event()
        raise self._status or errors.UnavailableError("the stream is closed")

    def close(self) -> None:
        if self._call is not None and self._due and self._process == os.getpid():
            self._call.cancel(_core.StatusCode.cancelled, "closed by the client")
            while self._due:
                self._next_event()

    __del__ = close

    def _next_event(self) -> object:
        # If the wait is interrupted, as by Ctrl-C, the core drops the call and all that is due.
        due, self._due = self._due, 0
        event = self._call.next_event()
        self._due = due - 1
        if event.tag is _ENDED:
            status = event.batch_operations[0]
            self._status = errors.from_status(
                status.code(), status.details() or "the server ended the stream"
            )
        return event.tag
