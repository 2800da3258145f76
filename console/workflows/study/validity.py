"""Whether a trial, or a run of them, breaks the protocol's validity rules."""

from collections.abc import Sequence

from console.protocol.signals import DIRECTIONS
from console.workflows.study.protocol import Validity
from console.workflows.study.records import Attempt


def faults(attempt: Attempt, rules: Validity, synthetic: bool) -> dict[str, str]:
    """Why a trial is invalid: a kind of fault, and its particulars. Empty for a valid one."""
    if attempt.result is None:
        return {"not scored": "not scored yet"}
    if not attempt.result.ran_to_end:
        return {"cut short": f"cut short: {attempt.result.ending}"}
    got = attempt.result.figures
    found = {}
    if got["simulated"] != synthetic:
        found["wrong operator"] = "a person drove it" if synthetic else "a simulated operator drove it"
    if got["steady_link"]:
        wanted = got["requested_round_trip_ms"]
        achieved = got["achieved_round_trip_ms"]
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


def too_many_invalid(attempts: Sequence[Attempt], rules: Validity, synthetic: bool) -> bool:
    """Whether the invalid share of these attempts is over the protocol's limit for a participant."""
    invalid = sum(bool(faults(attempt, rules, synthetic)) for attempt in attempts)
    return 100 * invalid > rules.participant_percent * len(attempts)
