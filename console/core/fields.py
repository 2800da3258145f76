"""How a setting is declared: its range, and what its panel shows."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from console.core.errors import InputError, too_new, unknown

# A key's ending is its unit. Longer endings come first.
_UNITS = {
    "_mm_s": "mm/s",
    "_ns_m": "N s/m", "_n_m": "N/m", "_m_s2": "m/s²", "_m_s": "m/s", "_n_s": "N/s", "_kbit_s": "kbit/s",
    "_percent": "%", "_packets": "packets", "_bytes": "bytes", "_deg": "°", "_rad": "rad", "_hz": "Hz",
    "_kg": "kg", "_mm": "mm", "_ms": "ms", "_nms": "N m s", "_nm": "N m", "_m": "m", "_n": "N", "_s": "s",
    "_j": "J",
}  # fmt: skip
_UNION_MEMBER = re.compile(r"(constrained-)?(int|float|str)")  # pydantic puts these among the keys in a fault's place.
_LONGEST_KEY = 200  # Any more of a mistyped one is cut off.
_LEAST_LIKENESS = 0.7  # From 0 to 1, for a key to be suggested.


class Section(BaseModel):
    """A table of settings. It cannot be changed, and it refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _true_is_no_number(cls, values: Any) -> Any:
        """pydantic would take it as 1."""
        if not isinstance(values, dict):
            return values
        for key, value in values.items():
            if type(value) is bool and key in cls.model_fields:
                annotation = cls.model_fields[key].annotation
                if {int, float} & {annotation, *get_args(annotation)}:
                    raise ValueError(f"{key} takes a number, not {str(value).lower()}")
        return values


def setting(
    default: Any, title: str, about: str = "", low: float | None = None, high: float | None = None, **panel: Any
) -> Any:
    """Declare a key: its default, its label and help, and the range from `low` to `high` that it accepts.

    `panel` may hold:
        when: (sibling key, values...), for a key that matters only while its sibling has one of those values.
        choices: a function that lists the names to choose from.
        typed: names outside `choices` may be typed too.
        files: a file dialog's filter.
        netem: the value is netem words.
        spin: a number that is never unset while it is shown.
        first, early: it goes at the top of its panel, or just after those that do.
        hidden: it has no editor.
        formerly: the value that stored work ran with, before the key came or its default changed. See
            `console.core.former_defaults`.
    """
    return Field(default, title=title, description=about, ge=low, le=high, json_schema_extra=panel)


class Document(Section):
    """A section that is a file. To raise one format's version, give its class a higher default."""

    version: int = setting(1, "Format version", "", 1, hidden=True)

    @classmethod
    def newest(cls) -> int:
        """The format's version in this release."""
        return cls.model_fields["version"].default

    @field_validator("version")
    @classmethod
    def _not_newer(cls, version: int) -> int:
        if version > cls.newest():
            raise ValueError(too_new(version, cls.newest()))
        return version


def subsection(kind: type[Section], title: str, **panel: Any) -> Any:
    """Declare a table within a section. `panel` is as for `setting`."""
    return Field(default_factory=kind, title=title, json_schema_extra=panel)


def one_of(kind: str, name: str, names: Iterable[str]) -> str:
    """For a validator: the name, or a ValueError that lists the `names` of its kind."""
    if name not in names:
        raise ValueError(unknown(kind, name, names))
    return name


@lru_cache(1024)
def unit_of(key: str) -> str:
    """The unit that a key's ending stands for, as it is shown. Empty if it has none."""
    return next((unit for ending, unit in _UNITS.items() if key.endswith(ending)), "")


def input_error(error: ValidationError, source: str, kind: type[Section] = Section) -> InputError:
    """The first fault in one line, as "source: key: cause". With `kind`, it suggests a key for a mistyped one."""
    fault = error.errors()[0]
    place = fault["loc"]
    key = ".".join(part for part in place if isinstance(part, str) and not _UNION_MEMBER.fullmatch(part))
    cause = _cause(fault, kind)
    indexes = [part for part in place if isinstance(part, int)]
    if indexes:
        cause += f" (item {indexes[0] + 1})"
    return InputError(": ".join(filter(None, (source, key[:_LONGEST_KEY], cause))))


def _cause(fault: ErrorDetails, kind: type[Section]) -> str:
    if fault["type"] == "extra_forbidden":
        nearest = _nearest_key(kind, fault["loc"])
        return f"no such key; did you mean {nearest}?" if nearest else "no such key"
    if fault["type"] == "missing":
        return "it is missing"
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    message = fault["msg"][0].lower() + fault["msg"][1:]
    if fault["type"] in ("too_long", "too_short"):  # These already say what was given.
        return message
    return f"{message}, not {fault['input']!r:.60}"


def _nearest_key(kind: Any, place: tuple[int | str, ...]) -> str | None:
    """The key that the last part of `place` may be a slip for."""
    *tables, mistyped = place
    for name in tables:
        if isinstance(name, int):
            continue
        fields = getattr(kind, "model_fields", {})
        if name not in fields:
            return None
        annotation = fields[name].annotation
        item_kinds = get_args(annotation)
        kind = item_kinds[0] if item_kinds else annotation
    keys = getattr(kind, "model_fields", ())
    matches = get_close_matches(str(mistyped)[:_LONGEST_KEY].lower(), keys, n=1, cutoff=_LEAST_LIKENESS)
    return matches[0] if matches else None


Kind = TypeVar("Kind", bound=Section)


def checked(kind: type[Kind], values: Any, source: str = "") -> Kind:
    """A section made from plain values. Raises InputError for the first fault, naming `source` and the key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise input_error(error, source, kind) from error


def panel_of(info: FieldInfo) -> dict[str, Any]:
    """The `panel` options that a setting was declared with."""
    return info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
