import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import predictors
from predictors import Context
from predictors.delay.sparse import pursue
from tests.support import rms

LEARNERS = ["ar", "burg", "sparse", "rnn"]


def misses(name, delays_s, inputs=None):
    predictor, missed = predictors.create(name, 1, "delay"), []
    for i in range(len(delays_s) - 1):
        predictor.observe(i / 20, delays_s[i], None if inputs is None else Context(exogenous=inputs[i]))
        mean, std = predictor.predict((i + 1) / 20)
        missed.append((mean[0] - delays_s[i + 1], std[0]))
    return np.array(missed)[100:].T


@pytest.mark.parametrize("name", LEARNERS)
def test_it_comes_near_the_best_possible_on_an_autoregression(name):
    shocks = np.random.default_rng(0).normal(0, 0.002, 400)
    missed, std = misses(name, 0.2 + lfilter([1], [1, -0.3], shocks))
    assert rms(missed) < 1.1 * rms(shocks[101:])  # The last value would have 1.24.
    assert std.mean() == pytest.approx(rms(missed), rel=0.15)


@pytest.mark.parametrize("name", ["last", *LEARNERS])
def test_a_steady_delay_a_step_and_a_sawtooth_stay_in_range(name):
    assert not misses(name, np.full(120, 0.4))[0].any()
    for delays_s in (np.repeat([0.1, 0.5], [110, 60]), 0.1 + 0.05 * (np.arange(170) % 2)):
        assert np.abs(misses(name, delays_s)[0]).max() <= 0.4 + 1e-9
        assert np.abs(misses(name, delays_s)[0][-10:]).max() < 0.06


def test_sparse_regression_finds_the_few_terms_that_matter():
    terms = np.random.default_rng(0).normal(size=(300, 21))
    expected = np.zeros(20)
    expected[[3, 11]] = 2.0, -1.0
    assert_allclose(pursue(terms[:, :20], terms[:, :20] @ expected + 0.05 * terms[:, 20]), expected, atol=0.01)


def test_sparse_regression_uses_an_exogenous_signal():
    load = np.random.default_rng(0).normal(size=301)
    delays_s = 0.2 + 0.01 * load[:-1]
    assert rms(misses("sparse", delays_s, load[1:])[0]) < 0.3 * rms(misses("sparse", delays_s)[0])
