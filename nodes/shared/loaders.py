"""Loads a catalogue's editor or renderer from within a node, with the same loader nodes that a workflow has."""

from pathlib import Path
from typing import Any

import folder_paths

import nodes

from ...backends.catalogue import File, catalogue
from ...backends.downloads import Download
from ...batch.workers.api_graph import ApiGraph, Json, add_recipe
from ...errors import InputError
from . import folders, host


class _InstalledSchemas(dict[str, Json]):
    """The inputs of this ComfyUI's nodes, in the form of /object_info. Each is looked up when it is first needed."""

    def __missing__(self, node_id: str) -> Json:
        self[node_id] = {"input": nodes.NODE_CLASS_MAPPINGS[node_id].INPUT_TYPES()}
        return self[node_id]


def load_recipe(name: str, hidden: Any) -> Any:
    """Returns the model at its default settings. `hidden` has the calling node's `dynprompt` and `unique_id`."""
    menu_names = {file.name: _menu_name(file) for file in catalogue().model(name).files}
    graph = ApiGraph(_InstalledSchemas())
    add_recipe(graph, name)
    outputs: dict[str, tuple[Any, ...]] = {}

    def resolve(value: Any) -> Any:
        if isinstance(value, list):
            source_id, slot = value
            return outputs[source_id][slot]
        return menu_names.get(value, value)

    def inputs_of(given: Json) -> Json:
        return {input_name: resolve(value) for input_name, value in given.items()}

    *loaders, recipe_node = graph.nodes
    for loader in loaders:
        outputs[str(loader.id)] = host.run_core_node(loader.kind, **inputs_of(loader.inputs))

    # ComfyUI gives a node its hidden inputs in this way too, on a copy of its class.
    node_class = nodes.NODE_CLASS_MAPPINGS[recipe_node.kind]
    prepared_class: Any = type(node_class.__name__, (node_class,), {"hidden": hidden})
    return prepared_class.execute(**inputs_of(recipe_node.inputs)).args[0]


def _menu_name(file: File) -> str:
    """Returns the name by which a loader knows the file, which may be in a subfolder."""
    download = Download(file, folders.model_path(file))
    if download.find() is not None:
        for name in folder_paths.get_filename_list(file.folder):
            if Path(name).name == file.name:
                return str(name)
    raise InputError(f"A model file is missing ({download.describe()}). Get it with the Download Models node.")
