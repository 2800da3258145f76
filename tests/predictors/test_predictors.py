"""The one exam that every predictor sits."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import predictors
from predictors import Context
from tests.predictors.support import fed, reaching

every = pytest.mark.parametrize("name", predictors.names())


def forecasts(name, t_s, positions, every=5, horizon_s=0.1):
    predictor, made = predictors.create(name, channels=positions.shape[1]), []
    for i, (t, position) in enumerate(zip(t_s, positions, strict=True)):
        predictor.observe(t, position)
        if i % every == 0:
            made.append(predictor.predict(t + horizon_s))
    return np.array(made)


@cache
def error_and_coverage(name, rate_hz):
    t_s = np.cumsum(np.random.default_rng(1).uniform(0.6, 1.4, 14 * rate_hz)) / rate_hz
    stride = rate_hz // 15
    mean, std = forecasts(name, t_s, reaching(t_s), stride).transpose(1, 0, 2)
    errors = (mean - reaching(t_s[::stride] + 0.1))[30:]
    return np.sqrt((errors**2).mean()), (np.abs(errors) < 1.96 * std[30:]).mean()


def test_the_roster_is_whole():
    statistical = "ar ma arma arima sarima var varma ses holt-winters rls"
    neural = "rnn lstm gru seq2seq tcn lstm-vae gan informer"
    assert predictors.names() == sorted(f"hold linear kalman hybrid {statistical} {neural}".split())


@every
@pytest.mark.parametrize("channels", [1, 7])
def test_a_still_signal_stays_put(name, channels):
    forecast = fed(name, np.arange(100) / 30, np.full((100, channels), 0.3)).predict(3.5)
    assert forecast.mean.shape == forecast.std.shape == (channels,)
    assert_allclose(forecast.mean, 0.3, atol=1e-9)


@every
def test_a_hand_that_has_stopped_stays_put(name):
    t_s = np.arange(600) / 60
    positions = reaching(np.minimum(t_s, 6.0))
    assert_allclose(fed(name, t_s, positions).predict(10.3).mean, positions[-1], atol=1e-3)


@every
def test_the_future_cannot_leak_in_and_asking_changes_nothing(name):
    t_s = np.arange(450) / 300
    positions = reaching(t_s)
    often, other_future = forecasts(name, t_s, positions, 10), np.where(t_s[:, None] < 1, positions, 9.0)
    assert_array_equal(forecasts(name, t_s, other_future, 30)[:10], often[:30:3])


@every
def test_an_outage_settles_to_a_bounded_hold_with_growing_doubt_and_then_recovers(name):
    t_s = np.arange(300) / 100
    predictor = fed(name, t_s, positions := reaching(t_s))
    soon, late, later = (predictor.predict(3 + gap_s) for gap_s in (0.05, 6, 1e9))
    assert_allclose(late.mean, later.mean, atol=1e-9)
    assert np.abs(later.mean - positions[-1]).max() < 0.2
    assert (soon.std < late.std).all() and np.isfinite(later.std).all()
    for t in 1000 + t_s[:30]:
        predictor.observe(t, [0.5, 0.5, 0.5])
    assert_allclose(predictor.predict(1000.4).mean, 0.5, atol=2e-3)


@every
@settings(max_examples=12)
@given(st.lists(st.tuples(st.floats(0, 5), st.floats(-1, 1) | st.just(np.nan)), min_size=1, max_size=40))
def test_stale_repeated_and_missing_samples_change_nothing(name, samples):
    samples, clean = [(0.0, 0.0), *samples], []
    for t_s, value in samples:
        if not np.isnan(value) and (not clean or t_s > clean[-1][0]):
            clean.append((t_s, value))
    messy, tidy = (fed(name, np.array(s)[:, 0], np.array(s)[:, 1:]).predict(5.1) for s in (samples, clean))
    assert_array_equal(messy, tidy)
    assert np.isfinite(messy).all()


@every
def test_units_offsets_and_the_clock_do_not_matter(name):
    t_s = np.arange(120) / 40
    usual = fed(name, t_s, reaching(t_s)).predict(3.1).mean
    assert_allclose((fed(name, t_s + 4096, 1000 * reaching(t_s) + 7).predict(4099.1).mean - 7) / 1000, usual, atol=2e-5)


@pytest.mark.parametrize("name", sorted(set(predictors.names()) - {"hold", "ses"}))
@pytest.mark.parametrize("rate_hz", [30, 1000])
def test_it_beats_hold_clearly_on_irregular_samples_with_an_honest_interval(name, rate_hz):
    error, coverage = error_and_coverage(name, rate_hz)
    assert error < 0.6 * error_and_coverage("hold", rate_hz)[0]
    assert coverage > 0.8


def test_errors_give_the_way_out():
    with pytest.raises(ValueError, match=r"choose from .*kalman"):
        predictors.create("kalmen")
    with pytest.raises(ValueError, match="expected 3 channels"):
        predictors.create("hold").observe(0, [1, 2])
    with pytest.raises(ValueError, match="observe first"):
        predictors.create("hold").predict(0)
    with pytest.raises(ValueError, match="hold has no weights"):
        predictors.create("hold", weights="mine.safetensors")
    with pytest.raises(ValueError, match="a goal needs 3 channels"):
        predictors.create("hybrid").observe(0, [0, 0, 0], Context(goal=[1, 2]))
