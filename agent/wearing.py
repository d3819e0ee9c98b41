"""The questions about whether someone who was away with a piece of clothing comes back wearing it."""

from ..state.changes import Move
from ..state.state import Entity
from ..state.words import capitalised
from .asking import Notebook
from .labels import Labels

MAX_GARMENTS = 3
MIN_CLOTHING = 0.9
MIN_WEARING = 0.8
"""A small model leans towards 'wearing' whatever it reads, so an even chance is not enough."""


def put_on_garments(notebook: Notebook, story: str, returned: Entity) -> bool:
    """Asks about the clothing that has come back into view. Returns whether any of it is now worn.

    `returned` is a person, who may hold some, or else a thing, which the only person in view may have put on.
    """
    state, labels = notebook.state, Labels(notebook.state)
    if returned.type == "person":
        person = returned
        things = [state.entity(each.subject) for each in state.contents(person.id) if each.predicate == "held_by"]
    else:
        people = [entity for entity in state.entities if entity.type == "person" and entity.visible]
        if len(people) != 1:
            return False
        person, things = people[0], [returned]
    name = labels.spoken(person)
    has_changed = False
    for thing in things[:MAX_GARMENTS]:
        garment = labels.spoken(thing)
        if notebook.weigh("garment", garment, "It is", ("clothing", "an object"))["clothing"] < MIN_CLOTHING:
            continue
        question = f"{story}\nIs {name} wearing {garment}?"
        odds = notebook.weigh(
            "wearing", question, f"{capitalised(name)} is", ("wearing it", "holding it", "without it")
        )
        if odds["wearing it"] >= MIN_WEARING:
            notebook.apply(Move(entity=thing.id, relation="worn_by", host=person.id, visible=True))
            has_changed = True
    return has_changed
