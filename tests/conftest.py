import pytest
from hypothesis import settings

from tests.support import DATA, display, simulated

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    screen = display()
    screen.__enter__()
    config.add_cleanup(lambda: screen.__exit__(None, None, None))


@pytest.fixture(scope="session")
def compiled():
    """Fills the kernel cache, so that a child process starts promptly."""
    from console.control import compile_schemes

    simulated("duration_s=0.01")
    compile_schemes()


@pytest.fixture(autouse=True)
def profiles(tmp_path_factory, monkeypatch):
    """Keeps the user's own device profiles out of the tests, and safe from them."""
    monkeypatch.setenv("FARHAND_PROFILES", str(folder := tmp_path_factory.mktemp("profiles")))
    return folder


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("needs the reference data; see docs/development.md")
    return DATA
