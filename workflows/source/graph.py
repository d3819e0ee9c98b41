"""A graph of nodes in titled groups, written out in ComfyUI's API and editor formats."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

_WIDGET_TYPES = ("INT", "FLOAT", "STRING", "BOOLEAN", "COMBO", "COMFY_DYNAMICCOMBO_V3")
_NOTE = "MarkdownNote"
_WIDTH, _GAP, _TITLE = 360, 40, 50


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


def _is_widget(spec: list[Any]) -> bool:
    return isinstance(spec[0], list) or spec[0] in _WIDGET_TYPES


def _options(spec: list[Any]) -> Json:
    return spec[1] if len(spec) > 1 else {}


def _default(spec: list[Any]) -> Any:
    first = (spec[0] if isinstance(spec[0], list) else _options(spec).get("options")) or [""]
    return _options(spec).get("default", first[0]["key"] if isinstance(first[0], dict) else first[0])


class Graph:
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
        defaults = {name: _default(spec) for name, spec in required.items() if _is_widget(spec)}
        return self._place(Node(len(self.nodes) + 1, kind, {**defaults, **inputs}, title, room))

    def note(self, text: str, height: int) -> None:
        self._place(Node(len(self.nodes) + 1, _NOTE, {"text": text}, "About", height))

    def _place(self, node: Node) -> Node:
        self.groups[-1][1].append(node)
        return node

    def _specs(self, kind: str) -> Json:
        declared = self.schemas[kind]["input"]
        return {**declared.get("required", {}), **declared.get("optional", {})}

    def api(self) -> Json:
        return {str(n.id): {"class_type": n.kind, "inputs": n.inputs} for n in self.nodes if n.kind != _NOTE}

    def editor(self) -> Json:
        links: list[list[Any]] = []
        nodes = {node.id: self._editor_node(node, links) for node in self.nodes}
        for link, source, slot, *_ in links:
            nodes[source]["outputs"][slot]["links"].append(link)
        groups = []
        for column, (title, members) in enumerate(self.groups):
            x, y = column * (_WIDTH + 2 * _GAP), _TITLE + _GAP
            for member in members:
                nodes[member.id]["pos"] = [x + _GAP // 2, y]
                y += nodes[member.id]["size"][1] + _TITLE
            bounds = [x, 0, _WIDTH + _GAP, y - _GAP // 2]
            groups.append({"id": column + 1, "title": title, "bounding": bounds, "color": "#3f789e", "flags": {}})
        return {
            "last_node_id": len(nodes),
            "last_link_id": len(links),
            "nodes": list(nodes.values()),
            "links": links,
            "groups": groups,
            "config": {},
            "extra": {},
            "version": 0.4,
        }

    def _editor_node(self, node: Node, links: list[list[Any]]) -> Json:
        drawn: Json = {"id": node.id, "type": node.kind, "flags": {}, "order": node.id - 1, "mode": 0, "properties": {}}
        if node.title:
            drawn["title"] = node.title
        if node.kind == _NOTE:
            return {**drawn, "size": [_WIDTH, node.room], "widgets_values": [node.inputs["text"]]}
        schema = self.schemas[node.kind]
        inputs: list[Json] = []
        values: list[Any] = []
        height = node.room + 10
        for name, spec in sorted(self._specs(node.kind).items(), key=lambda item: _is_widget(item[1])):
            value = node.inputs.get(name)
            linked = isinstance(value, list)
            if _is_widget(spec):
                values.append(_default(spec) if linked or value is None else value)
                height += 100 if _options(spec).get("multiline") else 26
                if _options(spec).get("control_after_generate"):
                    values.append("fixed")
                    height += 26
            if linked or not _is_widget(spec):
                socket: Json = {"name": name, "type": spec[0], "link": len(links) + 1 if linked else None}
                if isinstance(value, list):
                    links.append([len(links) + 1, int(value[0]), value[1], node.id, len(inputs), spec[0]])
                inputs.append({**socket, "widget": {"name": name}} if _is_widget(spec) else socket)
        named = zip(schema["output_name"], schema["output"], strict=True)
        outputs = [{"name": name, "type": kind, "links": []} for name, kind in named]
        height += 20 * max(len(outputs), sum("widget" not in socket for socket in inputs))
        if node.models:
            drawn["properties"]["models"] = node.models
        return {**drawn, "size": [_WIDTH, height], "inputs": inputs, "outputs": outputs, "widgets_values": values}
