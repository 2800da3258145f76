"""What palpation and the stiffness comparison share: a soft pad that is judged by feel."""

from collections.abc import Iterator

from console.core.compiled import Array, Record, kernel
from console.protocol.packets import Surface
from console.scene.belief import SceneBelief
from console.scene.shapes import Box, Plane, vec
from console.scene.solids import Solids
from console.tasks.base import Task, ViewSource
from drivers.steps import Probe, Reach, Step, Until

PAD_M = (0.1, 0.06)  # Along and deep.
_BORDER_M = 0.03  # It is drawn this much larger.
_THICKNESS_M = 0.05
_BELOW_M = 0.025
# The simulated operator's habits.
_HOVER_M = 0.008
_HOVER_TOLERANCE_M = 0.004
_PROBE_M = 0.028  # How far the arm aims in. It gives way as much as the pad does.
_TOUCHING_M = 1e-6
_LIFTED_M = 0.002
_LEAST_DEPTH_M = 0.001


class PadModel(Record):
    """The master's model: each press starts at the plain stiffness, until the slave has felt that same press."""

    plain_n_m: float
    clear_s: float  # When the hand was last clear of the pad.

    @kernel
    def step(self, belief: SceneBelief) -> None:
        belief.surfaces[0] = belief.feedback.surfaces[0]
        pad = belief.surfaces[0]
        if pad.height_m(belief.hand_m) > 0:
            self.clear_s = belief.t_s
        if belief.feedback.playing_s <= self.clear_s:  # That is news of an earlier press, somewhere else.
            pad.stiffness_n_m = self.plain_n_m
        belief.twin_surfaces[0] = pad


class TissueTask(Task):
    pressing = True
    clicks = True
    by_feel = True
    close_up = True
    elevation_deg = -40.0
    modelled_n_m = 0.0  # For `lay_out` to set.

    @property
    def top_m(self) -> Array:
        return self.frame.at(up_m=-_BELOW_M)

    def solids(self) -> Solids:
        return Solids(self.modelled_n_m, self.section.friction, [Plane(self.top_m, self.frame.up)])

    def modelled_surfaces(self) -> list[Surface]:
        pad = self.known_surface(Plane(self.top_m, self.frame.up), self.modelled_n_m)
        pad.placed = True
        return [pad]

    def environment_model(self) -> PadModel:
        return PadModel(self.modelled_n_m)

    def as_shown(self, tool_m: Array) -> Array:
        """Never sunk in, or stiffness could be judged by eye."""
        return tool_m - self.frame.up * min(self._height_m(tool_m), 0.0)

    def pad(self) -> Box:
        along_m, deep_m = PAD_M
        return self.frame.box(self.top_m, along_m + _BORDER_M, deep_m + _BORDER_M, "tissue", _THICKNESS_M)

    def hover(self, place_m: Array) -> Reach:
        return Reach(vec(place_m + _HOVER_M * self.frame.up), _HOVER_TOLERANCE_M)

    def press(self, see: ViewSource, felt_n_m: list[float], click: bool = False) -> Iterator[Step]:
        """Press once from a hover, add the stiffness felt to `felt_n_m`, and lift off."""

        def touching() -> bool:
            return self._height_m(see().tool_m) < _TOUCHING_M

        def note(force_n: float, depth_m: float) -> None:
            felt_n_m.append(force_n / max(depth_m, _LEAST_DEPTH_M))

        yield Probe(vec(-self.frame.up), vec(self.top_m), _PROBE_M, touching, note, click)
        yield Until(lambda: self._height_m(see().tool_m) > _LIFTED_M)

    def _height_m(self, point_m: Array) -> float:
        return float((point_m - self.top_m) @ self.frame.up)
