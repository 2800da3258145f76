"""The Study workspace: choosing a study, then its protocol, dry run, sessions and results."""

import os
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QCloseEvent, QShowEvent
from PySide6.QtWidgets import QListWidget, QStackedWidget

from console.core.errors import InputError
from console.core.loading import seldom_collecting
from console.ui.file_dialogs import choose_file, choose_files
from console.ui.host import Host
from console.ui.study.dialogs import PROTOCOL_FILES, REVIEW, TextPrompt
from console.ui.widgets import STRETCH, button, centred, characters_px, column, container, label, row
from console.workflows.study.folder import MANIFEST
from console.workflows.study.protocol import Protocol
from console.workflows.study.registry import forget, known_studies, remember
from console.workflows.study.status import losses
from console.workflows.study.store import Study
from resources import bundled

if TYPE_CHECKING:
    from console.ui.study.study_view import StudyView


class StudyWorkspace(QStackedWidget):
    """The Study tab: the list of studies, or the one that is open."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self.view: StudyView | None = None
        host.trials.jobs.preload(REVIEW)
        templates = [
            row(button(name, partial(self.new, path)), label(_about(path), "muted", wrap=True), spacing=12)
            for name, path in bundled("protocols").items()
        ]
        templates.append(
            row(button("A protocol file…", self._from_file), label("One of your own.", "muted"), spacing=12)
        )
        for line in templates:
            line.itemAt(0).widget().setFixedWidth(characters_px(self, 24))  # type: ignore[union-attr]
        self.known = QListWidget()
        self._folders: list[Path] = []
        self._forget = button("Take off the list", self._forget_chosen, "The study itself is not touched")
        self.known.itemActivated.connect(self._open_chosen)
        self.known.currentRowChanged.connect(self._update_controls)
        another = button("Open another folder…", self._choose)
        opening = row(button("Open", self._open_chosen), another, STRETCH, self._forget)
        intro = (
            "A study is one folder, with its protocol, recordings and answers. Start from one of these, and edit it."
        )
        start = column(
            label("New study", "title"), label(intro, wrap=True), *templates,
            label(), label("Your studies", "title"), self.known, opening,
            margin=24, spacing=10,
        )  # fmt: skip
        self.addWidget(container(centred(start, characters_px(self, 130))))
        self._list()

    @property
    def home(self) -> Path:
        """Where new studies go."""
        return self._host.recordings.folder / "studies"

    def new(self, source: Path) -> None:
        """Check this protocol's file, ask for a name, and make a study from it."""

        def named(protocol: Protocol) -> None:
            text = f"A name for the study's folder. It goes in {self.home}, unless you give a whole path."
            if TextPrompt(self, "Make the study", text, partial(self._make, protocol), source.stem).ask():
                self._host.say("")

        self._host.say("Reading the protocol…")
        self._host.trials.jobs.submit(REVIEW, source, then=lambda found: named(found.protocol), failed=self._host.warn)

    def open(self, folder: Path) -> None:
        """One that is in use elsewhere, or cannot be written in, opens for reading."""
        try:
            try:
                with seldom_collecting():  # Collecting garbage would double a large study's hold on the window.
                    study = Study(folder)
            except InputError as error:
                study = Study(folder, write=False)
                self._host.warn(f"Opened only for reading. {error}")
            self._show(study)
            if study.missing:
                self._host.warn(losses(study))
        except InputError as error:
            self._host.warn(f"Not opened. {error}")

    def showEvent(self, event: QShowEvent) -> None:
        if self.view is None and not event.spontaneous():
            self._list()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._drop_view()

    def _make(self, protocol: Protocol, name: str) -> None:
        if not Path(name).is_absolute() and not re.fullmatch(r"\w[\w .-]{0,80}(?<![ .])", name):
            raise InputError("Use letters, digits, spaces, - and _.")
        self._show(Study.create(self.home / name, protocol))

    def _show(self, study: Study) -> None:
        self._host.live.beat()  # Reading, loading and building each get the whole of the servo's patience.
        from console.ui.study.study_view import StudyView

        self._host.live.beat()
        try:
            view = StudyView(self._host, study, self._leave, self.open)
        except InputError:
            study.close()
            raise
        self._drop_view()
        self.view = view
        remember(study.folder)
        self.setCurrentIndex(self.addWidget(view))

    def _leave(self) -> None:
        if self.view and self.view.may_close():
            self._drop_view()
            self._list()

    def _drop_view(self) -> None:
        if self.view:
            self.view.close()
            self.removeWidget(self.view)
            self.view = None

    def _list(self) -> None:
        self.known.clear()
        self._folders = known_studies(self.home)
        for folder in self._folders:
            lost = "" if os.path.isfile(folder / MANIFEST) else ", not found"
            where = f"   (in {folder.parent}{lost})" if self._is_elsewhere(folder) else ""
            self.known.addItem(folder.name + where)
        self.known.setCurrentRow(0)
        self._update_controls()

    def _is_elsewhere(self, folder: Path) -> bool:
        return folder.parent != self.home.resolve()

    def _chosen(self) -> Path | None:
        return self._folders[self.known.currentRow()] if self.known.currentItem() else None

    def _update_controls(self) -> None:
        self._forget.setEnabled((folder := self._chosen()) is not None and self._is_elsewhere(folder))

    def _open_chosen(self) -> None:
        if folder := self._chosen():
            self.open(folder)

    def _forget_chosen(self) -> None:
        if folder := self._chosen():
            forget(folder)
            self._list()

    def _choose(self) -> None:
        for folder in choose_files(self, "Open a study's folder", None, self.home):
            self.open(folder)

    def _from_file(self) -> None:
        if path := choose_file(self, "Start from a protocol", PROTOCOL_FILES, self._host.recordings.folder):
            self.new(path)


def _about(path: Path) -> str:
    return path.read_text("utf-8").partition("\n")[0].lstrip("# ")
