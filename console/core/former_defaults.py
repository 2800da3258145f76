"""Keeps stored work on the settings that it began with, when a later release changes a default or adds a key.

Studies, courses, sweeps and recordings store every key of their day. For a key that one of them lacks, today's
default may be wrong. So whoever changes a default, or adds a key whose default changes behaviour, declares the earlier
behaviour with `setting(..., formerly=VALUE)`. That value never changes afterwards.
"""

from typing import Any, TypeGuard, get_args

from pydantic.fields import FieldInfo

from console.core.fields import Section, panel_of


def first_default(field: FieldInfo) -> Any:
    """The value that stored work ran with, if it does not name this setting."""
    return panel_of(field).get("formerly", field.default)


def first_defaults(kind: type[Section]) -> dict[str, Any]:
    """The `first_default` of each dotted key, subsections included."""
    found: dict[str, Any] = {}
    for name, field in kind.model_fields.items():
        if _is_section(field.annotation):
            found |= {f"{name}.{key}": value for key, value in first_defaults(field.annotation).items()}
        else:
            found[name] = first_default(field)
    return found


def as_stored(kind: type[Section], values: Any) -> Any:
    """A copy of stored values, with the former default of each key that they lack. Faults are left to validation."""
    if not isinstance(values, dict):
        return values
    filled = dict(values)
    for name, field in kind.model_fields.items():
        annotation = field.annotation
        item = next(filter(_is_section, get_args(annotation)), None)
        if "formerly" in panel_of(field):
            filled.setdefault(name, first_default(field))
        elif _is_section(annotation):
            if section := as_stored(annotation, values.get(name, {})):
                filled[name] = section
        elif item and isinstance(values.get(name), list):
            filled[name] = [as_stored(item, each) for each in values[name]]
    return filled


def _is_section(annotation: Any) -> TypeGuard[type[Section]]:
    return isinstance(annotation, type) and issubclass(annotation, Section)
