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
from console.workflows.training.records import Attempt
from console.workflows.training.run_events import RunEvent, moments_of
from console.workflows.training.store import DATABASE, Store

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
    with closing(Store(folder)) as store:
        room = Classroom(CourseLibrary(folder).load(course), store.trainees(), store.runs(course))
    tracks = room.tracks(trainee)
    bookmarks = {run.id: _bookmarks(run, store.recording(run)) for track in tracks for run in track.runs}
    if target.suffix.lower() == ".csv":
        _write_runs(target, room, tracks, bookmarks)
        return target
    parts: list[Part] = [f"Made on {date.today()}.", *filter(None, [room.course.about])]
    parts += [wording.SIMULATED] * any(track.simulated for track in tracks)
    if len(versions := {run.scores_version for track in tracks for run in track.runs} - {None}) > 1:
        parts.append(f"Scores are as stored, from versions {sorted(filter(None, versions))}, which may not compare.")
    parts += _class_parts(room, tracks) if trainee is None else [p for track in tracks for p in _trainee_parts(track)]
    marked = [
        [mark.text, track.name, run.level_title, f"{run.when:%Y-%m-%d %H:%M}", mark.when]
        for track in tracks
        for run in track.runs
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


def _bookmarks(run: Attempt, recording: Path) -> list[RunEvent]:
    return [moment for moment in moments_of(run, recording) if moment.kind == "bookmark"]


def _write_runs(
    target: Path, room: Classroom, tracks: Sequence[TraineeHistory], bookmarks: dict[int, list[RunEvent]]
) -> None:
    runs = [run for track in tracks for run in track.runs]
    scores = list(dict.fromkeys(name for run in runs for name in run.scores if name != "task"))
    events = {"outages_injected": "link", "stops": "stop", "faults": "fault"}

    def line(run: Attempt) -> list[object]:
        kinds = [event.kind for event in run.events]
        return [
            room.trainees[run.trainee].name,
            room.course.title,
            *(getattr(run, name) for name in _FIELDS),
            *(None if (flag := getattr(run, name)) is None else bool(flag) for name in _FLAGS),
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


def _trainee_parts(track: TraineeHistory) -> Iterator[Part]:
    yield Heading(f"{track.name}: {wording.place(track.standings, track.runs)}")
    rows = [[each.level.title, wording.setup(each.level), wording.progress(each)] for each in track.standings]
    yield SummaryTable(["Level", "Round trip and aids", "Progress"], rows)
    if measured := [run for run in track.runs if run.counted and run.criterion_json is None]:
        rows = [
            [run.level_title, f"{run.when:%Y-%m-%d}", *(wording.score_of(run, name) for name in ("time_s", "errors"))]
            for run in measured
        ]
        yield SummaryTable(["Baselines and retests, without aids", "Day", "Time (s)", "Errors"], rows)
    yield curves.KEY
    levels = {level.id: level for level in track.course.levels}
    trained = [key for key, level in levels.items() if level.judged]  # Their curves come first.
    for key in dict.fromkeys([*trained, *levels, *(run.level for run in track.runs)]):
        if runs := track.of_level(key):
            level = levels.get(key)
            yield Heading(f"{runs[-1].level_title}{' (simulated)' * track.simulated}")
            yield wording.goal(level) if level else "This level is no longer in the course."
            if level and sum(run.counted for run in runs) > 1:
                yield _figure(level, [track])
            yield _runs_table(runs, ["time_s", "errors", *([curves.own_score(level)] if level else [])])


def _runs_table(runs: Sequence[Attempt], scores: list[str]) -> SummaryTable:
    rows = [
        [f"{run.when:%Y-%m-%d %H:%M}", wording.condition(run.round_trip_ms, run.ghost, run.also)]
        + [wording.score_of(run, name) for name in scores]
        + [wording.verdict(run), run.note]
        for run in runs
    ]
    return SummaryTable(["Started", "Condition", *map(wording.titled, scores), "Result", "Note"], rows)


def _class_parts(room: Classroom, tracks: Sequence[TraineeHistory]) -> Iterator[Part]:
    rows = [[t.name, wording.place(t.standings, t.runs), str(sum(run.counted for run in t.runs))] for t in tracks]
    yield SummaryTable(["Trainee", "Stopped at", "Counted runs"], rows)
    yield curves.KEY
    for index, level in enumerate(room.course.levels):
        took_part = {t: runs for t in tracks if (runs := [run for run in t.of_level(level.id) if run.counted])}
        if not took_part:
            continue
        yield Heading(f"{index + 1}. {level.title}")
        yield f"{wording.setup(level).capitalize()}. {wording.goal(level)}"
        scores = ["time_s", "errors", curves.own_score(level)]
        rows = [
            [track.name, wording.progress(track.standings[index])]
            + [" → ".join(wording.score_of(run, name) for run in runs[:1] + runs[1:][-1:]) for name in scores]
            for track, runs in took_part.items()
        ]
        yield SummaryTable(["Trainee (first run → last)", "Progress", *map(wording.titled, scores)], rows)
        if max(map(len, took_part.values())) > 1:
            yield _figure(level, list(took_part))


def _figure(level: Level, tracks: Sequence[TraineeHistory]) -> Figure:
    scores = ["time_s", "errors", curves.own_score(level), *["round_trip_ms"] * (level.delay.mode != "fixed")]
    figure = Figure(figsize=(9.5, 3.1), layout="constrained")
    figure.suptitle(level.title + " (has simulated runs)" * any(t.simulated for t in tracks), parse_math=False)
    for axes, score in zip(figure.subplots(1, len(scores)), scores, strict=True):
        handles = [_draw(axes, t.of_level(level.id), score, *pen) for t, pen in zip(tracks, cycle(_PENS))]
        if (limit := curves.limit_of(level, score)) is not None:
            axes.axhline(limit, color="#666666", linestyle="--", linewidth=1)
        axes.set(xlabel="Attempt", ylabel=wording.titled(score))
        low = min(axes.dataLim.ymin, 0.0)
        high = max(axes.dataLim.ymax, limit or 0.0, 0.0)
        margin = 0.06 * (high - low or 1.0)
        axes.set_ylim(low - margin, (high if high > low else 1.0) + margin)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.spines[["top", "right"]].set_visible(False)
    if 1 < len(tracks) <= len(_PENS):
        legend = figure.legend(handles, [t.name for t in tracks], loc="outside lower center", ncols=4, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _draw(axes: Axes, runs: Sequence[Attempt], score: str, colour: str, style: str) -> Line2D:
    for points in curves.curve(runs, score):
        axes.plot([p.attempt for p in points], [p.value for p in points], color=colour, lw=1, ls=style)
        for kind, look in _MARKS.items():
            if marked := [p for p in points if p.kind == kind]:
                axes.plot([p.attempt for p in marked], [p.value for p in marked], ls="", ms=5, color=colour, **look)
    return Line2D([], [], color=colour, ls=style)
