"""Reads a recording, a block of ticks at a time. A file that was cut opens up to the cut."""

import json
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, McapRecord, Message, Metadata, Schema
from mcap.stream_reader import StreamReader, breakup_chunk, get_chunk_data_stream
from mcap.writer import MCAP0_MAGIC
from zstandard import ZstdError

from console.errors import InputError
from console.signals import Event, Layout, Rows
from console.trials import format
from console.trials.format import Header

_LARGEST_RECORD_BYTES = 64 * 2**20
_MESSAGE_HEAD_BYTES = 31  # Opcode, length, channel, sequence and two times.
_DAMAGE = (McapError, ZstdError, struct.error, ValueError, KeyError, OverflowError, MemoryError, RuntimeError)


def is_recording(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(MCAP0_MAGIC)) == MCAP0_MAGIC
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


class Recording:
    """`events` and `complete` are known once the blocks have been read to the end."""

    def __init__(self, path: Path) -> None:
        if not is_recording(path):
            raise InputError(f"{path}: not an MCAP recording")
        self.path = path
        self.header: Header = {}
        self.events: list[Event] = []
        self.complete = False
        self.share_read = 0.0
        self._schemas: dict[int, Schema] = {}
        self._topics: dict[int, str] = {}
        self._layout: Layout | None = None
        if next(self.blocks(), None) is None or self._layout is None or "scenario" not in self.header:
            cause = "holds no Farhand ticks" if self.complete else "was cut or damaged before its first tick"
            raise InputError(f"{path}: {cause}")
        self.layout: Layout = self._layout

    def read(self, names: Sequence[str] | None = None) -> Rows:
        """These columns, or all, for the whole recording."""
        names = list(names or (signal.name for signal in self.layout.signals))
        packed = np.dtype([(name, self.layout.dtype[name]) for name in names])
        return np.concatenate([block[names].astype(packed) for block in self.blocks()])

    def blocks(self) -> Iterator[Rows]:
        self.events, self.complete = [], False
        size_bytes = self.path.stat().st_size
        with self.path.open("rb") as file:
            try:
                for record in StreamReader(file, emit_chunks=True, record_size_limit=_LARGEST_RECORD_BYTES).records:
                    self.share_read = file.tell() / size_bytes
                    rows = self._chunk(record) if isinstance(record, Chunk) else self._records([record])
                    if rows is not None:
                        yield rows
            except _DAMAGE:
                return
        self.complete = True

    def _chunk(self, chunk: Chunk) -> Rows | None:
        if chunk.uncompressed_size > _LARGEST_RECORD_BYTES:
            raise ValueError("chunk too large")
        stream, size = get_chunk_data_stream(chunk, validate_crc=True)
        if self._layout is not None and size % (_MESSAGE_HEAD_BYTES + self._layout.dtype.itemsize) == 0:
            # Nearly always, the chunk is ticks alone, and numpy can take it whole.
            head = [("opcode", "u1"), ("length", "<u8"), ("channel", "<u2"), ("rest", "V20")]
            records = np.frombuffer(stream.read(size), [*head, ("row", f"V{self._layout.dtype.itemsize}")])
            channels = {self._topics.get(channel) for channel in np.unique(records["channel"]).tolist()}
            if channels == {format.TICK_TOPIC} and (records["opcode"] == Opcode.MESSAGE).all():
                return records["row"].copy().view(self._layout.dtype)
        return self._records(breakup_chunk(chunk))

    def _records(self, records: list[McapRecord]) -> Rows | None:
        ticks = []
        for record in records:
            if isinstance(record, Message):
                topic = self._topics.get(record.channel_id)
                if topic == format.TICK_TOPIC:
                    ticks.append(record.data)
                elif topic == format.EVENT_TOPIC:
                    self.events.append(format.decode_event(record.data))
            elif isinstance(record, Schema):
                self._schemas[record.id] = record
            elif isinstance(record, Channel):
                self._topics[record.id] = record.topic
                if record.topic == format.TICK_TOPIC:
                    self._layout = format.tick_layout(self._schemas[record.schema_id].data.decode())
            elif isinstance(record, Metadata) and record.name == format.METADATA:
                self.header = {key: json.loads(value) for key, value in record.metadata.items()}
                if self.header["format_version"] not in range(1, format.FORMAT_VERSION + 1):
                    raise InputError(
                        f"{self.path}: recording format {self.header['format_version']} needs a newer Farhand"
                    )
        return np.frombuffer(b"".join(ticks), self._layout.dtype) if ticks and self._layout else None
