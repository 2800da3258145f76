"""Saves a report as its name asks: as HTML, or as a PDF of the same page."""

from collections.abc import Iterable
from concurrent.futures import BrokenExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from console.core import worker
from console.core.errors import InputError
from console.trials.html_report import Part, write_report

SUFFIXES = (".html", ".htm", ".pdf")


def check_report_name(path: Path) -> None:
    """So that work on a report that could not be saved does not start."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a report's name ends in .html or .pdf")


def save_report(path: Path, title: str, parts: Iterable[Part]) -> None:
    check_report_name(path)
    if path.suffix.lower() != ".pdf":
        write_report(path, title, parts)
        return
    # Qt lays the pages out, and needs an application of its own for that.
    with TemporaryDirectory() as scratch, worker.pool() as pool:
        page = Path(scratch, "report.html")
        write_report(page, title, parts)
        try:
            pool.submit(worker.call, "console.ui.printing:print_to_pdf", page, path).result()
        except (BrokenExecutor, ImportError) as error:
            raise InputError(f"{path}: Qt, which makes the PDF, does not run here; save it as .html") from error
