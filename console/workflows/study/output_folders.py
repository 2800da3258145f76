"""Where a study's results and dry runs go."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from console.core.errors import InputError
from console.files import digests
from console.files.output import made
from console.workflows.study import records
from console.workflows.study.folder import MANIFEST, RESULTS
from console.workflows.study.records import Exported
from console.workflows.study.store import Study

SYNTHETIC = "SYNTHETIC"


def marked(name: str, synthetic: bool) -> str:
    """A file's name, which in a dry run says so."""
    return f"{SYNTHETIC}-{name}" if synthetic else name


def report_path(folder: Path, synthetic: bool) -> Path:
    return folder / RESULTS / marked("report.html", synthetic)


def dry_run_folder(study: Study) -> Path:
    """Beside the study. A changed protocol gets a new folder, and an unchanged one resumes."""
    return study.folder.with_name(f"{study.folder.name}-{SYNTHETIC}-{study.manifest.revisions[-1].sha256[:6]}")


def dry_run_source(folder: Path) -> Path | None:
    """The study that this is the dry run of, if that lies beside it."""
    name = folder.name.rpartition(f"-{SYNTHETIC}-")[0]
    return folder.with_name(name) if name and (folder.with_name(name) / MANIFEST).is_file() else None


def in_a_study(folder: Path) -> bool:
    return any((place / MANIFEST).exists() for place in (folder.resolve(), *folder.resolve().parents))


def results_folder(study: Study, wanted: Path | None) -> Path:
    """Within a study, results go only where a withdrawal will find them."""
    folder = (wanted or study.folder / RESULTS).resolve()
    if in_a_study(folder) and not folder.is_relative_to(study.folder / RESULTS):
        raise InputError(f"{wanted}: inside a study's folder; use this study's {RESULTS} folder, or one elsewhere")
    return made(folder)


@contextmanager
def claimed(study: Study, folder: Path, paths: list[Path]) -> Iterator[None]:
    """Outside the study, a file is replaced only if it is still as this study exported it."""
    if folder.is_relative_to(study.folder / RESULTS):
        yield
        return
    ledger = folder / f".farhand-export-{study.manifest.identity}.json"
    exported = records.read(Exported, ledger) if ledger.exists() else Exported()

    def present() -> dict[str, str]:
        return {path.relative_to(folder).as_posix(): digests.file_digest(path) for path in paths if path.exists()}

    if theirs := [name for name, digest in present().items() if exported.files.get(name) != digest]:
        raise InputError(
            f"{folder}: exporting would replace {', '.join(theirs[:5])}, which this study did not write, or which "
            "changed since; choose another folder"
        )
    try:
        yield
    finally:
        records.write(Exported(files=exported.files | present()), ledger)
