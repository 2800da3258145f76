"""One recording, or two, on one timeline."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget, QWidget

from console.core.errors import InputError
from console.ui import theme
from console.ui.review.comparison import ComparisonBar, RecordingTitle
from console.ui.review.details import DetailPages
from console.ui.review.events import EventList
from console.ui.review.playback_bar import PlaybackBar, bind
from console.ui.review.playhead import Playhead
from console.ui.review.plots import ZOOM_IN, ZOOM_OUT, ReviewPlots
from console.ui.review.save_menu import SaveMenu
from console.ui.review.scene import ReviewScene
from console.ui.review.timeline import Timeline
from console.ui.widgets import Say, button, characters_px, column, label, row
from console.workflows.review.alignment import usual_anchor
from console.workflows.review.indexed_recording import IndexedRecording


class Player(QWidget):
    """The scene, the plots, the events and the details, all at the playhead."""

    left = Signal()
    second_wanted = Signal()
    rerun_wanted = Signal()

    def __init__(self, playhead: Playhead, plots: ReviewPlots, warn: Say, say: Say, beat: Callable[[], None]) -> None:
        super().__init__()
        self._warn = warn
        self.playhead = playhead
        self.scene = ReviewScene(playhead, beat)
        self.plots = plots
        self.events = EventList(playhead, warn)
        self.timeline = Timeline(playhead, self.plots)
        self.details = DetailPages(playhead)
        self.title = RecordingTitle(theme.TEXT)
        self.comparison = ComparisonBar(playhead, warn)
        self.playback = PlaybackBar(playhead, self.events.jump, self)
        self.save_menu = SaveMenu(self, playhead, self.scene, self.plots, warn, say)
        self._no_scene = label(name="muted", wrap=True)
        self._no_scene.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._middle = QStackedWidget()
        self.side = QTabWidget(documentMode=True)
        self._build()
        self.setFocusProxy(self.timeline)
        self.events.changed.connect(self.timeline.show_moments)
        self.events.noted.connect(self.setFocus)
        self.comparison.shift.editingFinished.connect(self.setFocus)
        self.side.currentChanged.connect(lambda: playhead.seek(playhead.t_s))
        playhead.loaded.connect(self._loaded)
        playhead.moved.connect(self._show_moment)
        zooms = {"+": ZOOM_IN, "=": ZOOM_IN, "-": ZOOM_OUT, "0": np.inf}
        bind(self, {"B": self._bookmark} | {key: partial(self.plots.zoom, factor) for key, factor in zooms.items()})

    def _build(self) -> None:
        details = self.details
        pages = {
            "Events": self.events,
            "Scores": details.scores,
            "Metrics": details.metrics,
            "Settings": details.settings,
        }
        for name, page in pages.items():
            self.side.addTab(page, name)
        self.side.tabBar().setDrawBase(False)
        self._middle.addWidget(self.scene)
        self._middle.addWidget(self._no_scene)
        splitter = QSplitter(handleWidth=1)
        for index, (part, stretch) in enumerate(((self.side, 0), (self._middle, 1), (self.plots, 1))):
            splitter.addWidget(part)
            splitter.setStretchFactor(index, stretch)
        self.side.setMinimumWidth(self.side.tabBar().sizeHint().width())
        splitter.setSizes([characters_px(self, 60), 500, 500])
        bar = row(
            button("‹ Recordings", self.left.emit, "Back to the list"),
            self.title,
            button("Lay another over it…", self.second_wanted.emit, "A second run, in the scene and the plots"),
            button("Re-run…", self.rerun_wanted.emit, "This hand motion under another link or predictor, open-loop"),
            self.save_menu.button,
            margin=6,
        )
        bar.setStretch(1, 1)
        layout = column(bar, self.comparison, label(name="rule"), splitter, label(name="rule"), spacing=0)
        layout.setStretchFactor(splitter, 1)
        layout.addWidget(self.timeline)
        layout.addWidget(self.playback)
        self.setLayout(layout)

    def open(self, first: IndexedRecording, second: IndexedRecording | None, at_s: float) -> None:
        """Show a recording, with any second one laid over it, paused at `at_s`."""
        self.playhead.play(False)
        for recording in filter(None, (first, second)):
            if recording not in (self.playhead.first, self.playhead.second):
                self.details.forget(recording.path)
        fresh = first is not self.playhead.first
        self.playhead.load(first, second)
        if second:
            self.comparison.align(usual_anchor(first, second))
        if fresh:
            self.plots.reset()
        self.playhead.seek(at_s)

    def shut(self) -> None:
        """Keep any note, and let go of the recordings, the job runner and the renderer."""
        self.events.keep_note()
        self.playhead.load(None)
        self.details.jobs.close()
        self.scene.solid.close_renderer()

    def hideEvent(self, event: QHideEvent) -> None:
        self.playhead.play(False)

    def _bookmark(self) -> None:
        self.side.setCurrentWidget(self.events)
        self.events.add()

    def _loaded(self) -> None:
        self._middle.setCurrentWidget(self.scene)
        if self.playhead.first:
            self.title.show_recording(self.playhead.first)

    def _show_moment(self) -> None:
        if not (recording := self.playhead.first):
            return
        try:
            self.plots.show_moment()
        except InputError as error:  # The file has gone.
            self.playhead.load(None)
            self._warn(str(error))
            self.left.emit()
            return
        try:
            if self._middle.currentWidget() is self.scene:
                self.scene.show_moment(recording)
        except InputError as error:  # The plots need neither the robot's file nor any plug-in.
            self._no_scene.setText(f"The scene cannot be shown. {error}")
            self._middle.setCurrentWidget(self._no_scene)
