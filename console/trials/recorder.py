"""Writes a recording, so that a kill at any moment leaves all but the last block readable."""

import platform
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np
from mcap.records import Metadata
from numpy.typing import NDArray

from console.core.errors import InputError
from console.files.digests import file_digest
from console.files.output import flush_to_disk
from console.protocol.signals import CDR_HEADER, Event, Layout, Rows
from console.trials import format
from console.trials.container_writer import ContainerWriter
from console.trials.format import Header

_TICKS = 1  # The channels, in the order of their topics.
_EVENTS = 2
_PACKAGES = ("farhand", "mujoco-core", "numpy", "numba")


def check_new(path: Path) -> None:
    """So that a run that could not be saved does not start."""
    if path.exists():
        raise InputError(f"{path}: already exists, and a recording is never overwritten")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")


class Recorder:
    """Times count from the first row written. As a context manager, it notes an end by an exception."""

    def __init__(self, path: Path, layout: Layout, header: Header) -> None:
        check_new(path)
        self.path = path
        self.duration_s = 0.0
        self._start_s: float | None = None
        self._dtype = layout.dtype
        self._padding = layout.padding()
        self._waiting: list[Event] = []
        header = {"format_version": format.FORMAT_VERSION, **header, **_provenance(header)}
        topics = [
            (format.TICK_TOPIC, format.TICK_TYPE, format.tick_schema(layout)),
            (format.EVENT_TOPIC, format.EVENT_TYPE, format.EVENT_SCHEMA),
        ]
        try:
            self._file = path.open("xb")
            self._writer = ContainerWriter(self._file, Metadata(format.METADATA, format.encode_header(header)), topics)
        except OSError as error:
            raise self._failed(error) from error

    def write(self, rows: Rows, events: Iterable[Event] = ()) -> None:
        """Append a block, and hand it to the operating system."""
        self._waiting += events
        try:
            if len(rows):
                self._write_rows(rows)
            if self._start_s is not None:
                self._write_events(self._start_s)
        except OSError as error:
            raise self._failed(error) from error

    def close(self, reason: str = "finished") -> None:
        if self._file.closed:
            return
        start_s = self._start_s or 0.0
        self._waiting.append(Event(start_s + self.duration_s, "end", reason))
        try:
            self._write_events(start_s)
            self._writer.finish()
            flush_to_disk(self._file)
            self._file.close()
        except OSError as error:
            raise self._failed(error) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close("finished" if error is None else "interrupted")

    def _write_rows(self, rows: Rows) -> None:
        if self._start_s is None:
            self._start_s = float(rows["t_s"][0])
            self._waiting.insert(0, Event(self._start_s, "start", f"{self._start_s:.3f} s into the run"))
        data = self._as_stored(rows)
        rows = data.reshape(-1).view(self._dtype)
        if self._start_s:
            rows["t_s"] = np.round(rows["t_s"] - self._start_s, 9)
            rows["ghost_for_s"] -= self._start_s
        self._writer.write_rows(_TICKS, np.round(rows["t_s"] * 1e9).astype(np.int64), data)
        self.duration_s = float(rows["t_s"][-1])

    def _write_events(self, start_s: float) -> None:
        """In chunks of their own, which lets a reader take a chunk of ticks as one array."""
        events = [event._replace(t_s=max(event.t_s - start_s, 0.0)) for event in self._waiting]
        if events:
            times_ns = [round(event.t_s * 1e9) for event in events]
            self._writer.write_messages(_EVENTS, times_ns, [format.encode_event(event) for event in events])
        self._waiting = []

    def _as_stored(self, rows: Rows) -> NDArray[np.uint8]:
        """A copy, as a row of bytes for each message."""
        if rows.dtype != self._dtype:  # numpy drops the padding when it joins rows.
            rows = rows.astype(self._dtype)
        data = np.ascontiguousarray(rows).view(np.uint8).reshape(len(rows), -1).copy()
        data[:, self._padding] = 0
        data[:, : len(CDR_HEADER)] = list(CDR_HEADER)
        return data

    def _failed(self, error: OSError) -> InputError:
        with suppress(OSError, AttributeError):
            self._file.close()
        return InputError(f"cannot write {self.path}: {error.strerror}")


def _provenance(header: Header) -> Header:
    digests = {}
    for path in map(Path, header["input_files"]):
        with suppress(InputError):
            digests[path.name] = file_digest(path)
    versions = {name: version(name) for name in _PACKAGES} | {"python": platform.python_version()}
    return {"versions": versions, "system": platform.system(), "input_sha256": digests}
