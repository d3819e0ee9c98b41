"""Carries a state through the shots of a story. It reads only the words, so a shot's state never depends on a seed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..backends.protocols import SILENT, Monitor, Reasoner
from ..state.changes import Show
from ..state.concealment import propagate_hiding
from ..state.state import Entity, State
from .questions.things import find_things
from .reading.queries import people_in_view, relevant_ids, visible_ids
from .reading.session import MAX_ASKED, ReadingSession
from .reading.shot import CutReading, ShotOutcome, read_shot
from .scenes.belongings import take_along, wear_pockets
from .scenes.cutting import hide_everything, leave_hosts_behind, show_after_cut, without_bystanders
from .scenes.fixtures import find_own_fixtures, walker_ids
from .scenes.forgetting import ids_to_forget
from .scenes.looks import ask_looks_after_cut, describe_newcomers, follow_clothes, put_on_described_garments
from .scenes.places import Place, Places, Setting, Whereabouts
from .scenes.setting import Heading, PlaceFinder, ask_hours, forget_as_thing, is_close_shot, role_of, with_time_of_day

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
        self.cropped_ids: list[str] = []
        """Those whom the last cut's close view leaves out, though they hold what it shows, and their other things."""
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

    def places_elsewhere(self) -> dict[str, str]:
        """Returns, by id, the name of the place of each thing that was left in another one."""
        places = self._whereabouts.things_elsewhere(self.state)
        return {entity_id: place.name for entity_id, place in places.items() if place.name}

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
        own_ids = find_own_fixtures(session, self._whereabouts, place, shot, named_ids)
        named_ids = list(dict.fromkeys(own_ids.get(entity_id, entity_id) for entity_id in named_ids))
        place = self.places.replace_fixtures(place, own_ids)
        self._whereabouts.put(list(own_ids.values()), place)
        is_return = False
        if self._whereabouts.setting and self.setting.place != place:
            is_return = bool(self._whereabouts.things_left_in(session.state, place))
            self._leave_place(session)
        self._whereabouts.go_to(place, heading.time_of_day)

        # Where the place is only a guess, a thing that is listed from elsewhere may be what the shot means.
        distant_ids = self._whereabouts.distant_ids(session.state, shot) if place.name or is_return else []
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
        """Returns the state with only what the first view of a place shows, as after a cut."""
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
        unnamed_ids = [entity_id for entity_id in named_view_ids if entity_id not in opening_ids]
        has_unnamed_holder = not people_ids.isdisjoint(unnamed_ids)
        self.cropped_ids = unnamed_ids if has_unnamed_holder and is_close_shot(session, shot) else []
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
        outcome = self._read(self.state, action, cut)
        if self._whereabouts.setting and cut is None:
            outcome = self._read_with_own_fixtures(action, outcome)
        session = self._session()
        session.state = outcome.state
        named_ids = [entity_id for entity_id in outcome.named_ids if entity_id in session.labels]
        new_ids = [entity_id for entity_id in named_ids if self.state.get(entity_id) is None]
        describe_newcomers(session, action, new_ids)
        follow_clothes(session, action, self.state, named_ids)
        people_ids = [person.id for person in people_in_view(session.state)]
        put_on_described_garments(session, new_ids, people_ids)
        present_ids = [person.id for person in people_in_view(self.state)]
        wear_pockets(session, action, self.state, list(dict.fromkeys([*people_ids, *present_ids])))
        self._previous_shot = action
        self._mentions.update(dict.fromkeys(named_ids, _Mention(action, people_ids)))
        if self._whereabouts.setting is None:
            return replace(outcome, state=session.state)

        start = self.setting
        if cut is None and self._moves_on(session, action, outcome):
            self._walk_on(session, action, outcome)
        time_of_day = start.time_of_day
        if outcome.relights:
            hours = ask_hours(session, action)
            time_of_day = hours.end or time_of_day
            for hour in hours:
                forget_as_thing(session, hour)
        self._whereabouts.go_to(self.setting.place, time_of_day)
        # Another place has its own light.
        return replace(outcome, state=session.state, relights=outcome.relights or self.setting.place != start.place)

    def play_speech(self, action: str) -> ShotOutcome:
        """Does what `play` does, for a shot in which someone only speaks. That brings them into view, and no more."""
        session = self._session()
        if self._cut is None:
            people_ids = [entity.id for entity in self.state.entities if entity.type == "person"]
            for entity_id in without_bystanders(session, action, find_things(session, action, people_ids)):
                entity = session.state.entity(entity_id)
                is_put_away = session.state.placement(entity_id) is not None
                if entity.type == "person" and not entity.visible and not is_put_away:
                    session.apply(Show(entity=entity_id))
        self._cut = None
        return ShotOutcome(session.state)

    def _read(self, state: State, action: str, cut: CutReading | None = None) -> ShotOutcome:
        return read_shot(
            self.reasoner,
            state,
            action,
            self.monitor,
            offstage_ids=self._offstage_ids,
            distant_ids=self._whereabouts.distant_ids(state, action),
            recent_ids=self._recent_ids,
            cut=cut,
        )

    def _read_with_own_fixtures(self, action: str, outcome: ShotOutcome) -> ShotOutcome:
        """Reads the shot again if the first reading took a fixture of its place for one that stands elsewhere."""
        session = self._session()
        place = self.setting.place
        passage = action
        if self._moves_on(session, action, outcome):
            place = self.places.find(outcome.setting, action) or Place(id="", name=outcome.setting)
            # What the shot names before the new place is still in the old one.
            _, _, passage = action.casefold().partition(outcome.setting.casefold())
        if find_own_fixtures(session, self._whereabouts, place, passage, outcome.named_ids):
            return self._read(session.state, action)
        return outcome

    def _moves_on(self, session: ReadingSession, action: str, outcome: ShotOutcome) -> bool:
        """Returns whether the camera goes to a place that is called something else than the present one."""
        if not outcome.setting or not outcome.camera_moves:
            return False
        is_here = self.places.find(outcome.setting, action) == self.setting.place
        return not is_here and role_of(session, outcome.setting) == "location"

    def _walk_on(self, session: ReadingSession, action: str, outcome: ShotOutcome) -> None:
        """Follows the camera into another place. What stays behind leaves the picture, and what is there comes in."""
        finder = PlaceFinder(session, self.places, self._whereabouts, action, outcome.named_ids)
        place = finder.by_name(outcome.setting)
        if place == self.setting.place:
            return
        self._leave_place(session)
        shown_ids = walker_ids(session, self.setting.place, outcome.named_ids, visible_ids(self.state))
        self._whereabouts.go_to(place)
        session.state = self._first_view(session, action, place, shown_ids)

    def accept(self, state: State) -> State:
        """Makes this the state that the story goes on from, and returns it, less any entities that are forgotten."""
        in_view_ids = visible_ids(state)
        all_ids = [entity.id for entity in state.entities]
        self._offstage_ids.difference_update(in_view_ids)
        recent_ids = list(dict.fromkeys([*in_view_ids, *self._recent_ids, *all_ids]))

        forgotten_ids = ids_to_forget(state, recent_ids)
        kept = tuple(entity for entity in state.entities if entity.id not in forgotten_ids)
        self.state = propagate_hiding(state.but(entities=kept))
        self._recent_ids = [entity_id for entity_id in recent_ids if self.state.get(entity_id)]
        self._whereabouts.record(self.state)
        return self.state
