"""Clicks go to whichever window is on top at that point, and through Qt's own gate for modal dialogs."""

from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QDialog, QFileDialog, QMenu, QMessageBox, QProgressDialog

from console.engine.shared_memory import Flags
from console.ui.safety_bar import SafetyBar
from console.ui.stop_keys import StopKeys
from console.ui.widgets import STRETCH, column, container, row


@pytest.fixture
def windows(qtbot):
    """Two, like the console and the operator's, each with a STOP."""
    stops = []
    session = SimpleNamespace(flags=Flags(), stop=lambda: stops.append(1))
    made = []
    for top in (50, 450):
        bar = SafetyBar(session)
        window = container(column(row(STRETCH, bar), STRETCH))
        window.bar, window.stops = bar, stops
        qtbot.addWidget(window)
        window.setGeometry(50, top, 900, 350)
        with qtbot.waitExposed(window):
            window.show()
        made.append(window)
    QApplication.instance().installEventFilter(StopKeys(made[0], session))
    return made


def middle(window):
    return window.bar.stop.mapToGlobal(window.bar.stop.rect().center())


def click_stop(qtbot, window):
    def clicked():
        window.stops.clear()
        target = QApplication.activePopupWidget() or QApplication.topLevelAt(middle(window))
        QTest.mouseClick(target.windowHandle(), Qt.MouseButton.LeftButton, pos=target.mapFromGlobal(middle(window)))
        assert window.stops

    qtbot.waitUntil(clicked)


@pytest.mark.parametrize("modality", list(Qt.WindowModality), ids=lambda modality: modality.name)
@pytest.mark.parametrize("kind", [QDialog, QMessageBox, QFileDialog, QProgressDialog])
def test_stop_takes_a_click_from_under_any_dialog(windows, qtbot, kind, modality):
    dialog = kind(parent=windows[0])
    dialog.setWindowModality(modality)
    with qtbot.waitExposed(dialog):
        dialog.show()
    dialog.move(middle(windows[0]) - dialog.rect().center())
    qtbot.wait(60)
    for window in windows:
        click_stop(qtbot, window)
    assert dialog.isVisible()
    dialog.hide()
    qtbot.waitUntil(lambda: QApplication.topLevelAt(middle(windows[0])) is windows[0])


def test_stop_follows_a_dialog_on_a_dialog_and_outlives_both(windows, qtbot):
    first = QDialog(windows[0])
    first.open()
    click_stop(qtbot, windows[0])
    second = QMessageBox(parent=first)
    second.open()
    click_stop(qtbot, windows[0])
    with qtbot.waitSignal(first.destroyed):
        first.deleteLater()
    click_stop(qtbot, windows[0])


@pytest.mark.parametrize("kind", [QMenu, QComboBox])
def test_the_first_click_counts_while_a_menu_is_open(windows, qtbot, kind):
    window, opener = windows[0], kind(windows[0])
    if kind is QMenu:
        opener.addAction("An entry that is wide enough to hide STOP")
        opener.popup(middle(window))
    else:
        opener.addItems(["one", "two"])
        opener.show()
        opener.showPopup()
    menu = QApplication.activePopupWidget()
    qtbot.waitUntil(lambda: not menu.geometry().contains(middle(window)))
    QTest.mouseClick(menu.windowHandle(), Qt.MouseButton.LeftButton, pos=menu.mapFromGlobal(middle(window)))
    assert window.stops


def test_no_dialog_is_the_systems_own(windows):
    assert QApplication.testAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
