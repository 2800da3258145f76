from math import pi

import pytest

from drivers import DeviceError
from drivers.base import ZERO, ForceCut, Sample
from drivers.emulators.odrive import OdriveEmulator
from drivers.odrive import SPEED_LIMITER, Odrive, framed
from tests.drivers.wires import Posed, Transcript, Wire, exchange

TURN_M = 2 * pi * 0.02


class Turning(Posed):
    turns_s = 0.0

    def read(self, t_s):
        return Sample(ZERO, (self.turns_s * TURN_M, 0.0, 0.0))


def reply(*lines):
    return framed(*lines).replace(b"\n", b"\r\n")


def test_its_bytes_are_the_manuals():
    assert framed("f 0", "c 0 0.010") == b"f 0*118\nc 0 0.010*124\n"

    def read(name, value):
        return framed(f"r axis0.{name}"), reply(value)

    def written(name, value, kept):
        return framed(f"w axis0.{name} {value}", f"r axis0.{name}"), reply(kept)

    limiter, feedback = "controller.config.enable_torque_mode_vel_limit", reply("0.250000 0.000000")
    port = Wire(
        Transcript(
            (framed("i"), reply("Hardware version: 3.6-56V", "Firmware version: 0.5.6", "Serial number: 2087")),
            (framed("w axis0.requested_state 1", "r axis0.current_state"), reply("1")),
            (framed("c 0 0"), b""),
            read(limiter, "1"),
            read("motor.config.current_lim", "10.000000"),
            read("motor.config.torque_constant", "0.040000"),
            read("motor.config.torque_lim", "inf"),
            read("controller.config.vel_limit", "2.000000"),
            read("controller.config.vel_limit_tolerance", "1.200000"),
            written("controller.config.input_mode", 1, "1"),
            written("controller.config.control_mode", 1, "1"),
            written("config.watchdog_timeout", 0.05, "0.050000"),
            (framed("u 0"), b""),
            written("config.enable_watchdog", 1, "1"),
            written(limiter, 0, "0"),
            (framed("c 0 0.000000", "f 0"), feedback),
            (framed("c 0 0.010000", "sc", "w axis0.requested_state 8", "f 0"), feedback),
            (framed("w axis0.requested_state 1", "c 0 0", f"w axis0.{limiter} 1"), b""),
        )
    )
    device = Odrive(port)
    exchange(device)
    assert exchange(device, 1, (0.5, 0.0, 0.0), True).position_m[0] == pytest.approx(0.02 * pi / 2)
    device.close()
    assert (device.serial_number, device.max_force_n, port.emulator.script) == ("2087", 20, [])
    assert b"se" not in port.sent  # Were the bytes before it lost, that would erase the configuration.


@pytest.mark.parametrize("from_source", [False, True])
@pytest.mark.parametrize("firmware", ["0.5.1", "0.5.2", "0.5.3", "0.5.4", "0.5.5", "0.5.6"])
def test_only_firmware_that_works_is_accepted_whatever_it_calls_itself(firmware, from_source):
    port = Wire(emulator := OdriveEmulator(Posed(), firmware, from_source))
    if firmware >= "0.5.4":
        exchange(Odrive(port), 60, (0.5, 0.0, 0.0), True)
        assert emulator.force_n[0] == pytest.approx(0.5)
        return
    settings = dict(emulator.values)
    with pytest.raises(DeviceError, match=r"0\.5\.4 to 0\.5\.6") as refusal:
        Odrive(port)
    assert from_source or f"its firmware is {firmware}" in str(refusal.value)
    assert emulator.values["config.enable_watchdog"] == settings["config.enable_watchdog"]


@pytest.mark.parametrize("firmware", ["0.4.12", "0.6.10"])
def test_firmware_with_other_units_or_names_is_refused(firmware):
    with pytest.raises(DeviceError, match=f"firmware is {firmware}"):
        Odrive(Wire(OdriveEmulator(Posed(), firmware)))


def test_the_speed_limiter_adds_no_force_and_is_given_back():
    device = Odrive(Wire(emulator := OdriveEmulator(hand := Turning(), vel_limit_turns_s=2)))
    hand.turns_s = 2.39
    exchange(device, 3, (0.5, 0.0, 0.0), True)
    assert emulator.force_n[0] == pytest.approx(0.5)
    emulator.values[SPEED_LIMITER] = 1
    exchange(device, 3, (0.5, 0.0, 0.0), True)
    assert emulator.force_n[0] == pytest.approx(-3.25)  # 0.39 turns/s at 1/6 N m for each, and 20 mm.
    emulator.values[SPEED_LIMITER] = 0
    device.close()
    assert (emulator.values[SPEED_LIMITER], emulator.force_n) == (1, ZERO)


def test_a_limiter_that_was_off_stays_off():
    emulator = OdriveEmulator(Posed())
    emulator.values[SPEED_LIMITER] = 0
    Odrive(Wire(emulator)).close()
    assert emulator.values[SPEED_LIMITER] == 0


def test_the_boards_overspeed_error_still_cuts_the_force_and_is_named():
    device = Odrive(Wire(emulator := OdriveEmulator(hand := Turning(), vel_limit_turns_s=2)))
    exchange(device, 60, (0.5, 0.0, 0.0), True)
    hand.turns_s = 2.41
    with pytest.raises(ForceCut, match=r"a speed over 0\.3 m/s \(its vel_limit\)"):
        exchange(device, 20, (0.5, 0.0, 0.0), True)
    assert emulator.force_n == ZERO


def test_a_write_that_times_out_does_not_clear_a_trip():
    device = Odrive(port := Wire(emulator := OdriveEmulator(Posed())))
    exchange(device, 3, (0.5, 0.0, 0.0), True)
    port.room, port.times_out = 0, True
    exchange(device, 60, (0.5, 0.0, 0.0), True)
    port.room = 10**9
    with pytest.raises(ForceCut, match="watchdog"):
        exchange(device, 40, (0.5, 0.0, 0.0), True)
    assert emulator.force_n == ZERO


@pytest.mark.parametrize(("name", "value"), [("current_lim", 0.6), ("torque_lim", 0.024)])
def test_it_offers_no_more_force_than_the_board_would_give(name, value):
    emulator = OdriveEmulator(Posed())
    emulator.values[f"motor.config.{name}"] = value
    device = Odrive(Wire(emulator))
    exchange(device, 3, (2.0, 0.0, 0.0), True)
    assert (device.limits.force_n, emulator.force_n[0]) == pytest.approx((1.2, 1.2))
