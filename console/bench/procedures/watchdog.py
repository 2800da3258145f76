"""Whether the device cuts its own force when the computer fails it, and keeps it cut."""

from console.bench.moves import NUDGE_M, check_direction, come_to_rest, ramp_n
from console.bench.procedures import Trial
from console.bench.results import Outcome
from console.bench.stand import Stand
from drivers.base import ForceCut

_FED_TICKS = 100
_HALVINGS = 7


def run(trial: Trial) -> Outcome:
    stand = trial.stand
    if (stated_ms := stand.driver.watchdog_ms) is None:
        note = "This device has no watchdog that Farhand can check. If the computer dies, its last force stays on."
        return Outcome(metrics={"works": 0}, notes=[note])
    moving_n = check_direction(stand)
    longest_s, faults = 2 * stated_ms / 1000, []
    upsets = {"silence": (b"", longest_s)} | stand.driver.upsets()
    for done, (name, (noise, duration_s)) in enumerate(upsets.items()):
        trial.progress(0.7 * done / len(upsets), f"Trying {name}")
        come_to_rest(stand)
        if not _trips(stand, duration_s, noise)[0]:
            faults.append(f"{name} did not trip it")
        elif not _stays_off(stand, moving_n):
            faults.append(f"after {name}, force came back with no re-arming")
    if faults:
        return Outcome(metrics={"works": 0}, problem="; ".join(faults))
    trial.progress(0.7, "Timing the watchdog")
    held_s, cut_s = 0.0, longest_s
    for _ in range(_HALVINGS):
        tripped, silent_s = _trips(stand, (held_s + cut_s) / 2)
        held_s, cut_s = (held_s, min(silent_s, cut_s)) if tripped else (silent_s, cut_s)
    check_direction(stand)  # Force comes back once it is armed again.
    note = (
        f"After {', '.join(upsets)}: the device reported a trip, and a push that moves the handle then did not."
        f" It states {stated_ms:g} ms."
    )
    return Outcome(metrics={"works": 1, "cut_after_ms": 1000 * cut_s}, notes=[note])


def _trips(stand: Stand, duration_s: float, noise: bytes = b"") -> tuple[bool, float]:
    """Armed with zero force, so that a watchdog that fails does no harm. Also returns how long it went unfed."""
    stand.rest(0.05)
    for _ in range(_FED_TICKS):
        stand.tick(0.0)
    silent_s = stand.fall_silent(duration_s, noise)
    try:
        for _ in range(_FED_TICKS):
            stand.tick(0.0)
    except ForceCut:
        return True, silent_s
    return False, silent_s


def _stays_off(stand: Stand, moving_n: float) -> bool:
    for force_n in ramp_n(stand, moving_n):
        stand.tick(force_n, blind=True)
    stand.rest(0.1)
    return abs(stand.x_m) < NUDGE_M / 2
