"""What the passive schemes share."""

from console.core.compiled import shared
from console.core.vec import Vec, add_scaled, dot
from console.protocol.packets import Feedback
from console.protocol.signals import Signal
from console.schemes.base import Plot

MASTER_ENERGY = Signal("master_energy_j", "energy that a passive scheme has in hand at the master")
SLAVE_ENERGY = Signal("slave_energy_j", "energy that a passive scheme has in hand at the slave")
ENERGY_PLOT = Plot("Energy", "Energy in hand", {"master": "master_energy_j", "slave": "slave_energy_j"}, 0.02)
_LIGHT_N = 2.0  # To be sure of staying in touch, the slave presses about this hard however little is asked.
_LIGHT_N_M = 1500.0  # Any stiffer would outrun the robot's own response.


@shared
def with_light_contact(spring_n: Vec, feedback: Feedback) -> Vec:
    """Adds to a spring whatever it lacks of a light contact, so that the hand feels that. Both point into it."""
    for surface in feedback.surfaces:
        if surface.touching:
            depth_m = -surface.height_m(feedback.reference_m)
            light_n = min(min(surface.stiffness_n_m, _LIGHT_N_M) * depth_m, _LIGHT_N)
            missing_n = light_n - max(-dot(spring_n, surface.normal), 0.0)
            spring_n = add_scaled(spring_n, surface.normal, -max(missing_n, 0.0))
    return spring_n
