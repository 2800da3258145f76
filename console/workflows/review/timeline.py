"""What happened when: a recording's events and bookmarks, and its settings as they changed."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from console.core.errors import InputError
from console.protocol.signals import Event
from console.settings.scenario import merged
from console.trials.format import Header
from console.workflows.review.bookmarks import Bookmark


class TimelineEvent(NamedTuple):
    t_s: float
    kind: str
    text: str
    added: Bookmark | None = None  # Only one added in review can be changed.


def timeline_events(events: Iterable[Event], bookmarks: Iterable[Bookmark]) -> list[TimelineEvent]:
    """A recording's events and its added bookmarks, in order of time."""
    found = [TimelineEvent(event.t_s, event.kind, _told(event)) for event in events]
    found += [TimelineEvent(mark.t_s, "bookmark", mark.text, mark) for mark in bookmarks]
    return sorted(found, key=lambda moment: moment.t_s)


def outages(events: Iterable[Event], duration_s: float) -> list[tuple[float, float]]:
    """The start and end of each time that the link was lost."""
    spans: list[tuple[float, float]] = []
    for event in events:
        if event.kind != "outage":
            continue
        if event.text == "link lost":
            spans.append((event.t_s, duration_s))
        else:
            from_s = spans.pop()[0] if spans else 0.0  # The recording may have begun during it.
            spans.append((from_s, event.t_s))
    return spans


def changes_in(event: Event) -> dict[str, Any]:
    """The dotted keys that it set."""
    try:
        changes = json.loads(event.text) if event.kind == "setting" else {}
    except (ValueError, RecursionError):
        return {}
    return changes if isinstance(changes, dict) else {}


def settings_over_time(header: Header, events: Iterable[Event]) -> tuple[list[float], list[dict[str, Any]]]:
    """When each began, and the whole scenario from then on."""
    times_s = [0.0]
    settings = [header["scenario"]]
    for event in events:
        if changes := changes_in(event):
            try:
                settings.append(merged(settings[-1], changes))
            except InputError:  # A key of some other version's.
                continue
            times_s.append(event.t_s)
    return times_s, settings


def described(changes: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {'unset' if value is None else value}" for key, value in changes.items())


def on_task_clock(t_s: float, start_s: float | None) -> str:
    """A moment of a recording, as the clock that the operator sees and the score uses would have it."""
    if start_s is None:
        return f"{t_s:.1f} s into the recording"
    return f"{t_s - start_s:.1f} s" if t_s >= start_s else f"{start_s - t_s:.1f} s before the clock"


def _told(event: Event) -> str:
    if event.kind != "setting":
        return event.text
    return described(changes_in(event)) or "device opened again"
