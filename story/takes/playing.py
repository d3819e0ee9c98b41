"""Puts a settled take into the film, in place of filming its shot."""

from pathlib import Path
from typing import NamedTuple

from ...backends.protocols import Monitor
from ...media.store import Store
from ...media.video import read_header
from ...pipeline.cache import Cache
from ...pipeline.capabilities import capabilities_of
from ...pipeline.joins.tails import with_ending_of
from ...pipeline.loop import Backends
from ...pipeline.record import Record, Take
from ...pipeline.results import run_film_shot
from ...pipeline.stages import next_state
from ...state.state import State
from ..board import Panel, ShotTake
from .choices import Choice
from .fitting import FilmFormat, fit_take, frames_in_film
from .history import add_take, with_take_in_film


class FilmedShot(NamedTuple):
    """A shot as it is in the film."""

    panel: Panel
    state: State
    """The state after it, which ends on its real last frame."""
    can_carry_on: bool
    """Whether the next shot can start on that frame."""
    notes: tuple[str, ...] = ()


def play_choice(
    number: int,
    panel: Panel,
    choice: Choice,
    follows: str | None,
    film: FilmFormat,
    backends: Backends,
    folder: Path,
    monitor: Monitor,
) -> FilmedShot:
    """Returns the shot with its chosen take. `follows` is how the film ends before it, as in `ShotTake.follows`."""
    cache = backends.cache
    planned = Record.load(folder / panel.records[-1], cache)
    take = choice.take
    # The cache may have been pruned since the story was planned.
    cache.take_from(Store(folder), [choice.last_frame, str(take.last_frame)], [*choice.clips, *take.clips])
    takes = choice.takes
    if take.source:
        takes, take = add_take(takes, _judged(take, planned, backends, folder, monitor))

    notes = []
    is_broken_off = not take.cut and not panel.cut and take.follows != follows
    if is_broken_off:
        notes.append(
            f"Shot {number} keeps take {take.number}, but the shot before it no longer leads into that take, "
            "so it plays as a cut."
        )
    cut = take.cut or panel.cut or is_broken_off
    # The frame that the take shared with another shot would make a timed shot too long.
    skip_first = cut and not take.cut and panel.seconds is not None
    wanted_frames = frames_in_film(panel.seconds, film)
    fitted = fit_take(cache, choice.clips, film, wanted_frames, cut, skip_first)
    if wanted_frames is not None and fitted.frames < wanted_frames:
        notes.append(
            f"Shot {number} should last {panel.seconds:g} s, but take {take.number} has only "
            f"{fitted.frames / film.fps:.2f} s, so the film is shorter than the script."
        )

    record_names = take.records[: len(fitted.clips)]
    last_step = Record.read(folder / record_names[-1])
    filmed = panel.but(
        cut=cut,
        keyframes=take.keyframes,
        records=record_names,
        clips=fitted.clips,
        status=take.status,
        flags=take.flags,
        takes=with_take_in_film(takes, take.number),
    )
    if not take.source:
        filmed = filmed.but(edit_instruction=last_step.prompts["edit_instruction"])
        filmed = filmed.but(video_prompt=last_step.prompts["video_prompt"])

    verdict = None if choice.accepted else last_step.verdict
    state = next_state(cache, planned.transition, cache.get(choice.last_frame), verdict, None, monitor)
    if choice.accepted:
        state = state.but(notes=planned.transition.after.notes)
    anchor = _anchor_after(take, last_step, choice.last_frame)
    if anchor:
        cache.take_from(Store(folder), [anchor])
    state = state.but(anchor=anchor)
    if capabilities_of(take).can_measure:
        state = _with_tail(state, last_step.take, fitted.clips[-1], cache, folder)
    return FilmedShot(filmed, state, capabilities_of(take).can_carry_on, tuple(notes))


def _with_tail(state: State, as_filmed: Take, clip_in_film: str, cache: Cache, folder: Path) -> State:
    """Returns the state with the take's own tail, or with the end of its clip if it was trimmed or is the user's."""
    tail = as_filmed.tail
    if tail is None or tail.ends_on != state.last_frame:
        return with_ending_of(state, cache, cache.get_clip(clip_in_film))
    cache.take_from(Store(folder), frames=(), clips=[tail.clip])
    return state.but(tail=tail)


def _anchor_after(take: ShotTake, last_step: Record, last_frame: str) -> str | None:
    """The user's own clip sets the colour of its scene. Any other take was held to a colour when it was filmed."""
    if take.source or last_step.state is None:
        return last_frame
    return last_step.state.anchor


def _judged(take: ShotTake, planned: Record, backends: Backends, folder: Path, monitor: Monitor) -> ShotTake:
    """Returns the user's own clip with a record, in which it is judged against the plan as any other take is."""
    header = read_header(backends.cache.get_clip(take.clips[0]))
    width, height = header.size
    attempt = Take(
        clip=take.clips[0],
        last_frame=str(take.last_frame),
        seed=0,
        width=width,
        height=height,
        length=header.length,
        fps=header.fps,
        draft=take.draft,
    )
    settings = planned.settings.but(future_frame=False, render_attempts=1, on_failure="keep")
    record = planned.but(settings=settings, stills=(), takes=(attempt,))
    name, record = run_film_shot(record, backends, folder, monitor)
    status = record.verdict.status if record.verdict else "unscored"
    return take.but(records=(name,), status=status, flags=tuple(record.flags))
