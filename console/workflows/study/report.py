"""A study's report: methods, who and what was left out, and each measure's plot and tests."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from math import isfinite
from pathlib import Path

import numpy as np

from console.core.errors import InputError
from console.core.formatting import MISSING, fixed, number
from console.core.wording import counted, listed
from console.trials.html_report import Heading, Part
from console.trials.outcomes import NEVER_STARTED
from console.trials.report_files import check_report_name, save_report
from console.trials.score_table import SCORES
from console.trials.summary import SummaryTable
from console.workflows.study import plots, statistics
from console.workflows.study.conditions import conditions
from console.workflows.study.counterbalancing import balance
from console.workflows.study.measures import Measure, measures
from console.workflows.study.methods import analysed_places, methods
from console.workflows.study.output_folders import report_path, results_folder
from console.workflows.study.store import Study
from console.workflows.study.tables import Row, tables

_WARNING = "SYNTHETIC DATA, from a simulated operator and random answers. It says nothing about people."
_TRIAL_COUNTS: dict[str, Callable[[Row], bool]] = {
    "Run": lambda row: True,
    "Redone": lambda row: row["attempt"] > 1,
    "Invalid": lambda row: not row["valid"],
    "Never started": lambda row: row["excluded_because"] == NEVER_STARTED,
    "Analysed": lambda row: row["analysed"],
    "Of those, timed out": lambda row: row["analysed"] and row["censored"],
}


def write(folder: Path, path: Path | None = None, progress: Callable[[float], None] = lambda share: None) -> Path:
    """Saves the report, by default in the study's results folder. Returns its path."""
    study = Study(folder, write=False)
    path = path or report_path(study.folder, study.synthetic)
    check_report_name(path)
    results_folder(study, path.parent)
    save_report(path, _titled(study.protocol.title, study), list(parts(study, progress)))
    return path


def _titled(title: str, study: Study) -> str:
    return f"SYNTHETIC: {title}" if study.synthetic else title


def parts(study: Study, progress: Callable[[float], None] = lambda share: None) -> Iterator[Part]:
    found = tables(study)
    if study.synthetic:
        yield _WARNING
    analysed = list(measures(study.design(), found))
    unstarted = sum(row["excluded_because"] == NEVER_STARTED for row in found["trials"])
    yield Heading("Methods")
    yield from methods(study, found, any(measure.testable for measure in analysed)).split("\n\n")
    yield Heading("What each condition runs with")
    try:
        runs_with = conditions(study.design())
        yield from (runs_with.table, runs_with.shared)
    except InputError as error:  # The results need neither a trace nor a plug-in.
        yield f"This cannot be worked out here. {error}"
    yield from _accounts(study, found)
    for done, measure in enumerate(analysed):
        progress(done / len(analysed))
        yield Heading(_titled(measure.title, study))
        if measure.about:
            yield measure.about
        if unstarted and measure.name in SCORES:
            fate = (
                "counted as not finished" if measure.name == "finished" else "left out, which may flatter a condition"
            )
            yield f"{counted(unstarted, 'trial')} never started: {fate}."
        yield from _results(measure, study.synthetic)
        if measure.name == "threshold":
            yield plots.staircases(found["trials"], study.protocol.staircase.key, study.synthetic)
    yield Heading("Order of conditions")
    if places := analysed_places(study, found):
        even = balance(study.protocol, places)
        yield f"Among those analysed. {even.verdict}"
        yield from even.tables
    else:
        yield "Nobody has been analysed yet."
    if marks := found["bookmarks"]:
        yield Heading("Bookmarks")
        headings = ["Note", "Participant", "Block", "Trial", "Attempt", "Task's clock (s)", "Recording (s)"]
        yield SummaryTable(headings, list(map(_bookmark, marks)))
    yield Heading("History")
    yield SummaryTable(
        ["Change", "Date", "Hash", "Software"],
        [[_change(row), row["at"][:10], row["sha256"][:16], row["software"]] for row in found["history"]],
    )


def _bookmark(row: Row) -> list[str]:
    place = (str(row[key]) for key in ("participant", "block", "trial", "attempt"))
    return [row["text"], *place, number(row["on_task_clock_s"]), number(row["t_s"])]


def _change(row: Row) -> str:
    return ". ".join(filter(None, (str(row["revision"]), row["change"].capitalize(), row["reason"], row["changed"])))


def _p(value: float) -> str:
    """A p-value in APA style."""
    if value < 0.001:
        return "< .001"
    return fixed(value, 3).lstrip("0")


def _span(ends: tuple[float, float]) -> str:
    return f"{number(ends[0])} to {number(ends[1])}" if isfinite(ends[0]) else MISSING


def _count_table(what: str, unit: str, counts: Counter[str]) -> SummaryTable:
    return SummaryTable([what, unit], [[name.capitalize(), str(count)] for name, count in counts.items() if count])


def _trials_table(study: Study, rows: list[Row]) -> SummaryTable:
    """What became of the trials in each condition."""
    by_condition = defaultdict(list)
    for row in sorted(rows, key=lambda row: _rank(study, row)):
        places = zip(_rank(study, row), study.protocol.factors, strict=True)
        amended_away = any(place == len(factor.levels) for place, factor in places)
        name = f"{row['condition']} (as in revision {row['revision']})" if amended_away else row["condition"]
        by_condition[name].append(row)
    lines = []
    for condition, own in by_condition.items():
        counts = [sum(1 for row in own if counts_here(row)) for counts_here in _TRIAL_COUNTS.values()]
        delays_ms = [row["achieved_round_trip_ms"] for row in own if row["achieved_round_trip_ms"] is not None]
        lines.append([condition, *map(str, counts), fixed(np.median(delays_ms), 0) if delays_ms else MISSING])
    return SummaryTable(["Trials of those analysed", *_TRIAL_COUNTS, "Achieved round trip (ms)"], lines)


def _accounts(study: Study, found: dict[str, list[Row]]) -> Iterator[Part]:
    yield Heading("Every participant and trial accounted for")
    people = Counter(row["excluded_because"] or "analysed" for row in found["participants"])
    people.update(
        f"{'' if each.slot else 'pilot who '}withdrew; all data deleted" for each in study.manifest.withdrawals
    )
    yield _count_table("Participants", "Number", people)
    ours = {row["participant"] for row in found["participants"] if row["analysed"]}
    rows = [row for row in found["trials"] if row["participant"] in ours and not row["practice"]]
    yield _trials_table(study, rows)
    others = Counter(row["excluded_because"] for row in found["trials"] + found["superseded"] if not row["analysed"])
    kinds = Counter(kind for row in rows for kind in row["_faults"])
    if others:
        yield _count_table("Recordings not analysed", "Number", others)
    if kinds:
        yield _count_table("Validity rule broken", "Trials", kinds)
    if redone := [row for row in found["trials"] + found["superseded"] if row["attempt"] > 1]:
        yield SummaryTable(
            ["Reason for a redo", "Participant", "Block", "Trial", "Attempt"],
            [[str(row[key]) for key in ("redo_reason", "participant", "block", "trial", "attempt")] for row in redone],
        )
    if lost := Counter(row["excluded_because"] for row in found["thresholds"] if not row["analysed"]):
        yield _count_table("Staircases not analysed", "Number", lost)


def _rank(study: Study, row: Row) -> list[int]:
    return [factor.place_of(row["_levels"]) for factor in study.protocol.factors]


def _results(measure: Measure, synthetic: bool) -> Iterator[Part]:
    if measure.incomplete:
        yield f"Left out of this measure, for lack of a value in some condition: {listed(measure.incomplete)}."
    if not measure.means:
        yield "There is nothing to analyse yet."
        return
    late = sum(bool(row.get("censored")) for values in measure.values.values() for row, _ in values)
    if late and measure.name == "time_s":
        yield (
            f"{counted(late, 'trial')} timed out. Each stands at the time-out in the plot and the tests, "
            "so those means are lower bounds. The last tables treat them as censored."
        )
    elif late:
        yield f"This includes {counted(late, 'trial')} that timed out, scored up to the time-out."
    different = {value for values in measure.values.values() for _, value in values}
    if len(different) == 1:
        yield f"Every value is {number(different.pop())}, so there is nothing to test."
        return
    if measure.factors:
        yield plots.by_condition(measure, synthetic)
        yield "Dots are participants' means. Bars are 95% intervals of the mean, across participants."
    lines = []
    for cell in measure.cells:
        sample = measure.sample(dict(enumerate(cell)))
        if len(sample):
            spread = number(sample.std(ddof=1)) if len(sample) > 1 else MISSING
            figures = [str(len(sample)), number(sample.mean()), spread, _span(statistics.interval(sample))]
            lines.append([measure.cell_name(cell), *figures])
    yield SummaryTable(["Condition", "Participants", "Mean", "SD", "95% interval"], lines)
    if measure.testable:
        yield from _tests(measure)
    elif measure.factors:
        yield "Tests need at least 2 participants in every group."
    if late and measure.name == "time_s":
        yield from _censored(measure)


def _tests(measure: Measure) -> Iterator[Part]:
    lines = []
    for name, effect in measure.anova():
        df = f"{effect.df[0]:.2f}, {effect.df[1]:.2f}".replace(".00", "")
        epsilon = fixed(effect.epsilon, 2) if effect.within and isfinite(effect.f) else MISSING
        lines.append([name, df, fixed(effect.f, 2), _p(effect.p), epsilon, fixed(effect.partial_eta_squared, 2)])
    yield SummaryTable(["ANOVA", "df, corrected", "F", "p", "Greenhouse-Geisser ε", "Partial η²"], lines)
    if any(line[2] == MISSING for line in lines):
        yield "A dash marks a test that cannot be made, because the scores do not vary between participants."
    if len(measure.factors) > 1:
        yield _pairs_table("Pairs, over the other factors", measure, simple=False)
        yield _pairs_table("Pairs, at each of their levels", measure, simple=True)
    else:
        yield _pairs_table("Pairs", measure, simple=False)
    yield "Holm's correction is over the rows of each table. The intervals are not corrected."


def _pairs_table(title: str, measure: Measure, simple: bool) -> SummaryTable:
    pairs = list(measure.pairs(simple))
    corrected = statistics.holm([difference.p for _, _, difference in pairs])
    lines = []
    for (name, paired, difference), p in zip(pairs, corrected, strict=True):
        size = f"{'dz' if paired else 'g'} = {difference.size:.2f}" if isfinite(difference.size) else MISSING
        df = fixed(difference.df, 2).removesuffix(".00")
        interval = _span(difference.interval)
        lines.append([name, number(difference.mean), interval, fixed(difference.t, 2), df, _p(p), size])
    return SummaryTable([title, "Difference", "95% interval", "t", "df", "p, Holm", "Effect size"], lines)


def _censored(measure: Measure) -> Iterator[Part]:
    lines = []
    for cell, values in measure.values.items():
        times_s = np.array([v for _, v in values])
        finished = np.array([not row["censored"] for row, _ in values], bool)
        middle = statistics.censored_median(times_s, finished)
        figure = number(middle) if isfinite(middle) else "not reached"
        lines.append([measure.cell_name(cell), str(len(values)), str(int((~finished).sum())), figure])
    yield SummaryTable(["Condition", "Trials", "Timed out", "Kaplan-Meier median (s)"], lines)
    trials = [(cell, row, value) for cell, values in measure.values.items() for row, value in values]
    times_s = np.array([v for _, _, v in trials])
    finished = np.array([not row["censored"] for _, row, _ in trials])
    lines = []
    for i, factor in enumerate(measure.factors):
        if not factor.between:  # Between groups, one person's trials would not be independent.
            strata = [(row["participant"], cell[:i], cell[i + 1 :]) for cell, row, _ in trials]
            chi, p = statistics.log_rank(times_s, finished, [cell[i] for cell, _, _ in trials], strata)
            lines.append([factor.name, fixed(chi, 2), str(len(factor.levels) - 1), _p(p)])
    if lines:
        yield SummaryTable(["Log-rank test, within each participant and level of the rest", "χ²", "df", "p"], lines)
