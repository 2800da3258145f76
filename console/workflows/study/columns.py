"""The meaning and unit of every column that a study's tables have."""

from console.core.fields import unit_of
from console.trials.scores import SCORES
from console.workflows.study.protocol import Factor

MEANINGS = {
    "synthetic": "true if a simulated operator or a random draw made the row, which then says nothing about people",
    "participant": "the pseudonym; in a plan, the place in the study",
    "sequence": "in a plan, counts a participant's trials from 1",
    "kind": "real, pilot or synthetic",
    "slot": "the place in the study, which fixes the group, the order and the seeds",
    "replacement": "true if they took over the slot of someone who dropped out, withdrew or was excluded",
    "state": "enrolled, in progress, finished, excluded, dropped out or data missing",
    "enrolled": "when they were enrolled",
    "consented": "when they agreed on the consent page",
    "dropout_reason": "the experimenter's words",
    "order": "the conditions of their blocks, in turn",
    "block": "counted from 1; 0 is the warm-up, or before any block",
    "trial": "counted from 1 within the block, practice included",
    "practice": "true for practice and warm-up, which are never analysed",
    "repetition": "counts a condition's trials over all its blocks; 0 for practice",
    "condition": "the levels of all the factors, in words",
    "adaptive": "true for a staircase's trial, which runs only if the staircase has not ended",
    "layout_seed": "the scenario's seed: the task's layout and the sensor's noise",
    "link_seed": "fixes the link's randomness; equal for the trials that are compared",
    "trace_start_percent": "how far into its measured trace the link began; equal for the trials that are compared",
    "staircase_level": "the value of the staircase's key, in that key's unit",
    "attempt": "1, or higher for a redo",
    "redo_reason": "why this attempt was made",
    "started": "local time, with its offset",
    "ending": "finished, timed out, never started, not followed (tracking), ran (no finish), or why it was cut short",
    "censored": "true for a time-out: time_s is then timeout_s, and only a lower bound",
    "timeout_s": "the limit on the task's clock",
    "start_timeout_s": "the longest wait for the task's clock to start",
    "task_clock_s": "what that clock read at the end; less than time_s for a time-out whose limit ran from Start",
    "valid": "true if it broke none of the newest protocol's validity rules",
    "invalid_because": "the rules that it broke",
    "analysed": "true if the report uses it",
    "excluded_because": "why the report does not use it",
    "duration_s": "length of the recording",
    "requested_round_trip_ms": "round trip: the sum of the two requested one-way delays",
    "achieved_round_trip_ms": "round trip: the sum of the two mean one-way delays",
    "requested_command_loss_percent": "long-run loss asked for, master to slave",
    "achieved_command_loss_percent": "packets lost, master to slave",
    "requested_feedback_loss_percent": "long-run loss asked for, slave to master",
    "achieved_feedback_loss_percent": "packets lost, slave to master",
    "steady_link": "false if one trial need not match the link's long-run figures, so delay and loss were not checked",
    "device_force_limit_n": "the most force that the device could give in the trial; empty if it has no motor",
    "device_stiffness_limit_n_m": "the most stiffness that the device could render, likewise",
    "device_force_scale": "device force per felt force, likewise",
    "loop_rate_hz": "achieved rate of the servo loop; empty in virtual time",
    "late_percent": "ticks skipped or over 1 ms late; empty in virtual time",
    "stops": "stops, faults and releases of force during the trial",
    "viewpoint_changes": "times that the participant moved the camera or resized a view; empty if not recorded",
    "view_frozen_s": "how long the participant's view was frozen; the robot and the task's clock stood still",
    "latency_ms": "the console's own delay from input to painted frame, median; not part of the round trip",
    "latency_p95_ms": "its 95th percentile",
    "driver": "the master device",
    "recording": "the raw file, from the study's folder",
    "revision": "the row of the history table that holds the protocol",
    "software": "Farhand's version, and a digest of its code",
    "scores_version": "version of the scores' definitions",
    "task": "the task's name",
    "questionnaire": "its name in the protocol",
    "item": "the question's name",
    "question": "its wording",
    "value": "a scale's answer or a score. TLX and SUS scores run from 0 to 100, and SUS is not a percentage",
    "text": "a choice, free text, or a bookmark's note",
    "t_s": "when in the recording a bookmark was put, in Review",
    "on_task_clock_s": "that moment on the task's clock; negative before it started, and empty if that is not known",
    "answered": "when the answer was last given",
    "score": "tlx_raw, tlx_weighted, sus, or a custom scale's name",
    "trials": "trials that the staircase took",
    "reversals": "its changes of direction",
    "threshold": "geometric mean of the kept reversals, in the staircase key's unit; empty if there is none",
    "weber_fraction": "the threshold as a share of the reference",
    "at": "local time, with its offset",
    "change": "draft, frozen or amendment; or data, when a participant's went missing or came back",
    "reason": "the experimenter's words",
    "changed": "the keys that differ from the revision before",
    "sha256": "the hash of the protocol, its scenario and the files that it names",
}


def reserved() -> set[str]:
    """The names that a factor may not have, since a column has them."""
    return {*MEANINGS, *SCORES}


def described(name: str, factors: dict[str, Factor]) -> tuple[str, str]:
    """A column's unit and meaning."""
    if factor := factors.get(name):
        kind = "between" if factor.between else "within"
        return unit_of(factor.key), f"factor, {kind} participants, on {factor.key}: {'; '.join(factor.spelt_out)}"
    if name in MEANINGS:
        return unit_of(name), MEANINGS[name]
    if name in SCORES:
        return SCORES[name].unit, f"{SCORES[name].title}. {SCORES[name].about}"
    return unit_of(name), "a score from another version of Farhand"
