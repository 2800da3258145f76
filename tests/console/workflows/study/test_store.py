import errno
import json
import os
import shutil

import mujoco
import pytest
from typer.testing import CliRunner

from console.cli.main import app
from console.core.errors import InputError
from console.engine.simulate import simulate
from console.files import digests
from console.workflows.study import progress, protocol_files, running
from console.workflows.study.assess import assess
from console.workflows.study.counterbalancing import order
from console.workflows.study.dry_run import opened
from console.workflows.study.export import export
from console.workflows.study.methods import methods
from console.workflows.study.store import Study
from console.workflows.study.tables import tables
from console.workflows.study.validity import faults
from console.workflows.study.verify import verify
from tests.console.workflows.study.support import made_up, motor, mouse, protocol, sit, survive_kills, take_step
from tests.console.workflows.sweep.support import own_files
from tests.support import scenario


@pytest.fixture
def study(tmp_path):
    form = {"kind": "custom", "when": "end", "items": [{"name": "remark", "kind": "text"}]}
    with Study.create(tmp_path / "study", protocol(questionnaires=[{"kind": "tlx"}, form])) as made:
        yield made


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def first_trial(study, name):
    return study.design().trials(study.enrol(name).slot)[0]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks, to make each kill cheap")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_killed_study_loses_nothing_and_resumes_in_order(compiled, tmp_path):
    assert survive_kills(tmp_path, kills=5)["kills"] == 5


def test_a_recording_cut_anywhere_is_a_whole_trial_or_a_partial_one(tmp_path):
    simulate(scenario("timeout_s=0.5", name="peg-transfer"), whole := tmp_path / "whole.mcap")
    data, endings = whole.read_bytes(), []
    for size in (0, 5, 100, len(data) // 2, len(data) - 30):
        (tmp_path / "cut.mcap").write_bytes(data[:size])
        endings.append((result := assess(tmp_path / "cut.mcap")).ending)
    assert endings == ["it ended before its first tick"] * 3 + ["the console ended during the trial", "timed out"]
    assert result.scores == assess(whole).scores


def test_the_first_real_participant_freezes_it_and_changes_are_amendments(study, monkeypatch):
    sit(study, "try1", pilot=True)
    study.revise(study.protocol.model_copy(update={"timeout_s": 30.0}))
    assert study.frozen is None
    first = study.enrol("P01")
    longer = study.protocol.model_copy(update={"timeout_s": 90.0})
    with pytest.raises(InputError, match="needs a reason"):
        study.revise(longer)
    study.revise(longer, "too many time-outs")
    monkeypatch.setattr(digests, "software", lambda: "9.9")
    second = study.enrol("P02")
    assert [study.design(each).protocol.timeout_s for each in (first, second)] == [30, 90]
    *_, frozen, amended, updated = tables(study)["history"]
    assert (frozen["change"], amended["changed"]) == ("frozen", "timeout_s from 30.0 to 90.0")
    assert frozen["sha256"] != amended["sha256"] == updated["sha256"] and "to 9.9" in updated["reason"]
    manifest = study.folder / "study.json"
    manifest.write_text(manifest.read_text().replace("90.0", "95.0"))
    with pytest.raises(InputError, match="no longer matches its hash"):
        Study(study.folder, write=False)


def test_a_replacement_takes_over_the_order_and_the_seeds(study):
    dropped, _ = study.enrol("P01"), study.enrol("P02")
    with pytest.raises(InputError, match="places are taken"):
        study.enrol("P03")
    study.drop_out("P01", "felt unwell")
    new = study.enrol("P03")
    assert (new.slot, new.replacement) == (dropped.slot, True)
    assert order(study.protocol, new.slot) != order(study.protocol, study.person("P02").slot)


def test_a_redo_needs_a_reason_and_replaces_the_original_only_once_it_has_run(study):
    trial = first_trial(study, "P01")
    take_step(study, "P01", lambda scenario, path: made_up(scenario, 7.0, late_percent=40.0))
    with pytest.raises(InputError, match="not due"):
        running.begin(study, "P01", trial, mouse())
    with pytest.raises(InputError, match="needs a reason"):
        running.redo(study, "P01", trial.key, " ")
    running.redo(study, "P01", trial.key, "the loop stalled")
    take_step(study, "P01", lambda scenario, path: made_up(scenario).model_copy(update={"ran_to_end": False}))
    assert [row["attempt"] for row in tables(study)["trials"]] == [1]
    assert take_step(study, "P01") == trial
    (row,), (original, _) = tables(study)["trials"], tables(study)["superseded"]
    assert (row["attempt"], row["redo_reason"], row["valid"]) == (3, "the loop stalled", True)
    assert (original["time_s"], original["invalid_because"]) == (7.0, "40.0% of ticks skipped or late")


@pytest.mark.parametrize(
    ("figures", "kind"),
    [
        ({"achieved_round_trip_ms": 11.0}, "round trip"),
        ({"achieved_feedback_loss_percent": 6.0}, "loss"),
        ({"stops": 1}, "stop"),
        ({"disturbances": 1}, "changed"),
        ({"gaps": 1}, "gap"),
        ({"simulated": True}, "wrong operator"),
    ],
)
def test_each_validity_rule(study, figures, kind):
    study.enrol("P01")
    take_step(study, "P01", lambda scenario, path: made_up(scenario, **figures))
    assert list(faults(study.person("P01").attempts[0], study.protocol.validity, False)) == [kind]


def test_a_used_or_unsafe_pseudonym_or_folder_overwrites_nothing(study):
    sit(study, "P01")
    before = contents(study.folder)
    for name in ("P01", "p01", "../P02", "", "COM1", "a 1", "12", "A"):
        with pytest.raises(InputError, match="pseudonym"):
            study.enrol(name)
    with pytest.raises(InputError, match="never overwritten"):
        Study.create(study.folder, study.protocol)
    assert contents(study.folder) == before


def test_a_second_console_is_refused_until_the_first_has_gone(study):
    command = ["study", "dropout", str(study.folder), "P01", "--reason", "left"]
    study.enrol("P01")
    assert "open in another console" in str(CliRunner().invoke(app, command).exception)
    with pytest.raises(InputError, match="only for reading"):
        Study(study.folder, write=False).enrol("P02")
    study.close()
    Study(study.folder).close()


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_says_so_before_the_trial_and_loses_nothing(study, monkeypatch, number):
    def refuse(file):
        raise OSError(number, os.strerror(number))

    trial = first_trial(study, "P01")
    before = contents(study.folder)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Only 10 MB is free"):
        patch.setattr(shutil, "disk_usage", lambda folder, usage=shutil.disk_usage: usage(folder)._replace(free=10**7))
        running.begin(study, "P01", trial, mouse())
    with monkeypatch.context() as patch, pytest.raises(InputError, match=os.strerror(number)):
        patch.setattr(os, "fsync", refuse)
        running.begin(study, "P01", trial, mouse())
    assert (contents(study.folder), study.person("P01").attempts) == (before, [])
    assert take_step(study, "P01") == trial


@pytest.mark.parametrize("killed", [False, True])
def test_a_withdrawal_leaves_no_trace_even_if_it_is_interrupted(study, monkeypatch, killed):
    sit(study, "Kestrel7", lambda scenario, path: path.write_text("stream") and made_up(scenario, 12.3456))
    sit(study, "P02")
    running.redo(study, "P02", "block01-trial01", "Kestrel7 walked in")
    study.revise(study.protocol.model_copy(update={"participants": 4}), "kestrel7 found it easy")
    for form in ("csv", "parquet", "mat"):
        export(study.folder, form=form)
    with pytest.raises(InputError, match="inside a study"):
        export(study.folder, study.folder / "mine")
    with monkeypatch.context() as patch:
        if killed:
            patch.setattr(shutil, "rmtree", lambda path: None)
        study.withdraw("Kestrel7")
    study.close()
    with Study(study.folder) as again:
        left = contents(again.folder)
        assert sorted(path.name for path in left if path.suffix != ".lock") == ["participant.json", "study.json"]
        assert not [path for path, data in left.items() if b"kestrel" in data.lower() or b"12.3456" in data]
        with pytest.raises(InputError, match="has been used"):
            again.enrol("Kestrel7")
        assert (again.enrol("P03").slot, again.person("P03").replacement) == (1, True)


def test_synthetic_and_real_data_never_mix(study, tmp_path):
    trial = first_trial(study, "P01")
    with pytest.raises(InputError, match="cannot run a real participant"):
        running.begin(study, "P01", trial, scenario())
    for folder in (study.folder, study.folder / "dry"):
        with pytest.raises(InputError, match="synthetic data"):
            opened(study.protocol, folder)
    with opened(study.protocol, tmp_path / "dry") as dry:
        assert running.begin(dry, "SIM01", first_trial(dry, "SIM01"), mouse())[0].master.driver == "simulated"
    shutil.copytree(dry.home("SIM01"), study.home("SIM01"))
    with pytest.raises(InputError, match="a dry run"):
        Study(study.folder, write=False)


def test_no_trial_runs_before_consent_and_no_answer_is_made_up(tmp_path):
    with Study.create(
        tmp_path / "s", protocol(consent="Yes?", questionnaires=[{"kind": "sus", "when": "start"}])
    ) as study:
        with pytest.raises(InputError, match="consent"):
            running.begin(study, "P01", first_trial(study, "P01"), mouse())
        take_step(study, "P01")
        survey = progress.next_step(study.design(), study.person("P01"))
        with pytest.raises(InputError, match="not one of its answers"):
            running.answer(study, "P01", survey, "sus1", 6)
        with pytest.raises(InputError, match="no answer yet"):
            running.complete(study, "P01", survey)


def test_a_newer_format_is_refused(study):
    path = study.folder / "study.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 2, "more": 1}))
    with pytest.raises(InputError, match="newer Farhand"):
        Study(study.folder, write=False)


def test_a_missing_participant_is_noticed_even_if_a_kill_came_between_the_two_writes(study):
    manifest = study.folder / "study.json"
    study.enrol("P01")
    before = manifest.read_bytes()
    study.enrol("P02")
    study.close()
    manifest.write_bytes(before)
    Study(study.folder).close()
    shutil.rmtree(study.home("P02"))
    assert list(Study(study.folder, write=False).missing) == ["P02"]


@pytest.mark.parametrize("damaged", [False, True])
def test_the_rest_open_without_a_lost_participant_and_the_loss_is_told(study, tmp_path, damaged):
    sit(study, "P01")
    sit(study, "P02")
    study.close()
    shutil.copytree(home := study.home("P02"), tmp_path / "backup")
    (home / "participant.json").write_text("{") if damaged else shutil.rmtree(home)
    Study(study.folder).close()
    with Study(study.folder) as again:
        found = tables(again)
        assert {row["participant"] for row in found["trials"] if row["analysed"]} == {"P01"}
        assert [row["excluded_because"] for row in found["participants"]] == ["", "data missing"]
        assert "Of 2 participants enrolled (2 planned), 1 was analysed (data missing: 1)" in methods(
            again, found, False
        )
        assert [fault[:4] for fault in verify(again.folder).faults] == ["P02:"]
        with pytest.raises(InputError, match="Copy it back"):
            take_step(again, "P02")
        with pytest.raises(InputError, match="places are taken"):  # It may yet turn up.
            again.enrol("P03")
        again.drop_out("P02", "the disk failed")
        assert again.enrol("P03").slot == 2
    assert (home / "participant.json").read_text() == "{" if damaged else not home.exists()
    shutil.copytree(tmp_path / "backup", home, dirs_exist_ok=True)
    with Study(study.folder) as again:
        assert (len(again.person("P02").attempts), again.exclusion(again.person("P02"))) == (2, "dropped out")
        told = [row["reason"] for row in tables(again)["history"] if row["change"] == "data"]
        assert told == ["The data of P02 is missing.", "The data of P02 is back."]


def test_an_arm_is_frozen_with_its_meshes_and_includes(tmp_path):
    own_files(kit := tmp_path / "kit")
    design = protocol(settings={"robot.model": str(kit / "arm/arm.xml")})
    with pytest.raises(InputError, match=r"would still depend on .*b\.obj"):
        Study.create(tmp_path / "s", design)
    (part := kit / "arm/parts/p.xml").write_text(part.read_text().replace(str(kit), "../../kit"))
    with Study.create(tmp_path / "s", design) as study:
        study.revise(study.protocol.model_copy(update={"timeout_s": 9.0}))
        trial = first_trial(study, "P01")
    shutil.rmtree(kit)
    with Study(shutil.move(tmp_path / "s", tmp_path / "moved")) as study:
        assert mujoco.MjModel.from_xml_path(study.design().scenario(trial).robot.model).nmesh == 2
        assert verify(study.folder).faults == []
        (mesh,) = study.folder.rglob("a.obj")
        mesh.write_text(mesh.read_text().replace(".1", ".2"))
        assert "has changed" in verify(study.folder).faults[0]
        with pytest.raises(InputError, match="has changed"):
            running.begin(study, "P01", trial, mouse())


def test_an_export_replaces_only_what_this_study_wrote(study, tmp_path):
    sit(study, "P01")
    (key := tmp_path / "participants.csv").write_text("pseudonym,name")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"would replace participants\.csv"):
        export(study.folder, tmp_path)
    assert contents(tmp_path) == before
    key.unlink()
    export(study.folder, tmp_path)
    sit(study, "P02")
    export(study.folder, tmp_path)
    assert "P02" in key.read_text("utf-8")
    (tmp_path / "protocol.toml").write_text("# The next study")
    with pytest.raises(InputError, match=r"would replace protocol\.toml"):
        export(study.folder, tmp_path)


def test_a_staircase_needs_a_device_that_can_render_its_highest_level(tmp_path):
    with Study.create(tmp_path / "s", protocol_files.load("stiffness-staircase")) as study:
        study.enrol("pilot1", pilot=True)
        reference_n_m = study.design().scenario(first_trial(study, "P01")).task.samples.reference_n_m
        limits = {"force_n": 2.0, "stiffness_n_m": 0.3 * reference_n_m, "force_scale": 0.1}  # 200% stiffer, at 0.1.
        running.check_device(study, "P01", motor(), limits)
        with pytest.raises(InputError, match="the device can render"):
            running.check_device(study, "P01", motor(), limits | {"stiffness_n_m": 0.29 * reference_n_m})
        limits = {"force_n": 40.0, "stiffness_n_m": 1000.0, "force_scale": 1.0}  # A mouse's, in the default task.
        running.check_device(study, "pilot1", mouse(), limits)
        with pytest.raises(InputError, match="judged by feel"):
            running.check_device(study, "P01", mouse(), limits)


def test_the_consoles_limits_cannot_merge_a_factors_levels(tmp_path):
    factor = {"name": "gain", "key": "safety.force_scale", "levels": [0.05, 0.1]}
    with Study.create(tmp_path / "s", protocol(factors=[factor])) as study:
        study.enrol("P01")
        running.check_device(study, "P01", motor("safety.force_scale=0.1"), None)
        with pytest.raises(InputError, match="override a level of gain"):
            running.check_device(study, "P01", motor("safety.force_scale=0.05"), None)


@pytest.mark.parametrize(
    ("words", "steady"),
    [
        ("delay 50ms 40ms loss 5%", True),
        ("loss gemodel 0.05% 0.5%", False),
        ("loss 10% 50%", False),
        ("delay 10ms 30ms distribution normal", False),
    ],
)
def test_a_recording_tells_its_limits_and_whether_its_link_can_be_checked(tmp_path, words, steady):
    settings = ("duration_s=0.1", "link.round_trip_ms=0", "safety.max_force_n=3", "safety.force_scale=0.2")
    simulate(scenario(*settings, f"link.both={words}"), tmp_path / "t.mcap")
    figures = assess(tmp_path / "t.mcap").figures
    assert [figures[name] for name in ("steady_link", "device_force_limit_n", "device_force_scale")] == [steady, 3, 0.2]
