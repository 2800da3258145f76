"""A serial port that never keeps the loop waiting, and whose failures all become DeviceError."""

import errno
import os
import re
from contextlib import suppress

import serial

from drivers.base import DeviceError

# pyserial's other URL handlers reach the network, write files or import code, and ports come from data files.
_EMULATOR_URL = re.compile(r"socket://127\.0\.0\.1:\d+")
_WRITE_TIMEOUT_S = 0.001  # Zero makes pyserial spin for ever on a full buffer.
_ADVICE = {
    errno.ENOENT: "there is no such port; is the device plugged in?",
    errno.EACCES: "permission denied; on Linux, join the port's group (often dialout) and log in again",
    errno.EBUSY: "another program has it open",
    errno.EAGAIN: "another program has it open",
}


def port_names() -> list[str]:
    """Found without opening any."""
    from serial.tools import list_ports

    return sorted(port.device for port in list_ports.comports())


class Port:
    def __init__(self, name: str, baud: int) -> None:
        self.name = name
        if "://" in name and not _EMULATOR_URL.fullmatch(name):
            raise DeviceError(f"{name}: a port is a device name, or socket://127.0.0.1:N for an emulator")
        try:
            self._serial = serial.serial_for_url(
                name, baudrate=baud, timeout=0, write_timeout=_WRITE_TIMEOUT_S, exclusive=True
            )
        except (OSError, ValueError) as error:
            cause = _ADVICE.get(getattr(error, "errno", 0), error)
            raise DeviceError(f"cannot open {name}: {cause}") from error
        self._descriptor: int | None = getattr(self._serial, "fd", None)  # POSIX only, and non-blocking.
        # FTDI adapters otherwise hold replies for 16 ms. Only Linux has the call, and many ports refuse it.
        with suppress(AttributeError, NotImplementedError, ValueError):
            self._serial.set_low_latency_mode(True)

    def read(self) -> bytes:
        try:
            return self._serial.read(4096) if self._serial.in_waiting else b""
        except OSError as error:
            raise DeviceError(f"{self.name} was disconnected") from error

    def write(self, data: bytes) -> bool:
        """False if the output buffer is full. Part of the data may have gone even so."""
        try:
            # pyserial polls after each write, and on Linux a poll can wait milliseconds for a kernel worker.
            if self._descriptor is not None:
                return os.write(self._descriptor, data) == len(data)
            self._serial.write(data)
        except (serial.SerialTimeoutException, BlockingIOError):
            return False
        except OSError as error:
            raise DeviceError(f"{self.name} was disconnected") from error
        return True

    def close(self) -> None:
        self._descriptor = None
        with suppress(OSError):
            self._serial.close()
