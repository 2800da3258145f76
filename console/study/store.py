"""A study's folder: its protocol's history, and a folder for each participant. It names nothing outside itself."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from console.errors import InputError, unknown
from console.settings.fields import checked
from console.study import records
from console.study.plan import Design
from console.study.protocol import Protocol
from console.study.protocol_files import with_files
from console.study.records import Manifest, Participant, Revision, Withdrawal
from console.study.scrubbing import forgetting, without

MANIFEST, RECORD, RESULTS = "study.json", "participant.json", "results"
_PEOPLE, _INPUTS = "participants", "inputs"
_NOT_ON_WINDOWS = r"(?i)con|prn|aux|nul|com\d|lpt\d"


class Study:
    def __init__(self, folder: Path, write: bool = True) -> None:
        """Only one console at a time may `write`. The lock goes with the process, however that ends."""
        self.folder, self.writable = folder.resolve(), write
        if not (self.folder / MANIFEST).is_file():
            raise InputError(f"{folder}: not a study folder, since it has no {MANIFEST}")
        self._lock = FileLock(self.folder / "study.lock", blocking=False, thread_local=False)
        self._designs: dict[int, Design] = {}
        self.people: dict[str, Participant] = {}
        try:
            if write:
                self._take_lock()
            self._load()
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(cls, folder: Path, protocol: Protocol, synthetic: bool = False) -> Self:
        with _writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            # Hidden files, and what an earlier attempt may have left, are no obstacle.
            if any(path.name not in (_INPUTS, "study.lock") and path.name[0] != "." for path in folder.iterdir()):
                raise InputError(f"{folder}: already has files in it, and a study is never overwritten")
            with FileLock(folder / "study.lock", timeout=5):
                if not (folder / MANIFEST).exists():
                    first = _revision(folder, Design(protocol), "draft", "")
                    manifest = Manifest(identity=secrets.token_hex(8), synthetic=synthetic, revisions=[first])
                    records.write(manifest, folder / MANIFEST)
        return cls(folder)

    def close(self) -> None:
        self.writable = False
        self._lock.release(force=True)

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
        number = person.revision if person else len(self.manifest.revisions)
        if number not in self._designs:
            revision = self.manifest.revisions[number - 1]
            protocol = checked(Protocol, revision.protocol, str(self.folder / MANIFEST))
            protocol = with_files(protocol, lambda name: str(self.folder / name))
            self._designs[number] = Design(protocol, revision.base)
        return self._designs[number]

    def person(self, pseudonym: str) -> Participant:
        if pseudonym not in self.people:
            raise InputError(unknown("participant", pseudonym, self.people or ["nobody yet"]))
        return self.people[pseudonym]

    def home(self, pseudonym: str) -> Path:
        return self.folder / _PEOPLE / pseudonym

    def free_slots(self) -> list[int]:
        """A dropout's place is free again, so the next participant takes over that order."""
        taken = {each.slot for each in self.people.values() if each.kind != "pilot" and not each.dropout_reason}
        return [slot for slot in range(1, self.protocol.participants + 1) if slot not in taken]

    def suggested_pseudonym(self, prefix: str = "P") -> str:
        return next(name for number in count(1) if not self._is_used(name := f"{prefix}{number:02}"))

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
        last, running = self.manifest.revisions[-1], records.software()
        if self.frozen and last.software != running:
            self._again("amendment", f"The software changed from {last.software} to {running}.")

    def enrol(self, pseudonym: str, pilot: bool = False) -> Participant:
        """The first participant who is not a pilot freezes the protocol."""
        self.check_writable()
        if not re.fullmatch(records.PSEUDONYM, pseudonym) or re.fullmatch(_NOT_ON_WINDOWS, pseudonym):
            raise InputError(f"{pseudonym!r:.40} cannot be a pseudonym. Use up to 32 letters, digits, - or _.")
        if self._is_used(pseudonym):
            raise InputError(f"The pseudonym {pseudonym} has been used. Resume that participant, or choose another.")
        if pilot and self.synthetic:
            raise InputError("A dry run holds only simulated participants.")
        pilots = sum(each.kind == "pilot" for each in self.people.values())
        if not (slots := [pilots + 1] if pilot else self.free_slots()):
            raise InputError(
                f"The protocol's {self.protocol.participants} places are taken. Mark a dropout, or amend it."
            )
        if not pilot and not self.frozen:
            self._again("frozen", "")
        self.note_software()
        before = [each.slot for each in self.people.values() if each.kind != "pilot"]
        person = Participant(
            study=self.manifest.identity,
            pseudonym=pseudonym,
            kind="synthetic" if self.synthetic else "pilot" if pilot else "real",
            slot=slots[0],
            replacement=not pilot and slots[0] in before + [each.slot for each in self.manifest.withdrawals],
            revision=len(self.manifest.revisions),
            enrolled=records.now(),
        )
        with _writing(self.folder):
            self.home(pseudonym).mkdir(parents=True, exist_ok=True)
        records.write(person, self.home(pseudonym) / RECORD)
        self.people[pseudonym] = person
        return person

    @contextmanager
    def editing(self, pseudonym: str) -> Iterator[Participant]:
        """A copy to change. It becomes the participant only once it is on the disk."""
        self.check_writable()
        person = self.person(pseudonym).model_copy(deep=True)
        yield person
        records.write(person, self.home(pseudonym) / RECORD)
        self.people[pseudonym] = person

    def withdraw(self, pseudonym: str) -> None:
        """Deletes their data, and every export and report here. After a kill, the next opening finishes it."""
        self.check_writable()
        person, manifest = self.person(pseudonym), self.manifest.model_copy(deep=True)
        manifest.withdrawals.append(
            Withdrawal(mark=self._mark(pseudonym), slot=None if person.kind == "pilot" else person.slot)
        )
        for revision in manifest.revisions:
            revision.reason = without(pseudonym, revision.reason)
        for other in self.people.values():
            if other is not person and (mended := forgetting(pseudonym, other)) != other:
                records.write(mended, self.home(other.pseudonym) / RECORD)
        self._save(manifest)
        self._load()

    def check_writable(self) -> None:
        if not self.writable:
            raise InputError(f"{self.folder}: opened only for reading")

    def _take_lock(self) -> None:
        with _writing(self.folder):
            try:
                self._lock.acquire()
            except Timeout as error:
                raise InputError(f"{self.folder}: open in another console; close it there first") from error

    def _load(self) -> None:
        self.manifest = manifest = records.read(Manifest, self.folder / MANIFEST)
        if any(records.digest(each.protocol, each.base) != each.sha256 for each in manifest.revisions):
            raise InputError(f"{self.folder / MANIFEST}: the protocol no longer matches its hash, so it was edited")
        gone, people = {each.mark for each in manifest.withdrawals}, []
        for home in sorted((self.folder / _PEOPLE).glob("[!.]*/")):
            if self._mark(home.name) in gone:
                if self.writable:
                    self._delete(self.folder / RESULTS, home)  # The home goes last, since it marks unfinished work.
            elif (home / RECORD).exists() or any(home.glob("*.mcap")):
                people.append(person := records.read(Participant, home / RECORD))
                ours = person.study == manifest.identity and (person.kind == "synthetic") == manifest.synthetic
                if not ours or person.pseudonym != home.name or person.revision > len(manifest.revisions):
                    raise InputError(f"{home}: renamed, or from another study or a dry run; move it out")
        self.people = {each.pseudonym: each for each in sorted(people, key=lambda each: (each.slot, each.enrolled))}
        if self.writable:
            self._delete(*self.folder.glob(".*.part"), *self.folder.glob(f"{_PEOPLE}/*/.{RECORD}.*.part"))

    def _delete(self, *paths: Path) -> None:
        with _writing(self.folder):
            for path in paths:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def _is_used(self, pseudonym: str) -> bool:
        """Case is ignored, as it is by most disks."""
        marks = [self._mark(name) for name in self.people] + [each.mark for each in self.manifest.withdrawals]
        return self._mark(pseudonym) in marks

    def _mark(self, pseudonym: str) -> str:
        return records.digest(self.manifest.identity, pseudonym.lower())

    def _again(self, kind: str, reason: str) -> None:
        changes = {"at": records.now(), "kind": kind, "reason": reason, "software": records.software()}
        self._add(self.manifest.revisions[-1].model_copy(update=changes))

    def _add(self, revision: Revision) -> None:
        self._save(self.manifest.model_copy(update={"revisions": [*self.manifest.revisions, revision]}))

    def _save(self, manifest: Manifest) -> None:
        records.write(manifest, self.folder / MANIFEST)
        self.manifest = manifest


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror or error}") from error


def _revision(folder: Path, design: Design, kind: str, reason: str) -> Revision:
    """The files that it names are copied in, under their digests, so the hash covers them too."""

    def copied(name: str) -> str:
        source = Path(name)
        copy = folder / _INPUTS / records.file_digest(source)[:16] / source.name
        if not copy.exists():
            with _writing(folder):
                copy.parent.mkdir(parents=True, exist_ok=True)
                records.write_bytes(source.read_bytes(), copy)
        return copy.relative_to(folder).as_posix()

    protocol = with_files(design.protocol, copied).model_dump(mode="json")
    values = {"at": records.now(), "kind": kind, "reason": reason, "software": records.software()}
    return Revision.model_validate(
        values | {"sha256": records.digest(protocol, design.base), "protocol": protocol, "base": design.base}
    )
