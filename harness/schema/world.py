"""The top level of a world file, and its cast, places, actions, opponents and endings.

Each field's name is the key that users type. `World` also answers questions about a ledger, such as who is present.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from ...media.files import path_inside
from ...state.scene import Scene
from ...state.state import LedgerValue
from ..rules.evaluation import Dice, RuleError, Scope, pick_first
from .document import KeyPath, SourceDocument
from .fields import Condition, DiceCondition, Effects, MoveName, ObjectName, PlaceNames
from .scene_schema import DEFAULT_VIEW, Pose, SceneSchema
from .sections import SchemaError, Section, ShortText, TextList, as_list
from .variables import Ledger, Variable

FORMAT = "worldstate/world@1"
MAX_ENTRIES = 500
"""The most variables, actions, outcomes or endings in one list."""
MAX_CAST = 50
MAX_OPPONENTS = 24
MAX_AFTER_TURN_RULES = 24

Weight = Annotated[float, Field(gt=0, le=1e9)]
"""How likely something is to be drawn, relative to the others that could be."""


class Appearance(Section):
    """How a place or a member of the cast looks: in words, and perhaps in an image file."""

    looks: ShortText = ""
    image: ShortText = ""

    @classmethod
    def expand_shorthand(cls, text: str) -> Any:
        """Takes a bare string for `looks`."""
        return {"looks": text}


class CastMember(Appearance):
    """A character or thing that must look the same in every shot, and where and when it is present."""

    place: PlaceNames = ()
    when: Condition | None = None


class Outcome(Section):
    """One way in which an action can turn out. A rule that runs after every turn has the same keys."""

    condition: DiceCondition | None = Field(default=None, alias="if")
    weight: Weight | None = None
    do: Effects = ()
    shows: ShortText = ""
    camera: MoveName | None = None
    pose: dict[ObjectName, Pose] = {}


class Action(Section):
    """Something that the player or an opponent can do."""

    does: ShortText = Field(min_length=1)
    when: Condition | None = None
    refusal: ShortText = ""
    """What the player is told while `when` does not hold."""
    says: TextList = ()
    """Other wordings by which a player can ask for it."""
    weight: Weight | None = None
    camera: MoveName | None = None
    pose: dict[ObjectName, Pose] = {}
    do: Effects = ()
    """The effects that apply whatever the outcome, and before it is chosen."""
    shows: ShortText = ""
    outcomes: Annotated[tuple[Outcome, ...], BeforeValidator(as_list)] = Field(default=(), max_length=MAX_ENTRIES)

    @classmethod
    def expand_shorthand(cls, text: str) -> Any:
        """Takes a bare string for `does`."""
        return {"does": text}


class Opponent(Section):
    """A character who takes one of its own actions after each of the player's."""

    when: Condition | None = None
    actions: dict[str, Action] = Field(min_length=1, max_length=MAX_ENTRIES)


class Ending(Section):
    """A condition that ends the game, and what the player is then told."""

    condition: Condition = Field(alias="if")
    says: ShortText = ""

    @classmethod
    def expand_shorthand(cls, text: str) -> Any:
        """Takes a bare string for `if`."""
        return {"if": text}


class World(Section):
    """A whole world file, with its rules compiled. `load_world` and `read_world` make one."""

    format: Literal["worldstate/world@1"]
    title: ShortText = ""
    style: ShortText = ""
    description: Annotated[str, Field(max_length=2000)] = ""
    image: ShortText = ""
    cast: dict[str, CastMember] = Field(default={}, max_length=MAX_CAST)
    places: dict[str, Appearance] = {}
    state: dict[str, Variable] = {}
    actions: dict[str, Action] = Field(min_length=1, max_length=MAX_ENTRIES)
    opponents: dict[str, Opponent] = Field(default={}, max_length=MAX_OPPONENTS)
    rules: dict[str, Outcome] = Field(default={}, max_length=MAX_AFTER_TURN_RULES)
    endings: dict[str, Ending] = Field(default={}, max_length=MAX_ENTRIES)
    scene: SceneSchema | None = None
    goal: ShortText = ""
    """What the player is told to aim for. No model sees it."""

    _document: SourceDocument = PrivateAttr()
    _folder: Path = PrivateAttr()

    @model_validator(mode="after")
    def _check_names_and_weights(self) -> "World":
        for name, action in self.actions.items():
            if "," in name or name != name.strip() or name.startswith(":"):
                raise SchemaError("An action's name cannot have a comma in it, or start with a colon.", "actions", name)
            if action.weight:
                raise SchemaError("Only outcomes and opponents' actions have weights.", "actions", name, "weight")
        for name, rule in self.rules.items():
            if rule.weight:
                message = "A rule has no weight. For chance, put roll(6) > 4 in its 'if'."
                raise SchemaError(message, "rules", name, "weight")
        return self

    def set_source(self, document: SourceDocument, folder: Path) -> None:
        """Remembers the text that the world was read from, and the folder that its images are in."""
        self._document = document
        self._folder = folder

    @property
    def document(self) -> SourceDocument:
        """Returns the text that the world was read from, by which errors find their line."""
        return self._document

    @property
    def folder(self) -> Path:
        """Returns the folder that the world's images are in."""
        return self._folder

    def image_path(self, name: str) -> Path:
        """Returns the path of an image that the file names. Raises InputError if it is outside the world's folder."""
        return path_inside(self._folder, name)

    def image_names(self) -> dict[KeyPath, str]:
        """Returns the name of every image that the file refers to, by where it does so."""
        names: dict[KeyPath, str] = {("image",): self.image}
        for name, member in self.cast.items():
            names["cast", name, "image"] = member.image
        for name, place in self.places.items():
            names["places", name, "image"] = place.image
        return {key_path: name for key_path, name in names.items() if name}

    @cached_property
    def start(self) -> dict[str, LedgerValue]:
        """Returns the ledger of a new game."""
        return {path: variable.initial for path, variable in self.state.items()}

    def scope(self, ledger: Ledger, dice: Dice = pick_first) -> Scope:
        """Returns a working copy of a ledger, on which this world's rules can run."""
        return Scope(self.state, ledger, dice)

    def build_scene(self, ledger: Ledger, view: str = DEFAULT_VIEW, poses: Mapping[str, Pose] | None = None) -> Scene:
        """Returns the 3D scene for a ledger. Raises RuleError, with the line, if a part of it cannot be placed."""
        schema = self.scene or SceneSchema()
        try:
            return schema.build(self.scope(ledger), view, poses)
        except SchemaError as error:
            location = self.document.location_of(("scene", *error.key_path))
            raise RuleError(f"{location}: {error}") from error

    def ending_in(self, scope: Scope) -> str | None:
        """Returns the name of the first ending whose condition holds, or None while the game goes on."""
        for name, ending in self.endings.items():
            if scope.holds(ending.condition):
                return name
        return None

    def variables_in_view(self, ledger: Ledger) -> dict[str, Variable]:
        """Returns the variables whose looks apply in the ledger's place."""
        return {path: variable for path, variable in self.state.items() if _applies_here(variable.place, ledger)}

    def phrases_by_variable(self, ledger: Ledger) -> dict[str, list[str]]:
        """Returns the phrases that say how a ledger looks, for each variable in view that has any."""
        phrases_by_path = {}
        for path, variable in self.variables_in_view(ledger).items():
            phrases = variable.phrases(ledger[path])
            if phrases:
                phrases_by_path[path] = phrases
        return phrases_by_path

    def phrases(self, ledger: Ledger) -> list[str]:
        """Returns all the phrases that say how a ledger looks, in the order of their variables."""
        return [phrase for phrases in self.phrases_by_variable(ledger).values() for phrase in phrases]

    def cast_present(self, ledger: Ledger) -> dict[str, CastMember]:
        """Returns the members of the cast who are in the picture, by name."""
        scope = self.scope(ledger)
        return {
            name: member
            for name, member in self.cast.items()
            if _applies_here(member.place, ledger) and scope.holds(member.when)
        }


def _applies_here(places: Sequence[str], ledger: Ledger) -> bool:
    """Returns whether the ledger's place is among `places`. An empty list means everywhere."""
    return not places or ledger.get("place") in places
