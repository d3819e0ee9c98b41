"""Runs many tasks stage by stage, so that a model is loaded once for a pass and not once for a case."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from ...backends.protocols import Monitor
from ...errors import Unavailable, WorldStateError
from ...media.store import Store
from ...pipeline.model_loader import Role
from ..tasks.task import STAGES, Task
from .comfy_client import Rejected
from .worker import Interrupted, LocalWorker, Worker

MAX_CRASHES = 3
"""A task that was in flight when so many workers went down is taken to be the cause."""
WAIT_SECONDS = 300


@dataclass(frozen=True)
class WorkerPool:
    local: LocalWorker
    remote: Sequence[Worker] = ()
    wait: float = WAIT_SECONDS
    """How long a worker may stay away."""

    def hands(self, stage: str | None, role: Role | None) -> Sequence[Worker]:
        """Work that needs no GPU stays here: stages without a model, and those whose model is behind a profile."""
        if role and (profile := self.local.rack.choice.profile(role)):
            return [self.local] * profile.concurrency
        return self.remote if self.remote and (role or stage == "generate") else [self.local]

    def prepare(self, roles: Collection[Role], monitor: Monitor) -> None:
        self.local.prepare([role for role in roles if self.hands(None, role)[0] is self.local])
        away = []
        for worker in self.remote:
            try:
                worker.prepare([role for role in roles if self.hands(None, role)[0] is not self.local])
            except Interrupted as error:
                monitor.report(str(error))
                away.append(error)
        if away and len(away) == len(self.remote):
            raise Unavailable(f"{away[0]} Check the address, and that it is running.")


def run_stages(
    tasks: dict[str, Task], worker_pool: WorkerPool, store: Store, keep: Callable[[str, Task], None], monitor: Monitor
) -> dict[str, str]:
    """Advances `tasks` in place, calling `keep` after every stage. Returns the errors of those that could not go on.

    The earliest stage that anything waits for goes first, so retries are further rounds.
    """
    errors: dict[str, str] = {}
    while True:
        passes: dict[tuple[int, str], list[str]] = {}
        for key, task in tasks.items():
            if task.stage and key not in errors:
                passes.setdefault((STAGES.index(task.stage), task.role or ""), []).append(key)
        if not passes:
            return errors
        _Pass(deque(passes[min(passes)]), tasks, errors, worker_pool, store, keep, monitor).run()
        worker_pool.local.rack.cache.prune_now_and_then()


class _Stopped(BaseException):
    """Not an Exception, so that no handler of a model's faults takes it for one."""


@dataclass
class _Pass:
    waiting: deque[str]
    tasks: dict[str, Task]
    errors: dict[str, str]
    worker_pool: WorkerPool
    store: Store
    keep: Callable[[str, Task], None]
    monitor: Monitor
    _finished: list[str] = field(default_factory=list)
    _crashes: Counter[str] = field(default_factory=Counter)
    _fatal: list[BaseException] = field(default_factory=list)

    def run(self) -> None:
        first = self.tasks[self.waiting[0]]
        self._total, self._stage = len(self.waiting), str(first.stage)
        own, *others = self.worker_pool.hands(first.stage, first.role)
        self._alone, self._loss = not others, ""
        threads = [threading.Thread(target=self._work, args=(worker,), daemon=True) for worker in others]
        for thread in threads:
            thread.start()
        self._work(own)
        for thread in threads:
            thread.join()
        if self._fatal:
            raise self._fatal[0]
        if self.waiting:
            raise Unavailable(f"{self._loss} It did not come back. Repeat the command to go on from here.")

    @property
    def _over(self) -> bool:
        return len(self._finished) == self._total or bool(self._fatal)

    def _check(self) -> None:
        self.monitor.check_cancel()
        if self._fatal:
            raise _Stopped

    def _report(self, text: str = "", done: int = 0, total: int = 0) -> None:
        heading = f"Stage {self._stage}, {len(self._finished) + 1} of {self._total}"
        if self._alone and text:
            self.monitor.report(f"{heading}: {text}", done, total)
        elif not text:
            self.monitor.report(heading, len(self._finished), self._total)

    def _work(self, worker: Worker) -> None:
        try:
            while not self._over:
                try:
                    key = self.waiting.popleft()
                except IndexError:
                    time.sleep(0.05)  # Another worker may yet hand one back.
                    continue
                if not self._perform(worker, key) and not self._revived(worker):
                    return
        except BaseException as error:
            self._fatal.append(error)

    def _perform(self, worker: Worker, key: str) -> bool:
        """False if the worker went away."""
        self._report()
        try:
            done = worker.run(self.tasks[key], self.store, Monitor(self._report, self._check))
        except Interrupted as loss:
            self._loss = str(loss)
            self.monitor.report(self._loss)
            self._crashes[key] += loss.accepted
            if self._crashes[key] < MAX_CRASHES:
                self.waiting.appendleft(key)
            else:
                self.errors[key] = f"The worker went down {MAX_CRASHES} times on this case."
                self._finished.append(key)
            return False
        except (Unavailable, Rejected):
            raise
        except Exception as error:
            self.errors[key] = str(error) if isinstance(error, WorldStateError) else f"{type(error).__name__}: {error}"
        else:
            self.keep(key, done)
            self.tasks[key] = done
        self._finished.append(key)
        return True

    def _revived(self, worker: Worker) -> bool:
        deadline = time.monotonic() + self.worker_pool.wait
        while not self._over and time.monotonic() < deadline:
            time.sleep(1)
            self._check()
            if worker.alive():
                return True
        return False
