"""Reads a recording, a block of ticks at a time. All that is whole in a cut or damaged file is read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

import numpy as np
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, McapRecord, Message, Metadata, Schema
from mcap.stream_reader import breakup_chunk, get_chunk_data_stream
from mcap.writer import MCAP0_MAGIC

from console.core.errors import InputError
from console.core.tick import TICK_S
from console.core.wording import counted, listed
from console.files.text import read_bytes
from console.protocol.signals import Event, Layout, Rows
from console.trials import format
from console.trials.container import DAMAGE, definitions, duration_s, next_chunk, walk
from console.trials.format import Header

_MESSAGE_HEAD = [("opcode", "u1"), ("length", "<u8"), ("channel", "<u2"), ("sequence_and_times", "V20")]
_MESSAGE_HEAD_BYTES = np.dtype(_MESSAGE_HEAD).itemsize
_GIST = ("format_version", "scenario", "requested_link", "simulated_operator", "started", "device")
_OUR_METADATA = len(format.METADATA).to_bytes(4, "little") + format.METADATA.encode()
_START_BYTES = 200
_MOST_NAMED = 5
_NO_START = "was cut or damaged before its first tick"


def is_recording(path: Path) -> bool:
    """Whether it starts as any MCAP file does."""
    return read_bytes(path, inf, len(MCAP0_MAGIC)) == MCAP0_MAGIC


def is_ours(path: Path) -> bool:
    """Whether an MCAP file is a recording of Farhand's, even one that another tool has written again."""
    with _opened(path) as file:
        if _OUR_METADATA in file.read(_START_BYTES):
            return True
        return any(isinstance(record, Schema) and record.name == format.TICK_TYPE for record in definitions(file))


def glance(path: Path) -> tuple[Header, float | None]:
    """The gist of the header, and the duration, from the file's two ends alone. A cut file has no duration."""
    with _opened(path) as file, suppress(*DAMAGE):
        _, record = next(walk(file), (0, None))
        if not isinstance(record, Metadata) or record.name != format.METADATA:
            raise InputError(f"{path}: not recorded by Farhand")
        return format.decode_header(record.metadata, path, _GIST), duration_s(file)
    raise InputError(f"{path}: {_NO_START}")


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    """At its first record."""
    if not is_recording(path):
        raise InputError(f"{path}: not an MCAP recording")
    try:
        with path.open("rb") as file:
            file.seek(len(MCAP0_MAGIC))
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def is_simulated(header: Header, events: Sequence[Event] = ()) -> bool:
    """Whether the simulated operator drove any of it."""
    return bool(header["simulated_operator"]) or _switched_to("simulated", events)


def is_open_loop(header: Header, events: Sequence[Event] = ()) -> bool:
    """Whether a replayed hand, which cannot react, drove any of it."""
    return header["scenario"]["master"]["driver"] == "replay" or _switched_to("replay", events)


def caveats(header: Header, events: Sequence[Event] = ()) -> list[str]:
    """What whoever sees a result of this recording must be told."""
    found = []
    if is_simulated(header, events):
        found.append("simulated operator")
    if is_open_loop(header, events):
        found.append("open-loop")
    return found


def input_notes(header: Header) -> list[str]:
    """What was bridged or left out in reading the files that a run started with."""
    scenario = header["scenario"]
    notes = {
        scenario["master"].get("file"): header.get("device", {}).get("notes", []),
        scenario["link"].get("trace"): header["requested_link"]["command"].get("trace_notes", []),
    }
    if profile_note := header.get("device", {}).get("profile_note"):
        notes[header["device"]["profile_file"]] = [profile_note]
    return [f"{PureWindowsPath(file).name}: {note}" for file, each in notes.items() if file for note in each]


def joined(blocks: Sequence[Rows]) -> Rows:
    """As bytes, which is many times faster than numpy's joining field by field."""
    return np.concatenate([block.view(np.uint8) for block in blocks]).view(blocks[0].dtype)


class Recording:
    """A recording on disk. Opening it reads only the header and the first block, and raises InputError if it cannot.

    `header` has the scenario and the run's provenance, and `layout` the columns.
    `events`, `last_row`, `cut`, `gaps_s` and `complete` are known once the blocks have been read to the end.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header: Header = {}
        self.events: list[Event] = []
        self.cut = True
        self.gaps_s: list[tuple[float, float]] = []  # The ticks on either side of each damaged stretch.
        self._damaged_places = 0
        self.share_read = 0.0
        self.offset = 0  # Of the newest block, for `block_at`.
        self._schemas: dict[int, Schema] = {}
        self._topics: dict[int, str] = {}
        self._layout: Layout | None = None
        if next(self.blocks(), None) is None or self._layout is None or "scenario" not in self.header:
            raise InputError(f"{path}: {self._why_no_ticks()}")
        self.layout: Layout = self._layout

    def _why_no_ticks(self) -> str:
        if not self.complete:
            return _NO_START
        if self.header:
            return "holds no ticks"
        return "this MCAP file holds no Farhand ticks; its motion can be replayed, as master.file"

    @property
    def complete(self) -> bool:
        """Whether the file is neither cut short nor damaged."""
        return not self.cut and not self._damaged_places

    def flaws(self) -> list[str]:
        """What whoever uses its ticks must be told."""
        flaws = []
        if self.cut:
            flaws.append("The file was cut short, and is read up to the cut.")
        if self._damaged_places:
            spans = [f"{from_s:.3f} to {to_s:.3f} s" for from_s, to_s in self.gaps_s[:_MOST_NAMED]]
            if len(self.gaps_s) > _MOST_NAMED:
                spans.append("more")
            lost = f"It has no ticks from {listed(spans)}" if spans else "Events, or its last ticks, may be missing"
            flaws.append(f"The file is damaged in {counted(self._damaged_places, 'place')}. {lost}.")
        return flaws

    def read(self, names: Sequence[str] | None = None, progress: Callable[[float], None] = lambda share: None) -> Rows:
        """These columns, or all, for the whole recording."""
        names = list(names or (signal.name for signal in self.layout.signals))
        packed = self._packed(names)
        data = bytearray()  # It grows in place, where joining would hold it all twice.
        for block in self.blocks():
            progress(self.share_read)
            data += block[names].astype(packed).tobytes()
        return np.frombuffer(data, packed)

    def _packed(self, names: Sequence[str]) -> np.dtype:
        """The type of rows that hold only these columns."""
        if missing := set(names) - set(self.layout.dtype.names or ()):
            raise InputError(f"{self.path}: it has no signal {min(missing)}")
        return np.dtype([(name, self.layout.dtype[name]) for name in names])

    def blocks(self) -> Iterator[Rows]:
        """The ticks in order, a structured array at a time, so that a long recording need not fit in memory."""
        self.events = []
        self.gaps_s = []
        self.cut = True
        self._damaged_places = 0
        last_s = -TICK_S
        places_before = 0
        with _opened(self.path) as file:
            for rows in self._whole_blocks(file):
                if self._damaged_places > places_before:
                    self._note_damage(last_s, float(rows["t_s"][0]))
                self.last_row = rows[-1]
                last_s = float(self.last_row["t_s"])
                places_before = self._damaged_places
                yield rows
        if self._damaged_places > places_before:
            self.events.append(Event(max(last_s, 0.0), "dropped", "the file is damaged: its last ticks may be missing"))

    def _note_damage(self, last_s: float, next_s: float) -> None:
        """Damage lay between the ticks at these two times."""
        from_s = max(last_s, 0.0)
        if next_s > last_s + 1.5 * TICK_S:
            self.gaps_s.append((from_s, next_s))
            self.events.append(Event(from_s, "dropped", f"the file is damaged: no ticks until {next_s:.3f} s"))
        else:
            self.events.append(Event(from_s, "dropped", "the file is damaged: events may be missing"))

    def _whole_blocks(self, file: BinaryIO) -> Iterator[Rows]:
        """After damage, it goes on from the next chunk. Each has a checksum, so no bad row gets through."""
        size_bytes = self.path.stat().st_size
        tried = 0
        broken = False  # It is damage, and no cut, only once something whole follows.
        while True:
            with suppress(*DAMAGE):
                for tried, record in walk(file):
                    self.share_read = tried / size_bytes
                    rows = self._rows(record, self.events)
                    if broken:
                        self._damaged_places += 1
                    broken = False
                    if rows is not None:
                        self.offset = tried
                        yield rows
                self.cut = False
                return
            start = next_chunk(file, tried) if self.header else None
            if start is None:
                return
            if self._layout is None:  # The first chunk holds the columns' definitions.
                with suppress(*DAMAGE):
                    self._records(definitions(file), [])
            broken = True
            tried = file.seek(start)

    def block_at(self, offset: int) -> Rows:
        """One that `blocks` has given before."""
        with suppress(*DAMAGE, InputError, StopIteration), _opened(self.path) as file:
            file.seek(offset)
            _, record = next(walk(file))
            rows = self._rows(record, [])
            if rows is not None:
                return rows
        raise InputError(f"{self.path}: has been moved or changed since it was opened")

    def _rows(self, record: McapRecord, events: list[Event]) -> Rows | None:
        return self._chunk(record, events) if isinstance(record, Chunk) else self._records([record], events)

    def _chunk(self, chunk: Chunk, events: list[Event]) -> Rows | None:
        stream, size = get_chunk_data_stream(chunk, validate_crc=True)
        if self._layout is not None and size % (_MESSAGE_HEAD_BYTES + self._layout.dtype.itemsize) == 0:
            # Nearly always, the chunk is ticks alone, and numpy can take it whole.
            records = np.frombuffer(stream.read(size), [*_MESSAGE_HEAD, ("row", f"V{self._layout.dtype.itemsize}")])
            channels = {self._topics.get(channel) for channel in set(records["channel"].tolist())}
            if channels == {format.TICK_TOPIC} and (records["opcode"] == Opcode.MESSAGE).all():
                return records["row"].copy().view(self._layout.dtype)
        return self._records(breakup_chunk(chunk), events)

    def _records(self, records: list[McapRecord], events: list[Event]) -> Rows | None:
        ticks = []
        for record in records:
            if isinstance(record, Message):
                topic = self._topics.get(record.channel_id)
                if topic == format.TICK_TOPIC:
                    ticks.append(record.data)
                elif topic == format.EVENT_TOPIC:
                    events.append(format.decode_event(record.data))
            elif isinstance(record, Schema):
                self._schemas[record.id] = record
            elif isinstance(record, Channel):
                self._topics[record.id] = record.topic
                if record.topic == format.TICK_TOPIC:
                    self._layout = format.tick_layout(self._schemas[record.schema_id].data.decode())
            elif isinstance(record, Metadata) and record.name == format.METADATA:
                self.header = format.decode_header(record.metadata, self.path)
        return np.frombuffer(b"".join(ticks), self._layout.dtype) if ticks and self._layout else None


def _switched_to(driver: str, events: Sequence[Event]) -> bool:
    return any(event.kind == "setting" and f'"master.driver": "{driver}"' in event.text for event in events)
