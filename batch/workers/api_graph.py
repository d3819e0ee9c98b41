"""Reads and builds graphs in ComfyUI's API format. Those that are built are checked against a server's node schemas."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...backends.catalogue import File, catalogue
from ...errors import InputError
from ...media.files import read_json

Json = dict[str, Any]
Link = list[Any]
"""The value of an input that is wired to another node: that node's id, and the number of its output."""
InputSpec = list[Any]
"""An input in a node's schema: its type or its list of choices, and then perhaps its options."""

CASE_INPUT_NODE = "WorldStateCaseInput"
CASE_RESULT_NODE = "WorldStateCaseResult"
STAGE_NODE = "WorldStateBenchStage"
DRAFT_MODELS_NODE = "WorldStateDraftModels"

_WIDGET_TYPES = ("INT", "FLOAT", "STRING", "BOOLEAN", "COMBO", "COMFY_DYNAMICCOMBO_V3")
_MAX_WORKFLOW_BYTES = 16 << 20


@dataclass
class Node:
    """One node of a graph that is being built."""

    id: int
    kind: str
    """Its `class_type`."""
    inputs: Json
    title: str = ""
    room: int = 0
    """Extra height, for a result that the node shows once it has run."""
    models: list[Json] = field(default_factory=list)
    """The files that it loads, and where ComfyUI's editor can download them."""

    def __getitem__(self, slot: int) -> Link:
        """Returns a link from the output of this number."""
        return [str(self.id), slot]


def is_widget(spec: InputSpec) -> bool:
    """Returns whether an input is set on the node itself, rather than only by a link."""
    return isinstance(spec[0], list) or spec[0] in _WIDGET_TYPES


def options_of(spec: InputSpec) -> Json:
    """Returns an input's options, such as its default and its tooltip."""
    return spec[1] if len(spec) > 1 else {}


def combo_choices(spec: InputSpec) -> list[Any] | None:
    """Returns the choices of a combo input, or None for an input of another type."""
    if isinstance(spec[0], list):
        return spec[0]
    return options_of(spec).get("options")


def default_of(spec: InputSpec) -> Any:
    """Returns a widget's default, or else its first choice, or else an empty text."""
    options = options_of(spec)
    if "default" in options:
        return options["default"]
    choices = combo_choices(spec)
    if not choices:
        return ""
    if isinstance(choices[0], dict):  # A dynamic combo, whose choices bring further inputs.
        return choices[0]["key"]
    return choices[0]


class ApiGraph:
    """A graph that is built node by node, in titled groups."""

    def __init__(self, schemas: Json) -> None:
        """`schemas` is a server's /object_info."""
        self.schemas = schemas
        self.groups: list[tuple[str, list[Node]]] = []

    @property
    def nodes(self) -> list[Node]:
        """Returns every node, in the order in which they were added."""
        return [node for _title, nodes in self.groups for node in nodes]

    def group(self, title: str) -> None:
        """Starts a new group, which the nodes that are added next belong to."""
        self.groups.append((title, []))

    def add(self, kind: str, /, title: str = "", room: int = 0, **inputs: Any) -> Node:
        """Adds a node and returns it. Required widgets that are not given get their defaults."""
        specs = self._specs(kind)
        for name in inputs:
            if name not in specs:
                raise KeyError(f"{kind} has no input {name}")
        required = self.schemas[kind]["input"].get("required", {})
        defaults = {name: default_of(spec) for name, spec in required.items() if is_widget(spec)}
        node = Node(id=len(self.nodes) + 1, kind=kind, inputs=defaults | inputs, title=title, room=room)
        return self._place(node)

    def api(self) -> Json:
        """Returns the graph in API format, without the nodes that only the editor knows, such as notes."""
        server_nodes = [node for node in self.nodes if node.kind in self.schemas]
        return {str(node.id): {"class_type": node.kind, "inputs": node.inputs} for node in server_nodes}

    def _place(self, node: Node) -> Node:
        _title, nodes = self.groups[-1]
        nodes.append(node)
        return node

    def _specs(self, kind: str) -> Json:
        declared = self.schemas[kind]["input"]
        return {**declared.get("required", {}), **declared.get("optional", {})}


def add_recipe(graph: ApiGraph, name: str, settings: str | None = None) -> Link:
    """Adds a catalogue's editor or renderer and its loaders, in a group of their own, and returns its output."""
    model = catalogue().model(name)
    graph.group(model.kind.capitalize())
    links: dict[str, Link] = {}
    for file in model.files:
        if file in model.loras and not model.sampling(settings).loras:
            continue
        loader = _add_loader(graph, file, model.clip_type, base_model=links.get(file.role))
        links[file.role] = loader[0]
    default_settings = next(iter(model.settings))
    inputs: Json = {"settings": settings or default_settings, **links}
    return graph.add(model.node, **inputs)[0]


def _add_loader(graph: ApiGraph, file: File, clip_type: str, base_model: Link | None) -> Node:
    """Adds the node that loads one file. `base_model` is what a LoRA is applied to."""
    if file.folder == "diffusion_models":
        node = graph.add("UNETLoader", unet_name=file.name)
    elif file.folder == "text_encoders":
        node = graph.add("CLIPLoader", clip_name=file.name, type=clip_type)
    elif file.folder == "vae":
        node = graph.add("VAELoader", vae_name=file.name)
    else:
        node = graph.add("LoraLoaderModelOnly", model=base_model, lora_name=file.name)
    node.models = [{"name": file.name, "url": file.url, "directory": file.folder}]
    return node


def read_workflow(path: Path) -> Json:
    """Reads a workflow in API format, which may be wrapped in an object under `prompt`."""
    workflow = read_json(path, "workflow", _MAX_WORKFLOW_BYTES)
    if isinstance(workflow, dict):
        workflow = workflow.get("prompt", workflow)
    if not isinstance(workflow, dict) or not all(_is_api_node(node) for node in workflow.values()):
        raise InputError(f"{path}: this is not in ComfyUI's API format. Save it with File > Export (API).")
    return workflow


def _is_api_node(node: Any) -> bool:
    return isinstance(node, dict) and "class_type" in node and isinstance(node.get("inputs"), dict)


def subgraph_for(graph: Json, node_id: str) -> Json:
    """Returns one node of an API-format graph, with all the nodes that lead to it."""
    subgraph: Json = {}
    pending = [node_id]
    while pending:
        current = pending.pop()
        if current in subgraph or current not in graph:
            continue
        subgraph[current] = graph[current]
        for value in graph[current]["inputs"].values():
            if isinstance(value, list) and value:
                pending.append(str(value[0]))
    return subgraph
