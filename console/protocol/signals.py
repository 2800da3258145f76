"""The one table of signals behind telemetry, plots, recordings and export."""

import re
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from console.core.errors import InputError

Rows = NDArray[Any]  # A structured array, a row a tick.
MOST_ARMS = 2
MOST_JOINTS = 12
MOST_SCHEME_SIGNALS = 32  # At each site, of all installed schemes together.
MOST_TASK_SIGNALS = 16
MASTER_SCHEME = "master_scheme"  # The spare room for schemes' signals at each site.
SLAVE_SCHEME = "slave_scheme"
MOST_BLOCKS = 6
WAITING, RUNNING, DONE = range(3)  # A task's phases.
DIRECTIONS = ("command", "feedback")


class Named(Protocol):
    """Rows, or anything else that gives a column by name."""

    def __getitem__(self, name: Any, /) -> Any: ...

    def __len__(self) -> int: ...


class Signal(NamedTuple):
    name: str  # * stands for x, y, z; ? for w, x, y, z; # and @ for each joint's and loose ring's number.
    about: str
    code: str = "f"  # As in the struct module.


class Spare(NamedTuple):
    """Room in a row for plug-ins' own signals."""

    name: str
    size: int


Group = tuple[Signal | Spare, ...]


class Event(NamedTuple):
    t_s: float
    kind: str  # stop, fault, state, outage, setting, link, guard, overload, task, view, plan, predictor, bookmark
    text: str


ARRIVALS = (
    Signal("age_s", "time since the newest packet received was sent"),
    Signal("delay_s", "one-way delay of the newest packet received"),
    Signal("delay_sum_s", "sum of one-way delays, over delivered and overtaken packets", "d"),
    Signal("delay_square_sum_s2", "sum of their squares", "d"),
    Signal("overtaken", "packets that came after a newer one, and were discarded", "I"),
    Signal("delivered", "packets that came in order", "I"),
    Signal("duplicated", "extra copies that came, and were discarded", "I"),
    Signal("refused", "packets that came, and could not be decoded", "I"),
)
_CHANNEL = (
    Signal("sent", "packets sent so far", "I"),
    Signal("lost", "packets lost to the loss model, an outage or a full queue", "I"),
    Signal("corrupted", "packets rejected as corrupt", "I"),
)


def _each_way(signals: tuple[Signal, ...]) -> tuple[Signal, ...]:
    return tuple(signal._replace(name=f"{way}_{signal.name}") for way in DIRECTIONS for signal in signals)


TASK_STATE = (
    Signal("phase", "0 before the task's clock starts, 1 while it runs, 2 once the task is done", "B"),
    Signal("time_s", "the task's clock", "d"),
    Signal("progress", "the share of the task that is done"),
    Signal("step", "the target, ring, round or sample in hand, from 0; on the wire, 1 while the ring is off it", "I"),
    Signal("errors", "errors so far", "I"),
    Signal("verdict", "-1 for a moment after an error, 1 after a success, and otherwise 0"),
    Signal("target_*_m", "the place to go to now"),
    Signal("ring_q?", "turn of the ring on the wire from its start"),
    Signal("held", "number of the loose ring in the gripper, or 0", "B"),
    Signal("block@_*_m", "centre of each loose ring"),
)


def _task_state(prefix: str, whose: str) -> Group:
    common = (Signal(f"{prefix}_{name}", whose + about, code) for name, about, code in TASK_STATE)
    return (*common, Spare(prefix, MOST_TASK_SIGNALS))


# The master site.
MASTER: Group = (
    Signal("t_s", "time since the trial began", "d"),
    Signal("ghost_for_s", "the time that the ghost is predicted for", "d"),
    Signal("ghost_lead_s", "how far the ghost is ahead of the operator's view; 0 with no ghost"),
    Signal("round_trip_s", "round trip measured by the master site from echoes"),
    Signal(
        "expected_round_trip_s",
        "round trip expected for a command sent now: the delay predictor's, or else the measured",
    ),
    Signal("state", "safety state: 0 stopped, 1 force off, 2 arming, 3 armed, 4 fault", "B"),
    Signal("outage", "1 while either direction is in an outage, as far as the master site knows", "B"),
    *_task_state("view_task", "in the operator's view, "),
)
# The master site, for each arm.
MASTER_ARM: Group = (
    Signal("hand_*_m", "raw device position"),
    Signal("hand_q?", "raw device orientation"),
    Signal("master_*_m", "commanded tool position, after clutch and scale"),
    Signal("master_q?", "commanded turn of the tool from its start"),
    Signal("master_*_m_s", "commanded velocity"),
    Signal("master_*_rad_s", "commanded angular velocity, if the device gives one"),
    Signal("master_gripper_m", "commanded gripper width"),
    Signal("seen_*_m", "tool position in the newest feedback received"),
    Signal("seen_grip", "1 while the gripper is closed in that feedback", "B"),
    Signal("view_*_m", "tool position in the operator's view, after its own delay and frame rate"),
    Signal("view_joint#_rad", "joint positions in the operator's view (m for a sliding joint)"),
    Signal("view_grip", "1 while the gripper is closed in the operator's view", "B"),
    Signal("ghost_*_m", "predicted tool position"),
    Signal("ghost_std_m", "the ghost's uncertainty, as an RMS distance"),
    Signal("predicted_*_n", "contact force predicted for the ghost"),
    Signal("measured_*_n", "force sensor's reading in the newest feedback, smoothed"),
    Signal("measured_*_nm", "torque in the newest feedback"),
    Signal("felt_*_n", "force fed back for the hand, before the device's scale and limit"),
    Signal("felt_*_nm", "torque fed back for the hand"),
    Signal("device_*_n", "force sent to the device"),
    Signal("device_*_nm", "torque sent to the device"),
    Signal("model_*_m", "a point on the first surface, as the master site believes it"),
    Signal("model_normal_*", "that surface's normal"),
    Signal("model_stiffness_n_m", "that surface's stiffness"),
    Signal("model_friction", "that surface's friction coefficient"),
    Signal("scale", "motion scale in use"),
    Signal("guard", "the guard's alert for the ghost: 0 clear, 1 a zone, 2 the force limit, 3 out of reach", "B"),
    Signal("plan", "1 while a plan is in charge, not the hand", "B"),
    Signal("clutch", "1 while the clutch button is held", "B"),
    Signal("coupled", "1 if the hand's step into this row moved the command", "B"),
    Signal("grip", "1 while the grip button is held", "B"),
    Spare(MASTER_SCHEME, MOST_SCHEME_SIGNALS),
)
# The slave site.
SLAVE: Group = (
    Signal("slave_state", "the slave's own state: 0 waiting, 1 following, 2 holding, 3 link lost, 4 fault", "B"),
)
# The slave site, for each arm.
SLAVE_ARM: Group = (
    Signal("reference_*_m", "position that the slave's servo follows, after its limits"),
    Signal("estimated_*_n", "contact force recovered from the estimated surfaces"),
    Signal("stiffness_*_n_m", "estimated stiffness of the surface that faces along this axis, or 0"),
    Signal("place_*_m", "estimated place of that surface on this axis, or 0"),
    Signal("slave_guard", "the guard's alert at the slave", "B"),
    Signal("slave_plan", "number of the newest plan that the slave has started", "I"),
    Signal("slave_orders_done", "orders of that plan that it has finished", "B"),
    Signal("slave_grip", "1 while the slave's gripper is closed", "B"),
    Spare(SLAVE_SCHEME, MOST_SCHEME_SIGNALS),
)
# Each arm, as it truly is. For a robot that is not simulated, that is as it reports itself.
ROBOT: Group = (
    Signal("slave_*_m", "true tool position"),
    Signal("slave_q?", "true orientation of the tool"),
    Signal("slave_*_m_s", "true velocity of the tool"),
    Signal("slave_*_rad_s", "true angular velocity of the tool"),
    Signal("slave_gripper_m", "width of the gripper"),
    Signal("joint#_rad", "true joint positions"),
    Signal("contact_*_n", "true force of the environment on the tool"),
    Signal("deflection_*_m", "how far the tool has given way in its breakaway mount"),
    Signal("sensed_*_n", "force sensor's reading"),
    Signal("sensed_*_nm", "torque sensor's reading; 0 on a robot that has none"),
    Signal("network_*_m_s2", "output of the neural compensator"),
)
# The true scene.
SCENE: Group = (
    *_task_state("task", ""),
    Signal("off_target_m", "distance from the task's target, line, wire or lump; -1 if there is none"),
)
# The emulated link and the clock, in the order in which Engine.row gives them.
RUN: Group = (
    *_each_way(_CHANNEL),
    Signal("forecasts_late", "forecasts from a worker that have come late so far; 0 in virtual time", "I"),
    Signal("late_s", "how late the tick began; 0 in virtual time"),
    Signal("compute_s", "how long it took; 0 in virtual time"),
    Signal("skipped", "ticks skipped just before it", "I"),
)
# A row is these groups' doubles, end to end. A second arm's groups follow them.
_ARM_GROUPS = (MASTER_ARM, SLAVE_ARM, ROBOT)
_GROUPS = (MASTER, SLAVE, *_ARM_GROUPS, SCENE, _each_way(ARRIVALS), RUN)
SIGNALS = tuple(entry for group in _GROUPS for entry in group if isinstance(entry, Signal))
_COLUMN_NAME = re.compile("[a-z][a-z0-9]*(_[a-z0-9]+)*")  # As a ROS message wants.
CDR_HEADER = b"\0\1\0\0"  # Little-endian CDR.


def columns(joints: int, blocks: int = 0, signals: Iterable[Signal] = SIGNALS) -> Iterator[Signal]:
    """Each signal with its marks filled in."""
    parts = {"@": range(1, blocks + 1), "#": range(1, joints + 1), "*": "xyz", "?": "wxyz"}
    for signal in signals:
        names = [signal.name]
        for mark in parts:
            if mark in signal.name:
                names = [name.replace(mark, str(part)) for name in names for part in parts[mark]]
        yield from (signal._replace(name=name) for name in names)


class Layout:
    """A stored row's bytes. They are a CDR message, which numpy reads in place."""

    def __init__(self, signals: list[Signal], places: Sequence[int] = (), width: int = 0) -> None:
        """`places` says where each signal is among the `width` doubles of the loop's own row."""
        self.signals = signals
        self.width = width
        self._places = places
        offsets = []
        size = 0
        for signal in signals:
            item_size = struct.calcsize(f"<{signal.code}")
            padding = -size % item_size
            offsets.append(len(CDR_HEADER) + size + padding)
            size += padding + item_size
        self.dtype = np.dtype(
            {
                "names": [signal.name for signal in signals],
                "formats": [f"<{signal.code}" for signal in signals],
                "offsets": offsets,
                "itemsize": len(CDR_HEADER) + size,
            }
        )

    def padding(self) -> NDArray[np.intp]:
        """The places of the bytes in a row that are no signal's."""
        unused = np.ones(self.dtype.itemsize, bool)
        for kind, offset, *_ in (self.dtype.fields or {}).values():
            unused[offset : offset + kind.itemsize] = False
        return np.flatnonzero(unused)

    def rows(self, telemetry: bytes | NDArray[np.float64]) -> Rows:
        """Stored rows from the loop's own, which are all doubles."""
        values = np.frombuffer(telemetry).reshape(-1, self.width)
        rows = np.zeros(len(values), self.dtype)
        with np.errstate(all="ignore"):  # A diverged run is stored as infinity.
            for signal, place in zip(self.signals, self._places, strict=True):
                rows[signal.name] = values[:, place]
        return rows


def layout(joints: int, blocks: int = 0, arms: int = 1, own: Mapping[str, Iterable[Signal]] | None = None) -> Layout:
    """`own` has the plug-ins' signals, by the name of the spare room that they fill."""
    entries = [("", entry) for group in _GROUPS for entry in group]
    for arm in range(2, arms + 1):
        entries += [(f"arm{arm}_", entry) for group in _ARM_GROUPS for entry in group]
    signals: dict[str, Signal] = {}
    places = []
    width = 0
    for prefix, entry in entries:
        if isinstance(entry, Spare):
            used = list(columns(joints, blocks, (own or {}).get(entry.name, ())))
            size = entry.size
        else:
            used = list(columns(joints, blocks, [entry]))
            size = len(list(columns(MOST_JOINTS, MOST_BLOCKS, [entry])))
        if len(used) > size:
            raise InputError(f"{entry.name}: {len(used)} signals are more than the limit of {size}")
        for place, signal in enumerate(used, width):
            name = prefix + signal.name
            if name in signals or not _COLUMN_NAME.fullmatch(name):
                raise InputError(f"a plug-in cannot call a signal {signal.name!r}: it is taken, or is no plain name")
            signals[name] = signal._replace(name=name)
            places.append(place)
        width += size
    return Layout(list(signals.values()), places, width)


def task_signals(signals: Iterable[Signal]) -> dict[str, list[Signal]]:
    """A task's own signals for `layout`: as they truly are, and as the operator sees them."""
    return {
        prefix: [Signal(f"{prefix}_{name}", whose + about, code) for name, about, code in signals]
        for prefix, whose in (("task", ""), ("view_task", "in the operator's view, "))
    }


def vector(rows: Named, pattern: str) -> NDArray[np.float64]:
    """The columns of a name like "slave_*_m" or "slave_q?", side by side."""
    mark, parts = ("*", "xyz") if "*" in pattern else ("?", "wxyz")
    return np.stack([rows[pattern.replace(mark, part)] for part in parts], axis=-1).astype(np.float64)
