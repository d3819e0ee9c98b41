"""Gives an error that arose on a ComfyUI server its kind back, so that a service's fault is not the method's."""

from ...backends.hosted.service import Busy, Unconfirmed
from ...backends.remote.transport import NotSent
from ...errors import ModelError, ServiceFault, Unavailable

_KINDS = (ServiceFault, Unavailable, Busy, Unconfirmed, NotSent)


def type_name(kind: type[Exception]) -> str:
    """Returns an error's module and class, as ComfyUI ends them. What comes before depends on the pack's folder."""
    return f".{kind.__module__.rpartition('.')[2]}.{kind.__name__}"


def error_from_server(message: str, full_type_name: str = "") -> ModelError:
    """Returns the error that a server's message stands for. One of any other type concerns only its own case."""
    for kind in _KINDS:
        if full_type_name.endswith(type_name(kind)):
            return kind(message)
    return ModelError(message)
