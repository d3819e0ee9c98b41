"""Speaks DashScope's API for asynchronous tasks: submits a task, asks about one, and explains the service's errors."""

import re
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from pydantic import ValidationError

from ...errors import InputError, ModelError, ServiceFault, Unavailable
from ...state.values import Foreign
from ..protocols import Monitor
from ..remote.profiles import HostedProfile
from ..remote.responses import BILLING_CODES
from ..remote.transport import NotSent, Response, Transport
from .task_log import TaskId

_API_ROOT = "/api/v1"
_ANY_API_ROOT = re.compile(r"(/api/v1|/compatible-mode/v1)$")
"""The url may be copied from the service's examples, or from the profile of its VLM."""
_REFUSAL_CODES = ("DataInspectionFailed", "IPInfringementSuspect")
_OWN_FAULT_CODE = re.compile(
    r"InternalError|SystemError|ModelServiceFailed|ModelUnavailable|RequestTimeOut|Throttling|FAILED$|CANCELED$"
)
"""How the codes of the service's own faults begin. A task that ended with no code has its status in place of one."""
_QUOTED_IN_ERROR = 300
_LINK = re.compile(r"https?://\S+")


class Unconfirmed(Unavailable):
    """A submission may have arrived, and no reply said whether it made a task."""


class Busy(Unavailable):
    """The service made no task, and may make one if it is asked again later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class _Content(Foreign):
    image: str = ""


class _Message(Foreign):
    content: tuple[_Content, ...] = ()


class _Choice(Foreign):
    message: _Message = _Message()


class Task(Foreign):
    """A task as the service describes it."""

    task_id: TaskId | None = None
    task_status: str = ""
    code: str = ""
    message: str = ""
    video_url: str = ""
    choices: tuple[_Choice, ...] = ()

    @property
    def link(self) -> str:
        """The address of its picture or clip, which is empty until it has succeeded."""
        pictures = [part.image for choice in self.choices for part in choice.message.content if part.image]
        return pictures[0] if pictures else self.video_url


class _Reply(Foreign):
    output: Task = Task()
    code: str = ""
    message: str = ""


class Service:
    """The DashScope API at a profile's address. It may be used from several threads."""

    def __init__(self, profile: HostedProfile, name: str) -> None:
        if not profile.secret:
            raise InputError(f"The profile '{profile.name}' has no key. Add key_env or key to it.")
        self._name = name
        self._transport = Transport(profile, name)
        address = self._transport.address
        self._transport.address = replace(address, base=_ANY_API_ROOT.sub("", address.base) + _API_ROOT)

    def submit(self, path: str, body: dict[str, Any]) -> str:
        """Sends a request once, and returns its task's id. After any error but Unconfirmed, there is no task."""
        try:
            response = self._transport.post_once(path, body, {"X-DashScope-Async": "enable"})
        except NotSent:
            raise
        except ModelError as error:
            raise Unconfirmed(f"{self._name} gave no reply to a submission.") from error

        reply = _read_reply(response)
        if reply.output.task_id:
            return reply.output.task_id
        status = response.status
        is_overloaded = status == HTTPStatus.SERVICE_UNAVAILABLE and bool(reply.code)
        if (status == HTTPStatus.TOO_MANY_REQUESTS or is_overloaded) and reply.code not in BILLING_CODES:
            raise Busy(f"{self._name} is busy ({self._quote(reply.code) or status})", response.retry_after)
        # A gateway's error, a timeout or a fault inside the service can come after the task was made.
        is_turned_down = HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.INTERNAL_SERVER_ERROR
        if is_turned_down and status != HTTPStatus.REQUEST_TIMEOUT:
            raise self._failure(reply.code, reply.message, status)
        raise Unconfirmed(f"{self._name} answered a submission with status {status}, and with no task's id.")

    def ask_about(self, task_id: str, monitor: Monitor) -> Task:
        """Returns a task as it is now. If the service cannot say, this raises Unavailable."""
        kept = f"Its task {task_id} is saved, and is collected when you run this again."
        try:
            response = self._transport.get(f"/tasks/{task_id}", monitor)
        except ModelError as error:
            raise Unavailable(f"{error} {kept}") from error
        reply = _read_reply(response)
        if not reply.output.task_status:
            raise Unavailable(f"{self._failure(reply.code, reply.message, response.status)} {kept}")
        return reply.output

    def failure_of(self, task: Task) -> ModelError:
        """Returns the error for a task that failed or was cancelled."""
        return self._failure(task.code or task.task_status, task.message, HTTPStatus.OK)

    def _failure(self, code: str, message: str, status: int) -> ModelError:
        """Returns an error that is Unavailable if every other request would meet it too."""
        reason = self._quote(": ".join(filter(None, (code, message)))) or f"status {status}, and no task"
        if code in _REFUSAL_CODES:
            return ModelError(
                f"{self._name} refused the prompt, a picture or its own result in its content check ({reason}). "
                "Change the prompt, the picture or the seed."
            )
        if code in BILLING_CODES:
            return Unavailable(f"{self._name} takes no work from this account ({reason}). Check its bill and quota.")
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return Unavailable(
                f"{self._name} did not accept the key ({reason}). "
                "Check the key, that it is of the url's region, and that it may use this model."
            )
        if status == HTTPStatus.NOT_FOUND or HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
            return Unavailable(f"{self._name} was not found ({reason}). Check the url, and that its region has it.")
        # Any other code may be about what the method asked for, and then its case must not drop out of the scores.
        kind = ServiceFault if _OWN_FAULT_CODE.match(code) else ModelError
        return kind(f"{self._name} failed ({reason}).")

    def _quote(self, text: str) -> str:
        """Returns the start of the service's text on one line, without the key or any signed link."""
        text = _LINK.sub("[link]", self._transport.address.hide_secrets(text))
        return " ".join(text.split())[:_QUOTED_IN_ERROR].rstrip(".").encode(errors="replace").decode()


def _read_reply(response: Response) -> _Reply:
    """Returns an empty reply for a body that is not the service's, such as a proxy's page."""
    try:
        return _Reply.model_validate_json(response.text)
    except ValidationError:
        return _Reply()
