"""Choosing the screen for the operator's window."""

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox

from console.ui.operator_window import OperatorWindow


class ScreenChoice(QComboBox):
    """Where the operator's window goes. Every one of these shows the same choice."""

    def __init__(self, operator: OperatorWindow) -> None:
        super().__init__()
        self._operator = operator
        self.setAccessibleName("Operator's screen")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(16)
        self.activated.connect(lambda index: operator.choose(self._places[index]))
        operator.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        screens = QGuiApplication.screens()
        self._places = [None, *screens]
        self.clear()
        self.addItem("A window on this screen")
        for number, screen in enumerate(screens, 1):
            size = screen.size() * screen.devicePixelRatio()
            self.addItem(f"All of screen {number} ({screen.name()}, {size.width()} × {size.height()})")
        self.setCurrentIndex(self._places.index(self._operator.place))
