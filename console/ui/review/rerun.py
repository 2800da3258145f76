"""Asks for the link and the predictors of a re-run."""

from typing import Any

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from console.core.errors import InputError
from console.schemes.registry import ControlSettings
from console.settings.model import Scenario
from console.settings.prediction import PredictionSettings
from console.settings.scenario import differences, merged, validated
from console.ui.form import Form
from console.ui.link_panel import LinkPanel
from console.ui.widgets import (
    STRETCH,
    characters_px,
    column,
    container,
    is_accepted,
    label,
    lines_px,
    ok_cancel_buttons,
    row,
    scroll_area,
)
from console.workflows.review.timeline import described

_ABOUT = (
    "The recorded hand moves again, with its clutch, grip and scale, in virtual time. This is open-loop: the hand "
    "cannot react to the new link, so the result shows what the system does, and not what a person would have done."
)


class RerunDialog(QDialog):
    """It starts from the recording's own settings."""

    def __init__(self, parent: QWidget, original: Scenario) -> None:
        super().__init__(parent)
        self.setWindowTitle("Re-run, open-loop")
        self._original = original
        self._values = original.model_dump(mode="json")
        self._changes: dict[str, Any] | None = {}
        link = LinkPanel(live=False)
        prediction = Form(PredictionSettings, "prediction.")
        control = Form(ControlSettings, "control.", ("scheme",))
        self._forms: dict[str, LinkPanel | Form] = {"link": link, "prediction": prediction, "control": control}
        link.edited.connect(self.edit)
        for form in (prediction, control):
            form.edited.connect(lambda key, value: self.edit({key: value}))
        self._result = label(wrap=True)
        self._buttons = ok_cancel_buttons(self)
        self._buttons.button(QDialogButtonBox.StandardButton.Ok).setText("Re-run")
        left = column(label("Link", "heading"), link, label("Control", "heading"), control, STRETCH)
        forms = container(
            row(container(left), container(column(label("Prediction", "heading"), prediction, STRETCH)), spacing=24)
        )
        self.setLayout(
            column(label(_ABOUT, "muted", wrap=True), scroll_area(forms), self._result, self._buttons, margin=12)
        )
        self.resize(characters_px(self, 108), lines_px(self, 33))
        self.edit({})

    def ask(self) -> dict[str, Any] | None:
        """The dotted keys that differ from the recording's, or None."""
        return self._changes if is_accepted(self) else None

    def accept(self) -> None:
        """Only once the settings are valid."""
        self._buttons.setFocus()  # Ends the edit in progress.
        if self._changes is not None:
            super().accept()

    def edit(self, changes: dict[str, Any]) -> None:
        """Change these dotted keys, and say what now differs."""
        self._values = merged(self._values, changes)
        for section, form in self._forms.items():
            form.show_values(self._values[section])
        try:
            self._changes = differences(self._original, validated(merged(self._values, {})))
            self._result.setText(f"Changed: {described(self._changes) or 'nothing yet'}")
        except InputError as error:
            self._changes = None
            self._result.setText(f"⚠ {error}")
