"""Spreads workers over a Ray cluster. Tasks travel as archives, so its machines need share no disk."""

import logging
import os
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...backends.protocols import SILENT, Announcement, Monitor
from ...backends.vlm.request_count import RequestCounter
from ...errors import InputError, ModelError, Unavailable, WorldStateError
from ...media.store import Store
from ...pipeline.model_selection import Role
from ..tasks.task import Task
from .archive import pack_result, pack_task, unpack_task
from .worker import Worker, WorkerLost

WorkerFactory = Callable[[], Worker]

_CANCEL_CHECK_SECONDS = 0.5
_ALIVE_TIMEOUT_SECONDS = 15
_RESTART_FOR_EVER = -1


class _Actor:
    """Holds a worker on one of the cluster's machines.

    It returns errors rather than raising them, so that they arrive without Ray's traceback.
    """

    def __init__(self, make_worker: WorkerFactory) -> None:
        self._worker = make_worker()

    def prepare(self, roles: list[Role]) -> Any:
        return _result_or_error(lambda: self._worker.prepare(roles))

    def run(self, archive: bytes) -> Any:
        """Returns the advanced task's archive or the error, and in either case its requests and its announcements."""
        counter = RequestCounter()
        announcements = []

        def keep_announcement(text: str, done: int, total: int) -> None:
            if isinstance(text, Announcement):
                announcements.append(text)

        outcome = _result_or_error(lambda: self._run(archive, Monitor(keep_announcement, count_request=counter.add)))
        return outcome, counter.by_role, announcements

    def alive(self) -> Any:
        return _result_or_error(self._worker.alive)

    def _run(self, archive: bytes, monitor: Monitor) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            store = Store(Path(scratch))
            received = unpack_task(archive, store)
            advanced = self._worker.run(received, store, monitor)
            return pack_result(advanced, received, store)


def _result_or_error(function: Callable[[], Any]) -> Any:
    try:
        return function()
    except WorldStateError as error:
        return error
    except Exception as error:
        return ModelError(f"{type(error).__name__}: {error}")


class RayWorker:
    """Stands in, in this process, for the worker that a Ray actor holds."""

    def __init__(self, actor: Any) -> None:
        self._actor = actor

    def prepare(self, roles: Collection[Role]) -> None:
        """Has the actor's worker check these models."""
        _call(self._actor.prepare, list(roles), SILENT, starts_task=False)

    def run(self, task: Task, store: Store, monitor: Monitor) -> Task:
        """Sends the task to the actor, and returns it one stage further on."""
        outcome, requests, announcements = _call(self._actor.run, pack_task(task, store), monitor, starts_task=True)
        for role, count in requests.items():
            monitor.count_request(role, count)
        for announcement in announcements:
            monitor.progress(announcement, 0, 0)
        if isinstance(outcome, WorldStateError):
            raise outcome
        return unpack_task(outcome, store)

    def alive(self) -> bool:
        """Returns whether the actor answers, and its worker can be reached."""
        import ray

        try:
            return ray.get(self._actor.alive.remote(), timeout=_ALIVE_TIMEOUT_SECONDS) is True
        except ray.exceptions.RayError:
            return False


def _call(actor_method: Any, argument: Any, monitor: Monitor, *, starts_task: bool) -> Any:
    """Calls one of an actor's methods and waits for its result. An error that it returns is raised here."""
    import ray

    try:
        pending = actor_method.remote(argument)
        while True:
            finished, _unfinished = ray.wait([pending], timeout=_CANCEL_CHECK_SECONDS)
            if finished:
                break
            monitor.check_cancel()
        result = ray.get(pending)
    except ray.exceptions.RayError as error:
        raise WorkerLost(f"A Ray worker was lost ({type(error).__name__}).", had_started=starts_task) from error
    if isinstance(result, WorldStateError):
        raise result
    return result


@contextmanager
def ray_workers(
    address: str, server_factories: Sequence[WorkerFactory], local_factory: WorkerFactory, count: int | None
) -> Iterator[list[Worker]]:
    """Connects to Ray, and yields a worker for each server.

    Without servers it yields `count` workers that run the models themselves, by default one for each GPU.
    """
    with _connected(address) as ray:
        if server_factories:
            factories = list(server_factories)
            gpus_per_actor = 0
        else:
            gpu_count = int(ray.cluster_resources().get("GPU", 0))
            factories = [local_factory] * _actor_count(count, gpu_count)
            gpus_per_actor = min(1, gpu_count)
        as_actor = ray.remote(
            num_cpus=0, num_gpus=gpus_per_actor, max_restarts=_RESTART_FOR_EVER, scheduling_strategy="SPREAD"
        )
        actor_class = as_actor(_Actor)
        yield [RayWorker(actor_class.remote(factory)) for factory in factories]


def _actor_count(requested: int | None, gpu_count: int) -> int:
    if not requested:
        return max(gpu_count, 1)
    if 0 < gpu_count < requested:
        raise InputError(f"--workers is {requested}, and the cluster has {gpu_count} GPUs.")
    return requested


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Yields the `ray` module while it is connected to a cluster, or to a new one if the address is 'local'."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    options: dict[str, Any] = {}
    if address == "local":
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # On any system, this keeps Ray on loopback.
        options["include_dashboard"] = False
    try:
        import ray
    except ImportError as error:
        raise InputError("--ray needs Ray. Install it with 'pip install ray'.") from error
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise Unavailable(f"Ray at '{address}' cannot be used: {error}") from error
    try:
        yield ray
    finally:
        ray.shutdown()
