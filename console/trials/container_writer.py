"""Writes MCAP a chunk at a time, from mcap's own records. Its writer takes messages one by one, at twice the cost."""

import struct
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC
from numpy.typing import NDArray
from zstandard import ZstdCompressor

_LEVEL = 1  # zstd's usual 3 takes half as long again, for files that are 2% smaller.
_RECORD_HEAD_BYTES = 9  # Its opcode and its length.
_MESSAGE_HEAD = np.dtype(
    [
        ("opcode", "u1"),
        ("length", "<u8"),
        ("channel", "<u2"),
        ("sequence", "<u4"),
        ("log_ns", "<u8"),
        ("sent_ns", "<u8"),
    ]
)
_FOOTER_HEAD = struct.Struct("<BQQQ")  # All of the footer that its checksum covers.
_FOOTER_BYTES = 20


class ContainerWriter:
    """Each write is a chunk of its own, and is handed to the operating system at once."""

    def __init__(self, file: BinaryIO, metadata: records.Metadata, topics: Sequence[tuple[str, str, str]]) -> None:
        """Each topic has a name, a ROS type and that type's definition. Their channels are numbered from 1."""
        self._file = file
        self._schemas = []
        self._channels = []
        for number, (topic, kind, definition) in enumerate(topics, 1):
            self._schemas.append(records.Schema(id=number, name=kind, encoding="ros2msg", data=definition.encode()))
            self._channels.append(
                records.Channel(id=number, topic=topic, message_encoding="cdr", metadata={}, schema_id=number)
            )
        # These go into the first chunk, where its checksum covers them.
        self._definitions = _encoded([*self._schemas, *self._channels])
        self._compressor = ZstdCompressor(level=_LEVEL)
        self._chunks: list[records.ChunkIndex] = []
        self._counts: Counter[int] = Counter()
        start = MCAP0_MAGIC + _encoded([records.Header(profile="ros2", library="farhand")])
        about = _encoded([metadata])
        self._metadata = records.MetadataIndex(offset=len(start), length=len(about), name=metadata.name)
        file.write(start + about)
        file.flush()

    def write_rows(self, channel: int, times_ns: NDArray[np.int64], data: NDArray[np.uint8]) -> None:
        """Messages of one size. `data` has a row of bytes for each."""
        heads = self._heads(channel, times_ns, data.shape[1])
        messages = np.hstack([heads.view(np.uint8).reshape(len(heads), -1), data])
        self._write_chunk(channel, times_ns, np.arange(len(heads)) * messages.shape[1], messages.tobytes())

    def write_messages(self, channel: int, times_ns: Sequence[int], data: Sequence[bytes]) -> None:
        """Messages of any sizes."""
        times = np.array(times_ns, np.int64)
        heads = self._heads(channel, times, np.array([len(message) for message in data]))
        messages = [head.tobytes() + message for head, message in zip(heads, data, strict=True)]
        self._write_chunk(channel, times, np.cumsum([0, *map(len, messages[:-1])]), b"".join(messages))

    def finish(self) -> None:
        """Writes the summary, without which a reader takes the file to have been cut."""
        self._file.write(self._definitions + _encoded([records.DataEnd(data_section_crc=0)]))
        groups: dict[Opcode, Sequence[records.McapRecord]] = {
            Opcode.SCHEMA: self._schemas,
            Opcode.CHANNEL: self._channels,
            Opcode.STATISTICS: [self._statistics()],
            Opcode.CHUNK_INDEX: self._chunks,
            Opcode.METADATA_INDEX: [self._metadata],
        }
        start = self._file.tell()
        summary = b""
        table = []
        for opcode, group in groups.items():
            encoded = _encoded(group)
            table.append(records.SummaryOffset(opcode, start + len(summary), len(encoded)))
            summary += encoded
        table_start = start + len(summary)
        summary += _encoded(table)
        checksum = zlib.crc32(summary + _FOOTER_HEAD.pack(Opcode.FOOTER, _FOOTER_BYTES, start, table_start))
        self._file.write(summary + _encoded([records.Footer(start, table_start, checksum)]) + MCAP0_MAGIC)

    def _heads(self, channel: int, times_ns: NDArray[np.int64], data_bytes: Any) -> NDArray[Any]:
        heads = np.empty(len(times_ns), _MESSAGE_HEAD)
        heads["opcode"] = Opcode.MESSAGE
        heads["length"] = _MESSAGE_HEAD.itemsize - _RECORD_HEAD_BYTES + data_bytes
        heads["channel"] = channel
        heads["sequence"] = self._counts[channel] + np.arange(len(heads))
        heads["log_ns"] = heads["sent_ns"] = times_ns
        return heads

    def _write_chunk(self, channel: int, times_ns: NDArray[Any], offsets: NDArray[Any], messages: bytes) -> None:
        content = self._definitions + messages
        entries = np.column_stack([times_ns, len(self._definitions) + offsets]).astype("<u8").tobytes()
        index_head = struct.pack("<HI", channel, len(entries))
        index = struct.pack("<BQ", Opcode.MESSAGE_INDEX, len(index_head) + len(entries)) + index_head + entries
        chunk = records.Chunk(
            compression="zstd",
            data=self._compressor.compress(content),
            message_start_time=int(times_ns.min()),
            message_end_time=int(times_ns.max()),
            uncompressed_crc=zlib.crc32(content),
            uncompressed_size=len(content),
        )
        encoded = _encoded([chunk])
        start = self._file.tell()
        self._file.write(encoded + index)
        self._file.flush()
        self._definitions = b""
        self._counts[channel] += len(times_ns)
        self._chunks.append(
            records.ChunkIndex(
                message_start_time=chunk.message_start_time,
                message_end_time=chunk.message_end_time,
                chunk_start_offset=start,
                chunk_length=len(encoded),
                message_index_offsets={channel: start + len(encoded)},
                message_index_length=len(index),
                compression=chunk.compression,
                compressed_size=len(chunk.data),
                uncompressed_size=chunk.uncompressed_size,
            )
        )

    def _statistics(self) -> records.Statistics:
        return records.Statistics(
            attachment_count=0,
            channel_count=len(self._channels),
            channel_message_counts=dict(self._counts),
            chunk_count=len(self._chunks),
            message_count=self._counts.total(),
            message_start_time=min((chunk.message_start_time for chunk in self._chunks), default=0),
            message_end_time=max((chunk.message_end_time for chunk in self._chunks), default=0),
            metadata_count=1,
            schema_count=len(self._schemas),
        )


def _encoded(items: Sequence[records.McapRecord]) -> bytes:
    builder = RecordBuilder()
    for item in items:
        item.write(builder)
    return bytes(builder.end())
