from math import nan

from console.core.formatting import fixed, live_reading, minutes_and_seconds, number, precise_number, score_text


def test_numbers_have_three_significant_figures_and_hide_rounding_noise():
    values = (None, nan, -0.0, -1e-15, 4e-5, 0.00034, 0.00123, -0.5, 9.996, 12.34, 99.96, -1234567.8)
    assert " ".join(map(number, values)) == "– – 0 0 4.00e-05 0.000340 0.00123 -0.500 10.0 12.3 100 -1234568"


def test_precise_numbers_have_four_figures_and_no_trailing_zeros():
    values = (None, nan, -1e-9, 0.0000123, 0.5, 3.14159, 100.0, 999.96, 12345.6)
    assert " ".join(map(precise_number, values)) == "– – 0 0.000012 0.5 3.142 100 1000 12346"


def test_fixed_numbers_keep_their_decimals():
    assert [fixed(1.5, 2), fixed(2.6, 0), fixed(None, 2), fixed(nan, 2)] == ["1.50", "3", "–", "–"]


def test_a_score_is_a_yes_or_no_a_count_or_a_measurement():
    assert list(map(score_text, (True, False, 3, 3.0, -0.25, None))) == ["yes", "no", "3", "3.00", "-0.250", "–"]


def test_a_clock_carries_rounded_seconds_into_the_minutes():
    times = [(59.96, 1), (3725.04, 1), (-1.5, 3), (65, 0), (9.96, 1)]
    assert [minutes_and_seconds(*time) for time in times] == ["1:00.0", "62:05.0", "−0:01.500", "1:05", "0:10.0"]


def test_a_live_reading_keeps_three_digits_and_never_shows_a_negative_zero():
    assert " ".join(map(live_reading, (nan, -0.001, 1.234, -12.34, 123.4))) == "– 0.00 1.23 -12.3 123"
