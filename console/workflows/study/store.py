"""A study's participants, each in a folder of their own: enrolling, changing and withdrawing them."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Literal

from console.core.errors import InputError, unknown
from console.files import digests
from console.files.output import made, writing
from console.workflows.study import progress, records
from console.workflows.study.folder import RESULTS, StudyFolder
from console.workflows.study.records import Enrolment, Participant, Withdrawal
from console.workflows.study.redaction import forgetting, scrub_bookmarks, without
from console.workflows.study.validity import too_many_invalid

RECORD = "participant.json"
MISSING = "data missing"
_PEOPLE = "participants"
_NOT_ON_WINDOWS = r"(?i)com\d|lpt\d"
_LIKE_NO_WORD_OR_NUMBER = r"(?=.*[A-Za-z])(?=.*\d)"  # A withdrawal takes it out of the experimenter's sentences.


class Study(StudyFolder):
    people: dict[str, Participant]
    missing: dict[str, str]  # Whose data cannot be read, and why. In `people`, they have only their enrolment.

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
        if person.pseudonym in self.missing:
            return MISSING
        if self.is_invalid(person):
            return f"over {self.protocol.validity.participant_percent:g}% of trials invalid"
        if person.dropout_reason:
            return "dropped out"
        return "" if progress.did_every_trial(self.design(person), person) else "not finished"

    def state(self, person: Participant) -> str:
        if person.pseudonym in self.missing:
            return MISSING
        if person.kind != "pilot" and self.is_invalid(person):
            return "excluded"
        return progress.state(self.design(person), person)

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
        used = self._used()
        names = (f"{prefix}{number:02}" for number in count(1))
        return next(name for name in names if self._mark(name) not in used)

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
        if self._mark(pseudonym) in self._used():
            raise InputError(f"The pseudonym {pseudonym} has been used. Resume that participant, or choose another.")
        if pilot and self.synthetic:
            raise InputError("A dry run holds only simulated participants.")
        pilots = sum(each.kind == "pilot" for each in self.people.values())
        slots = [pilots + 1] if pilot else self.free_slots()
        if not slots:
            raise InputError(
                f"The protocol's {self.protocol.participants} places are taken. Mark a dropout, or amend it."
            )
        if not pilot and not self.frozen:
            self._again("frozen", "")
        self.note_software()
        before = [each.slot for each in self.people.values() if each.kind != "pilot"]
        kind: Literal["real", "synthetic"] = "synthetic" if self.synthetic else "real"
        person = Participant(
            study=self.manifest.identity,
            pseudonym=pseudonym,
            kind="pilot" if pilot else kind,
            slot=slots[0],
            replacement=not pilot and slots[0] in before + [each.slot for each in self.manifest.withdrawals],
            revision=len(self.manifest.revisions),
            enrolled=records.now(),
        )
        records.write(person, made(self.home(pseudonym)) / RECORD)
        self.people[pseudonym] = person
        self._note_enrolled(self.people)
        return person

    def check_changeable(self, pseudonym: str) -> None:
        self.check_writable()
        if pseudonym in self.missing:
            raise InputError(f"{pseudonym}: {self.missing[pseudonym]}. Copy it back, and open the study again.")

    @contextmanager
    def editing(self, pseudonym: str) -> Iterator[Participant]:
        """A copy to change. It becomes the participant only once it is on the disk."""
        self.check_changeable(pseudonym)
        person = self.person(pseudonym).model_copy(deep=True)
        yield person
        records.write(person, self.home(pseudonym) / RECORD)
        self.people[pseudonym] = person

    def drop_out(self, pseudonym: str, reason: str) -> None:
        """Their data stays, but is not analysed. The next participant takes over their order."""
        self.check_writable()
        if not reason.strip():
            raise InputError("A dropout needs a reason.")
        person = self.person(pseudonym).model_copy(update={"dropout_reason": reason.strip()})
        if pseudonym not in self.missing:
            records.write(person, self.home(pseudonym) / RECORD)
        self._note_enrolled(self.people | {pseudonym: person})

    def withdraw(self, pseudonym: str) -> None:
        """Deletes their data, and every export and report here. After a kill, the next opening finishes it."""
        self.check_writable()
        person = self.person(pseudonym)
        manifest = self.manifest.model_copy(deep=True)
        manifest.withdrawals.append(
            Withdrawal(mark=self._mark(pseudonym), slot=None if person.kind == "pilot" else person.slot)
        )
        manifest.enrolled = [each for each in manifest.enrolled if each.pseudonym != pseudonym]
        manifest.missing = [name for name in manifest.missing if name != pseudonym]
        for enrolment in manifest.enrolled:
            enrolment.dropout_reason = without(pseudonym, enrolment.dropout_reason)
        for revision in manifest.revisions:
            revision.reason = without(pseudonym, revision.reason)
        for other in self.people.values():
            for attempt in other.attempts:
                scrub_bookmarks(pseudonym, self.home(other.pseudonym) / attempt.recording)
            mended = forgetting(pseudonym, other)
            if other is not person and mended != other and other.pseudonym not in self.missing:
                records.write(mended, self.home(other.pseudonym) / RECORD)
        self._save(manifest)
        self._load()

    def _load(self) -> None:
        super()._load()
        manifest = self.manifest
        gone = {each.mark for each in manifest.withdrawals}
        enrolled = {e.pseudonym: e for e in manifest.enrolled}
        people: dict[str, Participant] = {}
        causes: dict[str, str] = {}
        for home in sorted((self.folder / _PEOPLE).glob("[!.]*/")):
            if self._mark(home.name) in gone:
                if self.writable:
                    self._delete(self.folder / RESULTS, home)  # The home goes last, since it marks unfinished work.
            elif (home / RECORD).exists() or any(home.glob("*.mcap")):
                try:
                    people[home.name] = self._read(home)
                except InputError as error:
                    if home.name not in enrolled:
                        raise
                    causes[home.name] = f"their record cannot be used ({error})"
        self.missing = {name: causes.get(name, "their data is missing") for name in enrolled if name not in people}
        for name, enrolment in enrolled.items():
            person = people.setdefault(name, Participant(study=manifest.identity, **enrolment.model_dump()))
            person.dropout_reason = person.dropout_reason or enrolment.dropout_reason  # Perhaps while it was missing.
        self.people = dict(sorted(people.items(), key=lambda item: (item[1].slot, item[1].enrolled)))
        if self.writable:
            self._delete(*self.folder.glob(".*.part"), *self.folder.glob(f"{_PEOPLE}/*/.{RECORD}.*.part"))
            self._note_enrolled(self.people)
            self._note_missing()

    def _read(self, home: Path) -> Participant:
        person = records.read(Participant, home / RECORD)
        manifest = self.manifest
        ours = person.study == manifest.identity and (person.kind == "synthetic") == manifest.synthetic
        if not ours or person.pseudonym != home.name or person.revision > len(manifest.revisions):
            raise InputError(f"{home}: renamed, or from another study or a dry run; move it out")
        return person

    def _note_enrolled(self, people: dict[str, Participant]) -> None:
        """Only once their record is on the disk. After a kill in between, the next opening does it."""
        own = set(Enrolment.model_fields)
        enrolled = [Enrolment(**people[name].model_dump(include=own)) for name in sorted(people)]
        if enrolled != self.manifest.enrolled:
            self._save(self.manifest.model_copy(update={"enrolled": enrolled}))
        self.people = people

    def _note_missing(self) -> None:
        told = self.manifest.missing
        revisions = self.manifest.revisions
        news = [f"The data of {name} is missing." for name in self.missing if name not in told]
        news += [f"The data of {name} is back." for name in told if name not in self.missing]
        if news:
            note = revisions[-1].model_copy(update={"at": records.now(), "kind": "data", "reason": " ".join(news)})
            self._save(self.manifest.model_copy(update={"missing": [*self.missing], "revisions": [*revisions, note]}))

    def _delete(self, *paths: Path) -> None:
        with writing(self.folder):
            for path in paths:
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink(missing_ok=True)

    def _used(self) -> set[str]:
        return {*map(self._mark, self.people), *(each.mark for each in self.manifest.withdrawals)}

    def _mark(self, pseudonym: str) -> str:
        """Case is ignored, as it is by most disks."""
        return digests.digest(self.manifest.identity, pseudonym.lower())
