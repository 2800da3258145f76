import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt
from scipy.stats import norm

from console.engine.simulate import simulate
from console.tasks.scoring.palpation import d_prime
from console.tasks.scoring.pointing import effective_figures
from console.trials import movement
from console.trials.metrics import metrics
from console.trials.scores import SCORES, names, score, score_rows
from drivers.base import CLUTCH
from drivers.replay import Motion, Replay
from tests.support import Stepper, scenario


def minimum_jerk(share):
    return share**3 * (10 - 15 * share + 6 * share**2)


@pytest.mark.parametrize("samples", [200, 1009])
def test_smoothing_matches_scipys_butterworth_run_both_ways(samples):
    walk_m = np.random.default_rng(samples).normal(0, 0.001, (samples, 3)).cumsum(axis=0)
    expected_m = sosfiltfilt(butter(2, 6, fs=100, output="sos"), walk_m, axis=0, padlen=samples - 1)
    assert movement.smoothed(np.arange(samples) / 100, walk_m)[1] == pytest.approx(expected_m, abs=1e-12)


def test_sparc_matches_its_authors_example():
    assert movement.sparc(np.exp(-5 * np.arange(-1, 1, 0.01) ** 2)) == pytest.approx(-1.41403, abs=1e-5)


def test_log_jerk_of_a_minimum_jerk_move_has_its_closed_form():
    # The integral of jerk squared is 720, and the peak speed 15/8.
    speeds = np.diff(minimum_jerk(np.linspace(0, 1, 5001))) * 5000
    assert movement.log_jerk(speeds, 5000) == pytest.approx(-np.log(720 / (15 / 8) ** 2), abs=0.005)


def test_throughput_uses_signed_errors():
    found = effective_figures(np.array([-2, 1, 0, 3, -1, 2, -3, 0]), np.full(8, 100), np.full(8, 1.25))
    assert found == pytest.approx((8.266, 3.711, 2.969), abs=1e-3)


def test_d_prime_is_finite_for_a_perfect_run_and_needs_both_kinds_of_round():
    assert d_prime(3, 0, 0, 1) == pytest.approx(norm.ppf(3.5 / 4) - norm.ppf(0.5 / 2))
    assert d_prime(3, 1, 0, 0) is None


def moves(pause_s, clutched=False):
    """Three moves of 50 mm in a second each. The clutch may be held in the second pause."""
    t_s = np.arange(0, 4 + 2 * pause_s, 0.001)
    y_m = sum(0.05 * minimum_jerk(np.clip(t_s - 0.5 - i * (1 + pause_s), 0, 1)) for i in range(3))
    buttons = CLUTCH * (clutched & (np.abs(t_s - 2.5 - 1.5 * pause_s) < pause_s / 4))
    stepper = Stepper("task.name=free", device=Replay(Motion(t_s, np.outer(y_m, [0, 1, 0]), buttons.astype(np.uint8))))
    return score_rows(stepper.run(t_s[-1]), stepper.rig.header("virtual time"))


def test_smoothness_is_of_each_movement_so_waiting_does_not_change_it():
    short, long = moves(0.3), moves(1.5)
    for scores in (short, long):
        assert (scores["movements"], scores["waits"], scores["clutches"]) == (3, 2, 0)
        assert scores["sparc"] == pytest.approx(-1.40, abs=0.03) and scores["path_mm"] == pytest.approx(150, rel=0.01)
    assert short["log_jerk"] == pytest.approx(long["log_jerk"], abs=0.01)


def test_a_pause_for_the_clutch_is_not_a_wait():
    scores = moves(1.0, clutched=True)
    assert (scores["waits"], scores["clutches"]) == (1, 1)


def test_a_recording_scores_alone_and_a_cut_or_late_one_is_not_finished(tmp_path):
    simulate(scenario(name="ring-on-wire"), path := tmp_path / "t.mcap")
    scores = score(path)
    assert scores["finished"] and scores == metrics(path)["scores"]
    assert list(scores)[2:] == names("ring-on-wire") and set(names("ring-on-wire")) <= SCORES.keys()
    (cut := tmp_path / "cut.mcap").write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert not score(cut)["finished"] and 0 < score(cut)["time_s"] < scores["time_s"]
    stepper = Stepper(name="ring-on-wire")
    stepper.run(1.5)
    late = score_rows(stepper.run(3), stepper.rig.header("virtual time"))
    assert not late["finished"] and late["time_s"] is None
