"""What a trial achieved, from its recording alone, and whether that is valid."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from console.errors import InputError
from console.settings.model import LinkSettings
from console.signals import DIRECTIONS
from console.study.protocol import Validity
from console.study.records import Attempt, Result, file_digest
from console.tick import TICK_S
from console.trials.format import Header
from console.trials.metrics import metrics
from console.trials.recording import Recording

_UNSTEADY = ("outages_s", "outage_every_s", "buffer_ms", "rate_kbit_s", "limit_packets", "reorder_percent")


def assess(path: Path, progress: Callable[[float], None] = lambda share: None) -> Result:
    try:
        header = Recording(path).header
    except InputError as error:
        if path.exists() and "its first tick" not in str(error) and path.stat().st_size > 8:
            raise  # It may be readable later, and must not be written off.
        return Result(ran_to_end=False, ending="it ended before its first tick")
    found, scenario = metrics(path, progress), header["scenario"]
    events, link, timing = found["events"], found["link"], found["timing"] or {}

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
        "loop_rate_hz": timing.get("rate_hz"),
        "late_percent": timing.get("skipped_or_late_percent"),
        "stops": happened("stop", "fault") + sum(e["kind"] == "state" and e["text"] == "force off" for e in events),
        "disturbances": happened("setting", "link"),
        "gaps": happened("dropped"),
        "simulated": found["simulated_operator"] or found["clock"] != "real time" or is_emulated(header),
    }
    ending = next((event["text"] for event in events if event["kind"] == "end"), "the console ended during the trial")
    # A file cut while it was being closed still holds a whole trial.
    timed_out = ending == "finished" or found["duration_s"] >= scenario["duration_s"] - 1.5 * TICK_S
    if ran_to_end := bool(found["scores"]["finished"] or timed_out):
        ending = "finished" if found["scores"]["finished"] else "timed out"
    return Result(
        ran_to_end=ran_to_end, ending=ending, sha256=file_digest(path), scores=found["scores"], figures=figures
    )


def is_emulated(header: Header) -> bool:
    """An emulator's hand is simulated too. Only some protocols carry the serial number that tells."""
    return str(header["device"].get("serial_number")).startswith("EMULATOR")


def _is_steady(scenario: dict[str, Any]) -> bool:
    """Whether a short trial should achieve the link's long-run figures."""
    link = LinkSettings.model_validate(scenario["link"])
    shaped = any(getattr(way, key) for way in link.impairments() for key in _UNSTEADY)
    return not (link.trace or shaped or scenario["prediction"]["buffer_sigmas"] is not None)


def faults(attempt: Attempt, rules: Validity, synthetic: bool) -> dict[str, str]:
    """Why a trial is invalid: a kind of fault, and its particulars. Empty for a valid one."""
    if attempt.result is None:
        return {"not scored": "not scored yet"}
    if not attempt.result.ran_to_end:
        return {"cut short": f"cut short: {attempt.result.ending}"}
    got, found = attempt.result.figures, {}
    if got["simulated"] != synthetic:
        found["wrong operator"] = "a person drove it" if synthetic else "a simulated operator drove it"
    if got["steady_link"]:
        wanted, achieved = got["requested_round_trip_ms"], got["achieved_round_trip_ms"]
        allowed_ms = max(rules.round_trip_ms, wanted * rules.round_trip_percent / 100)
        if achieved is not None and abs(achieved - wanted) > allowed_ms:
            found["round trip"] = f"round trip off by {achieved - wanted:+.0f} ms"
        for way in DIRECTIONS:
            off = (got[f"achieved_{way}_loss_percent"] or 0) - got[f"requested_{way}_loss_percent"]
            if abs(off) > rules.loss_percent:
                found["loss"] = f"{way} loss off by {off:+.1f} points"
    if (got["late_percent"] or 0) > rules.late_percent:
        found["loop timing"] = f"{got['late_percent']:.1f}% of ticks skipped or late"
    if attempt.latency_ms and attempt.latency_ms[0] > rules.latency_ms:
        found["latency"] = f"input to frame took {attempt.latency_ms[0]:.0f} ms"
    if got["stops"] and rules.stops:
        found["stop"] = "a stop, a fault or force off"
    if got["disturbances"]:
        found["changed"] = "a setting changed or the link was cut"
    if got["gaps"]:
        found["gap"] = "rows are missing from the recording"
    return found
