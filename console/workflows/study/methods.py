"""The methods section. Its facts come from the stored trials and their recordings, not from the plan."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version

from console.core.wording import counted, listed
from console.settings.view import VIEWPOINT_KEYS
from console.trials.outcomes import FINISHED, NEVER_STARTED
from console.workflows.study.apparatus import apparatus
from console.workflows.study.counterbalancing import balance
from console.workflows.study.protocol import Protocol, described
from console.workflows.study.staircase import RULES
from console.workflows.study.store import Study
from console.workflows.study.tables import Row

_ORDERS = {"williams": "followed a Williams design", "random": "was randomised with a seed"}
_INSTRUMENTS = {
    "tlx": "the raw (unweighted) NASA-TLX",
    "tlx-weighted": "the NASA-TLX with its 15 pairwise weights (raw and weighted scores are both reported)",
    "sus": "the System Usability Scale",
}


def methods(study: Study, tables: dict[str, list[Row]], tested: bool) -> str:
    """`tested` is whether there was enough data for any test."""
    used = [row for row in tables["trials"] if row["analysed"]]
    protocol = study.protocol
    paragraphs = [
        _people(study, tables),
        _design(protocol),
        apparatus(study, used),
        _exclusions(protocol, tables),
        [*(_tests(protocol) if tested else []), *_history(study, used)],
    ]
    texts = [" ".join(sentences) for sentences in paragraphs]
    return "\n\n".join(filter(None, texts))


def analysed_places(study: Study, tables: dict[str, list[Row]]) -> list[tuple[Protocol, int]]:
    """Each one's own protocol and slot, which give the order that they really had."""
    people = (study.person(row["participant"]) for row in tables["participants"] if row["analysed"])
    return [(study.design(person).protocol, person.slot) for person in people]


def _people(study: Study, tables: dict[str, list[Row]]) -> Iterator[str]:
    people = [row for row in tables["participants"] if row["kind"] != "pilot"]
    used = [row for row in people if row["analysed"]]
    if study.synthetic:
        yield "This is a dry run: a simulated operator did every trial, and questionnaire answers were drawn at random."
    lost = Counter(row["excluded_because"] for row in people if not row["analysed"])
    withdrawn = sum(1 for each in study.manifest.withdrawals if each.slot)
    lost["withdrew, with all data deleted"] = withdrawn
    why = "; ".join(f"{reason}: {number}" for reason, number in lost.items() if number)
    noun = "simulated participant" if study.synthetic else "participant"
    yield (
        f"Of {counted(len(people) + withdrawn, noun)} enrolled ({study.protocol.participants} planned), "
        f"{len(used)} {'was' if len(used) == 1 else 'were'} analysed" + (f" ({why})." if why else ".")
    )
    if replacements := sum(row["replacement"] for row in used):
        yield f"{counted(replacements, 'replacement')} took over the order of the participant replaced."
    places = analysed_places(study, tables)
    if orders := Counter(own.order for own, _ in places if any(not factor.between for factor in own.factors)):
        kinds = [
            f"{_ORDERS[kind]} for {counted(count, noun)}" if count < len(used) else _ORDERS[kind]
            for kind, count in orders.items()
        ]
        even = balance(study.protocol, places).balanced
        yield (
            f"The order of conditions {listed(kinds)}, and among those analysed it was {'' if even else 'not '}"
            "balanced for position and first-order carry-over."
        )


def _design(protocol: Protocol) -> Iterator[str]:
    for factor in protocol.factors:
        kind = "between" if factor.between else "within"
        yield f"The factor {factor.name} ({factor.key}: {listed(factor.spelt_out)}) was varied {kind} participants."
    trials = "one staircase" if protocol.adaptive else counted(protocol.repetitions, "trial")
    practice = f", after {counted(protocol.practice, 'practice trial')}" if protocol.practice else ""
    yield f"Each condition had {counted(protocol.blocks, 'block')} of {trials}{practice}."
    # The task's settings, the viewpoint and the safety limits are told as they were recorded.
    settings = (
        item for item in protocol.settings.items() if not item[0].startswith(("task.", "safety.", *VIEWPOINT_KEYS))
    )
    if shared := [f"{key} = {described(key, value)}" for key, value in settings]:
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
            f"The threshold is the geometric mean of an even number of reversals after the first {rule.dropped}. "
            f"There was none if one of those lay at a bound ({rule.lowest:g} or {rule.highest:g})."
        )
    times = {"block": "after each block", "start": "at the start", "end": "at the end"}
    for form in protocol.questionnaires:
        name = _INSTRUMENTS.get(form.kind, counted(len(form.items), "custom item"))
        yield f"Participants answered {name} {times.get(form.when, f'once for each level of {form.factor}')}."


def _exclusions(protocol: Protocol, tables: dict[str, list[Row]]) -> Iterator[str]:
    ours = {row["participant"] for row in tables["participants"] if row["analysed"]}
    rows = [row for row in tables["trials"] if row["participant"] in ours and not row["practice"]]
    rules = protocol.validity
    yield (
        f"A trial was invalid if its round trip was off by over {rules.round_trip_ms:g} ms and "
        f"{rules.round_trip_percent:g}%, its loss by over {rules.loss_percent:g} points, over {rules.late_percent:g}% "
        f"of its ticks were late, the console's latency was over {rules.latency_ms:g} ms, or it was "
        f"{'stopped or ' if rules.stops else ''}disturbed."
    )
    if unchecked := sum(row.get("steady_link") is False for row in rows):
        yield (
            f"Round trip and loss were not checked in {counted(unchecked, 'trial')}, whose link was too uneven for "
            "one trial to match its long-run figures."
        )
    invalid_fate = "kept in their staircases" if protocol.adaptive else "left out"
    late_fate = "unanswered" if protocol.adaptive else "censored values"
    counts = {
        "redone": sum(row["attempt"] > 1 for row in rows),
        f"invalid, and {invalid_fate}": sum(not row["valid"] for row in rows),
        f"timed out, and kept as {late_fate}": sum(row["censored"] and row["analysed"] for row in rows),
        f"{NEVER_STARTED}, and left out": sum(row["excluded_because"] == NEVER_STARTED for row in rows),
    }
    told = "; ".join(
        f"{what if number else what.partition(',')[0]}: {number or 'none'}" for what, number in counts.items()
    )
    yield f"Those analysed did {counted(len(rows), 'trial')} ({told})."
    if early := [row["task_clock_s"] for row in rows if row["analysed"] and _limit_ran_from_start(row)]:
        yield (
            f"{counted(len(early), 'time-out')} came from a version of Farhand whose limit ran from the press of "
            f"Start, after as little as {min(early):.1f} s on the task's clock. Each stands at the time-out."
        )
    others = (row for row in tables["superseded"] if row["participant"] in ours and not row["practice"])
    if causes := Counter(map(_why_superseded, others)):
        told = "; ".join(f"{cause}: {number}" for cause, number in causes.items())
        yield f"Those counts leave out {counted(causes.total(), 'other attempt')} at the redone trials ({told})."


def _limit_ran_from_start(row: Row) -> bool:
    return row["censored"] and row["task_clock_s"] < row["timeout_s"]


def _why_superseded(row: Row) -> str:
    if "cut short" in row["_faults"]:
        return "cut short"
    causes = []
    if not row["valid"]:
        causes.append("invalid")
    if row["ending"] != FINISHED:
        causes.append(row["ending"])
    return " and ".join(causes) or "valid and finished"


def _tests(protocol: Protocol) -> list[str]:
    kinds = {factor.between for factor in protocol.factors}
    any_within = any(not factor.between for factor in protocol.factors)
    repeated = " with repeated measures and the Greenhouse-Geisser correction" if any_within else ""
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
