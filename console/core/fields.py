"""How a setting is declared: its range, and what its panel shows."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic.fields import FieldInfo

from console.core.errors import InputError, too_new, unknown

# A key's ending is its unit. Longer endings come first.
_UNITS = {
    "_mm_s": "mm/s",
    "_ns_m": "N s/m", "_n_m": "N/m", "_m_s2": "m/s²", "_m_s": "m/s", "_n_s": "N/s", "_kbit_s": "kbit/s",
    "_percent": "%", "_packets": "packets", "_bytes": "bytes", "_deg": "°", "_rad": "rad", "_hz": "Hz",
    "_kg": "kg", "_mm": "mm", "_ms": "ms", "_nms": "N m s", "_nm": "N m", "_m": "m", "_n": "N", "_s": "s",
    "_j": "J",
}  # fmt: skip
_MEMBER = re.compile(r"(constrained-)?(int|float|str)")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _true_is_no_number(cls, values: Any) -> Any:
        """pydantic would take it as 1."""
        for key, value in values.items() if isinstance(values, dict) else ():
            if type(value) is bool and key in cls.model_fields:
                kind = cls.model_fields[key].annotation
                if {int, float} & {kind, *get_args(kind)}:
                    raise ValueError(f"{key} takes a number, not {str(value).lower()}")
        return values


def setting(
    default: Any, title: str, about: str = "", low: float | None = None, high: float | None = None, **panel: Any
) -> Any:
    """Declare a key.

    `panel` may hold `when=(sibling key, values...)`, for a key that matters only then; `choices`, a function
    that lists names, and `typed` if others may be typed; `files`, a file dialog's filter; `netem`; `spin`, for
    a number that is never unset while shown; `first`, then `early`, for its place; and `hidden`.
    """
    return Field(default, title=title, description=about, ge=low, le=high, json_schema_extra=panel)


class Document(Section):
    """A section that is a file. To raise one format's version, give its class a higher default."""

    version: int = setting(1, "Format version", "", 1, hidden=True)

    @classmethod
    def newest(cls) -> int:
        return cls.model_fields["version"].default

    @field_validator("version")
    @classmethod
    def _not_newer(cls, version: int) -> int:
        if version > cls.newest():
            raise ValueError(too_new(version, cls.newest()))
        return version


def subsection(kind: type[Section], title: str, **panel: Any) -> Any:
    return Field(default_factory=kind, title=title, json_schema_extra=panel)


def one_of(kind: str, name: str, names: Iterable[str]) -> str:
    if name not in names:
        raise ValueError(unknown(kind, name, names))
    return name


@lru_cache(1024)
def unit_of(key: str) -> str:
    return next((unit for ending, unit in _UNITS.items() if key.endswith(ending)), "")


def _like(kind: Any, place: tuple[int | str, ...]) -> list[str]:
    """The key that a mistyped one is nearest to, if any."""
    for part in place[:-1]:
        if isinstance(part, str):
            kind = kind.model_fields[part].annotation if part in getattr(kind, "model_fields", ()) else None
            kind = (*get_args(kind), kind)[0]  # Of a list's items.
    return get_close_matches(str(place[-1])[:100].lower(), getattr(kind, "model_fields", ()), 1, 0.7)


def input_error(error: ValidationError, source: str, kind: type[Section] = Section) -> InputError:
    """The first fault, in one line."""
    first = error.errors()[0]
    place = first["loc"]
    if first["type"] == "extra_forbidden":
        cause = "no such key" + "".join(f"; did you mean {key}?" for key in _like(kind, place))
    elif first["type"] == "missing":
        cause = "it is missing"
    elif first["type"] == "value_error":
        cause = str(first["ctx"]["error"])
    else:
        cause = f"{first['msg'][0].lower()}{first['msg'][1:]}"
        cause += "" if first["type"] in ("too_long", "too_short") else f", not {first['input']!r:.60}"
    # The parts that are left out name the members of a union.
    key = ".".join(part for part in place if isinstance(part, str) and not _MEMBER.fullmatch(part))
    item = next((f" (item {part + 1})" for part in place if isinstance(part, int)), "")
    return InputError(": ".join(filter(None, (source, key[:200], cause + item))))


Kind = TypeVar("Kind", bound=Section)


def checked(kind: type[Kind], values: Any, source: str = "") -> Kind:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise input_error(error, source, kind) from error


def panel_of(info: FieldInfo) -> dict[str, Any]:
    return info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
