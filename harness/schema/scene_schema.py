"""The `scene` section of a world file, and how it gives a 3D scene for any ledger."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ...scene.motion import orbit
from ...state.scene import MAX_OBJECTS, Camera, Prop, Scene, Shape, Vector
from ...state.values import explain_validation_error
from ..rules.evaluation import Expression, RuleError, Scope
from .document import KeyPath
from .fields import Condition, ObjectName, PlaceName, Quantity
from .sections import SchemaError, Section, as_list
from .variables import NamedColour

DEFAULT_VIEW = "rest"
"""The name of the camera move that returns to the place's own view."""

_FIGURE_SIZE = (1.7, 1.7, 1.7)


def _three_numbers(value: Any) -> list[Any]:
    numbers = as_list(value)
    if len(numbers) != 3:
        raise SchemaError("Give three numbers: [x, y, z].")
    return numbers


def _expand_size(value: Any) -> list[Any]:
    """Lets one number stand for the same size along all three axes."""
    numbers = as_list(value)
    if len(numbers) == 1:
        return numbers * 3
    return _three_numbers(value)


def _expand_turn(value: Any) -> list[Any]:
    """Lets one number stand for a turn about the vertical axis."""
    numbers = as_list(value)
    if len(numbers) == 1:
        return ["0", numbers[0], "0"]
    return _three_numbers(value)


_QuantityVector = tuple[Quantity, Quantity, Quantity]


class Pose(Section):
    """Values that replace an object's own. Whatever is left out stays as it was."""

    at: Annotated[_QuantityVector, BeforeValidator(_three_numbers)] | None = None
    size: Annotated[_QuantityVector, BeforeValidator(_expand_size)] | None = None
    turn: Annotated[_QuantityVector, BeforeValidator(_expand_turn)] | None = None
    colour: NamedColour | None = None
    head: NamedColour | None = None
    glow: bool | None = None
    arms: Quantity | None = None
    visible: Condition | None = None

    def evaluate(self, scope: Scope) -> dict[str, Any]:
        """Returns the fields of a `Prop` that this pose sets, with their rules worked out."""
        names = self.model_fields_set & Pose.model_fields.keys()
        return {name: _evaluate_field(getattr(self, name), scope) for name in names}


def _evaluate_field(field: Any, scope: Scope) -> Any:
    if isinstance(field, tuple):
        return tuple(_evaluate_field(item, scope) for item in field)
    if isinstance(field, Expression):
        return scope.evaluate(field)
    return field


class ConditionalPose(Pose):
    """A pose that an object takes while a condition holds."""

    condition: Condition = Field(alias="if")


class SceneObject(Pose):
    """One object of the scene: its shape, its usual pose, and the poses that depend on the ledger."""

    shape: Shape
    pivot: Vector = (0, 0, 0)
    follows: ObjectName | None = None
    """The object that carries this one, and from which its position is measured."""
    when: Annotated[tuple[ConditionalPose, ...], BeforeValidator(as_list)] = ()

    def build(self, name: str, scope: Scope, action_pose: Pose | None) -> Prop:
        """Returns the object as a prop. Conditional poses replace its own values, and an action's pose those."""
        poses: list[Pose] = [self]
        poses += [pose for pose in self.when if scope.holds(pose.condition)]
        if action_pose:
            poses.append(action_pose)

        fields: dict[str, Any] = {}
        if self.shape == "figure":
            fields["size"] = _FIGURE_SIZE
        for pose in poses:
            fields |= pose.evaluate(scope)
        return Prop(name=name, shape=self.shape, pivot=self.pivot, **fields)


class CameraChange(Section):
    """Values that replace the camera's, and then an orbit and a zoom about the point that it looks at."""

    at: Vector | None = None
    looks_at: Vector | None = None
    fov: float | None = None
    orbit: float = Field(default=0, ge=-360, le=360)
    zoom: float = Field(default=1, ge=0.05, le=20)

    def apply_to(self, camera: Camera) -> Camera:
        """Returns the camera after this change."""
        replacements = self.model_dump(include={"at", "looks_at", "fov"}, exclude_none=True)
        camera = camera.but(**replacements)
        if self.orbit == 0 and self.zoom == 1:
            return camera
        return orbit(camera, self.orbit, self.zoom)


class SceneLayer(Section):
    """Colours, a camera and objects: either those that all places share, or what one place adds or replaces."""

    sky: NamedColour | None = None
    floor: NamedColour | None = None
    camera: CameraChange = CameraChange()
    objects: dict[str, SceneObject] = Field(default={}, max_length=MAX_OBJECTS)


class SceneSchema(SceneLayer):
    """The whole `scene` section: the shared layer, the named camera moves, and a layer for each place."""

    moves: dict[str, CameraChange] = {}
    places: dict[PlaceName, SceneLayer] = {}

    @model_validator(mode="after")
    def _check_followers(self) -> "SceneSchema":
        self._check_followers_in(self, key_path=())
        for place, layer in self.places.items():
            self._check_followers_in(layer, key_path=("places", place))
        return self

    def _check_followers_in(self, layer: SceneLayer, key_path: KeyPath) -> None:
        objects = self.objects | layer.objects
        for name, scene_object in layer.objects.items():
            leader = scene_object.follows
            if leader and (leader not in objects or objects[leader].follows):
                message = f"'{leader}' must be in the same place, and follow nothing itself."
                raise SchemaError(message, *key_path, "objects", name, "follows")

    def build(self, scope: Scope, view: str = DEFAULT_VIEW, poses: Mapping[str, Pose] | None = None) -> Scene:
        """Returns the 3D scene for the scope's ledger, as seen after the camera move named `view`.

        Raises SchemaError, at the camera or object that cannot be placed.
        """
        place = str(scope.ledger.get("place"))
        layer = self.places.get(place, SceneLayer())
        camera = self._build_camera(place, layer, view)
        props = self._build_props(place, layer, scope, poses or {})

        colours = {}
        for name in ("sky", "floor"):
            colour = getattr(layer, name) or getattr(self, name)
            if colour:
                colours[name] = colour
        with _errors_at("objects"):
            return Scene(props=props, camera=camera, **colours)

    def _build_camera(self, place: str, layer: SceneLayer, view: str) -> Camera:
        with _errors_at("camera"):
            camera = self.camera.apply_to(Camera())
        with _errors_at("places", place, "camera"):
            camera = layer.camera.apply_to(camera)
        if view in self.moves:
            with _errors_at("moves", view):
                camera = self.moves[view].apply_to(camera)
        return camera

    def _build_props(self, place: str, layer: SceneLayer, scope: Scope, poses: Mapping[str, Pose]) -> tuple[Prop, ...]:
        objects = self.objects | layer.objects
        leaders_first = sorted(objects, key=lambda name: objects[name].follows is not None)
        props: dict[str, Prop] = {}
        for name in leaders_first:
            scene_object = objects[name]
            layer_path = ("places", place) if name in layer.objects else ()
            with _errors_at(*layer_path, "objects", name):
                prop = scene_object.build(name, scope, poses.get(name))
                if scene_object.follows:
                    prop = _attach_to_leader(prop, props[scene_object.follows])
            props[name] = prop
        return tuple(props[name] for name in objects)


@contextmanager
def _errors_at(*key_path: str) -> Iterator[None]:
    """Reports a failure within the block as a SchemaError at this part of the scene."""
    try:
        yield
    except ValidationError as error:
        raise SchemaError(f"This cannot be placed: {explain_validation_error(error)}", *key_path) from error
    except RuleError as error:
        raise SchemaError(f"This cannot be placed: {error}", *key_path) from error


def _attach_to_leader(prop: Prop, leader: Prop) -> Prop:
    """Returns a prop measured from its leader, and turned about the vertical axis with it."""
    leader_yaw = leader.turn[1]
    cosine = math.cos(math.radians(leader_yaw))
    sine = math.sin(math.radians(leader_yaw))
    x, y, z = prop.at
    offset = (x * cosine + z * sine, y, z * cosine - x * sine)
    pitch, yaw, roll = prop.turn
    return prop.but(
        at=tuple(origin + distance for origin, distance in zip(leader.at, offset, strict=True)),
        turn=(pitch, yaw + leader_yaw, roll),
        visible=prop.visible and leader.visible,
    )
