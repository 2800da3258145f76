"""A sweep's folder. Each result is added to a journal as it arrives, so a kill loses only the runs in hand."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from console.core.errors import InputError
from console.core.fields import Document
from console.core.former_defaults import as_stored
from console.files.documents import read_document, read_values, write_document
from console.files.output import append_through, locked, made, write_through, writing
from console.settings import scenario as scenarios
from console.settings.model import Scenario
from console.trials.score_table import SCORES_VERSION
from console.workflows.sweep import grid
from console.workflows.sweep.columns import Row
from console.workflows.sweep.combinations import CheckedSweep, planned
from console.workflows.sweep.grid import MANIFEST
from console.workflows.sweep.values import UNSET
from resources import bundled

JOURNAL = "journal.jsonl"
REPORT = "report.html"
RECORDINGS = "recordings"
SCRATCH = ".scratch"
_LOCK = "sweep.lock"
_SCENARIO = "scenario.toml"


class SweepManifest(Document):
    identity: dict[str, str]
    name: str
    levels: dict[str, list[Any]]
    seeds: tuple[int, ...]
    tasks: tuple[str, ...]
    fixed: dict[str, Any]  # Where the scenario differs from the default.


def manifest_of(folder: Path) -> SweepManifest:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder}: not a sweep's folder")
    return read_document(SweepManifest, folder / MANIFEST)


@contextmanager
def claimed(plan: CheckedSweep, folder: Path) -> Iterator[None]:
    """Makes the folder, or checks that it is this sweep's."""
    with writing(made(folder)):
        others = [path for path in folder.iterdir() if path.name != _LOCK and path.suffix != ".part"]
    if others and not (folder / MANIFEST).exists():
        raise InputError(f"{folder}: it has other files in it; choose a new or an empty folder")
    with locked(folder / _LOCK, "another sweep is running in it"):
        _begin(plan, folder)
        made(folder / SCRATCH)
        try:
            yield
        finally:
            shutil.rmtree(folder / SCRATCH, ignore_errors=True)


def as_begun(plan: CheckedSweep, folder: Path) -> CheckedSweep:
    """The sweep with the defaults that its folder began with, where an update has changed any that it leaves open."""
    sweep = plan.sweep
    try:
        manifest = manifest_of(folder)
        begun = scenarios.validated(as_stored(Scenario, read_values(folder / _SCENARIO)), folder=folder)
    except InputError:
        return plan  # It is a new folder, or else `claimed` says what is wrong with it.
    if manifest.name != Path(sweep.scenario).stem:
        return plan
    chosen = {"seed", *manifest.fixed, *sweep.settings, *sweep.grid}
    if sweep.scenario not in bundled("scenarios"):
        chosen |= {key for key, _ in scenarios.flattened(read_values(Path(sweep.scenario)))}
    changes = scenarios.differences(scenarios.load(sweep.scenario), begun)
    kept = {key: UNSET if value is None else value for key, value in changes.items() if key not in chosen}
    return planned(sweep.model_copy(update={"settings": kept | sweep.settings})) if kept else plan


def check_scoring(folder: Path) -> None:
    """Raises unless new runs would be scored as the folder's were."""
    stored = manifest_of(folder).identity
    for part, version in _scoring().items():
        if stored.get(part) != version:
            raise InputError(
                f"{folder}: its runs have {part} {stored.get(part)} and this Farhand's would have {version}, so they "
                "would not compare. Its results still open; to finish the sweep, run it in a new folder"
            )


def _scoring() -> dict[str, str]:
    from console.trials.metrics import METRICS_VERSION

    return {"scores version": str(SCORES_VERSION), "metrics version": str(METRICS_VERSION)}


def _begin(plan: CheckedSweep, folder: Path) -> None:
    identity = plan.identity()
    if (folder / MANIFEST).exists():
        manifest = manifest_of(folder)
        unchanged = identity.items() <= manifest.identity.items()
        as_then = identity if unchanged else plan.identity(_keys_of_its_day(folder))
        if other := [part for part, value in as_then.items() if manifest.identity.get(part) != value]:
            raise InputError(
                f"{folder}: its sweep differs from this one in its {' and '.join(other)}; use a new folder"
            )
        identity = manifest.identity | identity
        manifest = manifest.model_copy(update={"identity": identity})
    else:
        manifest = SweepManifest(
            identity=identity | _scoring(),
            name=Path(plan.sweep.scenario).stem,
            levels=plan.levels,
            seeds=plan.seeds,
            tasks=tuple(plan.levels.get("task.name", [plan.base.task.name])),
            fixed=plan.fixed,
        )
    write_document(manifest, folder / MANIFEST)
    grid.save(plan.sweep, folder / grid.FILE_NAME)
    scenarios.save(plan.base, folder / _SCENARIO)


def _keys_of_its_day(folder: Path) -> set[str] | None:
    with suppress(InputError):
        return {key for key, _ in scenarios.flattened(read_values(folder / _SCENARIO))}
    return None


def add(folder: Path, row: Row, recording: bytes | None = None) -> None:
    """Adds one run's row to the journal, and keeps its recording if it has one."""
    if recording is not None:
        made(folder / RECORDINGS)
        write_through(recording, folder / recording_name(row["run"]))
    with writing(folder):  # The line break comes first, to end any line that a kill cut.
        append_through(b"\n" + json.dumps(row).encode(), folder / JOURNAL)


def recording_name(run: int) -> str:
    return f"{RECORDINGS}/run-{run:05}.mcap"


def journal(folder: Path) -> dict[int, Row]:
    """Each run's newest result. A line that cannot be read counts as a run still to be done."""
    rows = {}
    with suppress(FileNotFoundError), (folder / JOURNAL).open("rb") as file:
        for line in file:
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                row = json.loads(line)
                if row["outcome"]:
                    rows[row["run"]] = row
    return rows
