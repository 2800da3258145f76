from math import pi, sqrt

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivers import DeviceError
from drivers.base import Sample
from drivers.emulators.simplefoc import SimpleFocEmulator
from drivers.simplefoc import SimpleFoc
from tests.drivers.wires import Posed, Transcript, Wire, exchange

NEWTONS = 1.5  # For a volt or an amp: 0.03 N m at 20 mm.


def board(hand=None, **sketch):
    port = Wire(SimpleFocEmulator(hand or Posed(), **sketch))
    port.baud = sketch.get("baud") or port.baud
    return port


def connect(port, **options):
    return SimpleFoc(port, torque_per_target_nm=0.03, **options)


def test_its_bytes_are_the_commanders():
    line = "0.0000\t-1.5000"
    steps = [("@3", "@machine"), ("?", "?M:motor"), ("ME0", "ME0"), ("MC0", "MCtorque"), ("MT0", "MTvolt")]
    steps += [("M0", "M0.000"), ("#4", "#4"), ("MT3", "MTvolt"), ("MT0", "MTvolt"), ("MM#4", "MM4")]
    steps += [("MMS0000011", "MMS0000011"), ("MMD10", "MMD10"), (None, line), (None, line), (None, line)]
    steps += [*[("MLU", "MLU12.0000")] * 2, *[("MLC", "MLC2.0000")] * 2, *[("MR", "MR0")] * 2]
    steps += [("MLU1.5000", "MLU1.5000")]
    script = [(sent and f"{sent}\n".encode(), f"{reply}\r\n".encode()) for sent, reply in steps]
    port = Wire(Transcript(*script, (b"@0\n", b"")))
    device = SimpleFoc(port, torque_per_target_nm=0.02, max_target=1.5)
    assert (port.emulator.script, device.limits.force_n) == ([], 1.5)
    assert device.firmware == "SimpleFOC 2.3, targets in volts"
    port.sent, port.emulator.receive = b"", lambda t_s, data: b"" if data else f"{line}\r\n".encode()
    assert exchange(device, 15).position_m[0] == pytest.approx(-0.03)
    exchange(device, 1, (-0.25, 0.0, 0.0), True)
    exchange(device, 1, (9.0, 0.0, 0.0), True)
    device.close()
    assert port.sent.endswith(b"M0\nMC0\nM0\nME1\nM-0.2500\nM1.5000\nM0\nME0\nMLU12.0000\n")


def test_it_gets_no_force_without_its_torque_scale_or_torque_mode():
    port = board()
    device, emulator = SimpleFoc(port), port.emulator
    exchange(device, 20, (1.0, 0.0, 0.0), True)
    assert (device.limits.force_n, emulator.values["ME"], emulator.values["M"]) == (0, 0, 0)
    with pytest.raises(DeviceError, match="binds M, but not the letter T"):
        SimpleFoc(port, letter="T")
    bare_target = {b"@3\n": b"@machine\r\n", b"?\n": b"?M:target\r\n", b"": b""}
    emulator.receive = lambda t_s, data: bare_target.get(data, b"M0.000\r\n")
    with pytest.raises(DeviceError, match=r"command\.motor"):
        SimpleFoc(port)


@settings(max_examples=40)
@given(st.sampled_from([57_600, 115_200, 250_000]), st.floats(2e-5, 1e-3), st.floats(-0.1, 0.1), st.integers(0, 30))
def test_no_piece_of_a_monitor_line_is_taken_for_the_limit(baud, loop_s, position_m, before_ms):
    port = board(Posed((position_m, 0.0, 0.0)), baud=baud, loop_s=loop_s)
    port.emulator.values["MMD"] = 1
    for _ in range(before_ms):
        port.wait()
    device = connect(port)
    assert (device.max_force_n, port.emulator.values["MLU"]) == (2 * NEWTONS, 2)


def test_a_garbled_limit_is_not_believed():
    port, spoilt = board(), iter([b"MLU92.0000", b"MLU1.0000"])
    port.spoil = lambda data: data.replace(b"MLU12.0000", next(spoilt, b"MLU12.0000")) if b"MLU12" in data else data
    (device := connect(port)).close()
    assert (device.max_force_n, port.emulator.values["MLU"]) == (2 * NEWTONS, 12)


@pytest.mark.parametrize(("torque_type", "name", "own"), [("voltage", "MLU", 12), ("foc_current", "MLC", 2)])
def test_the_sketch_gets_its_limit_back(torque_type, name, own):
    port = board()
    for max_target in (0.5, 1.5, 50):  # A limit that was left behind would hold the next one down.
        device = connect(port, torque_type=torque_type, max_target=max_target)
        assert device.max_force_n == min(max_target, own) * NEWTONS
        assert port.emulator.values[name] == min(max_target, own)
        device.close()
        assert port.emulator.values[name] == own


def test_the_limit_is_given_back_when_the_handshake_fails_after_lowering_it():
    port = board()
    port.spoil = lambda data: data.replace(b"MLU2.0000", b"")
    with pytest.raises(DeviceError, match="did not take a lower limit"):
        connect(port)
    assert port.emulator.values["MLU"] == 12


@pytest.mark.parametrize(
    ("library", "torque_type", "resistance_ohm", "largest", "unit"),
    [
        ("2.3", "voltage", 0, 3, "volts"),
        ("2.3", "voltage", 10, 1.2, "amps"),  # All that 12 V drives through it.
        ("2.3", "voltage", 0.5, 2, "amps"),  # The sketch's current limit.
        ("2.4", "voltage", 10, 3, "volts"),
        ("2.3", "foc_current", 10, 1.2, "amps"),
        ("2.4", "dc_current", 0, 2, "amps"),
    ],
)
def test_the_board_gives_every_force_that_the_driver_offers(library, torque_type, resistance_ohm, largest, unit):
    port = board(library=library, resistance_ohm=resistance_ohm)
    device = connect(port, torque_type=torque_type, max_target=3)
    assert device.max_force_n == pytest.approx(largest * NEWTONS)
    assert device.firmware == f"SimpleFOC {library}, targets in {unit}"
    for force_n in (device.max_force_n, -0.5 * device.max_force_n):
        exchange(device, 15, (force_n, 0.0, 0.0), True)
        assert port.emulator.force_n[0] == pytest.approx(force_n, abs=1e-3)


def test_the_lowered_limit_leaves_room_for_the_back_emf():
    hand = Posed()
    hand.read = lambda t_s: Sample((0.0, 0.0, 0.0), (1.0, 0.0, 0.0))
    device = connect(port := board(hand, library="2.3", resistance_ohm=2, kv_rpm_v=100), max_target=1)
    exchange(device, 15, (NEWTONS, 0.0, 0.0), True)
    assert port.emulator.force_n[0] == pytest.approx(NEWTONS)
    assert port.emulator.values["MLU"] == pytest.approx(2 + 75 * 30 / pi / 100 / sqrt(3), abs=1e-4)


@pytest.mark.parametrize("loop_s", [2e-5, 1e-4])
def test_monitor_lines_never_fill_the_link(loop_s):
    hand = Posed()
    device = connect(port := board(hand, baud=115_200, loop_s=loop_s))
    hand.read = lambda t_s: Sample((-0.3, 0.0, 0.0), (-0.5, 0.0, 0.0))  # The lines are now at their longest.
    exchange(device, 700)
    samples = 0
    for _ in range(500):
        samples += bool(exchange(device))
        assert not port.emulator.uart.full
    assert samples > 150  # Over 300 a second.


def test_a_link_with_room_keeps_the_rate_that_was_asked():
    connect(port := board(baud=1_000_000))
    assert port.emulator.values["MMD"] == 10


@pytest.mark.parametrize("chars", [("M", "\t", "M"), (">", ",", ""), ("", " ", ";"), ("7", "\t", "")])
def test_a_sketchs_own_start_separator_and_end_characters_are_read(chars):
    device = connect(port := board(Posed((-0.0123, 0.0, 0.0)), monitor_chars=chars))
    assert exchange(device, 20).position_m[0] == pytest.approx(-0.0123)
    assert not any(port.traffic.counts.values())


def test_a_separator_that_could_be_a_sign_is_named():
    with pytest.raises(DeviceError, match="separator and an end character that are no part of a number"):
        connect(board(monitor_chars=("", "-", "")))
