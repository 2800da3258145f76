import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from console.protocol.signals import vector
from tests.off_model import display_errors
from tests.support import Stepper, display_errors_m, during, falcon, replaying, rms, simulated, size

BAD_LINK = "link.both=loss gemodel 0.5% 2%"


def speeds_m_s(rows, pattern="slave_*_m"):
    return np.linalg.norm(np.diff(vector(rows, pattern), axis=0), axis=1) * 1000


def wave(tmp_path, depth_m=0.03):
    t_s = np.arange(0, 8.01, 0.02)
    return replaying(
        tmp_path,
        *np.column_stack([t_s, 0.05 * np.sin(2 * t_s) ** 2, 0.1 * np.sin(t_s) ** 3, -depth_m * np.sin(1.3 * t_s) ** 2]),
    )


def test_a_scenario_and_seed_fix_the_run():
    first, again, other = (simulated("duration_s=3", "link.preset=4g", f"seed={seed}") for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first["slave_x_m"] != other["slave_x_m"]).any()


@pytest.mark.parametrize("setting", ["link.round_trip_ms=333.3", "prediction.lead=0.2", "link.both=loss 5%"])
def test_a_predictor_is_left_idle_only_where_that_changes_nothing(setting):
    assert_array_equal(simulated("duration_s=1.5", setting), Stepper(setting).run(1.5))


def test_the_robot_does_not_lunge_when_the_delay_drops(tmp_path):
    stepper = Stepper(*replaying(tmp_path, (0, 0, 0, 0), (8, 0, 0.16, 0)), "link.round_trip_ms=3000")
    stepper.run(3)
    stepper.change({"link.round_trip_ms": 0})
    rows = stepper.run(3)
    assert speeds_m_s(rows).max() < 0.15
    assert abs(rows["slave_y_m"][-1] - rows["master_y_m"][-1]) < 0.001


def test_each_direction_has_its_own_delay(tmp_path):
    rows = simulated(*wave(tmp_path), "link.command=delay 300ms", "link.feedback=delay 100ms", "master.scale=0.5")
    late = during(rows, 1)
    assert_allclose(
        [late["command_age_s"], late["feedback_age_s"], late["ghost_for_s"] - late["t_s"]],
        np.outer([0.3, 0.1, 0.3], np.ones(len(late))),
        atol=1e-6,
    )
    assert_array_equal(vector(rows, "seen_*_m")[100:], vector(rows, "slave_*_m")[:-100])
    assert_allclose(
        vector(rows, "master_*_m") - vector(rows, "master_*_m")[0], 0.5 * vector(rows, "hand_*_m"), atol=1e-7
    )
    assert rms(vector(rows, "slave_*_m")[800:] - vector(rows, "master_*_m")[500:-300]) < 0.0002


@pytest.mark.parametrize("offset_s", [-5000.25, 1.7e9])
def test_the_two_clocks_need_not_agree(tmp_path, offset_s):
    common = (*wave(tmp_path, 0.06), BAD_LINK, "prediction.lead=0.3")
    together, apart = simulated(*common), simulated(*common, f"link.clock_offset_s={offset_s}")
    for pattern in ("slave_*_m", "ghost_*_m"):
        assert rms(vector(apart, pattern) - vector(together, pattern)) < 0.0001
    assert_allclose(
        [apart["round_trip_s"], apart["feedback_age_s"]],
        [together["round_trip_s"], together["feedback_age_s"]],
        atol=1e-5,
    )


def test_the_master_site_learns_nothing_before_it_arrives():
    known, surprise = (
        simulated("master.operator.routine=press", "duration_s=2", f"task.offset_mm={mm}") for mm in (0, 20)
    )
    met = np.argmax(surprise["contact_z_n"] > 0)
    for name in ("ghost_z_m", "felt_z_n", "seen_z_m", "view_z_m", "hand_z_m", "model_z_m"):
        assert_array_equal(known[name][: met + 200], surprise[name][: met + 200])
        assert (known[name] != surprise[name]).any()


def test_the_ghost_beats_the_view_and_the_command(tmp_path):
    ghost_m, seen_m, command_m = display_errors_m(simulated(*wave(tmp_path, 0.07)))
    assert ghost_m < min(seen_m / 10, command_m / 2)


def test_the_ghost_on_real_hand_motion(data):
    ghost_m, command_m, seen_m, touched = display_errors(simulated(*falcon("part14/trial23")))
    assert rms(ghost_m) < rms(command_m) / 2
    assert rms(ghost_m[touched]) < min(rms(seen_m[touched]) / 10, rms(command_m[touched]) / 5)


def test_feedback_corrects_the_ghost_for_what_the_model_lacks(tmp_path):
    ghost_m, _, command_m = display_errors_m(simulated(*wave(tmp_path), "control.compensator=false", "task.name=free"))
    assert ghost_m < command_m / 3


@pytest.mark.parametrize(("display", "same_as"), [("command", "master"), ("none", "seen")])
def test_the_other_displays(display, same_as):
    rows = simulated("duration_s=1", f"prediction.display={display}")
    assert_array_equal(vector(rows, "ghost_*_m"), vector(rows, f"{same_as}_*_m"))


def test_the_view_has_its_own_delay_and_frame_rate(tmp_path):
    rows = simulated(*wave(tmp_path), "view.delay_ms=150", "view.frame_rate_hz=10")
    assert_array_equal(rows["view_y_m"][150:], rows["seen_y_m"][np.arange(len(rows) - 150) // 100 * 100])


def test_predictors_bridge_loss_and_lead_hides_delay(tmp_path):
    def error_m(*overrides, lag=200):
        rows = simulated(*wave(tmp_path), "task.name=free", *overrides)
        return rms(vector(rows, "slave_*_m")[500 + lag :] - vector(rows, "master_*_m")[500 : len(rows) - lag])

    held_m = error_m(BAD_LINK, "prediction.command=hold")
    assert max(error_m(BAD_LINK, f"prediction.command={name}") for name in ("linear", "kalman")) < held_m / 2
    assert error_m("prediction.lead=1", lag=0) < error_m(lag=0) / 2


def test_an_outage_stops_the_slave_and_recovery_is_gentle(tmp_path):
    hand = replaying(tmp_path, (0, 0, 0, 0), (5, 0, 0.3, 0), (8, 0, 0.3, 0))
    rows = simulated(*hand, "link.both=outage 1s 2s")
    assert np.ptp(during(rows, 1.8, 3.2)["slave_y_m"]) < 0.0002
    assert during(rows, 1.75, 3.2)["outage"].all()
    assert not during(rows, 0, 1.6)["outage"].any()
    assert during(rows, 3, 3.2)["ghost_std_m"].min() > 0.05
    assert speeds_m_s(during(rows, 3.2, 3.5)).max() < 0.05
    assert rows["slave_y_m"][-1] == pytest.approx(rows["master_y_m"][-1], abs=0.0002)


def test_a_long_delay_is_not_an_outage():
    assert not simulated("link.round_trip_ms=6000", "duration_s=8")["outage"].any()


def test_delayed_force_fades_in_an_outage(tmp_path):
    hand = replaying(tmp_path, (0, 0, 0, 0), (1, 0, 0, -0.041), (6, 0, 0, -0.041))
    rows = simulated(*hand, "control.scheme=direct", "link.both=outage 2s 2s")
    assert not during(rows, 3.1, 4.2)["felt_z_n"].any()
    assert np.abs(np.diff(during(rows, 2.3, 4.3)["felt_z_n"])).max() < 0.1
    assert during(rows, 5.5)["felt_z_n"].mean() == pytest.approx(8, abs=0.5)


def test_extrapolation_never_pushes_further_into_a_contact(tmp_path):
    hand = replaying(tmp_path, (0, 0, 0, 0), (1, 0, 0, -0.04), (5, 0, 0, -0.06))
    rows = simulated(*hand, "control.scheme=direct", "task.stiffness_n_m=500", "link.both=outage 3s 5s")
    after_n = during(rows, 3.2)["contact_z_n"]
    assert after_n.max() < after_n[0] + 0.05


def test_settings_change_while_running():
    stepper = Stepper("master.operator.routine=press")
    stepper.run(3)
    stepper.change({"link.round_trip_ms": 1000, "prediction.command": "linear", "master.scale": 0.5})
    rows = stepper.run(3)
    assert (rows["command_age_s"][-1], rows["round_trip_s"][-1]) == pytest.approx((0.5, 1.0), abs=1e-4)
    assert_allclose([rows["contact_z_n"], rows["felt_z_n"]], 8, atol=1)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(*[st.floats(-0.8, 0.8)] * 3), min_size=2, max_size=6),
    st.sampled_from(["", "loss gemodel 1% 1%"]),
)
def test_whatever_the_hand_does_the_slave_keeps_its_limits(tmp_path, points, link):
    hand = replaying(tmp_path, (0, 0, 0, 0), *((0.6 * i, *point) for i, point in enumerate(points, 1)))
    rows = simulated(*hand, "task.name=free", f"link.both={link}", "robot.max_speed_m_s=0.4")
    assert speeds_m_s(rows, "reference_*_m").max() < 0.401
    assert speeds_m_s(rows).max() < 0.46
    assert (
        np.abs(vector(rows, "slave_*_m") - vector(rows, "slave_*_m")[0]) < np.array([0.18, 0.35, 0.3]) + 0.003
    ).all()
    assert size(rows, "slave_*_m").max() < 0.84


def test_a_link_seed_matches_the_losses_of_runs_with_different_layouts():
    def lost(*overrides):
        return simulated("duration_s=0.5", "link.both=loss 20%", *overrides)["command_lost"].tolist()

    assert lost("seed=1", "link.seed=7") == lost("seed=2", "link.seed=7") != lost("seed=1", "link.seed=8")
