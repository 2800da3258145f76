"""Timing and faults over a long time. What ran before a stop or a fault is still reported."""

from math import pi, sin

import numpy as np

from console.core.tick import TICK_S
from console.workflows.bench.errors import Aborted
from console.workflows.bench.moves import centring_n, check_direction
from console.workflows.bench.procedures import ProcedureRun
from console.workflows.bench.procedures.timing import link_outcome
from console.workflows.bench.raw import positions_m, sampled
from console.workflows.bench.results import Chart, ProcedureResult, series
from drivers import DeviceError

_SWING_HZ = 2.0
_MOST_POINTS = 900
_DRIFT_SAMPLES = 200  # Averaged at each end.


def run(procedure: ProcedureRun) -> ProcedureResult:
    gate = procedure.gate
    plan = procedure.plan
    problem = ""
    swing_n = 1.1 * check_direction(gate) if plan.soak_with_force else None
    before = dict(gate.driver.traffic.counts)
    try:
        for t_s in procedure.lasting(plan.soak_s, "Soaking"):
            if swing_n is None:
                gate.tick()
            else:
                gate.tick(swing_n * sin(2 * pi * _SWING_HZ * t_s) + centring_n(gate))
    except (Aborted, DeviceError) as error:
        if gate.t_s < 1:
            raise
        problem = f"after {gate.t_s:.0f} s: {error}"
    rows = procedure.rows()
    link = link_outcome(procedure, rows, before)
    samples = sampled(rows)
    duration_s = rows["t_s"][-1]
    seconds = samples["t_s"].astype(int)
    whole = max(int(duration_s + 2 * TICK_S), 1)
    rates_hz = np.bincount(seconds, minlength=whole)[:whole]
    waits_ms = np.zeros(seconds[-1] + 1)
    np.maximum.at(waits_ms, seconds[1:], 1000 * np.diff(samples["arrived_s"]))
    metrics = {"duration_s": duration_s, **link.metrics, "worst_second_hz": rates_hz.min()}
    if swing_n is None:
        first_m = positions_m(samples[:_DRIFT_SAMPLES]).mean(axis=0)
        last_m = positions_m(samples[-_DRIFT_SAMPLES:]).mean(axis=0)
        metrics["drift_mm"] = 1000 * np.linalg.norm(last_m - first_m).round(12)
    charts = [
        _worst("Lowest rate", "Rate (Hz)", rates_hz, np.minimum),
        _worst("Longest wait for a sample", "Wait (ms)", waits_ms, np.maximum),
    ]
    return ProcedureResult(metrics=metrics, charts=charts + link.charts, notes=link.notes, problem=problem)


def _worst(title: str, y_label: str, each_second: np.ndarray, worse: np.ufunc) -> Chart:
    starts_s = np.arange(0, len(each_second), len(each_second) // _MOST_POINTS + 1)
    curve = series("this run", starts_s, worse.reduceat(each_second, starts_s))
    return Chart(title=title, x_label="Time (s)", y_label=y_label, series=[curve])
