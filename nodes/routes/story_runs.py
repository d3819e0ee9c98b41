"""Tells open storyboard panels how a story's run is going, and keeps its keyframes until its storyboard is saved."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from server import PromptServer

from ...media.store import Store
from ...story.project.renumbering import match_shots, shot_identities
from ...story.script import Script
from ..shared import folders

_EVENT = "worldstate.story_changed"

_runs: dict[Path, "StoryRun"] = {}


class StoryRun:
    """A run of the Story node. `name` is its folder as the node has it."""

    def __init__(self, name: str, script: Script) -> None:
        self.folder = folders.resolve_name(name)
        self._name = name
        self._identities = shot_identities(script)
        self._keyframes: dict[int, Sequence[str]] = {}

    def painted(self, index: int, keyframes: Sequence[str]) -> None:
        """Takes the keyframes that a shot has so far."""
        if keyframes and keyframes != self._keyframes.get(index):
            Store(self.folder).take_from(folders.cache(), keyframes)
            self._keyframes = {**self._keyframes, index: keyframes}  # A route's thread may be reading the old one.
            self.announce()

    def saved(self) -> None:
        """Notes that the folder's storyboard is up to date."""
        self._keyframes = {}
        self.announce()

    def announce(self) -> None:
        """Has every open panel of this folder ask for the story again."""
        PromptServer.instance.send_sync(_EVENT, {"folder": self._name})

    def new_keyframes(self, identities: Sequence[str]) -> dict[int, Sequence[str]]:
        """Returns the keyframes that are not on the storyboard yet, by their shots' indices among these."""
        keyframes = self._keyframes
        matches = match_shots(self._identities, identities)
        return {matches[index]: frames for index, frames in keyframes.items() if index in matches}


@contextmanager
def story_run(name: str, script: Script) -> Iterator[StoryRun]:
    """Lists a run while it is under way. The caller must hold its folder."""
    run = StoryRun(name, script)
    _runs[run.folder] = run
    try:
        yield run
    finally:
        del _runs[run.folder]
        run.announce()


def run_in(name: str) -> StoryRun | None:
    """Returns the run that is under way in the folder of this name, if there is one."""
    return _runs.get(folders.resolve_name(name))
