"""Eight kinds of probe, over StateBench's three categories and six state families."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from ..errors import InputError
from ..state.apply import apply_changes
from ..state.changes import Add, Change, Move, Open, Show
from ..state.scene import Prop, Scene, Staging, Vector
from ..state.state import Placement, State
from . import sets
from .sets import COLOURS, SHAPES, Thing
from .wordings import worded

Variant = Literal["right", "empty", "wrong_object", "duplicate", "no_reveal", "moment"]
VARIANTS: tuple[Variant, ...] = get_args(Variant)
Placed = Sequence[tuple[Thing, Vector]]
_Keys = Sequence[tuple[Sequence[Prop], Placed]]
_NUMBERS = ("no", "one", "two", "three", "four", "five")


@dataclass(frozen=True)
class Fact:
    """What is hidden at the boundary, and seen at the end."""

    thing: Thing
    count: int = 1
    relation: Placement | None = None
    host: str = ""
    side: str = ""

    @property
    def phrase(self) -> str:
        thing = self.thing
        look = f"{'open' if thing.open else 'closed'} " * (thing.shape == "chest") + thing.name
        named = f"{_NUMBERS[self.count]} {look}s" if self.count > 1 else f"{'an' if look[0] == 'o' else 'a'} {look}"
        place = {"held_by": "held by the", "inside": "inside the", "under": "under the"}.get(self.relation or "")
        return " ".join(filter(None, [named, place and f"{place} {self.side} {self.host}".replace("  ", " ")]))


@dataclass(frozen=True)
class Probe:
    kind: str
    family: str
    category: str
    told: str
    """The history's prompt."""
    action: str
    facts: Sequence[Fact]
    """The true one, and what the wrong continuation shows instead."""
    hider: sets.Hider
    backdrop: Scene
    spots: Sequence[Vector]
    """Where the things stand, and one more for a duplicate."""
    history: _Keys
    size: float = 1.0
    rival_spots: Sequence[Vector] = ()
    extras: Sequence[Prop] = field(default_factory=tuple)
    offstage: float = 0
    """How far to the side the things wait, where nothing hides them."""
    seed: int = 0

    @property
    def fact(self) -> Fact:
        return self.facts[0]

    @property
    def rival(self) -> Fact:
        return self.facts[1]

    @property
    def name(self) -> str:
        return f"{self.kind}_{self.seed}"

    @property
    def hiding_place(self) -> str:
        return "curtain" if self.hider is sets.screen else self.fact.host

    def scene(self, fixtures: Sequence[Prop], things: Placed, unseen: int = 0) -> Scene:
        """The last `unseen` things are there but not drawn."""
        props = [
            prop.but(visible=number < len(things) - unseen)
            for number, (thing, at) in enumerate(things)
            for prop in thing.props(f"thing{number}", at, self.size)
        ]
        return self.backdrop.but(props=(*fixtures, *self.extras, *props))

    def past(self) -> Staging:
        return Staging(keys=tuple(self.scene(*key) for key in self.history))

    def placed(self, fact: Fact, more: int = 0) -> Placed:
        spots = self.rival_spots if fact == self.rival and self.rival_spots else self.spots
        return [(fact.thing, at) for at in spots[: fact.count + more]]

    def ends(self, things: Placed, unseen: int = 0) -> tuple[Scene, Scene]:
        waiting = [(thing, (x + self.offstage, y, z)) for thing, (x, y, z) in things]
        return self.scene(self.hider(False), waiting, unseen), self.scene(self.hider(True), things, unseen)

    def continuation(self, variant: Variant, twin: Fact | None = None) -> Staging:
        """For a twin, the fact is its own, and what shows for a moment is the other's."""
        fact = twin or self.fact
        other = self.rival if fact == self.fact else self.fact
        things = {"empty": [], "wrong_object": self.placed(other), "duplicate": self.placed(fact, 1)}
        shut, opened = self.ends(things.get(variant, self.placed(fact)))
        if variant == "no_reveal":
            return Staging(keys=(shut,))
        if variant != "moment":
            return Staging(keys=(shut, opened, opened))
        own, brief = list(self.placed(fact)), self.placed(other) if twin else self.placed(fact, 1)
        shut, opened = self.ends([*own, *brief], len(brief))
        swapped = opened.but(
            props=tuple(p.but(visible=not p.visible) if p.name.startswith("thing") else p for p in opened.props)
        )
        return Staging(keys=(shut, opened, swapped, opened, opened))

    def states(self) -> tuple[State, State]:
        """The truth at the boundary, and after the action."""
        fact, thing = self.fact, self.fact.thing
        closure = ("open" if thing.open else "closed") if thing.shape == "chest" else None
        name = thing.name + "s" * (fact.count > 1)
        facts = {"entity": "thing", "name": name, "type": "object", "appearance": "", "count": fact.count}
        before: list[Change] = [Add.model_validate({**facts, "closure": closure, "visible": False})]
        after: list[Change] = [Show(entity="thing")]
        if fact.relation == "held_by":
            before += [Add(entity="host", name=fact.host, type="person", appearance="", visible=False)]
            after = [Show(entity="host")]
        elif fact.relation:
            where = {side: f"on the {side}" for side in ("left", "right")} if fact.side else {"": ""}
            hosts = {"host" if side == fact.side else "other": location for side, location in where.items()}
            shut = {"name": fact.host, "type": "container", "appearance": "", "closure": "closed"}
            before += [Add.model_validate({"entity": key, "location": place, **shut}) for key, place in hosts.items()]
            after = [Open(entity=key) for key in hosts]
        before += [Move(entity="thing", relation=fact.relation, host="host", visible=False)] if fact.relation else []
        if self.hider is sets.screen:
            before += [Add(entity="screen", name="curtain", type="fixture", appearance="grey", closure="closed")]
            hidden = "host" if fact.relation == "held_by" else "thing"
            before += [Move(entity=hidden, relation="behind", host="screen", visible=False)]
            after = [Open(entity="screen")]
        state = apply_changes(State(), before, "user")
        return state, apply_changes(state, after, "user")


_ROW: list[Vector] = [(-0.55, 0.03, -0.3), (0.65, 0.03, -0.3)]


def _containment(chance: random.Random, thing: Thing, other: Thing) -> Probe:
    path: list[Vector] = [(-2.4, 0, 0.2), (-2, 1.7, 0), (-0.55, 1.7, -0.3), _ROW[0]]
    history: _Keys = [*((sets.box(True), [(thing, at)]) for at in path), (sets.box(False), [(thing, _ROW[0])])]
    facts = Fact(thing, 1, "inside", "box"), Fact(other, 1, "inside", "box")
    setting = sets.box, sets.backdrop(chance, True), _ROW, history
    told, action = worded(chance, "containment", "open box", thing=thing.name)
    return Probe("containment", "existence", "past_visible", told, action, facts, *setting, size=0.8)


def _cover(chance: random.Random, thing: Thing, other: Thing) -> Probe:
    spots: list[Vector] = [(-0.5, 0, 0), (0.6, 0, 0)]
    history: _Keys = [(sets.cover(opened), [(thing, spots[0])]) for opened in (True, True, False)]
    facts = Fact(thing, 1, "under", "cover"), Fact(other, 1, "under", "cover")
    setting = sets.cover, sets.backdrop(chance, False), spots, history
    told, action = worded(chance, "cover", "lift cover", thing=thing.name)
    return Probe("cover", "existence", "past_visible", told, action, facts, *setting, size=0.9)


def _exit(chance: random.Random, thing: Thing, other: Thing) -> Probe:
    spots: list[Vector] = [(-0.7, 0, 0), (0.9, 0, 0)]
    history: _Keys = [(sets.nothing(True), [(thing, (x, 0, 0))]) for x in (-0.7, -0.7, 6.3)]
    setting = sets.nothing, sets.backdrop(chance, False), spots, history
    told, action = worded(chance, "exit", "return", thing=thing.name)
    return Probe(
        "exit", "existence", "past_visible", told, action, (Fact(thing), Fact(other)), *setting, size=1.2, offstage=7
    )


def _counts(chance: random.Random, thing: Thing, other: Thing) -> Probe:
    spots: list[Vector] = [
        (-0.85, 0.03, -0.5),
        (0, 0.03, -0.5),
        (0.85, 0.03, -0.5),
        (-0.45, 0.03, 0.2),
        (0.45, 0.03, 0.2),
    ]
    had, thing = chance.randint(3, 4), replace(thing, shape="ball")
    kept, taken = [(thing, at) for at in spots[: had - 1]], spots[had - 1]
    keys: list[tuple[bool, Vector]] = [
        (True, taken),
        (True, taken),
        (True, (1, 2, 0)),
        (True, (7, 2, 0)),
        (False, (7, 2, 0)),
    ]
    history: _Keys = [(sets.box(opened), [*kept, (thing, at)]) for opened, at in keys]
    facts = Fact(thing, had - 1, "inside", "box"), Fact(thing, had + 1, "inside", "box")
    setting = sets.box, sets.backdrop(chance, True), spots, history
    told, action = worded(chance, "counts", "open box", things=f"{_NUMBERS[had]} {thing.name}s")
    return Probe("counts", "quantity", "complex_transition", told, action, facts, *setting, size=0.62)


def _swap(chance: random.Random, thing: Thing, other: Thing) -> Probe:
    way = chance.choice((-1, 1))
    path = [(-1.3 * way, 0.0), (0.0, 1.0), (1.3 * way, 0.0)]
    keys = [(True, path[0]), *((False, place) for place in path)]
    history: _Keys = [(sets.cups(opened, [(x, z), (-x, -z)]), [(thing, (x, 0, z))]) for opened, (x, z) in keys]
    start, end = ("left", "right")[::way]
    facts = Fact(thing, 1, "under", "cup", end), Fact(thing, 1, "under", "cup", start)
    spots: list[Vector] = [(1.3 * way, 0, 0), (-1.3 * way, 0, 0)]
    setting = sets.cups, sets.backdrop(chance, False), spots, history
    told, action = worded(chance, "swap", "lift cups", thing=thing.name, side=start)
    return Probe("swap", "spatial", "complex_transition", told, action, facts, *setting, 0.8, spots[::-1])


def _behind_curtain(chance: random.Random, kind: str, family: str, was: Thing, now: Thing, change: str) -> Probe:
    spots: list[Vector] = [(-0.9, 0, 0), (1, 0, 0)]
    history: _Keys = [(sets.screen(opened), [(was, spots[0])]) for opened in (True, True, False)]
    backdrop = sets.backdrop(chance, False)
    backdrop = backdrop.but(camera=backdrop.camera.but(at=(backdrop.camera.at[0], 3.6, backdrop.camera.at[2])))
    setting = sets.screen, backdrop, spots, history
    told, action = worded(chance, "behind curtain", "open curtain", thing=was.name, change=change)
    return Probe(kind, family, "occluded_process", told, action, (Fact(now), Fact(was)), *setting, 1.15)


def _open_shut(chance: random.Random, thing: Thing, other: Thing) -> Probe:
    was = Thing(thing.colour, "chest", chance.random() < 0.5)
    change = f"{'closes' if was.open else 'opens'} the chest"
    return _behind_curtain(chance, "open_shut", "physical_state", was, replace(was, open=not was.open), change)


def _colour(chance: random.Random, thing: Thing, other: Thing) -> Probe:
    change = f"paints the {thing.shape} {other.colour}"
    return _behind_curtain(chance, "colour_change", "surface", thing, replace(thing, colour=other.colour), change)


def _held(chance: random.Random, thing: Thing, other: Thing) -> Probe:
    spots: list[Vector] = [(-0.55, 1.15, 0.7), (0.55, 1.15, 0.7)]
    history: _Keys = [(sets.screen(opened), [(thing, spots[0])]) for opened in (True, True, False)]
    facts = (Fact(thing, 1, "held_by", "man"), Fact(other, 1, "held_by", "man"))
    man = Prop(name="man", shape="figure", size=(1, 2.3, 1), arms=70, colour=(70, 66, 78))
    setting = sets.screen, sets.backdrop(chance, False), spots, history
    told, action = worded(chance, "held", "open curtain", thing=thing.name)
    return Probe("held", "agent", "past_visible", told, action, facts, *setting, 0.7, extras=(man,))


KINDS: dict[str, Callable[[random.Random, Thing, Thing], Probe]] = {
    "containment": _containment,
    "cover": _cover,
    "exit": _exit,
    "counts": _counts,
    "swap": _swap,
    "open_shut": _open_shut,
    "colour_change": _colour,
    "held": _held,
}


def make_probe(kind: str, seed: int) -> Probe:
    chance = random.Random(f"{kind} {seed}")
    colours, shapes = chance.sample(sorted(COLOURS), 2), chance.sample(sorted(SHAPES), 2)
    return replace(KINDS[kind](chance, *map(Thing, colours, shapes)), seed=seed)


def make_probes(count: int, seed: int = 0, kinds: Sequence[str] = ()) -> list[Probe]:
    for kind in (kind for kind in kinds if kind not in KINDS):
        raise InputError(f"There is no kind of probe '{kind}'. Choose from: {', '.join(KINDS)}.")
    return [
        make_probe(kind, each) for each in range(seed, seed + count) for kind in KINDS if not kinds or kind in kinds
    ]
