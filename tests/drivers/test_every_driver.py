"""One exam for all the drivers, each against its emulator."""

import os
import sys
from collections import deque
from itertools import count
from math import dist, inf, nan
from types import SimpleNamespace

import numpy as np
import pytest
import serial
from hypothesis import given, settings
from hypothesis import strategies as st
from serial.tools import list_ports
from serial.urlhandler import protocol_socket

import drivers
from drivers import DeviceError, ports
from drivers.base import ZERO
from drivers.emulators import EMULATORS
from drivers.port import SerialPort
from drivers.virtual_port import open_port
from tests.drivers.wires import Posed, Transcript, Wire, connect, damage, exchange, served
from tests.support import wait_for

every_driver = pytest.mark.parametrize("driver", EMULATORS)
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")
PUSH_N = (0.5, -0.25, 0.125)


@every_driver
def test_position_comes_in_and_force_goes_out(driver):
    device, port = connect(driver, hand := Posed())
    start_m, mask = np.array(exchange(device).position_m), np.arange(3) < device.axes
    assert port.emulator.force_n == (0, 0, 0)
    for tick in range(1, 101):
        hand.position_m = (0.0001 * tick, -0.0002 * tick, 0.0003 * tick)
        sample = exchange(device, 1, PUSH_N, True)
    assert sample.position_m - start_m == pytest.approx(mask * [0.01, -0.02, 0.03], abs=1.5e-4)
    assert sample.velocity_m_s == pytest.approx(mask * [0.1, -0.2, 0.3], abs=0.02)
    assert port.emulator.force_n == pytest.approx(mask * PUSH_N, abs=0.002)
    assert not any(port.traffic.counts.values())
    assert device.limits.force_n == 2


@every_driver
@pytest.mark.parametrize("end", ["disarm", "nan", "inf", "close", "close on a full buffer"])
def test_the_last_thing_sent_is_zero_force(driver, end):
    device, port = connect(driver)
    exchange(device, 5, PUSH_N, True)
    port.held = True  # No wait for an answer may delay it.
    exchange(device, 7, PUSH_N, True)
    assert any(port.emulator.force_n)
    if end.startswith("close"):
        port.room = 0 if "full" in end else port.room
        device.close()
    else:
        device.write(port.now_s(), {"disarm": PUSH_N, "nan": (nan, 0, 0), "inf": (inf, 0, 0)}[end], end != "disarm")
    assert not any(port.emulator.force_n)


@every_driver
def test_closing_ends_the_force_wherever_a_full_buffer_cut_a_message(driver):
    for room in count():
        device, port = connect(driver, hand := Posed(), ticks=15)
        exchange(device, 3, PUSH_N, True)
        assert any(port.emulator.force_n)
        port.room, forces_n = room, []
        hand.write = lambda t_s, force_n, armed, seen=forces_n: seen.append(force_n)
        device.write(port.now_s(), PUSH_N, True)
        device.close()
        assert not any(port.emulator.force_n), room
        assert np.abs(forces_n).max() < 1, room  # A 2DIY's stump can be one of its two torques alone.
        if port.room < room:  # Nothing was thrown away, so every byte of the force and of the zero has been the cut.
            break
    assert room > 10


@every_driver
def test_a_full_buffer_cuts_no_message_in_two_and_loses_no_stop(driver):
    device, port = connect(driver)
    exchange(device, 5, PUSH_N, True)
    port.room = 3
    exchange(device, 15, PUSH_N, True)
    exchange(device, 2)
    assert port.traffic.counts["blocked"]
    port.room = 10**9
    exchange(device, 1)
    assert not any(port.emulator.force_n)
    assert any(exchange(device) for _ in range(40))


@every_driver
@pytest.mark.parametrize("first_force", [True, False])
def test_a_write_that_timed_out_is_undone_however_much_of_it_went(driver, first_force):
    device, port = connect(driver, hand := Posed())
    forces_n = []
    hand.write = lambda t_s, force_n, armed: forces_n.append(force_n)
    for room in range(100):  # The longest message is an ODrive's arming.
        exchange(device, 3, ZERO, armed=not first_force)
        port.room, port.times_out = room, True
        exchange(device, 1, PUSH_N, True)
        port.room = 10**9
        device.write(port.now_s(), ZERO, not first_force)
        assert not any(port.emulator.force_n), room
        if first_force and driver in ("simplefoc", "odrive"):
            assert port.emulator.values.get("ME", 0) == 0 and port.emulator.values.get("current_state", 1) == 1
        assert exchange(device, 45), room
    assert 0.4 < np.abs(forces_n).max() < 1


def test_pyserials_timeout_is_not_taken_to_mean_that_nothing_went(monkeypatch):
    def late(self, data):
        whole_write(self, data)
        raise serial.SerialTimeoutException

    with served("inverse3", tcp=True) as (name, emulator):
        device = drivers.find("inverse3")(name)
        device.write(device.port.now_s(), ZERO, True)
        whole_write = protocol_socket.Serial.write
        with monkeypatch.context() as patch:
            patch.setattr(protocol_socket.Serial, "write", late)
            device.write(device.port.now_s() + 1, PUSH_N, True)
        wait_for(lambda: any(emulator.force_n), 5)
        device.write(device.port.now_s(), ZERO, True)
        wait_for(lambda: not any(emulator.force_n), 5)
        device.close()


@every_driver
def test_a_backlog_never_looks_live(driver):
    device, port = connect(driver, hand := Posed())
    start_m = exchange(device).position_m
    device.write(port.now_s(), PUSH_N, False)
    for _ in range(300):  # This computer stalls, and the hand moves on only at the end.
        port.wait()
    hand.position_m = (0.02, 0.0, 0.0)
    samples = [device.read(port.now_s())] + [exchange(device) for _ in range(50)]
    assert samples[0] is None
    assert samples[-1]
    assert all(sample.position_m[0] - start_m[0] > 0.019 for sample in samples if sample)


@pytest.mark.parametrize("driver", ["serial", "haply-2diy", "inverse3", "odrive"])
def test_answers_that_are_always_late_never_look_live(driver):
    device, port = connect(driver)
    line = deque([b""] * 100)
    port.spoil = lambda data: line.append(data) or line.popleft()
    assert not any(exchange(device) for _ in range(2000))
    assert port.traffic.counts["stale"] > 10


@every_driver
def test_one_percent_of_bytes_damaged_causes_no_implausible_jump(driver):
    device, port = connect(driver, Posed((0.0123, 0.0045, -0.0067)))
    true_m, random = exchange(device).position_m, np.random.default_rng(2)
    port.spoil = lambda data: damage(data, random)
    last_m, last_s, samples = true_m, port.now_s(), 0
    for _ in range(5000):
        if sample := exchange(device):
            assert dist(sample.position_m, last_m) <= 0.001 + 3 * (port.now_s() - last_s) + 1e-9
            assert driver not in ("serial", "odrive") or sample.position_m == true_m
            last_m, last_s, samples = sample.position_m, port.now_s(), samples + 1
    assert samples > 1500
    port.spoil = lambda data: data
    assert exchange(device, 50).position_m == true_m
    assert all(exchange(device) for _ in range(20))


@pytest.mark.parametrize("driver", ["lines", "haply-2diy", "inverse3", "simplefoc", "odrive"])
def test_a_jump_is_rejected_and_counted(driver):
    device, port = connect(driver, hand := Posed())
    before_m = exchange(device).position_m
    hand.position_m = (0.03, 0.0, 0.0)
    assert exchange(device) is None
    hand.position_m = (0.0, 0.0, 0.0)
    assert exchange(device)[:2] == (before_m, pytest.approx((0, 0, 0), abs=1e-6))
    assert port.traffic.counts["implausible"] == 1


@every_driver
@settings(max_examples=25)
@given(
    st.lists(st.binary(max_size=40) | st.text("0123456789.-*e \t\r\nxnaovf:", max_size=400).map(str.encode), max_size=8)
)
def test_any_bytes_at_all_give_no_wild_sample_and_it_recovers(driver, chunks):
    device, port = connect(driver, ticks=30)
    for chunk in chunks:
        port.spoil = lambda data, chunk=chunk: chunk
        sample = exchange(device)
        assert sample is None or dist(sample.position_m, (0, 0, 0)) < 0.3
    port.spoil = lambda data: data
    assert exchange(device, 80)


@every_driver
def test_a_port_with_something_else_on_it_is_named(driver):
    port = Wire(Transcript())
    port.emulator.receive = lambda t_s, data: b"Hello!\r\n" * (not data and port.steps % 20 == 0)
    with pytest.raises(DeviceError, match=r"no answer in .*Hello!.*check the firmware and baud"):
        drivers.find(driver)(port)


@pytest.mark.parametrize(("driver", "tcp"), [*((driver, False) for driver in EMULATORS), ("serial", True)])
def test_through_pyserial_and_an_unplug(driver, tcp):
    def polled():
        sample = device.read(device.port.now_s())
        device.write(device.port.now_s(), PUSH_N, False)
        return sample

    with served(driver, tcp=tcp) as (name, emulator):
        device = drivers.find(driver)(name, **emulator.driver_options)
        assert wait_for(polled)
    with pytest.raises(DeviceError, match="disconnected"):
        wait_for(lambda: polled() and False, 5)
    assert device.unplugged
    with pytest.raises(DeviceError, match="disconnected"):
        polled()
    device.close()


@linux
def test_a_device_that_stops_reading_never_holds_up_a_write():
    far = open_port()
    port = SerialPort(far.name, 115_200)
    assert not all(port.write(b"x" * 100) for _ in range(2000))
    assert port.traffic.counts["blocked"] == 1
    port.close()
    far.close()


@linux
def test_bad_ports_name_the_cause(tmp_path, monkeypatch):
    def cause(name):
        with pytest.raises(DeviceError) as caught:
            SerialPort(str(name), 115_200)
        return str(caught.value)

    assert "no such port" in cause(tmp_path / "ttyACM0")
    assert "a port is a device name" in cause(f"spy://loop?file={tmp_path}/log")
    assert "no USB device has that serial number" in cause("usb:none-such")
    assert not list(tmp_path.iterdir())
    (tmp_path / "notes").write_text("mine")
    assert "not a serial port" in cause(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"
    with served("serial") as (name, _):
        holder = SerialPort(name, 115_200)
        assert "another program has it open" in cause(name)
        holder.close()

    def refuse(*arguments):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        patch.setattr("grp.getgrgid", lambda gid: SimpleNamespace(gr_name="uucp"))
        assert "sudo usermod -aG uucp $USER" in cause(tmp_path / "notes")


def test_a_usb_serial_number_finds_the_port_wherever_it_is_now(monkeypatch):
    def plugged(name, number):
        return SimpleNamespace(
            device=name, vid=0x1209, pid=0x0D32, serial_number=number, manufacturer="A\x1b[2J", product=None
        )

    with served("haply-2diy") as (name, _):
        monkeypatch.setattr(list_ports, "comports", lambda: [plugged("COM9", "B2"), plugged(name, "A123")])
        device = drivers.find("haply-2diy")("usb:A123")
        assert (device.port.name, device.serial_number) == (name, "A123")
        device.close()
        monkeypatch.setattr(list_ports, "comports", lambda: [plugged("COM9", "B2"), plugged(name, "0001")])
        device = drivers.find("haply-2diy")("usb:0001")
        assert device.serial_number == ""
        device.close()
    assert ports.resolve("COM9") == ("COM9", "1209:0d32", "B2", "A?[2J")
    monkeypatch.setattr(list_ports, "comports", lambda: [plugged("COM8", "B2"), plugged("COM9", "B2")])
    with pytest.raises(DeviceError, match="COM8 and COM9 share"):
        ports.resolve("usb:B2")
