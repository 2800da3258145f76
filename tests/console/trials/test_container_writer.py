from io import BytesIO
from itertools import count

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from mcap.records import Metadata
from mcap.writer import CompressionType, IndexType, Writer
from zstandard import ZstdCompressor

from console.trials.container_writer import ContainerWriter

INDEXES = IndexType.CHUNK | IndexType.MESSAGE | IndexType.METADATA
TOPICS = [("/a", "msgs/A", "uint8 a"), ("/b", "msgs/B", "string b")]
MESSAGES = st.lists(st.tuples(st.integers(0, 2**62), st.binary(max_size=30)), min_size=1, max_size=5)


def ours(chunks):
    writer = ContainerWriter(file := BytesIO(), Metadata("about", {"key": "value"}), TOPICS)
    for channel, messages in chunks:
        times_ns, data = zip(*messages, strict=True)
        if channel == 1:
            writer.write_rows(1, np.array(times_ns), np.frombuffer(b"".join(data), np.uint8).reshape(len(data), -1))
        else:
            writer.write_messages(2, times_ns, data)
    writer.finish()
    return file.getvalue()


def the_librarys(chunks):
    writer = Writer(file := BytesIO(), compression=CompressionType.ZSTD, index_types=INDEXES, enable_data_crcs=False)
    writer._Writer__zstd_compressor = ZstdCompressor(level=1)
    writer.start("ros2", "farhand")
    writer.add_metadata("about", {"key": "value"})
    schemas = [writer.register_schema(kind, "ros2msg", definition.encode()) for _, kind, definition in TOPICS]
    for (topic, *_), schema in zip(TOPICS, schemas, strict=True):
        writer.register_channel(topic, "cdr", schema)
    sequences = {1: count(), 2: count()}
    for channel, messages in chunks:
        for t_ns, data in messages:
            writer.add_message(channel, t_ns, data, t_ns, next(sequences[channel]))
        writer.flush()
    writer.finish()
    return file.getvalue()


@given(st.lists(st.tuples(st.integers(1, 2), MESSAGES), max_size=5))
def test_it_writes_the_very_bytes_that_mcaps_own_writer_does(chunks):
    chunks = [
        (channel, [(t_ns, data.ljust(30) if channel == 1 else data) for t_ns, data in messages])
        for channel, messages in chunks
    ]
    assert ours(chunks) == the_librarys(chunks)
