"""The part that both Play streams share: numbered requests that survive a lost link."""

import contextlib
import secrets
from typing import Generic, TypeVar

from quarry_rl import _in_place, errors
from quarry_rl import messages as pb
from quarry_rl._connection import Connection, link_lost
from quarry_rl._exchange import Exchange

Request = TypeVar("Request", pb.PlaySeatRequest, pb.PlayEnvironmentRequest)
Response = TypeVar("Response", pb.PlaySeatResponse, pb.PlayEnvironmentResponse)


def check(response: Response) -> Response:
    if response.HasField("refusal"):
        raise errors.from_status(response.refusal.code, response.refusal.message)
    return response


class Link(Generic[Request, Response]):
    """Has each request applied exactly once, or raises InterruptedEpisodeError."""

    def __init__(
        self,
        connection: Connection,
        method: str,
        types: tuple[type[Request], type[Response]],
        join: pb.Join,
    ) -> None:
        self._connection = connection
        self._method = method
        self._request_type: type[Request] = types[0]
        self._response_type: type[Response] = types[1]
        self._join = join
        join.player_id = secrets.token_hex(16)
        self._sequence = 0
        # A request that may or may not have been applied.
        self._unanswered: bytes | None = None
        self._exchange: Exchange | None = None
        # Set when `insist` has passed over an interruption.
        self.interrupted = False
        # The response to the latest join.
        self.greeting: Response = connection.persist(self._open)
        # Coming back must not unseat whoever has replaced this client.
        join.replace = False
        connection.adopt(self)

    def ask(self, request: Request) -> Response:
        """Send a request, and return the response, which may be a refusal."""
        if self._unanswered is not None:
            # Its caller gave up, as on Ctrl-C. Settle it, so that the numbers stay in step.
            self._deliver_again()
            raise errors.InterruptedEpisodeError("the last call was interrupted")
        if self._exchange is None:
            raise errors.QuarryError("the stream is closed")
        request.sequence = self._sequence = self._sequence + 1
        self._unanswered = message = request.SerializeToString()
        try:
            answer = self._exchange.ask(message)
            self._unanswered = None
        except errors.QuarryError as error:
            if not link_lost(error):
                raise
            answer = self._deliver_again()
        return _in_place.read(self._response_type, answer)

    def insist(self, request: Request) -> Response:
        """As `ask`, for a request that makes as much sense in new episodes."""
        while True:
            try:
                return self.ask(request)
            except errors.InterruptedEpisodeError:
                self.interrupted = True

    def close(self) -> None:
        """Give the seats up. If the link is down, the lease does that."""
        exchange, self._exchange = self._exchange, None
        unanswered, self._unanswered = self._unanswered, None
        if exchange is None:
            return
        leave = self._request_type(sequence=self._sequence + 1, leave=pb.Leave())
        if unanswered is None:
            with contextlib.suppress(errors.QuarryError):
                exchange.ask(leave.SerializeToString())
        exchange.close()

    def _open(self) -> Response:
        if self._exchange is not None:
            self._exchange.close()
        self._exchange = self._connection.exchange(self._method)
        request = self._request_type(join=self._join).SerializeToString()
        if self._join.HasField("create"):
            # A session made anew after a crash must not replay the episodes of the first.
            self._join.create.seed = secrets.randbits(63)
        try:
            return check(self._response_type.FromString(self._exchange.ask(request)))
        except errors.QuarryError:
            self._exchange.close()
            raise

    def _deliver_again(self) -> bytes:
        def attempt() -> bytes:
            self.greeting = self._open()
            joined = self.greeting.joined
            if not joined.resumed or joined.last_sequence < self._sequence - 1:
                self._sequence = 0
                self._unanswered = None
                raise errors.InterruptedEpisodeError(
                    "the server restarted or the lease ended, so the episodes in progress are over"
                )
            assert self._exchange is not None and self._unanswered is not None
            return self._exchange.ask(self._unanswered)

        answer = self._connection.persist(attempt)
        self._unanswered = None
        return answer
