"""Makes a story in its folder: the storyboard, the film and the report. Making it again redoes only what changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..backends.canvas import canvas_of
from ..backends.catalogue import Canvas
from ..backends.protocols import SILENT, Monitor
from ..errors import CheckFailed, InputError
from ..media.lettering import missing_glyphs_note
from ..media.marks import is_storyboard
from ..pipeline.capabilities import check_future_frame
from ..pipeline.loop import Backends
from ..pipeline.result_folder import hold_folder
from ..pipeline.scheduling.usage import TimeUsage, UsageMeter
from .board import Panel, Storyboard
from .filming import ShotOrder, StoryFilmer
from .keyframes.painting import OnPainted
from .keyframes.pins import Locate, find_pins, is_outgrown_draft
from .keyframes.size import keyframe_size
from .paid_calls import StoryCallCounter
from .planning import Story, paint_storyboard, plan_story
from .project.boards import BOARD_FILE, FILMED_BOARD_FILE, SavedShots, saved_film_board, saved_shots
from .project.notes import carried_over_note, older_film_note, redo_notes
from .project.outputs import FILM_FILE, REPORT_FILE, STATE_FILE, write_contact_sheets, write_film
from .project.renumbering import shot_identity
from .project.result import StoryResult
from .renderers import ShotRenderer, renderers_of_shots
from .reports.page import write_story_report
from .takes.accepting import TakeReader
from .takes.carrying_over import CarriedShot, EarlierFilm, as_carried_over
from .takes.choices import TakeFinder
from .takes.fitting import FilmFormat


def filmed_board(folder: Path) -> Storyboard:
    """Returns the board that the folder's film was made from. It raises InputError if nothing has been filmed."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Give the folder that `worldstate story` made.")
    board = saved_film_board(folder)
    if board is None:
        raise InputError(f"{folder} has no film yet. Make one with `worldstate story`, without --storyboard.")
    return board


def make_story(
    story: Story,
    backends: Backends,
    folder: Path,
    monitor: Monitor = SILENT,
    locate: Locate = Path,
    on_planned: Callable[[], None] = lambda: None,
    canvas: Canvas | None = None,
    notes: Sequence[str] = (),
    on_saved: Callable[[], None] = lambda: None,
    renderers: Mapping[str, ShotRenderer] | None = None,
    on_painted: OnPainted = lambda index, keyframes: None,
) -> StoryResult:
    """Makes the storyboard and, if there is a renderer, the film.

    `locate` finds the files that directions name. `on_planned` is called once the storyboard is saved. `canvas` is
    for a caller who leaves the renderer out but knows which one will make the film. `notes` go before the run's own.
    `on_saved` is called after each save of `story.json`, and `on_painted` as keyframes come, before the first save.
    `renderers` are those that directions can name.
    """
    with hold_folder(folder, "story"):
        meter = UsageMeter()
        backends = meter.watch(backends)
        cache = backends.cache
        canvas = canvas or canvas_of(backends.renderer)
        named = {name: _watched(renderer, meter) for name, renderer in (renderers or {}).items()}
        shot_renderers = renderers_of_shots(story.directions, ShotRenderer(canvas, backends.renderer), named)
        film = FilmFormat(canvas.size_for(story.shape(cache), story.settings.width, story.settings.height), canvas.fps)
        saved = saved_shots(folder, story.script, story.directions)
        with meter.timing("update"):
            board, orders = _plan(
                story, backends, folder, saved, canvas, shot_renderers, film, locate, monitor, meter, on_painted
            )
        board = board.but(notes=(*notes, *board.notes))

        if saved.board is not None and saved.board.is_filmed and not (folder / FILMED_BOARD_FILE).is_file():
            saved.board.save(folder / FILMED_BOARD_FILE, cache)  # An earlier release made the film.
        if backends.renderer is None:
            board = _with_storyboard_notes(board, story, saved, folder)
        board.save(folder / BOARD_FILE, cache)
        on_planned()
        on_saved()
        result = _write_pages(board, folder, board.draft, meter.usage)
        if backends.renderer is None:
            return result

        def save(latest: Storyboard) -> None:
            latest.save(folder / BOARD_FILE, cache)
            on_saved()

        filmer = StoryFilmer(backends, film, folder, monitor)
        try:
            board, state = meter.run(filmer.film_storyboard(board, orders, save))
        except CheckFailed:
            with_failed_takes = Storyboard.read(folder / BOARD_FILE)
            _write_pages(with_failed_takes, folder, board.draft, meter.usage)
            raise
        board = board.but(notes=(*board.notes, *redo_notes(board, story.directions, saved)))
        with meter.timing("join"):
            frame_count, is_draft = write_film(board, state, folder, cache, monitor)
        result = _write_pages(board, folder, is_draft, meter.usage)
        on_saved()
        files = {**result.files, "film": folder / FILM_FILE, "state": folder / STATE_FILE}
        return replace(result, files=files, state=state, frames=frame_count)


def _watched(renderer: ShotRenderer, meter: UsageMeter) -> ShotRenderer:
    if renderer.model is None:
        return renderer
    return renderer._replace(model=meter.watch_renderer(renderer.model))


def _plan(
    story: Story,
    backends: Backends,
    folder: Path,
    saved: SavedShots,
    canvas: Canvas,
    renderers: Sequence[ShotRenderer],
    film: FilmFormat,
    locate: Locate,
    monitor: Monitor,
    meter: UsageMeter,
    on_painted: OnPainted,
) -> tuple[Storyboard, list[ShotOrder]]:
    """Returns the storyboard, with the takes that its shots have so far, and what is asked of each shot."""
    script = story.script
    all_pins, pin_notes = find_pins(script, story.directions, saved, backends, folder, locate)
    finder = TakeFinder(backends.cache, folder, film, locate)
    orders = []
    readers = []
    for index, (shot, direction, pins) in enumerate(zip(script.shots, story.directions, all_pins, strict=True)):
        choice = finder.find(index + 1, direction, saved.panels.get(index), direction.seconds or shot.seconds)
        renderer = renderers[index]
        if choice is not None and choice.is_outgrown_by(replace(backends, renderer=renderer.model)):
            pin_notes.append(
                f"Take {choice.take.number} of shot {index + 1} is a draft, so it gives way to a real one. "
                f"Choose another, or write '{index + 1}: take = best'."
            )
            choice = None
        if choice is not None:
            pins = choice.pins()
        if choice is not None and choice.accepted:
            reader = TakeReader(index + 1, choice.clips, direction.prompt or shot.prompt, backends, monitor)
            readers.append(reader)
            pins = replace(pins, as_filmed=reader.as_filmed)
        has_end_frame = shot.end_frame if direction.end_frame is None else direction.end_frame
        has_own_end = pins.end is not None and not is_storyboard(backends.cache.get(pins.end))
        needs_editors_frame = has_end_frame and choice is None and not has_own_end
        # Without the story's own renderer only the storyboard is made, even if a shot has another.
        if needs_editors_frame and backends.editor and backends.renderer and renderer.model:
            remedy = f"give shot {index + 1} an end frame of your own, or write '{index + 1}: end = none'"
            check_future_frame(backends.editor.name, renderer.model.name, remedy)
        orders.append(ShotOrder(pins, direction.take_count, choice, renderer))

    reusable_board = None if is_outgrown_draft(saved.board, backends.editor) else saved.board
    size = keyframe_size(story.shape(backends.cache), story.settings, canvas, reusable_board)
    plan = plan_story(story, backends, [order.pins for order in orders], monitor)

    carried: dict[int, CarriedShot] = {}
    film_board = saved_film_board(folder)
    if film_board is not None:
        earlier_film = EarlierFilm(film_board, story, plan, backends, canvas, size, finder)
        carried = earlier_film.unchanged_shots(saved.panels, all_pins, [order.choice for order in orders])
    for index, (kept, _) in carried.items():
        orders[index] = orders[index]._replace(pins=kept.pins(), choice=kept)

    canvases = [renderer.canvas for renderer in renderers]
    shot_pins = [order.pins for order in orders]

    def paint_quietly(models: Backends, on_shot: OnPainted) -> Storyboard:
        return paint_storyboard(story, plan, models, folder, shot_pins, canvases, size, UsageMeter(), SILENT, on_shot)

    filmer = StoryFilmer(backends, film, folder, monitor)
    counter = StoryCallCounter(story, plan.shots, orders, filmer, saved.board)
    counter.count(paint_quietly).announce(monitor)
    board = paint_storyboard(story, plan, backends, folder, shot_pins, canvases, size, meter, monitor, on_painted)

    panels = []
    for index, (panel, order) in enumerate(zip(board.shots, orders, strict=True)):
        panel = panel.but(identity=shot_identity(script.shots[index]), renderer=story.directions[index].renderer)
        if order.choice is None:
            panel = panel.but(originals=order.pins.originals_of(panel.keyframes))
        panel = _with_takes(panel, saved.panels.get(index), order)
        panels.append(as_carried_over(panel, carried[index].filmed) if index in carried else panel)
    notes = [*script.doubts, *pin_notes, carried_over_note([index + 1 for index in carried]), *board.notes]
    for reader in readers:
        notes += reader.notes
    notes.append(missing_glyphs_note([board.title, *(panel.prompt for panel in panels)]))
    board = board.but(shots=tuple(panels), notes=tuple(filter(None, notes)), removed_shots=saved.removed)
    return board, orders


def _with_takes(panel: Panel, earlier: Panel | None, order: ShotOrder) -> Panel:
    choice = order.choice
    if choice is not None:
        return panel.but(
            takes=choice.takes, chosen=choice.take.number, accepted=choice.accepted, keyframes=choice.take.keyframes
        )
    if earlier is not None:
        return panel.but(takes=earlier.takes)
    return panel


def _with_storyboard_notes(board: Storyboard, story: Story, saved: SavedShots, folder: Path) -> Storyboard:
    notes = [*board.notes, *redo_notes(board, story.directions, saved)]
    filmed = saved_film_board(folder)
    if filmed is not None and (folder / FILM_FILE).is_file():
        notes.append(older_film_note(board, filmed))
    return board.but(notes=tuple(filter(None, notes)))


def _write_pages(board: Storyboard, folder: Path, is_draft: bool, usage: TimeUsage) -> StoryResult:
    sheets = write_contact_sheets(board, folder)
    write_story_report(folder / REPORT_FILE, board, is_draft, usage)
    files = {"story": folder / BOARD_FILE, "report": folder / REPORT_FILE}
    files.update({sheet.stem: sheet for sheet in sheets})
    return StoryResult(board, files, sheets, draft=is_draft, usage=usage)
