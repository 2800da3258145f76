import json
import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from console.core.errors import InputError
from console.protocol.states import State
from console.trials.recording import Recording
from tests.support import replaying, wait_for

FARHAND = [sys.executable, "-m", "console"]
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
pytestmark = pytest.mark.usefixtures("compiled")


def farhand(*arguments):
    return subprocess.run([*FARHAND, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=120)


@contextmanager
def started(*arguments):
    with subprocess.Popen([*FARHAND, *map(str, arguments)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def rows_so_far(path):
    try:
        return len(Recording(path).read(["t_s"]))
    except InputError:
        return 0


def test_simulate_export_and_metrics(tmp_path):
    assert farhand("simulate", "free", "-o", tmp_path / "t.mcap", "--set", "duration_s=1").returncode == 0
    assert farhand("export", tmp_path / "t.mcap", "-o", tmp_path / "t.csv").returncode == 0
    assert len((tmp_path / "t.csv").read_text().splitlines()) == 1001
    assert json.loads(farhand("metrics", tmp_path / "t.mcap", "--json").stdout)["simulated_operator"]
    assert "Simulated operator" in farhand("metrics", tmp_path / "t.mcap").stdout
    for chosen, sigma in (({"PYTHONIOENCODING": "cp1252"}, rb"\u03c3"), (ASCII_LOCALE, "σ".encode())):
        piped = subprocess.run([*FARHAND, "metrics", tmp_path / "t.mcap"], capture_output=True, env=os.environ | chosen)
        assert (piped.returncode, sigma in piped.stdout) == (0, True), piped.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere.toml", "nowhere.toml: no such file"),
        ("replay {}/gone.mcap", "gone.mcap: No such file"),
        ("simulate default -o {}/t.mcap --set master.driver=serial", "needs real time"),
        ("run default -o {}/t.mcap --set master.driver=serial", "needs master.port"),
        ("run default -o {}/no/t.mcap", "there is no folder"),
        ("metrics {}", "a folder, not a file"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(tmp_path, arguments, cause):
    done = farhand(*(word.format(tmp_path) for word in arguments.split()))
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [[], ["--arm"], ["--window"]])
def test_a_serial_device_drives_the_robot_and_gets_force_only_when_armed(tmp_path, options):
    replaying(tmp_path, (0, 0, 0, 0), (0.6, 0, 0.02, -0.05))
    with started("emulate", "--file", tmp_path / "hand.csv") as emulator:
        port = emulator.stdout.readline().strip()
        done = farhand(
            "run",
            "default",
            "-o",
            tmp_path / "t.mcap",
            "--set=master.driver=serial",
            f"--set=master.port={port}",
            "--set=duration_s=1.5",
            *options,
        )
    assert done.returncode == 0, done.stderr
    rows = Recording(tmp_path / "t.mcap").read()
    if "fault" in done.stderr:
        assert not rows["device_z_n"][rows["state"] == State.FAULT].any()
        pytest.skip(f"this machine stalled, and the loop rightly stopped: {done.stderr}")
    assert rows["slave_y_m"][-1] - rows["slave_y_m"][0] == pytest.approx(0.02, abs=0.002)
    assert rows["felt_z_n"].max() > 5
    assert (0.5 < rows["device_z_n"].max() <= 2) if "--arm" in options else not rows["device_z_n"].any()


@pytest.mark.parametrize("end", ["kill", "terminate"])
def test_an_ended_process_leaves_its_recording(tmp_path, end):
    with started("run", "default", "-o", tmp_path / "t.mcap", "--set=duration_s=600") as process:
        count = wait_for(lambda: (count := rows_so_far(tmp_path / "t.mcap")) > 500 and count)
        getattr(process, end)()
        assert process.stdout.read() is not None  # This ends only once the servo, which shares it, has gone too.
    recording = Recording(tmp_path / "t.mcap")
    t_s = recording.read()["t_s"]
    assert len(t_s) >= count
    assert (np.diff(t_s) > 0).all()
    assert recording.complete == (end == "terminate" and sys.platform != "win32")


def test_one_command_draws_the_papers_figures(tmp_path):
    assert farhand("figures", "paper-contact", "-o", tmp_path).returncode == 0
    assert [path.read_bytes()[1:4] for path in tmp_path.iterdir()] == [b"PNG"] * 3
