"""gRPC callables for the API's methods, made from their descriptors."""

import functools
from typing import Any

import grpc
from google.protobuf.message_factory import GetMessageClass

from quarry_rl import _in_place
from quarry_rl import messages as pb


def method_path(name: str) -> str:
    return f"/{pb.METHODS[name].containing_service.full_name}/{name}"


class Stubs:
    """Every call of every service as an attribute: `Stubs(channel).GetSession(request)`."""

    def __init__(self, channel: grpc.Channel, *, in_place: bool = False) -> None:
        self._channel = channel
        self._in_place = in_place

    def __getattr__(self, name: str) -> Any:
        if name not in pb.METHODS:
            raise AttributeError(f"the API has no call named {name}")
        method = pb.METHODS[name]
        sides = (method.client_streaming, method.server_streaming)
        kind = "_".join("stream" if streams else "unary" for streams in sides)
        response = GetMessageClass(method.output_type)
        read = (
            functools.partial(_in_place.read, response) if self._in_place else response.FromString
        )
        stub = getattr(self._channel, kind)(
            method_path(name),
            request_serializer=GetMessageClass(method.input_type).SerializeToString,
            response_deserializer=read,
        )
        setattr(self, name, stub)
        return stub
