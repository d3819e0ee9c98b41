"""Decides which questions to ask about the things that a shot brings back into view, and in which order.

Nothing is asked about a thing while it is hidden. When it is seen again, the reasoner reads the prompts that it kept
and says what has become of it.
"""

from collections.abc import Sequence

from ...state.state import CONCEALING, Entity, State, visible_entities
from ...state.words import as_sentence, describe_place, noun_phrase
from ..reading.phrases import has_noun_of, owner_of
from ..reading.queries import earlier_version
from ..reading.session import MAX_ASKED, Probabilities, ReadingSession, probability_of_any
from .description import ask_new_look
from .effects import add_effects
from .looks import change_look, is_paintable
from .mixing import blend, would_blend
from .temperature import look_after_temperature
from .treatment import HARMLESS, LASTING, MIN_LASTING, use_treatment_as_look, weigh_treatments
from .wearing import put_on_garments

MIN_CERTAIN = 0.8
"""A treatment that is this probable needs no second opinion."""


def catch_up_on_looks(session: ReadingSession, shot: str) -> None:
    """Asks what became of each thing that was in a hiding place, and of each person who was away with something."""
    for things in _returning_groups(session.before, session.state)[:MAX_ASKED]:
        earlier = earlier_version(session.before, things[0])
        assert earlier is not None
        ingredients = [*things, *_still_hidden_with(session, earlier)]
        if would_blend(session, ingredients) and not _were_kept_apart(session, shot, ingredients, earlier):
            blend(session, ingredients)
            continue
        is_settled = _ask_what_became_of(session, shot, things, earlier)
        if len(things) == 1 and not is_settled:
            _ask_what_was_done_before_hiding(session, things[0].id, earlier)


def _returning_groups(before: State, after: State) -> list[list[Entity]]:
    """Returns the entities to ask about. Those that were inside one host form a group, since they may have mixed."""
    groups: dict[tuple[str, str], list[Entity]] = {}
    for entity in visible_entities(after):
        earlier = earlier_version(before, entity)
        if earlier is None or earlier.visible:
            continue
        placement = before.placement(earlier.id)
        was_in_hiding_place = placement is not None and placement.predicate in CONCEALING
        may_have_dressed = entity.type == "person" and bool(before.contents(earlier.id))
        if placement and placement.predicate == "inside":
            groups.setdefault(("inside", placement.object), []).append(entity)
        elif was_in_hiding_place or may_have_dressed:
            groups["alone", entity.id] = [entity]
    return list(groups.values())


def _still_hidden_with(session: ReadingSession, earlier: Entity) -> list[Entity]:
    """Returns what is still hidden in the place where this entity was."""
    placement = session.before.placement(earlier.id)
    if placement is None:
        return []
    return [entity for entity in session.state.concealed_by(placement.object) if not entity.visible]


def _were_kept_apart(session: ReadingSession, shot: str, things: Sequence[Entity], earlier: Entity) -> bool:
    """Asks whether the story surely left things that could blend as they were, as with two drinks in a fridge."""
    treatments = weigh_treatments(session, _story_of(session, shot, things, earlier), things)
    return any(treatments[treatment] >= MIN_CERTAIN for treatment in HARMLESS)


def _ask_what_became_of(session: ReadingSession, shot: str, things: Sequence[Entity], earlier: Entity) -> bool:
    """Asks about things that were hidden together. `earlier` is the first of them, as it was before the shot.

    Returns whether the reasoner is sure of a change. Its answer then covers whatever was done before the hiding too.
    """
    story = _story_of(session, shot, things, earlier)
    placement = session.before.placement(earlier.id)
    was_behind_something = placement is not None and placement.predicate == "behind"
    could_change_clothes = earlier.type == "person" or was_behind_something
    if could_change_clothes and put_on_garments(session, story, things[0]):
        return True
    treatments = weigh_treatments(session, story, things)
    if _change_by_temperature(session, story, things, treatments):
        return False
    if probability_of_any(treatments, LASTING) < MIN_LASTING:
        return False
    if ask_new_look(session, story, things):
        use_treatment_as_look(session, things, treatments)
    return max(treatments.values()) >= MIN_CERTAIN


def _story_of(session: ReadingSession, shot: str, things: Sequence[Entity], earlier: Entity) -> str:
    """Returns the prompts that bear on these things, up to this shot. If none was kept, it says where they were."""
    prompts: list[str] = []
    for thing in things:
        prompts += thing.unseen_shots
    if not prompts:
        prompts = [as_sentence(f"{noun_phrase(earlier)} is hidden {describe_place(session.before, earlier)}")]
    previous = _prompt_before_hiding(session.state, things[0], hiding_prompt=prompts[0])
    if previous is not None:
        prompts.insert(0, previous)
    prompts.append(shot)
    return " ".join(dict.fromkeys(prompts))


def _prompt_before_hiding(state: State, entity: Entity, hiding_prompt: str) -> str | None:
    """Returns the prompt before the one that hid the entity, if it names it or its owner. A change may begin there."""
    if hiding_prompt not in state.prompts:
        return None
    index = state.prompts.index(hiding_prompt)
    if index == 0:
        return None
    previous = state.prompts[index - 1]
    name = owner_of(entity.name) or entity.name
    return previous if has_noun_of(previous, name) else None


def _change_by_temperature(
    session: ReadingSession, story: str, things: Sequence[Entity], treatments: Probabilities
) -> bool:
    """Asks about heat and frost, if the reasoner is unsure what was done to one thing. Returns whether it changed."""
    if len(things) > 1 or things[0].type == "person" or max(treatments.values()) >= MIN_CERTAIN:
        return False
    look = look_after_temperature(session, story, things[0])
    if not look or not is_paintable(look):
        return False
    change_look(session, things[0], look)
    return True


def _ask_what_was_done_before_hiding(session: ReadingSession, thing_id: str, earlier: Entity) -> None:
    thing = session.state.entity(thing_id)
    placement = session.before.placement(earlier.id)
    is_whole_thing = thing.type != "person" and thing.count == earlier.count
    if is_whole_thing and placement and earlier.unseen_shots:
        add_effects(session, thing, hiding_shot=earlier.unseen_shots[0], host=session.before.entity(placement.object))
