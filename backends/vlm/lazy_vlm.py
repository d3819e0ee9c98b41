"""Puts off loading a local VLM, and importing torch, until a question is asked that the cache cannot answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..protocols import VLM, Monitor, Part, Reasoner, View
from ..reasoners import LazyReasoner, own_reasoner
from .files import ModelFiles


class LazyVLM:
    """A VLM that is loaded when it is first asked something."""

    def __init__(self, files: ModelFiles, load: Callable[[], VLM]) -> None:
        self.name = files.name
        self.identity = files.identity
        self.small = files.small
        self.reasoner: Reasoner | None = None
        """The reasoner that goes with this VLM wherever none is named."""
        self._load = load

    @cached_property
    def _vlm(self) -> VLM:
        return self._load()

    def view(self, context: Sequence[Part], monitor: Monitor) -> Any:
        """Returns a view that loads the VLM on its first question."""
        return _LazyView(create=lambda: self._vlm.view(context, monitor))

    def as_reasoner(self) -> Reasoner:
        """Returns the same model as a reasoner, which is just as lazy and shares its weights."""
        return LazyReasoner(self.name, identify=lambda: self.identity, load=lambda: own_reasoner(self._vlm))


@dataclass
class _LazyView:
    """Forwards every attribute to the real view, including optional ones such as `choose_many`."""

    create: Callable[[], View]

    @cached_property
    def _view(self) -> View:
        return self.create()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._view, name)
