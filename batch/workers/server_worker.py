"""Performs stages on a ComfyUI server: one small graph for each, or a user's workflow whole."""

import copy
import time
from collections.abc import Collection
from functools import cached_property
from pathlib import PurePosixPath

from ...backends.catalogue import catalogue
from ...backends.local import default_reasoner_name
from ...backends.protocols import Monitor
from ...backends.remote.profiles import PREFIX
from ...errors import ModelError
from ...media.store import Store
from ...pipeline.model_loader import ModelSelection, Role
from ..methods import CASE_INPUT, CASE_RESULT, STORY
from ..tasks.generation import GenerationTask
from ..tasks.task import Task
from .api_graph import ApiGraph, Json, Link, add_recipe, offered_by, upstream
from .archive import pack, unpack
from .comfy_client import ComfyClient, Rejected
from .worker import Interrupted

_STAGE = "WorldStateBenchStage"
_LOAD_REASONER = "WorldStateLoadReasoner"


class ServerWorker:
    def __init__(
        self, url: str, choice: ModelSelection, workflow: Json | None = None, loaders: Json | None = None
    ) -> None:
        """`loaders` is a workflow whose model nodes replace the preset's."""
        self._client, self._choice, self._workflow, self._loaders = ComfyClient(url), choice, workflow, loaders or {}
        self._file = f"{self._client.id}.zip"

    @cached_property
    def _schemas(self) -> Json:
        schemas = self._client.get("/object_info")
        if _STAGE not in schemas:
            raise Rejected(f"{self._client.name} lacks WorldState's evaluator nodes. Install or update the pack there.")
        return dict(schemas)

    @cached_property
    def _version(self) -> dict[str, str]:
        return {"comfyui": str(self._client.get("/system_stats")["system"]["comfyui_version"])}

    def alive(self) -> bool:
        try:
            self._client.get("/queue")
        except (Interrupted, Rejected):
            return False
        return True

    def prepare(self, roles: Collection[Role]) -> None:
        if self._loaders and not any(
            self._own_model(f"WORLDSTATE_{kind}") for kind in ("VLM", "REASONER", "EDITOR", "RENDERER")
        ):
            raise Rejected(
                "The --loaders workflow has no WorldState VLM, editor or renderer node. Wire its loaders to one."
            )
        for graph in [self._workflow or {}, *(self._stage_graph(role) for role in roles if role != "reasoner")]:
            for node in (node for node in graph.values() if node["class_type"] not in self._schemas):
                raise Rejected(f"{self._client.name} has no node {node['class_type']}. Install it there.")

    def run(self, task: Task, store: Store, monitor: Monitor) -> Task:
        began, whole = time.perf_counter(), task.role is None
        if isinstance(task, GenerationTask) and task.outside == STORY:
            graph = self._story_graph(task)
        else:
            graph = copy.deepcopy(self._workflow or {}) if whole else self._stage_graph(task.role or "vlm")
        for node in (node for node in graph.values() if node["class_type"] in (_STAGE, CASE_INPUT, CASE_RESULT)):
            node["inputs"]["case"] = self._file
        self._client.upload(self._file, pack(task, store))
        parcels = [file for output in self._client.run(graph, monitor).values() for file in output.get("parcel", ())]
        if not parcels:
            raise ModelError("The workflow ended without reaching its Case Result node.")
        done = unpack(self._client.download(parcels[0]), store).ran_on(self._version)
        return done.timed("generate", time.perf_counter() - began) if whole else done

    def _stage_graph(self, role: Role) -> Json:
        """The model's nodes are the same for every case, so the server keeps it loaded through a pass."""
        socket = "vlm" if role == "judge" else role
        own = None if role == "judge" else self._own_model(f"WORLDSTATE_{socket.upper()}")
        nodes, link = own or self._preset_model(role)
        inputs = {"case": "", socket: link}
        if socket == "vlm" and (reasoner := self._reasoner()):
            nodes = nodes | reasoner[0]
            inputs["reasoner"] = reasoner[1]
        return {**nodes, "stage": {"class_type": _STAGE, "inputs": inputs}}

    def _reasoner(self) -> tuple[Json, Link] | None:
        """Where none is named, the server's VLM node brings its own. A profile must be one of the server's."""
        name = self._choice.reasoner
        if own := self._own_model("WORLDSTATE_REASONER"):
            return own
        if name is None:
            return None
        profile = name.removeprefix(PREFIX) if name.startswith(PREFIX) else ""
        model = default_reasoner_name() if profile else self._offered(_LOAD_REASONER, "model", name)
        inputs = {"model": model, "quantization": self._choice.quantize, "profile": profile}
        return {"reasoner": {"class_type": _LOAD_REASONER, "inputs": inputs}}, ["reasoner", 0]

    def _story_graph(self, job: GenerationTask) -> Json:
        """A story runs whole, since each of its shots waits for the one before."""
        graph: Json = {}
        links: dict[str, Link] = {}
        for role in ("vlm", "editor", "renderer"):
            nodes = self._stage_graph(role)
            for key, node in nodes.items():
                inputs = {
                    name: [f"{role} {v[0]}", v[1]] if isinstance(v, list) else v for name, v in node["inputs"].items()
                }
                graph[f"{role} {key}"] = {**node, "inputs": inputs}
            links |= {name: link for name, link in graph.pop(f"{role} stage")["inputs"].items() if name != "case"}
        own = ApiGraph(self._schemas)
        own.group("")
        settings = job.settings.model_dump(exclude={"future_frame", "hold_colour"})
        given: Json = {**links, **settings}
        story = own.add("WorldStateStory", script=own.add(CASE_INPUT)[0], folder="worldstate/evaluated", **given)
        own.add(CASE_RESULT, video=story[0])
        return graph | own.api()

    def _own_model(self, kind: str) -> tuple[Json, Link] | None:
        for key, node in self._loaders.items():
            outputs = self._schemas.get(node["class_type"], {}).get("output", ())
            if kind in outputs:
                return upstream(self._loaders, key), [key, outputs.index(kind)]
        return None

    def _preset_model(self, role: Role) -> tuple[Json, Link]:
        graph, (name, folder) = ApiGraph(self._schemas), self._choice.source(role)
        if folder:
            raise Rejected(f"A server cannot load the folder {folder}. Name its own files with --loaders.")
        graph.group("")
        if role in ("vlm", "judge"):
            link = graph.add(
                "WorldStateLoadVLM", model=name, quantization=self._choice.quantize, threshold=self._choice.threshold
            )[0]
        elif catalogue().model(name).files:
            link = add_recipe(graph, name, self._choice.settings(role))
        else:
            link = graph.add("WorldStateDraftModels")[role == "renderer"]
        for node in graph.nodes:
            for key, value in node.inputs.items():
                node.inputs[key] = self._offered(node.kind, key, value)
        return graph.api(), [link[0], int(link[1])]

    def _offered(self, kind: str, key: str, value: object) -> object:
        """The server's spelling of a model's name. A file may be in a subfolder there."""
        spec = self._schemas[kind]["input"]["required"].get(key, [""])
        offered = offered_by(spec)
        if offered is None or value in offered:
            return value
        for name in (name for name in offered if PurePosixPath(name.replace("\\", "/")).name == value):
            return name
        raise Rejected(f"{self._client.name} does not have {value}. Run the setup workflow there, or use --loaders.")
