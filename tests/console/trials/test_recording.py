import json
import os
import struct
import sys
import time
from subprocess import PIPE, Popen

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet
from scipy.io import loadmat

from console.core.errors import InputError
from console.engine.simulate import simulate
from console.files.motion_settings import MotionSettings
from console.protocol.signals import vector
from console.trials.export import export
from console.trials.hand_motion import read_motion
from console.trials.metrics import metrics
from console.trials.recording import Recording, glance
from tests.support import replaying, scenario, simulated

SETTINGS = ("duration_s=2", "link.both=loss 10%")
CONTRACT = "t_s ghost_for_s command_age_s feedback_age_s clutch grip state late_s compute_s skipped".split() + [  # noqa: SIM905
    f"{name}_{axis}_{unit}"
    for names, unit in (("master slave seen ghost hand", "m"), ("contact felt device sensed", "n"))
    for name in names.split()
    for axis in "xyz"
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "t.mcap"
    simulate(scenario(*SETTINGS), path)
    return path


def test_it_holds_what_ran(path):
    recording, rows = Recording(path), simulated(*SETTINGS)
    stored = recording.read()
    for name in rows.dtype.names:
        assert_array_equal(stored[name], rows[name])
    assert recording.complete
    assert recording.header["scenario"] == scenario(*SETTINGS, "task.axes=xyz").model_dump(mode="json")


def test_the_mcap_projects_own_reader_and_decoder_agree(path):
    rows = Recording(path).read()
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        ticks = list(reader.iter_messages(["/tick"]))
        schema, _, message = ticks[1234]
        tick = DecoderFactory().decoder_for("cdr", schema)(message.data)
        events = [message.decoded_message for message in reader.iter_decoded_messages(["/event"])]
    assert len(ticks) == 2000
    assert [getattr(tick, name) for name in rows.dtype.names] == list(rows[1234].item())
    assert (events[-1].kind, events[-1].text) == ("end", "finished")


def test_it_is_never_overwritten(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        simulate(scenario(), path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("damage", [False, True])
def test_a_file_cut_or_damaged_anywhere_keeps_all_that_is_whole(path, tmp_path, damage):
    data, cut, whole = path.read_bytes(), tmp_path / "cut.mcap", Recording(path).read()
    for share in np.linspace(0, 0.9999, 30):
        at = int(share * len(data))
        cut.write_bytes(data[:at] + (b"\xff" * 9 + data[at + 9 :] if damage else b""))
        try:
            recording = Recording(cut)
        except InputError:
            assert share < 1 / 8 + 0.05  # Within the first block.
            continue
        rows = recording.read()
        assert rows.tobytes() == whole[np.isin(whole["t_s"], rows["t_s"])].tobytes()
        assert len(rows) >= (1750 if damage else 2000 * share - 350)
        assert not recording.complete or (damage and len(rows) == 2000)
        assert bool(recording.flaws()) != recording.complete
        assert damage or recording.flaws() == ["The file was cut short, and is read up to the cut."]


@pytest.mark.parametrize(("chunks", "gaps_s"), [([0], [(0, 0.25)]), ([2, 3, 5], [(0.499, 1), (1.249, 1.5)])])
def test_reading_goes_on_past_damaged_chunks_and_reports_the_gaps(path, tmp_path, chunks, gaps_s):
    data, recording = bytearray(path.read_bytes()), Recording(path)
    for at in np.array([recording.offset for _ in recording.blocks()])[chunks]:
        data[at + 3 : at + 900] = bytes(897)
    (bad := tmp_path / "bad.mcap").write_bytes(data)
    damaged = Recording(bad)
    assert len(damaged.read(["t_s"])) == 2000 - 250 * len(chunks)
    assert_allclose(damaged.gaps_s, gaps_s)
    assert [event.kind for event in damaged.events].count("dropped") == len(gaps_s)
    assert damaged.events[-1].kind == "end"
    (flaw,) = export(bad, tmp_path / "out.csv")
    assert f"{gaps_s[-1][0]:.3f} to {gaps_s[-1][1]:.3f} s" in flaw
    assert (metrics(bad)["complete"], metrics(bad)["flaws"]) == (False, [flaw])
    assert read_motion(MotionSettings(file=bad)).notes == (flaw,)


def test_a_chunk_that_passes_for_another_record_is_not_skipped_unseen(path, tmp_path):
    data, recording = bytearray(path.read_bytes()), Recording(path)
    at = [recording.offset for _ in recording.blocks()][1]
    index_at = at + 9 + struct.unpack_from("<Q", data, at + 1)[0]
    for place, opcode in [*((at, code) for code in range(17) if code != data[at]), (index_at, 4), (index_at, 15)]:
        (tmp_path / "bad.mcap").write_bytes(data[:place] + bytes([opcode]) + data[place + 1 :])
        damaged = Recording(tmp_path / "bad.mcap")
        t_s = damaged.read(["t_s"])["t_s"]
        assert (damaged.complete, t_s[-1]) == (False, pytest.approx(1.999)), opcode
        assert len(t_s) == 2000 - 250 * len(damaged.gaps_s)


def test_a_changed_digit_in_the_header_is_noticed_and_a_newer_format_named(path, tmp_path, monkeypatch):
    (bad := tmp_path / "bad.mcap").write_bytes(path.read_bytes().replace(b'trip_ms": 400', b'trip_ms": 500'))
    for reader in (Recording, glance):
        with pytest.raises(InputError, match="damaged"):
            reader(bad)
    monkeypatch.setattr("console.trials.format.FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="format 1 is from a newer Farhand"):
        Recording(path)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".mat"])
def test_export(path, tmp_path, suffix):
    target, rows = tmp_path / f"out{suffix}", Recording(path).read()
    export(path, target)
    readers = {
        ".csv": lambda: np.loadtxt(
            target, [(n, float) for n in target.read_text().split()[0].split(",")], delimiter=",", skiprows=1
        ),
        ".parquet": lambda: parquet.read_table(target),
        ".mat": lambda: loadmat(target, squeeze_me=True),
    }
    table = readers[suffix]()
    for name in CONTRACT:
        assert_array_equal(np.array(table[name]).astype(rows.dtype[name]), rows[name])


def test_a_cancelled_export_leaves_the_old_file(path, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(ZeroDivisionError):
        export(path, tmp_path / "out.csv", lambda share: 1 / (share < 0.5))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_what_a_killed_export_left_goes_at_the_next(path, tmp_path):
    program = "import sys, pathlib\nfrom console.files.output import replacing\n"
    program += "with replacing(pathlib.Path(sys.argv[1])):\n print(flush=True)\n input()"
    with Popen([sys.executable, "-c", program, tmp_path / "a.csv"], stdin=PIPE, stdout=PIPE) as writer:
        writer.stdout.readline()
        export(path, tmp_path / "b.csv")
        assert len(list(tmp_path.glob(".a.csv*"))) == 1  # It is still being written.
        writer.kill()
    for name, age_s in ((".old.csv.77.part", 90_000), (".shared.csv.0123abcd-77.part", 60)):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time.time() - age_s,) * 2)
    export(path, tmp_path / "b.csv")
    assert sorted(file.name for file in tmp_path.iterdir()) == [".shared.csv.0123abcd-77.part", "b.csv"]


def test_metrics_of_a_steady_ramp(tmp_path):
    hand = replaying(tmp_path, (0, 0, 0, 0), (30, 0, 0.3, 0))
    simulate(scenario(*hand, "task.name=free", "link.both=loss 10%"), tmp_path / "t.mcap")
    figures = json.loads(json.dumps(metrics(tmp_path / "t.mcap"), allow_nan=False))
    # 10 mm/s for one delay, and for two.
    assert figures["tracking_error"]["same_time"]["rms_mm"] == pytest.approx(2, rel=0.03)
    assert figures["display_error"]["delayed_view"]["rms_mm"] == pytest.approx(4, rel=0.03)
    assert figures["force"]["contact"]["max_n"] == 0
    link = figures["link"]["feedback"]
    assert link["achieved"]["loss_percent"] == pytest.approx(link["requested"]["loss_percent"], rel=0.05)
    assert link["achieved"]["one_way_ms"] == pytest.approx(200)


@pytest.mark.parametrize("suffix", [".mcap", ".csv", ".parquet", ".mat"])
def test_a_recording_and_its_export_replay_the_same_hand(path, tmp_path, suffix):
    if suffix != ".mcap":
        export(path, tmp_path / f"t{suffix}")
    source, rows = path if suffix == ".mcap" else tmp_path / f"t{suffix}", Recording(path).read()
    if suffix in (".mcap", ".csv"):
        again = simulated("master.driver=replay", f"master.file={source}", "duration_s=2")
        assert_allclose(vector(again, "master_*_m"), vector(rows, "master_*_m"), atol=1e-6)
    assert_allclose(read_motion(MotionSettings(file=source)).position_m, vector(rows, "hand_*_m"), atol=1e-6)
