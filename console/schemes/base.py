"""What a control scheme is, and what each of its halves may read and write."""

from typing import Annotated, Any, ClassVar, NamedTuple

from console.core.compiled import Record
from console.core.plugins import Plugin
from console.core.vec import Vec
from console.protocol.packets import Command, Feedback, Goal, Payload
from console.protocol.signals import Signal, columns
from console.scene.belief import SceneBelief

MOST_OWN_SIGNALS = 8
OwnSignals = Annotated[list[float], MOST_OWN_SIGNALS]


class MasterState(SceneBelief):
    """Besides these, a scheme may read the belief's `hand_m`, `feedback`, `fresh` and `surfaces`.

    Positions and forces are at the slave's scale, in its base frame.
    """

    # For the scheme to read.
    hand_m_s: Vec
    heard: bool  # The newest feedback is from this scheme's other half, so its `payload` means something.
    round_trip_s: float
    delay_rate: float  # How fast the one-way delay is forecast to rise, in seconds a second.
    presence: float  # 1, fading to 0 in an outage. Delayed force is scaled by it.
    stiffness_limit_n_m: float  # The most that the device can render.
    force_limit_n: float  # The most that the slave will apply.
    # For it to write.
    goal: Goal
    payload: Payload  # It reaches the slave's half as `command.payload`.
    felt_n: Vec
    felt_nm: Vec
    stiffness_n_m: float  # What the hand meets. Past the device's limit, force is scaled down.
    stiffened: float  # How many times stiffer than modelled a tissue has turned out, if it has.
    signals: OwnSignals  # In the order of `master_signals`.


class SlaveState(Record):
    # For the scheme to read.
    command: Command  # The newest...
    fresh: bool  # ...which came this tick.
    delay_rate: float
    feedback: Feedback  # The last one sent. The scheme writes its `payload`.
    force_limit_n: float
    # For it to change.
    goal: Goal  # It starts as the commanded goal, bridged by the predictor.
    signals: OwnSignals  # In the order of `slave_signals`.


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
    # Columns of the recording, which each half fills through its state's `signals`. They are 0 under other schemes.
    master_signals: ClassVar[tuple[Signal, ...]] = ()
    slave_signals: ClassVar[tuple[Signal, ...]] = ()
    # The one that says most about it.
    plot: ClassVar[Plot] = Plot("Stiffness", "Stiffness *", {"estimated": "stiffness_*_n_m"}, 1000)
    leads: ClassVar[bool] = True  # False: the slave does not follow the predictor, so `prediction.lead` does nothing.

    def __init_subclass__(cls) -> None:
        for signals in (cls.master_signals, cls.slave_signals):
            if len(list(columns(0, 0, signals))) > MOST_OWN_SIGNALS:
                raise TypeError(f"{cls.__name__}: a half can have at most {MOST_OWN_SIGNALS} columns of its own")

    @staticmethod
    def check(scenario: Any) -> None:
        """Raise ValueError, with the cause, if it cannot run with the rest of these settings."""
