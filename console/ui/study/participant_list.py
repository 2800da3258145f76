"""The list of participants: enrolling, dropping out and withdrawing."""

from collections.abc import Callable
from operator import itemgetter

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from console.core.errors import InputError
from console.ui.item_table import ItemTable
from console.ui.study.dialogs import TextPrompt
from console.ui.widgets import STRETCH, button, column, label, row
from console.workflows.study import status
from console.workflows.study.records import Participant
from console.workflows.study.store import Study


class ParticipantList(QWidget):
    """Each change is asked for in a dialog, and goes straight to the study."""

    chosen = Signal()
    changed = Signal()

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        headings = ("Participant", "Place", "State", "Trials")
        self.table = ItemTable({name: itemgetter(i) for i, name in enumerate(headings)}, (11, 15, 12))
        self.table.setSelectionMode(ItemTable.SelectionMode.SingleSelection)
        self.table.selectionModel().selectionChanged.connect(self.chosen)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._count = label(name="muted")
        self._adding = (
            button("Enrol…", lambda: self.enrol(False), "The next free place, with its order"),
            button("Pilot…", lambda: self.enrol(True), "A try-out, which freezes nothing and is never analysed"),
        )
        self._drop = button("Dropout…", self.drop_out, "Keeps their data, and frees their order for a replacement")
        self._withdraw = button("Withdraw…", self.withdraw, "Deletes all of their data")
        title = row(label("Participants", "title"), STRETCH, self._count)
        self.setLayout(column(title, self.table, row(*self._adding, STRETCH, self._drop, self._withdraw)))

    @property
    def person(self) -> Participant | None:
        """The chosen participant."""
        return next((self._study.people.get(line[0]) for line in self.table.chosen), None)

    def refresh(self, free: bool, choose: str = "") -> None:
        """`free` is whether anything may be changed now."""
        study = self._study
        lines = status.people(self._study).rows
        if lines != self.table.items:
            going = [line[0] for line in lines if line[2] == "in progress"]
            choose = choose or (self.person.pseudonym if self.person else next(reversed(going), ""))
            self.table.show_items(lines)
            self.table.selectRow(next((i for i, line in enumerate(lines) if line[0] == choose), len(lines) - 1))
        planned = study.protocol.participants
        self._count.setText(f"{planned - len(study.free_slots())} of {planned} places taken")
        free = free and study.writable
        person = self.person
        for each in self._adding:
            each.setEnabled(free)
        self._drop.setEnabled(free and person is not None and person.kind != "pilot" and not person.dropout_reason)
        self._withdraw.setEnabled(free and person is not None)

    def enrol(self, pilot: bool) -> None:
        """Ask for a pseudonym, and enrol a participant or a pilot."""
        study = self._study
        text = "A pseudonym with a letter and a digit, never a name. Keep the key to it somewhere else."
        if pilot:
            text += "\n\nA pilot freezes nothing, takes no place and is never analysed."
        elif not study.frozen:
            text += "\n\nThis freezes the protocol. Any later change is recorded as an amendment."
        if not pilot and (free := study.free_slots()):
            text += f"\n\nThey take place {free[0]} of {study.protocol.participants}, with its order."
        prefix = "SIM" if study.synthetic else "P"
        suggested = study.suggested_pseudonym("pilot" if pilot else prefix)
        self._ask("Enrol", text, lambda name: self.refresh(True, study.enrol(name, pilot).pseudonym), suggested)

    def drop_out(self) -> None:
        """Ask for the reason, and mark the chosen participant as a dropout."""
        if person := self.person:
            name = person.pseudonym
            text = f"Why has {name} dropped out? Their data is kept but not analysed, and their order is freed."
            self._ask("Mark as a dropout", text, lambda reason: self._study.drop_out(name, reason))

    def withdraw(self) -> None:
        """Have the pseudonym typed, and delete all the chosen participant's data."""
        if not (person := self.person):
            return
        name = person.pseudonym

        def withdraw(typed: str) -> None:
            if typed != name:
                raise InputError(f"Type {name} exactly.")
            self._study.withdraw(name)

        text = (
            f"This deletes all of {name}'s recordings and answers, and this study's exports "
            "and reports. It cannot be undone. Copies outside the study's folder, such as backups and Review's "
            f"re-runs, are yours to delete.\n\nType {name} to confirm."
        )
        self._ask("Delete for good", text, withdraw)

    def _ask(self, title: str, text: str, action: Callable[[str], object], start: str = "") -> None:
        if TextPrompt(self, title, text, action, start).ask():
            self.changed.emit()
