import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from console.core.errors import InputError
from console.trials.recorder import Recorder
from console.trials.recording import Recording
from console.ui.review.indexing import CURVES, index_recording
from console.workflows.review import index
from console.workflows.review.alignment import shift_s, usual_anchor
from console.workflows.review.indexed_recording import IndexedRecording
from console.workflows.review.timeline import outages

CONTACT = ("Force", "contact", "")


def opened(path):
    return IndexedRecording(index_recording(path), CURVES)


def rewritten(source, target, change):
    recording = Recording(source)
    change(rows := recording.read())
    with Recorder(target, recording.layout, recording.header) as recorder:
        for first in range(0, len(rows), 250):
            recorder.write(rows[first : first + 250])
    return opened(target)


def test_any_stretch_reads_as_it_does_from_the_whole_file(recorded):
    recording, t_s = opened(recorded), Recording(recorded).read()["t_s"]
    for from_s, to_s in ((0, 0), (0.249, 0.25), (1.1, 3.7), (6.5, 99), (-5, 0.002)):
        assert_array_equal(recording.between(from_s, to_s)["t_s"], t_s[(t_s >= from_s) & (t_s <= to_s)])
    assert [recording.between(at_s, at_s)["t_s"].tolist() for at_s in (-1, 2.0005, 99)] == [[0], [2], [6.999]]


def test_the_outline_has_no_seams(recorded, monkeypatch):
    monkeypatch.setattr(index, "_GROUP_S", 1.0)
    recording, rows = opened(recorded), Recording(recorded).read()
    for key, curve in CURVES.items():
        values, outline = curve(rows), recording.index.outline[key]
        ends = np.searchsorted(rows["t_s"], recording.index.t_s).reshape(-1, 2)
        peaks = [np.fmax.reduce(values[first : last + 1]) for first, last in ends]
        assert_allclose(np.fmax(outline[::2], outline[1::2]), peaks, rtol=1e-5, atol=1e-6, err_msg=str(key))


def test_a_spike_of_one_tick_shows_at_every_zoom(recorded, tmp_path):
    def spike(rows):
        rows["contact_z_n"][4321] = 55

    recording = rewritten(recorded, tmp_path / "t.mcap", spike)
    for from_s, to_s, slices in ((0, 7, 20), (0, 7, 300), (4, 5, 300), (4.31, 4.33, 300)):
        ((t_s, force_n),) = recording.lines([CONTACT], from_s, to_s, slice_s := (to_s - from_s) / slices)
        assert force_n.max() == 55
        assert t_s[force_n.argmax()] == pytest.approx(4.321, abs=slice_s)
        assert len(t_s) <= 2 * slices + 4


def test_settings_and_outages_follow_the_events(recorded):
    recording = opened(recorded)
    assert [recording.scenario_at(t_s).link.round_trip_ms for t_s in (-1, 2.99, 3, 9, 1)] == [200, 200, 100, 100, 200]
    rows = Recording(recorded).read()
    down_s = rows["t_s"][rows["outage"] == 1]
    assert outages(recording.events, recording.duration_s) == [pytest.approx((down_s[0], down_s[-1]), abs=0.0011)]


def test_runs_line_up_by_their_anchors(recorded, tmp_path):
    def touching_from(tick):
        def touch(rows):
            rows["contact_z_n"][tick:] = 3

        return rewritten(recorded, tmp_path / f"{tick}.mcap", touch)

    late, early = touching_from(5000), touching_from(1250)
    assert [shift_s(anchor, late, early) for anchor in ("first contact", "first movement", "end")] == [3.75, 0, 0]
    with pytest.raises(InputError, match=r"1250\.mcap has no bookmark"):
        shift_s("first bookmark", opened(recorded), early)


def test_the_tasks_start_errors_and_end_become_events_once_each(recorded, tmp_path, monkeypatch):
    def attempt(rows):
        rows["task_phase"] = np.digitize(rows["t_s"], [0.5, 6])
        rows["task_errors"] = np.digitize(rows["t_s"], [1.249, 1.25, 4])  # Either side of a seam.

    monkeypatch.setattr(index, "_GROUP_S", 1.0)
    found = sorted(rewritten(recorded, tmp_path / "t.mcap", attempt).index.task_events)
    assert [event.t_s for event in found] == [0.5, 1.249, 1.25, 4, 6]
    assert [event.text for event in found] == ["started", "number 1", "number 2", "number 3", "done"]


def test_a_cut_file_says_so_and_one_that_has_gone_is_named(recorded, tmp_path):
    shutil.copy(recorded, path := tmp_path / "t.mcap")
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size // 2)
    recording = opened(path)
    assert "cut short" in recording.caveats
    assert recording.between(99, 99)["t_s"].tolist() == [recording.duration_s]
    path.unlink()
    with pytest.raises(InputError, match="moved or changed"):
        recording.between(1, 1)


def test_two_runs_of_a_task_line_up_on_its_clock_unless_one_is_a_rerun():
    def run(start_s=None, caveats=()):
        return SimpleNamespace(task_start_s=start_s, caveats=caveats)

    others = (run(5.0), run(), run(5.0, caveats=["open-loop"]))
    assert [shift_s(usual_anchor(run(2.0), other), run(2.0), other) for other in others] == [-3, 0, 0]
