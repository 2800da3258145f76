import pytest

from console.core.errors import InputError
from console.engine.simulate import simulate
from console.trials.summary import SummaryTable
from console.workflows.review.bookmarks import Bookmark, change_bookmark
from console.workflows.review.catalogue import Filter, catalogue
from console.workflows.review.rerun import rerun
from console.workflows.study import registry, report, status
from console.workflows.study.conditions import conditions
from console.workflows.study.measures import measures
from console.workflows.study.methods import methods
from console.workflows.study.output_folders import dry_run_folder
from console.workflows.study.schedule import Design
from console.workflows.study.store import Study
from console.workflows.study.tables import tables
from tests.console.workflows.study.support import DELAY, GHOST, made_up, motor, protocol, sit, take_step
from tests.support import scenario

VIEW = {"name": "lag", "key": "view.delay_ms", "levels": [0, 150]}


def test_an_inherited_round_trip_is_shown_with_all_else_that_a_condition_runs_with():
    found = conditions(
        Design(protocol(factors=[VIEW], settings={"link.both": "delay 10ms loss 2%", "master.scale": 2}))
    )
    assert "Every condition inherits a 400 ms round trip from the scenario pointing" in found.inherited
    assert found.table == (
        ["Condition", "Round trip", "Extra view delay"],
        [["lag 0 ms one-way", "420 ms", "0 ms"], ["lag 150 ms one-way", "420 ms", "150 ms"]],
    )
    assert {("Loss", "2% each way"), ("master.scale", "2"), ("Ghost", "twin")} <= set(map(tuple, found.shared.rows))
    warmed = conditions(Design(protocol(warm_up=1)))
    assert "warm-up inherits" in warmed.inherited and [row[1] for row in warmed.table.rows] == [
        "0 ms",
        "100 ms",
        "400 ms",
    ]
    for chosen in (protocol(), protocol(factors=[VIEW], settings={"link.round_trip_ms": 400})):
        assert conditions(Design(chosen)).inherited == ""


def test_the_methods_give_a_labelled_factors_values_and_a_force_limit_only_to_a_motor(tmp_path):
    with Study.create(tmp_path, protocol(factors=[DELAY | {"labels": ["low", "high"]}])) as study:
        sit(study, "P1")
        text = methods(study, found := tables(study), False)
        assert "low round trip = 0 ms and high round trip = 100 ms" in text
        assert "The mouse gave no force feedback." in text and "force limit" not in text
        assert {row["device_force_limit_n"] for row in found["trials"]} == {None}
        study.enrol("P2")
        while take_step(study, "P2", console=motor()):
            pass
        text = methods(study, tables(study), False)
    assert "serial device's force limit was 2 N, its stiffness limit 200 N/m, and the force scale 0.1" in text


def test_a_trial_that_never_started_has_no_time_but_lowers_the_share_finished(tmp_path):
    def result(scenario, path):
        if "trial01" not in path.name:
            return made_up(scenario)
        return made_up(scenario, None, finished=False).model_copy(update={"ending": "never started"})

    with Study.create(tmp_path, protocol(factors=[], repetitions=4, outcomes=["time_s", "finished"])) as study:
        sit(study, "P1", result)
        assert [measure.means for measure in measures(study.design(), tables(study))] == [
            {"P1": {(): 5.0}},
            {"P1": {(): 0.75}},
        ]


def test_renaming_a_factor_and_its_questionnaire_loses_nobody(tmp_path):
    def named(factor, form):
        asked = {"kind": "sus", "name": form, "when": "level", "factor": factor}
        return protocol(factors=[GHOST | {"name": factor}], questionnaires=[asked], outcomes=["time_s"])

    with Study.create(tmp_path, named("ghost", "usability")) as study:
        sit(study, "P1")
        study.revise(named("overlay", "ease"), "clearer names")
        sit(study, "P2")
        found = tables(study)
        assert [sorted(measure.means) for measure in measures(study.design(), found)] == [["P1", "P2"]] * 2
        assert {(row["overlay"], row["condition"]) for row in found["trials"]} == {
            ("off", "overlay off"),
            ("on", "overlay on"),
        }
        assert "it was balanced" in methods(study, found, True)


def test_review_lists_no_condition_of_a_study_until_everyone_has_finished(tmp_path):
    with Study.create(tmp_path / "study", protocol()) as study:
        study.enrol("P1")
        take_step(study, "P1")
        dry = Study.create(dry_run_folder(study), protocol(), synthetic=True)
        dry.close()
        for path in (own := study.home("P1") / "t.mcap", dry.folder / "t.mcap", tmp_path / "other.mcap"):
            simulate(scenario("duration_s=0.1", "link.round_trip_ms=137"), path)
        rerun(own, {}, tmp_path / "again.mcap")

        def told():
            return {entry.name for entry in Filter("137").apply([each.masked() for each in catalogue(tmp_path)])}

        assert told() == {"other.mcap"}
        assert " ms" not in str(status.people(study))
        take_step(study, "P1")
        assert len(told()) == 4


def test_a_study_stays_listed_wherever_it_lies(tmp_path):
    for folder in (own := tmp_path / "home/a", far := tmp_path / "drive/b"):
        Study.create(folder, protocol()).close()
        registry.remember(folder)
        registry.remember(folder)
    assert registry.known_studies(tmp_path / "home") == [own, far]
    registry.forget(far)
    assert registry.known_studies(tmp_path / "home") == [own]


def test_a_report_is_what_its_name_says_and_has_the_bookmarks_from_review(tmp_path):
    with Study.create(tmp_path / "study", protocol()) as study:
        sit(study, "P1", lambda scenario, path: made_up(scenario, scores={"start_s": 2.0}))
    recording = study.home("P1") / study.person("P1").attempts[0].recording
    change_bookmark(recording, None, Bookmark(t_s=3.5, text="sneezed"))
    shown = {part.headings[0]: part.rows for part in report.parts(study) if isinstance(part, SummaryTable)}
    assert shown["Note"] == [["sneezed", "P1", "1", "1", "1", "1.50", "3.50"]]
    change_bookmark(recording, None, Bookmark(t_s=4, text="P2 came in"))
    with Study(study.folder) as study:
        study.enrol("P2")
        study.withdraw("P2")
        assert tables(study)["bookmarks"][-1]["text"] == "[withdrawn] came in"
    assert report.write(study.folder, tmp_path / "r.pdf").read_bytes().startswith(b"%PDF-")
    with pytest.raises(InputError, match=r"ends in \.html or \.pdf"):
        report.write(study.folder, tmp_path / "r.docx")
