"""A simulated device, a mass with viscous damping, in the hand of a simulated person."""

from collections.abc import Callable, Iterable

from drivers.base import GRIP, VIRTUAL_LIMITS, Device, Sample, Vec
from drivers.guidance import GLANCE_S
from drivers.person import ARM_KG, STEP_S, Person
from drivers.steps import Readout, Step

HANDLE_KG = 0.2
HANDLE_NS_M = 5.0  # Passive up to 2b/T = 10,000 N/m, which is this device's stiffness limit.


class Simulated(Device):
    """(handle's mass + arm's mass) dv/dt = muscles + force − 5 N s/m × v. After `release_at_s`, the hand lets go."""

    physical = False
    limits = VIRTUAL_LIMITS

    def __init__(
        self,
        routine: Iterable[Step] = (),
        seed: int = 1,
        reaction_ms: float = 200.0,
        tremor_mm: float = 0.02,
        scatter_percent: float = 6.0,
        release_at_s: float | None = None,
        readout: Callable[[], Readout] = Readout,
    ) -> None:
        self._person = Person(routine, readout, seed, reaction_ms / 1000, tremor_mm / 1000, scatter_percent / 100)
        self._release_at_s = float("inf") if release_at_s is None else release_at_s
        self._glance_s = 0.0

    def show(self, tool_m: Vec, scale: float) -> None:
        self._person.seen_m = tool_m
        self._person.scale = scale

    def read(self, t_s: float) -> Sample:
        person = self._person
        return Sample(person.position_m, person.velocity_m_s, GRIP if person.grip else 0)

    def write(self, t_s: float, force_n: Vec, armed: bool) -> None:
        person = self._person
        person.felt_n = force_n
        if t_s >= self._glance_s:
            self._glance_s = t_s + GLANCE_S
            person.glance()
        if t_s < self._release_at_s:
            hx, hy, hz = next(person.efforts)
            gain = STEP_S / (HANDLE_KG + ARM_KG)
        else:
            hx, hy, hz = (0.0, 0.0, 0.0)
            gain = STEP_S / HANDLE_KG
        x, y, z = person.position_m
        vx, vy, vz = person.velocity_m_s
        wx = vx + gain * (hx + force_n[0] - HANDLE_NS_M * vx)
        wy = vy + gain * (hy + force_n[1] - HANDLE_NS_M * vy)
        wz = vz + gain * (hz + force_n[2] - HANDLE_NS_M * vz)
        # The force is held over the step, so a virtual wall leaks energy as it does on hardware.
        half_s = STEP_S / 2
        person.position_m = (x + (vx + wx) * half_s, y + (vy + wy) * half_s, z + (vz + wz) * half_s)
        person.velocity_m_s = (wx, wy, wz)
