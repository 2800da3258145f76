from random import Random

import numpy as np
import pytest
from numpy.testing import assert_allclose

from console.core.errors import InputError
from console.files.motion_settings import MotionFormat, MotionSettings
from console.trials.hand_motion import read_motion
from console.workflows.forecasting.clips import read_clips


def hand_mm(t_s, size=30.0):
    return [80, -120, 300] + size * np.column_stack([np.sin(2 * t_s), np.sin(3 * t_s + 1), np.cos(t_s) / 2])


def write(tmp_path, t_s, rows, heading="t_s,x_mm,y_mm,z_mm"):
    lines = (",".join(map(str, [t, *row])) for t, row in zip(t_s.tolist(), rows, strict=True))
    (path := tmp_path / "hand.csv").write_text("\n".join([heading, *lines, ""]))
    return path


def read(tmp_path, t_s, rows, heading="t_s,x_mm,y_mm,z_mm", **options):
    return read_motion(MotionSettings(file=write(tmp_path, t_s, rows, heading), **options))


@pytest.mark.parametrize("rate_hz", [10, 30, 240])
@pytest.mark.parametrize(
    "mark", ["", "NaN", "None", "null", "-", "inf", "0", "-1", "9999", "-3.697314E28", "1e10", "-32768"]
)
def test_however_a_missed_frame_is_marked_it_is_bridged_and_counted(tmp_path, mark, rate_hz):
    t_s = np.arange(8 * rate_hz) / rate_hz
    rows, missed = hand_mm(t_s).tolist(), [0, 1, 20, 41, 42, 43, len(t_s) - 1]
    for i in missed:
        rows[i] = [mark] * 3
    motion = read(tmp_path, t_s, rows)
    assert_allclose(motion.t_s + t_s[2], np.delete(t_s, missed))
    assert_allclose(1000 * motion.position_m, np.delete(hand_mm(t_s), missed, 0))
    assert f"Bridged 2 gaps, of up to {4000 / rate_hz:.0f} ms." in motion.notes
    assert_allclose(motion.gaps_s, t_s[[[19, 21], [40, 44]]] - t_s[2])


def test_random_dropouts_and_spikes_never_pass_as_motion(tmp_path):
    random = Random(1)
    for _ in range(60):
        t_s = np.arange(300) / random.choice([20, 60, 500])
        true_mm = hand_mm(t_s, random.choice([2, 30])) + np.random.default_rng(1).normal(0, 0.02, (300, 3))
        rows = true_mm.copy()
        for start in random.sample(range(0, 300, 20), 4):
            if random.random() < 0.6:
                rows[start : start + random.choice([1, 2, 15])] = 0
            else:
                rows[start, random.randrange(3)] += random.choice([-400, 900])
        assert_allclose(1000 * read(tmp_path, t_s, rows).position_m, true_mm[(rows == true_mm).all(axis=1)])


def test_zeros_on_every_second_row_are_no_motion(tmp_path):
    t_s = np.arange(100) / 50
    motion = read(tmp_path, t_s, hand_mm(t_s) * (np.arange(100) % 2)[:, None])
    assert_allclose(1000 * motion.position_m, hand_mm(t_s[1::2]))


def test_sound_motion_is_never_touched(tmp_path):
    """Brisk reaches from rest at zero, through a coarse sensor that may be slower than its unsteady logger."""
    random = np.random.default_rng(2)
    for _ in range(60):
        rate_hz, reach_s = random.choice([10, 30, 125, 1000]), random.uniform(0.3, 1.0)
        t_s = np.cumsum(random.uniform(0.1, 1.9, 3 * rate_hz)) / rate_hz
        sensed_s = np.floor(t_s * (sensor_hz := random.choice([20, 60, 1e6]))) / sensor_hz
        share = np.clip((1.4 - np.abs(sensed_s - 1.5)) / reach_s, 0, 1)
        rows = np.outer(10 * share**3 - 15 * share**4 + 6 * share**5, random.uniform(-250, 250, 3)).round(1)
        motion = read(tmp_path, t_s, rows)
        assert motion.notes == ()
        assert_allclose(1000 * motion.position_m, rows)


@pytest.mark.parametrize("t_s", [np.arange(200) / 100, np.arange(200.0)])
def test_a_step_that_was_written_on_purpose_stays(tmp_path, t_s):
    rows = np.outer(np.arange(200) // 50 % 2, [0, 0, 100.0])
    assert_allclose(1000 * read(tmp_path, t_s, rows).position_m, rows)


def test_a_lasting_jump_is_taken_out_unless_it_is_to_be_kept(tmp_path):
    t_s = np.arange(300) / 50
    rows = hand_mm(t_s) + np.outer(t_s >= 3, [200, 0, -90])
    motion = read(tmp_path, t_s, rows)
    assert_allclose(1000 * motion.position_m, hand_mm(t_s), atol=0.05)
    assert "Took out 1 jump" in motion.notes[0]
    takes = read_clips([tmp_path / "hand.csv"], MotionFormat(), lambda share: None)
    assert [len(take.stream.t_s) for take in takes] == [150, 150]
    assert_allclose(1000 * read(tmp_path, t_s, rows, keep_jumps=True).position_m, rows)


@pytest.mark.parametrize(("turn", "low"), [(360, 0), (360, -180), (2 * np.pi, 0), (2 * np.pi, -np.pi), (4096, 0)])
def test_an_angle_that_wraps_is_followed(tmp_path, turn, low):
    t_s = np.arange(100) / 20
    angles = low + turn * (0.01 + 0.06 * np.sin(3 * t_s))
    rows = ((angles - low) % turn + low)[:, None]
    motion = read(tmp_path, t_s, rows, "t,angle", columns="angle", factor=0.03 / turn)
    assert_allclose(motion.position_m[:, 0], angles * 0.03 / turn, atol=1e-12)


def test_an_angle_is_not_taken_for_metres(tmp_path):
    with pytest.raises(InputError, match=r"in rad, which is not a length; set master.factor"):
        read(tmp_path, np.arange(3) / 10, [[0.1], [0.2], [0.3]], "t,angle (rad)", columns="2")


@pytest.mark.parametrize("leap_s", [2, 3600, 2e7, 1.7e9])
def test_a_leap_of_the_clock_is_closed(tmp_path, leap_s):
    t_s = np.arange(100) / 20
    motion = read(tmp_path, 12 + t_s + leap_s * (t_s > 1), hand_mm(t_s))
    assert_allclose(motion.t_s, t_s, atol=1e-5)
    assert motion.notes[0].startswith("Closed 1 leap of the clock")


def test_a_real_pause_keeps_its_length_and_is_told_of(tmp_path):
    t_s = np.delete(np.arange(200) / 20, range(50, 90))
    motion = read(tmp_path, t_s, hand_mm(t_s))
    assert_allclose(motion.t_s, t_s)
    assert motion.notes == ("The times have 1 pause, of up to 2.0 s.",)


def test_a_long_gap_is_called_a_guess(tmp_path):
    t_s = np.arange(200) / 20
    motion = read(tmp_path, t_s, np.where((np.abs(t_s - 5) < 1)[:, None], np.nan, hand_mm(t_s)))
    assert motion.t_s[-1] == t_s[-1]
    assert "1 gap too long to trust" in motion.notes[1]


@pytest.mark.parametrize("others", [1, 20])
def test_rows_of_another_topic_are_no_gaps(tmp_path, others):
    t_s = np.arange(30 * (others + 1)) / (10 * (others + 1))
    ours = np.arange(len(t_s)) % (others + 1) == 1
    rows = [["", *row] if mine else [1.5, "", "", ""] for mine, row in zip(ours, hand_mm(t_s) / 1000, strict=True)]
    motion = read(tmp_path, t_s, rows, "__time,/ft/force/x,/p/pose/position/x,/p/pose/position/y,/p/pose/position/z")
    assert_allclose(1000 * motion.position_m, hand_mm(t_s[ours]))
    assert not motion.gaps_s


@pytest.mark.parametrize("apart_s", [0, 0.001])
def test_each_axis_may_have_its_own_rows(tmp_path, apart_s):
    t_s = np.repeat(np.arange(40) / 20, 3) + np.tile(np.arange(3) * apart_s, 40)
    motion = read(tmp_path, t_s, np.where(np.tile(np.eye(3), (40, 1)), hand_mm(t_s), np.nan))
    assert_allclose(1000 * motion.position_m, hand_mm(motion.t_s + 2 * apart_s), atol=0.01)
    assert motion.t_s[-1] == pytest.approx(1.95, abs=0.003)
    assert not motion.gaps_s
