"""Whether a study's conditions are still a secret: they are while any participant has steps left."""

from pathlib import Path

from console.core.errors import InputError
from console.workflows.study import progress
from console.workflows.study.output_folders import dry_run_source
from console.workflows.study.store import Study


def is_blinded(study: Study) -> bool:
    """The whole study is, since pilots, replacements and the dry run have the orders of the real places."""
    if study.synthetic:
        source = dry_run_source(study.folder)
        return source is not None and folder_is_blinded(source)
    people = (person for person in study.people.values() if person.kind == "real" and not person.dropout_reason)
    return any(progress.next_step(study.design(person), person) is not None for person in people)


def folder_is_blinded(folder: Path) -> bool:
    try:
        return is_blinded(Study(folder, write=False))
    except InputError:
        return True  # Nobody can tell.
