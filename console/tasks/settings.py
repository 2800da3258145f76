"""The task, and how hard it is."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from console.core.fields import Section, setting, subsection
from console.protocol.signals import MOST_BLOCKS

Axes = Literal["xyz", "xy", "xz", "yz", "x", "y", "z"]
Name = Literal[
    "surface", "pointing", "tracking", "ring-on-wire", "peg-transfer", "palpation", "stiffness", "free", "corner"
]
WITH_TARGETS = ("pointing", "peg-transfer")  # A predictor can be told of them.
_SURFACE = ("name", "surface")
_PLANES = ("name", "surface", "corner")
_Wall = Annotated[float, Field(ge=-10, le=10)]
_Shift = Annotated[float, Field(ge=-500, le=500)]
_Offset = Annotated[float, Field(ge=-5000, le=5000)]


class PointingSettings(Section):
    targets: int = setting(9, "Moves", "One more target is clicked, since the first only starts the clock.", 3, 51)
    distance_mm: float = setting(120.0, "Distance", "Across the ring.", 20, 300)
    width_mm: float = setting(16.0, "Target width", "", 1, 60)

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if self.width_mm > self.distance_mm / 2:
            raise ValueError("width_mm must be at most half of distance_mm")
        return self


class TrackingSettings(Section):
    size_mm: float = setting(50.0, "Path size", "Each way from its centre.", 10, 150)
    speed_mm_s: float = setting(30.0, "Mean speed", "", 2, 150)
    tolerance_mm: float = setting(12.0, "Tolerance", "The target's radius.", 1, 50)
    length_s: float = setting(20.0, "Length", "", 2, 600)


class WireSettings(Section):
    clearance_mm: float = setting(6.0, "Clearance", "The ring's inner radius less the wire's.", 1, 15)
    length_mm: float = setting(160.0, "Span", "From start to end, as the crow flies.", 40, 300)
    bends: int = setting(3, "Bends", "", 0, 8)


class PegSettings(Section):
    blocks: int = setting(3, "Rings", "", 1, MOST_BLOCKS)
    clearance_mm: float = setting(5.0, "Clearance", "A ring's inner radius less its peg's.", 1, 10)


class PalpationSettings(Section):
    rounds: int = setting(4, "Rounds", "", 1, 100)
    empty_percent: float = setting(25.0, "Empty rounds", "Each round's chance of having no lump.", 0, 100)
    contrast: float = setting(3.0, "Contrast", "Stiffness over the lump's centre, against the tissue's.", 1.05, 10)
    size_mm: float = setting(30.0, "Lump size", "Its width at half the added stiffness.", 15, 60)
    tissue_n_m: float = setting(300.0, "Tissue stiffness", "", 100, 3000)


class LineSettings(Section):
    force_n: float = setting(8.0, "Force to hold", "", 2.5, 100)
    band_n: float = setting(2.5, "Force band", "Allowed each way.", 0.1, 50)
    length_mm: float = setting(
        120.0, "Line length", "With one axis there is no line: 20 mm stand for a second.", 20, 300
    )
    width_mm: float = setting(12.0, "Line width", "", 1, 60)

    @model_validator(mode="after")
    def _needs_touch(self) -> Self:
        if self.force_n - self.band_n < 1:
            raise ValueError("force_n less band_n must be at least 1 N, or the band could be held without pressing")
        return self


class SampleSettings(Section):
    reference_n_m: float = setting(400.0, "Reference stiffness", "", 100, 5000)
    difference_percent: float = setting(40.0, "Difference", "How much stiffer the other sample is.", 0, 900)


def _own(kind: type[Section], name: str) -> Any:
    return subsection(kind, "Difficulty", when=("name", name))


class TaskSettings(Section):
    name: Name = setting("surface", "Task")
    axes: Axes | None = setting(
        None, "Axes", "The task is laid out on these, and the hand kept to them. Unset: the device's."
    )
    line: LineSettings = _own(LineSettings, "surface")
    pointing: PointingSettings = _own(PointingSettings, "pointing")
    tracking: TrackingSettings = _own(TrackingSettings, "tracking")
    wire: WireSettings = _own(WireSettings, "ring-on-wire")
    pegs: PegSettings = _own(PegSettings, "peg-transfer")
    palpation: PalpationSettings = _own(PalpationSettings, "palpation")
    samples: SampleSettings = _own(SampleSettings, "stiffness")
    goal_mm: tuple[_Offset, _Offset, _Offset] | None = setting(
        None,
        "Goal",
        "A point to reach, from the tool's start: x, y, z. It is marked in the scene.",
        when=(*_PLANES, "free"),
    )
    misplace_mm: tuple[_Shift, _Shift, _Shift] = setting(
        (0.0, 0.0, 0.0), "Misplacement", "How far the real scene lies from its model: x, y, z. Neither site is told."
    )
    below_mm: float = setting(
        40.0, "Modelled depth", "How far below the tool's start the model has the surface.", 1, 1000, when=_SURFACE
    )
    offset_mm: float = setting(0.0, "Real offset", "How much higher it really is.", -500, 500, when=_SURFACE)
    tilt_deg: float = setting(0.0, "Real tilt", "About y. The model is level.", -30, 30, when=_SURFACE)
    motion_mm: float = setting(0.0, "Real motion", "Amplitude, up and down.", 0, 100, when=_SURFACE)
    motion_hz: float = setting(0.2, "Motion frequency", "", 0, 5, when=_SURFACE)
    walls_m: tuple[_Wall, _Wall, _Wall] = setting(
        (0.45, 0.21, 0.55), "Walls", "At this x, y and z. Neither site is told.", when=("name", "corner")
    )
    stiffness_n_m: float = setting(8000.0, "Real stiffness", "", 100, 50_000, when=_PLANES)
    modelled_stiffness_n_m: float = setting(8000.0, "Modelled stiffness", "", 100, 50_000, when=_PLANES)
    variation: float = setting(0.0, "Stiffness variation", "Amplitude, as a share.", 0, 0.5, when=_PLANES)
    variation_hz: float = setting(0.5, "Variation frequency", "", 0, 5, when=_PLANES)
    friction: float = setting(
        0.05, "Friction coefficient", "", 0, 0.5, when=(*_PLANES, "ring-on-wire", "peg-transfer", "palpation")
    )
