"""The computer's serial ports and their USB identity. Nothing here opens one."""

import os
import re
import shlex
import sys
from typing import NamedTuple

from drivers.base import DeviceError

USB_PREFIX = "usb:"
LOCK_STEP = "lock step"  # The port of an emulator in virtual time.
_ODRIVE = "1209:0d32"
_SHARED_NUMBERS = ("12345", "A50285BI")
_FTDI = "0403:"
_PSEUDO_TERMINAL = re.compile(r"/dev/(pts/|ttys)\d+")  # On Linux, and on macOS.


class PortInfo(NamedTuple):
    """A port, and what USB says of the device on it."""

    port: str
    usb_id: str  # Vendor and product, or empty.
    serial_number: str
    product: str

    @property
    def unique_number(self) -> str:
        """Cheap adapters all carry one number, such as 0001. A profile must not follow that to another device."""
        return "" if len(set(self.serial_number)) < 3 or self.serial_number in _SHARED_NUMBERS else self.serial_number

    @property
    def likely_driver(self) -> str:
        """Most devices use a board's or an adapter's identity, which says nothing of their protocol."""
        return "odrive" if self.usb_id == _ODRIVE else ""

    @property
    def advice(self) -> str:
        """What to put right before using it, if anything."""
        if sys.platform != "win32" and not os.access(self.port, os.R_OK | os.W_OK):
            return permission_advice(self.port)
        if sys.platform != "linux" and self.usb_id.startswith(_FTDI):
            return "an FTDI adapter holds replies for 16 ms; set its driver's latency timer to 1 ms"
        return ""


def listed() -> list[PortInfo]:
    """The computer's serial ports, by name."""
    from serial.tools import list_ports

    return sorted(
        PortInfo(
            port.device,
            "" if port.vid is None else f"{port.vid:04x}:{port.pid:04x}",
            printable(port.serial_number or ""),
            printable(" ".join(filter(None, (port.manufacturer, port.product)))),
        )
        for port in list_ports.comports()
    )


def port_names() -> list[str]:
    return [each.port for each in listed()]


def resolve(name: str) -> PortInfo:
    """`usb:SERIAL` follows a device to whichever port it gets when it is plugged in again."""
    ports = listed()
    if not name.startswith(USB_PREFIX):
        names = (name, os.path.realpath(name))
        return next((each for each in ports if each.port in names), PortInfo(name, "", "", ""))
    found = [each for each in ports if each.serial_number and each.serial_number == name.removeprefix(USB_PREFIX)]
    if len(found) > 1:
        raise DeviceError(f"{name}: {' and '.join(each.port for each in found)} share that number; name one of them")
    if not found:
        raise DeviceError(f"{name}: no USB device has that serial number; is it plugged in?")
    return found[0]


def permission_advice(port: str) -> str:
    """How to get access to a port that refuses it."""
    if sys.platform != "linux":
        return "permission denied"
    import grp

    try:
        group = grp.getgrgid(os.stat(port).st_gid).gr_name
    except (OSError, KeyError):
        group = "root"
    if group == "root":
        return "permission denied; a udev rule must give the port to a group of yours, such as dialout"
    return f"permission denied; run `sudo usermod -aG {shlex.quote(group)} $USER`, then log in again"


def printable(text: str) -> str:
    """A device's text must not steer a terminal."""
    return "".join(character if character.isprintable() else "?" for character in text).strip()


def is_virtual(port: str) -> bool:
    """Whether it is a kind of port that emulators use."""
    return port == LOCK_STEP or port.startswith("socket://") or bool(_PSEUDO_TERMINAL.fullmatch(os.path.realpath(port)))
