"""Asks where and when a shot is set, wherever the script's structure does not say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...state.state import Entity, name_words
from ..questions.rooms import is_room
from ..questions.things import ANOTHER
from ..reading.answer_forms import quoted_name_form
from ..reading.phrases import is_introduced, is_mentioned, is_named_in, name_of, owner_of
from ..reading.queries import has_person_as_host
from ..reading.session import EVEN_CHANCE, Probabilities, Readers, ReadingSession, likeliest
from .places import Place, Places, Whereabouts, outermost_host

EXTERIOR = "exterior"
"""The word after the name of a place that a script shows from both sides, when it is seen from outside."""
MAX_PLACES_LISTED = 20
MIN_GOING_BACK = 0.68
"""The least probability that a shot is a flashback. A false one would lose track of everything in it."""
MIN_SAME_SCENE = 0.85
"""The least probability that a cut to something new is only another angle. A small model leans towards that."""
MIN_SAME_PLACE = 0.8
"""The least probability that a new name, such as 'store', means a known place, such as the 'shop'."""

_MAX_SCENERY_PHRASES = 4
_NONE_OF_THEM = "none of them"
_ROLES = ("prop", "fixture", "location", "title")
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
        """Returns the place of a shot that begins with a cut. The heading has its time of day, if that is known."""
        scene_name = name_of(heading.place)
        # A scene may be headed by a title, such as 'The Awakening', which is no place.
        if scene_name and (self.places.find(scene_name) or role_of(self.session, scene_name) != "title"):
            return self.by_name(scene_name)
        name = self._ask_name()
        if name_words(name) == name_words(heading.time_of_day):
            name = ""  # 'The sunset' says when, and not where.
        # A shot that names no place, but names the drawer that was left in one, is set where the drawer is.
        candidates = self.session.labels.find_all(name) if name else self._named()
        place = self._place_of_mentioned_thing(candidates)
        if place and not self._is_in_vehicle(name, place, candidates):
            return place
        if name:
            return self.by_name(name)
        setting = self.whereabouts.setting
        if setting and self._is_another_angle(setting.place, previous_shot):
            return setting.place
        return self._add_place(name="")

    def by_name(self, name: str) -> Place:
        """Returns the known place that this name means, or else adds one."""
        # A car may be where a scene is set, and must still be a thing that can hide a suitcase.
        if _new_things_called(self.session, name) and is_room(self.session, name):
            self.session.setting = name
            forget_as_thing(self.session, name)
        return self.places.find(name, self.shot) or self._ask_for_synonym(name) or self._add_place(name)

    def _add_place(self, name: str) -> Place:
        scenery = self._ask_scenery()
        things = [entity for entity in self._named() if entity.type != "person"]
        fixture_ids = [thing.id for thing in things if is_mentioned(thing, " ".join(scenery))]
        declared = self._declared_as_cast(name)
        if declared is None:
            return self.places.add(name, ", ".join(scenery), fixture_ids)
        self.session.forget(declared.id)
        look = ", ".join(part for part in (declared.appearance, *scenery) if part)
        return self.places.add(name, look, fixture_ids, cast_id=declared.id)

    def _named(self) -> list[Entity]:
        state = self.session.state
        return [state.entity(entity_id) for entity_id in self.named_ids if state.get(entity_id)]

    def _names_a_person(self, phrase: str) -> bool:
        """Returns whether the phrase names one of the shot's people, and not just something of theirs."""
        people = [entity for entity in self._named() if entity.type == "person"]
        return any(is_mentioned(person, phrase) for person in people) and not owner_of(phrase)

    def _place_of_mentioned_thing(self, entities: Sequence[Entity]) -> Place | None:
        """Returns the place of the first of these that the shot mentions, and that an earlier shot left standing."""
        state = self.session.state
        for entity in entities:
            is_carried = outermost_host(state, entity.id).type == "person"
            place = self.whereabouts.place_of(state, entity.id)
            if place and is_named_in(entity, self.shot) and not is_carried:
                return place
        return None

    def _is_in_vehicle(self, name: str, place: Place, things: Sequence[Entity]) -> bool:
        """Returns whether the shot is set in a thing, such as a car, that is no part of the place where it stood."""
        if not name or not place.name or any(thing.id in place.fixture_ids for thing in things):
            return False
        is_inside = is_introduced(self.shot, name, r"(?:in|inside) \w+")
        return is_inside and not is_room(self.session, name)

    def _declared_as_cast(self, name: str) -> Entity | None:
        """Returns the entity that stands for a picture or a look that the user gave under a place's name."""
        if not name:
            return None
        for entity in self.session.labels.find_all(name):
            is_unseen = self.whereabouts.place_of(self.session.state, entity.id) is None
            if entity.sources.get("appearance") == "user" and entity.type != "person" and is_unseen:
                return entity
        return None

    def _ask_name(self) -> str:
        """Returns the shot's own name for its place, or ''. A small model also offers furniture, so that is checked."""
        form = rf"It is set (somewhere|(in|on|at) (the )?{quoted_name_form(self.shot)})\."
        answer = self.session.ask_for_text("scenes/setting", self.shot, form, "It is set (?:in |on |at )?(.+)")
        name = name_of(answer)
        if name in ("", "somewhere"):
            return ""
        if self._names_a_person(name):
            return ""
        if self.places.find(name) or role_of(self.session, name) == "location":
            return name
        return ""

    def _is_another_angle(self, place: Place, previous_shot: str) -> bool:
        question = f"First: {previous_shot}\nNext: {self.shot}"
        probabilities = self.session.weigh("scenes/angle", question, "It is", ("another angle", "a different scene"))
        named_places = [self.whereabouts.place_of(self.session.state, entity.id) for entity in self._named()]
        shows_something_new = any(named_place != place for named_place in named_places)
        return probabilities["another angle"] > (MIN_SAME_SCENE if shows_something_new else EVEN_CHANCE)

    def _ask_for_synonym(self, name: str) -> Place | None:
        """Asks whether a new name means a known place. One that the shot brings in with 'a' or 'another' does not."""
        # A building's outside is never its inside, though a heading gives both one name.
        other_sides = (f"{name} {EXTERIOR}", name.removesuffix(f" {EXTERIOR}"))
        known_names = [known for known in dict.fromkeys(self.places.names()) if known not in other_sides]
        known_names = known_names[-MAX_PLACES_LISTED:]
        if not known_names or is_introduced(self.shot, name, f"an?|{ANOTHER}"):
            return None
        question = f"Places: {', '.join(known_names)}\nName: {name}"
        probabilities = self.session.weigh("scenes/synonym", question, "It is", (*known_names, _NONE_OF_THEM))
        best = likeliest(probabilities, known_names)
        return self.places.find(best) if probabilities[best] > MIN_SAME_PLACE else None

    def _ask_scenery(self) -> list[str]:
        """Returns phrases for the place's look, with no person or prop among them."""
        phrase_form = quoted_name_form(self.shot)
        form = f"Scenery: (nothing|{phrase_form}(, {phrase_form}){{0,{_MAX_SCENERY_PHRASES - 1}}})"
        answer = self.session.ask_for_text("scenes/scenery", f"Shot: {self.shot}", form, "Scenery:(.*)")
        phrases = dict.fromkeys(phrase.strip() for phrase in answer.split(","))
        return [phrase for phrase in phrases if self._is_scenery(phrase)]

    def _is_scenery(self, phrase: str) -> bool:
        if name_words(phrase) in ([], ["nothing"]):
            return False
        if self._names_a_person(phrase):
            return False
        # A prop that was painted into the place would still be there after someone had carried it off.
        things = [entity for entity in self._named() if is_mentioned(entity, phrase)]
        if any(has_person_as_host(self.session.state, thing.id) for thing in things):
            return False
        return not things or role_of(self.session, phrase) != "prop"


def forget_as_thing(session: ReadingSession, name: str) -> None:
    """Removes a new thing that is only the shot's place or time of day. Kept, it would be painted as a prop."""
    for thing in _new_things_called(session, name):
        session.forget(thing.id)


def _new_things_called(session: ReadingSession, name: str) -> list[Entity]:
    same = session.labels.find_all(name) if name else []
    return [entity for entity in same if entity.type != "person" and not session.before.get(entity.id)]


def role_of(session: ReadingSession, name: str) -> str:
    """Asks whether a name is that of a 'location', a 'fixture' or a 'prop', or is a 'title'."""
    return likeliest(weigh_role(session, name), _ROLES)


def weigh_role(session: ReadingSession, name: str) -> Probabilities:
    """Returns the probability of each answer that `role_of` may give."""
    return session.weigh("scenes/location", f"the {name}", "It is a", _ROLES)


def with_time_of_day(session: ReadingSession, shot: str, heading: Heading) -> Heading:
    """Returns the heading with the time of day at which the shot begins, if it has none and the shot gives one."""
    if heading.time_of_day:
        return heading
    return Heading(heading.place, ask_hours(session, shot).start)


def ask_hours(session: ReadingSession, shot: str) -> Hours:
    """Asks at what time of day the shot begins and ends."""
    starts: list[str] = []
    ends: list[str] = []
    hour_form = f"({_UNKNOWN}|{quoted_name_form(shot)})"
    readers: Readers = {"Begins:(.*)": starts.append, "Ends:(.*)": ends.append}
    session.ask("scenes/hour", shot, rf"Begins: {hour_form}\nEnds: {hour_form}", readers)
    return Hours(_first_hour(session, starts), _first_hour(session, ends))


def _first_hour(session: ReadingSession, answers: Sequence[str]) -> str:
    """Returns the first answer that is a time of day, or ''. The 'evening' of an 'evening dress' is none."""
    qualifiers = {word for entity in session.state.entities for word in name_words(entity.name)[:-1]}
    for answer in answers:
        hour = answer.strip().lower()
        if hour != _UNKNOWN and hour not in qualifiers:
            return hour
    return ""


def is_close_shot(session: ReadingSession, shot: str) -> bool:
    """Asks whether the shot shows only a face or a detail, and so nothing else of its place."""
    return session.weigh("scenes/framing", shot, "It is", ("close", "wide"))["close"] > EVEN_CHANCE


def goes_back_in_time(session: ReadingSession, shot: str) -> bool:
    """Asks whether a shot that begins with a cut is a flashback."""
    return session.weigh("scenes/era", shot, "The story goes", ("on", "back"))["back"] > MIN_GOING_BACK
