"""Turns states, transitions, verdicts and games into the JSON that the editor draws on a node.

Each view has a "kind", and a module in `web/` registers the function that draws each kind.
"""

from base64 import b64encode
from io import BytesIO
from typing import Any

from ...harness.formatting import values_for_player
from ...harness.game import Play
from ...media.images import shrink
from ...state.checklist import Answer, Verdict
from ...state.state import PLACEMENTS, Entity, State
from ...state.transition import Transition
from ...state.words import describe_look, describe_place
from . import folders

View = dict[str, Any]

MAX_CARDS = 40
"""How many of a state's entities are drawn."""
_THUMBNAIL_SIDE = 112


def node_ui(text: str, *views: View) -> dict[str, Any]:
    """Returns the `ui` of a node's output: a result as plain text, and any views of it."""
    return {"text": [text], "worldstate": list(views)}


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
    card = {
        "id": entity.id,
        "name": name,
        "facts": "; ".join(facts),
        "visibility": entity.visibility,
        "changed": changed,
        "frame": entity.references[0].frame if entity.references else None,
    }
    placement = owner.placement(entity.id)
    if placement:
        card["host"] = placement.object
        card["relation"] = placement.predicate
    return card


def _fact_lines(current: State, other: State | None) -> list[str]:
    """Returns what the cards do not show. Ledger values and notes that `other` has too are left out."""
    lines = []
    for relation in current.relations:
        if relation.predicate not in PLACEMENTS:
            lines.append(" \N{RIGHTWARDS ARROW} ".join([relation.subject, relation.predicate, relation.object]))
    for path, value in current.ledger.items():
        if other is None or other.ledger.get(path) != value:
            lines.append(f"{path} = {value}")
    if len(current.entities) > MAX_CARDS:
        lines.append(f"and {len(current.entities) - MAX_CARDS} more")
    for note in current.notes:
        if other is None or note not in other.notes:
            lines.append(note)
    return lines


def _thumbnail(frame_hash: str) -> str:
    """Returns a small copy of a cached frame, as a data URL."""
    picture = shrink(folders.cache().get(frame_hash), _THUMBNAIL_SIDE)
    jpeg = BytesIO()
    picture.save(jpeg, "JPEG")
    return f"data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}"


def transition_view(change: Transition) -> View:
    """Returns the view of a transition: the states before and after it, each with the differences marked."""
    return {
        "kind": "transition",
        "before": state_view(change.before, compared_with=change.after),
        "after": state_view(change.after, compared_with=change.before),
    }


def verdict_view(result: Verdict | None) -> View:
    """Returns the view of a verdict, with a row for each answer. None stands for a clip that was not judged."""
    if result is None:
        return {"kind": "verdict", "title": "Not judged", "answers": []}
    first_line = result.describe().partition("\n")[0]
    return {"kind": "verdict", "title": first_line, "answers": [_answer_row(answer) for answer in result.answers]}


def _answer_row(answer: Answer) -> dict[str, Any]:
    question = answer.question
    is_yes_or_no = "yes" in question.options
    return {
        "status": answer.status,
        # For a choice among options, the expected option says more than the question does.
        "question": question.title if is_yes_or_no else question.expected,
        "probability": answer.probability,
        "reason": answer.reason,
    }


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
