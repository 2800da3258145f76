"""Takes a withdrawn pseudonym out of the experimenter's reasons, which may name anyone."""

import re

from console.study.records import Participant


def without(pseudonym: str, text: str) -> str:
    return re.sub(rf"(?i)(?<![\w.]){re.escape(pseudonym)}(?!\w|\.\d)", "[withdrawn]", text)


def forgetting(pseudonym: str, other: Participant) -> Participant:
    other = other.model_copy(deep=True)
    other.dropout_reason = without(pseudonym, other.dropout_reason)
    other.redo = {trial: without(pseudonym, reason) for trial, reason in other.redo.items()}
    for attempt in other.attempts:
        attempt.redo_reason = without(pseudonym, attempt.redo_reason)
    return other
