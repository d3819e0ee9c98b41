"""Reads a world, and reports what is wrong with it by line."""

import keyword
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ..errors import InputError
from ..media.files import read_text
from ..media.images import read_image
from .analysis.bench_case import case_as_world, is_case
from .rules.language import RESERVED, Language
from .schema.document import MAX_BYTES, Place, SourceDocument, WorldError, read_document
from .schema.fields import Context
from .schema.scene_schema import REST
from .schema.sections import SchemaError, suggest
from .schema.variables import Variable
from .schema.world import FORMAT, MAX_ENTRIES, World

EXAMPLES = Path(__file__).parents[1] / "worlds"
WORLD = "lighthouse"
WALKTHROUGH = ("open_crate", "go_to_wood", "unlock_chest", "rest", "climb_cliff", "light_lamp")
"""The example that the demo and the workflows play, and its shortest way to win."""
MAX_PROBLEMS = 20

_VARIABLES = TypeAdapter(dict[str, Variable])
_MESSAGES = {
    "missing": "This is missing.",
    "model_type": "This should be a set of 'key: value' pairs.",
    "dict_type": "This should be a set of 'name: value' pairs.",
    "string_type": "This should be text. Put quotes round text that has a comma or colon in it.",
    "too_short": "This is empty.",
}


def examples() -> dict[str, Path]:
    return {path.stem: path for path in sorted(EXAMPLES.glob("*.yaml"))}


def load_world(source: str | Path) -> World:
    """From a file, or the name of a bundled example."""
    path = Path(source)
    if not path.is_file() and str(source) in examples():
        path = examples()[str(source)]
    if not path.exists():
        raise WorldError(f"{source}: no such world file. Check the path, or use one of: {', '.join(examples())}.")
    try:
        text = read_text(path, "world", MAX_BYTES)
    except InputError as error:
        raise WorldError(str(error)) from error
    return read_world(text, str(source), path.parent)


def read_world(text: str, origin: str, folder: Path) -> World:
    """Its images must be within `folder`."""
    document = read_document(text, origin)
    if is_case(document.data):
        document = SourceDocument(origin, case_as_world(document, folder))
    return _build(document, folder)


def with_scene(world: World, text: str, origin: str) -> World:
    """The world with these changes laid over its scene. An object or move that is given no value is removed."""
    changes = read_document(text, origin)
    lines = {("scene", *place): line for place, line in changes.lines.items()}
    data = {**world.document.data, "scene": _overlaid(world.document.data.get("scene"), changes.data, "scene")}
    return _build(SourceDocument(origin, data, lines), world.folder).located(
        SourceDocument(world.document.origin, data, world.document.lines), world.folder
    )


def _overlaid(base: Any, changes: Any, name: str) -> Any:
    if not isinstance(base, dict) or not isinstance(changes, dict):
        return changes
    merged = {**base, **{key: _overlaid(base.get(key), value, key) for key, value in changes.items()}}
    # Any other empty value stays, and is reported.
    return {
        key: value
        for key, value in merged.items()
        if value is not None or key not in base or name not in ("objects", "moves")
    }


def _mapping(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _build(document: SourceDocument, folder: Path) -> World:
    data = document.data
    found = data.get("format") if isinstance(data, dict) else None
    if found != FORMAT:
        newer = isinstance(found, str) and found.startswith("worldstate/world@")
        remedy = (
            f"this release reads {FORMAT}. Update WorldState." if newer else f"a world starts with 'format: {FORMAT}'."
        )
        raise WorldError(f"{document.where(('format',))}: {remedy}")

    # The variables come first, since every rule is checked against them.
    places = list(_mapping(data, "places"))
    state = {} if data.get("state") is None else data["state"]
    if places and isinstance(state, dict):
        state = {**state, "place": {"type": "enum", **_mapping(state, "place"), "values": places}}
    try:
        variables = _VARIABLES.validate_python(state)
    except ValidationError as error:
        raise _refusal(document, _problems(error, "state")) from error
    if problems := list(_variable_problems(variables, places)):
        raise _refusal(document, problems)

    settings = [_mapping(data, "scene"), *_mapping(data, "scene", "places").values()]
    declared = {
        "place": places,
        "scene object": [name for setting in settings for name in _mapping(setting, "objects")],
        "camera move": [*_mapping(data, "scene", "moves"), REST],
    }
    try:
        world = World.model_validate({**data, "state": variables}, context=Context(Language(variables), declared))
    except ValidationError as error:
        raise _refusal(document, _problems(error)) from error
    if problems := list(_picture_problems(world.located(document, folder))):
        raise _refusal(document, problems)
    return world


def _refusal(document: SourceDocument, problems: list[tuple[Place, str]]) -> WorldError:
    return WorldError(*(f"{document.where(place)}: {text}" for place, text in problems[:MAX_PROBLEMS]))


def _problems(error: ValidationError, *prefix: str) -> list[tuple[Place, str]]:
    problems = []
    for problem in error.errors():
        cause = problem.get("ctx", {}).get("error")
        place = (*prefix, *(part for part in problem["loc"] if part != "[key]"), *getattr(cause, "place", ()))
        text = str(cause) if isinstance(cause, ValueError) else _MESSAGES.get(problem["type"], f"{problem['msg']}.")
        # A list whose only item is wrong is reported as empty as well.
        if problem["type"] != "too_short" or not problem["input"]:
            problems.append((place, text))
    return problems


def _variable_problems(variables: dict[str, Variable], places: list[str]) -> Iterator[tuple[Place, str]]:
    if len(variables) > MAX_ENTRIES:
        yield ("state",), f"The limit is {MAX_ENTRIES} variables."
        return
    for path, variable in variables.items():
        parts = path.split(".")
        spelt = all(part.isidentifier() for part in parts) and unicodedata.normalize("NFKC", path) == path
        if not spelt or len(parts) > 8:
            yield ("state", path), "A variable's name is letters, digits and _, with dots between up to 8 parts."
        for word in (part for part in parts if keyword.iskeyword(part) or part in RESERVED):
            yield ("state", path), f"'{word}' is a word of the rule language. Choose another name."
        for stem in (stem for n in range(1, len(parts)) if (stem := ".".join(parts[:n])) in variables):
            yield ("state", path), f"'{stem}' is a variable too, so it cannot have parts. Rename one."
        for place in (place for place in variable.place if place not in places):
            yield ("state", path, "place"), f"There is no place '{place}'. {suggest(place, places)}"
    if places and (variables["place"].type != "enum" or variables["place"].hidden):
        yield ("state", "place"), "In a world with places, 'place' is the enum that says where the camera is."


def _picture_problems(world: World) -> Iterator[tuple[Place, str]]:
    images: dict[Place, str] = {("image",): world.image}
    for section, entries in (("cast", world.cast), ("places", world.places)):
        images |= {(section, name, "image"): entry.image for name, entry in entries.items()}
    for place, name in images.items():
        try:
            if name:
                read_image(world.image_path(name))
        except InputError as error:
            yield place, str(error)
    if world.scene:
        try:
            for ledger in [{**world.start, "place": place} for place in world.places] or [world.start]:
                for move in (REST, *world.scene.moves):
                    world.scene.scene(world.scope(ledger), move)
        except SchemaError as error:
            yield ("scene", *error.place), str(error)
