"""Every key, for Help. A test compares this with the keys that the window binds."""

from typing import NamedTuple


class Keys(NamedTuple):
    """A line of the help."""

    names: str  # As Qt writes them, with spaces between.
    does: str


SHORTCUTS = {
    "Anywhere": (
        Keys("Esc", "Stop: zero force, and the robot holds"),
        Keys("Space", "Stop, except while typing"),
        Keys("F1", "This help, except during a trial"),
    ),
    "Console": (
        Keys("Ctrl+R", "Start or end a recording"),
        Keys("Ctrl+O Ctrl+S", "Open a scenario, or save it"),
        Keys("P", "Pause the plots"),
    ),
    "Driving, after a click in the scene": (
        Keys("Left Right Up Down", "Move across the view, as a left drag does"),
        Keys("W S", "Move in depth, as the wheel does"),
        Keys("Shift", "Held: a fifth of the speed"),
        Keys("C", "Held: clutch"),
        Keys("G", "Close or open the gripper; in a task with clicks, click"),
    ),
    "Training, during a run": (Keys("B", "Bookmark"), Keys("O", "Cause an outage"), Keys("F", "Fade the ghost")),
    "Review": (
        Keys("K", "Play or pause"),
        Keys("J L", "Play back or forward; again for faster"),
        Keys("Left Right", "Step 0.1 s"),
        Keys("Shift+Left Shift+Right", "Step 1 s"),
        Keys("Ctrl+Left Ctrl+Right", "Step 10 s"),
        Keys(", .", "Step one tick"),
        Keys("Home End", "Go to the start or the end"),
        Keys("[ ]", "Go to the event before or after"),
        Keys("B", "Bookmark"),
        Keys("+ = - 0", "Zoom the plots in (+ or =), out, or to the whole run"),
    ),
}
