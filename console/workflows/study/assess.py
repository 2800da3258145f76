"""What a trial achieved, from its recording alone."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from console.core.errors import InputError
from console.files.digests import file_digest
from console.link.impairment import Impairment
from console.link.settings import LinkSettings
from console.protocol.signals import DIRECTIONS
from console.trials.metrics import metrics
from console.trials.outcomes import outcome_of, ran_to_its_end
from console.trials.recording import Recording
from console.trials.watching import view_frozen_s, viewpoint_changes
from console.workflows.study.records import TrialResult

_UNSTEADY = ("outages_s", "outage_every_s", "buffer_ms", "rate_kbit_s", "limit_packets", "reorder_percent")


def assess(path: Path, progress: Callable[[float], None] = lambda share: None) -> TrialResult:
    """The trial's scores, its ending, and the figures that the validity rules judge."""
    try:
        header = Recording(path).header
    except InputError as error:
        if path.exists() and "its first tick" not in str(error) and path.stat().st_size > 8:
            raise  # It may be readable later, and must not be written off.
        return TrialResult(ran_to_end=False, ending="it ended before its first tick")
    found = metrics(path, progress)
    scenario = header["scenario"]
    events = found["events"]
    link = found["link"]
    timing = found["timing"] or {}

    def happened(*kinds: str) -> int:
        return sum(event["kind"] in kinds for event in events)

    def both_ways(side: str) -> float | None:
        delays_ms = [link[way][side]["one_way_ms"] for way in DIRECTIONS]
        return None if None in delays_ms else sum(delays_ms)

    figures: dict[str, Any] = {
        "duration_s": found["duration_s"],
        "requested_round_trip_ms": both_ways("requested"),
        "achieved_round_trip_ms": both_ways("achieved"),
        **{
            f"{side}_{way}_loss_percent": link[way][side]["loss_percent"]
            for way in DIRECTIONS
            for side in ("requested", "achieved")
        },
        "steady_link": _is_steady(scenario),
        "device_force_limit_n": header["device_limits"]["force_n"],
        "device_stiffness_limit_n_m": header["device_limits"]["stiffness_n_m"],
        "device_force_scale": header["device_limits"]["force_scale"],
        "loop_rate_hz": timing.get("rate_hz"),
        "late_percent": timing.get("skipped_or_late_percent"),
        "stops": happened("stop", "fault") + sum(e["kind"] == "state" and e["text"] == "force off" for e in events),
        "disturbances": happened("setting", "link"),
        "viewpoint_changes": viewpoint_changes(events),
        "view_frozen_s": view_frozen_s(events),
        "gaps": happened("dropped"),
        "simulated": found["simulated_operator"] or found["clock"] != "real time",
    }
    ending = next((event["text"] for event in events if event["kind"] == "end"), "the console ended during the trial")
    ran_to_end = ran_to_its_end(found, scenario)
    if ran_to_end:
        ending = outcome_of(found["scores"], scenario["task"])
    return TrialResult(
        ran_to_end=ran_to_end, ending=ending, sha256=file_digest(path), scores=found["scores"], figures=figures
    )


def _is_steady(scenario: dict[str, Any]) -> bool:
    """Whether a short trial should achieve the link's long-run figures."""
    link = LinkSettings.model_validate(scenario["link"])
    shaped = any(map(_is_uneven, link.impairments()))
    return not (link.trace or shaped or scenario["prediction"]["buffer_sigmas"] is not None)


def _is_uneven(way: Impairment) -> bool:
    """Bursts are few in one trial, correlation lowers the loss, and jitter that is clipped at zero adds delay."""
    bursty = way.loss not in ("none", "random") or way.loss_correlation_percent > 0
    clipped = way.jitter_ms * (1 if way.distribution == "uniform" else 2) > way.delay_ms
    return bursty or clipped or any(getattr(way, key) for key in _UNSTEADY)
