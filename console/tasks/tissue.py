"""What palpation and the stiffness comparison share: a soft pad that is judged by feel."""

from collections.abc import Iterator

import numpy as np

from console.core.compiled import Array
from console.protocol.packets import Surface
from console.scene.environment_model import EnvironmentModel
from console.scene.shapes import Slab, vec
from console.scene.solids import Solids
from console.tasks.base import Eyes, Task
from drivers.steps import Probe, Reach, Step, Until

PAD_M = (0.1, 0.06)  # Along and deep.
_BELOW_M = 0.025
_HOVER_M = 0.008
_PROBE_M = 0.028  # How far the arm aims in. It gives way as much as the pad does.


class Tissue(Task):
    pressing = clicks = True
    by_feel = True
    elevation_deg = -40.0
    modelled_n_m = 0.0

    @property
    def top_m(self) -> Array:
        return self.frame.at(up_m=-_BELOW_M)

    def modelled(self) -> list[Surface]:
        return [Surface(vec(self.top_m - self.misplace_m), vec(self.frame.up), self.modelled_n_m, True, placed=True)]

    def environment_model(self) -> EnvironmentModel:
        return EnvironmentModel(pad_n_m=self.modelled_n_m)

    def solids(self) -> Solids:
        return Solids(self.modelled_n_m, self.settings.friction, [Surface(vec(self.top_m), vec(self.frame.up))])

    def as_shown(self, tool_m: Array) -> Array:
        """Never sunk in, or stiffness could be judged by eye."""
        return tool_m - self.frame.up * min(float((tool_m - self.top_m) @ self.frame.up), 0.0)

    def pad(self) -> Slab:
        return self.frame.slab(self.top_m, PAD_M[0] + 0.03, PAD_M[1] + 0.03, "tissue", 0.05)

    def hover(self, place_m: Array) -> Reach:
        return Reach(vec(place_m + _HOVER_M * self.frame.up), 0.004)

    def press(self, eyes: Eyes, notes: list[float], click: bool = False) -> Iterator[Step]:
        """Press once from a hover, note the stiffness felt, and lift off."""

        def height_m() -> float:
            return float((eyes().tool_m - self.top_m) @ self.frame.up)

        def note(force_n: float, depth_m: float) -> None:
            notes.append(force_n / max(depth_m, 0.001))

        yield Probe(vec(-self.frame.up), vec(self.top_m), _PROBE_M, lambda: height_m() < 1e-6, note, click)
        yield Until(lambda: height_m() > 0.002)


def spread(span_m: float, pitch_m: float) -> Array:
    """Even places about zero, so that no point of the span is more than half a pitch from one."""
    count = max(int(np.ceil(span_m / pitch_m)), 1)
    return (np.arange(count) + 0.5) * span_m / count - span_m / 2
