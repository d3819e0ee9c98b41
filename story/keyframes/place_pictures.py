"""Paints a picture of each place with nobody in it. Every first frame that is set there is painted on that picture.

It is the picture being edited, and not one of the references, so it leaves all of those for faces and props.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from ...agent.scenes.places import Place, Setting
from ...backends.protocols import Editor, Monitor, dialect_of
from ...media.images import Picture, Size, cover
from ...pipeline.cache import Cache
from ...pipeline.opening import blank_frame
from ...pipeline.stages import paint
from ...state.state import State, visible_entities
from ...state.words import as_sentence, join_with_and, noun_phrase

_FROM_TEXT = "A wide view of this place, with nobody in it: {look}"
_ON_BLANK = "Replace the blank {frame} with a wide view of this place, with nobody in it: {look}"
_FROM_FRAME = "Edit {frame} to show the same place with nobody in it. {removal}Keep all else as it is."
_AT_ANOTHER_TIME = "Edit {frame} to show the same place at this time of day: {time} Change only the light."


class _Original(NamedTuple):
    """A place's first picture, and the time of day in it."""

    frame: str
    time_of_day: str


class _Sighting(NamedTuple):
    """A keyframe that shows a place with people in it."""

    frame: str
    state: State
    time_of_day: str


@dataclass
class PlacePictures:
    """The pictures of one story's places. Each is painted when it is first needed."""

    editor: Editor
    cache: Cache
    style: str
    seed: int
    size: Size
    monitor: Monitor
    user_pictures: dict[str, str]
    """The hashes of the user's own pictures, by cast id."""
    _originals: dict[str, _Original] = field(default_factory=dict)
    _sightings: dict[str, _Sighting] = field(default_factory=dict)

    def picture_of(self, setting: Setting) -> str | None:
        """Returns the hash of the place's picture at that time of day, or None if nothing is known of the place yet.

        Another time of day is painted from the original, never from another change, so nothing drifts.
        """
        original = self._original_of(setting)
        if original is None:
            return None
        self._originals[setting.place.id] = original
        if setting.time_of_day in ("", original.time_of_day):
            return original.frame
        instruction = _AT_ANOTHER_TIME.format(
            frame=dialect_of(self.editor).frame, time=as_sentence(setting.time_of_day)
        )
        return self._paint(self.cache.get(original.frame), instruction, setting)

    def keep(self, setting: Setting, frame: str) -> None:
        """Takes a picture from an earlier storyboard for the place's, unless the place has one already."""
        self._originals.setdefault(setting.place.id, _Original(frame, setting.time_of_day))

    def seen_in(self, setting: Setting, frame: str, state: State) -> None:
        """Notes a keyframe that shows the place. If the place has no picture yet, it will be made from this one."""
        self._sightings.setdefault(setting.place.id, _Sighting(frame, state, setting.time_of_day))

    def _original_of(self, setting: Setting) -> _Original | None:
        place = setting.place
        dialect = dialect_of(self.editor)
        if place.id in self._originals:
            return self._originals[place.id]
        if place.cast_id in self.user_pictures:
            picture = cover(self.cache.get(self.user_pictures[place.cast_id]), self.size)
            return _Original(self.cache.put(picture), setting.time_of_day)
        if place.id in self._sightings:
            sighting = self._sightings[place.id]
            instruction = _FROM_FRAME.format(frame=dialect.frame, removal=_removal(place, sighting.state))
            return _Original(self._paint(self.cache.get(sighting.frame), instruction, setting), sighting.time_of_day)
        if not place.name and not place.look:
            return None
        template = _FROM_TEXT if dialect.paints_from_text else _ON_BLANK
        task = template.format(frame=dialect.frame, look=_description(setting))
        instruction = f"{task} {as_sentence(self.style)}".strip()
        frame = self._paint(blank_frame(self.size), instruction, setting, from_text=dialect.paints_from_text)
        return _Original(frame, setting.time_of_day)

    def _paint(self, base: Picture, instruction: str, setting: Setting, from_text: bool = False) -> str:
        self.monitor.report(f"Picture of the place: {setting.phrase or setting.place.look}")
        return paint(
            self.editor,
            self.cache,
            base,
            references=[],
            instruction=instruction,
            caption=setting.phrase,
            seed=self.seed,
            monitor=self.monitor,
            purpose="place",
            from_text=from_text,
        )


def _description(setting: Setting) -> str:
    """Returns the place's name, look and time of day. A name that the look repeats is given once."""
    place = setting.place
    parts = [place.name, place.look, setting.time_of_day]
    if place.name.casefold() in place.look.casefold():
        parts.remove(place.name)
    return as_sentence(", ".join(part for part in parts if part))


def _removal(place: Place, state: State) -> str:
    """Returns a sentence that takes out of a frame whatever is no part of its place, followed by a space, or ''."""
    movable = [entity for entity in visible_entities(state) if entity.id not in place.fixture_ids]
    if not movable:
        return ""
    return f"Take out {join_with_and([noun_phrase(entity) for entity in movable])}. "
