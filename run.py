#!/usr/bin/env python3
"""Sets Farhand up in .venv and opens it. `test` runs the tests; other arguments go to `farhand`."""

from __future__ import annotations

import ctypes
import hashlib
import importlib.util
import os
import platform
import re
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "farhand-installed"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
INDEX_PATIENCE_S = 15
# From the wheels that PySide6 and torch publish.
PYTHONS = ((3, 11), (3, 14))
OLDEST_GLIBC = {"linux-x86_64": (2, 34), "linux-aarch64": (2, 39)}
OLDEST_MACOS = 14
# Windows allows a folder 247 characters. torch's deepest takes 156, after the 25 of \.venv\Lib\site-packages\.
LONGEST_WINDOWS_ROOT = 247 - 156 - 25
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


def platform_problem() -> str:
    """Why pip would fail here, after a long download and with a message about something else."""
    if not PYTHONS[0] <= sys.version_info[:2] <= PYTHONS[1]:
        oldest, newest = (".".join(map(str, version)) for version in PYTHONS)
        return f"Farhand needs Python {oldest} to {newest}, and this is {platform.python_version()}."
    built_for = sysconfig.get_platform()
    if sys.platform == "darwin":
        release, _, processor = platform.mac_ver()
        if processor != "arm64":
            return "Farhand needs a Mac with Apple silicon, and an arm64 Python: torch has no build for Intel."
        if int(release.partition(".")[0]) < OLDEST_MACOS:
            return f"Farhand needs macOS {OLDEST_MACOS} or later, and this is {release}."
    elif built_for in OLDEST_GLIBC:
        library, release = platform.libc_ver()
        if library != "glibc" or tuple(map(int, release.split(".")[:2])) < OLDEST_GLIBC[built_for]:
            oldest = ".".join(map(str, OLDEST_GLIBC[built_for]))
            found = f"{library} {release}" if library else "another C library"
            return f"Farhand needs glibc {oldest} or later on {built_for}, for Qt, and this system has {found}."
    elif built_for != "win-amd64":
        return f"Farhand's libraries have no builds for {built_for}, which this Python is for. See docs/install.md."
    return ""


def path_problem() -> str:
    if sys.platform != "win32" or len(str(ROOT)) <= LONGEST_WINDOWS_ROOT or long_paths_enabled():
        return ""
    return (
        f"The path of this folder is too long for Windows to install torch under it: {len(str(ROOT))} characters,"
        f" and the most is {LONGEST_WINDOWS_ROOT}.\n\n    {ROOT}\n\n"
        "Move it to a shorter one, such as C:\\farhand. Or switch on long paths in Windows (LongPathsEnabled)."
    )


def long_paths_enabled() -> bool:
    if sys.platform == "win32":
        import winreg

        settings = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, settings) as key:
            return winreg.QueryValueEx(key, "LongPathsEnabled")[0] == 1
    return False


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


def pip_install(*arguments: str) -> None:
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--no-compile", *arguments]
    subprocess.run(command, cwd=ROOT, check=True, stdout=sys.stderr)


def offers_torch(version: str, *source: str, patience_s: float | None = None) -> bool:
    """Asked through pip, so that the user's mirror, proxy and certificates apply."""
    command = [str(PYTHON), "-m", "pip", "index", "versions", "torch", "--retries=0", *source]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=patience_s)
    except subprocess.TimeoutExpired:
        return False
    return any(line.startswith("Available") and version in line for line in answer.stdout.splitlines())


def install_cpu_torch() -> None:
    """PyPI's torch for Linux brings several GB of CUDA. Once the CPU build is in, it meets the project's pin."""
    (pinned,) = re.findall(r'"torch==([\d.]+)"', (ROOT / "pyproject.toml").read_text("utf-8"))
    cpu_build = f"{pinned}+cpu"
    if any(VENV.glob(f"lib/*/site-packages/torch-{pinned}*.dist-info")) or offers_torch(cpu_build):
        return  # Of the builds that pip's own sources have, it prefers this one.
    if offers_torch(cpu_build, "--index-url", CPU_INDEX, patience_s=INDEX_PATIENCE_S):
        pip_install("--no-deps", "--index-url", CPU_INDEX, f"torch=={cpu_build}")  # Nothing else comes from there.
    else:
        print(f"{CPU_INDEX} cannot be reached, so pip takes torch's CUDA build, of several GB.", file=sys.stderr)


def wanted_stamp() -> str:
    return hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()


def install_project() -> None:
    print(f"Installing into {VENV}", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    if sys.platform == "linux":
        install_cpu_torch()
    pip_install("--editable", ".[test]")
    # pip would compile on one core, and spend most of its time on code that never runs, or never in the window.
    unused = r"[\\/](tests?|testing|torch|torchgen|sympy|networkx)[\\/]"
    folders = [str(VENV / ("Lib" if os.name == "nt" else "lib")), "console", "drivers", "predictors"]
    subprocess.run([PYTHON, "-m", "compileall", "-qq", "-j", "0", "-x", unused, *folders], cwd=ROOT, check=False)
    STAMP.write_text(wanted_stamp())


def in_parallel() -> list[str]:
    """pytest's options for the whole suite. Only Linux lets the real-time tests come first: see tests/lanes.py."""
    if sys.platform != "linux":
        return []
    workers = min(len(os.sched_getaffinity(0)) + 1, 5)  # The real-time one mostly waits.
    return ["-n", str(workers), "--dist=loadgroup", "--no-loadscope-reorder", "--durations=15"]


def main(arguments: list[str]) -> None:
    installed = STAMP.exists() and STAMP.read_text() == wanted_stamp()
    if not installed and (problem := platform_problem() or path_problem()):
        sys.exit(problem)
    first = arguments[0] if arguments else ""
    try:
        if sys.platform == "linux" and first not in NO_WINDOW and (first != "run" or "--window" in arguments):
            install_system(testing=first == "test")
        if not installed:
            install_project()
    except subprocess.CalledProcessError:
        sys.exit("Set-up failed; the lines above say why.")
    command = [str(PYTHON), "-P", "-m", "console", *arguments]
    if first == "test":
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", *(arguments[1:] or in_parallel())]
    if os.name == "nt":
        signal.signal(signal.SIGINT, lambda *_: None)  # Or else Ctrl+C would kill Farhand while it finishes its files.
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)  # So that signals reach Farhand itself.


if __name__ == "__main__":
    main(sys.argv[1:])
