"""Reads from a story's folder what each shot of its film was meant to show, and when the shot begins."""

from pathlib import Path

from ..errors import InputError
from ..media.store import Store
from ..media.video import read_header
from ..memory.footage import VideoContext
from .board import Panel
from .project.boards import saved_film_board


def read_rendered_story(folder: Path) -> tuple[Path, VideoContext]:
    """Returns the path of a story's film, and the prompts and start times of its shots."""
    board = saved_film_board(folder)
    if board is None:
        raise InputError(f"{folder}: this is not the folder of a rendered story. Give that, or a video.")
    store = Store(folder)
    frames_so_far = 0
    if board.first_clip:
        frames_so_far = read_header(store.get_clip(board.first_clip)).length
    start_frames = []
    for shot in board.shots:
        start_frames.append(frames_so_far)
        frames_so_far += _frames_in_film(shot, store)
    context = VideoContext(
        captions=[shot.prompt for shot in board.shots],
        bounds=[start / frames_so_far for start in start_frames[1:]],
    )
    return folder / "film.mp4", context


def _frames_in_film(shot: Panel, store: Store) -> int:
    """Returns how many frames a shot adds. Except after a cut, a clip's first frame is a repeat and is left out."""
    frames = sum(read_header(store.get_clip(clip)).length - 1 for clip in shot.clips)
    if shot.cut:
        frames += 1
    return frames
