from contextlib import closing

import pytest

from console.workflows.training.store import TrainingStore


@pytest.fixture
def store(tmp_path):
    with closing(TrainingStore(tmp_path / "class")) as store:
        yield store


@pytest.fixture
def ann(store):
    return store.add_trainee("Ann")
