"""Spreads workers over a Ray cluster. Tasks travel as parcels, so its machines need share no disk."""

import logging
import os
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...backends.protocols import SILENT, Monitor
from ...errors import InputError, ModelError, Unavailable, WorldStateError
from ...media.store import Store
from ...pipeline.model_loader import Role
from ..tasks.task import Task
from .archive import pack, unpack
from .worker import Interrupted, Worker


class _Host:
    """The actor. It returns errors rather than raising them, so that they arrive without Ray's traceback."""

    def __init__(self, make: Callable[[], Worker]) -> None:
        self._worker = make()

    def call(self, name: str, *arguments: Any) -> Any:
        try:
            return self._run(*arguments) if name == "run" else getattr(self._worker, name)(*arguments)
        except WorldStateError as error:
            return error
        except Exception as error:
            return ModelError(f"{type(error).__name__}: {error}")

    def _run(self, parcel: bytes) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            store = Store(Path(scratch))
            task = unpack(parcel, store)
            return pack(self._worker.run(task, store, SILENT), store, since=task)


class RayWorker:
    def __init__(self, actor: Any) -> None:
        self._actor = actor

    def _call(self, monitor: Monitor, name: str, *arguments: Any) -> Any:
        import ray

        try:
            pending = self._actor.call.remote(name, *arguments)
            while not ray.wait([pending], timeout=0.5)[0]:
                monitor.check_cancel()
            result = ray.get(pending)
        except ray.exceptions.RayError as error:
            raise Interrupted(f"A Ray worker was lost ({type(error).__name__}).", name == "run") from error
        if isinstance(result, WorldStateError):
            raise result
        return result

    def prepare(self, roles: Collection[Role]) -> None:
        self._call(SILENT, "prepare", list(roles))

    def run(self, task: Task, store: Store, monitor: Monitor) -> Task:
        return unpack(self._call(monitor, "run", pack(task, store)), store)

    def alive(self) -> bool:
        import ray

        try:
            return ray.get(self._actor.call.remote("alive"), timeout=15) is True
        except ray.exceptions.RayError:
            return False


@contextmanager
def ray_workers(
    address: str, servers: Sequence[Callable[[], Worker]], local: Callable[[], Worker], count: int | None
) -> Iterator[list[Worker]]:
    """An actor for each server. Without servers, `count` that run the models themselves: by default one to a GPU."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # On any system, this keeps Ray on loopback.
    try:
        import ray
    except ImportError as error:
        raise InputError("--ray needs Ray. Install it with 'pip install ray'.") from error
    try:
        options: Any = {"include_dashboard": False} if address == "local" else {}
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise Unavailable(f"Ray at '{address}' cannot be used: {error}") from error
    try:
        gpus = 0 if servers else int(ray.cluster_resources().get("GPU", 0))
        if gpus and count and count > gpus:
            raise InputError(f"--workers is {count}, and the cluster has {gpus} GPUs.")
        host: Any = ray.remote(num_cpus=0, num_gpus=min(1, gpus), max_restarts=-1, scheduling_strategy="SPREAD")(_Host)
        yield [RayWorker(host.remote(make)) for make in servers or [local] * (count or gpus or 1)]
    finally:
        ray.shutdown()
