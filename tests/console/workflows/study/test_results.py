import csv
import shutil
from random import Random

import numpy as np
import pytest
from pyarrow import parquet
from pytest import approx
from scipy.io import loadmat

from console.core.errors import InputError
from console.trials.summary import SummaryTable
from console.workflows.study import progress, report, running
from console.workflows.study.dry_run import dry_run
from console.workflows.study.export import export
from console.workflows.study.measures import measures
from console.workflows.study.methods import methods
from console.workflows.study.store import Study
from console.workflows.study.tables import tables
from console.workflows.study.verify import verify
from tests.console.workflows.study.support import DELAY, GHOST, made_up, motor, protocol, sit, take_step


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Delay adds 2 s, and one trial each times out, is invalid, or belongs to a pilot or a dropout."""
    random, form = Random(1), {"kind": "custom", "when": "end", "items": [{"name": "remark", "kind": "text"}]}
    design = protocol(
        title="<b>Ours</b>",
        participants=4,
        repetitions=4,
        timeout_s=20,
        outcomes=["time_s"],
        factors=[GHOST | {"between": True}, DELAY],
        questionnaires=[form],
    )

    def result(scenario, path):
        if path.name.startswith("P1-block01-trial01"):
            return made_up(scenario, 20.0, finished=False)
        if path.name.startswith("P2-block01-trial01"):
            return made_up(scenario, 999.0, stops=1)
        return made_up(scenario, 5 + scenario.link.round_trip_ms / 50 + random.random())

    with Study.create(tmp_path_factory.mktemp("mixed"), design) as study:
        sit(study, "try1", lambda scenario, path: made_up(scenario, 999.0), pilot=True)
        sit(study, "gone1", lambda scenario, path: made_up(scenario, 999.0))
        study.drop_out("gone1", "@left")
        for name in ("P1", "P2", "P3", "P4"):
            sit(study, name, result)
        yield study


def test_the_three_formats_agree_and_every_column_is_explained(mixed, tmp_path):
    for form in ("csv", "parquet", "mat"):
        export(mixed.folder, tmp_path, form)
    trials, columnar = read_csv(tmp_path / "trials.csv"), parquet.read_table(tmp_path / "trials.parquet").to_pydict()
    matlab = loadmat(tmp_path / "trials.mat", squeeze_me=True)
    assert [float(row["time_s"]) for row in trials] == columnar["time_s"] == list(matlab["time_s"])
    assert [row["condition"] for row in trials] == columnar["condition"] == list(matlab["condition"])
    assert (len(trials), sum(columnar["analysed"]), sum(columnar["censored"])) == (48, 31, 1)
    known = {(row["table"], row["column"]): row for row in read_csv(tmp_path / "columns.csv")}
    for table in ("trials", "answers", "participants", "history"):
        for column in read_csv(tmp_path / f"{table}.csv")[0]:
            assert "another version" not in known[table, column]["meaning"]
    assert (known["trials", "delay_ms"]["unit"], known["streams", "slave_*_m"]["unit"]) == ("ms", "m")
    assert {"@ a loose ring" in row["meaning"] for row in known.values() if "@" in row["column"]} == {True}
    assert [known["trials", f"device_{name}"]["unit"] for name in ("force_limit_n", "stiffness_limit_n_m")] == [
        "N",
        "N/m",
    ]
    assert read_csv(tmp_path / "answers.csv")[0]["text"] == "'=1+1"
    assert parquet.read_table(tmp_path / "answers.parquet")["text"][0].as_py() == "=1+1"


def test_the_report_analyses_what_it_says_and_accounts_for_the_rest(mixed, tmp_path):
    found = tables(mixed)
    (measure,) = measures(mixed.design(), found)
    used = [row for row in found["trials"] if row["analysed"]]

    def mean(name, delay_ms):
        return np.mean([row["time_s"] for row in used if (row["participant"], row["delay_ms"]) == (name, delay_ms)])

    slower_s = np.mean([mean(name, 100) - mean(name, 0) for name in ("P1", "P2", "P3", "P4")])
    pairs = {name: (paired, found.mean) for name, paired, found in measure.pairs(simple=False)}
    assert pairs["100 ms round trip minus 0 ms round trip"] == (True, approx(slower_s))
    assert pairs["ghost on minus ghost off"][0] is False
    assert [name for name, _ in measure.anova()] == ["ghost", "delay_ms", "ghost × delay_ms"]
    shown = {part.headings[0]: part.rows for part in report.parts(mixed) if isinstance(part, SummaryTable)}
    assert dict(shown["Recordings not analysed"]) == {"Pilot": "8", "Dropped out": "8", "Invalid": "1"}
    page = report.write(mixed.folder, tmp_path / "r.html").read_text("utf-8")
    for words in (
        "Of 5 participants enrolled",
        "kept as censored values: 1",
        "Kaplan-Meier",
        "1 replacement",
        "&lt;b&gt;Ours",
    ):
        assert words in page
    assert "999" not in "".join(str(rows) for rows in shown.values()) and "SYNTHETIC" not in page


def test_an_amendment_neither_pools_other_values_nor_rewrites_earlier_orders(tmp_path):
    factor = DELAY | {"labels": ["low", "high"]}
    with Study.create(tmp_path, protocol(participants=4, order="random", factors=[factor])) as study:
        sit(study, "P1")
        sit(study, "P2")
        study.revise(protocol(participants=4, factors=[factor | {"levels": [0, 800]}]), "too easy")
        sit(study, "P3")
        sit(study, "P4")
        measure = next(measures(study.design(), found := tables(study)))
        assert (sorted(measure.means), sorted(measure.incomplete)) == (["P3", "P4"], ["P1", "P2"])
        text = methods(study, found, True)
        assert "randomised with a seed for 2 participants" in text and "Williams design for 2 participants" in text
        assert "it was not balanced" in text
        shown = {part.headings[0]: part.rows for part in report.parts(study) if isinstance(part, SummaryTable)}
        assert [line[-1] for line in shown["Trials of those analysed"]] == ["0", "800", "100"]


def test_the_methods_count_what_was_redone_replaced_lost_and_not_checked(tmp_path):
    def lossy(scenario, path):
        percent = scenario.link.impairments()[0].loss_percent
        figures = {f"{side}_command_loss_percent": percent for side in ("requested", "achieved")}
        return made_up(scenario, steady_link=not percent, **figures)

    factor = {"name": "loss", "key": "link.both", "levels": ["loss 0%", "loss 20%"]}
    with Study.create(tmp_path, protocol(participants=1, factors=[factor])) as study:
        sit(study, "P1", lambda scenario, path: made_up(scenario, late_percent=50))
        assert study.enrol("P2").replacement
        for spoilt in ({"finished": False}, {"late_percent": 50}):
            step = take_step(study, "P2", lambda scenario, path, spoilt=spoilt: made_up(scenario, **spoilt))
            running.redo(study, "P2", step.key, "again")
            take_step(study, "P2", lossy)
        text = methods(study, tables(study), False)
    for words in (
        "(over 25% of trials invalid: 1)",
        "2 other attempts at the redone trials (timed out: 1; invalid: 1)",
        "commands was 0.0% for 0% requested and 20.0% for 20% requested",
        "were not checked in 1 trial,",
    ):
        assert words in text


def test_a_staircase_follows_the_answers_and_gives_a_weber_fraction(tmp_path):
    rule = {"start": 40, "reversals": 6, "least_trials": 5, "most_trials": 40}

    def observer(scenario, path):
        return made_up(scenario, scores={"correct": scenario.task.samples.difference_percent > 20})

    with Study.create(tmp_path / "s", protocol(scenario="stiffness", staircase=rule, factors=[])) as study:
        study.enrol("P1")
        steps = [take_step(study, "P1", observer, console=motor()) for _ in range(4)]
        assert [step.level for step in steps] == approx([40, 40, 40 * 1.6**-0.5488, 40 * 1.6**-0.5488])
        with pytest.raises(InputError, match="Only its last"):
            running.redo(study, "P1", steps[2].key, "sneezed")
        running.redo(study, "P1", steps[3].key, "sneezed")
        assert progress.next_step(study.design(), study.person("P1")) == steps[3]
        while take_step(study, "P1", observer, console=motor()):
            pass
        (row,) = tables(study)["thresholds"]
        assert (row["reversals"], row["analysed"], row["weber_fraction"]) == (6, True, approx(0.2, abs=0.04))
        assert "2-down-1-up" in report.write(study.folder).read_text("utf-8")


def test_a_dry_run_is_marked_and_moves_whole_and_its_scores_are_recomputed(tmp_path):
    (trace := tmp_path / "ping.csv").write_text("t_s,rtt_ms\n0,40\n1,60\n2,50\n")
    design = protocol(timeout_s=1, outcomes=["time_s"], factors=[GHOST], traces=[str(trace)], questionnaires=[{}])
    tally = dry_run(design, tmp_path / "dry", workers=1)
    assert (tally.trials, tally.failures) == (4, [])
    trace.unlink()
    moved = shutil.move(tmp_path / "dry", tmp_path / "elsewhere")
    assert all(path.name.startswith("SYNTHETIC-") for path in [*moved.glob("results/*"), *moved.rglob("*.mcap")])
    assert {row["synthetic"] for row in read_csv(moved / "results/SYNTHETIC-trials.csv")} == {"true"}
    study = Study(moved, write=False)
    assert study.design().scenario(study.design().trials(1)[0]).link.trace.read_text().endswith("2,50\n")
    first, second, *_ = sorted(moved.rglob("*.mcap"))
    first.write_bytes(first.read_bytes()[:-9])
    second.unlink()
    assert verify(moved) == (
        4,
        [f"{first.name}: the file has changed since it was recorded", f"{second.name}: missing"],
    )
