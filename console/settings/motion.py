"""How to read hand motion from a file."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from console.settings.fields import Section, setting

_REPLAY = ("driver", "replay")


class MotionSettings(Section):
    file: Path | None = setting(
        None, "Motion file", "A recording or a table.", when=_REPLAY, files="*.mcap *.csv *.tsv *.txt *.xlsx"
    )
    columns: Annotated[tuple[int | str, ...], Field(max_length=3)] = setting(
        (), "Columns", "For x, y and z: headings, or numbers from 1. Empty: found by heading.", when=_REPLAY
    )
    units: Literal["m", "cm", "mm", "um", "in"] | None = setting(
        None, "Units", "Unset: from the heading, or else m.", when=_REPLAY
    )
    time_column: int | str | None = setting(None, "Time column", "Unset: found by heading.", when=_REPLAY)
    time_units: Literal["s", "ms", "us", "ns"] | None = setting(
        None, "Time units", "Unset: from the heading, or else s.", when=_REPLAY
    )
    rate_hz: float | None = setting(None, "Sample rate", "Replaces the time column.", 0.01, 1e6, when=_REPLAY)

    @field_validator("columns", "time_column", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, field: ValidationInfo) -> Any:
        """People type "1,2,3" or "x, y, z"."""
        if field.field_name == "time_column":
            return int(value) if isinstance(value, str) and value.isdecimal() else value
        words = [word.strip() for word in str(value).split(",")] if isinstance(value, str | int) else value
        return [int(w) if isinstance(w, str) and w.isdecimal() else w for w in words] if type(words) is list else words
