"""The bench's tests, and what each measures. A metric's ending is its unit."""

from typing import NamedTuple

from console.core.fields import unit_of
from console.core.formatting import with_unit

# What a running test may ask of the person at the bench.
HANDS_OFF = "Keep your hand off the handle"
MOVE_IT = "Now move the handle slowly, by a few millimetres"
PROMPTS = (HANDS_OFF, MOVE_IT)


class Test(NamedTuple):
    title: str
    about: str
    needs_force: bool
    metrics: dict[str, str]


_LINK = {
    "rate_hz": "Achieved rate",
    "period_median_ms": "Period, median",
    "period_p99_ms": "Period, p99",
    "period_max_ms": "Period, longest",
    "jitter_ms": "Jitter σ",
    "round_trip_median_ms": "Round trip, median",
    "round_trip_p99_ms": "Round trip, p99",
    "round_trip_max_ms": "Round trip, longest",
    "host_skipped_percent": "Ticks skipped here",
    "clock_error_percent": "Device clock error",
    "damaged": "Damaged frames",
    "gaps": "Sequence gaps",
    "rejected": "Rejected samples",
}

# Each is the function `run` in the module of its name, under `procedures`.
TESTS = {
    "timing": Test("Timing", "Achieved rate, jitter and round trip.", False, _LINK),
    "noise": Test("Noise and resolution", "With the handle at rest.", False, {
        "rms_mm": "Noise, RMS",
        "peak_to_peak_mm": "Noise, peak to peak",
        "velocity_rms_m_s": "Velocity noise, RMS",
        "resolution_mm": "Resolution",
    }),
    "dynamics": Test("Step and chirp", "A Bode plot, and fitted mass, damping and friction.", True, {
        "mass_kg": "Mass",
        "damping_ns_m": "Damping",
        "friction_n": "Friction",
        "spring_n_m": "Spring",
        "delay_ms": "Delay to reading",
        "explained_percent": "Force explained",
        "stable_n_m": "Wall, from damping",
    }),
    "wall": Test("Virtual wall", "The stiffest usable wall at each damping: the Z-width.", True, {
        "stiffness_n_m": "Wall, least damping",
        "best_stiffness_n_m": "Wall, best damping",
        "best_damping_ns_m": "Best damping",
    }),
    "watchdog": Test("Watchdog", "Silence and bad input must cut the force, and it must stay cut.", True, {
        "works": "Works (1 is yes)",
        "cut_after_ms": "Silence that trips it",
    }),
    "soak": Test("Soak", "Timing and faults over a long time.", False, {
        "duration_s": "Duration", **_LINK, "worst_second_hz": "Worst second", "drift_mm": "Drift",
    }),
}  # fmt: skip

METRICS = {
    f"{name}.{key}": with_unit(title, unit_of(key))
    for name, test in TESTS.items()
    for key, title in test.metrics.items()
}


def usual_tests(with_force: bool) -> list[str]:
    return [name for name, test in TESTS.items() if name != "soak" and (with_force or not test.needs_force)]
