"""What each score is. docs/tasks.md gives the methods."""

from typing import NamedTuple

SCORES_VERSION = 1  # Raise it whenever any recording would score differently.
LOWER = -1
NEITHER = 0
HIGHER = 1


class Score(NamedTuple):
    title: str
    unit: str
    about: str
    better: int = LOWER


SCORES = {
    "finished": Score("Finished", "", "the whole task was done, with no part skipped", HIGHER),
    "time_s": Score("Time", "s", "on the task's clock, at the slave; if unfinished, up to the time-out or the end"),
    "start_s": Score("Time to start", "s", "from the recording's start until the task's clock started", NEITHER),
    "errors": Score("Errors", "", "as the task counts them"),
    "path_mm": Score("Path length", "mm", "of the robot's tool, filtered"),
    "peak_force_n": Score("Peak force", "N", "true contact force"),
    "rms_force_n": Score("RMS force", "N", "true contact force, over the whole time"),
    "movements": Score("Movements", "", "separate movements of the hand"),
    "sparc": Score("Smoothness, SPARC", "", "spectral arc length of the hand's speed, mean over movements", HIGHER),
    "log_jerk": Score("Smoothness, log jerk", "", "log dimensionless jerk of the hand, mean over movements", HIGHER),
    "waits": Score("Waits", "", "pauses between movements, without those for the clutch: the move-and-wait count"),
    "clutches": Score("Clutches", "", "presses of the clutch"),
    "throughput_bit_s": Score(
        "Throughput", "bit/s", "effective difficulty over movement time, misses included", HIGHER
    ),
    "movement_time_s": Score("Movement time", "s", "mean time between clicks, as they reach the slave"),
    "effective_width_mm": Score("Effective width", "mm", "4.133 deviations of the robot's end point, along the move"),
    "effective_difficulty_bit": Score("Effective difficulty", "bit", "log2(distance / effective width + 1)", NEITHER),
    "rms_error_mm": Score("RMS error", "mm", "distance of the robot's tool from the moving target"),
    "on_target_percent": Score("On target", "%", "of the time", HIGHER),
    "contacts": Score("Contacts", "", "touches of the wire; those within 0.25 s of each other are one"),
    "contact_s": Score("Time in contact", "s", "with the wire"),
    "off_wire_mm": Score("Off centre", "mm", "RMS distance of the ring's centre from the wire"),
    "progress_percent": Score("Progress", "%", "of the way, covered without a gap", HIGHER),
    "drops": Score("Drops", "", "rings let go of when not round a peg"),
    "collisions": Score("Collisions", "", "contacts over 1 N, and each further second or 20 mm of one"),
    "placed": Score("Rings placed", "", "on their own pegs at the end", HIGHER),
    "hits": Score("Hits", "", "lumps marked within half their size of the centre", HIGHER),
    "misses": Score("Misses", "", "lumps marked in the wrong place, or not at all"),
    "false_alarms": Score("False alarms", "", "marks in empty rounds"),
    "correct_rejections": Score("Correct rejections", "", "empty rounds called empty", HIGHER),
    "d_prime": Score("Sensitivity d′", "", "z(hit rate) − z(false alarm rate), with 0.5 added to each count", HIGHER),
    "location_error_mm": Score("Location error", "mm", "mean distance of a mark from the lump, when there was one"),
    "force_error_n": Score("Force error", "N", "RMS difference of the true pressing force from the one to hold"),
    "in_band_percent": Score("In the force band", "%", "of the time", HIGHER),
    "off_line_mm": Score("Off the line", "mm", "RMS distance of the tool from it"),
    "correct": Score("Correct", "", "the stiffer sample was chosen", HIGHER),
}
OWN = {
    "pointing": ("throughput_bit_s", "movement_time_s", "effective_width_mm", "effective_difficulty_bit"),
    "tracking": ("rms_error_mm", "on_target_percent"),
    "ring-on-wire": ("contacts", "contact_s", "off_wire_mm", "progress_percent"),
    "peg-transfer": ("drops", "collisions", "placed"),
    "palpation": ("hits", "misses", "false_alarms", "correct_rejections", "d_prime", "location_error_mm"),
    "surface": ("force_error_n", "in_band_percent", "off_line_mm", "progress_percent"),
    "stiffness": ("correct",),
}
_GENERAL = ("path_mm", "peak_force_n", "rms_force_n", "movements", "sparc", "log_jerk", "waits", "clutches")


def names(task: str) -> list[str]:
    """A task's scores, in the order in which to show them."""
    return ["finished", "time_s", "errors", *OWN.get(task, ()), "start_s", *_GENERAL]
