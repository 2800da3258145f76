"""Workbooks, and the limit on what any packed file may unpack to."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from console.core.errors import InputError
from console.files.layout import table_of
from console.files.tables import DataTable, check_shape
from console.files.text import check_file

UNPACKED_BYTES = 2**30
MOST_CELLS = 20_000_000
_WORKBOOK_PARTS = ("xl/", "content.xml")
_SEPARATOR = "\x1f"
_PLAIN = str.maketrans(f'{_SEPARATOR}\n\r"', "    ")


@contextmanager
def unpacking(path: Path) -> Iterator[None]:
    """A damaged file can make a library's reader raise nearly anything."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error!s:.200}") from error


def check_unpacked(path: Path, size_bytes: int) -> None:
    """Refuses a packed file that would take too much memory."""
    if size_bytes > UNPACKED_BYTES:
        raise InputError(f"{path}: it unpacks to over the limit of {UNPACKED_BYTES / 2**30:g} GB")


def check_zip(path: Path) -> list[str]:
    """Returns its members' names."""
    with zipfile.ZipFile(path) as archive:
        check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        return archive.namelist()


def read_workbook(path: Path) -> DataTable:
    """Its first sheet that holds anything."""
    from python_calamine import CalamineWorkbook

    check_file(path)
    with unpacking(path), path.open("rb") as file:
        if zipfile.is_zipfile(path) and not any(name.startswith(_WORKBOOK_PARTS) for name in check_zip(path)):
            raise InputError(f"{path}: this is a ZIP archive and no workbook; unpack it, or export the data as CSV")
        book = CalamineWorkbook.from_filelike(file)
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        if (sheet := next((sheet for sheet in sheets if sheet.end), None)) is None:
            raise InputError(f"{path}: the workbook is empty")
        height = sheet.total_height + 1
        width = sheet.total_width + 1
        if height * width > MOST_CELLS:  # One stray cell in a far corner makes a small file a vast sheet.
            raise InputError(f"{path}: a sheet of {height:,} by {width:,} is over the limit of {MOST_CELLS:,} cells")
        check_shape(path, columns=width)
        rows = sheet.to_python(skip_empty_area=False)
    lines = (_SEPARATOR.join([c.translate(_PLAIN) if isinstance(c, str) else str(c) for c in row]) for row in rows)
    return table_of("\n".join(lines) + "\n", path, _SEPARATOR)
