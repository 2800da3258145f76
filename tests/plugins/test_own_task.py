"""The manual's worked task, installed from outside the checkout."""

import ast
import json
from pathlib import Path

import pytest

from console.core.errors import InputError
from console.settings.scenario import load
from console.trials.metrics import metrics
from console.trials.recording import Recording
from console.trials.summary import score_table
from console.ui.review.indexing import CURVES, index_recording
from console.workflows.review.indexed_recording import IndexedRecording
from tests.plugins.support import Site, example

PAGE = "own-task.md"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site")).install_example(PAGE)


@pytest.fixture(scope="module")
def recording(site, tmp_path_factory):
    path = tmp_path_factory.mktemp("taps") / "taps.mcap"
    site.farhand("simulate", "default", "--set", "task.name=gentle-taps", "--set", "end_when_done=true", "-o", path)
    return path


def test_it_is_short_and_needs_only_the_public_names():
    code = example(PAGE)["python"]
    imports = [ast.unparse(node) for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert len(code.splitlines()) <= 80
    assert imports == ["import numpy as np", "import farhand"]


def test_its_signal_is_recorded_and_reaches_the_operator_one_delay_later(recording):
    rows = Recording(recording).read()
    assert rows["task_tap_n"].max() == pytest.approx(rows["contact_z_n"].max())
    true_s, seen_s = (rows["t_s"][rows[name] > 0][0] for name in ("task_tap_n", "view_task_tap_n"))
    assert seen_s - true_s == pytest.approx(0.2, abs=0.005)


def test_it_is_scored_where_it_is_installed(site, recording):
    figures = json.loads(site.farhand("metrics", recording, "--json").stdout)
    scores = figures["scores"]
    assert (scores["finished"], scores["errors"], figures["input_notes"]) == (True, 0, [])
    assert scores["hardest_tap_n"] == pytest.approx(scores["peak_force_n"])


def test_elsewhere_its_recording_has_the_general_scores_and_says_why(recording):
    figures = metrics(recording)
    scores = figures["scores"]
    assert scores["finished"] and scores["time_s"] > 1 and "hardest_tap_n" not in scores
    assert ["Errors", "0"] in score_table(scores).rows
    assert "'gentle-taps' is not installed" in figures["input_notes"][0]
    with pytest.raises(InputError, match="task 'gentle-taps'"):
        load("default", ["task.name=gentle-taps"])


def test_elsewhere_review_opens_its_recording_and_says_why_it_has_no_scene(recording):
    opened = IndexedRecording(index_recording(recording), CURVES)
    with pytest.raises(InputError, match="task 'gentle-taps' is not installed"):
        opened.scenario_at(0.0)


def test_it_runs_in_the_window_a_course_a_sweep_and_a_study(site):
    assert "5 passed" in site.pytest(Path(__file__).with_name("with_own_task.py")).stdout
