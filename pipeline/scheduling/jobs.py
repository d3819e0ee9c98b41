"""Lets work that is written shot by shot be run stage by stage, without threads.

A job is a generator. Before each stage it yields what that stage needs, and it is resumed when its turn has come:

    def paint_and_check():
        yield Need("edit", editor)
        picture = paint()
        yield Need("check", vlm)
        return check(picture)

One job calls another with `yield from`, or several at once with `yield from together(jobs)`. Calling a function that
returns a `Job` does none of its work: that takes `yield from`, or `run_job` at the top. Other jobs run only at a
`yield`, so nothing needs a lock. A `yield` can last hours, so a job keeps what it needs afterwards in the result
folder, and not only in the cache.
"""

from collections.abc import Callable, Generator, Sequence
from typing import Generic, TypeVar

from ...errors import CheckFailed
from .scheduler import Need, passes

_Result = TypeVar("_Result")

Job = Generator[Need, None, _Result]


def run_job(job: Job[_Result], on_need: Callable[[Need], None] = lambda need: None) -> _Result:
    """Runs a job to its end in this thread, and returns its result. `on_need` is called as each stage begins."""
    while True:
        try:
            need = next(job)
        except StopIteration as end:
            result: _Result = end.value
            return result
        on_need(need)


def announced(job: Job[_Result], announce: Callable[[], None]) -> Job[_Result]:
    """Returns the same job, with `announce` called as it begins and whenever it may have waited for other jobs."""
    announce()
    while True:
        try:
            need = next(job)
        except StopIteration as end:
            result: _Result = end.value
            return result
        yield need
        if need.model:
            announce()


def together(jobs: Sequence[Job[_Result]]) -> Job[list[_Result]]:
    """Returns a job that does all of these in passes, and gives their results in order. None may depend on another.

    If one stops on a failed check, those after it are dropped and those before it are finished. The error is thus the
    one that doing them in order would have raised.
    """
    return _JobGroup(jobs).run()


class _JobGroup(Generic[_Result]):
    """Jobs that take turns, each known by its index."""

    def __init__(self, jobs: Sequence[Job[_Result]]) -> None:
        self._unfinished = dict(enumerate(jobs))
        self._needs: dict[int, Need] = {}
        self._results: dict[int, _Result] = {}
        self._failure: CheckFailed | None = None

    def run(self) -> Job[list[_Result]]:
        for index in list(self._unfinished):
            yield from self._advance(index)
        for indices in passes(lambda: {index: self._needs[index] for index in self._unfinished}):
            for index in indices:
                yield from self._advance(index)
        if self._failure:
            raise self._failure
        return [self._results[index] for index in sorted(self._results)]

    def _advance(self, index: int) -> Job[None]:
        """Gives a job its turn, which lasts until it needs another model than the one that it waited for."""
        job = self._unfinished.get(index)
        if job is None:
            return  # It was dropped in this pass.
        try:
            need = self._needs.get(index)
            loaded_model = need.model if need else None
            need = need or next(job)
            while need.model in (None, loaded_model):
                yield need
                need = next(job)
            self._needs[index] = need
        except StopIteration as end:
            self._results[index] = end.value
            del self._unfinished[index]
        except CheckFailed as failure:
            self._failure = failure
            self._unfinished = {other: job for other, job in self._unfinished.items() if other < index}
