"""What a recording holds: ros2msg schemas and CDR messages, in MCAP. docs/recordings.md describes it."""

import json
import struct
import zlib
from collections.abc import Iterable
from typing import Any

from console.core.errors import InputError, too_new
from console.protocol.signals import CDR_HEADER, Event, Layout, Signal

FORMAT_VERSION = 1
METADATA = "farhand"
TICK_TOPIC = "/tick"
TICK_TYPE = "farhand_msgs/msg/Tick"
EVENT_TOPIC = "/event"
EVENT_TYPE = "farhand_msgs/msg/Event"
EVENT_SCHEMA = "float64 t_s\nstring kind\nstring text\n"
_CHECKSUM = "checksum"
_TIME = struct.Struct("<d")
_LENGTH = struct.Struct("<I")  # Of a CDR string, with its closing zero. It is aligned to its own size.
_TYPES = {"d": "float64", "f": "float32", "I": "uint32", "B": "uint8"}
_CODES = {name: code for code, name in _TYPES.items()}

Header = dict[str, Any]  # Each value is stored as JSON.


def encode_header(header: Header) -> dict[str, str]:
    """With a checksum of its own, since MCAP's cover only chunks and the whole file."""
    texts = {key: json.dumps(value) for key, value in header.items()}
    return texts | {_CHECKSUM: _checksum(texts)}


def decode_header(texts: dict[str, str], source: object, keys: Iterable[str] | None = None) -> Header:
    """These keys, or all. Raises ValueError if it is damaged."""
    texts = dict(texts)
    checksum = texts.pop(_CHECKSUM, None)
    if checksum not in (None, _checksum(texts)):  # A file that another tool wrote may have none.
        raise ValueError("damaged header")
    if (version := json.loads(texts["format_version"])) > FORMAT_VERSION:
        raise InputError(f"{source}: {too_new(version, FORMAT_VERSION)}")
    return {key: json.loads(texts[key]) for key in keys or texts if key in texts}


def _checksum(texts: dict[str, str]) -> str:
    return str(zlib.crc32("".join(f"{key}\n{text}\n" for key, text in sorted(texts.items())).encode()))


def tick_schema(layout: Layout) -> str:
    """The ros2msg definition of a tick: a line for each column, with its meaning as a comment."""
    return "".join(f"{_TYPES[signal.code]} {signal.name}  # {signal.about}\n" for signal in layout.signals)


def tick_layout(schema: str) -> Layout:
    """A file brings its own columns, so adding a signal never changes how an older file reads."""
    signals = []
    for line in schema.splitlines():
        field, _, about = line.partition("#")
        kind, name = field.split()
        signals.append(Signal(name, about.strip(), _CODES[kind]))
    return Layout(signals)


def encode_event(event: Event) -> bytes:
    """As a CDR message of EVENT_SCHEMA."""
    body = _TIME.pack(event.t_s)
    for text in (event.kind, event.text):
        data = text.encode(errors="replace") + b"\0"
        body += bytes(_padding(len(body))) + _LENGTH.pack(len(data)) + data
    return CDR_HEADER + body


def decode_event(data: bytes) -> Event:
    body = data[len(CDR_HEADER) :]
    (t_s,) = _TIME.unpack_from(body)
    offset = _TIME.size
    texts = []
    for _ in ("kind", "text"):
        (size,) = _LENGTH.unpack_from(body, offset)
        offset += _LENGTH.size
        texts.append(body[offset : offset + size - 1].decode())
        offset += size + _padding(size)
    return Event(t_s, *texts)


def _padding(size: int) -> int:
    return -size % _LENGTH.size
