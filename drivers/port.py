"""A serial port that never keeps the loop waiting, and whose failures all become DeviceError."""

import errno
import os
import re
import select
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress

import serial

from drivers.base import DeviceError
from drivers.ports import permission_advice, resolve
from drivers.traffic import RECEIVED, SENT, Traffic

BITS_PER_BYTE = 10  # With the start and stop bits.
# pyserial's other URL handlers reach the network, write files or import code, and ports come from data files.
_EMULATOR_URL = re.compile(r"socket://127\.0\.0\.1:\d+")
_WRITE_TIMEOUT_S = 0.005  # For Windows and sockets. Zero makes pyserial spin for ever on a full buffer.
_POLL_S = 0.0001
_CHUNK_BYTES = 4096
_BUSY = "another program has it open; close any serial monitor, or the maker's own service"
_MISSING = "there is no such port; is the device plugged in?"


class Port(ABC):
    """What a driver needs of a port. It keeps the time, so that an emulator can run in virtual time."""

    def __init__(self, name: str, baud: int, usb_serial_number: str = "") -> None:
        self.name = name
        self.baud = baud
        self.usb_serial_number = usb_serial_number
        self.traffic = Traffic(self.now_s)
        self.unplugged = False
        self.cut = False  # A write has timed out, and nothing has gone whole since.
        self.padding = b""  # The driver's, which ends a message that was cut.
        self._unsent = b""

    def read(self) -> bytes:
        """Whatever has come, which may be nothing. It never waits."""
        data = self._read()
        if data and self.traffic.watched:
            self.traffic.note(RECEIVED, data)
        return data

    def write(self, data: bytes) -> bool:
        """False if the output buffer is full, or if it is `cut`. A message that was begun is ended before any other."""
        if self.cut:
            data = self.padding + data  # In one write, since the padded stump may be a force.
        try:
            count = self._write(data) if not self._unsent or self.flush() else 0
        except TimeoutError:
            count = 0
            self.cut = True
        if count:
            self._unsent = data[count:]
            self.cut = False
            if self.traffic.watched:
                self.traffic.note(SENT, data)
            return True
        self.traffic.fault("blocked", data)
        return False

    def flush(self) -> bool:
        """Whether the last message has been handed over whole."""
        if self._unsent:
            taken = self._write(self._unsent)
            self._unsent = self._unsent[taken:]
        return not self._unsent

    def discard_output(self) -> None:
        """Throws away all that has not been sent, which can cut a message at any byte."""
        self._unsent = b""

    @abstractmethod
    def now_s(self) -> float:
        """The port's clock, which may be virtual."""

    @abstractmethod
    def wait(self, timeout_s: float) -> None:
        """Until there may be something to read."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _read(self) -> bytes: ...

    @abstractmethod
    def _write(self, data: bytes) -> int:
        """How many bytes were taken. A port that cannot tell takes them all, or raises TimeoutError."""


class SerialPort(Port):
    """A real port, through pyserial. `name` is a device name, usb:SERIAL, or an emulator's loopback socket."""

    def __init__(self, name: str, baud: int) -> None:
        if "\0" in name or ("://" in name and not _EMULATOR_URL.fullmatch(name)):
            raise DeviceError(f"{name}: a port is a device name, usb:SERIAL, or socket://127.0.0.1:N for an emulator")
        found = resolve(name)
        super().__init__(found.port, baud, found.unique_number)
        try:
            self._serial = serial.serial_for_url(
                found.port, baudrate=baud, timeout=0, write_timeout=_WRITE_TIMEOUT_S, exclusive=True
            )
        except (OSError, ValueError) as error:
            raise DeviceError(f"cannot open {name}: {_cause(found.port, error)}") from error
        self._descriptor: int | None = getattr(self._serial, "fd", None)  # POSIX only, and non-blocking.
        self._readable = False
        # FTDI adapters otherwise hold replies for 16 ms. Only Linux has the call, and many ports refuse it.
        with suppress(AttributeError, NotImplementedError, ValueError):
            self._serial.set_low_latency_mode(True)

    def now_s(self) -> float:
        return time.perf_counter()

    def wait(self, timeout_s: float) -> None:
        if self._descriptor is None:
            time.sleep(min(timeout_s, _POLL_S))
        else:
            readable, _, _ = select.select([self._descriptor], [], [], timeout_s)
            self._readable = bool(readable)

    def discard_output(self) -> None:
        super().discard_output()
        with suppress(Exception):  # On POSIX it is termios.error, which is no OSError.
            self._serial.reset_output_buffer()

    def close(self) -> None:
        self._descriptor = None
        with suppress(OSError):
            self._serial.close()

    # pyserial polls around each read and write, and on Linux a poll can wait milliseconds for a kernel worker.

    def _read(self) -> bytes:
        try:
            if self.unplugged:
                raise OSError
            readable = self._readable
            self._readable = False
            if not (readable or self._serial.in_waiting):
                return b""
            if self._descriptor is None:
                return self._serial.read(_CHUNK_BYTES)
            return os.read(self._descriptor, _CHUNK_BYTES)  # Empty after an unplug, which the next call reports.
        except BlockingIOError:  # Another program took the bytes.
            return b""
        except OSError as error:
            raise self._lost() from error

    def _write(self, data: bytes) -> int:
        try:
            if self._descriptor is not None:
                return os.write(self._descriptor, data)
            if self._serial.write(data) != len(data):  # Windows has cancelled it.
                raise serial.SerialTimeoutException
            return len(data)
        except serial.SerialTimeoutException as error:
            raise TimeoutError from error
        except BlockingIOError:
            return 0
        except OSError as error:
            raise self._lost() from error

    def _lost(self) -> DeviceError:
        """Held open, the name would stay taken, and Linux would give the device a new one."""
        if not self.unplugged and self._descriptor is not None:
            self.close()
        self.unplugged = True
        return DeviceError(f"{self.name} was disconnected")


def _cause(port: str, error: Exception) -> str:
    number = getattr(error, "errno", None) or getattr(error.__context__, "errno", None)
    if number == errno.EACCES:
        return permission_advice(port)
    if number in (errno.EBUSY, errno.EAGAIN) or (sys.platform == "win32" and "PermissionError" in str(error)):
        return _BUSY
    if number in (errno.ENOENT, errno.ECONNREFUSED) or "FileNotFoundError" in str(error):
        return _MISSING
    return "it is not a serial port" if "Could not configure port" in str(error) else str(error)
