"""Opens the master device that a scenario names."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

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


def open_master(
    scenario: Scenario,
    routine: Iterable[Step],
    pointer: Pointer | None,
    call: Call,
    parked: bool = False,
    homing: object = None,
    readout: Callable[[], Readout] = Readout,
) -> Device:
    master = scenario.master
    offered: dict[str, Any] = dict(master.operator) | {"seed": scenario.seed, "pointer": pointer, "routine": routine}
    offered["felt_n_m"] = TASKS[scenario.task.name].needed_stiffness_n_m(scenario.task.own()) * master.scale
    if "motion" in inspect.signature(drivers.find(master.driver)).parameters:
        offered["motion"] = call(read_motion, master)
    device = open_driver(master, offered | {"parked": parked, "homing": homing, "readout": readout})
    try:
        return calibrated(device, master) if device.physical else device
    except BaseException:
        device.close()
        raise
