import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import expm

import predictors
from predictors import Context

every = pytest.mark.parametrize("name", predictors.names())


def fed(name, t_s, positions, **options):
    predictor = predictors.create(name, channels=np.shape(positions)[1], **options)
    for t, position in zip(t_s, positions, strict=True):
        predictor.observe(t, position)
    return predictor


@every
@pytest.mark.parametrize("channels", [1, 7])
def test_a_still_signal_stays_put(name, channels):
    forecast = fed(name, np.arange(100) / 30, np.full((100, channels), 0.3)).predict(3.5)
    assert forecast.mean.shape == forecast.std.shape == (channels,)
    assert_allclose(forecast.mean, 0.3, atol=1e-9)


@pytest.mark.parametrize("name", ["linear", "kalman"])
@pytest.mark.parametrize("rate_hz", [30, 1000])
def test_a_ramp_is_continued_from_irregular_samples(name, rate_hz):
    t_s = np.cumsum(np.random.default_rng(1).uniform(0.3, 1.7, 2 * rate_hz)) / rate_hz
    assert_allclose(
        fed(name, t_s, np.outer(t_s, [0.1, -0.2])).predict(t_s[-1] + 0.1).mean,
        np.multiply(t_s[-1] + 0.1, [0.1, -0.2]),
        atol=1e-5,
    )


@every
def test_an_outage_settles_to_a_bounded_hold_with_growing_doubt(name):
    t_s = np.arange(1000) / 1000
    predictor = fed(name, t_s, t_s[:, None] * 0.1)
    soon, late, later = (predictor.predict(1 + gap_s) for gap_s in (0.1, 3, 1e6))
    assert_allclose(late.mean, later.mean, atol=1e-9)
    assert 0.0999 - 1e-6 <= later.mean[0] <= 0.1 + 0.1 * 0.5
    assert soon.std < late.std < np.inf


@every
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
def test_the_uncertainty_matches_the_error_at_100_ms(name):
    t_s = np.arange(3000) / 100
    signal = 0.05 * np.sin(np.outer(t_s, [4.0]))
    predictor, ratios = predictors.create(name, channels=1), []
    for i in range(len(t_s) - 10):
        predictor.observe(t_s[i], signal[i])
        forecast = predictor.predict(t_s[i + 10])
        ratios.append((forecast.mean - signal[i + 10]) / forecast.std)
    assert np.std(ratios[1000:]) == pytest.approx(1, abs=0.15)


def test_kalman_equals_the_textbook_filter():
    decay_s, density, noise, step_s = 0.05, 5.0, 1e-4, 0.01
    drift = np.array([[0, 1, 0], [0, 0, 1], [0, 0, -1 / decay_s]])
    # Van Loan's method for the discrete process noise.
    block = expm(np.block([[-drift, np.diag([0, 0, density])], [np.zeros((3, 3)), drift.T]]) * step_s)
    move, process = block[3:, 3:].T, block[3:, 3:].T @ block[:3, 3:]
    t_s = np.arange(300) * step_s
    signal = 0.1 * np.sin(3 * t_s) + np.random.default_rng(0).normal(0, noise, 300)
    state, covariance = np.zeros(3), np.eye(3)
    for value in signal:
        state, covariance = move @ state, move @ covariance @ move.T + process
        gain = covariance[0] / (covariance[0, 0] + noise**2)
        state, covariance = state + gain * (value - state[0]), covariance - np.outer(gain, covariance[0])
    ours = fed("kalman", t_s, signal[:, None], decay_s=decay_s, jerk_density=density, noise=noise)
    assert ours.predict(t_s[-1] + 0.1).mean[0] == pytest.approx((expm(drift * 0.1) @ state)[0], abs=1e-7)


def test_linear_uses_a_given_velocity():
    predictor = predictors.create("linear", channels=1)
    predictor.observe(0.0, [1.0], Context(velocity=[2.0]))
    assert_allclose(predictor.predict(0.1).mean, [1.2])


def test_errors_give_the_way_out():
    with pytest.raises(ValueError, match=r"choose from .*kalman"):
        predictors.create("kalmen")
    with pytest.raises(ValueError, match="expected 3 channels"):
        predictors.create("hold").observe(0, [1, 2])
    with pytest.raises(ValueError, match="observe first"):
        predictors.create("hold").predict(0)
