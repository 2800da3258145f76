"""Master devices, a file each. All speak SI units in the slave's base frame."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points

from drivers.base import Device, DeviceError, Limits, Sample, Wrench

__all__ = ["Device", "DeviceError", "Limits", "Sample", "Wrench", "find", "names"]


@cache
def _registered() -> EntryPoints:
    return entry_points(group="farhand.drivers")


def names() -> list[str]:
    """The installed drivers."""
    return sorted(_registered().names)


def find(name: str) -> type[Device]:
    """The class that is registered as `name`. Raises DeviceError if there is none."""
    if name not in _registered().names:
        raise DeviceError(f"no driver {name!r}; choose from {', '.join(names())}")
    return _registered()[name].load()
