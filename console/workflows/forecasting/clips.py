"""The motion in a set of files, and who made it."""

import re
from collections.abc import Callable, Iterable, Sequence
from hashlib import file_digest, sha256
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from console.core.errors import InputError
from console.core.wording import counted
from console.files.motion_settings import FILES, MotionFormat
from console.files.parquet import is_metadata
from console.files.repair import pause_s
from console.settings.forecasting import SplitSettings
from console.trials.hand_motion import read_motions
from drivers.replay import Motion
from predictors.training.stream import Stream

Progress = Callable[[float], None]
SHORTEST_S = 2.0
MOST_FILES = 20_000
MOST_SAMPLES = 100_000_000
MOST_HOURS = 100
_JIGSAWS_PERSON = re.compile(r".*_([A-Z])\d{3}")
_NOT_MOTION = re.compile(r"(?i)\..*|~\$.*|(readme|licen[cs]e|meta_file).*")


class Clip(NamedTuple):
    """One hand's motion in one file."""

    file: Path
    stream: Stream
    simulated: bool
    replayed: bool
    notes: tuple[str, ...] = ()  # What was bridged or left out in reading the file.

    @property
    def duration_s(self) -> float:
        return float(self.stream.t_s[-1] - self.stream.t_s[0])


def within(progress: Progress, first: float, last: float) -> Progress:
    return lambda share: progress(first + share * (last - first))


def motion_files(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the motion files anywhere in it."""
    files = []
    suffixes = FILES.replace("*", "").split()
    for path in paths:
        inside = (p for p in path.rglob("*") if p.suffix.lower() in suffixes and not _NOT_MOTION.fullmatch(p.name))
        inside = (p for p in inside if p.is_file() and not is_metadata(p))
        files += (found := sorted(inside) if path.is_dir() else [path])
        if not found:
            raise InputError(f"{path}: holds no motion files ({FILES})")
    if not 0 < len(files) <= MOST_FILES:
        raise InputError(f"choose from 1 to {MOST_FILES:,} motion files, not {len(files):,}")
    return list({file.resolve(): file for file in files}.values())


def read_takes(paths: Iterable[Path], form: MotionFormat, progress: Progress) -> list[Clip]:
    """A pause, or a jump that was taken out, starts another take, since nobody knows what happened in it.

    Scraps between pauses are dropped. So are copies, which could land on both sides of a split.
    """
    takes = dict[bytes, Clip]()
    files = motion_files(paths)
    samples = 0
    total_s = 0.0
    for done, file in enumerate(files):
        progress(done / len(files))
        motions = read_motions(file, form)
        parts = [Clip(file, part, each.simulated, each.replayed) for each in motions for part in _unbroken(each)]
        if not (found := [take for take in parts if take.duration_s >= SHORTEST_S and len(take.stream.t_s) > 10]):
            raise InputError(
                f"{file}: holds under {SHORTEST_S:g} s of unbroken motion, or 10 samples; check its rate and time units"
            )
        notes = [f"part {n}: " * (len(motions) > 1) + note for n, each in enumerate(motions, 1) for note in each.notes]
        if scraps := len(parts) - len(found):
            notes.append(f"Left out {counted(scraps, 'piece')} of motion of under {SHORTEST_S:g} s.")
        for take in found:
            digest = sha256(take.stream.position.astype(np.float32).tobytes()).digest()
            takes.setdefault(digest, take._replace(notes=tuple(notes)))
        samples = samples + sum(len(t.stream.t_s) for t in found)
        total_s = total_s + sum(t.duration_s for t in found)
        if samples > MOST_SAMPLES or total_s > 3600 * MOST_HOURS:
            raise InputError(f"{file}: past the limit of {MOST_SAMPLES:,} samples or {MOST_HOURS} hours in all")
    return list(takes.values())


def _unbroken(motion: Motion) -> list[Stream]:
    whole = Stream(motion.t_s - motion.t_s[0], motion.position_m, motion.path_m, motion.exogenous)
    pauses = np.flatnonzero(np.diff(whole.t_s) > pause_s(whole.t_s)) + 1
    cuts = sorted({0, *pauses.tolist(), *motion.t_s.searchsorted(motion.breaks_s).tolist(), len(whole.t_s)})
    return [whole.part(slice(*ends)) for ends in pairwise(cuts)]


def split(takes: Sequence[Clip], settings: SplitSettings, share: float) -> tuple[list[Clip], list[Clip], str]:
    """What is kept, about `share` that is held out, and how they were parted."""
    ways = (
        {"person": [_person(take.file, settings.person_pattern) for take in takes]}
        if settings.split == "person"
        else {}
    )
    for way, groups in (ways | {"file": [str(take.file) for take in takes]}).items():
        if len(names := sorted(set(groups))) > 1:
            shuffled = np.random.default_rng(settings.seed).permutation(names).tolist()
            out = set(shuffled[: max(round(share * len(names)), 1)])
            parts = [
                [t for t, group in zip(takes, groups, strict=True) if (group in out) == held] for held in (False, True)
            ]
            return parts[0], parts[1], f"by {way}: {len(out)} of {len(names)} held out"
    cuts = [int(take.stream.t_s.searchsorted(take.stream.t_s[-1] - share * take.duration_s)) for take in takes]
    kept = [take._replace(stream=take.stream.part(slice(cut))) for take, cut in zip(takes, cuts, strict=True)]
    ends = [take._replace(stream=take.stream.part(slice(cut, None))) for take, cut in zip(takes, cuts, strict=True)]
    if not (ends := [take for take in ends if take.duration_s >= SHORTEST_S]):
        raise InputError(
            f"{takes[0].file}: one file alone needs {SHORTEST_S / share:.0f} s of motion, to hold some out"
        )
    return kept, ends, f"by time: the last {share:.0%} of the one file held out"


def _person(file: Path, pattern: str | None) -> str:
    if pattern is None:
        return match[1] if (match := _JIGSAWS_PERSON.fullmatch(file.stem)) else str(file.resolve().parent)
    if not (match := re.search(pattern, file.as_posix())):
        raise InputError(f"{file}: the person pattern {pattern!r} finds nothing in this path")
    return match[match.lastindex or 0]


def described(takes: Sequence[Clip]) -> dict[str, Any]:
    """Files are named with their folder only, so that a shared result does not give away a whole path."""
    files = {}
    for file, notes in {take.file: take.notes for take in takes}.items():
        with file.open("rb") as opened:
            files[file] = {
                "name": f"{file.resolve().parent.name}/{file.name}",
                "sha256": file_digest(opened, "sha256").hexdigest(),
            } | ({"notes": list(notes)} if notes else {})
    return {
        "files": list(files.values()),
        "minutes": sum(take.duration_s for take in takes) / 60,
        "replayed": any(take.replayed for take in takes),
        "simulated_operator": any(take.simulated for take in takes),
    }
