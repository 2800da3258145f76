import json
import warnings
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet, table
from scipy.io import loadmat, matlab, savemat
from scipy.sparse import eye_array

from console.core.errors import InputError
from console.files.matlab import read_mat
from console.files.motion_settings import MotionFormat, MotionSettings
from console.trials.hand_motion import read_motion, read_motions
from console.workflows.forecasting.clips import motion_files

T_S = np.arange(50) / 25
HAND_M = np.column_stack([np.sin(T_S), np.cos(T_S), T_S]) / 10


def read(path, **options):
    return read_motions(path, MotionFormat(**options))


@pytest.mark.parametrize("suffix", [".mat", ".npz"])
@pytest.mark.parametrize(
    ("arrays", "options"),
    [
        ({"pos": HAND_M, "vel": -HAND_M, "t": T_S}, {}),
        ({"data": HAND_M.T * 1000, "time_ms": T_S * 1000}, {"units": "mm"}),
        ({"t": T_S, "p": HAND_M, "hand_force": -HAND_M}, {}),
        ({"t": T_S, **dict(zip("xyz", HAND_M.T, strict=True)), "other": -HAND_M}, {}),
        ({"t": T_S, "pos_mm": HAND_M * 1000}, {}),
        ({"t": T_S, "pos_in": HAND_M}, {"units": "m"}),
        ({"t": T_S, "pos": HAND_M, "x_offset": np.zeros(6)}, {}),
        ({"pos_s": HAND_M, "x_offset": np.zeros(6)}, {"rate_hz": 25}),
        ({"a": -HAND_M, "b": HAND_M}, {"variable": "b", "rate_hz": 25}),
        ({"all": np.column_stack([T_S, HAND_M * 2])}, {"time_column": 1, "columns": "2,3,4", "factor": 0.5}),
        ({"t_s": T_S, **{f"{axis}_mm": 1000 * values for axis, values in zip("xyz", HAND_M.T, strict=True)}}, {}),
    ],
)
def test_arrays_as_people_save_them(tmp_path, suffix, arrays, options):
    path = tmp_path / f"hand{suffix}"
    savemat(path, arrays) if suffix == ".mat" else np.savez(path, **arrays)
    (motion,) = read(path, **options)
    assert_allclose(motion.position_m, HAND_M, atol=1e-12)
    assert_allclose(motion.t_s, T_S)


def test_a_struct_array_holds_several_trials(tmp_path):
    trials = np.array([(HAND_M.T, T_S), (2 * HAND_M[:40].T, T_S[:40])], [("pos", object), ("time", object)])
    savemat(path := tmp_path / "trials.mat", {"trials": trials})
    assert [len(motion.t_s) for motion in read(path)] == [50, 40]
    assert_allclose(read(path, variable="trials.2.pos")[0].position_m, 2 * HAND_M[:40])
    assert_allclose(read_motion(MotionSettings(file=path, part=2)).position_m, 2 * HAND_M[:40])
    with pytest.raises(InputError, match="no part 3; it holds 2"):
        read_motion(MotionSettings(file=path, part=3))


def test_jigsaws_kinematics_need_no_options_and_the_arms_are_crossed(tmp_path):
    np.savetxt(path := tmp_path / "Suturing_B001.txt", np.arange(1, 77) / 100 + T_S[:, None], "%14.6f", "  ")
    for side, columns in (("master", [[1, 2, 3], [20, 21, 22]]), ("slave", [[58, 59, 60], [39, 40, 41]])):
        motions = read(path, side=side)
        assert_allclose([100 * motion.position_m[0] for motion in motions], columns)
        assert_allclose(motions[1].t_s, np.arange(50) / 30)


def test_doubt_and_danger_are_refused(tmp_path):
    np.savez(path := tmp_path / "hand.npz", a=HAND_M, b=HAND_M * np.where(T_S == 1, np.nan, 1)[:, None])
    with pytest.raises(InputError, match=r"set master.variable.* a \(50 x 3\), b"):
        read(path)
    assert read(path, variable="b", rate_hz=25)[0].notes == ("Bridged 1 gap, of up to 80 ms.",)
    for name, array, cause in (
        ("vel", HAND_M, "set master.variable"),
        ("pos_in", HAND_M, "inches"),
        ("pos", np.ones((9, 3, 2)), "9 x 3 x 2"),
    ):
        np.savez(path, **{name: array})
        with pytest.raises(InputError, match=cause):
            read(path, rate_hz=30)
    np.savez(path, pos=np.array([{"pickled": 1}]))
    with pytest.raises(InputError, match="allow_pickle"):
        read(path)


def test_npy_and_parquet(tmp_path):
    np.save(tmp_path / "hand.npy", HAND_M.T)
    parquet.write_table(table([T_S, *HAND_M.T * 1000], ["t", "x_mm", "y_mm", "z_mm"]), tmp_path / "hand.parquet")
    for (motion,) in (read(tmp_path / "hand.npy", rate_hz=25), read(tmp_path / "hand.parquet")):
        assert_allclose(np.column_stack([motion.t_s, motion.position_m]), np.column_stack([T_S, HAND_M]))


@pytest.mark.parametrize("name", ["t", "__index_level_0__"])
@pytest.mark.parametrize("start", [np.datetime64("2026-01-01", "ns"), np.timedelta64(5, "ms")])
def test_parquet_dates_and_durations_are_times(tmp_path, name, start):
    times, path = start + np.arange(50) * np.timedelta64(40, "ms"), tmp_path / "hand.parquet"
    parquet.write_table(table([*HAND_M.T, times], [*"xyz", name]), path)
    assert_allclose(read(path)[0].t_s, T_S)
    times[7] = "NaT"
    parquet.write_table(table([*HAND_M.T, times], [*"xyz", name]), path)
    with pytest.raises(InputError, match="sample 8, column 4: a time is missing"):
        read(path)


def test_a_trials_own_clock_comes_before_the_files(tmp_path):
    savemat(path := tmp_path / "hand.mat", {"t": 2 * T_S, "trial": {"pos": HAND_M, "t": T_S}})
    assert_allclose(read(path)[0].t_s, T_S)


@pytest.mark.parametrize("suffix", [".mat", ".npz"])
def test_a_cut_file_or_one_that_unpacks_hugely_is_refused_by_name(tmp_path, monkeypatch, suffix):
    path, still = tmp_path / f"cut{suffix}", np.zeros((10_000, 3))
    savemat(path, {"pos": still}, do_compression=True) if suffix == ".mat" else np.savez_compressed(path, pos=still)
    data = path.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(InputError, match="unpacks to over"):
        patch.setattr("console.files.archives.UNPACKED_BYTES", 100 * len(data))
        read(path, rate_hz=30)
    for size in range(0, len(data) - 20, 13):
        path.write_bytes(data[:size])
        with pytest.raises(InputError, match=f"cut{suffix}"):
            read(path, rate_hz=30)


@pytest.mark.parametrize(("at", "byte"), [(176, 200), (176, 14), (144, 5), (145, 8)])  # Type, class, complex.
def test_a_damaged_type_in_a_mat_file_is_refused(tmp_path, at, byte):
    others = {"c": 1j * T_S, "note": "a", "blank": "", "none": [], "sparse": eye_array(3, format="csc") * 1j}
    savemat(path := tmp_path / "hand.mat", {"pos": HAND_M, "t": T_S, "more": others})
    assert_allclose(read(path)[0].position_m, HAND_M)
    data = bytearray(path.read_bytes())
    data[at] = byte
    path.write_bytes(data)
    with pytest.raises(InputError, match="it is damaged"):
        read(path, rate_hz=30)


@pytest.mark.parametrize("compressed", [False, True])
def test_any_damage_to_a_mat_file_is_read_or_refused(tmp_path, compressed):
    others = {"c": 1j * T_S[:3], "note": "a", "cells": np.array([1.0, "b"], object), "sparse": eye_array(3).tocsc()}
    savemat(path := tmp_path / "hand.mat", {"pos": HAND_M[:6], "more": others}, do_compression=compressed)
    whole, random = path.read_bytes(), Random(1)
    for _ in range(500):
        data = bytearray(whole)
        for _ in range(random.randint(1, 3)):
            data[random.randrange(120, len(data))] = random.choice([0, 1, 2, 5, 14, 15, 255, random.randrange(256)])
        path.write_bytes(data)
        with suppress(InputError):
            (motion,) = read(path, rate_hz=25)
            assert not compressed or np.array_equal(motion.position_m, HAND_M[:6])


def numeric_leaves(value):
    if isinstance(value, dict):
        value = [inner for name, inner in value.items() if not name.startswith("__")]
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    if isinstance(value, list):
        return [leaf for inner in value for leaf in numeric_leaves(inner)]
    return [value] if isinstance(value, np.ndarray) and value.dtype.kind in "fiub" and value.size > 1 else []


def test_files_that_matlab_itself_wrote_read_as_in_scipy():
    paths = sorted(Path(matlab.__file__).parent.glob("tests/data/test*_[67].*_*.mat"))
    paths = [path for path in paths if not any(word in path.name for word in ("hdf5", "func", "object"))]
    if not paths:
        pytest.skip("this SciPy has no test data")
    for path in paths:
        with warnings.catch_warnings(action="ignore"):
            theirs = numeric_leaves(loadmat(path, simplify_cells=True))
        for ours, expected in zip(numeric_leaves(read_mat(path)), theirs, strict=True):
            assert_array_equal(ours, expected)


def lerobot(folder, state, names=None):
    """Two episodes in one file, with a picture in each frame, as in version 3 of its layout."""
    (path := folder / "data/chunk-000/file-000.parquet").parent.mkdir(parents=True)
    frames = {
        "action": [list(-row) for row in state],
        "observation.state": [None if i == 7 else list(row) for i, row in enumerate(state.astype("f4"))],
        "observation.images.top": [{"bytes": b"png", "path": "a.png"}] * 50,
        "timestamp": np.append(T_S[:30], T_S[:20]).astype("f4"),
        "episode_index": [4] * 30 + [5] * 20,
    }
    parquet.write_table(table(frames), path)
    (folder / "meta").mkdir()
    parquet.write_table(table({"task_index": [0]}), folder / "meta/tasks.parquet")
    (folder / "meta/info.json").write_text(json.dumps({"features": {"observation.state": {"names": names}}}))
    return path


def test_lerobot_episodes_are_parts(tmp_path):
    first, second = read(path := lerobot(tmp_path, HAND_M))
    assert_allclose(first.position_m, np.delete(HAND_M[:30], 7, 0), atol=1e-7)
    assert first.notes == ("Bridged 1 gap, of up to 80 ms.",)
    assert_allclose(np.column_stack([second.t_s, second.position_m]), np.c_[T_S[:20], HAND_M[30:]], atol=1e-6)
    assert_allclose(read(path, variable="action")[1].position_m, -HAND_M[30:])
    assert motion_files([tmp_path]) == [path]


@pytest.mark.parametrize("names", [["grip", "ee.z", "ee.y", "ee.x"], [[*"gzyx"]], {"motors": ["grip", "z", "y", "x"]}])
def test_lerobot_names_its_columns(tmp_path, names):
    path = lerobot(tmp_path, np.column_stack([T_S, HAND_M[:, ::-1]]), names)
    assert_allclose(read(path)[1].position_m, HAND_M[30:], atol=1e-7)


def test_any_damage_to_a_parquet_file_is_read_or_refused(tmp_path):
    whole, random = (path := lerobot(tmp_path, HAND_M)).read_bytes(), Random(1)
    for _ in range(200):
        data = bytearray(whole)
        for _ in range(4):
            data[random.randrange(len(data))] = random.randrange(256)
        path.write_bytes(data)
        with suppress(InputError):
            assert all(np.isfinite(motion.position_m).all() for motion in read(path))


def test_joint_angles_are_not_taken_for_a_position(tmp_path):
    path = lerobot(tmp_path, np.tile(HAND_M, 2), [f"joint{n}.pos" for n in range(6)])
    with pytest.raises(InputError, match=r"set master.columns \(it has joint0.pos, "):
        read(path)


@pytest.mark.parametrize("columns", ["a,b,c", "1,2,3"])
def test_a_list_beside_a_tables_own_columns_is_passed_over(tmp_path, columns):
    parquet.write_table(table([*HAND_M.T, T_S, list(-HAND_M)], [*"abct", "joints"]), tmp_path / "hand.parquet")
    assert_allclose(read(tmp_path / "hand.parquet", columns=columns)[0].position_m, HAND_M)


def test_parquet_structs_are_columns(tmp_path):
    poses = [{"position": dict(zip("xyz", row, strict=True))} for row in HAND_M]
    parquet.write_table(table({"t": T_S, "pose": poses, "note": ["a"] * 50}), tmp_path / "hand.pq")
    assert_allclose(read(tmp_path / "hand.pq")[0].position_m, HAND_M)


def test_every_public_set_is_read(data):
    from tests.motion_sets import takes

    assert [len(takes(name)) for name in ("Franka", "Panda", "Rig")] == [16, 6, 8]
