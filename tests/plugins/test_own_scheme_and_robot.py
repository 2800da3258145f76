"""The manual's worked scheme and robot, installed from outside the checkout beside some faulty ones."""

from pathlib import Path

from tests.plugins.support import Site, example

FAULTY = """
import numpy as np
from farhand import Record, Robot, RobotError, Scheme, Section, Signal, MasterState, kernel, setting


class Wild(Scheme):
    class Settings(Section):
        how: str = setting("", "What goes wrong after half a second")

    slave_signals = (Signal("heard_*_m", "the master's payload"),)

    class Master:
        def __init__(self, settings, state):
            self.how = settings.how

        def step(self, state):
            how = self.how if state.t_s > 0.5 else ""
            state.goal.move(state.hand_m * (np.nan if how == "goal" else 1), state.hand_m_s)
            state.felt_n = [0, 0, 1e6 if how == "force" else 0]
            state.payload[:3] = state.hand_m
            state.stiffness_n_m = np.nan if how == "stiffness" else 0
            state.payload[5] = 1e13 if how == "huge" else 0
            if how == "typo":
                state.felt = [0, 0, 1]

    class Slave:
        def __init__(self, settings, state):
            self.how = settings.how

        def step(self, state):
            state.signals[:3] = state.command.payload[:3]
            if self.how == "slave" and state.feedback.playing_s > 0.5:
                state.goal.position_m = [np.inf, 0, 0]
            if self.how == "restless":
                state.goal.move(state.feedback.reference_m + [0, 0.001, 0], [0, 0, 0])
                state.goal.hold = False


class Clashing(Wild):
    slave_signals = (Signal("scale", "taken"),)


class Headless(Scheme):
    pass


class Compiled(Scheme):
    class Master(Record):
        def __init__(self, settings, state):
            pass

        @kernel
        def step(self, state: MasterState) -> None:
            state.goal.move(state.hand_m, state.hand_m_s)


class Poses(Robot):
    '''It takes poses, and is there at once.'''

    class Settings(Section):
        how: str = setting("", "What goes wrong")

    def __init__(self, setup):
        super().__init__(setup)
        self.how, self.calls = setup.settings.how, []
        self.state.position_m = np.add(setup.arm.home_m, 0.1 if self.how == "away" else 0)
        self.state.orientation = [0, 0.6, 0.8, 0] if self.how == "turned" else setup.arm.home_quat

    def read(self, t_s):
        if t_s > 1 and self.how == "error":
            raise RobotError("joint 2 is too hot")
        if t_s > 1 and self.how == "garbage":
            self.state.force_n = [np.nan, 0, 0]
        return self.state

    def write(self, t_s, target):
        self.calls.append("write")
        self.state.position_m = target.position_m

    def stop(self):
        self.calls.append("stop")

    def close(self):
        self.calls.append("close")
"""
POINTS = {
    "farhand.schemes": {"wild": "faulty:Wild", "compiled": "faulty:Compiled", "broken": "nowhere:Nothing"}
    | {"clashing": "faulty:Clashing", "headless": "faulty:Headless"},
    "farhand.robots": {"poses": "faulty:Poses"},
}


def test_the_worked_scheme_is_short():
    assert len(example("own-scheme.md")["python"].splitlines()) <= 40


def test_they_run_in_the_window_a_sweep_and_a_study(tmp_path):
    site = Site(tmp_path).install_example("own-scheme.md").install_example("own-robot.md")
    site.install("faulty", FAULTY, POINTS)
    assert " passed" in site.pytest(Path(__file__).with_name("with_own_scheme_and_robot.py")).stdout
