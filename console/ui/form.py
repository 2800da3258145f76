"""A form made from a section of the settings model, and a dialog around one."""

from collections.abc import Callable, Collection
from functools import partial
from html import escape
from typing import Any, get_args

from pydantic import ValidationError
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from console.core.errors import InputError
from console.core.fields import Section, input_error, panel_of, unit_of
from console.link import netem
from console.link.impairment import Impairment
from console.settings.scenario import merged
from console.ui.editors import Editor, NumberBox, make_editor, with_button
from console.ui.list_editor import ListEditor
from console.ui.widgets import column, container, label, ok_cancel_buttons, scroll_area


class Form(QWidget):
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
            if isinstance(kind, type) and issubclass(kind, Section):
                if not info.is_required() and info.default_factory == kind:
                    self._omitted[key] = kind().model_dump(mode="json")
                form = Form(kind, f"{prefix}{key}.")
                form._layout.insertRow(0, label(info.title or "", "heading"))
                form.edited.connect(self.edited)
                editor = Editor(form, form, form.show_values)
                self._layout.addRow(form)
            elif item := next((a for a in get_args(kind) if isinstance(a, type) and issubclass(a, Section)), None):
                items = ListEditor(item, Form(item), partial(self._edit, key))
                items.setObjectName(prefix + key)
                headed = container(column(label(info.title or "", "heading"), items, spacing=5))
                editor = Editor(headed, items, items.show_values)
                self._layout.addRow(headed)
            else:
                editor = make_editor(key, info, partial(self._edit, key))
                if panel.get("netem"):
                    editor.field.setProperty("placeholderText", "such as: loss 2%")
                    editor = with_button(editor, partial(self._edit_netem, key), "Edit as a form")
                unit = "" if isinstance(editor.field, NumberBox) else unit_of(key)
                title = label(f"{info.title} ({unit})" if unit else info.title or "")
                for widget in (title, editor.field):
                    widget.setToolTip(f"<p>{escape(info.description or '')} <i>{prefix}{key}</i></p>")
                editor.field.setObjectName(prefix + key)
                editor.field.setAccessibleName(title.text())
                if panel.get("netem") or "files" in panel:  # Long texts get the whole width.
                    wide = QWidget()
                    wide.setLayout(column(title, editor.widget, spacing=2))
                    editor = editor._replace(widget=wide)
                    self._layout.addRow(wide)
                else:
                    self._layout.addRow(title, editor.widget)
            self._editors[key] = editor
            self._conditions[key] = panel.get("when", ())

    def show_values(self, values: dict[str, Any]) -> None:
        values = self._values = self._omitted | values
        for key, editor in self._editors.items():
            editor.show(values[key])
            when = self._conditions[key]
            self._layout.setRowVisible(editor.widget, not when or when[0] not in values or values[when[0]] in when[1:])

    def add_below(self, key: str, widget: QWidget) -> None:
        """Under a field that has the whole width, and shown only with it."""
        self._editors[key].widget.layout().addWidget(widget)  # type: ignore[union-attr]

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


def _place(panel: dict[str, Any]) -> int:
    return 0 if panel.get("first") else 1 if panel.get("early") else 2


class FormDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, section: Any, describe: Callable[[Any], str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._section = section
        self._describe = describe
        self._values = section.model_dump(mode="json")
        self._kind = type(section)
        self._form, self._result, self._buttons = (
            Form(type(section)),
            label(name="muted", wrap=True),
            ok_cancel_buttons(self),
        )
        self._form.edited.connect(self._edit)
        self._form.show_values(self._values)
        self._result.setText(describe(section))
        self._form.layout().setContentsMargins(0, 0, 8, 0)  # type: ignore[union-attr]
        self.setLayout(column(scroll_area(self._form), self._result, self._buttons, margin=12))
        self.resize(440, min(self._form.sizeHint().height() + 140, 660))

    def ask(self) -> Any:
        """The edited section, or None."""
        accepted = self.exec()
        self.deleteLater()
        return self._section if accepted else None

    def accept(self) -> None:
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
