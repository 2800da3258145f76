"""A file of each format as Farhand 0.1.0 (commit 215d0aa) wrote it. `expected` has what that release made of them.

The recordings are of the simulated operator. The training folder has the bundled course, with made-up scores and no
recordings. A study and an unfinished sweep are in workflows/test_stored_workflows.py.
"""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from console.core.errors import InputError
from console.core.fields import panel_of
from console.core.former_defaults import as_stored
from console.engine.devices import calibrated
from console.files.documents import read_document, read_values, write_values
from console.settings import scenario as scenarios
from console.settings.device import DeviceSettings
from console.settings.model import Scenario
from console.settings.prediction import PredictionSettings
from console.settings.preferences import Preferences
from console.settings.view import Viewpoint
from console.trials.export import export
from console.trials.metrics import metrics
from console.trials.recording import Recording, input_notes
from console.trials.scores import score
from console.workflows.bench import report as bench_report
from console.workflows.bench.limits import PassLimits
from console.workflows.bench.results import read_results
from console.workflows.review.bookmarks import read_bookmarks
from console.workflows.review.rerun import rerun
from console.workflows.study import protocol_files
from console.workflows.study.export import write_plan
from console.workflows.study.schedule import Design
from console.workflows.sweep import grid, runner
from console.workflows.sweep import store as sweep_store
from console.workflows.sweep.combinations import planned
from console.workflows.training import course, curves, progress
from console.workflows.training.classroom import Classroom
from console.workflows.training.course_library import CourseLibrary
from console.workflows.training.store import DATABASE, SCHEMA_VERSION, TrainingStore
from drivers.emulators.handle import Handle
from drivers.emulators.lockstep import LockstepPort
from drivers.emulators.serial_device import SerialEmulator
from drivers.serial_device import SerialDevice
from tests.console.workflows.training.support import BY_HAND, attempt
from tests.drivers.wires import connect

COURSE = "working-under-delay"


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored/formats-0.1.0.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def read_json(path):
    return json.loads(Path(path).read_text("utf-8"))


def read_csv(path):
    def value(text):
        try:
            return float(text)
        except ValueError:
            return text

    with open(path, encoding="utf-8-sig") as file:
        return [{name: value(text) for name, text in row.items()} for row in csv.DictReader(file)]


def assert_holds(found, expected, place=""):
    """Later releases may add keys, but may not lose or change any."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{place}{key} has gone"
            assert_holds(found[key], value, f"{place}{key}.")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{place}{index}.")
    else:
        assert found == (pytest.approx(expected, rel=1e-6, nan_ok=True) if type(expected) is float else expected), place


def test_a_scenario_opens_with_every_value():
    assert_holds(scenarios.load("scenario.toml").model_dump(mode="json"), read_json("expected/scenario.json"))


def test_each_default_is_as_it_was_or_declares_what_it_was_formerly():
    first = Scenario.model_validate(as_stored(Scenario, {}))
    assert_holds(first.model_dump(mode="json"), read_json("expected/defaults.json"))


def test_the_remembered_settings_and_layout_come_back(home):
    (home / "config").mkdir()
    shutil.copy("console.json", home / "config")
    remembered = Preferences()
    assert remembered.news == []
    assert_holds(remembered.scenario.model_dump(mode="json"), read_json("expected/scenario.json"))
    assert_holds(remembered.layout.model_dump(), read_json("console.json")["layout"])


@pytest.mark.parametrize("task", ["surface", "ring-on-wire"])
def test_a_recording_has_the_same_metrics_and_scores(task):
    expected = read_json(f"expected/{task}.json")
    assert expected["scores"]["finished"]
    assert_holds(metrics(Path(f"{task}.mcap")), expected)
    assert_holds(score(Path(f"{task}.mcap")), expected["scores"])


def test_a_recording_exports_the_same_columns_and_values():
    export(Path("ring-on-wire.mcap"), Path("ticks.csv"))
    assert_holds(read_csv("ticks.csv")[::250], read_csv("expected/ring-on-wire.csv"))


def test_a_recording_is_run_again_with_the_rigid_tool_that_it_had():
    again = rerun(Path("ring-on-wire.mcap"), {"link.round_trip_ms": 100}, Path("again.mcap"))
    assert Recording(again).header["scenario"]["robot"]["breakaway_mm"] == 0
    assert score(again)["path_mm"] > 0


def test_bookmarks_open():
    marks = read_bookmarks(Path("surface.mcap"))
    assert [(mark.t_s, mark.text) for mark in marks] == [(0.5, "first touch, 3 µm"), (1.25, "")]


def test_a_protocol_gives_the_same_plan():
    write_plan(Design(protocol_files.load("protocol.toml")), Path("plan.csv"))
    assert_holds(read_csv("plan.csv"), read_csv("expected/plan.csv"))


@pytest.mark.parametrize("scores_version", [1, 99])
def test_a_finished_sweep_writes_the_same_table_whatever_todays_scores_version(stored, monkeypatch, scores_version):
    monkeypatch.setattr(sweep_store, "SCORES_VERSION", scores_version)
    monkeypatch.setattr("console.workflows.sweep.report.write", lambda found, path: None)  # Drawing is slow.
    assert runner.run(planned(grid.read("sweep")), stored / "sweep").runs == 0
    expected = read_csv("expected/runs.csv")
    (timed_out,) = (row for row in expected if row["outcome"] == "timed out")
    timed_out |= {"task_clock_s": timed_out["time_s"], "time_s": 60.0}  # A time-out now stands at its limit.
    assert_holds(read_csv("sweep/runs.csv"), expected)
    assert read_json("sweep/sweep.json")["identity"]["scores version"] == "1"


def test_weights_give_the_same_evaluation():
    from console.cli.main import app

    choices = ["--predictor", "ar=ar.safetensors", "--predictor", "kalman", "--horizons-ms", "100,200"]
    app(["evaluate", "motion.csv", *choices, "-o", "again.json"], standalone_mode=False)
    expected = read_json("evaluation.json")
    for name, figures in expected["predictors"].items():
        expected["predictors"][name] = {key: value for key, value in figures.items() if not key.startswith("us_per_")}
    del expected["farhand"], expected["data"]["files"][0]["name"]  # That has the name of its folder.
    assert_holds(read_json("again.json"), expected)


def test_bench_results_and_pass_limits_give_the_same_verdict():
    results = read_results(Path("bench"))
    limits = read_document(PassLimits, Path("limits.toml"))
    expected = read_json("bench/results.json")
    assert expected["verdict"] == "FAIL: 1 problem"
    assert_holds(results.judged(limits).model_dump(mode="json"), expected)
    bench_report.write(Path("bench.html"), results, limits, results)
    assert expected["verdict"] in Path("bench.html").read_text("utf-8")


def test_a_profile_is_found_by_its_serial_number_and_used(monkeypatch):
    monkeypatch.setenv("FARHAND_PROFILES", "profiles")
    device = calibrated(SerialDevice(LockstepPort(SerialEmulator(Handle()))), DeviceSettings(driver="serial"))
    (path,) = Path("profiles").glob("serial_*")
    assert_holds(device.identity["profile"], read_values(path))
    assert (device.limits.force_n, list(device.identity["slave_axes"])) == (2.5, ["z", "-x", "y"])


def test_a_clipped_simplefoc_profile_is_used_with_no_more_force_than_an_uncalibrated_device_gets(stored, monkeypatch):
    monkeypatch.setenv("FARHAND_PROFILES", "profiles")
    path = stored / "profiles/knob.toml"
    path.write_text(path.read_text().replace("stiffness_n_m = 200.0", "stiffness_n_m = 900.0"))
    assert read_values(path)["limits"]["stiffness_n_m"] == 900
    driver, _ = connect("simplefoc", ticks=1, library="2.3", resistance_ohm=10)
    device = calibrated(
        driver, DeviceSettings(driver="simplefoc", profile=path, simplefoc={"torque_per_target_nm": 0.03})
    )
    assert_holds(device.identity["profile"]["axes"], [{"zero_mm": 1.0, "scale": -2.0, "force_constant": -1.0}])
    assert (device.limits.force_n, device.limits.stiffness_n_m) == (1.5, 200)
    header = Recording(Path("surface.mcap")).header | {"device": device.identity}
    assert "knob.toml: An earlier Farhand clipped" in input_notes(header)[0]


def test_both_ends_of_the_serial_protocol_send_the_same_bytes():
    transcript = read_json("serial.json")
    emulator = SerialEmulator(Handle(), orientation=True)
    answer = emulator.receive
    exchanges = []

    def overheard(t_s, data):
        reply = answer(t_s, data)
        if data:
            exchanges.append({"t_s": t_s, "host": data.hex(), "device": reply.hex()})
        return reply

    emulator.receive = overheard
    port = LockstepPort(emulator)
    with closing(SerialDevice(port)) as device:
        for step in transcript["steps"]:
            sample = device.read(port.now_s())
            assert (sample and list(sample.position_m)) == step["position_m"]
            device.write(port.now_s(), tuple(step["force_n"]), step["armed"])
            port.wait()
    assert exchanges == transcript["exchanges"]


@pytest.fixture
def store(stored):
    with closing(TrainingStore(stored / "training")) as opened:
        yield opened
    course.rules_key.cache_clear()  # They may have met a patched default.
    progress._has_rules.cache_clear()


def levels(store):
    return CourseLibrary(store.folder).load(COURSE).levels


def standings(store):
    room = Classroom(CourseLibrary(store.folder).load(COURSE), store.trainees(), store.runs(COURSE))
    return {
        track.name: [
            [at.level.title, at.status, at.attempts, at.in_a_row, at.more, list(at.next), at.passed_in]
            for at in track.progress
        ]
        for track in room.histories()
    }


def next_scenario(store, level, name=COURSE):
    return progress.scenario_for(
        level, progress.level_progress(level, []).next, BY_HAND, 1, store.course_settings(name)
    )


def execute(store, query, *values):
    with closing(sqlite3.connect(store.folder / DATABASE)) as database, database:
        return database.execute(query, values).fetchall()


def test_a_training_folder_has_the_same_progress_and_is_left_as_it_is_until_a_run(store):
    before = (store.folder / DATABASE).read_bytes()
    assert standings(store) == read_json("expected/progress.json")
    assert (store.folder / DATABASE).read_bytes() == before
    assert execute(store, "PRAGMA user_version") == [(1,)]


def test_the_migration_keeps_every_run_and_what_each_level_runs_with(store):
    rows = execute(store, "SELECT * FROM runs")
    found = {level.title: next_scenario(store, level).model_dump(mode="json") for level in levels(store)}
    expected = read_json("expected/levels.json")
    for scenario in expected.values():
        del scenario["duration_s"]  # The time-out now runs on the task's clock.
    assert_holds(found, expected)
    assert execute(store, "PRAGMA user_version") == [(SCHEMA_VERSION,)]
    assert execute(store, "SELECT * FROM runs") == rows
    assert standings(store) == read_json("expected/progress.json")


def test_a_learning_curve_carries_on_unbroken(store):
    level = next(level for level in levels(store) if level.title == "Pointing into delay")
    ann = store.trainees()[0].id
    run = attempt(store, ann, level, COURSE)
    runs = [each for each in store.runs(COURSE) if (each.trainee, each.level) == (ann, level.id)]
    assert run.rules != runs[0].rules  # It has keys that came later.
    assert [len(stretch) for stretch in curves.curve(runs, "time_s")] == [6]


def test_an_old_course_keeps_a_former_default_while_a_new_one_takes_todays(store, monkeypatch):
    today = PredictionSettings().command
    monkeypatch.setitem(panel_of(PredictionSettings.model_fields["command"]), "formerly", "linear")
    level = levels(store)[0]
    assert next_scenario(store, level).prediction.command == "linear" != today
    assert next_scenario(store, level, "new").prediction.command == today


def test_a_course_keeps_the_defaults_of_its_first_run(store):
    level = levels(store)[0]
    next_scenario(store, level, "new")
    [(text,)] = execute(store, "SELECT settings_json FROM courses WHERE name = 'new'")
    then = scenarios.merged(
        json.loads(text), {"control.kp": 900, "view.delay_ms": 30, "control.removed_plug_in.gain": 1}
    )
    execute(store, "UPDATE courses SET settings_json = ? WHERE name = 'new'", json.dumps(then))
    scenario = next_scenario(store, level, "new")
    assert (scenario.control.kp, scenario.view.delay_ms) == (900, 30)


def test_progress_survives_a_levels_new_key_whose_default_is_not_what_it_ran_with(store, monkeypatch):
    monkeypatch.setitem(panel_of(Viewpoint.model_fields["clock"]), "formerly", False)
    path = store.folder / f"courses/{COURSE}.toml"
    assert not any(level.view.clock for level in levels(store))
    assert standings(store) == read_json("expected/progress.json")
    CourseLibrary(store.folder).pin(COURSE)
    values = read_values(path)
    assert values["levels"][0]["view"]["clock"] is False
    assert standings(store) == read_json("expected/progress.json")
    values["levels"][0]["view"]["clock"] = True  # Now it is another level, and its runs no longer count.
    write_values(values, path)
    assert standings(store)["Ann"][0][1:3] == ["not started", 0]


def test_a_training_folder_from_a_newer_release_is_refused(store):
    execute(store, f"PRAGMA user_version = {SCHEMA_VERSION + 1}")
    with pytest.raises(InputError, match="from a newer Farhand"):
        TrainingStore(store.folder)
