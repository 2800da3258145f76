import json

import numpy as np
import pytest
from typer.testing import CliRunner

from console.cli.main import app
from console.core.errors import InputError
from tests.predictors.support import reaching


def farhand(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def jigsaws(tmp_path):
    """Made-up motion in JIGSAWS's layout. The slaves move half as far as the masters."""
    for seed, person in enumerate("BCDE"):
        table, t_s = np.zeros((150, 76)), np.arange(150) / 30
        for master, slave in ((0, 57), (19, 38)):
            table[:, master : master + 3] = reaching(t_s, seed + master)
            table[:, slave : slave + 3] = table[:, master : master + 3] / 2
        np.savetxt(tmp_path / f"Knot_Tying_{person}001.txt", table, "%12.6f")
    (tmp_path / "readme.txt").write_text("Not motion.")
    return tmp_path


def test_the_papers_comparison_is_one_command(jigsaws):
    figures = json.loads(
        farhand(
            "evaluate",
            jigsaws,
            "--paper",
            "--effort",
            0.001,
            "--predictor",
            "rnn,linear",
            "--json",
            "-o",
            jigsaws / "r.html",
        )
    )
    assert (
        figures["trained_on"]["split"] == "by person: 1 of 4 held out" and "loss state" in figures["settings"]["link"]
    )
    assert figures["predictors"]["rnn"]["weights"]["method"]["effort"] == 0.001
    (tested,) = figures["data"]["files"]
    assert tested not in figures["trained_on"]["files"] and "effort: 0.001" in (jigsaws / "r.html").read_text("utf-8")
    masters = farhand(
        "evaluate",
        jigsaws / tested["name"].split("/")[1],
        "--link",
        figures["settings"]["link"],
        "--predictor",
        "hold",
        "--json",
    )
    errors_mm = [each["predictors"]["hold"]["horizons"][1]["rms_mm"] for each in (figures, json.loads(masters))]
    assert errors_mm[0] == pytest.approx(errors_mm[1] / 2, rel=1e-3)


def test_train_prints_its_scores_and_advice_names_options(jigsaws):
    assert "ses, trained" in farhand("train", jigsaws, "--predictor", "ses", "-o", jigsaws / "w")
    np.savetxt(jigsaws / "bare.txt", np.ones((99, 3)))
    with pytest.raises(InputError, match="set --time-column or --rate-hz"):
        farhand("evaluate", jigsaws / "bare.txt")
    with pytest.raises(InputError, match="no trainable predictor 'kalman'"):
        farhand("train", jigsaws, "--predictor", "kalman", "-o", jigsaws / "x")


def test_delay_predictors_are_scored_on_a_trace(tmp_path):
    trace = np.column_stack([np.arange(150), 50 + 10 * (np.arange(150) % 2)])
    np.savetxt(tmp_path / "rtt.csv", trace, delimiter=",", header="t_s,rtt_ms")
    printed = farhand("evaluate", "--delays", tmp_path / "rtt.csv", "--json", "-o", tmp_path / "r.html")
    (scores,) = json.loads(printed)["traces"].values()
    assert "<td>10.0 (1.00)</td>" in (tmp_path / "r.html").read_text()
    assert scores["last"] == pytest.approx({"rms_ms": 10, "mean_ms": 10}) and scores["ar"]["rms_ms"] < 0.1


def test_what_was_bridged_is_told_and_kept(tmp_path):
    t_s = np.arange(150) / 30
    hand_m = reaching(t_s, 1)
    hand_m[[40, 90]] = np.nan
    np.savetxt(hand := tmp_path / "hand.csv", np.c_[t_s, hand_m], delimiter=",", header="t,x,y,z", comments="")
    (trace := tmp_path / "trace.csv").write_text("t_s,rtt_ms\n0,20\n1,21\n2,9999\n3,22\n")
    notes = ["hand.csv: Bridged 2 gaps, of up to 67 ms.", "Took 1 probe with a delay of 9999 as lost."]
    settings = ["master.driver=replay", f"master.file={hand}", f"link.trace={trace}", "duration_s=0.1"]
    for arguments in (
        ["evaluate", hand, "--predictor", "linear", "--link", trace, "--json"],
        ["simulate", "free", "-o", tmp_path / "t.mcap", *(f"--set={setting}" for setting in settings)],
        ["metrics", tmp_path / "t.mcap"],
    ):
        told = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stderr
        assert all(note in told for note in notes), arguments
