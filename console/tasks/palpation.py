"""Find a stiff lump in soft tissue by feel, or say that there is none."""

from collections.abc import Iterator

import numpy as np

from console.core.compiled import Doubles, Record, doubles, kernel
from console.core.fields import Section, setting
from console.core.vec import Vec, across, dot, length, sub, take
from console.protocol.signals import DONE, RUNNING, WAITING
from console.protocol.telemetry import TaskState
from console.scene.shapes import Label, Shape, Tube, circle, vec
from console.scene.state import SceneState
from console.tasks.base import TOUCH_N, Eyes, OperatorView, click
from console.tasks.scoring.palpation import PalpationScoring
from console.tasks.tissue import PAD_M, Tissue, spread
from drivers.steps import Step

_SUSPECT = 1.35  # The simulated operator's criterion, against the softest that it has felt.


class PalpationSettings(Section):
    rounds: int = setting(4, "Rounds", "", 1, 100)
    empty_percent: float = setting(25.0, "Empty rounds", "Each round's chance of having no lump.", 0, 100)
    contrast: float = setting(3.0, "Contrast", "Stiffness over the lump's centre, against the tissue's.", 1.05, 10)
    size_mm: float = setting(30.0, "Lump size", "Its width at half the added stiffness.", 15, 60)
    tissue_n_m: float = setting(300.0, "Tissue stiffness", "", 100, 3000)


class Referee(Record):
    lumps: Doubles  # For each round: x, y, z, and 1 if it is there.
    rounds: int
    up: Vec
    tissue_n_m: float
    contrast: float
    radius_m: float
    round: int
    touched: bool

    @kernel
    def step(self, t_s: float, scene: SceneState, task_state: TaskState) -> None:
        if length(scene.contact_n) == 0 and self.round < min(task_state.step, self.rounds - 1):
            self.round, self.touched = self.round + 1, False  # Never under the tool, where force would jump.
        present = self.lumps[4 * self.round + 3] > 0
        off_m = length(across(sub(scene.tool_m, take(self.lumps, 4 * self.round)), self.up))
        scene.off_m = off_m if present else -1.0
        scene.stiffen(self.tissue_n_m * (1 + present * (self.contrast - 1) * 0.5 ** ((off_m / self.radius_m) ** 2)))
        pressing = dot(scene.contact_n, self.up) > TOUCH_N
        self.touched |= pressing
        if task_state.phase == WAITING and pressing:
            task_state.phase = RUNNING
        if scene.clicked and self.touched and self.round == task_state.step:
            marked = length(scene.contact_n) > 0
            scene.judge(marked and off_m <= self.radius_m if present else not marked, task_state)
            task_state.step += 1
            task_state.progress = task_state.step / self.rounds
            task_state.phase = DONE if task_state.step == self.rounds else RUNNING


class Palpation(PalpationScoring, Tissue):
    Settings = PalpationSettings
    rank = 6
    scene_keys = ("friction",)
    says_verdict = True
    title = "Palpation"
    close = True

    @staticmethod
    def instructions(settings: PalpationSettings) -> str:
        return (
            "Press the tissue here and there, inside the outline, to find a stiff lump. Hold each press for a moment. "
            "Click the grip while pressing "
            "on it. Some rounds have no lump: then lift the tool clear and click. Lift clear to begin the next round. "
            "With a mouse, watch the gauge: over the lump, the same depth takes more force. A wrong answer is an error."
        )

    @staticmethod
    def felt_n_m(settings: PalpationSettings) -> float:
        return settings.tissue_n_m * settings.contrast

    def lay_out(self, random: np.random.Generator) -> None:
        own = self.own
        self.modelled_n_m = own.tissue_n_m
        self._span_m = np.array(PAD_M) * (np.arange(2) < len(self.axes) - 1)
        self._corners_m = self._on_pad(np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * self._span_m / 2)
        self.reached_m = self._corners_m
        # Each by its own chance, so that the rounds so far say nothing about the rest.
        present = random.random(own.rounds) >= own.empty_percent / 100
        places_m = self._on_pad(random.uniform(-0.4, 0.4, (own.rounds, 2)) * self._span_m)
        self._lumps = np.column_stack([places_m, present])

    def referee(self) -> Referee:
        own = self.own
        lumps = doubles(self._lumps.copy())
        return Referee(lumps, own.rounds, vec(self.frame.up), own.tissue_n_m, own.contrast, own.size_mm / 2000)

    def shapes(self, look: OperatorView) -> list[Shape]:
        return [self.pad(), Tube(self._corners_m, role="next")]

    def secrets(self, task_state: TaskState) -> list[Shape]:
        *place_m, present = self._lumps[min(int(task_state.step), len(self._lumps) - 1)]
        if not present:
            return [Label(self.top_m, "no lump", "truth")]
        outline_m = circle(np.array(place_m), self.own.size_mm / 2000, self.frame.along, self.frame.deep)
        return [Tube(outline_m, role="truth"), Label(outline_m[0], "lump", "truth")]

    def prompt(self, look: OperatorView) -> str:
        if look.task_state.verdict:
            return "Lift the tool clear for the next round"
        number = int(look.task_state.step) + 1
        rounds = self.own.rounds
        return f"Round {number} of {rounds}: click the grip while on the lump, or lifted clear if there is none"

    def routine(self, eyes: Eyes, force_n: float) -> Iterator[Step]:
        pitch_m = 0.9 * self.own.size_mm / 1000
        along_m, deep_m = (spread(0.8 * span_m, pitch_m) for span_m in self._span_m)
        places_m = self._on_pad(np.array([(a, d) for i, d in enumerate(deep_m) for a in along_m[:: (-1) ** i]]))
        while eyes().task_state.phase != DONE:
            felt_n_m: list[float] = []
            for place_m in places_m:
                yield self.hover(place_m)
                yield from self.press(eyes, felt_n_m)
            # With one place there is nothing to compare with but the tissue that the briefing described.
            usual_n_m = min(felt_n_m) if len(places_m) > 1 else self.modelled_n_m
            if max(felt_n_m) < _SUSPECT * usual_n_m:
                yield from click(eyes)
            else:
                weights = np.maximum(np.array(felt_n_m) - usual_n_m, 0) ** 2
                yield self.hover(weights @ places_m / weights.sum())
                yield from self.press(eyes, [], click=True)

    def _on_pad(self, places_m: np.ndarray) -> np.ndarray:
        return self.top_m + places_m @ np.array([self.frame.along, self.frame.deep])
