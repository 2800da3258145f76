"""One topic of a ROS 1 bag, a ROS 2 bag or an MCAP file, as a table."""

import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from console.core.errors import InputError
from console.files.archives import check_unpacked, unpacking
from console.files.arrays import ArrayTable
from console.files.file_types import FileType
from console.files.tables import MOST_COLUMNS, DataTable, check_shape
from console.files.topics import Topic, topics_of

_POSITION = re.compile(r"(.*\.)?(position|point|translation)\.x")
_NO_POSITIONS = re.compile(r".*/(Vector3|Quaternion)\w*")  # Their x, y and z may be anything.
_ROS_X = "x"
_LONGEST_LIST = 64  # Longer ones are pictures, scans and the like.
_STAMP = ("header.stamp.sec", "header.stamp.nanosec")
_Row = dict[str, float]


class _Stream(NamedTuple):
    """The messages of a topic, or of one frame in a topic of transforms."""

    names: list[str]  # Of the fields.
    logged_ns: list[int]
    rows: list[list[float]]


def read_bag(path: Path, kind: FileType, variable: str | None) -> DataTable:
    """`variable` is a topic, or for transforms a topic and a child frame, as in "/tf/stylus"."""
    with unpacking(path), topics_of(path, kind) as topics:
        topic = _chosen(path, topics, variable)
        streams = _streams(path, topic)
    name = _slashed(variable)
    if name not in streams:
        if len(streams) != 1 or name not in ("", topic.name):
            raise _choose(path, variable, list(streams))
        name = next(iter(streams))
    return _table(path, name, *streams[name])


def _slashed(name: str | None) -> str:
    return f"/{name.strip('/')}" if name else ""


def _choose(path: Path, variable: str | None, names: list[str]) -> InputError:
    cause = f"no topic {variable!r}" if variable else "set master.variable to the topic of positions"
    return InputError(f"{path}: {cause}; it has {', '.join(f'{name:.120}' for name in names[:20]) or 'no messages'}")


def _chosen(path: Path, topics: list[Topic], variable: str | None) -> Topic:
    topics = [topic._replace(name=_slashed(topic.name)) for topic in topics]
    if name := _slashed(variable):
        found = [t for t in topics if t.name == name or (_has_frames(t) and name.startswith(f"{t.name}/"))]
    else:
        found = [topic for topic in topics if topic.name != "/tf_static" and _has_position(topic)]
        found = [topic for topic in found if not _has_frames(topic)] or found or topics
    if len(found) != 1:
        raise _choose(path, variable, [f"{topic.name} ({topic.type})" for topic in found or topics])
    return found[0]


def _has_frames(topic: Topic) -> bool:
    return topic.type.lower().endswith("tfmessage")


def _has_position(topic: Topic) -> bool:
    if _has_frames(topic):
        return True
    try:
        first = [_flat(message) for _, message in islice(topic.messages(), 1)]
    except Exception:  # A topic that cannot be decoded need not keep the others from being read.
        return False
    bare = not _NO_POSITIONS.fullmatch(topic.type)
    return any(_POSITION.fullmatch(name) or (bare and name == _ROS_X) for row in first for name in row)


def _streams(path: Path, topic: Topic) -> dict[str, _Stream]:
    streams: dict[str, _Stream] = {}
    count = 0
    values = 0
    for logged_ns, message in topic.messages():
        parts = {topic.name: message}
        if _has_frames(topic):
            parts = {f"{topic.name}{_slashed(each.child_frame_id)}": each for each in message.transforms}
        for name, part in parts.items():
            row = _flat(part)
            if not row:
                continue
            if name not in streams:
                streams[name] = _Stream(list(row)[:MOST_COLUMNS], [], [])
            stream = streams[name]
            stream.logged_ns.append(logged_ns)
            stream.rows.append([row.get(each, np.nan) for each in stream.names])
            count += 1
            values += len(stream.names)
        check_shape(path, rows=count)
        check_unpacked(path, 8 * values)
    return streams


def _flat(message: Any) -> _Row:
    return dict(_numbers(message, ""))


def _numbers(value: Any, name: str) -> Iterator[tuple[str, float]]:
    if isinstance(value, int | float):
        yield name, value
    elif isinstance(value, dict) or is_dataclass(value):
        keys = value if isinstance(value, dict) else {each.name: getattr(value, each.name) for each in fields(value)}
        for key, inner in keys.items():
            if "covariance" not in key:
                yield from _numbers(inner, f"{name}.{key}" if name else key)
    elif isinstance(value, list | np.ndarray) and len(value) <= _LONGEST_LIST:
        items = value.tolist() if isinstance(value, np.ndarray) else value
        yield from chain.from_iterable(_numbers(item, f"{name}.{i}") for i, item in enumerate(items, 1))


def _table(path: Path, topic: str, names: list[str], logged_ns: list[int], rows: list[list[float]]) -> DataTable:
    """The header is left out, and the time comes last."""
    columns = dict(zip(names, np.array(rows, np.float64).T, strict=True))
    t_s = (np.array(logged_ns) - logged_ns[0]) / 1e9
    clock = "when they were logged"
    if set(_STAMP) <= columns.keys():
        seconds, nanoseconds = (columns[name] for name in _STAMP)
        stamped_s = seconds - seconds[0] + nanoseconds / 1e9
        # Many nodes leave the stamp at zero, or never change it.
        steps_s = np.diff(stamped_s)
        if steps_s.min(initial=0) >= 0 and 2 * np.count_nonzero(steps_s) > len(steps_s):
            t_s = stamped_s
            clock = "their stamps"
    kept = {name: column for name, column in columns.items() if not name.startswith("header.")} | {"time_s": t_s}
    source = f"{topic}, timed by {clock}"
    return ArrayTable(path, list(kept), len(t_s), len(kept), list(kept.values()), source=source)
