"""Virtual time: the same tick, as fast as it can go. A scenario and its seed fix the result."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import drivers
from console.core.errors import InputError
from console.core.tick import RATE_HZ, TICK_S
from console.engine.masters import Pointer
from console.engine.rig import Rig
from console.protocol.signals import Event, Rows
from console.robot.registry import ROBOTS
from console.settings.model import Scenario
from console.trials.outcomes import FINISHED
from console.trials.recorder import Recorder, check_new
from console.trials.recording import joined

_BLOCK_TICKS = 250


def blocks(rig: Rig, from_s: float = 0.0, until_s: float | None = None) -> Iterator[Rows]:
    """Runs the rig, and yields its rows a quarter of a second at a time."""
    step = rig.step
    row = rig.engine.row
    end = round((rig.scenario.duration_s if until_s is None else until_s) * RATE_HZ)
    # A time limit ends the run on its very tick, as in real time. Past it, a task could still start or finish.
    timed = until_s is None and rig.trial_clock.limited
    for start in range(round(from_s * RATE_HZ), end, _BLOCK_TICKS):
        telemetry = []
        ended = False
        for tick in range(start, min(start + _BLOCK_TICKS, end)):
            step(tick / RATE_HZ)
            telemetry.append(row())
            if timed and rig.trial_clock.has_run_out(tick / RATE_HZ):
                ended = True
                break
        yield rig.layout.rows(b"".join(telemetry))
        if ended or (until_s is None and rig.done(tick / RATE_HZ)):
            return


def steppable_rig(scenario: Scenario, pointer: Pointer | None = None) -> Rig:
    """A rig for virtual time, whose settings may change on the way."""
    if drivers.find(scenario.master.driver).physical:
        raise InputError(f"the {scenario.master.driver} driver needs real time: use run, not simulate")
    if not ROBOTS[scenario.robot.driver].simulated:
        raise InputError(f"the {scenario.robot.driver} robot needs real time: use run, not simulate")
    return Rig(scenario, pointer)


def virtual_rig(scenario: Scenario) -> Rig:
    """A rig for virtual time, which will run to its end unchanged."""
    rig = steppable_rig(scenario)
    rest_idle_predictor(rig)
    return rig


def rest_idle_predictor(rig: Rig) -> None:
    """For a run whose link cannot change. A predictor that will never be asked need not learn."""
    prediction = rig.scenario.prediction
    if rig.routes.command.only_delays and not prediction.lead and prediction.buffer_sigmas is None:
        rig.engine.slave.rest_predictors()


def rows(scenario: Scenario) -> Rows:
    """The whole run, in memory."""
    with closing(virtual_rig(scenario)) as rig:
        return joined(list(blocks(rig)))


def simulate(
    scenario: Scenario, path: Path, progress: Callable[[float], None] = lambda share: None
) -> tuple[list[Event], float]:
    """Record a run, and return its events and duration. If `progress` raises, the recording ends there, and says so."""
    check_new(path)
    events = []
    with closing(virtual_rig(scenario)) as rig, Recorder(path, rig.layout, rig.header("virtual time")) as recorder:
        for block in blocks(rig):
            new = rig.take_events()
            events += new
            recorder.write(block, new)
            progress(float(block["t_s"][-1]) / scenario.duration_s)
        recorder.close(rig.trial_clock.limit_reached() or FINISHED)
    return events, recorder.duration_s + TICK_S
