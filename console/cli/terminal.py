"""What the subcommands share: progress, and an orderly end on a signal."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def interrupt_on_terminate() -> None:
    """Makes SIGTERM end the command as Ctrl+C does, with its files finished."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal, and nothing in a script."""
    interrupt_on_terminate()
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=1.0)
        yield lambda share: bar.update(task, completed=share)


def warn(text: str) -> None:
    print(f"farhand: {text}", file=sys.stderr)
