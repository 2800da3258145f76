"""The operator's own window. It shows only what the operator may see: the scene, a text, or the caller's widget."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QScreen
from PySide6.QtWidgets import QStackedWidget, QWidget
from shiboken6 import isValid

from console.engine.messages import Started
from console.protocol.signals import Event
from console.protocol.states import State
from console.ui.live_run import LiveRun
from console.ui.notice import Notice
from console.ui.picture import OVERLAYS
from console.ui.safety_bar import SafetyBar
from console.ui.scene import Scene
from console.ui.widgets import STRETCH, button, centred, column, container, label, let_shrink, row, scroll_area

ALL_AIDS = frozenset(OVERLAYS) - {"truth"}
_WINDOW_SHARE = 0.85  # Of the screen, each way, once it is no longer maximised.
TEXT_WIDTH_PX = 900  # Longer lines are hard to read.


class Aids(NamedTuple):
    """How the scene is shown."""

    overlays: frozenset[str] = ALL_AIDS
    opacity: float = 1.0
    blind: bool = False  # Hides every delay figure, on the trainer's status line too.


class OperatorWindow(QWidget):
    """Its STOP is always in sight, and closing it while it shows the scene stops the robot."""

    changed = Signal()  # It has opened, closed or moved, or the screens have changed.
    activated = Signal()  # It has the keys, so the operator may be back.

    def __init__(self, live: LiveRun, main: QWidget) -> None:
        super().__init__()
        self.setWindowTitle("Farhand: operator")
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self._live = live
        self._main = main
        self._chosen: QScreen | None = None
        self._opened_on: QScreen | None = None
        self._by_default = True
        self._guest: QWidget | None = None
        self.scene = Scene(live.steering, for_operator=True)
        self.safety = SafetyBar(live.session)
        self.title = label(name="display", wrap=True)
        self.text = label(name="reading", wrap=True)
        self._below = row(STRETCH)
        words = column(STRETCH, self.title, self.text, self._below, STRETCH, STRETCH, margin=24, spacing=18)
        self._page = scroll_area(container(centred(words, TEXT_WIDTH_PX)))
        self._pages = QStackedWidget()
        self._pages.addWidget(self._page)
        self._pages.addWidget(self.scene)
        self.caption = label(name="title", wrap=True)  # A line for the operator, beside STOP.
        let_shrink(self.caption)
        self._back = button("Back to the console", self._to_console, "This window stays open behind it")
        bar = row(self.caption, self._back, self.safety, margin=8)
        bar.setStretch(0, 1)
        self.fault = Notice(lambda: None)
        layout = column(bar, self.fault, label(name="rule"), spacing=0)
        layout.addWidget(self._pages, 1)
        self.setLayout(layout)
        live.noticed.connect(self._tell_fault)
        live.frame.connect(self._follow)
        if isinstance(app := QGuiApplication.instance(), QGuiApplication):
            app.screenAdded.connect(self.changed)
            app.screenRemoved.connect(self._lose)

    @property
    def place(self) -> QScreen | None:
        """The screen that it fills, or None for a plain window. Until one is chosen, any but the console's."""
        if self._by_default:
            return next((screen for screen in QGuiApplication.screens() if screen is not self._main.screen()), None)
        return self._chosen

    @property
    def shares_screen(self) -> bool:
        """Whether it is, or would open, on the console's screen."""
        return (self.screen() if self.isVisible() else self.place) in (None, self._main.screen())

    @property
    def covers_console(self) -> bool:
        """Whether the console is out of sight behind it."""
        return self.isActiveWindow() and self.shares_screen and (self.isFullScreen() or self.isMaximized())

    @property
    def shows_scene(self) -> bool:
        """Whether the scene is the page on show."""
        return self._pages.currentWidget() is self.scene

    @property
    def words(self) -> tuple[str, str] | None:
        """The title and the text, while they are what is shown."""
        return (self.title.text(), self.text.text()) if self._pages.currentWidget() is self._page else None

    def choose(self, place: QScreen | None) -> None:
        """Move it to fill a screen, or with None to a plain window."""
        self._chosen = place
        self._by_default = False
        if self.isVisible():
            self.hide()
            self.present()
        self.changed.emit()

    def present(self) -> None:
        """Open it where it was chosen to be, in front, with the keys."""
        if not self.isVisible() or self.isMinimized():
            screen = self.place or self._main.screen()
            self._opened_on = screen
            self.setWindowState(Qt.WindowState.WindowNoState)
            self.setScreen(screen)
            if self.place is not None:
                self.setGeometry(screen.geometry())
                self.showFullScreen()
            else:
                room = screen.availableGeometry()
                self.resize(room.size() * _WINDOW_SHARE)
                self.move(room.center() - self.rect().center())
                self.showMaximized()
        self.raise_()
        self.activateWindow()
        self.changed.emit()

    def step_aside(self) -> None:
        """Give the console the keys, and on a single screen the view too."""
        if self.shares_screen:
            self.hide()
        self._to_console()
        self.changed.emit()

    def show_text(self, title: str, text: str = "", below: QWidget | None = None) -> None:
        """Plain text, in large type. `below`, such as a button, stays the caller's, as in `show_widget`."""
        self.title.setText(title)
        self.text.setText(text)
        self._turn_to(self._page)
        if below is not None:
            self._below.insertWidget(0, below)
            self._guest = below
            below.show()

    def show_widget(self, widget: QWidget) -> None:
        """It stays the caller's: once something else is shown, it is hidden and has no parent."""
        if widget is not self._guest:
            self._pages.addWidget(widget)
            self._turn_to(widget)
            self._guest = widget

    def show_scene(self, aids: Aids = Aids()) -> None:  # noqa: B008
        """Turn to the scene, from its first viewpoint, and give it the keys."""
        self.set_aids(aids)
        self._turn_to(self.scene)
        self.scene.reset_viewpoint()
        self._live.draw(self.scene)
        self.scene.take_keys()

    def set_aids(self, aids: Aids) -> None:
        """Change how the scene is shown, from the next frame."""
        self.scene.overlays = set(aids.overlays & ALL_AIDS)
        self.scene.aid_opacity = aids.opacity
        self.scene.blind = aids.blind

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.activated.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.shows_scene:  # Nobody should drive a robot that they cannot see.
            self._live.session.stop()
        self.hide()
        self.changed.emit()

    def _turn_to(self, page: QWidget) -> None:
        self._pages.setCurrentWidget(page)
        self._live.steering.dragging = False  # The release would go to another widget.
        guest = self._guest
        self._guest = None
        if guest is not None and isValid(guest):
            guest.setParent(None)

    def _tell_fault(self, notice: object) -> None:
        """The console's own message may be out of sight."""
        if isinstance(notice, Event) and notice.kind == "fault":
            self.fault.tell(f"The robot is held: {notice.text}. Resume when it is safe.")
        elif isinstance(notice, Started) or (isinstance(notice, Event) and notice.kind == "state"):
            self.fault.hide()

    def _follow(self) -> None:
        if self.isVisible() and (run := self._live.run) is not None:
            self.safety.show_state(self._live.state, run.physical)
            self._back.setVisible(self.shares_screen)
            # Nobody should arm a motor for a scene that they cannot see.
            self.safety.next.setVisible(self.shows_scene or self._live.state != State.FORCE_OFF)
            self._live.draw(self.scene)

    def _to_console(self) -> None:
        self._main.raise_()
        self._main.activateWindow()

    def _lose(self, screen: QScreen) -> None:
        if self._chosen is screen:
            self._chosen = None
            self._by_default = True
        if self.isVisible() and screen is self._opened_on:  # It would be thrown onto the console.
            self.close()
        self.changed.emit()
