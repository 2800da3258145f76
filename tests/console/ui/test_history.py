import numpy as np

from console.protocol.signals import Layout, Signal
from console.ui.history import LONGEST_S, History


def test_trimming_never_tears_the_rows_or_a_paused_copy():
    layout = Layout([Signal("t_s", "", "d"), Signal("x_m", "", "d")])
    history, tick, paused = History(layout), 0, None
    for count in [7001] * 25 + [100_000, 1]:  # Past several trims, and then more than it keeps at once.
        rows = np.zeros(count, layout.dtype)
        rows["x_m"] = np.arange(tick, tick := tick + count)
        rows["t_s"] = rows["x_m"] / 1000
        history.extend(rows)
        shown = history.last(LONGEST_S + 0.0005)
        assert np.array_equal(shown["x_m"], np.arange(max(tick - 1 - 1000 * LONGEST_S, 0), tick))
        paused = paused or shown.copy()
    assert np.array_equal(paused["x_m"], np.arange(7001))
