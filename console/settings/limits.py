"""Compares the safety limits of two scenarios, so that none is loosened unnoticed."""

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
    changes = differences(than, scenario)
    return {key: value for key, value in changes.items() if _allows_less(key, value, other.get(key))}


def _allows_less(key: str, value: Any, other: Any) -> bool:
    if key == _HOLD:
        return bool(value)
    if key not in _CEILINGS or value is None:
        return False
    return other is None or value < other


def listed(limits: dict[str, Any]) -> str:
    """Limits as a sentence has them."""
    return ", ".join(key if value is True else f"{key} = {value:g}" for key, value in limits.items())
