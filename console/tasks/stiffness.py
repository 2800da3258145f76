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
from console.tasks.base import TOUCH_N, OperatorView, ViewSource
from console.tasks.plain import PlainState
from console.tasks.scoring.stiffness import StiffnessScoring
from console.tasks.tissue import TissueTask
from drivers.steps import Step

_LIFT_M = 0.001  # The samples change over once the tool is this far clear.
_MODELLED_SHARES = (0.5, 0.8)  # Of the reference stiffness, at least and at most.


class SampleSettings(Section):
    reference_n_m: float = setting(400.0, "Reference stiffness", "", 100, 5000)
    difference_percent: float = setting(40.0, "Difference", "How much stiffer the other sample is.", 0, 900)


class StiffnessLogic(Record):
    """The state's `step` counts the changes, so sample A is under the tool while it is even."""

    top_m: Vec
    up: Vec
    reference_n_m: float
    stiffer_n_m: float
    stiffer: int  # 0 for A, 1 for B.
    pressed: bool  # The sample that is under the tool has been.

    @kernel
    def step(self, t_s: float, scene: SceneState, state: TaskState) -> None:
        if state.phase == DONE:
            return
        pressing = dot(scene.contact_n, self.up) > TOUCH_N
        if pressing:
            self.pressed = True
            state.phase = RUNNING
            state.progress = min(state.step + 1, 2) / 3  # A third for each sample, and the last for the answer.
        elif self.pressed and dot(sub(scene.tool_m, self.top_m), self.up) > _LIFT_M:
            self.pressed = False
            state.step += 1
        on_stiffer = state.step % 2 == self.stiffer
        scene.set_stiffness(self.stiffer_n_m if on_stiffer else self.reference_n_m)
        if scene.clicked and pressing and state.step > 0:
            state.errors = 0 if on_stiffer else 1  # With no verdict, which the operator would see.
            state.progress = 1.0
            state.phase = DONE


class Stiffness(StiffnessScoring, TissueTask):
    Settings = SampleSettings
    rank = 7
    title = "Which is stiffer?"
    shows_errors = False

    @staticmethod
    def instructions(settings: SampleSettings) -> str:
        return (
            "Two samples, A and B, take turns under the tool: each time you lift it clear, they change over. Press "
            "each for a moment, as often as you like. Then click the grip while you are pressing the stiffer one. If "
            "you cannot tell, guess."
        )

    @staticmethod
    def needed_stiffness_n_m(settings: SampleSettings) -> float:
        return settings.reference_n_m * (1 + settings.difference_percent / 100)

    def lay_out(self, random: np.random.Generator) -> None:
        self._stiffer = int(random.integers(2))
        # Each press feels like the model until news comes. Were that the reference, only the other would change.
        self.modelled_n_m = self.settings.reference_n_m * random.uniform(*_MODELLED_SHARES)
        self.waypoints_m = np.array([self.top_m])

    def logic(self) -> StiffnessLogic:
        return StiffnessLogic(
            top_m=vec(self.top_m),
            up=vec(self.frame.up),
            reference_n_m=self.settings.reference_n_m,
            stiffer_n_m=self.needed_stiffness_n_m(self.settings),
            stiffer=self._stiffer,
        )

    def shapes(self, view: OperatorView) -> list[Shape]:
        return [self.pad(), Label(self.top_m + 0.02 * self.frame.along, f"Sample {_letter(view.state.step)}", "target")]

    def trainer_shapes(self, state: PlainState) -> list[Shape]:
        return [Label(self.top_m - 0.05 * self.frame.along, f"{_letter(self._stiffer)} is stiffer", "truth")]

    def prompt(self, view: OperatorView) -> str:
        if view.state.step == 0:
            return "Press sample A, then lift clear"
        letter = _letter(view.state.step)
        return f"Press sample {letter}. Click the grip on it if it is the stiffer, or lift clear for the other"

    def routine(self, see: ViewSource, force_n: float) -> Iterator[Step]:
        felt_n_m: list[float] = []
        for _ in range(2):
            yield self.hover(self.top_m)
            yield from self.press(see, felt_n_m)
        while not see().state.done:
            yield self.hover(self.top_m)
            chosen = felt_n_m.index(max(felt_n_m))
            yield from self.press(see, [], click=see().state.step % 2 == chosen)


def _letter(step: int) -> str:
    return "AB"[step % 2]
