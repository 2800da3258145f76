"""The one gate between a bench test and the motor. It ticks at 1 kHz, in real time or in lock step."""

import gc
import time
from collections.abc import Callable
from contextlib import suppress
from math import dist, hypot, inf, isfinite, nan

from console.core.tick import RATE_HZ, TICK_S
from console.engine import clock
from console.workflows.bench.errors import Aborted
from console.workflows.bench.raw import RawLog
from drivers.base import ZERO, DeviceError, ForceCut, Sample
from drivers.calibrated import Calibrated
from drivers.emulators.lockstep import LockstepPort
from drivers.serial_driver import FRESH_S, SerialDriver

_LISTEN_S = 0.00075  # Of each tick, for an answer. One that comes later is timed at the next tick.
_FASTEST_M_S = 1.0
_SILENT_S = 2.0
_STOPPING_S = 1.0  # For a blocked port to take the zero.
_NO_SAMPLE = (nan,) * 7  # The raw log's columns from arrived_s on.


class ForceGate:
    """Limits a test's force and its rate, and ends the test if the handle goes too far, too fast or silent."""

    def __init__(self, driver: SerialDriver, device: Calibrated, watch: Callable[[bool], None]) -> None:
        """`watch` is called each tick, with whether force is wanted. It raises Stopped to end a test."""
        self.driver = driver
        self.device = device
        self._watch = watch
        self._port = driver.port
        self.lock_step = isinstance(driver.port, LockstepPort)
        self.hurry = False  # In lock step: run as fast as possible, and not at about the real rate.
        self.sample = Sample(ZERO, ZERO)
        self.armed = False
        self.force_n = 0.0
        self._ramp_n = 0.0
        self.samples = 0
        self.round_trip_s = nan
        self.priority = "normal"
        self.in_spare_time: Callable[[], None] = lambda: None
        self._ticks = clock.ticks()
        self._fresh_s = self._port.now_s()
        self.begin()

    def begin(self, axis: int = 0, limit_n: float = 0.0, travel_m: float = 0.0, log: RawLog | None = None) -> None:
        """Set the bounds of a test, whose travel counts from here."""
        self.axis = axis
        self.limit_n = min(limit_n, self.device.limits.force_n)
        self.travel_m = travel_m
        self.log = log
        self.wall = (0.0, 0.0)  # The stiffness and damping under test, for the log.
        self._began_s = self._port.now_s()
        self.centre()

    def centre(self) -> None:
        """Counts travel from where the handle is now."""
        self._origin_m = self.sample.position_m

    @property
    def t_s(self) -> float:
        return self._port.now_s() - self._began_s

    @property
    def x_m(self) -> float:
        """Along the tested axis, from the centre."""
        return self.sample.position_m[self.axis] - self._origin_m[self.axis]

    @property
    def v_m_s(self) -> float:
        return self.sample.velocity_m_s[self.axis]

    def tick(self, force_n: float | None = None, blind: bool = False) -> None:
        """Send a force, or with None disarm, and wait for the next tick. `blind` goes on after a watchdog trip."""
        port = self._port
        armed = force_n is not None
        self._watch(armed)
        if force_n is None:
            wanted_n = 0.0
        else:
            self._check(force_n, blind)
            step_n = self.device.limits.force_rate_n_s * TICK_S
            wanted_n = min(max(force_n, self._ramp_n - step_n, -self.limit_n), self._ramp_n + step_n, self.limit_n)
        self._ramp_n = wanted_n  # A slow device is not sent every step of it.
        x, y, z = (wanted_n if i == self.axis else 0.0 for i in range(3))
        sent_s = port.now_s()
        self.device.write(sent_s, (x, y, z), armed)
        if self.driver.sent_s == sent_s or not armed:
            self.armed = armed
            self.force_n = wanted_n
        samples = self.samples
        while not self.lock_step and self.samples == samples:
            left_s = sent_s + _LISTEN_S - port.now_s()
            if left_s <= 0:
                break
            port.wait(left_s)
            self._read(blind)
        self.in_spare_time()  # Other threads are woken now, so that they never hold up an exchange.
        if self.log:
            self.log.write_block()
        skipped = self._next_tick()
        self._read(blind)
        if self.log:
            self._record(self.log, sent_s, skipped, self.samples != samples)
        if not skipped and port.now_s() - self._fresh_s > _SILENT_S:
            self._fresh_s = port.now_s()
            raise Aborted(f"no usable sample for {_SILENT_S:g} s")

    def rest(self, duration_s: float) -> None:
        """Keeps ticking, disarmed."""
        for _ in range(round(duration_s * RATE_HZ)):
            self.tick()

    def fall_silent(self, duration_s: float, noise: bytes = b"", force_left_n: float = 0.0) -> float:
        """Send nothing, or only noise, as a dead computer would. Returns how long the device went unfed."""
        if abs(self.force_n) > force_left_n:
            raise Aborted("a force must not be left on")
        while True:
            self._watch(True)
            if noise:
                self._port.write(noise)
            self._next_tick()
            self._port.read()
            silent_s = self._port.now_s() - self.driver.sent_s
            if silent_s >= duration_s:
                self._fresh_s = self._port.now_s()
                return silent_s

    def pause(self) -> bool:
        """For slow work: with no force, and no claim on the processor. False if the port never took the zero."""
        taken = self._disarm()
        if not self.lock_step:
            clock.lower_priority()
            gc.enable()
        return taken

    def resume(self) -> None:
        """As the console's loop runs, so that the timing found here is the timing there."""
        self._fresh_s = self._port.now_s()
        if not self.lock_step:
            gc.disable()
            self.priority = clock.raise_priority()

    def wake(self) -> None:
        """Resume, and wait for a fresh sample."""
        log = self.log
        self.log = None
        samples = self.samples
        self.resume()
        try:
            self.rest(2 * FRESH_S)
            while self.samples == samples:
                self.tick()
        finally:
            self.log = log

    def _disarm(self) -> bool:
        """At once, whatever has gone wrong. No tick follows to send it again, so this insists."""
        self.armed = False
        self.force_n = 0.0
        self._ramp_n = 0.0
        port = self._port
        counts = self._port.traffic.counts
        end_s = port.now_s() + _STOPPING_S
        with suppress(DeviceError):
            while port.now_s() < end_s:
                blocked = counts["blocked"]
                self.device.write(port.now_s(), ZERO, False)
                if counts["blocked"] == blocked and port.flush():
                    return True
                port.read()  # The device may be waiting for room to answer.
                port.wait(TICK_S)
        return False

    def _check(self, force_n: float, blind: bool) -> None:
        if not isfinite(force_n):
            raise Aborted("the force is not a finite number")
        if not blind and self._port.now_s() - self._fresh_s > FRESH_S:
            raise Aborted(f"no fresh sample for {1000 * FRESH_S:g} ms: the device or this computer stalled")
        if dist(self.sample.position_m, self._origin_m) > self.travel_m:
            raise Aborted(f"the handle went further than the free travel of {1000 * self.travel_m:g} mm")
        if hypot(*self.sample.velocity_m_s) > _FASTEST_M_S:
            raise Aborted(f"the handle went faster than {_FASTEST_M_S:g} m/s")

    def _next_tick(self) -> int:
        """Waits for it, and returns how many were skipped."""
        if not self.lock_step:
            *_, skipped = next(self._ticks)
            return skipped
        if not self.hurry:
            time.sleep(TICK_S)
        self._port.wait(TICK_S)
        return 0

    def _read(self, blind: bool) -> None:
        try:
            sample = self.device.read(self._port.now_s())
        except ForceCut:
            if blind:
                return
            raise
        if sample:
            if not hypot(*sample.position_m) < inf:
                raise Aborted("the device's position is not a finite number")
            self.sample = sample
            self.samples += 1
            self._fresh_s = self._port.now_s()
            self.round_trip_s = nan if self.driver.asked_s is None else self._fresh_s - self.driver.asked_s

    def _record(self, log: RawLog, sent_s: float, skipped: int, fresh: bool) -> None:
        sent = (sent_s - self._began_s, self.armed, self.force_n, *self.wall, skipped)
        if not fresh:
            log.add(sent + _NO_SAMPLE)
            return
        arrived_s = self._fresh_s - self._began_s
        device_s = self.driver.device_s
        times_s = (arrived_s, arrived_s - self.round_trip_s, nan if device_s is None else device_s)
        log.add((*sent, *times_s, *self.sample.position_m, self.v_m_s))
