"""The guided calibration: its steps, what each measures, and what that does to a profile."""

from collections.abc import Callable, Iterator
from math import copysign
from typing import Any, NamedTuple

import numpy as np

from console.core.errors import InputError
from console.core.fields import checked
from console.core.tick import RATE_HZ
from console.settings.device_profile import AxisProfile, Profile
from console.workflows.bench.force_gate import ForceGate
from console.workflows.bench.moves import come_to_rest, nudge
from console.workflows.bench.results import DeviceInfo

_STILL_S = 0.3
_SWEEP_S = 8.0
_RAMP_S = 0.5
_PUSH_S = 4.0
_SCALES = (0.2, 5.0)  # Beyond these, a mistake is likelier than a true reading.
_LEAST_TRAVEL_MM = 10
Progress = Callable[[float, str], None]


class CalibrationStep(NamedTuple):
    kind: str
    axis: int
    title: str
    instruction: str
    pushes: bool = False
    question: str = ""  # What the user must read off, if anything.


def steps(about: DeviceInfo) -> Iterator[CalibrationStep]:
    """In the order that they must be done."""
    axes = list(enumerate("xyz"[: about.axes]))
    yield CalibrationStep("zero", 0, "Zero", "Hold the handle still, in the middle of its travel.")
    for i, name in axes:
        move = f"From the zero, move the handle the way that +{name} should be. Hold it there, against a ruler."
        yield CalibrationStep("scale", i, f"Sign and scale, {name}", move, question="Distance moved (mm)")
    yield CalibrationStep(
        "travel", 0, "Travel", f"For {_SWEEP_S:g} s, move the handle gently to both ends of every axis."
    )
    if not about.force_limit_n:
        return
    for i, name in axes:
        let_go = "Put the handle in the middle and let go. The motor will nudge it by a millimetre."
        yield CalibrationStep("direction", i, f"Force direction, {name}", let_go, pushes=True)
        gauge = (
            f"Set a force gauge or a kitchen scale against the handle's +{name} side. The motor will push on it"
            f" for {_PUSH_S:g} s. On a scale, 102 g is 1 N."
        )
        yield CalibrationStep(
            "constant", i, f"Force constant, {name}", gauge, pushes=True, question="Gauge reading (N)"
        )


def first_draft(about: DeviceInfo) -> Profile:
    """The profile to start from: the device's own, if it has one."""
    facts = {key: getattr(about, key) for key in ("driver", "serial_number", "usb_serial_number", "baud", "options")}
    if about.profile:
        return about.profile.model_copy(update=facts | {"version": Profile.newest()})
    return Profile(**facts, axes=tuple(AxisProfile() for _ in range(about.axes)))


def cautious(draft: Profile) -> Profile:
    """A force constant that is not yet checked may weaken a push, but never strengthen it."""
    axes = [
        a.model_copy(update={"force_constant": copysign(max(abs(a.force_constant), 1.0), a.force_constant)})
        for a in draft.axes
    ]
    return draft.model_copy(update={"axes": axes})


def measure(gate: ForceGate, step: CalibrationStep, progress: Progress) -> list[float]:
    """Positions are in the driver's own millimetres."""
    if step.kind == "direction":
        return [nudge(gate)]
    if step.kind == "constant":
        come_to_rest(gate)
        ticks = round(_PUSH_S * RATE_HZ)
        for tick in range(ticks):
            progress(tick / ticks, "Pushing: read the gauge")
            gate.tick(gate.limit_n * min(tick / (_RAMP_S * RATE_HZ), 1.0))
        return [gate.limit_n]
    if step.kind == "travel":
        return np.ptp(_watch_mm(gate, _SWEEP_S, "Move to both ends", progress), axis=0).tolist()
    return np.mean(_watch_mm(gate, _STILL_S, "Hold still", progress), axis=0).tolist()


def _watch_mm(gate: ForceGate, duration_s: float, doing: str, progress: Progress) -> list[list[float]]:
    seen_mm = []
    ticks = round(duration_s * RATE_HZ)
    for tick in range(ticks):
        progress(tick / ticks, doing)
        gate.tick()
        seen_mm.append([1000 * value_m for value_m in gate.device.uncorrected_m])
    return seen_mm


def applied(draft: Profile, step: CalibrationStep, measured: list[float], answer: float = 0.0) -> tuple[Profile, str]:
    """The new draft, and what was found."""
    values = draft.model_dump()
    axes: list[dict[str, Any]] = list(values["axes"])
    axis = axes[step.axis]
    if step.question and not answer > 0:
        raise InputError(f"{step.question} must be above zero")
    if step.kind == "zero":
        for each, zero_mm in zip(axes, measured, strict=False):
            each["zero_mm"] = round(zero_mm, 6)
        found = "The zero is set."
    elif step.kind == "scale":
        scale = _scale(measured[step.axis] - axis["zero_mm"], answer, draft.options.get("units") == "counts")
        if scale * axis["scale"] < 0:  # The motor turns round with the axis.
            axis["force_constant"] *= -1
        axis["scale"] = scale
        found = f"The scale is {abs(scale):.4g}{', reversed' if scale < 0 else ''}."
    elif step.kind == "travel":
        for each, span_mm in zip(axes, measured, strict=False):
            travel_mm = span_mm * abs(each["scale"])
            if travel_mm < _LEAST_TRAVEL_MM:
                raise InputError(f"an axis moved only {travel_mm:.1f} mm; move each from end to end")
            each["travel_mm"] = round(travel_mm, 1)
        found = f"The travel is {' by '.join(format(each['travel_mm'], 'g') for each in axes)} mm."
    elif step.kind == "direction":
        axis["force_constant"] *= copysign(1.0, measured[0])
        found = "The force pushes the right way." if measured[0] > 0 else "The force was reversed, and is corrected."
    else:
        used = cautious(draft).axes[step.axis].force_constant
        axis["force_constant"] = float(f"{used * answer / measured[0]:.4g}")
        found = f"The device gives {abs(axis['force_constant']):.3g} N for each newton asked."
    return checked(Profile, values), found


def _scale(read_mm: float, true_mm: float, in_counts: bool) -> float:
    """A count's size is only a guess, so with counts any scale is credible."""
    if abs(read_mm) < true_mm * 1e-4:
        raise InputError("the reading has not changed since the zero; move the handle, then measure again")
    scale = float(f"{true_mm / read_mm:.5g}")
    least, most = _SCALES
    if not in_counts and not least <= abs(scale) <= most:
        cause = "the handle was not held at that distance" if abs(scale) > 1 else "the distance is not in millimetres"
        raise InputError(
            f"the device read {abs(read_mm):.3g} mm for your {true_mm:g} mm, a scale outside {least:g} to"
            f" {most:g}; either {cause}, or the driver's units or radius are wrong"
        )
    return scale
