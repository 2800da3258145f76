"""Small pieces that several panels use."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

STRETCH = None  # In a row or a column, the space that takes up the slack.
PROGRESS_STEPS = 1000  # Of a progress bar.
_WHEEL_ANGLE_PER_NOTCH = 120  # Qt counts eighths of a degree.
Say = Callable[[str], None]
_CENTRE_STRETCH = 50  # Against 1 for each margin.


def label(text: str = "", name: str = "", wrap: bool = False, rich: bool = False) -> QLabel:
    """Plain text, whatever a file name or a message holds, unless it is asked to be `rich`."""
    widget = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.RichText if rich else Qt.TextFormat.PlainText)
    widget.setObjectName(name)
    return widget


def button(text: str, action: Callable[[], object], tip: str = "", name: str = "") -> QPushButton:
    """A push button. `name` picks its style in the theme."""
    widget = QPushButton(text)
    widget.setObjectName(name)
    widget.setToolTip(tip)
    widget.setAutoDefault(False)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keys with the scene.
    widget.clicked.connect(lambda: action())
    return widget


def menu_button(text: str) -> tuple[QToolButton, QMenu]:
    """A button, and the empty menu that it opens."""
    widget = QToolButton()
    menu = QMenu(widget)
    widget.setText(f"{text} ▾")
    widget.setMenu(menu)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget, menu


def _filled(layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def row(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """Widgets, layouts and `STRETCH`, from left to right."""
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """Widgets, layouts and `STRETCH`, from top to bottom."""
    return _filled(QVBoxLayout(), items, margin, spacing)


def container(layout: QLayout) -> QWidget:
    """A plain widget around a layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def ok_cancel_buttons(dialog: QDialog) -> QDialogButtonBox:
    """They accept and reject this dialog."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def scroll_area(widget: QWidget) -> QScrollArea:
    """A frameless one, which resizes the widget to fit."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(widget)
    return area


def wheel_notches(angle: int) -> float:
    """How many notches a part of a wheel event's `angleDelta` is."""
    return angle / _WHEEL_ANGLE_PER_NOTCH


def tab_bar() -> QTabBar:
    """Tabs alone, for pages that are laid out elsewhere."""
    return QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)


def centred(layout: QLayout, widest_px: int) -> QBoxLayout:
    """In the middle, and as wide as there is room for, up to a limit."""
    inner = container(layout)
    inner.setMaximumWidth(widest_px)
    outer = row(STRETCH, inner, STRETCH)
    outer.setStretch(1, _CENTRE_STRETCH)
    return outer


def let_shrink(*widgets: QWidget) -> None:
    """A long text in them is cut off, and never widens the window."""
    for widget in widgets:
        widget.setMinimumWidth(1)


def characters_px(widget: QWidget, count: int) -> int:
    """The width of this many average characters in its font."""
    return count * widget.fontMetrics().averageCharWidth()


def lines_px(widget: QWidget, count: float) -> int:
    """The height of this many lines in its font."""
    return round(count * widget.fontMetrics().height())


def is_accepted(dialog: QDialog) -> bool:
    """Show a dialog until it is answered. It is deleted once control is back with Qt."""
    accepted = dialog.exec()
    dialog.deleteLater()
    return bool(accepted)
