"""The motion in a set of files, and who made it."""

import re
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from console.core.errors import InputError
from console.core.wording import counted
from console.files.digests import file_digest
from console.files.motion_settings import FILES, MotionFormat
from console.files.parquet import is_metadata
from console.files.repair import pause_s
from console.settings.forecasting import SplitSettings
from console.trials.hand_motion import read_motions
from drivers.replay import Motion
from predictors.training.stream import Stream

Progress = Callable[[float], None]
SHORTEST_S = 2.0
_FEWEST_SAMPLES = 10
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
    """The progress of one stage, which runs from share `first` to share `last` of the whole."""
    return lambda share: progress(first + share * (last - first))


def motion_files(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the motion files anywhere in it."""
    files = [file for path in paths for file in (_files_in(path) if path.is_dir() else [path])]
    if not 0 < len(files) <= MOST_FILES:
        raise InputError(f"choose from 1 to {MOST_FILES:,} motion files, not {len(files):,}")
    return list({file.resolve(): file for file in files}.values())


def _files_in(folder: Path) -> list[Path]:
    suffixes = FILES.replace("*", "").split()
    files = []
    for path in folder.rglob("*"):
        named_like_motion = path.suffix.lower() in suffixes and not _NOT_MOTION.fullmatch(path.name)
        if named_like_motion and path.is_file() and not is_metadata(path):
            files.append(path)
    if not files:
        raise InputError(f"{folder}: holds no motion files ({FILES})")
    return sorted(files)


def read_clips(paths: Iterable[Path], form: MotionFormat, progress: Progress) -> list[Clip]:
    """A pause, or a jump that was taken out, starts another clip, since nobody knows what happened in it.

    Scraps between pauses are dropped. So are copies, which could land on both sides of a split.
    """
    clips: dict[bytes, Clip] = {}
    files = motion_files(paths)
    samples = 0
    total_s = 0.0
    for done, file in enumerate(files):
        progress(done / len(files))
        for clip in _clips_in(file, form):
            digest = sha256(clip.stream.position.astype(np.float32).tobytes()).digest()
            clips.setdefault(digest, clip)
            samples += len(clip.stream.t_s)
            total_s += clip.duration_s
        if samples > MOST_SAMPLES or total_s > 3600 * MOST_HOURS:
            raise InputError(f"{file}: past the limit of {MOST_SAMPLES:,} samples or {MOST_HOURS} hours in all")
    return list(clips.values())


def _clips_in(file: Path, form: MotionFormat) -> list[Clip]:
    motions = read_motions(file, form)
    pieces = [Clip(file, part, each.simulated, each.replayed) for each in motions for part in _unbroken(each)]
    kept = [piece for piece in pieces if piece.duration_s >= SHORTEST_S and len(piece.stream.t_s) > _FEWEST_SAMPLES]
    if not kept:
        raise InputError(
            f"{file}: holds under {SHORTEST_S:g} s of unbroken motion, or {_FEWEST_SAMPLES} samples;"
            " check its rate and time units"
        )
    notes = []
    for number, motion in enumerate(motions, 1):
        part = f"part {number}: " if len(motions) > 1 else ""
        notes += [part + note for note in motion.notes]
    if scraps := len(pieces) - len(kept):
        notes.append(f"Left out {counted(scraps, 'piece')} of motion of under {SHORTEST_S:g} s.")
    return [piece._replace(notes=tuple(notes)) for piece in kept]


def _unbroken(motion: Motion) -> list[Stream]:
    whole = Stream(motion.t_s - motion.t_s[0], motion.position_m, motion.path_m, motion.exogenous)
    pauses = np.flatnonzero(np.diff(whole.t_s) > pause_s(whole.t_s)) + 1
    cuts = sorted({0, *pauses.tolist(), *motion.t_s.searchsorted(motion.breaks_s).tolist(), len(whole.t_s)})
    return [whole.part(slice(*ends)) for ends in pairwise(cuts)]


class Split(NamedTuple):
    kept: list[Clip]
    held_out: list[Clip]
    how: str


def split(clips: Sequence[Clip], settings: SplitSettings, share: float) -> Split:
    """Holds out about `share` of the people; with only one, of the files; and with only one of those, of the time."""
    groupings = {}
    if settings.split == "person":
        groupings["person"] = [_person(clip.file, settings.person_pattern) for clip in clips]
    groupings["file"] = [str(clip.file) for clip in clips]
    for way, groups in groupings.items():
        names = sorted(set(groups))
        if len(names) > 1:
            shuffled = np.random.default_rng(settings.seed).permutation(names).tolist()
            chosen = set(shuffled[: max(round(share * len(names)), 1)])
            kept = [clip for clip, group in zip(clips, groups, strict=True) if group not in chosen]
            held_out = [clip for clip, group in zip(clips, groups, strict=True) if group in chosen]
            return Split(kept, held_out, f"by {way}: {len(chosen)} of {len(names)} held out")
    return _split_by_time(clips, share)


def _split_by_time(clips: Sequence[Clip], share: float) -> Split:
    kept = []
    held_out = []
    for clip in clips:
        stream = clip.stream
        cut = int(stream.t_s.searchsorted(stream.t_s[-1] - share * clip.duration_s))
        kept.append(clip._replace(stream=stream.part(slice(cut))))
        end = clip._replace(stream=stream.part(slice(cut, None)))
        if end.duration_s >= SHORTEST_S:
            held_out.append(end)
    if not held_out:
        raise InputError(
            f"{clips[0].file}: one file alone needs {SHORTEST_S / share:.0f} s of motion, to hold some out"
        )
    return Split(kept, held_out, f"by time: the last {share:.0%} of the one file held out")


def _person(file: Path, pattern: str | None) -> str:
    if pattern is None:
        match = _JIGSAWS_PERSON.fullmatch(file.stem)
        return match[1] if match else str(file.resolve().parent)
    match = re.search(pattern, file.as_posix())
    if not match:
        raise InputError(f"{file}: the person pattern {pattern!r} finds nothing in this path")
    return match[match.lastindex or 0]


def described(clips: Sequence[Clip]) -> dict[str, Any]:
    """Files are named with their folder only, so that a shared result does not give away a whole path."""
    files = []
    for file, notes in {clip.file: clip.notes for clip in clips}.items():
        about: dict[str, Any] = {"name": f"{file.resolve().parent.name}/{file.name}", "sha256": file_digest(file)}
        if notes:
            about["notes"] = list(notes)
        files.append(about)
    return {
        "files": files,
        "minutes": sum(clip.duration_s for clip in clips) / 60,
        "replayed": any(clip.replayed for clip in clips),
        "simulated_operator": any(clip.simulated for clip in clips),
    }
