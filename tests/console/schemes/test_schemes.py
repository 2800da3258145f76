import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import solve_continuous_are

import predictors
from console.protocol.signals import vector
from console.protocol.states import State
from console.robot.compensator import HIDDEN, LARGEST_WEIGHT, RATE, Compensator
from console.schemes.registry import SCHEMES
from console.schemes.smith_lqg import lq_gains
from drivers import Device, Sample
from drivers.base import CLUTCH, VIRTUAL_LIMITS
from tests import experiments
from tests.support import Stepper, during, replaying, simulated, size

STABLE = ["model-mediated", "wave", "tdpa", "smith-lqg", "event-based"]


def test_the_control_papers_experiment():
    found = experiments.paper()
    for without_mm, with_mm in (found["servo_mm"], found["master_mm"]):
        assert without_mm > 8 * with_mm
    assert found["force_n"] == pytest.approx([8] * 3, rel=0.03)
    assert found["noise_share"].max() <= 0.5
    assert found["stiffness_share"].max() <= 0.15
    assert found["place_mm"].max() <= 0.5


def test_the_network_steps_along_the_numerical_gradient():
    network, random = Compensator(1), np.random.default_rng(0)
    weights = random.uniform(-1, 1, (HIDDEN + 1, 13))
    for unit, row in zip(network.units, weights, strict=True):
        unit.weights[:] = row.tolist()
    inputs, signal = random.uniform(-1, 1, 9), random.uniform(-1, 1, 3)

    def output(w):
        return np.append(2 / (1 + np.exp(-w[:HIDDEN, :10] @ np.append(inputs, 1))) - 1, 1) @ w[:, 10:]

    got = network.step(tuple(inputs[:3]), tuple(inputs[3:6]), tuple(20 * inputs[6:]), tuple(signal))
    assert got == pytest.approx(output(weights))
    nudges = 1e-6 * np.eye(weights.size).reshape(-1, *weights.shape)
    gradient = [signal @ (output(weights + nudge) - output(weights - nudge)) / 2e-6 for nudge in nudges]
    steps = np.array([unit.weights[:] for unit in network.units]) - weights
    assert steps.ravel() == pytest.approx(RATE * np.array(gradient), abs=1e-9)


def test_mixed_work_leaves_weights_and_covariance_bounded():
    stepper = Stepper("task.variation=0.25", "task.motion_mm=3", "link.preset=geo-satellite")
    stepper.run(60)
    slave, servo = stepper.rig.engine.slave.arms[0], stepper.rig.engine.robots[0].plant.controller
    assert np.abs([unit.weights[:] for unit in servo.compensator.units]).max() < LARGEST_WEIGHT / 2
    assert 0 < slave.contacts.estimators[0].rls.covariance < 1e9
    assert not stepper.faults()


def test_the_lq_gains_solve_the_riccati_equation():
    solution = solve_continuous_are([[0, 1], [0, 0]], [[0], [1]], np.diag([5e5, 0]), [[1]])
    assert lq_gains(5e5) == pytest.approx(solution[1])


@pytest.mark.parametrize(
    ("scheme", "round_trip_ms"),
    [
        *((scheme, ms) for scheme in ("wave", "tdpa") for ms in (100, 1000)),
        ("model-mediated", 3000),
        ("smith-lqg", 400),
        ("event-based", 1000),
    ],
)
def test_press_and_hold_over_a_rough_link(scheme, round_trip_ms):
    found = experiments.hold(scheme, *experiments.rough_link(round_trip_ms))
    assert found["holds"], found
    assert found["reached_s"] < 3


@pytest.mark.parametrize("scheme", ["direct", "four-channel"])
@pytest.mark.parametrize("round_trip_ms", [400, 3000])
def test_the_schemes_that_are_unstable_under_delay_are_cut_off(scheme, round_trip_ms):
    assert experiments.hold(scheme, f"link.round_trip_ms={round_trip_ms}")["tripped"]


@pytest.mark.parametrize("scheme", ["model-mediated", "wave", "tdpa"])
def test_free_motion_drag(tmp_path, scheme):
    assert experiments.drag_n(tmp_path, scheme) < 2


def test_model_mediation_is_three_times_as_transparent():
    ours, wave, tdpa = (experiments.probe(scheme) for scheme in ("model-mediated", "wave", "tdpa"))
    assert ours["error_n"] < min(wave["error_n"], tdpa["error_n"]) / 3
    assert ours["stiffness_n_m"] == pytest.approx(8000, rel=0.15)


def test_the_wave_hands_travel_is_force_times_delay_over_impedance():
    # A difference, since the filter, the reserve and the springs add a travel of their own.
    short_mm, long_mm = (experiments.hold("wave", f"link.round_trip_ms={ms}")["travel_mm"] for ms in (200, 800))
    assert long_mm - short_mm == pytest.approx(1000 * 8 * 0.3 / 30, rel=0.02)


@pytest.mark.parametrize("scheme", STABLE)
def test_nothing_drifts_after_contact_loss_and_an_outage(tmp_path, scheme):
    hand = replaying(
        tmp_path, (0, 0, 0, 0), (2, 0.03, 0.1, -0.1), (4, 0, 0.1, -0.1), (6, 0.02, -0.05, 0.03), (20, 0.02, -0.05, 0.03)
    )
    rows = simulated(
        *hand, f"control.scheme={scheme}", f"link.both=delay 0ms 30ms {experiments.BURSTS} outage 4.5s 1.5s"
    )
    assert vector(rows, "slave_*_m")[-1] - vector(rows, "slave_*_m")[0] == pytest.approx([0.02, -0.05, 0.03], abs=0.001)


def test_event_based_speed_falls_with_delay(tmp_path):
    hand = replaying(tmp_path, (0, 0, 0, 0), (0.5, 0, 0.3, 0), (8, 0, 0.3, 0))
    near, far = (simulated(*hand, "control.scheme=event-based", f"link.round_trip_ms={ms}")[-1] for ms in (1000, 2000))
    assert 6 <= near["progress"] < 8 / 1
    assert far["progress"] == 3
    assert 0.05 <= far["slave_y_m"] <= 3 * 0.025 + 0.001


class Shaker(Device):
    """A hand that moves as it likes, whatever it feels."""

    physical = moved_by_force = False
    limits = VIRTUAL_LIMITS

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        self.velocities_m_s = random.normal([0, 0, -0.04], 0.15, (50, 3))[np.sort(random.integers(0, 50, 3000))]
        self.velocities_m_s[0] = 0
        self.samples = zip(np.cumsum(self.velocities_m_s, axis=0) / 1000, self.velocities_m_s, strict=True)

    def read(self, t_s):
        return Sample(*map(tuple, next(self.samples)))


@pytest.mark.parametrize("scheme", ["wave", "tdpa"])
@settings(max_examples=20)
@given(
    delay_ms=st.integers(1, 600),
    words=st.sets(
        st.sampled_from(
            ["delay 0ms 150ms", "loss gemodel 1% 1%", "reorder 5%", "duplicate 30%", "packets 20hz", "outage 1s 0.8s"]
        )
    ),
    predictor=st.sampled_from(predictors.names()),
    lead=st.sampled_from([0, 1]),
    seed=st.integers(0, 999),
)
def test_a_passive_link_never_creates_energy(scheme, delay_ms, words, predictor, lead, seed):
    hand = Shaker(seed)
    link = (f"link.round_trip_ms={2 * delay_ms}", f"link.both={' '.join(sorted(words))}", f"seed={seed}")
    rig = Stepper(
        *link, f"control.scheme={scheme}", f"prediction.command={predictor}", f"prediction.lead={lead}", device=hand
    ).rig
    energy_j = delivered_j = 0.0
    for tick, velocity_m_s in enumerate(hand.velocities_m_s):
        rig.step(tick / 1000)
        energy_j -= np.dot(rig.engine.master.arms[0].felt_n, velocity_m_s) / 1000
        for slave in rig.engine.slave.schemes:
            delivered_j += np.dot(slave.force_n, slave.velocity_m_s) / 1000
        assert delivered_j <= energy_j + 1e-9
    assert energy_j > 0


def assert_no_jump(stepper, rows):
    """In any 20 ms, force moves by under a quarter of the 8 N, and the robot by under 2 mm."""
    for name, most in (("device_z_n", 2), ("contact_z_n", 2), ("slave_z_m", 0.002), ("slave_x_m", 0.002)):
        assert np.abs(rows[name][20:] - rows[name][:-20]).max() < most, name
    assert not stepper.faults()


def pressing(scheme, *overrides):
    stepper = Stepper(f"control.scheme={scheme}", *overrides, name="press-and-hold")
    return stepper, stepper.run(9)[-50:]


@pytest.mark.parametrize("first", STABLE)
@pytest.mark.parametrize("second", SCHEMES)
def test_changing_scheme_in_contact_causes_no_jump(first, second):
    # The other two are stable only with no delay, and direct only on a soft surface.
    easy = () if second in STABLE else ("link.round_trip_ms=0", "task.stiffness_n_m=1500")
    stepper, before = pressing(first, *easy)
    stepper.change({"control.scheme": second})
    assert_no_jump(stepper, np.concatenate([before, stepper.run(5)]))


@pytest.mark.parametrize("scheme", STABLE)
@pytest.mark.parametrize(
    "change",
    [
        {"link.round_trip_ms": 1000},
        {"link.round_trip_ms": 40},
        {"prediction.command": "linear", "prediction.lead": 1},
        {"link.both": "outage 9.5s 2s"},
        {"control.compensator": False},
    ],
    ids=["longer", "shorter", "predictor", "outage", "compensator"],
)
def test_other_changes_in_contact_cause_no_jump(scheme, change):
    stepper, before = pressing(scheme)
    stepper.change(change)
    assert_no_jump(stepper, np.concatenate([before, stepper.run(8)]))


@pytest.mark.parametrize("scheme", STABLE)
def test_clutching_in_contact_causes_no_jump(scheme):
    stepper, before = pressing(scheme)
    device = stepper.rig.device
    read = device.read
    device.read = lambda t_s: read(t_s)._replace(buttons=CLUTCH * (9.2 < t_s < 10.2))
    assert_no_jump(stepper, np.concatenate([before, stepper.run(5)]))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_released_handle_comes_to_rest_or_is_cut_off(scheme):
    rows = simulated(
        f"control.scheme={scheme}", "master.operator.release_at_s=8", "duration_s=30", name="press-and-hold"
    )
    assert size(during(rows, 27), "device_*_n").max() < 0.3
    assert scheme not in STABLE or not (rows["state"] == State.FAULT).any()


def test_the_scale_can_adapt_to_the_delay(tmp_path):
    rows = simulated(*replaying(tmp_path, (0, 0, 0, 0), (2, 0, 0.1, 0), (3, 0, 0.1, 0)), "master.halve_scale_ms=200")
    assert np.ptp(rows["slave_y_m"]) == pytest.approx(0.1 / 3, abs=0.0003)


def test_the_old_schemes_force_does_not_follow_a_hand_that_leaves(tmp_path):
    stepper = Stepper(*replaying(tmp_path, (0, 0, 0, 0), (1, 0, 0, -0.041), (3, 0, 0, -0.041), (3.3, 0, 0, 0)))
    assert stepper.run(3)["felt_z_n"][-1] > 7
    stepper.change({"control.scheme": "smith-lqg"})
    assert not size(during(stepper.run(1), 3.2), "felt_*_n").any()
