import os
import shutil
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from console.core.errors import InputError
from console.engine.simulate import simulate
from console.workflows.review.bookmarks import Bookmark, change_bookmark, read_bookmarks
from console.workflows.review.catalogue import Filter, catalogue
from tests.support import replaying, scenario


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    simulate(scenario("duration_s=0.05"), path := tmp_path_factory.mktemp("short") / "t.mcap")
    return path


def test_subfolders_are_listed_and_filtered_and_a_damaged_file_says_why(tmp_path, short):
    hand = replaying(tmp_path, (0, 0, 0, 0), (0.25, 0, 0.01, 0))
    (tmp_path / "p1/day 2").mkdir(parents=True)
    simulate(scenario(*hand, "task.name=free", "link.both=loss 5%"), tmp_path / "p1/day 2/Été.MCAP")
    shutil.copy(short, tmp_path / "old.mcap")
    os.utime(tmp_path / "old.mcap", (0, datetime(2020, 3, 4, 23, 59).timestamp()))
    change_bookmark(tmp_path / "old.mcap", None, Bookmark(t_s=0, text="Wobble"))
    (tmp_path / "cut.mcap").write_bytes(short.read_bytes()[:-50])
    (tmp_path / "junk.mcap").write_text("hello")
    entries = catalogue(tmp_path)
    by_name = {entry.name: entry for entry in entries}
    assert by_name["junk.mcap"].notes == "⚠ not an MCAP recording"
    assert "cut short" in by_name["cut.mcap"].notes
    replayed = by_name["p1/day 2/Été.MCAP"]
    assert (replayed.link, replayed.duration_s, replayed.notes) == ("400 ms round trip, 5% loss", 0.249, "open-loop")

    def found(**wanted):
        return sorted(entry.name for entry in Filter(**wanted).apply(entries))

    for wanted in ({"task": "free"}, {"driver": "replay"}, {"simulated": False}, {"link": replayed.link}):
        assert found(**wanted) == found(text="ÉTÉ p1") == [replayed.name]
    assert found(simulated=True) == ["cut.mcap", "old.mcap"]
    assert found(text="wobble") == found(days=(date(2020, 3, 4),) * 2) == [entries[-1].name] == ["old.mcap"]
    shutil.copy(short, tmp_path / "cut.mcap")
    assert {entry.name: entry.notes for entry in set(catalogue(tmp_path)) - set(entries)} == {
        "cut.mcap": "simulated operator"
    }


@given(st.floats(0, 0.999), st.binary(max_size=9), st.booleans())
def test_no_damage_breaks_the_list(short, share, damage, cut):
    data, folder = short.read_bytes(), short.parent / "damaged"
    at = int(share * len(data))
    folder.mkdir(exist_ok=True)
    (folder / "t.mcap").write_bytes(data[:at] + damage + (b"" if cut else data[at + len(damage) :]))
    (entry,) = catalogue(folder)
    assert entry.name == "t.mcap"
    assert entry.duration_s is None or not cut


def test_bookmarks_are_kept_beside_the_recording_and_a_newer_file_is_spared(tmp_path):
    path, one, two = tmp_path / "a.b.mcap", Bookmark(t_s=2, text="Größe ✓"), Bookmark(t_s=1)
    change_bookmark(path, None, one)
    change_bookmark(path, None, two)
    assert read_bookmarks(path) == [two, one]
    change_bookmark(path, two, None)
    assert read_bookmarks(path) == [one]
    (beside,) = tmp_path.iterdir()
    assert beside.name == "a.b.bookmarks.json"
    beside.write_text('{"version": 2}')
    with pytest.raises(InputError, match="newer Farhand"):
        change_bookmark(path, None, two)
    assert beside.read_text() == '{"version": 2}'
