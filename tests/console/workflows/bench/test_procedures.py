"""The bench's tests, against emulators in lock step whose true values are known."""

from math import exp

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from console.settings.device_profile import AxisProfile, Profile, save_profile
from console.workflows.bench.errors import Stopped
from console.workflows.bench.results import read_results
from drivers.emulators import EMULATORS
from drivers.emulators.handle import HELD, Handle
from tests.console.workflows.bench.support import EXACT_WALLS_N_M, Rig


def test_the_emulated_handle_follows_its_equation():
    handle, t_s = Handle(0.05, 1.5, friction_n=0.1, delay_ms=2.5), np.arange(300) / 1000
    forces_n = np.where(t_s < 0.06, 0.6, np.where(t_s < 0.15, -0.5, 0.05))
    positions_m = []
    for now_s, force_n in zip(t_s, forces_n, strict=True):
        positions_m.append(handle.read(now_s).position_m[0])
        handle.write(now_s, (force_n, 0.0, 0.0), True)

    def slope(now_s, state):
        force_n = forces_n[int((now_s - 0.0025) * 1000)] * (now_s > 0.0025)
        return state[1], (force_n - 1.5 * state[1] - 0.1 * np.tanh(state[1] / 1e-5)) / 0.05

    solved = solve_ivp(slope, (0, t_s[-1]), (0, 0), "LSODA", t_s, max_step=2e-4, rtol=1e-8, atol=1e-10)
    assert positions_m == pytest.approx(solved.y[0], abs=2e-6)


@pytest.mark.parametrize(
    ("driver", "handle"),
    [
        *((driver, {}) for driver in EMULATORS),
        ("serial", {"mass_kg": 0.01, "damping_ns_m": 0.1, "friction_n": 0.02, "step_mm": 0.01}),
        ("serial", {"mass_kg": 0.04, "damping_ns_m": 0.5, "friction_n": 0.2, "step_mm": 0.05, "delay_ms": 4.5}),
        ("serial", {"mass_kg": 0.5, "damping_ns_m": 5.0, "friction_n": 0.1, "noise_mm": 0.01}),
    ],
)
def test_mass_damping_friction_and_delay_are_identified(tmp_path, driver, handle):
    rig, true = Rig(tmp_path, driver, **handle), {"mass_kg": 0.1, "damping_ns_m": 2.0} | handle
    outcome = rig.outcome("dynamics", chirp_s=4, force_n=0.8)
    assert outcome.problem == ""
    for key, slack in (("mass_kg", 0), ("damping_ns_m", 0), ("friction_n", 0.005), ("delay_ms", 0.1)):
        assert outcome.metrics[key] == pytest.approx(true.get(key, 0), rel=0.05, abs=slack)
    assert max(map(abs, rig.forces_n)) <= 0.8 + 0.01
    assert not any(rig.emulator.force_n)


def test_motion_before_the_handle_comes_to_rest_is_not_fitted(tmp_path):
    """A 2DIY's is carried from home, along y."""
    found = Rig(tmp_path, "haply-2diy", None).outcome("dynamics", axis="y", chirp_s=2).metrics
    assert (found["mass_kg"], found["damping_ns_m"]) == pytest.approx((0.1, 2), rel=0.02)


def test_a_slow_device_gets_a_slower_chirp(tmp_path):
    rig = Rig(tmp_path, "simplefoc")
    rig.emulator.values["MMD"] = 100  # A line every 10 ms.
    outcome = rig.outcome("dynamics", chirp_s=4)
    assert (outcome.metrics["mass_kg"], outcome.metrics["damping_ns_m"]) == pytest.approx((0.1, 2), rel=0.05)
    assert "chirp only up to" in outcome.notes[1]
    assert max(outcome.charts[0].series[0].x) < 100 / 8


def test_the_bode_plot_is_the_transfer_function(tmp_path):
    outcome = Rig(tmp_path, delay_ms=3).outcome("dynamics")
    gain, phase = (chart.series[0] for chart in outcome.charts[:2])
    s = 2j * np.pi * np.array(gain.x)
    exact = np.exp(-0.003 * s) / (0.1 * s**2 + 2 * s)
    assert gain.y == pytest.approx(1000 * abs(exact), rel=0.05)
    assert phase.y == pytest.approx(np.degrees(np.unwrap(np.angle(exact))), abs=3)
    assert outcome.metrics["stable_n_m"] == pytest.approx(2 / 0.0035, rel=0.02)


@pytest.mark.parametrize(("delay_ms", "exact_n_m"), EXACT_WALLS_N_M.items())
def test_wall_limits_match_the_exact_ones_and_no_swing_grows_far(tmp_path, delay_ms, exact_n_m):
    rig = Rig(tmp_path, delay_ms=delay_ms)
    assert 0.9 * exact_n_m < rig.outcome("wall", dampings_ns_m=0).metrics["stiffness_n_m"] <= exact_n_m
    raw = np.genfromtxt(rig.last / "wall.csv", delimiter=",", names=True)
    assert abs(raw["force_n"]).max() < 0.95
    assert raw["wall_n_m"].max() < 1.6 * exact_n_m
    assert abs(np.diff(raw["force_n"])[raw["armed"][1:] > 0]).max() <= 0.2 + 1e-5


def test_virtual_damping_moves_the_wall_limit_as_the_loops_eigenvalues_say(tmp_path):
    def stable(stiffness_n_m, damping_ns_m=3.0, m=0.1, b=2.0, step_s=0.001):
        """Position, velocity, the filtered velocity, and two forces on their way."""
        share, lag_s = 1 - exp(-step_s * b / m), m / b
        x = np.array([1, lag_s * share, 0, 0, (step_s - lag_s * share) / b])
        filtered = (np.array([-1, 0, 0.004, 0, 0]) + x) / 0.005
        loop = [x, [0, 1 - share, 0, 0, share / b], filtered, [-stiffness_n_m, 0, -damping_ns_m, 0, 0], [0, 0, 0, 1, 0]]
        return abs(np.linalg.eigvals(loop)).max() < 1

    exact_n_m = max(filter(stable, range(100, 4000, 10)))
    found = Rig(tmp_path, delay_ms=2).outcome("wall", dampings_ns_m=3).metrics
    assert 0.9 * exact_n_m < found["stiffness_n_m"] <= exact_n_m + 10


def test_a_heavy_lightly_damped_handle_is_judged_by_whether_it_rings_down_at_all(tmp_path):
    found = Rig(tmp_path, mass_kg=2, damping_ns_m=0.5, delay_ms=6).outcome("wall", dampings_ns_m=0).metrics
    exact_n_m = 0.5 / 0.0065
    assert 0.9 * exact_n_m < found["stiffness_n_m"] <= exact_n_m


def test_a_profile_bounds_the_force_and_the_sweep(tmp_path):
    limits = {"force_n": 0.5, "wall_sweep_n_m": 100}
    save_profile(Profile(driver="serial", serial_number="EMULATOR-1", axes=[AxisProfile()], limits=limits))
    rig = Rig(tmp_path)
    outcome = rig.outcome("wall", force_n=30, dampings_ns_m=0)
    assert (outcome.metrics["stiffness_n_m"], max(map(abs, rig.forces_n)) <= 0.5) == (100, True)
    assert "stopped at 100 N/m" in outcome.notes[-1]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("reversed", "wrong way"),
        ("held", "did not move"),
        ("stop", "stop"),
        ("mute", "no fresh sample"),
        ("grab", "faster|further"),
    ],
)
def test_trouble_ends_the_force_and_the_run_and_keeps_the_data(tmp_path, fault, cause):
    rig = Rig(tmp_path, motor_gain=-1 if fault == "reversed" else 1)
    rig.board[HELD], struck = fault == "held", []

    def strike():
        if abs(rig.emulator.force_n[0]) > 0.5 and fault in ("stop", "mute", "grab"):
            struck.append(rig.port.now_s())
            rig.port.held, rig.board[:2] = fault == "mute", (fault == "grab", 0.04)
            if fault == "stop":
                raise Stopped("stop")

    rig.each = strike
    results = rig.run("dynamics", "wall")
    assert any(words in results.tests["dynamics"].problem for words in cause.split("|"))
    assert (results.tests["wall"].problem, rig.emulator.force_n) == ("not run", (0, 0, 0))
    assert fault != "stop" or struck == [rig.port.now_s()]
    assert fault != "reversed" or max(rig.forces_n) < 0.15
    assert read_results(rig.last) == results
    assert len((rig.last / "dynamics.csv").read_text().splitlines()) > 200


@pytest.mark.parametrize("blocked_s", [0.3, 100])
def test_a_stop_is_sent_until_a_blocked_port_takes_it(tmp_path, blocked_s):
    rig = Rig(tmp_path, "inverse3", None)

    def block_and_stop():
        if any(rig.emulator.force_n):
            write, until_s = rig.port._write, rig.port.now_s() + blocked_s
            rig.port._write = lambda data: write(data) if rig.port.now_s() > until_s else 0
            raise Stopped("stop")

    rig.each = block_and_stop
    problem = rig.outcome("dynamics").problem
    assert any(rig.emulator.force_n) == ("force may still be on" in problem) == (blocked_s == 100)


@pytest.mark.parametrize("driver", EMULATORS)
def test_the_watchdog_check_tells_which_devices_have_one(tmp_path, driver):
    rig = Rig(tmp_path, driver)
    outcome = rig.outcome("watchdog")
    if driver in ("serial", "odrive"):
        assert outcome.metrics == {"works": 1, "cut_after_ms": pytest.approx(50, abs=1.5)}
    else:
        assert (outcome.metrics, any(rig.forces_n)) == ({"works": 0}, False)
        assert "last force stays on" in outcome.notes[0]


@pytest.mark.parametrize(("bug", "cause"), [("never", "silence did not trip it"), ("only says so", "force came back")])
def test_the_watchdog_check_catches_broken_firmware(tmp_path, monkeypatch, bug, cause):
    rig = Rig(tmp_path)
    if bug == "never":
        monkeypatch.setattr("drivers.emulators.serial_device.WATCHDOG_MS", 10_000)
    else:
        exchange, push = rig.emulator._exchange, rig.emulator._push

        def careless(t_s, request):
            rig.emulator._push = lambda *_: None
            push(t_s, (np.nan_to_num(request.force_n[0]), 0.0, 0.0))
            return exchange(t_s, request)

        rig.emulator._exchange = careless
    outcome = rig.outcome("watchdog")
    assert (outcome.metrics, cause in outcome.problem) == ({"works": 0}, True)


def test_firmware_that_pushes_on_through_a_silence_fails_and_gets_no_more_force(tmp_path):
    rig = Rig(tmp_path)
    receive = rig.emulator.receive
    rig.emulator.receive = lambda t_s, data: receive(t_s, data) if data else b""
    tests = rig.run("watchdog", "soak", "timing", soak_s=1, soak_with_force=True, timing_s=0.5).tests
    assert (tests["watchdog"].metrics["works"], tests["watchdog"].problem) == (0, "force stayed on through a silence")
    assert (tests["soak"].problem, tests["timing"].problem) == ("not run, since the watchdog test failed", "")
    assert np.nanmax(abs(np.loadtxt(rig.last / "watchdog.csv", delimiter=",", skiprows=1, usecols=9))) < 0.01


def test_a_watchdog_that_was_not_tried_under_force_is_not_said_to_work(tmp_path):
    outcome = Rig(tmp_path).outcome("watchdog", travel_mm=5)
    assert (list(outcome.metrics), "live force was not tested" in outcome.notes[-1]) == (["cut_after_ms"], True)


def test_noise_figures_outlast_a_nudge_that_fails(tmp_path):
    tests = Rig(tmp_path, friction_n=1.5).run("noise", "timing", noise_s=0.5, timing_s=0.5).tests
    assert (tests["noise"].metrics["rms_mm"], tests["noise"].problem, tests["timing"].problem) == (0, "", "")
    assert "1 N did not move the handle" in tests["noise"].notes[0]


def test_noise_and_resolution(tmp_path):
    found = Rig(tmp_path, noise_mm=0.02, step_mm=0.01).outcome("noise", armed=False).metrics
    assert found["rms_mm"] == pytest.approx(np.hypot(0.02, 0.01 / 12**0.5), rel=0.05)
    assert found["resolution_mm"] == pytest.approx(0.01, rel=1e-3)
    quiet = Rig(tmp_path, step_mm=0.05)
    assert "resolution_mm" not in quiet.outcome("noise", armed=False).metrics
    assert not any(quiet.forces_n)
    assert quiet.outcome("noise").metrics["resolution_mm"] == pytest.approx(0.05, rel=1e-3)


def test_timing_reports_the_achieved_rate_not_the_asked_one(tmp_path):
    rig, late = Rig(tmp_path, "inverse3"), [b""] * 15  # As behind an FTDI adapter's timer.
    rig.port.spoil = lambda data: late.append(data) or late.pop(0)
    outcome = rig.outcome("timing", armed=False, timing_s=2)
    assert outcome.metrics["round_trip_median_ms"] == pytest.approx(16)
    assert outcome.metrics["rate_hz"] < 100
    assert sum(outcome.charts[1].series[0].y) == pytest.approx(2 * outcome.metrics["rate_hz"], abs=1)
    assert "FTDI" in outcome.notes[0]


def test_a_soak_shows_its_worst_moment_and_survives_a_stop(tmp_path):
    rig = Rig(tmp_path)

    def upset():
        rig.port.held = 3.2 < rig.bench.gate.t_s < 3.5
        if rig.bench.gate.t_s > 6:
            raise Stopped("stop")

    rig.each = upset
    outcome = rig.outcome("soak", armed=False)
    assert (outcome.problem, outcome.metrics["period_max_ms"]) == ("after 6 s: stop", pytest.approx(300, abs=3))
    assert outcome.metrics["worst_second_hz"] == pytest.approx(700, abs=3)
    assert outcome.metrics["rejected"] > 0
    assert Rig(tmp_path, friction_n=0.3).outcome("soak", soak_s=3, soak_with_force=True).problem == ""
