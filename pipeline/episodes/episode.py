"""Films the turns of a game, each as one shot on the loop that every kind of video shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...backends.protocols import SILENT, Monitor
from ...harness.game import Play
from ...media.images import Size
from ...state.transition import Transition
from ..capabilities import capabilities_of
from ..loop import Backends
from ..record import MAX_ATTEMPTS, Record, Settings
from ..result_folder import hold_folder
from ..results import run_film_shot
from .preparation import prepare_transition
from .turn import PendingTurn, take_turn


@dataclass(frozen=True)
class Episode:
    """The models and settings with which a game's turns are filmed, and the folder that they are filmed into."""

    backends: Backends
    settings: Settings
    folder: Path
    monitor: Monitor = SILENT
    future_frame: bool | None = None
    """Whether to paint each turn's last frame first. None does wherever the renderer can use one."""
    seeds: Mapping[int, int] = field(default_factory=dict)
    """The seeds of the turns that have one of their own, by turn number from 1."""

    def run(self, play: Play, actions: Sequence[str]) -> tuple[Play, list[str]]:
        """Plays a script, saving after every turn. Returns the game, and a description of what came of each line."""
        descriptions = []
        with hold_folder(self.folder, "game"):
            for text in actions:
                report = take_turn(
                    play,
                    text,
                    get_reasoner=lambda: self.backends.language_model,
                    film=self.film,
                    folder=self.folder,
                    cache=self.backends.cache,
                    monitor=self.monitor,
                )
                play = report.play
                descriptions.append(report.describe())
        return play, descriptions

    def film(self, turn: PendingTurn, settings: Settings | None = None) -> Play:
        """Films a turn, and returns the game with it added. `settings` replace the episode's for this turn."""
        turn_number = len(turn.play.game.turns) + 1
        self.monitor.report(f"Turn {turn_number}: {turn.result.action}")
        transition = prepare_transition(
            turn, self.backends.cache, self.backends.editor, self.monitor, size=self._renderer_size()
        )
        if settings is None:
            settings = self._settings_for(turn_number, transition)
        if turn_number in self.seeds:
            settings = settings.but(seed=self.seeds[turn_number])

        record = Record(transition=transition, settings=settings)
        record_name, record = run_film_shot(record, self.backends, self.folder, self.monitor)
        return turn.add_to_game(
            record.state,
            clip=record.take.clip,
            draft=record.draft,
            status=record.verdict.status if record.verdict else "unscored",
            record=record_name,
        )

    def redo(self, play: Play, earlier_settings: Sequence[Settings | None]) -> Play:
        """Films a game again, from the first turn that has a seed of its own.

        `earlier_settings` are those that each turn was filmed with, so that one which no new seed affects is kept.
        """
        kept_count = min(self.seeds) - 1
        turns_to_redo = play.game.turns[kept_count:]
        play = play.undone(len(turns_to_redo))
        for old_turn, settings in zip(turns_to_redo, earlier_settings[kept_count:], strict=True):
            turn = PendingTurn(play, play.settle(old_turn.action), player_words=old_turn.said)
            play = self.film(turn, settings)
        return play

    def _renderer_size(self) -> Size | None:
        renderer = self.backends.renderer
        if renderer is None:
            return None
        return renderer.canvas.width, renderer.canvas.height

    def _can_use_future_frame(self, transition: Transition) -> bool:
        """Depth has no colours and no faces, so a renderer that follows the scene is given a real end frame too."""
        editor, renderer = self.backends.editor, self.backends.renderer
        if editor is None or renderer is None or not self.backends.follows(transition.staging is not None):
            return editor is not None
        # A draft renderer draws the scene itself, and a storyboard cannot end a real clip.
        return capabilities_of(editor).can_carry_on and capabilities_of(renderer).can_carry_on

    def _settings_for(self, turn_number: int, transition: Transition) -> Settings:
        future_frame = self.future_frame
        if future_frame is None:
            future_frame = self._can_use_future_frame(transition)
        # Each turn has its own range of seeds, with one for each attempt.
        seed = self.settings.seed_for(MAX_ATTEMPTS * (turn_number - 1))
        return self.settings.but(seed=seed, future_frame=future_frame)
