import threading
import time

import numpy as np
import pytest

from drivers import DeviceError, serial_device, wire
from drivers.emulator import Emulator
from drivers.replay import Motion, Replay
from drivers.serial_device import SerialDevice
from drivers.virtual_port import open_port, serve
from tests.support import wait_for


def ramp():
    return Replay(Motion(np.array([0.0, 10.0]), np.array([[0, 0, 0], [1.0, 2.0, 3.0]])))


class Wire:
    """A port whose far end is an emulator, in virtual time."""

    name = "wire"

    def __init__(self, emulator):
        self.emulator, self.t_s, self.waiting, self.held, self.sent = emulator, 0.0, b"", False, []

    def write(self, data):
        self.sent += wire.Decoder().feed(data)
        self.waiting += self.emulator.receive(self.t_s, data)
        return True

    def read(self):
        if self.held:
            return b""
        data, self.waiting = self.waiting, b""
        return data

    def close(self):
        pass


@pytest.fixture
def connect(monkeypatch):
    def connect(**options):
        port = Wire(options.pop("emulator", None) or Emulator(ramp(), **options))
        monkeypatch.setattr(serial_device, "Port", lambda name, baud: port)
        return SerialDevice("wire"), port

    return connect


def exchange(device, port, ticks, force_n=(0.0, 0.0, 0.0), armed=False):
    for _ in range(ticks):
        port.t_s += 0.001
        sample = device.read(port.t_s)
        device.write(port.t_s, force_n, armed)
    return sample


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_position_velocity_and_force_on_each_axis(connect, axes):
    device, port = connect(axes=axes, orientation=True)
    sample = exchange(device, port, 102, (0.5, 1.0, -1.0), True)
    mask = np.arange(3) < axes
    assert sample.position_m == pytest.approx(mask * [0.01, 0.02, 0.03])
    assert sample.velocity_m_s == pytest.approx(mask * [0.1, 0.2, 0.3], abs=1e-4)
    assert sample.orientation == (1, 0, 0, 0)
    assert port.emulator.force_n == pytest.approx(mask * [0.5, 1.0, -1.0])


def test_a_device_can_lower_its_limit_but_not_raise_it(connect):
    assert connect(max_force_n=50)[0].limits.force_n == 2
    assert connect(max_force_n=0.5)[0].limits.force_n == 0.5


def test_the_watchdog_cuts_force_and_stays_cut_until_force_is_switched_off(connect):
    device, port = connect()
    exchange(device, port, 5, (1.0, 0.0, 0.0), True)
    port.t_s += 0.051
    port.emulator.receive(port.t_s, b"")
    assert port.emulator.force_n == (0, 0, 0)
    with pytest.raises(DeviceError, match="watchdog"):
        exchange(device, port, 3, (1.0, 0.0, 0.0), True)
    assert port.emulator.force_n == (0, 0, 0)
    exchange(device, port, 2)
    exchange(device, port, 2, (1.0, 0.0, 0.0), True)
    assert port.emulator.force_n == (1, 0, 0)


def test_a_backlog_never_looks_live_and_never_delays_zero_force(connect):
    device, port = connect()
    port.held = True
    exchange(device, port, 25, (1.0, 0.0, 0.0), True)
    assert len(port.sent) < 10
    exchange(device, port, 1)
    assert port.emulator.force_n == (0, 0, 0)
    port.held = False
    assert device.read(port.t_s + 0.2) is None


def test_closing_sends_zero_force_last(connect):
    device, port = connect()
    exchange(device, port, 5, (1.0, 0.0, 0.0), True)
    device.close()
    assert port.sent[-1][1:] == (False, (0, 0, 0))


def test_a_device_with_no_watchdog_is_refused(connect):
    emulator = Emulator(ramp())
    emulator.info = emulator.info._replace(watchdog_ms=0)
    with pytest.raises(DeviceError, match="watchdog of 0 ms"):
        connect(emulator=emulator)


@pytest.mark.parametrize("tcp", [False, True])
def test_through_pyserial_and_an_unplug(tcp):
    port, running = open_port(tcp), [True]
    thread = threading.Thread(target=serve, args=(port, Emulator(ramp()).receive, lambda: running[0]))
    thread.start()
    try:
        device = SerialDevice(port.name)
        poke = lambda: device.write(time.monotonic(), (0.0, 0.0, 0.0), False)  # noqa: E731
        assert wait_for(lambda: (s := device.read(time.monotonic())) and s.position_m[2] > 0, each=poke)
    finally:
        running[0] = False
        thread.join()
        port.close()
    with pytest.raises(DeviceError, match="disconnected"):
        wait_for(lambda: device.read(0) and False, 5, each=poke)
    device.close()


def test_bad_ports_name_the_cause(tmp_path):
    with pytest.raises(DeviceError, match="no such port|cannot open"):  # noqa: RUF043
        SerialDevice(str(tmp_path / "ttyACM0"))
    with pytest.raises(DeviceError, match="a port is a device name"):
        SerialDevice(f"spy://loop?file={tmp_path}/log")
    assert not list(tmp_path.iterdir())
