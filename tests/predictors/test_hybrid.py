import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import predictors
from predictors import Context
from predictors.networks.network import Batch
from predictors.neural import load_network
from tests.predictors.support import fed, reaching
from tests.support import rms

T_S = np.arange(1800) / 30


def errors(name, positions, ahead=3, context=None, predictor=None):
    predictor, missed = predictor or predictors.create(name, channels=positions.shape[1]), []
    for i in range(len(positions) - ahead):
        predictor.observe(T_S[i], positions[i], context and context(i))
        mean, std = predictor.predict(T_S[i + ahead])
        missed.append((mean - positions[i + ahead], std))
    return np.array(missed).transpose(1, 0, 2)


def strange():
    """A resonance that alternates every sample, which no hand has."""
    shocks = np.random.default_rng(0).normal(0, 1e-4, (len(T_S), 3))
    return np.cumsum(lfilter([1], [1, 0, 0, 0, 0, 0, 0.95], shocks, axis=0), axis=0)


def test_the_compiled_prior_equals_torch():
    predictor = fed("hybrid", T_S[:90], reaching(T_S[:90]), Context(goal=[0.1, 0, 0]))
    features, rates = predictor._features, np.zeros((2, 3, 16))
    predictor._prior.run(features.inputs, features.moment, rates)
    parts = (features.inputs, features.moment["bases"], features.moment["deviation_unit"][:, None])
    batch = Batch(None, *(torch.tensor(part.copy()).float() for part in parts), None, None, None)
    assert_allclose(rates, torch.stack(load_network("hybrid", None).forecast(batch)).detach(), rtol=1e-3, atol=1e-6)


def test_it_needs_no_torch():
    code = "import predictors, sys; predictors.create('hybrid'); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_it_adapts_and_can_forget_or_carry_on():
    first = predictors.create("hybrid")
    missed = errors("hybrid", strange(), predictor=first)[0]
    assert rms(missed[-300:]) < 0.5 * rms(errors("hold", strange())[0][-300:])
    (heir := predictors.create("hybrid")).inherit(first)
    afresh = errors("hybrid", strange()[900:990])[0]
    assert rms(errors("hybrid", strange()[900:990], predictor=heir)[0][15:]) < 0.8 * rms(afresh[15:])
    (blank := predictors.create("hybrid")).inherit(first)
    blank.forget()
    assert_array_equal(errors("hybrid", strange()[900:990], predictor=blank)[0], afresh)


@pytest.mark.parametrize("kind", ["random walk", "noise", "ramp", "sine", "reaches"])
@pytest.mark.parametrize("ahead", [1, 15])
def test_it_is_never_much_worse_than_hold_or_linear_and_covers_95_percent(kind, ahead):
    noise = np.random.default_rng(1).normal(0, 1e-3, (len(T_S), 3))
    positions = {
        "random walk": np.cumsum(noise, axis=0),
        "noise": noise,
        "ramp": np.outer(T_S, [0.1, -0.02, 0.05]) + 1e-3 * noise,
        "sine": 0.05 * np.sin(np.outer(T_S, [2, 3, 5])) + 1e-2 * noise,
        "reaches": reaching(T_S),
    }[kind]
    missed, std = errors("hybrid", positions, ahead)[:, 150:]
    assert rms(missed) < 1.05 * min(rms(errors(name, positions, ahead)[0][150:]) for name in ("hold", "linear"))
    assert 0.9 < (np.abs(missed) < 1.96 * std).mean() < 0.98


@pytest.mark.parametrize("glitch", [slice(150, 151), slice(150, None)])
def test_it_recovers_from_a_wild_sample_or_a_jump(glitch):
    positions = reaching(T_S[:600])
    positions[glitch] += 0.2
    assert rms(errors("hybrid", positions)[0][210:]) < rms(errors("linear", positions)[0][210:])


def test_a_long_rest_does_not_narrow_the_interval_for_the_next_move():
    missed, std = errors("hybrid", reaching(np.maximum(T_S[:750], 20.0)))[:, 610:]
    assert (np.abs(missed) < 1.96 * std).mean() > 0.88


def test_a_true_path_helps_and_a_false_one_does_little_harm():
    positions = reaching(T_S[:900]) + 0.3 * reaching(T_S[:900], seed=1)

    def error(path):
        context = None if path is None else lambda i: Context(path=np.column_stack([T_S[:900], path]))
        return rms(errors("hybrid", positions, 15, context)[0][90:])

    assert error(reaching(T_S[:900])) < 0.6 * error(None)
    assert error(reaching(T_S[:900], seed=2)) < 1.1 * error(None)


def test_a_goal_helps():
    goals = np.random.default_rng(2).normal(0, 0.05, (21, 3))
    leg, share = np.divmod(
        np.interp(T_S[:900], np.cumsum(np.random.default_rng(3).uniform(0.9, 2.5, 20)) - 2, range(20)), 1
    )
    leg, share = leg.astype(int), (share[:, None] * 1.3).clip(0, 1)
    positions = goals[leg] + (goals[leg + 1] - goals[leg]) * share**3 * (10 - 15 * share + 6 * share**2)
    guided = errors("hybrid", positions, 12, lambda i: Context(goal=goals[leg[i] + 1]))[0]
    under_way = (share[:-12, 0] > 0.1) & (share[:-12, 0] < 0.6)
    assert rms(guided[under_way]) < 0.85 * rms(errors("hybrid", positions, 12)[0][under_way])
