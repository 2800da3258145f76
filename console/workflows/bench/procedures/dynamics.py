"""Force steps, then a chirp that is sized by what the steps showed."""

from math import exp, log, pi, sin

import numpy as np

from console.workflows.bench.force_gate import ForceGate
from console.workflows.bench.identify import DynamicsFit, ResampledMotion, fit, response
from console.workflows.bench.moves import CENTRING_N_M, CENTRING_NS_M, centring_n, check_direction, settle
from console.workflows.bench.procedures import ProcedureRun
from console.workflows.bench.raw import Rows, sampled
from console.workflows.bench.results import Chart, ProcedureResult, series

_STEPS = 14
_LONGEST_PUSH_S = 0.3
_BRISK_S = 0.04
_AHEAD_S = 0.015
_STEP_M_S = 0.2
_CHIRP_M_S = 0.12
_GROWTH = 1.5
_HEADROOM = 0.85  # The rest is for the centring force.
_LOWEST_HZ = 1.0
_LEAST_SAMPLES = 8  # In a cycle.
_MARGINS = (0.6, 1.2)  # The chirp fades in and out beyond the band that is shown.
_GOOD_FIT = 0.98
_FAIR_FIT = 0.9


def run(procedure: ProcedureRun) -> ProcedureResult:
    gate = procedure.gate
    plan = procedure.plan
    force_n = min(_GROWTH * check_direction(gate), gate.limit_n)
    shown_s = (0.0, 0.0)
    for number in range(_STEPS):
        procedure.progress(0.4 * number / _STEPS, "Force steps")
        began_s = gate.t_s
        gentle = _step(gate, force_n if gate.x_m < 0 else -force_n)
        settle(gate, 0.15)
        shown_s = (began_s - 0.02, gate.t_s)
        if gentle:  # A light handle, or one behind a slow link, never gets more force than it needs.
            force_n = min(_GROWTH * force_n, gate.limit_n)
    settle(gate)
    rows = _driven_rows(procedure)
    rough = fit(ResampledMotion(rows, plan.axis))
    # A device that takes its forces slowly would turn a fast chirp into a slow, wide swing.
    to_hz = min(plan.chirp_hz, max(len(sampled(rows)) / np.ptp(rows["t_s"]) / _LEAST_SAMPLES, 2 * _LOWEST_HZ))
    gate.wake()
    chirp_from_s = gate.t_s
    _chirp(procedure, rough, to_hz)
    settle(gate)
    rows = _driven_rows(procedure)
    motion = ResampledMotion(rows, plan.axis)
    model = fit(motion)
    metrics = {key: getattr(model, key) for key in ("mass_kg", "damping_ns_m", "friction_n", "spring_n_m")}
    metrics |= {"delay_ms": 1000 * model.delay_s, "explained_percent": 100 * model.explained}
    metrics["stable_n_m"] = max(model.damping_ns_m, 0.0) / _loop_delay_s(rows, model)
    notes = ["Force is as commanded, not measured: mass, damping and friction are as good as the force constant."]
    if to_hz < plan.chirp_hz:
        notes.append(f"The device's rate allows a chirp only up to {to_hz:.0f} Hz.")
    if model.explained < _GOOD_FIT or model.friction_n > gate.limit_n / 2:
        notes.append("Noise, friction or something else is large beside the test force, so the fit is rough.")
    return ProcedureResult(
        metrics=metrics,
        charts=[*_bode(motion, model, chirp_from_s, to_hz), *_last_step(motion, *shown_s)],
        notes=notes,
        problem="" if model.explained > _FAIR_FIT else "the fit explains too little of the force to be trusted",
    )


def _driven_rows(procedure: ProcedureRun) -> Rows:
    """From the first force on. Until the handle came to rest, a hand may have been moving it."""
    rows = procedure.rows()
    return rows[np.argmax(rows["armed"]) :]


def _loop_delay_s(rows: Rows, model: DynamicsFit) -> float:
    """A wall's force is late by the fitted delay, its sample's wait for a tick, and half the time that it is held."""
    arrived_s = sampled(rows)["arrived_s"]
    used_s = rows["t_s"][np.minimum(np.searchsorted(rows["t_s"], arrived_s), len(rows) - 1)]
    return max(model.delay_s, 0.0) + float(np.median(used_s - arrived_s) + np.median(np.diff(arrived_s)) / 2)


def _step(gate: ForceGate, force_n: float) -> bool:
    """Push, then brake as hard, which takes no more room than the push did. Returns whether more force would fit."""
    way = np.sign(force_n)
    from_m = gate.x_m
    began_s = gate.t_s
    while True:
        pushed_s = gate.t_s - began_s
        heading_for_m = way * (gate.x_m + _AHEAD_S * gate.v_m_s - from_m)
        if not (pushed_s < _LONGEST_PUSH_S and heading_for_m < gate.travel_m / 3 and way * gate.v_m_s < _STEP_M_S):
            break
        gate.tick(force_n)
    while way * gate.v_m_s > 0 and gate.t_s - began_s < 2 * pushed_s:
        gate.tick(-force_n)
    return pushed_s > _BRISK_S and way * (gate.x_m - from_m) < gate.travel_m / 2


def _chirp(procedure: ProcedureRun, model: DynamicsFit, to_hz: float) -> None:
    gate = procedure.gate
    plan = procedure.plan
    from_rad_s = 2 * pi * _LOWEST_HZ * _MARGINS[0]
    to_rad_s = 2 * pi * to_hz * _MARGINS[1]
    growth = log(to_rad_s / from_rad_s) / plan.chirp_s
    for t_s in procedure.lasting(plan.chirp_s, "Chirp", (0.4, 1.0)):
        rad_s = from_rad_s * exp(growth * t_s)
        resistance_ns_m = max(model.damping_ns_m, 0.0) + CENTRING_NS_M
        reactance_ns_m = model.mass_kg * rad_s - CENTRING_N_M / rad_s
        impedance = abs(complex(resistance_ns_m, reactance_ns_m))
        wanted_n = 1.2 * max(model.friction_n, 0.0) + impedance * min(_CHIRP_M_S, rad_s * gate.travel_m / 3)
        most_n = _HEADROOM * min(gate.limit_n, gate.device.limits.force_rate_n_s / rad_s)
        size_n = min(wanted_n, most_n) * min(2 * t_s, 10 * (plan.chirp_s - t_s), 1.0)
        gate.tick(size_n * sin((rad_s - from_rad_s) / growth) + centring_n(gate))


def _bode(motion: ResampledMotion, model: DynamicsFit, from_s: float, to_hz: float) -> list[Chart]:
    hz, measured, modelled = response(motion, model, from_s, (_LOWEST_HZ, to_hz))
    curves = [("measured", measured, "points"), ("fit", modelled, "line")]
    gains = [series(name, hz, 1000 * np.abs(values), style) for name, values, style in curves]
    # Lag is a quarter turn at low frequency and grows, so phase is unwrapped from there.
    lags = [
        series(name, hz, np.degrees(np.unwrap(np.angle(1j * values))) - 90, style) for name, values, style in curves
    ]
    x_label = "Frequency (Hz)"
    return [
        Chart(title="Bode gain", x_label=x_label, y_label="Travel (mm/N)", series=gains, log_x=True, log_y=True),
        Chart(title="Bode phase", x_label=x_label, y_label="Phase (°)", series=lags, log_x=True),
    ]


def _last_step(motion: ResampledMotion, from_s: float, to_s: float) -> list[Chart]:
    part = (motion.t_s >= from_s) & (motion.t_s < to_s)
    t_ms = 1000 * (motion.t_s[part] - from_s)
    x_m = motion.x_m[part]
    way = np.sign(x_m[-1] - x_m[0]) or 1.0  # The same way up in every run.
    return [
        Chart(title=title, x_label="Time (ms)", y_label=y_label, series=[series("this run", t_ms, way * values)])
        for title, y_label, values in (
            ("Step: force", "Commanded (N)", motion.force_n()[part]),
            ("Step: response", "Position (mm)", 1000 * (x_m - x_m[0])),
        )
    ]
