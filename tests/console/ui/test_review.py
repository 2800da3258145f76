import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication

from console.engine.session import Session
from console.review.bookmarks import Bookmark, read_bookmarks
from console.signals import vector
from console.trials.recording import Recording
from console.ui.review import window as review_window
from console.ui.review.rerun import RerunDialog
from tests.console.review.support import eventful
from tests.console.ui.conftest import LEFT, LONG_MS, Console

Key = Qt.Key


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return eventful(tmp_path_factory.mktemp("review") / "t.mcap")


@pytest.fixture
def window(qtbot, original, tmp_path, monkeypatch):
    monkeypatch.setattr(review_window, "usual_folder", lambda: tmp_path)
    monkeypatch.setattr(Session, "__init__", lambda self: pytest.fail("a replay must start no loop and no device"))
    shutil.copy(original, tmp_path)
    window = review_window.make_window(tmp_path / "t.mcap", at_s=2.5)
    window.activateWindow()
    qtbot.waitUntil(lambda: window.isActiveWindow() and window.review.player.hasFocus(), timeout=LONG_MS)
    yield window
    window.close()
    window.deleteLater()


def test_scrubbing_keys_and_bookmarks_share_one_timeline(window, qtbot, original, tmp_path):
    player, rows = window.review.player, Recording(original).read()
    playhead, timeline, view = player.playhead, player.timeline, player.scene.top

    def shows(t_s):
        row = rows[round(1000 * t_s)]
        qtbot.waitUntil(
            lambda: bool(view.picture and view.picture.truth) and player.plots.plots[0].cursor.value() == t_s
        )
        assert view.picture.truth.tool_m == pytest.approx(vector(row, "slave_*_m"), abs=1e-4)
        assert f"{1000 * row['master_z_m']:.1f}" in player.plots.plots[0].legend.text()

    shows(2.5)
    assert view.picture.ghost is not None
    qtbot.keyClick(timeline, Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(timeline, Key.Key_Comma)
    shows(3.499)
    assert view.picture.ghost is None  # It was switched off at 3 s.
    qtbot.mouseClick(timeline, LEFT, pos=QPoint(round(timeline.x_of(5.0)), timeline.height() // 2))
    assert playhead.t_s == pytest.approx(5.0, abs=0.01)
    qtbot.keyClick(timeline, Key.Key_B)
    qtbot.keyClicks(player.events.note, "jolt, b0")
    qtbot.keyClick(player.events.note, Key.Key_Return)
    assert read_bookmarks(tmp_path / "t.mcap") == [Bookmark(t_s=round(playhead.t_s, 3), text="jolt, b0")]
    assert (tmp_path / "t.mcap").read_bytes() == original.read_bytes()
    player.events.only.click()
    playhead.seek(4.0)
    qtbot.keyClick(timeline, Key.Key_BracketLeft)
    shows(2.0)
    for _ in range(4):
        qtbot.keyClick(timeline, Key.Key_L)
    assert playhead.speed == 8
    qtbot.waitUntil(lambda: not playhead.playing, timeout=LONG_MS)
    shows(6.999)


def test_a_rerun_is_laid_over_the_run_and_its_figure_says_open_loop(window, qtbot, tmp_path):
    review, player = window.review, window.review.player

    def answer():
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, RerunDialog)
        dialog.edit({"link.round_trip_ms": 1000})
        dialog.accept()

    QTimer.singleShot(0, answer)
    review.rerun()
    qtbot.waitUntil(lambda: player.playhead.second is not None, timeout=LONG_MS)
    assert "open-loop" in player.comparison.title.caveats.text()
    player.comparison.shift.setValue(-0.5)
    again = Recording(tmp_path / "re-runs/t_open-loop-1.mcap").read()
    top, wanted_m = player.scene.top, vector(again[3000], "slave_*_m")
    qtbot.waitUntil(
        lambda: bool(top.picture.compared) and np.allclose(top.picture.compared.tool_m, wanted_m, atol=1e-4)
    )
    Console.will_choose(tmp_path / "plots.svg")
    player.saving.menu.actions()[0].trigger()
    figure = (tmp_path / "plots.svg").read_text()
    for words in ("simulated operator", "open-loop", "2nd robot", "look &lt;b&gt;here&lt;/b&gt; $x_$"):
        assert words in figure

    (tmp_path / "junk.mcap").write_text("hello")
    review.show_library()
    library = review.library
    qtbot.waitUntil(lambda: len(library.table.items) == 3, timeout=LONG_MS)
    qtbot.keyClicks(library.search, "junk")
    library.table.selectRow(0)
    qtbot.mouseClick(library.open, LEFT)
    qtbot.waitUntil(lambda: "not an MCAP recording" in window.notice.text(), timeout=LONG_MS)
