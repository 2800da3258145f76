from collections import Counter
from math import erf, isnan, log
from random import Random

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from console.workflows.study import statistics
from console.workflows.study.latency import latency_ms
from console.workflows.study.questionnaires import Questionnaire
from console.workflows.study.staircase import RULES, StaircaseSettings, follow

# O'Brien and Kaiser (1985), as in R's carData: treatment, gender, then 3 phases by 5 hours, in base 12.
OBRIEN_KAISER = """
    00 124213253223244  00 445342235345641  00 565774575476976  01 547542235344534  01 346436786343643
    10 7879999a899ab96  10 55645778a889b98  11 235322486566756  11 334644564154754  20 445346768888978
    20 334235475456865  20 678639ab9687a87  21 5568646686778a8  21 223125675267863  21 223446679777867
    21 457547786778a87
"""
# The table in the examples of R's afex, for aov_car: between, within, corrected df, F and p.
PUBLISHED = [
    ((0,), (), 2, 10, 3.94, 0.055), ((1,), (), 1, 10, 3.66, 0.085), ((0, 1), (), 2, 10, 2.86, 0.104),
    ((), (0,), 1.60, 15.99, 16.13, 0), ((0,), (0,), 3.20, 15.99, 4.85, 0.013), ((1,), (0,), 1.60, 15.99, 0.28, 0.709),
    ((0, 1), (0,), 3.20, 15.99, 0.64, 0.612), ((), (1,), 1.84, 18.41, 16.69, 0), ((0,), (1,), 3.68, 18.41, 0.09, 0.979),
    ((1,), (1,), 1.84, 18.41, 0.45, 0.628), ((0, 1), (1,), 3.68, 18.41, 0.62, 0.641),
    ((), (0, 1), 3.60, 35.96, 1.18, 0.335), ((0,), (0, 1), 7.19, 35.96, 0.35, 0.930),
    ((1,), (0, 1), 3.60, 35.96, 0.93, 0.449), ((0, 1), (0, 1), 7.19, 35.96, 0.74, 0.646),
]  # fmt: skip
# Student's (1908) sleep data, as in R.
SLEEP = np.array(
    [[0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2], [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]]
)


def test_the_anova_gives_the_published_table():
    digits = np.array([int(digit, 12) for digit in "".join(OBRIEN_KAISER.split())]).reshape(16, 17)
    effects = statistics.anova(digits[:, 2:].reshape(16, 3, 5).astype(float), digits[:, :2])
    for effect, (between, within, *df, f, p) in zip(effects, PUBLISHED, strict=True):
        assert (effect.between, effect.within) == (between, within)
        assert (*effect.df, effect.f) == approx((*df, f), abs=0.0051)
        assert effect.p == approx(p, abs=0.00051)


def test_the_anova_within_participants_agrees_with_another_route():
    scores = np.random.default_rng(1).normal(size=(9, 3, 2)) + np.arange(3)[:, None]
    long = pd.DataFrame([(*place, value) for place, value in np.ndenumerate(scores)], columns=["s", "a", "b", "y"])
    table = AnovaRM(long, "y", "s", ["a", "b"]).fit().anova_table
    effects = statistics.anova(scores, np.zeros((9, 0), int))
    assert [effect.f for effect in effects] == approx(list(table["F Value"]))
    means = scores.mean(axis=2)
    squares = 9 * ((means.mean(0) - means.mean()) ** 2).sum()
    error = ((means - means.mean(0) - means.mean(1)[:, None] + means.mean()) ** 2).sum()
    assert effects[0].partial_eta_squared == approx(squares / (squares + error))
    assert all(isnan(effect.p) for effect in statistics.anova(np.full((4, 3), 0.1), np.zeros((4, 0), int)))


def test_pairs_give_rs_results_for_the_sleep_data():
    paired, welch = statistics.difference(*SLEEP, paired=True), statistics.difference(*SLEEP, paired=False)
    assert (paired.t, paired.df, paired.p, *paired.interval) == approx((4.0621, 9, 0.002833, 0.70011, 2.45989), 1e-4)
    assert (welch.t, welch.df, welch.p) == approx((1.8608, 17.776, 0.07939), 1e-4)
    assert paired.size == approx(1.58 / 1.230, 1e-3)
    assert welch.size == approx(1.58 / np.sqrt(SLEEP.var(axis=1, ddof=1).mean()) * (1 - 3 / 71), 1e-3)
    assert statistics.holm([0.04, np.nan, 0.01, 0.03]) == approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)
    family = np.random.default_rng(1).random(15).round(1) ** 4  # With ties, and some that reach 1.
    assert statistics.holm(family) == approx(multipletests(family, method="holm")[1])


def test_censored_times_are_not_taken_for_finishes():
    times_s = np.array([1.0, 2, 3, 4, 5])
    assert statistics.censored_median(times_s, np.array([True, False, False, True, True])) == 4  # Survival .8, .4.
    assert isnan(statistics.censored_median(times_s, times_s < 2))
    # In pairs, the stratified log-rank test is the sign test: (5 - 1)^2 / 6.
    slow, levels, pairs = [1, 9] * 5 + [9, 1], [0, 1] * 6, np.repeat(range(6), 2)
    assert statistics.log_rank(np.array(slow), np.array(slow) < 9, levels, pairs)[0] == approx(16 / 6)


@pytest.mark.parametrize(("answers", "score"), [([3] * 10, 50), ([5] * 10, 50), ([5, 1] * 5, 100), ([1, 5] * 5, 0)])
def test_sus(answers, score):
    form, given = Questionnaire(kind="sus"), {f"sus{n}": value for n, value in enumerate(answers, 1)}
    assert form.scores(given) == {"sus": score}
    assert form.scores(dict(list(given.items())[1:])) == {}


def test_tlx_is_raw_and_weighted_and_does_not_reverse_performance():
    form = Questionnaire(kind="tlx-weighted")
    scales, pairs = form.questions("seed")[:6], form.questions("seed")[6:]
    assert (len(scales[0].options), scales[3].ends, len(pairs)) == (21, ("Perfect", "Failure"), 15)
    ratings = dict(zip((scale.name for scale in scales), (100, 80, 60, 5, 20, 0), strict=True))
    assert form.scores(ratings) == {"tlx_raw": approx(265 / 6)}
    rank = [scale.heading for scale in scales].index
    wins = {pair.name: min(pair.options, key=rank) for pair in pairs}  # Weights of 5, 4, 3, 2, 1 and 0.
    assert form.scores(ratings | wins)["tlx_weighted"] == approx((500 + 320 + 180 + 10 + 20) / 15)


@pytest.mark.parametrize("down", RULES)
def test_the_staircase_settles_near_its_stated_percent_correct(down):
    def chance(level):
        return 0.75 + 0.25 * erf(log(level / 15) / 0.5 / 2**0.5)

    settings, random, found = StaircaseSettings(down=down, reversals=30, dropped=4, most_trials=500), Random(1), []
    for _ in range(60):
        answers = []
        while not (track := follow(settings, answers)).ended:
            answers.append(random.random() < chance(track.level))
        found.append(log(track.threshold))
    assert 100 * chance(np.exp(np.mean(found))) == approx(RULES[down][1], abs=1.5)


def test_the_staircase_ends_only_with_both_its_reversals_and_its_trials():
    settings = StaircaseSettings(start=10, step_up=2, reversals=3, dropped=0, least_trials=9, most_trials=12)
    assert not follow(settings, [True] * 11).ended
    assert follow(settings, [True] * 12)[-3:] == (True, None, "did not converge")
    early = [True, True, False] * 2
    assert (len(follow(settings, early).reversals), follow(settings, early + [None] * 3).ended) == (3, False)
    track = follow(settings, [*early, False, False, False])
    assert track.threshold == approx(10 * (2 ** (1 - 0.5488) * 2 ** (1 - 2 * 0.5488)) ** 0.5)  # The last two of three.


def test_guessers_get_no_threshold_and_observers_who_feel_it_do():
    settings, random = StaircaseSettings(), Random(1)

    def tracks(chance):
        for _ in range(300):
            answers = []
            while not (track := follow(settings, answers)).ended:
                answers.append(random.random() < chance(track.level))
            yield track

    guessed = Counter(track.failure for track in tracks(lambda level: 0.5))
    assert guessed[""] <= 0.01 * 300 and guessed.most_common(1)[0][0] == "reversed at the highest level"
    felt = [t.threshold for t in tracks(lambda level: 0.75 + 0.25 * erf(log(level / 15) / 0.5 / 2**0.5)) if t.threshold]
    assert len(felt) >= 0.95 * 300 and np.median(felt) == approx(17.2, rel=0.15)  # Where it is 80.35% correct.


def test_latency_runs_from_the_input_to_the_first_frame_that_has_it():
    frames = [(0.02 * n, 0.02 * n + 0.007) for n in range(100)]
    assert latency_ms(frames) == approx((7 + 10, 7 + 19), abs=0.6)
    assert latency_ms(frames, [(0.02 * n - 0.004, 0.02 * n + 0.001) for n in range(100)]) == approx((31, 31))
    assert latency_ms(frames, []) is None


def test_inputs_that_waited_out_a_frozen_view_are_no_part_of_the_latency():
    frames = [(0.02 * n, 0.02 * n + 0.007) for n in (*range(20), *range(170, 180))]
    prompt = [(0.02 * n - 0.004, 0.02 * n + 0.001) for n in range(10)]
    queued = [(0.5 + 0.02 * n, 3.4) for n in range(100)]
    assert latency_ms(frames, prompt + queued) == approx((31, 31))
