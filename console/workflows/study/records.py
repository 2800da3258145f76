"""What a study folder stores."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from console.core.errors import InputError, too_new
from console.core.fields import input_error
from console.files.output import write_through

FORMAT_VERSION = 1
PSEUDONYM = r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}"
_LARGEST_BYTES = 64 * 2**20


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class StoredModel(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class TrialResult(StoredModel):
    """Everything here is recomputed from the recording by `verify`."""

    ran_to_end: bool  # To the task's end or the time-out.
    ending: str
    sha256: str = ""
    scores: dict[str, Any] = {}
    figures: dict[str, Any] = {}


class Attempt(StoredModel):
    trial: str
    number: int
    recording: str = Field(pattern=r"^[\w-]+\.mcap$")
    started: str
    software: str
    driver: str
    level: float | None = None
    redo_reason: str = ""
    latency_ms: tuple[float, float] | None = None  # The median, and the 95th percentile.
    result: TrialResult | None = None  # None from before the trial starts until it has been scored.


class Answer(StoredModel):
    value: int | str
    at: str


class Enrolment(StoredModel):
    """Also kept in the manifest, so that someone whose folder goes missing is still accounted for."""

    pseudonym: str = Field(pattern=f"^{PSEUDONYM}$")
    kind: Literal["real", "pilot", "synthetic"]
    slot: int = Field(ge=1)
    replacement: bool = False
    revision: int = Field(ge=1)
    enrolled: str
    dropout_reason: str = ""


class Participant(Enrolment):
    version: int = FORMAT_VERSION
    study: str
    done: dict[str, str] = {}  # Pages and questionnaires, with their times.
    attempts: list[Attempt] = []
    answers: dict[str, dict[str, Answer]] = {}
    redo: dict[str, str] = {}  # Trials that are to be run again, and why.


class Revision(StoredModel):
    at: str
    kind: Literal["draft", "frozen", "amendment", "data"]
    reason: str = ""
    software: str
    sha256: str
    protocol: dict[str, Any]
    base: dict[str, Any]


class Withdrawal(StoredModel):
    """It holds no pseudonym: only enough to refuse that one in future, and to free its place."""

    mark: str
    slot: int | None  # None for a pilot.


class StudyManifest(StoredModel):
    version: int = FORMAT_VERSION
    identity: str
    synthetic: bool
    revisions: list[Revision] = Field(min_length=1)
    enrolled: list[Enrolment] = []
    missing: list[str] = []  # As the history last told it.
    withdrawals: list[Withdrawal] = []


class Exported(StoredModel):
    """Kept beside an export that lies outside the study."""

    version: int = FORMAT_VERSION
    files: dict[str, str] = {}  # Each one's digest.


Stored = TypeVar("Stored", Participant, StudyManifest, Exported)


def read(kind: type[Stored], path: Path) -> Stored:
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise InputError(f"{path}: larger than the limit of {_LARGEST_BYTES // 2**20} MB")
        values = json.loads(path.read_bytes())
        stated = values.get("version") if isinstance(values, dict) else None
        if isinstance(stated, int) and stated > FORMAT_VERSION:
            raise InputError(f"{path}: {too_new(stated, FORMAT_VERSION)}")
        return kind.model_validate(values)
    except ValidationError as error:
        raise input_error(error, str(path)) from error
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error


def write(record: StoredModel, path: Path) -> None:
    write_through(json.dumps(record.model_dump(), indent=1).encode(), path)
