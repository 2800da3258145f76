"""Opens the master device that a scenario names."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import drivers
from console.core.vec import Vec
from console.engine.devices import calibrated, open_driver
from console.settings.model import Scenario
from console.tasks.registry import TASKS
from console.trials.hand_motion import read_motion
from drivers import Device
from drivers.steps import Readout, Step

Call = Callable[..., Any]  # Runs a function on its arguments, here or in another process.
Pointer = Callable[[], tuple[Vec, int]]


class Homing(NamedTuple):
    """What lets a device that must be homed by hand be opened."""

    parked: bool = False  # A person has just said that it is at home.
    kept: object = None  # Its driver's `homing`, from the run that has just ended.


NOT_HOMED = Homing()


def open_master(
    scenario: Scenario,
    routine: Iterable[Step],
    pointer: Pointer | None,
    call: Call,
    homing: Homing = NOT_HOMED,
    readout: Callable[[], Readout] = Readout,
) -> Device:
    master = scenario.master
    offered: dict[str, Any] = dict(master.operator) | {"seed": scenario.seed, "pointer": pointer, "routine": routine}
    offered["felt_n_m"] = TASKS[scenario.task.name].needed_stiffness_n_m(scenario.task.own()) * master.scale
    if "motion" in inspect.signature(drivers.find(master.driver)).parameters:
        offered["motion"] = call(read_motion, master)
    device = open_driver(master, offered | {"parked": homing.parked, "homing": homing.kept, "readout": readout})
    try:
        return calibrated(device, master) if device.physical else device
    except BaseException:
        device.close()
        raise
