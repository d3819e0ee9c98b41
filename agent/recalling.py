"""The question for a shot that uncovers a place of which the state knows nothing.

An earlier answer may have missed that a thing was hidden there. So the reasoner reads the earlier prompts again.
"""

import re
from collections.abc import Sequence

from ..errors import InputError
from ..state.changes import Alter, Show
from ..state.inflection import head_noun, singular_name
from ..state.state import Entity, name_words
from .asking import Notebook
from .forms import CLAUSE, quoting
from .labels import Labels, counted, is_mentioned
from .reveals import uncovers
from .things import add_thing

MAX_COVERS = 2
MAX_EARLIER = 3

_NEXT_THING = re.compile(r",? and (?=(?:the|an?) )")
_PLACE = re.compile(r" (?=(?:on|in|inside|under|behind) (?:the|an?|his|her) )")


def recall(notebook: Notebook, shot: str, named: Sequence[str], view_returns: bool) -> None:
    """Asks what the shot reveals, if it lifts, opens or turns over a thing that an earlier prompt named.

    With `view_returns`, the camera moves while something is away, and it is enough that the shot names the thing.
    """
    state = notebook.state
    # A container has held things before, so the state knows if it is empty now.
    covers = [state.entity(key) for key in named if state.entity(key).type == "object"]
    covers = [cover for cover in covers if cover.visible and is_mentioned(cover, shot) and _told_of(notebook, cover)]
    covers.sort(key=lambda cover: [*map(singular_name, name_words(shot))].index(head_noun(cover.name)))
    cover = next((cover for cover in covers[:MAX_COVERS] if view_returns or uncovers(notebook, shot, cover)), None)
    if cover is None:
        return
    earlier = _told_of(notebook, cover)
    story = [f"Shot {number}: {text}" for number, text in enumerate([*earlier, shot], 1)]

    def read(revealed: str) -> None:
        if revealed.lower().startswith("nothing"):
            return
        present = [entity for entity in state.entities if entity.type == "person" and entity.visible]
        phrases = [each for each in _NEXT_THING.split(revealed) if not any(is_mentioned(p, each) for p in present)]
        if not phrases:
            return  # It only retells what someone does in plain view.
        for phrase in phrases:
            _show(notebook, phrase, " ".join(earlier))
        note = f"Turn {state.turn + 1}: the state knew of nothing that the {cover.name} hid."
        notebook.state = notebook.state.doubting(f"{note} The reasoner recalled {revealed}.", cover.id)

    question = "\n".join([*story, "What does the last shot reveal?"])
    notebook.ask("recalling", question, rf"It reveals {CLAUSE}\.", {"It reveals (.+)": read})


def _told_of(notebook: Notebook, cover: Entity) -> list[str]:
    return [prompt for prompt in notebook.state.prompts if is_mentioned(cover, prompt)][-MAX_EARLIER:]


def _show(notebook: Notebook, phrase: str, story: str) -> None:
    """Only a thing that shares a word with the story is believed, since a small model also invents."""
    thing, *place = _PLACE.split(phrase, maxsplit=1)
    words = name_words(counted(thing)[1])
    if not {singular_name(word) for word in words} & {singular_name(word) for word in name_words(story)}:
        raise InputError("No earlier prompt tells of it.")
    known = Labels(notebook.state).find_all(thing)
    entity = known[0] if known else add_thing(notebook, thing, "object", story)
    notebook.apply(Show(entity=entity.id))
    if place:
        notebook.apply(Alter(entity=entity.id, location=place[0]))
    if not known:
        _ask_details(notebook, entity, story)
    elif "empty" in words:
        notebook.apply(Alter(entity=entity.id, condition="empty"))
    elif not set(words) <= set(name_words(entity.name)):
        notebook.apply(Alter(entity=entity.id, name=counted(thing)[1]))


def _ask_details(notebook: Notebook, entity: Entity, story: str) -> None:
    """It has no reference picture, so words must give its look."""
    details: list[str] = []

    def read(lead: str, detail: str) -> None:
        if detail.lower() not in ("unknown", "nothing") and not set(name_words(detail)) <= set(name_words(entity.name)):
            details.append(detail if lead.lower() == "colour" else f"showing the {counted(detail)[1]}")

    form = rf"Colour: (unknown|{quoting(story)})\nShows: (nothing|{quoting(story)})"
    notebook.ask("details", f"{story}\nDescribe the {entity.name}.", form, {"(Colour|Shows): (.{1,90})": read})
    notebook.apply(Alter(entity=entity.id, appearance=", ".join(details[:2])))
