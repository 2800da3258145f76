"""A form made from a section of the settings model, and a dialog around one."""

from collections.abc import Callable, Collection
from functools import partial
from html import escape
from typing import Any, TypeGuard, get_args

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from console.core.errors import InputError
from console.core.fields import Section, input_error, panel_of, unit_of
from console.core.formatting import with_unit
from console.link import netem
from console.link.impairment import Impairment
from console.settings.scenario import merged
from console.ui.editors import Editor, NumberBox, make_editor, with_button
from console.ui.list_editor import ListEditor
from console.ui.widgets import column, container, is_accepted, label, ok_cancel_buttons, scroll_area

_DIALOG_WIDTH_PX = 440
_DIALOG_FOOT_PX = 140
_TALLEST_DIALOG_PX = 660


class Form(QWidget):
    """It holds no settings itself: its owner answers `edited` with `show_values`."""

    edited = Signal(str, object)  # The dotted key, and its new value.

    def __init__(self, section: type[Section], prefix: str = "", only: Collection[str] = ()) -> None:
        super().__init__()
        self._layout = QFormLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setVerticalSpacing(5)
        self._layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._editors: dict[str, Editor] = {}
        self._conditions: dict[str, tuple[str, ...]] = {}
        self._values: dict[str, Any] = {}
        self._omitted: dict[str, Any] = {}  # An unused plug-in's table is not among the values, so has its defaults.
        self._prefix = prefix
        for key, info in sorted(section.model_fields.items(), key=lambda item: _place(panel_of(item[1]))):
            panel = panel_of(info)
            kind = info.annotation
            if panel.get("hidden") or (only and key not in only):
                continue
            if _is_section(kind):
                editor = self._add_section(key, info, kind)
            elif item := next(filter(_is_section, get_args(kind)), None):
                editor = self._add_list(key, info, item)
            else:
                editor = self._add_field(key, info)
            self._editors[key] = editor
            self._conditions[key] = panel.get("when", ())

    def show_values(self, values: dict[str, Any]) -> None:
        """Fill the fields, and hide those that do not apply to these values."""
        values = self._omitted | values
        self._values = values
        for key, editor in self._editors.items():
            editor.show(values[key])
            self._layout.setRowVisible(editor.widget, _applies(self._conditions[key], values))

    def add_below(self, key: str, widget: QWidget) -> None:
        """Under a field that has the whole width, and shown only with it."""
        self._editors[key].widget.layout().addWidget(widget)  # type: ignore[union-attr]

    def _add_section(self, key: str, info: FieldInfo, kind: type[Section]) -> Editor:
        if info.default_factory is kind:
            self._omitted[key] = info.get_default(call_default_factory=True).model_dump(mode="json")
        form = Form(kind, f"{self._prefix}{key}.")
        form._layout.insertRow(0, label(info.title or "", "heading"))
        form.edited.connect(self.edited)
        self._layout.addRow(form)
        return Editor(form, form, form.show_values)

    def _add_list(self, key: str, info: FieldInfo, item: type[Section]) -> Editor:
        items = ListEditor(item, Form(item), partial(self._edit, key))
        items.setObjectName(self._prefix + key)
        headed = container(column(label(info.title or "", "heading"), items, spacing=5))
        self._layout.addRow(headed)
        return Editor(headed, items, items.show_values)

    def _add_field(self, key: str, info: FieldInfo) -> Editor:
        panel = panel_of(info)
        editor = make_editor(key, info, partial(self._edit, key))
        if panel.get("netem"):
            editor.field.setProperty("placeholderText", "such as: loss 2%")
            editor = with_button(editor, partial(self._edit_netem, key), "Edit as a form")
        unit = "" if isinstance(editor.field, NumberBox) else unit_of(key)
        title = label(with_unit(info.title or "", unit))
        for widget in (title, editor.field):
            widget.setToolTip(f"<p>{escape(info.description or '')} <i>{self._prefix}{key}</i></p>")
        editor.field.setObjectName(self._prefix + key)
        editor.field.setAccessibleName(title.text())
        if panel.get("netem") or "files" in panel:  # Long texts get the whole width.
            editor = editor._replace(widget=container(column(title, editor.widget, spacing=2)))
            self._layout.addRow(editor.widget)
        else:
            self._layout.addRow(title, editor.widget)
        return editor

    def _edit(self, key: str, value: Any) -> None:
        if value != self._values.get(key):
            self.edited.emit(self._prefix + key, value)

    def _edit_netem(self, key: str) -> None:
        try:
            impairment = netem.parse(self._values[key] or "")
        except InputError:  # The panel is already showing why.
            impairment = Impairment()
        if chosen := FormDialog(self, "Link impairment, one-way", impairment, netem.describe).ask():
            self._edit(key, netem.describe(chosen))


def _is_section(kind: object) -> TypeGuard[type[Section]]:
    return isinstance(kind, type) and issubclass(kind, Section)


def _applies(condition: tuple[str, ...], values: dict[str, Any]) -> bool:
    """A condition is another field's key, then the values of it under which this one is shown."""
    if not condition:
        return True
    key, *shown_for = condition
    return key not in values or values[key] in shown_for


def _place(panel: dict[str, Any]) -> int:
    """For sorting a form's fields."""
    if panel.get("first"):
        return 0
    return 1 if panel.get("early") else 2


class FormDialog(QDialog):
    """Edits a copy of a section. `describe` words the result as it changes."""

    def __init__(self, parent: QWidget, title: str, section: Any, describe: Callable[[Any], str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._section = section
        self._describe = describe
        self._values = section.model_dump(mode="json")
        self._kind = type(section)
        self._form = Form(self._kind)
        self._result = label(name="muted", wrap=True)
        self._buttons = ok_cancel_buttons(self)
        self._form.edited.connect(self._edit)
        self._form.show_values(self._values)
        self._result.setText(describe(section))
        self._form.layout().setContentsMargins(0, 0, 8, 0)  # type: ignore[union-attr]
        self.setLayout(column(scroll_area(self._form), self._result, self._buttons, margin=12))
        self.resize(_DIALOG_WIDTH_PX, min(self._form.sizeHint().height() + _DIALOG_FOOT_PX, _TALLEST_DIALOG_PX))

    def ask(self) -> Any:
        """The edited section, or None."""
        return self._section if is_accepted(self) else None

    def accept(self) -> None:
        """Only once the values are valid."""
        self._buttons.setFocus()  # Ends the edit in progress.
        if self._section is not None:
            super().accept()

    def _edit(self, key: str, value: Any) -> None:
        self._values = merged(self._values, {key: value})
        self._form.show_values(self._values)
        try:
            self._section = self._kind.model_validate(self._values)
            self._result.setText(self._describe(self._section))
        except ValidationError as error:
            self._section = None
            self._result.setText(f"⚠ {input_error(error, '')}")
