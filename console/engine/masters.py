"""Opens the master device that a scenario names."""

import inspect
from collections.abc import Callable
from typing import Any

import drivers
from console.errors import InputError
from console.files.motion import read_motion
from console.packets import Surface
from console.settings.model import Scenario
from console.vec import Vec
from console.world.routines import routine
from drivers import Device, DeviceError

Call = Callable[..., Any]  # Runs a function on its arguments, here or in another process.
Pointer = Callable[[], tuple[Vec, int]]


def open_master(
    scenario: Scenario, home_m: Vec, modelled: list[Surface], pointer: Pointer | None, call: Call
) -> Device:
    """A driver's constructor gets whichever of these values it names."""
    master = scenario.master
    kind = drivers.find(master.driver)
    parameters = inspect.signature(kind).parameters
    offered: dict[str, Any] = dict(master.operator) | {"seed": scenario.seed, "baud": master.baud}
    offered |= {"routine": routine(master.operator, home_m, modelled), "port": master.port, "pointer": pointer}
    if "motion" in parameters:
        offered["motion"] = call(read_motion, master)
    if strangers := master.options.keys() - parameters.keys():
        raise InputError(f"master.options: the {master.driver} driver has no option {min(strangers)!r}")
    given = {name: offered[name] for name in parameters if offered.get(name) is not None} | master.options
    for name, parameter in parameters.items():
        if name not in given and parameter.default is parameter.empty:
            need = "the window" if name == "pointer" else f"master.{name}"
            raise InputError(f"the {master.driver} driver needs {need}")
    try:
        return kind(**given)
    except DeviceError as error:
        raise InputError(str(error)) from error
    except (TypeError, ValueError) as error:
        if not master.options:
            raise
        raise InputError(f"master.options: {error}") from error
