"""Finds a game's nodes in a workflow of the API's format, and reads their inputs without running it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel

from ...errors import InputError

LOAD_GAME = "WorldStateLoadGame"
RULE_EXECUTE = "WorldStateRuleExecute"
RECORD_TURN = "WorldStateRecordTurn"
SAVE_GAME = "WorldStateSaveGame"

_PRIMITIVES = ("PrimitiveString", "PrimitiveStringMultiline", "PrimitiveInt")
_INPUTS_THAT_CARRY_A_GAME = ("game", "turn")
_T = TypeVar("_T", str, int)


class Node(BaseModel):
    """One node of a workflow. An input is a value, or a link in the form [node id, output index]."""

    class_type: str
    inputs: dict[str, Any] = {}

    def linked_id(self, name: str) -> str | None:
        """Returns the id of the node that is wired to an input, or None if none is."""
        value = self.inputs.get(name)
        if isinstance(value, list) and value:
            return str(value[0])
        return None


@dataclass(frozen=True)
class InputChange:
    """A new value for one input of one node."""

    node: str
    name: str
    value: str | int


@dataclass(frozen=True)
class GameNodes:
    """The ids of the nodes that resume a game, play it and save it."""

    load: str
    save: str | None = None
    rule: str | None = None
    """Its Rule Execute, if a run plays exactly one turn between resuming and saving."""


class Workflow(BaseModel):
    """A workflow's nodes, by their ids."""

    nodes: dict[str, Node]

    def node(self, node_id: str) -> Node:
        """Returns the node with this id."""
        if node_id not in self.nodes:
            raise InputError(f"The workflow has no node {node_id}. It may be muted or bypassed.")
        return self.nodes[node_id]

    def ids_of(self, class_type: str) -> list[str]:
        """Returns the ids of the nodes of one type."""
        return [node_id for node_id, node in self.nodes.items() if node.class_type == class_type]

    def ids_from(self, node_id: str) -> list[str]:
        """Returns this node's id, and those of all the nodes that it leads to."""
        found = [node_id]
        for source_id in found:  # The list grows as it is walked.
            for other_id, other in self.nodes.items():
                if other_id not in found and source_id in map(other.linked_id, other.inputs):
                    found.append(other_id)
        return found

    def value(self, node_id: str, name: str, expected: type[_T]) -> _T:
        """Returns the text or number of an input, whether it is typed there or comes from a primitive."""
        source_id, source_name = self._typed_at(node_id, name)
        value = self.node(source_id).inputs.get(source_name)
        if not isinstance(value, expected):
            raise InputError(f"The input '{name}' has no usable value. Give it one.")
        return value

    def changes(self, node_id: str, name: str, value: str | int) -> list[InputChange]:
        """Returns the change that gives an input this value where it is typed, or none if it has that already."""
        source_id, source_name = self._typed_at(node_id, name)
        if self.node(source_id).inputs.get(source_name) == value:
            return []
        return [InputChange(source_id, source_name, value)]

    def _typed_at(self, node_id: str, name: str) -> tuple[str, str]:
        """Returns the node and the input in which an input's value is typed."""
        source_name = name
        for _ in self.nodes:
            linked_id = self.node(node_id).linked_id(source_name)
            if linked_id is None:
                return node_id, source_name
            if self.node(linked_id).class_type not in _PRIMITIVES:
                raise needs_a_run_error(name, self.node(linked_id))
            node_id, source_name = linked_id, "value"
        raise InputError(f"The wires that lead to '{name}' go round in a circle.")

    def game_nodes(self, node_id: str) -> GameNodes:
        """Returns the nodes of the game that this node is a part of."""
        load_id = list(self._game_sources(node_id))[-1]
        if self.node(load_id).class_type != LOAD_GAME:
            raise InputError("This game does not come from a Start or Resume Game node, so the panel cannot show it.")

        paths = [list(self._game_sources(save_id)) for save_id in self.ids_of(SAVE_GAME)]
        paths = [path for path in paths if path[-1] == load_id]
        if not paths:
            return GameNodes(load_id)
        path = max(paths, key=lambda path: (self._is_one_turn(path), self._has_one_name(path)))
        if self._is_one_turn(path):
            save_id, _, rule_id, _ = path
            return GameNodes(load_id, save_id, rule_id)
        return GameNodes(load_id, save=path[0])

    def _game_sources(self, node_id: str) -> Iterator[str]:
        """Yields this node's id, and then the id of each node that its game has come through, back to the first."""
        for _ in self.nodes:
            yield node_id
            node = self.node(node_id)
            linked_ids = [node.linked_id(name) for name in _INPUTS_THAT_CARRY_A_GAME]
            source_id = next(filter(None, linked_ids), None)
            if source_id is None:
                return
            node_id = source_id
        raise InputError("The wires that carry the game go round in a circle, or the workflow is empty.")

    def _is_one_turn(self, path: list[str]) -> bool:
        return [self.node(node_id).class_type for node_id in path] == [SAVE_GAME, RECORD_TURN, RULE_EXECUTE, LOAD_GAME]

    def _has_one_name(self, path: list[str]) -> bool:
        return self.node(path[0]).inputs.get("name") == self.node(path[-1]).inputs.get("name")


def needs_a_run_error(name: str, source: Node) -> InputError:
    """Returns the error for an input whose value only a run could work out."""
    return InputError(
        f"The game cannot be shown without a run, because '{name}' comes from the node {source.class_type}. "
        "Type it in, or wire it from a primitive."
    )
