"""Choosing files and folders."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from console.ui.widgets import is_accepted


def _file_dialog(parent: QWidget, title: str, folder: Path | None) -> QFileDialog:
    """Qt's own, because a native one would take the stop key and may halt the heartbeat."""
    dialog = QFileDialog(parent, title, str(folder or ""))
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
    return dialog


def _chosen(dialog: QFileDialog) -> list[Path]:
    return list(map(Path, dialog.selectedFiles())) if is_accepted(dialog) else []


def choose_files(parent: QWidget, title: str, kind: str | None, start: Path | None = None) -> list[Path]:
    """Several files of this kind, or with no kind a folder."""
    dialog = _file_dialog(parent, title, start)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if kind else QFileDialog.FileMode.Directory)
    if kind:
        dialog.setNameFilters([kind, "All files (*)"])
    return _chosen(dialog)


def choose_file(
    parent: QWidget, title: str, filters: list[str], start: Path | None = None, save: bool = False
) -> Path | None:
    """One file to open, or with `save` a name to save under. None if the user cancels."""
    dialog = _file_dialog(parent, title, start.parent if start and save else start)
    dialog.setNameFilters(filters if save else [*filters, "All files (*)"])
    if save:

        def follow(name_filter: str) -> None:
            dialog.setDefaultSuffix(name_filter.rpartition(".")[2].rstrip(")"))

        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.filterSelected.connect(follow)
        follow(filters[0])
        dialog.selectFile(start.name if start else "")
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return next(iter(_chosen(dialog)), None)
