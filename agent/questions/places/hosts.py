"""Reads a sentence that puts things in, on, under or behind a host, such as 'The key ends up under the mat'."""

import re
from collections.abc import Sequence

from ....errors import InputError
from ....state.concealment import is_same_or_within
from ....state.inflection import head_noun, plural_name
from ....state.state import CONCEALING, Entity, Placement, name_words
from ...reading.moves import mark_as_container, move_entity, outermost
from ...reading.phrases import count_added, is_mentioned, name_of, owner_of, side_of
from ...reading.queries import has_person_as_host
from ..rooms import is_room
from ..things import add_thing
from .context import PlaceContext, Transfer

PREPOSITIONS: dict[str, Placement] = {
    "on the back of": "on_back_of",
    "on top of": "on",
    "covered by": "under",
    "underneath": "under",
    "beneath": "under",
    "within": "inside",
    "inside": "inside",
    "behind": "behind",
    "under": "under",
    "with": "held_by",
    "held by": "held_by",
    "worn by": "worn_by",
    "in": "inside",
    "on": "on",
}
"""The reasoner's words for each placement. They are tried in this order, so 'on top of' must come before 'on'."""

_RELATIONS_TO_PEOPLE: dict[Placement, Placement] = {"on": "worn_by", "inside": "held_by"}
_SECOND_PLACE = re.compile(r" (?:beside|next to|near|by|with|and) |, ")
"""Matches the start of a second place, such as ' beside ' in 'the table beside the box'."""


def read_placement(context: PlaceContext, names: str, preposition: str, place: str, in_view: str | None) -> None:
    """Moves the things in `names` to the host that `place` names. `in_view` is set if the sentence ends ', in view'."""
    relation = PREPOSITIONS[preposition.lower()]
    conceals = relation in CONCEALING
    place = _SECOND_PLACE.split(place)[0]

    hosts = context.session.labels.find_loosely(place)
    if not hosts and owner_of(place):
        hosts = _find_part_of_owner(context, place, conceals)
    is_missed_host = not hosts and conceals and _is_missed_host(context, names, place)
    has_never_held_anything = len(hosts) == 1 and hosts[0].type == "object"
    is_on_someone = any(has_person_as_host(context.state, host.id) for host in hosts)
    may_be_room = relation == "inside" and not is_on_someone and (is_missed_host or has_never_held_anything)
    if may_be_room and _are_taken_to_a_room(context, names, place):
        _report_unknown_place(context, names, "in", place)
        return
    if is_missed_host:
        hosts = [add_thing(context.session, place, context.shot)]

    if len(hosts) == 1:
        _move_to_host(context, names, preposition, hosts[0], stays_in_view=bool(in_view))
    elif hosts and conceals:
        _place_by_side(context, names, preposition, hosts, in_view)
    elif conceals:
        _report_unknown_place(context, names, preposition, place)


def _find_part_of_owner(context: PlaceContext, place: str, conceals: bool) -> list[Entity]:
    """Returns the host for a place such as "Mara's hand" or "Mara's pocket".

    A hand or a head stands for its owner. A pocket, or anything else that hides, is added as a thing that they wear.
    """
    session = context.session
    owners = session.labels.find_all(owner_of(place))
    if len(owners) != 1 or not conceals or head_noun(place) in ("hand", "arm"):
        return owners
    owner = owners[0]
    part = add_thing(session, place, context.shot)
    relation: Placement = "worn_by" if owner.type == "person" else "on"
    move_entity(session, part, relation=relation, host_id=owner.id, visible=owner.visible)
    return [context.state.entity(part.id)]


def _is_missed_host(context: PlaceContext, names: str, place: str) -> bool:
    """Returns whether the shot names this unknown place as a thing's hiding place. What a person is in is a room."""
    movable = context.movable(context.mentions(names))
    if all(entity.type == "person" for entity, _ in movable) or _is_setting(context, place):
        return False
    shot_words = name_words(context.shot)
    # The start of a word is enough, so that 'boxed up' names a box.
    return all(_begins_any(word, shot_words) for word in name_words(name_of(place)))


def _begins_any(prefix: str, words: Sequence[str]) -> bool:
    return any(word.startswith(prefix) for word in words)


def _is_setting(context: PlaceContext, place: str) -> bool:
    return name_words(name_of(place)) == name_words(context.session.setting)


def _are_taken_to_a_room(context: PlaceContext, names: str, place: str) -> bool:
    """Asks whether the place is a room. Things that end up in one go there with someone, and may still be in view."""
    if all(entity.type == "person" for entity, _ in context.mentions(names)):
        return False
    return is_room(context.session, name_of(place))


def _report_unknown_place(context: PlaceContext, names: str, preposition: str, place: str) -> None:
    """Records a place that is no known thing. Unless it is the shot's setting, it may have been a hiding place."""
    is_in_setting = preposition.lower() == "in" and _is_setting(context, place)
    for entity, _ in context.mentions(names):
        context.report.unknown_places[entity.id] = name_of(place)
        if not is_in_setting and entity.type != "person":
            context.report.unknown_hiding_places[entity.id] = f"{preposition} {place}"


def _place_by_side(
    context: PlaceContext, names: str, preposition: str, hosts: Sequence[Entity], in_view: str | None
) -> None:
    """Puts each thing under the host on its own side, for a place such as 'under the cups'."""
    labels = context.session.labels
    for entity, _ in context.required_mentions(names):
        on_same_side = [host for host in hosts if side_of(host) and side_of(host) == side_of(entity)]
        if len(on_same_side) != 1:
            raise InputError(f"It does not say which {hosts[0].name} has the {entity.name}.")
        read_placement(context, labels[entity.id], preposition, labels[on_same_side[0].id], in_view)


def _move_to_host(context: PlaceContext, names: str, preposition: str, host: Entity, stays_in_view: bool) -> None:
    _enlarge_groups(context, names, host)
    relation = PREPOSITIONS[preposition.lower()]
    if host.type == "person":
        relation = _RELATIONS_TO_PEOPLE.get(relation, relation)
    elif relation in ("held_by", "worn_by"):
        return  # 'With the box' only means near it.
    if relation == "on" and is_mentioned(host, context.shot):
        _report_brought_out(context, names)

    conceals = relation in CONCEALING
    visible = not conceals or stays_in_view or host.id in context.opened_ids or host.transparent
    mentions = context.required_mentions(names, may_add=not visible)
    movable = context.movable(mentions)
    if host.type == "person" or (not visible and is_mentioned(host, context.shot)):
        # What comes out of an opened place stands free, unless someone holds it or the shot hides it in another.
        movable += [
            mention for mention in mentions if mention not in movable and mention.entity.id in context.taken_ids
        ]
    for entity, _ in mentions:
        is_stuck = not entity.visible and all(entity != mention.entity for mention in movable)
        if is_stuck and is_mentioned(host, context.shot) and host.id not in context.state.hosts(entity.id):
            context.report.transfers.append(Transfer(entity.id, relation, host.id, visible))
    for entity, count in outermost(context.state, movable):
        if entity.type == "person" and preposition.lower() == "in":
            continue  # Someone who is 'in' a chair or a car is still in view.
        if conceals and entity.id in context.opened_ids:
            continue  # A thing that is open at the end has not been put away.
        if is_same_or_within(context.state, host.id, entity.id):
            continue
        move_entity(context.session, entity, count=count, relation=relation, host_id=host.id, visible=visible)
        if relation == "inside":
            mark_as_container(context.session, host)


def _report_brought_out(context: PlaceContext, names: str) -> None:
    for entity, _ in context.mentions(names):
        if entity.id in context.fixed_ids and not entity.visible:
            context.report.brought_out_ids.append(entity.id)


def _enlarge_groups(context: PlaceContext, names: str, host: Entity) -> None:
    """Adds 'two more' of a thing to those that the host has already, unless the shot took some of them out."""
    for entity, _ in context.mentions(names):
        added = count_added(context.shot, entity.name)
        if not added or entity.id in context.enlarged_ids:
            continue
        placement = context.state.placement(entity.id)
        was_there = placement is not None and placement.object == host.id and entity.id in context.fixed_ids
        part_ids = {part.id for part in context.state.entities if part.part_of == entity.id}
        has_moving_part = not part_ids <= context.fixed_ids
        if was_there and not has_moving_part:
            context.enlarged_ids.add(entity.id)
            name = entity.name if entity.count > 1 else plural_name(entity.name)
            context.session.set_entity(entity.with_facts("inferred", name=name, count=entity.count + added))
