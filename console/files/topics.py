"""The topics of a ROS bag or an MCAP file, and their decoded messages."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from console.core.errors import InputError
from console.files.file_types import FileType

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_/]*")
_LONGEST_ARRAY = 100_000
_IDL_PARTS = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)
Messages = Iterator[tuple[int, Any]]  # Each with the time at which it was logged, in ns.


class Topic(NamedTuple):
    name: str
    type: str
    messages: Callable[[], Messages]


@contextmanager
def topics_of(path: Path, kind: FileType) -> Iterator[list[Topic]]:
    """Those that have messages."""
    if kind is FileType.MCAP:
        with path.open("rb") as file:
            yield _mcap_topics(path, file)
        return
    from rosbags import rosbag1, rosbag2

    ros1 = kind is FileType.ROS1_BAG
    with rosbag1.Reader(path) if ros1 else rosbag2.Reader(path.parent if path.suffix == ".yaml" else path) as reader:

        def messages(connections: list[Any]) -> Messages:
            first = connections[0]
            decode = _decoder("ros1" if ros1 else "cdr", first.msgtype, first.msgdef.data)
            return ((t_ns, decode(data)) for _, t_ns, data in reader.messages(connections))

        yield [
            Topic(name, topic.connections[0].msgtype, partial(messages, topic.connections))
            for name, topic in reader.topics.items()
            if topic.msgcount
        ]


def _mcap_topics(path: Path, file: Any) -> list[Topic]:
    """Through mcap's own reader, since rosbags takes only the files that ROS 2 writes."""
    from mcap.reader import make_reader
    from mcap.writer import MCAP0_MAGIC

    file.seek(-len(MCAP0_MAGIC), 2)
    whole = file.read() == MCAP0_MAGIC
    file.seek(0)
    reader = make_reader(file, validate_crcs=True) if whole else None
    summary = reader.get_summary() if reader else None
    if reader is None or summary is None:
        raise InputError(f"{path}: this MCAP file was cut short, or has no index; mend it with 'mcap recover'")

    def messages(topic: str, encoding: str, name: str, definition: bytes) -> Messages:
        decode = _decoder(encoding, name, definition.decode(errors="replace"))
        return ((message.log_time, decode(message.data)) for _, _, message in reader.iter_messages([topic]))

    topics = {}
    for channel in summary.channels.values():
        schema = summary.schemas.get(channel.schema_id)
        name, definition = (schema.name, schema.data) if schema else ("no schema", b"")
        read = partial(messages, channel.topic, channel.message_encoding, name, definition)
        topics[channel.topic] = Topic(channel.topic, name, read)
    return list(topics.values())


def _decoder(encoding: str, name: str, definition: str) -> Callable[[bytes], Any]:
    from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

    if encoding == "json":
        return json.loads
    if encoding not in ("cdr", "ros1"):
        raise ValueError(f"its messages are in {encoding:.40}; only ROS's own encodings and JSON are read")
    name = name if "/msg/" in name else "/msg/".join(name.rsplit("/", 1))
    if not definition:  # Bags from before ROS 2 Iron hold none.
        store = get_typestore(Stores.LATEST)
        if name not in store.fielddefs:
            raise ValueError(f"the bag does not define {name:.80}, which is no standard type")
    else:
        parts = _IDL_PARTS.split(definition)[1:]
        found = [get_types_from_idl(part) for part in parts] or [get_types_from_msg(definition, name)]
        store = get_typestore(Stores.EMPTY)
        store.register({key: ([], _inert([key, fields])[1]) for each in found for key, (_, fields) in each.items()})
    return partial(store.deserialize_cdr if encoding == "cdr" else store.deserialize_ros1, typename=name)


def _inert(definition: Any) -> Any:
    """rosbags turns a definition into Python and runs that, so it is given only plain names and small numbers."""
    if isinstance(definition, list | tuple):
        for part in definition:
            _inert(part)
    elif not (_NAME.fullmatch(definition) if isinstance(definition, str) else isinstance(definition, int)):
        raise ValueError(f"a message's definition holds {definition!r:.40}")
    elif isinstance(definition, int) and definition > _LONGEST_ARRAY:
        raise ValueError(f"a message's definition has an array of over {_LONGEST_ARRAY:,} items")
    return definition
