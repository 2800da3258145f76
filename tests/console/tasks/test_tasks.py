import numpy as np
import pytest
from numpy.testing import assert_allclose

from console.core.errors import InputError
from console.engine.rig import Rig
from console.engine.simulate import blocks
from console.protocol.signals import DONE, RUNNING, WAITING, vector
from console.tasks.plain import PlainState
from console.tasks.registry import TASKS, instructions
from console.trials.scores import score_rows
from drivers.base import GRIP, Device, Limits, Sample
from drivers.replay import Motion, Replay
from tests.support import Stepper, during, scenario, simulated, size

SHORT = (
    "task.pointing.targets=3",
    "task.tracking.length_s=4",
    "task.pegs.blocks=1",
    "task.palpation.rounds=1",
    "task.palpation.size_mm=50",
    "task.line.length_mm=40",
)
SCORED = [name for name in TASKS if name not in ("free", "corner")]


def done_by_operator(name, *overrides):
    rig = Rig(scenario(*SHORT, "duration_s=40", *overrides, name=name))
    rows = np.concatenate(list(blocks(rig)))
    return rows, score_rows(rows, rig.header("virtual time")), rig


class Script:
    """A hand that goes in straight lines to places given in the slave's frame, with no link in between."""

    def __init__(self, name, *overrides):
        self.overrides = ("link.round_trip_ms=0", "end_when_done=false", *overrides)
        self.name, self.task = name, Rig(scenario(*self.overrides, name=name)).task
        self.keys = [(0.0, self.task.frame.origin_m, 0, (1, 0, 0, 0))]

    def then(self, duration_s, place_m=None, buttons=None, turn=None):
        t_s, *last = self.keys[-1]
        given = (place_m, buttons, turn)
        self.keys.append(
            (t_s + duration_s, *(old if new is None else new for old, new in zip(last, given, strict=True)))
        )
        return self

    def click(self):
        return self.then(0.2, buttons=GRIP).then(0.1, buttons=0)

    def run(self):
        t_s, places_m, buttons, turns = map(np.array, zip(*self.then(0.5).keys, strict=True))
        hand = Replay(Motion(t_s, places_m, buttons.astype(np.uint8), turns.astype(float)))
        stepper = Stepper(*self.overrides, name=self.name, device=hand)
        rows = stepper.run(t_s[-1])
        return rows, score_rows(rows, stepper.rig.header("virtual time"))


@pytest.mark.parametrize("axes", ["xyz", "xy", "z"])
@pytest.mark.parametrize("name", SCORED)
def test_the_simulated_operator_finishes_each_variant_or_it_is_refused(name, axes):
    if len(axes) < TASKS[name].least_axes:
        with pytest.raises(InputError, match=f"{name} needs 2 axes"):
            done_by_operator(name, f"task.axes={axes}")
        return
    rows, scores, rig = done_by_operator(name, f"task.axes={axes}")
    assert scores["finished"] and scores["errors"] <= 1
    assert not [event for event in rig.take_events() if event.kind == "fault"]
    assert rows["t_s"][-1] - rows["t_s"][rows["view_task_phase"] == DONE][0] < 1  # It ended by itself.
    unused = [axis not in axes for axis in "xyz"]
    assert np.ptp(vector(rows, "slave_*_m"), axis=0)[unused].max(initial=0) < 0.001
    assert scenario(name=name).control.scheme == "model-mediated" and instructions(rig.task.section)


@pytest.mark.parametrize("name", SCORED)
def test_a_seed_fixes_the_layout_and_others_vary_it(name):
    def layout(seed):
        task = Rig(scenario(f"seed={seed}", name=name)).task
        return repr((task.waypoints_m.tolist(), task.trainer_shapes(PlainState(task.initial_state()))))

    assert layout(1) == layout(1) and len({layout(seed) for seed in range(1, 5)}) > 1


@pytest.mark.parametrize("name", SCORED)
def test_clicking_without_moving_finishes_nothing(name):
    script = Script(name, "task.tracking.length_s=4")
    for _ in range(15):
        script.click()
    assert not script.run()[1]["finished"]


def test_a_task_that_the_arm_cannot_reach_is_refused():
    with pytest.raises(InputError, match="too large"):
        Rig(scenario("robot.workspace_mm=50,50,50", name="pointing"))


def test_a_device_gets_the_variant_for_its_axes_and_no_stiffness_that_it_cannot_render(monkeypatch):
    class Paddle(Device):
        limits, identity = Limits(stiffness_n_m=50), {"slave_axes": ["-z"]}

        def read(self, t_s):
            return Sample((0, 0, 0), (0, 0, 0))

    monkeypatch.setattr("console.engine.rig.open_master", lambda *_: Paddle())
    assert Rig(scenario(name="pointing")).header("")["scenario"]["task"]["axes"] == "z"
    with pytest.raises(InputError, match="needs 900 N/m, and the device can render 500 N/m"):
        Rig(scenario(name="palpation"))


@pytest.mark.parametrize("stiffness_n_m", [500, 8000])
def test_a_mujoco_contact_is_a_spring_with_coulomb_friction(stiffness_n_m):
    rows = simulated(f"task.stiffness_n_m={stiffness_n_m}", "task.friction=0.1", "duration_s=6", name="surface")
    depth_m = np.maximum(rows["slave_z_m"][0] - 0.04 - rows["slave_z_m"], 0)
    assert_allclose(rows["contact_z_n"], stiffness_n_m * depth_m, atol=0.5, rtol=0.02)
    sliding = rows[(rows["task_progress"] > 0.2) & (rows["task_progress"] < 0.4)]
    assert_allclose(np.hypot(sliding["contact_x_n"], sliding["contact_y_n"]) / sliding["contact_z_n"], 0.1, rtol=0.01)


def test_the_operator_sees_the_task_only_after_the_feedback_delay():
    rows, _, _ = done_by_operator("peg-transfer", "link.round_trip_ms=600", "view.delay_ms=100")
    for name in ("phase", "held", "block1_y_m"):
        assert_allclose(
            rows[f"view_task_{name}"][1400:], rows[f"task_{name}"][1000:-400], atol=5e-4 if "_m" in name else 1
        )
        changed = [np.flatnonzero(np.diff(rows[f"{whose}_held"]))[0] for whose in ("task", "view_task")]
        assert changed[1] - changed[0] == pytest.approx(400, abs=2)


def test_pointing_scores_the_ends_that_were_scripted():
    script = Script("pointing", "task.pointing.targets=9", "task.pointing.distance_mm=100", "task.pointing.width_mm=5")
    targets_m, over_mm = script.task.waypoints_m, np.array([0, -2, 1, 0, 3, -1, 2, -3, 0, 1])
    assert_allclose(np.linalg.norm(np.diff(targets_m, axis=0), axis=1), 0.1)
    for last_m, target_m, mm in zip(np.roll(targets_m, 1, axis=0), targets_m, over_mm, strict=True):
        script.then(0.7, target_m + (target_m - last_m) * mm / 100).then(0.25).click()
    _, scores = script.run()
    assert (scores["finished"], scores["errors"], scores["time_s"]) == (True, 2, pytest.approx(9 * 1.25, abs=0.01))
    assert scores["effective_width_mm"] == pytest.approx(4.133 * over_mm[1:].std(ddof=1), rel=0.02)
    assert scores["throughput_bit_s"] == pytest.approx(np.log2(100 / scores["effective_width_mm"] + 1) / 1.25, rel=0.01)
    assert (scores["movements"], scores["waits"]) == (9, 8)


def test_skipping_part_of_the_line_does_not_finish_it():
    script = Script("surface", "task.stiffness_n_m=1000", "task.modelled_stiffness_n_m=1000")
    (start_m, end_m), down_m = script.task.line_m, np.array([0, 0, -0.008])
    script.then(1, start_m - down_m).then(1, start_m + down_m).then(0.6).then(1, 0.7 * start_m + 0.3 * end_m + down_m)
    script.then(0.5, (start_m + end_m) / 2 - down_m).then(0.5, 0.3 * start_m + 0.7 * end_m + down_m)
    _, scores = script.then(1, 1.1 * end_m - 0.1 * start_m + down_m).run()
    assert not scores["finished"] and scores["errors"] >= 1 and 30 <= scores["progress_percent"] < 50


@pytest.mark.parametrize("scheme", ["model-mediated", "tdpa"])
def test_a_ring_dragged_straight_stays_on_the_wire_and_rushing_saves_no_errors(scheme):
    errors = []
    for duration_s in (1.5, 6):
        script = Script("ring-on-wire", f"control.scheme={scheme}")
        rows, scores = (
            script.then(0.3, script.task.frame.at(0, 0, 0.015))
            .then(duration_s, script.task.frame.at(0.17, 0, 0.015))
            .then(3)
            .run()
        )
        assert rows["off_target_m"].max() < script.task.inner_radius_m and not rows["task_step"].any()
        assert scores["peak_force_n"] < 30 and scores["contacts"] >= 1
        errors.append(scores["errors"])
    assert min(errors) >= 160 / 20 - 1


def test_a_ring_that_bounces_through_the_bends_pays_for_the_gaps_too():
    script = Script("ring-on-wire")
    _, scores = script.then(0.3).then(1.5, script.task.waypoints_m[-1]).then(1).run()
    assert scores["errors"] >= 5


# The passive schemes feel soft under delay, so the hand goes further for the same force.
@pytest.mark.parametrize(("scheme", "radius_m"), [("model-mediated", 0.011), ("wave", 0.025), ("tdpa", 0.025)])
def test_the_wire_pushes_the_hand_back_towards_it_all_the_way_round(scheme, radius_m):
    script = Script("ring-on-wire", "task.wire.bends=0", f"control.scheme={scheme}", "link.round_trip_ms=200")
    angles_rad = np.linspace(0, 2 * np.pi, 25)
    script.then(1, script.task.frame.at(0.03, 0, 0))
    for angle_rad in angles_rad:
        script.then(
            0.3 if angle_rad else 2,
            script.task.frame.at(0.03, radius_m * np.sin(angle_rad), radius_m * np.cos(angle_rad)),
        )
    rows = during(script.run()[0], 3.5)
    inward = script.task.frame.at(0.03) - vector(rows, "slave_*_m")
    for force in ("felt_*_n", "contact_*_n"):
        cosines = (vector(rows, force) * inward).sum(axis=1) / size(rows, force) / np.linalg.norm(inward, axis=1)
        assert size(rows, force).min() > 1 and cosines.min() > 0.85
    assert_allclose(np.linalg.norm(inward, axis=1), 0.0065, atol=0.001)


def test_the_ring_follows_the_tangent_unless_the_hand_turns_it():
    rows, _, _ = done_by_operator("ring-on-wire")
    assert 2 * np.degrees(np.arccos(rows["task_ring_qw"].min())) > 30 and not size(rows, "contact_*_n").any()
    leaning = (np.cos(0.4), np.sin(0.4), 0, 0)
    for turn, touches in (((1, 0, 0, 0), False), (leaning, True)):
        script = Script("ring-on-wire", "task.wire.bends=0")
        rows, _ = script.then(0.1, turn=turn).then(1, script.task.frame.at(0.03, 0.004)).run()
        assert (size(rows, "contact_*_n")[-1] > 0.5) == (size(rows, "felt_*_n")[-1] > 0.5) == touches


def lifted_ring(script):
    task = script.task
    rim_m, up_m = task.starts_m[0] + task.ring_radius_m * task.frame.along + 0.004 * task.frame.up, 0.04 * task.frame.up
    script.then(1, rim_m + up_m).then(1, rim_m).then(0.3, buttons=GRIP).then(0.2)
    return rim_m, up_m


def test_a_dropped_ring_falls_to_the_board_and_is_not_placed():
    script = Script("peg-transfer", "task.pegs.blocks=1")
    rim_m, up_m = lifted_ring(script)
    rows, scores = (
        script.then(1, rim_m + up_m).then(1, rim_m + up_m + np.array([0.03, 0, 0])).then(0.2, buttons=0).run()
    )
    assert (scores["finished"], scores["drops"], scores["collisions"], scores["placed"]) == (False, 1, 0, 0)
    height_m = rows["task_block1_z_m"][np.flatnonzero(rows["task_held"])[-1] :] - script.task.starts_m[0, 2]
    assert height_m[0] - height_m[80] == pytest.approx(9.81 * 0.08**2 / 2, rel=0.06) and abs(height_m[-1]) < 2e-4


@pytest.mark.parametrize(("scheme", "push_m"), [("model-mediated", (0, 0.009, -0.004)), ("wave", (0, 0.025, -0.02))])
def test_a_held_ring_is_felt_against_its_peg_and_the_board_at_once(scheme, push_m):
    script = Script("peg-transfer", "task.pegs.blocks=1", f"control.scheme={scheme}", "link.round_trip_ms=200")
    rim_m, _ = lifted_ring(script)
    rows, scores = script.then(1).then(1.5, rim_m + push_m).then(2).run()
    for force in ("felt", "contact"):
        assert -12 < rows[f"{force}_y_n"][-1] < -2 and 2 < rows[f"{force}_z_n"][-1] < 12
    assert scores["collisions"] >= 1 and scores["peak_force_n"] < 20 and rows["task_held"][-1] == 1


def test_nothing_at_the_master_depends_on_the_lump_until_it_has_been_pressed():
    runs = []
    for empty in (0, 100):
        script = Script(
            "palpation", "task.palpation.rounds=1", f"task.palpation.empty_percent={empty}", "link.round_trip_ms=400"
        )
        lump_m = script.task._lumps_m[0]
        runs.append(
            script.then(1, lump_m + np.array([0, 0, 0.01]))
            .then(0.5, lump_m - np.array([0, 0, 0.01]))
            .then(1)
            .click()
            .then(0.3)
            .run()
        )
    (lump, hit), (empty, alarm) = runs
    known = lump["t_s"] < lump["t_s"][lump["contact_z_n"] > 0][0] + 0.2
    for name in (n for n in lump.dtype.names if n.startswith(("ghost", "model", "predicted", "felt", "view"))):
        assert (lump[name][known] == empty[name][known]).all(), name
    assert lump["felt_z_n"][2400] == pytest.approx(9, rel=0.08) and empty["felt_z_n"][2400] == pytest.approx(
        3, rel=0.08
    )
    assert (hit["hits"], hit["errors"], alarm["false_alarms"], alarm["errors"]) == (1, 0, 1, 1)
    assert hit["location_error_mm"] < 1 and lump["task_phase"][0] == WAITING and RUNNING in lump["task_phase"]


def test_choosing_each_sample_is_right_exactly_once():
    answers = []
    for presses in (2, 3):
        script = Script("stiffness")
        for _ in range(presses):
            script.then(0.5, script.task.top_m + np.array([0, 0, 0.01])).then(
                0.5, script.task.top_m - np.array([0, 0, 0.01])
            ).then(0.5)
        rows, scores = script.click().run()
        answers.append((scores["correct"], round(float(rows["contact_z_n"][-1]) * 100, -1)))
    assert [correct for correct, _ in sorted(answers, key=lambda answer: answer[1])] == [False, True]


def test_moving_and_waiting_appears_with_delay_and_the_ghost_removes_it():
    def run(round_trip_ms, display):
        return done_by_operator("ring-on-wire", f"link.round_trip_ms={round_trip_ms}", f"prediction.display={display}")[
            1
        ]

    none, one, two, ghost = run(0, "none"), run(1000, "none"), run(2000, "none"), run(2000, "twin")
    assert none["waits"] == ghost["waits"] == 0 and min(one["waits"], two["waits"]) >= 3
    assert two["time_s"] - one["time_s"] == pytest.approx(two["waits"] * 1.0, rel=0.3)
    assert ghost["time_s"] == pytest.approx(none["time_s"], rel=0.1)


def test_a_quick_tap_never_gets_the_stiffness_of_the_press_before():
    script = Script("palpation", "task.palpation.empty_percent=0", "link.round_trip_ms=400")
    lump_m, plain_m, up_m = script.task._lumps_m[0], script.task.frame.at(0.06, -0.025, 0.04), np.array([0, 0, 0.012])
    script.then(1, lump_m + up_m).then(0.15, lump_m - up_m).then(0.15).then(0.15, lump_m + up_m)
    rows, _ = script.then(0.15, plain_m + up_m).then(0.1, plain_m - up_m).then(0.1, plain_m + up_m).run()
    assert rows["stiffness_z_n_m"].max() > 600 and 3 < during(rows, 1.55)["felt_z_n"].max() < 4


def test_a_hand_that_outruns_the_ring_but_keeps_to_the_wire_feels_nothing():
    script = Script("ring-on-wire")
    for point_m in script.task.waypoints_m[1:]:
        script.then(0.015, point_m)
    rows, scores = script.then(2).run()
    assert scores["errors"] > 0 and not size(rows, "device_*_n").any()


def test_nudging_from_the_centre_does_not_get_round_the_ring():
    script = Script("pointing")
    centre_m = script.task.frame.origin_m
    script.then(1, script.task.waypoints_m[0]).click()
    for target_m in script.task.waypoints_m[1:]:
        script.then(0.3, centre_m + 0.4 * (target_m - centre_m)).click()
    assert not script.run()[1]["finished"]


@pytest.mark.parametrize(
    ("name", "override", "cause"),
    [
        ("pointing", "task.pointing.distance_mm=25", "half of distance_mm"),
        ("tracking", "task.tracking.size_mm=10", "hardly move"),
        ("tracking", "duration_s=10", "does not fit"),
        ("surface", "task.line.force_n=2.5", "without pressing"),
        ("surface", "task.line.force_n=30", "limit of 20 N"),
    ],
)
def test_a_task_that_is_empty_or_impossible_is_refused(name, override, cause):
    with pytest.raises(InputError, match=cause):
        Rig(scenario(override, name=name))


WEAK_OR_STRONG = [
    ("safety.force_scale=0",),
    ("safety.force_scale=0.1", "master.scale=0.1"),
    ("safety.force_scale=2", "master.scale=2"),
    ("safety.force_scale=1", "safety.max_force_n=2"),
]


@pytest.mark.parametrize("overrides", WEAK_OR_STRONG, ids=" ".join)
@pytest.mark.parametrize("name", ["surface", "palpation", "stiffness"])
def test_the_simulated_operator_finishes_whatever_the_handle_gives(name, overrides):
    plain = ("task.axes=yz", "task.samples.difference_percent=100", "seed=2")  # Judged right at force scale 1.
    rows, scores, rig = done_by_operator(name, *plain, *overrides)
    assert (scores["finished"], scores["errors"]) == (True, 0)
    assert not [event for event in rig.take_events() if event.kind == "fault"]
    if name == "surface":
        assert rows["contact_z_n"][rows["task_phase"] == RUNNING].mean() == pytest.approx(8, abs=0.5)
