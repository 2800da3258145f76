"""The error that users are shown without a traceback."""

from collections.abc import Iterable


class InputError(Exception):
    """Bad input. The message names the file, the place and the cause."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """The message for a name that is not among the choices, which it lists."""
    return f"no {kind} {name!r}; choose from {', '.join(choices)}"


def too_new(version: int, newest: int) -> str:
    """The message for a file whose format this release cannot read."""
    return f"format {version} is from a newer Farhand; this one reads {newest}"
