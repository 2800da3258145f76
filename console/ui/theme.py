"""Colours and style. The hues are Okabe and Ito's, which stay distinct with colour blindness."""

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

BACK = "#0b0d10"
PANEL = "#1b2027"
FIELD = "#262c35"
LINE = "#39424e"
TEXT = "#e4e8ed"
MUTED = "#9aa5b3"
BLUE = "#56b4e9"
ORANGE = "#e69f00"
GREEN = "#1fbf92"
YELLOW = "#f0e442"
PINK = "#cc79a7"
RED = "#c8430a"

_STYLE = f"""
QToolTip {{ color: {TEXT}; background: {FIELD}; border: 1px solid {LINE}; padding: 4px; }}
QPushButton, QToolButton {{ background: {FIELD}; border: 1px solid {LINE}; border-radius: 3px; padding: 4px 10px; }}
QToolButton[compact] {{ padding: 2px 5px; }}
QPushButton:hover, QToolButton:hover {{ border-color: {MUTED}; }}
QPushButton:focus, QToolButton:focus {{ border-color: {BLUE}; }}
QPushButton:checked {{ background: {LINE}; border-bottom: 2px solid {BLUE}; }}
QPushButton:disabled {{ color: #68727f; }}
QFileDialog QToolButton {{ background: {MUTED}; padding: 2px; }}
QScrollBar {{ background: {PANEL}; }}
QScrollBar:vertical {{ width: 11px; }}
QScrollBar:horizontal {{ height: 11px; }}
QScrollBar::handle {{ background: #566170; border-radius: 3px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 24px; }}
QScrollBar::handle:horizontal {{ min-width: 24px; }}
QScrollBar::handle:hover {{ background: {MUTED}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QToolButton::menu-indicator {{ image: none; }}
QPushButton#primary {{ background: {BLUE}; color: {BACK}; border: none; font-weight: 600; padding: 7px 14px; }}
QPushButton#primary:disabled {{ background: {LINE}; color: {MUTED}; }}
QPushButton#stop {{ background: {RED}; color: white; border: 2px solid {YELLOW}; font-weight: 700; padding: 7px 22px; }}
QCheckBox::indicator, QListView::indicator {{
    width: 12px; height: 12px; background: {FIELD}; border: 1px solid {MUTED};
}}
QCheckBox::indicator:checked, QListView::indicator:checked {{
    background: {BLUE}; border: 3px double {TEXT}; width: 8px; height: 8px;
}}
QListView::item {{ padding: 2px 1px; }}
QLabel#heading {{ color: {MUTED}; font-weight: 600; padding-top: 8px; }}
QLabel#display {{ font-size: 24pt; font-weight: 600; }}
QLabel#reading {{ font-size: 14pt; }}
QLabel#title {{ font-size: 13pt; font-weight: 600; }}
QLabel#muted {{ color: {MUTED}; }}
QLabel#rule {{ background: {LINE}; min-height: 1px; max-height: 1px; }}
QLabel#edge {{ background: {LINE}; min-width: 1px; max-width: 1px; }}
QFrame#notice {{ background: #3d2f12; border-left: 4px solid {ORANGE}; }}
QTabBar::tab {{ color: {MUTED}; padding: 7px 8px; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom-color: {BLUE}; }}
QTabBar::tab:disabled:!selected {{ color: #68727f; }}
QSplitter::handle {{ background: {LINE}; }}
QStatusBar {{ border-top: 1px solid {LINE}; }}
QStatusBar::item {{ border: none; }}
"""


def apply(app: QApplication) -> None:
    """Give the whole application the console's style."""
    app.setStyle("Fusion")
    palette = QPalette(QColor(FIELD), QColor(PANEL))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText), TEXT),
        ((role.Base, role.AlternateBase), FIELD),
        ((role.Highlight, role.Link), BLUE),
        ((role.HighlightedText,), BACK),
        ((role.PlaceholderText,), MUTED),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
            palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colour).darker(170))
    app.setPalette(palette)
    app.setStyleSheet(_STYLE)
