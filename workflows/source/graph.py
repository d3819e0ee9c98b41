"""Writes a graph in the format of ComfyUI's editor."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...batch.workers.api_graph import ApiGraph, Json, Link, Node, default_of, is_widget, options_of
from .layout import NOTE_WIDTH, Column, lay_out

_NOTE_TYPE = "MarkdownNote"
_FORMAT_VERSION = 0.4

# Sizes, in the editor's pixels. Nodes 2.0 draws taller rows than the classic style, so these are its heights.
_NODE_WIDTH = 360
_NODE_PADDING = 42
_SOCKET_HEIGHT = 20
_WIDGET_HEIGHT = 28
_TEXT_LINE_HEIGHT = 36
_TEXT_BOX_HEIGHT = 72

# The height to add to a node, as its `room`. A node that shows one of the pack's results makes room for it by itself.
BUTTON_HEIGHT = 32
"""For a button that the pack's front end adds."""
PREVIEW_HEIGHT = 180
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

    def __init__(self, schemas: Json) -> None:
        super().__init__(schemas)
        self.group("")
        self._columns: list[tuple[str, Sequence[Node]]] = []
        self._folded_ids: set[int] = set()

    def note(self, text: str, height: int) -> None:
        """Adds the workflow's Markdown note. Only the editor's form has it."""
        node_id = len(self.nodes) + 1
        self._place(Node(node_id, _NOTE_TYPE, {"text": text}, "Read this first", height))

    def column(self, title: str, *nodes: Node, folded: Sequence[Node] = ()) -> None:
        """Shows these nodes as the next column, with those that are also in `folded` collapsed to their titles.

        Nodes that are in no column are folded under the note. If there are no columns, each group is one.
        """
        self._columns.append((title, nodes))
        self._folded_ids |= {node.id for node in folded}

    def save_video(self, video: Link, name: str) -> Node:
        """Adds a node that saves a video under `worldstate/` in the output folder, and returns it.

        It grows to show the video without moving other nodes, so put it last in its column.
        """
        prefix = f"worldstate/{name}"
        # The oldest ComfyUI that the pack supports requires the codec, which later ones leave optional.
        return self.add("SaveVideo", room=PREVIEW_HEIGHT, filename_prefix=prefix, codec="auto", video=video)

    def preview_image(self, images: Link, title: str) -> Node:
        """Adds a node that shows images, and returns it."""
        return self.add("PreviewImage", title=title, room=PREVIEW_HEIGHT, images=images)

    def editor(self) -> Json:
        """Returns the graph as the editor saves it."""
        links: list[_EditorLink] = []
        editor_nodes = {node.id: self._editor_node(node, links) for node in self.nodes}
        for link in links:
            source_output = editor_nodes[link.source_node]["outputs"][link.source_slot]
            source_output["links"].append(link.id)

        groups = self._lay_out(editor_nodes)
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

    def _lay_out(self, editor_nodes: dict[int, Json]) -> list[Json]:
        """Places the nodes, which are given by their ids, and returns their groups."""
        unplaced = dict(editor_nodes)
        note = next((unplaced.pop(node.id) for node in self.nodes if node.kind == _NOTE_TYPE), None)
        columns = []
        for title, nodes in self._columns or self.groups:
            members = [unplaced.pop(node.id) for node in nodes if node.kind != _NOTE_TYPE]
            if members:
                columns.append(Column(title, members))
        return lay_out(note, columns, others=list(unplaced.values()))

    def _editor_node(self, node: Node, links: list[_EditorLink]) -> Json:
        """Returns a node in the editor's format, without its position, and appends the wires into it to `links`."""
        flags = {"collapsed": True} if node.id in self._folded_ids else {}
        common: Json = {"id": node.id, "type": node.kind, "flags": flags, "order": node.id - 1, "mode": 0}
        common["properties"] = {"models": node.models} if node.models else {}
        if node.title:
            common["title"] = node.title
        if node.kind == _NOTE_TYPE:
            return {**common, "size": [NOTE_WIDTH, node.room], "widgets_values": [node.inputs["text"]]}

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
    if options_of(spec).get("multiline"):
        return _TEXT_BOX_HEIGHT
    return _TEXT_LINE_HEIGHT if spec[0] == "STRING" else _WIDGET_HEIGHT


def _has_seed_control(spec: list[Any]) -> bool:
    """Returns whether the editor follows this widget with a second one, which says how it changes after a run."""
    return bool(options_of(spec).get("control_after_generate"))
