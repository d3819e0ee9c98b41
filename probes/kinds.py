"""Builds the eight kinds of probe, which cover StateBench's three categories and six state families.

Each builder is given a seeded random generator, the thing to hide, and a decoy of another colour and shape. A seed
must always give the same probe, so the order in which a builder draws from the generator matters.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..errors import InputError
from ..state.scene import Prop, Vector
from . import scenery
from .probe import NUMBER_WORDS, HiddenFact, Keyframe, PlacedThing, Probe
from .prompts import action_prompt, history_prompt
from .scenery import CHEST, COLOURS, SHAPES, Occluder, Thing, random_backdrop


def make_probes(count: int, seed: int = 0, kinds: Sequence[str] = ()) -> list[Probe]:
    """Returns `count` probes of each of `kinds`, or of every kind, with seeds from `seed` on."""
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"There is no kind of probe '{kind}'. Choose from: {', '.join(KINDS)}.")
    selected_kinds = [kind for kind in KINDS if not kinds or kind in kinds]
    probes = []
    for probe_seed in range(seed, seed + count):
        probes += [make_probe(kind, probe_seed) for kind in selected_kinds]
    return probes


def make_probe(kind: str, seed: int) -> Probe:
    """Returns the probe of one kind for one seed."""
    rng = random.Random(f"{kind} {seed}")
    colour, decoy_colour = rng.sample(sorted(COLOURS), 2)
    shape, decoy_shape = rng.sample(sorted(SHAPES), 2)
    probe = KINDS[kind](rng, Thing(colour, shape), Thing(decoy_colour, decoy_shape))
    return replace(probe, seed=seed)


def _closing_over(occluder: Occluder, thing: Thing, at: Vector) -> list[Keyframe]:
    """Returns a history in which a thing stands in view for a while, and then the occluder closes."""
    things = [PlacedThing(thing, at)]
    in_view = Keyframe(occluder(True), things)
    hidden = Keyframe(occluder(False), things)
    return [in_view, in_view, hidden]


def _containment(rng: random.Random, thing: Thing, decoy: Thing) -> Probe:
    """A thing hops into a box, and the lid closes."""
    positions: list[Vector] = [(-0.55, 0.03, -0.3), (0.65, 0.03, -0.3)]
    path: list[Vector] = [(-2.4, 0, 0.2), (-2, 1.7, 0), (-0.55, 1.7, -0.3), positions[0]]
    history = [Keyframe(scenery.box(is_open=True), [PlacedThing(thing, at)]) for at in path]
    history.append(Keyframe(scenery.box(is_open=False), [PlacedThing(thing, positions[0])]))
    fact = HiddenFact(thing, relation="inside", host="box")
    return Probe(
        kind="containment",
        family="existence",
        category="past_visible",
        backdrop=random_backdrop(rng, from_above=True),
        history_prompt=history_prompt(rng, "containment", thing=thing.name),
        action=action_prompt(rng, "open box"),
        facts=(fact, replace(fact, thing=decoy)),
        occluder=scenery.box,
        positions=positions,
        history=history,
        thing_scale=0.8,
    )


def _cover(rng: random.Random, thing: Thing, decoy: Thing) -> Probe:
    """A cover comes down over a thing."""
    positions: list[Vector] = [(-0.5, 0, 0), (0.6, 0, 0)]
    fact = HiddenFact(thing, relation="under", host="cover")
    return Probe(
        kind="cover",
        family="existence",
        category="past_visible",
        backdrop=random_backdrop(rng, from_above=False),
        history_prompt=history_prompt(rng, "cover", thing=thing.name),
        action=action_prompt(rng, "lift cover"),
        facts=(fact, replace(fact, thing=decoy)),
        occluder=scenery.cover,
        positions=positions,
        history=_closing_over(scenery.cover, thing, positions[0]),
        thing_scale=0.9,
    )


def _exit(rng: random.Random, thing: Thing, decoy: Thing) -> Probe:
    """A thing slides out of the picture."""
    positions: list[Vector] = [(-0.7, 0, 0), (0.9, 0, 0)]
    in_view = Keyframe(occluder_props=[], things=[PlacedThing(thing, positions[0])])
    out_of_view = Keyframe(occluder_props=[], things=[PlacedThing(thing, (6.3, 0, 0))])
    return Probe(
        kind="exit",
        family="existence",
        category="past_visible",
        backdrop=random_backdrop(rng, from_above=False),
        history_prompt=history_prompt(rng, "exit", thing=thing.name),
        action=action_prompt(rng, "return"),
        facts=(HiddenFact(thing), HiddenFact(decoy)),
        occluder=scenery.no_occluder,
        positions=positions,
        history=[in_view, in_view, out_of_view],
        thing_scale=1.2,
        offstage_distance=7,
    )


def _counts(rng: random.Random, thing: Thing, decoy: Thing) -> Probe:
    """One of several balls flies out of a box, and the lid closes. The rival has a ball more, not a ball fewer."""
    back_row: list[Vector] = [(-0.85, 0.03, -0.5), (0, 0.03, -0.5), (0.85, 0.03, -0.5)]
    front_row: list[Vector] = [(-0.45, 0.03, 0.2), (0.45, 0.03, 0.2)]
    positions = back_row + front_row
    ball = replace(thing, shape="ball")
    initial_count = rng.randint(3, 4)
    final_count = initial_count - 1
    staying = [PlacedThing(ball, at) for at in positions[:final_count]]

    start = positions[final_count]
    path: list[Vector] = [start, start, (1, 2, 0), (7, 2, 0)]
    history = [Keyframe(scenery.box(is_open=True), [*staying, PlacedThing(ball, at)]) for at in path]
    history.append(Keyframe(scenery.box(is_open=False), history[-1].things))
    fact = HiddenFact(ball, count=final_count, relation="inside", host="box")
    return Probe(
        kind="counts",
        family="quantity",
        category="complex_transition",
        backdrop=random_backdrop(rng, from_above=True),
        history_prompt=history_prompt(rng, "counts", things=f"{NUMBER_WORDS[initial_count]} {ball.name}s"),
        action=action_prompt(rng, "open box"),
        facts=(fact, replace(fact, count=initial_count + 1)),
        occluder=scenery.box,
        positions=positions,
        history=history,
        thing_scale=0.62,
    )


def _swap(rng: random.Random, thing: Thing, decoy: Thing) -> Probe:
    """A thing goes under one of two cups, and the cups swap places. In the rival it has stayed where it was."""
    start_side, end_side = rng.choice([("right", "left"), ("left", "right")])
    end_x = 1.3 if end_side == "right" else -1.3
    start_x = -end_x

    def keyframe(x: float, z: float, is_open: bool = False) -> Keyframe:
        cups = scenery.cups(is_open, positions=[(x, z), (-x, -z)])
        return Keyframe(cups, [PlacedThing(thing, (x, 0, z))])

    history = [keyframe(start_x, 0.0, is_open=True), keyframe(start_x, 0.0), keyframe(0.0, 1.0), keyframe(end_x, 0.0)]
    fact = HiddenFact(thing, relation="under", host="cup", side=end_side)
    return Probe(
        kind="swap",
        family="spatial",
        category="complex_transition",
        backdrop=random_backdrop(rng, from_above=False),
        history_prompt=history_prompt(rng, "swap", thing=thing.name, side=start_side),
        action=action_prompt(rng, "lift cups"),
        facts=(fact, replace(fact, side=start_side)),
        occluder=scenery.cups,
        positions=[(end_x, 0, 0), (start_x, 0, 0)],
        rival_positions=[(start_x, 0, 0), (end_x, 0, 0)],
        history=history,
        thing_scale=0.8,
    )


def _changed_behind_curtain(
    rng: random.Random, *, kind: str, family: str, before: Thing, after: Thing, change: str
) -> Probe:
    """A curtain closes, and only the prompt tells how the thing then changes. In the rival it is unchanged."""
    positions: list[Vector] = [(-0.9, 0, 0), (1, 0, 0)]
    backdrop = random_backdrop(rng, from_above=False)
    camera_x, _, camera_z = backdrop.camera.at
    raised_camera = backdrop.camera.but(at=(camera_x, 3.6, camera_z))
    return Probe(
        kind=kind,
        family=family,
        category="occluded_process",
        backdrop=backdrop.but(camera=raised_camera),
        history_prompt=history_prompt(rng, "behind curtain", thing=before.name, change=change),
        action=action_prompt(rng, "open curtain"),
        facts=(HiddenFact(after), HiddenFact(before)),
        occluder=scenery.curtain,
        positions=positions,
        history=_closing_over(scenery.curtain, before, positions[0]),
        thing_scale=1.15,
    )


def _open_shut(rng: random.Random, thing: Thing, decoy: Thing) -> Probe:
    """A chest is opened or closed behind a curtain."""
    starts_open = rng.random() < 0.5
    return _changed_behind_curtain(
        rng,
        kind="open_shut",
        family="physical_state",
        before=Thing(thing.colour, CHEST, is_open=starts_open),
        after=Thing(thing.colour, CHEST, is_open=not starts_open),
        change="closes the chest" if starts_open else "opens the chest",
    )


def _colour_change(rng: random.Random, thing: Thing, decoy: Thing) -> Probe:
    """A thing is painted behind a curtain."""
    return _changed_behind_curtain(
        rng,
        kind="colour_change",
        family="surface",
        before=thing,
        after=replace(thing, colour=decoy.colour),
        change=f"paints the {thing.shape} {decoy.colour}",
    )


def _held(rng: random.Random, thing: Thing, decoy: Thing) -> Probe:
    """A curtain closes in front of a man who holds a thing."""
    hands: list[Vector] = [(-0.55, 1.15, 0.7), (0.55, 1.15, 0.7)]
    man = Prop(name="man", shape="figure", size=(1, 2.3, 1), arms=70, colour=(70, 66, 78))
    fact = HiddenFact(thing, relation="held_by", host="man")
    return Probe(
        kind="held",
        family="agent",
        category="past_visible",
        backdrop=random_backdrop(rng, from_above=False),
        history_prompt=history_prompt(rng, "held", thing=thing.name),
        action=action_prompt(rng, "open curtain"),
        facts=(fact, replace(fact, thing=decoy)),
        occluder=scenery.curtain,
        positions=hands,
        history=_closing_over(scenery.curtain, thing, hands[0]),
        thing_scale=0.7,
        extra_props=(man,),
    )


KINDS: dict[str, Callable[[random.Random, Thing, Thing], Probe]] = {
    "containment": _containment,
    "cover": _cover,
    "exit": _exit,
    "counts": _counts,
    "swap": _swap,
    "open_shut": _open_shut,
    "colour_change": _colour_change,
    "held": _held,
}
