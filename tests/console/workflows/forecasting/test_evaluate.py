import json
from concurrent.futures import CancelledError

import numpy as np
import pytest
from statsmodels.tsa.ar_model import AutoReg

from console.core.errors import InputError
from console.files.motion_settings import MotionFormat
from console.link.route import plan
from console.link.settings import LinkSettings
from console.settings.forecasting import EvaluateSettings
from console.workflows.forecasting import backtest, report
from console.workflows.forecasting import evaluate as evaluation
from console.workflows.forecasting.evaluate import YARDSTICK, evaluate
from console.workflows.forecasting.summary import headline, tables
from predictors.training.stream import Stream
from tests.predictors.support import reaching
from tests.support import write_motion


def scores(path, **settings):
    return evaluate([path], MotionFormat(), EvaluateSettings(**settings))


@pytest.fixture
def ramp(tmp_path):
    t_s = np.arange(1001) / 100
    return write_motion(tmp_path / "<b>$ramp$.csv", t_s, np.outer(t_s, [0.03, 0.04, 0.0]))


def test_holding_a_ramp_misses_by_speed_times_horizon(ramp):
    figures = scores(ramp, predictors=["linear"], link="delay 150ms")
    assert figures["horizons_ms"] == [33.3, 100, 150, 200, 300, 500]
    for horizon_ms, sizes in zip(figures["horizons_ms"], figures["predictors"]["hold"]["horizons"], strict=True):
        assert [sizes[f"{key}_mm"] for key in ("rms", "p95", "max")] == pytest.approx([0.05 * horizon_ms] * 3)
        assert sizes["axis_rms_mm"] == pytest.approx([0.03 * horizon_ms, 0.04 * horizon_ms, 0])
    assert figures["predictors"]["linear"]["horizons"][1]["ratio_to_hold"] < 1e-4
    assert figures["predictors"]["hold"]["lost"][0]["count"] == 0
    assert figures["predictors"][YARDSTICK]["horizons"][1]["rms_mm"] < 1e-4


def test_lost_samples_are_scored_apart_and_by_burst(ramp):
    held = scores(ramp, predictors=[], link="outage 2s 40ms outage 4s 200ms outage 6s 1s")["predictors"]["hold"]
    assert [sizes["count"] for sizes in held["bursts"]] == [4, 0, 20, 0, 100]
    for sizes in filter(lambda sizes: sizes["count"], held["bursts"]):
        count = sizes["count"]
        assert sizes["rms_mm"] == pytest.approx(0.5 * np.sqrt((count + 1) * (2 * count + 1) / 6))
    assert [sizes["count"] for sizes in held["lost"]] == [124, 24]


def test_a_late_packet_is_lost_at_its_moment_and_an_unsent_one_is_not():
    t_s = np.arange(4000) / 100
    usable, sent = backtest.send_through_link(
        t_s, plan(LinkSettings(command="delay 100ms 4ms packets 50")).command, "1"
    )
    assert sent.tolist() == [True, False] * 2000
    late = (usable - np.arange(4000))[sent][:-1]
    assert set(late) == {0, 1} and late.mean() == pytest.approx(0.5, abs=0.05)


def test_the_yardstick_equals_statsmodels_autoregression():
    t_s = np.arange(600) / 30
    position = reaching(t_s) + np.random.default_rng(0).normal(0, 2e-4, (600, 3))
    paper = backtest.make_backtest(Stream(t_s, position), np.arange(600), np.ones(600, bool), np.array([0.1]), 1.0)
    at, fit = paper.origins[200], AutoReg(np.diff(position[:-1, 1]), 8, "n").fit()
    expected = position[at, 1] + fit.predict(at, at + 2, dynamic=True).sum() - position[at + 3, 1]
    assert backtest.hindsight_ar_errors(paper)[200, 0, 1] == pytest.approx(expected, abs=2e-6)


def test_many_cores_give_the_same_figures_and_can_be_cancelled(ramp, monkeypatch):
    def sizes(figures):
        return {name: result["horizons"] for name, result in figures["predictors"].items()}

    def cancel(share):
        if share >= 0.1:
            raise CancelledError

    settings = {"predictors": ["linear"], "link": "loss 20%"}
    alone = scores(ramp, **settings)
    monkeypatch.setattr(evaluation, "_WORTH_A_POOL", 0)
    assert sizes(scores(ramp, **settings)) == sizes(alone)
    with pytest.raises(CancelledError):
        evaluate([ramp], MotionFormat(), EvaluateSettings(**settings), cancel)


def test_reports_hold_the_tables_and_keep_text_as_text(ramp, tmp_path):
    figures = scores(ramp, predictors=["linear,ar"], link="loss state 2% 20%")
    page = report.save(figures, tmp_path / "r.html").read_text()
    assert page.count("<img") == 2 and page.count("<table") == len(tables(figures)) + 1
    assert "&lt;b&gt;$ramp$.csv" in page and "<b>" not in page
    assert list(json.loads(report.save(figures, tmp_path / "r.json").read_text())["predictors"]) == [
        "hold",
        "linear",
        "ar",
    ]


def test_a_simulated_operator_is_labelled(tmp_path):
    from console.engine.simulate import simulate
    from tests.support import scenario

    simulate(scenario("duration_s=3"), tmp_path / "t.mcap")
    assert "says nothing about people" in headline(scores(tmp_path / "t.mcap", predictors=[]))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"link": "geo-satelite"}, "not a preset or a file"),
        ({"link": "loss 100%"}, "no packet arrived"),
        ({"use_path": True}, "path_columns"),
        ({"predictors": ["hybrid=missing"]}, "missing: No such file"),
    ],
)
def test_bad_options_name_the_cause(ramp, settings, cause):
    with pytest.raises(InputError, match=cause):
        scores(ramp, **settings)
