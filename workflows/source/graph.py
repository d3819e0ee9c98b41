"""Writes a graph in the format of ComfyUI's editor, with each group of nodes laid out as a titled column."""

from typing import Any, NamedTuple

from ...batch.workers.api_graph import ApiGraph, Json, Link, Node, default_of, is_widget, options_of

_NOTE_TYPE = "MarkdownNote"
_GROUP_COLOUR = "#3f789e"
_FORMAT_VERSION = 0.4

# Sizes, in the editor's pixels.
_NODE_WIDTH = 360
_GAP = 40
_TITLE_HEIGHT = 50
_NODE_PADDING = 10
_SOCKET_HEIGHT = 20
_WIDGET_HEIGHT = 26
_TEXT_BOX_HEIGHT = 100

# The height to leave free on a node, as its `room`, for what it shows once it has run.
PROGRESS_HEIGHT = 60
TEXT_HEIGHT = 150
VIEW_HEIGHT = 300
"""For a result that the pack's front end draws, such as a state or a verdict."""
PREVIEW_HEIGHT = 240
"""For a video or an image."""


class _EditorLink(NamedTuple):
    """A wire between two nodes. The editor's format holds these fields as a list."""

    id: int
    source_node: int
    source_slot: int
    target_node: int
    target_slot: int
    socket_type: str


class Graph(ApiGraph):
    """A graph that can be written for the editor as well as for the API."""

    def note(self, text: str, height: int) -> None:
        """Adds a Markdown note to the current group. Only the editor's form has it."""
        node_id = len(self.nodes) + 1
        self._place(Node(node_id, _NOTE_TYPE, {"text": text}, "About", height))

    def save_video(self, video: Link, name: str) -> None:
        """Adds a node that saves a video under `worldstate/` in the output folder."""
        # The oldest ComfyUI that the pack supports requires the codec, which later ones leave optional.
        self.add("SaveVideo", room=PREVIEW_HEIGHT, filename_prefix=f"worldstate/{name}", codec="auto", video=video)

    def preview_image(self, images: Link, title: str) -> None:
        """Adds a node that shows images."""
        self.add("PreviewImage", title=title, room=PREVIEW_HEIGHT, images=images)

    def editor(self) -> Json:
        """Returns the graph as the editor saves it."""
        links: list[_EditorLink] = []
        editor_nodes = {node.id: self._editor_node(node, links) for node in self.nodes}
        for link in links:
            source_output = editor_nodes[link.source_node]["outputs"][link.source_slot]
            source_output["links"].append(link.id)

        groups = []
        for column, (title, members) in enumerate(self.groups):
            groups.append(_lay_out_group(column, title, [editor_nodes[member.id] for member in members]))
        return {
            "last_node_id": len(editor_nodes),
            "last_link_id": len(links),
            "nodes": list(editor_nodes.values()),
            "links": [list(link) for link in links],
            "groups": groups,
            "config": {},
            "extra": {},
            "version": _FORMAT_VERSION,
        }

    def _editor_node(self, node: Node, links: list[_EditorLink]) -> Json:
        """Returns a node in the editor's format, without its position, and appends the wires into it to `links`."""
        common: Json = {"id": node.id, "type": node.kind, "flags": {}, "order": node.id - 1, "mode": 0}
        common["properties"] = {"models": node.models} if node.models else {}
        if node.title:
            common["title"] = node.title
        if node.kind == _NOTE_TYPE:
            return {**common, "size": [_NODE_WIDTH, node.room], "widgets_values": [node.inputs["text"]]}

        specs = self._specs(node.kind)
        socket_specs = {name: spec for name, spec in specs.items() if not is_widget(spec)}
        widget_specs = {name: spec for name, spec in specs.items() if is_widget(spec)}
        inputs = _input_sockets(node, socket_specs | widget_specs, links)

        schema = self.schemas[node.kind]
        outputs = [
            {"name": name, "type": socket_type, "links": []}
            for name, socket_type in zip(schema["output_name"], schema["output"], strict=True)
        ]

        sockets_height = _SOCKET_HEIGHT * max(len(outputs), len(socket_specs))
        widgets_height = sum(_widget_height(spec) for spec in widget_specs.values())
        height = _NODE_PADDING + sockets_height + widgets_height + node.room
        return {
            **common,
            "size": [_NODE_WIDTH, height],
            "inputs": inputs,
            "outputs": outputs,
            "widgets_values": _widget_values(node, widget_specs),
        }


def _input_sockets(node: Node, specs: Json, links: list[_EditorLink]) -> list[Json]:
    """Returns the node's input sockets, and appends their wires to `links`. A widget has one only if it is wired."""
    sockets: list[Json] = []
    for name, spec in specs.items():
        value = node.inputs.get(name)
        if is_widget(spec) and not isinstance(value, list):
            continue
        socket_type = spec[0]
        socket: Json = {"name": name, "type": socket_type, "link": None}
        if isinstance(value, list):
            source_node, source_slot = value
            link = _EditorLink(
                id=len(links) + 1,
                source_node=int(source_node),
                source_slot=source_slot,
                target_node=node.id,
                target_slot=len(sockets),
                socket_type=socket_type,
            )
            links.append(link)
            socket["link"] = link.id
        if is_widget(spec):
            socket["widget"] = {"name": name}
        sockets.append(socket)
    return sockets


def _widget_values(node: Node, widget_specs: Json) -> list[Any]:
    values = []
    for name, spec in widget_specs.items():
        value = node.inputs.get(name)
        is_wired = isinstance(value, list)
        if value is None or is_wired:
            value = default_of(spec)
        values.append(value)
        if _has_seed_control(spec):
            values.append("fixed")
    return values


def _widget_height(spec: list[Any]) -> int:
    height = _TEXT_BOX_HEIGHT if options_of(spec).get("multiline") else _WIDGET_HEIGHT
    if _has_seed_control(spec):
        height += _WIDGET_HEIGHT
    return height


def _has_seed_control(spec: list[Any]) -> bool:
    """Returns whether the editor follows this widget with a second one, which says how it changes after a run."""
    return bool(options_of(spec).get("control_after_generate"))


def _lay_out_group(column: int, title: str, editor_nodes: list[Json]) -> Json:
    """Gives the nodes their positions, one under another, and returns the group that frames them."""
    margin = _GAP // 2
    left = column * (_NODE_WIDTH + 2 * _GAP)
    top = _TITLE_HEIGHT + _GAP
    for editor_node in editor_nodes:
        editor_node["pos"] = [left + margin, top]
        _, height = editor_node["size"]
        top += height + _TITLE_HEIGHT
    bounds = [left, 0, _NODE_WIDTH + _GAP, top - margin]
    return {"id": column + 1, "title": title, "bounding": bounds, "color": _GROUP_COLOUR, "flags": {}}
