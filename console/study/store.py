"""A study's participants, each in a folder of their own: enrolling, changing and withdrawing them."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from console.errors import InputError, unknown
from console.study import progress, records
from console.study.folder import MANIFEST, RESULTS, StudyFolder, writing
from console.study.records import Participant, Withdrawal
from console.study.scrubbing import forgetting, without
from console.study.validity import too_many_invalid

RECORD = "participant.json"
_PEOPLE = "participants"
_NOT_ON_WINDOWS = r"(?i)com\d|lpt\d"
_LIKE_NO_WORD_OR_NUMBER = r"(?=.*[A-Za-z])(?=.*\d)"  # A withdrawal takes it out of the experimenter's sentences.


class Study(StudyFolder):
    people: dict[str, Participant]

    def person(self, pseudonym: str) -> Participant:
        if pseudonym not in self.people:
            raise InputError(unknown("participant", pseudonym, self.people or ["nobody yet"]))
        return self.people[pseudonym]

    def home(self, pseudonym: str) -> Path:
        return self.folder / _PEOPLE / pseudonym

    def exclusion(self, person: Participant) -> str:
        """Why none of a participant's data is analysed."""
        if person.kind == "pilot":
            return "pilot"
        if self.is_invalid(person):
            return f"over {self.protocol.validity.participant_percent:g}% of trials invalid"
        if person.dropout_reason:
            return "dropped out"
        return "" if progress.did_every_trial(self.design(person), person) else "not finished"

    def is_invalid(self, person: Participant) -> bool:
        """Whether they did every trial, and too many of those are invalid."""
        design = self.design(person)
        spoilt = too_many_invalid(progress.measured(design, person), self.protocol.validity, self.synthetic)
        return spoilt and progress.did_every_trial(design, person)

    def free_slots(self) -> list[int]:
        """The next participant takes over the order of a dropout, or of someone excluded for invalid trials."""
        staying = (each for each in self.people.values() if each.kind != "pilot" and not each.dropout_reason)
        taken = {each.slot for each in staying if each.redo or not self.is_invalid(each)}
        return [slot for slot in range(1, self.protocol.participants + 1) if slot not in taken]

    def suggested_pseudonym(self, prefix: str = "P") -> str:
        return next(name for number in count(1) if not self._is_used(name := f"{prefix}{number:02}"))

    def enrol(self, pseudonym: str, pilot: bool = False) -> Participant:
        """The first participant who is not a pilot freezes the protocol."""
        self.check_writable()
        if not re.fullmatch(_LIKE_NO_WORD_OR_NUMBER + records.PSEUDONYM, pseudonym):
            raise InputError(
                f"{pseudonym!r:.40} cannot be a pseudonym. It needs a letter and a digit, as in P01, among up to 32 "
                "letters, digits, - or _."
            )
        if re.fullmatch(_NOT_ON_WINDOWS, pseudonym):
            raise InputError(f"{pseudonym} cannot be a pseudonym, since Windows has no folder of that name.")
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
        with writing(self.folder):
            self.home(pseudonym).mkdir(parents=True, exist_ok=True)
        records.write(person, self.home(pseudonym) / RECORD)
        self.people[pseudonym] = person
        self._note_enrolled()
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
        manifest.enrolled = [name for name in manifest.enrolled if name != pseudonym]
        for revision in manifest.revisions:
            revision.reason = without(pseudonym, revision.reason)
        for other in self.people.values():
            if other is not person and (mended := forgetting(pseudonym, other)) != other:
                records.write(mended, self.home(other.pseudonym) / RECORD)
        self._save(manifest)
        self._load()

    def _load(self) -> None:
        super()._load()
        manifest = self.manifest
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
        if missing := [name for name in manifest.enrolled if name not in self.people]:
            raise InputError(
                f"{self.folder / _PEOPLE}: {', '.join(missing)} enrolled, but their data is missing. Copy it back. "
                f'If it is lost for good, take them out of "enrolled" in {MANIFEST}, and report the loss.'
            )
        if self.writable:
            self._delete(*self.folder.glob(".*.part"), *self.folder.glob(f"{_PEOPLE}/*/.{RECORD}.*.part"))
            self._note_enrolled()

    def _note_enrolled(self) -> None:
        """Only once their record is on the disk. After a kill in between, the next opening does it."""
        if {*self.people} != {*self.manifest.enrolled}:
            self._save(self.manifest.model_copy(update={"enrolled": list(self.people)}))

    def _delete(self, *paths: Path) -> None:
        with writing(self.folder):
            for path in paths:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def _is_used(self, pseudonym: str) -> bool:
        """Case is ignored, as it is by most disks."""
        marks = [self._mark(name) for name in self.people] + [each.mark for each in self.manifest.withdrawals]
        return self._mark(pseudonym) in marks

    def _mark(self, pseudonym: str) -> str:
        return records.digest(self.manifest.identity, pseudonym.lower())
