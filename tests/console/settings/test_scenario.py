import pytest

from console.errors import InputError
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
        ("[link]\nround_trip = 1", "link.round_trip: no such key"),
        ("[link]\nround_trip_ms = -1", "link.round_trip_ms: input should be greater"),
        ('[link]\nfeedback = "delay 5"', "link: feedback: delay 5: the unit is missing"),
        ("duration_s = nan", "duration_s: input should be a finite"),
        ('[control]\nscheme = "wavy"', "control.scheme: no scheme 'wavy'; choose from model-mediated"),
        ("seed = \n", r".*line 1"),
        ("version = 99", "version: format 99 is from a newer"),
        ("master = 3", "master: input should be"),
    ],
)
def test_errors_name_the_file_key_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"s.toml: {cause}"):
        load(written(tmp_path, text))


@pytest.mark.parametrize("override", ["seed", "seed.x=1", "nope.x=1", "link=1", "master.scale=0"])
def test_bad_overrides(override):
    with pytest.raises(InputError):
        load("default", [override])
