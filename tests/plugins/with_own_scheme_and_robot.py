"""Run by test_own_scheme_and_robot.py, in a process that has its plug-ins installed."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtWidgets import QComboBox, QPushButton, QWidget

import farhand
from console.cli.main import app
from console.protocol.states import SlaveMode, State
from console.settings.scenario import load, save
from console.ui.plots.charts import REVIEW_CHOICES
from tests.console.ui.conftest import collector, few_frames, open_console, qtbot  # noqa: F401
from tests.support import Stepper

SPRING = "control.spring.spring_n_m"


def command(*arguments):
    app([str(argument) for argument in arguments], standalone_mode=False)


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def faults(trial):
    return [event.text for event in trial.events if event.kind == "fault"]


def test_the_spring_presses_as_its_law_says():
    trial = farhand.simulate("press-and-hold", {"control.scheme": "spring", SPRING: 150, "duration_s": 14})
    steady = trial.to_pandas().tail(2000).mean()
    assert not faults(trial)
    assert [steady.contact_z_n, steady.felt_z_n, 150 * steady.stretch_m] == pytest.approx([8, 8, 8], rel=0.05)


def test_the_window_offers_the_scheme_with_its_setting_and_plot(open_console, qtbot):  # noqa: F811
    console = open_console()
    window = console.window
    console.click(window.findChild(QPushButton, "page.control"))
    spring = window.findChild(QWidget, SPRING)
    assert not spring.isVisible() and console.now()["stretch_m"] == 0
    qtbot.keyClicks(window.findChild(QComboBox, "control.scheme"), "spr")
    console.until(lambda now: now["stretch_m"] > 0)
    assert spring.isVisible() and spring.value() == 100
    assert "Stretch" in [choice.currentText() for choice in window.plots.findChildren(QComboBox)]
    console.type(SPRING, "200")
    qtbot.waitUntil(lambda: window.session.run.scenario.control.spring.spring_n_m == 200)
    assert "Stretch" in REVIEW_CHOICES


def test_the_window_offers_the_robot(open_console, qtbot):  # noqa: F811
    console = open_console("task.name=free")
    window = console.window
    console.click(window.findChild(QPushButton, "page.robot"))
    qtbot.keyClicks(window.findChild(QComboBox, "robot.driver"), "joi")
    qtbot.waitUntil(lambda: window.session.run.scenario.robot.driver == "joint-arm")
    assert window.findChild(QWidget, "robot.joint_arm.lag_ms").isVisible()
    console.until(lambda now: now["t_s"] > 1 and abs(now["slave_y_m_s"]) > 0.01 and not now["sensed_z_n"])


def test_a_sweep_varies_its_setting(tmp_path):
    fixed = ("--set", "control.scheme=spring", "--set", "duration_s=2")
    command("sweep", "default", *fixed, "--vary", f"{SPRING}=50,200", "--workers", 1, "-o", tmp_path / "sweep")
    soft, stiff = (float(run["path_mm"]) for run in table(tmp_path / "sweep/runs.csv"))
    assert soft > stiff > 0


def test_a_study_has_it_as_a_condition(tmp_path):
    (tmp_path / "schemes.toml").write_text(
        'title = "Schemes"\nparticipants = 2\npractice = 0\nrepetitions = 1\nscenario = "pointing"\n'
        f'settings = {{ "{SPRING}" = 30, "task.pointing.targets" = 3 }}\n'
        'factors = [{ name = "scheme", key = "control.scheme", levels = ["spring", "model-mediated"] }]\n'
    )
    command("study", "dry-run", tmp_path / "schemes.toml", "--workers", 1, "-o", tmp_path / "study")
    trials = table(tmp_path / "study/results/SYNTHETIC-trials.csv")
    assert sorted(trial["scheme"] for trial in trials) == ["model-mediated"] * 2 + ["spring"] * 2
    assert all(float(trial["time_s"]) > 0 and float(trial["throughput_bit_s"]) > 0 for trial in trials)


def test_other_files_do_not_mention_them(tmp_path):
    save(load("default"), tmp_path / "default.toml")
    assert not {"spring", "wild", "joint_arm"} & set((tmp_path / "default.toml").read_text().replace(".", " ").split())
    save(load("default", ["control.scheme=spring"]), tmp_path / "spring.toml")
    assert "spring_n_m = 100.0" in (tmp_path / "spring.toml").read_text()


@pytest.mark.parametrize("model", ["puma560", "arm7"])
def test_an_arm_that_takes_joint_angles_follows_the_hand(model):
    trial = farhand.simulate("free", {"robot.driver": "joint-arm", "robot.model": model, "duration_s": 3})
    assert not faults(trial) and np.ptp(trial["slave_*_m"], axis=0).max() > 0.1
    assert trial.metrics()["tracking_error"]["after_delay"]["rms_mm"] < 3


def test_a_robot_with_no_scene_refuses_a_task_that_needs_one():
    with pytest.raises(farhand.InputError, match="surface needs a simulated scene, and the robot joint-arm has none"):
        farhand.simulate("default", "robot.driver=joint-arm")


def test_a_real_robot_needs_real_time_and_its_start_pose_and_starts_stopped():
    with pytest.raises(farhand.InputError, match="needs real time"):
        farhand.simulate("free", "robot.driver=poses")
    with pytest.raises(farhand.InputError, match="173 mm from the start pose"):
        Stepper("robot.driver=poses", "robot.poses.how=away", name="free")
    with pytest.raises(farhand.InputError, match="not turned as in the start pose"):
        Stepper("robot.driver=poses", "robot.model=arm7", "robot.poses.how=turned", name="free")
    stepper = Stepper("robot.driver=poses", name="free")
    rows = stepper.run(1)
    assert (rows["state"] == State.STOPPED).all() and set(stepper.rig.engine.robots[0]._robot.calls) == {"stop"}
    stepper.rig.request(State.FORCE_OFF, "")
    assert np.ptp(stepper.run(2)["slave_y_m"]) > 0.01


@pytest.mark.parametrize(("how", "cause"), [("error", "reported an error"), ("garbage", "not a finite number")])
def test_a_robot_that_fails_is_stopped_at_once_and_the_master_is_told(how, cause):
    stepper = Stepper("robot.driver=poses", f"robot.poses.how={how}", name="free")
    robot = stepper.rig.engine.robots[0]._robot
    stepper.rig.request(State.FORCE_OFF, "")
    rows = stepper.run(2)
    stepper.rig.close()
    assert robot.calls == ["stop"] * 200 + ["write"] * 801 + ["stop"] * 1000 + ["close"]
    assert rows["t_s"][rows["slave_state"] == SlaveMode.FAULT][0] == 1.001
    assert rows["t_s"][rows["state"] == State.FAULT][0] == 1.201 and cause in stepper.faults()[0]
    told = [event.text for event in stepper.rig.engine.events if event.kind == "robot"]
    assert told == ["joint 2 is too hot"] * (how == "error")


@pytest.mark.parametrize("how", ["goal", "slave", "stiffness", "huge"])
def test_a_scheme_that_gives_no_number_is_a_fault_and_the_robot_stays_put(how):
    trial = farhand.simulate("free", {"control.scheme": "wild", "control.wild.how": how, "duration_s": 2})
    assert faults(trial) == ["the control scheme gave a number that is not finite, or is far too large"]
    assert np.ptp(trial["slave_*_m"][-500:], axis=0).max() < 0.001 and np.isfinite(trial["ghost_*_m"]).all()


def test_a_scheme_cannot_pass_the_devices_limit_and_its_payload_crosses_the_link():
    overrides = {"control.scheme": "wild", "control.wild.how": "force", "safety.max_force_n": 1, "duration_s": 1}
    trial = farhand.simulate("free", overrides)
    assert trial["device_z_n"].max() == pytest.approx(1)
    assert_allclose(trial["heard_*_m"][200:], trial["master_*_m"][:-200])


def test_a_misspelt_field_is_an_error():
    with pytest.raises(AttributeError, match="felt"):
        farhand.simulate("free", {"control.scheme": "wild", "control.wild.how": "typo"})


def test_a_compiled_scheme_from_outside_runs():
    compiled, direct = (
        farhand.simulate("free", [f"control.scheme={s}", "duration_s=1"]) for s in ("compiled", "direct")
    )
    assert (compiled["slave_*_m"] == direct["slave_*_m"]).all()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("broken", "nowhere:Nothing cannot be loaded: ModuleNotFoundError"),
        ("clashing", "faulty:Clashing .* cannot call a signal 'scale'"),
        ("headless", "it needs a class Master"),
    ],
)
def test_one_that_cannot_be_used_says_why_when_it_is_chosen(name, cause):
    with pytest.raises(farhand.InputError, match=cause):
        farhand.simulate("free", f"control.scheme={name}")


@pytest.mark.parametrize("upset", [lambda rig: rig.cut_link(5), lambda rig: rig.request(State.STOPPED, "")])
def test_no_scheme_can_undo_a_hold(upset):
    stepper = Stepper("control.scheme=wild", "control.wild.how=restless", name="free")
    assert np.ptp(stepper.run(1)["slave_y_m"]) > 0.02
    upset(stepper.rig)
    assert np.ptp(stepper.run(2)["slave_y_m"][900:]) < 0.0005


def test_an_exception_in_a_scheme_ends_the_run_and_the_window_says_why(open_console, qtbot):  # noqa: F811
    console = open_console("control.scheme=wild", "control.wild.how=typo")
    window = console.window
    qtbot.waitUntil(lambda: "AttributeError" in window.notice.text())
    console.type("control.wild.how", "nothing")
    qtbot.waitUntil(lambda: window.session.run is not None and window.session.run.number == 2)
    console.until(lambda now: now["t_s"] > 1 and now["state"] == State.STOPPED)
