from console.core.fields import Section, setting, subsection
from console.core.former_defaults import as_stored, first_defaults


class Playout(Section):
    mode: str = setting("path", "Mode", formerly="forecast")
    margin_ms: float = setting(5.0, "Margin")


class Plain(Section):
    gain: float = setting(1.0, "Gain")


class Whole(Section):
    playout: Playout = subsection(Playout, "Playout")
    plain: Plain = subsection(Plain, "Plain")
    stages: tuple[Playout, ...] = ()


def test_only_a_missing_key_takes_its_former_default():
    stored = {"stages": [{"margin_ms": 1.0}, {"mode": "path"}]}
    assert as_stored(Whole, stored) == {
        "playout": {"mode": "forecast"},
        "stages": [{"margin_ms": 1.0, "mode": "forecast"}, {"mode": "path"}],
    }
    assert stored == {"stages": [{"margin_ms": 1.0}, {"mode": "path"}]}
    assert Whole().playout.mode == "path"


def test_values_of_the_wrong_shape_are_left_for_validation_to_name():
    wrong = {"playout": 3, "plain": None, "stages": ["text"]}
    assert as_stored(Whole, wrong) == wrong


def test_a_first_default_is_the_former_one_if_there_is_one():
    assert first_defaults(Whole) == {"playout.mode": "forecast", "playout.margin_ms": 5, "plain.gain": 1, "stages": ()}
