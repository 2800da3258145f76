"""Choosing a sweep's scenario, keys, values and seeds."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from console.core.errors import InputError
from console.core.fields import checked, panel_of, unit_of
from console.core.wording import counted
from console.settings.model import Scenario
from console.ui.editors import ChoiceBox
from console.ui.file_dialogs import choose_files
from console.ui.widgets import STRETCH, button, column, label, row
from console.workflows.sweep.grid import MOST_KEYS, Sweep, scenario_keys, settings_of
from console.workflows.sweep.values import typed, worded
from resources import bundled

_MOST_SHOWN = 6
_START = Sweep(
    scenario="pointing",
    seeds=(1, 2, 3),
    grid={"link.round_trip_ms": [0, 400, 800], "prediction.display": ["none", "twin"]},
)

_LONGEST_VALUES = 200_000  # Characters: a list of files can be long.


def _field(key: str) -> Any:
    section: Any = Scenario
    info = None
    for name in key.split("."):
        if (info := getattr(section, "model_fields", {}).get(name)) is None:
            return None
        section = info.annotation
    return info


def _hint(key: str, info: Any) -> str:
    return f"{info.title}: {_allowed(key, info)} {unit_of(key)}".rstrip(": ")


def _allowed(key: str, info: Any) -> str:
    """The values that a key takes, in words."""
    panel = panel_of(info)
    if info.annotation is bool:
        return "true, false"
    if panel.get("netem"):
        return "such as loss 1%, loss 5%"
    if "choices" in panel and key != "master.port":
        words = list(panel["choices"]())
    else:
        kinds = (info.annotation, *get_args(info.annotation))
        words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
    ends = [getattr(limit, end) for end in ("ge", "le") for limit in info.metadata if hasattr(limit, end)]
    return ", ".join(words) or " to ".join(f"{end:g}" for end in ends if end is not None)


class KeyRow(QWidget):
    """One key to vary, and its values."""

    def __init__(self, keys: list[str], edited: Callable[[], None], remove: Callable[["KeyRow"], None]) -> None:
        super().__init__()
        self._keys = keys
        self._hint = label(name="muted", wrap=True)
        self.key = ChoiceBox(lambda: keys)
        self.values = QLineEdit(placeholderText="0, 400, 800   or   0..800 by 200")
        self.key.make_searchable("Type any part of a key")
        self.key.setInsertPolicy(ChoiceBox.InsertPolicy.NoInsert)
        self.key.setMinimumWidth(120)
        self.key.setAccessibleName("Key")
        self.values.setAccessibleName("Values")
        self.values.setMaxLength(_LONGEST_VALUES)
        self._files = button("Files…", self._add_files)
        top = row(self.key, button("Remove", lambda: remove(self)))
        top.setStretch(0, 1)
        self.setLayout(column(top, row(self.values, self._files), self._hint, spacing=3))
        self._describe()
        self.key.currentTextChanged.connect(self._describe)
        for changed in (self.key.currentTextChanged, self.values.textChanged):
            changed.connect(lambda: edited())

    @property
    def name(self) -> str:
        """The key, as typed."""
        return self.key.currentText().strip()

    def _describe(self) -> None:
        info = _field(self.name) if self.name in self._keys else None
        unknown = "Not a scenario key." if self.name else ""
        self._hint.setText(_hint(self.name, info) if info else unknown)
        self._files.setVisible(bool(info and "files" in panel_of(info)))

    def _add_files(self) -> None:
        if paths := choose_files(self, "Add files", f"Files ({panel_of(_field(self.name))['files']})"):
            self.values.setText(", ".join(filter(None, (self.values.text().strip(), typed(map(str, paths))))))


class SweepEditor(QWidget):
    """`console` gives the Console tab's scenario."""

    edited = Signal()

    def __init__(self, console: Callable[[], Scenario], warn: Callable[[str], None]) -> None:
        super().__init__()
        self._console = console
        self._warn = warn
        self._keys = scenario_keys()
        self._settings = dict[str, Any]()
        self.rows = list[KeyRow]()
        self.scenario = ChoiceBox(lambda: bundled("scenarios"))
        self.seeds = QLineEdit(placeholderText="1..5")
        self.scenario.setSizeAdjustPolicy(ChoiceBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.scenario.setAccessibleName("Scenario")
        self.seeds.setAccessibleName("Seeds")
        self._fixed = label(name="muted", wrap=True)
        self._list = column(spacing=10)
        self.add = button("Add a key", lambda: self.add_row().key.setFocus(), "A key with one value is simply set")
        take = button(
            "Use the Console's", self.take_console, "The task, link, control and robot that are set there now"
        )
        source = row(self.scenario, take)
        source.setStretch(0, 1)
        parts = (label("Scenario", "heading"), source, self._fixed, label("Keys to vary", "heading"), self._list)
        self.setLayout(column(*parts, row(self.add, STRETCH), label("Seeds", "heading"), self.seeds, STRETCH))
        self.show_sweep(_START)
        self.scenario.activated.connect(lambda: self._set({}))
        self.seeds.textChanged.connect(lambda: self.edited.emit())

    def sweep(self) -> Sweep:
        """As typed. Raises InputError."""
        rows = [each for each in self.rows if each.name or each.values.text().strip()]
        grid = {each.name: each.values.text() for each in rows}
        if "" in grid or len(grid) < len(rows):
            raise InputError("choose a different key for each list of values")
        values = {"scenario": self.scenario.currentText(), "seeds": self.seeds.text(), "settings": self._settings}
        return checked(Sweep, values | {"grid": grid})

    def show_sweep(self, sweep: Sweep) -> None:
        """Put this in place of what was typed."""
        for each in list(self.rows):
            self._remove(each)
        for key, values in sweep.grid.items():
            (each := self.add_row()).key.setCurrentText(key)
            each.values.setText(typed(values))
        if self.scenario.findText(sweep.scenario) < 0:
            self.scenario.addItem(sweep.scenario)
        self.scenario.setCurrentText(sweep.scenario)
        self.seeds.setText(typed(sweep.seeds))
        self._set(sweep.settings)

    def add_row(self) -> KeyRow:
        """Add an empty row, and return it."""
        self.rows.append(each := KeyRow(self._keys, self.edited.emit, self._remove))
        self._list.addWidget(each)
        self.add.setEnabled(len(self.rows) < MOST_KEYS)
        return each

    def take_console(self) -> None:
        """Start from the Console tab's settings."""
        try:
            settings = settings_of(self._console())
        except InputError as error:
            self._warn(str(error))
            return
        self.scenario.setCurrentText("default")
        if settings.get("master.driver", "replay") == "replay":
            self._set(settings)
        else:
            del settings["master.driver"]
            self._set(settings, " The simulated operator takes the device's place.")

    def _remove(self, each: KeyRow) -> None:
        self.rows.remove(each)
        each.hide()
        each.deleteLater()
        self.add.setEnabled(True)
        self.edited.emit()

    def _set(self, settings: dict[str, Any], note: str = "") -> None:
        self._settings = settings
        words = [f"{key} = {worded(value):.40}" for key, value in settings.items()]
        if len(words) > _MOST_SHOWN:
            words[_MOST_SHOWN:] = [f"and {counted(len(words) - _MOST_SHOWN, 'other')}"]
        self._fixed.setText(f"With {', '.join(words)}.{note}" if words else note.strip())
        self._fixed.setVisible(bool(words or note))
        self.edited.emit()
