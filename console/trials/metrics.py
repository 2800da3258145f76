"""A recording's metrics, computed from the recording alone. docs/recordings.md defines each."""

from collections.abc import Callable
from pathlib import Path

from console.protocol.signals import DIRECTIONS, Rows, vector
from console.trials import scores, statistics
from console.trials.recording import Recording, input_notes, is_open_loop, is_simulated
from console.trials.statistics import Figures, later, sizes

METRICS_VERSION = 1
_VECTORS = ("master_*_m", "slave_*_m", "view_*_m", "ghost_*_m", "contact_*_n", "felt_*_n", "device_*_n")
_OWN = ["ghost_for_s", "late_s", "compute_s", "skipped", *(name.replace("*", a) for name in _VECTORS for a in "xyz")]


def metrics(path: Path, progress: Callable[[float], None] = lambda share: None) -> Figures:
    """What `farhand metrics --json` prints."""
    return metrics_of(Recording(path), progress)


def metrics_of(recording: Recording, progress: Callable[[float], None] = lambda share: None) -> Figures:
    first = next(recording.blocks())[0]
    header = recording.header
    rows = recording.read(list(dict.fromkeys(scores.needed_columns(header) + _OWN)), progress)
    task_note = scores.missing_task_note(header["scenario"]["task"]["name"])
    last = recording.last_row
    return {
        "metrics_version": METRICS_VERSION,
        "complete": recording.complete,
        "flaws": recording.flaws(),
        "input_notes": input_notes(header) + ([task_note] if task_note else []),
        "clock": header["clock"],
        "simulated_operator": is_simulated(header, recording.events),
        "open_loop": is_open_loop(header, recording.events),
        "duration_s": float(rows["t_s"][-1]),
        "ticks": len(rows),
        "scores": scores.score_rows(rows, header),
        **_errors(rows, recording.gaps_s),
        "link": {
            way: {
                "requested": _figures_of(header["requested_link"][way]),
                "achieved": statistics.link(first, last, way),
            }
            for way in DIRECTIONS
        },
        "timing": statistics.timing(rows) if header["clock"] == "real time" else None,
        "events": [event._asdict() for event in recording.events],
    }


def _figures_of(requested: Figures) -> Figures:
    return {key: value for key, value in requested.items() if key != "trace_notes"}


def _errors(rows: Rows, gaps_s: list[tuple[float, float]]) -> Figures:
    slave_m, known = later(rows, "slave_*_m")
    for from_s, to_s in gaps_s:
        known &= (rows["ghost_for_s"] <= from_s) | (rows["ghost_for_s"] >= to_s)
    contact_n = vector(rows, "contact_*_n")

    def miss(pattern: str) -> Figures | None:
        return sizes((vector(rows, pattern) - slave_m)[known], "mm", 1000)

    return {
        "tracking_error": {
            "same_time": sizes(vector(rows, "master_*_m") - vector(rows, "slave_*_m"), "mm", 1000),
            "after_delay": miss("master_*_m"),
        },
        "display_error": {"ghost": miss("ghost_*_m"), "delayed_view": miss("view_*_m")},
        "force": {
            "in_contact_percent": 100 * float(contact_n.any(axis=1).mean()),
            "contact": sizes(contact_n, "n"),
            "felt": sizes(vector(rows, "felt_*_n"), "n"),
            "device": sizes(vector(rows, "device_*_n"), "n"),
            "felt_error": sizes((vector(rows, "felt_*_n") - later(rows, "contact_*_n")[0])[known], "n"),
        },
    }
