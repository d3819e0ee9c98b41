"""Where a run's models work: in this process, on ComfyUI servers, or in Ray actors. It starts the workers for that."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from ...errors import InputError
from ...pipeline.cache import Cache
from ...pipeline.model_selection import FILM_ROLES, ModelSelection
from ..methods import Method
from .api_graph import Json
from .comfy_client import server_address
from .pool import DEFAULT_WAIT_SECONDS, WorkerPool
from .ray_worker import ray_workers
from .server_worker import ServerWorker
from .worker import LocalWorker


@dataclass(frozen=True)
class Placement:
    """The servers and the cluster that a run uses. With neither, everything runs in this process."""

    servers: Sequence[str] = ()
    ray_address: str | None = None
    ray_worker_count: int | None = None
    wait_seconds: float = DEFAULT_WAIT_SECONDS
    """How long a worker may stay away."""
    measure_models: Mapping[str, str] = field(default_factory=dict)
    """The models that replace those of the measures, by role. Measures always run in this process."""
    loaders: Json | None = None
    """A workflow whose model nodes the servers use in place of the preset's."""

    def check(self, method: Method) -> None:
        """Raises InputError if these options contradict each other, or the method cannot run in this place."""
        if not self.servers and (method.workflow or self.loaders):
            raise InputError("A workflow runs on ComfyUI. Give its address with --server.")
        if self.servers and method.function:
            raise InputError("A Python function runs here or on Ray, never on ComfyUI. Leave out --server.")
        if self.ray_worker_count and (self.servers or not self.ray_address):
            raise InputError("--workers goes with --ray, and without --server.")

    @contextmanager
    def worker_pool(self, method: Method, models: ModelSelection, cache: Cache) -> Iterator[WorkerPool]:
        """Yields the workers, and stops any Ray actors afterwards."""
        is_hosted = any(models.hosted_profile(role) for role in FILM_ROLES)
        if method.is_story and is_hosted and (self.servers or self.ray_address):
            raise InputError(
                "A story is filmed whole by one worker, and a hosted model is called only from this process. "
                "Leave out --server and --ray."
            )
        # Profiles are read here, on the user's computer. In an actor, a bad address would look like a crash.
        addresses = [server_address(server) for server in self.servers]
        server_factories = [
            partial(ServerWorker, address, models, method.workflow, self.loaders) for address in addresses
        ]
        local_factory = partial(LocalWorker, models, cache, method.function, self.measure_models)
        if self.ray_address is None:
            server_workers = [make_worker() for make_worker in server_factories]
            yield WorkerPool(local_factory(), server_workers, self.wait_seconds)
            return
        with ray_workers(self.ray_address, server_factories, local_factory, self.ray_worker_count) as actors:
            yield WorkerPool(local_factory(), actors, self.wait_seconds, remote_runs_python=not self.servers)
