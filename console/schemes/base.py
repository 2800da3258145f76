"""What a control scheme is, and what each of its halves may read and write."""

from typing import Any, ClassVar, NamedTuple

from console.core.compiled import Record
from console.core.plugins import Plugin
from console.core.vec import Vec
from console.protocol.packets import Command, Extra, Feedback, Goal, Surfaces


class MasterState(Record):
    """Positions and forces are at the slave's scale."""

    # For the scheme to read.
    hand_m: Vec
    hand_m_s: Vec
    feedback: Feedback  # The newest.
    surfaces: Surfaces  # As the master believes them: the feedback's, unless it has a better model.
    fresh: bool  # The feedback came this tick...
    heard: bool  # ...and the newest is from this scheme's other half, so its `extra` means something.
    round_trip_s: float
    delay_rate: float  # As in a command.
    presence: float  # 1, fading to 0 in an outage. Delayed force is scaled by it.
    stiffness_limit_n_m: float  # The most that the device can render.
    force_limit_n: float  # The most that the slave will apply.
    # For it to write.
    goal: Goal
    extra: Extra
    felt_n: Vec
    stiffness_n_m: float  # What the hand meets. Past the device's limit, force is scaled down.
    stiffened: float  # How many times stiffer than modelled a tissue has turned out, if it has.
    energy_j: float
    progress: int


class SlaveState(Record):
    # For the scheme to read.
    command: Command  # The newest.
    fresh: bool
    feedback: Feedback  # The last one sent. The scheme writes its `extra`.
    force_limit_n: float
    # For it to change. It starts as the commanded goal, bridged by the predictor.
    goal: Goal
    energy_j: float


class Plot(NamedTuple):
    """Columns of the recording against time. In names, * stands for the axis that is on show."""

    name: str  # A word or two, for a menu.
    title: str
    curves: dict[str, str]  # Each one's label, and its column.
    least_span: float = 1.0  # The plot never zooms in further than this, so that noise looks small.
    from_zero: bool = True
    unit: str = ""  # Empty: the one that the first column's name ends in.


class Scheme(Plugin):
    """A control scheme: a half at each site, joined only by packets.

    Each half is a class, made as `Half(settings, state)` whenever the scheme starts. Its `step(state)` then runs every
    millisecond, and must not wait. It may be plain Python, or for speed a `Record` whose `step` is a kernel.
    """

    Master: ClassVar[Any]  # Its state is a MasterState.
    Slave: ClassVar[Any] = None  # Its state is a SlaveState. None: the slave does as it is told.
    # The one that says most about it.
    plot: ClassVar[Plot] = Plot("Stiffness", "Stiffness *", {"estimated": "stiffness_*_n_m"}, 1000)
    leads: ClassVar[bool] = True  # False: the slave does not follow the predictor, so `prediction.lead` does nothing.

    @staticmethod
    def check(scenario: Any) -> None:
        """Raise ValueError, with the cause, if it cannot run with the rest of these settings."""
