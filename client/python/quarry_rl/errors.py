"""What can go wrong. Each error carries the server's message."""

import grpc


class QuarryError(Exception):
    """The server refused a request, or could not be reached. `code` is the gRPC status."""

    code = grpc.StatusCode.UNKNOWN


class InvalidArgumentError(QuarryError, ValueError):
    """A value is wrong. Nothing was changed, and the session is still usable."""

    code = grpc.StatusCode.INVALID_ARGUMENT


class NotFoundError(QuarryError, LookupError):
    """There is no such session, checkpoint, environment or learner."""

    code = grpc.StatusCode.NOT_FOUND


class AccessError(QuarryError, PermissionError):
    """The credentials are missing, wrong or too weak."""

    code = grpc.StatusCode.PERMISSION_DENIED


class UnavailableError(QuarryError, ConnectionError):
    """The server could not be reached in time."""

    code = grpc.StatusCode.UNAVAILABLE


class InterruptedEpisodeError(QuarryError):
    """The server restarted, or the lease ended. The stream is good again, in new episodes."""

    code = grpc.StatusCode.ABORTED


_CODES = {code.value[0]: code for code in grpc.StatusCode}
_CLASSES: dict[grpc.StatusCode, type[QuarryError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidArgumentError,
    grpc.StatusCode.OUT_OF_RANGE: InvalidArgumentError,
    grpc.StatusCode.NOT_FOUND: NotFoundError,
    grpc.StatusCode.PERMISSION_DENIED: AccessError,
    grpc.StatusCode.UNAUTHENTICATED: AccessError,
    grpc.StatusCode.UNAVAILABLE: UnavailableError,
}


def from_status(code: int, message: str) -> QuarryError:
    status = _CODES.get(code, grpc.StatusCode.UNKNOWN)
    error = _CLASSES.get(status, QuarryError)(message)
    error.code = status
    return error
