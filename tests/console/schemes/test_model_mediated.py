import numpy as np
import pytest

from console.control.ffrls import FORGETTING, Ffrls
from console.protocol.signals import vector
from console.protocol.states import State
from tests.support import during, replaying, simulated, size

PRESS = ("master.operator.routine=press", "duration_s=10")


def test_ffrls_equals_weighted_least_squares():
    random = np.random.default_rng(0)
    depths = random.uniform(0.5e-3, 2e-3, 2000)
    forces = 8000 * depths + random.normal(0, 0.5, 2000)
    rls = Ffrls(15_000, 1e9, 1e9)
    for depth, force in zip(depths, forces, strict=True):
        rls.update(depth, force)
    weights = FORGETTING ** np.arange(2000)[::-1]
    assert rls.stiffness == pytest.approx((weights * depths * forces).sum() / (weights * depths**2).sum())


@pytest.mark.parametrize(
    ("offset_mm", "stiffness_n_m", "tilt_deg"),
    [(0, 8000, 0), (20, 2000, 0), (-30, 30_000, 0), (5, 400, 0), (5, 8000, 15)],
)
def test_the_real_surface_is_found_and_felt(offset_mm, stiffness_n_m, tilt_deg):
    rows = simulated(
        *PRESS, f"task.offset_mm={offset_mm}", f"task.stiffness_n_m={stiffness_n_m}", f"task.tilt_deg={tilt_deg}"
    )
    last, normal = during(rows, 8), np.array([np.sin(np.radians(tilt_deg)), 0, np.cos(np.radians(tilt_deg))])
    on_surface_m = vector(rows, "slave_*_m")[0] + [0, 0, (offset_mm - 40) / 1000]
    assert (vector(last, "model_*_m").mean(axis=0) - on_surface_m) @ normal == pytest.approx(
        0, abs=0.0003 + 1.5 / stiffness_n_m
    )
    assert last["model_stiffness_n_m"].mean() == pytest.approx(stiffness_n_m, rel=0.2)
    assert vector(last, "model_normal_*").mean(axis=0) == pytest.approx(normal, abs=0.03)
    assert (last["contact_z_n"].mean(), last["felt_z_n"].mean()) == pytest.approx((8, 8), abs=0.3)
    assert last["contact_z_n"].std() < 0.6


def test_the_hand_feels_the_surface_one_forward_delay_before_the_slave_meets_it():
    rows = simulated(*PRESS, "link.round_trip_ms=1000")
    first_s = [rows["t_s"][np.argmax(rows[name] > 1)] for name in ("felt_z_n", "contact_z_n")]
    assert first_s[1] - first_s[0] == pytest.approx(0.5, abs=0.02)


def test_a_moving_surface_carries_the_hand_with_it():
    last = during(simulated(*PRESS, "task.motion_mm=8", "duration_s=15"), 5)
    assert last["contact_z_n"].min() > 4
    assert np.ptp(last["hand_z_m"]) == pytest.approx(0.016, abs=0.002)


@pytest.mark.parametrize(
    "extra", ["task.offset_mm=0", "task.offset_mm=15", "task.motion_mm=5", "link.round_trip_ms=3000"]
)
def test_it_stays_calm_with_the_handle_released(extra):
    rows = simulated(*PRESS, extra, "master.operator.release_at_s=6", "duration_s=20")
    assert np.ptp(during(rows, 13)["hand_z_m"]) < 0.001
    assert size(during(rows, 13), "device_*_n").max() < 0.3
    assert (during(rows, 1)["state"] == State.ARMED).all()


@pytest.mark.parametrize("scheme", ["model-mediated", "direct"])
def test_the_slave_limits_its_own_force(tmp_path, scheme):
    hand = replaying(tmp_path, (0, 0, 0, 0), (0.3, 0, 0, -0.15), (3, 0, 0.05, -0.15))
    rows = simulated(*hand, f"control.scheme={scheme}", "robot.max_force_n=12")
    assert rows["contact_z_n"].max() < 12 * 1.15
    assert during(rows, 2)["contact_z_n"].mean() == pytest.approx(12, abs=0.2)


def test_direct_feeds_back_the_delayed_sensor_and_no_noise_in_free_air(tmp_path):
    rows = simulated(*replaying(tmp_path, (0, 0, 0, 0), (2, 0, 0, -0.041), (4, 0, 0, -0.041)), "control.scheme=direct")
    assert not size(during(rows, 0, 2), "felt_*_n").any()
    assert during(rows, 3)["felt_z_n"].mean() == pytest.approx(8000 * 0.001, abs=0.3)
    first_s = [rows["t_s"][np.argmax(rows[name] > 3)] for name in ("contact_z_n", "felt_z_n")]
    assert first_s[1] - first_s[0] == pytest.approx(0.2, abs=0.015)
