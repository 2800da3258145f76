"""The recordings in a folder and its subfolders. Only the two ends of each file are read."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from console.core.errors import InputError
from console.trials.format import Header
from console.trials.recording import caveats, glance, is_simulated
from console.workflows.review.blinding import Blinding, source_of

MOST_FILES = 200_000
BOOKMARKS_SUFFIX = ".bookmarks.json"
HIDDEN = "hidden: study under way"


class CatalogueEntry(NamedTuple):
    name: str  # Its path from the folder.
    started_s: float  # Since 1970. A run in virtual time has only its file's time.
    task: str = ""
    link: str = ""
    round_trip_ms: float = 0.0
    driver: str = ""
    scheme: str = ""
    predictor: str = ""
    duration_s: float | None = None
    simulated: bool | None = None  # None if it cannot be read.
    notes: str = ""
    bookmarks: str = ""  # The words of those added in review.
    source: str = ""  # The recording that it is a re-run of.
    blinded: bool = False  # Of a study that somebody has not finished.

    def masked(self) -> "CatalogueEntry":
        """Without anything that differs between conditions. A trial's length gives its delay away."""
        if not self.blinded:
            return self
        return CatalogueEntry(
            self.name, self.started_s, driver=self.driver, simulated=self.simulated, notes=HIDDEN, blinded=True
        )

    @property
    def words(self) -> str:
        texts = (self.name, self.task, self.link, self.driver, self.scheme, self.predictor, self.notes, self.bookmarks)
        return " ".join(texts).casefold()


class Filter(NamedTuple):
    """What is left empty lets everything through."""

    text: str = ""
    task: str = ""
    link: str = ""
    driver: str = ""
    simulated: bool | None = None
    days: tuple[date, date] | None = None  # The first and the last, in local time.

    def apply(self, entries: list[CatalogueEntry]) -> list[CatalogueEntry]:
        for key in ("task", "link", "driver", "simulated"):
            if (wanted := getattr(self, key)) not in ("", None):
                entries = [entry for entry in entries if getattr(entry, key) == wanted]
        if self.days:
            entries = [
                entry for entry in entries if self.days[0] <= date.fromtimestamp(entry.started_s) <= self.days[1]
            ]
        for word in self.text.casefold().split():
            entries = [entry for entry in entries if word in entry.words]
        return entries


def catalogue(folder: Path, progress: Callable[[float], None] = lambda share: None) -> list[CatalogueEntry]:
    """Newest first. A file that cannot be read is listed with the reason."""
    found = list(_found(folder, progress))
    entries = []
    blinding = Blinding()
    for done, (name, marked) in enumerate(found):
        progress(done / len(found))
        entry = _entry(os.path.join(folder, name), name)
        if blinding.covers(folder / name, entry.source):
            entry = entry._replace(blinded=True)
        entries.append(entry._replace(bookmarks=_bookmarked(folder / name)) if marked else entry)
    return sorted(entries, key=lambda entry: (-entry.started_s, entry.name))


def link_of(header: Header) -> tuple[str, float]:
    """In a few words, and its nominal round trip."""
    link = header["scenario"]["link"]
    ways = header["requested_link"].values()
    round_trip_ms = sum(way["one_way_ms"] for way in ways)
    name = link["preset"] or (link["trace"] and os.path.basename(link["trace"]))
    loss_percent = max(way["loss_percent"] or 0 for way in ways)
    parts = [name, f"{round_trip_ms:.0f} ms round trip", loss_percent and f"{loss_percent:.2g}% loss"]
    return ", ".join(str(part) for part in parts if part), round_trip_ms


def _found(folder: Path, progress: Callable[[float], None]) -> Iterator[tuple[str, bool]]:
    """Each recording's name, and whether bookmarks lie beside it."""
    count = 0
    for parent, folders, names in os.walk(folder):
        progress(0.0)
        if (count := count + len(names) + 1) > MOST_FILES:
            raise InputError(f"{folder}: holds over {MOST_FILES:,} files; choose a folder inside it")
        folders[:] = [name for name in folders if not name.startswith(".")]
        prefix = Path(parent, "_").relative_to(folder).as_posix()[:-1]
        beside = set(names)
        for name in names:
            if name.lower().endswith(".mcap") and not name.startswith("."):
                yield prefix + name, name[: -len(".mcap")] + BOOKMARKS_SUFFIX in beside


def _entry(path: str, name: str) -> CatalogueEntry:
    with suppress(OSError):
        found = os.stat(path)
        if S_ISREG(found.st_mode):
            return _read(path, name, found.st_mtime, (found.st_size, found.st_ctime_ns))
    return CatalogueEntry(name, 0.0, notes="⚠ not a file")  # A broken link, or a pipe that would never answer.


@lru_cache(MOST_FILES)
def _read(file: str, name: str, changed_s: float, stamp: tuple[int, int]) -> CatalogueEntry:
    """The list is refreshed whenever it is shown, so a file is read again only once it has changed."""
    path = Path(file)
    try:
        header, duration_s = glance(path)
        scenario: dict[str, Any] = header["scenario"]
        link, round_trip_ms = link_of(header)
        notes = caveats(header)
        if duration_s is None:
            notes.append("cut short, or still recording")
        return CatalogueEntry(
            name=name,
            started_s=datetime.fromisoformat(header["started"]).timestamp() if "started" in header else changed_s,
            task=str(scenario["task"]["name"]),
            link=link,
            round_trip_ms=round_trip_ms,
            driver=str(scenario["master"]["driver"]),
            scheme=str(scenario["control"]["scheme"]),
            predictor=str(scenario["prediction"]["command"]),
            duration_s=duration_s,
            simulated=is_simulated(header),
            notes=", ".join(notes),
            source=source_of(header),
        )
    except InputError as error:
        return CatalogueEntry(name, changed_s, notes=f"⚠ {str(error).removeprefix(f'{path}: ')}")
    except (OSError, LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return CatalogueEntry(name, changed_s, notes="⚠ its header is damaged")


def _bookmarked(path: Path) -> str:
    from console.workflows.review.bookmarks import read_bookmarks  # Slow to import, and most folders have none.

    with suppress(InputError):
        return " ".join(mark.text for mark in read_bookmarks(path))
    return ""
