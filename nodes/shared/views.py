"""Turns states, transitions, verdicts and games into the JSON that the editor draws on a node.

Each view has a "kind", and a module in `web/` registers the function that draws each kind.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...harness.formatting import values_for_player
from ...harness.game import Play
from ...media.images import Picture, data_url, shrink
from ...state.checklist import YES_NO, Answer, Verdict
from ...state.corrections import correctable_facts
from ...state.display import display_value
from ...state.state import PLACEMENTS, Entity, State
from ...state.transition import Transition
from ...state.words import as_sentence, describe_look, describe_place, placement_words
from . import folders

View = dict[str, Any]

MAX_CARDS = 40
"""How many of a state's entities are drawn."""
_THUMBNAIL_SIDE = 112
_VERDICT_TITLES = {"pass": "Passed", "fail": "Failed", "unscored": "Unscored"}


def node_ui(text: str, *views: View, report: Path | None = None) -> dict[str, Any]:
    """Returns the `ui` of a node's output: a result as plain text, any views of it, and a link to any report."""
    ui: dict[str, Any] = {"text": [text], "worldstate": list(views)}
    if report:
        name = folders.display_name(report)
        ui["text"] = [f"{text}\nReport: {name}"]
        ui["worldstate_report"] = [name]
    return ui


def state_view(current: State, compared_with: State | None = None) -> View:
    """Returns the view of a state: a card for each entity, and lines for the other facts.

    What differs from `compared_with` is marked. If not all cards fit, changed and then visible entities are kept.
    """
    changed_ids = set() if compared_with is None else _changed_entity_ids(current, compared_with)
    by_priority = sorted(current.entities, key=lambda entity: (entity.id not in changed_ids, not entity.visible))
    kept_ids = {entity.id for entity in by_priority[:MAX_CARDS]}
    entities = [entity for entity in current.entities if entity.id in kept_ids]

    cards = [_card(current, entity, changed=entity.id in changed_ids) for entity in entities]
    frame_hashes = {card["frame"] for card in cards if card["frame"]}
    return {
        "kind": "state",
        "entities": cards,
        "placements": placement_words(),
        "lines": _fact_lines(current, compared_with),
        "thumbnails": {frame_hash: _thumbnail(frame_hash) for frame_hash in frame_hashes},
    }


def _changed_entity_ids(current: State, other: State) -> set[str]:
    changed_ids = set()
    for entity in current.entities:
        counterpart = other.get(entity.id)
        if counterpart is None or _comparable_facts(current, entity) != _comparable_facts(other, counterpart):
            changed_ids.add(entity.id)
    return changed_ids


def _comparable_facts(owner: State, entity: Entity) -> tuple[object, ...]:
    return describe_look(entity), entity.count, entity.visibility, describe_place(owner, entity)


def _card(owner: State, entity: Entity, changed: bool) -> dict[str, Any]:
    name = entity.name
    if entity.count > 1:
        name += f" \N{MULTIPLICATION SIGN}{entity.count}"
    facts = [fact for fact in (describe_look(entity), entity.location) if fact]
    return {
        **correctable_facts(owner, entity),
        "name": name,
        "facts": "; ".join(facts),
        "changed": changed,
        "frame": entity.references[0].frame if entity.references else None,
    }


def _fact_lines(current: State, other: State | None) -> list[str]:
    """Returns what the cards do not show. Ledger values and notes that `other` has too are left out."""
    lines = []
    for relation in current.relations:
        if relation.predicate not in PLACEMENTS:
            lines.append(" \N{RIGHTWARDS ARROW} ".join([relation.subject, relation.predicate, relation.object]))
    for path, value in current.ledger.items():
        if other is None or other.ledger.get(path) != value:
            lines.append(f"{path} = {display_value(value)}")
    if len(current.entities) > MAX_CARDS:
        lines.append(f"and {len(current.entities) - MAX_CARDS} more")
    for note in current.notes:
        if other is None or note not in other.notes:
            lines.append(note)
    return lines


def _thumbnail(frame_hash: str) -> str:
    """Returns a small copy of a cached frame, as a data URL."""
    return data_url(shrink(folders.cache().get(frame_hash), _THUMBNAIL_SIDE), "jpeg")


def picture_view(title: str, picture: Picture) -> View:
    """Returns the view of a picture such as a plot, at its full size and without loss."""
    return {"kind": "picture", "title": title, "url": data_url(picture, "png")}


def transition_view(change: Transition) -> View:
    """Returns the view of a transition: the states before and after it, each with the differences marked."""
    return {
        "kind": "transition",
        "before": state_view(change.before, compared_with=change.after),
        "after": state_view(change.after, compared_with=change.before),
    }


def verdict_view(result: Verdict | None, flags: Sequence[str] = ()) -> View:
    """Returns the view of a verdict, with a row for each answer. None stands for a clip that was not judged.

    `flags` are sentences on what else went wrong. A reason that left every question unscored is given once.
    """
    if result is None:
        return {"kind": "verdict", "title": "Not judged", "notes": list(flags), "answers": []}
    title = _VERDICT_TITLES[result.status]
    if result.draft:
        title += " (draft)"

    notes = list(flags)
    rows = [_answer_row(answer) for answer in result.answers]
    reasons = {answer.reason for answer in result.answers}
    if not rows:
        notes.append("There was no question to ask.")
    elif result.status == "unscored" and len(reasons) == 1:
        notes.append(as_sentence(reasons.pop()))
        rows = [{**row, "detail": ""} for row in rows]
    return {"kind": "verdict", "title": title, "notes": notes, "answers": rows}


def _answer_row(answer: Answer) -> dict[str, Any]:
    question = answer.question
    row = {"status": answer.status, "question": question.text, "probability": answer.probability}
    if answer.status == "unscored":
        detail = as_sentence(f"unscored: {answer.reason or 'the judge gave no answer'}")
        return {**row, "question": question.title, "answer": "", "detail": detail, "reason": answer.reason}

    detail = "As expected." if answer.status == "pass" else as_sentence(f"expected: {question.expected}")
    if answer.probability is not None:
        expected = question.expected if question.expected in YES_NO else "that"
        detail += f" The judge put {answer.probability:.0%} on {expected}."
    return {**row, "answer": as_sentence(answer.answer or ""), "detail": detail, "reason": answer.reason}


def ledger_view(play: Play) -> View:
    """Returns the view of a game: the values that the player may know, and the actions that are open to them."""
    return {
        "kind": "ledger",
        "title": _game_title(play),
        "values": values_for_player(play),
        "actions": [] if play.ending else play.legal,
    }


def _game_title(play: Play) -> str:
    if play.ending:
        return f"The end: {play.ending}"
    turns = play.game.turns
    if not turns:
        return "A new game"
    return f"Turn {len(turns)}: {turns[-1].story}"


def bundle_view(bundle: str) -> View:
    """Returns the view of an exported state, which is a button that embeds it in the workflow."""
    return {"kind": "bundle", "bundle": bundle}
