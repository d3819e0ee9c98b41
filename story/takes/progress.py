"""Saves a shot's clips and takes as they come, so that they can be watched and none is forgotten if the run stops."""

from collections import defaultdict
from collections.abc import Callable

from ..board import Panel, ShotTake
from .history import add_take


class ShotProgress:
    """The panel of a shot that is being filmed. The takes of this run are known by their index, from 0."""

    def __init__(self, panel: Panel, save: Callable[[Panel], None]) -> None:
        self.panel = panel
        self.new_takes: list[ShotTake] = []
        """The takes of this run that are listed so far, with their numbers."""
        self._save = save
        self._unlisted_takes: dict[int, ShotTake] = {}
        self._pending_clips: dict[int, list[str]] = defaultdict(list)

    def add_clip(self, take_index: int, clip: str) -> None:
        """Notes a clip of a take that is not finished."""
        self._pending_clips[take_index].append(clip)
        self._update(self.panel.takes)

    def finish_take(self, take_index: int, take: ShotTake) -> None:
        """Lists a take once those before it are listed, so that its number does not depend on which finished first."""
        self._unlisted_takes[take_index] = take
        takes = self.panel.takes
        while len(self.new_takes) in self._unlisted_takes:
            next_index = len(self.new_takes)
            takes, numbered = add_take(takes, self._unlisted_takes.pop(next_index))
            self.new_takes.append(numbered)
            self._pending_clips.pop(next_index, None)
        self._update(takes)

    def _update(self, takes: tuple[ShotTake, ...]) -> None:
        pending_clips = tuple(clip for clips in self._pending_clips.values() for clip in clips)
        panel = self.panel.but(takes=takes, pending_clips=pending_clips)
        if panel != self.panel:
            self.panel = panel
            self._save(panel)
