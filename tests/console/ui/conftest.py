import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton, QWidget

from console.engine.session import Session
from console.ui.app import make_window
from tests.support import scenario

LEFT = Qt.MouseButton.LeftButton
LONG_MS = 60_000


class Console:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.until(lambda now: True)

    def now(self):
        return self.window.history.last(0)[-1]

    def until(self, condition):
        window = self.window
        self.qtbot.waitUntil(
            lambda: bool(window.history and len(window.history.last(0)) and condition(self.now())), timeout=LONG_MS
        )

    def unwatch(self):
        """Drawing in software takes most of a test's time."""
        self.window.scene.hide()
        self.window.plots.hide()

    def click(self, widget):
        self.qtbot.mouseClick(widget, LEFT)

    def type(self, key, text):
        self.click(self.window.findChild(QPushButton, f"page.{key.split('.')[0]}"))
        field = self.window.findChild(QWidget, key)
        field.selectAll()
        self.qtbot.keyClicks(field, text)
        self.qtbot.keyClick(field, Qt.Key.Key_Return)

    @staticmethod
    def in_file_dialog(action):
        def attempt():
            dialog = QApplication.activeModalWidget()
            action(dialog) if isinstance(dialog, QFileDialog) else QTimer.singleShot(50, attempt)

        QTimer.singleShot(50, attempt)

    @staticmethod
    def will_choose(path):
        Console.in_file_dialog(
            lambda dialog: (dialog.findChild(QWidget, "fileNameEdit").setText(str(path)), dialog.accept())
        )


@pytest.fixture(autouse=True)
def few_frames(monkeypatch):
    """Drawing in software at the full rate would take a whole core from the other tests."""
    monkeypatch.setattr("console.ui.window._FRAME_MS", 50)


@pytest.fixture
def open_console(qtbot, compiled, tmp_path):
    windows = []
    with Session() as session:

        def open_console(*overrides):
            session.start(scenario(*overrides))
            windows.append(make_window(session, scenario(*overrides)))
            windows[-1].recording.folder = tmp_path
            return Console(qtbot, windows[-1])

        yield open_console
        for window in windows:
            window.close()
            window.deleteLater()
