"""The scene at the playhead: what the operator saw, with the hand, the true robot and a second run."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from console.protocol.signals import Rows, vector
from console.ui import theme
from console.ui.history import Excerpt
from console.ui.picture import Picture
from console.ui.review.playhead import Playhead
from console.ui.scene import Scene
from console.workflows.review.indexed_recording import IndexedRecording

TRAIL_S = 1.0
_TRAIL_POINTS = 40
_CROSS_M = 0.025
_LONGEST_LOOK_BACK_S = 10.0
_FARTHEST_M = 100  # An unstable run can go anywhere.


class ReviewScene(Scene):
    """The mouse only turns its camera."""

    def __init__(self, playhead: Playhead, beat: Callable[[], None]) -> None:
        super().__init__()
        self._playhead = playhead
        self._beat = beat
        self.decorate = self._decorate
        self.show_to_onlooker()

    def show_moment(self, recording: IndexedRecording) -> None:
        """Draw the playhead's moment. Raises InputError if the robot or the task cannot be loaded."""
        t_s = min(self._playhead.t_s, recording.duration_s)
        now = recording.between(t_s, t_s)[0]
        scenario = recording.scenario_at(t_s)
        # The path in flight reaches back a round trip.
        flight_s = np.nan_to_num(now["ghost_for_s"] - now["t_s"] + now["feedback_age_s"])
        self._rows = recording.between(t_s - np.clip(flight_s, TRAIL_S, _LONGEST_LOOK_BACK_S), t_s)
        self._beat()  # Loading a new world gets the whole of the servo's patience.
        self.set_scenario(scenario)
        self._beat()
        self.follow(Excerpt(self._rows), scenario, 0.0, None)

    def _decorate(self, picture: Picture) -> None:
        self.steering.active = False  # Even if the mouse drove this run, it now only turns the camera.
        rows = self._rows[self._rows["t_s"].searchsorted(self._rows["t_s"][-1] - TRAIL_S) :]
        hand_m = _trail_m(rows, "master_*_m")
        picture.trails += [(_trail_m(rows, "slave_*_m"), theme.GREEN), (hand_m, theme.ORANGE)]
        picture.trails += [(hand_m[-1] + np.outer([-1, 1], arm_m), theme.ORANGE) for arm_m in _CROSS_M * np.eye(3)]
        picture.legend.append((theme.ORANGE, "Hand, as commanded: the cross"))
        if picture.truth:
            _add_contact(picture, rows, theme.GREEN, "Contact force")
        self._add_second(picture)

    def _add_second(self, picture: Picture) -> None:
        first = self._playhead.first
        second = self._playhead.second
        if first is None or second is None or self.stage is None:
            return
        t_s = self._playhead.t_s - self._playhead.shift_s
        remarks = ""
        if t_s < 0:
            remarks = ", before its start"
        elif t_s > second.duration_s:
            remarks = ", ended"
        ours, theirs = (recording.header["scenario"] for recording in (first, second))
        if any(ours[key] != theirs[key] for key in ("task", "seed")):
            remarks += ", with another task or seed"
        t_s = min(t_s, second.duration_s)
        rows = second.between(t_s - TRAIL_S, t_s)
        picture.trails.append((_trail_m(rows, "slave_*_m"), theme.PINK))
        if ours["robot"]["model"] == theirs["robot"]["model"]:
            picture.compared = self.stage.pose_at(Excerpt(rows).last(0)[-1])
        picture.legend.append((theme.PINK, f"Second run's true {'robot' if picture.compared else 'path'}{remarks}"))
        _add_contact(picture, rows, theme.PINK, "Its contact force")


def _trail_m(rows: Rows, pattern: str) -> NDArray[np.float64]:
    """It ends at the newest row."""
    points_m = vector(rows[:: -1 - len(rows) // _TRAIL_POINTS][::-1], pattern)
    return np.clip(np.nan_to_num(points_m), -_FARTHEST_M, _FARTHEST_M)


def _add_contact(picture: Picture, rows: Rows, colour: str, name: str) -> None:
    picture.add_arrow(vector(rows[-1], "slave_*_m"), vector(rows[-1], "contact_*_n"), colour, name)
