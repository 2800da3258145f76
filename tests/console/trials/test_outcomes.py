import pytest

from console.engine.simulate import simulate
from console.settings.scenario import changed
from console.trials.outcomes import outcome_of
from console.trials.recording import Recording
from console.trials.scores import score_rows
from console.trials.watching import viewpoint_changes
from console.workflows.study.assess import assess
from console.workflows.time_limits import time_limits
from tests.support import replaying, scenario


def trial(folder, wait_s, timeout_s, start_timeout_s):
    """Peg transfer's clock starts once the tool has moved 5 mm. This hand waits, does that, and stops."""
    hand = replaying(folder, (0, 0, 0, 0), (wait_s, 0, 0, 0), (wait_s + 0.3, 0, 0, 0.02), (20, 0, 0, 0.02))
    limits = time_limits("peg-transfer", timeout_s, start_timeout_s)
    simulate(changed(scenario(*hand, name="peg-transfer"), limits), path := folder / "t.mcap")
    recording = Recording(path)
    return assess(path), recording.read(["t_s", "task_phase"]), recording.events[-1]


@pytest.mark.parametrize("wait_s", [0.1, 2.0])
def test_a_time_out_stands_at_the_limit_however_late_the_task_was_started(tmp_path, wait_s):
    result, rows, last = trial(tmp_path, wait_s, timeout_s=2.5, start_timeout_s=3)
    assert (result.ending, result.scores["time_s"], last[1:]) == ("timed out", 2.5, ("end", "timed out"))
    running_s = rows["t_s"][rows["task_phase"] == 1]
    assert result.scores["start_s"] == running_s[0] == pytest.approx(wait_s + 0.35, abs=0.1)
    assert 2.5 < running_s[-1] - running_s[0] < 3.01


def test_a_trial_that_never_starts_has_its_own_limit_and_outcome(tmp_path):
    result, rows, last = trial(tmp_path, 10, timeout_s=60, start_timeout_s=1)
    assert (result.ran_to_end, result.ending, result.scores["time_s"]) == (True, "never started", None)
    assert last[1:] == ("end", "never started") and 1 <= rows["t_s"][-1] < 1.26


def test_a_finish_just_after_the_limit_is_a_time_out_and_one_just_before_it_is_not(tmp_path):
    simulate(scenario("task.pointing.targets=3", "link.round_trip_ms=0", name="pointing"), path := tmp_path / "t.mcap")
    recording = Recording(path)
    rows, header = recording.read(), recording.header
    took_s = score_rows(rows, header)["time_s"]
    assert recording.events[-1].text == "finished"
    for timeout_s, finished in ((took_s, True), (took_s - 0.001, False)):
        scores = score_rows(rows, header | {"scenario": header["scenario"] | {"timeout_s": timeout_s}})
        assert (scores["finished"], scores["time_s"]) == (finished, timeout_s)


def test_a_path_that_was_not_followed_and_a_task_with_no_finish_are_no_time_outs():
    tracking = {"name": "tracking", "tracking": {"length_s": 20}}
    assert outcome_of({"finished": False, "time_s": 20.001}, tracking) == "not followed"
    assert outcome_of({"finished": False, "time_s": 12.0}, tracking) == "timed out"
    assert outcome_of({"finished": False, "time_s": None}, {"name": "free"}) == "ran"
    assert time_limits("free", 25, 5)["duration_s"] == 25


def test_one_drag_is_one_change_of_viewpoint():
    def changes(*times_s):
        return viewpoint_changes([{"t_s": t_s, "kind": "viewpoint"} for t_s in times_s])

    assert [changes(), changes(0.1), changes(0.1, 0.4, 0.65, 0.9, 5.0)] == [None, 0, 2]
