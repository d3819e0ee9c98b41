"""A story's folder. Making the story again in it redoes only what has changed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..backends.protocols import SILENT, Monitor
from ..errors import InputError
from ..media.images import read_image, write_png
from ..media.store import Store
from ..media.video import write_video
from ..pipeline.joins.splice import splice
from ..pipeline.loop import Backends
from ..pipeline.record import Record
from ..pipeline.reports.pages import write_page
from ..state.state import ENCLOSING, State
from .board import Panel, Storyboard
from .directions import same_shots
from .filming import film, segments
from .planning import Pins, Planner, Story
from .sheet import contact_sheets

BOARD, EARLIER = "story.json", "film-earlier.mp4"


@dataclass(frozen=True)
class StoryResult:
    board: Storyboard
    files: dict[str, Path]
    state: State | None = None
    frames: int = 0
    draft: bool = False

    def describe(self) -> str:
        lines = []
        for number, shot in enumerate(self.board.shots, 1):
            marks = {"cut": shot.cut, "pinned": shot.pinned, f"{len(shot.records)} steps": shot.records[1:]}
            facts = [
                *(mark for mark, holds in marks.items() if holds),
                f"seed {shot.seed}",
                *[shot.status] * bool(shot.clips),
            ]
            lines += [f"{number}. {shot.prompt[:70]}{'...' * (len(shot.prompt) > 70)} ({', '.join(facts)})"]
            lines += [f"   {flag}" for flag in shot.flags]
        return "\n".join([*lines, *self.board.notes])


def saved_board(folder: Path) -> Storyboard | None:
    return Storyboard.read(folder / BOARD) if (folder / BOARD).is_file() else None


def make_story(
    story: Story,
    backends: Backends,
    folder: Path,
    monitor: Monitor = SILENT,
    locate: Callable[[str], Path] = Path,
    planned: Callable[[], None] = lambda: None,
) -> StoryResult:
    """Without a renderer it stops at the storyboard. `locate` finds the pictures that directions name."""
    cache, store, notes = backends.cache, Store(folder), list[str]()
    pins = list(_pins(story, backends, folder, locate, notes))
    board = Planner(story, backends, folder, monitor).board(pins)
    board = board.but(notes=(*notes, *board.notes))
    files = {"story": folder / BOARD, "report": folder / "report.html"}
    board.save(files["story"], cache)
    planned()
    if (folder / "film.mp4").is_file():
        (folder / "film.mp4").replace(folder / EARLIER)
        (folder / "state.json").unlink(missing_ok=True)
    for old in folder.glob("storyboard-*[0-9].png"):
        old.unlink()
    for number, sheet in enumerate(contact_sheets(board, store), 1):
        name = "storyboard" if number == 1 else f"storyboard-{number}"
        write_png(files.setdefault(name, folder / f"{name}.png"), sheet)
    _report(board, folder, board.draft)
    if backends.renderer is None:
        return StoryResult(board, files, draft=board.draft)
    board, state = film(board, backends, folder, monitor)
    files |= {"film": folder / "film.mp4", "state": folder / "state.json"}
    board.save(files["story"], cache)
    state.save(files["state"], cache)
    joined = splice(list(segments(board, store)), monitor)
    frames = write_video(files["film"], *joined)
    _report(board, folder, joined.draft)
    return StoryResult(board, files, state, frames, joined.draft)


def _pins(
    story: Story, backends: Backends, folder: Path, locate: Callable[[str], Path], notes: list[str]
) -> Iterator[Pins]:
    """An approval pins the keyframes of the folder's last storyboard. A picture of the user's own goes before them."""
    cache, old = backends.cache, saved_board(folder)
    moved = same_shots([p.written for p in old.shots], [s.prompt for s in story.script.shots]) if old else {}
    panels = {now: old.shots[then] for then, now in moved.items()} if old else {}
    if (
        old
        and old.draft
        and backends.editor
        and not backends.editor.draft
        and any(d.approved for d in story.directions)
    ):
        notes.append("The approved keyframes were a draft's, so they were painted anew. These are pinned from now on.")
        panels = {}
    for index, direction in enumerate(story.directions):
        frames = panels[index].keyframes if direction.approved and index in panels else ()
        cache.take_from(Store(folder), frames)
        reworded = index in panels and panels[index].written != story.script.shots[index].prompt
        if reworded and (frames or direction.first or direction.end or direction.prompt):
            notes.append(f"Shot {index + 1} was reworded, but its earlier keyframes or prompt still hold. Release it.")
        try:
            first, end = (
                cache.put(read_image(locate(name))) if name else None for name in (direction.first, direction.end)
            )
        except InputError as error:
            raise InputError(f"A keyframe of shot {index + 1}: {error}") from error
        kept = frames[1:] if end is None or end in frames[-1:] else (end,)
        yield Pins(first or (frames[0] if frames and panels[index].cut else None), kept)


def _report(board: Storyboard, folder: Path, draft: bool) -> None:
    def records(panel: Panel) -> list[Record]:
        return [Record.read(folder / name) for name in panel.records]

    def in_play(state: State) -> State:
        """What is in view, and what that conceals."""
        kept = {entity.id for entity in state.entities if entity.visible}
        kept |= {r.subject for r in state.relations if r.predicate in ENCLOSING and r.object in kept}
        relations = tuple(r for r in state.relations if {r.subject, r.object} <= kept)
        return state.but(entities=tuple(e for e in state.entities if e.id in kept), relations=relations, notes=())

    template = Path(__file__).with_name("story.html")
    write_page(folder / "report.html", template, board=board, draft=draft, records=records, in_play=in_play)
