"""Values as the front end draws them. `web/views.js` has a view for each kind."""

import io
from base64 import b64encode
from typing import Any

from ...harness.formatting import known_values
from ...harness.game import Play
from ...media.images import shrink
from ...state.checklist import Verdict
from ...state.state import PLACEMENTS, Entity, State
from ...state.transition import Transition
from ...state.words import looks, whereabouts
from . import folders

MAX_CARDS = 40
_THUMBNAIL = 112
View = dict[str, Any]


def shown(text: str, *views: View) -> dict[str, Any]:
    return {"text": [text], "worldstate": list(views)}


def _thumbnail(frame: str) -> str:
    data = io.BytesIO()
    shrink(folders.cache().get(frame), _THUMBNAIL).save(data, "JPEG")
    return f"data:image/jpeg;base64,{b64encode(data.getvalue()).decode()}"


def _facts(state: State, entity: Entity | None) -> object:
    return entity and (looks(entity), entity.count, entity.visibility, whereabouts(state, entity))


def state(now: State, other: State | None = None) -> View:
    """What differs from `other` is marked, and goes first if not all fit."""
    changed = {e.id for e in now.entities if other and _facts(now, e) != _facts(other, other.get(e.id))}
    kept = sorted(now.entities, key=lambda entity: (entity.id not in changed, not entity.visible))[:MAX_CARDS]
    cards = [
        {
            "id": entity.id,
            "name": entity.name + f" \u00d7{entity.count}" * (entity.count > 1),
            "facts": "; ".join(filter(None, [looks(entity), entity.location])),
            "visibility": entity.visibility,
            "changed": entity.id in changed,
            "frame": entity.references[0].frame if entity.references else None,
            **({"host": place.object, "relation": place.predicate} if (place := now.placement(entity.id)) else {}),
        }
        for entity in now.entities
        if entity in kept
    ]
    lines = [
        f"{r.subject} \u2192 {r.predicate} \u2192 {r.object}" for r in now.relations if r.predicate not in PLACEMENTS
    ]
    lines += [f"{path} = {value}" for path, value in now.ledger.items() if not other or other.ledger.get(path) != value]
    lines += [f"and {len(now.entities) - MAX_CARDS} more"] * (len(now.entities) > MAX_CARDS)
    frames = {entity.references[0].frame for entity in kept if entity.references}
    notes = [note for note in now.notes if not other or note not in other.notes]
    return {
        "kind": "state",
        "entities": cards,
        "lines": lines + notes,
        "thumbnails": {f: _thumbnail(f) for f in frames},
    }


def transition(change: Transition) -> View:
    return {
        "kind": "transition",
        "before": state(change.before, change.after),
        "after": state(change.after, change.before),
    }


def verdict(found: Verdict | None) -> View:
    answers = [
        {
            "status": answer.status,
            "question": answer.question.title,
            "probability": answer.probability,
            "reason": answer.reason,
        }
        | ({} if "yes" in answer.question.options else {"question": answer.question.expected})
        for answer in (found.answers if found else ())
    ]
    return {
        "kind": "verdict",
        "title": found.describe().partition("\n")[0] if found else "Not judged",
        "answers": answers,
    }


def ledger(play: Play) -> View:
    """Only what the player may know."""
    turns = play.game.turns
    title = (
        f"The end: {play.ending}" if play.ending else f"Turn {len(turns)}: {turns[-1].story}" if turns else "A new game"
    )
    return {
        "kind": "ledger",
        "title": title,
        "values": known_values(play),
        "actions": [] if play.ending else play.legal,
    }
