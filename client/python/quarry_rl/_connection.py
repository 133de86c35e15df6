"""A channel to one server, with retries, and errors as exceptions."""

import contextlib
import itertools
import time
import weakref
from collections.abc import Callable, Generator, Iterator
from typing import Any, NoReturn, Protocol, TypeVar

import grpc
from google.protobuf.message import Message

from quarry_rl import errors
from quarry_rl import messages as pb
from quarry_rl._credentials import Credentials
from quarry_rl._exchange import Exchange
from quarry_rl._private_server import PrivateServer
from quarry_rl._stubs import Stubs, method_path
from quarry_rl._tuning import callers_read_their_sockets

T = TypeVar("T")
Response = TypeVar("Response", bound=Message)

_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # A link that dies silently is noticed within half a minute, well inside a seat's lease.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_retries", 0),
    # A server's stream is then read by the caller, with no thread in between.
    ("SingleThreadedUnaryStream", 1),
]
# How gRPC reports a link that broke, or a server that is going down.
_LINK_LOST = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED, grpc.StatusCode.UNKNOWN}


def link_lost(error: errors.QuarryError) -> bool:
    return error.code in _LINK_LOST


class _Closable(Protocol):
    def close(self) -> None: ...


class Stop:
    """Lets one thread end a stream that another is reading."""

    is_set = False
    _call: grpc.Call | None = None

    def set(self) -> None:
        self.is_set = True
        if self._call:
            self._call.cancel()

    def cancels(self, call: grpc.Call) -> None:
        self._call = call
        if self.is_set:
            call.cancel()


class Connection:
    def __init__(
        self,
        address: str,
        reconnect_seconds: float,
        *,
        credentials: Credentials | None = None,
        server: PrivateServer | None = None,
    ) -> None:
        self.address = address
        self.reconnect_seconds = reconnect_seconds
        self._server = server
        self._metadata = (("authorization", f"Bearer {credentials.token}"),) if credentials else ()
        with callers_read_their_sockets():
            self._channel = _open_channel(address, credentials)
        self._stubs = Stubs(self._channel)
        self._in_place_stubs = Stubs(self._channel, in_place=True)
        self._users: weakref.WeakSet[_Closable] = weakref.WeakSet()
        # Sessions that hold nothing worth keeping yet, to be deleted on closing.
        self.disposable: set[str] = set()
        self._closing = False
        self._closed = False

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Quarry client, and what it makes, cannot be pickled or copied. Call connect() in "
            "each process, and move an agent with save() and load()"
        )

    def call(self, method: str, request: Message, response: type[Response]) -> Response:
        """Make a unary call that is safe to repeat."""
        return self.persist(lambda: self.call_once(method, request, response))

    def greet(self, seconds: float) -> None:
        """Check that a server is there, and that it accepts this client."""

        def attempt() -> None:
            try:
                # A call with a short answer that still needs a token, if the server has any.
                self.call_once(
                    "ListCheckpoints", pb.ListCheckpointsRequest(page_size=1), Message, 20
                )
            except errors.QuarryError as error:
                if error.code == grpc.StatusCode.DEADLINE_EXCEEDED:
                    raise errors.UnavailableError("it does not answer") from None
                if error.code != grpc.StatusCode.PERMISSION_DENIED:
                    raise

        self.persist(attempt, seconds)

    def pages(self, method: str, request: Any, response: type[Response]) -> Iterator[Response]:
        while True:
            page: Any = self.call(method, request, response)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def delete(self, method: str, request: Message, response: type[Message]) -> None:
        if self.call_unless_lost(method, request, response) is None:
            with contextlib.suppress(errors.NotFoundError):
                self.call(method, request, response)

    def call_unless_lost(
        self, method: str, request: Message, response: type[Response]
    ) -> Response | None:
        """None if the link broke. It may have been only the answer that was lost."""
        try:
            return self.call_once(method, request, response)
        except errors.QuarryError as error:
            if not link_lost(error):
                raise
            return None

    def call_once(
        self,
        method: str,
        request: Message | Iterator[Message],
        response: type[Response],
        timeout: float | None = None,
    ) -> Response:
        try:
            answer: Response = self._stub(method)(request, timeout, self._metadata)
        except grpc.RpcError as error:
            raise _translate(error) from None
        return answer

    def stream(
        self,
        method: str,
        request: Message,
        response: type[Response],
        *,
        stop: Stop | None = None,
        in_place: bool = False,
    ) -> Generator[Response, None, None]:
        """Read a server's stream, until it ends, `stop` is set or the generator is closed."""
        call = self._stub(method, in_place)(request, None, self._metadata)
        if stop:
            stop.cancels(call)
        try:
            yield from call
        except grpc.RpcError as error:
            if not (stop and stop.is_set):
                raise _translate(error) from None
        finally:
            call.cancel()

    def follow(
        self,
        method: str,
        request: Message,
        response: type[Response],
        *,
        stop: Stop | None = None,
        in_place: bool = False,
    ) -> Generator[Response, None, None]:
        """As `stream`, but call again when the link is lost, with `request` as it then stands."""

        def attempt() -> tuple[list[Response], Generator[Response, None, None]]:
            rest = self.stream(method, request, response, stop=stop, in_place=in_place)
            return list(itertools.islice(rest, 1)), rest

        while True:
            first, rest = self.persist(attempt)
            try:
                yield from first
                yield from rest
                return
            except errors.QuarryError as error:
                if not link_lost(error):
                    raise
            finally:
                rest.close()

    def exchange(self, method: str) -> Exchange:
        self._check_open()
        return Exchange(self._channel, method_path(method), self._metadata)

    def persist(self, attempt: Callable[[], T], seconds: float | None = None) -> T:
        """Repeat `attempt` while it fails for want of a link, for `reconnect_seconds` at most."""
        deadline = None
        pause = 0.0
        while True:
            try:
                return attempt()
            except errors.QuarryError as error:
                if not link_lost(error):
                    raise
                if deadline is None:
                    patience = self.reconnect_seconds if seconds is None else seconds
                    deadline = time.monotonic() + patience
                if self._closing or time.monotonic() >= deadline:
                    raise errors.UnavailableError(
                        f"cannot reach a Quarry server at {self.address}: {error}"
                    ) from None
            time.sleep(pause)
            pause = min(2 * pause + 0.002, 0.25)

    def adopt(self, user: _Closable) -> None:
        """Have `user` closed before the connection is."""
        self._users.add(user)

    def dispose(self, session: str) -> None:
        if session in self.disposable:
            self.disposable.remove(session)
            with contextlib.suppress(errors.QuarryError):
                self.call_once("DeleteSession", pb.DeleteSessionRequest(name=session), Message)

    def close(self) -> None:
        if self._closing:
            return
        self._closing = True
        try:
            for user in list(self._users):
                user.close()
            for session in list(self.disposable):
                self.dispose(session)
        finally:
            self._closed = True
            self._channel.close()
            if self._server:
                self._server.stop()

    def _stub(self, method: str, in_place: bool = False) -> Any:
        self._check_open()
        return getattr(self._in_place_stubs if in_place else self._stubs, method)

    def _check_open(self) -> None:
        if self._closed:
            raise errors.from_status(
                grpc.StatusCode.FAILED_PRECONDITION.value[0],
                "the client is closed; keep it open for as long as its environments and agents",
            )


def _open_channel(address: str, credentials: Credentials | None) -> grpc.Channel:
    options = _CHANNEL_OPTIONS
    if address.startswith(("127.", "localhost:", "[::1]")):
        # A proxy that http_proxy names would look for the server on its own machine.
        options = [*options, ("grpc.enable_http_proxy", 0)]
    if credentials is None:
        return grpc.insecure_channel(address, options)
    name = credentials.server_name
    override = [("grpc.ssl_target_name_override", name)] if name else []
    tls = grpc.ssl_channel_credentials(credentials.certificate.encode() or None)
    return grpc.secure_channel(address, tls, [*options, *override])


def _translate(error: grpc.RpcError) -> errors.QuarryError:
    return errors.from_status(error.code().value[0], error.details() or error.code().name)
