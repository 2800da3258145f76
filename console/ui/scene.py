"""The three views of the scene, with their cameras and overlays."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from console.protocol.signals import vector
from console.settings.model import Scenario
from console.settings.view import ViewSettings
from console.ui.history import History
from console.ui.picture import AIDS, OVERLAYS, Picture, Stage
from console.ui.renderer import NoOpenGL
from console.ui.steering import HINT, Steering
from console.ui.view_3d import CAMERAS, View3D
from console.ui.view_flat import SIDE, TOP, FlatView
from console.ui.widgets import STRETCH, button, column, container, label, menu_button, row
from console.ui.withholding import withhold

_PICKING = "Click: add a point, level with the last one · In the side view, clicks set the height"
_WATCHING = "Drag: orbit · Wheel: zoom · Middle drag: pan"


class Scene(QWidget):
    """The 3-D, top and side views. With no OpenGL, the flat ones stand in."""

    def __init__(self, steering: Steering | None = None, for_operator: bool = False) -> None:
        """Scenes that share a `steering` share the hand. The operator's has no choice of overlays."""
        super().__init__()
        self.steering = steering or Steering()
        self.blind = False
        self.aid_opacity = 1.0
        self._onlooker = False
        self._view = ViewSettings()
        self._shares = ""  # Of the views, once they have been resized.
        self.decorate: Callable[[Picture], None] = lambda picture: None
        self._allowed = set(OVERLAYS) - ({"truth"} if for_operator else set())
        self.stage: Stage | None = None
        self.solid = View3D(self.steering)
        self.top = FlatView(self.steering, TOP)
        self.side = FlatView(self.steering, SIDE)
        self.solid.prefers_task = for_operator
        self.overlays = set(OVERLAYS) - {"truth"}
        chooser, menu = menu_button("Overlays")
        self._overlay_actions = {key: menu.addAction(title) for key, title in OVERLAYS.items()}
        for key, action in self._overlay_actions.items():
            action.setCheckable(True)
            action.setChecked(key in self.overlays)
            action.toggled.connect(lambda _, key=key: self.overlays.symmetric_difference_update({key}))
        self._cameras = container(
            row(*(button(name, partial(self.solid.use_camera, name)) for name in CAMERAS), spacing=3)
        )
        self._no_gl = label("No OpenGL here, so there is no 3-D view.", "muted")
        self._no_gl.hide()
        # The operator's is a whole wide screen, where height is what the task needs.
        across = Qt.Orientation.Horizontal
        down = Qt.Orientation.Vertical
        self._flat = QSplitter(down if for_operator else across)
        self._split = QSplitter(across if for_operator else down)
        for splitter, parts in ((self._flat, (self.top, self.side)), (self._split, (self.solid, self._flat))):
            for part in parts:
                splitter.addWidget(part)
            splitter.setHandleWidth(1)
            splitter.splitterMoved.connect(self._note_shares)
        self._share_out()
        self.solid.raise_()  # Painted last, which gives its renderer time.
        layout = column(row(self._cameras, self._no_gl, STRETCH, chooser, margin=6), spacing=0)
        layout.addWidget(self._split, 1)
        self.setLayout(layout)
        chooser.setVisible(not for_operator)

    def set_scenario(self, scenario: Scenario) -> None:
        """Load its robot and task, unless they are the ones on show."""
        if self.stage is not None and self.stage.settings == (scenario.robot, scenario.task, scenario.seed):
            return
        stage = Stage(scenario, self.stage)
        self.stage = stage
        self.top.set_stage(stage)
        self.side.set_stage(stage)
        try:
            self.solid.set_stage(stage)
        except NoOpenGL:
            self.solid.hide()
            self._cameras.hide()
            self._no_gl.show()
            self._flat.show()
            self._flat.setOrientation(Qt.Orientation.Vertical)

    def show_to_onlooker(self) -> None:
        """For a trainer or a reviewer, who sees the true robot, and whom the scenario's viewpoint does not bind."""
        self._onlooker = True
        self._overlay_actions["truth"].setChecked(True)

    def reset_viewpoint(self) -> None:
        """So that nobody inherits the camera, the zoom or the sizes that the last trial was left with."""
        self.solid.reset_camera()
        self.top.magnification = 1.0
        self.side.magnification = 1.0
        self._share_out()

    def viewpoint(self) -> str:
        """All that the operator can change about it."""
        parts = ["no 3-D view" if self.solid.isHidden() else self.solid.viewpoint()]
        if not self._flat.isHidden():
            parts.append(f"top zoom {self.top.magnification:.2f}, side zoom {self.side.magnification:.2f}")
        window = self.window()
        return "; ".join(filter(None, (*parts, self._shares, f"window {window.width()} × {window.height()}")))

    def set_hint(self, text: str) -> None:
        """Put a line along the bottom, until the next frame."""
        self.solid.hint = text
        self.top.hint = text if self.solid.isHidden() else None
        self.update()

    def take_keys(self) -> None:
        """Give the keyboard to the main view."""
        (self.side if self.solid.isHidden() else self.solid).setFocus()

    def follow(self, history: History, scenario: Scenario, elapsed_s: float, previewed: int | None) -> None:
        """Draw the newest row. `elapsed_s` is since the last frame, and `previewed` is an order of the plan."""
        if self.stage is None:
            return
        if not self._onlooker and scenario.view != self._view:
            self._obey(scenario.view)
        now = history.last(0)[-1]
        steering = self.steering
        scale = float(now["scale"])
        steering.latching = not self.stage.task.clicks
        steering.active = scenario.master.driver == "pointer"
        # Where the command will be once the hand has caught up with the pointer.
        aim_m = vector(now, "master_*_m") + (steering.position_m - vector(now, "hand_*_m")) * scale
        steering.room_m = ((self.stage.low_m - aim_m) / scale, (self.stage.high_m - aim_m) / scale)
        overlays = self.overlays & self._allowed if self.aid_opacity else self.overlays & self._allowed - AIDS
        picture = self.stage.picture(history, scenario, overlays, previewed, self.blind)
        picture.aid_opacity = self.aid_opacity
        withhold(picture, self.stage.task, now, self._view)
        self.decorate(picture)
        self._show_hint()
        for view in (self.solid, self.top, self.side):
            view.show_picture(picture, elapsed_s)

    def _show_hint(self) -> None:
        hint = HINT if self.steering.active else ""
        if self.steering.picking:
            hint = _PICKING
        if self.solid.fixed:
            self.solid.hint = hint
        else:
            self.solid.hint = f"{hint} · Right drag: orbit" if hint else _WATCHING
        if self.solid.isHidden():
            self.top.hint = hint

    def _obey(self, view: ViewSettings) -> None:
        before = self._view
        self._view = view
        self.solid.first_camera = (view.camera or "").capitalize()
        if view.fixed_camera and not before.fixed_camera:
            self.reset_viewpoint()
        elif view.camera != before.camera:
            self.solid.reset_camera()
        for each in (self.solid, self.top, self.side):
            each.fixed = view.fixed_camera
        for splitter in (self._flat, self._split):
            splitter.handle(1).setEnabled(not view.fixed_camera)
        if not self.solid.isHidden():  # With no OpenGL, the side views are all that there is.
            self._cameras.setHidden(view.fixed_camera)
            self._flat.setVisible(view.side_views)

    def _share_out(self) -> None:
        self._flat.setSizes([1000, 1000])
        self._split.setSizes([5000, 2000])
        self._shares = ""

    def _note_shares(self) -> None:
        solid, top = (splitter.sizes()[0] / (sum(splitter.sizes()) or 1) for splitter in (self._split, self._flat))
        self._shares = f"the 3-D view has {solid:.0%} of the room, and the top view {top:.0%} of the rest"
