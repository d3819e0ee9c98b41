"""State Update for small VLMs: code reads the plain actions, and the model is asked yes or no about the rest."""

import re
from collections.abc import Iterator

from ..backends.protocols import View, p_yes
from ..errors import InputError
from ..state.apply import apply_changes
from ..state.changes import Change, Close, Consume, Hide, Mix, Move, Open, Show, Swap, Take
from ..state.state import ENCLOSING, Entity, Placement, State, new_id
from .english import hides_things, mentions, number, words

SURE = 0.8
"""Below this, a small model's yes is not enough to overturn or add a fact."""

_VERBS = {
    "deny": r"not|never|without|\w+n't|stays?|remains?|keeps?",
    "open": r"open(s|ed|ing)?|unlock\w*|unwrap\w*|unzip\w*|uncover\w*",
    "expose": r"lift\w*|rais\w+|tilt\w*|tips?|pull\w*|reveal\w*|show\w*|look\w*|pe[ae]k\w*|pour\w*|empt\w+|pops?",
    "close": r"clos(es?|ed|ing)|shut\w*",
    "put": r"put\w*|plac\w+|drop\w*|hid\w*|pour\w*|slid\w*|roll\w*|fall\w*|go|goes|walk\w*|carr\w+|throw\w*|toss\w*",
    "take": r"tak\w+|took|remov\w+|pull\w*|pick\w*|lift\w*|grab\w*",
    "swap": r"swap\w*|switch\w*|exchang\w+",
    "mix": r"mix(es|ed)?|stir(s|red)?",
    "consume": r"eat\w*|ate|swallow\w*",
    "leave": r"leaves|exits?|disappears?|vanishes",
    "return": r"returns?|reappears?|enters?|emerges?|back",
}
_PLACES: dict[str, Placement] = {
    **dict.fromkeys(("in", "into", "inside"), "inside"),
    **dict.fromkeys(("under", "underneath", "beneath"), "under"),
    **dict.fromkeys(("on", "onto"), "on"),
    "behind": "behind",
}
_ARTICLES = ("a", "an", "the", "is")


def camera_moves(action: str) -> bool:
    return bool(re.search(r"\bcamera (\w+ly )?(pan|zoom|move|track|orbit|doll|pull|push|follow|turn)", action.lower()))


def read_action(state: State, action: str) -> list[Change]:
    """The changes that an English sentence plainly states about known entities."""
    changes: list[Change] = []
    topic: Entity | None = None
    for clause in re.split(r"[.,;:!?]|\b(?:then|while|and(?= \w+[^s]s\b))\b", action.lower()):
        tokens = words(clause)
        named = mentions(tokens, (entity for entity in state.entities if entity.visibility != "gone"))
        if topic and "it" in tokens and all(entity.id != topic.id for _, entity in named):
            named = sorted([*named, (tokens.index("it"), state.entity(topic.id))], key=lambda found: found[0])
        for change in _read_clause(state, tokens, named):
            try:
                state = apply_changes(state, [change], "inferred")
            except InputError:
                continue  # A reading that cannot be true is a misreading.
            changes.append(change)
        topic = named[-1][1] if named else topic
    return changes


def _conceals(state: State, host: Entity) -> bool:
    return any(r.predicate in ENCLOSING and not state.entity(r.subject).visible for r in state.contents(host.id))


def _read_clause(state: State, tokens: list[str], named: list[tuple[int, Entity]]) -> Iterator[Change]:
    # After an article, "open" and "closed" describe a thing and do nothing to it.
    acting = [word for before, word in zip(["", *tokens], tokens, strict=False) if before not in _ARTICLES[:3]]
    verbs = {verb for verb, pattern in _VERBS.items() if any(re.fullmatch(pattern, word) for word in acting)}
    things = [(at, entity) for at, entity in named if entity.type != "person"]
    hosts = [entity for _, entity in things if _conceals(state, entity) or entity.closure or hides_things(entity.name)]
    if not hosts and "lid" in tokens:
        hosts = [entity for entity in state.entities if entity.closure or _conceals(state, entity)][:1]
    if "deny" in verbs:
        return
    if moves := list(_moves(state, tokens, named, verbs)):
        yield from moves
    elif "swap" in verbs and len(things) == 2:
        yield Swap(entity=things[0][1].id, other=things[1][1].id)
    elif "open" in verbs:
        yield from (Open(entity=host.id) for host in hosts)
    elif "close" in verbs:
        yield from (Close(entity=host.id) for host in hosts)
    elif "expose" in verbs and (full := [host for host in hosts if _conceals(state, host)]):
        yield from (Open(entity=host.id) for host in full)
    elif "mix" in verbs:
        yield from _mixtures(state)
    elif "consume" in verbs and things:
        yield Consume(entity=things[0][1].id, count=_amount(tokens, *things[0]))
    elif "leave" in verbs and len(named) == 1:
        yield Hide(entity=named[0][1].id)
    elif "return" in verbs and named and not named[0][1].visible:
        yield Show(entity=named[0][1].id)


def _amount(tokens: list[str], at: int, entity: Entity) -> int | None:
    """How many are meant, if it is fewer than all."""
    counts = [number(word) or int(word in ("a", "an")) for word in tokens[max(0, at - 3) : at]]
    return next((count for count in reversed(counts) if 0 < count < entity.count), None)


def _moves(state: State, tokens: list[str], named: list[tuple[int, Entity]], verbs: set[str]) -> Iterator[Change]:
    place = next((index for index, word in enumerate(tokens) if word in _PLACES), None)
    relation, host = None, None
    if "put" in verbs and place is not None:
        movers = [found for found in named if found[0] < place][-1:]
        relation, host = _PLACES[tokens[place]], next((entity for at, entity in named if at > place), None)
        if host is None or any(_conceals(state, mover) and "pours" in tokens for _, mover in movers):
            return
    elif "take" in verbs:
        movers = [(at, e) for at, e in named if (p := state.placement(e.id)) and p.predicate in ENCLOSING][:1]
    else:
        return
    for at, mover in movers:
        visible = relation not in ENCLOSING or bool(host and host.transparent)
        where = {"entity": mover.id, "relation": relation, "host": host and host.id, "visible": visible}
        if count := _amount(tokens, at, mover):
            part = new_id(mover.id, [entity.id for entity in state.entities])
            yield Take.model_validate({**where, "part": part, "count": count})
        else:
            yield Move.model_validate(where)


def _mixtures(state: State) -> Iterator[Change]:
    for host in state.entities:
        held = [state.entity(r.subject) for r in state.contents(host.id) if r.predicate == "inside"]
        parts = [entity for entity in held if entity.type == "substance"][:6]
        if len(parts) > 1:
            yield Mix(
                parts=tuple(part.id for part in parts),
                entity=new_id("mixture", [entity.id for entity in state.entities]),
                name="mixture",
                appearance=f"a blend of {' and '.join(part.name for part in parts)}"[:200],
            )


def predict_in_small_steps(view: View, state: State, action: str) -> list[Change]:
    changes = read_action(state, action)
    touched = {change.entity for change in changes}
    after = apply_changes(state, changes, "inferred")
    for host in state.entities:
        question = f'Next: "{action}"\nDoes this uncover what the {host.name} hides?'
        untouched = host.id not in touched and _conceals(state, host) and _conceals(after, host)
        if untouched and p_yes(view, question) >= SURE:
            changes.append(Open(entity=host.id))
    return changes
