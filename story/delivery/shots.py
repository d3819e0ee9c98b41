"""Lists a filmed story's shots, each as one run of frames under a plain name, with its other takes."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path

from ...errors import InputError
from ...media.images import Size
from ...media.joining import ClipPart
from ...media.sound import Sound
from ...media.store import Store
from ...media.video import read_header
from ...pipeline.joins.splice import Film, Segment, splice, spliced_length, spliced_parts, write_spliced
from ..board import Panel, Storyboard
from ..filming import segments
from ..script.shots import Entrance, SpokenLine
from .formats import exact_rate

_MAX_NAME_LENGTH = 40
_ROUNDING_FRAMES = 1.5
"""How far rounding to whole frames can take a filmed shot from the script's length."""


@dataclass(frozen=True)
class Footage:
    """One take of a shot as it was filmed: its clips, which play as one."""

    segments: tuple[Segment, ...]
    continues: bool
    """Whether any of the film comes before it."""
    length: int
    rate: Fraction
    size: Size
    draft: bool

    @classmethod
    def of(cls, clips: Sequence[Segment], continues: bool) -> "Footage":
        """Returns the footage that these clips make."""
        headers = [read_header(clip.path) for clip in clips]
        return cls(
            segments=tuple(clips),
            continues=continues,
            length=spliced_length(clips, continues),
            rate=exact_rate(headers[0].fps),
            size=headers[0].size,
            draft=any(header.draft for header in headers),
        )

    def play(self) -> Film:
        """Returns its frames and its sound, from the start."""
        return splice(self.segments, continues=self.continues)

    def parts(self) -> list[ClipPart]:
        """Returns its frames as they are in its clips."""
        return spliced_parts(self.segments, self.continues)

    def write(self, path: Path) -> int:
        """Writes it as one clip, and returns the number of frames."""
        return write_spliced(path, self.segments, continues=self.continues)

    def sound(self) -> Sound | None:
        """Returns its sound from the start, or None if it was filmed without any."""
        return self.play().sound

    def seconds(self, scripted: float | None = None) -> Fraction:
        """Returns how long it lasts. That is the script's length, if it was filmed to that length."""
        filmed = self.length / self.rate
        if scripted is None or abs(filmed - scripted) * self.rate > _ROUNDING_FRAMES:
            return filmed
        return Fraction(str(scripted))


@dataclass(frozen=True)
class OtherTake:
    """A take that is not in the film."""

    number: int
    footage: Footage
    seconds: Fraction


@dataclass(frozen=True)
class Shot:
    """One shot of the film."""

    number: int
    """As in the script. A clip of the user's own that the film begins with is shot 0."""
    name: str
    """Its file's name, without the suffix: its number, a hyphen and its first words."""
    footage: Footage
    seconds: Fraction
    dialogue: tuple[SpokenLine, ...] = ()
    entrance: Entrance = ""
    fades_out: bool = False
    other_takes: tuple[OtherTake, ...] = ()
    lost_takes: tuple[int, ...] = ()
    """The numbers of other takes whose clips are missing or damaged."""

    @property
    def words(self) -> str:
        """Returns its name without its number."""
        return self.name.partition("-")[2]


def list_shots(board: Storyboard, store: Store) -> list[Shot]:
    """Returns the shots of a filmed board, in order."""
    clips = segments(board, store)
    digits = max(2, len(str(len(board.shots))))
    shots = []
    if board.first_clip:
        footage = Footage.of([next(clips)], continues=False)
        shots.append(Shot(0, f"{0:0{digits}}-first-clip", footage, footage.seconds()))
    for number, panel in enumerate(board.shots, 1):
        continues = bool(shots)
        footage = Footage.of(list(islice(clips, len(panel.clips))), continues)
        other_takes, lost_takes = _other_takes(panel, store, continues)
        shot = Shot(
            number=number,
            name=f"{number:0{digits}}-{_plain_name(panel.prompt)}",
            footage=footage,
            seconds=footage.seconds(panel.seconds),
            dialogue=panel.dialogue,
            entrance=panel.entrance,
            fades_out=panel.fades_out,
            other_takes=tuple(other_takes),
            lost_takes=tuple(lost_takes),
        )
        shots.append(shot)
    return shots


def _other_takes(panel: Panel, store: Store, continues: bool) -> tuple[list[OtherTake], list[int]]:
    """Returns the takes that are not in the film, and the numbers of those that cannot be read."""
    takes = []
    lost_takes = []
    for take in panel.takes:
        if take.in_film:
            continue
        try:
            paths = [store.get_clip(clip) for clip in take.clips]
        except InputError:
            lost_takes.append(take.number)
            continue
        clips = [Segment(path, cut=take.cut and step == 0) for step, path in enumerate(paths)]
        footage = Footage.of(clips, continues)
        takes.append(OtherTake(take.number, footage, footage.seconds(panel.seconds)))
    return takes, lost_takes


def _plain_name(prompt: str) -> str:
    """Returns a prompt's first words, in any alphabet, as a name that every file system and URL allows."""
    text = unicodedata.normalize("NFKC", prompt).lower()
    words = "".join(character if _is_in_a_word(character) else " " for character in text).split()
    name = "-".join(words)
    if len(name) > _MAX_NAME_LENGTH:
        whole_words, _, _ = name[: _MAX_NAME_LENGTH + 1].rpartition("-")
        name = whole_words or name[:_MAX_NAME_LENGTH]
    return name or "shot"


def _is_in_a_word(character: str) -> bool:
    is_accent = unicodedata.category(character).startswith("M")
    return character.isalnum() or is_accent
