import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm

import predictors
from predictors import Context
from tests.predictors.support import fed


@pytest.mark.parametrize("name", ["linear", "kalman"])
@pytest.mark.parametrize("rate_hz", [30, 1000])
def test_a_ramp_is_continued_from_irregular_samples(name, rate_hz):
    t_s = np.cumsum(np.random.default_rng(1).uniform(0.3, 1.7, 2 * rate_hz)) / rate_hz
    assert_allclose(
        fed(name, t_s, np.outer(t_s, [0.1, -0.2])).predict(t_s[-1] + 0.1).mean,
        np.multiply(t_s[-1] + 0.1, [0.1, -0.2]),
        atol=1e-5,
    )


@pytest.mark.parametrize("name", ["hold", "linear", "kalman", "arma"])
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
