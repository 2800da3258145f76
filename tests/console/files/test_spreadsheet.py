import csv

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from console.files.spreadsheet import write_csv


def written(path, *values):
    write_csv(path, ["a"] * len(values), [values])
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1]


def test_formulas_become_text_and_numbers_stay_numbers(tmp_path):
    values = ("=1+1", " @SUM(A1)", "-2", "Zoë; =1", -2, np.float32(-0.5), None, float("nan"), True)
    expected = ["'=1+1", "' @SUM(A1)", "'-2", "Zoë; =1", "-2", "-0.5", "", "", "true"]
    assert written(tmp_path / "a.csv", *values) == expected


@given(st.text(st.sampled_from('=+-@\t\r\n",; aé'), max_size=8))
def test_any_text_comes_back_whole_and_never_as_a_formula(tmp_path_factory, text):
    found, _ = written(tmp_path_factory.getbasetemp() / "any.csv", text, 1)
    assert found in (text, f"'{text}")
    assert not found.lstrip().startswith(tuple("=+-@"))
