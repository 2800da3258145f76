"""The tree of tests and their metrics, for pass limits and for results."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from console.ui import theme
from console.ui.widgets import characters_px


def metric_tree(headings: list[str]) -> QTreeWidget:
    """An empty tree, whose first column takes the spare width."""
    tree = QTreeWidget()
    tree.setRootIsDecorated(False)
    tree.setIndentation(10)
    tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # The unit stays in view.
    tree.setStyleSheet(
        f"QTreeView::item {{ padding: 2px 4px; border-bottom: 1px solid {theme.PANEL}; }}"
        f"QTreeView::item:selected {{ background: {theme.LINE}; color: {theme.TEXT}; }}"
    )
    tree.setHeaderLabels(headings)
    tree.header().setStretchLastSection(False)
    tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    tree.header().setDefaultSectionSize(characters_px(tree, 12))
    return tree


def heading_item(tree: QTreeWidget, text: str) -> QTreeWidgetItem:
    """Add a test's row, in bold, for its metrics to go under."""
    item = QTreeWidgetItem(tree, [text])
    font = item.font(0)
    font.setBold(True)
    item.setFont(0, font)
    item.setExpanded(True)
    return item
