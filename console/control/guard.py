"""Keep-out zones and a force limit, applied ahead of the motion.

It is part of the governor. So the slave enforces it whatever the link does, and the twin's copy warns
the operator a forward delay sooner.
"""

from math import inf, sqrt
from typing import Annotated, Literal

from pydantic import Field

from console.core.compiled import Record, kernel
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import Vec, add_scaled, capped, clamp, dot, length, mul, sub, unit

MOST_ZONES = 8
WARN, DAMP, STOP = range(3)
CLEAR, NEAR_ZONE, NEAR_FORCE, AT_EDGE = range(4)
ALERTS = ("clear", "nearing a keep-out zone", "nearing the force limit", "at the edge of the arm's reach")
_CLEARANCE_M = 0.002  # Covers the arm's tracking error.
_CLOSING_RAD_S = 25.0
_FORCE_WARNING = 0.8  # Of the limit: where the alert starts...
_FORCE_CLEAR = 0.65  # ...and where it may end.
_ZONE_CLEAR_M = 0.003  # The same margin for a zone.
_LINGER_S = 0.5  # An alert outlasts its cause by this, so that it cannot chatter.
_DAMPED_M_S = 0.01
_DAMPED_N_S = 2.0
_DAMPED_LEAD_N = 0.5
_Place = Annotated[float, Field(ge=-5000, le=5000)]
_Size = Annotated[float, Field(gt=0, le=10_000)]


class ZoneSettings(Section):
    centre_mm: tuple[_Place, _Place, _Place] = setting((0.0, 150.0, 0.0), "Centre", "From the tool's start.")
    size_mm: tuple[_Size, _Size, _Size] = setting((100.0, 60.0, 100.0), "Size", "In x, y and z.")

    def summary(self) -> str:
        return "Box at {:g}, {:g}, {:g} mm".format(*self.centre_mm)


class GuardSettings(Section):
    action: Literal["stop", "damp", "warn"] = setting(
        "stop", "Action", "stop: short of it. damp: go on, but slowly. warn: only say so."
    )
    ahead_ms: float = setting(300.0, "Warn ahead", "How far ahead the motion is forecast.", 0, 5000)
    force_n: float | None = setting(None, "Force limit", "Below the robot's own.", 3, 200)
    zones: Annotated[tuple[ZoneSettings, ...], Field(max_length=MOST_ZONES)] = setting(
        (), "Keep-out zones for the tool"
    )


class Zone(Record):
    centre_m: Vec
    half_m: Vec

    @kernel
    def distance(self, position_m: Vec) -> tuple[float, Vec]:
        """Negative inside, and the way out."""
        x, y, z = sub(position_m, self.centre_m)
        hx, hy, hz = self.half_m
        outside_m = (x - clamp(x, -hx, hx), y - clamp(y, -hy, hy), z - clamp(z, -hz, hz))
        if length(outside_m) > 0:
            return length(outside_m), unit(outside_m)
        dx, dy, dz = hx - abs(x), hy - abs(y), hz - abs(z)
        if dx <= min(dy, dz):
            return -dx, (1.0 if x >= 0 else -1.0, 0.0, 0.0)
        return (-dy, (0.0, 1.0 if y >= 0 else -1.0, 0.0)) if dy <= dz else (-dz, (0.0, 0.0, 1.0 if z >= 0 else -1.0))


class Guard(Record):
    zones: Annotated[list[Zone], MOST_ZONES]
    zone_count: int
    action: int
    ahead_s: float
    force_n: float
    stop_n: float  # The force that it lets go no higher.
    damped_n: float  # The same when it damps, which rises slowly while the force keeps up.
    alert: int
    quiet_s: float  # Since the alert last had cause.

    def __init__(self, settings: GuardSettings, home_m: Vec) -> None:
        self.action = ("warn", "damp", "stop").index(settings.action)
        self.ahead_s = settings.ahead_ms / 1000
        self.force_n = settings.force_n or inf
        self.zone_count = len(settings.zones)
        self.stop_n = self.force_n if self.action == STOP else inf
        self.damped_n = self.force_n
        for i, zone in enumerate(settings.zones):
            self.zones[i] = Zone(add_scaled(home_m, zone.centre_mm, 0.001), mul(zone.size_mm, 0.0005))

    @kernel
    def watch(self, force_n: float) -> None:
        """Call each tick, before anything else."""
        self.quiet_s += TICK_S
        if self.quiet_s > _LINGER_S:
            self.alert = CLEAR
        self.damped_n = clamp(force_n + _DAMPED_LEAD_N, self.force_n, self.damped_n + _DAMPED_N_S * TICK_S)
        if force_n > (_FORCE_CLEAR if self.alert == NEAR_FORCE else _FORCE_WARNING) * self.force_n:
            self.warn(NEAR_FORCE)

    @kernel
    def warn(self, alert: int) -> None:
        """One alert keeps its place for as long as it has cause."""
        if self.alert in (CLEAR, alert):
            self.alert = alert
            self.quiet_s = 0.0

    @kernel
    def limit_motion(self, position_m: Vec, velocity_m_s: Vec, wanted_m_s: Vec, brake_m_s2: float) -> tuple[Vec, bool]:
        """The velocity that is allowed, and whether the tool is already going faster than that."""
        late = False
        # Sliding along one zone could lead into another, so the second round slows down instead.
        for sliding in (True, False):
            for i in range(self.zone_count):
                distance_m, normal = self.zones[i].distance(position_m)
                room_m = max(distance_m - _CLEARANCE_M, 0.0)
                warning_m = _CLEARANCE_M - min(dot(velocity_m_s, normal), 0.0) * self.ahead_s
                if room_m <= warning_m + _ZONE_CLEAR_M * (self.alert == NEAR_ZONE):
                    self.warn(NEAR_ZONE)
                allowed_m_s = min(_CLOSING_RAD_S * room_m, sqrt(brake_m_s2 * room_m))
                allowed_m_s += (inf, _DAMPED_M_S, 0.0)[self.action]
                late |= -dot(velocity_m_s, normal) > 1.1 * allowed_m_s + _DAMPED_M_S
                inward_m_s = -dot(wanted_m_s, normal)
                if inward_m_s > allowed_m_s + 1e-9:
                    slid_m_s = add_scaled(wanted_m_s, normal, inward_m_s - allowed_m_s)
                    wanted_m_s = slid_m_s if sliding else mul(wanted_m_s, allowed_m_s / inward_m_s)
                if self.action == DAMP and distance_m < 0:
                    wanted_m_s = capped(wanted_m_s, _DAMPED_M_S)
        return wanted_m_s, late

    @kernel
    def limit_force_rate(self, force_n: float, rate_n_s: float, loop_rad_s: float) -> float:
        """How fast a contact's force may rise."""
        return min(rate_n_s, loop_rad_s * ((inf, self.damped_n, self.force_n)[self.action] - force_n))
