"""What the window offers its workspaces."""

from collections.abc import Callable
from typing import Any, NamedTuple

from console.engine.session import Session
from console.ui.live_run import LiveRun
from console.ui.operator_window import OperatorWindow
from console.ui.record_bar import RecordBar
from console.ui.settings_panel import SettingsPanel
from console.ui.trial_runner import TrialRunner
from console.ui.widgets import Say


class Host(NamedTuple):
    """What a workspace may use of the window."""

    session: Session
    settings: SettingsPanel
    warn: Say
    say: Say
    recordings: RecordBar
    open: Callable[[str], Any]  # Turns to the workspace of this name, and returns it.
    live: LiveRun
    operator: Callable[[], OperatorWindow]  # There is one, made when first asked for.
    trials: TrialRunner
