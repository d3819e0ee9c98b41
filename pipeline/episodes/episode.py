"""Films the turns of a game, each as one shot on the loop that every kind of video shares.

The rules say beforehand where a script's cuts fall, so its scenes are filmed side by side, as a story's are. Within a
scene each turn is painted on the real last frame of the turn before, and so has to wait for it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ...backends.protocols import SILENT, Monitor, Reasoner
from ...harness.game import Play, Turn
from ...harness.turns import Refused
from ...media.images import Size
from ...state.transition import Transition
from ..capabilities import capabilities_of
from ..loop import Backends
from ..paid.calls import PaidCalls
from ..paid.dry_run import WouldCall, for_dry_run
from ..record import MAX_ATTEMPTS, Record, Settings
from ..result_folder import hold_folder
from ..results import FilmShot
from ..scheduling.jobs import Job, announced, run_job, together
from ..scheduling.needs import painter_key
from ..scheduling.scheduler import Need
from ..scheduling.usage import UsageMeter
from .folder import save_game
from .paid_calls import UnfilmedTurn, add_turns, add_unknown_turn
from .preparation import needs_first_frame, prepare_transition, without_footage
from .turn import PendingTurn, TurnReport, choose_turn


class _TurnOrder(NamedTuple):
    """A turn to film. It was worked out by the rules alone, so its game may lack the footage of the turns before it."""

    turn: PendingTurn
    settings: Settings | None = None
    """These replace the episode's."""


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
    meter: UsageMeter = field(default_factory=UsageMeter)
    """It adds up the time in each stage, and the changes of model."""

    @cached_property
    def _models(self) -> Backends:
        return self.meter.watch(self.backends)

    def run(self, play: Play, actions: Sequence[str]) -> tuple[Play, list[str]]:
        """Plays a script, saving after every turn. Returns the game, and a description of what came of each line."""
        reports = self.play_script(play, actions)
        if reports:
            play = reports[-1].play
        return play, [report.describe() for report in reports]

    def play_script(
        self, play: Play, actions: Sequence[str], get_reasoner: Callable[[], Reasoner] | None = None
    ) -> list[TurnReport]:
        """Does the same, and returns a report on each line. `get_reasoner` opens one in place of the episode's."""

        def reasoner() -> Reasoner:
            if get_reasoner:
                return self.meter.watch_reasoner(get_reasoner())
            return self._models.language_model

        def save(latest: Play) -> None:
            save_game(latest.game, self.folder, self.backends.cache)

        reports: list[TurnReport] = []
        with hold_folder(self.folder, "game"):
            while len(reports) < len(actions):
                lines = actions[len(reports) :]
                with self.meter.timing("update"):
                    outcomes = self._work_out(play, lines, reasoner)
                orders = [_TurnOrder(outcome) for outcome in outcomes if isinstance(outcome, PendingTurn)]
                if not reports:
                    self._announce_paid_calls(play, orders, unread_count=len(lines) - len(outcomes))
                filmed_games = iter(self.meter.run(self._film_turns(play, orders, save)))
                for text, outcome in zip(lines, outcomes, strict=False):
                    if isinstance(outcome, Refused):
                        reports.append(TurnReport(text, play, refusal=str(outcome)))
                    else:
                        play = next(filmed_games)
                        reports.append(TurnReport(text, play))
        return reports

    def redo(self, play: Play, earlier_settings: Sequence[Settings | None]) -> Play:
        """Films a game again, from the first turn that has a seed of its own.

        `earlier_settings` are those that each turn was filmed with. A turn that no new seed affects is kept.
        """
        old_turns = play.game.turns
        calls = PaidCalls(self.backends.editor, self.backends.renderer)
        for settings in earlier_settings[min(self.seeds) - 1 :]:
            add_unknown_turn(calls, settings or self.settings, self.backends)
        calls.announce(self.monitor)
        play = play.undone(len(old_turns) - min(self.seeds) + 1)
        while len(play.game.turns) < len(old_turns):
            if self._is_unaffected(play, old_turns):
                play = replace(play, game=play.game.but(turns=(*play.game.turns, old_turns[len(play.game.turns)])))
                continue
            orders: list[_TurnOrder] = []
            by_rules = play
            for index in range(len(play.game.turns), len(old_turns)):
                turn = PendingTurn(by_rules, by_rules.settle(old_turns[index].action), old_turns[index].said)
                if orders and turn.result.cut and index + 1 not in self.seeds:
                    break  # Whether its scene can be kept is known once those before it are filmed.
                orders.append(_TurnOrder(turn, earlier_settings[index]))
                if _footage_matters_later(turn):
                    break
                by_rules = turn.add_to_game()
            play = self.meter.run(self._film_turns(play, orders))[-1]
        return play

    def _announce_paid_calls(self, play: Play, orders: Sequence[_TurnOrder], unread_count: int) -> None:
        """Says what these turns will take, with the lines after them that the rules cannot work out yet."""
        calls = PaidCalls(self.backends.editor, self.backends.renderer)
        if not calls.has_paid_model or not orders:
            return
        finished_count, progress = self._dry_run(play, orders)
        unfilmed_turns = []
        for turn, _ in orders[finished_count:]:
            settings = self._settings_for(len(turn.play.game.turns) + 1, turn.play.transition(turn.result))
            unfilmed_turns.append(UnfilmedTurn(settings, turn.result.cut))
        if progress is not None:
            add_turns(calls, progress, unfilmed_turns, self.backends)
        for _ in range(unread_count):
            add_unknown_turn(calls, self.settings.but(future_frame=self.future_frame is not False), self.backends)
        calls.announce(self.monitor)

    def _dry_run(self, play: Play, orders: Sequence[_TurnOrder]) -> tuple[int, Record | WouldCall | None]:
        """Returns how many of the turns the folder has finished, and how far the next one has come."""
        episode = replace(self, backends=for_dry_run(self.backends), monitor=SILENT, meter=UsageMeter())
        for index, order in enumerate(orders):
            turn = replace(order.turn, play=play)
            try:
                shot = run_job(episode._shot_of(turn, order.settings))
            except WouldCall as first_frame:
                return index, first_frame
            if shot.record.state is None:
                return index, shot.record
            play = _with_shot(turn, shot)
        return len(orders), None

    def _is_unaffected(self, play: Play, old_turns: Sequence[Turn]) -> bool:
        """Returns whether the game's next turn has finished footage already, which began as the turn now would.

        Its record would not be found by name if an earlier release filmed it, since prompts were worded differently.
        """
        index = len(play.game.turns)
        old_turn = old_turns[index]
        if index + 1 in self.seeds or not old_turn.clip or not capabilities_of(old_turn).can_carry_on:
            return False
        old_start = old_turns[index - 1].state
        if without_footage(play.state) != without_footage(old_start):
            return False
        return play.state == old_start or play.settle(old_turn.action).cut

    def _work_out(
        self, play: Play, lines: Sequence[str], get_reasoner: Callable[[], Reasoner]
    ) -> list[PendingTurn | Refused]:
        """Returns what comes of each line, as far as that can be known before anything more is filmed."""
        outcomes: list[PendingTurn | Refused] = []
        for text in lines:
            try:
                turn = choose_turn(play, text, get_reasoner, self.monitor)
            except Refused as refusal:
                outcomes.append(refusal)
                continue
            outcomes.append(turn)
            if _footage_matters_later(turn):
                break
            play = turn.add_to_game()
        return outcomes

    def _film_turns(
        self, play: Play, orders: Sequence[_TurnOrder], save: Callable[[Play], None] = lambda play: None
    ) -> Job[list[Play]]:
        """Returns the job that gives the game after each turn. `save` is given it whenever its log has grown."""
        games = [play]
        filmed_shots: dict[int, FilmShot] = {}

        def film_scene(start: Play, indices: Sequence[int]) -> Job[None]:
            for index in indices:
                turn = replace(orders[index].turn, play=start)
                heading = f"Turn {len(start.game.turns) + 1}: {turn.result.action}"
                job = self._film_turn(turn, orders[index].settings)
                filmed_shots[index] = yield from announced(job, partial(self.monitor.report, heading))
                start = _with_shot(turn, filmed_shots[index])
                log_finished_turns()

        def log_finished_turns() -> None:
            while len(games) - 1 in filmed_shots:
                index = len(games) - 1
                games.append(_with_shot(replace(orders[index].turn, play=games[-1]), filmed_shots.pop(index)))
                save(games[-1])

        scenes = yield from self._scenes(play, orders)
        yield from together([film_scene(start, indices) for start, indices in scenes])
        return games[1:]

    def _scenes(self, play: Play, orders: Sequence[_TurnOrder]) -> Job[list[tuple[Play, list[int]]]]:
        """Gives the game as each scene begins, and the indices of the scene's turns.

        All that a scene takes from those before it is their first frames, which are the cast's references. So those
        are painted here, and stand in for the footage.
        """
        scenes: list[tuple[Play, list[int]]] = []
        last_cut = max((index for index, order in enumerate(orders) if order.turn.result.cut), default=0)
        for index, order in enumerate(orders):
            if index == 0 or order.turn.result.cut:
                scenes.append((play, []))
            _, indices = scenes[-1]
            indices.append(index)
            if index < last_cut:
                turn = replace(order.turn, play=play)
                transition = yield from self._prepare(turn)
                play = turn.add_to_game(transition.after.but(last_frame=transition.before.last_frame))
        return scenes

    def _prepare(self, turn: PendingTurn) -> Job[Transition]:
        models = self._models
        if needs_first_frame(turn):
            yield Need("edit", painter_key(models.editor))
        return prepare_transition(turn, models.cache, models.editor, self.monitor, size=self._renderer_size())

    def _film_turn(self, turn: PendingTurn, settings: Settings | None) -> Job[FilmShot]:
        shot = yield from self._shot_of(turn, settings)
        yield from shot.job_showing_clips(f"Turn {len(turn.play.game.turns) + 1}")
        return shot

    def _shot_of(self, turn: PendingTurn, settings: Settings | None) -> Job[FilmShot]:
        """Gives a turn's shot, as far as the folder has it. Its first frame is painted if it needs one."""
        turn_number = len(turn.play.game.turns) + 1
        transition = yield from self._prepare(turn)
        if settings is None:
            settings = self._settings_for(turn_number, transition)
        if turn_number in self.seeds:
            settings = settings.but(seed=self.seeds[turn_number])
        return FilmShot(Record(transition=transition, settings=settings), self._models, self.folder, self.monitor)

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


def _with_shot(turn: PendingTurn, shot: FilmShot) -> Play:
    """Returns the game with a filmed turn added."""
    record = shot.record
    status = record.verdict.status if record.verdict else "unscored"
    return turn.add_to_game(record.state, clip=record.take.clip, draft=record.draft, status=status, record=shot.name)


def _footage_matters_later(turn: PendingTurn) -> bool:
    """Returns whether a turn's clip can change what comes after the next cut: a variable, or an entity's reference."""
    transition = turn.play.transition(turn.result)
    has_observed_variable = any(watch.observed for watch in transition.watch)
    return has_observed_variable or any(question.entity for question in transition.checklist().questions)
