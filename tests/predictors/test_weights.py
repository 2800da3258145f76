import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import predictors
from predictors import weights
from resources import bundled


def test_the_shipped_weights_are_small_and_say_where_they_came_from():
    assert sum(path.stat().st_size for path in bundled("weights").values()) < 10_000_000
    for name, path in bundled("weights").items():
        found = weights.read(path)
        assert found.predictor == name and {"farhand", "date", "data", "method"} <= found.origin.keys()
        assert bool(found.origin["data"]["credits"]) == bool(found.origin["data"]["files"])


def test_bad_files_are_refused_by_cause(tmp_path, monkeypatch):
    good, path = weights.read(bundled("weights")["ar"]), tmp_path / "w"

    def refused(data, cause):
        path.write_bytes(data)
        with pytest.raises(ValueError, match=cause):
            predictors.create("ar", weights=path)

    refused(pickle.dumps({"a": 1}), "not a weights file")
    refused(good._replace(predictor="ma").encoded(), "are for ma, not ar")
    refused(good._replace(tensors=good.tensors | {"noise": np.eye(2)}).encoded(), "noise .* wrong shape")
    refused(good._replace(tensors=good.tensors | {"step_s": np.array([np.nan])}).encoded(), "not finite")
    refused(good._replace(tensors=good.tensors | {"step_s": np.zeros(1)}).encoded(), "out of range")
    with monkeypatch.context() as patch:
        patch.setattr(weights, "FORMAT_VERSION", 2)
        newer = good.encoded()
    refused(newer, "needs a newer Farhand")
    with pytest.raises(ValueError, match="No such file"):
        predictors.create("ar", weights=tmp_path / "missing")


@given(st.integers(0, 10_000))
def test_a_cut_file_is_refused(tmp_path_factory, at):
    data, path = bundled("weights")["ses"].read_bytes(), tmp_path_factory.getbasetemp() / "cut"
    path.write_bytes(data[: at % len(data)])
    with pytest.raises(ValueError, match="not a weights file"):
        weights.read(path)
