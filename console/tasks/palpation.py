"""Find a stiff lump in soft tissue by feel, or say that there is none."""

from collections.abc import Iterator

import numpy as np

from console.core.compiled import Array, Doubles, Record, doubles, kernel
from console.core.fields import Section, setting
from console.core.vec import Vec, across, dot, length, sub
from console.protocol.signals import DONE, RUNNING, WAITING
from console.protocol.telemetry import TaskState
from console.scene.path import Path
from console.scene.shapes import Label, Shape, Tube, circle, vec
from console.scene.state import NO_TARGET, SceneState
from console.tasks.base import TOUCH_N, OperatorView, ViewSource, click
from console.tasks.plain import PlainState
from console.tasks.scoring.palpation import PalpationScoring
from console.tasks.tissue import PAD_M, TissueTask
from drivers.steps import Step

_LUMP_AREA = 0.8  # Lumps lie within this share of the pad's length and depth.
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
# The simulated operator's habits.
_PITCH_SHARE = 0.9  # Of a lump's size, between presses.
_SUSPECT = 1.35  # It calls a lump at this many times the softest that it has felt.


class PalpationSettings(Section):
    rounds: int = setting(4, "Rounds", "", 1, 100)
    empty_percent: float = setting(25.0, "Empty rounds", "Each round's chance of having no lump.", 0, 100)
    contrast: float = setting(3.0, "Contrast", "Stiffness over the lump's centre, against the tissue's.", 1.05, 10)
    size_mm: float = setting(30.0, "Lump size", "Its width at half the added stiffness.", 15, 60)
    tissue_n_m: float = setting(300.0, "Tissue stiffness", "", 100, 3000)


class PalpationLogic(Record):
    """At a distance d from a lump of radius r, the stiffness is k (1 + (contrast − 1) 2^(−d²/r²))."""

    lumps: Path  # A place for each round.
    present: Doubles  # For each round, 1 if the lump is there.
    rounds: int
    up: Vec
    tissue_n_m: float
    contrast: float
    radius_m: float
    round: int  # The one whose lump is in the pad. It follows the state's `step` once the tool is clear.
    touched: bool  # In this round.

    @kernel
    def step(self, t_s: float, scene: SceneState, state: TaskState) -> None:
        in_contact = length(scene.contact_n) > 0
        if not in_contact and self.round < min(state.step, self.rounds - 1):  # Under the tool, force would jump.
            self.round += 1
            self.touched = False
        present = self.present[self.round] > 0
        off_m = length(across(sub(scene.tool_m, self.lumps.point_m(self.round)), self.up))
        scene.off_target_m = off_m if present else NO_TARGET
        added_share = (self.contrast - 1) * 0.5 ** ((off_m / self.radius_m) ** 2) if present else 0.0
        scene.set_stiffness(self.tissue_n_m * (1 + added_share))
        pressing = dot(scene.contact_n, self.up) > TOUCH_N
        self.touched |= pressing
        if state.phase == WAITING and pressing:
            state.phase = RUNNING
        if scene.clicked and self.touched and self.round == state.step:
            on_lump = in_contact and off_m <= self.radius_m
            scene.count_attempt(on_lump if present else not in_contact, state)
            state.step += 1
            state.progress = state.step / self.rounds
            state.phase = DONE if state.step == self.rounds else RUNNING


class Palpation(PalpationScoring, TissueTask):
    Settings = PalpationSettings
    rank = 6
    title = "Palpation"
    scene_keys = ("friction",)
    says_verdict = True

    @staticmethod
    def instructions(settings: PalpationSettings) -> str:
        return (
            "Press the tissue here and there, inside the outline, to find a stiff lump. Hold each press for a moment. "
            "Click the grip while pressing on it. Some rounds have no lump: then lift the tool clear and click. Lift "
            "clear to begin the next round. With a mouse, watch the gauge: over the lump, the same depth takes more "
            "force. A wrong answer is an error."
        )

    @staticmethod
    def needed_stiffness_n_m(settings: PalpationSettings) -> float:
        return settings.tissue_n_m * settings.contrast

    def lay_out(self, random: np.random.Generator) -> None:
        settings = self.settings
        self.modelled_n_m = settings.tissue_n_m
        self._radius_m = settings.size_mm / 2000
        self._span_m = np.array(PAD_M) * (np.arange(2) < len(self.axes) - 1)  # One of the axes is for pressing.
        self.waypoints_m = self._on_pad(_CORNERS * self._span_m / 2)
        # Each by its own chance, so that the rounds so far say nothing about the rest.
        self._present = random.random(settings.rounds) >= settings.empty_percent / 100
        shares = random.uniform(-_LUMP_AREA / 2, _LUMP_AREA / 2, (settings.rounds, 2))
        self._lumps_m = self._on_pad(shares * self._span_m)

    def logic(self) -> PalpationLogic:
        return PalpationLogic(
            lumps=Path(self._lumps_m),
            present=doubles(self._present.astype(float)),
            rounds=self.settings.rounds,
            up=vec(self.frame.up),
            tissue_n_m=self.settings.tissue_n_m,
            contrast=self.settings.contrast,
            radius_m=self._radius_m,
        )

    def shapes(self, view: OperatorView) -> list[Shape]:
        return [self.pad(), Tube(self.waypoints_m, role="next")]

    def trainer_shapes(self, state: PlainState) -> list[Shape]:
        index = min(state.step, self.settings.rounds - 1)
        if not self._present[index]:
            return [Label(self.top_m, "no lump", "truth")]
        outline_m = circle(self._lumps_m[index], self._radius_m, self.frame.along, self.frame.deep)
        return [Tube(outline_m, role="truth"), Label(outline_m[0], "lump", "truth")]

    def prompt(self, view: OperatorView) -> str:
        if view.state.verdict:
            return "Lift the tool clear for the next round"
        which = f"Round {view.state.step + 1} of {self.settings.rounds}"
        return f"{which}: click the grip while on the lump, or lifted clear if there is none"

    def routine(self, see: ViewSource, force_n: float) -> Iterator[Step]:
        places_m = self._search_places_m()
        while not see().state.done:
            felt_n_m: list[float] = []
            for place_m in places_m:
                yield self.hover(place_m)
                yield from self.press(see, felt_n_m)
            # With one place there is nothing to compare with but the tissue that the instructions described.
            usual_n_m = min(felt_n_m) if len(places_m) > 1 else self.modelled_n_m
            if max(felt_n_m) < _SUSPECT * usual_n_m:
                yield from click(see)
            else:
                weights = np.maximum(np.array(felt_n_m) - usual_n_m, 0) ** 2
                yield self.hover(weights @ places_m / weights.sum())
                yield from self.press(see, [], click=True)

    def _search_places_m(self) -> Array:
        """A grid, to and fro."""
        pitch_m = _PITCH_SHARE * self.settings.size_mm / 1000
        along_m, deep_m = (_evenly_spread(_LUMP_AREA * span_m, pitch_m) for span_m in self._span_m)
        places_m = []
        for row, depth_m in enumerate(deep_m):
            places_m += [(each_m, depth_m) for each_m in (along_m[::-1] if row % 2 else along_m)]
        return self._on_pad(np.array(places_m))

    def _on_pad(self, places_m: Array) -> Array:
        """From rows of along and deep."""
        return self.top_m + places_m @ np.array([self.frame.along, self.frame.deep])


def _evenly_spread(span_m: float, pitch_m: float) -> Array:
    """Places about zero, so that no point of the span is more than half a pitch from one."""
    count = max(int(np.ceil(span_m / pitch_m)), 1)
    return (np.arange(count) + 0.5) * span_m / count - span_m / 2
