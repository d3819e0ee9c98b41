"""The whole panel: a card for each shot, the shelf of cast and places, and the continuity strip."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...errors import InputError
from ..editing.facts import shot_facts
from ..editing.project import Project
from .card import shot_card, while_painting
from .continuity import StoryFacts, continuity_rows
from .shelf import shelf_items


def board_view(project: Project, new_keyframes: Mapping[int, Sequence[str]] | None = None) -> dict[str, Any]:
    """Returns all that the panel shows when it opens. `new_keyframes` are those of a run under way, by index."""
    board = project.board
    notes = [*project.script.doubts, *_notes_of_the_last_run(project)]
    facts: StoryFacts = {}
    for number in range(1, len(project.identities) + 1):
        try:
            found = shot_facts(project, number)
        except InputError as error:
            notes.append(f"Shot {number}: {error}")
            continue
        if found:
            facts[number] = found

    cards = [shot_card(project, number, facts.get(number)) for number in range(1, len(project.identities) + 1)]
    for index, keyframes in (new_keyframes or {}).items():
        panel = project.panels.get(index)
        if panel is None or tuple(keyframes) != panel.keyframes[: len(keyframes)]:
            cards[index] = while_painting(cards[index], keyframes)
    return {
        "title": project.script.title,
        "shape": [board.width, board.height] if board else None,
        "draft": board is not None and board.draft,
        "can_edit_script": project.script_text is not None,
        "cards": cards,
        "shelf": shelf_items(project, facts),
        "continuity": continuity_rows(project, facts),
        "notes": list(dict.fromkeys(notes)),
    }


def _notes_of_the_last_run(project: Project) -> list[str]:
    """They name shots by the numbers that those had then."""
    if project.board is None:
        return []
    is_renumbered = any(project.saved_index(index + 1) != index for index in project.panels)
    prefix = "Before the shots were renumbered: " if is_renumbered else ""
    return [prefix + note for note in project.board.notes]
