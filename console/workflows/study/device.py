"""What a trial takes from the Console tab's device, and whether that device can render it."""

from collections.abc import Mapping
from math import inf
from typing import Any

from console.core.errors import InputError
from console.settings.device import DeviceSettings
from console.settings.model import Scenario
from console.tasks.registry import TASKS

Limits = Mapping[str, float]  # The `device_limits` of the Console tab's run.


def is_device_key(key: str) -> bool:
    section, name, *_ = [*key.split("."), ""]
    return section == "master" and name in DeviceSettings.model_fields


def safer(scenario: Scenario, console: Scenario, limits: Limits | None) -> dict[str, Any]:
    """The changes after which a trial cannot push harder than the Console tab does."""
    changes: dict[str, Any] = {"safety.hold_to_enable": scenario.safety.hold_to_enable or console.safety.hold_to_enable}
    for key, limit in console.safety:
        if (key.startswith("max_") or key == "force_scale") and limit is not None:
            own = getattr(scenario.safety, key)
            changes[f"safety.{key}"] = limit if own is None else min(limit, own)
    if limits is not None and scenario.master.driver == console.master.driver:
        # An unset scale is fitted to the device's own force limit, which a lower one in the Console tab hides.
        device_n = inf if limits["force_n"] == console.safety.max_force_n else limits["force_n"]
        own = scenario.safety.force_scale
        fitted = min(1.0, device_n / scenario.robot.max_force_n) if own is None else own
        changes["safety.force_scale"] = min(fitted, limits["force_scale"], changes.get("safety.force_scale", inf))
    return changes


def felt_n_m(scenario: Scenario) -> float:
    """Zero for a task that is not judged by feel."""
    return TASKS[scenario.task.name].needed_stiffness_n_m(scenario.task.own())


def check_feel(scenario: Scenario, limits: Limits) -> None:
    """The servo would refuse such a trial, and a staircase could then never get past it."""
    safety = scenario.safety
    scale = limits["force_scale"] if safety.force_scale is None else safety.force_scale
    geared_n_m = felt_n_m(scenario) * scenario.master.scale
    device_n_m = limits["stiffness_n_m"]
    if scenario.master.driver == "pointer":  # Its limit rises to what each trial's task needs.
        device_n_m = max(device_n_m, geared_n_m)
    needed_n_m = geared_n_m * scale
    most_n_m = min(device_n_m, safety.max_stiffness_n_m or inf)
    if needed_n_m > most_n_m * 1.001:
        raise InputError(
            f"The study needs up to {needed_n_m:.0f} N/m at the handle, and the device can render {most_n_m:.0f} N/m. "
            "Lower the force scale, soften the task, or lower the staircase's highest level."
        )
