"""The worker that performs stages on a ComfyUI server: one small graph for each stage, or a user's workflow whole."""

import copy
import time
from collections.abc import Collection
from functools import cached_property

from ...backends.protocols import Monitor
from ...backends.remote.addresses import Address
from ...backends.vlm.request_count import RequestCount
from ...errors import ModelError
from ...media.store import Store
from ...pipeline.model_selection import ModelSelection, Role
from ..tasks.generation import GenerationTask
from ..tasks.task import Task
from .api_graph import CASE_INPUT_NODE, CASE_RESULT_NODE, STAGE_NODE, Json
from .archive import pack_task, unpack_task
from .comfy_client import ComfyClient
from .server_errors import error_from_server
from .stage_graphs import StageGraphs
from .worker import LoginNeeded, Rejected, WorkerLost

ARCHIVE_OUTPUT = "parcel"
"""The key under which a node's output names the archive of the advanced task."""
REQUESTS_OUTPUT = "worldstate_requests"
"""The key under which the stage node's output has the requests that its models were sent, by role."""
FAILURE_OUTPUT = "worldstate_failure"
"""The key under which it has the message and the type of the error of a stage that failed after making requests."""


class ServerWorker:
    """Uploads a task to one server, runs a graph that advances it, and downloads the result."""

    def __init__(
        self, address: Address, models: ModelSelection, workflow: Json | None = None, loaders: Json | None = None
    ) -> None:
        """`workflow` is a user's method. `loaders` is a workflow whose model nodes replace the preset's."""
        self._client = ComfyClient(address)
        self._models = models
        self._workflow = workflow or {}
        self._loaders = loaders or {}
        self._archive_name = f"{self._client.id}.zip"

    def alive(self) -> bool:
        """Returns whether the server answers. A login that has run out is raised, since waiting will not mend it."""
        try:
            self._client.get("/queue")
        except LoginNeeded:
            raise
        except (WorkerLost, Rejected):
            return False
        return True

    def prepare(self, roles: Collection[Role]) -> None:
        """Raises Rejected if the server lacks a node or a file that the workflow or one of these models needs."""
        if self._loaders and not self._graphs.loaders_have_a_model():
            raise Rejected(
                "The --loaders workflow has no WorldState VLM, editor or renderer node. Wire its loaders to one."
            )
        stage_graphs = [self._graphs.stage(role) for role in roles if role != "reasoner"]
        for graph in (self._workflow, *stage_graphs):
            for node in graph.values():
                if node["class_type"] not in self._schemas:
                    raise Rejected(f"{self._client.name} has no node {node['class_type']}. Install it there.")

    def run(self, task: Task, store: Store, monitor: Monitor) -> Task:
        """Returns the task after the server has performed its next stage."""
        start = time.perf_counter()
        graph = self._graph_for(task)
        for node in graph.values():
            if node["class_type"] in (STAGE_NODE, CASE_INPUT_NODE, CASE_RESULT_NODE):
                node["inputs"]["case"] = self._archive_name
        self._client.upload(self._archive_name, pack_task(task, store))
        outputs = self._client.run(graph, monitor)
        _count_requests(outputs, monitor)
        archive = self._client.download(_find_archive(outputs), monitor)
        advanced = unpack_task(archive, store).with_versions(self._server_version)
        if task.role is None:  # The stage node times its own work, but a whole workflow does not.
            return advanced.with_time("generate", time.perf_counter() - start)
        return advanced

    def _graph_for(self, task: Task) -> Json:
        if isinstance(task, GenerationTask) and task.is_story:
            return self._graphs.story(task.settings)
        if task.role is None:
            return copy.deepcopy(self._workflow)
        return self._graphs.stage(task.role)

    @cached_property
    def _schemas(self) -> Json:
        schemas = self._client.get("/object_info")
        if STAGE_NODE not in schemas:
            raise Rejected(f"{self._client.name} lacks WorldState's evaluator nodes. Install or update the pack there.")
        return dict(schemas)

    @cached_property
    def _graphs(self) -> StageGraphs:
        return StageGraphs(self._client.name, self._schemas, self._models, self._loaders)

    @cached_property
    def _server_version(self) -> dict[str, str]:
        system = self._client.get("/system_stats")["system"]
        return {"comfyui": str(system["comfyui_version"])}


def _count_requests(outputs: Json, monitor: Monitor) -> None:
    for output in outputs.values():
        for by_role in output.get(REQUESTS_OUTPUT, ()):
            for role, count in by_role.items():
                monitor.count_request(role, RequestCount.model_validate(count))


def _find_archive(outputs: Json) -> Json:
    """Returns the file that has the advanced task, or raises ModelError if there is none."""
    for output in outputs.values():
        if output.get(FAILURE_OUTPUT):
            raise error_from_server(*output[FAILURE_OUTPUT])
        files = output.get(ARCHIVE_OUTPUT)
        if files:
            return files[0]
    raise ModelError("The workflow ended without reaching its Case Result node.")
