"""The pointer as a hand: where mouse and keys have taken it."""

import time
from collections.abc import Callable
from math import inf

import numpy as np
from PySide6.QtCore import Qt

from console.core.compiled import Array
from drivers.base import CLUTCH, ENABLE, GRIP

HINT = "Drag: move · Wheel or W/S: depth · Arrows: move · Shift: fine · C: clutch · G: grip"
_CLICK_S = 0.12  # The least that a click lasts, so that it outlives a few lost packets.
# Right, up and away, in the view that has the keys.
MOVE_KEYS = {
    Qt.Key.Key_Right: (1, 0, 0),
    Qt.Key.Key_Left: (-1, 0, 0),
    Qt.Key.Key_Up: (0, 1, 0),
    Qt.Key.Key_Down: (0, -1, 0),
    Qt.Key.Key_W: (0, 0, 1),
    Qt.Key.Key_S: (0, 0, -1),
}


class Steering:
    """The views write to it, and each frame sends its position and buttons to the loop."""

    def __init__(self) -> None:
        self.active = False
        self.position_m = np.zeros(3)
        self.room_m = (np.zeros(3), np.zeros(3))  # How far the hand may still go each way, within the workspace.
        self.keys: set[int] = set()
        self.dragging = False
        self.picking = False
        self.latching = False  # G holds the grip until it is pressed again. Otherwise it clicks.
        self.grip = False
        self._clicked_s = -inf
        self.picked: Callable[[Array], None] = lambda from_start_m: None

    @property
    def buttons(self) -> int:
        """As a device's bits. Read it once a frame, since that starts a click's time."""
        buttons = 0
        if self.dragging or self.keys & MOVE_KEYS.keys():
            buttons |= ENABLE
        if Qt.Key.Key_C in self.keys:
            buttons |= CLUTCH
        if self._gripping():
            buttons |= GRIP
        return buttons

    def press_grip(self) -> None:
        """G has gone down."""
        self.grip = not self.grip
        self._clicked_s = inf

    def move(self, step_m: Array) -> None:
        """Move the hand if the pointer is the master, but no further out of the workspace."""
        if self.active:
            low_m, high_m = self.room_m
            step_m = np.clip(step_m, np.minimum(low_m, 0), np.maximum(high_m, 0))
            self.position_m = self.position_m + step_m
            self.room_m = (low_m - step_m, high_m - step_m)

    def _gripping(self) -> bool:
        self._clicked_s = min(self._clicked_s, time.monotonic())  # A click lasts from the frame that first sends it.
        if self.latching:
            return self.grip
        self.grip = False
        return Qt.Key.Key_G in self.keys or time.monotonic() - self._clicked_s < _CLICK_S
