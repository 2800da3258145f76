#!/usr/bin/env python3
"""Sets Farhand up in .venv and opens it. `test` runs the tests; other arguments go to `farhand`."""

from __future__ import annotations

import ctypes
import hashlib
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
NO_WINDOW = (
    "simulate",
    "export",
    "metrics",
    "study",
    "emulate",
    "figures",
    "rerun",
    "devices",
    "bench",
    "train",
    "evaluate",
    "sweep",
    "-h",
    "--help",
    "--version",
)

# What Qt and OpenGL load on Linux, and the Debian or Ubuntu package that has it.
LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libGLX_mesa.so.0": "libglx-mesa0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
}


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def system_command(testing: bool) -> str:
    """The command that installs what is missing, or nothing."""
    libraries = [name for name in LIBRARIES if not loads(name)]
    xvfb = testing and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY") or shutil.which("Xvfb"))
    sudo = "sudo " * (os.geteuid() != 0)
    if shutil.which("apt-get"):
        packages = [LIBRARIES[name] for name in libraries] + ["xvfb"] * xvfb
        packages += ["python3-venv"] * (not PYTHON.exists() and not importlib.util.find_spec("ensurepip"))
        return f"{sudo}apt-get update && {sudo}apt-get install -y {' '.join(packages)}" if packages else ""
    if shutil.which("dnf"):
        packages = [f"{name}()(64bit)" for name in libraries] + ["xorg-x11-server-Xvfb"] * xvfb
        return f"{sudo}dnf install -y {shlex.join(packages)}" if packages else ""
    if libraries or xvfb:
        print(f"Install these with your package manager: {' '.join(libraries + ['Xvfb'] * xvfb)}", file=sys.stderr)
    return ""


def install_system(testing: bool) -> None:
    if not (command := system_command(testing)):
        return
    print(f"Farhand needs some system packages:\n\n    {command}\n", file=sys.stderr)
    if sys.stdin is not None and sys.stdin.isatty():
        agreed = input("Run this now? [y/N] ").strip().lower() in ("y", "yes")
    else:
        agreed = os.geteuid() == 0
    if not agreed:
        sys.exit("Run that command, then start again.")
    subprocess.run(
        command, shell=True, check=True, stdout=sys.stderr, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    )


def install_project() -> None:
    stamp = VENV / "farhand-installed"
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {VENV}", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--no-compile", "--editable", ".[test]"]
    subprocess.run(install, cwd=ROOT, check=True, stdout=sys.stderr)
    # pip would compile on one core, and spend most of its time on code that never runs, or never in the window.
    unused = r"[\\/](tests?|testing|torch|torchgen|sympy|networkx)[\\/]"
    folders = [str(VENV / ("Lib" if os.name == "nt" else "lib")), "console", "drivers", "predictors"]
    subprocess.run([PYTHON, "-m", "compileall", "-qq", "-j", "0", "-x", unused, *folders], cwd=ROOT, check=False)
    stamp.write_text(wanted)


def in_parallel() -> list[str]:
    """pytest's options for the whole suite. Only Linux lets the real-time tests come first: see tests/lanes.py."""
    if sys.platform != "linux":
        return []
    workers = min(len(os.sched_getaffinity(0)) + 1, 5)  # The real-time one mostly waits.
    return ["-n", str(workers), "--dist=loadgroup", "--no-loadscope-reorder", "--durations=15"]


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Farhand needs Python 3.11 or later.")
    first = arguments[0] if arguments else ""
    try:
        if sys.platform == "linux" and first not in NO_WINDOW and (first != "run" or "--window" in arguments):
            install_system(testing=first == "test")
        install_project()
    except subprocess.CalledProcessError:
        sys.exit("Set-up failed; the lines above say why.")
    command = [str(PYTHON), "-P", "-m", "console", *arguments]
    if first == "test":
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", *(arguments[1:] or in_parallel())]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)  # So that signals reach Farhand itself.


if __name__ == "__main__":
    main(sys.argv[1:])
