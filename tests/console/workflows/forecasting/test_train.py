import numpy as np
import pytest
from scipy.signal import lfilter

import predictors
from console.core.errors import InputError
from console.files.motion_settings import MotionFormat
from console.settings.forecasting import EvaluateSettings, SplitSettings, TrainSettings
from console.workflows.forecasting.clips import read_clips, split
from console.workflows.forecasting.evaluate import evaluate
from console.workflows.forecasting.summary import gain, headline
from console.workflows.forecasting.train import train
from predictors import weights
from tests.predictors.support import fed, reaching
from tests.support import write_motion

T_S = np.arange(300) / 30


@pytest.fixture
def people(tmp_path):
    """A device with a ring that no shipped weights know."""
    for seed, name in enumerate(f"{task}_{person}001.csv" for person in "BCDE" for task in ("Knot_Tying", "Suturing")):
        steps = lfilter([1], [1, 0, 0, 0.9], np.random.default_rng(seed).normal(0, 3e-4, (300, 3)), axis=0)
        write_motion(tmp_path / "data" / name, T_S, np.cumsum(steps, axis=0))
    return tmp_path / "data"


def parted(paths, **settings):
    kept, out, how = split(read_clips(paths, MotionFormat(), lambda share: None), SplitSettings(**settings), 0.25)
    return {take.file.stem for take in kept}, {take.file.stem for take in out}, how


def test_a_copy_counts_once_and_a_pause_starts_another_take(people):
    (people / "copy.csv").write_bytes((people / "Suturing_B001.csv").read_bytes())
    write_motion(people / "paused.csv", T_S + (T_S > 4), np.outer(T_S, [0.01, 0, 0]))
    takes = read_clips([people], MotionFormat(), lambda share: None)
    assert len(takes) == 10 and [round(take.duration_s) for take in takes[-2:]] == [4, 6]


def test_no_person_is_on_both_sides_of_a_split(people):
    kept, out, how = parted([people])
    assert how == "by person: 1 of 4 held out" and not {name[-4] for name in kept} & {name[-4] for name in out}
    assert parted([people], split="file")[2] == "by file: 2 of 8 held out"
    assert parted([people], person_pattern=r"data/([A-Z])")[2] == "by person: 1 of 2 held out"
    assert parted([people / "Suturing_B001.csv"])[2].startswith("by time")


@pytest.mark.parametrize(("name", "effort"), [("hybrid", 0.4), ("lstm", 0.06), ("ar", 1)])
def test_training_beats_the_shipped_weights_and_records_its_origin(people, tmp_path, monkeypatch, name, effort):
    monkeypatch.setattr("predictors.training.linear._MOST_STEPS", 1200)
    path = tmp_path / "mine"
    figures = train([people], MotionFormat(), TrainSettings(predictor=name, effort=effort), path)
    assert gain(figures, name) > 0.05
    origin = weights.read(path).origin
    assert len(origin["data"]["files"]) == 6 and origin["data"]["files"][0]["name"].startswith("data/")
    assert predictors.create(name, channels=2, weights=path).channels == 2
    seen = people.parent / origin["data"]["files"][0]["name"]
    again = evaluate([seen], MotionFormat(), EvaluateSettings(predictors=[f"{name}={path}"]))
    assert f"Trained on some of these very files: {name}=mine" in headline(again)
    with pytest.raises(InputError, match="never overwritten"):
        train([people], MotionFormat(), TrainSettings(predictor=name), path)


def test_exogenous_columns_reach_sarimax(tmp_path):
    random, t_s = np.random.default_rng(0), np.arange(400) / 30
    push = random.normal(size=400)
    x_m = np.cumsum(np.append(0, 1e-3 * push[:-1]) + random.normal(0, 1e-4, 400))
    np.savetxt(
        file := tmp_path / "m.csv", np.column_stack([t_s, x_m, 50 * push + 3]), delimiter=",", header="t_s,x_m,f"
    )
    form = MotionFormat(columns="x", exogenous_columns="f")
    figures = train([file], form, TrainSettings(predictor="sarima"), tmp_path / "w")
    assert figures["predictors"]["sarima, trained"]["horizons"][0]["ratio_to_hold"] < 0.2
    with pytest.raises(InputError, match="need 1 exogenous"):
        evaluate([file], MotionFormat(columns="x"), EvaluateSettings(predictors=[f"sarima={tmp_path / 'w'}"]))


def test_var_leaves_a_still_axis_to_a_hold(tmp_path):
    settings = TrainSettings(predictor="var")
    file = write_motion(tmp_path / "flat.csv", np.arange(400) / 30, reaching(np.arange(400) / 30) * [1, 0, 1])
    scores = train([file], MotionFormat(), settings, tmp_path / "w")["predictors"]["var, trained"]
    assert scores["horizons"][1]["ratio_to_hold"] < 0.4
    sideways = fed("var", T_S, np.outer(T_S, [0, 1, 0]), weights=tmp_path / "w")
    assert sideways.predict(10.2).mean == pytest.approx([0, T_S[-1], 0])


def test_a_failure_leaves_nothing_behind(tmp_path):
    still = write_motion(tmp_path / "still.csv", np.arange(900) / 30, np.zeros((900, 3)))
    for name in ("ar", "hybrid"):
        with pytest.raises(InputError, match=f"cannot train {name}"):
            train([still], MotionFormat(), TrainSettings(predictor=name, effort=0.1), tmp_path / "w")
    assert list(tmp_path.iterdir()) == [still]
