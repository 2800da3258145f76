"""The client's end of the servo process: requests go in; rows, events and a recording come out."""

import time
from collections import deque
from dataclasses import dataclass
from datetime import datetime
from multiprocessing.connection import Connection
from pathlib import Path
from threading import RLock, Thread
from typing import TYPE_CHECKING, NamedTuple, Self

from console.core.errors import InputError
from console.core.loading import for_good
from console.core.process import ProcessEnded, SupervisedProcess
from console.engine.messages import (
    Applied,
    Apply,
    CutLink,
    Ended,
    Enter,
    Mark,
    Refused,
    Report,
    Request,
    Start,
    Started,
    Supervise,
)
from console.engine.shared_memory import Flags, Shared
from console.protocol.signals import Event, Layout, Rows
from console.protocol.states import State
from console.trials.format import Header
from console.trials.recorder import Recorder, check_new

if TYPE_CHECKING:
    from console.settings.model import Scenario

_WRITE_EVERY_S = 0.2
_POLL_S = 0.02
_GRACE_S = 2.0  # A servo that takes longer to end is still compiling or opening a port.


@dataclass
class Run:
    scenario: "Scenario"
    header: Header
    layout: Layout
    physical: bool
    number: int
    first_row: int
    end_row: int | None = None

    @property
    def resolved(self) -> "Scenario":
        """The scenario as it is recorded, with what the device has decided filled in."""
        return type(self.scenario).model_validate(self.header["scenario"])


class Saved(NamedTuple):
    path: Path
    duration_s: float


class Failed(NamedTuple):
    """The recording or the servo has broken down."""

    cause: str
    servo_gone: bool = False


def _serve(pipe: Connection, shared: Shared) -> None:
    with for_good():
        from console.engine.forecasters import warm_up
        from console.engine.servo import Servo

        warm_up()
    Servo(pipe, shared).serve()


class Session:
    """Call `beat` several times a second from the thread that the user depends on, or the run is held."""

    def __init__(self) -> None:
        self.run: Run | None = None
        self.notices: deque[Report | Saved | Failed] = deque(maxlen=10_000)
        self._shared = Shared()
        self._process = SupervisedProcess(_serve, self._shared)
        self._lock = RLock()  # Of the recorder.
        self._recorder: Recorder | None = None
        self._record_to: Path | None = None
        self._recorded_row = 0
        self._events: list[Event] = []
        self._closing = False
        self._pump = Thread(target=self._keep_up, daemon=True)
        self._pump.start()

    def start(
        self,
        scenario: "Scenario",
        timed: bool = False,
        arm: bool = False,
        record: Path | None = None,
        parked: bool = False,
    ) -> None:
        """End any run, and begin another. `record` is from its first tick."""
        if record is not None:
            check_new(record)
        self._record_to = record
        self._send(Start(scenario, timed, arm, self._shared.flags.stops, parked))

    def apply(self, scenario: "Scenario") -> None:
        """Change the running settings, or start again if they are of the robot, the task or the seed."""
        self._send(Apply(scenario))

    def stop(self) -> None:
        self._shared.flags.stops += 1

    @property
    def flags(self) -> Flags:
        """For another process that drives a motor, so that a stop reaches it as soon."""
        return self._shared.flags

    def release(self) -> None:
        """Let the robot follow the hand, with no force."""
        self._shared.flags.releases += 1

    def arm(self) -> None:
        self._enter(State.ARMING, resume=False)

    def resume(self, armed: bool) -> None:
        """The only way out of a stop or a fault."""
        self._enter(State.ARMING if armed else State.FORCE_OFF, resume=True)

    def send_plan(self) -> None:
        """The orders in the running scenario."""
        self._send(Supervise(True, self._shared.flags.stops))

    def abort_plan(self) -> None:
        self._send(Supervise(False, self._shared.flags.stops))

    def cut_link(self, duration_s: float) -> None:
        self._send(CutLink(duration_s))

    def mark(self, text: str, kind: str = "bookmark") -> None:
        """Put an event in the recording."""
        self._send(Mark(text, kind))

    def beat(self, run: Run | None) -> None:
        """Say that the user can see this run, and can stop it."""
        if run is not None:
            self._shared.flags.beats_for = run.number
            self._shared.flags.beats += 1

    def point(self, position_m: tuple[float, ...], buttons: int) -> None:
        self._shared.flags.pointer_m = position_m
        self._shared.flags.buttons = buttons

    def rows(self, run: Run, first: int) -> tuple[Rows, int]:
        """A run's rows from number `first` on, as far as the ring still has them, and the next number."""
        end = self._shared.flags.rows if run.end_row is None else run.end_row
        return run.layout.rows(self._shared.get(first, end)[0]), end

    @property
    def recorder(self) -> Recorder | None:
        return self._recorder

    def record(self, path: Path) -> None:
        """From now on."""
        with self._lock:
            if self.run is None or self.run.end_row is not None:
                raise InputError("Nothing is running yet.")
            self.end_recording()
            self._open(self.run, path, self._shared.flags.rows)
            self._shared.flags.recordings += 1

    def end_recording(self, reason: str = "finished") -> None:
        with self._lock:
            self._write()
            recorder = self._recorder
            self._recorder = None
            if recorder is not None:
                try:
                    recorder.close(reason)
                    self.notices.append(Saved(recorder.path, recorder.duration_s))
                except InputError as error:
                    self.notices.append(Failed(str(error)))

    def close(self) -> None:
        """Ends with zero force and a finished recording."""
        self._closing = True
        self.stop()
        self._send(None)
        self._process.wait_or_kill(_GRACE_S)
        self._pump.join()
        self._process.hang_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _enter(self, state: State, resume: bool) -> None:
        self._send(Enter(state, resume, self._shared.flags.stops + self._shared.flags.releases))

    def _send(self, request: Request | None) -> None:
        self._process.send(request)  # The pump reports a servo that has gone.

    def _keep_up(self) -> None:
        written_s = 0.0
        try:
            while True:
                while self._process.waiting(_POLL_S):
                    self._take(self._process.receive())
                    if time.monotonic() - written_s > _WRITE_EVERY_S:
                        break
                if time.monotonic() - written_s > _WRITE_EVERY_S:
                    written_s = time.monotonic()
                    self._write()
        except (ProcessEnded, OSError):
            if self.run is not None and self.run.end_row is None:
                self._take(Ended(self._shared.flags.rows, "the servo process died"))
            if not self._closing:
                self.notices.append(Failed("the servo process has ended; start Farhand again", servo_gone=True))

    def _take(self, report: Report) -> None:
        with self._lock:
            if isinstance(report, Started):
                scenario, header, number, first_row, layout, physical = report
                run = Run(scenario, header, layout, physical, number, first_row)
                path = self._record_to
                self._record_to = None
                try:
                    if path is not None:
                        self._open(run, path, report.first_row)
                except InputError as error:
                    self.notices.append(Failed(str(error)))
                self.run = run  # Last, so that nobody sees the run long before its notice.
            elif isinstance(report, Refused):
                self._record_to = None
            elif isinstance(report, Applied) and self.run is not None:
                self.run.scenario, self.run.header, self.run.physical = report
            elif isinstance(report, Ended) and self.run is not None:
                self.run.end_row = report.end_row
                self.end_recording(report.time_limit or report.reason)
            elif isinstance(report, Event) and self._recorder is not None:
                self._events.append(report)
            self.notices.append(report)

    def _open(self, run: Run, path: Path, first_row: int) -> None:
        started = datetime.now().astimezone().isoformat(timespec="seconds")
        self._recorder = Recorder(path, run.layout, run.header | {"started": started})
        self._recorded_row = first_row
        self._events = []

    def _write(self) -> None:
        with self._lock:
            if self._recorder is None or self.run is None:
                return
            end = self._shared.flags.rows if self.run.end_row is None else self.run.end_row
            data, dropped = self._shared.get(self._recorded_row, end)
            rows = self.run.layout.rows(data)
            events = self._events
            self._recorded_row = end
            self._events = []
            if dropped and len(rows):
                events.append(Event(float(rows["t_s"][0]), "dropped", f"{dropped} rows were not recorded"))
            try:
                self._recorder.write(rows, events)
            except InputError as error:
                self._recorder = None
                self.notices.append(Failed(str(error)))
