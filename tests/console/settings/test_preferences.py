import json
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from console.core import folders
from console.engine import log
from console.settings.preferences import Preferences
from console.settings.scenario import changed
from tests.support import scenario


def left_with(*overrides):
    Preferences().keep(scenario(*overrides))


def test_a_plain_start_resumes_and_a_given_scenario_is_neither_mixed_nor_kept():
    assert Preferences().scenario == scenario()
    left_with("link.preset=geo-satellite", "safety.max_force_n=1")
    told = Preferences(scenario(name="moon"))
    assert told.scenario == scenario(name="moon")
    assert "safety.max_force_n = 1" in told.news[0]
    told.keep(changed(told.scenario, {"seed": 7, "safety.max_force_n": 3, "robot.max_speed_m_s": 0.1}))
    # Only the limit that is now lower carries over.
    assert Preferences().scenario == scenario(
        "link.preset=geo-satellite", "safety.max_force_n=1", "robot.max_speed_m_s=0.1"
    )


@pytest.mark.parametrize("driver", ["serial", "lines", "odrive"])
def test_a_device_is_never_reopened_but_its_limits_stay(driver):
    left_with(f"master.driver={driver}", "master.port=COM9", "safety.max_force_n=0.5", "safety.hold_to_enable=true")
    memory = Preferences()
    assert memory.scenario == scenario("safety.max_force_n=0.5", "safety.hold_to_enable=true")
    assert f"The {driver} device is not connected" in memory.news[0]


def test_a_raised_limit_is_announced():
    left_with("robot.max_force_n=90")
    assert "robot.max_force_n = 90" in Preferences().news[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 1, "scen', "damaged"),
        ('{"version": 2, "layout": 3}', "newer Farhand"),
        ('{"version": 1, "scenario": {"master": {"driver": "uninstalled"}}}', "uninstalled"),
    ],
)
def test_an_unusable_file_is_set_aside_with_a_message(text, cause):
    left_with()
    (path := Preferences().path).write_text(text)
    memory = Preferences()
    assert memory.scenario == scenario()
    assert cause in memory.news[0] and "safety limit" in memory.news[0]
    assert [each.read_text() for each in path.parent.iterdir()] == [text]
    assert not path.exists()


_KEYS = st.sampled_from(["version", "layout", "scenario", "splitters", "master", "link", "file"])
_VALUES = st.recursive(
    st.none() | st.integers(0, 2) | st.text("a1é/\0", max_size=3), lambda v: st.dictionaries(_KEYS, v), max_leaves=6
)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(_VALUES, _VALUES)
def test_no_file_keeps_the_console_from_starting(layout, values):
    (folder := folders.config_folder()).mkdir(exist_ok=True)
    (folder / "console.json").write_text(json.dumps({"version": 1, "layout": layout or {}, "scenario": values}))
    assert Preferences().scenario.master.driver == "simulated"


@pytest.mark.parametrize(
    "message",
    [
        "cannot write /home/lab/Ada Byron/run 1.mcap: No space left",
        r"cannot write C:\Study\Ada Byron: No space left",
        "Ada Byron.csv: No space left",
        "no column \"Ada's\" or 'Byron': No space left",
    ],
)
def test_the_log_keeps_the_cause_and_not_the_name(message):
    told = log.scrubbed(message)
    assert "Ada" not in told and "Byron" not in told and told.endswith(": No space left")


def test_the_log_keeps_ports_and_units():
    assert log.scrubbed(text := "/dev/ttyACM0: the hand's speed passed 1.5 m/s") == text


def test_a_crash_of_the_servo_and_of_the_console_is_logged_without_its_data(home):
    script = """
import multiprocessing, time
from console.engine import log
CRASH = "raise OSError('bad\\\\n  value ' + repr('Ada') + '\\\\nlast')"
log.start()
with log.overhearing("Servo"):
    multiprocessing.get_context("spawn").Process(target=exec, args=(CRASH,)).start()
while "last" not in log.text():
    time.sleep(0.02)
int("Ada")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    told = (home / "log/farhand.log").read_text()
    assert "Servo: OSError" in told and "ValueError" in told and "Python 3." in told
    assert "Ada" in done.stderr and "Ada" not in told
