"""Statistics of rows, for a recording's metrics and for the window's live figures."""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.protocol.signals import Named, vector

Figures = dict[str, Any]  # None stands for a figure that has no data.
LATE_S = 0.001


def link(first: Any, last: Any, way: str) -> Figures:
    """What one direction achieved between two rows."""

    def grown(name: str) -> float:
        return float(last[f"{way}_{name}"]) - float(first[f"{way}_{name}"])

    counts = {name: int(grown(name)) for name in ("sent", "delivered", "lost", "corrupted", "overtaken", "duplicated")}
    arrived = counts["delivered"] + counts["overtaken"]
    sent = counts["sent"]
    elapsed_s = last["t_s"] - first["t_s"]
    mean_s = grown("delay_sum_s") / max(arrived, 1)
    variance_s2 = max(grown("delay_square_sum_s2") / max(arrived, 1) - mean_s**2, 0.0)
    shares = {"loss": "lost", "corrupt": "corrupted", "overtaken": "overtaken", "duplicate": "duplicated"}
    return {
        "one_way_ms": 1000 * mean_s if arrived else None,
        "jitter_std_ms": 1000 * sqrt(variance_s2) if arrived else None,
        **{f"{name}_percent": 100 * counts[count] / sent if sent else None for name, count in shares.items()},
        "packet_rate_hz": float(sent / elapsed_s) if elapsed_s else None,
        "packets": counts,
    }


def timing(rows: Named) -> Figures:
    """How well the loop kept to its ticks in these rows."""
    skipped = int(rows["skipped"].sum())
    due = len(rows) + skipped
    span_s = float(rows["t_s"][-1] - rows["t_s"][0])
    return {
        "rate_hz": (len(rows) - 1) / span_s if span_s else None,
        "skipped": skipped,
        "skipped_or_late_percent": 100 * (skipped + int((rows["late_s"] > LATE_S).sum())) / due,
        "late_p99_us": 1e6 * float(np.percentile(rows["late_s"], 99)),
        "compute_mean_us": 1e6 * float(rows["compute_s"].mean(dtype=np.float64)),
        "compute_max_us": 1e6 * float(rows["compute_s"].max()),
    }


def later(rows: Named, pattern: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """A signal at each row's `ghost_for_s`, and the rows for which the recording reaches that far."""
    t_s = rows["t_s"]
    for_s = rows["ghost_for_s"]
    values = vector(rows, pattern)
    return np.column_stack([np.interp(for_s, t_s, column) for column in values.T]), for_s <= t_s[-1]


def sizes(vectors: NDArray[np.float64], unit: str, factor: float = 1.0) -> Figures | None:
    """The RMS, 95th percentile and greatest of the vectors' lengths, times `factor`. None if none is finite."""
    lengths = factor * np.linalg.norm(vectors, axis=1)
    lengths = lengths[np.isfinite(lengths)]
    if not len(lengths):
        return None
    return {
        f"rms_{unit}": float(np.sqrt(np.mean(lengths**2))),
        f"p95_{unit}": float(np.percentile(lengths, 95)),
        f"max_{unit}": float(lengths.max()),
    }
