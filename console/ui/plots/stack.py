"""Plots one above the other on a shared time axis: what the live and the review plots have in common."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtGui import QFont
from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from console.ui.editors import ChoiceBox
from console.ui.plots.charts import Chart
from console.ui.plots.plot import Plot
from console.ui.widgets import column

_FONT_SCALE = 0.92
_SLICE_PX = 2  # Each slice of time is a stroke up and a stroke down.
_FEWEST_SLICES = 50


class PlotStack(QWidget):
    """Some fixed charts, then one of the user's choice. `axis` chooses x, y or z for them all."""

    def __init__(
        self, fixed: Sequence[Chart], choices: Mapping[str, Chart], beat: Callable[[], None] = lambda: None
    ) -> None:
        """`beat` is called between the slow steps of building it."""
        super().__init__()
        self._fixed = fixed
        self._choices = choices
        self.axis = ChoiceBox(lambda: "xyz")
        self.axis.setCurrentText("z")
        self.last = ChoiceBox(choices.keys)
        self.last.setToolTip("What the last plot shows")
        font = QFont(self.font())
        font.setPointSizeF(font.pointSizeF() * _FONT_SCALE)
        self.plots: list[Plot] = []
        for number, chart in enumerate(self.charts):
            beat()
            self.plots.append(Plot(chart, labels_time=number == len(fixed), font=font))

    @property
    def charts(self) -> list[Chart]:
        """Those on show, from the top."""
        return [*self._fixed, self._choices[self.last.currentText()]]

    @property
    def slices(self) -> float:
        """How many slices of time the plots are wide enough to tell apart."""
        return max(self.width() / _SLICE_PX, _FEWEST_SLICES)

    def lay_out(self, tools: QLayout, heights: Sequence[int]) -> None:
        """Put the plots under a row of tools, with these relative heights."""
        layout = column(tools, spacing=0)
        for plot, height in zip(self.plots, heights, strict=True):
            layout.addWidget(plot.legend)
            layout.addWidget(plot.widget, height)
            plot.widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(layout)

    def set_time_range(self, from_s: float, to_s: float) -> None:
        """Scroll and zoom every plot alike."""
        for plot in self.plots:
            plot.item.setXRange(from_s, to_s, padding=0)
