"""The set-up script's choices. Nothing is installed, and pip reaches only an index on loopback."""

import os
import socket
import sys
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path, PureWindowsPath
from threading import Thread
from types import SimpleNamespace

import pytest

import run


@pytest.fixture
def indexes(tmp_path, monkeypatch):
    """Serves /pypi with torch's usual build and /cpu with its CPU build. Gives the address, and what was installed."""
    for name, version in (("pypi", "2.13.0"), ("cpu", "2.13.0+cpu")):
        (folder := tmp_path / name / "torch").mkdir(parents=True)
        (folder / f"torch-{version}-py3-none-any.whl").touch()
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    installs = []
    monkeypatch.setattr(run, "PYTHON", Path(sys.executable))
    monkeypatch.setattr(run, "VENV", tmp_path / "venv")
    monkeypatch.setattr(run, "INDEX_PATIENCE_S", 60)
    monkeypatch.setattr(run, "pip_install", lambda *arguments: installs.append(arguments))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        settings = {"PIP_CONFIG_FILE": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1", "no_proxy": "127.0.0.1"}
        for name, value in (settings | {"PIP_INDEX_URL": f"{address}/pypi"}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(run, "CPU_INDEX", f"{address}/cpu")
        yield address, installs
        server.shutdown()


def test_torch_alone_comes_from_the_cpu_index(indexes):
    address, installs = indexes
    run.install_cpu_torch()
    assert installs == [("--no-deps", "--index-url", f"{address}/cpu", "torch==2.13.0+cpu")]


@pytest.mark.parametrize("has_it", ["a mirror", "the environment"])
def test_the_cpu_index_is_left_alone_when_torch_is_at_hand(indexes, monkeypatch, capsys, has_it):
    address, installs = indexes
    if has_it == "a mirror":
        monkeypatch.setenv("PIP_INDEX_URL", f"{address}/cpu")
    else:
        (run.VENV / "lib/python3.11/site-packages/torch-2.13.0.dist-info").mkdir(parents=True)
    monkeypatch.setattr(run, "CPU_INDEX", f"{address}/unasked")
    run.install_cpu_torch()
    assert (installs, "unasked" in capsys.readouterr().err) == ([], False)


def test_an_index_that_never_answers_is_given_up_and_named(indexes, monkeypatch, capsys):
    monkeypatch.setattr(run, "INDEX_PATIENCE_S", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(run, "CPU_INDEX", f"http://127.0.0.1:{silent.getsockname()[1]}")
        run.install_cpu_torch()
    assert (indexes[1], "cannot be reached, so pip takes torch's CUDA build" in capsys.readouterr().err) == ([], True)


@pytest.mark.parametrize(
    ("built_for", "system", "python", "problem"),
    [
        ("linux-x86_64", "glibc 2.34", (3, 11), ""),
        ("linux-x86_64", "glibc 2.31", (3, 11), "glibc 2.34 or later"),
        ("linux-x86_64", " ", (3, 11), "another C library"),
        ("linux-x86_64", "glibc 2.41", (3, 10), "Python 3.11 to 3.14"),
        ("linux-x86_64", "glibc 2.41", (3, 15), "Python 3.11 to 3.14"),
        ("linux-aarch64", "glibc 2.36", (3, 11), "glibc 2.39 or later"),
        ("linux-aarch64", "glibc 2.39", (3, 14), ""),
        ("linux-armv7l", "glibc 2.41", (3, 11), "no builds for linux-armv7l"),
        ("macosx-10.9-universal2", "arm64 14.0", (3, 12), ""),
        ("macosx-10.9-universal2", "arm64 13.6.1", (3, 12), "macOS 14 or later"),
        ("macosx-10.9-universal2", "x86_64 15.1", (3, 12), "Apple silicon"),
        ("win-amd64", " ", (3, 13), ""),
        ("win-arm64", " ", (3, 13), "no builds for win-arm64"),
        ("win32", " ", (3, 13), "no builds for win32"),
    ],
)
def test_a_platform_with_no_wheels_is_named(monkeypatch, built_for, system, python, problem):
    kind, release = system.split(" ")
    name = {"lin": "linux", "mac": "darwin", "win": "win32"}[built_for[:3]]
    facts = {"libc_ver": lambda: (kind, release), "mac_ver": lambda: (release, (), kind), "python_version": str}
    monkeypatch.setattr(run, "sys", SimpleNamespace(platform=name, version_info=python))
    monkeypatch.setattr(run, "sysconfig", SimpleNamespace(get_platform=lambda: built_for))
    monkeypatch.setattr(run, "platform", SimpleNamespace(**facts))
    assert problem in run.platform_problem() if problem else not run.platform_problem()


@pytest.mark.parametrize(("length", "enabled", "refused"), [(66, False, False), (67, False, True), (200, True, False)])
def test_a_long_windows_path_is_named(monkeypatch, length, enabled, refused):
    monkeypatch.setattr(run, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(run, "ROOT", PureWindowsPath("C:\\".ljust(length, "a")))
    monkeypatch.setattr(run, "long_paths_enabled", lambda: enabled)
    assert ("Move it to a shorter one" in run.path_problem()) == refused
