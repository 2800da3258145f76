"""Files that ship with Farhand."""

from pathlib import Path

FOLDER = Path(__file__).parent


def bundled(kind: str) -> dict[str, Path]:
    """The files in one subfolder, such as "robots", by name."""
    return {path.stem: path for path in sorted((FOLDER / kind).iterdir())}
