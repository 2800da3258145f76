import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from console.core.loading import for_good
from tests import fork_server
from tests.lanes import has_own_display, pytest_collection_modifyitems, pytest_runtest_setup  # noqa: F401
from tests.support import DATA, display, load_kernels

# Neither check by the clock means anything in a worker that gives way to the real-time tests.
_UNTIMED = {"deadline": None, "suppress_health_check": [HealthCheck.too_slow]}
settings.register_profile("quick", derandomize=True, max_examples=60, database=None, **_UNTIMED)
settings.load_profile("quick")


def pytest_configure(config):
    home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)  # For fixtures wider than `home`.
    os.environ.update(FARHAND_HOME=home.name, XDG_DOCUMENTS_DIR=home.name)
    config.add_cleanup(home.cleanup)
    screen = display(own=has_own_display(config))
    screen.__enter__()
    config.add_cleanup(lambda: screen.__exit__(None, None, None))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The test modules load torch, Qt and more. Every later collection of garbage would go through all of that."""
    with for_good():
        return (yield)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Once, before the workers start, and not once in each."""
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):  # Their idle threads would spin on the others' cores.
        os.environ.setdefault(name, "1")
    load_kernels()


@pytest.fixture(scope="session")
def compiled():
    """Fills the kernel cache, so that a child process starts promptly."""
    load_kernels()


@pytest.fixture(scope="session", autouse=True)
def quick_processes():
    with fork_server.in_place_of_spawn():
        yield


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """For what every test needs. pytest's own are numbered, and it lists all the earlier ones to make each."""
    parent = tmp_path_factory.mktemp("users")
    return lambda: Path(tempfile.mkdtemp(dir=parent))


@pytest.fixture(autouse=True)
def profiles(new_folder, monkeypatch):
    """Keeps the user's own device profiles out of the tests, and safe from them."""
    monkeypatch.setenv("FARHAND_PROFILES", str(folder := new_folder()))
    return folder


@pytest.fixture(autouse=True)
def home(new_folder, monkeypatch):
    """The same for the remembered settings and the log."""
    monkeypatch.setenv("FARHAND_HOME", str(folder := new_folder()))
    return folder


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("needs the reference data; see docs/development.md")
    return DATA
