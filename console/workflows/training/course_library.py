"""A workspace's course files. Runs name their course by its file, so each has a name of its own."""

import re
from pathlib import Path

from console.core.fields import checked
from console.core.former_defaults import as_stored
from console.files.documents import read_document, read_values, write_document
from console.files.names import numbered
from console.files.output import replacing
from console.workflows.training.course import Course
from resources import bundled


class CourseLibrary:
    def __init__(self, workspace: Path) -> None:
        """An empty one gets a copy of each bundled course, which no update of Farhand can then change."""
        self._folder = workspace / "courses"
        if not self.names():
            for name, path in bundled("courses").items():
                self.save(name, read_document(Course, path))

    def names(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("*.toml") if not path.name.startswith("."))

    def load(self, name: str) -> Course:
        """A file that states its version, as all that Farhand writes do, keeps the defaults of its day."""
        path = self._folder / f"{name}.toml"
        values = read_values(path)
        return checked(Course, as_stored(Course, values) if "version" in values else values, str(path))

    def save(self, name: str, course: Course) -> None:
        write_document(course, self._folder / f"{name}.toml")

    def pin(self, name: str) -> None:
        """Writes out the defaults that a hand-written file leaves to Farhand, so that no update changes its levels."""
        course = self.load(name)
        path = self._folder / f"{name}.toml"
        written = read_document(Course, path).model_dump(exclude_none=True, exclude_unset=True)
        if written != course.model_dump(exclude_none=True):
            # It may have had comments. An update's new key brings us here again, and must not cost the first copy.
            backups = (path.with_suffix(f"{suffix}.bak") for suffix in numbered(".toml", "."))
            with replacing(next(backup for backup in backups if not backup.exists())) as copy:
                copy.write_bytes(path.read_bytes())
            self.save(name, course)

    def add(self, course: Course, ending: str = "") -> str:
        """Returns its name."""
        stem = file_stem(course.title + ending)
        taken = {name.casefold() for name in self.names()}
        name = next(name for name in numbered(stem, "-") if name not in taken)
        self.save(name, course)
        return name


def file_stem(text: str) -> str:
    """Safe on every system. Windows keeps some short names for devices."""
    stem = "-".join(re.findall(r"\w+", text.casefold()))[:60] or "untitled"
    return f"{stem}-1" if re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", stem) else stem
