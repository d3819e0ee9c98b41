"""Takes a paid request from its submission to a file in the cache, and pays for it once however often it is stopped.

A request is logged before it is sent, its task's id is logged before the first poll, and its result is logged once it
is in the cache. A later run goes on from whichever of these it finds.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ...errors import InputError, ModelError, ServiceFault, Unavailable
from ...media.files import scratch_file
from ...media.images import read_image
from ...media.store import Store, is_intact
from ...media.video import check_clip
from ..protocols import Announcement, Monitor
from ..remote.profiles import HostedProfile
from ..remote.transport import Backoff, Notice, NotSent
from .download import DownloadFailed, LinkExpired, download
from .service import Busy, Service, Task, Unconfirmed
from .task_log import SHORT_KEY_LENGTH, LoggedTask, TaskLog

_WAITING_STATUSES = {"PENDING": "is queued", "RUNNING": "is running", "SUSPENDED": "is suspended"}
_FAILED_STATUSES = ("FAILED", "CANCELED")


@dataclass(frozen=True)
class PaidRequest:
    """One request for a picture or a clip."""

    key: str
    """A hash of everything that its result depends on."""
    model: str
    path: str
    make_body: Callable[[], dict[str, Any]]
    """It is called only if the request has to be sent."""
    kind: Literal["picture", "clip"]


class _Expired(ModelError):
    """The service no longer has a task or its result."""


class HostedClient:
    """Makes one profile's paid requests. It may be used from several threads, and by several processes."""

    def __init__(self, profile: HostedProfile, name: str, cache: Store) -> None:
        self._profile = profile
        self._name = name
        self._cache = cache
        self._service = Service(profile, name)
        self._log = TaskLog(cache.root)

    def is_submitted(self, request: PaidRequest) -> bool:
        """Returns whether the request has been sent already, so that `result_of` is sure not to pay for it."""
        logged = self._log.read(request.key)
        if logged is None:
            return False
        return logged.result is None or is_intact(self._cached_path(request, logged.result))

    def result_of(self, request: PaidRequest, monitor: Monitor) -> Path:
        """Returns the request's picture or clip in the cache. It is submitted only if it never has been."""
        with self._log.holding(request.key, monitor):
            logged = self._log.read(request.key)
            if logged is not None and logged.result is not None:
                path = self._cached_path(request, logged.result)
                if is_intact(path):
                    return path
                try:
                    return self._collect(request, logged, monitor)
                except _Expired:
                    message = f"A {request.kind} from {self._name} was pruned from the cache, so it is paid for again."
                    monitor.report(Announcement(message))
                    logged = None

            if logged is None:
                logged = self._submit(request, monitor)
            if logged.task_id is None:
                lost_reply = f"A submission to {self._name} at {logged.submitted} was never confirmed."
                raise ServiceFault(f"{lost_reply} {_choices_after_lost_reply(request)}")
            try:
                return self._collect(request, logged, monitor)
            except _Expired as error:
                self._log.write(request.key, logged.but(expired=True))
                raise ServiceFault(
                    f"{error} The service keeps each for 24 hours, and only for the account that submitted it. "
                    f"To pay for it again, run '{_resubmit_command(request)}'."
                ) from error

    def _submit(self, request: PaidRequest, monitor: Monitor) -> LoggedTask:
        """Submits the request, and tries again only after a failure that is known to have made no task."""
        body = request.make_body()
        backoff = self._backoff()
        failed_connections = 0
        while True:
            try:
                return self._submit_once(request, body, monitor)
            except NotSent:
                failed_connections += 1
                monitor.report(Notice(f"{self._name} cannot be reached"))
                if failed_connections > self._profile.retries or not backoff.wait(monitor):
                    raise
            except Busy as busy:
                monitor.report(Notice(f"{busy}. Waiting to submit"))
                if not backoff.wait(monitor, at_least=busy.retry_after):
                    raise Unavailable(
                        f"{busy}, and took no task within {self._profile.task_timeout:g} s. "
                        "Lower the profile's concurrency, or check the account's quota. Finished work is kept."
                    ) from busy

    def _submit_once(self, request: PaidRequest, body: dict[str, Any], monitor: Monitor) -> LoggedTask:
        """Sends on another thread and waits for it even after Ctrl+C, which would otherwise lose the task's id."""
        monitor.report(f"Submitting a {request.kind} to {self._name}")
        with ThreadPoolExecutor(max_workers=1) as sender:
            submission = sender.submit(self._send_and_log, request, body)
            try:
                return submission.result()
            except KeyboardInterrupt:
                monitor.report(Announcement(f"Waiting for {self._name} to confirm a submission, before stopping."))
                raise

    def _send_and_log(self, request: PaidRequest, body: dict[str, Any]) -> LoggedTask:
        logged = LoggedTask(model=request.model)
        self._log.write(request.key, logged)
        try:
            logged = logged.but(task_id=self._service.submit(request.path, body))
        except Unconfirmed as error:
            raise Unconfirmed(f"{error} {_choices_after_lost_reply(request)}") from error
        except ModelError:
            self._log.remove(request.key)
            raise
        self._log.write(request.key, logged)
        return logged

    def _collect(self, request: PaidRequest, logged: LoggedTask, monitor: Monitor) -> Path:
        """Waits for a task, and puts its result in the cache."""
        task_id = str(logged.task_id)
        backoff = self._backoff()
        failed_downloads = 0
        while True:
            # Each try asks for the link afresh, since the service may sign a new one.
            task = self._finished_task(request, task_id, monitor)
            try:
                result = self._download(request, task.link, monitor)
                break
            except (LinkExpired, DownloadFailed) as error:
                failed_downloads += 1
                is_expired = isinstance(error, LinkExpired)
                retries = 1 if is_expired else self._profile.retries
                if failed_downloads <= retries and backoff.wait(monitor):
                    continue
                subject = f"the {request.kind} of task {task_id} of {self._name}"
                if is_expired:
                    raise _Expired(f"The link to {subject} has expired ({error}).") from error
                raise Unavailable(
                    f"It was not possible to download {subject} ({error}). Run this again within 24 hours to collect "
                    f"it. To give it up and pay for another, run '{_resubmit_command(request)}'."
                ) from error
        self._log.write(request.key, logged.but(result=result, expired=False))
        return self._cached_path(request, result)

    def _finished_task(self, request: PaidRequest, task_id: str, monitor: Monitor) -> Task:
        """Polls a task until it has succeeded."""
        backoff = self._backoff()
        while True:
            task = self._service.ask_about(task_id, monitor)
            if task.task_status == "SUCCEEDED":
                return task
            if task.task_status == "UNKNOWN":
                raise _Expired(f"{self._name} does not know task {task_id}.")
            if task.task_status in _FAILED_STATUSES:
                self._log.remove(request.key)  # Only a task that succeeds is billed, so the next run may try again.
                raise self._service.failure_of(task)
            state = _WAITING_STATUSES.get(task.task_status, "is not finished")
            monitor.report(f"The {request.kind} {state} at {self._name}")
            if not backoff.wait(monitor):
                raise Unavailable(
                    f"{self._name} has not finished task {task_id} within {self._profile.task_timeout:g} s. "
                    "Run this again within 24 hours to go on waiting for it, or raise the profile's task_timeout."
                )

    def _download(self, request: PaidRequest, link: str, monitor: Monitor) -> str:
        """Puts the file behind a link in the cache, once all of it has been decoded, and returns its hash."""
        with scratch_file(self._cache.root / "clips", "") as scratch:
            download(link, scratch, self._profile.timeout, monitor)
            try:
                if request.kind == "picture":
                    picture = read_image(scratch)
                else:
                    check_clip(scratch)
            except InputError:
                raise DownloadFailed(f"the file is not a whole {request.kind}") from None
            return self._cache.put(picture) if request.kind == "picture" else self._cache.put_file(scratch)

    def _cached_path(self, request: PaidRequest, result: str) -> Path:
        return self._cache.frame_path(result) if request.kind == "picture" else self._cache.clip_path(result)

    def _backoff(self) -> Backoff:
        return Backoff(self._profile.poll_interval, self._profile.task_timeout)


def _resubmit_command(request: PaidRequest) -> str:
    return f"worldstate hosted --resubmit {request.key[:SHORT_KEY_LENGTH]}"


def _choices_after_lost_reply(request: PaidRequest) -> str:
    return (
        "It may have been paid for, so it is not sent again. If the account has its task, run "
        f"'worldstate hosted --attach {request.key[:SHORT_KEY_LENGTH]}=TASK_ID'. "
        f"To send it again, run '{_resubmit_command(request)}'."
    )
