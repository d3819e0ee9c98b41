"""Asks where and when a shot is set, wherever the script's structure does not say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...state.state import Entity, name_words
from ..questions.rooms import is_room
from ..reading.answer_forms import quoted_name_form
from ..reading.phrases import has_noun_of, is_mentioned, name_of
from ..reading.session import EVEN_CHANCE, Readers, ReadingSession
from .places import Place, Places, Whereabouts, outermost_host

MAX_PLACES_LISTED = 20
MIN_GOING_BACK = 0.9
"""The least probability that a shot is a flashback. A false one would lose track of everything in it."""

_MAX_SCENERY_PHRASES = 4
_AS_BEFORE = "as before"
_SOMEWHERE_ELSE = "somewhere else"
_UNKNOWN = "unknown"


@dataclass(frozen=True)
class Heading:
    """What the script's structure says of a shot's setting. The reasoner is asked for whatever is empty."""

    place: str = ""
    time_of_day: str = ""


class Hours(NamedTuple):
    """The times of day at which a shot begins and ends. Each is empty if the shot does not say."""

    start: str
    end: str


@dataclass(frozen=True)
class PlaceFinder:
    """Finds the place that a shot is set in, among the known ones or else as a new one."""

    session: ReadingSession
    places: Places
    whereabouts: Whereabouts
    shot: str
    named_ids: Sequence[str]
    """The entities that the shot names."""

    def after_cut(self, heading: Heading, previous_shot: str) -> Place:
        """Returns the place of a shot that begins with a cut."""
        if heading.place:
            return self.by_name(heading.place)
        answer = self._ask_place(previous_shot)
        is_name = answer not in (_AS_BEFORE, _SOMEWHERE_ELSE, "")

        # A shot that names no place, but names the drawer that was left in one, is set where the drawer is.
        names_a_thing = is_name and any(is_mentioned(entity, answer) for entity in self._things_left_somewhere())
        is_in_shot = is_name and has_noun_of(self.shot, answer)
        if names_a_thing or not is_in_shot:
            for thing in self._things_left_somewhere():
                place = self.whereabouts.place_of(self.session.state, thing.id)
                if place:
                    return place

        if answer == _AS_BEFORE and self.whereabouts.setting:
            return self.whereabouts.setting.place
        return self.by_name(answer if is_name else "")

    def by_name(self, name: str) -> Place:
        """Returns the known place with this name, or else adds one. An empty name always adds one."""
        place = self.places.find(name, self.shot) if name else None
        if place is None:
            place = self._add_place(name)
        self._forget_place_as_thing(name)
        return place

    def _forget_place_as_thing(self, name: str) -> None:
        """Removes a new thing that is only the place itself. Kept, it would be painted as a prop."""
        session = self.session
        same = session.labels.find_all(name) if name else []
        new_things = [entity for entity in same if entity.type != "person" and not session.before.get(entity.id)]
        if new_things and is_room(session, name):
            session.setting = name
            for thing in new_things:
                session.forget(thing.id)

    def _add_place(self, name: str) -> Place:
        scenery = self._ask_scenery()
        fixture_ids = [entity.id for entity in self._named() if is_mentioned(entity, " ".join(scenery))]
        declared = self._declared_as_cast(name)
        if declared is None:
            return self.places.add(name, ", ".join(scenery), fixture_ids)
        self.session.forget(declared.id)
        look = ", ".join(part for part in (declared.appearance, *scenery) if part)
        return self.places.add(name, look, fixture_ids, cast_id=declared.id)

    def _named(self) -> list[Entity]:
        state = self.session.state
        return [state.entity(entity_id) for entity_id in self.named_ids if state.get(entity_id)]

    def _things_left_somewhere(self) -> list[Entity]:
        """Returns the things that the shot mentions and that an earlier shot left standing somewhere."""
        state = self.session.state
        things = []
        for entity in self._named():
            is_carried = outermost_host(state, entity.id).type == "person"
            if is_mentioned(entity, self.shot) and not is_carried and self.whereabouts.place_of(state, entity.id):
                things.append(entity)
        return things

    def _declared_as_cast(self, name: str) -> Entity | None:
        """Returns the entity that stands for a picture or a look that the user gave under a place's name."""
        if not name:
            return None
        for entity in self.session.labels.find_all(name):
            is_unseen = self.whereabouts.place_of(self.session.state, entity.id) is None
            if entity.sources.get("appearance") == "user" and entity.type != "person" and is_unseen:
                return entity
        return None

    def _ask_place(self, previous_shot: str) -> str:
        known_names = self.places.names()[-MAX_PLACES_LISTED:]
        lines = []
        if known_names:
            lines.append(f"Places so far: {', '.join(known_names)}")
        if previous_shot:
            lines.append(f"Shot before: {previous_shot}")
        lines.append(f"Shot: {self.shot}")
        name_form = quoted_name_form(self.shot, *known_names)
        form = rf"It is set ({_AS_BEFORE}|{_SOMEWHERE_ELSE}|(in|on|at) (the )?{name_form})\."
        answer = self.session.ask_for_text("scenes/setting", "\n".join(lines), form, "It is set (?:in |on |at )?(.+)")
        return name_of(answer)

    def _ask_scenery(self) -> list[str]:
        """Returns phrases for the place's look. One that names a person is left out, since the place is shown empty."""
        phrase_form = quoted_name_form(self.shot)
        form = f"Scenery: (nothing|{phrase_form}(, {phrase_form}){{0,{_MAX_SCENERY_PHRASES - 1}}})"
        answer = self.session.ask_for_text("scenes/scenery", f"Shot: {self.shot}", form, "Scenery:(.*)")
        people = [entity for entity in self._named() if entity.type == "person"]
        phrases = []
        for phrase in answer.split(","):
            names_a_person = any(is_mentioned(person, phrase) for person in people)
            if name_words(phrase) not in ([], ["nothing"]) and not names_a_person:
                phrases.append(phrase.strip())
        return list(dict.fromkeys(phrases))


def ask_hours(session: ReadingSession, shot: str) -> Hours:
    """Asks at what time of day the shot begins and ends."""
    starts: list[str] = []
    ends: list[str] = []
    hour_form = f"({_UNKNOWN}|{quoted_name_form(shot)})"
    readers: Readers = {"Begins:(.*)": starts.append, "Ends:(.*)": ends.append}
    session.ask("scenes/hour", shot, rf"Begins: {hour_form}\nEnds: {hour_form}", readers)
    return Hours(_first_known(starts), _first_known(ends))


def _first_known(answers: Sequence[str]) -> str:
    hours = [answer.strip().lower() for answer in answers]
    return next((hour for hour in hours if hour != _UNKNOWN), "")


def is_close_shot(session: ReadingSession, shot: str) -> bool:
    """Asks whether the shot shows only a face or a detail, and so nothing else of its place."""
    return session.weigh("scenes/framing", shot, "It is", ("close", "wide"))["close"] > EVEN_CHANCE


def goes_back_in_time(session: ReadingSession, shot: str) -> bool:
    """Asks whether a shot that begins with a cut is a flashback."""
    return session.weigh("scenes/era", shot, "The story goes", ("on", "back"))["back"] > MIN_GOING_BACK
