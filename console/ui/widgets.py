"""Small pieces that several panels use."""

from collections.abc import Callable
from html import escape
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from console.trials.summary import SummaryTable
from console.ui import theme

STRETCH = None
Say = Callable[[str], None]


def label(text: str = "", name: str = "", wrap: bool = False, rich: bool = False) -> QLabel:
    """Plain text, whatever a file name or a message holds, unless it is asked to be `rich`."""
    widget = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.RichText if rich else Qt.TextFormat.PlainText)
    widget.setObjectName(name)
    return widget


def button(text: str, action: Callable[[], object], tip: str = "", name: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setObjectName(name)
    widget.setToolTip(tip)
    widget.setAutoDefault(False)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keys with the scene.
    widget.clicked.connect(lambda: action())
    return widget


def menu_button(text: str) -> tuple[QToolButton, QMenu]:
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
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def confirmable(dialog: QDialog) -> QDialogButtonBox:
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def _file_dialog(parent: QWidget, title: str, folder: Path | None) -> QFileDialog:
    """Qt's own, because a native one would take the stop key and may halt the heartbeat."""
    dialog = QFileDialog(parent, title, str(folder or ""))
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
    return dialog


def _chosen(dialog: QFileDialog) -> list[Path]:
    chosen = list(map(Path, dialog.selectedFiles())) if dialog.exec() else []
    dialog.deleteLater()
    return chosen


def choose_files(parent: QWidget, title: str, kind: str | None, start: Path | None = None) -> list[Path]:
    """Several files of this kind, or with no kind a folder."""
    dialog = _file_dialog(parent, title, start)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if kind else QFileDialog.FileMode.Directory)
    if kind:
        dialog.setNameFilters([kind, "All files (*)"])
    return _chosen(dialog)


def choose_file(
    parent: QWidget, title: str, filters: list[str], start: Path | None = None, save: bool = False
) -> Path | None:
    dialog = _file_dialog(parent, title, start.parent if start and save else start)
    dialog.setNameFilters(filters if save else [*filters, "All files (*)"])
    if save:

        def follow(name_filter: str) -> None:
            dialog.setDefaultSuffix(name_filter.rpartition(".")[2].rstrip(")"))

        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.filterSelected.connect(follow)
        follow(filters[0])
        dialog.selectFile(start.name if start else "")
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return next(iter(_chosen(dialog)), None)


def html(table: SummaryTable, padding: int = 2) -> str:
    def line(cells: list[str], colour: str) -> str:
        first, *others = map(escape, cells)
        rest = "".join(f'<td align="right">{cell}</td>' for cell in others)
        return f'<tr style="color:{colour}"><td>{first}</td>{rest}</tr>'

    body = "".join(line(cells, theme.TEXT) for cells in table.rows)
    style = f'width="100%" cellpadding="{padding}" style="margin-top:8px"'
    return f"<table {style}>{line(table.headings, theme.MUTED)}{body}</table>"
