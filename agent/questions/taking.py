"""The questions about where things go in a shot: out of a hiding place, or off with a person."""

from collections.abc import Sequence

from ...backends.prompts import literal, one_of
from ...state.changes import Consume, Move, TakePart
from ...state.inflection import head_noun
from ...state.state import CONCEALING, Entity, Placement, State, name_words, new_id
from ...state.words import capitalised, preposition
from ..reading.answer_forms import COUNT, naming, sentences, several
from ..reading.clauses import passage_about
from ..reading.labels import Labels, count_in, side_of
from ..reading.session import Readers, ReadingSession

MAX_LISTED = 8
MIN_LEAVING = 0.6
"""The least probability of having left, where that overrules the reasoner's first answer."""
MAX_LEAVING_DOUBT = 0.06
"""Below this probability of having left, one that was said to leave has stayed."""


def _some_of(state: State, labels: Labels, keys: Sequence[str]) -> str:
    """The form of a list of these entities, in which a group may have a number before it."""
    groups = [key for key in keys if state.entity(key).count > 1]
    counts = f"|([Tt]he )?(?i:{COUNT}) {one_of(labels.of(groups))}" if groups else ""
    return several(f"({naming(labels.of(keys))}{counts})", min(MAX_LISTED, len(keys)))


def moved(
    state: State, entity: Entity, count: int | None, relation: Placement | None, host: str | None, visible: bool
) -> Move | TakePart:
    """A move of all of it, or of `count` if that is only part."""
    if count and count < entity.count:
        part = new_id(entity.id, [each.id for each in state.entities])
        return TakePart(entity=entity.id, part=part, count=count, relation=relation, host=host, visible=visible)
    # A cup that is lifted off a ball keeps its side, since that is how the ball's place is told.
    keeps_side = side_of(entity) and (relation != "held_by" or state.contents(entity.id))
    location = entity.location if keeps_side else None
    return Move(entity=entity.id, relation=relation, host=host, location=location, visible=visible)


def outermost(state: State, listed: Sequence[tuple[Entity, int | None]]) -> list[tuple[Entity, int | None]]:
    """Of things that move together, those that are not on or in another of them. The rest go along as they are."""
    keys = {entity.id for entity, _ in listed}
    return [(entity, count) for entity, count in listed if keys.isdisjoint(state.hosts(entity.id))]


def take_out(session: ReadingSession, shot: str, keys: Sequence[str]) -> list[str]:
    """Asks whether these leave their hiding places. Returns the ids of what has come out."""
    state, labels = session.state, Labels(session.state)
    places: dict[str, list[str]] = {}
    for relation in state.relations:
        if relation.subject in keys and relation.predicate in CONCEALING:
            count = state.entity(relation.subject).count
            place = f"{preposition(relation.predicate).capitalize()} the {labels[relation.object]}"
            places.setdefault(place, []).append(f"{count} {labels[relation.subject]}".removeprefix("1 "))
    taken: list[str] = []

    def read_taken(listed: str) -> None:
        for entity, count in outermost(session.state, labels.find_each(listed)):
            count = count or count_in(shot, entity.name)
            change = moved(session.state, entity, count, None, None, visible=True)
            session.apply(change)
            taken.append(change.part if isinstance(change, TakePart) else entity.id)

    def read_gone(listed: str) -> None:
        session.apply(*(Consume(entity=entity.id, count=count) for entity, count in labels.find_each(listed)))

    known = [f"{place}: {', '.join(names)}" for place, names in places.items()]
    form = sentences([f"{_some_of(state, labels, keys)} ((is|are) (taken out|gone)|stays? there)"], 2)
    readers: Readers = {
        "(.+) (?:is|are) taken out.*": read_taken,
        "(.+) (?:is|are) gone": read_gone,
        ".+ stays? there": lambda: None,
    }
    session.ask("taking", "\n".join([*known, f"Shot: {shot}", "What happens to it?"]), form, readers)
    return taken


def _movement(session: ReadingSession, shot: str, entity: Entity) -> str:
    name = Labels(session.state).spoken(entity)
    return session.retell("moves", f"{shot}\nWhere does {name} go?", capitalised(name))


def _whereabouts(session: ReadingSession, movement: str) -> dict[str, float]:
    return session.weigh("leaving", movement, "The person has", ("left", "stayed", "arrived"))


def leaves_scene(session: ReadingSession, shot: str, person: Entity, destinations: Sequence[str] = ()) -> bool:
    """Asks where a person goes, and then whether that is out of sight. The reasoner says 'only' of one who stays.

    `destinations` are the places that things went to. If there are any, the shot's own words are asked about too.
    """
    movement = _movement(session, shot, person)
    if movement and "only" not in name_words(movement) and _whereabouts(session, movement)["left"] > 0.5:
        return True
    if not destinations:
        return False
    passage = passage_about(shot, [head_noun(name) for name in (person.name, *destinations)])
    odds = _whereabouts(session, passage)
    is_elsewhere = bool(session.place) and all(head_noun(name) != head_noun(session.place) for name in destinations)
    if is_elsewhere:
        # To arrive anywhere but where the shot is set is to leave it.
        return odds["left"] + odds["arrived"] > 0.5
    return odds["left"] > MIN_LEAVING


def surely_stays(session: ReadingSession, shot: str, entity: Entity) -> bool:
    """The same two questions, to overrule an answer that took it out of the picture."""
    movement = _movement(session, shot, entity)
    return bool(movement) and _whereabouts(session, movement)["left"] < MAX_LEAVING_DOUBT


def carry_off(session: ReadingSession, shot: str, person: Entity, things: Sequence[str]) -> None:
    """Asks what this person takes along as they go out of sight."""
    state, labels = session.state, Labels(session.state)
    name = labels.spoken(person)

    def read(listed: str) -> None:
        for entity, count in labels.find_each(listed):
            session.apply(moved(session.state, entity, count, "held_by", person.id, visible=False))

    form = rf"{literal(capitalised(name))} takes (nothing|{_some_of(state, labels, things)})\."
    question = f"Names: {', '.join(labels.of(things))}\nShot: {shot}\nWhat does {name} take along?"
    session.ask("carrying", question, form, {".+ takes? nothing.*": lambda: None, ".+? takes? (.+)": read})
