"""The link's settings, with what it achieves beside what was asked."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLabel, QWidget

from console.link import netem
from console.link.presets import PRESETS
from console.link.settings import LINK_WAYS, TRACE_FILES, LinkSettings
from console.protocol.signals import DIRECTIONS, Named
from console.trials import statistics
from console.trials.summary import link_table
from console.ui.editors import ChoiceBox
from console.ui.file_dialogs import choose_file
from console.ui.file_preview import FilePreview
from console.ui.form import Form
from console.ui.rich_text import by_direction, table_html
from console.ui.widgets import button, column, label, row

CUT_S = 2.0
_WAYS = {"round_trip_ms": "Round trip", "preset": "Preset", "trace": "Measured trace", "command": "Each direction"}


class LinkPanel(QWidget):
    """One that is not `live` has no running link to cut."""

    edited = Signal(object)  # Dotted keys and their values.
    cut = Signal()

    def __init__(self, live: bool = True) -> None:
        super().__init__()
        self._values: dict[str, Any] = {}
        self._way = ChoiceBox(_WAYS.values)
        self._way.setObjectName("link.way")
        self._way.activated.connect(self._choose_way)
        self._form = Form(LinkSettings, "link.")
        self._form.edited.connect(lambda key, value: self.edited.emit({key: value}))
        self.preview = FilePreview()
        self._form.add_below("trace", self.preview)
        self._about = label(name="muted", wrap=True)
        self._figures = QLabel()
        cut = button(f"Cut the link for {CUT_S:g} s", self.cut.emit, "An outage in both directions, now")
        self.setLayout(column(row(label("Given by"), self._way), self._about, self._form, cut, self._figures))
        cut.setVisible(live)

    def show_values(self, values: dict[str, Any]) -> None:
        """Fill the fields for whichever way these settings give the link."""
        self._values = values
        way = next((w[0] for w in LINK_WAYS if any(values[key] is not None for key in w)), "trace")
        self._way.setCurrentText(_WAYS[way])
        self._form.show_values(values | {"way": way})
        self.preview.show_trace(values)
        self._about.setText(PRESETS[values["preset"]].about if way == "preset" else "")
        self._about.setVisible(way == "preset")

    def show_figures(self, rows: Named, requested: dict[str, Any]) -> None:
        """What the link achieved over these rows, beside what was asked of it."""
        figures = {
            way: {"requested": requested[way], "achieved": statistics.link(rows[0], rows[-1], way)}
            for way in DIRECTIONS
        }
        span_s = rows["t_s"][-1] - rows["t_s"][0]
        tables = by_direction(link_table(figures), f", last {span_s:.0f} s")
        self._figures.setText("".join(table_html(table, padding=0) for table in tables))

    def _choose_way(self, index: int) -> None:
        way = list(_WAYS)[index]
        try:
            each = LinkSettings.model_validate(self._values | {"both": ""}).impairments()
        except ValueError:
            each = LinkSettings().impairments()
        offers: dict[str, dict[str, Any]] = {
            "round_trip_ms": {"link.round_trip_ms": sum(one.delay_ms for one in each)},
            "preset": {"link.preset": self._values["preset"] or "5g"},
            "command": {f"link.{name}": netem.describe(one) for name, one in zip(DIRECTIONS, each, strict=True)},
        }
        changes = offers.get(way, {})
        if way == "trace" and (
            path := choose_file(self, "Open a log or a table of delays", [f"Trace ({TRACE_FILES})"])
        ):
            changes = {"link.trace": str(path)}
        self.show_values(self._values)
        if changes:
            self.edited.emit(changes)
