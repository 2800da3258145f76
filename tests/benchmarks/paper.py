"""The control paper's experiment, over several seeds."""

import numpy as np

from tests import experiments
from tests.support import report


def main():
    runs = [experiments.paper(f"seed={seed}") for seed in range(1, 9)]

    def each(key):
        return np.array([run[key] for run in runs])

    def gain(key):
        return each(key)[:, :1] / each(key)[:, 1:]

    lines = {
        "Servo error without the network (mm)": each("servo_mm")[:, :1],
        "Servo error with it (mm)": each("servo_mm")[:, 1:],
        "Times smaller, against the servo's reference": gain("servo_mm"),
        "Times smaller, against the master": gain("master_mm"),
        "Steady contact force (N)": each("force_n"),
        "Recovered force's noise over the sensor's": each("noise_share"),
        "Stiffness error, RMS (%)": 100 * each("stiffness_share"),
        "Place error, worst (mm)": each("place_mm"),
    }
    rows = [[name, values[0].min(), values[0].max(), values.min(), values.max()] for name, values in lines.items()]
    report("paper-contact", ["Figure", "Seed 1, least", "most", "Seeds 1 to 8, least", "most"], rows)
