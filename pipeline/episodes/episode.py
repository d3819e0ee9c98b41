"""Rule-driven turns on the shared loop, and an episode's folder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...backends.protocols import SILENT, Editor, Monitor, Reasoner
from ...errors import InputError
from ...harness.compile.scene_keyframes import as_filmed
from ...harness.compile.transition import cast_ids, opening
from ...harness.formatting import tell_last_turn
from ...harness.game import Game, Play, undo
from ...harness.intent import interpret, named_action
from ...harness.schema.scene_schema import REST
from ...harness.turns import Refused, TurnResult
from ...media.files import copy_file, digest
from ...media.images import read_image
from ...media.store import Store
from ...media.video import write_video
from ...state.transition import Transition
from ..cache import Cache
from ..loop import Backends
from ..opening import first_frame
from ..record import MAX_ATTEMPTS, Record, Settings
from ..reports.pages import write_report
from ..results import shoot
from .replay import film_frames

FILES = {"film": "film.mp4", "save": "game.json", "report": "report.html"}


def choose(
    play: Play, text: str, reasoner: Callable[[], Reasoner], monitor: Monitor = SILENT
) -> tuple[TurnResult, str]:
    """The settled turn, and the player's words if they were their own. Raises Refused if nothing can be done."""
    text = text.strip()
    if name := named_action(play.world, text, play.legal):
        return play.settle(name), ""
    if play.ending:
        raise Refused(f"The game has ended ({play.ending}).")
    if name := interpret(reasoner(), play.world, text, monitor):
        return play.settle(name), text
    raise Refused(f"'{text}' is not taken for any action. Try one of: {', '.join(play.legal)}.")


def stage(
    play: Play, turn_result: TurnResult, cache: Cache, editor: Editor | None, monitor: Monitor = SILENT
) -> Transition:
    """The turn's Transition, on a new first frame if it is a cut or nothing was filmed before it."""
    world, state, ids = play.world, play.state, cast_ids(play.world)
    for name, member in world.cast.items():
        if member.image:
            picture = cache.put(read_image(world.image_path(member.image)))
            state = state.with_entity(state.entity(ids[name]).shown_in(picture))
    if state.last_frame and not turn_result.cut:
        return play.transition(turn_result, state)
    ledger = as_filmed(turn_result, turn_result.before)
    plan = opening(world, state, ledger, REST if turn_result.cut else play.view)
    frame = cache.put(first_frame(plan, cache, editor, play.game.seed, monitor))
    # Whoever has no picture of their own keeps the look of their first frame.
    for entity in (state.entity(ids[name]) for name in world.present(ledger)):
        state = state if entity.references else state.with_entity(entity.shown_in(frame))
    return play.transition(turn_result, state.but(last_frame=frame)).but(cut=True)


@dataclass(frozen=True)
class Episode:
    """Films turns into a folder."""

    backends: Backends
    settings: Settings
    folder: Path
    monitor: Monitor = SILENT
    future_frame: bool | None = None
    """None paints one where there is an editor, unless the renderer follows the scene."""

    seeds: Mapping[int, int] = field(default_factory=dict)
    """For the turns, counted from 1, that have a seed of their own."""

    def film(self, play: Play, turn_result: TurnResult, said: str = "", settings: Settings | None = None) -> Play:
        backends, number = self.backends, len(play.game.turns)
        self.monitor.report(f"Turn {number + 1}: {turn_result.action}")
        transition = stage(play, turn_result, backends.cache, backends.editor, self.monitor)
        useful = backends.editor is not None and not backends.follows(transition.staging is not None)
        settings = settings or self.settings.but(
            seed=self.settings.seed_for(MAX_ATTEMPTS * number),
            future_frame=useful if self.future_frame is None else self.future_frame,
        )
        record = Record(transition=transition, settings=settings.but(seed=self.seeds.get(number + 1, settings.seed)))
        name, record = shoot(record, backends, self.folder, self.monitor)
        status = record.verdict.status if record.verdict else "unscored"
        facts = {"clip": record.take.clip, "draft": record.draft, "status": status, "record": name}
        return play.after(turn_result, record.state, said=said, **facts)

    def redo(self, play: Play, old: Sequence[Settings | None]) -> Play:
        """The game filmed again from its first turn with a new seed. Turns that do not depend on one are kept."""
        first, turns = min(self.seeds) - 1, play.game.turns
        play = Play(play.world, undo(play.game, len(turns) - first))
        for turn, settings in zip(turns[first:], old[first:], strict=True):
            play = self.film(play, play.settle(turn.action), turn.said, settings)
        return play

    def run(self, play: Play, actions: Sequence[str]) -> tuple[Play, list[str]]:
        """The game after a script, and what became of each line. It is saved after every turn."""
        told = []
        for text in actions:
            try:
                play = self.film(play, *choose(play, text, lambda: self.backends.language_model, self.monitor))
            except Refused as refusal:
                told.append(str(refusal))
                continue
            play.game.save(self.folder / FILES["save"], self.backends.cache)
            told.append(tell_last_turn(play))
        return play, told


def set_aside(folder: Path, game: Game) -> Path | None:
    """Keep the folder's save and film under other names, if `game` is about to replace them and lacks some turns."""
    save = folder / FILES["save"]
    if not save.is_file():
        return None
    with suppress(InputError):
        saved = Game.read(save)
        if saved.turns == game.turns[: len(saved.turns)]:
            return None
    mark = digest(save.read_bytes().hex())[:8]
    if (folder / FILES["film"]).is_file():
        (folder / FILES["film"]).replace(folder / f"film-{mark}.mp4")
    copy_file(save, folder / f"game-{mark}.json")
    return folder / f"game-{mark}.json"


def branch(game: Game, source: Path, target: Path) -> None:
    """Bring a game's shot records from one folder to another."""
    for name, record in _records(game, source):
        record.save(target / name, Store(source))


def settings_of(game: Game, folder: Path) -> list[Settings | None]:
    """What each turn was filmed with, where its record is there to say."""
    records = dict(_records(game, folder))
    return [records[turn.record].settings if turn.record in records else None for turn in game.turns]


def _records(game: Game, folder: Path) -> Iterator[tuple[str, Record]]:
    for turn in game.turns:
        if turn.record and (folder / turn.record).is_file():
            yield turn.record, Record.read(folder / turn.record)


def write_episode(play: Play, cache: Cache, folder: Path, monitor: Monitor = SILENT) -> dict[str, Path]:
    """The save, and if any turn was filmed, the replay and the report."""
    paths = {name: folder / file for name, file in FILES.items()}
    play.game.save(paths["save"], cache)
    if not any(play.game.clips()):
        for name in ("film", "report"):
            paths.pop(name).unlink(missing_ok=True)
        return paths
    write_video(paths["film"], *film_frames(play, Store(folder), monitor))
    write_report(paths["report"], [record for _, record in _records(play.game, folder)], play)
    return paths
