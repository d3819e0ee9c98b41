"""Lays a graph out in titled groups, in the format of ComfyUI's editor."""

from typing import Any

from ...batch.workers.api_graph import ApiGraph, Json, Node, default_of, is_widget, options_of

_NOTE = "MarkdownNote"
_WIDTH, _GAP, _TITLE = 360, 40, 50


class Graph(ApiGraph):
    def note(self, text: str, height: int) -> None:
        self._place(Node(len(self.nodes) + 1, _NOTE, {"text": text}, "About", height))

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
        for name, spec in sorted(self._specs(node.kind).items(), key=lambda item: is_widget(item[1])):
            value = node.inputs.get(name)
            linked = isinstance(value, list)
            if is_widget(spec):
                values.append(default_of(spec) if linked or value is None else value)
                height += 100 if options_of(spec).get("multiline") else 26
                if options_of(spec).get("control_after_generate"):
                    values.append("fixed")
                    height += 26
            if linked or not is_widget(spec):
                socket: Json = {"name": name, "type": spec[0], "link": len(links) + 1 if linked else None}
                if isinstance(value, list):
                    links.append([len(links) + 1, int(value[0]), value[1], node.id, len(inputs), spec[0]])
                inputs.append({**socket, "widget": {"name": name}} if is_widget(spec) else socket)
        named = zip(schema["output_name"], schema["output"], strict=True)
        outputs = [{"name": name, "type": kind, "links": []} for name, kind in named]
        height += 20 * max(len(outputs), sum("widget" not in socket for socket in inputs))
        if node.models:
            drawn["properties"]["models"] = node.models
        return {**drawn, "size": [_WIDTH, height], "inputs": inputs, "outputs": outputs, "widgets_values": values}
