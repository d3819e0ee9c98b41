"""Builds the graphs with which a ComfyUI server performs one stage of a task, or films a whole story."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from ...backends.catalogue import catalogue
from ...backends.local import default_reasoner_name
from ...backends.remote.profiles import PROFILE_PREFIX
from ...pipeline.model_selection import ModelSelection, Role
from ...pipeline.record import Settings
from .api_graph import (
    CASE_INPUT_NODE,
    CASE_RESULT_NODE,
    DRAFT_MODELS_NODE,
    STAGE_NODE,
    ApiGraph,
    Json,
    Link,
    add_recipe,
    combo_choices,
    subgraph_for,
)
from .worker import Rejected

_LOAD_REASONER_NODE = "WorldStateLoadReasoner"
_STORY_SETTINGS = {
    "seed",
    "width",
    "height",
    "length",
    "edit_attempts",
    "render_attempts",
    "on_failure",
    "judge_frames",
}
_SOCKET_TYPES: dict[Role, str] = {
    "vlm": "WORLDSTATE_VLM",
    "reasoner": "WORLDSTATE_REASONER",
    "editor": "WORLDSTATE_EDITOR",
    "renderer": "WORLDSTATE_RENDERER",
}
"""The output by which a model is found in a loaders workflow. The judge is never taken from there."""
_DRAFT_OUTPUTS: dict[Role, int] = {"editor": 0, "renderer": 1}


@dataclass(frozen=True)
class _ModelNodes:
    """The nodes that load one model, and the link to the output that gives it."""

    nodes: Json
    output: Link


@dataclass(frozen=True)
class StageGraphs:
    """The graphs for one server. Each model comes from the user's `loaders` workflow, or else from the selection."""

    server_name: str
    schemas: Json
    models: ModelSelection
    loaders: Json

    def loaders_have_a_model(self) -> bool:
        """Returns whether the loaders workflow gives any model that a stage could use."""
        return any(self._from_loaders(role) for role in _SOCKET_TYPES)

    def stage(self, role: Role) -> Json:
        """Returns the graph of a stage that needs this model.

        The model's nodes are the same for every case, so the server keeps it loaded through a pass.
        """
        nodes: Json = {}
        inputs: Json = {"case": ""}
        for socket, model in self._models_by_socket(role).items():
            nodes.update(model.nodes)
            inputs[socket] = model.output
        nodes["stage"] = {"class_type": STAGE_NODE, "inputs": inputs}
        return nodes

    def story(self, settings: Settings) -> Json:
        """Returns the graph that films a script. It runs whole, since each shot waits for the one before."""
        model_nodes: Json = {}
        inputs: Json = {}
        for role in ("vlm", "editor", "renderer"):
            for socket, model in self._models_by_socket(role).items():
                # Each model's nodes are numbered from 1, so their ids need a prefix in a shared graph.
                model_nodes.update(_prefix_nodes(model.nodes, role))
                inputs[socket] = _prefix_link(model.output, role)
        inputs.update(settings.model_dump(include=_STORY_SETTINGS))

        graph = self._new_graph()
        case = graph.add(CASE_INPUT_NODE)
        story = graph.add("WorldStateStory", script=case[0], folder="worldstate/evaluated", **inputs)
        graph.add(CASE_RESULT_NODE, video=story[0])
        return model_nodes | graph.api()

    def _new_graph(self) -> ApiGraph:
        graph = ApiGraph(self.schemas)
        graph.group("")
        return graph

    def _models_by_socket(self, role: Role) -> dict[str, _ModelNodes]:
        """Returns a role's model by the socket that takes it. A VLM or a judge may come with a reasoner."""
        model = self._from_loaders(role)
        if model is None:
            model = self._from_selection(role)
        if role not in ("vlm", "judge"):
            return {role: model}
        reasoner = self._reasoner()
        if reasoner is None:
            return {"vlm": model}
        return {"vlm": model, "reasoner": reasoner}

    def _reasoner(self) -> _ModelNodes | None:
        """Returns None if no reasoner is named, since the server's VLM node then brings its own."""
        from_loaders = self._from_loaders("reasoner")
        if from_loaders:
            # It shares a graph with the VLM's nodes, which may have the same ids.
            nodes = _prefix_nodes(from_loaders.nodes, "reasoner")
            return _ModelNodes(nodes, _prefix_link(from_loaders.output, "reasoner"))
        name = self.models.reasoner
        if name is None:
            return None
        profile = name.removeprefix(PROFILE_PREFIX) if name.startswith(PROFILE_PREFIX) else ""
        # A profile must be one of the server's. The node then ignores its model, but still needs a valid one.
        model = default_reasoner_name() if profile else self._server_choice(_LOAD_REASONER_NODE, "model", name)
        inputs = {"model": model, "quantization": self.models.quantize, "profile": profile}
        node = {"class_type": _LOAD_REASONER_NODE, "inputs": inputs}
        return _ModelNodes(nodes={"reasoner": node}, output=["reasoner", 0])

    def _from_loaders(self, role: Role) -> _ModelNodes | None:
        socket_type = _SOCKET_TYPES.get(role)
        if socket_type is None:
            return None
        for node_id, node in self.loaders.items():
            output_types = self.schemas.get(node["class_type"], {}).get("output", ())
            if socket_type in output_types:
                return _ModelNodes(subgraph_for(self.loaders, node_id), [node_id, output_types.index(socket_type)])
        return None

    def _from_selection(self, role: Role) -> _ModelNodes:
        name, folder = self.models.source(role)
        if self.models.function(role):
            raise Rejected(f"A story is filmed whole on the server, which cannot call {name}. Leave out --server.")
        if folder:
            raise Rejected(f"A server cannot load the folder {folder}. Name its own files with --loaders.")
        graph = self._new_graph()
        if role in ("vlm", "judge"):
            loader = graph.add(
                "WorldStateLoadVLM", model=name, quantization=self.models.quantize, threshold=self.models.threshold
            )
            output = loader[0]
        elif catalogue().model(name).files:
            output = add_recipe(graph, name, self.models.settings(role))
        else:
            output = graph.add(DRAFT_MODELS_NODE)[_DRAFT_OUTPUTS[role]]
        for node in graph.nodes:
            for input_name, value in node.inputs.items():
                node.inputs[input_name] = self._server_choice(node.kind, input_name, value)
        return _ModelNodes(graph.api(), output)

    def _server_choice(self, node_type: str, input_name: str, value: object) -> object:
        """Returns an input's value as the server lists it. A model's file may be in a subfolder there."""
        spec = self.schemas[node_type]["input"]["required"].get(input_name)
        choices = combo_choices(spec) if spec else None
        if choices is None or value in choices:
            return value
        for choice in choices:
            if PurePosixPath(choice.replace("\\", "/")).name == value:
                return choice
        remedy = "Run the template 'Get the models' there, or use --loaders."
        raise Rejected(f"{self.server_name} does not have {value}. {remedy}")


def _prefix_link(link: Link, prefix: str) -> Link:
    return [f"{prefix} {link[0]}", link[1]]


def _prefix_nodes(nodes: Json, prefix: str) -> Json:
    """Returns the nodes with a prefix on their ids, and on the links between them."""
    prefixed = {}
    for node_id, node in nodes.items():
        inputs = dict(node["inputs"])
        for name, value in inputs.items():
            if isinstance(value, list):
                inputs[name] = _prefix_link(value, prefix)
        prefixed[f"{prefix} {node_id}"] = {**node, "inputs": inputs}
    return prefixed
