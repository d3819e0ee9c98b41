"""Asks whether hidden things are taken out of their hiding places, and how many of them."""

from collections.abc import Collection, Sequence

from ...state.changes import Consume
from ...state.concealment import is_same_or_within
from ...state.state import CONCEALING, State, visible_entities
from ...state.words import as_sentence, preposition
from ..reading.answer_forms import entity_list_form, sentences_form
from ..reading.clauses import has_personal_pronoun, split_actions
from ..reading.labels import Labels
from ..reading.moves import move_entity, outermost
from ..reading.phrases import count_in, has_all_words, is_mentioned
from ..reading.session import Readers, ReadingSession, ignore
from .places.context import Transfer

_TAKEN_OUT = "(.+) (?:is|are) taken out.*"
"""Matches 'Five sweets are taken out', and captures the things."""
_GONE = "(.+) (?:is|are) gone"
"""Matches 'The apple is gone', and captures the things."""
_STAYS = ".+ stays? there"
"""Matches 'The apple stays there'."""


def take_out_named(
    session: ReadingSession, shot: str, named_ids: Collection[str], opened_ids: Collection[str]
) -> list[str]:
    """Asks whether the hidden things that the shot names are taken out. Returns the ids of what has come out."""
    state = session.state
    candidate_ids = []
    for host in visible_entities(state):
        contents = state.concealed_by(host.id)
        # A reasoner may list all of a place's contents, though the shot takes out only one. Such a list is ignored,
        # and so is any list for an opened place. The things must then be named in the shot's own words.
        lists_everything = len(contents) > 1 and all(entity.id in named_ids for entity in contents)
        host_is_named = host.id in named_ids or is_mentioned(host, shot)
        trusts_list = host_is_named and not lists_everything and host.id not in opened_ids
        for entity in contents:
            is_meant_by_pronoun = entity.type == "person" and has_personal_pronoun(shot)
            is_listed = entity.id in named_ids and (trusts_list or is_meant_by_pronoun)
            if is_mentioned(entity, shot) or is_listed:
                candidate_ids.append(entity.id)
    return _ask_if_taken_out(session, shot, candidate_ids)


def take_out_placed(
    session: ReadingSession, shot: str, named_ids: Collection[str], brought_out_ids: Sequence[str]
) -> list[str]:
    """Asks whether hidden things that were said to end up on something are taken out, if the shot names their host.

    One that the text mentions has been asked about already. Returns the ids of what has come out.
    """
    state = session.state
    within_reach: set[str] = set()
    for host_id in named_ids:
        within_reach.update(entity.id for entity in state.concealed_by(host_id))
    candidates = [state.entity(entity_id) for entity_id in brought_out_ids if entity_id in within_reach]
    candidate_ids = [entity.id for entity in candidates if not is_mentioned(entity, shot)]
    return _ask_if_taken_out(session, shot, candidate_ids)


def finish_transfers(session: ReadingSession, shot: str, transfers: Sequence[Transfer]) -> None:
    """Moves hidden things from one hiding place to another, if the clause about the first says that they come out.

    Asked of the whole shot, a small model sees that the thing ends up hidden, and says that it stays.
    """
    for transfer in transfers:
        state = session.state
        entity = state.entity(transfer.entity_id)
        placement = state.placement(entity.id)
        if entity.visibility != "hidden" or placement is None or is_same_or_within(state, transfer.host_id, entity.id):
            continue
        old_host = state.entity(placement.object)
        new_host = state.entity(transfer.host_id)
        for clause in split_actions(shot):
            is_about_leaving = is_mentioned(old_host, clause) and not is_mentioned(new_host, clause)
            if not is_about_leaving or not is_mentioned(entity, clause):
                continue
            for taken_id in _ask_if_taken_out(session, as_sentence(clause), [entity.id]):
                taken = session.state.entity(taken_id)
                move_entity(session, taken, relation=transfer.relation, host_id=new_host.id, visible=transfer.visible)
            break


def singled_out_ids(state: State, shot: str) -> list[str]:
    """Returns the ids of a hidden group's members that the shot calls by their own names, as when one is picked out."""
    ids = []
    for host in visible_entities(state):
        for entity in state.concealed_by(host.id):
            if entity.part_of and has_all_words(shot, entity.name):
                ids.append(entity.id)
    return ids


def _ask_if_taken_out(session: ReadingSession, shot: str, hidden_ids: Sequence[str]) -> list[str]:
    if not hidden_ids:
        return []
    labels = session.labels
    taken_ids: list[str] = []

    def read_taken(names: str) -> None:
        for entity, count in outermost(session.state, labels.find_each(names)):
            if count is None:
                count = count_in(shot, entity.name)
            taken_ids.append(move_entity(session, entity, count=count, visible=True))

    def read_gone(names: str) -> None:
        session.apply(*[Consume(entity=entity.id, count=count) for entity, count in labels.find_each(names)])

    question = "\n".join([*_inventory(session.state, hidden_ids), f"Shot: {shot}", "What happens to it?"])
    subject_form = entity_list_form(session.state, hidden_ids)
    form = sentences_form(f"{subject_form} ((is|are) (taken out|gone)|stays? there)", max_sentences=2)
    readers: Readers = {_TAKEN_OUT: read_taken, _GONE: read_gone, _STAYS: ignore}
    session.ask("taking", question, form, readers)
    return taken_ids


def _inventory(state: State, hidden_ids: Collection[str]) -> list[str]:
    """Returns one line for each hiding place of these entities, such as 'Inside the tin: 9 sweets, key'."""
    labels = Labels(state)
    names_by_place: dict[str, list[str]] = {}
    for relation in state.relations:
        if relation.subject not in hidden_ids or relation.predicate not in CONCEALING:
            continue
        place = f"{preposition(relation.predicate).capitalize()} the {labels[relation.object]}"
        name = labels[relation.subject]
        count = state.entity(relation.subject).count
        if count != 1:
            name = f"{count} {name}"
        names_by_place.setdefault(place, []).append(name)
    return [f"{place}: {', '.join(names)}" for place, names in names_by_place.items()]
