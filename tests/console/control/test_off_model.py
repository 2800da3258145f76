"""What is estimated, felt and shown where the scene is not as modelled."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from console.control.contact_estimator import ContactEstimator
from console.control.friction import FeltFriction
from console.protocol.packets import Surface
from console.protocol.signals import vector
from tests.off_model import BURSTS, display_errors, force_error_percent
from tests.support import during, replaying, rms, simulated, size


@settings(max_examples=20)
@given(
    log_stiffness=st.floats(np.log(100), np.log(50_000)),
    tilt_rad=st.floats(-0.5, 0.5),
    friction=st.floats(0, 0.5),
    offset_m=st.floats(-0.05, 0.05),
    seed=st.integers(0, 999),
)
def test_any_plane_is_identified_from_a_noisy_press_and_slide(log_stiffness, tilt_rad, friction, offset_m, seed):
    stiffness_n_m, t_s = np.exp(log_stiffness), np.arange(6000) / 1000
    normal, along = (
        np.array([np.sin(tilt_rad), 0, np.cos(tilt_rad)]),
        np.array([np.cos(tilt_rad), 0, -np.sin(tilt_rad)]),
    )
    depth_m = (8 * (1 - np.exp(-4 * t_s)) + 2 * np.sin(5 * t_s) - 1) / stiffness_n_m
    slid_m = np.outer(0.04 * np.cos(2 * t_s), along) + np.outer(0.04 * np.sin(2 * t_s), [0, 1, 0])
    position_m = offset_m * normal + slid_m - np.outer(depth_m, normal)
    pressing_n = stiffness_n_m * np.maximum(depth_m, 0)[:, None]
    force_n = pressing_n * (normal - friction * np.gradient(slid_m, t_s, axis=0) / 0.08)
    force_n += np.random.default_rng(seed).normal(0, 0.5, force_n.shape)
    touch = ContactEstimator([Surface((0, 0, 0), (0, 0, 1), 8000, True)], 0.5, 0.0, tuple(position_m[0]))
    for sample in zip(map(tuple, position_m.tolist()), map(tuple, force_n.tolist()), strict=True):
        touch.update(*sample)
    found = touch.estimators[0].surface
    # To a sliding tool, half a millimetre of give looks like a slight slope.
    assert found.confirmed and 1 / found.stiffness_n_m == pytest.approx(1 / stiffness_n_m, rel=0.15, abs=0.0005 / 8)
    assert found.normal[:] == pytest.approx(normal, abs=0.02)
    assert found.friction == pytest.approx(friction, abs=0.03)
    assert found.point_m[:] @ normal == pytest.approx(offset_m, abs=0.0005 + 1.2 / stiffness_n_m)


@given(st.lists(st.tuples(st.floats(-1e-3, 1e-3), st.floats(-1e-3, 1e-3), st.floats(0, 5)), min_size=1, max_size=200))
def test_felt_friction_only_takes_energy(steps):
    friction, taken_j = FeltFriction(), 0.0
    for x_m, y_m, most_n in steps:
        force_n = friction.step((x_m, y_m, 0.0), (0.0, 0.0, 1.0), most_n, 200.0)
        taken_j -= force_n[0] * x_m + force_n[1] * y_m
        assert taken_j >= -1e-12 and np.linalg.norm(force_n) <= most_n + 1e-12


@pytest.mark.parametrize("stiffness_n_m", [100, 300, 2000, 50_000])
def test_felt_force_is_the_contacts_with_sliding_friction(stiffness_n_m):
    scene = (f"task.stiffness_n_m={stiffness_n_m}", "task.friction=0.35", "task.misplace_mm=[0,0,8]", "task.tilt_deg=8")
    rows = simulated(*scene, "task.line.length_mm=200", "duration_s=10")
    assert force_error_percent([rows]) < 10
    sliding = rows[np.abs(rows["contact_y_n"]) > 2]
    assert len(sliding) > 1000 and (sliding["felt_y_n"] / sliding["contact_y_n"]).mean() == pytest.approx(1, abs=0.15)


def presses(folder):
    t_s = np.arange(0, 8.01, 0.02)
    path_m = [0.05 * np.sin(2 * t_s) ** 2, 0.1 * np.sin(t_s) ** 3, -0.075 * np.sin(1.3 * t_s) ** 2]
    return replaying(folder, *np.column_stack([t_s, *path_m]))


@pytest.mark.parametrize(
    ("scene", "once_touched"),
    [
        (("task.stiffness_n_m=300",), 1.1),
        (("task.offset_mm=-50",), None),
        (("task.name=free", BURSTS), None),
        (("task.stiffness_n_m=300", BURSTS), 1.1),
        (("task.stiffness_n_m=1000", "task.offset_mm=10"), 0.5),
        (("task.stiffness_n_m=30000", "task.offset_mm=-10", "task.tilt_deg=15"), 0.5),
    ],
)
def test_the_ghost_is_no_worse_than_the_raw_command(tmp_path, scene, once_touched):
    ghost_m, command_m, _, touched = display_errors(simulated(*presses(tmp_path), *scene))
    assert rms(ghost_m) < 1.1 * rms(command_m)
    assert rms(ghost_m[touched]) < once_touched * rms(command_m[touched]) if once_touched else not touched.any()


@pytest.mark.parametrize("scheme", ["model-mediated", "smith-lqg"])
def test_a_misplaced_board_is_found_and_felt(tmp_path, scheme):
    hand = replaying(tmp_path, (0, 0, 0, 0), (1, 0, 0, -0.034), (5, 0, 0, -0.034))
    rows = simulated(*hand, "task.name=peg-transfer", "task.misplace_mm=[0,0,20]", f"control.scheme={scheme}")
    last = during(rows, 4)
    assert last["felt_z_n"].mean() > 1.5 and size(last, "contact_*_n").mean() > 1.5
    assert np.abs(vector(last, "ghost_*_m") - vector(last, "slave_*_m")).max() < 0.003


@pytest.mark.parametrize("higher_mm", [-12, 3, 12])
def test_a_misplaced_pad_is_as_stiff_as_it_is(tmp_path, higher_mm):
    depth_m = (higher_mm - 45) / 1000
    hand = replaying(tmp_path, (0, 0, 0, 0), (2, 0, 0, depth_m), (5, 0, 0, depth_m))
    pad = ("task.name=palpation", "task.palpation.empty_percent=100", f"task.misplace_mm=[0,0,{higher_mm}]")
    last = during(simulated(*hand, *pad), 4)
    assert last["model_stiffness_n_m"].mean() == pytest.approx(300, rel=0.15)
    assert [last["felt_z_n"].mean(), last["contact_z_n"].mean()] == pytest.approx([6, 6], rel=0.1)


def test_a_stiffening_lossy_pad_is_taken_for_as_stiff_as_its_secant():
    t_s = np.arange(6000) / 1000
    depth_m = np.maximum(0.006 * np.sin(2 * np.pi * t_s), 0)
    force_n = 1e5 * depth_m**2 * (1 + 0.3 * np.tanh(300 * np.gradient(depth_m, t_s)))
    touch = ContactEstimator([Surface((0, 0, 0), (0, 0, 1), 8000, True)], 0.05, 0.0, (0, 0, 0))
    found_n_m = []
    for depth, force in zip(depth_m.tolist(), force_n.tolist(), strict=True):
        touch.update((0.0, 0.0, -depth), (0.0, 0.0, force))
        found_n_m.append(touch.estimators[0].surface.stiffness_n_m)
    pressed = force_n > 0.3
    secant_n_m = np.polyfit(depth_m[pressed], force_n[pressed], 1)[0]
    ratios = np.array(found_n_m)[pressed & (t_s > 1)] / secant_n_m
    assert np.median(ratios) == pytest.approx(1, abs=0.1)
    assert 0.49 < ratios.min() <= ratios.max() < 2  # Under a steady force, FFRLS may drift by that factor.
