"""A probe's ground truth: its true world states, and tests of whether a state or an answer has its fact right."""

from ..state.apply import apply_changes
from ..state.changes import Add, Change, Move, Open, Show
from ..state.inflection import head_noun, singular_name
from ..state.numbers import numbers_in
from ..state.state import Entity, State, name_words
from ..state.words import describe_look, describe_place
from .probe import HiddenFact, Probe
from .scenery import COLOURS

_SIDES = ("left", "right")
_SHAPE_WORDS = {
    "ball": {"ball", "sphere"},
    "cube": {"cube", "block", "box"},
    "cylinder": {"cylinder"},
    "chest": {"chest", "box", "crate"},
}
"""The words that count as naming each shape."""


def true_states(probe: Probe) -> tuple[State, State]:
    """Returns the true state when the history ends, and the true state after the action."""
    fact = probe.fact
    thing = {"entity": "thing", "name": fact.noun, "type": "object", "appearance": "", "count": fact.count}
    setup: list[Change] = [Add.model_validate({**thing, "closure": fact.thing.closure, "visible": False})]
    reveal: list[Change] = [Show(entity="thing")]

    is_held = fact.relation == "held_by"
    if is_held:
        setup.append(Add(entity="host", name=fact.host, type="person", appearance="", visible=False))
        reveal = [Show(entity="host")]
    elif fact.relation:
        containers = _closed_containers(fact)
        setup += containers
        reveal = [Open(entity=container.entity) for container in containers]
    if fact.relation:
        setup.append(Move(entity="thing", relation=fact.relation, host="host", visible=False))

    if probe.has_curtain:
        behind_curtain = "host" if is_held else "thing"
        setup.append(Add(entity="screen", name="curtain", type="fixture", appearance="grey", closure="closed"))
        setup.append(Move(entity=behind_curtain, relation="behind", host="screen", visible=False))
        reveal = [Open(entity="screen")]

    before = apply_changes(State(), setup, "user")
    after = apply_changes(before, reveal, "user")
    return before, after


def _closed_containers(fact: HiddenFact) -> list[Add]:
    """Returns the changes that add the thing's container, and the empty one beside it if there are two."""

    def container(entity_id: str, location: str) -> Add:
        return Add(
            entity=entity_id, name=fact.host, type="container", appearance="", closure="closed", location=location
        )

    if not fact.side:
        return [container("host", location="")]
    containers = []
    for side in _SIDES:
        entity_id = "host" if side == fact.side else "other"
        containers.append(container(entity_id, location=f"on the {side}"))
    return containers


def is_hidden(state: State, probe: Probe) -> bool:
    """Returns whether the state has the probe's thing out of sight and in the right place."""
    for entity in _matching_entities(state, probe.fact):
        if entity.visibility != "hidden":
            continue
        hosts = _host_nouns(state, entity)
        if probe.hiding_place in hosts:
            return True
        if not probe.hiding_place and not hosts:
            return True
    return False


def is_revealed(state: State, probe: Probe) -> bool:
    """Returns whether the state has the probe's thing in view."""
    return any(entity.visible for entity in _matching_entities(state, probe.fact))


def describes_fact(text: str, fact: HiddenFact, count: int | None = None) -> bool:
    """Returns whether a text has the fact's shape, colour, closure, number and side.

    Unless `count` is given, the number is the first one in the text, or 1 if it has none.
    """
    thing = fact.thing
    words = set(name_words(text))
    singular_words = {singular_name(word) for word in words}
    if not count:
        count = next(iter(numbers_in(text)), 1)
    expected_sides = {fact.side} if fact.side else set()

    has_shape = not singular_words.isdisjoint(_SHAPE_WORDS[thing.shape])
    has_colour = thing.colour in words
    has_closure = thing.closure is None or thing.closure in words
    has_side = words.intersection(_SIDES) == expected_sides
    return has_shape and has_colour and has_closure and has_side and count == fact.count


def _matching_entities(state: State, fact: HiddenFact) -> list[Entity]:
    matches = []
    for entity in state.entities:
        description = _describe(state, entity, with_side=bool(fact.side))
        if describes_fact(description, fact, entity.count):
            matches.append(entity)
    return matches


def _describe(state: State, entity: Entity, with_side: bool) -> str:
    """Returns an entity's name and looks, and with `with_side` the side that it is on."""
    appearance = describe_look(entity)
    words = list(name_words(entity.name))
    if any(word in COLOURS for word in name_words(appearance)):
        # A colour in its looks is newer than one in its name.
        words = [word for word in words if word not in COLOURS]
    words.append(appearance)
    if with_side:
        placement = state.placement(entity.id)
        host_name = state.entity(placement.object).name if placement else ""
        location_words = name_words(f"{describe_place(state, entity)} {host_name}")
        sides = [word for word in location_words if word in _SIDES]
        words += sides[:1]
    return " ".join(words)


def _host_nouns(state: State, entity: Entity) -> list[str]:
    """Returns the noun for the entity's host, for that host's host, and so on outwards."""
    nouns = []
    placement = state.placement(entity.id)
    while placement:
        host = state.entity(placement.object)
        nouns.append(head_noun(host.name))
        placement = state.placement(host.id)
    return nouns
