"""Predictors in the loop."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import predictors
from console.core.errors import InputError
from console.protocol.signals import vector
from console.sites.deferred import Deferred, WorkerError
from tests.predictors.support import reaching
from tests.support import Stepper, during, rms, simulated, size, wait_for, write_motion

BURSTS = "loss burst 100% 120 0% 400"


@pytest.fixture
def hand(tmp_path):
    t_s = np.arange(4001) / 1000
    path = write_motion(tmp_path / "hand.csv", t_s, reaching(t_s))
    return "master.driver=replay", f"master.file={path}", "duration_s=4", "task.name=free"


@pytest.fixture
def swinging(tmp_path):
    """A round trip that swings between 200 and 400 ms."""
    t_s = np.arange(2000) / 100
    np.savetxt(
        path := tmp_path / "rtt.csv", np.c_[t_s, 300 + 100 * np.sin(2 * t_s)], delimiter=",", header="t_s,rtt_ms"
    )
    return f"link.trace={path}"


def test_every_predictor_can_be_switched_to_live_with_no_jump(hand):
    stepper = Stepper(*hand, f"link.command=delay 100ms {BURSTS}")
    rows = [stepper.run(0.2)]
    for name in predictors.names():
        stepper.change({"prediction.command": name})
        rows.append(stepper.run(0.17))
    reference_m = vector(np.concatenate(rows), "reference_*_m")
    assert np.abs(np.diff(reference_m, axis=0)).max() < 0.0007 and not stepper.faults()
    told = [event.text for event in stepper.rig.engine.events if event.kind == "predictor"]
    assert len(told) == len(predictors.names()) and sum("weights_sha256" in text for text in told) == 18


@pytest.mark.parametrize("name", ["hybrid", "lstm"])
def test_bursts_are_bridged(hand, name):
    def error_m(name):
        rows = simulated(*hand, f"link.command=delay 100ms {BURSTS}", f"prediction.command={name}")
        return rms(vector(rows, "reference_*_m")[1100:] - vector(rows, "master_*_m")[1000:-100])

    assert error_m(name) < 0.5 * error_m("hold")


def test_a_worker_gives_what_virtual_time_gives_and_a_late_or_dead_one_is_noticed():
    make = partial(predictors.create, "linear")
    away, here = (Deferred(make, 3, 0.015, real_time, anchored=True) for real_time in (True, False))
    for tick, position in enumerate(reaching(np.arange(100) / 1000)):
        if tick % 15 == 0 and tick:
            wait_for(away._worker._process.waiting)
        for predictor in (away, here):
            predictor.observe(tick / 1000, position)
            assert not predictor.tick(tick / 1000)
        assert_array_equal(away.predict(0.2), here.predict(0.2))
        # The first request, of one sample, says only to hold. The second is usable 15 ms after it is made.
        assert np.array_equal(here.predict(0.2).mean, position) == (tick < 30)
    away._worker._process.receive()  # As if the answer had not come.
    assert [away.tick(t_s) for t_s in (0.2, 0.201)] == [True, False]
    away.close()
    with pytest.raises(WorkerError):
        away.tick(0.3)


def test_bridged_feedback_moves_the_view_and_leaves_what_was_seen(hand):
    link = f"link.feedback=delay 100ms {BURSTS}"
    plain, bridged = simulated(*hand, link), simulated(*hand, link, "prediction.feedback=hybrid")
    assert_array_equal(vector(plain, "seen_*_m"), vector(bridged, "seen_*_m"))
    for column in ("view_z_m", "view_joint2_rad"):
        true = plain[column.replace("view_z", "slave_z").removeprefix("view_")][1000:-101]
        assert rms(bridged[column][1101:] - true) < 0.5 * rms(plain[column][1101:] - true)


def test_a_bridged_force_stays_near_the_newest_and_never_pulls():
    rows = simulated(
        "control.scheme=direct",
        "master.operator.routine=press",
        "duration_s=3",
        f"link.feedback={BURSTS}",
        "prediction.feedback=linear",
        "task.stiffness_n_m=300",
    )
    assert size(rows, "felt_*_n").max() > 3
    assert np.abs(vector(rows, "felt_*_n")).max(axis=0) == pytest.approx(
        np.abs(vector(rows, "measured_*_n")).max(axis=0), abs=1.01
    )


def test_a_delay_forecast_sharpens_the_ghosts_horizon(swinging):
    def error_s(*overrides):
        rows = simulated(swinging, "duration_s=10", *overrides)
        late = during(rows, 6, 9.5)
        arrives_s = np.interp(late["t_s"], rows["t_s"] - rows["command_age_s"], rows["t_s"])
        return rms(late["ghost_for_s"] - arrives_s)

    assert error_s("prediction.delay=ar") < 0.5 * error_s()


def test_the_adaptive_buffer_ends_overtaking_at_little_cost():
    def link(*overrides):
        first, last = during(simulated("link.both=delay 0ms 10ms distribution normal", "duration_s=6", *overrides), 4)[
            [0, -1]
        ]
        return (last["command_overtaken"] - first["command_overtaken"]) / 2000, last["command_age_s"]

    assert link()[0] > 0.7
    overtaken, delay_s = link("prediction.delay=burg", "prediction.buffer_sigmas=3")
    assert overtaken < 0.05 and 0.215 < delay_s < 0.245


def test_a_live_edit_leaves_the_buffer_and_what_was_learnt_alone():
    stepper = Stepper("link.both=delay 0ms 5ms", "prediction.delay=last", "prediction.buffer_sigmas=4")
    before, learner = stepper.run(4)[-1], stepper.rig.forecasters.running["command"]
    stepper.change({"prediction.worker_ms": 20, "prediction.buffer_sigmas": 3})
    assert stepper.run(1)[-1]["command_overtaken"] == before["command_overtaken"]
    assert stepper.rig.forecasters.running["command"] is learner


def test_the_last_value_forecasts_no_change_in_delay(swinging):
    stepper = Stepper(swinging, "prediction.delay=last")
    stepper.run(2)
    assert stepper.rig.engine.master.link.outlook.rate == pytest.approx(0, abs=1e-9)


def test_a_bridged_position_never_reaches_a_scheme():
    common = ("control.scheme=four-channel", "master.operator.routine=press", "duration_s=3")
    plain = simulated(*common, "link.command=delay 10ms")
    touch_s = plain["t_s"][(size(plain, "contact_*_n") > 0).argmax()]
    cut = (*common, f"link.feedback=delay 20ms outage {touch_s + 0.015}s 200ms")
    peaks_n = [size(simulated(*cut, f"prediction.feedback={name}"), "felt_*_n").max() for name in ("none", "linear")]
    assert peaks_n[1] < peaks_n[0] + 1


def test_a_scheduled_wave_differs_and_stays_passive(swinging):
    common = (swinging, "control.scheme=wave", "prediction.delay=ar", "duration_s=7")
    plain, scheduled = simulated(*common), simulated(*common, "control.wave.scheduled=true")
    assert np.abs(vector(plain, "felt_*_n") - vector(scheduled, "felt_*_n")).max() > 1e-3
    assert min(scheduled["master_energy_j"].min(), scheduled["slave_energy_j"].min()) > -1e-9


def test_the_path_is_used_only_when_asked_for(tmp_path):
    t_s = np.arange(500) / 100
    np.savetxt(path := tmp_path / "m.txt", np.c_[t_s, reaching(t_s) + 0.1 * reaching(t_s, 1), reaching(t_s)] + 1)
    replay = ("master.driver=replay", f"master.file={path}", "master.time_column=1", "master.columns=2,3,4")

    def run(*overrides):
        rows = simulated(
            *replay,
            "task.name=free",
            "duration_s=5",
            "link.round_trip_ms=800",
            "prediction.lead=1",
            "prediction.reach_mm=200",
            *overrides,
        )
        return rms(vector(rows, "slave_*_m")[2000:] - vector(rows, "master_*_m")[2000:])

    blind_m = run()
    assert run("master.path_columns=5,6,7") == blind_m
    assert run("master.path_columns=5,6,7", "prediction.use_goal=true") < 0.85 * blind_m


def test_adaptation_starts_afresh_with_each_trial_unless_it_is_kept(tmp_path):
    def learnt(stepper):
        return np.concatenate(
            [part.view(float).ravel() for part in stepper.rig.forecasters.running["command"].adaptation]
        )

    for keep in ("false", "true"):
        first, second = (Stepper(f"prediction.keep_adaptation={keep}") for _ in range(2))
        first.run(1.5)
        before = learnt(first)
        assert before.any()
        second.rig.begin_trial(first.rig)
        first.rig.begin_trial()
        first.rig.engine.slave.rest_predictors()
        first.run(0.2)
        assert_allclose(learnt(first), before)  # The news has a link to cross.
        first.run(0.001)
        for stepper in (first, second):
            assert_allclose(learnt(stepper), before * (keep == "true"))


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["prediction.use_goal=true"], "needs a task with targets, task.goal_mm"),
        (["prediction.use_goal=true", "task.goal_mm=1,2,3", "prediction.command=kalman"], "cannot use a goal"),
        (["prediction.buffer_sigmas=2"], "needs a delay predictor"),
        (["control.scheme=wave", "control.wave.scheduled=true"], "needs a delay predictor"),
        (["prediction.command=kalman", "prediction.weights=w"], "prediction.weights: kalman has no weights"),
        (["prediction.command=tcn", "prediction.weights=w"], "prediction.weights: .*No such file"),
    ],
)
def test_a_choice_that_cannot_work_is_refused(overrides, cause):
    with pytest.raises(InputError, match=cause):
        Stepper(*overrides)
