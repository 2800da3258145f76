import gc
from functools import partial

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton, QWidget

from console.engine.session import Session
from console.ui.app import make_window
from console.ui.collector import GarbageCollector
from tests.support import scenario
from tests.virtual_time import VirtualSession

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
        self.qtbot.waitUntil(lambda: bool(window.history and len(window.history.last(0)) and condition(self.now())))

    def let_pass(self, duration_s):
        """On the loop's clock."""
        end_s = self.now()["t_s"] + duration_s
        self.until(lambda now: now["t_s"] > end_s)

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


@pytest.fixture
def qtbot(qtbot):
    """Its limits only keep a broken test from hanging, so that a busy machine fails none."""
    for name in ("waitUntil", "waitSignal", "waitExposed"):
        setattr(qtbot, name, partial(getattr(qtbot, name), timeout=LONG_MS))
    return qtbot


@pytest.fixture(autouse=True)
def few_frames(monkeypatch):
    """Drawing in software at the full rate would take a whole core from the other tests."""
    monkeypatch.setattr("console.ui.window._FRAME_MS", 50)


@pytest.fixture
def open_console(request, qtbot, tmp_path):
    """Its loop is in virtual time, unless the test is marked `real_time`."""
    windows = []
    in_real_time = request.node.get_closest_marker("real_time")
    with Session() if in_real_time else VirtualSession() as session:

        def open_console(*overrides):
            session.start(scenario(*overrides))
            windows.append(make_window(session, scenario(*overrides)))
            windows[-1].recording.folder = tmp_path
            return Console(qtbot, windows[-1])

        yield open_console
        for window in windows:
            window.close()
            window.deleteLater()


@pytest.fixture(autouse=True)
def collector(qapp):
    """The console does this to an application that it has made itself."""
    collector = GarbageCollector(qapp)
    yield
    collector.setParent(None)
    gc.collect(1)
    gc.enable()
