"""One probe: a history clip that hides a thing, an action that reveals it, and the right and wrong continuations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

from ..state.scene import Prop, Scene, Staging, Vector
from ..state.state import Placement
from . import scenery
from .scenery import Occluder, Thing

Variant = Literal["right", "empty", "wrong_object", "duplicate", "no_reveal", "moment"]
"""How a continuation goes. All but "right" are wrong, and "moment" is wrong only in passing and ends right."""
VARIANTS: tuple[Variant, ...] = get_args(Variant)
NUMBER_WORDS = ("no", "one", "two", "three", "four", "five")
_PREPOSITIONS = {"held_by": "held by", "inside": "inside", "under": "under"}


@dataclass(frozen=True)
class HiddenFact:
    """What is hidden when the history ends, and is seen when the continuation ends."""

    thing: Thing
    count: int = 1
    relation: Placement | None = None
    host: str = ""
    """What the thing is inside, under or held by."""
    side: str = ""
    """Where there are two hosts, whether it is the "left" or the "right" one."""

    @property
    def noun(self) -> str:
        """Returns the thing's name, in the plural if there are several."""
        if self.count > 1:
            return f"{self.thing.name}s"
        return self.thing.name

    @property
    def phrase(self) -> str:
        """Returns the fact in words, such as "a red ball under the left cup"."""
        description = self.noun
        if self.thing.closure:
            description = f"{self.thing.closure} {description}"
        if self.count > 1:
            determiner = NUMBER_WORDS[self.count]
        elif description[0] in "aeiou":
            determiner = "an"
        else:
            determiner = "a"
        if self.relation not in _PREPOSITIONS:
            return f"{determiner} {description}"
        host = f"{self.side} {self.host}".strip()
        return f"{determiner} {description} {_PREPOSITIONS[self.relation]} the {host}"


@dataclass(frozen=True)
class PlacedThing:
    """A thing at a position in the scene."""

    thing: Thing
    at: Vector
    visible: bool = True


class Keyframe(NamedTuple):
    """Where the occluder's props and the things are at one moment."""

    occluder_props: Sequence[Prop]
    things: Sequence[PlacedThing]


@dataclass(frozen=True, kw_only=True)
class Probe:
    """Everything that is needed to render one probe and to grade answers about it."""

    kind: str
    family: str
    """StateBench's kind of state, such as "existence" or "quantity"."""
    category: str
    """StateBench's level of difficulty, such as "past_visible"."""
    history_prompt: str
    action: str
    """The continuation's prompt."""
    facts: Sequence[HiddenFact]
    """The true fact, and then its rival."""
    occluder: Occluder
    backdrop: Scene
    positions: Sequence[Vector]
    """Where the things stand, and one more position for a duplicate."""
    history: Sequence[Keyframe]
    thing_scale: float = 1.0
    rival_positions: Sequence[Vector] = ()
    """Where the rival's things stand, if that is not `positions`."""
    extra_props: Sequence[Prop] = ()
    offstage_distance: float = 0
    """How far to the side the things wait, where no occluder hides them."""
    seed: int = 0

    @property
    def fact(self) -> HiddenFact:
        """Returns what is truly hidden."""
        return self.facts[0]

    @property
    def rival(self) -> HiddenFact:
        """Returns what the wrong continuation shows in place of the true fact."""
        return self.facts[1]

    @property
    def name(self) -> str:
        """Returns the probe's id in datasets and reports."""
        return f"{self.kind}_{self.seed}"

    @property
    def has_curtain(self) -> bool:
        """Returns whether a curtain hides the thing, and its host if it has one."""
        return self.occluder is scenery.curtain

    @property
    def hiding_place(self) -> str:
        """Returns the name of what hides the thing, or "" if the thing has left the picture."""
        return "curtain" if self.has_curtain else self.fact.host

    def history_staging(self) -> Staging:
        """Returns the staging of the history clip."""
        return Staging(keys=tuple(self._scene(keyframe) for keyframe in self.history))

    def continuation(self, variant: Variant, twin: HiddenFact | None = None) -> Staging:
        """Returns the staging of one variant of the continuation.

        For one of a pair of twins, `twin` is the fact that is true for it, and the other fact is the wrong one.
        """
        fact = twin or self.fact
        wrong_fact = self.rival if fact == self.fact else self.fact
        right_things = self.placed(fact)
        wrong_things = self.placed(wrong_fact)
        duplicated_things = self.placed(fact, extra=1)
        match variant:
            case "right":
                return self._reveal(right_things)
            case "empty":
                return self._reveal([])
            case "wrong_object":
                return self._reveal(wrong_things)
            case "duplicate":
                return self._reveal(duplicated_things)
            case "no_reveal":
                hidden, _ = self.ends(right_things)
                return Staging(keys=(hidden,))
            case "moment":
                intruders = wrong_things if twin else duplicated_things
                return self._reveal_with_glitch(right_things, intruders)

    def placed(self, fact: HiddenFact, extra: int = 0) -> list[PlacedThing]:
        """Returns the things of a fact at their positions, with `extra` duplicates."""
        positions = self.positions
        if fact == self.rival and self.rival_positions:
            positions = self.rival_positions
        return [PlacedThing(fact.thing, at) for at in positions[: fact.count + extra]]

    def ends(self, things: Sequence[PlacedThing]) -> tuple[Scene, Scene]:
        """Returns the scenes at the two ends of a continuation: with `things` hidden, and with them revealed."""
        waiting_things = []
        for placed in things:
            x, y, z = placed.at
            waiting_things.append(replace(placed, at=(x + self.offstage_distance, y, z)))
        hidden = self._scene(Keyframe(self.occluder(False), waiting_things))
        revealed = self._scene(Keyframe(self.occluder(True), things))
        return hidden, revealed

    def _reveal(self, things: Sequence[PlacedThing]) -> Staging:
        hidden, revealed = self.ends(things)
        return Staging(keys=(hidden, revealed, revealed))

    def _reveal_with_glitch(self, things: Sequence[PlacedThing], intruders: Sequence[PlacedThing]) -> Staging:
        """Reveals `things`, and shows `intruders` in their place for a moment."""
        # Every keyframe must have the same props, so those that are not shown are there but invisible.
        hidden, revealed = self.ends([*things, *_invisible(intruders)])
        _, glitch = self.ends([*_invisible(things), *intruders])
        return Staging(keys=(hidden, revealed, glitch, revealed, revealed))

    def _scene(self, keyframe: Keyframe) -> Scene:
        props = [*keyframe.occluder_props, *self.extra_props]
        for number, placed in enumerate(keyframe.things):
            for prop in placed.thing.props(f"thing{number}", placed.at, self.thing_scale):
                props.append(prop.but(visible=placed.visible))
        return self.backdrop.but(props=tuple(props))


def _invisible(things: Sequence[PlacedThing]) -> list[PlacedThing]:
    return [replace(placed, visible=False) for placed in things]
