"""What is kept of a trainee and of a run."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from console.protocol.signals import Event
from console.settings.scenario import merged

# A run that reached its own end has one of the outcomes in console.trials.outcomes instead.
RUNNING = "running"
ABORTED = "ended early"
INTERRUPTED = "interrupted"


class Trainee(NamedTuple):
    id: int
    name: str
    straight: bool  # Starts each level at its full delay.


@dataclass(frozen=True)
class TrainingRun:
    """A row of the runs table. Its verdict and scores are those of its day, and are never worked out again."""

    id: int
    trainee: int
    course: str
    level: str
    level_title: str
    rules: str
    task: str
    seed: int
    started: str
    path: str  # From the workspace folder, with forward slashes.
    device: str
    simulated: bool
    round_trip_ms: float
    ghost: float  # Its opacity at the start.
    full: bool  # At the level's full delay, with its last aids.
    criterion_json: str | None  # None for a baseline or a retest.
    ending: str
    counted: bool
    passed: bool | None
    scores_version: int | None
    scores_json: str
    details_json: str
    expert: bool
    note: str

    @cached_property
    def scores(self) -> dict[str, Any]:
        return json.loads(self.scores_json)

    @cached_property
    def details(self) -> dict[str, Any]:
        """Events, the achieved link and loop timing, and the cause of an early end."""
        return json.loads(self.details_json)

    @cached_property
    def level_settings(self) -> dict[str, Any]:
        """Its rules, by section."""
        return merged({}, json.loads(self.rules))

    @property
    def also(self) -> str:
        """The netem words that its link had, beside the round trip."""
        return self.level_settings["delay"]["also"]

    @property
    def events(self) -> list[Event]:
        return [Event(**event) for event in self.details.get("events", ())]

    @property
    def when(self) -> datetime:
        return datetime.fromisoformat(self.started)
