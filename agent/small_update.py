"""State Update for small VLMs: code reads the plain actions, and the model is asked yes or no about the rest."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from ..backends.protocols import View, p_yes
from ..errors import InputError
from ..state.apply import apply_changes
from ..state.changes import Alter, Change, Close, Consume, Hide, Mix, Move, Open, Show, Swap, Take
from ..state.state import ENCLOSING, Entity, Placement, State, new_id
from .english import COLOURS, hides_things, mentions, number, words

SURE = 0.8
"""Below this, a small model's yes is not enough to overturn or add a fact."""

_CONDITIONS = {
    r"breaks?|broke|smash(es|ed)|snap(s|ped)": "broken",
    r"burn(s|ed|t)": "burnt",
    r"tears|tore|rip(s|ped)": "torn",
    r"melt(s|ed)": "melted",
    r"soak(s|ed)|drench(es|ed)": "wet",
    r"fold(s|ed)": "folded",
    r"toast(s|ed)": "toasted",
}
_LOOKS = {"wet", "dirty", "muddy", "dusty", "rusty", "clean", "dry", "broken", "soaked", "scratched", "dented"}
_VERBS = {
    "open": r"open(s|ed|ing)?|unlock\w*|unwrap\w*|unzip\w*|uncover\w*|unearth\w*",
    "close": r"clos(es?|ed|ing)|shut\w*",
    "look": r"look\w*|pe[ae]k\w*|peer\w*|show\w*|reveal\w*|reach\w*|digs?|dug|search\w*|rummag\w+|check\w*",
    "tip": r"lift\w*|rais\w+|tilt\w*|tips?|pull\w*|pour\w*|empt(y|ies|ied)|pops?|tak\w+|took|remov\w+|mov\w+|upend\w*",
    "stow": r"hid(es?|den)?|locks?|locked|tuck\w*|slip\w*|bur(y|ies|ied)|stash\w*|stuff\w*|stores?|stows?|conceal\w*",
    "cover": r"covers|covered|wraps|wrapped",
    "put": r"put\w*|plac\w+|drop\w*|pour\w*|slid\w*|roll\w*|fall\w*|goes|walk\w*|carr\w+|throw\w*",
    "take": r"tak\w+|took|remov\w+|pull\w*|pick\w*|lift\w*|grab\w*",
    "swap": r"swap\w*|switch\w*|exchang\w+",
    "mix": r"mix(es|ed)?|stir(s|red)?",
    "consume": r"eat\w*|ate|swallow\w*",
    "leave": r"leaves|exits?|disappears?|vanishes",
    "spoil": "|".join(_CONDITIONS),
    "paint": r"paint(s|ed)|dye[sd]|turns|turned|becomes?|gets",
    "return": r"returns?|reappears?|enters?|emerges?",
}
_DENIAL = r"not|never|without|\w+n't|stays?|remains?|keeps?"
_PLACES: dict[str, Placement] = {
    **dict.fromkeys(("in", "into", "inside"), "inside"),
    **dict.fromkeys(("under", "underneath", "beneath"), "under"),
    **dict.fromkeys(("on", "onto"), "on"),
    "behind": "behind",
}
_PREPOSITIONS = (*_PLACES, "at", "to", "toward", "towards", "next", "near", "beside", "by", "from", "with", "past")


def camera_moves(action: str) -> bool:
    return bool(re.search(r"\bcamera (\w+ly )?(pan|zoom|move|track|orbit|doll|pull|push|follow|turn)", action.lower()))


@dataclass(frozen=True)
class _Act:
    """One verb, with what it acts on and where."""

    verbs: set[str]
    things: list[tuple[Entity, int | None]]
    """Each with how many are meant, if that is fewer than all."""
    relation: Placement | None
    host: Entity | None
    tool: Entity | None
    """What it is done with."""
    rest: list[str]
    """The words from the verb on."""


def read_action(state: State, action: str) -> list[Change]:
    """The changes that an English sentence plainly states about known entities."""
    changes: list[Change] = []
    recent: list[str] = []
    for clause in re.split(r"[.,;:!?]|\b(?:then|while)\b", action.lower()):
        tokens = words(clause)
        verbs = _verbs_in(tokens)
        for at, end in pairwise([*verbs, len(tokens)]):
            act = _act(state, tokens[:end], at, verbs[at], recent)
            recent = [entity.id for entity, _ in act.things] + ([act.host.id] if act.host else []) + recent
            if any(re.fullmatch(_DENIAL, word) for word in tokens[max(0, at - 3) : at]):
                continue
            for change in _changes(state, act):
                with suppress(InputError):  # A reading that cannot be true is a misreading.
                    state = apply_changes(state, [change], "inferred")
                    changes.append(change)
    return changes


def _verbs_in(tokens: list[str]) -> dict[int, set[str]]:
    found = {}
    for at, word in enumerate(tokens):
        # In "the open box" and "close to the box", nothing is opened or closed.
        if (at and tokens[at - 1] in ("a", "an", "the", "her", "his", "their")) or tokens[at : at + 2] == [
            "close",
            "to",
        ]:
            continue
        if verbs := {verb for verb, pattern in _VERBS.items() if re.fullmatch(pattern, word)}:
            found[at] = verbs
    return found


def _act(state: State, tokens: list[str], verb: int, verbs: set[str], recent: list[str]) -> _Act:
    """It acts on what follows it up to a preposition, or if nothing does, on what comes just before it."""
    existing = [entity for entity in state.entities if entity.visibility != "gone"]
    named = mentions(tokens, existing)
    covers = [entity for entity in existing if entity.closure or _conceals(state, entity)]
    for at, word in enumerate(tokens):
        meant = [state.entity(key) for key in recent if word == "it"] + (covers if word == "lid" else [])
        named += [(at, entity) for entity in meant if entity.type != "person" and (at, entity) not in named][:1]
    named.sort(key=lambda found: found[0])
    stop = next((at for at in range(verb, len(tokens)) if tokens[at] in _PREPOSITIONS), len(tokens))
    things = [(at, entity) for at, entity in named if verb < at < (len(tokens) if "swap" in verbs else stop)]
    if not things and (earlier := [at for at, _ in named if at < verb]):
        things = [(at, entity) for at, entity in named if at == earlier[-1]]
    relation = _PLACES.get("".join(tokens[stop : stop + 1]))
    host = next((entity for at, entity in named if at > stop and relation), None)
    tool = next((entity for at, entity in named if at > stop and tokens[stop] in ("with", "in")), None)
    return _Act(
        verbs, [(entity, _amount(tokens, at, entity)) for at, entity in things], relation, host, tool, tokens[verb:]
    )


def _conceals(state: State, host: Entity) -> bool:
    return any(r.predicate in ENCLOSING and not state.entity(r.subject).visible for r in state.contents(host.id))


def _amount(tokens: list[str], at: int, entity: Entity) -> int | None:
    counts = [number(word) or int(word in ("a", "an")) for word in tokens[max(0, at - 3) : at]]
    return next((count for count in reversed(counts) if 0 < count < entity.count), None)


def _changes(state: State, act: _Act) -> Iterator[Change]:
    things = [entity for entity, _ in act.things]
    hosts = [entity for entity in things if _conceals(state, entity) or entity.closure or hides_things(entity.name)]
    full = [entity for entity in things if _conceals(state, entity)]
    enclosed = [thing for thing in act.things if (p := state.placement(thing[0].id)) and p.predicate in ENCLOSING]
    if "cover" in act.verbs and act.tool:
        yield from (_move(state, *thing, "under", act.tool) for thing in act.things)
    elif "tip" in act.verbs and full and not act.host:
        yield from (Open(entity=host.id) for host in full)
    elif act.verbs & {"put", "stow"} and act.host:
        yield from (_move(state, *thing, act.relation, act.host) for thing in act.things)
    elif "take" in act.verbs:
        yield from (_move(state, *thing, None, None) for thing in enclosed)
    elif "look" in act.verbs and full and act.rest[0].startswith(("search", "check")):
        yield from (Open(entity=host.id) for host in full)
    elif "look" in act.verbs and act.host and act.relation in ENCLOSING and _conceals(state, act.host):
        yield Open(entity=act.host.id)
    elif "swap" in act.verbs and len(things) == 2:
        yield Swap(entity=things[0].id, other=things[1].id)
    elif act.verbs & {"open", "close"}:
        yield from (Open(entity=host.id) if "open" in act.verbs else Close(entity=host.id) for host in hosts)
    elif "mix" in act.verbs:
        yield from _mixtures(state)
    elif "consume" in act.verbs:
        yield from (Consume(entity=thing.id, count=count) for thing, count in act.things if thing.type != "person")
    elif "leave" in act.verbs:
        yield from (Hide(entity=thing.id) for thing in things if thing.type in ("person", "animal"))
    elif "spoil" in act.verbs:
        condition = next(result for verb, result in _CONDITIONS.items() if re.fullmatch(verb, act.rest[0]))
        yield from (Alter(entity=thing.id, condition=condition) for thing in things if thing.type != "person")
    elif "paint" in act.verbs and act.rest[-1] in COLOURS | _LOOKS:
        change = {"appearance" if act.rest[-1] in COLOURS else "condition": act.rest[-1]}
        yield from (Alter.model_validate({"entity": thing.id, **change}) for thing in things)
    elif "return" in act.verbs:
        away = [entity for entity in state.entities if entity.visibility == "hidden" and not state.placement(entity.id)]
        yield from (Show(entity=thing.id) for thing in things or (away if len(away) == 1 else ()) if not thing.visible)


def _move(state: State, thing: Entity, count: int | None, relation: Placement | None, host: Entity | None) -> Change:
    visible = relation not in ENCLOSING or bool(host and host.transparent)
    key = host.id if host else None
    if count is None:
        return Move(entity=thing.id, relation=relation, host=key, visible=visible)
    part = new_id(thing.id, [entity.id for entity in state.entities])
    return Take(entity=thing.id, part=part, count=count, relation=relation, host=key, visible=visible)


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
