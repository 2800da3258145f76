"""Model-mediated control: the hand feels the slave's estimate of the surfaces, with no delay.

For each surface with normal n, stiffness K (N/m) and the hand a depth δ (m) inside it,

    F_hand = K (δ + τ dδ/dt) n + friction

where τ (s) takes back the energy that sampling adds. The slave goes to the hand's place, and presses as hard as that.
"""

from math import inf
from typing import Annotated

from console.control.friction import FeltFriction
from console.core.compiled import Record, kernel
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, add, add_scaled, clamp, dot, length, mul, sub
from console.protocol.packets import MOST_SURFACES, Surface
from console.schemes.base import MasterState, Scheme
from console.schemes.contact_cue import ContactCue

_SETTLE_S = 0.1
_SEARCH_M = 0.01  # The model is a round trip old, so the real surface may be a little further on.
_CURVED_N_M = 2000.0  # A tangent is soon out of date, so it is felt gently.

_STALE = 1.15
_UNBACKED_N = 2.0  # News may push the hand this much harder than the sensor has read...
_UNBACKED_N_S = 4.0  # ...and beyond that, only this fast.
_SOFT_N_M = 500.0  # A softer surface glides faster, so that its force changes as fast as this one's.
_FADE_N_S = 2.0  # Ends a fade.
_SAME_FACE = 0.5  # The cosine between two estimates of one surface, at least.
_DAMPING_S = 0.002  # Times the stiffness: takes back the energy that sampling adds to a wall.


class ModelMediatedSettings(Section):
    glide_m_s: float = setting(0.02, "Model glide", "How fast a corrected surface moves under the hand.", 0.001, 0.2)


class Wall(Record):
    """One surface as the hand feels it. News shifts it at once only while the hand is clear of it."""

    estimate: Surface
    stiffness_n_m: float
    shift_m: float  # How far below the estimate it is felt.
    modelled_n_m: float
    pressing_n: float

    fading_n: Vec
    friction: FeltFriction

    def __init__(self, estimate: Surface, state: MasterState) -> None:
        self.estimate = estimate
        self.stiffness_n_m = estimate.stiffness_n_m
        self.modelled_n_m = min(estimate.stiffness_n_m, state.stiffness_limit_n_m)
        self.shift_m = max(dot(sub(estimate.point_m, state.hand_m), estimate.normal), 0.0)

    @kernel
    def force_n(self, estimate: Surface, state: MasterState, glide_m_s: float) -> Vec:
        if not (estimate.known and dot(estimate.normal, self.estimate.normal) > _SAME_FACE):
            # That face has gone. Its force fades, and never passes to another.
            self.fading_n = add_scaled(self.fading_n, self.estimate.normal, self.pressing_n)
            self.estimate.known = False
        self.fading_n = mul(
            self.fading_n, max(1 - TICK_S / _SETTLE_S - _FADE_N_S * TICK_S / length(self.fading_n), 0.0)
        )
        self.pressing_n = self._pressing_n(estimate, state, glide_m_s)
        return add_scaled(self.fading_n, estimate.normal, self.pressing_n)

    @kernel
    def friction_n(self, step_m: Vec, state: MasterState) -> Vec:
        most_n = self.estimate.friction * self.pressing_n
        return self.friction.step(step_m, self.estimate.normal, most_n, state.stiffness_limit_n_m)

    @kernel
    def _pressing_n(self, estimate: Surface, state: MasterState, glide_m_s: float) -> float:
        felt_m = -self.estimate.height_m(state.hand_m) - self.shift_m if self.estimate.known else 0.0
        depth_m = -estimate.height_m(state.hand_m)
        before_n = max(felt_m, 0.0) * self.stiffness_n_m
        self.estimate = estimate
        self.stiffness_n_m *= (estimate.stiffness_n_m / self.stiffness_n_m) ** (TICK_S / _SETTLE_S)
        self.stiffness_n_m = min(self.stiffness_n_m, state.stiffness_limit_n_m, _CURVED_N_M if estimate.curved else inf)
        if not estimate.known or (felt_m <= 0 and depth_m <= 0):
            self.shift_m = 0.0
            return 0.0
        felt_m = max(felt_m, 0.0)
        glide_m_s = max(glide_m_s, glide_m_s * _SOFT_N_M / self.stiffness_n_m)
        felt_m += clamp((depth_m - felt_m) / _SETTLE_S, -glide_m_s, glide_m_s) * TICK_S
        if not (estimate.curved or estimate.placed):  # An estimate that is still settling must not throw the hand.
            backed_n = dot(state.feedback.force_n, estimate.normal) + _UNBACKED_N
            felt_m = min(felt_m, max(backed_n, before_n + _UNBACKED_N_S * TICK_S) / self.stiffness_n_m)
        self.shift_m = depth_m - felt_m
        spring_n = self.stiffness_n_m * felt_m
        damping_n = -self.stiffness_n_m * _DAMPING_S * dot(state.hand_m_s, estimate.normal)
        return clamp(spring_n + min(damping_n, spring_n), 0.0, state.force_limit_n)


class Master(Record):
    walls: Annotated[list[Wall], MOST_SURFACES]
    cue: ContactCue
    glide_m_s: float
    hand_m: Vec  # On the last tick.

    def __init__(self, settings: ModelMediatedSettings, state: MasterState) -> None:
        self.hand_m = state.hand_m
        self.glide_m_s = settings.glide_m_s
        for i, estimate in enumerate(state.surfaces):
            self.walls[i] = Wall(estimate, state)

    @kernel
    def step(self, state: MasterState) -> None:
        pressing_n = friction_n = ZERO
        for i in range(state.feedback.surface_count):
            wall = self.walls[i]
            pressing_n = add(pressing_n, wall.force_n(state.surfaces[i], state, self.glide_m_s))
            friction_n = add(friction_n, wall.friction_n(sub(state.hand_m, self.hand_m), state))
        self.hand_m = state.hand_m
        whole_n = add(pressing_n, friction_n)
        share = min(state.force_limit_n / length(whole_n), 1.0)  # The slave's limit is on the whole force too.
        state.felt_n = self.cue.added_to(mul(whole_n, share), state)
        state.stiffened = self.walls[0].stiffness_n_m / self.walls[0].modelled_n_m if state.surfaces[0].placed else 0.0
        state.goal.press(state.hand_m, state.hand_m_s, mul(pressing_n, share))
        state.goal.search_m = self._search_m(state)

    @kernel
    def _search_m(self, state: MasterState) -> float:
        """A surface that nobody has met is sought just past its model, and no further than a hand that is deeper."""
        search_m = _SEARCH_M
        for i in range(state.feedback.surface_count):
            surface = state.surfaces[i]
            if surface.known and not surface.confirmed:
                search_m = clamp(_SEARCH_M + surface.height_m(state.hand_m), 0.0, search_m)
            elif surface.known and self.walls[i].stiffness_n_m > _STALE * surface.stiffness_n_m:
                search_m = 0.0  # It has turned out softer than it still feels, and that force lies far too deep.
        return search_m


class ModelMediated(Scheme):
    rank = 1
    Settings = ModelMediatedSettings
    Master = Master
