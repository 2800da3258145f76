import csv
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from console.core.errors import InputError
from console.engine.simulate import simulate
from console.files.documents import read_document
from console.settings.model import Scenario
from console.trials.metrics import metrics
from console.trials.scores import score
from console.workflows.readiness import Verdict, folder_check
from console.workflows.training.course import Course
from console.workflows.training.course_library import CourseLibrary
from console.workflows.training.progress import check_criterion, level_progress, scenario_for
from console.workflows.training.report import export
from console.workflows.training.store import DATABASE, TrainingStore
from resources import bundled
from tests.console.workflows.training.support import attempt, level
from tests.support import replaying, scenario

BUNDLED = bundled("courses")["working-under-delay"]


def test_runs_begun_before_a_crash_are_recovered_from_a_moved_folder(store, ann, tmp_path):
    short = level(task={"name": "pointing", "pointing": {"targets": 3}}, timeout_s=60)
    condition = level_progress(short, []).next
    settings = scenario_for(short, condition, Scenario(), 1)
    whole, cut = (store.recording(store.begin(ann, "c", short, condition, settings)) for _ in range(2))
    simulate(settings, whole)
    cut.write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    with closing(TrainingStore(shutil.copytree(store.folder, tmp_path / "elsewhere"))) as moved:
        shutil.rmtree(store.folder / "recordings")
        for run in moved.unsettled():
            moved.settle(run, metrics(moved.recording(run)))
        found = [(run.ending, run.counted, run.simulated) for run in moved.runs("c")]
        assert (found, moved.unsettled()) == ([("finished", True, True), ("interrupted", False, True)], [])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("PRAGMA user_version = 99", "newer Farhand"),
        ("PRAGMA application_id = 1", "not a Farhand"),
        ("", "not a database"),
    ],
)
def test_a_database_that_is_not_ours_to_read_is_refused_untouched(store, damage, cause):
    path = store.folder / DATABASE
    with closing(sqlite3.connect(path)) as other:
        other.execute(damage)
    before = path.read_bytes() if damage else b"Name,Time\n" * 50
    path.write_bytes(before)
    with pytest.raises(InputError, match=cause):
        TrainingStore(store.folder)
    assert path.read_bytes() == before


def test_names_are_distinct_and_runs_are_never_left_without_a_trainee(store, ann):
    run = attempt(store, ann, level())
    for action in (
        lambda: store.add_trainee(" aNN "),
        lambda: store.remove_trainee(ann),
        lambda: store.move(run.id, 9),
    ):
        with pytest.raises(InputError):
            action()
    assert ([trainee.name for trainee in store.trainees()], store.runs("c")) == (["Ann"], [run])


@pytest.mark.filterwarnings("error:Glyph")
def test_reports_keep_text_as_text_and_mark_simulated_runs(store, tmp_path):
    # Ⓐ is not in matplotlib's usual font, but in another that comes with it.
    odd, course = "=<b>Zoë</b>Ⓐ'); $\\x{$", Course(levels=[level(title="<i>$\\x{$Ⓐ")])
    name, trainee = CourseLibrary(store.folder).add(course), store.add_trainee(odd)
    for time_s in (30.0, 20.0):
        attempt(store, trainee, course.levels[0], name, time_s=time_s, sparc=-1.5)
    attempt(store, trainee, course.levels[0], name, console=Scenario(), finished=False)
    for whose in (trainee, None):
        page = export(store.folder, name, whose, tmp_path / "r.html", lambda share: None).read_text("utf-8")
        assert [text in page for text in ("<b>", "<i>", "(simulated)", "<img", "&gt; 10.0")] == [0, 0, 1, 1, 1]
    with export(store.folder, name, None, tmp_path / "r.csv", lambda share: None).open(encoding="utf-8-sig") as file:
        rows = [[row[key] for key in ("trainee", "time_s", "sparc", "simulated")] for row in csv.DictReader(file)]
    assert rows[1:] == [[f"'{odd}", "20.0", "-1.5", "false"], [f"'{odd}", "10.0", "1.5", "true"]]


def test_the_bundled_course_is_copied_whole_and_reads_as_notepad_saves_it(store, tmp_path):
    course = CourseLibrary(store.folder).load(BUNDLED.stem)
    (tmp_path / "c.toml").write_text(BUNDLED.read_text("utf-8"), "utf-16", newline="\r\n")
    assert read_document(Course, tmp_path / "c.toml") == course
    assert all(scenario_for(each, level_progress(each, []).next, Scenario(), 1).end_when_done for each in course.levels)


def test_dragging_the_ring_straight_to_the_end_passes_no_bundled_level(tmp_path):
    wires = [each for each in read_document(Course, BUNDLED).levels if each.judged and each.task.name == "ring-on-wire"]
    hand = scenario(*replaying(tmp_path, (0, 0, 0, 0), (0.3, 0, 0, 0), (0.35, 0, 0.17, 0), (3, 0, 0.17, 0)))
    simulate(scenario_for(wires[0], level_progress(wires[0], []).next, hand, 1), tmp_path / "t.mcap")
    scores = score(tmp_path / "t.mcap")
    assert scores["finished"] and not any(
        all(term.met for term in check_criterion(each.criterion, scores)) for each in wires
    )


def test_a_hand_written_course_has_its_defaults_written_out_once(store):
    library, path = CourseLibrary(store.folder), store.folder / "courses/own.toml"
    path.write_text(text := '[[levels]]  # Mine\ntask.name = "ring-on-wire"\n')
    course = library.load("own")
    for _ in range(2):
        library.pin("own")
    assert (library.load("own"), path.with_suffix(".toml.bak").read_text()) == (course, text)
    assert "clearance_mm = 6" in path.read_text() and len(library.names()) == 2


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_folder_is_read_and_refuses_every_change(store, ann):
    run, name = attempt(store, ann, level()), CourseLibrary(store.folder).names()[0]
    course, user = CourseLibrary(store.folder).load(name), os.geteuid()
    with tempfile.TemporaryDirectory() as parent:
        folder = shutil.copytree(store.folder, Path(parent, "class"))
        for path in (Path(parent), *Path(parent).rglob("*")):
            path.chmod(0o555)
        os.seteuid(user or 65534)  # Permissions do not bind root.
        try:
            with closing(TrainingStore(folder)) as kept:
                assert (kept.runs("c"), CourseLibrary(folder).load(name)) == ([run], course)
                assert folder_check(folder).verdict == Verdict.NOT_READY
                for change in (lambda: kept.add_trainee("Bo"), lambda: CourseLibrary(folder).save(name, course)):
                    with pytest.raises(InputError, match=r"readonly|denied"):
                        change()
        finally:
            os.seteuid(user)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2\nnovelty = 1", "newer Farhand"),
        ("errors = 3", "errors = -1", "level 10: criterion.errors"),
        ("most_attempts = 80", "most_attempts = 12", "level 10: passing takes at least 13"),
        ("time_s = 45", 'time_s = 45, score = "drops"', "level 6: no pointing score 'drops'"),
        ('"palpation"', '"free"', "level 4: .* no finish"),
        ("Baseline: palpation", "Baseline: pointing", "two levels"),
    ],
)
def test_a_bad_course_is_refused_with_its_level(tmp_path, old, new, cause):
    (tmp_path / "c.toml").write_text(BUNDLED.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=cause):
        read_document(Course, tmp_path / "c.toml")


@given(st.data(), st.sampled_from(["[]", "[1]", "{}", "nan", "-1", "1e308", '""', "true", "1979-05-27"]))
def test_any_value_anywhere_gives_a_course_or_a_message(tmp_path_factory, data, value):
    lines = BUNDLED.read_text("utf-8").splitlines()
    index = data.draw(st.sampled_from([i for i, line in enumerate(lines) if " = " in line]))
    lines[index] = f"{lines[index].partition(' = ')[0]} = {value}"
    (path := tmp_path_factory.getbasetemp() / "any.toml").write_text("\n".join(lines), "utf-8")
    with suppress(InputError):
        assert all(level_progress(each, []).next.round_trip_ms >= 0 for each in read_document(Course, path).levels)


def test_the_folder_check_sees_a_missing_folder_and_a_lack_of_room(tmp_path):
    assert folder_check(tmp_path).verdict < Verdict.NOT_READY
    assert {folder_check(tmp_path / "gone").verdict, folder_check(tmp_path, 1e12).verdict} == {Verdict.NOT_READY}
