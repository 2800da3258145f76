import os
import struct
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from console.core.errors import InputError
from console.engine.devices import calibrated, open_driver
from console.files.documents import write_document
from console.settings.device import DeviceSettings, slave_axes
from console.settings.device_profile import (
    AxisProfile,
    Profile,
    find_profile,
    profile_of_port,
    profile_path,
    save_profile,
)
from console.workflows.bench import calibration
from console.workflows.bench.bench import Bench, open_port
from console.workflows.bench.gain import gain_warning
from drivers.base import ZERO, Sample
from drivers.calibrated import Axis, Calibrated
from drivers.emulators.handle import AIM_M, GAUGE_N, HELD
from tests.console.workflows.bench.support import Rig
from tests.drivers.wires import Posed, connect, exchange, served
from tests.support import Stepper, scenario


def profile(axes=1, **values):
    return Profile(**{"driver": "serial", "serial_number": f"EMULATOR-{axes}", "axes": [AxisProfile()] * axes} | values)


@pytest.mark.parametrize(
    ("driver", "sensor_gain", "motor_gain"), [("serial", -2.5, 0.7), ("odrive", 0.5, -1.6), ("lines", -1, -1)]
)
def test_the_guide_finds_sign_zero_scale_force_constant_and_travel(tmp_path, driver, sensor_gain, motor_gain):
    rig = Rig(tmp_path, driver, sensor_gain=sensor_gain, motor_gain=motor_gain)
    draft, gate, board = calibration.first_draft(rig.bench.about), rig.bench.gate, rig.board
    gate.hurry, gauge_n = True, [0.0]

    def act():
        gauge_n.append(board[GAUGE_N])
        if step.kind == "travel":
            board[AIM_M] = 0.04 if gate.t_s < 2 else -0.03 if gate.t_s < 4 else 0.005

    rig.each = act
    for step in calibration.steps(rig.bench.about):
        board[HELD], board[AIM_M] = step.kind != "direction", 0.025 if step.kind == "scale" else 0.005
        gate.begin()
        gate.rest(0.3)
        measured = rig.bench.measure(step, draft)
        draft, _ = calibration.applied(draft, step, measured, 20.0 if step.kind == "scale" else gauge_n[-1])
    found = draft.axes[0]
    assert (found.zero_mm, found.scale, found.force_constant, found.travel_mm) == pytest.approx(
        (5 * sensor_gain, 1 / sensor_gain, motor_gain, 70), rel=0.002
    )
    path, rig.each, board[HELD] = save_profile(draft), lambda: None, False
    rig.bench.load_profile(None if rig.bench.about.serial_number else path)
    assert rig.outcome("dynamics", chirp_s=2).metrics["mass_kg"] == pytest.approx(0.1, rel=0.01)


def test_a_reading_in_grams_is_refused_and_an_unchecked_constant_never_strengthens_a_push(tmp_path):
    rig = Rig(tmp_path)
    step, rig.board[HELD], rig.bench.gate.hurry = list(calibration.steps(rig.bench.about))[-1], True, True
    weak = profile(limits={"force_n": 40}).model_copy(update={"axes": (AxisProfile(force_constant=0.2),)})
    measured = rig.bench.measure(step, weak)
    assert max(rig.forces_n) == 1
    with pytest.raises(InputError, match="in newtons"):
        calibration.applied(weak, step, measured, 102)


def test_the_console_uses_the_profile_and_records_it():
    axis, limits = AxisProfile(zero_mm=2, scale=-2, force_constant=-1.25), {"force_n": 6, "stiffness_n_m": 900}
    save_profile(profile(limits=limits, slave_axes="z").model_copy(update={"axes": (axis,)}))
    driver, port = connect("serial", hand := Posed((0.012, 0.0, 0.0)), axes=1)
    device = calibrated(driver, DeviceSettings())
    assert exchange(device, 2, (9.0, 9.0, 2.5), True).position_m == pytest.approx((0, 0, -0.02))
    assert port.emulator.force_n == (-2, 0, 0)
    assert exchange(calibrated(driver, DeviceSettings(axes="-y")), 2).position_m == pytest.approx((0, 0.02, 0))
    header = Stepper("safety.max_force_n=30", "safety.max_stiffness_n_m=500", device=device).rig.header("")
    assert (header["device_limits"]["force_n"], header["device_limits"]["stiffness_n_m"]) == (6, 500)
    assert header["device"]["serial_number"] == "EMULATOR-1"
    assert header["device"]["profile"]["axes"][0]["scale"] == -2
    assert calibrated(connect("serial", hand, axes=2)[0], DeviceSettings()).limits == (2, 200, 200)


@pytest.mark.parametrize("limit", ["force_n", "stiffness_n_m", "force_rate_n_s", "wall_sweep_n_m"])
def test_only_the_users_own_folder_raises_a_limit(tmp_path, profiles, limit):
    driver, value = connect("inverse3", ticks=1)[0], 40 if limit == "force_n" else 900
    usual = profile(3, driver="inverse3", serial_number="", slave_axes="z,y,x", limits={"force_n": 1})
    raised = profile(3, driver="inverse3", serial_number="", limits={limit: value})

    def using(path):
        return calibrated(driver, DeviceSettings(driver="inverse3", profile=path))

    brought = tmp_path / "p.toml"
    assert save_profile(usual, brought) == brought
    assert (using(brought).limits.force_n, using(brought).identity["slave_axes"]) == (1, ["z", "y", "x"])
    own = save_profile(raised, brought)
    assert (own.parent, using(own).identity["profile"]["limits"][limit]) == (profiles, value)
    write_document(raised, brought)
    for path in (brought, profiles / os.path.relpath(brought, profiles)):
        with pytest.raises(InputError, match=f"raises {limit} to {value}, .*copy it there"):
            using(path)


def test_a_profile_from_elsewhere_cannot_send_more_force_by_its_force_constant(tmp_path):
    weak = profile(3, driver="inverse3", serial_number="").model_copy(
        update={"axes": (AxisProfile(force_constant=0.2),) * 3}
    )
    write_document(weak, tmp_path / "p.toml")
    with pytest.raises(InputError, match=r"force constant of 0\.2"):
        find_profile(DeviceSettings(driver="inverse3", profile=tmp_path / "p.toml"), connect("inverse3", ticks=1)[0])


def test_no_profile_passes_what_the_device_says_it_can_give():
    save_profile(profile(limits={"force_n": 30}))
    assert calibrated(connect("serial", axes=1, max_force_n=4)[0], DeviceSettings()).limits.force_n == 4


def test_a_profile_that_does_not_fit_is_an_error_and_not_a_fallback():
    driver = connect("odrive")[0]
    settings = DeviceSettings(driver="odrive")
    path = save_profile(profile(driver="odrive", serial_number="EMULATOR", options=settings.driver_options()))
    assert find_profile(settings, driver)[0] == path
    for changes, cause in (
        ({"odrive": {"radius_mm": 5}}, r"calibrated with radius_mm = 20\.0, not 5\.0"),
        ({"profile": save_profile(profile())}, "another device"),
        ({"axes": "x,y"}, "has 1, but x,y names 2"),
    ):
        with pytest.raises(InputError, match=cause):
            calibrated(driver, DeviceSettings(driver="odrive", **changes))
    for text, cause in (("version = 3", "newer Farhand"), ("", "empty"), ("axes = [", "toml")):
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            calibrated(driver, settings)


def test_a_serial_number_stays_text_and_an_old_profile_is_kept(profiles):
    names = ["../../x", "..\\..\\x", "a", "A", "CON", "<b>" * 200]
    paths = [save_profile(profile(serial_number=name, usb_serial_number=name)) for name in names]
    assert ({path.parent for path in paths}, len({path.name.lower() for path in paths})) == ({profiles}, len(names))
    before = paths[0].read_text()
    save_profile(profile(serial_number=names[0], slave_axes="y"))
    assert [path.read_text() for path in (profiles / "earlier").iterdir()] == [before]
    assert (profile_of_port("A").serial_number, profile_of_port("")) == ("A", None)


@given(st.permutations("xyz"), st.lists(st.sampled_from(["", "-"]), min_size=3, max_size=3))
def test_any_mapping_keeps_power_and_carries_rotations_along(order, signs):
    turn, asked = Rotation.from_rotvec([0.3, -0.5, 0.8]), []
    hand = Posed()
    hand.read = lambda t_s: Sample(ZERO, (1.0, 2.0, 4.0), 0, tuple(turn.as_quat(scalar_first=True)))
    hand.write = lambda t_s, force_n, armed: asked.append(force_n)
    device = Calibrated(hand, [Axis()] * 3, slave_axes(" ".join(map("".join, zip(signs, order, strict=True)))))
    sample = device.read(0)
    device.write(0, (0.3, 0.7, -0.2), True)
    assert np.dot(asked[0], (1, 2, 4)) == pytest.approx(np.dot((0.3, 0.7, -0.2), sample.velocity_m_s))
    matrix = np.array(
        [[(name == row) * (-1 if sign else 1) for sign, name in zip(signs, order, strict=True)] for row in "xyz"]
    )
    turned = Rotation.from_quat(sample.orientation, scalar_first=True).as_matrix()
    assert turned == pytest.approx(matrix @ turn.as_matrix() @ matrix.T)


@pytest.mark.parametrize(
    "bad", ["axes=x,x", "axes=w", "lines.fields=0", "lines.force_command=F", "simplefoc.letter=MM"]
)
def test_bad_device_settings_are_named(bad):
    with pytest.raises(InputError, match=f"master.{bad.partition('=')[0]}"):
        scenario(f"master.{bad}")


@pytest.mark.parametrize(
    ("driver", "option", "key"),
    [
        ("odrive", "radius_mm=50000", "odrive.radius_mm"),
        ("simplefoc", "max_target=99", "simplefoc.max_target"),
        ("lines", "force_per_newton=-1", "lines.force_per_newton"),
        ("haply-2diy", "model=v9", "haply.model"),
        ("serial", "baud=1200", "baud"),
        ("inverse3", "baud=1200", "baud"),
    ],
)
def test_options_cannot_get_round_a_built_in_drivers_checks(driver, option, key):
    with pytest.raises(InputError, match=rf"master\.options: .*{driver} takes .*master\.{key}"):
        scenario(f"master.driver={driver}", f"master.options.{option}")


def test_profiles_move_with_the_other_settings(home, monkeypatch):
    monkeypatch.delenv("FARHAND_PROFILES")
    assert profile_path("serial", "A1").is_relative_to(home)


RELEASED = """
version = 1
driver = "simplefoc"
axes = [{{ zero_mm = 1.0, scale = -2.0, force_constant = {constant} }}]
limits = {{ force_n = 1.5 }}
options = {{ letter = "M", radius_mm = 20.0, torque_type = "voltage", torque_per_target_nm = 0.03, downsample = 10 }}
"""


@pytest.mark.parametrize(
    ("library", "resistance_ohm", "constant", "fits"),
    [("2.4", 10, 0.3, True), ("2.3", 0, 0.3, True), ("2.3", 10, -1.1, True), ("2.3", 10, 0.3, False)],
)
def test_a_version_1_profile_keeps_its_force_constant_unless_clipping_may_have_spoilt_it(
    profiles, library, resistance_ohm, constant, fits
):
    profiles.mkdir(parents=True, exist_ok=True)
    (path := profiles / "knob.toml").write_text(RELEASED.format(constant=constant))
    driver, _ = connect("simplefoc", ticks=1, library=library, resistance_ohm=resistance_ohm)
    settings = DeviceSettings(driver="simplefoc", profile=path, simplefoc={"torque_per_target_nm": 0.03})
    found = find_profile(settings, driver)
    assert ("could now give too much" in found.note) != fits
    if not fits:
        assert found.profile.axes[0].correction() == (0.001, -2, 1)
        path.write_text(path.read_text().replace("version = 1", "version = 2"))
    assert find_profile(settings, driver)[1].axes[0].correction() == (0.001, -2, constant)


@pytest.mark.parametrize(
    ("typed", "counts"), [("5219", (5219, 5219)), ("5299.7, 5219.3", (5299.7, 5219.3)), ("[5300, 5219]", (5300, 5219))]
)
def test_encoder_counts_are_one_number_or_one_for_each_joint(typed, counts):
    assert scenario(f"master.haply.counts={typed}").master.haply.counts == counts
    assert scenario("master.haply.home_deg=97.2, 82.8").master.haply.home_deg == (97.2, 82.8)


def test_a_profile_sets_a_2diys_encoder_counts_on_the_bench_and_in_the_console(monkeypatch):
    def told_counts(device):
        return struct.unpack("<4f", device.homing[1][10:])[1::2]

    with served("haply-2diy") as (name, _):
        listed = SimpleNamespace(device=name, vid=1, pid=2, serial_number="A123", manufacturer="", product="")
        monkeypatch.setattr("serial.tools.list_ports.comports", lambda: [listed])
        plain = DeviceSettings(driver="haply-2diy", port=name)
        for settings in (DeviceSettings(driver="haply-2diy", port=name, haply={"counts": [5300, 5219]}), plain):
            with closing(Bench(settings, open_port(settings, None, None))) as bench:
                assert (told_counts(bench.gate.driver), bench.about.profile_problem) == ((5219, 5300), "")
                save_profile(calibration.first_draft(bench.about))
        with closing(calibrated(open_driver(plain, {}), plain)) as device:
            assert told_counts(device) == (5219, 5300)
            assert device.identity["profile"]["options"]["counts"] == [5300, 5219]
        other = DeviceSettings(driver="haply-2diy", port=name, haply={"counts": 4880})
        with closing(open_driver(other, {})) as driver, pytest.raises(InputError, match="calibrated with counts"):
            calibrated(driver, other)


def test_only_a_raised_force_limit_warns_and_its_figures_are_the_consoles():
    saved = profile(limits={"force_n": 4})
    assert gain_warning(None, 2) == gain_warning(saved, 4) == gain_warning(saved, 3) == ""
    assert "from 0 N to 1 N" in gain_warning(profile(limits={"force_n": 0}), 1)
    felt_n = []
    for force_n in (4, 8):
        save_profile(profile(limits={"force_n": force_n}))
        device = calibrated(connect("serial", ticks=1, axes=1)[0], DeviceSettings())
        felt_n.append(5 * Stepper(device=device).rig.header("")["device_limits"]["force_scale"])
    assert f"a 5 N contact pushes on the hand with up to {felt_n[1]:g} N, not {felt_n[0]:g} N" in gain_warning(saved, 8)
