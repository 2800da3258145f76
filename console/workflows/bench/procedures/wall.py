"""The Z-width: at each virtual damping, the stiffest wall at which a knock dies away.

The motor stands in for a hand that leans on the wall with the test force. The handle then rests inside the wall,
where the net force is a spring and a damper, cut off at the test force.
"""

from collections.abc import Callable
from functools import partial
from math import copysign, log, sqrt
from statistics import correlation, fmean

from console.workflows.bench.errors import Aborted
from console.workflows.bench.force_gate import ForceGate
from console.workflows.bench.moves import centring_n, check_direction, settle
from console.workflows.bench.procedures import ProcedureRun
from console.workflows.bench.results import Chart, ProcedureResult, series

_SOFTEST_N_M = 20.0
_STIFFER = 1.6
_HALVINGS = 4
_KNOCK_SHARE = 0.6  # Of the test force, which leaves room to see growth before the force is cut off.
_GROWN = 1.4
_DYING = 0.95
_WATCH_S = 1.2
_QUIET_S = 0.3
# A heavy or lightly damped handle rings down slowly at any stiffness, so a slow decay is watched for longer.
_LONG_WATCH_S = 4.0
_SLOWLY_DYING = 0.99
_STEADILY = -0.9
_STILL_M_S = 0.003


def run(procedure: ProcedureRun) -> ProcedureResult:
    gate = procedure.gate
    dampings = sorted(set(procedure.plan.dampings_ns_m))
    knock_n = _KNOCK_SHARE * gate.limit_n
    ceiling_n_m = procedure.limits.wall_sweep_n_m
    if check_direction(gate) > knock_n:
        raise Aborted("friction would hold the handle against the knocks; raise the test force")
    tried: dict[bool, list[tuple[float, float]]] = {True: [], False: []}

    def usable(damping_ns_m: float, stiffness_n_m: float) -> bool:
        share = (dampings.index(damping_ns_m) + 0.8 * log(stiffness_n_m) / log(ceiling_n_m)) / len(dampings)
        procedure.progress(share, f"Wall of {stiffness_n_m:.0f} N/m and {damping_ns_m:g} N s/m")
        _until_still(gate, partial(centring_n, gate))  # Or else the knock would add to a swing that is left over.
        gate.wall = (stiffness_n_m, damping_ns_m)
        verdict = _dies_away(gate, stiffness_n_m, damping_ns_m)
        gate.wall = (0.0, 0.0)
        gate.tick()
        settle(gate, 0.3)
        tried[verdict].append((damping_ns_m, stiffness_n_m))
        return verdict

    limits_n_m = [_stiffest_n_m(partial(usable, damping), ceiling_n_m) for damping in dampings]
    best_n_m = max(limits_n_m)
    notes = [f"Walls were knocked with up to {knock_n:.2g} N. Friction helps less against harder knocks."]
    if best_n_m == ceiling_n_m:
        notes.append(
            f"The sweep stopped at {ceiling_n_m:g} N/m, so the device's limit is higher than that. To find it,"
            " raise “Wall sweep, up to” in the calibration, and save the profile."
        )
    curves = [series("stiffest usable", dampings, limits_n_m)]
    for verdict, name in ((False, "grew or buzzed"), (True, "died away")):
        curves.append(series(name, [b for b, _ in tried[verdict]], [k for _, k in tried[verdict]], "points"))
    return ProcedureResult(
        metrics={
            "stiffness_n_m": limits_n_m[0],
            "best_stiffness_n_m": best_n_m,
            "best_damping_ns_m": dampings[limits_n_m.index(best_n_m)],
        },
        charts=[Chart(title="Z-width", x_label="Virtual damping (N s/m)", y_label="Stiffness (N/m)", series=curves)],
        notes=notes,
    )


def _stiffest_n_m(usable: Callable[[float], bool], ceiling_n_m: float) -> float:
    """From below, so that no wall is ever far past the limit."""
    low_n_m = 0.0
    high_n_m = _SOFTEST_N_M
    while usable(high_n_m):
        if high_n_m == ceiling_n_m:
            return ceiling_n_m
        low_n_m = high_n_m
        high_n_m = min(high_n_m * _STIFFER, ceiling_n_m)
    if not low_n_m:
        return 0.0
    for _ in range(_HALVINGS):
        middle_n_m = sqrt(low_n_m * high_n_m)
        if usable(middle_n_m):
            low_n_m = middle_n_m
        else:
            high_n_m = middle_n_m
    return low_n_m


def _dies_away(gate: ForceGate, stiffness_n_m: float, damping_ns_m: float) -> bool:
    """False as soon as the swing grows."""
    knock_m = min(_KNOCK_SHARE * gate.limit_n / stiffness_n_m, gate.travel_m / 4)
    way = -copysign(1.0, gate.x_m)
    rest_m = gate.x_m + way * knock_m
    turned_m = gate.x_m
    extreme_m = gate.x_m
    began_s = gate.t_s
    moved_s = began_s
    swings_m: list[float] = []

    def wall_n() -> float:
        return -stiffness_n_m * (gate.x_m - rest_m) - damping_ns_m * gate.v_m_s

    for watch_s, judge in ((_WATCH_S, _shrinks_fast), (_LONG_WATCH_S, _shrinks_at_all)):
        while gate.t_s - began_s < watch_s:
            gate.tick(wall_n())
            if abs(gate.x_m - rest_m) > _GROWN * knock_m:
                return False
            if way * (gate.x_m - extreme_m) > 0:
                extreme_m = gate.x_m
            elif way * (extreme_m - gate.x_m) > knock_m / 4:
                swings_m.append(abs(extreme_m - turned_m))
                way = -way
                turned_m = extreme_m
                extreme_m = gate.x_m
                moved_s = gate.t_s
            if abs(gate.x_m - rest_m) > knock_m / 4:
                moved_s = gate.t_s
            if gate.t_s - moved_s > _QUIET_S:
                return True
        if dying := judge(swings_m):
            break
    _until_still(gate, wall_n)  # Let go at speed, a heavy handle would coast out of the free travel.
    return dying


def _shrinks_fast(swings_m: list[float]) -> bool:
    return len(swings_m) >= 3 and _share_left(swings_m) < _DYING


def _shrinks_at_all(swings_m: list[float]) -> bool:
    """Steadily, if slowly: a buzz may be a little smaller by chance."""
    if len(swings_m) < 3 or _shrinks_fast(swings_m):
        return True
    late_m = swings_m[max(len(swings_m) // 4, 1) :]
    return _share_left(swings_m) < _SLOWLY_DYING and correlation(range(len(late_m)), late_m) < _STEADILY


def _share_left(swings_m: list[float]) -> float:
    """The last quarter's swing over the second's, since the knock itself shapes the first."""
    quarter = max(len(swings_m) // 4, 1)
    return fmean(swings_m[-quarter:]) / fmean(swings_m[quarter : 2 * quarter])


def _until_still(gate: ForceGate, force_n: Callable[[], float]) -> None:
    """Until the handle stops or turns."""
    way = copysign(1.0, gate.v_m_s)
    began_s = gate.t_s
    while way * gate.v_m_s > _STILL_M_S and gate.t_s - began_s < _WATCH_S:
        gate.tick(force_n())
