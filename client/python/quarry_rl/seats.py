"""Seats of a hosted environment, as one stream. The environment classes are built on this."""

import secrets
import struct
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from quarry_rl import messages as pb
from quarry_rl._connection import Connection
from quarry_rl._link import Link, check
from quarry_rl.errors import InterruptedEpisodeError
from quarry_rl.spaces import FLOAT, Codec, to_space

_read_float = struct.Struct("<f").unpack


def next_view(response: pb.PlaySeatResponse, seat: int = 0) -> pb.View:
    """What a seat is to act on after this response."""
    return response.views[seat] if response.views else response.outcomes[seat].view


class Seat:
    """One seat's spaces, and how its messages read in Gymnasium's terms."""

    def __init__(self, spec: pb.SeatSpec, info: Sequence[pb.Dimension]) -> None:
        self.name = spec.name
        self.spec = spec
        self.observations = Codec(to_space(spec.observation), "observation")
        self.actions = Codec(to_space(spec.action), "action")
        self._masked = spec.masked
        self._columns = [(column.name, np.int64 if column.whole else np.float64) for column in info]

    def infos(self, view: pb.View, rows: int, outcome: pb.Outcome | None = None) -> dict[str, Any]:
        """The info of a view, and of the outcome that led to it: a row for each copy."""
        infos: dict[str, Any] = {}
        if self._columns:
            table = np.frombuffer(view.info, FLOAT).reshape(rows, -1)
            for index, (name, dtype) in enumerate(self._columns):
                infos[name] = table[:, index].astype(dtype)
        if self._masked:
            infos["action_mask"] = np.frombuffer(view.masks, np.int8).reshape(rows, -1).copy()
        if outcome is not None:
            if applied := outcome.applied_actions:
                infos["applied_action"] = self.actions.unpack(applied, rows)
            if native := outcome.native_rewards:
                infos["native_reward"] = np.frombuffer(native, FLOAT).astype(np.float64)
            if degrees := outcome.degrees:
                infos["degree"] = np.frombuffer(degrees, FLOAT).astype(np.float64)
        return infos

    def info(self, view: pb.View, outcome: pb.Outcome | None = None) -> dict[str, Any]:
        """As `infos`, for a session of one copy."""
        info = self.infos(view, 1, outcome)
        for name, column in info.items():
            info[name] = column.item() if column.ndim == 1 else column[0]
        return info

    def read_view(self, view: pb.View) -> tuple[Any, dict[str, Any]]:
        """What `Env.reset` returns, for a session of one copy."""
        return self.observations.unpack(view.observations), self.info(view)

    def read_outcome(self, outcome: pb.Outcome) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """What `Env.step` returns, for a session of one copy."""
        terminated, truncated = 1 in outcome.terminated, 1 in outcome.truncated
        ended = terminated or truncated
        view = outcome.final_view if ended and outcome.HasField("final_view") else outcome.view
        info = self.info(view, outcome)
        if ended and any(verdicts := outcome.verdicts):
            info["is_success"] = verdicts[0] == pb.VERDICT_SUCCESS
        (reward,) = _read_float(outcome.rewards)
        return self.observations.unpack(view.observations), reward, terminated, truncated, info


class SeatStream:
    """Holds remote seats, and reconnects by itself.

    With `create`, the session is made for this stream and ends with it.
    """

    def __init__(
        self,
        connection: Connection,
        session: str | None = None,
        *,
        seats: Sequence[str] = (),
        create: pb.SessionConfig | None = None,
        replace: bool = False,
    ) -> None:
        name = session or f"env-{secrets.token_hex(8)}"
        join = pb.Join(session=name, seats=seats, create=create, replace=replace)
        self._link = Link(connection, "PlaySeat", (pb.PlaySeatRequest, pb.PlaySeatResponse), join)
        # The latest response that had a view. Its `step_number` is the one that `act` answers.
        self.latest: pb.PlaySeatResponse = self._link.greeting
        self.session: pb.Session = self.latest.joined.session
        specs = {spec.name: spec for spec in self.session.spec.seats}
        self.seats = [
            Seat(specs[name], self.session.spec.info) for name in self.latest.joined.seats
        ]
        self._request = pb.PlaySeatRequest(act=pb.Act(actions=[b""] * len(self.seats)))
        self._act = self._request.act
        self._actions = self._act.actions

    def act(self, *actions: bytes) -> pb.PlaySeatResponse:
        """Play packed actions, one array for each seat.

        A refusal is raised. If it is of late actions (code ABORTED), `latest` has the views to act
        on next, as it has after an InterruptedEpisodeError.
        """
        self._act.step_number = self.latest.step_number
        for index, packed in enumerate(actions):
            self._actions[index] = packed
        try:
            if self._link.interrupted:
                raise InterruptedEpisodeError("the episodes in progress are over")
            response = self._link.ask(self._request)
        except InterruptedEpisodeError:
            self.look()
            self._link.interrupted = False
            raise
        if response.HasField("refusal"):
            if response.views:
                self.latest = response
            check(response)
        self.latest = response
        return response

    def step(self, actions: bytes) -> pb.Outcome:
        """`act` for the only player of a session, to whom any other turn is an interruption."""
        response = self.act(actions)
        if response.views:
            raise InterruptedEpisodeError("an evaluation has moved the environment")
        return response.outcomes[0]

    def reset(
        self,
        seed: int | Sequence[int | None] | None = None,
        options: Mapping[str, Any] | None = None,
        copies: Sequence[int] = (),
    ) -> pb.PlaySeatResponse:
        """Start new episodes. As in Gymnasium, options that mean nothing here are ignored."""
        numbers = {
            name: float(value) for name, value in (options or {}).items() if isinstance(value, Real)
        }
        reset = pb.Reset(copies=copies, options=numbers)
        if isinstance(seed, int | np.integer):
            reset.seed = int(seed)
        elif seed is not None:
            reset.seeds.update({i: int(each) for i, each in enumerate(seed) if each is not None})
        self.latest = check(self._link.insist(pb.PlaySeatRequest(reset=reset)))
        if not copies:
            self._link.interrupted = False
        return self.latest

    def look(self) -> pb.PlaySeatResponse:
        self.latest = check(self._link.insist(pb.PlaySeatRequest(look=pb.Look())))
        return self.latest

    def draw(self, copy: int = 0) -> pb.Scene:
        return check(self._link.insist(pb.PlaySeatRequest(draw=pb.Draw(copy=copy)))).scene

    def view(self, seat: int = 0) -> pb.View:
        return next_view(self.latest, seat)

    def close(self) -> None:
        self._link.close()
