"""Builds graphs in ComfyUI's API format, checked against a server's node schemas."""

from dataclasses import dataclass, field
from typing import Any

from ...backends.catalogue import File, catalogue

Json = dict[str, Any]
Link = list[Any]
_RECIPE_NODES = {
    "qwen-image-edit-2511": "WorldStateQwenEditor",
    "flux2-klein-4b": "WorldStateKleinEditor",
    "wan2.2-flf-14b": "WorldStateWanRenderer",
    "wan2.1-vace-1.3b": "WorldStateVaceRenderer",
    "minimax-h3": "WorldStateMiniMaxRenderer",
}

_WIDGET_TYPES = ("INT", "FLOAT", "STRING", "BOOLEAN", "COMBO", "COMFY_DYNAMICCOMBO_V3")


@dataclass
class Node:
    id: int
    kind: str
    inputs: Json
    title: str = ""
    room: int = 0
    """Extra height, for a result that the node shows once it has run."""
    models: list[Json] = field(default_factory=list)

    def __getitem__(self, slot: int) -> list[Any]:
        """A link from this output, as the API format spells it."""
        return [str(self.id), slot]


def is_widget(spec: list[Any]) -> bool:
    return isinstance(spec[0], list) or spec[0] in _WIDGET_TYPES


def options_of(spec: list[Any]) -> Json:
    return spec[1] if len(spec) > 1 else {}


def offered_by(spec: list[Any]) -> list[Any] | None:
    """A combo's choices."""
    return spec[0] if isinstance(spec[0], list) else options_of(spec).get("options")


def default_of(spec: list[Any]) -> Any:
    first = offered_by(spec) or [""]
    return options_of(spec).get("default", first[0]["key"] if isinstance(first[0], dict) else first[0])


class ApiGraph:
    def __init__(self, schemas: Json) -> None:
        """`schemas` is a server's /object_info."""
        self.schemas = schemas
        self.groups: list[tuple[str, list[Node]]] = []

    @property
    def nodes(self) -> list[Node]:
        return [node for _, nodes in self.groups for node in nodes]

    def group(self, title: str) -> None:
        """Start a new column."""
        self.groups.append((title, []))

    def add(self, kind: str, /, title: str = "", room: int = 0, **inputs: Any) -> Node:
        """Widgets that are not given get their defaults."""
        specs = self._specs(kind)
        for name in inputs.keys() - specs.keys():
            raise KeyError(f"{kind} has no input {name}")
        required = self.schemas[kind]["input"].get("required", {})
        defaults = {name: default_of(spec) for name, spec in required.items() if is_widget(spec)}
        return self._place(Node(len(self.nodes) + 1, kind, {**defaults, **inputs}, title, room))

    def _place(self, node: Node) -> Node:
        self.groups[-1][1].append(node)
        return node

    def _specs(self, kind: str) -> Json:
        declared = self.schemas[kind]["input"]
        return {**declared.get("required", {}), **declared.get("optional", {})}

    def api(self) -> Json:
        return {str(n.id): {"class_type": n.kind, "inputs": n.inputs} for n in self.nodes if n.kind in self.schemas}


def _loader(graph: ApiGraph, file: File, clip_type: str, upstream: Link | None) -> Node:
    if file.folder == "diffusion_models":
        node = graph.add("UNETLoader", unet_name=file.name)
    elif file.folder == "text_encoders":
        node = graph.add("CLIPLoader", clip_name=file.name, type=clip_type)
    elif file.folder == "vae":
        node = graph.add("VAELoader", vae_name=file.name)
    else:
        node = graph.add("LoraLoaderModelOnly", model=upstream, lora_name=file.name)
    node.models = [{"name": file.name, "url": file.url, "directory": file.folder}]
    return node


def add_recipe(graph: ApiGraph, name: str, settings: str | None = None) -> Link:
    """A native editor or renderer with its loaders, in a group of their own."""
    model = catalogue().model(name)
    graph.group(model.kind.capitalize())
    sockets: dict[str, Link] = {}
    for file in (file for file in model.files if file not in model.loras or model.sampling(settings).loras):
        sockets[file.role] = _loader(graph, file, model.clip_type, sockets.get(file.role))[0]
    return graph.add(_RECIPE_NODES[name], "", 0, settings=settings or next(iter(model.settings)), **sockets)[0]


def upstream(prompt: Json, key: str) -> Json:
    """The node of an API-format graph, and all that leads to it."""
    found: Json = {}
    waiting = [key]
    while waiting:
        if (key := waiting.pop()) in prompt and key not in found:
            found[key] = prompt[key]
            waiting += [str(value[0]) for value in prompt[key]["inputs"].values() if isinstance(value, list) and value]
    return found
