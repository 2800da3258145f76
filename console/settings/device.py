"""A physical device: its port, its profile, and what its driver must be told."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

import drivers
from console.core.fields import Section, one_of, setting, subsection
from drivers.ports import port_names

_Field = Annotated[int, Field(ge=1, le=64)] | Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]
_Degrees = Annotated[float, Field(ge=-360, le=360)]
_Counts = Annotated[float, Field(ge=100, le=1e6)]
_OWN_SETTINGS = {"lines": "lines", "haply-2diy": "haply", "simplefoc": "simplefoc", "odrive": "odrive"}
_BUILT_IN = ("serial", "inverse3", *_OWN_SETTINGS)


def hardware_names() -> list[str]:
    """Found without importing any driver. Ours comes first."""
    return ["serial", *(name for name in drivers.names() if name not in ("serial", "simulated", "pointer", "replay"))]


_HARDWARE = ("driver", *hardware_names())
_PLUG_IN = tuple(name for name in _HARDWARE if name not in _BUILT_IN)


def _radius() -> Any:
    return setting(20.0, "Radius", "From the axle to the fingers. It turns angles into travel.", 1, 1000)


def _field(word: Any) -> Any:
    return int(word) if isinstance(word, str) and word.strip().isdecimal() else word


class LinesSettings(Section):
    fields: Annotated[tuple[_Field, ...], Field(min_length=1, max_length=3)] = setting(
        (1,), "Fields", "One for each axis: a label, or a number's place in the line, counted from 1."
    )
    units: Literal["m", "cm", "mm", "um", "rad", "deg", "turns", "counts"] = setting(
        "m", "Units", "A count is taken as 0.01 mm until the device is calibrated."
    )
    radius_mm: float = setting(
        20.0, "Radius", "From the axle to the fingers.", 1, 1000, when=("units", "rad", "deg", "turns")
    )
    wrap: float | None = setting(
        None,
        "Wraps after",
        "The span of a reading that wraps round, such as 2400 counts. Unset: a turn, or a binary counter's. 0: never.",
        0,
        2**32,
    )
    buttons: _Field | None = setting(None, "Buttons field", "Its bits are clutch, grip and enable.")
    force_command: str = setting(
        "",
        "Force command",
        "Such as F{x}. {x}, {y} and {z} are the forces on the first, second and third field. Empty: none is sent.",
    )
    force_per_newton: float = setting(1.0, "Sent for 1 N", "1000 for millinewtons.", 1e-6, 1e6)
    force_decimals: int = setting(3, "Decimals sent", "", 0, 6)

    @field_validator("fields", mode="before")
    @classmethod
    def _as_typed(cls, value: Any) -> Any:
        words = str(value).replace(",", " ").split() if isinstance(value, str | int) else value
        return list(map(_field, words)) if isinstance(words, list) else words

    @field_validator("force_command")
    @classmethod
    def _one_line(cls, text: str) -> str:
        if text and not (text.isascii() and len(text) <= 60 and re.fullmatch(r"[^\r\n]*\{[xyz]\}[^\r\n]*", text)):
            raise ValueError("write one line of up to 60 ASCII characters, with {x}, {y} or {z} where a force goes")
        return text


class HaplySettings(Section):
    model: Literal["v3", "v2", "dev-kit"] = setting("v3", "Model", "v3 is plastic, and v2 has a metal plate.")
    home_deg: tuple[_Degrees, _Degrees] | None = setting(
        None, "Home angles", "Of joints 1 and 2. Unset: the profile's, or else the model's."
    )
    counts: tuple[_Counts, _Counts] | None = setting(
        None,
        "Encoder counts",
        "For a turn: one number, or one for each joint. Unset: the profile's, or else the model's.",
    )
    reverse_motors: bool = setting(False, "Reverse motors", "For a unit whose force comes out backwards.")

    @field_validator("home_deg", "counts", mode="before")
    @classmethod
    def _for_each_joint(cls, value: Any, info: ValidationInfo) -> Any:
        if value is None or value == []:  # As an emptied field gives.
            return None
        values = re.split(r"[,\s]+", value.strip()) if isinstance(value, str) else value
        values = list(values) if isinstance(values, list | tuple) else [values]
        return values * 2 if len(values) == 1 and info.field_name == "counts" else values


class SimpleFocSettings(Section):
    letter: str = setting("M", "Command letter", "The sketch binds it to the motor.")
    radius_mm: float = _radius()
    torque_type: Literal["voltage", "dc_current", "foc_current"] = setting("voltage", "Torque control")
    torque_per_target_nm: float | None = setting(None, "Torque for 1 V or A", "Unset: no force.", 1e-5, 10)
    max_target: float = setting(2.0, "Largest V or A", "The sketch's own limit is never raised.", 0.001, 50)
    downsample: int = setting(10, "Loops for each line", "At least. More are taken if the baud rate needs it.", 1, 1000)

    @field_validator("letter")
    @classmethod
    def _one_letter(cls, letter: str) -> str:
        if not re.fullmatch("[A-Za-z]", letter):
            raise ValueError(f"give one letter, not {letter!r:.20}")
        return letter


class OdriveSettings(Section):
    axis: int = setting(0, "Motor", "The board's axis.", 0, 1)
    radius_mm: float = _radius()


class DeviceSettings(Section):
    driver: str = setting("serial", "Driver", "", choices=hardware_names, first=True)
    port: str | None = setting(
        None, "Port", "Such as /dev/ttyACM0, COM3 or usb:SERIAL.", when=_HARDWARE, choices=port_names, typed=True
    )
    baud: int | None = setting(
        None, "Baud rate", "Unset: 1000000 for serial, and 115200 for the others.", 2400, 12_000_000, when=_HARDWARE
    )
    axes: str = setting(
        "", "Slave axes", "One for each of the device's, such as z or x,-z. Empty: the profile's.", when=_HARDWARE
    )
    profile: Path | None = setting(
        None, "Profile", "Unset: found by the device's serial number.", when=_HARDWARE, files="*.toml"
    )
    lines: LinesSettings = subsection(LinesSettings, "Line format", when=("driver", "lines"))
    haply: HaplySettings = subsection(HaplySettings, "Linkage", when=("driver", "haply-2diy"))
    simplefoc: SimpleFocSettings = subsection(SimpleFocSettings, "Sketch and knob", when=("driver", "simplefoc"))
    odrive: OdriveSettings = subsection(OdriveSettings, "Motor and knob", when=("driver", "odrive"))
    options: dict[str, float | int | bool | str] = setting(
        {}, "Options", "For a plug-in driver, such as limit_n = 1.5, side = 'left'.", when=_PLUG_IN
    )

    @field_validator("driver")
    @classmethod
    def _known(cls, name: str) -> str:
        return one_of("driver", name, drivers.names())

    @field_validator("axes", mode="before")
    @classmethod
    def _axes(cls, value: Any) -> str:
        return ",".join(slave_axes(value))

    @field_validator("options")
    @classmethod
    def _for_plug_ins(cls, options: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        """Options have no ranges, so they would get round the checks on a built-in driver's own keys."""
        driver = info.data.get("driver")
        if options and driver in _BUILT_IN:
            keys = ["port", "baud"]
            if own := _OWN_SETTINGS.get(driver):
                keys += [f"{own}.{key}" for key in dict(info.data.get(own, {}))]
            raise ValueError(
                f"these are for plug-in drivers; {driver} takes {', '.join(f'master.{key}' for key in keys)}"
            )
        return options

    def driver_options(self) -> dict[str, Any]:
        """The keyword arguments for the driver's constructor."""
        own = _OWN_SETTINGS.get(self.driver)
        return getattr(self, own).model_dump(mode="json", exclude_none=True) if own else dict(self.options)


def with_options(driver: str, options: dict[str, Any]) -> dict[str, Any]:
    """The settings that give a driver these options."""
    return {"driver": driver, _OWN_SETTINGS.get(driver, "options"): options}


def slave_axes(value: Any) -> list[str]:
    """Names such as ["x", "-z"], from a list or from text such as "x, -z"."""
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    text = re.sub(r"[\s,+]", "", text.lower().replace("−", "-"))
    names = re.findall("-?[xyz]", text)
    if "".join(names) != text or len({name[-1] for name in names}) < len(names):
        raise ValueError(f"name each of x, y and z at most once, with a minus to reverse it, not {value!r:.40}")
    return names
