"""What the passive schemes share."""

from console.schemes.base import Plot

ENERGY_PLOT = Plot("Energy in hand", {"master": "master_energy_j", "slave": "slave_energy_j"}, 0.02)
