"""What a file is, by its first bytes, so that one that is not read is refused for the true cause."""

import gzip
import re
from enum import Enum, auto
from math import inf
from pathlib import Path

from console.core.errors import InputError
from console.files.archives import unpacking
from console.files.labview import labview_table
from console.files.layout import table_of
from console.files.tables import DataTable
from console.files.text import LARGEST_BYTES, as_text, read_bytes

_HEAD_BYTES = 2048
_AS_CSV = "export it as CSV"
_UNPACK = "unpack it first"
_NO_DATA = "it holds no table"


class FileType(Enum):
    TEXT = auto()
    WORKBOOK = auto()
    MAT = auto()
    NUMPY = auto()
    PARQUET = auto()
    MCAP = auto()
    ROS1_BAG = auto()
    ROS2_BAG = auto()


_READ = {
    rb"\x89MCAP0\r\n": FileType.MCAP,
    rb"#ROSBAG V": FileType.ROS1_BAG,
    rb"rosbag2_bagfile_information:": FileType.ROS2_BAG,
    rb"PAR1[\x00-\x1f]": FileType.PARQUET,
    rb"\x93NUMPY|PK\x03\x04.{26}[^\x00]{1,200}\.npy": FileType.NUMPY,
    rb"MATLAB 5\.0 MAT-file": FileType.MAT,
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": FileType.WORKBOOK,
}
_NOT_READ = {
    rb"MATLAB 7\.3 MAT-file": ("MATLAB's v7.3 format", "save it with -v7"),
    rb"\x89HDF\r\n": ("an HDF5 file", "export the data set as CSV or NPZ"),
    rb"TDS[mh].\0": ("a LabVIEW TDMS file", "export it as LVM or CSV"),
    rb"[\x01-\x08]\x50": ("a C3D motion-capture file", _AS_CSV),
    rb"SQLite format 3\0": ("an SQLite database", f"{_AS_CSV}, or name it .db3 if it is a ROS 2 bag"),
    rb"\xd4\xc3\xb2\xa1|\xa1\xb2\xc3\xd4|\x4d\x3c\xb2\xa1|\n\r\r\n....\x4d\x3c": ("a packet capture", _AS_CSV),
    rb"ARROW1\0|FEA1\0": ("an Arrow or Feather file", "save it as Parquet"),
    rb"\x80[\x02-\x05][\x95\]}c(]": ("a Python pickle", "it could run code, so save the arrays as NPZ"),
    rb"XDF:": ("an XDF recording", _AS_CSV),
    rb"ULog\x01": ("a PX4 log", _AS_CSV),
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": ("a packed archive", _UNPACK),
    rb"%PDF-": ("a PDF document", _AS_CSV),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": ("a picture", _NO_DATA),
    rb"....ftyp|RIFF....(AVI|WAV)|\x1a\x45\xdf\xa3": ("a video or sound file", _NO_DATA),
    rb"\{\\rtf": ("rich text", "save it as plain text"),
    rb"version https://git-lfs": ("only a Git LFS pointer", "fetch the file itself, with git lfs pull"),
    rb"(?i)\s*<(!doctype html|html)": ("a web page", "download the raw file"),
    rb"\s*<\?xml": ("XML", _AS_CSV),
    rb"# Created by Octave": ("Octave's text format", "save it with -v7"),
    rb"PathFileType\s": ("a TRC marker file", "keep only the table, under one row of headings"),
    rb"HIERARCHY\s+ROOT": ("a BVH skeleton", "export the hand's position as CSV"),
}
_SUFFIXES = {".mat": FileType.MAT, ".npy": FileType.NUMPY, ".npz": FileType.NUMPY, ".parquet": FileType.PARQUET}
_GZIP = b"\x1f\x8b"
_TAR_MARK = slice(257, 262)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*\[\s*-?\d')
_ECHO = re.compile(r"^---$.{0,600}?^\s*(x|data|stamp): ", re.MULTILINE | re.DOTALL)


def file_type(path: Path) -> FileType:
    """Raises InputError, with advice, for a known kind that is not read."""
    if (path / "metadata.yaml").is_file():
        return FileType.ROS2_BAG
    head = read_bytes(path, inf, _HEAD_BYTES)
    suffix = path.suffix.lower()
    if suffix == ".db3" and head.startswith(b"SQLite"):
        return FileType.ROS2_BAG
    for start, kind in _READ.items():
        if re.match(start, head, re.DOTALL):
            return kind
    for start, (what, advice) in _NOT_READ.items():
        if re.match(start, head, re.DOTALL):
            raise not_read(path, what, advice)
    return _SUFFIXES.get(suffix, FileType.TEXT)


def not_read(path: Path, what: str, advice: str) -> InputError:
    return InputError(f"{path}: this is {what}, which is not read; {advice}")


def data_text(path: Path) -> str:
    """A table or a log, which may be gzipped."""
    data = read_bytes(path)
    if not data.startswith(_GZIP):
        return as_text(data, path)
    with unpacking(path), gzip.open(path) as file:
        data = file.read(LARGEST_BYTES + 1)
    if len(data) > LARGEST_BYTES:
        raise InputError(f"{path}: it unpacks to over the limit of {LARGEST_BYTES / 2**20:g} MB")
    if data[_TAR_MARK] == b"ustar":
        raise not_read(path, "a packed archive", _UNPACK)
    return as_text(data, path)


def text_table(text: str, path: Path, never_zero: bool = False) -> DataTable:
    """JSON and YAML are full of numbers too, which must not be taken for a table's."""
    head = text[:_HEAD_BYTES]
    if _JSON.match(head):
        raise not_read(path, "JSON", _AS_CSV)
    if _ECHO.search(head):
        raise not_read(path, "the YAML of a ROS topic's echo", "record a bag, or echo it as CSV")
    return labview_table(text, path) or table_of(text, path, never_zero=never_zero)
