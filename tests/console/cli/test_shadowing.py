from types import SimpleNamespace

import numpy as np
import pytest

from console.cli.shadowing import shadowing
from console.core.errors import InputError
from console.workflows.forecasting.shadow import ShadowScore
from console.workflows.forecasting.watcher import Watcher

SESSION = SimpleNamespace(run=SimpleNamespace(header={"simulated_operator": True}))


def follow_twice(monkeypatch, capsys, poll):
    monkeypatch.setattr("console.cli.shadowing._POLL_S", -1)
    monkeypatch.setattr(Watcher, "poll", poll)
    with shadowing(SESSION, ["linear"]) as follow:
        follow()
        follow()
    return capsys.readouterr()


def test_the_last_standings_are_printed_best_first(monkeypatch, capsys):
    def poll(watcher, choices, horizon_s):
        for name, error_mm in zip(choices, (4.0, 1.0), strict=True):
            watcher.scores[name] = ShadowScore(np.zeros(1), np.array([error_mm]), np.zeros(0), np.ones(1), 5.0)

    printed = follow_twice(monkeypatch, capsys, poll).out
    assert "Simulated operator" in printed and printed.index("linear") < printed.index("0.25") < printed.rindex("hold")


def test_a_shadow_that_dies_or_is_late_says_so_and_stops_nothing(monkeypatch, capsys):
    def die(*arguments):
        raise InputError("it has ended")

    assert follow_twice(monkeypatch, capsys, die).err.count("the run goes on") == 1
    assert "before the shadow had any scores" in follow_twice(monkeypatch, capsys, lambda *arguments: None).err


def test_bad_weights_are_refused_before_the_run(tmp_path):
    with pytest.raises(InputError, match="mine"), shadowing(SESSION, [f"ar={tmp_path / 'mine'}"]):
        pytest.fail("the run began")
