"""The settings that the slave site needs. Both sites start from the same, and changes travel with the commands."""

import json
from typing import Any

from pydantic import ValidationError

from console.control.guard import GuardSettings
from console.core.errors import InputError
from console.core.fields import Section, setting
from console.link.route import Route, Routes
from console.protocol.codec import MOST_TEXT_BYTES
from console.schemes.registry import ControlSettings
from console.settings.model import Scenario
from console.settings.prediction import PredictionSettings

_OUTAGE_PACKETS = 3  # However slowly they are sent, fewer missing packets than this are no outage.


class PathPlacement(Section):
    """When and where a path that both sites know begins."""

    start_s: float
    start_m: tuple[float, float, float]
    scale: float


class SlaveSettings(Section):
    control: ControlSettings
    guard: GuardSettings
    prediction: PredictionSettings
    outage_after_s: float = setting(..., "Outage after", "", 0.001, 1000)
    feedback_rate_hz: float = setting(..., "Feedback rate", "", 1, 1000)
    trial: int = 0  # Counts the times that the predictor must forget what it has learnt.
    path: PathPlacement | None = None

    def changes_from(self, first: "SlaveSettings") -> bytes:
        """JSON with only what differs. It is never empty."""
        changes = _differences(first.model_dump(mode="json"), self.model_dump(mode="json"))
        text = json.dumps(changes, separators=(",", ":")).encode()
        if len(text) > MOST_TEXT_BYTES:
            raise InputError("too many settings have changed to tell the robot; start the task again")
        return text

    def changed_by(self, text: bytes) -> "SlaveSettings | None":
        """The other end of `changes_from`. None if the text makes no valid settings."""
        try:
            return self.model_validate(_merged(self.model_dump(mode="json"), json.loads(text)))
        except (ValidationError, ValueError, RecursionError):
            return None


def outage_after_s(scenario: Scenario, route: Route) -> float:
    """For the site at the end of that route."""
    return max(scenario.link.outage_after_ms / 1000, _OUTAGE_PACKETS / route.impairment.packet_rate_hz)


def slave_settings(scenario: Scenario, routes: Routes) -> SlaveSettings:
    return SlaveSettings(
        control=scenario.control,
        guard=scenario.guard,
        prediction=scenario.prediction,
        outage_after_s=outage_after_s(scenario, routes.command),
        feedback_rate_hz=routes.feedback.impairment.packet_rate_hz,
    )


def _differences(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {key: _differences(old.get(key), value) for key, value in new.items() if key not in old or old[key] != value}


def _merged(old: Any, changes: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(changes, dict)):
        return changes
    return old | {key: _merged(old.get(key), value) for key, value in changes.items()}
