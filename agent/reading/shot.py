"""Reads one shot's prompt into the state that it leaves. Parse, Update and stories all go through here.

The reasoner answers a few short questions, each about one thing and each in a whole sentence. That is the form in
which a small model is right most often. Code turns the sentences into changes, and keeps the books.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ...backends.protocols import SILENT, Monitor, Reasoner
from ...state.changes import Hide, Pan, Show
from ...state.inflection import head_noun
from ...state.state import CONCEALING, MAX_PROMPTS, MAX_UNSEEN_SHOTS, Entity, State, name_words
from ...state.words import called, sentence, singular_words, whereabouts
from ..appearance.effects import add_effects
from ..appearance.looks import catch_up
from ..appearance.mixing import blend, would_blend
from ..questions.filling import fill_containers
from ..questions.places import PlaceReader, is_room, place_things
from ..questions.recalling import recall, recall_forgotten
from ..questions.reveals import bring_back, look_into
from ..questions.sides import find_pair, settle_pair
from ..questions.taking import carry_off, leaves_scene, moved, surely_stays, take_out
from ..questions.things import find_things
from ..questions.vacancies import refill, show_vacated_places
from .labels import is_mentioned
from .session import ReadingSession, shortened

MAX_LISTED = 30
"""Entities that the reasoner is told of for one shot."""
MAX_ASKED = 4
"""For one shot, the most people, hiding places or returning things that each get a question of their own."""
MIN_RELIGHT = 0.8
"""The least probability of a change of light. A small model suspects one wherever a shot names a colour."""


@dataclass(frozen=True)
class ShotOutcome:
    """What a shot's prompt says."""

    state: State
    named: tuple[str, ...] = ()
    """The ids of those that it names."""
    camera_moves: bool = False
    relights: bool = False


def relevant(state: State, shot: str, recent: Sequence[str] = ()) -> list[str]:
    """The ids that are worth telling the reasoner of: any that share a word with the shot, then the last seen."""
    said = set(name_words(shot))
    existing = [entity for entity in state.entities if entity.visibility != "gone"]
    chosen = [entity.id for entity in existing if said.issuperset(name_words(entity.name)[-1:])]
    chosen += [entity.id for entity in existing if entity.visible]
    chosen += [entity.id for entity in existing if not set(chosen).isdisjoint(state.hosts(entity.id))]
    chosen += [*recent, *(entity.id for entity in reversed(existing))]
    kept = list(dict.fromkeys(chosen))[:MAX_LISTED]
    return [entity.id for entity in existing if entity.id in kept]


def read_shot(
    reasoner: Reasoner,
    before: State,
    shot: str,
    monitor: Monitor = SILENT,
    named: Sequence[str] | None = None,
    offstage: Collection[str] = (),
    recent: Sequence[str] = (),
    found: Sequence[str] = (),
    place: str = "",
) -> ShotOutcome:
    """Those `offstage` are in another scene, unless the shot names them.

    After a cut, which has asked already, `named` and `place` are given.
    Then `found` has those that its first frame leaves out.
    """
    session, known = ReadingSession(reasoner, before, monitor, place), relevant(before, shot, recent)
    if named is None:
        named = find_things(session, shot, known)
    else:
        known = [key for key in known if key in recent]
    named = [key for key in named if (entity := session.state.get(key)) and entity.visibility != "gone"]
    camera, relights = _camera(session, shot), _relights(session, shot)
    in_open = {entity.id for entity in session.state.entities if entity.visible}
    session.apply(*(Show(entity=key) for key in found if key in _absent(session.state)))
    is_deserted = not any(entity.type == "person" and entity.visible for entity in session.state.entities)
    still_away = show_vacated_places(session, shot) if camera != "still" or is_deserted else []
    named = [key for key in named if key not in still_away]
    _bring_back(session, shot, named, [*offstage, *still_away], camera != "still")
    # What only comes back into view stays as it was, so the question about places may not move it.
    visible = [entity for entity in session.state.entities if entity.visible]
    in_reach = [e.id for e in visible if is_mentioned(e, shot) or (e.id in named and e.id in (*in_open, *found))]
    movable = list(in_reach)
    opened = _open_hiding_places(session, shot, named)
    taken = _take_out(session, shot, named, opened)
    if not opened:
        movable += taken or _singled_out(session.state, shot)
    pair = find_pair(session, shot)
    movable += pair.values()
    placed = place_things(session, shot, known, movable, opened)
    if not opened:
        taken += _take_out_as_placed(session, shot, named, placed)
        fill_containers(session, shot, named, before)
    settle_pair(session, shot, pair)
    _depart(
        session, shot, [each for each in placed.departing if each[0] in in_open or each[0] in taken], camera != "still"
    )
    _follow_people(session, shot, before, in_reach, placed)
    if camera == "turning away":
        _turn_away(session, before, placed.in_view)
    _note_unplaced(session, placed.unplaced)
    _catch_up(session, before, shot)
    if not still_away:
        _second_look(session, before, shot, named, camera == "moving")
    state = remembering(refill(session.state), shot, named)
    return ShotOutcome(state, tuple(named), camera != "still", relights)


def _second_look(session: ReadingSession, before: State, shot: str, named: Sequence[str], camera_moves: bool) -> None:
    """Asks about whatever else the shot may bring into view, in case an earlier answer missed it."""
    state = session.state
    if uncovered := _uncovered(before, state):
        recall_forgotten(session, shot, uncovered)
    elif not _brings_back_anything(before, state):
        recall(session, shot, named, camera_moves and bool(_absent(state)))


def _uncovered(before: State, after: State) -> list[Entity]:
    """The things that were in a hiding place and can now be seen, as they were before."""
    hidden = [entity for host in before.entities for entity in before.concealed_by(host.id) if entity.type != "person"]
    return [entity for entity in hidden if (now := after.get(entity.id)) and now.visible]


def _brings_back_anything(before: State, after: State) -> bool:
    """A new substance counts, since it is what hidden things have blended into."""
    if any(entity.type == "substance" and not before.get(entity.id) for entity in after.entities if entity.visible):
        return True
    origins = [before.get(entity.id) or before.get(entity.part_of or "") for entity in after.entities if entity.visible]
    return any(origin and not origin.visible for origin in origins)


def _camera(session: ReadingSession, shot: str) -> str:
    movement = session.retell("camera", f"{shot}\nWhat does the camera do?", "The camera")
    if not movement:
        return "still"
    odds = session.weigh("viewing", movement, "It is", ("still", "moving", "turning away"))
    return max(odds, key=odds.__getitem__)


def _relights(session: ReadingSession, shot: str) -> bool:
    odds = session.weigh("light", shot, "The light is", ("unchanged", "darker", "brighter", "tinted"))
    return odds["darker"] + odds["brighter"] + odds["tinted"] > MIN_RELIGHT


def _absent(state: State) -> list[str]:
    """Those that are out of the picture, in no hiding place. People come first, and then the newest."""
    absent = [e for e in reversed(state.entities) if e.visibility == "hidden" and not state.placement(e.id)]
    return [entity.id for entity in sorted(absent, key=lambda entity: entity.type != "person")]


def _bring_back(
    session: ReadingSession, shot: str, named: Sequence[str], offstage: Collection[str], camera_moves: bool
) -> None:
    """One that the shot does not name is asked about only if the view moves, or the shot names the way that it went."""
    state = session.state
    nouns = {head_noun(state.entity(key).name) for key in named if state.entity(key).type != "person"}
    keys = [key for key in _absent(state) if key in named]
    for key in _absent(state):
        way_out = nouns.intersection(name_words(" ".join(state.entity(key).unseen_shots[:1])))
        if key not in named and key not in offstage and (camera_moves or way_out):
            keys.append(key)
    for key in keys[:MAX_ASKED]:
        bring_back(session, shot, state.entity(key))


def _take_out(session: ReadingSession, shot: str, named: Sequence[str], opened: Collection[str]) -> list[str]:
    """A reasoner may list all that it knows a place to hold. Then, and in an opened place, only the text counts."""
    state = session.state
    keys = []
    for host in (host for host in state.entities if host.visible):
        contents = state.concealed_by(host.id)
        is_echo = host.id in opened or (len(contents) > 1 and all(entity.id in named for entity in contents))
        is_reached = not is_echo and (host.id in named or is_mentioned(host, shot))
        keys += [each.id for each in contents if is_mentioned(each, shot) or (each.id in named and is_reached)]
    return take_out(session, shot, keys) if keys else []


def _take_out_as_placed(session: ReadingSession, shot: str, named: Sequence[str], placed: PlaceReader) -> list[str]:
    """A hidden thing that is said to end up on something is asked about, if the shot involves its hiding place.

    One that the shot names has been asked about already.
    """
    state = session.state
    reached = [entity.id for key in named if state.get(key) for entity in state.concealed_by(key)]
    keys = [key for key in placed.brought_out if key in reached and not is_mentioned(state.entity(key), shot)]
    return take_out(session, shot, keys) if keys else []


def _open_hiding_places(session: ReadingSession, shot: str, named: Sequence[str]) -> list[str]:
    """Returns the ids of those that can be seen into. One that is opened may bring another into view."""
    asked: dict[str, bool] = {}
    in_open = {entity.id for entity in session.state.entities if entity.visible}
    while len(asked) < MAX_ASKED:
        state = session.state
        hosts = [host for host in state.entities if host.visible and host.id not in asked]
        hosts = [host for host in hosts if state.concealed_by(host.id) or _is_shut_and_named(host, named)]
        if any(asked.values()):
            # The shot's reveal is accounted for, so only what it names or has just uncovered is asked about as well.
            hosts = [host for host in hosts if host.id in named or is_mentioned(host, shot) or host.id not in in_open]
        hosts = [host for host in hosts if is_mentioned(host, shot) or not _names_another_container(state, shot, host)]
        if not hosts:
            break
        host = min(hosts, key=lambda host: host.id not in named)
        asked[host.id] = look_into(session, shot, host, host.id in named or is_mentioned(host, shot))
    return [key for key, opened in asked.items() if opened]


def _names_another_container(state: State, shot: str, host: Entity) -> bool:
    """A shot that names one container does not open an unrelated one, though a small model may say so."""
    related = {host.id, *state.hosts(host.id)}
    others = [entity for entity in state.entities if entity.type == "container" and entity.id not in related]
    return host.type == "container" and any(entity.visible and is_mentioned(entity, shot) for entity in others)


def _is_shut_and_named(host: Entity, named: Sequence[str]) -> bool:
    """Such a container may be found empty."""
    return host.type == "container" and host.closure == "closed" and host.id in named


def _singled_out(state: State, shot: str) -> list[str]:
    """Hidden members of a group that the shot calls by their own names, as it does those that are picked out."""
    hidden = [entity for host in state.entities if host.visible for entity in state.concealed_by(host.id)]
    return [entity.id for entity in hidden if entity.part_of and set(name_words(entity.name)) <= set(name_words(shot))]


def _depart(
    session: ReadingSession, shot: str, departing: Sequence[tuple[str, int | None]], camera_moves: bool
) -> None:
    """A small model also says 'out of the picture' where nothing happens. With a still camera, it is asked again."""
    for key, count in departing:
        entity = session.state.entity(key)
        if entity.visible and (camera_moves or not surely_stays(session, shot, entity)):
            session.apply(moved(session.state, entity, count, None, None, visible=False))


def _follow_people(
    session: ReadingSession, shot: str, before: State, movable: Sequence[str], placed: PlaceReader
) -> None:
    """A thing that is picked up or goes away may be carried off, and someone who leaves may take things along."""
    state = session.state
    entities = [entity for key in movable if (entity := state.entity(key)).visibility != "gone"]
    things = [entity for entity in entities if entity.type != "person"]
    destinations: dict[str, str] = {}
    for thing in things:
        place = placed.elsewhere.get(thing.id)
        if place and head_noun(place) in singular_words(shot) and is_room(session, place):
            destinations[thing.id] = place
        placement = state.placement(thing.id)
        if placement and placement.predicate == "behind" and placement not in before.relations:
            destinations[thing.id] = state.entity(placement.object).name
    gone_away = {*destinations, *placed.elsewhere, *(key for key, _ in placed.departing), *_absent(state)}
    departed = [thing.id for thing in things if thing.id in gone_away]
    for person in [entity for entity in entities if entity.type == "person"][:MAX_ASKED]:
        picked_up = [relation for relation in state.contents(person.id) if relation not in before.relations]
        earlier = before.get(person.id)
        has_just_returned = earlier is not None and not earlier.visible
        may_leave = person.visible and not has_just_returned and bool(departed or picked_up)
        if may_leave and leaves_scene(session, shot, person, list(destinations.values())):
            session.apply(Hide(entity=person.id))
        state = session.state
        if state.entity(person.id).visible or state.contents(person.id):
            continue
        loose = [thing.id for thing in things if thing.id in departed or state.entity(thing.id).visible]
        taken = [key for key in loose for host in state.hosts(key) if state.entity(host).type == "person"]
        if choices := [key for key in loose if key not in (*taken, *state.hosts(person.id))]:
            carry_off(session, shot, person, choices)


def _note_unplaced(session: ReadingSession, unplaced: Mapping[str, str]) -> None:
    for key, place in unplaced.items():
        state = session.state
        if state.entity(key).visible:
            note = f'Turn {state.turn + 1}: the reasoner put {called(state.entity(key))} "{shortened(place)}".'
            session.state = state.doubting(f"{note} That is no known thing, so it stays in view.", key)


def _turn_away(session: ReadingSession, before: State, in_view: Sequence[str]) -> None:
    """What the shot names for the first time is what the camera turns to, unless nothing was in view before."""
    had_view = any(entity.visible for entity in before.entities)
    visible = [entity.id for entity in session.state.entities if entity.visible]
    was_unseen = [key for key in visible if not (old := before.get(key)) or not old.visible]
    keeps = [key for key in visible if key in in_view or (had_view and key in was_unseen)]
    returned = [key for key in was_unseen if before.get(key)]
    session.apply(Pan(keeps=tuple(dict.fromkeys([*keeps, *returned]))[:MAX_LISTED]))


def _catch_up(session: ReadingSession, before: State, shot: str) -> None:
    """Asks about what was in a hiding place, and about whoever was away with something that they may have put on.

    Things that were inside one host are asked about together, since they may have mixed.
    """
    groups: dict[str, list[Entity]] = {}
    for entity in session.state.entities:
        old = before.get(entity.id) or before.get(entity.part_of or "")
        if not entity.visible or old is None or old.visible:
            continue
        placement = before.placement(old.id)
        if placement and placement.predicate == "inside":
            groups.setdefault(f"inside {placement.object}", []).append(entity)
        elif (placement and placement.predicate in CONCEALING) or (entity.type == "person" and before.contents(old.id)):
            groups[entity.id] = [entity]
    for things in list(groups.values())[:MAX_ASKED]:
        old = before.get(things[0].id) or before.entity(str(things[0].part_of))
        hiding_place = before.hosts(old.id)[:1]
        left_behind = [each for key in hiding_place for each in session.state.concealed_by(key) if not each.visible]
        if would_blend(session, [*things, *left_behind]):
            blend(session, [*things, *left_behind])
            continue
        placement = before.placement(old.id)
        may_dress = old.type == "person" or (placement is not None and placement.predicate == "behind")
        catch_up(session, shot, things, sentence(f"{called(old)} is hidden {whereabouts(before, old)}"), may_dress)
        thing, hosts = session.state.entity(things[0].id), before.hosts(old.id)
        if len(things) == 1 and thing.type != "person" and thing.count == old.count and hosts and old.unseen_shots:
            add_effects(session, thing, old.unseen_shots[0], before.entity(hosts[0]))


def remembering(state: State, shot: str, named: Sequence[str]) -> State:
    """A hidden thing keeps the prompts that name it or its hiding place, until it is seen again."""
    entities = tuple(_remembering(state, entity, shot, named) for entity in state.entities)
    return state.but(entities=entities, prompts=tuple(filter(None, [*state.prompts, shot]))[-MAX_PROMPTS:])


def _remembering(state: State, entity: Entity, shot: str, named: Sequence[str]) -> Entity:
    if entity.visibility != "hidden":
        return entity.but(unseen_shots=())
    if {entity.id, *state.hosts(entity.id)}.isdisjoint(named):
        return entity
    first, *later = (*entity.unseen_shots, shot)
    return entity.but(unseen_shots=(first, *later[1 - MAX_UNSEEN_SHOTS :]))
