"""The question for a shot that uncovers a place, about what the state may not know of.

An earlier answer may have missed that a thing was hidden there. So the reasoner reads the earlier prompts again.
"""

import re
from collections.abc import Callable, Sequence

from ...errors import InputError
from ...state.apply import concealer
from ...state.changes import Add, Alter, Show
from ...state.inflection import head_noun
from ...state.state import Entity, State, name_words, new_id
from ...state.words import joined, looks, singular_words
from ..appearance.looks import MAX_LOOK
from ..reading.answer_forms import CLAUSE, quoting
from ..reading.labels import Labels, counted, is_mentioned, listed_things
from ..reading.session import ReadingSession, shortened
from .reveals import uncovering
from .things import add_thing

MAX_COVERS = 2
MAX_EARLIER = 3

_PLACE = re.compile(r" (?=(?:on|in|inside|under|behind) (?:the|an?|his|her) )")
_LOOK = re.compile(r"(?:, which)? (?:is|are) (?:now )?(?:an? )?")
_ASIDE = re.compile(r" that .*")
_DENIAL = re.compile(r"^(no|0)\b|\b(is|are) (gone|missing|not)\b", re.IGNORECASE)
_PRONOUN = re.compile(r"^(?:his|her|their|its) ")


def recall(session: ReadingSession, shot: str, named: Sequence[str], view_returns: bool) -> None:
    """Asks what the shot reveals, if it lifts, opens or turns over a thing that an earlier prompt named.

    With `view_returns`, the camera moves while something is away, and it is enough that the shot names the thing.
    """
    state = session.state
    # A container has held things before, so the state knows if it is empty now.
    covers = [state.entity(key) for key in named if state.entity(key).type == "object"]
    covers = [cover for cover in covers if cover.visible and is_mentioned(cover, shot) and _told_of(session, cover)]
    covers.sort(key=lambda cover: singular_words(shot).index(head_noun(cover.name)))
    for cover in covers[:MAX_COVERS]:
        how = "seen again" if view_returns else uncovering(session, shot, cover)
        if how:
            _recall_under(session, shot, cover)
            if how == "turned over" and session.state.entities == state.entities:
                _recall_mark(session, cover)
            return


def _recall_mark(session: ReadingSession, cover: Entity) -> None:
    """Asks what is on the side that was turned away, and adds that as a mark if it shows anything."""
    story = " ".join(_told_of(session, cover))
    details = _details(session, f"mark on the {cover.name}", story)
    shown = [detail for detail in details if detail.startswith("showing")]
    if shown and not any(is_mentioned(entity, shown[0]) for entity in session.state.entities):
        key = new_id("mark", [entity.id for entity in session.state.entities])
        look = ", ".join(details)
        session.apply(Add(entity=key, name="mark", type="object", appearance=look, relation="on", host=cover.id))
        note = f"Turn {session.state.turn + 1}: the state had no mark on the {cover.name}, which the reasoner recalled."
        session.state = session.state.doubting(note, key, cover.id)


def _recall_under(session: ReadingSession, shot: str, cover: Entity) -> None:
    state = session.state
    earlier = _story(session, _told_of(session, cover))

    def read(revealed: str) -> None:
        present = [entity for entity in state.entities if entity.type == "person" and entity.visible]
        phrases = [each for each in _phrases(revealed) if not any(_is_about(person, each) for person in present)]
        if not phrases:
            return  # It reveals nothing, or only retells what someone does in plain view.
        story = " ".join(earlier)
        believed = [phrase for phrase in phrases if _is_credible(session.state, phrase, story)]
        if not believed:
            raise InputError("No earlier prompt tells of it being there.")
        for phrase in believed:
            _show(session, phrase, story)
        note = f"Turn {state.turn + 1}: the state knew of nothing that the {cover.name} hid."
        session.state = session.state.doubting(f"{note} The reasoner recalled {shortened(joined(believed))}.", cover.id)

    _ask(session, earlier, shot, read)


def recall_forgotten(session: ReadingSession, shot: str, uncovered: Sequence[Entity]) -> None:
    """Asks the same where known things have come into view. Only a thing that the state has never had is taken."""
    earlier = _story(session, [text for entity in uncovered for text in entity.unseen_shots])
    story = " ".join(earlier)

    def read(revealed: str) -> None:
        known = {word for entity in session.state.entities for word in singular_words(f"{entity.name} {looks(entity)}")}
        for phrase in _phrases(revealed):
            name, look, _ = _parts(phrase)
            is_new = head_noun(name) not in known and not Labels(session.state).find_loosely(name)
            if is_new and not look and head_noun(name) in singular_words(story):
                key = _show(session, phrase, story)
                note = f"Turn {session.state.turn + 1}: the state did not have the {name}, which the reasoner recalled."
                session.state = session.state.doubting(note, key)

    if earlier:
        _ask(session, earlier, shot, read)


def _ask(session: ReadingSession, earlier: Sequence[str], shot: str, read: Callable[[str], None]) -> None:
    story = [f"Shot {number}: {text}" for number, text in enumerate([*earlier, shot], 1)]
    question = "\n".join([*story, "What does the last shot reveal?"])
    session.ask("recalling", question, rf"It reveals {CLAUSE}\.", {"It reveals (.+)": read})


def _story(session: ReadingSession, chosen: Sequence[str]) -> list[str]:
    """The last of the chosen prompts, in order. If there is room, those that came just before the shot as well."""
    prompts = list(
        dict.fromkeys([*(text for text in chosen if text not in session.state.prompts), *session.state.prompts])
    )
    kept = [text for text in prompts if text in chosen][-MAX_EARLIER:]
    kept += [text for text in reversed(prompts) if text not in kept][: MAX_EARLIER - len(kept)]
    return [text for text in prompts if text in kept]


def _phrases(revealed: str) -> list[str]:
    """One for each thing. A denial, or an answer that begins with 'that', names nothing to paint."""
    if revealed.lower().startswith(("that ", "nothing")):
        return []
    return [_ASIDE.sub("", phrase) for phrase in listed_things(revealed) if not _DENIAL.search(phrase)]


def _is_credible(state: State, phrase: str, story: str) -> bool:
    """A small model also invents. So the name must share a word with the story, and not be hidden somewhere else."""
    name = _parts(phrase)[0]
    told = set(singular_words(name.partition(" with ")[0])).intersection(singular_words(story))
    is_elsewhere = any(concealer(state, entity.id) for entity in Labels(state).find_all(name))
    return bool(told - {"a", "an", "the", "of", "and"}) and not is_elsewhere


def _parts(phrase: str) -> tuple[str, str, str]:
    """The name, the look and the place in 'her boots are now muddy on the step'."""
    thing, *place = _PLACE.split(phrase, maxsplit=1)
    name, *look = _LOOK.split(thing, maxsplit=1)
    return counted(_PRONOUN.sub("", name))[1], "".join(look)[:MAX_LOOK], "".join(place)[:MAX_LOOK]


def _is_about(person: Entity, phrase: str) -> bool:
    """It is not, if it names only a thing of theirs."""
    return is_mentioned(person, re.sub(r"\w+['\u2019]s ", "", phrase))


def _told_of(session: ReadingSession, cover: Entity) -> list[str]:
    return [prompt for prompt in session.state.prompts if is_mentioned(cover, prompt)][-MAX_EARLIER:]


def _show(session: ReadingSession, phrase: str, story: str) -> str:
    """Brings it into view, and returns its id."""
    name, look, place = _parts(phrase)
    words = name_words(name)
    known = Labels(session.state).find_all(name)
    count = counted(phrase)[0]
    entity = known[0] if known else add_thing(session, f"{count} {name}" if count else name, "object", story)
    session.apply(Show(entity=entity.id))
    if place:
        session.apply(Alter(entity=entity.id, location=place))
    if look:
        session.apply(Alter(entity=entity.id, condition=look))
    elif not known:
        session.apply(Alter(entity=entity.id, appearance=", ".join(_details(session, entity.name, story))))
    elif "empty" in words:
        session.apply(Alter(entity=entity.id, condition="empty"))
    elif len(known) == 1 and "with" not in words and not set(words) <= set(name_words(entity.name)):
        session.apply(Alter(entity=entity.id, name=name))
    return entity.id


def _details(session: ReadingSession, name: str, story: str) -> list[str]:
    """Asks a recalled thing's colour and what it shows. It has no reference picture, so words must give its look."""
    details: list[str] = []

    def read(lead: str, detail: str) -> None:
        if detail.lower() not in ("unknown", "nothing") and not set(name_words(detail)) <= set(name_words(name)):
            details.append(detail if lead.lower() == "colour" else f"showing the {counted(detail)[1]}")

    form = rf"Colour: (unknown|{quoting(story)})\nShows: (nothing|{quoting(story)})"
    session.ask("details", f"{story}\nDescribe the {name}.", form, {"(Colour|Shows): (.{1,90})": read})
    return details[:2]
