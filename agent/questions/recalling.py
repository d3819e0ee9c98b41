"""Asks what a shot reveals that the state does not know of.

An earlier answer may have missed that a thing was hidden. So when a shot uncovers a place, the reasoner reads the
earlier prompts again. Whatever it recalls gets a note, since a small model also invents.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...errors import InputError
from ...state.changes import Add, Alter, Show
from ...state.concealment import concealing_host
from ...state.inflection import head_noun
from ...state.state import Entity, State, name_words, unused_id, visible_entities
from ...state.words import POSSESSIVE, describe_look, join_with_and, singular_words
from ..appearance.looks import MAX_LOOK_LENGTH
from ..reading.answer_forms import CLAUSE, quoted_name_form
from ..reading.phrases import count_of, has_all_words, has_noun_of, is_mentioned, name_of, split_things
from ..reading.queries import absent_ids, people_in_view, was_out_of_view
from ..reading.session import ReadingSession, shortened
from .camera import CameraMovement
from .hiding_places import TURNED_OVER, ask_how_uncovered
from .things import add_thing

MAX_COVERS = 2
"""The most things that one shot is asked about as possible covers."""
MAX_EARLIER_PROMPTS = 3

_MAX_DETAILS = 2
_FILLER_WORDS = {"a", "an", "the", "of", "and"}

_REVEALS = "It reveals (.+)"
"""Matches 'It reveals a key and a coin', and captures the things."""
_DETAIL = "(Colour|Shows): (.{1,90})"
"""Matches 'Colour: green' or 'Shows: moon', and captures the heading and the value."""
_BEFORE_PLACE = re.compile(r" (?=(?:on|in|inside|under|behind) (?:the|an?|his|her) )")
"""Matches the space before the place in 'a key under the mat'."""
_BEFORE_LOOK = re.compile(r"(?:, which)? (?:is|are) (?:now )?(?:an? )?")
"""Matches the words between a name and a look, such as ' are now ' in 'her boots are now muddy'."""
_RELATIVE_CLAUSE = re.compile(r" that .*")
"""Matches the end of 'the key that Ana hid'."""
_DENIAL = re.compile(r"^(no|0)\b|\b(is|are) (gone|missing|not)\b", re.IGNORECASE)
"""Matches a phrase that says a thing is not there, such as 'no key' or 'the key is gone'."""
_PRONOUN = re.compile(r"^(?:his|her|their|its) ")
"""Matches the first word of 'her boots'."""


class _Recalled(NamedTuple):
    """The parts of a phrase such as 'her boots are now muddy on the step'. The last two may be empty."""

    name: str
    look: str
    place: str


class _Detail(NamedTuple):
    """A colour, or a picture that a thing shows, as a phrase for its appearance."""

    text: str
    is_picture: bool


def recall_missed_things(session: ReadingSession, shot: str, named_ids: Sequence[str], camera: CameraMovement) -> None:
    """Asks about whatever else the shot may bring into view, in case an earlier answer missed it."""
    state = session.state
    uncovered = _uncovered_things(session.before, state)
    if uncovered:
        _recall_beside_known_things(session, shot, uncovered)
    elif not _brings_back_anything(session.before, state):
        view_returns = camera is CameraMovement.MOVING and bool(absent_ids(state))
        _recall_at_covers(session, shot, named_ids, view_returns)


def _uncovered_things(before: State, after: State) -> list[Entity]:
    """Returns the things that were in a hiding place and can now be seen, as they were before."""
    uncovered = []
    for host in before.entities:
        for entity in before.concealed_by(host.id):
            current = after.get(entity.id)
            if entity.type != "person" and current and current.visible:
                uncovered.append(entity)
    return uncovered


def _brings_back_anything(before: State, after: State) -> bool:
    """Returns whether anything hidden is seen again. A new substance counts, since hidden things blend into one."""
    for entity in visible_entities(after):
        is_new_substance = entity.type == "substance" and not before.get(entity.id)
        if is_new_substance or was_out_of_view(before, entity):
            return True
    return False


def _recall_beside_known_things(session: ReadingSession, shot: str, uncovered: Sequence[Entity]) -> None:
    """Asks what else was hidden with the uncovered things. Only a thing that the state has never had is added."""
    hiding_prompts: list[str] = []
    for entity in uncovered:
        hiding_prompts += entity.unseen_shots
    prompts = _choose_prompts(session.state, hiding_prompts)
    if not prompts:
        return
    story = " ".join(prompts)

    def read_revealed(names: str) -> None:
        known_words = set()
        for entity in session.state.entities:
            known_words.update(singular_words(f"{entity.name} {describe_look(entity)}"))
        for phrase in _revealed_phrases(names):
            name, look, _ = _parse_phrase(phrase)
            is_new = head_noun(name) not in known_words and not session.labels.find_loosely(name)
            if is_new and not look and has_noun_of(story, name):
                entity_id = _show_recalled(session, phrase, story)
                session.note(f"the state did not have the {name}, which the reasoner recalled.", entity_id)

    _ask_what_is_revealed(session, prompts, shot, read_revealed)


def _recall_at_covers(session: ReadingSession, shot: str, named_ids: Sequence[str], view_returns: bool) -> None:
    """Asks what the shot reveals, if it lifts, opens or turns over a thing that an earlier prompt named.

    With `view_returns`, the camera moves while something is away, and it is enough that the shot names the thing.
    """
    entities_at_first = session.state.entities
    for cover in _possible_covers(session.state, shot, named_ids)[:MAX_COVERS]:
        if view_returns:
            _recall_under(session, shot, cover)
            return
        action = ask_how_uncovered(session, shot, cover)
        if action:
            _recall_under(session, shot, cover)
            if action == TURNED_OVER and session.state.entities == entities_at_first:
                _recall_mark(session, cover)
            return


def _possible_covers(state: State, shot: str, named_ids: Sequence[str]) -> list[Entity]:
    """Returns the visible objects that both this shot and an earlier one mention, in this shot's order."""
    covers = []
    for entity_id in named_ids:
        entity = state.entity(entity_id)
        # A container has held things before, so the state knows if it is empty now.
        if entity.type == "object" and entity.visible and is_mentioned(entity, shot) and _prompts_about(state, entity):
            covers.append(entity)
    shot_words = singular_words(shot)
    return sorted(covers, key=lambda cover: shot_words.index(head_noun(cover.name)))


def _recall_under(session: ReadingSession, shot: str, cover: Entity) -> None:
    """Asks what the cover hid, and shows whatever of the answer the earlier prompts bear out."""
    people = people_in_view(session.state)
    prompts = _choose_prompts(session.state, _prompts_about(session.state, cover))
    story = " ".join(prompts)

    def read_revealed(names: str) -> None:
        phrases = [phrase for phrase in _revealed_phrases(names) if not _is_about_any(people, phrase)]
        if not phrases:
            return  # It reveals nothing, or only retells what someone does in plain view.
        credible = [phrase for phrase in phrases if _is_credible(session, phrase, story)]
        if not credible:
            raise InputError("No earlier prompt tells of it being there.")
        for phrase in credible:
            _show_recalled(session, phrase, story)
        recalled = shortened(join_with_and(credible))
        note = f"the state knew of nothing that the {cover.name} hid. The reasoner recalled {recalled}."
        session.note(note, cover.id)

    _ask_what_is_revealed(session, prompts, shot, read_revealed)


def _recall_mark(session: ReadingSession, cover: Entity) -> None:
    """Asks what is on the side that was turned away, and adds that as a mark if it shows anything new."""
    story = " ".join(_prompts_about(session.state, cover))
    details = _ask_details(session, f"mark on the {cover.name}", story)
    pictures = [detail.text for detail in details if detail.is_picture]
    if not pictures or any(is_mentioned(entity, pictures[0]) for entity in session.state.entities):
        return
    mark_id = unused_id(session.state, "mark")
    appearance = _as_appearance(details)
    session.apply(Add(entity=mark_id, name="mark", type="object", appearance=appearance, relation="on", host=cover.id))
    session.note(f"the state had no mark on the {cover.name}, which the reasoner recalled.", mark_id, cover.id)


def _prompts_about(state: State, entity: Entity) -> list[str]:
    prompts = [prompt for prompt in state.prompts if is_mentioned(entity, prompt)]
    return prompts[-MAX_EARLIER_PROMPTS:]


def _choose_prompts(state: State, preferred: Sequence[str]) -> list[str]:
    """Returns the last of the preferred prompts and, if there is room, the latest others, all in story order."""
    older = [prompt for prompt in preferred if prompt not in state.prompts]
    in_order = list(dict.fromkeys([*older, *state.prompts]))
    chosen = [prompt for prompt in in_order if prompt in preferred][-MAX_EARLIER_PROMPTS:]
    room = MAX_EARLIER_PROMPTS - len(chosen)
    chosen += [prompt for prompt in reversed(in_order) if prompt not in chosen][:room]
    return [prompt for prompt in in_order if prompt in chosen]


def _ask_what_is_revealed(
    session: ReadingSession, earlier_prompts: Sequence[str], shot: str, reader: Callable[[str], None]
) -> None:
    lines = [f"Shot {number}: {prompt}" for number, prompt in enumerate([*earlier_prompts, shot], 1)]
    lines.append("What does the last shot reveal?")
    session.ask("recalling", "\n".join(lines), rf"It reveals {CLAUSE}\.", {_REVEALS: reader})


def _revealed_phrases(names: str) -> list[str]:
    """Returns one phrase for each thing. A denial, or an answer that begins with 'that', names nothing to paint."""
    if names.lower().startswith(("that ", "nothing")):
        return []
    return [_RELATIVE_CLAUSE.sub("", phrase) for phrase in split_things(names) if not _DENIAL.search(phrase)]


def _parse_phrase(phrase: str) -> _Recalled:
    thing, place = _split_once(_BEFORE_PLACE, phrase)
    name, look = _split_once(_BEFORE_LOOK, thing)
    name = name_of(_PRONOUN.sub("", name))
    return _Recalled(name, look[:MAX_LOOK_LENGTH], place[:MAX_LOOK_LENGTH])


def _split_once(separator: re.Pattern[str], text: str) -> tuple[str, str]:
    match = separator.search(text)
    if match is None:
        return text, ""
    return text[: match.start()], text[match.end() :]


def _is_about_any(people: Sequence[Entity], phrase: str) -> bool:
    """Returns whether the phrase mentions one of the people themselves, and not only a thing of theirs."""
    without_owners = POSSESSIVE.sub("", phrase)
    return any(is_mentioned(person, without_owners) for person in people)


def _is_credible(session: ReadingSession, phrase: str, story: str) -> bool:
    """Returns whether the thing's name shares a word with the story, and it is not hidden somewhere else."""
    name = _parse_phrase(phrase).name
    main_name, _, _ = name.partition(" with ")
    shared_words = set(singular_words(main_name)) & set(singular_words(story))
    is_elsewhere = any(concealing_host(session.state, entity.id) for entity in session.labels.find_all(name))
    return bool(shared_words - _FILLER_WORDS) and not is_elsewhere


def _show_recalled(session: ReadingSession, phrase: str, story: str) -> str:
    """Brings the thing that a phrase names into view, with the look and place that it gives. Returns the thing's id."""
    name, look, place = _parse_phrase(phrase)
    known = session.labels.find_all(name)
    if known:
        entity = known[0]
    else:
        count = count_of(phrase)
        counted_name = f"{count} {name}" if count else name
        entity = add_thing(session, counted_name, story)
    session.apply(Show(entity=entity.id))
    if place:
        session.apply(Alter(entity=entity.id, location=place))

    words = name_words(name)
    if look:
        session.apply(Alter(entity=entity.id, condition=look))
    elif not known:
        details = _ask_details(session, entity.name, story)
        session.apply(Alter(entity=entity.id, appearance=_as_appearance(details)))
    elif "empty" in words:
        session.apply(Alter(entity=entity.id, condition="empty"))
    elif len(known) == 1 and "with" not in words and not has_all_words(entity.name, name):
        session.apply(Alter(entity=entity.id, name=name))
    return entity.id


def _ask_details(session: ReadingSession, name: str, story: str) -> list[_Detail]:
    """Asks a recalled thing's colour and what it shows. It has no reference picture, so words must give its look."""
    details: list[_Detail] = []

    def read_detail(heading: str, value: str) -> None:
        if value.lower() in ("unknown", "nothing") or has_all_words(name, value):
            return
        if heading.lower() == "colour":
            details.append(_Detail(value, is_picture=False))
        else:
            details.append(_Detail(f"showing the {name_of(value)}", is_picture=True))

    value_form = quoted_name_form(story)
    form = rf"Colour: (unknown|{value_form})\nShows: (nothing|{value_form})"
    session.ask("details", f"{story}\nDescribe the {name}.", form, {_DETAIL: read_detail})
    return details[:_MAX_DETAILS]


def _as_appearance(details: Sequence[_Detail]) -> str:
    return ", ".join(detail.text for detail in details)
