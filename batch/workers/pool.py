"""Has the workers of a run perform the scheduler's passes over its tasks, and copes with workers that go away."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from ...backends.protocols import Announcement, Monitor
from ...backends.remote.transport import Notice
from ...backends.vlm.request_count import RequestCount
from ...errors import ModelError, Unavailable, WorldStateError, WriteError
from ...media.store import Store
from ...pipeline.model_selection import Role
from ...pipeline.scheduling.scheduler import Need, passes
from ..tasks.task import Task
from .worker import LocalWorker, Rejected, Worker, WorkerLost

MAX_CRASHES = 3
"""A task that was in flight when so many workers went down is taken to be the cause."""
MAX_FALSE_RETURNS = 3
"""A worker that answers, and yet loses so many tasks in a row without running them, is given no more in that pass."""
DEFAULT_WAIT_SECONDS = 300
_IDLE_SECONDS = 0.05
_RECONNECT_INTERVAL_SECONDS = 1

SaveTask = Callable[[str, Task], None]
CountRequest = Callable[[str, str, RequestCount], None]
"""It takes a task's key, a role, and what to add to that role's count."""


@dataclass(frozen=True)
class WorkerPool:
    """The workers of a run, and the rule for which of them does what."""

    local: LocalWorker
    remote: Sequence[Worker] = ()
    wait_seconds: float = DEFAULT_WAIT_SECONDS
    """How long a worker may stay away."""
    remote_runs_python: bool = False
    """Whether the remote workers can call a user's function. Ray actors can, and ComfyUI servers cannot."""

    def workers_for(self, stage: str | None, role: Role | None) -> Sequence[Worker]:
        """Returns the workers that share a stage. One that is listed several times takes that many tasks at once.

        Work that needs no GPU stays in this process: stages without a model, and those whose model is behind a profile.
        So does a user's function, unless it can go to a Ray actor.
        """
        models = self.local.models
        profile = (models.profile(role) or models.hosted_profile(role)) if role else None
        if profile:
            return [self.local] * profile.concurrency
        is_function = role is not None and models.function(role) is not None
        if is_function and not self.remote_runs_python:
            return [self.local]
        needs_gpu = role is not None or stage == "generate"
        if needs_gpu and self.remote:
            return self.remote
        return [self.local]

    def prepare(self, roles: Collection[Role], monitor: Monitor) -> None:
        """Has each worker check the models that it will run. Raises Unavailable if every remote worker is away."""
        local_roles = [role for role in roles if self.local in self.workers_for(stage=None, role=role)]
        remote_roles = [role for role in roles if role not in local_roles]
        self.local.prepare(local_roles)
        losses = []
        for worker in self.remote:
            try:
                worker.prepare(remote_roles)
            except WorkerLost as loss:
                monitor.report(str(loss))
                losses.append(loss)
        if losses and len(losses) == len(self.remote):
            raise Unavailable(f"{losses[0]} Check the address, and that it is running.")


def run_stages(
    tasks: dict[str, Task],
    worker_pool: WorkerPool,
    store: Store,
    save_task: SaveTask,
    monitor: Monitor,
    until: Collection[str] = (),
    count_request: CountRequest = lambda key, role, count: None,
) -> dict[str, WorldStateError]:
    """Advances `tasks` in place until each is finished or has an error, and returns the errors by key.

    `save_task` is called after every stage of every task, and `count_request` for each request that a stage makes. A
    task stops short of any stage in `until`.
    """
    errors: dict[str, WorldStateError] = {}

    def waiting() -> dict[str, Need]:
        needs = {key: Need(task.stage, task.role) for key, task in tasks.items() if task.stage and key not in errors}
        return {key: need for key, need in needs.items() if need.stage not in until}

    for keys in passes(waiting):
        _Pass(keys, tasks, errors, worker_pool, store, save_task, monitor, count_request).run()
        worker_pool.local.cache.prune_if_due()
    return errors


def _without_traceback(error: WorldStateError) -> WorldStateError:
    """Returns the error without its causes and their frames, which may hold a failed stage's tensors."""
    error.__cause__ = error.__context__ = None
    return error.with_traceback(None)


class _Stopped(BaseException):
    """Ends a worker's thread after another's fatal error.

    It is not an Exception, so that no handler of a model's faults takes it for one.
    """


@dataclass
class _Pass:
    """One stage, done for all the tasks that wait for it. Each worker takes them from one queue, in its own thread."""

    keys: list[str]
    tasks: dict[str, Task]
    errors: dict[str, WorldStateError]
    worker_pool: WorkerPool
    store: Store
    save_task: SaveTask
    monitor: Monitor
    count_request: CountRequest
    _finished_keys: list[str] = field(default_factory=list)
    _crash_counts: Counter[str] = field(default_factory=Counter)
    _fatal_errors: list[BaseException] = field(default_factory=list)
    _last_loss: str = ""
    _last_outcome: str = "It did not come back."

    def __post_init__(self) -> None:
        first_task = self.tasks[self.keys[0]]
        self._stage = first_task.stage
        self._workers = self.worker_pool.workers_for(first_task.stage, first_task.role)
        self._queue = deque(self.keys)

    def run(self) -> None:
        first_worker, *other_workers = self._workers
        threads = [threading.Thread(target=self._work, args=(worker,), daemon=True) for worker in other_workers]
        for thread in threads:
            thread.start()
        self._work(first_worker)
        for thread in threads:
            thread.join()
        if self._fatal_errors:
            raise self._fatal_errors[0]
        if self._queue:
            raise Unavailable(f"{self._last_loss} {self._last_outcome} Repeat the command to go on from here.")

    @property
    def _is_over(self) -> bool:
        return len(self._finished_keys) == len(self.keys) or bool(self._fatal_errors)

    def _work(self, worker: Worker) -> None:
        """Gives one worker task after task, until the pass is over or the worker has gone for good."""
        false_returns = 0
        try:
            while not self._is_over:
                try:
                    key = self._queue.popleft()
                except IndexError:
                    time.sleep(_IDLE_SECONDS)  # Another worker may yet hand one back.
                    continue
                try:
                    self._perform(worker, key)
                    false_returns = 0
                except WorkerLost as loss:
                    self._hand_back(key, loss)
                    if not loss.had_started:
                        false_returns += 1
                    if false_returns > MAX_FALSE_RETURNS:
                        self._last_outcome = f"That happened {false_returns} times. Check any proxy in front of it."
                        return
                    if not self._wait_for_return(worker):
                        self._last_outcome = "It did not come back."
                        return
        except BaseException as error:
            self._fatal_errors.append(error)

    def _perform(self, worker: Worker, key: str) -> None:
        """Advances and saves one task. An error that concerns only this task is recorded, and any other is raised."""
        self._report()
        monitor = Monitor(self._report, self._check_cancel, count_request=partial(self.count_request, key))
        try:
            advanced = worker.run(self.tasks[key], self.store, monitor)
        except (WorkerLost, Unavailable, Rejected, WriteError):
            raise
        except WorldStateError as error:
            self.errors[key] = _without_traceback(error)
        except Exception as error:
            self.errors[key] = ModelError(f"{type(error).__name__}: {error}")
        else:
            self.save_task(key, advanced)
            self.tasks[key] = advanced
        self._finished_keys.append(key)

    def _hand_back(self, key: str, loss: WorkerLost) -> None:
        """Puts a lost worker's task back in the queue, unless it has brought too many workers down."""
        self._last_loss = str(loss)
        self.monitor.report(self._last_loss)
        if loss.had_started:
            self._crash_counts[key] += 1
        if self._crash_counts[key] < MAX_CRASHES:
            self._queue.appendleft(key)
        else:
            self.errors[key] = ModelError(f"The worker went down {MAX_CRASHES} times on this case.")
            self._finished_keys.append(key)

    def _wait_for_return(self, worker: Worker) -> bool:
        """Returns whether a lost worker came back in time, and while there was still work."""
        deadline = time.monotonic() + self.worker_pool.wait_seconds
        while not self._is_over and time.monotonic() < deadline:
            time.sleep(_RECONNECT_INTERVAL_SECONDS)
            self._check_cancel()
            if worker.alive():
                return True
        return False

    def _check_cancel(self) -> None:
        self.monitor.check_cancel()
        if self._fatal_errors:
            raise _Stopped

    def _report(self, text: str = "", done: int = 0, total: int = 0) -> None:
        """Reports the pass's progress or, with `text`, a task's. That of several tasks at once would be a jumble."""
        finished_count = len(self._finished_keys)
        heading = f"Stage {self._stage}, {finished_count + 1} of {len(self.keys)}"
        if not text:
            self.monitor.report(heading, finished_count, len(self.keys))
        elif isinstance(text, Announcement):
            self.monitor.report(text)
        elif len(self._workers) == 1 or isinstance(text, Notice):
            self.monitor.report(f"{heading}: {text}", done, total)
