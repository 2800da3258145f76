import pytest

from console.core.errors import InputError
from console.settings.device_profile import AxisProfile, Profile
from console.workflows.bench import calibration
from tests.console.workflows.bench.support import Rig


def test_the_scale_needs_a_zero_from_this_connection(tmp_path):
    bench = Rig(tmp_path).bench
    bench.gate.hurry, draft = True, calibration.first_draft(bench.about)
    zero, scale, *_ = calibration.steps(bench.about)
    with pytest.raises(InputError, match="Zero step first"):
        bench.measure(scale, draft)
    assert bench.measure(zero, draft) == bench.measure(scale, draft)


@pytest.mark.parametrize(("moved_mm", "cause"), [(0.02, "not held at that distance"), (-200, "not in millimetres")])
def test_an_unlikely_scale_is_refused_unless_the_units_are_counts(moved_mm, cause):
    step = calibration.CalibrationStep("scale", 0, "", "", question="Distance")
    in_mm, in_counts = (Profile(driver="lines", options={"units": u}, axes=[AxisProfile()]) for u in ("mm", "counts"))
    with pytest.raises(InputError, match=f"{cause}, or the driver's units"):
        calibration.applied(in_mm, step, [moved_mm], 20)
    assert calibration.applied(in_counts, step, [moved_mm], 20)[0].axes[0].scale == 20 / moved_mm
