"""Beside the scene: the runs' scores and metrics, and the settings in force at the playhead."""

from html import escape
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTextBrowser

from console.settings.scenario import flattened
from console.trials.statistics import Figures
from console.trials.summary import SummaryTable, headline, score_table, tables
from console.ui import theme
from console.ui.jobs import JobRunner
from console.ui.review.playhead import Playhead
from console.ui.rich_text import by_direction, coloured, table_html

_RUNS = ("First", "Second")


class DetailPages:
    """Three pages, for the player to lay out. The figures are worked out in another process."""

    def __init__(self, playhead: Playhead) -> None:
        self._playhead = playhead
        self._figures: dict[Path, Figures | str] = {}  # Or why there are none.
        self._shown: list[dict[str, Any]] = []
        self.scores = _page()
        self.metrics = _page()
        self.settings = _page()
        self.jobs = JobRunner()
        self._asked: Path | None = None
        playhead.loaded.connect(self._load)
        playhead.moved.connect(self.show_settings)

    def forget(self, path: Path) -> None:
        """It may have grown."""
        self._figures.pop(path, None)

    def show_settings(self) -> None:
        """Bring the Settings page up to the playhead, if it is on show."""
        now = [recording.settings_at(self._playhead.t_s - by_s) for recording, by_s in self._playhead.runs]
        if not self.settings.isVisible() or not self._playhead.first or now == self._shown:
            return
        self._shown = now
        first, *others = [dict(flattened(each)) for each in now]
        start = dict(flattened(self._playhead.first.header["scenario"]))
        parts = [_differing("Changed since the start", start, first)]
        parts += [_differing("First run → second run", first, second) for second in others]
        values = {key: _value_text(key, value) for key, value in first.items() if value not in (None, "", [])}
        _fill(self.settings, "".join([*parts, _lines("At the playhead", values)]))

    def _load(self) -> None:
        paths = [recording.path for recording, _ in self._playhead.runs]
        self._figures = {path: self._figures[path] for path in paths if path in self._figures}
        wanted = next((path for path in paths if path not in self._figures), None)
        if wanted and not (wanted == self._asked and self.jobs.busy):
            self.jobs.replace("console.trials.metrics:metrics", wanted, then=self._take, failed=self._take)
        self._asked = wanted
        found = [self._figures.get(path, "Working out the figures…") for path in paths]
        names = [f"{run} run: " for run in _RUNS] if len(paths) > 1 else [""]
        _fill(self.metrics, "<hr>".join(map(_metrics, names, found)))
        runs = zip(names, self._playhead.runs, strict=False)
        caveats = "".join(
            _note(f"{name}{', '.join(recording.caveats)}") for name, (recording, _) in runs if recording.caveats
        )
        _fill(self.scores, _scores(names[: len(found)], found) + caveats)

    def _take(self, figures: Figures | str) -> None:
        if self._asked:
            self._figures[self._asked] = figures
        self._load()


def _page() -> QTextBrowser:
    page = QTextBrowser(openLinks=False)
    page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    page.setStyleSheet(f"QTextBrowser {{ background: {theme.BACK}; border: none; }}")
    return page


def _fill(page: QTextBrowser, text: str) -> None:
    scrolled = page.verticalScrollBar().value()
    page.setHtml(text)
    page.verticalScrollBar().setValue(scrolled)


def _note(text: str) -> str:
    return f'<p style="color:{theme.MUTED}">{escape(text)}</p>'


def _metrics(name: str, figures: Figures | str) -> str:
    if isinstance(figures, str):
        return _note(name + figures)
    shown = [part for table in tables(figures) for part in _narrow(table)]
    return _note(name + headline(figures)) + "".join(map(table_html, shown))


def _narrow(table: SummaryTable) -> list[SummaryTable]:
    if table.headings[0] == "Link":
        return by_direction(table)
    return [] if table.headings[0].startswith(("Event", "Scores")) else [table]  # Those have pages of their own.


def _scores(names: list[str], found: list[Figures | str]) -> str:
    """Runs of one task go side by side."""
    notes = "".join(_note(name + each) for name, each in zip(names, found, strict=True) if isinstance(each, str))
    scored = [score_table(each["scores"]) for each in found if not isinstance(each, str)]
    if len(scored) == 2 and scored[0].headings == scored[1].headings:
        rows = [[*first, second[1]] for first, second in zip(scored[0].rows, scored[1].rows, strict=True)]
        return table_html(SummaryTable([", ".join(scored[0].headings), *_RUNS], rows))
    return "".join(map(table_html, scored)) + notes


def _value_text(key: str, value: Any) -> str:
    if isinstance(value, str) and key.endswith((".file", ".trace", ".weights", ".model", ".profile")):
        return Path(value).name
    if value is None:
        return "unset"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _differing(heading: str, one: dict[str, Any], other: dict[str, Any]) -> str:
    keys = [key for key in one | other if one.get(key) != other.get(key)]
    return _lines(
        heading, {key: f"{_value_text(key, one.get(key))} → {_value_text(key, other.get(key))}" for key in keys}
    )


def _lines(heading: str, values: dict[str, str]) -> str:
    lines = (f"{coloured(escape(key), theme.MUTED)} {escape(text)}" for key, text in values.items())
    return f"<p><b>{heading}</b><br>{'<br>'.join(lines)}</p>" if values else ""
