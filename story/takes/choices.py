"""Finds the takes that the user has settled on, before the story is planned: a chosen take, or a clip of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...media.marks import is_storyboard
from ...media.store import Store
from ...media.video import check_clip, read_header, sample_frames
from ...pipeline.cache import Cache
from ...pipeline.capabilities import capabilities_of
from ...pipeline.loop import Backends
from ...state.words import join_with_and
from ..board import Panel, ShotTake
from ..directions import Direction
from ..keyframes.pins import Locate, Pins
from .fitting import FilmFormat, conformed, fit_take, frames_in_film
from .history import UNNUMBERED, add_take


@dataclass(frozen=True)
class Choice:
    """The take that is settled for one shot."""

    take: ShotTake
    takes: tuple[ShotTake, ...]
    """All the shot's takes, with this one among them."""
    clips: tuple[str, ...]
    """Those of the take, in the film's format and trimmed to the shot's length."""
    last_frame: str
    """The frame that those end on."""
    accepted: bool

    def is_outgrown_by(self, backends: Backends) -> bool:
        """Returns whether the take is only a stand-in for one that these models can really film."""
        model = backends.renderer or backends.editor
        if model is None or self.take.source:
            return False
        return capabilities_of(model).can_carry_on and not capabilities_of(self.take).can_carry_on

    def pins(self) -> Pins:
        """Returns the pins that keep the shot from being painted.

        A take stands for the keyframes that it was filmed between, so choosing it repaints no later shot. Its real
        last frame is used where the keyframe does not show how it ends.
        """
        first, *later = self.take.keyframes
        ends_as_planned = bool(later) and not self.accepted and self.last_frame == self.take.last_frame
        end = later[-1] if ends_as_planned else self.last_frame
        return Pins(first=first, end=end, place=self.take.place_picture, references=self.take.references, filmed=True)


@dataclass(frozen=True)
class TakeFinder:
    """Finds the settled takes of one story, and puts their clips and frames in the cache."""

    cache: Cache
    folder: Path
    film: FilmFormat
    locate: Locate

    def find(self, number: int, direction: Direction, panel: Panel | None, seconds: float | None) -> Choice | None:
        """Returns the choice for the shot of this number, if there is one. `panel` is its earlier panel."""
        if not direction.keeps_a_take:
            return None
        takes = panel.takes if panel else ()
        try:
            if direction.clip:
                takes, take = add_take(takes, self._own_take(self._import(direction.clip), seconds))
            else:
                take = _listed_take(number, direction, takes)
                if take.source:
                    takes, take = add_take(takes, self._own_take(take.source, seconds))
            if direction.accepted:
                _check_can_be_accepted(number, take)
            return self._choice(number, take, takes, seconds, direction.accepted)
        except InputError as error:
            raise InputError(f"Shot {number}: {error}") from error

    def _import(self, name: str) -> str:
        path = self.locate(name)
        check_clip(path)  # An unreadable clip is reported here, under its own name.
        return Store(self.folder).put_file(path)

    def _own_take(self, source: str, seconds: float | None) -> ShotTake:
        cache = self.cache
        cache.take_from(Store(self.folder), frames=(), clips=[source])
        clip = conformed(cache, source, self.film, stop=frames_in_film(seconds, self.film))
        path = cache.get_clip(clip)
        frames = sample_frames(path, 2)
        keyframes = (cache.put(frames[0]), cache.put(frames[-1]))
        Store(self.folder).take_from(cache, keyframes, [clip])
        return ShotTake(
            number=UNNUMBERED,
            seed=None,
            clips=(clip,),
            cut=True,
            draft=read_header(path).draft or is_storyboard(frames[-1]),
            keyframes=keyframes,
            last_frame=keyframes[-1],
            source=source,
        )

    def _choice(
        self, number: int, take: ShotTake, takes: tuple[ShotTake, ...], seconds: float | None, accepted: bool
    ) -> Choice:
        cache = self.cache
        last_frame = str(take.last_frame)
        frames = [*take.keyframes, *take.references.values(), last_frame]
        try:
            cache.take_from(Store(self.folder), frames, take.clips)
        except InputError as error:
            remedy = f"Or give up take {take.number}, with '{number}: take = best'."
            raise InputError(f"{error} {remedy}") from error
        wanted_frames = frames_in_film(seconds, self.film)
        fitted = fit_take(cache, take.clips, self.film, wanted_frames, take.cut, skip_first=False)
        if fitted.trimmed and capabilities_of(take).can_carry_on:
            last_frame = cache.put(sample_frames(cache.get_clip(fitted.clips[-1]), 1)[-1])
        Store(self.folder).take_from(cache, [last_frame], fitted.clips)  # They may be needed only hours from now.
        return Choice(take, takes, fitted.clips, last_frame, accepted)


def _listed_take(number: int, direction: Direction, takes: Sequence[ShotTake]) -> ShotTake:
    if not takes:
        raise InputError("It has not been filmed yet, so it has no take to choose or accept. Film it first.")
    for take in takes:
        if take.number == direction.take or (direction.take is None and take.in_film):
            return take
    numbers = join_with_and([str(take.number) for take in takes])
    if direction.take is None:
        raise InputError(f"None of its takes is in the film yet. Choose one to accept, as in '{number}: take = 1'.")
    raise InputError(f"It has no take {direction.take}, only {numbers}. Film more with '{number}: takes = 4'.")


def _check_can_be_accepted(number: int, take: ShotTake) -> None:
    if not capabilities_of(take).can_measure:
        raise InputError(
            f"Take {take.number} is a draft, which only repeats the plan, so there is nothing in it to accept. "
            f"Film it with a real renderer first, or correct the state, as in '{number}: key inside drawer'."
        )
