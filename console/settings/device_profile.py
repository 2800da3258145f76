"""One device's calibration and limits, kept under its serial number."""

import os
import re
import shutil
import zlib
from contextlib import suppress
from datetime import datetime
from itertools import count
from math import copysign
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from console.core.errors import InputError
from console.core.fields import Document, Section, checked, setting, subsection
from console.core.folders import config_folder
from console.files.documents import read_document, write_document
from console.settings.device import DeviceSettings, HaplySettings, slave_axes
from drivers.base import VIRTUAL_LIMITS, Device, Limits
from drivers.calibrated import Axis
from drivers.simplefoc import SimpleFoc

_USUAL = Limits()
_FORCE_CONSTANTS = (0.2, 5.0)  # Beyond these, a slip of the pen is likelier than a true reading.
_HARMLESS_OPTIONS = {"letter", "downsample", "max_target", "buttons", "force_decimals"}  # To a calibration.
_GEOMETRY = ("counts", "home_deg")  # Of one 2DIY, which its board must be told before it measures anything.


class AxisProfile(Section):
    """The calibration of one of the device's axes."""

    zero_mm: float = setting(0.0, "Zero", "As the driver reports it.", -1e9, 1e9)
    scale: float = setting(1.0, "Scale", "True travel for the driver's. Its sign gives the direction.", -1e4, 1e4)
    force_constant: float = setting(1.0, "Force constant", "True force for the force asked, with its sign.")
    travel_mm: float | None = setting(None, "Travel", "From end to end.", 1, 10_000)

    @field_validator("scale")
    @classmethod
    def _not_zero(cls, scale: float) -> float:
        if abs(scale) < 1e-4:
            raise ValueError(f"{scale:g} is too near zero; check the driver's units")
        return scale

    @field_validator("force_constant")
    @classmethod
    def _credible(cls, constant: float) -> float:
        low, high = _FORCE_CONSTANTS
        if not low <= abs(constant) <= high:
            raise ValueError(
                f"{abs(constant):.3g} is outside {low:g} to {high:g}; check the reading, which is in newtons,"
                " or correct the driver's own force setting"
            )
        return constant

    def correction(self) -> Axis:
        """In the driver's form and units."""
        return Axis(self.zero_mm / 1000, self.scale, self.force_constant)


class ProfileLimits(Section):
    force_n: float = setting(
        _USUAL.force_n,
        "Force",
        "The most that it is ever asked for. The console's force gain rises and falls with it.",
        0,
        VIRTUAL_LIMITS.force_n,
    )
    stiffness_n_m: float = setting(
        _USUAL.stiffness_n_m, "Stiffness", "Keep well under what the wall test and the fit find.", 1, 10_000
    )
    force_rate_n_s: float = setting(_USUAL.force_rate_n_s, "Force rate", "", 1, VIRTUAL_LIMITS.force_rate_n_s)
    wall_sweep_n_m: float = setting(
        _USUAL.stiffness_n_m, "Wall sweep, up to", "For the bench's wall test alone.", 20, 20_000
    )

    def of_hand(self) -> Limits:
        return Limits(self.force_n, self.stiffness_n_m, self.force_rate_n_s)


class Profile(Document):
    # Version 1 has the same keys, but a SimpleFOC's force constant may have been measured through clipping.
    version: int = setting(2, "Format version", "", 1, hidden=True)
    driver: str
    serial_number: str = ""
    usb_serial_number: str = ""
    baud: int | None = Field(default=None, ge=1, le=12_000_000)
    saved: str = ""
    options: dict[str, Any] = Field(default_factory=dict)  # The driver's, with which it was calibrated.
    axes: Annotated[tuple[AxisProfile, ...], Field(min_length=1, max_length=3)]
    slave_axes: str = setting("", "Slave axes", "One for each of the device's, such as z or x,-z. Empty: x, y, z.")
    limits: ProfileLimits = subsection(ProfileLimits, "Limits on the hand")

    @model_validator(mode="after")
    def _maps_each_axis(self) -> Self:
        names = slave_axes(self.slave_axes)
        if names and len(names) != len(self.axes):
            raise ValueError(f"slave_axes: the device has {len(self.axes)}, but this names {len(names)}")
        return self

    def weakest_constant(self) -> float:
        """Under 1, the driver is asked for more force than the hand should get."""
        return min(abs(axis.force_constant) for axis in self.axes)


class FoundProfile(NamedTuple):
    path: Path | None = None
    profile: Profile | None = None
    note: str = ""  # For the user, if a part of it is not used.


def profile_folder() -> Path:
    """The user's own profiles. Only one in here may raise a limit."""
    return Path(os.environ.get("FARHAND_PROFILES") or config_folder() / "profiles")


def profile_path(driver: str, serial_number: str) -> Path:
    """The checksum keeps apart numbers that differ only in case, or in what a file name cannot hold."""
    name = re.sub(r"[^A-Za-z0-9-]+", "_", f"{driver}_{serial_number}")[:60]
    return profile_folder() / f"{name}_{zlib.crc32(serial_number.encode(errors='replace')):08x}.toml"


def _limits_not_allowed(profile: Profile, path: Path) -> list[str]:
    """A scenario can name any file, and bring it along. So only the user's own folder may raise a limit."""
    if path.parent.resolve() == profile_folder().resolve():
        return []
    raised = [f"{name} to {value:g}" for name, value in profile.limits if value > getattr(ProfileLimits(), name)]
    weakest = profile.weakest_constant()
    if weakest < 1:
        raised.append(f"the force sent, by a force constant of {weakest:g}")
    return raised


def _stored(settings: DeviceSettings, serial_number: str) -> tuple[Path, Profile] | None:
    path = settings.profile or profile_path(settings.driver, serial_number)
    if not settings.profile and not (serial_number and path.exists()):
        return None
    return path, read_document(Profile, path)


def with_geometry(settings: DeviceSettings, serial_number: str) -> DeviceSettings:
    """A 2DIY's settings, with the encoder counts and home angles that they leave unset taken from its profile."""
    if settings.driver != "haply-2diy":
        return settings
    with suppress(InputError):  # `find_profile` says what is wrong with the file.
        _, profile = _stored(settings, serial_number) or (None, None)
        unit = (settings.driver, serial_number, settings.haply.model)
        if profile and (profile.driver, profile.serial_number, profile.options.get("model")) == unit:
            kept = {name: profile.options.get(name) for name in _GEOMETRY}
            return settings.model_copy(update={"haply": checked(HaplySettings, kept | settings.driver_options())})
    return settings


def find_profile(settings: DeviceSettings, device: Device) -> FoundProfile:
    """A profile that does not fit is an error, since running without it would change the forces unnoticed."""
    stored = _stored(settings, device.serial_number)
    if not stored:
        return FoundProfile()
    path, profile = stored
    options = settings.driver_options()
    if (profile.driver, profile.serial_number) != (settings.driver, device.serial_number):
        raise InputError(f"{path}: this is the profile of another device, {profile.driver} {profile.serial_number}")
    if len(profile.axes) != device.axes:
        raise InputError(f"{path}: it is for {len(profile.axes)} axes, not {device.axes}; calibrate again")
    for name in sorted((profile.options.keys() | options.keys()) - _HARMLESS_OPTIONS):
        then = profile.options.get(name)
        now = options.get(name)
        if then != now:
            raise InputError(f"{path}: calibrated with {name} = {then}, not {now}; set that back, or calibrate again")
    note = ""
    clipped = profile.version == 1 and isinstance(device, SimpleFoc) and device.amps_by_voltage
    if clipped and profile.weakest_constant() < 1:
        note = (
            f"An earlier Farhand clipped this sketch's force, so its force constant of {profile.weakest_constant():g}"
            " could now give too much. Force is as on an uncalibrated device until you measure it again on the bench."
        )
        profile = _without_force_calibration(profile)
    if raised := _limits_not_allowed(profile, path):
        raise InputError(
            f"{path}: it raises {', '.join(raised)}, which only a profile in {profile_folder()} may do;"
            " if that is safe for this device, copy it there and name the copy in master.profile,"
            " or else take that out"
        )
    return FoundProfile(path, profile, note)


def _without_force_calibration(profile: Profile) -> Profile:
    """It keeps its positions, its directions and any lowered limits, and sends no more force than no profile would."""
    axes = [axis.model_copy(update={"force_constant": copysign(1.0, axis.force_constant)}) for axis in profile.axes]
    limits = {name: min(value, getattr(ProfileLimits(), name)) for name, value in profile.limits}
    return profile.model_copy(update={"axes": tuple(axes), "limits": ProfileLimits(**limits)})


def profile_of_port(usb_serial_number: str) -> Profile | None:
    """For filling in a form before anything is sent to the port."""
    if not usb_serial_number:
        return None
    for path in sorted(profile_folder().glob("*.toml")):
        with suppress(InputError):
            profile = read_document(Profile, path)
            if profile.usb_serial_number == usb_serial_number:
                return profile
    return None


def save_profile(profile: Profile, path: Path | None = None) -> Path:
    """Any profile that it replaces is kept in `earlier` beside it. One that raises limits goes to the user's folder."""
    now = datetime.now().astimezone()
    stamp = f"{now:%Y-%m-%d_%H-%M-%S}"
    if path is None or _limits_not_allowed(profile, path):
        path = profile_path(profile.driver, profile.serial_number or f"unnumbered {stamp}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            earlier = path.parent / "earlier"
            earlier.mkdir(exist_ok=True)
            copies = (earlier / f"{path.stem}_{stamp}_{n}.toml" for n in count(1))
            shutil.copy(path, next(copy for copy in copies if not copy.exists()))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    write_document(profile.model_copy(update={"saved": now.isoformat(timespec="seconds")}), path)
    return path
