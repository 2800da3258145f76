import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet
from scipy.io import loadmat

from console.engine.simulate import simulate
from console.errors import InputError
from console.signals import vector
from console.trials.export import export
from console.trials.metrics import metrics
from console.trials.recording import Recording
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
        ticks = [message.decoded_message for message in reader.iter_decoded_messages(["/tick"])]
        events = [message.decoded_message for message in reader.iter_decoded_messages(["/event"])]
    assert len(ticks) == 2000
    assert [getattr(ticks[1234], name) for name in rows.dtype.names] == list(rows[1234].item())
    assert (events[-1].kind, events[-1].text) == ("end", "finished")


def test_it_is_never_overwritten(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        simulate(scenario(), path)
    assert path.read_bytes() == before


@given(st.floats(0, 0.9999), st.booleans())
def test_a_file_cut_or_damaged_anywhere_opens_up_to_there(path, share, damage):
    data, cut, whole = path.read_bytes(), path.with_name("cut.mcap"), Recording(path).read()
    at = int(share * len(data))
    cut.write_bytes(data[:at] + (b"\xff" * 9 + data[at + 9 :] if damage else b""))
    try:
        recording = Recording(cut)
    except InputError:
        assert share < 1 / 8 + 0.05  # Within the first block.
        return
    rows = recording.read()
    assert_array_equal(rows, whole[: len(rows)])
    assert len(rows) >= 2000 * share - 350
    assert not recording.complete or (damage and len(rows) == 2000)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".mat"])
def test_export(path, tmp_path, suffix):
    target, rows = tmp_path / f"out{suffix}", Recording(path).read()
    export(path, target)
    readers = {
        ".csv": lambda: np.genfromtxt(target, delimiter=",", names=True),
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


@pytest.mark.parametrize("suffix", [".mcap", ".csv"])
def test_a_recording_and_its_export_replay_the_same_hand(path, tmp_path, suffix):
    export(path, tmp_path / "t.csv")
    again = simulated(
        "master.driver=replay", f"master.file={path if suffix == '.mcap' else tmp_path / 't.csv'}", "duration_s=2"
    )
    assert_allclose(vector(again, "master_*_m"), vector(Recording(path).read(), "master_*_m"), atol=1e-6)
