from itertools import chain, repeat
from math import pi, sin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from console.workflows.bench.preview import preview
from drivers import DeviceError
from drivers.line_format import parse
from drivers.lines import Lines
from drivers.streamed import LineSplitter
from tests.drivers.wires import Posed, Transcript, Wire, connect, exchange

BANNER = ["\x00\xf8Hapkit v2.1 ready", "Press 1 for a spring", "Press 2 for a damper", "3: wall", ""]


def sketch(line, baud=1_000_000, **options):
    """It prints its banner, then whatever the test adds to `port.next`, and otherwise this line."""
    port, lines = Wire(Transcript()), chain(BANNER, repeat(line))
    port.baud, port.next = baud, []
    port.emulator.receive = lambda t_s, data: b"" if data else f"{(port.next or [next(lines)]).pop()}\r\n".encode()
    device = Lines(port, **options)
    exchange(device, 15)
    return device, port


@pytest.mark.parametrize(
    ("line", "options", "position_m"),
    [
        ("-0.01234", {}, [-0.01234]),
        ("0.012,1.50", {}, [0.012]),
        ("xh\t0.012\tforce\t-1.00\t", {"fields": ["xh"]}, [0.012]),
        ("X: 12.5 Y: -3.0 Z: 7", {"fields": ["z", "x", "y"], "units": "mm"}, [0.007, 0.0125, -0.003]),
        ("Prm 0.0120 0.30 -2.00 1", {"fields": [1]}, [0.012]),
        ("pos1=12mm;pos2=5mm", {"fields": ["pos2", "pos1"], "units": "mm"}, [0.005, 0.012]),
        ("X12Y-5", {"fields": ["Y"], "units": "cm"}, [-0.05]),
        ('{"t": 9, "angle": 9e1}', {"fields": ["angle"], "units": "deg", "radius_mm": 10}, [0.005 * pi]),
        ("x (mm): 4 speed: nan", {"fields": ["x"], "units": "mm"}, [0.004]),
    ],
)
def test_sketches_as_people_write_them(line, options, position_m):
    device, port = sketch(line, **options)
    assert exchange(device, 3, (1.0, 0.0, 0.0), True).position_m[: device.axes] == pytest.approx(position_m)
    device.close()
    assert (port.sent, device.limits.force_n) == (b"", 0)


@pytest.mark.parametrize(
    "bad",
    [
        "x nan y 2",
        "x ovf y 2",
        "x -inf y 2",
        "x 1e999 y 2",
        "x 1.",
        ".5 y 2",
        "x 1.5 y 2x 1.5 y 2",
        "Ok",
        *BANNER[:4],
        "x 1.5 y 2" + " " * 300,
    ],
)
def test_banners_partial_lines_and_non_numbers_are_skipped_and_counted(bad):
    device, port = sketch("x 1.5 y 2", units="mm")
    port.next.append(bad)
    assert (exchange(device), port.traffic.counts["skipped"]) == (None, 1)
    assert exchange(device).position_m == (0.0015, 0, 0)


def test_the_force_command_is_only_text_and_never_outruns_the_baud_rate():
    command = {"force_command": "F{x} {x.__class__}", "force_per_newton": 1000, "force_decimals": 0}
    device, port = sketch("0.01 5", 9600, buttons=2, **command)
    port.sent = b""
    assert exchange(device, 1000, (-0.5, 0.0, 0.0), True).buttons == 5
    assert set(port.sent.splitlines()) == {b"F-500 {x.__class__}"}
    assert 600 < len(port.sent) < 960
    device.close()
    assert port.sent.endswith(b"\nF0 {x.__class__}\n")


@pytest.mark.parametrize("driver", ["lines", "simplefoc"])
@pytest.mark.parametrize("chunk_bytes", [64, 1024, 10**6])
def test_the_backlog_of_a_stalled_link_never_looks_live(driver, chunk_bytes):
    device, port = connect(driver, hand := Posed(), ticks=50)
    port.held, queued = True, bytearray()
    for tick in range(1, 501):
        hand.position_m = (tick * 6e-5, 0.0, 0.0)
        assert exchange(device) is None

    def in_chunks(data):
        queued.extend(data)
        chunk, queued[:chunk_bytes] = bytes(queued[:chunk_bytes]), b""
        return chunk

    port.held, port.spoil = False, in_chunks
    samples = [exchange(device) for _ in range(250)]
    assert all(samples[-20:])
    assert min(sample.position_m[0] for sample in samples if sample) == pytest.approx(0.03, abs=1e-5)


@pytest.mark.parametrize(("every_ticks", "lines"), [(100, 1), (41, 3), (16, 16), (1, 5)])
def test_a_sketch_that_is_slow_fast_or_bunched_is_no_backlog(every_ticks, lines):
    device, port = sketch("0.01")
    port.emulator.receive = lambda t_s, data: b"0.01\n" * lines * (port.steps % every_ticks == 0)
    port.held = True
    exchange(device, 100)
    port.held = False
    exchange(device, 300)
    assert sum(exchange(device) is not None for _ in range(5 * every_ticks)) == 5


def test_a_missing_field_and_wrong_units_are_named():
    with pytest.raises(DeviceError, match=r"fields angle \(it sent .*x 1\.5"):
        Lines(Wire(Transcript(*[(None, b"x 1.5\n")] * 9)), fields=["angle"])
    with pytest.raises(DeviceError, match="position of 512 m is unlikely"):
        sketch("512")
    with pytest.raises(DeviceError, match=r"has \{z\}, but only 1"):
        sketch("0.1", force_command="F{z}")


def test_the_preview_follows_the_settings():
    heard = b"5\r\nx: 12.50\ty: 3\r\nOk\r\nx: 1"
    text = preview(heard, {"fields": "y, 1", "units": "cm", "force_command": "F{x}"})
    assert all(part in text for part in ("1 or x = 12.5", "x = 30.000 mm,  y = 125.000 mm", "F1.000"))
    assert "lacks the chosen fields" in preview(heard, {"fields": "z"})
    assert "force_command" in preview(heard, {"force_command": "F"})


labels = st.sampled_from(["", "x: ", "pos=", "Angle_2 : ", "v\t"])


@given(
    st.lists(st.tuples(labels, st.floats(-1e6, 1e6)), max_size=6),
    st.sampled_from([" ", "\t", ",", ", ", ";", "|"]),
    st.integers(0, 6),
)
def test_printed_numbers_are_read_back(pairs, separator, decimals):
    line = parse(separator.join(f"{label}{value:.{decimals}f}" for label, value in pairs))
    assert line.numbers == [float(f"{value:.{decimals}f}") for _, value in pairs]
    assert line.labels == [label.strip(":= \t") for label, _ in pairs]


@given(st.binary(max_size=900), st.integers(1, 300))
def test_any_bytes_split_alike_however_they_are_cut_and_parse(data, step):
    splitter = LineSplitter()
    lines = [line for i in range(0, len(data), step) for line in splitter.feed(data[i : i + step])]
    assert lines == LineSplitter().feed(data)
    assert all(len(line.labels) == len(line.numbers) for line in map(parse, lines))


def test_a_typeset_minus_keeps_its_sign():
    assert parse("x: −0.5").pick(["x"]) == [-0.5]


def swung(reading, every_ticks=5, **options):
    """The positions read while a sketch prints `reading` of a swing from -1 to 1 and back."""
    device, port = sketch(reading(0.0), **options)

    def printed(t_s, data):
        swing = sin(2 * pi * (port.steps - start) / 1000)
        return f"{reading(swing)}\n".encode() * (port.steps % every_ticks == 0)

    start, port.emulator.receive = port.steps, printed
    return [sample.position_m[0] for _ in range(2000) if (sample := exchange(device))]


@pytest.mark.parametrize("every_ticks", [1, 5, 20])
@pytest.mark.parametrize(
    ("reading", "options", "span_mm"),
    [
        (lambda swing: f"{(20 * swing + 3) % 360:.2f}", {"units": "deg"}, 13.96),
        (lambda swing: f"{(20 * swing + 3) % 360 - 180:.2f}", {"units": "deg"}, 13.96),
        (lambda swing: f"{(swing / 2 + 0.1) % (2 * pi):.4f}", {"units": "rad"}, 20),
        (lambda swing: f"{(1.2 * swing) % 1:.5f}", {"units": "turns", "radius_mm": 5}, 75.4),
        (lambda swing: f"{700 * swing:.1f}", {"units": "deg", "radius_mm": 2}, 48.87),  # It counts its own turns.
        (lambda swing: round(200 * swing + 50) % 4096, {"units": "counts"}, 4),
        (lambda swing: (round(200 * swing) - 50) % 65536 - 32768, {"units": "counts"}, 4),
        (lambda swing: round(200 * swing + 50) % 2400, {"units": "counts", "wrap": 2400}, 4),
        (lambda swing: round(9000 * swing), {"units": "counts"}, 180),
    ],
)
def test_a_reading_that_wraps_gives_the_true_swing(reading, options, span_mm, every_ticks):
    positions_m = swung(reading, every_ticks, **options)
    assert 1000 * (max(positions_m) - min(positions_m)) == pytest.approx(span_mm, rel=0.02)


@pytest.mark.parametrize("every_ticks", [1, 5, 20])
def test_any_other_lasting_jump_is_a_fault_and_never_motion(every_ticks):
    with pytest.raises(DeviceError, match=r"jumped from \d\d? to 2\d\d\d counts; .* master.lines.wrap"):
        swung(lambda swing: round(200 * swing + 50) % 2400, every_ticks, units="counts")


@pytest.mark.parametrize("bad_lines", [1, 2, 3, 8])
def test_damaged_lines_add_no_turn_and_are_no_fault(bad_lines):
    device, port = sketch("355.0", units="deg")
    for line in ["170.0"] * bad_lines + ["355.0"] * 5:
        port.next.append(line)
        sample = exchange(device)
        assert sample is None or sample.position_m[0] == pytest.approx(0.02 * 355 * pi / 180)
    assert sample
