"""Carries a state through the shots of a story. It reads only the words, so a shot's state never depends on a seed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..backends.protocols import SILENT, Monitor, Reasoner
from ..state.changes import Hide
from ..state.concealment import propagate_hiding
from ..state.state import Entity, State
from .questions.things import find_things
from .reading.answer_forms import CLAUSE
from .reading.queries import people_in_view, relevant_ids, visible_ids
from .reading.session import MAX_ASKED, ReadingSession
from .reading.shot import CutReading, ShotOutcome, read_shot
from .scenes.belongings import take_along, wear_pockets
from .scenes.cutting import hide_everything, leave_hosts_behind, show_after_cut, without_bystanders
from .scenes.looks import ask_looks_after_cut, describe_newcomers, follow_clothes, put_on_described_garments
from .scenes.places import Place, Places, Setting, Whereabouts
from .scenes.setting import Heading, PlaceFinder, ask_hours, forget_as_thing, is_close_shot, role_of, with_time_of_day

MAX_REMEMBERED = 150
"""Past this many entities, a story forgets some of the things that it no longer shows."""

_STEP = r"(?:\d[.)] )?(.+)"
"""Matches a step with or without its number, such as '1. He lifts the lid', and captures its text."""
_NO_HEADING = Heading()


class _Mention(NamedTuple):
    """The last shot that named an entity, and the people who were in view as it ended."""

    shot: str
    people_ids: Sequence[str]


class Continuity:
    """One timeline of a story, shot after shot: its present, or else its flashbacks.

    For each shot, call `cut_to` if it begins with a cut, then `play`, and then `accept` with the state to go on from.
    """

    def __init__(
        self, state: State, reasoner: Reasoner, monitor: Monitor = SILENT, places: Places | None = None
    ) -> None:
        self.state = state
        self.reasoner = reasoner
        self.monitor = monitor
        self.places = places or Places()
        self.scenery_ids: list[str] = []
        """The things that the last cut shows only because they were left in its place."""
        self._whereabouts = Whereabouts()
        self._previous_shot = ""
        self._mentions: dict[str, _Mention] = {}
        self._recent_ids: list[str] = []
        """Every entity, the last seen first."""
        self._offstage_ids: set[str] = set()
        """The entities that only a cut took out of view."""
        self._cut: CutReading | None = None
        """What the cut to the coming shot has asked already."""

    @property
    def setting(self) -> Setting:
        """Where and when the story is now. There is none until `cut_to` or `begin_in` has been called."""
        assert self._whereabouts.setting is not None
        return self._whereabouts.setting

    def missing_fixtures(self) -> list[Entity]:
        """Returns the things that were part of the present place's look, and have since been destroyed or moved."""
        place = self.setting.place
        fixtures = [entity for entity in self.state.entities if entity.id in place.fixture_ids]
        missing = []
        for fixture in fixtures:
            is_elsewhere = self._whereabouts.place_of(self.state, fixture.id) not in (None, place)
            if is_elsewhere or fixture.visibility == "gone":
                missing.append(fixture)
        return missing

    def begin_in(self, action: str, heading: Heading = _NO_HEADING) -> None:
        """Finds the setting of a first shot that is no cut, since it goes on from a picture of the user's."""
        session = self._session()
        heading = with_time_of_day(session, action, heading)
        finder = PlaceFinder(session, self.places, self._whereabouts, action, named_ids=visible_ids(self.state))
        self._whereabouts.go_to(finder.after_cut(heading, previous_shot=""), heading.time_of_day)
        self.accept(session.state)

    def cut_to(self, action: str, opening: str = "", heading: Heading = _NO_HEADING) -> State:
        """Cuts to a new view, and returns the state at its start. `opening` describes its first frame.

        In view are the entities that the shot names and, unless it is a close one, whatever was left in its place.
        """
        shot = f"{opening} {action}".strip()
        session = self._session()
        named_ids = find_things(session, shot, relevant_ids(self.state, shot, self._recent_ids))
        named_ids = without_bystanders(session, shot, named_ids)
        known_ids = [entity_id for entity_id in named_ids if self.state.get(entity_id)]
        new_ids = [entity_id for entity_id in named_ids if entity_id not in known_ids]
        people_ids = [entity_id for entity_id in named_ids if session.state.entity(entity_id).type == "person"]
        describe_newcomers(session, shot, new_ids)
        if known_ids:
            ask_looks_after_cut(session, shot, known_ids)
        put_on_described_garments(session, new_ids, people_ids)

        heading = with_time_of_day(session, shot, heading)
        forget_as_thing(session, heading.time_of_day)
        finder = PlaceFinder(session, self.places, self._whereabouts, shot, named_ids)
        place = finder.after_cut(heading, self._previous_shot)
        if self._whereabouts.setting and self.setting.place != place:
            self._leave_place(session)
        self._whereabouts.go_to(place, heading.time_of_day)

        distant_ids = self._whereabouts.distant_ids(session.state, shot) if place.name else []
        named_ids = [entity_id for entity_id in named_ids if session.state.get(entity_id)]
        named_ids = [entity_id for entity_id in named_ids if entity_id not in distant_ids]
        self._cut = CutReading(named_ids, session.latecomer_ids, session.setting, place.name)
        opening_ids = [entity_id for entity_id in named_ids if entity_id not in session.latecomer_ids]
        return self.accept(self._first_view(session, shot, place, opening_ids))

    def _session(self) -> ReadingSession:
        return ReadingSession(self.reasoner, self.state, self.monitor)

    def _leave_place(self, session: ReadingSession) -> None:
        """Gives people the bags that would otherwise stay behind, with what is hidden in them."""
        place = self.setting.place
        things = self._whereabouts.things_left_in(session.state, place)
        loose_things = [thing for thing in things if thing.id not in place.fixture_ids and thing.id in self._mentions]
        hiding_places = [thing for thing in loose_things if session.state.concealed_by(thing.id)]
        # What is out of view was put aside already, as a coat is when its owner changes.
        unconcealed_ids = self._offstage_ids.union(visible_ids(session.state))
        for thing in [thing for thing in hiding_places if thing.id in unconcealed_ids][:MAX_ASKED]:
            mention = self._mentions[thing.id]
            take_along(session, thing, mention.shot, mention.people_ids)

    def _first_view(self, session: ReadingSession, shot: str, place: Place, opening_ids: Sequence[str]) -> State:
        """Returns the state with only what the first frame after a cut shows in view."""
        whereabouts = self._whereabouts
        unconcealed_ids = self._offstage_ids.union(visible_ids(session.state))
        self._offstage_ids = unconcealed_ids.difference(session.latecomer_ids)
        state = hide_everything(session.state)
        for entity_id in opening_ids:
            if whereabouts.place_of(state, entity_id) not in (None, place):
                state = leave_hosts_behind(state, entity_id, opening_ids, unconcealed_ids)

        people_ids = {entity.id for entity in state.entities if entity.type == "person"}
        absent_ids = people_ids.intersection(unconcealed_ids).difference(opening_ids)
        for entity_id in opening_ids:
            state = show_after_cut(state, entity_id, unconcealed_ids, absent_ids)

        named_view_ids = visible_ids(state)
        left_here = [thing for thing in whereabouts.things_left_in(state, place) if not thing.visible]
        left_in_view = [thing for thing in left_here if thing.id in unconcealed_ids]
        if left_in_view and not is_close_shot(session, shot):
            for thing in left_in_view:
                state = show_after_cut(state, thing.id, unconcealed_ids, absent_ids)
        self.scenery_ids = [entity_id for entity_id in visible_ids(state) if entity_id not in named_view_ids]
        return state.noting(*session.state.notes)

    def play(self, action: str) -> ShotOutcome:
        """Returns what is true when the action ends. The state stays as it is until `accept` is called."""
        cut = self._cut
        self._cut = None
        outcome = read_shot(
            self.reasoner,
            self.state,
            action,
            self.monitor,
            offstage_ids=self._offstage_ids,
            distant_ids=self._whereabouts.distant_ids(self.state, action),
            recent_ids=self._recent_ids,
            cut=cut,
        )
        session = ReadingSession(self.reasoner, outcome.state, self.monitor)
        named_ids = [entity_id for entity_id in outcome.named_ids if entity_id in session.labels]
        new_ids = [entity_id for entity_id in named_ids if self.state.get(entity_id) is None]
        describe_newcomers(session, action, new_ids)
        follow_clothes(session, action, self.state, named_ids)
        people_ids = [person.id for person in people_in_view(session.state)]
        put_on_described_garments(session, new_ids, people_ids)
        present_ids = [person.id for person in people_in_view(self.state)]
        wear_pockets(session, action, self.state, list(dict.fromkeys([*people_ids, *present_ids])))
        if self._whereabouts.setting:
            self._follow_setting(session, action, outcome, is_cut=cut is not None)

        self._previous_shot = action
        self._mentions.update(dict.fromkeys(named_ids, _Mention(action, people_ids)))
        return replace(outcome, state=session.state)

    def _follow_setting(self, session: ReadingSession, action: str, outcome: ShotOutcome, is_cut: bool) -> None:
        """Follows a shot in which the time of day changes, or the camera goes with someone into another place."""
        place = self.setting.place
        may_move_on = outcome.setting and outcome.camera_moves and not is_cut
        names_another_place = may_move_on and self.places.find(outcome.setting, action) != place
        if names_another_place and role_of(session, outcome.setting) == "location":
            left_ids = [entity_id for entity_id in place.fixture_ids if entity_id in visible_ids(session.state)]
            session.apply(*[Hide(entity=entity_id) for entity_id in left_ids])
            self._offstage_ids.update(left_ids)
            finder = PlaceFinder(session, self.places, self._whereabouts, action, outcome.named_ids)
            place = finder.by_name(outcome.setting)

        time_of_day = self.setting.time_of_day
        if outcome.relights:
            time_of_day = ask_hours(session, action).end or time_of_day
        self._whereabouts.go_to(place, time_of_day)

    def accept(self, state: State) -> State:
        """Makes this the state that the story goes on from, and returns it, less any entities that are forgotten."""
        in_view_ids = visible_ids(state)
        all_ids = [entity.id for entity in state.entities]
        self._offstage_ids.difference_update(in_view_ids)
        recent_ids = list(dict.fromkeys([*in_view_ids, *self._recent_ids, *all_ids]))

        forgotten_ids = _ids_to_forget(state, recent_ids)
        kept = tuple(entity for entity in state.entities if entity.id not in forgotten_ids)
        self.state = propagate_hiding(state.but(entities=kept))
        self._recent_ids = [entity_id for entity_id in recent_ids if self.state.get(entity_id)]
        self._whereabouts.record(self.state)
        return self.state

    def steps(self, action: str, count: int) -> list[str]:
        """Asks the reasoner to divide an action into `count` steps, and returns them. There may be fewer."""
        steps: list[str] = []
        form = rf"{CLAUSE}\.(\n{CLAUSE}\.){{{count - 1}}}"
        session = self._session()
        session.ask("steps", f"Action: {action}\nSteps: {count}", form, {_STEP: lambda step: steps.append(f"{step}.")})
        if not steps:
            return [action]
        if len(steps) <= count:
            return steps
        last_step = " ".join(steps[count - 1 :])
        return [*steps[: count - 1], last_step]


def _ids_to_forget(state: State, recent_ids: Sequence[str]) -> list[str]:
    """Returns as many ids as the state is over its limit, of the things that were seen longest ago.

    People are never forgotten, and nor is a thing that is in view, has a relation, or was corrected by the user.
    """
    related_ids: set[str] = set()
    for relation in state.relations:
        related_ids.update((relation.subject, relation.object))
    expendable_ids = set()
    for entity in state.entities:
        was_corrected = "user" in entity.sources.values()
        if entity.type != "person" and not entity.visible and not was_corrected and entity.id not in related_ids:
            expendable_ids.add(entity.id)
    oldest_first = [entity_id for entity_id in reversed(recent_ids) if entity_id in expendable_ids]
    excess = max(0, len(state.entities) - MAX_REMEMBERED)
    return oldest_first[:excess]
