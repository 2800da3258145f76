"""The servo process. Its loop never waits for the window, the disk or the pipe: two threads do that."""

import gc
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from math import inf
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread
from typing import Any

from console.core import worker
from console.core.errors import InputError
from console.core.process import requests
from console.core.process_signals import quit_on_signals
from console.core.tick import RATE_HZ
from console.core.vec import Vec
from console.engine import clock
from console.engine.masters import Homing
from console.engine.messages import (
    Applied,
    Apply,
    CutLink,
    Ended,
    Enter,
    Mark,
    Order,
    Refused,
    Report,
    Request,
    Start,
    Started,
    Supervise,
)
from console.engine.rig import HALTED, Change, Rig, needs_restart
from console.engine.shared_memory import Shared
from console.engine.view_watch import ViewWatch
from console.protocol.states import State
from console.schemes.registry import compile_schemes

_IDLE_S = 0.005
_DIRECT_S = 2.0  # A port that was free for longer may have been used by the bench.
_REASONS = {State.FORCE_OFF: "force off", State.ARMING: "force armed"}


def _in_helper(function: Callable[..., Any], *arguments: Any) -> Any:
    """Even in a thread, parsing a file would keep the interpreter from the loop for tens of ticks."""
    with worker.pool() as pool:
        try:
            return pool.submit(function, *arguments).result()
        except BrokenExecutor as error:
            raise InputError("the process that was reading the file died; the file may be damaged") from error


class Servo:
    def __init__(self, pipe: Connection, shared: Shared) -> None:
        self._pipe = pipe
        self._shared = shared
        self._inbox: deque[Start | Order | Change] = deque()
        self._outbox: SimpleQueue[Report | None] = SimpleQueue()
        self._rig: Rig | None = None
        self._last_rig: Rig | None = None
        self._busy = False  # A start or a change is waiting for the loop.
        self._runs = 0
        self._quit = False
        self._left_stopped = False
        self._homing: object = None  # Of the run that has just ended, for the next start alone.
        self._ended_s = -inf

    def serve(self) -> None:
        quit_on_signals(self._on_signal)
        sys.setswitchinterval(0.0001)  # So that a helper thread hands the interpreter straight back.
        Thread(target=self._listen, daemon=True).start()
        talker = Thread(target=self._talk, daemon=True)
        talker.start()
        try:
            while not self._quit:
                if not self._inbox:
                    time.sleep(_IDLE_S)
                elif isinstance(request := self._inbox.popleft(), Start):
                    self._start(request)
                elif isinstance(request, Change):  # Its run has ended.
                    self._discard(request)
        finally:
            self._outbox.put(None)
            talker.join(timeout=1)

    def _start(self, start: Start) -> None:
        kept = self._homing if time.monotonic() - self._ended_s < _DIRECT_S else None
        self._homing = None
        try:
            rig = Rig(start.scenario, self._pointer, real_time=True, homing=Homing(start.parked, kept))
        except InputError as error:
            self._outbox.put(Refused(str(error)))
            self._busy = False
            return
        reason = "the servo failed"
        failure = None
        try:
            # Any of these may be chosen while the loop runs, when compiling would stall it.
            compile_schemes()
            rig.begin_trial(self._last_rig)
            self._last_rig = rig
            gc.collect(0)
            gc.disable()  # The loop makes no cycles, and a collection would cost ticks.
            self._priority = clock.raise_priority()
            flags = self._shared.flags
            self._rig = rig
            self._busy = False
            self._runs = self._runs + 1
            header = self._header(rig)
            self._outbox.put(Started(rig.scenario, header, self._runs, flags.rows, rig.layout, rig.device.physical))
            view = ViewWatch(rig, flags, self._runs)
            reason = self._loop(rig, start, view)
            view.finish(rig.engine.t_s)
            self._pass_on_events(rig)
        except Exception as error:  # Most likely a plug-in's. The console outlives it, and starts stopped next time.
            rig.request(State.STOPPED, reason)
            failure = error
        finally:
            rig.close()
            self._homing = rig.device.homing
            self._ended_s = time.monotonic()
            self._rig = None
            self._left_stopped = rig.engine.master.safety.state in HALTED
            clock.lower_priority()
            gc.enable()
            time_limit = rig.trial_clock.limit_reached() if start.timed and reason == "finished" else ""
            self._outbox.put(Ended(self._shared.flags.rows, reason, time_limit))
        if failure:
            traceback.print_exception(failure)
            self._busy = False
            self._outbox.put(Refused(f"the run failed, and force was cut: {type(failure).__name__}: {failure}"))

    def _loop(self, rig: Rig, start: Start, view: ViewWatch) -> str:
        """Returns why it ended."""
        flags = self._shared.flags
        put = self._shared.put
        engine = rig.engine
        inbox = self._inbox
        end = round(start.scenario.duration_s * RATE_HZ) if start.timed else inf
        stops = start.stops
        releases = flags.releases
        recordings = flags.recordings
        if self._left_stopped:
            rig.request(State.STOPPED, "still stopped")
        elif start.arm:
            rig.request(State.ARMING, _REASONS[State.ARMING])
        for tick, late_s, skipped in clock.ticks():
            began_s = time.perf_counter()
            t_s = engine.t_s = tick / RATE_HZ
            if tick >= end or (start.timed and rig.done(t_s)):
                return "finished"
            if self._quit or (inbox and isinstance(inbox[0], Start)):
                return "interrupted" if start.timed else "finished"
            if inbox:
                self._obey(rig, inbox.popleft(), view.frozen)
            if flags.recordings != recordings:
                recordings = flags.recordings
                rig.begin_trial()
            if flags.releases != releases:
                releases = flags.releases
                if engine.master.safety.state not in HALTED:
                    rig.request(State.FORCE_OFF, _REASONS[State.FORCE_OFF])
            if flags.stops != stops:
                stops = flags.stops
                rig.request(State.STOPPED, "stopped by the operator")
            view.step(t_s)
            rig.step(t_s)
            put(engine.row(late_s, time.perf_counter() - began_s, skipped))
            if engine.events:
                self._pass_on_events(rig)
        raise AssertionError("the clock never ends")

    def _pass_on_events(self, rig: Rig) -> None:
        for event in rig.take_events():
            self._outbox.put(event)

    def _obey(self, rig: Rig, request: Start | Order | Change, frozen: bool) -> None:
        flags = self._shared.flags
        if isinstance(request, Change):
            rig.apply(request)
            self._outbox.put(Applied(rig.scenario, self._header(rig), rig.device.physical))
            self._busy = False
        elif isinstance(request, CutLink):
            rig.cut_link(request.duration_s)
        elif isinstance(request, Mark):
            rig.engine.report(request.kind, request.text)
        elif isinstance(request, Supervise) and not request.send:
            rig.abort_plan()
        elif isinstance(request, Supervise) and request.stops == flags.stops:
            rig.send_plan()
        elif isinstance(request, Enter) and request.state == State.ARMING and frozen and rig.device.physical:
            rig.engine.report("unarmed", "force was not armed, because the view was frozen")
        elif isinstance(request, Enter):
            # Only Resume ends a stop or a fault, so that a click made before one cannot undo it.
            halted = rig.engine.master.safety.state in HALTED
            if request.resume == halted and request.cuts == flags.stops + flags.releases:
                rig.request(request.state, _REASONS[request.state])

    def _listen(self) -> None:
        try:
            for request in requests(self._pipe):
                self._accept(request)
        finally:
            self._quit = True

    def _accept(self, request: Request) -> None:
        if isinstance(request, Order):
            if isinstance(request, Enter) and request.resume and not self._plugged_in():
                return
            # These are for the run that the user can see, not for one that is starting.
            if self._rig is not None and not any(isinstance(waiting, Start) for waiting in self._inbox.copy()):
                self._inbox.append(request)
            return
        while self._busy:
            time.sleep(_IDLE_S)
        prepared: Start | Change
        rig = self._rig
        if not isinstance(request, Apply):
            prepared = request
        elif rig is None or needs_restart(rig.scenario, request.scenario):
            prepared = Start(request.scenario, False, False, self._shared.flags.stops)
        else:
            try:
                prepared = rig.prepare(request.scenario, _in_helper)
            except InputError as error:
                self._outbox.put(Refused(str(error)))
                return
        self._busy = True
        self._inbox.append(prepared)

    def _plugged_in(self) -> bool:
        """Opens a device again after an unplug."""
        if (rig := self._rig) is not None and rig.device.unplugged and not self._busy:
            try:
                change = rig.reopening(_in_helper)
            except InputError as error:
                self._outbox.put(Refused(str(error)))
                return False
            self._busy = True
            self._inbox.append(change)
        return True

    def _talk(self) -> None:
        try:
            while (report := self._outbox.get()) is not None:
                self._pipe.send(report)
        except OSError:
            self._quit = True

    def _discard(self, change: Change) -> None:
        if change.device is not None:
            change.device.close()
        self._outbox.put(Refused("the run ended before the change was made"))
        self._busy = False

    def _header(self, rig: Rig) -> dict[str, Any]:
        return rig.header("real time") | {"scheduling": self._priority}

    def _pointer(self) -> tuple[Vec, int]:
        flags = self._shared.flags
        x, y, z = flags.pointer_m
        return (x, y, z), flags.buttons

    def _on_signal(self, number: int, frame: object) -> None:
        self._quit = True
