import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import farhand

PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text("utf-8")
SHORT = {"duration_s": 2, "link.round_trip_ms": np.int64(100)}
matplotlib.use("agg")


@pytest.mark.parametrize("code", re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))
def test_the_pages_examples_run(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert "nan" not in (printed := capsys.readouterr().out) and re.search(r"\d\.\d", printed)


def test_every_name_loads_and_is_in_the_manual():
    manual = PAGE + "".join(path.read_text("utf-8") for path in Path(__file__).parents[1].glob("docs/own-*.md"))
    assert sorted(name for names in farhand._HOMES.values() for name in names) == sorted(farhand.__all__)
    for name in farhand.__all__:
        assert getattr(farhand, name) is not None and re.search(rf"\b{name}\b", manual), name
    with pytest.raises(AttributeError):
        farhand.simulated  # noqa: B018


def test_a_trial_is_the_same_in_memory_on_disk_and_step_by_step(tmp_path):
    held = farhand.simulate("default", SHORT)
    written = farhand.simulate("default", ["duration_s=2", "link.round_trip_ms=100"], str(tmp_path / "t.mcap"))
    with farhand.Simulation("default", SHORT) as run:
        assert [len(run.step()), len(run.step(0.333)), run.t_s] == [1, 333, 0.334]
        stepped = run.finish()
    for trial in (written, farhand.read(tmp_path / "t.mcap"), stepped):
        assert trial.events == held.events and trial.metrics() == held.metrics()
        assert trial.to_pandas().equals(held.to_pandas())
    assert list(held.to_pandas("slave_*_m")) == ["t_s", "slave_x_m", "slave_y_m", "slave_z_m"]
    assert held["slave_q?"].shape == (2000, 4) and held["t_s"].shape == (2000,)


def test_a_plot_says_that_the_operator_was_simulated():
    figure = farhand.simulate("default", SHORT).plot("slave_*_m", ["felt_z_n", "contact_z_n"])
    assert [(len(plot.lines), plot.get_ylabel()) for plot in figure.axes] == [(3, "m"), (2, "N")]
    assert figure.get_suptitle() == "Simulated operator"


def test_a_stop_and_a_change_are_recorded_when_they_are_made():
    with farhand.Simulation("free") as run:
        run.step(1)
        run.stop()
        run.step(1)
        run.resume()
        run.change("link.round_trip_ms=50")
        assert run.step(2)["round_trip_s"][-1] == pytest.approx(0.05, abs=0.001)
        assert [event[:2] for event in run.trial().events[2:5]] == [(1, "stop"), (2, "state"), (2, "setting")]


def test_a_cut_recording_warns(tmp_path):
    farhand.simulate("default", SHORT, path := tmp_path / "t.mcap")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.warns(UserWarning, match="cut short"):
        assert 0 < len(farhand.read(path).to_pandas()) < 2000


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda: farhand.simulate("defalt"), "defalt"),
        (lambda: farhand.simulate("default", {"link.roundtrip_ms": 5}), "did you mean round_trip_ms"),
        (lambda: farhand.simulate("default", {"master.driver": "pointer"}), "use Simulation"),
        (lambda: farhand.simulate("default", SHORT)["slave_z"], "no signal slave_z"),
        (lambda: farhand.read(__file__), "test_python_api.py"),
        (lambda: farhand.Simulation().step(0), "at least one tick"),
        (lambda: farhand.Simulation().trial(), "nothing has run"),
        (lambda: farhand.Simulation().move_hand([0, 0, 0]), "master.driver=pointer"),
        (lambda: farhand.Simulation().change({"seed": 2}), "start a new Simulation"),
    ],
)
def test_bad_input_names_its_cause(act, cause):
    with pytest.raises(farhand.InputError, match=cause):
        act()


def test_reading_a_recording_does_not_load_the_simulator(tmp_path):
    farhand.simulate("default", SHORT, path := tmp_path / "t.mcap")
    code = (
        f"import farhand, sys; farhand.read({str(path)!r}).metrics(); print({{'numba', 'mujoco'}} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
