"""The methods paragraph. Its facts come from the stored trials and their recordings, not from the plan."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from statistics import median

from console.errors import InputError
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


def methods(study: Study, tables: dict[str, list[Row]]) -> str:
    used = [row for row in tables["trials"] if row["analysed"]]
    parts = [*_people(study, tables), *_design(study.protocol), *_apparatus(study, used), *_analysis(study, tables)]
    return " ".join(parts)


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


def _middle(rows: list[Row], name: str) -> float:
    return median([row[name] for row in rows if row[name] is not None] or [float("nan")])


def _analysis(study: Study, tables: dict[str, list[Row]]) -> Iterator[str]:
    ours = {row["participant"] for row in tables["participants"] if row["analysed"]}
    rows = [row for row in tables["trials"] if row["participant"] in ours and not row["practice"]]
    invalid = "kept in their staircases" if study.protocol.adaptive else "left out"
    yield (
        f"Of their {counted(len(rows), 'trial')}, {sum(not row['valid'] for row in rows)} broke a validity rule and "
        f"were {invalid}, {sum(row['attempt'] > 1 for row in rows)} had been redone, and "
        f"{sum(row['censored'] and row['analysed'] for row in rows)} timed out and were kept as censored values."
    )
    yield (
        "Each participant's mean in each condition entered a type III ANOVA, with repeated measures and the "
        "Greenhouse-Geisser correction for within factors. Pairwise t-tests (Welch's between groups) were two-sided, "
        f"with Holm's correction (statsmodels {version('statsmodels')}, SciPy {version('scipy')})."
    )
    if frozen := study.frozen:
        amendments = sum(revision.kind == "amendment" for revision in study.manifest.revisions)
        yield (
            f"The protocol (SHA-256 {frozen.sha256[:16]}) was frozen on {frozen.at[:10]}, and had "
            f"{counted(amendments, 'amendment')}."
        )
