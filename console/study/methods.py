"""The methods paragraph. Its facts come from the stored trials and their recordings, not from the plan."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from statistics import median
from typing import Any

from console.errors import InputError
from console.settings.fields import panel_of
from console.settings.task import TaskSettings
from console.study.order import balance
from console.study.protocol import Protocol, described
from console.study.staircase import RULES
from console.study.store import Study
from console.study.tables import Row
from console.trials.recording import Recording

_DRIVERS = {"pointer": "mouse", "simulated": "simulated operator"}
_INSTRUMENTS = {
    "tlx": "the raw (unweighted) NASA-TLX",
    "tlx-weighted": "the NASA-TLX with its 15 pairwise weights (raw and weighted scores are both reported)",
    "sus": "the System Usability Scale",
}


def listed(words: Iterable[object]) -> str:
    *rest, last = [*dict.fromkeys(map(str, words))] or ["none"]
    return f"{', '.join(rest)} and {last}" if rest else last


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def methods(study: Study, tables: dict[str, list[Row]], tested: bool) -> str:
    """`tested` is whether there was enough data for any test."""
    used, protocol = [row for row in tables["trials"] if row["analysed"]], study.protocol
    parts = [*_people(study, tables), *_design(protocol), *_apparatus(study, used), *_exclusions(protocol, tables)]
    return " ".join([*parts, *_tests(protocol) * tested, *_history(study, used)])


def _people(study: Study, tables: dict[str, list[Row]]) -> Iterator[str]:
    people = [row for row in tables["participants"] if row["kind"] != "pilot"]
    used = [row for row in people if row["analysed"]]
    if study.synthetic:
        yield "This is a dry run: a simulated operator did every trial, and questionnaire answers were drawn at random."
    lost = Counter(row["excluded_because"] for row in people if not row["analysed"])
    lost["withdrew, with all data deleted"] = withdrawn = sum(bool(each.slot) for each in study.manifest.withdrawals)
    why = "; ".join(f"{reason}: {number}" for reason, number in lost.items() if number)
    noun = "simulated participant" if study.synthetic else "participant"
    yield (
        f"Of {counted(len(people) + withdrawn, noun)} enrolled ({study.protocol.participants} planned), "
        f"{len(used)} {'was' if len(used) == 1 else 'were'} analysed" + (f" ({why})." if why else ".")
    )
    if replacements := sum(row["replacement"] for row in used):
        yield f"{counted(replacements, 'replacement')} took over the order of the participant replaced."
    if used and any(not factor.between for factor in study.protocol.factors):
        kind = "followed a Williams design" if study.protocol.order == "williams" else "was randomised with a seed"
        even = balance(study.protocol, (row["slot"] for row in used)).balanced
        yield (
            f"The order of conditions {kind}, and among those analysed it was {'' if even else 'not '}"
            "balanced for position and first-order carry-over."
        )


def _design(protocol: Protocol) -> Iterator[str]:
    for factor in protocol.factors:
        kind = "between" if factor.between else "within"
        yield f"The factor {factor.name} ({factor.key}: {listed(factor.words)}) was varied {kind} participants."
    trials = "one staircase" if protocol.adaptive else counted(protocol.repetitions, "trial")
    practice = f", after {counted(protocol.practice, 'practice trial')}" * bool(protocol.practice)
    yield f"Each condition had {counted(protocol.blocks, 'block')} of {trials}{practice}."
    if shared := [
        f"{key} = {described(key, value)}" for key, value in protocol.settings.items() if not key.startswith("task.")
    ]:
        yield f"Every trial had {listed(shared)}."
    if protocol.warm_up:
        yield f"A session began with {counted(protocol.warm_up, 'warm-up trial')}."
    if protocol.adaptive:
        rule = protocol.staircase
        ratio, percent = RULES[rule.down]
        yield (
            f"The {rule.down}-down-1-up staircase on {rule.key} began at {rule.start:g} and rose by a factor of "
            f"{rule.step_up:g}, with down steps {ratio} of that in log units, which targets {percent}% correct "
            f"(García-Pérez, 1998). It ended after {rule.reversals} reversals and at least {rule.least_trials} trials. "
            f"The threshold is the geometric mean of an even number of reversals after the first {rule.dropped}."
        )
    times = {"block": "after each block", "start": "at the start", "end": "at the end"}
    for form in protocol.questionnaires:
        name = _INSTRUMENTS.get(form.kind, counted(len(form.items), "custom item"))
        yield f"Participants answered {name} {times.get(form.when, f'once for each level of {form.factor}')}."


def _apparatus(study: Study, used: list[Row]) -> Iterator[str]:
    if not used:
        return
    headers = []
    for row in {(row["condition"], row["revision"], row["driver"]): row for row in used}.values():
        with suppress(InputError):  # `verify` reports a recording that has gone.
            headers.append(Recording(study.folder / row["recording"]).header)
    scenarios = [header["scenario"] for header in headers]
    drivers = (_DRIVERS.get(row["driver"], f"{row['driver']} device") for row in used)
    yield (
        f"The {listed(row['task'] for row in used)} task ran in Farhand {listed(row['software'] for row in used)}, "
        f"driven by the {listed(drivers)}, with a time-out of {listed(format(r['timeout_s'], 'g') for r in used)} s."
    )
    if scenarios:
        robots = (described("robot.model", each["robot"]["model"]) for each in scenarios)
        yield (
            f"The robot was a simulated {listed(robots)},"
            f" with {listed(each['control']['scheme'] for each in scenarios)} control, the "
            f"{listed(each['prediction']['command'] for each in scenarios)} command predictor and a motion scale of "
            f"{listed(format(each['master']['scale'], 'g') for each in scenarios)}."
        )
        yield from _difficulty(study.protocol, scenarios)
    links = []
    for wanted in sorted({round(row["requested_round_trip_ms"]) for row in used}):
        rows = [row for row in used if round(row["requested_round_trip_ms"]) == wanted]
        links.append(f"{_middle(rows, 'achieved_round_trip_ms'):.0f} ms for {wanted} ms requested")
    yield (
        f"All delays are round trips unless marked one-way. The median achieved round trip was {listed(links)}, and "
        f"the median loss was {_middle(used, 'achieved_command_loss_percent'):.1f}% for commands and "
        f"{_middle(used, 'achieved_feedback_loss_percent'):.1f}% for feedback. Compared conditions shared the link's "
        "random seed, which changed with each repetition."
    )
    if timed := [row for row in used if row["late_percent"] is not None]:
        yield f"A median of {_middle(timed, 'late_percent'):.2f}% of the 1 kHz loop's ticks were skipped or late."
    if seen := [row for row in used if row["latency_ms"] is not None]:
        yield (
            f"The console added a median of {_middle(seen, 'latency_ms'):.0f} ms from input to painted frame, not "
            "counting the input device or the display. The operator's screen showed no condition or delay figure."
        )


def _difficulty(protocol: Protocol, scenarios: list[dict[str, Any]]) -> Iterator[str]:
    """The settings that are each task's own."""
    for key, info in TaskSettings.model_fields.items():
        when = panel_of(info).get("when", ())
        ran = [each["task"][key] for each in scenarios if each["task"]["name"] in when[1:] and key in each["task"]]
        if ran and isinstance(ran[0], dict):
            names = (name for name in ran[0] if not protocol.adaptive or f"task.{key}.{name}" != protocol.staircase.key)
            told = (f"{name} {listed(described('', own[name]) for own in ran)}" for name in names)
            yield f"The task's settings were {', '.join(told)}."


def _middle(rows: list[Row], name: str) -> float:
    return median([row[name] for row in rows if row[name] is not None] or [float("nan")])


def _exclusions(protocol: Protocol, tables: dict[str, list[Row]]) -> Iterator[str]:
    ours = {row["participant"] for row in tables["participants"] if row["analysed"]}
    rows, rules = (
        [row for row in tables["trials"] if row["participant"] in ours and not row["practice"]],
        protocol.validity,
    )
    yield (
        f"A trial was invalid if its round trip was off by over {rules.round_trip_ms:g} ms and "
        f"{rules.round_trip_percent:g}%, its loss by over {rules.loss_percent:g} points, over {rules.late_percent:g}% "
        f"of its ticks were late, the console's latency was over {rules.latency_ms:g} ms, or it was "
        f"{'stopped or ' * rules.stops}disturbed."
    )
    counts = {
        "redone": sum(row["attempt"] > 1 for row in rows),
        f"invalid, and {'kept in their staircases' if protocol.adaptive else 'left out'}": sum(
            not row["valid"] for row in rows
        ),
        f"timed out, and kept as {'unanswered' if protocol.adaptive else 'censored values'}": sum(
            row["censored"] and row["analysed"] for row in rows
        ),
    }
    told = "; ".join(
        f"{what if number else what.partition(',')[0]}: {number or 'none'}" for what, number in counts.items()
    )
    yield f"Those analysed did {counted(len(rows), 'trial')} ({told})."


def _tests(protocol: Protocol) -> list[str]:
    kinds = {factor.between for factor in protocol.factors}
    repeated = " with repeated measures and the Greenhouse-Geisser correction" * (False in kinds)
    pairs = listed("Welch's" if between else "paired" for between in sorted(kinds))
    return [
        f"Each participant's mean in each condition entered a type III ANOVA{repeated}. Levels were compared by "
        f"two-sided {pairs} t-tests with Holm's correction (statsmodels {version('statsmodels')}, SciPy "
        f"{version('scipy')})."
    ]


def _history(study: Study, used: list[Row]) -> Iterator[str]:
    revisions = study.manifest.revisions
    if frozen := study.frozen:
        amendments = sum(revision.kind == "amendment" for revision in revisions)
        yield (
            f"The protocol (SHA-256 {frozen.sha256[:16]}) was frozen on {frozen.at[:10]}, and had "
            f"{counted(amendments, 'amendment')}."
        )
    if earlier := {row["participant"] for row in used if revisions[row["revision"] - 1].sha256 != revisions[-1].sha256}:
        yield f"The design above is the amended one; {len(earlier)} of those analysed did an earlier one."
