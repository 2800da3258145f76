"""What the subcommands share: progress, tables, and an orderly end on a signal."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper

from console.core.process_signals import terminate_on_console_close

FAILED_EXIT = 3  # The command ran, and a test or a run in it failed. 1 is bad input, and 2 is bad usage.
_PIPE_COLUMNS = 160


def write_any_text() -> None:
    """A pipe on Windows gets an old code page, which has no σ. One that the user chose gets escapes for the rest."""
    encoding = None if os.environ.get("PYTHONIOENCODING") else "utf-8"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def interrupt_on_terminate() -> None:
    """Makes SIGTERM, or closing a Windows terminal, end the command as Ctrl+C does, with its files finished."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    terminate_on_console_close()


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


def print_tables(headline: str, tables: Iterable[tuple[list[str], list[list[str]]]]) -> None:
    """Prints tables for a person to read. Each is its headings and its rows."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    width = None if sys.stdout.isatty() else _PIPE_COLUMNS
    console = Console(markup=False, highlight=False, emoji=False, width=width)
    console.print(headline)
    for (first, *others), rows in tables:
        columns = (Column(heading, justify="right", overflow="fold") for heading in others)
        table = Table(Column(first, overflow="fold"), *columns, box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*row)
        console.print(table)


def print_plain_table(headings: list[str], rows: list[list[str]]) -> None:
    """Prints aligned columns with no rules and no wrapping, which scripts can read too."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    for row in (headings, *rows):
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        print("  ".join(cells).rstrip())


def warn(text: str) -> None:
    """Prints to standard error, so that a script's output stays clean."""
    print(f"farhand: {text}", file=sys.stderr)
