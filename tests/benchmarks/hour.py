"""An hour of simulated mixed work: reaching, pressing and sliding on a moving surface of varying stiffness."""

import numpy as np

from console.protocol.signals import vector
from tests.support import Stepper, report, rms


def _hour(scheme, link):
    stepper, minutes = Stepper(f"control.scheme={scheme}", link, "task.variation=0.25", "task.motion_mm=2"), []
    slave, servo = stepper.rig.engine.slave.arms[0], stepper.rig.engine.robots[0].plant.controller
    for _ in range(60):
        covariances, errors_m = [], []
        for _ in range(60):
            rows = stepper.run(1)
            covariances.append(slave.contacts.estimators[0].rls.covariance)
            errors_m.append(rms(vector(rows, "reference_*_m") - vector(rows, "slave_*_m")))
        weight = np.abs([unit.weights[:] for unit in servo.compensator.units]).max()
        minutes.append((weight, max(covariances), 1000 * rms(errors_m)))
    first, last, most = minutes[0], minutes[-1], np.max(minutes, axis=0)
    return [scheme, first[0], most[0], f"{first[1]:.1e}", f"{most[1]:.1e}", first[2], last[2], len(stepper.faults())]


def main():
    headings = ["Scheme", "Largest weight, minute 1", "ever", "Largest covariance, minute 1", "ever"]
    headings += ["Servo error (mm), minute 1", "minute 60", "Faults"]
    rows = [_hour("four-channel", "link.round_trip_ms=0"), _hour("model-mediated", "link.preset=geo-satellite")]
    report("One simulated hour", headings, rows)
