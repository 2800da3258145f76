import numpy as np
import pytest
from pyarrow import parquet
from scipy.io import loadmat

from console.core.errors import InputError
from console.files.table_writer import write_table

NAMES = ["level", "time_s", "passed"]
ROWS = [{"level": "=easy", "time_s": 1.5, "passed": True, "unlisted": 1}, {"level": 2, "passed": False}]


def test_csv_keeps_text_as_text_and_leaves_what_is_missing_empty(tmp_path):
    write_table(tmp_path / "t.csv", NAMES, ROWS)
    lines = (tmp_path / "t.csv").read_text("utf-8-sig").splitlines()
    assert lines == ['"level","time_s","passed"', '"\'=easy",1.5,true', "2,,false"]


def test_parquet_gives_a_mixed_column_one_type(tmp_path):
    write_table(tmp_path / "t.PARQUET", NAMES, ROWS)
    columns = parquet.read_table(tmp_path / "t.PARQUET").to_pydict()
    assert columns == {"level": ["=easy", "2"], "time_s": [1.5, None], "passed": [True, False]}


def test_mat_has_nan_for_a_missing_number(tmp_path):
    write_table(tmp_path / "t.mat", NAMES, ROWS)
    variables = loadmat(tmp_path / "t.mat", squeeze_me=True)
    assert variables["level"].tolist() == ["=easy", "2"]
    np.testing.assert_array_equal(variables["time_s"], [1.5, np.nan])


def test_another_ending_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(InputError, match=r"must end in \.csv, \.parquet, \.mat"):
        write_table(tmp_path / "t.xlsx", NAMES, ROWS)
    assert not list(tmp_path.iterdir())
