import shutil
from pathlib import Path

import numpy as np
import pytest
import shiboken6
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication, QPushButton, QSplitter, QTextBrowser, QWidget

from console.engine.session import Session
from console.protocol.signals import vector
from console.settings.preferences import WindowLayout, keep_replay_layout, replay_layout
from console.trials.recording import Recording
from console.ui.layout import LayoutKeeper
from console.ui.plots.charts import REVIEW_CHARTS
from console.ui.plots.plot import Plot
from console.ui.review import window as review_window
from console.ui.review.rerun import RerunDialog
from console.workflows.review.bookmarks import Bookmark, read_bookmarks
from tests.console.ui.conftest import LEFT, Console
from tests.console.workflows.review.support import eventful

Key = Qt.Key


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return eventful(tmp_path_factory.mktemp("review") / "t.mcap")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("recordings")


@pytest.fixture(scope="module")
def shared_window(qapp, folder):
    """Its three workers take most of a test's time to start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(review_window, "usual_folder", lambda: folder)
        patch.setattr(Session, "__init__", lambda self: pytest.fail("a replay must start no loop and no device"))
        yield (window := review_window.make_window(None))
    window.close()
    window.deleteLater()


@pytest.fixture
def window(qtbot, shared_window, original, folder):
    review = shared_window.review
    with qtbot.waitSignal(review.player.playhead.loaded):
        review.open_recording(Path(shutil.copy(original, folder)), at_s=2.5)
    review.player.events.only.setChecked(False)
    shared_window.activateWindow()
    qtbot.waitUntil(lambda: shared_window.isActiveWindow() and review.player.hasFocus())
    return shared_window


def test_scrubbing_keys_and_bookmarks_share_one_timeline(window, qtbot, original, folder):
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
    assert read_bookmarks(folder / "t.mcap") == [Bookmark(t_s=round(playhead.t_s, 3), text="jolt, b0")]
    assert (folder / "t.mcap").read_bytes() == original.read_bytes()
    player.events.only.click()
    playhead.seek(4.0)
    qtbot.keyClick(timeline, Key.Key_BracketLeft)
    shows(2.0)
    for _ in range(4):
        qtbot.keyClick(timeline, Key.Key_L)
    assert playhead.speed == 8
    qtbot.waitUntil(lambda: not playhead.playing)
    shows(6.999)


def test_a_rerun_is_laid_over_the_run_and_its_figure_says_open_loop(window, qtbot, folder):
    review, player = window.review, window.review.player

    def answer():
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, RerunDialog)
        dialog.edit({"link.round_trip_ms": 1000})
        dialog.accept()

    QTimer.singleShot(0, answer)
    review.rerun()
    qtbot.waitUntil(lambda: player.playhead.second is not None)
    assert "open-loop" in player.comparison.title.caveats.text()
    player.comparison.shift.setValue(-0.5)
    again = Recording(folder / "re-runs/t_open-loop-1.mcap").read()
    top, wanted_m = player.scene.top, vector(again[3000], "slave_*_m")
    qtbot.waitUntil(
        lambda: bool(top.picture.compared) and np.allclose(top.picture.compared.tool_m, wanted_m, atol=1e-4)
    )
    Console.will_choose(folder / "plots.svg")
    player.save_menu.menu.actions()[0].trigger()
    figure = (folder / "plots.svg").read_text()
    for words in ("simulated operator", "open-loop", "2nd robot", "look &lt;b&gt;here&lt;/b&gt; $x_$"):
        assert words in figure

    (folder / "junk.mcap").write_text("hello")
    review.show_library()
    library = review.library
    qtbot.waitUntil(lambda: len(library.table.items) == 3)
    qtbot.keyClicks(library.search, "junk")
    library.table.selectRow(0)
    qtbot.mouseClick(library.open, LEFT)
    qtbot.waitUntil(lambda: "not an MCAP recording" in window.notice.text())


def test_a_replay_has_help_fits_a_small_screen_and_keeps_its_layout(window, qtbot, home):
    window.showNormal()
    window.resize(1093, 580)  # 1366 x 768, scaled by 1.25.
    qtbot.waitUntil(lambda: window.width() == 1093)
    buttons = [each for each in window.review.player.findChildren(QPushButton) if each.isVisible()]
    qtbot.waitUntil(lambda: all(each.width() >= each.sizeHint().width() for each in buttons))
    qtbot.keyClick(window.review.player.timeline, Key.Key_F1)
    keys = window.help.findChild(QTextBrowser).toPlainText()
    assert window.help.isVisible() and "Play or pause" in keys and "robot" not in keys
    window.help.close()
    keep_replay_layout(window.keeper.take())
    assert replay_layout() == window.keeper.take() != WindowLayout()
    assert [path.name for path in (home / "config").iterdir()] == ["replay.json"]


def test_a_narrow_plots_legend_wraps_and_keeps_its_height_as_readings_change(qtbot):
    plot = Plot(REVIEW_CHARTS[0], False, QApplication.font())
    qtbot.addWidget(plot.widget)
    plot.wrap_legend(2000)
    line = plot.legend.height()
    plot.wrap_legend(250)
    for value in (0.0, -26.8, -188.0):
        plot.show_values([value] * 4, "z")
        assert line < plot.legend.heightForWidth(250) == plot.legend.height()
    plot.wrap_legend(2000)
    assert plot.legend.height() == line


def test_the_layout_is_reset_even_after_a_splitter_has_gone(qtbot):
    qtbot.addWidget(window := QWidget())
    (splitter := QSplitter(window)).addWidget(QWidget())
    (keeper := LayoutKeeper(window, WindowLayout(splitters={"old": [1]}), str)).show()
    shiboken6.delete(splitter)
    keeper.reset()
    assert keeper.take().splitters == {}
