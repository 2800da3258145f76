"""Ports for an emulator to sit behind: a pseudo-terminal on Linux, or else a loopback socket.

Windows has no pseudo-terminals, and those of macOS refuse our baud rate.
"""

import os
import select
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress

POLL_S = 0.005
_UNREAD_BYTES = 512
_CHUNK_BYTES = 4096


class PseudoTerminal:
    def __init__(self) -> None:
        import tty

        # Holding the host's end open too lets hosts come and go.
        self._device, self._host = os.openpty()
        tty.setraw(self._host)
        os.set_blocking(self._device, False)
        self.name = os.ttyname(self._host)

    def read(self, timeout_s: float) -> bytes:
        readable, _, _ = select.select([self._device], [], [], timeout_s)
        return os.read(self._device, _CHUNK_BYTES) if readable else b""

    def write(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # A UART drops what the host does not read.
            os.write(self._device, data)

    def heard(self) -> bool:
        """False once what was sent is piling up, with no host to read it."""
        import fcntl
        import termios

        return int.from_bytes(fcntl.ioctl(self._host, termios.FIONREAD, bytes(4)), sys.byteorder) < _UNREAD_BYTES

    def close(self) -> None:
        os.close(self._device)
        os.close(self._host)


class LoopbackSocket:
    def __init__(self) -> None:
        self._server = socket.create_server(("127.0.0.1", 0))
        self._host: socket.socket | None = None
        self.name = f"socket://127.0.0.1:{self._server.getsockname()[1]}"

    def read(self, timeout_s: float) -> bytes:
        readable, _, _ = select.select([self._host or self._server], [], [], timeout_s)
        if not readable:
            return b""
        if self._host is None:
            self._host = self._server.accept()[0]
            self._host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._host.setblocking(False)
            return b""
        with suppress(ConnectionError):
            if data := self._host.recv(_CHUNK_BYTES):
                return data
        self._host.close()
        self._host = None
        return b""

    def write(self, data: bytes) -> None:
        if self._host is not None:
            with suppress(BlockingIOError, ConnectionError):
                self._host.send(data)

    def heard(self) -> bool:
        return self._host is not None

    def close(self) -> None:
        if self._host is not None:
            self._host.close()
        self._server.close()


VirtualPort = PseudoTerminal | LoopbackSocket


def open_port(tcp: bool = False) -> VirtualPort:
    """A pseudo-terminal on Linux, unless `tcp` asks for a socket."""
    return LoopbackSocket() if tcp or sys.platform != "linux" else PseudoTerminal()


def serve(
    port: VirtualPort, receive: Callable[[float, bytes], bytes], running: Callable[[], bool], poll_s: float = POLL_S
) -> None:
    """Passes the host's bytes to an emulator's `receive`, and its answers back, for as long as `running`."""
    start_s = time.perf_counter()
    while running():
        data = port.read(poll_s)
        if reply := receive(time.perf_counter() - start_s, data):
            port.write(reply)
