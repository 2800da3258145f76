import pytest

from console.settings.view import Viewpoint
from console.ui.history import History
from console.ui.picture import Stage
from console.ui.withholding import withhold
from tests.support import Stepper


@pytest.mark.parametrize(
    ("hidden", "figures"),
    [((), "4.2 s · 1 error"), (("clock",), "1 error"), (("errors",), "4.2 s"), (("clock", "errors"), "")],
)
@pytest.mark.parametrize("task", ["pointing", "palpation"])
def test_a_hidden_clock_or_error_shows_nowhere_in_the_picture(task, hidden, figures):
    stepper = Stepper(name=task)
    rows, scenario = stepper.run(0.25), stepper.rig.scenario
    just_missed = {"phase": 1, "time_s": 4.2, "step": 2, "progress": 0.2, "errors": 1, "verdict": -1}
    for name, value in just_missed.items():
        rows[f"view_task_{name}"] = value
    (history := History(stepper.rig.layout)).extend(rows)
    picture = (stage := Stage(scenario)).picture(history, scenario, set())
    withhold(picture, stage.task, history.last(0)[-1], Viewpoint(**dict.fromkeys(hidden, False)))
    assert (picture.status.figures, bool(picture.status.progress)) == (figures, "clock" not in hidden)
    told = "Wrong" in picture.status.prompt or any(shape.role == "wrong" for shape in picture.shapes)
    assert picture.status.wrong == told == ("errors" not in hidden)
