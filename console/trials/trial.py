"""A finished run, for scripts and notebooks."""

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from console.core.errors import InputError
from console.core.fields import unit_of
from console.protocol.signals import Event, Layout, Rows, Signal, columns
from console.trials.format import Header
from console.trials.recording import Recording, caveats

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_COLOURS = ("#e69f00", "#0072b2", "#000000", "#009e73")  # Safe for colour blindness.
_LINES = ("-", "--", ":", "-.")
_USUAL_PLOTS = (("master_z_m", "ghost_z_m", "slave_z_m"), ("felt_z_n", "contact_z_n"))


class HeldRecording(Recording):
    """A recording that is in memory, and was never written."""

    def __init__(self, header: Header, layout: Layout, rows: Rows, events: list[Event]) -> None:
        self.path = Path("the trial")
        self.header = header
        self.layout = layout
        self.events = events
        self.last_row = rows[-1]
        self.cut = False
        self.gaps_s = []
        self.share_read = 1.0
        self._damaged_places = 0
        self._held_rows = rows

    def blocks(self) -> Any:
        yield self._held_rows

    def read(self, names: Sequence[str] | None = None, progress: Callable[[float], None] = lambda share: None) -> Rows:
        names = list(names or (signal.name for signal in self.layout.signals))
        packed = self._packed(names)
        return self._held_rows[names].astype(packed)


class Trial:
    """One run: a row of signals for each millisecond, its events and its settings.

    A name of a signal may have * for x, y and z, or ? for w, x, y and z. A file's rows are read when they are asked
    for, so take only the signals that you need from a long one.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._read_through = isinstance(recording, HeldRecording)

    def __repr__(self) -> str:
        scenario = self.scenario
        about = [scenario["task"]["name"], scenario["control"]["scheme"], *caveats(self._recording.header)]
        return f"<Trial: {', '.join(about)}>"

    @property
    def scenario(self) -> dict[str, Any]:
        """Every setting that it started with."""
        return self._recording.header["scenario"]

    @property
    def signals(self) -> dict[str, str]:
        """Each column's name, and what it is."""
        return {signal.name: signal.about for signal in self._recording.layout.signals}

    @property
    def events(self) -> list[Event]:
        if not self._read_through:
            self._read(["t_s"])
        return list(self._recording.events)

    def __getitem__(self, name: str) -> np.ndarray:
        """One column, or for a name with * or ?, its columns side by side."""
        names = _expanded([name])
        rows = self._read(names)
        return rows[name].copy() if names == [name] else np.column_stack([rows[each] for each in names])

    def to_pandas(self, signals: str | Sequence[str] | None = None) -> "DataFrame":
        """These signals, or all, as a table with a row for each tick. Its first column is `t_s`."""
        import pandas

        names = None if signals is None else _expanded(["t_s", *([signals] if isinstance(signals, str) else signals)])
        return pandas.DataFrame(self._read(names))

    def metrics(self) -> dict[str, Any]:
        """What `farhand metrics --json` gives, with the task's scores under "scores"."""
        from console.trials.metrics import metrics_of

        return metrics_of(self._recording)

    def plot(self, *plots: str | Sequence[str]) -> "Figure":
        """A matplotlib figure against time. Each argument is one plot's signal, or a list of them.

        With none, it shows position and force along z.
        """
        from matplotlib import pyplot

        groups = [_expanded([plot] if isinstance(plot, str) else plot) for plot in plots or _USUAL_PLOTS]
        rows = self._read(_expanded(["t_s", *(name for group in groups for name in group)]))
        figure, axes = pyplot.subplots(len(groups), sharex=True, squeeze=False, layout="constrained")
        for plot, group in zip(axes[:, 0], groups, strict=True):
            plot.set_prop_cycle(color=_COLOURS, linestyle=_LINES)
            for name in group:
                plot.plot(rows["t_s"], rows[name], label=name, linewidth=1)
            plot.set_ylabel(", ".join(dict.fromkeys(filter(None, map(unit_of, group)))))
            plot.legend(loc="upper right")
        axes[-1, 0].set_xlabel("Time (s)")
        figure.suptitle(", ".join(caveats(self._recording.header, self.events)).capitalize())
        return figure

    def _read(self, names: Sequence[str] | None) -> Rows:
        rows = self._recording.read(names)
        if not self._read_through:
            self._read_through = True
            for flaw in self._recording.flaws():
                warnings.warn(f"{self._recording.path}: {flaw}", stacklevel=3)
        return rows


def read(path: str | os.PathLike[str]) -> Trial:
    """Opens a recording. Raises InputError, with the cause, if it is not one."""
    return Trial(Recording(Path(path)))


def _expanded(names: Sequence[str]) -> list[str]:
    if any(mark in name for name in names for mark in "#@"):
        raise InputError("give a joint or a ring by its number, as in joint1_rad")
    return list(dict.fromkeys(column.name for column in columns(0, 0, [Signal(name, "") for name in names])))
