"""The status bar's figures: the round trip, the loop's timing and the window's frame rate."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from console.trials import statistics
from console.ui.history import Columns

_LEAST_SPAN_S = 1e-6  # A single frame has no rate.


class HealthLine(QLabel):
    """Whether the console is keeping up."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)

    def show_figures(self, rows: Columns, frames_s: Sequence[float], recording: bool, blind: bool) -> None:
        """`frames_s` are the times of the latest frames. A `blind` trial's round trip is left out."""
        parts = []
        if recording:
            parts.append("● Recording")
        if not blind:
            parts.append(f"Round trip {1000 * rows['round_trip_s'][-1]:.0f} ms")
        loop = statistics.timing(rows)
        parts.append(
            f"Loop {loop['rate_hz'] or 0:.0f} Hz, {loop['skipped_or_late_percent']:.2f}% skipped or late, "
            f"{loop['compute_mean_us']:.0f} µs a tick"
        )
        frame_rate_hz = (len(frames_s) - 1) / max(frames_s[-1] - frames_s[0], _LEAST_SPAN_S)
        parts.append(f"Window {frame_rate_hz:.0f} fps ")
        self.setText("  |  ".join(parts))
