"""Takes a withdrawn pseudonym out of the experimenter's reasons and bookmarks, which may name anyone."""

import re
from contextlib import suppress
from pathlib import Path

from console.core.errors import InputError
from console.workflows.review.bookmarks import LONGEST_TEXT, Bookmark, change_bookmark, read_bookmarks
from console.workflows.study.records import Participant


def without(pseudonym: str, text: str) -> str:
    """The text with [withdrawn] in place of the pseudonym."""
    return re.sub(rf"(?i)(?<![\w.]){re.escape(pseudonym)}(?!\w|\.\d)", "[withdrawn]", text)


def scrub_bookmarks(pseudonym: str, recording: Path) -> None:
    with suppress(InputError):  # One that cannot be read reaches no report.
        for mark in read_bookmarks(recording):
            text = without(pseudonym, mark.text)
            if text != mark.text:
                change_bookmark(recording, mark, Bookmark(t_s=mark.t_s, text=text[:LONGEST_TEXT]))


def forgetting(pseudonym: str, other: Participant) -> Participant:
    """A copy of another participant's record, without the pseudonym in its reasons."""
    other = other.model_copy(deep=True)
    other.dropout_reason = without(pseudonym, other.dropout_reason)
    other.redo = {trial: without(pseudonym, reason) for trial, reason in other.redo.items()}
    for attempt in other.attempts:
        attempt.redo_reason = without(pseudonym, attempt.redo_reason)
    return other
