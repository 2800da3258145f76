"""How to read hand motion from a file."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from console.core.fields import Section, setting

FILES = "*.mcap *.csv *.tsv *.txt *.xlsx *.mat *.npz *.npy *.parquet *.lvm *.bag *.db3"
_REPLAY = ("driver", "replay")
_Columns = Annotated[tuple[int | str, ...], Field(max_length=24)]


class MotionFormat(Section):
    """For whatever a file does not say itself."""

    columns: _Columns = setting(
        (),
        "Columns",
        "For x, y and z: headings, or numbers from 1. Three more give another hand. Empty: found by heading.",
        when=_REPLAY,
    )
    units: Literal["m", "cm", "mm", "um", "in"] | None = setting(
        None, "Units", "Unset: from the heading, or else m.", when=_REPLAY
    )
    time_column: int | str | None = setting(None, "Time column", "Unset: found by heading.", when=_REPLAY)
    time_units: Literal["s", "ms", "us", "ns"] | None = setting(
        None, "Time units", "Unset: from the heading, or else s.", when=_REPLAY
    )
    rate_hz: float | None = setting(None, "Sample rate", "Replaces the time column.", 0.01, 1e6, when=_REPLAY)
    variable: str | None = setting(
        None, "Array or topic", "Such as trials.pos, observation.state or /hand/pose. Unset: found.", when=_REPLAY
    )
    factor: float = setting(
        1.0, "Factor", "Multiplies positions: a lever's length, for angles.", 1e-6, 1e6, when=_REPLAY
    )
    side: Literal["master", "slave"] = setting(
        "master", "Side", "Whose motion to take from a recording or a JIGSAWS file.", when=_REPLAY
    )
    keep_jumps: bool = setting(
        False, "Keep jumps", "Plays jumps that no hand could make, and leaps of the clock, as they are.", when=_REPLAY
    )
    path_columns: _Columns = setting((), "Path columns", "Where the task wanted the hand, if known.", when=_REPLAY)
    exogenous_columns: _Columns = setting((), "Exogenous columns", "Inputs for sarima and varma.", when=("driver",))

    @field_validator("columns", "path_columns", "exogenous_columns", "time_column", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, field: ValidationInfo) -> Any:
        """People type "1,2,3" or "x, y, z"."""
        if field.field_name == "time_column":
            return int(value) if isinstance(value, str) and value.isdecimal() else value
        words = [word.strip() for word in str(value).split(",")] if isinstance(value, str | int) else value
        return [int(w) if isinstance(w, str) and w.isdecimal() else w for w in words] if type(words) is list else words

    @model_validator(mode="after")
    def _whole_points(self) -> Self:
        if len(self.columns) > 3 and len(self.columns) % 3:
            raise ValueError("columns: give up to three, or three for each hand")
        if self.path_columns and len(self.path_columns) != min(len(self.columns) or 3, 3):
            raise ValueError("path_columns: give one for each of the hand's axes")
        return self


class MotionSettings(MotionFormat):
    file: Path | None = setting(
        None, "Motion file", "A recording, a table, an array or a ROS bag.", when=_REPLAY, files=FILES, early=True
    )
    part: int = setting(1, "Part", "Which hand, trial or episode, if the file holds several.", 1, 100_000, when=_REPLAY)
