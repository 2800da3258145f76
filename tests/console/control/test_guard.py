import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from console.control.guard import NEAR_FORCE, NEAR_ZONE
from console.protocol.signals import vector
from console.schemes.registry import SCHEMES
from tests.support import during, replaying, simulated

WALL = "guard.zones=[{centre_mm=[0,150,0],size_mm=[900,100,900]}]"
TWO = "guard.zones=[{centre_mm=[0,100,50],size_mm=[100,60,100]},{centre_mm=[70,50,50],size_mm=[60,100,100]}]"


def travel_mm(rows):
    return 1000 * (vector(rows, "slave_*_m") - vector(rows, "slave_*_m")[0])


def test_stop_damp_and_warn(tmp_path):
    hand = replaying(tmp_path, (0, 0, 0, 0), (1, 0, 0.3, 0), (4, 0, 0.3, 0))
    stop, damp, warn = (simulated(*hand, WALL, f"guard.action={action}") for action in ("stop", "damp", "warn"))
    assert 97 < travel_mm(stop)[:, 1].max() < 100
    assert travel_mm(damp)[3900, 1] - travel_mm(damp)[2900, 1] == pytest.approx(10, abs=0.2)
    assert travel_mm(warn)[-1, 1] == pytest.approx(300, abs=0.5)
    warned, slave_warned = (np.argmax(warn[name] == NEAR_ZONE) for name in ("guard", "slave_guard"))
    assert slave_warned - warned == 200
    assert np.argmax(travel_mm(warn)[:, 1] > 100) - slave_warned == pytest.approx(300, abs=40)


def test_it_needs_no_feedback_and_holds_through_extrapolation(tmp_path):
    hand = replaying(tmp_path, (0, 0, 0, 0), (1, 0, 0.3, 0), (3, 0, 0.3, 0))
    rows = simulated(*hand, WALL, "link.command=delay 50ms outage 0.3s 9s", "link.feedback=loss 100%")
    assert 90 < travel_mm(rows)[:, 1].max() < 100


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.floats(-0.1, 0.15), st.floats(0, 0.3), st.floats(0, 0.1)), min_size=2, max_size=5),
    st.sampled_from(list(SCHEMES)),
)
def test_no_motion_enters_a_zone(tmp_path, points, scheme):
    hand = replaying(tmp_path, (0, 0, 0, 0), *((0.5 * i, *point) for i, point in enumerate(points, 1)))
    path_mm = travel_mm(simulated(*hand, TWO, f"control.scheme={scheme}", "link.round_trip_ms=20"))
    for centre_mm, half_mm in (([0, 100, 50], [50, 30, 50]), ([70, 50, 50], [30, 50, 50])):
        assert not (np.abs(path_mm - centre_mm) < half_mm).all(axis=1).any()


def test_the_force_limit(tmp_path):
    hand = replaying(tmp_path, (0, 0, 0, 0), (2, 0, 0, -0.06), (4, 0, 0, -0.06))
    stop, damp, warn = (
        simulated(*hand, "guard.force_n=6", f"guard.action={action}") for action in ("stop", "damp", "warn")
    )
    assert stop["contact_z_n"].max() < 6.6
    assert stop["felt_z_n"].max() == pytest.approx(6)
    assert damp["contact_z_n"][3900] - damp["contact_z_n"][2400] == pytest.approx(2 * 1.5, abs=0.5)
    assert during(warn, 3)["contact_z_n"].mean() == pytest.approx(20, abs=0.2)
    assert np.argmax(warn["guard"] == NEAR_FORCE) < np.argmax(warn["contact_z_n"] > 6) - 150
