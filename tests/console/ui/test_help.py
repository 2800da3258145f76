import inspect
import re
import sys
import threading

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction, QKeySequence, QShortcut

from console.engine import log
from console.protocol.states import State
from console.settings.preferences import Preferences
from console.ui import steerable_view, steering, stop_keys
from console.ui.app import make_window
from console.ui.excepthook import ExceptHook
from console.ui.help import Help
from console.ui.preferences import PreferenceKeeper
from console.ui.review.player import Player
from console.ui.review.playhead import Playhead
from console.ui.review.plots import ReviewPlots
from console.ui.shortcuts import SHORTCUTS
from console.ui.training.trainer_view import TrainerView
from tests.support import scenario


def test_help_lists_every_key_and_a_crash_stops_the_robot_and_is_logged(open_console, qtbot, tmp_path, monkeypatch):
    console = open_console("master.operator.routine=rest")
    window = console.window
    console.unwatch()
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    monkeypatch.setattr(log.LOG, "handlers", [])
    log.start()
    ExceptHook(window, window.session, window.reminder.tell).watch()
    QTimer.singleShot(0, lambda: {}["Ada"])
    console.until(lambda now: now["state"] == State.STOPPED)
    assert str(log.path()) in window.reminder.text() and window.reminder.isVisible()

    assert not window.operator().windowIcon().isNull()
    playhead = Playhead(window)  # Review's keys, without the processes that its tab would start.
    Player(playhead, ReviewPlots(playhead, window.live.beat), print, print, window.live.beat).setParent(window)
    bound = {each.key() for each in window.findChildren(QShortcut)}
    bound |= {each.shortcut() for each in window.scenarios.findChildren(QAction)}
    by_hand = re.findall(r"Key_(\w+)", "".join(map(inspect.getsource, (steering, steerable_view, stop_keys))))
    by_hand += re.findall(r'_keyed\(.*?, "(\w+)"', inspect.getsource(TrainerView))
    listed = [name for entries in SHORTCUTS.values() for keys in entries for name in keys.names.split()]
    assert set(map(QKeySequence, listed)) == {key for key in (*bound, *map(QKeySequence, by_hand)) if key.count()}

    console.click(window.help)
    console.will_choose(tmp_path / "report.txt")
    window.findChild(Help).save()
    log.LOG.handlers[0].close()
    told = (tmp_path / "report.txt").read_text()
    assert "KeyError" in told and "test_help.py" in told


def test_the_window_comes_back_as_it_was_left_and_can_go_back_to_the_defaults(open_console, qtbot):
    console = open_console("master.operator.routine=rest")
    first = console.window
    PreferenceKeeper(first, Preferences()).show()
    first.showNormal()
    first.resize(1250, 700)
    first.settings.edit({"safety.max_force_n": 0.5})
    first.workspaces.currentWidget().moveSplitter(420, 1)
    sizes = first.workspaces.currentWidget().sizes()
    first.workspaces.open("Sweep")
    first.close()

    memory = Preferences()
    assert list(memory.layout.splitters) == ["Console: QWidget | Scene | Plots"]  # As users have it stored.
    assert memory.scenario == scenario("master.operator.routine=rest", "safety.max_force_n=0.5")
    second = make_window(first.session, memory.scenario, preferences=memory)
    qtbot.addWidget(second)
    assert (second.size(), second.workspaces.tabs.currentIndex()) == (
        first.size(),
        first.workspaces.tabs.currentIndex(),
    )
    assert second.workspaces.open("Console").sizes()[0] == sizes[0] == 420
    qtbot.waitUntil(lambda: second.session.run.scenario == memory.scenario)
    next(each for each in second.scenarios.findChildren(QAction) if each.text() == "Back to the defaults").trigger()
    assert "safety.max_force_n = 0.5" in second.reminder.text()
    qtbot.waitUntil(lambda: second.session.run.scenario == scenario())
    second.close()
    assert Preferences().scenario == scenario()
