import os
import subprocess
import sys

import pytest

# As Windows does it: the handler runs in a new thread, and the process is killed when that returns.
CLOSING = """
import os, threading, time
from console.core.process_signals import on_console_event, quit_on_signals

ending = threading.Event()
quit_on_signals(lambda *_: ending.set())
assert not on_console_event(0) and not ending.is_set()
threading.Thread(target=lambda: on_console_event(2) and os._exit(0), daemon=True).start()
while not ending.is_set():
    time.sleep(0.001)
time.sleep(0.2)
print("zero force", flush=True)
"""


@pytest.mark.real_time
def test_closing_a_windows_terminal_waits_for_the_orderly_end():
    done = subprocess.run([sys.executable, "-c", CLOSING], capture_output=True, text=True, timeout=60)
    assert (done.stdout.strip(), done.stderr) == ("zero force", "")


OFF_SCREEN = {"QT_QPA_PLATFORM": "offscreen"}
CLOSED_EARLY = """
from PySide6.QtWidgets import QWidget
from console.ui.application import application, run

app, window = application(), QWidget()
window.show()
window.close()
app.processEvents()
run()
"""


def test_a_window_that_closes_before_qts_loop_begins_ends_the_command():
    subprocess.run([sys.executable, "-c", CLOSED_EARLY], check=True, timeout=60, env=os.environ | OFF_SCREEN)
