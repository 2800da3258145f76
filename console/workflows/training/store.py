"""A workspace folder: trainees and runs in SQLite, beside their recordings and courses."""

import json
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from console.core.errors import InputError, too_new
from console.core.former_defaults import as_stored
from console.files.names import numbered
from console.settings.model import Scenario
from console.settings.scenario import flattened
from console.trials.outcomes import NEVER_STARTED, OWN_ENDS, TIMED_OUT, outcome_of, time_limit_s
from console.trials.recording import glance
from console.trials.statistics import Figures
from console.trials.watching import view_frozen_s, viewpoint_changes
from console.workflows.training.course import Criterion, Level
from console.workflows.training.progress import Condition, check_criterion
from console.workflows.training.records import ABORTED, INTERRUPTED, RUNNING, Trainee, TrainingRun

SCHEMA_VERSION = 2
DATABASE = "training.sqlite"
_APPLICATION_ID = int.from_bytes(b"FHtr")
_LONGEST_NAME = 80
_LONGEST_NOTE = 4000
_KEPT_EVENTS = ("bookmark", "ghost", "link", "stop", "fault")
_NOT_THE_COURSES = {"version", "seed", "task", "master", "robot", "safety"}  # A level or the Console tab gives these.
_COURSES_TABLE = "CREATE TABLE IF NOT EXISTS courses (name TEXT PRIMARY KEY, settings_json TEXT NOT NULL);"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS trainees (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, straight INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY, trainee INTEGER NOT NULL REFERENCES trainees, course TEXT NOT NULL, level TEXT NOT NULL,
    level_title TEXT NOT NULL, rules TEXT NOT NULL, task TEXT NOT NULL, seed INTEGER NOT NULL, started TEXT NOT NULL,
    path TEXT NOT NULL UNIQUE, device TEXT NOT NULL, simulated INTEGER NOT NULL, round_trip_ms REAL NOT NULL,
    ghost REAL NOT NULL, full INTEGER NOT NULL, criterion_json TEXT, ending TEXT NOT NULL DEFAULT '{RUNNING}',
    counted INTEGER NOT NULL DEFAULT 0, passed INTEGER, scores_version INTEGER,
    scores_json TEXT NOT NULL DEFAULT '{{}}', details_json TEXT NOT NULL DEFAULT '{{}}',
    expert INTEGER NOT NULL DEFAULT 0, note TEXT NOT NULL DEFAULT ''
);
CREATE TABLE IF NOT EXISTS remembered (name TEXT PRIMARY KEY, value TEXT NOT NULL);
{_COURSES_TABLE}
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
# Version 1 kept no settings for a course. An empty set stands for the first default of each key, which it ran with.
_FROM_VERSION_1 = f"""
BEGIN IMMEDIATE;
{_COURSES_TABLE}
INSERT OR IGNORE INTO courses SELECT DISTINCT course, '{{}}' FROM runs;
PRAGMA user_version = 2;
COMMIT;
"""
_COLUMNS = ", ".join(field.name for field in fields(TrainingRun))


@lru_cache(10_000)
def _time_limit_s(recording: Path) -> float | None:
    """None if the recording has gone."""
    with suppress(InputError):
        return time_limit_s(glance(recording)[0]["scenario"])
    return None


class TrainingStore:
    """Opens a training folder, and makes it if need be. Every failure is an InputError."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            for name in ("recordings", "courses"):
                (folder / name).mkdir(parents=True, exist_ok=True)
            # Waiting any longer for another console's lock would count as a frozen window.
            self._db = sqlite3.connect(folder / DATABASE, timeout=0.25)
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"cannot open {folder}: {getattr(error, 'strerror', error)}") from error
        try:
            self._prepare()
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def trainees(self) -> list[Trainee]:
        found = (Trainee(id_, name, bool(straight)) for id_, name, straight in self._do("SELECT * FROM trainees"))
        return sorted(found, key=lambda trainee: trainee.name.casefold())

    def add_trainee(self, name: str, straight: bool = False) -> int:
        return self._insert("trainees", name=self._free_name(name, None), straight=straight)

    def edit_trainee(self, trainee: int, name: str, straight: bool) -> None:
        self._update("trainees", trainee, name=self._free_name(name, trainee), straight=straight)

    def remove_trainee(self, trainee: int) -> None:
        if self._do("SELECT 1 FROM runs WHERE trainee = ? LIMIT 1", trainee):
            raise InputError("This trainee has runs. Move them to another trainee first.")
        self._do("DELETE FROM trainees WHERE id = ?", trainee)

    def runs(self, course: str) -> list[TrainingRun]:
        """Oldest first."""
        return self._runs("course = ?", course)

    def courses(self) -> set[str]:
        """Those that have runs."""
        return {name for (name,) in self._do("SELECT DISTINCT course FROM runs")}

    def course_settings(self, course: str) -> dict[str, Any]:
        """The dotted keys that no level sets, such as the predictor, as they were at the course's first run.

        Call it before each run. The first call stores today's defaults, so that no update changes the course.
        """
        self._migrate()
        defaults = Scenario().model_dump(mode="json", exclude=_NOT_THE_COURSES)
        self._do("INSERT OR IGNORE INTO courses VALUES (?, ?)", course, json.dumps(defaults))
        [(stored,)] = self._do("SELECT settings_json FROM courses WHERE name = ?", course)
        known = dict(flattened(defaults))  # A plug-in that has been removed takes its keys with it.
        return {key: value for key, value in flattened(as_stored(Scenario, json.loads(stored))) if key in known}

    def run(self, run: int) -> TrainingRun:
        found = self._runs("id = ?", run)
        if not found:
            raise InputError("This run is no longer in the workspace.")
        return found[0]

    def unsettled(self) -> list[TrainingRun]:
        """Runs that were begun and never scored, as after a crash."""
        return self._runs("scores_version IS NULL")

    def recording(self, run: TrainingRun) -> Path:
        return self.folder / "recordings" / Path(run.path).name

    def begin(
        self, trainee: int, course: str, level: Level, condition: Condition, scenario: Scenario, emulated: bool = False
    ) -> TrainingRun:
        """Call before the run starts, so that no recording is ever without its trainee."""
        now = datetime.now().astimezone()
        # The name leaves out the trainee, so that moving a run renames nothing.
        paths = (f"recordings/{stem}.mcap" for stem in numbered(f"{now:%Y-%m-%d_%H-%M-%S}_{level.task.name}", "_"))
        path = next(p for p in paths if not ((self.folder / p).exists() or self._runs("path = ?", p)))
        run = self._insert(
            "runs",
            trainee=trainee,
            course=course,
            level=level.id,
            level_title=level.title,
            rules=level.rules(),
            task=level.task.name,
            seed=scenario.seed,
            started=now.isoformat(timespec="seconds"),
            path=path,
            device=scenario.master.driver,
            simulated=emulated or scenario.master.driver == "simulated",
            criterion_json=level.criterion.model_dump_json() if level.judged else None,
            **condition._asdict(),
        )
        return self.run(run)

    def settle(self, run: TrainingRun, figures: Figures | None, cause: str = "", aborted: bool = False) -> None:
        """Store its scores and verdict. Only a run that started and reached its own end counts as an attempt."""
        if figures is None:
            self._update("runs", run.id, ending=INTERRUPTED, details_json=json.dumps({"cause": cause}))
            return
        scores = figures["scores"]
        events = figures["events"]
        whole = scores["finished"] or any(event["kind"] == "end" and event["text"] in OWN_ENDS for event in events)
        ending = ABORTED if aborted else INTERRUPTED
        if whole:
            ending = outcome_of(scores, run.level_settings["task"])
        if ending == TIMED_OUT:
            scores = scores | {"time_s": _time_limit_s(self.recording(run)) or scores["time_s"]}
        criterion = run.criterion_json and Criterion.model_validate_json(run.criterion_json)
        details = {
            "cause": cause,
            "link": figures["link"],
            "timing": figures["timing"],
            "events": [event for event in events if event["kind"] in _KEPT_EVENTS],
            "viewpoint_changes": viewpoint_changes(events),
            "view_frozen_s": view_frozen_s(events),
        }
        armed = any((event["kind"], event["text"]) == ("state", "force armed") for event in events)
        self._update(
            "runs",
            run.id,
            device=run.device if armed else f"{run.device} without force",
            ending=ending,
            counted=whole and ending != NEVER_STARTED,
            passed=all(term.met for term in check_criterion(criterion, scores)) if criterion else None,
            simulated=run.simulated or figures["simulated_operator"],
            scores_version=scores["scores_version"],
            scores_json=json.dumps(scores),
            details_json=json.dumps(details),
        )

    def discard(self, run: TrainingRun) -> None:
        """For a run that never started."""
        if not self.recording(run).exists():
            self._do("DELETE FROM runs WHERE id = ?", run.id)

    def move(self, run: int, trainee: int) -> None:
        self._update("runs", run, trainee=trainee)

    def annotate(self, run: int, note: str, counted: bool, expert: bool) -> None:
        if len(note) > _LONGEST_NOTE:
            raise InputError(f"A note holds at most {_LONGEST_NOTE} characters.")
        self._update("runs", run, note=note, counted=counted, expert=expert)

    def remember(self, name: str, value: str) -> None:
        """Keeps a choice that was made in the window, for `recall`."""
        if self.recall(name) != value:
            self._do("INSERT OR REPLACE INTO remembered VALUES (?, ?)", name, value)

    def recall(self, name: str) -> str:
        return next((value for (value,) in self._do("SELECT value FROM remembered WHERE name = ?", name)), "")

    def _prepare(self) -> None:
        [(version,)] = self._do("PRAGMA user_version")
        [(application,)] = self._do("PRAGMA application_id")
        if not self._do("SELECT 1 FROM sqlite_master"):
            with self._guarded():
                self._db.executescript(_SCHEMA)
        elif application != _APPLICATION_ID:
            raise InputError(f"{self.folder / DATABASE}: not a Farhand training workspace")
        elif version > SCHEMA_VERSION:
            raise InputError(f"{self.folder / DATABASE}: {too_new(version, SCHEMA_VERSION)}")
        self._do("PRAGMA foreign_keys = ON")

    def _migrate(self) -> None:
        """Not on opening, so that a folder that is only looked at is left as it is."""
        if self._do("PRAGMA user_version") == [(1,)]:
            with self._guarded():
                self._db.executescript(_FROM_VERSION_1)

    def _free_name(self, name: str, own: int | None) -> str:
        name = " ".join(name.split())
        if not 0 < len(name) <= _LONGEST_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
            raise InputError(f"Give a name of 1 to {_LONGEST_NAME} printable characters.")
        if any(other.name.casefold() == name.casefold() and other.id != own for other in self.trainees()):
            raise InputError(f"There is already a trainee called {name}.")
        return name

    def _runs(self, where: str, *values: Any) -> list[TrainingRun]:
        rows = self._do(f"SELECT {_COLUMNS} FROM runs WHERE {where} ORDER BY id", *values)
        return [self._upgraded(TrainingRun(*row)) for row in rows]

    def _upgraded(self, run: TrainingRun) -> TrainingRun:
        """Farhand 0.1.0 called every unfinished run a time-out, and ran its limit from Start, not on the task's clock.

        Its time may then be less than any finished run's. The stored row stays as it is.
        """
        if run.ending != TIMED_OUT or "start_s" in run.scores:
            return run
        ending = outcome_of(run.scores, run.level_settings["task"])
        if ending != TIMED_OUT:
            return replace(run, ending=ending)
        return replace(run, scores_json=json.dumps(run.scores | {"time_s": _time_limit_s(self.recording(run))}))

    def _insert(self, table: str, **values: Any) -> int:
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        with self._guarded():
            return self._db.execute(query, tuple(values.values())).lastrowid or 0

    def _update(self, table: str, row: int, **values: Any) -> None:
        assignments = ", ".join(f"{name} = ?" for name in values)
        self._do(f"UPDATE {table} SET {assignments} WHERE id = ?", *values.values(), row)

    def _do(self, query: str, *values: Any) -> list[Any]:
        with self._guarded():
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.Error as error:
            raise InputError(f"{self.folder / DATABASE}: {error}") from error
