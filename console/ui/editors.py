"""An editor for each kind of setting, chosen from its declaration."""

import json
from collections.abc import Callable
from math import inf
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import QLocale, QSignalBlocker, Qt
from PySide6.QtGui import QValidator, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QLineEdit, QSizePolicy, QToolButton, QWidget

from console.core.fields import panel_of, unit_of
from console.settings.scenario import parse_value
from console.ui.file_dialogs import choose_file
from console.ui.widgets import container, row

Edited = Callable[[Any], None]
_UNSET = "unset"
_NARROWEST_FIELD_PX = 70
_DECIMALS = 6


class Editor(NamedTuple):
    """A setting's widgets, and how to put a value in them."""

    widget: QWidget
    field: QWidget  # The part that takes the keys.
    show: Callable[[Any], None]


class NumberBox(QDoubleSpinBox):
    """A spin box that takes a comma for a point, and shows no trailing zeros."""

    def __init__(self) -> None:
        super().__init__()
        self.setKeyboardTracking(False)
        self.setLocale(QLocale.c())
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def textFromValue(self, value: float) -> str:
        return f"{value:.{self.decimals()}f}".rstrip("0").rstrip(".") if self.decimals() else f"{value:.0f}"

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        """Qt calls this with what has been typed."""
        return super().validate(text.replace(",", "."), position)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the panel must never change a running robot's settings.


class ChoiceBox(QComboBox):
    """A drop-down list that the wheel never changes."""

    def __init__(self, choices: Callable[[], Any]) -> None:
        super().__init__()
        self._choices = choices
        self.addItems(list(choices()))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def make_searchable(self, placeholder: str) -> None:
        """It starts empty, and offers the choices that contain what is typed."""
        self.setEditable(True)
        self.setCurrentText("")
        if (completer := self.completer()) and (line := self.lineEdit()):
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(completer.CompletionMode.PopupCompletion)
            line.setPlaceholderText(placeholder)

    def showPopup(self) -> None:
        if self.isEditable():  # Ports come and go.
            text = self.currentText()
            self.clear()
            self.addItems(list(self._choices()))
            self.setCurrentText(text)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def make_editor(key: str, info: FieldInfo, edited: Edited) -> Editor:
    """The editor that suits a setting's type. `edited` is given each value that the user enters."""
    panel = panel_of(info)
    optional = type(None) in get_args(info.annotation)
    kinds = [k for k in get_args(info.annotation) if k is not type(None)] if optional else [info.annotation]
    if kinds == [bool]:
        box = QCheckBox()
        box.clicked.connect(lambda: edited(box.isChecked()))
        return Editor(box, box, box.setChecked)
    if get_origin(kinds[0]) is Literal:
        unset = [_UNSET] if optional else []
        editor = _choice(lambda: [*unset, *get_args(kinds[0])], False, edited)
    elif get_origin(kinds[0]) is dict:
        editor = _table(edited)
    elif "choices" in panel:
        editor = _choice(panel["choices"], panel.get("typed", False), edited)
    elif kinds in ([float], [int]) and (not optional or panel.get("spin")):
        editor = _spin(key, info, kinds[0], edited)
    else:
        editor = _text(kinds, optional, "files" in panel or kinds == [str], edited)
    editor.field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    editor.field.setMinimumWidth(_NARROWEST_FIELD_PX)
    if "files" not in panel:
        return editor

    def browse() -> None:
        if path := choose_file(editor.field, info.title or "", [f"{info.title} ({panel['files']})"]):
            edited(str(path))

    return with_button(editor, browse, "Choose a file")


def with_button(editor: Editor, action: Callable[[], None], tip: str) -> Editor:
    """The same editor, with a small button beside it."""
    more = QToolButton()
    more.setText("…")
    more.setToolTip(tip)
    more.setProperty("compact", True)
    more.clicked.connect(action)
    return editor._replace(widget=container(row(editor.widget, more, spacing=3)))


def _spin(key: str, info: FieldInfo, kind: Any, edited: Edited) -> Editor:
    spin = NumberBox()
    low = next((limit.ge for limit in info.metadata if hasattr(limit, "ge")), -inf)
    high = next((limit.le for limit in info.metadata if hasattr(limit, "le")), inf)
    spin.setDecimals(_DECIMALS if kind is float else 0)
    spin.setRange(low, high)
    spin.setSingleStep(_step(high, kind))
    spin.setSuffix(f" {unit_of(key)}".rstrip())
    spin.valueChanged.connect(lambda value: edited(kind(value)))

    def show(value: float | None) -> None:
        with QSignalBlocker(spin):
            spin.setValue(value or 0)

    return Editor(spin, spin, show)


def _step(highest: float, kind: Any) -> float:
    """Of the arrow keys: fine enough for the setting's range."""
    if highest <= 2:
        return 0.01
    if highest <= 20:
        return 0.1
    return 1 if highest <= 1000 or kind is int else 10


def _choice(choices: Callable[[], Any], typed: bool, edited: Edited) -> Editor:
    box = ChoiceBox(choices)
    box.textActivated.connect(lambda text: edited(None if text == _UNSET else text))
    if not typed:
        return Editor(box, box, lambda value: box.setCurrentText(value or _UNSET))
    box.setEditable(True)
    if line := box.lineEdit():
        line.editingFinished.connect(lambda: edited(box.currentText().strip() or None))
    return Editor(box, box, lambda value: box.setCurrentText(value or ""))


def _table(edited: Edited) -> Editor:
    """Keys and values on one line, as in TOML."""
    editor = _text([str], False, True, lambda text: edited(parse_value(f"{{{text}}}")))

    def show(value: dict[str, Any] | str) -> None:
        if isinstance(value, str):  # It did not parse, and stays to be put right.
            editor.show(value[1:-1])
        else:
            editor.show(", ".join(f"{key} = {json.dumps(item, ensure_ascii=False)}" for key, item in value.items()))

    return editor._replace(show=show)


def _text(kinds: list[Any], optional: bool, plain: bool, edited: Edited) -> Editor:
    line = QLineEdit(placeholderText=_UNSET if optional and not plain else "")
    listed = get_origin(kinds[0]) is tuple

    def finished() -> None:
        if not line.isModified():
            return
        line.setModified(False)
        text = line.text().strip()
        if text and plain:
            edited(text)
        elif text:
            edited(parse_value(text if listed else text.replace(",", ".")))
        elif listed:
            edited([])
        else:
            edited("" if kinds == [str] else None)

    def show(value: Any) -> None:
        if isinstance(value, list) and not any(isinstance(item, list) for item in value):
            value = ", ".join(f"{item:.10g}" if isinstance(item, float) else str(item) for item in value)
        if not line.isModified():
            line.setText(_as_text(value))
            if kinds == [str] and not line.hasFocus():
                line.setCursorPosition(0)  # A sentence shows its start, and a path its end.

    line.editingFinished.connect(finished)
    return Editor(line, line, show)


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)
