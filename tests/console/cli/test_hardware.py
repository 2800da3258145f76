import json
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from serial.tools import list_ports
from typer.testing import CliRunner

from console.cli.main import app
from console.core.errors import InputError
from console.engine.masters import Homing, open_master
from console.settings.device_profile import AxisProfile, Profile, save_profile
from console.workflows.bench.results import read_results
from drivers.emulators.handle import Handle
from drivers.replay import Motion, Replay
from tests.console.cli.test_main import FARHAND, farhand, started
from tests.console.workflows.bench.support import Rig
from tests.drivers.wires import served
from tests.support import scenario, wait_for

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX signals and a pseudo-terminal")


def invoke(*arguments, typed=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)


def test_devices_lists_usb_identities_and_opens_nothing(monkeypatch, tmp_path):
    (port := tmp_path / "ttyUSB0").touch()
    found = SimpleNamespace(
        device=str(port), vid=0x403, pid=0x6001, serial_number="A123", manufacturer="FTDI", product=""
    )
    monkeypatch.setattr(list_ports, "comports", lambda: [found])
    monkeypatch.setattr("serial.serial_for_url", None)
    save_profile(Profile(driver="lines", usb_serial_number="A123", axes=[AxisProfile()]))
    assert invoke("devices").stdout.splitlines()[1].split()[:5] == [str(port), "0403:6001", "A123", "FTDI", "lines"]
    assert json.loads(invoke("devices", "--json").stdout)[0]["usb_id"] == "0403:6001"


def test_a_script_gets_raw_data_a_report_a_comparison_and_an_exit_code(tmp_path):
    (limits := tmp_path / "limits.toml").write_text("dynamics.mass_kg = { min = 0.095, max = 0.105 }")
    (earlier := Rig(tmp_path)).run("dynamics", chirp_s=2)
    done = invoke(
        *("bench", "--lock-step", "--driver=odrive", "--handle=mass_kg=0.2", "--arm", "--tests=dynamics"),
        "--set=bench.note=1.10",
        *("--set=bench.chirp_s=2", "--limits", limits, "--compare", earlier.last, "-o", tmp_path / "new"),
    )
    assert (done.exit_code, "+100.0%" in done.stdout, "must be ≥ 0.095, ≤ 0.105" in done.stderr) == (3, True, True)
    assert ("driver (odrive, earlier serial)" in done.stderr, read_results(tmp_path / "new").plan.note) == (
        True,
        "1.10",
    )
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"dynamics.csv", "results.json", "report.html"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("bench", "give --port"),
        ("bench --port {}/ttyACM0", "cannot open"),
        ("bench --lock-step --tests wall", "add --arm"),
        ("bench --lock-step --tests speed", "no test 'speed'"),
        ("bench --lock-step --set bench.force_n=lots", "force_n"),
        ("bench --lock-step --handle mass=1", "mass: no such key"),
        ("bench --lock-step --limits {}/no.toml", "no.toml"),
        ("bench --lock-step --compare {}", "results.json"),
        ("emulate --driver falcon", "'odrive'"),
    ],
)
def test_bad_input_is_named_and_leaves_no_folder(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        invoke(*(word.format(tmp_path) for word in arguments.split()))
    assert not list(tmp_path.iterdir())


def test_calibrating_at_a_terminal_saves_a_profile(profiles):
    steps, limits = "n\nn\nn\ny\nn\n", "8\n\n\n\nz\n\n3\n\n\n\nz\ny\n"  # Enter declines 8 N.
    done = invoke(
        "bench",
        "--lock-step",
        "--driver=odrive",
        "--handle=motor_gain=-1",
        "--calibrate",
        "--arm",
        typed=steps + limits,
    )
    text = next(profiles.iterdir()).read_text()
    assert "reversed, and is corrected" in done.stdout
    assert "from 2 N to 8 N also raises the force gain: every force becomes up to 4 times" in done.stdout
    assert all(part in text for part in ("force_constant = -1.0", "force_n = 3.0", 'slave_axes = "z"'))


def test_calibrating_saves_to_a_named_profile_that_is_new(tmp_path):
    path = tmp_path / "mine.toml"
    done = invoke(
        "bench",
        "--lock-step",
        "--driver=odrive",
        "--calibrate",
        f"--set=master.profile={path}",
        typed="n\n" * 3 + "\n" * 5,
    )
    assert ('driver = "odrive"' in path.read_text(), "mine.toml" in done.stderr) == (True, False)


def test_bench_reaches_an_emulator_that_runs_on_its_own(tmp_path):
    with started("emulate", "--driver=inverse3", "--free") as emulator:
        port = emulator.stdout.readline().strip()
        done = farhand(
            "bench", "--driver=inverse3", "--port", port, "--tests=timing", "--set=bench.timing_s=0.5", "-o", tmp_path
        )
    assert done.returncode == 0, done.stderr
    assert read_results(tmp_path).metric("timing.rate_hz") > 0
    assert read_results(tmp_path).device.emulated


@linux
@pytest.mark.parametrize(
    ("command", "upset"), [("bench", "SIGKILL"), ("bench", "SIGSTOP"), ("run", "SIGKILL"), ("run", "group SIGTERM")]
)
def test_a_device_with_no_watchdog_is_left_with_zero_force(compiled, tmp_path, command, upset):
    pressing = Replay(Motion(np.array([0.0, 0.1, 2.0]), np.array([[0, 0, 0], [0, 0, -0.05], [0, 0, -0.06]])))
    with served("inverse3", Handle() if command == "bench" else pressing) as (port, emulator):
        arguments = [command, "default", "--arm", "--set=master.driver=inverse3", f"--set=master.port={port}"]
        soak = ["--tests=soak", "--set=bench.soak_with_force=true"]
        arguments += [*soak, "-o", tmp_path] if command == "bench" else ["-o", tmp_path / "t.mcap"]
        with subprocess.Popen([*FARHAND, *arguments], stdout=subprocess.PIPE, start_new_session=True) as process:
            try:
                wait_for(lambda: any(emulator.force_n) or process.poll() is not None)
                (os.killpg if "group" in upset else os.kill)(process.pid, getattr(signal, upset.split()[-1]))
                if upset == "SIGSTOP":
                    wait_for((tmp_path / "results.json").exists)
                    process.kill()
                process.stdout.read()  # This ends once the process that drives the motor has gone too.
            finally:
                process.kill()
        wait_for(lambda: not any(emulator.force_n), 5)
    if command == "bench" and "stalled" not in (problem := read_results(tmp_path).tests["soak"].problem):
        assert problem.endswith("the window stopped responding" if upset == "SIGSTOP" else "stopped by the operator")


def test_the_console_homes_a_real_haply_only_for_a_start_that_says_it_is_parked(monkeypatch):
    monkeypatch.setattr("drivers.haply_2diy.is_virtual", lambda name: False)
    with served("haply-2diy") as (port, _):
        chosen = scenario("master.driver=haply-2diy", f"master.port={port}")
        with pytest.raises(InputError, match="--parked"):
            open_master(chosen, (), None, None)
        (first := open_master(chosen, (), None, None, Homing(parked=True))).close()
        open_master(chosen, (), None, None, Homing(kept=first.homing)).close()
