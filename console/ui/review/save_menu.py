"""Figures and exports of the open recording. Every figure carries its runs' caveats."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QWidget

from console.core.errors import InputError
from console.core.formatting import minutes_and_seconds
from console.files.output import replacing
from console.trials import figures
from console.trials.figures import FigureCurve, TimePlots
from console.ui import theme
from console.ui.file_dialogs import choose_file
from console.ui.progress_dialog import with_progress
from console.ui.review.playhead import Playhead
from console.ui.review.plots import ReviewPlots
from console.ui.review.scene import ReviewScene
from console.ui.widgets import Say, menu_button
from console.workflows.review.bookmarks import read_bookmarks
from console.workflows.review.indexed_recording import IndexedRecording
from console.workflows.review.timeline import outages, timeline_events

_FIGURES = [f"{kind.upper()} (*.{kind})" for kind in figures.FORMATS]
_TABLES = ["CSV (*.csv)", "Parquet (*.parquet)", "MATLAB (*.mat)"]
# For white paper, and for print without colour.
_INKS = {
    theme.ORANGE: (figures.ORANGE, "-"),
    theme.BLUE: (figures.BLUE, "--"),
    theme.TEXT: (figures.BLACK, ":"),
    theme.GREEN: (figures.GREEN, "-"),
    theme.PINK: (figures.PINK, "-."),
}
_MOST_MARKS = 40


class SaveMenu:
    """The Save button and its menu."""

    def __init__(
        self, parent: QWidget, playhead: Playhead, scene: ReviewScene, plots: ReviewPlots, warn: Say, say: Say
    ) -> None:
        self._parent = parent
        self._playhead = playhead
        self._scene = scene
        self._plots = plots
        self._warn = warn
        self._say = say
        self.button, self.menu = menu_button("Save")
        for title, ending, kinds, write in (
            ("The plots, as shown…", "-plots", _FIGURES, self._save_plots),
            ("The scene, as shown…", "-scene", _FIGURES[:1], self._save_scene),
            ("Three figures of force and tracking…", "", _FIGURES, self._save_three),
            ("The data, one row a tick…", "", _TABLES, self._export),
        ):
            self.menu.addAction(title, partial(self._save, title, ending, kinds, write))

    def titles(self) -> list[str]:
        """The lines that head a figure: each run's name, caveats and conditions."""
        runs = self._playhead.runs
        titles = []
        names = ("First: ", "Second: ") if len(runs) > 1 else ("",)
        for name, (recording, by_s) in zip(names, runs, strict=False):
            notes = [*recording.caveats, f"shifted {by_s:+.3f} s"] if by_s else recording.caveats
            remark = f" ({', '.join(notes)})" if notes else ""
            titles += [f"{name}{recording.path.name}{remark}", recording.index.about]
        return titles

    def time_plots(self, recording: IndexedRecording) -> TimePlots:
        """The plots as they are on show, with this recording's bookmarks and outages, for a figure."""
        plots = {}
        from_s, to_s = self._plots.range_s
        axis = self._plots.axis.currentText()
        for plot, lines in zip(self._plots.plots, self._plots.lines(figures.SLICES), strict=True):
            plots[f"{plot.chart.title_for(axis)} ({plot.chart.unit})"] = [
                FigureCurve(curve.name, *_INKS.get(curve.colour, (figures.GREY, "-")), *line)
                for curve, line in zip(plot.chart.curves, lines, strict=True)
            ]
        found = timeline_events(recording.events, read_bookmarks(recording.path))
        marks = [(m.t_s, m.text) for m in found if m.kind == "bookmark" and from_s <= m.t_s <= to_s]
        spans_s = [
            span_s
            for span_s in outages(recording.events, recording.duration_s)
            if span_s[0] < to_s and span_s[1] > from_s
        ]
        return TimePlots(self.titles(), plots, marks[:_MOST_MARKS], spans_s, (from_s, to_s))

    def _save(
        self, title: str, ending: str, kinds: list[str], write: Callable[[IndexedRecording, Path], str | None]
    ) -> None:
        if not (recording := self._playhead.first):
            return
        self._playhead.play(False)
        start = recording.path.with_name(recording.path.stem.replace(".", "_") + ending)
        if target := choose_file(self._parent, title.rstrip("…"), kinds, start, save=True):
            try:
                self._say(write(recording, target) or "Cancelled.")
            except InputError as error:
                self._warn(f"Not saved. {error}")

    def _work(self, function: str, *arguments: object) -> object:
        return with_progress(self._parent.window(), "Saving", function, *arguments)

    def _save_plots(self, recording: IndexedRecording, target: Path) -> str | None:
        return (
            f"Saved {target}" if self._work("console.trials.figures:save", self.time_plots(recording), target) else None
        )

    def _save_three(self, recording: IndexedRecording, target: Path) -> str | None:
        done = self._work("console.trials.figures:draw", recording.path, target)
        return f"Saved three figures as {target.with_stem(f'{target.stem}-…')}" if done else None

    def _export(self, recording: IndexedRecording, target: Path) -> str | None:
        return None if self._work("console.trials.export:export", recording.path, target) is None else f"Saved {target}"

    def _save_scene(self, recording: IndexedRecording, target: Path) -> str:
        if target.suffix.lower() != ".png":
            raise InputError(f"{target}: the scene is saved as .png")
        top = self._scene.solid.parentWidget()
        shot = (top or self._scene).grab()
        text = "\n".join([*self.titles(), f"At {minutes_and_seconds(self._playhead.t_s, 3)}"])
        size = shot.deviceIndependentSize().toSize()
        flags = Qt.TextFlag.TextWordWrap
        room = QRect(8, size.height() + 6, size.width() - 16, 1000)
        size.setHeight(self._scene.fontMetrics().boundingRect(room, flags, text).bottom() + 8)
        image = QImage(size * shot.devicePixelRatio(), QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(shot.devicePixelRatio())
        image.fill(QColor(theme.PANEL))
        with QPainter(image) as painter:
            painter.drawPixmap(0, 0, shot)
            painter.setFont(self._scene.font())
            painter.setPen(QColor(theme.TEXT))
            painter.drawText(room, flags, text)
        with replacing(target) as unfinished:
            if not image.save(str(unfinished), "PNG"):  # type: ignore[call-overload]
                raise OSError("the image was not written")
        return f"Saved {target}"
