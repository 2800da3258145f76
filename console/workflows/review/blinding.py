"""Whether a recording would give away a condition of a study that somebody has not finished."""

from pathlib import Path

from console.trials.format import Header

_MANIFEST = "study.json"


class Blinding:
    """It reads each study once, so make a new one for each look."""

    def __init__(self) -> None:
        self._folders: dict[Path, bool] = {}

    def covers(self, recording: Path, source: str = "") -> bool:
        """`source` is the recording that this one is a re-run of."""
        return any(self._covers(Path(path).parent) for path in (recording, source) if path)

    def _covers(self, folder: Path) -> bool:
        if folder not in self._folders:
            study = study_of(folder)
            if study is None or study == folder:
                self._folders[folder] = study is not None and _is_blinded(study)
            else:
                self._folders[folder] = self._covers(study)
        return self._folders[folder]


def study_of(path: Path) -> Path | None:
    """The study's folder that this path lies in, if any."""
    return next((place for place in (path.resolve(), *path.resolve().parents) if (place / _MANIFEST).is_file()), None)


def source_of(header: Header) -> str:
    """The file that a recording's hand was replayed from, or nothing."""
    master = header["scenario"]["master"]
    return str(master["file"] or "") if master["driver"] == "replay" else ""


def _is_blinded(study: Path) -> bool:
    from console.workflows.study.blinding import folder_is_blinded  # Slow to import, and most folders hold no study.

    return folder_is_blinded(study)
