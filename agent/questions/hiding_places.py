"""Asks what a shot does to each hiding place, such as a box, a cover or a door, and shows what that reveals."""

from collections.abc import Collection

from ...state.changes import Close, Move, Open, Show, Turn
from ...state.concealment import is_same_or_within
from ...state.inflection import is_plural
from ...state.state import CONCEALING, Entity, State, visible_entities
from ...state.words import as_sentence, capitalised, join_with_and, preposition
from ..reading.labels import Labels
from ..reading.phrases import is_mentioned
from ..reading.queries import visible_ids
from ..reading.session import EVEN_CHANCE, MAX_ASKED, Probabilities, ReadingSession, likeliest, probability_of_any

MIN_REVEAL = 0.35
"""The least probability of a reveal. A small model keeps some belief in 'not touched' whatever happens."""
MIN_UNNAMED_REVEAL = 0.5
"""The same, for a hiding place that the shot does not name."""
TURNED_OVER = "turned over"

_LOOKING_IN = ("tilted", "emptied", TURNED_OVER, "looked into")
"""These actions show the inside of a thing that has no lid, such as a mug. It would be odd to call that open."""
_REVEALING = ("opened", "uncovered", "lifted", "removed", *_LOOKING_IN)
_ACTIONS = (*_REVEALING, "closed", "moved", "reached into", "added to", "not touched")
"""The reasoner puts what a shot does to a hiding place into one of these words, whatever words the shot uses."""


def open_hiding_places(session: ReadingSession, shot: str, named_ids: Collection[str]) -> list[str]:
    """Asks about the hiding places in view, and opens or closes them. Returns the ids of those that can be seen into.

    They are asked about one at a time, since one that is opened may bring another into view.
    """
    visible_at_first = visible_ids(session.state)
    asked_ids: list[str] = []
    opened_ids: list[str] = []
    while len(asked_ids) < MAX_ASKED:
        hosts = [host for host in _hiding_places(session.state, shot, named_ids) if host.id not in asked_ids]
        if opened_ids:
            # The shot's reveal is accounted for, so only what it names or has just uncovered is asked about as well.
            hosts = [host for host in hosts if _is_named(host, shot, named_ids) or host.id not in visible_at_first]
        if not hosts:
            break
        hosts.sort(key=lambda host: host.id not in named_ids)
        host = hosts[0]
        asked_ids.append(host.id)
        if _look_into(session, shot, host, is_named=_is_named(host, shot, named_ids)):
            opened_ids.append(host.id)
    return opened_ids


def ask_how_uncovered(session: ReadingSession, shot: str, cover: Entity) -> str | None:
    """Asks how the shot would show what this thing hides, if it hid anything.

    Returns a word such as 'lifted', or None if the shot would show nothing.
    """
    premise = f"Something may be hidden by {session.labels.phrase(cover)}."
    probabilities = _weigh_actions(session, shot, cover, premise)
    if probability_of_any(probabilities, _REVEALING) < MIN_REVEAL:
        return None
    return likeliest(probabilities, _REVEALING)


def _is_named(host: Entity, shot: str, named_ids: Collection[str]) -> bool:
    return host.id in named_ids or is_mentioned(host, shot)


def _hiding_places(state: State, shot: str, named_ids: Collection[str]) -> list[Entity]:
    """Returns the visible entities that hide something, and the named containers that are shut and may prove empty."""
    hosts = []
    for host in visible_entities(state):
        is_shut_and_named = host.type == "container" and host.closure == "closed" and host.id in named_ids
        if not state.concealed_by(host.id) and not is_shut_and_named:
            continue
        if is_mentioned(host, shot) or not _names_another_container(state, shot, host):
            hosts.append(host)
    return hosts


def _names_another_container(state: State, shot: str, host: Entity) -> bool:
    """Returns whether the shot mentions an unrelated container. A small model may then say that this one opens too."""
    if host.type != "container":
        return False
    containers = [entity for entity in visible_entities(state) if entity.type == "container"]
    unrelated = [container for container in containers if not is_same_or_within(state, host.id, container.id)]
    return any(is_mentioned(container, shot) for container in unrelated)


def _look_into(session: ReadingSession, shot: str, host: Entity, is_named: bool) -> bool:
    """Asks what happens to a hiding place, and opens or closes it. Returns whether its contents can now be seen."""
    predicate = _hiding_predicate(session.state, host)
    probabilities = _weigh_actions(session, shot, host, _describe_contents(session.state, host))
    revealing = list(_REVEALING)
    if predicate == "behind":
        revealing.append("moved")  # What is behind a thing does not travel with it.
    threshold = MIN_REVEAL if is_named else MIN_UNNAMED_REVEAL
    if probability_of_any(probabilities, revealing) < threshold:
        if probabilities["closed"] > EVEN_CHANCE:
            session.apply(Close(entity=host.id))
        return False
    _reveal_contents(session, host, predicate, action=likeliest(probabilities, revealing))
    return True


def _reveal_contents(session: ReadingSession, host: Entity, predicate: str, action: str) -> None:
    contents = session.state.concealed_by(host.id)
    has_no_lid = host.closure is None
    if action in ("removed", "moved") and predicate in ("under", "behind") and has_no_lid:
        cover_name = session.labels.phrase(host)
        for entity in contents:
            session.apply(Move(entity=entity.id, location=_uncovered_location(entity, host, cover_name), visible=True))
    elif predicate == "on_back_of":
        session.apply(Turn(entity=host.id))
    elif action in _LOOKING_IN and has_no_lid:
        session.apply(*[Show(entity=entity.id) for entity in contents])
    else:
        session.apply(Open(entity=host.id))
        # An editor that read 'behind the door' would go on hiding whatever stands there.
        for entity in contents:
            if predicate == "behind" and (action == "opened" or entity.type == "person"):
                session.apply(Move(entity=entity.id, location=host.location, visible=True))


def _uncovered_location(entity: Entity, cover: Entity, cover_name: str) -> str:
    """Returns where an entity is left when its cover is taken away."""
    if entity.location:
        return entity.location
    if cover.location:
        return cover.location
    if entity.type == "person":
        return ""
    return f"where {cover_name} was"


def _weigh_actions(session: ReadingSession, shot: str, host: Entity, premise: str) -> Probabilities:
    name = session.labels.phrase(host)
    question = f"{premise}\nShot: {shot}\nWhat happens to {name} in the end?"
    return session.weigh("reveal", question, f"{capitalised(name)} is", _ACTIONS)


def _describe_contents(state: State, host: Entity) -> str:
    """Returns a sentence such as 'The apple is inside the drawer.'"""
    labels = Labels(state)
    contents = state.concealed_by(host.id)
    if not contents:
        return as_sentence(f"{labels.phrase(host)} is shut")
    names = join_with_and([labels.phrase(entity) for entity in contents])
    verb = "are" if len(contents) > 1 or is_plural(contents[0].name) else "is"
    return as_sentence(f"{names} {verb} {preposition(_hiding_predicate(state, host))} {labels.phrase(host)}")


def _hiding_predicate(state: State, host: Entity) -> str:
    """Returns how the host hides the first thing that it hides, such as 'under'. For an empty one that is 'inside'."""
    for relation in state.contents(host.id):
        if relation.predicate in CONCEALING:
            return relation.predicate
    return "inside"
