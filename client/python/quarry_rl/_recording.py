"""Writes a transition stream to a file, on a thread of its own. The server lays the text out."""

import threading
from collections.abc import Iterator
from pathlib import Path

from quarry_rl import messages as pb
from quarry_rl._connection import Connection
from quarry_rl.errors import InvalidArgumentError

_FORMATS = {".csv": "FORMAT_CSV", ".jsonl": "FORMAT_JSON_LINES"}


class Recorder:
    def __init__(self, connection: Connection, session: str, path: Path) -> None:
        if path.suffix.lower() not in _FORMATS:
            raise InvalidArgumentError(f"{path} must end in {' or '.join(_FORMATS)}")
        self._connection = connection
        self._request = pb.WriteRecordingRequest(
            format=_FORMATS[path.suffix.lower()], session=session
        )
        self._path = path
        self._moved = threading.Condition()
        # The step that the file has reached; None once nothing more will be written.
        self._reached: int | None = -1
        self.error: Exception | None = None

    def start(self, responses: Iterator[pb.WatchTransitionsResponse]) -> threading.Thread:
        """Returns once the watch is in place."""
        thread = threading.Thread(target=self._write, args=(responses,), daemon=True)
        thread.start()
        self.await_step(0)
        return thread

    def await_step(self, step_number: int) -> None:
        with self._moved:
            self._moved.wait_for(lambda: self._reached is None or self._reached >= step_number)
        if self.error:
            raise self.error

    def _write(self, responses: Iterator[pb.WatchTransitionsResponse]) -> None:
        try:
            header = self._lay_out(pb.Transitions()).header
            with open(self._path, "wb") as file:
                file.write(header)
                for response in responses:
                    if response.transitions.count:
                        file.write(self._lay_out(response.transitions).rows)
                        file.flush()
                    self._advance(response.next_step_number)
        except Exception as error:
            self.error = error
        finally:
            self._advance(None)

    def _lay_out(self, transitions: pb.Transitions) -> pb.WriteRecordingResponse:
        self._request.transitions.CopyFrom(transitions)
        return self._connection.call("WriteRecording", self._request, pb.WriteRecordingResponse)

    def _advance(self, step_number: int | None) -> None:
        with self._moved:
            self._reached = step_number
            self._moved.notify_all()
