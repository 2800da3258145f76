"""Runs in virtual time from Python: whole, or a stretch at a time."""

import os
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from console.core.errors import InputError
from console.core.tick import RATE_HZ
from console.core.vec import ZERO, Vec
from console.protocol.signals import Event, Rows
from console.protocol.states import State
from console.trials.outcomes import FINISHED
from console.trials.recording import Recording, joined
from console.trials.trial import HeldRecording, Trial
from drivers.base import CLUTCH, ENABLE, GRIP

# The engine loads every plug-in, and a plug-in may import this module. So it is imported only where it is used.
if TYPE_CHECKING:
    from console.settings.model import Scenario

Source = str | os.PathLike[str]
Overrides = str | Iterable[str] | Mapping[str, Any]


def simulate(scenario: Source = "default", overrides: Overrides = (), output: Source | None = None) -> Trial:
    """Runs a scenario to its end, as fast as it can go. A scenario and its seed fix the result.

    Args:
        scenario: A bundled scenario's name, or a TOML file.
        overrides: Settings that differ, as `["link.round_trip_ms=600"]` or `{"link.round_trip_ms": 600}`.
        output: Where to write the recording, which must not exist yet. With None, the trial is kept in memory.
    """
    from console.engine.simulate import rest_idle_predictor
    from console.engine.simulate import simulate as record

    if output is not None:
        record(_loaded(scenario, overrides), Path(output))
        return Trial(Recording(Path(output)))
    with Simulation(scenario, overrides) as simulation:
        if simulation._rig.scenario.master.driver == "pointer":
            raise InputError("the pointer driver needs a hand: use Simulation and its move_hand")
        rest_idle_predictor(simulation._rig)
        return simulation.finish()


class Simulation:
    """A run that advances only when you step it, so that you can look, change settings and move the hand in between."""

    def __init__(self, scenario: Source = "default", overrides: Overrides = ()) -> None:
        """The arguments are those of `simulate`."""
        from console.engine.simulate import steppable_rig

        self._hand: tuple[Vec, int] = (ZERO, ENABLE)
        self._rig = steppable_rig(_loaded(scenario, overrides), lambda: self._hand)
        self._header = self._rig.header("virtual time")
        if self._rig.scenario.master.driver == "pointer":
            self._header["simulated_operator"] = True  # A program is moving it.
        self._blocks: list[Rows] = []
        self._events = [Event(0.0, "start", "0.000 s into the run")]
        self._ticks = 0
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def t_s(self) -> float:
        """The time of the next tick."""
        return self._ticks / RATE_HZ

    def step(self, duration_s: float = 1 / RATE_HZ) -> Rows:
        """Runs on for that long, past `duration_s` of the scenario if need be. Returns the new rows.

        They are a numpy structured array, so `rows["slave_z_m"][-1]` is the newest height.
        """
        from console.engine.simulate import blocks

        if not (isfinite(duration_s) and round(duration_s * RATE_HZ) >= 1):
            raise InputError(f"a step lasts at least one tick of {1 / RATE_HZ:g} s, not {duration_s:g} s")
        first = len(self._blocks)
        self._keep(blocks(self._rig, self.t_s, self.t_s + duration_s))
        return joined(self._blocks[first:])

    def finish(self) -> Trial:
        """Runs on to the scenario's own end."""
        from console.engine.simulate import blocks

        self._keep(blocks(self._rig, self.t_s))
        return self.trial()

    def change(self, overrides: Overrides) -> None:
        """Changes settings, as the window's panels do. Those that the robot needs take a forward delay to get there."""
        from console.engine.rig import needs_restart

        new = _changed(self._rig.scenario, overrides)
        if needs_restart(self._rig.scenario, new):
            raise InputError(
                "that cannot change during a run, as the task, robot or seed cannot; start a new Simulation"
            )
        self._rig.apply(self._rig.prepare(new))

    def move_hand(self, position_m: Sequence[float], grip: bool = False, clutch: bool = False) -> None:
        """With `master.driver=pointer`: the hand makes for this place, counted from its start, as after a mouse."""
        if self._rig.scenario.master.driver != "pointer":
            raise InputError("move_hand needs master.driver=pointer")
        x, y, z = map(float, position_m)
        self._hand = ((x, y, z), ENABLE | (GRIP if grip else 0) | (CLUTCH if clutch else 0))

    def stop(self) -> None:
        """As the STOP button: no force, and the robot holds."""
        self._rig.request(State.STOPPED, "stopped by the operator")

    def resume(self) -> None:
        """Ends a stop or a fault."""
        self._rig.request(State.ARMING, "force armed")

    def trial(self) -> Trial:
        """All of the run so far."""
        if not self._blocks:
            raise InputError("nothing has run yet; call step first")
        self._blocks = [joined(self._blocks)]
        rows = self._blocks[0]
        end = Event(float(rows["t_s"][-1]), "end", self._rig.trial_clock.limit_reached() or FINISHED)
        return Trial(HeldRecording(self._header, self._rig.layout, rows, [*self._events, end]))

    def close(self) -> None:
        self._closed = True
        self._rig.close()

    def _keep(self, new: Iterable[Rows]) -> None:
        if self._closed:
            raise InputError("this simulation has been closed")
        for block in new:
            self._blocks.append(block)
            self._ticks += len(block)
            self._events += self._rig.take_events()
        self._rig.engine.t_s = self.t_s  # Whatever is done next happens then.


def _loaded(scenario: Source, overrides: Overrides) -> "Scenario":
    from console.settings.scenario import load

    return _changed(load(os.fspath(scenario)), overrides)


def _changed(scenario: "Scenario", overrides: Overrides) -> "Scenario":
    from console.settings.scenario import changed, changes_of

    if not isinstance(overrides, Mapping):
        return changed(scenario, changes_of([overrides] if isinstance(overrides, str) else overrides))
    return changed(scenario, {key: _plain(value) for key, value in overrides.items()})


def _plain(value: Any) -> Any:
    """numpy's numbers and arrays, and paths, as a file would have them."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value
