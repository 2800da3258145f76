"""What was read from a trace, small enough to show at once."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from console.core.wording import counted
from console.files.preview import Preview, few_of, thinned
from console.link.settings import TraceFormat
from console.link.trace import read_trace


def trace_preview(path: Path, form: TraceFormat, progress: Callable[[float], None]) -> Preview:
    trace = read_trace(path, form)
    lost = np.isinf(trace.round_trips_s)
    round_trips_ms = np.where(lost, np.nan, 1000 * trace.round_trips_s)
    low, median, high = (_ms(each) for each in np.nanpercentile(round_trips_ms, [0, 50, 100]))
    summary = (
        f"{trace.duration_s:,.2f} s: {counted(len(lost), 'probe')}, {lost.sum():,} lost ({100 * lost.mean():.3g}%)."
        f" Round trip: median {median} ms, from {low} to {high} ms."
    )
    # Each measurement holds until the next, and is drawn so.
    edges_s = np.repeat(np.append(trace.t_s, trace.duration_s), 2)[1:-1]
    curves = {"round trip": thinned(edges_s, np.repeat(round_trips_ms, 2))}
    marks_s = few_of((edges_s[::2] + edges_s[1::2])[lost] / 2, trace.duration_s)
    return Preview(summary, trace.source, trace.notes, "Round trip (ms)", curves, "lost", marks_s)


def _ms(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
