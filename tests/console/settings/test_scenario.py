from math import inf, nan
from typing import get_args

import pytest

from console.core.errors import InputError
from console.core.fields import Section, checked
from console.settings.model import Scenario
from console.settings.scenario import load, save
from resources import bundled


def written(tmp_path, text):
    (tmp_path / "s.toml").write_text(text)
    return tmp_path / "s.toml"


@pytest.mark.parametrize("name", bundled("scenarios"))
def test_bundled_scenarios_save_and_load_unchanged(tmp_path, name):
    save(load(name), tmp_path / "s.toml")
    assert load(tmp_path / "s.toml") == load(name)


def test_files_are_found_beside_the_scenario_and_move_with_it(tmp_path):
    scenario = load(written(tmp_path, '[master]\nfile = "hand.csv"'))
    assert scenario.master.file == tmp_path.resolve() / "hand.csv"
    save(scenario, tmp_path / "again.toml")
    assert 'file = "hand.csv"' in (tmp_path / "again.toml").read_text()


def test_an_override_in_one_way_replaces_the_link(tmp_path):
    path = written(tmp_path, '[link]\ncommand = "delay 9ms loss 5%"\nfeedback = "delay 1ms"')
    assert [(one.delay_ms, one.loss) for one in load(path, ["link.round_trip_ms=100"]).link.impairments()] == [
        (50, "none")
    ] * 2
    assert [one.delay_ms for one in load(path, ["link.feedback=delay 3ms"]).link.impairments()] == [9, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            '[link]\nround_trip_ms = 1\ncommand = "delay 1ms"',
            "link: round_trip_ms and command/feedback are different ways",
        ),
        ("[link]\nround_trip = 1", "link.round_trip: no such key; did you mean round_trip_ms"),
        ("[link]\nround_trip_ms = -1", "link.round_trip_ms: input should be greater"),
        ('[link]\nfeedback = "delay 5"', "link: feedback: delay 5: the unit is missing"),
        ("duration_s = nan", "duration_s: input should be a finite"),
        ('[control]\nscheme = "wavy"', "control.scheme: no scheme 'wavy'; choose from model-mediated"),
        ("seed = \n", r".*line 1"),
        ("version = 99", "version: format 99 is from a newer"),
        ("master = 3", "master: input should be"),
        ("", "the file is empty"),
        ("[link]\nround_trip_ms = true", "link: round_trip_ms takes a number, not true"),
        ("[supervisor]\norders = [{}, { force_n = 999 }]", r"supervisor.orders.force_n: .*not 999 \(item 2\)"),
        ('[master]\nfile = "C:\\Users\\hand.csv"', ".*line 2.*write a path with /"),
        ("duration_s = 1,5\n", ".*'duration_s = 1,5'; use a decimal point"),
        ("duration_s = 20 s", ".*leave out the unit"),
        ("[task]\nname = free", ".*put text in quotes"),
        pytest.param("seed = " + "9" * 5000, ".*digits", id="long number"),
        pytest.param("seed = 0x" + "f" * 5000, ".*38 digits", id="long hexadecimal number"),
        pytest.param("a." * 100_000 + "b = 1", "nested deeper than the limit", id="long key"),
        pytest.param("a = " + "[" * 40 + "]" * 40, "nested deeper than the limit", id="deep list"),
        pytest.param("#" * (4 * 2**20 + 1), "larger than the limit of 4 MB", id="large"),
    ],
)
def test_errors_name_the_file_key_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"s.toml: {cause}"):
        load(written(tmp_path, text))


@pytest.mark.parametrize(
    "override", ["seed", "seed.x=1", "nope.x=1", "link=1", "master.scale=0", "seed=1\nduration_s=2", "seed=1#2"]
)
def test_bad_overrides(override):
    with pytest.raises(InputError):
        load("default", [override])


def test_an_override_may_unset_a_key_and_a_files_name_is_only_a_name(tmp_path):
    path = written(tmp_path, "[safety]\nforce_scale = 0.5")
    assert load(path, ["safety.force_scale=unset"]).safety.force_scale is None
    for name in ("2026-03-04", "1,2", "3#b.csv", "puma560"):
        assert load(path, [f"master.file={name}"]).master.file.name == name


def test_a_scenario_from_windows_finds_its_files(tmp_path):
    (tmp_path / "data").mkdir()
    (hand := tmp_path / "data" / "hand.csv").touch()
    assert load(written(tmp_path, "[master]\nfile = 'data\\hand.csv'")).master.file == hand.resolve()


def test_text_is_read_exactly_or_refused(tmp_path):
    path, word = (
        tmp_path / "s.toml",
        "Ré\U0001fae8\U000a4f91",
    )  # Newer than Python's tables, which makes a guess go wrong.
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        path.write_bytes(f'[robot]\rtool = "{word}"'.encode(encoding))
        assert load(path).robot.tool == word
    path.write_bytes('[robot]\ntool = "Narzędzie"'.encode("cp1250"))
    with pytest.raises(InputError, match="not saved as UTF-8"):
        load(path)


def numeric_keys(kind):
    for name, field in kind.model_fields.items():
        members = (field.annotation, *get_args(field.annotation))
        if inner := next((each for each in members if isinstance(each, type) and issubclass(each, Section)), None):
            yield from numeric_keys(inner)
        elif "float" in (text := str(field.annotation)) and not text.startswith("dict"):
            yield kind, name, max(text.count("float"), 1) if "tuple" in text else None
        elif int in members and str not in members:
            yield kind, name, None


def test_every_number_has_a_range():
    keys = list(numeric_keys(Scenario))
    assert len(keys) > 100
    for kind, name, count in keys:
        for value in (inf, -inf, nan, 1e30, -1e30):
            with pytest.raises(InputError, match=name):
                checked(kind, {name: [value] * count if count else value})
