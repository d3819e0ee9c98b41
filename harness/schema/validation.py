"""Turns a parsed document into a `World`, or reports everything that is wrong with it by line."""

import keyword
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ...errors import InputError
from ...media.images import read_image
from ..rules.language import RuleCompiler
from ..rules.type_checker import RESERVED_WORDS
from .document import KeyPath, SourceDocument, WorldError
from .fields import ValidationContext
from .scene_schema import DEFAULT_VIEW
from .sections import SchemaError, suggest
from .variables import Variable
from .world import FORMAT, MAX_ENTRIES, World

MAX_PROBLEMS = 20
MAX_PATH_PARTS = 8

_VARIABLES_PARSER = TypeAdapter(dict[str, Variable])
_MESSAGE_BY_ERROR_TYPE = {
    "missing": "This is missing.",
    "model_type": "This should be a set of 'key: value' pairs.",
    "dict_type": "This should be a set of 'name: value' pairs.",
    "string_type": "This should be text. Put quotes round text that has a comma or colon in it.",
    "too_short": "This is empty.",
}


class _Problem(NamedTuple):
    key_path: KeyPath
    message: str


def build_world(document: SourceDocument, folder: Path) -> World:
    """Returns the world that a document describes, with its images in `folder`. Raises WorldError if it is wrong."""
    _check_format(document)
    places = list(_mapping_at(document.data, "places"))
    # The variables come first, since every rule is checked against them.
    variables = _read_variables(document, places)
    context = ValidationContext(
        compiler=RuleCompiler(variables),
        places=places,
        scene_objects=_scene_object_names(document.data),
        camera_moves=[*_mapping_at(document.data, "scene", "moves"), DEFAULT_VIEW],
    )
    try:
        world = World.model_validate({**document.data, "state": variables}, context=context)
    except ValidationError as error:
        raise _world_error(document, _pydantic_problems(error)) from error

    world.set_source(document, folder)
    problems = [*_image_problems(world), *_scene_problems(world)]
    if problems:
        raise _world_error(document, problems)
    return world


def _world_error(document: SourceDocument, problems: Iterable[_Problem]) -> WorldError:
    messages = [f"{document.location_of(problem.key_path)}: {problem.message}" for problem in problems]
    return WorldError(*messages[:MAX_PROBLEMS])


def _mapping_at(data: Any, *keys: str) -> dict[str, Any]:
    """Returns the mapping under these keys of data that is not yet validated, or an empty one if there is none."""
    for key in keys:
        if not isinstance(data, dict):
            return {}
        data = data.get(key)
    return data if isinstance(data, dict) else {}


def _check_format(document: SourceDocument) -> None:
    declared_format = _mapping_at(document.data).get("format")
    if declared_format == FORMAT:
        return
    location = document.location_of(("format",))
    if isinstance(declared_format, str) and declared_format.startswith("worldstate/world@"):
        raise WorldError(f"{location}: this release reads {FORMAT}. Update WorldState.")
    raise WorldError(f"{location}: a world starts with 'format: {FORMAT}'.")


def _scene_object_names(data: Any) -> list[str]:
    names = list(_mapping_at(data, "scene", "objects"))
    for layer in _mapping_at(data, "scene", "places").values():
        names.extend(_mapping_at(layer, "objects"))
    return names


def _read_variables(document: SourceDocument, places: list[str]) -> dict[str, Variable]:
    """Validates the `state` section. A world with places also gets `place`, an enum of their names."""
    declarations = document.data.get("state")
    if declarations is None:
        declarations = {}
    if places and isinstance(declarations, dict):
        place_declaration = {"type": "enum", **_mapping_at(declarations, "place"), "values": places}
        declarations = {**declarations, "place": place_declaration}
    try:
        variables = _VARIABLES_PARSER.validate_python(declarations)
    except ValidationError as error:
        raise _world_error(document, _pydantic_problems(error, prefix=("state",))) from error

    problems = list(_variable_problems(variables, places))
    if problems:
        raise _world_error(document, problems)
    return variables


def _pydantic_problems(error: ValidationError, prefix: KeyPath = ()) -> Iterator[_Problem]:
    """Yields pydantic's errors, reworded for the author of a world."""
    for details in error.errors():
        # Pydantic also calls a list too short if its only item is wrong.
        if details["type"] == "too_short" and details["input"]:
            continue
        keys = [key for key in details["loc"] if key != "[key]"]
        cause = details.get("ctx", {}).get("error")
        if isinstance(cause, SchemaError):
            keys.extend(cause.key_path)
        if isinstance(cause, ValueError):
            message = str(cause)
        else:
            message = _MESSAGE_BY_ERROR_TYPE.get(details["type"], f"{details['msg']}.")
        yield _Problem((*prefix, *keys), message)


def _variable_problems(variables: dict[str, Variable], places: list[str]) -> Iterator[_Problem]:
    if len(variables) > MAX_ENTRIES:
        yield _Problem(("state",), f"The limit is {MAX_ENTRIES} variables.")
        return
    for path, variable in variables.items():
        for message in _naming_problems(path, variables):
            yield _Problem(("state", path), message)
        for place in variable.place:
            if place not in places:
                yield _Problem(("state", path, "place"), f"There is no place '{place}'. {suggest(place, places)}")
    if places and (variables["place"].type != "enum" or variables["place"].hidden):
        message = "In a world with places, 'place' is the enum that says where the camera is."
        yield _Problem(("state", "place"), message)


def _naming_problems(path: str, variables: dict[str, Variable]) -> Iterator[str]:
    """Yields each reason why a rule could not refer to a variable by this name."""
    parts = path.split(".")
    are_identifiers = all(part.isidentifier() for part in parts)
    # Python's parser normalises identifiers, so any other form of a name would never be matched.
    is_normalised = unicodedata.normalize("NFKC", path) == path
    if not are_identifiers or not is_normalised or len(parts) > MAX_PATH_PARTS:
        yield f"A variable's name is letters, digits and _, with dots between up to {MAX_PATH_PARTS} parts."
    for part in parts:
        if keyword.iskeyword(part) or part in RESERVED_WORDS:
            yield f"'{part}' is a word of the rule language. Choose another name."
    for length in range(1, len(parts)):
        prefix = ".".join(parts[:length])
        if prefix in variables:
            yield f"'{prefix}' is a variable too, so it cannot have parts. Rename one."


def _image_problems(world: World) -> Iterator[_Problem]:
    for key_path, name in world.image_names().items():
        try:
            read_image(world.image_path(name))
        except InputError as error:
            yield _Problem(key_path, str(error))


def _scene_problems(world: World) -> Iterator[_Problem]:
    """Builds the starting scene in every place and with every camera move, and yields the first failure."""
    if world.scene is None:
        return
    ledgers = [world.start]
    if world.places:
        ledgers = [{**world.start, "place": place} for place in world.places]
    try:
        for ledger in ledgers:
            for view in (DEFAULT_VIEW, *world.scene.moves):
                world.scene.build(world.scope(ledger), view)
    except SchemaError as error:
        yield _Problem(("scene", *error.key_path), str(error))
