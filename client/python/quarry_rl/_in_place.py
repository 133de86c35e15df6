"""Reads a large message where it lies.

Protobuf copies every array twice on its way to Python. For a big batch, that costs as much as
receiving it.
"""

import functools
from typing import Any, TypeVar

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

M = TypeVar("M", bound=Message)

# Below this, protobuf's copies are quicker than walking the fields in Python.
_WORTH_BYTES = 64 << 10
_VARINT, _LENGTH_DELIMITED = 0, 2


def read(message_type: type[M], data: bytes) -> M:
    """As `FromString`, but the result may only be read, and its `bytes` may be memoryviews."""
    if len(data) >= _WORTH_BYTES:
        try:
            return _walk(message_type, memoryview(data))  # type: ignore[return-value]
        except KeyError:
            pass  # It has a kind of field that steps do not.
    return message_type.FromString(data)


class _Borrowed:
    """Holds the fields that were present. The rest are attributes of its class, as when empty."""

    def HasField(self, name: str) -> bool:
        return name in vars(self)


@functools.cache
def _plan(message_type: Any) -> tuple[type[_Borrowed], dict[int, tuple[str, bool, Any]]]:
    """The class to fill, and for each tag: the field's name, whether it repeats, and its reader."""
    empty, defaults, fields = message_type(), {}, {}
    for field in message_type.DESCRIPTOR.fields:
        default = getattr(empty, field.name)
        reader: Any = _READERS.get(field.type)
        if field.type == FieldDescriptor.TYPE_MESSAGE:
            reader = functools.partial(_walk, GetMessageClass(field.message_type))
        repeats = hasattr(default, "add")
        defaults[field.name] = [] if repeats else default
        if reader and (repeats or isinstance(default, Message | bytes | str | int)):
            wire_type = _VARINT if isinstance(default, int) else _LENGTH_DELIMITED
            fields[field.number << 3 | wire_type] = field.name, repeats, reader
    return type(message_type.__name__, (_Borrowed,), defaults), fields


def _walk(message_type: Any, data: memoryview) -> _Borrowed:
    borrowed, fields = _plan(message_type)
    message = borrowed()
    present = vars(message)
    position, end = 0, len(data)
    while position < end:
        # The first byte of a longer tag is no key.
        tag = data[position]
        name, repeats, reader = fields[tag if tag < 0x80 else 0]
        number = shift = 0
        while (byte := data[position := position + 1]) >= 0x80:
            number |= (byte & 0x7F) << shift
            shift += 7
        number |= byte << shift
        position += 1
        value = number if tag & 7 == _VARINT else data[position : (position := position + number)]
        if reader is not memoryview:
            value = reader(value)
        if repeats:
            present.setdefault(name, []).append(value)
        else:
            present[name] = value
    return message


def _signed(number: int) -> int:
    return number - (number >> 63 << 64)


_READERS = {
    FieldDescriptor.TYPE_BYTES: memoryview,
    FieldDescriptor.TYPE_STRING: functools.partial(str, encoding="utf-8"),
    FieldDescriptor.TYPE_BOOL: bool,
    FieldDescriptor.TYPE_INT32: _signed,
    FieldDescriptor.TYPE_INT64: _signed,
}
