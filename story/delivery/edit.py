"""Lays the shots out in whole frames, with their fades and dissolves. The film and the timeline both follow this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...media.images import Size
from ...media.sound import SAMPLE_RATE
from .formats import even_size
from .processed import ProcessedShot
from .shots import OtherTake, Shot

_FADE_SECONDS = 1
_DISSOLVE_SECONDS = 1
_MOST_OF_A_SHOT = Fraction(1, 3)
"""The share of a shot that a transition at one of its ends may take."""
_CROP_WORTH_A_NOTE = 0.05


@dataclass(frozen=True)
class PlacedShot:
    """A shot and its place in the film. Every number counts frames of the film."""

    shot: Shot
    start: int
    length: int
    processed: ProcessedShot | None = None
    fade_in: int = 0
    fade_out: int = 0
    dissolve_in: int = 0
    """A dissolve is centred on the cut. This is how far the one at its start reaches to either side."""
    dissolve_out: int = 0

    @property
    def file(self) -> str:
        """Returns the name of its file in the export's folder."""
        return f"shots/{self.shot.name}.mp4"

    @property
    def handles_file(self) -> str | None:
        """Returns the name of a copy that is long enough for its dissolves, or None if it has no dissolve."""
        if self.dissolve_in or self.dissolve_out:
            return f"handles/{self.shot.name}-handles.mp4"
        return None

    def take_file(self, take: OtherTake) -> str:
        """Returns the name of the file of one of its other takes."""
        return f"takes/{self.shot.name}-take-{take.number}.mp4"


@dataclass(frozen=True)
class Edit:
    """A whole film, ready to be written."""

    shots: tuple[PlacedShot, ...]
    rate: Fraction
    size: Size

    @property
    def length(self) -> int:
        """Returns the film's number of frames."""
        return self.shots[-1].start + self.shots[-1].length

    @property
    def draft(self) -> bool:
        """Returns whether any of its shots is a draft."""
        return any(placed.shot.footage.draft for placed in self.shots)

    def take_length(self, placed: PlacedShot, take: OtherTake) -> int:
        """Returns how many frames one of a shot's other takes has at the film's rate."""
        if take.seconds == placed.shot.seconds:
            return placed.length
        return max(1, round(take.seconds * self.rate))

    def samples_in(self, frames: int) -> int:
        """Returns how many samples of sound last as long as this many frames."""
        return round(frames * SAMPLE_RATE / self.rate)

    def notes(self) -> list[str]:
        """Returns what the user may not expect of this film."""
        notes = []
        sizes = {_source_size(placed.shot, placed.processed) for placed in self.shots}
        cropped = max(_share_cropped(size, self.size) for size in sizes)
        if cropped > _CROP_WORTH_A_NOTE:
            notes.append(f"The film has another shape than its shots, so {cropped:.0%} of the picture is cropped.")
        unprocessed = [str(placed.shot.number) for placed in self.shots if not placed.processed]
        if 0 < len(unprocessed) < len(self.shots):
            notes.append(f"These shots have no processed version, and are as filmed: {', '.join(unprocessed)}.")
        for placed in self.shots:
            for take in placed.shot.lost_takes:
                notes.append(f"Take {take} of shot {placed.shot.number} is missing or damaged, and is left out.")
        return notes


def make_edit(
    shots: Sequence[Shot], processed: Mapping[int, ProcessedShot], rate: Fraction | None, size: Size | None
) -> Edit:
    """Lays out the shots. Without a rate or a size, the film has that of its shots, or of the processed ones."""
    rate = rate or _own_rate(shots, processed)
    if size is None:
        sizes = [_source_size(shot, processed.get(shot.number)) for shot in shots]
        size = even_size(max(sizes, key=lambda sides: sides[0] * sides[1]))

    placed_shots = []
    start = 0
    seconds = Fraction(0)
    for shot in shots:
        # Each cut is rounded from the start of the film, so that rounding never adds up.
        seconds += shot.seconds
        length = max(1, round(seconds * rate) - start)
        placed_shots.append(PlacedShot(shot, start, length, processed.get(shot.number)))
        start += length
    return Edit(_with_transitions(placed_shots, rate), rate, size)


def _own_rate(shots: Sequence[Shot], processed: Mapping[int, ProcessedShot]) -> Fraction:
    processed_shots = [shot for shot in shots if shot.number in processed]
    if not processed_shots:
        return shots[0].footage.rate
    # The longest shot shows its rate most exactly.
    longest = max(processed_shots, key=lambda shot: shot.seconds)
    return processed[longest.number].rate_for(longest)


def _source_size(shot: Shot, processed: ProcessedShot | None) -> Size:
    return processed.size if processed else shot.footage.size


def _share_cropped(source: Size, target: Size) -> float:
    shapes = [width / height for width, height in (source, target)]
    return 1 - min(shapes) / max(shapes)


def _with_transitions(placed_shots: Sequence[PlacedShot], rate: Fraction) -> tuple[PlacedShot, ...]:
    """Gives the shots their fades and dissolves. A dissolve with only black before it is a fade."""
    finished: list[PlacedShot] = []
    for placed in placed_shots:
        fade = min(round(_FADE_SECONDS * rate), _room_in(placed))
        follows_a_picture = bool(finished) and not finished[-1].shot.fades_out
        if placed.shot.entrance == "dissolve" and follows_a_picture:
            reach = min(round(_DISSOLVE_SECONDS * rate / 2), _room_in(finished[-1]), _room_in(placed))
            finished[-1] = replace(finished[-1], dissolve_out=reach)
            placed = replace(placed, dissolve_in=reach)
        elif placed.shot.entrance:
            placed = replace(placed, fade_in=fade)
        if placed.shot.fades_out:
            placed = replace(placed, fade_out=fade)
        finished.append(placed)
    return tuple(finished)


def _room_in(placed: PlacedShot) -> int:
    return int(placed.length * _MOST_OF_A_SHOT)
