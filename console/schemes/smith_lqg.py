"""A Smith predictor with switched LQG control, after Sirouspour and Shahdi, reduced to the tool's axes.

The controller sits at the master and steers an undelayed model of the slave, a double integrator against a
spring. In free motion its cost is the position error. In contact it is the difference between the hand's force
and the predicted one. A Kalman filter corrects the model from what the delayed model failed to predict.
"""

from math import sqrt, tau
from typing import Annotated

from console.core.compiled import Record, kernel, shared
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, across, add_scaled, capped, clamp, dot, mul, sub
from console.protocol.packets import MOST_SURFACES, Feedback, Surface
from console.schemes.base import MasterState, Scheme
from console.schemes.contact_cue import ContactCue

_FORCE_NOISE_N = 0.5
_GLIDE_M_S = 0.02  # The fastest that a correction may move the surface under the hand.
_DAMPING_S = 0.002
_MISPLACED_M = 0.002


class SmithLqgSettings(Section):
    free_hz: float = setting(8.0, "Free bandwidth", "Sets the weight on position error.", 1, 20)
    contact_hz: float = setting(5.0, "Contact bandwidth", "Sets the weight on force error.", 1, 20)
    coupling_n_m: float = setting(2000.0, "Virtual tool", "The spring between hand and model.", 50, 10_000)
    wander_mm: float = setting(0.05, "Surface wander", "The Kalman filter's process noise, over a second.", 0.001, 10)


@shared
def lq_gains(weight: float) -> tuple[float, float]:
    """On error and its rate, minimising ∫ weight e² + u² for ë = u: the Riccati equation's closed form."""
    return sqrt(weight), sqrt(2 * sqrt(weight))


class Model(Record):
    """The surface as the predictor has it, and the variance of its place."""

    surface: Surface
    variance_m2: float

    @kernel
    def correct(self, reported: Surface, feedback: Feedback, hand_m: Vec, wander_m2_s: float) -> None:
        """The slave's reference is the model's state one round trip ago, so it gives the delayed prediction."""
        surface = self.surface
        stiffness_n_m = reported.stiffness_n_m
        if not surface.known or reported.curved:
            self.surface = reported
            return
        height_m = surface.height_m(feedback.reference_m)
        surface.normal = reported.normal
        surface.stiffness_n_m = stiffness_n_m
        self.variance_m2 += wander_m2_s * TICK_S
        if reported.touching:
            surprise_m = dot(feedback.force_n, surface.normal) / stiffness_n_m + height_m
            gain = self.variance_m2 / (self.variance_m2 + (_FORCE_NOISE_N / stiffness_n_m) ** 2)
            self.variance_m2 *= 1 - gain
            height_m -= clamp(gain * surprise_m, -_GLIDE_M_S * TICK_S, _GLIDE_M_S * TICK_S)
        elif height_m < -0.0005:  # The model pressed on nothing.
            height_m += _GLIDE_M_S * TICK_S
        surface.point_m = add_scaled(feedback.reference_m, surface.normal, -height_m)
        clear_m = surface.height_m(hand_m)
        higher_m = clear_m - reported.height_m(hand_m)
        if min(clear_m, higher_m) > 0 and higher_m > _MISPLACED_M:  # As far as the hand, it can rise unfelt.
            surface.point_m = add_scaled(surface.point_m, surface.normal, min(clear_m, higher_m))


class Master(Record):
    models: Annotated[list[Model], MOST_SURFACES]
    cue: ContactCue
    position_m: Vec
    velocity_m_s: Vec
    free_weight: float
    contact_weight: float
    coupling_n_m: float
    wander_m2_s: float

    def __init__(self, settings: SmithLqgSettings, state: MasterState) -> None:
        self.position_m = state.hand_m
        self.velocity_m_s = state.hand_m_s
        self.free_weight = (tau * settings.free_hz) ** 4
        self.contact_weight = (tau * settings.contact_hz) ** 4
        self.coupling_n_m = settings.coupling_n_m
        self.wander_m2_s = (settings.wander_mm / 1000) ** 2
        for model, surface in zip(self.models, state.surfaces, strict=True):
            model.surface = surface

    @kernel
    def step(self, state: MasterState) -> None:
        error_m = sub(state.hand_m, self.position_m)
        error_m_s = sub(state.hand_m_s, self.velocity_m_s)
        kp, kv = lq_gains(self.free_weight)
        control_m_s2 = add_scaled(mul(error_m, kp), error_m_s, kv)
        state.felt_n = ZERO
        tool_n_m = state.stiffness_n_m = min(self.coupling_n_m, state.stiffness_limit_n_m)
        for i in range(state.feedback.surface_count):
            model = self.models[i]
            if state.fresh or state.surfaces[i].curved:
                model.correct(state.surfaces[i], state.feedback, state.hand_m, self.wander_m2_s)
            surface = model.surface
            normal = model.surface.normal
            if surface.known and surface.height_m(state.hand_m) < 0:
                # The forces agree when the model has this share of the hand's depth.
                share = tool_n_m / (tool_n_m + surface.stiffness_n_m)
                aim_m = max(share * surface.height_m(state.hand_m), -state.force_limit_n / surface.stiffness_n_m)
                rate_m_s = share * dot(state.hand_m_s, normal) - dot(self.velocity_m_s, normal)
                kp, kv = lq_gains(self.contact_weight)
                wanted_m_s2 = kp * (aim_m - surface.height_m(self.position_m)) + kv * rate_m_s
                control_m_s2 = add_scaled(across(control_m_s2, normal), normal, wanted_m_s2)
                # By depth too, so that force starts and ends at zero at the switch.
                stretch_m = min(
                    -dot(add_scaled(error_m, error_m_s, _DAMPING_S), normal), -surface.height_m(state.hand_m)
                )
                state.felt_n = add_scaled(state.felt_n, normal, clamp(tool_n_m * stretch_m, 0.0, state.force_limit_n))
        state.felt_n = self.cue.added_to(capped(state.felt_n, state.force_limit_n), state)
        self.velocity_m_s = add_scaled(self.velocity_m_s, control_m_s2, TICK_S)
        state.goal.move(self.position_m, self.velocity_m_s)
        self.position_m = add_scaled(self.position_m, self.velocity_m_s, TICK_S)


class SmithLqg(Scheme):
    rank = 6
    Settings = SmithLqgSettings
    Master = Master
