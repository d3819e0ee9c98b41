"""Finds how far work gets with no new call of any model, which is as far as its folder and the cache have it."""

from dataclasses import replace
from typing import Any, NoReturn

from ..cache import CachedReasoner, CachedVLM
from ..loop import Backends
from ..scheduling.usage import WatchedModel


class WouldCall(BaseException):
    """A dry run has come to a call that the cache cannot answer.

    It is not an Exception, so that no handler of a model's faults takes it for one.
    """

    def __init__(self, model_name: str, is_submitted: bool) -> None:
        super().__init__(model_name)
        self.model_name = model_name
        self.is_submitted = is_submitted
        """Whether an earlier run has paid for this very call."""


def for_dry_run(backends: Backends) -> Backends:
    """Returns the same models, each of which raises WouldCall in place of being called."""
    return replace(
        backends,
        vlm=never_called(backends.vlm),
        editor=never_called(backends.editor),
        renderer=never_called(backends.renderer),
        reasoner=never_called(backends.language_model if backends.vlm else backends.reasoner),
    )


def never_called(model: Any) -> Any:
    """Does the same for one model, which may be None. Its cached answers are still given."""
    if model is None:
        return None
    if isinstance(model, CachedVLM | CachedReasoner):
        return model.around(never_called)

    def stop(request: Any, *_: Any) -> NoReturn:
        is_submitted = getattr(model, "is_submitted", None)
        raise WouldCall(model.name, is_submitted is not None and is_submitted(request))

    return WatchedModel(model, stop)
