"""Predictors in the shadow of `farhand run`. Whatever happens to them, the run goes on."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from console.cli.terminal import print_tables, warn
from console.core.errors import InputError

if TYPE_CHECKING:
    from console.engine.session import Session

_POLL_S = 0.2
_PRINT_S = 5.0
_HORIZON_S = 0.1


@contextmanager
def shadowing(session: "Session", names: list[str] | None) -> Iterator[Callable[[], None]]:
    """Yields a function to call often during a run. The table is printed every few seconds, and at the end."""
    if not names:
        yield lambda: None
        return
    from console.core.fields import checked
    from console.settings.forecasting import EvaluateSettings, name_and_weights
    from console.workflows.forecasting.evaluate import created
    from console.workflows.forecasting.watcher import Watcher, caption, ranking

    choices = checked(EvaluateSettings, {"predictors": names}).predictors
    for choice in choices:
        if name_and_weights(choice)[1]:
            created(choice)  # Bad weights are refused before anything is recorded.
    watcher = Watcher(session)
    ended = False
    polled_s = printed_s = time.monotonic()

    def show() -> None:
        if watcher.scores and session.run and not ended:
            heading = f"Forecasting {1000 * _HORIZON_S:g} ms ahead. {caption(session.run)}"
            print_tables(heading, [ranking(watcher.scores)])

    def follow() -> None:
        nonlocal polled_s, printed_s, ended
        now_s = time.monotonic()
        if not ended and now_s - polled_s > _POLL_S:
            polled_s = now_s
            try:
                watcher.poll(choices, _HORIZON_S)
            except InputError as error:
                ended = True
                warn(f"{error}; the run goes on")
            if now_s - printed_s > _PRINT_S:
                printed_s = now_s
                show()

    with closing(watcher):
        yield follow
        show()
        if session.run and not (watcher.scores or ended):
            warn("the run ended before the shadow had any scores; `farhand evaluate` can score its recording")
