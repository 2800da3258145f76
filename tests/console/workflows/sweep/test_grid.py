import pytest
from hypothesis import given
from hypothesis import strategies as st

from console.cli import sweeping
from console.core.errors import InputError
from console.core.fields import checked
from console.settings.scenario import load
from console.workflows.sweep import grid
from console.workflows.sweep.combinations import planned
from console.workflows.sweep.grid import Sweep
from console.workflows.sweep.values import parse_values, typed


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0,400, 800,", [0, 400, 800]),
        ("1..3, 7", [1, 2, 3, 7]),
        ("0..0.3 by 0.1", [0, 0.1, 0.2, 0.3]),
        ("-10..12 by 10", [-10, 0, 10]),
        ("none, twin, true", ["none", "twin", True]),
        ('loss 1%, "", "a, b.csv"', ["loss 1%", "", "a, b.csv"]),
        ("[1, 2, 3], [4, 5, 6]", [[1, 2, 3], [4, 5, 6]]),
        ("ann's.csv, bo's.csv, 1#2.csv, 2026-01-01", ["ann's.csv", "bo's.csv", "1#2.csv", "2026-01-01"]),
    ],
)
def test_values_as_people_type_them(text, values):
    assert parse_values(text) == values


_WORDS = st.text(st.characters(codec="utf-8", exclude_characters="\x7f"), max_size=12)
_VALUE = st.one_of(
    st.integers(-(10**9), 10**9), st.floats(allow_nan=False, allow_infinity=False), st.booleans(), _WORDS
)


@given(st.lists(_VALUE | st.lists(_VALUE, max_size=3), max_size=5))
def test_values_survive_the_window(values):
    assert parse_values(typed(values)) == values


@given(st.text("019.,-[]{}\"'\\# by=e\n", max_size=30))
def test_any_text_gives_values_or_a_message(text):
    try:
        assert len(parse_values(text)) <= 1000
    except InputError as error:
        assert "range" in str(error) or "limit" in str(error)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"grid": {"link.round_trip": "1"}}, "did you mean link.round_trip_ms"),
        ({"grid": {"link.round_trip_ms": "0, -5"}}, "with link.round_trip_ms=-5: .* greater than or equal to 0"),
        ({"grid": {"link.round_trip_ms": "400, 400.0"}}, "400 is given twice"),
        ({"grid": {"link.round_trip_ms": "1", "link.trace": "x"}}, "different ways"),
        ({"grid": {"link.trace": "missing.txt"}}, "missing.txt: no such file"),
        ({"grid": {"link.round_trip_ms": "0..999999999"}}, "limit of 1,000 values"),
        ({"grid": {"link.round_trip_ms": "1..1000"}, "seeds": "1..21"}, "21,000 runs, .* limit of 20,000"),
        ({"grid": {"master.driver": "simulated, pointer"}}, "nobody at the mouse"),
        ({"grid": {"master.driver": "serial"}}, "needs real time"),
        ({"grid": {"robot.tool": "tool, nose"}}, "with robot.tool=nose"),
        ({"grid": {"seed": "1, 2"}}, "give seeds"),
        ({"grid": {"prediction.command": "lstm"}, "settings": {"prediction.weights": "w"}}, "never runs"),
        ({"seeds": "1, 1"}, "twice"),
        ({"version": 2}, "newer Farhand"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_runs(values, cause):
    with pytest.raises(InputError, match=cause):
        planned(checked(Sweep, values))


def test_a_file_moves_with_its_inputs_and_may_be_typed_loosely(tmp_path):
    (home := tmp_path / "old").mkdir()
    (home / "s.toml").write_text("duration_s = 2")
    text = 'scenario = "s.toml"\nseeds = "1..2"\n[grid]\nlink.trace = ["a.txt"]\nprediction.lead = "0, 0.5"\n'
    (home / "typed.toml").write_text(text, "utf-16")
    grid.save(grid.read(home / "typed.toml"), home / "saved.toml")
    home = home.rename(tmp_path / "new")
    assert grid.read(home / "saved.toml") == Sweep(
        scenario=str(home / "s.toml"),
        seeds=(1, 2),
        grid={"link.trace": [str(home / "a.txt")], "prediction.lead": [0, 0.5]},
    )
    assert grid.read(home / "s.toml") == Sweep(scenario=str(home / "s.toml"))


def test_the_consoles_settings_give_the_consoles_scenario():
    scenario = load("moon", ["seed=7"])
    assert planned(Sweep(settings=grid.settings_of(scenario))).scenario(1) == scenario


def test_the_command_adds_its_options_to_a_file(tmp_path, capsys):
    grid.save(Sweep(seeds=(1, 2), grid={"link.round_trip_ms": [0, 400]}), path := tmp_path / "s.toml")
    sweeping.sweep(str(path), varied=["link.both=loss 1%,loss 2%,loss 5%"], overrides=["duration_s=1"], check=True)
    assert capsys.readouterr().out == "2 × 3 × 2 seeds = 12 runs\n"
    with pytest.raises(InputError, match="both set and varied"):
        sweeping.sweep(str(path), overrides=["link.round_trip_ms=5"], check=True)
