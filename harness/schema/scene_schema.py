"""The `scene` section of a world file, and the 3D scene that it gives for a ledger."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ...scene.motion import orbit
from ...state.scene import MAX_OBJECTS, Camera, Prop, Scene, Shape, Vector
from ...state.values import explain
from ..rules.evaluation import Expression, RuleError, Scope
from .fields import Condition, ObjectName, PlaceName, Quantity
from .sections import SchemaError, Section, as_list
from .variables import NamedColour

REST = "rest"
"""The camera move that returns to the place's own view."""

_FIGURE_SIZE = (1.7, 1.7, 1.7)


def _triple(spread: Any) -> Any:
    def widen(value: Any) -> Any:
        items = as_list(value)
        if len(items) == 1 and spread:
            return spread(items[0])
        if len(items) != 3:
            raise SchemaError("Give three numbers: [x, y, z].")
        return items

    return BeforeValidator(widen)


_Three = tuple[Quantity, Quantity, Quantity]


class Pose(Section):
    """Whatever is given replaces the object's own."""

    at: Annotated[_Three, _triple(None)] | None = None
    size: Annotated[_Three, _triple(lambda side: [side] * 3)] | None = None
    turn: Annotated[_Three, _triple(lambda yaw: ["0", yaw, "0"])] | None = None
    colour: NamedColour | None = None
    head: NamedColour | None = None
    glow: bool | None = None
    arms: Quantity | None = None
    visible: Condition | None = None

    def values(self, scope: Scope) -> dict[str, Any]:
        def value(field: Any) -> Any:
            if isinstance(field, tuple):
                return tuple(map(value, field))
            return scope.value(field) if isinstance(field, Expression) else field

        return {name: value(getattr(self, name)) for name in self.model_fields_set & Pose.model_fields.keys()}


class Binding(Pose):
    condition: Condition = Field(alias="if")


class SceneObject(Pose):
    shape: Shape
    pivot: Vector = (0, 0, 0)
    follows: ObjectName | None = None
    when: Annotated[tuple[Binding, ...], BeforeValidator(as_list)] = ()

    def prop(self, name: str, scope: Scope, pose: Pose | None) -> Prop:
        fields: dict[str, Any] = {"size": _FIGURE_SIZE} if self.shape == "figure" else {}
        for layer in (self, *(binding for binding in self.when if scope.holds(binding.condition)), pose):
            fields |= layer.values(scope) if layer else {}
        return Prop(name=name, shape=self.shape, pivot=self.pivot, **fields)


class View(Section):
    at: Vector | None = None
    looks_at: Vector | None = None
    fov: float | None = None
    orbit: float = Field(default=0, ge=-360, le=360)
    zoom: float = Field(default=1, ge=0.05, le=20)

    def applied_to(self, camera: Camera) -> Camera:
        camera = camera.but(**self.model_dump(include={"at", "looks_at", "fov"}, exclude_none=True))
        return orbit(camera, self.orbit, self.zoom) if (self.orbit, self.zoom) != (0, 1) else camera


class Setting(Section):
    sky: NamedColour | None = None
    floor: NamedColour | None = None
    camera: View = View()
    objects: dict[str, SceneObject] = Field(default={}, max_length=MAX_OBJECTS)


class SceneSchema(Setting):
    moves: dict[str, View] = {}
    places: dict[PlaceName, Setting] = {}
    """What each place adds or replaces."""

    @model_validator(mode="after")
    def _leaders_are_present(self) -> "SceneSchema":
        for place, setting in [((), self), *((("places", name), setting) for name, setting in self.places.items())]:
            objects = self.objects | setting.objects
            for name, thing in setting.objects.items():
                if thing.follows and (thing.follows not in objects or objects[thing.follows].follows):
                    message = f"'{thing.follows}' must be in the same place, and follow nothing itself."
                    raise SchemaError(message, *place, "objects", name, "follows")
        return self

    def scene(self, scope: Scope, view: str = REST, poses: Mapping[str, Pose] | None = None) -> Scene:
        """Raises Mistake, at the camera or object that cannot be placed."""
        here = str(scope.ledger.get("place"))
        setting = self.places.get(here, Setting())
        objects, camera = self.objects | setting.objects, Camera()
        props: dict[str, Prop] = {}
        views = {
            ("camera",): self.camera,
            ("places", here, "camera"): setting.camera,
            ("moves", view): self.moves.get(view),
        }
        for place, change in views.items():
            with _blaming(*place):
                camera = change.applied_to(camera) if change else camera
        for name, thing in sorted(objects.items(), key=lambda item: item[1].follows is not None):
            with _blaming(*(("places", here) if name in setting.objects else ()), "objects", name):
                prop = thing.prop(name, scope, (poses or {}).get(name))
                props[name] = _carried(prop, props[thing.follows]) if thing.follows else prop
        colours = {
            name: colour for name in ("sky", "floor") if (colour := getattr(setting, name) or getattr(self, name))
        }
        with _blaming("objects"):
            return Scene(props=tuple(props[name] for name in objects), camera=camera, **colours)


@contextmanager
def _blaming(*place: str) -> Iterator[None]:
    try:
        yield
    except (ValidationError, RuleError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise SchemaError(f"This cannot be placed: {cause}", *place) from error


def _carried(prop: Prop, leader: Prop) -> Prop:
    """Measured from its leader, and turned about the vertical with it."""
    yaw = math.radians(leader.turn[1])
    x, y, z = prop.at
    offset = (x * math.cos(yaw) + z * math.sin(yaw), y, z * math.cos(yaw) - x * math.sin(yaw))
    return prop.but(
        at=tuple(a + b for a, b in zip(leader.at, offset, strict=True)),
        turn=(prop.turn[0], prop.turn[1] + leader.turn[1], prop.turn[2]),
        visible=prop.visible and leader.visible,
    )
