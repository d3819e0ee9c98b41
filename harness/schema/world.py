"""The world file's format."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from ...media.files import inside
from ...state.scene import Scene
from ...state.state import LedgerValue
from ..rules.evaluation import Chance, RuleError, Scope
from .document import SourceDocument
from .fields import Condition, DiceCondition, Effects, MoveName, ObjectName, PlaceNames
from .scene_schema import REST, Pose, SceneSchema
from .sections import Names, Prose, SchemaError, Section, as_list
from .variables import Ledger, Variable

FORMAT = "worldstate/world@1"
MAX_ENTRIES = 500
MAX_ACTORS = 24
"""Opponents and after-turn rules, each."""

Weight = Annotated[float, Field(gt=0, le=1e9)]


class Depicted(Section):
    looks: Prose = ""
    image: Prose = ""

    @classmethod
    def shorthand(cls, value: str) -> Any:
        return {"looks": value}


class Member(Depicted):
    place: PlaceNames = ()
    when: Condition | None = None


class Outcome(Section):
    condition: DiceCondition | None = Field(default=None, alias="if")
    weight: Weight | None = None
    do: Effects = ()
    shows: Prose = ""
    camera: MoveName | None = None
    pose: dict[ObjectName, Pose] = {}


class Action(Section):
    does: Prose = Field(min_length=1)
    when: Condition | None = None
    refusal: Prose = ""
    says: Names = ()
    weight: Weight | None = None
    camera: MoveName | None = None
    pose: dict[ObjectName, Pose] = {}
    do: Effects = ()
    """Whatever the outcome, and before it is chosen."""
    shows: Prose = ""
    outcomes: Annotated[tuple[Outcome, ...], BeforeValidator(as_list)] = Field(default=(), max_length=MAX_ENTRIES)

    @classmethod
    def shorthand(cls, value: str) -> Any:
        return {"does": value}


class Opponent(Section):
    when: Condition | None = None
    actions: dict[str, Action] = Field(min_length=1, max_length=MAX_ENTRIES)


class Ending(Section):
    condition: Condition = Field(alias="if")
    says: Prose = ""

    @classmethod
    def shorthand(cls, value: str) -> Any:
        return {"if": value}


class World(Section):
    format: Literal["worldstate/world@1"]
    title: Prose = ""
    style: Prose = ""
    description: Annotated[str, Field(max_length=2000)] = ""
    image: Prose = ""
    cast: dict[str, Member] = Field(default={}, max_length=50)
    places: dict[str, Depicted] = {}
    state: dict[str, Variable] = {}
    actions: dict[str, Action] = Field(min_length=1, max_length=MAX_ENTRIES)
    opponents: dict[str, Opponent] = Field(default={}, max_length=MAX_ACTORS)
    rules: dict[str, Outcome] = Field(default={}, max_length=MAX_ACTORS)
    endings: dict[str, Ending] = Field(default={}, max_length=MAX_ENTRIES)
    scene: SceneSchema | None = None

    _document: SourceDocument = PrivateAttr()
    _folder: Path = PrivateAttr()

    @model_validator(mode="after")
    def _can_be_played(self) -> "World":
        for name, action in self.actions.items():
            if "," in name or name != name.strip() or name.startswith(":"):
                raise SchemaError("An action's name cannot have a comma in it, or start with a colon.", "actions", name)
            if action.weight:
                raise SchemaError("Only outcomes and opponents' actions have weights.", "actions", name, "weight")
        for name, rule in self.rules.items():
            if rule.weight:
                raise SchemaError(
                    "A rule has no weight. For chance, put roll(6) > 4 in its 'if'.", "rules", name, "weight"
                )
        return self

    def located(self, document: SourceDocument, folder: Path) -> "World":
        """Remembers the text that it was read from, and the folder that its images are in."""
        self._document, self._folder = document, folder
        return self

    @property
    def document(self) -> SourceDocument:
        return self._document

    @property
    def folder(self) -> Path:
        return self._folder

    def image_path(self, name: str) -> Path:
        return inside(self._folder, name)

    @cached_property
    def start(self) -> dict[str, LedgerValue]:
        return {path: variable.initial for path, variable in self.state.items()}

    def scope(self, ledger: Ledger, chance: Chance = lambda weights: 0) -> Scope:
        return Scope(self.state, ledger, chance)

    def staged(self, ledger: Ledger, view: str = REST, poses: Mapping[str, Pose] | None = None) -> Scene:
        try:
            return (self.scene or SceneSchema()).scene(self.scope(ledger), view, poses)
        except SchemaError as error:
            raise RuleError(f"{self.document.where(('scene', *error.place))}: {error}") from error

    def ending_in(self, scope: Scope) -> str | None:
        return next((name for name, ending in self.endings.items() if scope.holds(ending.condition)), None)

    def in_view(self, ledger: Ledger) -> dict[str, Variable]:
        """The variables whose looks apply in the current place."""
        return {path: v for path, v in self.state.items() if not v.place or ledger.get("place") in v.place}

    def looks(self, ledger: Ledger) -> dict[str, list[str]]:
        return {path: phrases for path, v in self.in_view(ledger).items() if (phrases := v.phrases(ledger[path]))}

    def present(self, ledger: Ledger) -> dict[str, Member]:
        scope = self.scope(ledger)
        here = {name: m for name, m in self.cast.items() if not m.place or ledger.get("place") in m.place}
        return {name: member for name, member in here.items() if scope.holds(member.when)}
