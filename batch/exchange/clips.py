"""Matches the files in a folder of finished clips to a dataset's cases, and accounts for those that are left over."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ...errors import InputError
from ...media.files import HASH_LENGTH, file_digest, path_inside
from ...media.video import VIDEO_SUFFIXES
from ...state.values import Value
from ...state.words import first_few
from ..cases import Case, Dataset
from .labels import ExportLabel, parse_name

_CLIP_SUFFIXES = (*VIDEO_SUFFIXES, ".webp")
"""ComfyUI also saves clips as animated WebP. Among copies of one clip, the first of these is judged."""
_SOUND_MARK = re.compile(r"-audio$", re.IGNORECASE)
"""VideoHelperSuite saves a clip that has sound twice, the second time with this."""
_COUNTER = re.compile(r"_[0-9]{5,}_?$")
"""ComfyUI adds `_00001_` to the name that it is given, and VideoHelperSuite adds `_00001`."""
_SHOT_NUMBER = re.compile(r"(?P<word>shot)?(?P<number>[0-9]+)", re.IGNORECASE)
_STORED_CLIP = re.compile(rf"(?:.*/)?clips/[0-9a-f]{{{HASH_LENGTH}}}\.\w+")
"""A clip that WorldState itself keeps, in a run's or an export's folder."""
_MAX_IN_MESSAGE = 10


class UnusedClips(Value):
    """The videos in a folder of clips that were not judged, by their paths within it."""

    unmatched: tuple[str, ...] = ()
    """Those that are of no case in the dataset."""
    unselected: tuple[str, ...] = ()
    """Those whose case was left out by `--id`, `--category` or `--limit`."""
    copies: tuple[str, ...] = ()
    """Those that repeat a judged clip: byte for byte, or under its name in another format or with sound."""

    def by_title(self) -> dict[str, tuple[str, ...]]:
        """Returns each of the lists that is not empty, under words that say what is in it."""
        lists = {
            "Clips that match no case, and were not judged": self.unmatched,
            "Clips whose cases were left out by --id, --category or --limit": self.unselected,
            "Files that were taken for copies of a judged clip, and passed over": self.copies,
        }
        return {title: names for title, names in lists.items() if names}

    def notes(self) -> list[str]:
        """Returns a sentence for each of those lists, with its first few names."""
        return [f"{title} ({len(names)}): {_listed(names, ', ')}." for title, names in self.by_title().items()]


@dataclass(frozen=True)
class FoundClip:
    """A case's clip, and what its name says about the inputs that it was made from."""

    name: PurePosixPath
    """Its path within the folder."""
    label: ExportLabel = field(default_factory=ExportLabel)


def match_clips(folder: Path, dataset: Dataset) -> tuple[dict[str, FoundClip], UnusedClips]:
    """Returns the clip of each selected case that has one, by the case's id, and the videos that are left over.

    Raises InputError if a case has several clips, since the choice among them would change the scores.
    """
    names = _CaseNames(folder, (*dataset.cases, *dataset.left_out))
    candidates: dict[str, list[FoundClip]] = {case.id: [] for case in dataset.cases}
    unmatched = []
    unselected = []
    for name in _videos_under(folder, names.suffixes):
        if names.is_history(name) or _STORED_CLIP.fullmatch(str(name)):
            continue
        match = names.match(name)
        if match is None:
            unmatched.append(_printable(name))
            continue
        case, label = match
        if case.id in candidates:
            candidates[case.id].append(FoundClip(name, label))
        else:
            unselected.append(_printable(name))

    clips = {}
    copies: list[str] = []
    conflicts = []
    for case_id, found in candidates.items():
        if not found:
            continue
        chosen, *others = sorted(found, key=_preference)
        clips[case_id] = chosen
        copies.extend(_printable(other.name) for other in others)
        if not all(_is_copy(folder, chosen, other) for other in others):
            conflicts.append(f"{case_id}: {_listed([_printable(clip.name) for clip in found], ', ')}")
    if conflicts:
        listing = _listed(conflicts, "\n  ")
        remedy = "Keep one for each, or give each seed its own folder"
        raise InputError(f"{folder} has several clips for one case. {remedy}:\n  {listing}")
    return clips, UnusedClips(unmatched=tuple(unmatched), unselected=tuple(unselected), copies=tuple(copies))


class _CaseNames:
    """Tells which case a file is named after: in its benchmark's own layout, or as `bench export` named its folder."""

    def __init__(self, folder: Path, cases: Sequence[Case]) -> None:
        self.suffixes = set(_CLIP_SUFFIXES)
        self._by_alias = {case.alias: case for case in cases}
        self._by_stem: dict[str, Case] = {}
        self._by_folder: dict[str, Case] = {}
        root = folder.resolve()
        for case in cases:
            for clip_name in case.clip_names:
                path = path_inside(root, clip_name, follow_links=False).relative_to(root)
                self.suffixes.add(path.suffix.lower())
                self._by_stem[path.with_suffix("").as_posix()] = case
                if path.parent.name:
                    self._by_folder[_folded(path.parent.as_posix())] = case
        self._by_folded_stem = {_folded(stem): case for stem, case in self._by_stem.items()}

    def match(self, name: PurePosixPath) -> tuple[Case, ExportLabel] | None:
        """Returns the case that a video is of and the label in its name, or None.

        The name is tried as it stands first, since an id may itself end in what looks like a counter.
        """
        stem = str(name.with_suffix(""))
        plain_stem = _COUNTER.sub("", _SOUND_MARK.sub("", stem))
        for text in (stem, plain_stem):
            case = self._by_stem.get(text) or self._by_folded_stem.get(_folded(text))
            if case:
                return case, ExportLabel()
        file_name = plain_stem.rpartition("/")[2]
        return self._exported(file_name) or self._exported(name.parent.name)

    def is_history(self, name: PurePosixPath) -> bool:
        """Returns whether a video is one of a case's earlier shots, in that case's own folder."""
        exported = self._exported(name.parent.name)
        case = exported[0] if exported else self._by_folder.get(_folded(str(name.parent)))
        shot = _SHOT_NUMBER.fullmatch(_COUNTER.sub("", name.stem))
        if case is None or shot is None:
            return False
        if exported and not shot["word"]:
            return False  # An export always writes `shot1.mp4`, so `1.mp4` in its folder is the model's own.
        return 1 <= int(shot["number"]) <= len(case.inputs.history)

    def _exported(self, name: str) -> tuple[Case, ExportLabel] | None:
        parsed = parse_name(name)
        if parsed is None:
            return None
        alias, label = parsed
        case = self._by_alias.get(alias)
        return (case, label) if case else None


def _videos_under(folder: Path, suffixes: Collection[str], above: tuple[Path, ...] = ()) -> Iterator[PurePosixPath]:
    """Yields the path within `folder` of each video, apart from hidden ones. Links are followed, unless they loop."""
    real_folder = folder.resolve()
    if any(visited.is_relative_to(real_folder) for visited in above):
        return
    try:
        paths = sorted(folder.iterdir())
    except PermissionError:
        if above:
            return  # A subfolder such as lost+found. A case whose clip is in it is reported as having none.
        raise
    for path in paths:
        if path.name.startswith("."):
            continue
        if path.is_dir():
            for name in _videos_under(path, suffixes, (*above, real_folder)):
                yield path.name / name
        elif path.suffix.lower() in suffixes:
            yield PurePosixPath(path.name)


def _preference(clip: FoundClip) -> tuple[bool, int]:
    """Returns a sort key by which the original comes before its copies. Adding sound may have trimmed a clip."""
    suffix = clip.name.suffix.lower()
    position = _CLIP_SUFFIXES.index(suffix) if suffix in _CLIP_SUFFIXES else len(_CLIP_SUFFIXES)
    return bool(_SOUND_MARK.search(clip.name.stem)), position


def _is_copy(folder: Path, clip: FoundClip, other: FoundClip) -> bool:
    """Returns whether two files are one clip: by the names that one save gives them, or by their bytes."""
    stems = {_SOUND_MARK.sub("", str(found.name.with_suffix(""))) for found in (clip, other)}
    if len(stems) == 1:
        return True
    return clip.label == other.label and file_digest(folder / clip.name) == file_digest(folder / other.name)


def _folded(text: str) -> str:
    """Returns text without the differences that copying between file systems can make to a name."""
    return unicodedata.normalize("NFC", text).casefold()


def _printable(name: PurePosixPath) -> str:
    """Returns a path as text that can be saved, even if its bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="replace")


def _listed(texts: Sequence[str], separator: str) -> str:
    return separator.join(first_few(texts, _MAX_IN_MESSAGE))
