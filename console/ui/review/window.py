"""The review view alone, for `farhand replay`. It has no session, so it cannot start a device."""

from functools import cached_property
from pathlib import Path

from PySide6.QtGui import QCloseEvent, QShortcut
from PySide6.QtWidgets import QMainWindow

from console.engine import log
from console.settings.preferences import keep_replay_layout, replay_layout
from console.ui.application import application, close_on_signals, run
from console.ui.excepthook import ExceptHook
from console.ui.help import Help
from console.ui.layout import LayoutKeeper
from console.ui.notice import Notice
from console.ui.record_bar import usual_folder
from console.ui.review.workspace import Review
from console.ui.widgets import button, column, container, label, let_shrink


class ReviewWindow(QMainWindow):
    """The review view, with a status bar and help of its own."""

    def __init__(self, home: Path) -> None:
        super().__init__()
        self.setWindowTitle("Farhand review")
        self.notice = Notice(lambda: None)
        status = label()
        self.review = Review(home, self.notice.tell, status.setText)
        layout = column(self.notice, spacing=0)
        layout.addWidget(self.review, 1)
        self.setCentralWidget(container(layout))
        let_shrink(status)
        self.statusBar().addWidget(status, 1)
        helping = button("Help", lambda: self.help.show(), "Shortcuts, the version and the log (F1)")
        self.statusBar().addPermanentWidget(helping)
        QShortcut("F1", self, helping.click)
        self.keeper = LayoutKeeper(self, replay_layout(), lambda: "Review")

    @cached_property
    def help(self) -> Help:
        """Made when it is first wanted."""
        return Help(self, ["Review"])

    def closeEvent(self, event: QCloseEvent) -> None:
        keep_replay_layout(self.keeper.take())
        self.review.close()


def make_window(source: Path | None, at_s: float = 0.0, beside: Path | None = None) -> ReviewWindow:
    """`source` is a recording or a folder."""
    application()
    window = ReviewWindow(usual_folder())
    if source:
        window.review.library.folder = source.absolute() if source.is_dir() else source.absolute().parent
        if not source.is_dir():
            window.review.open_recording(source, at_s, beside)
    window.keeper.show()
    return window


def show(source: Path | None, at_s: float, beside: Path | None) -> None:
    """Open the window, and run it until it closes."""
    log.start()
    window = make_window(source, at_s, beside)
    ExceptHook(window, None, window.notice.tell).watch()
    close_on_signals()
    run()
    window.close()
