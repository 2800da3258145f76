"""How a trial was watched: what its recording's events say of the viewpoint, and of a frozen view."""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from math import inf
from typing import Any

VIEWPOINT = "viewpoint"  # The kind of event. A trial's first gives the viewpoint that it began with.
_ONE_CHANGE_S = 1.0  # A drag gives several events a second.


def viewpoint_changes(events: Iterable[Mapping[str, Any]]) -> int | None:
    """None if the viewpoint was not recorded."""
    times_s = [event["t_s"] for event in events if event["kind"] == VIEWPOINT]
    if not times_s:
        return None
    return sum(after_s - before_s > _ONE_CHANGE_S for before_s, after_s in pairwise([-inf, *times_s[1:]]))


def view_frozen_s(events: Iterable[Mapping[str, Any]]) -> float:
    """In all. The event that ends each freeze gives its length."""
    lengths = (re.search(r"([\d.]+) s\b", event["text"]) for event in events if event["kind"] == "view")
    return round(sum((float(length[1]) for length in lengths if length), 0.0), 2)
