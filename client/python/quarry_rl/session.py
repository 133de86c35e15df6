"""A session on a server: steering it, watching it and saving it."""

import contextlib
import secrets
from collections.abc import Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm.auto import tqdm

from quarry_rl import messages as pb
from quarry_rl._arguments import count, seed_from
from quarry_rl._config import Options, environment_options, target_message
from quarry_rl._connection import Connection, Stop, link_lost
from quarry_rl._recording import Recorder
from quarry_rl._tuning import keep_freed_memory
from quarry_rl.checkpoints import Checkpoints, FilePath
from quarry_rl.errors import NotFoundError, QuarryError
from quarry_rl.plots import Plots
from quarry_rl.policy import Policy
from quarry_rl.rendering import paint
from quarry_rl.scores import Score
from quarry_rl.spaces import seat_codecs
from quarry_rl.transitions import Transitions, unpack_transitions

# About the most that the server puts in one message of transitions.
_STREAM_MESSAGE_BYTES = 1 << 20


def progress_bar(show: bool | None, label: str, total: int | None) -> "tqdm[Any]":
    """Unless told, it shows in a terminal or a notebook, and not in a log."""
    disable = None if show is None else not show
    return tqdm(desc=label, total=total, unit="step", unit_scale=True, disable=disable)


def show_return(bar: "tqdm[Any]", progress: pb.Progress) -> None:
    if progress.recent.episodes:
        bar.set_postfix_str(f"return {progress.recent.mean_return:.4g}", refresh=False)


class Session:
    """A handle on a session. The session itself lives on the server, and outlasts this."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self.name = name

    def __repr__(self) -> str:
        return f"Session({self.name!r})"

    def describe(self) -> pb.Session:
        """Its config, spaces and progress."""
        return self._connection.call("GetSession", pb.GetSessionRequest(name=self.name), pb.Session)

    def progress(self) -> pb.Progress:
        return self.describe().progress

    def pause(self) -> pb.Progress:
        request = pb.PauseSessionRequest(name=self.name)
        return self._connection.call("PauseSession", request, pb.Session).progress

    def resume(
        self, *, steps: int | None = None, episodes: int | None = None, until_solved: bool = False
    ) -> pb.Progress:
        """Let it run on, to a new target if one is given. Counts are totals since it began."""
        target = target_message(steps, episodes, until_solved)
        request = pb.ResumeSessionRequest(name=self.name, target=target)
        session = self._connection.call_unless_lost("ResumeSession", request, pb.Session)
        if session is not None:
            return session.progress
        try:
            return self._connection.call("ResumeSession", request, pb.Session).progress
        except QuarryError as error:
            # The first call may have got through, and the session has since finished.
            if target is not None or link_lost(error):
                raise
            if (progress := self.progress()).state != pb.Progress.STATE_FINISHED:
                raise
            return progress

    def wait(self, *, progress: bool | None = None) -> pb.Progress:
        """Return when it has reached its target, or raise the reason why it failed."""
        latest = pb.Progress()
        with progress_bar(progress, self.name, None) as bar:
            for report in self.metrics():
                latest = report.progress
                bar.total = latest.target.steps or None
                show_return(bar, latest)
                bar.update(latest.steps - bar.n)
        if latest.state != pb.Progress.STATE_FINISHED:
            raise QuarryError(f"session {self.name} did not finish: {latest.error or 'deleted'}")
        return latest

    def evaluate(
        self, episodes: int = 100, *, seed: int | None = None, env_options: Options | None = None
    ) -> Score:
        """Greedy episodes in its hosted environment. Training is not changed by them."""
        env = self.describe().config.env if env_options else ""
        options, files = environment_options(self._connection, env, env_options)
        config = pb.EvaluationConfig(
            episodes=count(episodes, "episodes"),
            seed=None if seed is None else seed_from(seed),
            env_options=options,
            env_files=files,
        )
        request = pb.EvaluateSessionRequest(name=self.name, config=config)
        return Score.from_message(self._connection.call("EvaluateSession", request, pb.Score))

    def render(self, copy: int = 0) -> NDArray[np.uint8]:
        request = pb.DrawSessionRequest(name=self.name, copy=copy)
        return paint(self._connection.call("DrawSession", request, pb.Scene))

    def metrics(self, interval: float = 0.1) -> Iterator[pb.WatchMetricsResponse]:
        """Its progress, and each point of its learning curve once, until it stops for good."""
        request = pb.WatchMetricsRequest(name=self.name, interval_seconds=interval)
        seen = -1
        for report in self._connection.follow("WatchMetrics", request, pb.WatchMetricsResponse):
            # After a lost link, the curve comes again from its start.
            del report.curve[: sum(point.steps <= seen for point in report.curve)]
            if report.curve:
                seen = report.curve[-1].steps
            yield report

    def transitions(
        self, seat: str | None = None, *, sampled: bool = False
    ) -> Iterator[Transitions]:
        """A seat's transitions from now on, in read-only batches, until the session finishes.

        None is lost or repeated, even across a lost link: the session waits for a slow reader. A
        `sampled` stream skips instead. The watch is in place when this returns.
        """
        session = self.describe()
        index = find_seat(session, seat)
        codecs = seat_codecs(session, session.spec.seats[index])
        info_names = [column.name for column in session.spec.info]
        request = pb.WatchTransitionsRequest(name=self.name, sampled=sampled)
        keep_freed_memory(_STREAM_MESSAGE_BYTES)
        responses = self._watch(request, in_place=True)
        next(responses, None)
        return (
            unpack_transitions(response, index, codecs, info_names)
            for response in responses
            if response.transitions.count
        )

    @contextlib.contextmanager
    def recording(self, path: FilePath) -> Iterator[None]:
        """Write every transition made inside the `with` block to a .csv or .jsonl file."""
        recorder, stop = Recorder(self._connection, self.name, Path(path)), Stop()
        thread = recorder.start(self._watch(pb.WatchTransitionsRequest(name=self.name), stop=stop))
        try:
            yield
        finally:
            try:
                recorder.await_step(self.progress().step_number)
            finally:
                stop.set()
                thread.join()

    def policy(self, seat: str | None = None) -> Policy:
        """The rules and exports of a seat's learner; by default, of the first."""
        return Policy(self._connection, self.name, seat)

    def teach(self, path: FilePath, seat: str = "", *, recorded_seat: str = "") -> int:
        """Have a seat's learner learn from a recorded file. Returns its count of transitions."""
        request = pb.ReadRecordingRequest(
            session=self.name,
            seat=seat,
            content=Path(path).read_bytes(),
            recorded_seat=recorded_seat,
        )
        lessons = self._connection.call("ReadRecording", request, pb.ReadRecordingResponse).lessons
        return give_lessons(self._connection, self.name, seat, lessons)

    def plot(
        self,
        x: str = "",
        y: str = "",
        *,
        at: Mapping[str, float] | None = None,
        seat: str = "",
        history: bool = True,
    ) -> Plots:
        """Pictures over the dimensions `x` and `y`, with the others held `at` these values."""
        options = pb.PlotOptions(x=x, y=y, at=at, seat=seat, skip_history=not history)
        request = pb.PlotCheckpointRequest(checkpoint=f"sessions/{self.name}", options=options)
        response = self._connection.call("PlotCheckpoint", request, pb.PlotCheckpointResponse)
        return Plots(response.plots, response.html)

    def checkpoint(self, id: str = "") -> pb.Checkpoint:
        """Have the server keep a checkpoint. When this returns, it would survive a power cut."""
        request = pb.SaveCheckpointRequest(session=self.name, id=id)
        self._connection.disposable.discard(self.name)
        self.describe()  # Waits for the link, since the save cannot be repeated.
        return self._connection.call_once("SaveCheckpoint", request, pb.Checkpoint)

    def save(self, path: FilePath) -> Path:
        """Write it, as it stands, to a local file."""
        return Checkpoints(self._connection).download(f"sessions/{self.name}", path)

    def delete(self) -> None:
        """Delete it and its checkpoints."""
        request = pb.DeleteSessionRequest(name=self.name)
        self._connection.delete("DeleteSession", request, pb.DeleteSessionResponse)

    def _watch(
        self,
        request: pb.WatchTransitionsRequest,
        *,
        stop: Stop | None = None,
        in_place: bool = False,
    ) -> Generator[pb.WatchTransitionsResponse, None, None]:
        call = "WatchTransitions", request, pb.WatchTransitionsResponse
        for response in self._connection.follow(*call, stop=stop, in_place=in_place):
            if not request.sampled:
                request.epoch, request.from_step_number = response.epoch, response.next_step_number
            yield response


def create_session(connection: Connection, request: pb.CreateSessionRequest) -> pb.Session:
    request.request_id = secrets.token_hex(16)
    return connection.call("CreateSession", request, pb.Session)


def give_lessons(
    connection: Connection, session: str, seat: str, lessons: Iterable[pb.Transitions]
) -> int:
    connection.disposable.discard(session)
    taught = 0
    for lesson in lessons:
        request = pb.TeachRequest(
            session=session, seat=seat, transitions=lesson, request_id=secrets.token_hex(16)
        )
        taught += connection.call("Teach", request, pb.TeachResponse).count
    return taught


def find_seat(session: pb.Session, seat: str | None) -> int:
    """The index of the named seat, or of the first that has no default player."""
    seats = session.spec.seats
    for index, spec in enumerate(seats):
        if spec.name == seat or (seat is None and not spec.default_player):
            return index
    names = ", ".join(spec.name for spec in seats)
    raise NotFoundError(f"session {session.name} has no seat {seat!r}; its seats are {names}")
