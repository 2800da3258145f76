"""Where a study's results and dry runs go."""

from pathlib import Path

from console.errors import InputError
from console.study.store import MANIFEST, RESULTS, Study

SYNTHETIC = "SYNTHETIC"


def marked(name: str, synthetic: bool) -> str:
    return f"{SYNTHETIC}-{name}" if synthetic else name


def report_path(folder: Path, synthetic: bool) -> Path:
    return folder / RESULTS / marked("report.html", synthetic)


def dry_run_folder(study: Study) -> Path:
    """Beside the study. A changed protocol gets a new folder, and an unchanged one resumes."""
    return study.folder.with_name(f"{study.folder.name}-{SYNTHETIC}-{study.manifest.revisions[-1].sha256[:6]}")


def in_a_study(folder: Path) -> bool:
    return any((place / MANIFEST).exists() for place in (folder.resolve(), *folder.resolve().parents))


def results_folder(study: Study, wanted: Path | None) -> Path:
    """Within a study, results go only where a withdrawal will find them."""
    folder = (wanted or study.folder / RESULTS).resolve()
    if in_a_study(folder) and not folder.is_relative_to(study.folder / RESULTS):
        raise InputError(f"{wanted}: inside a study's folder; use this study's {RESULTS} folder, or one elsewhere")
    return made(folder)


def made(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {folder}: {error.strerror}") from error
    return folder
