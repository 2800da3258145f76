"""Opens a driver, and corrects it by its profile."""

import inspect
from typing import Any

import drivers
from console.core.errors import InputError
from console.settings.device import DeviceSettings, slave_axes
from console.settings.device_profile import Profile, find_profile, with_geometry
from drivers import Device, DeviceError
from drivers.calibrated import Axis, Calibrated
from drivers.ports import is_virtual, resolve


def open_driver(settings: DeviceSettings, offered: dict[str, Any]) -> Device:
    """A driver's constructor gets whichever of the offered values it names."""
    if "port" not in offered:  # Whoever has opened the port knows its serial number already.
        settings = _as_profiled(settings)
    kind = drivers.find(settings.driver)
    parameters = inspect.signature(kind).parameters
    offered = {"port": settings.port, "baud": settings.baud} | offered
    if strangers := settings.options.keys() - parameters.keys():
        raise InputError(f"master.options: the {settings.driver} driver has no option {min(strangers)!r}")
    given = {name: offered[name] for name in parameters if offered.get(name) is not None} | settings.driver_options()
    for name, parameter in parameters.items():
        if name not in given and parameter.default is parameter.empty:
            need = "the window" if name == "pointer" else f"master.{name}"
            raise InputError(f"the {settings.driver} driver needs {need}")
    try:
        return kind(**given)
    except DeviceError as error:
        raise InputError(str(error)) from error
    except (TypeError, ValueError, KeyError) as error:
        if not settings.options:
            raise
        raise InputError(f"master.options: {error}") from error


def _as_profiled(settings: DeviceSettings) -> DeviceSettings:
    """With whatever the device's profile must tell its driver. No port is opened."""
    if settings.driver != "haply-2diy" or not settings.port:
        return settings
    try:
        return with_geometry(settings, resolve(settings.port).unique_number)
    except DeviceError as error:
        raise InputError(str(error)) from error


def calibrated(device: Device, settings: DeviceSettings) -> Calibrated:
    path, profile, note = find_profile(with_geometry(settings, device.serial_number), device)
    onto = slave_axes(settings.axes or (profile.slave_axes if profile else "") or "xyz"[: device.axes])
    if len(onto) != device.axes:
        raise InputError(f"master.axes: this device has {device.axes}, but {settings.axes} names {len(onto)}")
    identity = {
        "serial_number": device.serial_number,
        "emulated": device.serial_number.startswith("EMULATOR") or is_virtual(settings.port or ""),
        "slave_axes": onto,
        "profile_file": path and str(path),
        "profile": profile and profile.model_dump(mode="json"),
        "profile_note": note,
    }
    return corrected(device, profile, onto, identity)


def corrected(device: Device, profile: Profile | None, onto: Any = "xyz", identity: Any = None) -> Calibrated:
    if profile is None:
        return Calibrated(device, [Axis()] * device.axes, onto, device.limits, identity or {})
    return Calibrated(
        device, [axis.correction() for axis in profile.axes], onto, profile.limits.of_hand(), identity or {}
    )
