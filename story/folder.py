"""Makes a story in its folder: the storyboard, the film and the report. Making it again redoes only what changed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..backends.canvas import canvas_of
from ..backends.catalogue import Canvas
from ..backends.protocols import SILENT, Monitor
from ..errors import InputError
from ..media.images import write_png
from ..media.store import Store
from ..media.video import write_video
from ..pipeline.joins.splice import splice
from ..pipeline.loop import Backends
from ..state.state import State
from .board import Panel, Storyboard
from .filming import film_storyboard, segments
from .keyframes.pins import Locate, find_pins, is_outgrown_draft
from .keyframes.size import keyframe_size
from .planning import Story, plan_storyboard
from .reports.contact_sheet import contact_sheets
from .reports.page import write_story_report

_BOARD_FILE = "story.json"
_REPORT_FILE = "report.html"
_STATE_FILE = "state.json"
_FILM_FILE = "film.mp4"
_EARLIER_FILM_FILE = "film-earlier.mp4"

_MAX_PROMPT_SHOWN = 70


@dataclass(frozen=True)
class StoryResult:
    """What making a story produced."""

    board: Storyboard
    files: dict[str, Path]
    """Every file that was written for the user, by what it is."""
    sheets: list[Path]
    """The pages of the contact sheet, which are also among `files`."""
    state: State | None = None
    """The state at the end of the film, if it was rendered."""
    frames: int = 0
    """The length of the film."""
    draft: bool = False

    def describe(self) -> str:
        """Returns a line for each shot, with its flags under it, and then the notes."""
        lines = []
        for number, panel in enumerate(self.board.shots, 1):
            lines.append(f"{number}. {_describe_panel(panel)}")
            lines += [f"   {flag}" for flag in panel.flags]
        return "\n".join([*lines, *self.board.notes])


def _describe_panel(panel: Panel) -> str:
    prompt = panel.prompt
    if len(prompt) > _MAX_PROMPT_SHOWN:
        prompt = f"{prompt[:_MAX_PROMPT_SHOWN]}..."
    facts = []
    if panel.cut:
        facts.append("cut")
    if panel.pinned:
        facts.append("pinned")
    if len(panel.records) > 1:
        facts.append(f"{len(panel.records)} steps")
    facts.append(f"seed {panel.seed}")
    if panel.clips:
        facts.append(panel.status)
    return f"{prompt} ({', '.join(facts)})"


def saved_board(folder: Path) -> Storyboard | None:
    """Returns the storyboard that the folder has from an earlier run, if any."""
    path = folder / _BOARD_FILE
    return Storyboard.read(path) if path.is_file() else None


def filmed_board(folder: Path) -> Storyboard:
    """Returns the board that the folder's film was made from. It raises InputError if nothing has been filmed."""
    board = saved_board(folder)
    if board is None or not board.shots[0].clips:
        raise InputError(f"{folder} has no film yet. Make one with `worldstate story`, without --storyboard.")
    return board


def check_clip_survives(clip: Path, folder: Path) -> None:
    """Raises InputError if making a story in `folder` would overwrite this clip."""
    films = {(folder / name).resolve() for name in (_FILM_FILE, _EARLIER_FILM_FILE)}
    if clip.resolve() in films:
        raise InputError(f"{clip}: the film would overwrite this input. Give --out another folder.")


def make_story(
    story: Story,
    backends: Backends,
    folder: Path,
    monitor: Monitor = SILENT,
    locate: Locate = Path,
    on_planned: Callable[[], None] = lambda: None,
    canvas: Canvas | None = None,
) -> StoryResult:
    """Makes the storyboard and, if there is a renderer, the film.

    `locate` finds the pictures that directions name. `on_planned` is called once the storyboard is saved. `canvas` is
    for a caller who leaves the renderer out but knows which one will make the film.
    """
    earlier_board = saved_board(folder)
    pins, pin_notes = find_pins(story.script, story.directions, earlier_board, backends, folder, locate)
    canvas = canvas or canvas_of(backends.renderer)
    shape = story.shape(backends.cache)
    reusable_board = None if is_outgrown_draft(earlier_board, backends.editor) else earlier_board
    size = keyframe_size(shape, story.settings, canvas, reusable_board)
    board = plan_storyboard(story, backends, folder, pins, canvas, size, monitor)
    board = board.but(notes=(*pin_notes, *board.notes))
    board.save(folder / _BOARD_FILE, backends.cache)
    on_planned()

    _set_film_aside(folder)
    sheets = _write_contact_sheets(board, folder)
    write_story_report(folder / _REPORT_FILE, board, board.draft)
    files = {"story": folder / _BOARD_FILE, "report": folder / _REPORT_FILE}
    files.update({sheet.stem: sheet for sheet in sheets})
    if backends.renderer is None:
        return StoryResult(board, files, sheets, draft=board.draft)

    film_size = backends.renderer.canvas.size_for(shape, story.settings.width, story.settings.height)
    board, state = film_storyboard(board, backends, folder, film_size, monitor)
    files.update(film=folder / _FILM_FILE, state=folder / _STATE_FILE)
    board.save(files["story"], backends.cache)
    state.save(files["state"], backends.cache)
    film = splice(list(segments(board, Store(folder))), monitor)
    frame_count = write_video(files["film"], *film)
    write_story_report(files["report"], board, film.draft)
    return StoryResult(board, files, sheets, state, frame_count, film.draft)


def _set_film_aside(folder: Path) -> None:
    """Renames the folder's film, which may no longer match the storyboard, and removes its final state."""
    film = folder / _FILM_FILE
    if film.is_file():
        film.replace(folder / _EARLIER_FILM_FILE)
        (folder / _STATE_FILE).unlink(missing_ok=True)


def _write_contact_sheets(board: Storyboard, folder: Path) -> list[Path]:
    """Writes `storyboard.png`, `storyboard-2.png` and so on, in place of any earlier pages."""
    for earlier_page in folder.glob("storyboard-*[0-9].png"):
        earlier_page.unlink()
    paths = []
    for number, page in enumerate(contact_sheets(board, Store(folder)), 1):
        name = "storyboard.png" if number == 1 else f"storyboard-{number}.png"
        write_png(folder / name, page)
        paths.append(folder / name)
    return paths
