"""Bookmarks added in review. They live in a small file beside the recording, which is never altered."""

from pathlib import Path

from pydantic import Field

from console.core.fields import Document, Section
from console.files.documents import read_document, write_document
from console.workflows.review.catalogue import BOOKMARKS_SUFFIX

LONGEST_TEXT = 500


class Bookmark(Section):
    t_s: float = Field(ge=0, le=1e9)
    text: str = Field(default="", max_length=LONGEST_TEXT)


class Bookmarks(Document):
    bookmarks: tuple[Bookmark, ...] = Field(default=(), max_length=10_000)


def read_bookmarks(recording: Path) -> list[Bookmark]:
    path = recording.with_suffix(BOOKMARKS_SUFFIX)
    return list(read_document(Bookmarks, path).bookmarks) if path.exists() else []


def change_bookmark(recording: Path, old: Bookmark | None, new: Bookmark | None) -> None:
    """Adds, removes or replaces one. It reads first, so it keeps another window's, and spares a file it cannot read."""
    marks = read_bookmarks(recording)
    if old in marks:
        marks.remove(old)
    marks = sorted([*marks, new] if new else marks, key=lambda mark: mark.t_s)
    write_document(Bookmarks(bookmarks=tuple(marks)), recording.with_suffix(BOOKMARKS_SUFFIX))
