"""A form that keeps its own values."""

from typing import Any, Generic

from PySide6.QtCore import Signal

from console.core.errors import InputError
from console.core.fields import Kind, checked
from console.settings.scenario import flattened, merged
from console.ui.form import Form


class SectionForm(Form, Generic[Kind]):
    """The values may be invalid while they are being edited. `section` checks them."""

    changed = Signal()

    def __init__(self, start: Kind, prefix: str = "", only: tuple[str, ...] = ()) -> None:
        super().__init__(type(start), prefix, only)
        self._kind = type(start)
        self.edited.connect(lambda key, value: self._change({key.removeprefix(prefix): value}))
        self.show_section(start)

    @property
    def values(self) -> dict[str, Any]:
        """All of them, as JSON would hold them."""
        return self._values

    @property
    def shown(self) -> dict[str, Any]:
        """The values that it has fields for."""
        return {key: self._values[key] for key in self._editors}

    def show_section(self, section: Kind) -> None:
        """Put these in place of all the values."""
        self.show_values(section.model_dump(mode="json"))
        self.changed.emit()

    def edit(self, changes: dict[str, Any]) -> None:
        """Change some values, by dotted or nested keys."""
        self._change(dict(flattened(changes)))

    def _change(self, changes: dict[str, Any]) -> None:
        self.show_values(merged(self._values, changes))
        self.changed.emit()

    def differs(self, section: Kind) -> bool:
        """Whether the values are invalid, or give another section than this."""
        try:
            return checked(self._kind, self._values) != section
        except InputError:
            return True

    def section(self, changes: dict[str, Any] | None = None) -> Kind:
        """The values, with any `changes` on top. Raises InputError."""
        if field := self.focusWidget():
            field.clearFocus()  # Ends the edit in progress.
        return checked(self._kind, self._values | (changes or {}))
