"""MCAP's records, read so that a cut or damage is always noticed. mcap's own reader spends half its time on indexes."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any, BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, McapRecord, Message, Metadata, Schema, Statistics
from mcap.writer import MCAP0_MAGIC
from zstandard import ZstdError, frame_content_size

DAMAGE = (McapError, ZstdError, struct.error, ValueError, KeyError, TypeError, OverflowError, MemoryError, RuntimeError)
LARGEST_RECORD_BYTES = 64 * 2**20
_HEAD = struct.Struct("<BQ")  # Of any record: its opcode and length.
_INDEX = struct.Struct("<HI")  # What a message index starts with: its channel, and the length of the rest.
_FOOTER = struct.Struct("<BQQQI8s")  # A head, the summary's offset and its table's, a checksum, and the magic.
_GROUP = struct.Struct("<BQBQQ")  # A line of that table: the head, then a kind of record, its offset and its length.
# A chunk's head, its times, size and checksum, the name of its compression, and the length of the rest.
_CHUNK = re.compile(rb"\x06(.{4}\0{4}).{28}\x04\0\0\0zstd(.{4}\0{4})", re.DOTALL)
_CHUNK_FIELDS_BYTES = 44
_SEARCH_BYTES = 2**20
_LARGEST_TABLE_BYTES = 1000  # Ours are far smaller, so a larger claim is damage.
_KINDS: dict[int, Any] = {
    Opcode.CHUNK: Chunk,
    Opcode.METADATA: Metadata,
    Opcode.SCHEMA: Schema,
    Opcode.CHANNEL: Channel,
}


def walk(file: BinaryIO) -> Iterator[tuple[int, McapRecord]]:
    """Records and their offsets, from where the file stands up to its footer. Anything amiss raises one of DAMAGE."""
    previous = None
    in_summary = False
    while True:
        offset = file.tell()
        opcode, length = _HEAD.unpack(file.read(_HEAD.size))
        if length > LARGEST_RECORD_BYTES or not opcode or (in_summary and opcode == Opcode.CHUNK):
            raise ValueError("not a record")
        # No checksum covers a head. An index follows each chunk, which shows up a chunk that passed for something else.
        if opcode == Opcode.MESSAGE_INDEX:
            if previous not in (Opcode.CHUNK, Opcode.MESSAGE_INDEX):
                raise ValueError("a chunk is missing")
            _, entries_bytes = _INDEX.unpack(file.read(_INDEX.size))
            if entries_bytes + _INDEX.size != length:
                raise ValueError("a chunk is missing")
        elif opcode in _KINDS and not in_summary:
            yield offset, _record(opcode, _stream(file, length), length)
        elif opcode == Opcode.MESSAGE:
            yield offset, Message.read(_stream(file, length), length)
        file.seek(offset + _HEAD.size + length)
        if opcode == Opcode.FOOTER:
            if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
                raise ValueError("no end")
            return
        previous = opcode
        in_summary = in_summary or opcode == Opcode.DATA_END


def next_chunk(file: BinaryIO, after: int) -> int | None:
    """The offset of the first thing beyond `after` that starts as a chunk does."""
    start = file.seek(after + 1)
    while data := file.read(_SEARCH_BYTES + _HEAD.size + _CHUNK_FIELDS_BYTES):
        for found in _CHUNK.finditer(data):
            length, packed_bytes = (int.from_bytes(number, "little") for number in found.groups())
            if length == packed_bytes + _CHUNK_FIELDS_BYTES:
                return start + found.start()
        start = file.seek(start + _SEARCH_BYTES)
    return None


def definitions(file: BinaryIO) -> list[McapRecord]:
    """The schemas and channels, from the copies in the summary. A cut file has none."""
    file.seek(0)
    with suppress(*DAMAGE, OSError):
        if summary := SeekingReader(file, record_size_limit=LARGEST_RECORD_BYTES).get_summary():
            return [*summary.schemas.values(), *summary.channels.values()]
    return []


def duration_s(file: BinaryIO) -> float | None:
    """The recording's length, from the summary. None for a cut file, which has no summary."""
    try:
        end = file.seek(-_FOOTER.size, os.SEEK_END)
        *_, table, _, magic = _FOOTER.unpack(file.read())
        if magic == MCAP0_MAGIC and 0 < end - table < _LARGEST_TABLE_BYTES:
            file.seek(table)
            for *_, opcode, offset, length in _GROUP.iter_unpack(file.read(end - table)):
                if opcode == Opcode.STATISTICS and length > _HEAD.size:
                    file.seek(offset + _HEAD.size)
                    statistics = Statistics.read(_stream(file, min(length, _LARGEST_TABLE_BYTES) - _HEAD.size))
                    return statistics.message_end_time / 1e9
    except (*DAMAGE, OSError):
        pass
    return None


def _record(opcode: int, stream: ReadDataStream, length: int) -> McapRecord:
    record = _KINDS[opcode].read(stream)
    if stream.count != length:
        raise ValueError("a wrong length")
    if opcode == Opcode.CHUNK:
        claimed_bytes = frame_content_size(record.data) if record.compression == "zstd" else 0
        if max(record.uncompressed_size, claimed_bytes) > LARGEST_RECORD_BYTES:
            raise ValueError("a chunk is too large")
    return record


def _stream(file: BinaryIO, length: int) -> ReadDataStream:
    data = file.read(length)
    if len(data) < length:
        raise ValueError("cut")
    return ReadDataStream(BytesIO(data))
