import numpy as np
import pytest

from drivers.simulated import HANDLE_KG, HANDLE_NS_M, Simulated
from drivers.steps import Press, Reach


def drive(device, ticks, force=lambda position_m: (0.0, 0.0, 0.0), view_ticks=0):
    path = []
    for i in range(ticks):
        path.append(device.read(i / 1000).position_m)
        device.show(path[max(i - view_ticks, 0)], 1.0)
        device.write(i / 1000, force(path[-1]), True)
    return np.array(path)


def test_the_released_handle_is_a_mass_and_damper():
    path = drive(Simulated(release_at_s=0), 201, lambda _: (1.0, 0.0, 0.0))
    tau_s = HANDLE_KG / HANDLE_NS_M
    assert path[200, 0] == pytest.approx((0.2 - tau_s * (1 - np.exp(-0.2 / tau_s))) / HANDLE_NS_M, rel=0.01)


@pytest.mark.parametrize(("stiffness_n_m", "stable"), [(9000, True), (11_500, False)])
def test_a_sampled_spring_turns_unstable_at_colgates_limit(stiffness_n_m, stable):
    path = drive(Simulated(release_at_s=0), 1000, lambda p: (1 - stiffness_n_m * p[0], 0.0, 0.0))
    assert (np.ptp(path[-100:, 0]) < np.ptp(path[:100, 0])) == stable


def test_the_person_reacts_late_and_acts_on_the_display():
    def arrival_tick(view_ticks):
        path = drive(Simulated([Reach((0.1, 0, 0), 0.002), Reach((0, 0.1, 0), 0.002)]), 15_000, view_ticks=view_ticks)
        assert np.abs(path[:200]).max() < 0.0002
        assert path[-1] == pytest.approx([0, 0.1, 0], abs=0.0025)
        return np.argmax(path[:, 1] > 0.05)

    assert arrival_tick(1000) > arrival_tick(0) + 900


def test_tremor_has_its_size_and_band():
    path = drive(Simulated(tremor_mm=0.2), 9192)[1000:, 0]
    assert path.std() == pytest.approx(0.0002, rel=0.3)
    assert 8 <= np.fft.rfftfreq(8192, 0.001)[np.abs(np.fft.rfft(path - path.mean())).argmax()] <= 12


def test_a_press_settles_at_its_force():
    path = drive(Simulated([Press((0, 0, -1), 8.0, 10)]), 5000, lambda p: (0.0, 0.0, max(-0.02 - p[2], 0) * 2000))
    assert (-0.02 - path[-500:, 2].mean()) * 2000 == pytest.approx(8, abs=0.05)
