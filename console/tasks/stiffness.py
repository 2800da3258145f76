"""One forced choice: which of two samples is stiffer? They take turns under the tool, so one axis is enough."""

from collections.abc import Iterator

import numpy as np

from console.core.compiled import Record, kernel
from console.core.fields import Section, setting
from console.core.vec import Vec, dot, sub
from console.protocol.signals import DONE, RUNNING
from console.protocol.telemetry import TaskState
from console.scene.shapes import Label, Shape, vec
from console.scene.state import SceneState
from console.tasks.base import TOUCH_N, Eyes, OperatorView
from console.tasks.scoring.stiffness import StiffnessScoring
from console.tasks.tissue import Tissue
from drivers.steps import Step

_LIFT_M = 0.001


class SampleSettings(Section):
    reference_n_m: float = setting(400.0, "Reference stiffness", "", 100, 5000)
    difference_percent: float = setting(40.0, "Difference", "How much stiffer the other sample is.", 0, 900)


class Referee(Record):
    top_m: Vec
    up: Vec
    reference_n_m: float
    stiffer_n_m: float
    stiffer: int  # 0 for A, 1 for B.
    pressed: bool

    @kernel
    def step(self, t_s: float, scene: SceneState, task_state: TaskState) -> None:
        if task_state.phase == DONE:
            return
        pressing = dot(scene.contact_n, self.up) > TOUCH_N
        if pressing:
            self.pressed = True
            task_state.phase = RUNNING
            task_state.progress = min(task_state.step + 1, 2) / 3
        elif self.pressed and dot(sub(scene.tool_m, self.top_m), self.up) > _LIFT_M:
            self.pressed = False
            task_state.step += 1
        scene.stiffen(self.stiffer_n_m if task_state.step % 2 == self.stiffer else self.reference_n_m)
        if scene.clicked and pressing and task_state.step > 0:
            task_state.errors = task_state.step % 2 != self.stiffer
            task_state.progress = 1.0
            task_state.phase = DONE


class Stiffness(StiffnessScoring, Tissue):
    Settings = SampleSettings
    rank = 7
    title = "Which is stiffer?"
    close = True
    tells = False

    @staticmethod
    def instructions(settings: SampleSettings) -> str:
        return (
            "Two samples, A and B, take turns under the tool: each time you lift it clear, they change over. Press "
            "each for a moment, as often as you like. Then click the grip while you are pressing the stiffer one. If "
            "you cannot tell, guess."
        )

    @staticmethod
    def felt_n_m(settings: SampleSettings) -> float:
        return settings.reference_n_m * (1 + settings.difference_percent / 100)

    def lay_out(self, random: np.random.Generator) -> None:
        self._stiffer = int(random.integers(2))
        # Each press feels like the model until news comes. Were that the reference, only the other would change.
        self.modelled_n_m = self.own.reference_n_m * random.uniform(0.5, 0.8)
        self.reached_m = self.top_m[None]

    def referee(self) -> Referee:
        stiffer_n_m = self.felt_n_m(self.own)
        return Referee(vec(self.top_m), vec(self.frame.up), self.own.reference_n_m, stiffer_n_m, self._stiffer)

    def shapes(self, look: OperatorView) -> list[Shape]:
        return [
            self.pad(),
            Label(self.top_m + 0.02 * self.frame.along, f"Sample {_name(look.task_state.step)}", "target"),
        ]

    def secrets(self, task_state: TaskState) -> list[Shape]:
        return [Label(self.top_m - 0.05 * self.frame.along, f"{_name(self._stiffer)} is stiffer", "truth")]

    def prompt(self, look: OperatorView) -> str:
        name = _name(look.task_state.step)
        if look.task_state.step == 0:
            return "Press sample A, then lift clear"
        return f"Press sample {name}. Click the grip on it if it is the stiffer, or lift clear for the other"

    def routine(self, eyes: Eyes, force_n: float) -> Iterator[Step]:
        felt_n_m: list[float] = []
        for _ in range(2):
            yield self.hover(self.top_m)
            yield from self.press(eyes, felt_n_m)
        while eyes().task_state.phase != DONE:
            yield self.hover(self.top_m)
            yield from self.press(eyes, [], click=eyes().task_state.step % 2 == felt_n_m.index(max(felt_n_m)))


def _name(step: float) -> str:
    return "AB"[int(step) % 2]
