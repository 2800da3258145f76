"""A study, a training folder and a sweep as Farhand 0.1.0 stored them, with 1 s limits that ran from Start.

SIM01 timed out at 0.484 s on the task's clock, then never started; SIM02 is only enrolled. Ann passed Wire in 3 runs,
with made-up scores, and her simulated run of Pegs timed out at 0.535 s. The sweep lacks the last of its 4 runs.
"""

import csv
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from console.core.errors import InputError
from console.workflows.review.index import build_index
from console.workflows.review.indexed_recording import IndexedRecording
from console.workflows.study import progress, report
from console.workflows.study.dry_run import run_trials
from console.workflows.study.measures import measures
from console.workflows.study.methods import methods
from console.workflows.study.store import Study
from console.workflows.study.tables import tables
from console.workflows.study.verify import verify
from console.workflows.sweep import grid, results, runner, store
from console.workflows.sweep.combinations import planned
from console.workflows.training import curves, wording
from console.workflows.training.classroom import Classroom
from console.workflows.training.course_library import CourseLibrary
from console.workflows.training.report import export
from console.workflows.training.run_events import run_events
from console.workflows.training.store import TrainingStore


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / "stored/workflows-0.1.0.zip", tmp_path)
    return tmp_path


def test_a_stored_studys_time_out_stands_at_its_limit_and_a_trial_never_started_has_no_time(stored):
    study = Study(stored / "study", write=False)
    found = tables(study)
    assert [
        [row[name] for name in ("ending", "censored", "time_s", "task_clock_s", "analysed")] for row in found["trials"]
    ] == [["timed out", True, 1.0, 0.484, True], ["never started", False, None, None, False]]
    assert [[value for _, value in cell] for cell in next(measures(study.design(), found)).values.values()] == [[1], []]
    text = methods(study, found, False)
    assert "at most 1 s after the press of Start" in text and "as little as 0.5 s on the task's clock" in text
    assert "1 trial never started" in report.write(study.folder).read_text("utf-8")
    first, second = sorted(study.home("SIM01").glob("*.mcap"))
    ends = [
        [e.text for e in IndexedRecording(build_index(path, {}), {}).events if e.kind == "end"]
        for path in (first, second)
    ]
    assert ends == [["timed out"], ["never started"]]


def test_a_stored_study_resumes_verifies_and_takes_an_amendment(stored):
    with Study(stored / "study") as study:
        assert [study.state(person) for person in study.people.values()] == ["finished", "enrolled"]
        assert run_trials(study, None, 1, lambda share: None).trials == 2
        assert progress.next_step(study.design(), study.person("SIM02")) is None
        study.revise(study.protocol.model_copy(update={"participants": 4}), "more power")
        found = tables(study)
    assert found["history"][-1]["changed"] == "participants from 2 to 4"
    assert [row["task_clock_s"] for row in found["trials"] if row["censored"]] == [0.484, 1.0]
    assert verify(study.folder) == (4, [])


def test_a_stored_course_keeps_its_progress_and_its_bookmarks_and_no_time_out_looks_fast(stored):
    folder = stored / "training"
    (backup := folder / "courses/stored.toml.bak").write_text("# The trainer's own text.")
    CourseLibrary(folder).pin("stored")  # As the next run does, for the keys that have come since.
    assert backup.read_text() == "# The trainer's own text."
    with closing(TrainingStore(folder)) as runs:
        room = Classroom(CourseLibrary(folder).load("stored"), runs.trainees(), runs.runs("stored"))
    ann, simulated = room.histories()
    assert [(each.status, each.attempts) for each in ann.progress] == [("passed", 3), ("not started", 0)]
    assert [(each.status, each.attempts) for each in simulated.progress] == [("not started", 0), ("in progress", 1)]
    (run,) = simulated.runs
    assert (wording.score_of(run, "time_s"), curves.curve([run], "time_s")[0][0].value) == ("> 1.00", 1)
    # The clock started 0.999 - 0.535 s in, and the bookmarks are at 0.749 s and 0.9 s.
    marks = [(moment.when, moment.text) for moment in run_events(run, runs.recording(run))]
    assert marks == [("0.3 s", "Bookmark 1"), ("0.4 s", "overshoots")]
    assert "overshoots" in export(folder, "stored", None, stored / "r.html", lambda share: None).read_text("utf-8")
    with export(folder, "stored", None, stored / "r.csv", print).open(encoding="utf-8-sig") as file:
        *_, row = csv.DictReader(file)
    assert (row["time_s"], row["bookmarks"], row["bookmark_notes"]) == (
        "1.0",
        "2",
        "0.3 s: Bookmark 1; 0.4 s: overshoots",
    )


def test_a_stored_sweep_resumes_while_the_keys_that_came_since_are_left_alone(stored):
    folder = stored / "sweep"
    sweep = grid.read(folder)
    other = sweep.model_copy(update={"settings": sweep.settings | {"view.side_views": False}})
    with pytest.raises(InputError, match="differs from this one in its scenario"):
        runner.run(planned(other), folder)
    assert runner.run(planned(sweep), folder, grid.Options(workers=1)).runs == 1
    with store.claimed(store.as_begun(planned(sweep), folder), folder):  # Now that its files have the new keys too.
        rows = results.read(folder).rows
    assert [(row["outcome"], row["time_s"], row["task_clock_s"]) for row in rows] == [
        ("timed out", 1.0, 0.535),
        ("timed out", 1.0, 0.541),
        *[("never started", None, None)] * 2,
    ]


def test_a_stored_study_and_sweep_carry_on_with_the_rigid_tool_that_they_began_with(stored):
    design = Study(stored / "study", write=False).design()
    assert design.scenario(design.trials(2)[0]).robot.breakaway_mm == 0
    plan = planned(grid.read(stored / "sweep"))
    assert plan.scenario(4).robot.breakaway_mm > 0
    assert store.as_begun(plan, stored / "sweep").scenario(4).robot.breakaway_mm == 0


def test_a_sweep_resumes_with_the_default_that_it_began_with_unless_it_now_asks_for_another(tmp_path):
    sweep = grid.Sweep(settings={"duration_s": 1})
    earlier = planned(sweep.model_copy(update={"settings": sweep.settings | {"control.kp": 900}}))
    del earlier.fixed["control.kp"]  # As if 900 had been the default.
    with store.claimed(earlier, tmp_path):
        pass
    for _ in range(2):
        plan = store.as_begun(planned(sweep), tmp_path)
        with store.claimed(plan, tmp_path):
            assert plan.scenario(1).control.kp == 900
    for settings in ({"duration_s": 1, "control.kp": 1600}, {}):
        with pytest.raises(InputError, match="differs from this one in its scenario"):
            runner.run(planned(grid.Sweep(settings=settings)), tmp_path)


def test_an_unfinished_sweep_says_why_it_cannot_take_runs_that_are_scored_otherwise(stored, monkeypatch):
    folder = stored / "sweep"
    monkeypatch.setattr("console.trials.metrics.METRICS_VERSION", 99)
    with pytest.raises(InputError, match="its runs have metrics version 1 and this Farhand's would have 99"):
        runner.run(planned(grid.read(folder)), folder)
    assert [row["outcome"] for row in results.read(folder).rows][2:] == ["never started", "not run"]
