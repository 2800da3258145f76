"""What the servo process and its client say to each other."""

from typing import TYPE_CHECKING, NamedTuple

from console.protocol.signals import Event, Layout
from console.protocol.states import State
from console.trials.format import Header

if TYPE_CHECKING:  # The client starts the servo before it loads the settings, so that both load at once.
    from console.settings.model import Scenario


class Start(NamedTuple):
    scenario: "Scenario"
    timed: bool  # End after the scenario's duration.
    arm: bool
    stops: int  # A stop made after a request overrules it.
    parked: bool = False  # A person has just said so. It is no setting, since it holds for this start alone.


class Apply(NamedTuple):
    scenario: "Scenario"


class Enter(NamedTuple):
    state: State
    resume: bool
    cuts: int  # Stops and releases so far. A later one overrules this.


class CutLink(NamedTuple):
    duration_s: float


class Mark(NamedTuple):
    text: str
    kind: str


class Supervise(NamedTuple):
    send: bool  # False: abort.
    stops: int


class Started(NamedTuple):
    scenario: "Scenario"
    header: Header
    number: int
    first_row: int
    layout: Layout
    physical: bool


class Applied(NamedTuple):
    scenario: "Scenario"
    header: Header
    physical: bool


class Refused(NamedTuple):
    cause: str


class Ended(NamedTuple):
    end_row: int
    reason: str
    time_limit: str = ""  # "timed out" or "never started", if a run that reached its own end left its task undone.


Order = Enter | CutLink | Mark | Supervise  # For the run in progress.
Request = Start | Apply | Order
Report = Started | Applied | Refused | Ended | Event
