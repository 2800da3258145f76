"""Whether the device cuts its own force when the computer fails it, and keeps it cut."""

from console.workflows.bench.force_gate import ForceGate
from console.workflows.bench.moves import NUDGE_M, check_direction, come_to_rest, ramp_n
from console.workflows.bench.procedures import ProcedureRun
from console.workflows.bench.results import ProcedureResult
from drivers.base import ForceCut

_FED_TICKS = 100
_HALVINGS = 7
_LIVE_S = 0.2  # The least silence under force.
_LIVE_M = 0.005  # The most travel in it, if the force stays on.
_UNTESTED = "The cut of a live force was not tested"


def run(procedure: ProcedureRun) -> ProcedureResult:
    gate = procedure.gate
    stated_ms = gate.driver.watchdog_ms
    if stated_ms is None:
        note = "This device has no watchdog that Farhand can check. If the computer dies, its last force stays on."
        return ProcedureResult(metrics={"works": 0}, notes=[note])
    moving_n = check_direction(gate)
    longest_s = 2 * stated_ms / 1000
    faults = []
    upsets = {"silence": (b"", longest_s)} | gate.driver.upsets()
    for done, (name, (noise, duration_s)) in enumerate(upsets.items()):
        procedure.progress(0.7 * done / len(upsets), f"Trying {name}")
        come_to_rest(gate)
        tripped, _ = _trips(gate, duration_s, noise)
        if not tripped:
            faults.append(f"{name} did not trip it")
        elif not _stays_off(gate, moving_n):
            faults.append(f"after {name}, force came back with no re-arming")
    if faults:
        return ProcedureResult(metrics={"works": 0}, notes=[f"{_UNTESTED}."], problem="; ".join(faults))
    procedure.progress(0.7, "Timing the watchdog")
    held_s = 0.0
    cut_s = longest_s
    for _ in range(_HALVINGS):
        tripped, silent_s = _trips(gate, (held_s + cut_s) / 2)
        if tripped:
            cut_s = min(silent_s, cut_s)
        else:
            held_s = silent_s
    check_direction(gate)  # Force comes back once it is armed again.
    note = (
        f"After {', '.join(upsets)}: the device reported a trip, and a push that moves the handle then did not."
        f" It states {stated_ms:g} ms."
    )
    procedure.progress(0.8, "Falling silent under a small force")
    live = _cuts_live_force(gate, moving_n, cut_s)
    return live.model_copy(
        update={"metrics": live.metrics | {"cut_after_ms": 1000 * cut_s}, "notes": [note, *live.notes]}
    )


def _cuts_live_force(gate: ForceGate, moving_n: float, cut_s: float) -> ProcedureResult:
    """Firmware that looks at its watchdog only when bytes come reports every trip, yet pushes on through a silence.

    Only the handle's travel shows that. The push is rehearsed with the device fed, so a failure goes no further.
    """
    for_s = max(_LIVE_S, 3 * cut_s)
    room_m = min(_LIVE_M, gate.travel_m / 3)

    def travel_m(force_n: float, on_s: float, silent: bool = False) -> float:
        there_m = _push_m(gate, force_n, on_s, for_s, room_m, silent)
        _push_m(gate, -force_n, on_s, for_s, room_m)  # Back, so that the pushes do not add up.
        return there_m

    untested = ProcedureResult(notes=[f"{_UNTESTED}: within the free travel, no small push told a cut from none."])
    low_n = 0.0
    high_n = min(2 * moving_n, gate.limit_n)
    for _ in range(_HALVINGS):
        force_n = (low_n + high_n) / 2
        kept_m = travel_m(force_n, for_s)
        if room_m / 2 <= kept_m < room_m:
            break
        if kept_m < room_m:
            low_n = force_n
        else:
            high_n = force_n
    else:
        return untested
    cut_m = travel_m(force_n, cut_s)
    if kept_m - cut_m < NUDGE_M:
        return untested
    silent_m = travel_m(force_n, cut_s, silent=True)
    if silent_m < cut_m / 2:  # A handle that sticks this time proves nothing.
        return untested
    note = (
        f"Left with {force_n:.2g} N for {1000 * for_s:.0f} ms, the handle went {1000 * silent_m:.1f} mm."
        f" It goes {1000 * cut_m:.1f} mm if the force is cut, and {1000 * kept_m:.1f} mm if not."
    )
    works = silent_m < (cut_m + kept_m) / 2
    return ProcedureResult(
        metrics={"works": int(works)}, notes=[note], problem="" if works else "force stayed on through a silence"
    )


def _push_m(gate: ForceGate, force_n: float, on_s: float, for_s: float, room_m: float, silent: bool = False) -> float:
    """The travel from rest in `for_s`, with force for the first `on_s`. If silent, the device must end the force."""
    come_to_rest(gate)
    for _ in range(_FED_TICKS):
        gate.tick(0.0)
    while gate.force_n != force_n and abs(gate.x_m) < room_m:
        gate.tick(force_n)
    began_s = gate.t_s
    if silent:
        gate.fall_silent(for_s, force_left_n=force_n)
    else:
        while gate.t_s - began_s < for_s and abs(gate.x_m) < room_m:
            gate.tick(force_n if gate.t_s - began_s < on_s else 0.0)
    samples = gate.samples
    while gate.samples == samples:  # Disarmed, which also clears a trip.
        gate.tick()
    travel_m = gate.x_m
    while force_n * gate.v_m_s > 0 and gate.t_s - began_s < 2 * for_s:
        gate.tick(-force_n)  # Braking as hard takes no more room than the push did.
    return travel_m


def _trips(gate: ForceGate, duration_s: float, noise: bytes = b"") -> tuple[bool, float]:
    """Armed with zero force, so that a watchdog that fails does no harm. Also returns how long it went unfed."""
    gate.rest(0.05)
    for _ in range(_FED_TICKS):
        gate.tick(0.0)
    silent_s = gate.fall_silent(duration_s, noise)
    try:
        for _ in range(_FED_TICKS):
            gate.tick(0.0)
    except ForceCut:
        return True, silent_s
    return False, silent_s


def _stays_off(gate: ForceGate, moving_n: float) -> bool:
    for force_n in ramp_n(gate, moving_n):
        gate.tick(force_n, blind=True)
    gate.rest(0.1)
    return abs(gate.x_m) < NUDGE_M / 2
