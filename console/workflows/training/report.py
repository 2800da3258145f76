"""Trainee and class reports, as HTML, PDF or CSV. They show the stored scores, and work none out again."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import date
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from console.core.errors import InputError
from console.files.spreadsheet import write_csv
from console.trials.html_report import COLOURS, Heading, Part
from console.trials.report_files import SUFFIXES, save_report
from console.trials.summary import SummaryTable
from console.workflows.training import curves, wording
from console.workflows.training.classroom import Classroom, TraineeHistory
from console.workflows.training.course import Level, total_round_trip_ms
from console.workflows.training.course_library import CourseLibrary
from console.workflows.training.records import TrainingRun
from console.workflows.training.run_events import RunEvent, run_events
from console.workflows.training.store import DATABASE, TrainingStore

_MARKS: dict[str, dict[str, Any]] = {
    curves.PASS: {"marker": "o"},
    curves.MEASURE: {"marker": "s"},
    curves.MISS: {"marker": "o", "markerfacecolor": "white"},
    curves.UNFINISHED: {"marker": "x"},
}
_PENS = [(colour, style) for style in ("-", ":", "-.") for colour in COLOURS]
_HEADINGS = {"level_title": "level", "ghost": "ghost_opacity", "full": "full_difficulty"}
_FIELDS = ("level_title", "task", "started", "device", "round_trip_ms", "ghost", "seed", "ending")
_FLAGS = ("simulated", "counted", "passed", "full", "expert")


def export(folder: Path, course: str, trainee: int | None, target: Path, progress: Callable[[float], None]) -> Path:
    """One trainee, or with None the class."""
    if target.suffix.lower() not in (*SUFFIXES, ".csv"):
        raise InputError(f"{target}: a report's name ends in .html, .pdf or .csv")
    if not (folder / DATABASE).is_file():
        raise InputError(f"{folder}: the training folder has been moved or deleted")
    with closing(TrainingStore(folder)) as store:
        room = Classroom(CourseLibrary(folder).load(course), store.trainees(), store.runs(course))
    histories = room.histories(trainee)
    bookmarks = {run.id: _bookmarks(run, store.recording(run)) for history in histories for run in history.runs}
    if target.suffix.lower() == ".csv":
        _write_runs(target, room, histories, bookmarks)
        return target
    parts: list[Part] = [f"Made on {date.today()}.", *filter(None, [room.course.about])]
    if any(history.simulated for history in histories):
        parts.append(wording.SIMULATED)
    versions = {run.scores_version for history in histories for run in history.runs if run.scores_version is not None}
    if len(versions) > 1:
        parts.append(f"Scores are as stored, from versions {sorted(versions)}, which may not compare.")
    if trainee is None:
        parts += _class_parts(room, histories)
    else:
        for history in histories:
            parts += _trainee_parts(history)
    marked = [
        [mark.text, history.name, run.level_title, f"{run.when:%Y-%m-%d %H:%M}", mark.when]
        for history in histories
        for run in history.runs
        for mark in bookmarks[run.id]
    ]
    if marked:
        parts += [
            Heading("Bookmarks"),
            SummaryTable(["Note", "Trainee", "Level", "Run", "On the task's clock"], marked),
        ]

    def drawn() -> Iterator[Part]:
        for number, part in enumerate(parts):
            progress(number / len(parts))
            yield part

    whose = "Class" if trainee is None else room.trainees[trainee].name
    save_report(target, f"{whose}: {room.course.title}", drawn())
    return target


def _bookmarks(run: TrainingRun, recording: Path) -> list[RunEvent]:
    return [moment for moment in run_events(run, recording) if moment.kind == "bookmark"]


def _write_runs(
    target: Path, room: Classroom, histories: Sequence[TraineeHistory], bookmarks: dict[int, list[RunEvent]]
) -> None:
    runs = [run for history in histories for run in history.runs]
    scores = list(dict.fromkeys(name for run in runs for name in run.scores if name != "task"))
    events = {"outages_injected": "link", "stops": "stop", "faults": "fault"}

    def line(run: TrainingRun) -> list[object]:
        kinds = [event.kind for event in run.events]
        flags = [getattr(run, name) for name in _FLAGS]  # SQLite gives them as numbers.
        return [
            room.trainees[run.trainee].name,
            room.course.title,
            *(getattr(run, name) for name in _FIELDS),
            *(None if flag is None else bool(flag) for flag in flags),
            *map(run.scores.get, scores),
            len(bookmarks[run.id]),
            *map(kinds.count, events.values()),
            run.note,
            run.path,
            total_round_trip_ms(run.round_trip_ms, run.also),
            run.details.get("viewpoint_changes"),
            run.details.get("view_frozen_s"),
            "; ".join(f"{mark.when}: {mark.text}" for mark in bookmarks[run.id]),
        ]

    own = (_HEADINGS.get(name, name) for name in (*_FIELDS, *_FLAGS))
    last = ("note", "recording", "total_round_trip_ms", "viewpoint_changes", "view_frozen_s", "bookmark_notes")
    write_csv(target, ["trainee", "course", *own, *scores, "bookmarks", *events, *last], map(line, runs))


def _trainee_parts(history: TraineeHistory) -> Iterator[Part]:
    yield Heading(f"{history.name}: {wording.place(history.progress, history.runs)}")
    rows = [[each.level.title, wording.setup(each.level), wording.progress(each)] for each in history.progress]
    yield SummaryTable(["Level", "Round trip and aids", "Progress"], rows)
    if measured := [run for run in history.runs if run.counted and run.criterion_json is None]:
        rows = [
            [run.level_title, f"{run.when:%Y-%m-%d}", *(wording.score_of(run, name) for name in ("time_s", "errors"))]
            for run in measured
        ]
        yield SummaryTable(["Baselines and retests, without aids", "Day", "Time (s)", "Errors"], rows)
    yield curves.KEY
    levels = {level.id: level for level in history.course.levels}
    trained = [key for key, level in levels.items() if level.judged]  # Their curves come first.
    for key in dict.fromkeys([*trained, *levels, *(run.level for run in history.runs)]):
        if runs := history.of_level(key):
            level = levels.get(key)
            title = runs[-1].level_title
            yield Heading(f"{title} (simulated)" if history.simulated else title)
            yield wording.goal(level) if level else "This level is no longer in the course."
            if level and sum(run.counted for run in runs) > 1:
                yield _figure(level, [history])
            yield _runs_table(runs, ["time_s", "errors", *([curves.own_score(level)] if level else [])])


def _runs_table(runs: Sequence[TrainingRun], scores: list[str]) -> SummaryTable:
    rows = [
        [f"{run.when:%Y-%m-%d %H:%M}", wording.condition(run.round_trip_ms, run.ghost, run.also)]
        + [wording.score_of(run, name) for name in scores]
        + [wording.verdict(run), run.note]
        for run in runs
    ]
    return SummaryTable(["Started", "Condition", *map(wording.titled, scores), "Result", "Note"], rows)


def _class_parts(room: Classroom, histories: Sequence[TraineeHistory]) -> Iterator[Part]:
    rows = [[t.name, wording.place(t.progress, t.runs), str(sum(run.counted for run in t.runs))] for t in histories]
    yield SummaryTable(["Trainee", "Stopped at", "Counted runs"], rows)
    yield curves.KEY
    for index, level in enumerate(room.course.levels):
        counted_runs = {history: [run for run in history.of_level(level.id) if run.counted] for history in histories}
        took_part = {history: runs for history, runs in counted_runs.items() if runs}
        if not took_part:
            continue
        yield Heading(f"{index + 1}. {level.title}")
        yield f"{wording.setup(level).capitalize()}. {wording.goal(level)}"
        scores = ["time_s", "errors", curves.own_score(level)]
        rows = [
            [history.name, wording.progress(history.progress[index]), *(_first_and_last(runs, name) for name in scores)]
            for history, runs in took_part.items()
        ]
        yield SummaryTable(["Trainee (first run → last)", "Progress", *map(wording.titled, scores)], rows)
        if max(map(len, took_part.values())) > 1:
            yield _figure(level, list(took_part))


def _first_and_last(runs: Sequence[TrainingRun], score: str) -> str:
    ends = [runs[0], runs[-1]] if len(runs) > 1 else runs
    return " → ".join(wording.score_of(run, score) for run in ends)


def _figure(level: Level, histories: Sequence[TraineeHistory]) -> Figure:
    scores = ["time_s", "errors", curves.own_score(level)]
    if level.delay.mode != "fixed":
        scores.append("round_trip_ms")
    figure = Figure(figsize=(9.5, 3.1), layout="constrained")
    caveat = " (has simulated runs)" if any(history.simulated for history in histories) else ""
    figure.suptitle(level.title + caveat, parse_math=False)
    for axes, score in zip(figure.subplots(1, len(scores)), scores, strict=True):
        handles = [_draw(axes, t.of_level(level.id), score, *pen) for t, pen in zip(histories, cycle(_PENS))]
        limit = curves.limit_of(level, score)
        if limit is not None:
            axes.axhline(limit, color="#666666", linestyle="--", linewidth=1)
        axes.set(xlabel="Attempt", ylabel=wording.titled(score))
        low = min(axes.dataLim.ymin, 0.0)
        high = max(axes.dataLim.ymax, limit or 0.0, 0.0)
        margin = 0.06 * (high - low or 1.0)
        axes.set_ylim(low - margin, (high if high > low else 1.0) + margin)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.spines[["top", "right"]].set_visible(False)
    if 1 < len(histories) <= len(_PENS):
        legend = figure.legend(handles, [t.name for t in histories], loc="outside lower center", ncols=4, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _draw(axes: Axes, runs: Sequence[TrainingRun], score: str, colour: str, style: str) -> Line2D:
    for points in curves.curve(runs, score):
        axes.plot([p.attempt for p in points], [p.value for p in points], color=colour, lw=1, ls=style)
        for kind, look in _MARKS.items():
            if marked := [p for p in points if p.kind == kind]:
                axes.plot([p.attempt for p in marked], [p.value for p in marked], ls="", ms=5, color=colour, **look)
    return Line2D([], [], color=colour, ls=style)
