"""A study's folder: its lock, and its protocol's history. It names nothing outside itself."""

import secrets
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Self

from console.core.errors import InputError
from console.core.fields import checked
from console.core.former_defaults import as_stored
from console.files import digests
from console.files.output import locked, made, writing
from console.workflows.study import inputs, records
from console.workflows.study.protocol import Protocol
from console.workflows.study.protocol_files import with_files
from console.workflows.study.records import Participant, Revision, StudyManifest
from console.workflows.study.schedule import Design

MANIFEST = "study.json"
RESULTS = "results"
_LOCK = "study.lock"
_IN_USE = "open in another console; close it there first"


class StudyFolder:
    def __init__(self, folder: Path, write: bool = True) -> None:
        """Only one console at a time may `write`."""
        self.folder = folder.resolve()
        self.writable = write
        if not (self.folder / MANIFEST).is_file():
            raise InputError(f"{folder}: not a study folder, since it has no {MANIFEST}")
        self._lock = ExitStack()
        self._designs: dict[int, Design] = {}
        try:
            if write:
                self._lock.enter_context(locked(self.folder / _LOCK, _IN_USE))
            self._load()
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(cls, folder: Path, protocol: Protocol, synthetic: bool = False) -> Self:
        with writing(made(folder)):
            # Hidden files, and what an earlier attempt may have left, are no obstacle.
            if any(path.name not in (inputs.FOLDER, _LOCK) and path.name[0] != "." for path in folder.iterdir()):
                raise InputError(f"{folder}: already has files in it, and a study is never overwritten")
        with locked(folder / _LOCK, _IN_USE):
            if not (folder / MANIFEST).exists():
                first = _revision(folder, Design(protocol), "draft", "")
                manifest = StudyManifest(identity=secrets.token_hex(8), synthetic=synthetic, revisions=[first])
                records.write(manifest, folder / MANIFEST)
        return cls(folder)

    def close(self) -> None:
        self.writable = False
        self._lock.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def synthetic(self) -> bool:
        return self.manifest.synthetic

    @property
    def frozen(self) -> Revision | None:
        return next((revision for revision in self.manifest.revisions if revision.kind == "frozen"), None)

    @property
    def protocol(self) -> Protocol:
        return self.design().protocol

    def design(self, person: Participant | None = None) -> Design:
        """The newest, or the one that a participant began with and keeps."""
        return self._design(person.revision if person else len(self.manifest.revisions))

    def input_files(self) -> list[Path]:
        """Those that the newest protocol names, or any since the freeze."""
        names = dict[str, str]()
        revisions = self.manifest.revisions
        for number, revision in enumerate(revisions, 1):
            if revision.kind != "draft" or number == len(revisions):
                with_files(self._design(number).protocol, lambda name: names.setdefault(name, name))
        return list(map(Path, names))

    def _design(self, number: int) -> Design:
        if number not in self._designs:
            revision = self.manifest.revisions[number - 1]
            protocol = checked(Protocol, as_stored(Protocol, revision.protocol), str(self.folder / MANIFEST))
            protocol = with_files(protocol, lambda name: str(self.folder / name))
            self._designs[number] = Design(protocol, revision.base)
        return self._designs[number]

    def revise(self, protocol: Protocol, reason: str = "") -> None:
        """Once the study is frozen, this is an amendment."""
        self.check_writable()
        if protocol == self.protocol:
            return
        if self.frozen and not reason.strip():
            raise InputError("The protocol is frozen, so a change is an amendment and needs a reason.")
        design = Design(protocol, self.design().base if protocol.scenario == self.protocol.scenario else None)
        self._add(_revision(self.folder, design, "amendment" if self.frozen else "draft", reason.strip()))

    def note_software(self) -> None:
        last = self.manifest.revisions[-1]
        running = digests.software()
        if self.frozen and last.software != running:
            self._again("amendment", f"The software changed from {last.software} to {running}.")

    def check_writable(self) -> None:
        if not self.writable:
            raise InputError(f"{self.folder}: opened only for reading")

    def _load(self) -> None:
        self.manifest = records.read(StudyManifest, self.folder / MANIFEST)
        if any(digests.digest(each.protocol, each.base) != each.sha256 for each in self.manifest.revisions):
            raise InputError(f"{self.folder / MANIFEST}: the protocol no longer matches its hash, so it was edited")

    def _again(self, kind: str, reason: str) -> None:
        changes = {"at": records.now(), "kind": kind, "reason": reason, "software": digests.software()}
        self._add(self.manifest.revisions[-1].model_copy(update=changes))

    def _add(self, revision: Revision) -> None:
        self._save(self.manifest.model_copy(update={"revisions": [*self.manifest.revisions, revision]}))

    def _save(self, manifest: StudyManifest) -> None:
        records.write(manifest, self.folder / MANIFEST)
        self.manifest = manifest


def _revision(folder: Path, design: Design, kind: str, reason: str) -> Revision:
    """The files that it names are copied in, under their digests, so the hash covers them too."""
    protocol = with_files(design.protocol, partial(inputs.copied, folder)).model_dump(mode="json")
    values = {"at": records.now(), "kind": kind, "reason": reason, "software": digests.software()}
    return Revision.model_validate(
        values | {"sha256": digests.digest(protocol, design.base), "protocol": protocol, "base": design.base}
    )
