"""A plot and a summary of what is read from a trace or a motion file. The reading is done in another process."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyqtgraph as pg
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from console.core.errors import InputError
from console.core.fields import Section, checked
from console.files.motion_settings import MotionSettings
from console.link.settings import LinkSettings
from console.ui import theme
from console.ui.jobs import JobRunner
from console.ui.plots.style import COLOURS, fixed_plot, legend
from console.ui.rich_text import coloured
from console.ui.widgets import column, label, let_shrink, lines_px

if TYPE_CHECKING:
    from console.files.preview import Preview

_SECTIONS: dict[str, type[Section]] = {"master": MotionSettings, "link": LinkSettings}
_PLOT_LINES = 10


def in_fields(text: str) -> str:
    """The readers' advice names scenario keys, which in the window are fields."""

    def title(key: re.Match[str]) -> str:
        return f"“{info.title}”" if (info := _SECTIONS[key[1]].model_fields.get(key[2])) else key[0]

    return re.sub(r"(?<= )(master|link)\.([a-z_]+)(?![\w:])", title, text)


class FilePreview(QWidget):
    """It takes no room, and starts no process, until there is a file and it is in view."""

    def __init__(self) -> None:
        super().__init__()
        self._wanted: tuple[Any, ...] | None = None  # A function's name, and its arguments.
        self._asked: tuple[Any, ...] | None = None
        self._path = Path()
        self._jobs: JobRunner | None = None
        self._plot: pg.PlotWidget | None = None
        self.summary = label(wrap=True)
        self.notes = label(wrap=True)
        self.notes.setStyleSheet(f"color: {theme.YELLOW};")
        self._source = label(name="muted", wrap=True)
        self._legend = label(rich=True)
        let_shrink(self.summary, self.notes, self._source)  # A long name must not widen the panel.
        self._column = column(self._legend, self.summary, self.notes, self._source, spacing=3)
        self.setLayout(self._column)
        self.hide()

    def show_motion(self, values: dict[str, Any] | None) -> None:
        """`values` has the keys of `MotionSettings`, or at least a file and those of `MotionFormat`."""
        keys = MotionSettings.model_fields.keys() & (values or {}).keys()
        if settings := self._checked(MotionSettings, values and {key: values[key] for key in keys}, "file"):
            self._want(settings.file, "console.trials.motion_preview:motion_preview", settings)

    def show_trace(self, values: dict[str, Any]) -> None:
        """`values` are the link's settings. With no trace among them, it hides."""
        keys = [key for key in values if key.startswith("trace")]
        if settings := self._checked(LinkSettings, {key: values[key] for key in keys}, "trace"):
            self._want(settings.trace, "console.link.preview:trace_preview", *settings.trace_reading)

    def showEvent(self, event: QShowEvent) -> None:
        self._ask()

    def _checked(self, kind: type[Section], values: dict[str, Any] | None, file_key: str) -> Any:
        has_file = bool(values and values[file_key])
        if has_file:
            try:
                return checked(kind, values)
            except InputError as error:
                self._say(f"⚠ {error}")
        self._wanted = None
        self._asked = None
        self.setVisible(has_file)
        return None

    def _want(self, path: Path, *job: Any) -> None:
        self._path = path
        self._wanted = job
        self.show()
        self._ask()

    def _ask(self) -> None:
        if (job := self._wanted) is None or job == self._asked or not self.isVisible():
            return
        if self._jobs is None:
            self._jobs = JobRunner()
            self.destroyed.connect(self._jobs.close)
        self._asked = job
        self._say(f"Reading {self._path.name}…")
        self._jobs.submit(*job, then=partial(self._draw, job), failed=partial(self._refuse, job))

    def _say(self, text: str) -> None:
        self.summary.setText(text)
        for part in filter(None, (self._plot, self._legend, self.notes, self._source)):
            part.hide()

    def _refuse(self, job: tuple[Any, ...], cause: str) -> None:
        if job == self._asked:
            self._say(f"⚠ {in_fields(cause.replace(str(self._path), self._path.name))}")

    def _draw(self, job: tuple[Any, ...], preview: "Preview") -> None:
        if job != self._asked:
            return
        if self._plot is None:
            self._plot = fixed_plot("Time (s)", preview.y_label)
            self._plot.setFixedHeight(lines_px(self, _PLOT_LINES))
            self._plot.setMinimumWidth(0)
            self._column.insertWidget(0, self._plot)
        self._plot.clear()
        for t_s in preview.marks_s:
            self._plot.addItem(pg.InfiniteLine(t_s, pen=pg.mkPen(theme.YELLOW)), ignoreBounds=True)
        for (t_s, values), colour in zip(preview.curves.values(), COLOURS, strict=False):
            self._plot.plot(t_s, values, pen=pg.mkPen(colour), connect="finite")
        key = legend(list(preview.curves))
        if len(preview.marks_s):
            key += " &nbsp; " + coloured(f"│&nbsp;{preview.marked}", theme.YELLOW)
        self._legend.setText(key)
        self.summary.setText(preview.summary)
        self.notes.setText("\n".join(preview.notes))
        self.notes.setVisible(bool(preview.notes))
        self._source.setText(f"Read: {preview.source}.")
        for part in (self._plot, self._legend, self._source):
            part.show()
