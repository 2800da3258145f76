"""Every chart that the live and the review plots can show."""

from itertools import cycle
from typing import NamedTuple

from console.core.fields import unit_of
from console.schemes.base import Plot
from console.schemes.registry import SCHEMES
from console.ui.plots.curves import (
    MILLI,
    Values,
    ghost_error_mm,
    loss_percent,
    magnitude,
    signal,
    signal_if_recorded,
    speed_mm_s,
    tracking_error_mm,
)
from console.ui.theme import BLUE, GREEN, ORANGE, PINK, TEXT

_GREY = "#7d8998"


class Curve(NamedTuple):
    """One line of a chart."""

    name: str
    colour: str
    values: Values
    dashed: bool = False  # For one that would hide another.


class Chart(NamedTuple):
    """Curves that share a unit."""

    title: str  # A * stands for the chosen axis.
    unit: str
    least_span: float  # The plot never zooms in further than this, so that noise looks small.
    curves: tuple[Curve, ...]
    from_zero: bool = True

    def title_for(self, axis: str) -> str:
        """The title, naming this axis if the chart has one."""
        return self.title.replace("*", axis)


_AXIS_FORCE = Chart("Force *", "N", least_span=8, curves=(
    Curve("measured", _GREY, signal("sensed_*_n")),
    Curve("estimated", BLUE, signal("estimated_*_n")),
    Curve("felt", ORANGE, signal("felt_*_n")),
))  # fmt: skip
_LIVE_POSITION = Chart("Position *", "mm", least_span=20, from_zero=False, curves=(
    Curve("command", ORANGE, signal("master_*_m", MILLI)),
    Curve("ghost", BLUE, signal("ghost_*_m", MILLI)),
    Curve("robot", TEXT, signal("slave_*_m", MILLI)),
))  # fmt: skip
_ERROR = Chart("Error *", "mm", least_span=4, curves=(
    Curve("command − robot", ORANGE, tracking_error_mm),
    Curve("ghost", BLUE, ghost_error_mm),
))  # fmt: skip
_DELAY = Chart("Delay, one-way", "ms", least_span=10, curves=(
    Curve("command", ORANGE, signal("command_delay_s", MILLI)),
    Curve("feedback", BLUE, signal("feedback_delay_s", MILLI)),
))  # fmt: skip
_LOSS = Chart("Loss", "%", least_span=5, curves=(
    Curve("command", ORANGE, loss_percent("command")),
    Curve("feedback", BLUE, loss_percent("feedback")),
))  # fmt: skip
LIVE_CHARTS = (_AXIS_FORCE, _LIVE_POSITION, _ERROR, _DELAY, _LOSS)


def _scheme_chart(plot: Plot) -> Chart:
    colours = cycle((ORANGE, BLUE, GREEN, PINK) if len(plot.curves) > 1 else (GREEN,))
    curves = tuple(Curve(name, next(colours), signal_if_recorded(column)) for name, column in plot.curves.items())
    unit = plot.unit or unit_of(next(iter(plot.curves.values())))
    return Chart(plot.title, unit, plot.least_span, curves, plot.from_zero)


# The last plot shows one of these.
SCHEME_CHARTS = {scheme.plot.name: _scheme_chart(scheme.plot) for scheme in SCHEMES.values()}

# In review, the colours are the scene's. A second run adds the last curve of each chart.
CONTACT_FORCE = Curve("contact", GREEN, magnitude("contact_*_n"))
FORCE = Chart("Force", "N", least_span=4, curves=(Curve("felt", ORANGE, magnitude("felt_*_n")), CONTACT_FORCE))
_REVIEW_POSITION = Chart("Position *", "mm", least_span=20, from_zero=False, curves=(
    Curve("hand", ORANGE, signal("master_*_m", MILLI)),
    Curve("ghost", BLUE, signal("ghost_*_m", MILLI), dashed=True),
    Curve("view", TEXT, signal("view_*_m", MILLI)),
    Curve("robot", GREEN, signal("slave_*_m", MILLI)),
))  # fmt: skip
_SPEED = Chart("Speed", "mm/s", least_span=20, curves=(
    Curve("hand", ORANGE, speed_mm_s("master_*_m")),
    Curve("robot", GREEN, speed_mm_s("slave_*_m")),
))  # fmt: skip
_BUTTONS = Chart("Buttons", "1 is held", least_span=1, curves=(
    Curve("clutch", ORANGE, signal("clutch")),
    Curve("grip", BLUE, signal("grip")),
))  # fmt: skip
REVIEW_CHARTS = (_REVIEW_POSITION, FORCE, _SPEED)
REVIEW_CHOICES = {
    "Delay": _DELAY,
    "Loss": _LOSS,
    "Error": _ERROR,
    "Force by axis": _AXIS_FORCE,
    "Buttons": _BUTTONS,
    **SCHEME_CHARTS,
}
