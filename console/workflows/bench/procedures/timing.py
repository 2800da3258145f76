"""Achieved rate, jitter and round trip."""

import numpy as np
from numpy.typing import NDArray

from console.core.tick import TICK_S
from console.workflows.bench.procedures import ProcedureRun
from console.workflows.bench.raw import Rows, sampled
from console.workflows.bench.results import Chart, ProcedureResult, series

_BINS = 60
_FTDI_MS = (14.0, 18.0)


def run(procedure: ProcedureRun) -> ProcedureResult:
    before = dict(procedure.gate.driver.traffic.counts)
    for _ in procedure.lasting(procedure.plan.timing_s, "Timing the link"):
        procedure.gate.tick()
    return link_outcome(procedure, procedure.rows(), before)


def link_outcome(procedure: ProcedureRun, rows: Rows, counts_before: dict[str, int]) -> ProcedureResult:
    """The link's rate, periods, round trips and faults in these rows. The soak test reports them too."""
    faults = {kind: count - counts_before[kind] for kind, count in procedure.gate.driver.traffic.counts.items()}
    samples = sampled(rows)
    periods_ms = 1000 * np.diff(samples["arrived_s"])
    trips_ms = 1000 * (samples["arrived_s"] - samples["asked_s"])
    ticks = len(rows) + rows["skipped"].sum()
    metrics = {
        "rate_hz": len(samples) / (ticks * TICK_S),
        **_spread("period", periods_ms),
        "jitter_ms": periods_ms.std(),
        "host_skipped_percent": 100 * rows["skipped"].sum() / ticks,
        "damaged": faults["damaged"],
        "gaps": faults["gaps"],
        "rejected": faults["stale"] + faults["implausible"] + faults["skipped"],
    }
    charts = [_histogram("Period", periods_ms)]
    notes = []
    if np.isfinite(trips_ms).all():
        metrics |= _spread("round_trip", trips_ms)
        charts.append(_histogram("Round trip", trips_ms))
    else:
        notes.append("This device speaks unasked, so it has no round trip.")
    if np.isfinite(samples["device_s"]).all():
        metrics["clock_error_percent"] = 100 * (np.polyfit(samples["asked_s"], samples["device_s"], 1)[0] - 1)
    if any(_FTDI_MS[0] < metrics.get(key, 0.0) < _FTDI_MS[1] for key in ("period_p99_ms", "round_trip_p99_ms")):
        notes.append("Waits of 16 ms are what an FTDI adapter's latency timer causes. Set it to 1 ms.")
    return ProcedureResult(metrics=metrics, charts=charts, notes=notes)


def _spread(name: str, values_ms: NDArray[np.float64]) -> dict[str, float]:
    median, p99, worst = np.percentile(values_ms, [50, 99, 100])
    return {f"{name}_median_ms": median, f"{name}_p99_ms": p99, f"{name}_max_ms": worst}


def _histogram(title: str, values_ms: NDArray[np.float64]) -> Chart:
    """Logarithmic both ways, so that one long wait shows beside thousands of short ones."""
    values_ms = np.maximum(values_ms, 0.001)
    counts, edges_ms = np.histogram(values_ms, np.geomspace(values_ms.min() / 1.2, values_ms.max() * 1.2, _BINS))
    bars = series("this run", edges_ms, counts, "bars")
    return Chart(title=title, x_label=f"{title} (ms)", y_label="Samples", series=[bars], log_x=True, log_y=True)
