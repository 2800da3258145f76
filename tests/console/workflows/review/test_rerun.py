import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from console.core.errors import InputError
from console.engine.simulate import simulate
from console.protocol.signals import vector
from console.trials.figures import draw
from console.trials.recording import Recording
from console.trials.scores import score
from console.workflows.review.rerun import rerun
from tests.console.workflows.review.support import Circling, record
from tests.support import Stepper, during, scenario, size


def both(source, changes, folder):
    first = Recording(source).read()
    return first, Recording(rerun(source, changes, folder / "again.mcap")).read()[: len(first)]


def test_with_nothing_changed_the_same_things_happen(recorded, tmp_path):
    first, again = both(recorded, {}, tmp_path)
    for name in ("clutch", "grip", "slave_grip", "state", "outage", "command_lost", "scale"):
        assert_array_equal(again[name], first[name], err_msg=name)
    assert_allclose(vector(again, "slave_*_m"), vector(first, "slave_*_m"), atol=2e-4)


def test_a_task_with_a_grip_is_done_again_with_the_same_scores(tmp_path):
    settings = ("master.driver=simulated", "task.pegs.blocks=1", "link.round_trip_ms=100", "end_when_done=true")
    simulate(scenario(*settings, name="peg-transfer"), tmp_path / "t.mcap")
    first, again = score(tmp_path / "t.mcap"), score(rerun(tmp_path / "t.mcap", {}, tmp_path / "again.mcap"))
    assert first["finished"]
    for name in ("finished", "time_s", "placed", "errors", "path_mm", "clutches"):
        assert again[name] == pytest.approx(first[name], rel=0.01)


def test_under_another_link_the_hand_is_the_same_and_all_says_open_loop(recorded, tmp_path):
    first, again = both(recorded, {"link.round_trip_ms": 900}, tmp_path)
    # The scale had adapted to the old delay, and was doubled on the way. The link's own change is not repeated.
    assert_allclose(vector(during(again, 0, 6), "master_*_m"), vector(during(first, 0, 6), "master_*_m"), atol=1e-5)
    assert_allclose(during(again, 1)["command_delay_s"], 0.45, atol=0.0011)
    recording = Recording(tmp_path / "again.mcap")
    recording.read(["t_s"])
    assert recording.header["open_loop"] == {"source": "eventful.mcap", "changes": {"link.round_trip_ms": 900}}
    assert {"open-loop", "bookmark", "stop"} <= {event.kind for event in recording.events}
    for path in draw(recording.path, tmp_path / "figure.svg"):
        assert "simulated operator, open-loop" in path.read_text()


def test_a_slow_device_recorded_from_midway_is_followed_smoothly(tmp_path):
    stepper = Stepper("task.name=free", "master.scale=2", device=Circling(every_ticks=8))
    stepper.run(2.25)
    first, again = both(record(tmp_path / "t.mcap", stepper, 1), {}, tmp_path)
    assert_allclose(vector(again, "master_*_m"), vector(first, "master_*_m"), atol=0.0011)  # One sample's motion.
    assert_array_equal(again["grip"], first["grip"])
    speeds_m_s = 1000 * np.diff(size(again, "master_*_m"))
    assert np.percentile(np.abs(speeds_m_s), 98) < 0.121  # Its steps were eight times the true 0.12 m/s.


def test_what_is_refused_or_cancelled_leaves_no_file(recorded, tmp_path):
    with pytest.raises(InputError, match=r"master\.scale: a re-run can change only"):
        rerun(recorded, {"master.scale": 3}, tmp_path / "t.mcap")
    with pytest.raises(ZeroDivisionError):
        rerun(recorded, {}, tmp_path / "t.mcap", lambda share: 1 / (share < 0.1))
    assert list(tmp_path.iterdir()) == []
