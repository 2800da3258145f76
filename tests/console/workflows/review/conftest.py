import pytest

from tests.console.workflows.review.support import eventful


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    return eventful(tmp_path_factory.mktemp("review") / "eventful.mcap")
