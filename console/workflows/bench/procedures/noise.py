"""Noise at rest, and the smallest step that the device reports."""

import numpy as np

from console.trials.decimation import MinMaxDecimator
from console.workflows.bench.catalogue import HANDS_OFF, MOVE_IT
from console.workflows.bench.errors import Unmoved
from console.workflows.bench.moves import NUDGE_M, come_to_rest, nudge
from console.workflows.bench.procedures import ProcedureRun
from console.workflows.bench.raw import Rows, positions_m, sampled
from console.workflows.bench.results import Chart, ProcedureResult, series

_BY_HAND_S = 5.0
_LEAST_CHANGES = 3


def run(procedure: ProcedureRun) -> ProcedureResult:
    gate = procedure.gate
    come_to_rest(gate)
    from_s = gate.t_s
    for _ in procedure.lasting(procedure.plan.noise_s, HANDS_OFF, (0.0, 0.7)):
        gate.tick()
    rest = _since(procedure, from_s)
    errors_mm = 1000 * (positions_m(rest) - positions_m(rest).mean(axis=0))
    metrics = {
        "rms_mm": errors_mm.std(axis=0).max().round(9),
        "peak_to_peak_mm": np.ptp(errors_mm, axis=0).max(),
        "velocity_rms_m_s": np.sqrt(np.mean(rest["velocity_m_s"] ** 2)).round(9),
    }
    advice = "Move the handle when asked, or arm force."
    steps_mm = _steps_mm(rest)
    if len(steps_mm) < _LEAST_CHANGES:
        try:
            _get_it_moved(procedure)
        except Unmoved as error:  # The noise figures are good all the same.
            advice = f"A nudge of {error}"
        steps_mm = _steps_mm(_since(procedure, from_s))
    notes = []
    if len(steps_mm) < _LEAST_CHANGES:
        notes.append(f"The reading stood still, so resolution is not known. {advice}")
    else:
        metrics["resolution_mm"] = steps_mm.min()
    decimator = MinMaxDecimator(rest["t_s"] - from_s, procedure.plan.noise_s / 500)
    curves = [series("xyz"[i], decimator.t_s, decimator.thin(errors_mm[:, i])) for i in range(gate.device.axes)]
    chart = Chart(title="At rest", x_label="Time (s)", y_label="Position (mm)", series=curves)
    return ProcedureResult(metrics=metrics, charts=[chart], notes=notes)


def _since(procedure: ProcedureRun, from_s: float) -> Rows:
    rows = procedure.rows()
    return sampled(rows[rows["t_s"] >= from_s])


def _steps_mm(rows: Rows) -> np.ndarray:
    steps_mm = 1000 * np.linalg.norm(np.diff(positions_m(rows), axis=0), axis=1)
    return steps_mm[steps_mm > 0]


def _get_it_moved(procedure: ProcedureRun) -> None:
    gate = procedure.gate
    gate.wake()
    if gate.limit_n:
        nudge(gate)
        return
    for _ in procedure.lasting(_BY_HAND_S, MOVE_IT, (0.7, 1.0)):
        gate.tick()
        if abs(gate.x_m) > 5 * NUDGE_M:
            return
