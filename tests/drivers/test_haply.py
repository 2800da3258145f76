"""The Haply drivers' bytes, against vectors from Haply's clients."""

import struct
from math import pi

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers import DeviceError
from drivers.emulators.haply_2diy import Haply2diyEmulator
from drivers.haply_2diy import MODELS, Haply2diy
from drivers.inverse3 import Inverse3
from tests.drivers.wires import Posed, Transcript, Wire, connect, exchange

HEX = bytes.fromhex
SETUPS = {
    "v3": HEX("01 05 03 01 01 03 01 01 00 00  00 00 40 41 00 80 98 45  00 00 28 43 00 80 98 45"),
    "v2": HEX("01 05 03 00 01 03 00 01 00 00  00 00 74 c2 00 00 28 46  00 00 71 43 00 00 28 46"),
}
POLL = HEX("02 05") + bytes(8)


@pytest.mark.parametrize("model", SETUPS)
def test_haply_setup(model):
    port = Wire(Transcript((HEX("00 00"), b""), (SETUPS[model], b""), (POLL, b"\x05" + bytes(8)), (POLL, b"")))
    Haply2diy(port, **({} if model == "v3" else {"model": model})).close()
    assert port.emulator.script == []


def test_haply_torques_come_joint_2_first_and_keep_their_direction_when_clipped():
    answer = b"\x05" + struct.pack("<2f", 60, 120)
    port = Wire(Transcript((HEX("00 00"), b""), (SETUPS["v3"], b""), *[(POLL, answer)] * 3))
    device = Haply2diy(port)
    assert exchange(device, 2).position_m == pytest.approx((0.019, 0.132622, 0), abs=1e-6)
    port.emulator.receive = lambda t_s, data: answer * bool(data)
    published = struct.unpack("<2B2f", HEX("02 05 0b ba db 3c 47 54 09 be"))  # For 1 N and 2 N.
    for force_n, share in (((0.5, 1.0, 0.0), 0.5), ((1.0, 2.0, 0.0), 0.123 / 0.134111)):
        exchange(device, 1, force_n, True)
        expected = (2, 5, share * published[2], share * published[3])
        assert struct.unpack("<2B2f", port.sent[-10:]) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "angles_deg", "position_m", "torques_nm"),
    [
        ("v3", (168, 12), (0.019000, 0.035742), (-0.144122, 0.112982)),
        ("v3", (120, 60), (0.019000, 0.132622), (-0.134111, 0.026822)),
        ("v3", (100, 30), (0.063408, 0.117825), (-0.111449, 0.080118)),
        ("v2", (241, -61), (0.000000, 0.022133), (-0.020078, -0.002056)),
        ("v2", (100, 30), (0.058274, 0.124969), (-0.081027, 0.072606)),
        ("dev-kit", (180, 0), (0.010000, 0.036056), (-0.065023, 0.034977)),
    ],
)
def test_haply_kinematics(model, angles_deg, position_m, torques_nm):
    linkage = MODELS[model].linkage
    assert linkage.position_m(angles_deg) == pytest.approx(complex(*position_m), abs=1e-6)
    assert linkage.torques_nm(angles_deg, 1 + 2j) == pytest.approx(torques_nm, abs=1e-6)
    assert linkage.angles_deg(linkage.position_m(angles_deg)) == pytest.approx(angles_deg, abs=1e-6)


@given(st.sampled_from(list(MODELS)), st.floats(100, 150), st.floats(30, 80))
def test_haply_torque_does_the_forces_work(model, first_deg, second_deg):
    linkage, step_deg = MODELS[model].linkage, 1e-5
    torques_nm = linkage.torques_nm((first_deg, second_deg), 1 - 2j)
    for torque_nm, moved_deg in zip(
        torques_nm, ((first_deg + step_deg, second_deg), (first_deg, second_deg + step_deg)), strict=True
    ):
        travel_m = linkage.position_m(moved_deg) - linkage.position_m((first_deg, second_deg))
        assert torque_nm == pytest.approx((travel_m.real - 2 * travel_m.imag) / (step_deg * pi / 180), abs=1e-5)
    assert linkage.force_n((first_deg, second_deg), torques_nm) == pytest.approx(1 - 2j)


@pytest.mark.parametrize("model", MODELS)
def test_a_haply_is_homed_once_since_a_new_run_finds_its_handle_anywhere(model):
    device, port = connect("haply-2diy", model=model)
    position_m = exchange(device).position_m
    device.close()
    assert exchange(Haply2diy(port, model=model, homing=device.homing), 3).position_m == position_m
    assert port.sent.count(HEX("01 05 03")) == 1
    assert exchange(connect("haply-2diy", model=model)[0]).position_m == position_m  # After a loss of power.


def test_a_real_haply_is_homed_only_on_a_persons_word():
    def plugged_in():
        port = Wire(Haply2diyEmulator(Posed()))
        port.name = "COM9"  # Only a name: the emulator stays in lock step.
        return port

    def refused(port, **options):
        with pytest.raises(DeviceError, match="Park the handle at home"):
            Haply2diy(port, **options)
        return port.sent.count(HEX("01 05 03"))

    port = plugged_in()
    assert (refused(port), port.sent) == (0, b"")
    (first := Haply2diy(port, parked=True)).close()
    Haply2diy(port, homing=first.homing).close()  # A restart.
    assert refused(port) == refused(port, reverse_motors=True, homing=first.homing) == 1
    Haply2diy(port, parked=True, homing=first.homing).close()  # To put a wrong home right.
    assert port.sent.count(HEX("01 05 03")) == 2
    assert refused(plugged_in(), homing=first.homing) == 0  # After a loss of power.


def test_a_haply_is_set_up_again_whenever_its_settings_change():
    _, port = connect("haply-2diy", ticks=1)
    for reverse, force_n in ((True, -0.5), (False, 0.5)):
        device = Haply2diy(port, reverse_motors=reverse)
        exchange(device, 600)
        exchange(device, 3, (0.5, 0.0, 0.0), True)
        assert port.emulator.force_n[0] == pytest.approx(force_n, abs=0.01)
        device.close()


def test_a_haply_with_other_encoders_is_right_once_it_is_told_their_counts():
    counts = (5299.7, 5219.3)

    def error_m(**options):
        device = Haply2diy(Wire(emulator := Haply2diyEmulator(Posed((0.03, 0.01, 0.0)), counts=counts)), **options)
        x_m, y_m, _ = exchange(device, 600).position_m
        exchange(device, 3, (0.5, 0.0, 0.0), True)
        return abs(complex(x_m, y_m) - (0.049 + 0.114j)), emulator.force_n[:2], device.port.sent

    assert error_m()[0] > 0.005
    error, force_n, sent = error_m(counts=counts)
    assert error < 1e-4
    assert force_n == pytest.approx((0.5, 0.0), abs=0.002)
    assert struct.pack("<4f", 12, 5219.3, 168, 5299.7) in sent  # Joint 2 comes first.


def test_a_haply_whose_setup_was_cut_is_not_used():
    port = Wire(Haply2diyEmulator(Posed()))
    port.room, port.times_out = 20, True
    with pytest.raises(DeviceError, match="did not take its setup"):
        Haply2diy(port)


def test_a_haply_counts_the_ticks_on_which_it_gives_less_than_was_asked(monkeypatch):
    device, port = connect("haply-2diy")
    exchange(device, 5, (0.5, 0.0, 0.0), True)
    assert port.traffic.counts["clipped"] == 0
    exchange(device, 5, (5.0, 0.0, 0.0), True)
    assert (port.traffic.counts["clipped"], port.emulator.force_n[0] < 4) == (5, True)
    monkeypatch.setattr("drivers.pantograph._LEAST_SINE", 2.0)  # Every pose is now singular.
    exchange(device, 5, (0.5, 0.0, 0.0), True)
    exchange(device, 5)
    assert port.traffic.counts["clipped"] == 10


def test_inverse3():
    rest, state = HEX("2a") + bytes(12), HEX("2b") + struct.pack("<6f", 0.02, -0.125, 0.25, 0, 0, 0)
    port = Wire(
        Transcript(
            (HEX("0a"), HEX("0b 34 12 04 07 01") + bytes(16)),
            (rest, state),
            (HEX("2a 00 00 80 3f 00 00 00 40 00 00 00 bf"), state[:7]),
            (None, b""),
            (None, state[7:]),
            (rest, b""),
        )
    )
    device = Inverse3(port)
    exchange(device)
    assert exchange(device, 2, (1.0, 2.0, -0.5), True).position_m == pytest.approx((0.02, -0.125, 0.25))
    device.close()
    assert (device.serial_number, port.emulator.script) == ("1234", [])
