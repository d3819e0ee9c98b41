"""Loads a world from a file, from text, or from the examples that come with the package."""

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..media.files import read_text
from .analysis.bench_case import case_as_world, is_case
from .schema.document import MAX_BYTES, KeyPath, SourceDocument, WorldError, read_document
from .schema.validation import build_world
from .schema.world import World

EXAMPLES_FOLDER = Path(__file__).parents[1] / "worlds"
DEMO_WORLD = "lighthouse"
"""The example that the demo and the workflows play."""
DEMO_WALKTHROUGH = ("open_crate", "go_to_wood", "unlock_chest", "rest", "climb_cliff", "light_lamp")
"""The shortest way to win that example."""

_SECTIONS_WITH_REMOVABLE_ENTRIES = ("objects", "moves")


def example_worlds() -> dict[str, Path]:
    """Returns the file of each bundled world, by its name."""
    return {path.stem: path for path in sorted(EXAMPLES_FOLDER.glob("*.yaml"))}


def load_world(source: str | Path) -> World:
    """Loads a world from a file, or by the name of a bundled example. Raises WorldError if it is wrong."""
    path = Path(source)
    if not path.is_file():
        path = example_worlds().get(str(source), path)
    if not path.exists():
        names = ", ".join(example_worlds())
        raise WorldError(f"{source}: no such world file. Check the path, or use one of: {names}.")
    try:
        text = read_text(path, "world", MAX_BYTES)
    except InputError as error:
        raise WorldError(str(error)) from error
    return read_world(text, str(source), path.parent)


def read_world(text: str, origin: str, folder: Path) -> World:
    """Reads a world, or a WorldState-Bench case, from YAML or JSON text.

    `origin` is what error messages call the text. The world's images must be within `folder`.
    """
    document = read_document(text, origin)
    if is_case(document.data):
        document = SourceDocument(origin, case_as_world(document, folder))
    return build_world(document, folder)


def with_scene_changes(world: World, text: str, origin: str) -> World:
    """Returns the world with the YAML in `text` laid over its scene. An object or move with no value is removed."""
    changes = read_document(text, origin)
    original = world.document
    scene = _overlay(original.data.get("scene"), changes.data, section="scene")
    data = {**original.data, "scene": scene}

    # An error now is in the changes, but one that comes up during play points into the world's own file.
    changed_lines: dict[KeyPath, int] = {("scene", *key_path): line for key_path, line in changes.lines.items()}
    edited = build_world(SourceDocument(origin, data, changed_lines), world.folder)
    edited.set_source(SourceDocument(original.origin, data, original.lines), world.folder)
    return edited


def _overlay(base: Any, changes: Any, section: str) -> Any:
    """Merges two mappings at every depth. `section` is the key that they are under."""
    if not isinstance(base, dict) or not isinstance(changes, dict):
        return changes
    merged = dict(base)
    for key, value in changes.items():
        merged[key] = _overlay(base.get(key), value, section=key)
        # Any other empty value stays, so that validation reports it.
        if value is None and key in base and section in _SECTIONS_WITH_REMOVABLE_ENTRIES:
            del merged[key]
    return merged
