"""Asks the main question about a shot, "What ends up where?", and reads each kind of sentence in the answer.

The answer is held only to the frame "... ends up ...". A small model that is forced into a fixed list of places
picks among them almost blindly, while its own words are usually true. Code then holds the names to known entities.
"""

from collections.abc import Collection, Sequence
from functools import partial

from ....state.changes import Alter, Change, Close, Consume, Hide, Open, Swap
from ....state.concealment import is_same_or_within
from ....state.state import Entity, State, name_words
from ....state.words import noun_phrase
from ...appearance.looks import change_look
from ...reading.answer_forms import CLAUSE
from ...reading.moves import move_entity
from ...reading.phrases import SIDES, side_of
from ...reading.queries import has_person_as_host
from ...reading.session import Readers, ReadingSession, shortened
from .context import Departure, PlaceContext, PlaceReport
from .hosts import PREPOSITIONS, read_placement

MAX_SENTENCES = 4
"""The length of an answer, where it can be held to a form."""

_SENTENCE_FORM = rf"[A-Z1-9]{CLAUSE} (ends? up|swaps with) {CLAUSE}\."
_ANSWER_FORM = rf"{_SENTENCE_FORM}(\n{_SENTENCE_FORM}){{0,{MAX_SENTENCES - 1}}}"
_SIDE_WORDS = {*SIDES, "centre", "center"}

_ENDS_UP = "(.+?) ends? up (?:hidden |back )?"
"""Matches the start of most sentences, such as 'The key ends up hidden ', and captures the things."""
_SWAPS = "(.+?) swaps? with (.+)"
"""Matches 'The left cup swaps with the middle cup'."""
_ON_A_SIDE = rf"{_ENDS_UP}(?:on|in|at) the (?:far )?({'|'.join(SIDES)})(?: (?:end|side)\b.*)?"
"""Matches 'The cup ends up on the left' or 'The cup ends up at the far right end of the row'."""
_STAYS = (
    "(.+?) ends? up (in view|visible|in a new (?:spot|place|location|position)|empty|removed|revealed|unseen|hidden)"
)
"""Matches a sentence that gives neither a place nor a look, such as 'The cup ends up in view'."""
_GOES_OUT = f"{_ENDS_UP}(?:outside|out of|off)(?: (.+))?"
"""Matches 'Ben ends up out of the picture' or 'The key ends up out of the box'."""
_COVERS = f"{_ENDS_UP}(?:over|covering) (.+)"
"""Matches 'The plate ends up over the bowl'."""
_AT_HOST = f"{_ENDS_UP}({'|'.join(PREPOSITIONS)}) (.+?)(, in view)?"
"""Matches 'The key ends up under the mat' or 'The egg ends up in the bowl, in view'."""
_AT_HOST_AFTER_VERB = r"(.+?) ends? up \w+ (inside|in|under|beneath|behind) (the .+?)(, in view)?"
"""Matches 'The key ends up tucked under the rug'."""
_ANY_OTHER_END = "(.+?) ends? up (.+)"
"""Matches what is left, which is usually a look, such as 'The ice ends up melted'."""


def place_things(
    session: ReadingSession,
    shot: str,
    known_ids: Sequence[str],
    movable_ids: Collection[str],
    opened_ids: Collection[str],
    taken_ids: Collection[str],
) -> PlaceReport:
    """Asks where things end up, and moves those in `movable_ids` there. Returns what is left for later questions.

    The reasoner is reminded of the entities in `known_ids`. `opened_ids` are the hiding places that can be seen into,
    and `taken_ids` are the things that have just been taken out of one.
    """
    context = PlaceContext(session, shot, movable_ids, opened_ids, taken_ids)
    readers: Readers = {
        _SWAPS: partial(_read_swap, context),
        _ON_A_SIDE: partial(_read_side, context),
        _STAYS: partial(_read_stay, context),
        _GOES_OUT: partial(_read_exit, context),
        _COVERS: partial(_read_cover, context),
        _AT_HOST: partial(read_placement, context),
        _AT_HOST_AFTER_VERB: partial(read_placement, context),
        _ANY_OTHER_END: partial(_read_look, context),
    }
    question = f"{session.labels.reminder(known_ids)}{shot}\nWhat ends up where?"
    session.ask("places", question, _ANSWER_FORM, readers)
    return context.report


def note_unknown_hiding_places(session: ReadingSession, places: PlaceReport) -> None:
    """Adds a note for each thing that is still in view, though the answer hid it in something unknown."""
    for entity_id, place in places.unknown_hiding_places.items():
        entity = session.state.entity(entity_id)
        if entity.visible:
            answer = f'the reasoner put {noun_phrase(entity)} "{shortened(place)}".'
            session.note(f"{answer} That is no known thing, so it stays in view.", entity_id)


def _read_swap(context: PlaceContext, first_name: str, second_name: str) -> None:
    labels = context.session.labels
    context.session.apply(Swap(entity=labels.find(first_name).id, other=labels.find(second_name).id))


def _read_side(context: PlaceContext, names: str, side: str) -> None:
    """Moves things to a side, but only if the shot speaks of sides or they have one. A small model invents sides."""
    shot_has_sides = not _SIDE_WORDS.isdisjoint(name_words(context.shot))
    for entity, _ in context.movable(context.required_mentions(names)):
        if side_of(entity) or shot_has_sides:
            context.session.apply(*_slide_to_side(context.state, entity, side.lower()))


def _slide_to_side(state: State, entity: Entity, side: str) -> list[Change]:
    """Returns the changes that put an entity on a side. In a row of like things, the rest close up in their order."""
    namesakes = {side_of(other): other for other in state.named(entity.name) if other.name == entity.name}
    occupied_sides = [position for position in SIDES if position in namesakes]
    if side not in occupied_sides or side_of(entity) is None:
        return [Alter(entity=entity.id, location=SIDES[side])]
    row = [namesakes[position] for position in occupied_sides if namesakes[position].id != entity.id]
    row.insert(occupied_sides.index(side), entity)
    new_positions = zip(row, occupied_sides, strict=False)
    return [Alter(entity=member.id, location=SIDES[position]) for member, position in new_positions]


def _read_stay(context: PlaceContext, names: str, ending: str) -> None:
    if ending.lower() == "in view":
        context.report.in_view_ids += [entity.id for entity, _ in context.mentions(names)]


def _read_exit(context: PlaceContext, names: str, origin: str | None) -> None:
    """Takes a thing from its host, if it ends up 'out of the box'. Out of anything else, it leaves the picture."""
    session = context.session
    origin_ids = {entity.id for entity in session.labels.find_loosely(origin or "")}
    # 'Out of the box' in a shot that opens something only describes the reveal.
    describes_reveal = bool(origin_ids and context.opened_ids)
    for entity, count in context.movable(context.mentions(names)):
        if not origin_ids.isdisjoint(context.state.hosts(entity.id)):
            move_entity(session, entity, count=count, visible=True)
        elif has_person_as_host(context.state, entity.id):
            session.apply(Hide(entity=entity.id))
        elif not describes_reveal:
            context.report.departures.append(Departure(entity.id, count))


def _read_cover(context: PlaceContext, cover_name: str, covered_names: str) -> None:
    """Hides what lies in or on the things that a cover is put over."""
    cover = context.required_mentions(cover_name)[0].entity
    for covered, _ in context.mentions(covered_names):
        for relation in context.state.contents(covered.id):
            entity = context.state.entity(relation.subject)
            if entity.visible and not is_same_or_within(context.state, cover.id, entity.id):
                move_entity(context.session, entity, relation="under", host_id=cover.id, visible=False)


def _read_look(context: PlaceContext, names: str, look: str) -> None:
    session = context.session
    word = look.lower()
    for entity, count in context.movable(context.mentions(names)):
        if word in ("gone", "eaten") and entity.type != "person":
            session.apply(Consume(entity=entity.id, count=count))
        elif word == "gone":
            session.apply(Hide(entity=entity.id))
        elif word == "open":
            session.apply(Open(entity=entity.id))
        elif word == "closed":
            session.apply(Close(entity=entity.id))
        elif not session.labels.find_loosely(look):  # A phrase that names another thing gives a place, not a look.
            change_look(session, entity, look)
