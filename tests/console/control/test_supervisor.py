import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from console.control.supervisor import STATUSES
from console.protocol.signals import vector
from console.protocol.states import State
from tests.support import Stepper, during, size

RESTING = "master.operator.routine=rest"


def orders(*items):
    return {"supervisor.orders": [dict(zip(("action", "to_mm"), item, strict=False)) for item in items]}


def sent(*items, overrides=()):
    stepper = Stepper(RESTING, *overrides)
    stepper.change(orders(*items))
    stepper.run(0.1)
    stepper.rig.send_plan()
    return stepper


def moved_mm(stepper, rows):
    return 1000 * (vector(rows, "slave_*_m")[-1] - stepper.rig.arm.home_m)


def status(stepper):
    return STATUSES[stepper.rig.engine.slave.arms[0].executor.status.state]


def test_the_bundled_plan_goes_round_the_zone_touches_and_grips():
    stepper = Stepper(name="supervised")
    rows = stepper.run(14)
    assert status(stepper) == "done"
    assert not rows["slave_guard"].any()
    assert rows["contact_z_n"].max() == pytest.approx(6, abs=0.5)
    assert moved_mm(stepper, rows) == pytest.approx([0, 180, -40], abs=1)
    assert (rows["slave_grip"][-1], rows["plan"][-1]) == (1, 0)
    assert not size(rows[rows["plan"] == 1], "device_*_n").any()
    ahead = during(rows, 1, 8)
    assert np.abs(vector(ahead, "ghost_*_m")[:-1282] - vector(ahead, "slave_*_m")[1282:]).mean() < 0.002


@settings(max_examples=12)
@given(
    st.sets(
        st.sampled_from(
            [
                "delay 0ms 190ms",
                "loss 70%",
                "reorder 30%",
                "duplicate 50%",
                "corrupt 20%",
                "outage 0s 1s",
                "outage 0.6s 1s",
            ]
        )
    ),
    st.integers(0, 99),
)
def test_a_plan_runs_exactly_once_over_any_link(words, seed):
    stepper = sent(
        ("grip",),
        ("move", (0, 30, 0)),
        ("release",),
        ("move", (0, 0, 20)),
        overrides=(f"link.both={' '.join(sorted(words))}", f"seed={seed}"),
    )
    rows = stepper.run(8)
    assert np.count_nonzero(np.diff(rows["slave_grip"].astype(int), prepend=0)) == 2
    assert (np.diff(rows["slave_orders_done"].astype(int)) >= 0).all()
    assert (status(stepper), rows["plan"][-1]) == ("done", 0)
    assert moved_mm(stepper, rows) == pytest.approx([0, 0, 20], abs=1)


@pytest.mark.parametrize("how", ["abort", "stop"])
def test_an_abort_or_a_stop_ends_the_plan_for_good(how):
    stepper = sent(("move", (0, 300, 0)), overrides=["link.both=loss 50%"])
    stepper.run(1)
    stepper.rig.abort_plan() if how == "abort" else stepper.rig.request(State.STOPPED, "")
    stepper.run(0.05)
    stepper.rig.request(State.ARMING, "")
    assert moved_mm(stepper, stepper.run(4)) == pytest.approx([0, 100, 0], abs=2)
    assert status(stepper) == "aborted"


def test_an_abort_that_overtakes_its_plan_means_it_never_starts():
    stepper = sent(("grip",), ("move", (0, 300, 0)), overrides=["link.both=outage 0s 1s"])
    stepper.run(0.2)
    stepper.rig.abort_plan()
    rows = stepper.run(3)
    assert (status(stepper), rows["slave_grip"].any()) == ("aborted", False)
    assert moved_mm(stepper, rows) == pytest.approx([0, 0, 0], abs=0.5)


@pytest.mark.parametrize(
    ("order", "ending"),
    [
        (("move", (0, 0, -90)), "blocked"),
        (("move", (900, 0, 0)), "blocked"),
        (("touch", (0, 0, -20)), "found nothing to touch"),
    ],
)
def test_a_plan_that_cannot_be_done_says_so_and_goes_no_further(order, ending):
    stepper = sent(order, ("grip",))
    rows = stepper.run(6)
    assert (status(stepper), rows["slave_grip"].any(), rows["plan"][-1]) == (ending, False, 0)
    assert rows["contact_z_n"].max() < 10


@pytest.mark.parametrize("scheme", ["wave", "tdpa", "four-channel", "smith-lqg", "event-based"])
def test_the_hand_takes_over_where_the_plan_ended(scheme):
    stepper = sent(("move", (50, 80, 0)), overrides=[f"control.scheme={scheme}"])
    rows = stepper.run(6)
    assert moved_mm(stepper, rows) == pytest.approx([50, 80, 0], abs=1)
    assert size(rows, "device_*_n").max() < 0.5
