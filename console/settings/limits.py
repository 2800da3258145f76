"""Compares the safety limits of two scenarios, so that none is loosened unnoticed."""

from math import inf
from typing import Any

from console.settings.model import Scenario
from console.settings.scenario import differences, flattened

_CEILINGS = (
    "safety.max_force_n", "safety.max_stiffness_n_m", "safety.max_force_rate_n_s", "safety.force_scale",
    "safety.max_hand_speed_m_s", "robot.max_force_n", "robot.max_speed_m_s", "robot.max_acceleration_m_s2",
    "robot.approach_m_s", "guard.force_n",
)  # fmt: skip
_HOLD = "safety.hold_to_enable"


def stricter(scenario: Scenario, than: Scenario) -> dict[str, Any]:
    """The limits of `scenario` that allow less than the other's. An unset one allows anything."""
    other = dict(flattened(than.model_dump(mode="json")))
    return {
        key: value
        for key, value in differences(than, scenario).items()
        if (key == _HOLD and value)
        or (key in _CEILINGS and value is not None and value < (inf if other[key] is None else other[key]))
    }


def listed(limits: dict[str, Any]) -> str:
    return ", ".join(key if value is True else f"{key} = {value:g}" for key, value in limits.items())
