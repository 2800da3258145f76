"""The delay predictors, scored on measured round trips."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

import predictors
from console.core.errors import InputError
from console.core.formatting import number
from console.link.settings import AS_WRITTEN, TraceFormat
from console.link.trace import read_trace
from console.trials.statistics import Figures
from console.trials.summary import SummaryTable
from console.workflows.forecasting.clips import Progress
from console.workflows.forecasting.summary import stamp

HEADLINE = "Error in the next round trip, in ms, and as a ratio to the last value's. Lost probes are left out."
_WARM_UP = 50  # Measurements.
_MOST = 4000


def score_delays(
    paths: Sequence[Path], form: TraceFormat = AS_WRITTEN, progress: Progress = lambda share: None
) -> Figures:
    """Under "traces": by trace, then by predictor."""
    names = ["last", *(name for name in predictors.names("delay") if name != "last")]
    figures = {}
    notes: list[str] = []
    for done, path in enumerate(paths):
        trace = read_trace(path, form)
        notes += [f"{path.name}: {note}" for note in trace.notes]
        delays_s = trace.round_trips_s[np.isfinite(trace.round_trips_s)][:_MOST]
        if len(delays_s) < 2 * _WARM_UP:
            raise InputError(f"{path}: scoring needs {2 * _WARM_UP} measurements, not {len(delays_s)}")
        running = [predictors.create(name, 1, "delay") for name in names]
        forecasts_s = []
        for i, delay_s in enumerate(delays_s[:-1]):
            progress((done + i / len(delays_s)) / len(paths))
            for predictor in running:
                predictor.observe(i, delay_s)
            forecasts_s.append([predictor.predict(i + 1).mean[0] for predictor in running])
        misses_ms = 1000 * np.abs(forecasts_s - delays_s[1:, None])[_WARM_UP:].T
        figures[str(path)] = {
            name: {"rms_ms": float(np.sqrt(np.mean(missed**2))), "mean_ms": float(missed.mean())}
            for name, missed in zip(names, misses_ms, strict=True)
        }
    return stamp() | {"traces": figures, "notes": notes}


def delay_tables(figures: Figures) -> list[SummaryTable]:
    def table(title: str, key: str) -> SummaryTable:
        rows = []
        for path, results in figures["traces"].items():
            last_ms = results["last"][key]
            cells = (number(r[key]) + (f" ({r[key] / last_ms:.2f})" if last_ms else "") for r in results.values())
            rows.append([Path(path).name, *cells])
        return SummaryTable([title, *next(iter(figures["traces"].values()))], rows)

    return [table("RMS error", "rms_ms"), table("Mean error", "mean_ms")]
