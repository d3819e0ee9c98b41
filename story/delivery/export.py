"""Exports a filmed story to a folder. The command and the node both come here."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from ...backends.protocols import SILENT, Monitor
from ...errors import InputError
from ...media.files import write_text
from ...media.images import Size
from ...media.joining import Part, write_joined
from ...media.sound import Sound, read_sound
from ...media.store import Store
from ..folder import filmed_board
from .edit import Edit, PlacedShot, make_edit
from .export_folder import replace_export
from .music import Music, write_music
from .pictures import film_parts, parts_with_handles, shot_parts, take_parts
from .processed import ProcessedShot, find_processed_files, read_processed_file
from .shots import Shot, list_shots
from .soundtrack import has_own_sound, mixed, own_sound, sound_with_handles
from .subtitles import subtitle_notes, subtitles
from .timeline import timeline_text

FILM_FILE = "film.mp4"
_TIMELINE_FILE = "timeline.otio"
_SUBTITLES_FILE = "subtitles.srt"
_MUSIC_FILE = "music.wav"


@dataclass(frozen=True)
class ExportOptions:
    """What the user asks of an export."""

    rate: Fraction | None = None
    size: Size | None = None
    music: Music | None = None
    processed: Mapping[int, ProcessedShot] = field(default_factory=dict)
    """New pictures for shots, by the shot's number."""
    processed_folder: Path | None = None
    """A folder with more of them, as video files."""


@dataclass(frozen=True)
class Export:
    """What an export made."""

    folder: Path
    edit: Edit
    files: dict[str, Path]
    """The film, the timeline, the subtitles and any music, by what they are."""
    notes: list[str]

    def describe(self) -> str:
        """Returns a line about the film, and then the notes."""
        edit = self.edit
        width, height = edit.size
        kind = "A draft film" if edit.draft else "A film"
        seconds = float(edit.length / edit.rate)
        summary = f"{kind} of {seconds:.2f} s: {edit.length} frames of {width}x{height} at {float(edit.rate):.5g} fps."
        return "\n".join([summary, *self.notes])

    def as_json(self) -> dict[str, Any]:
        """Returns the same facts for a program, with each shot's place in the film."""
        edit = self.edit
        width, height = edit.size
        return {
            "out": str(self.folder),
            "files": {kind: str(path) for kind, path in self.files.items()},
            "frames": edit.length,
            "fps": float(edit.rate),
            "seconds": float(edit.length / edit.rate),
            "width": width,
            "height": height,
            "draft": edit.draft,
            "shots": [self._shot_as_json(placed) for placed in edit.shots],
            "notes": self.notes,
        }

    def _shot_as_json(self, placed: PlacedShot) -> dict[str, Any]:
        return {
            "number": placed.shot.number,
            "file": str(self.folder / placed.file),
            "start": placed.start,
            "frames": placed.length,
            "processed": placed.processed is not None,
            "other_takes": [str(self.folder / placed.take_file(take)) for take in placed.shot.other_takes],
        }


@dataclass(frozen=True)
class _Video:
    """One of an export's videos. Its frames and sound are open only while it is written."""

    name: str
    parts: Callable[[], Iterable[Part]]
    sound: Callable[[], Sound | None]
    draft: bool


def story_shots(story: Path) -> list[Shot]:
    """Returns the shots of the film in a story's folder."""
    return list_shots(filmed_board(story), Store(story))


def export_story(
    story: Path,
    out: Path,
    options: ExportOptions,
    monitor: Monitor = SILENT,
    on_film_written: Callable[[Path], None] = lambda film: None,
) -> Export:
    """Exports the film in the folder `story` to the folder `out`. `on_film_written` may add tags to the film's file."""
    board = filmed_board(story)
    if out.exists() and out.samefile(story):
        raise InputError(f"{out} is the story's own folder, and has the story's film. Export to another folder.")
    shots = list_shots(board, Store(story))
    music = options.music
    inputs = [music.path] if music and music.path else []
    processed = dict(options.processed)
    if options.processed_folder:
        for number, path in find_processed_files(options.processed_folder, shots).items():
            inputs.append(path)
            processed[number] = read_processed_file(path, monitor)
    edit = make_edit(shots, processed, options.rate, options.size)

    names = {"film": FILM_FILE, "timeline": _TIMELINE_FILE, "subtitles": _SUBTITLES_FILE}
    notes = [*edit.notes(), *subtitle_notes(edit)]
    if music:
        names["music"] = _MUSIC_FILE
        notes += music.notes(edit)
    videos = [video for placed in edit.shots for video in _shot_videos(edit, placed)]

    with replace_export(out, [*names.values(), *(video.name for video in videos)], inputs) as folder:
        write_text(folder / _SUBTITLES_FILE, subtitles(edit))
        write_text(folder / _TIMELINE_FILE, timeline_text(edit, board.title, names.get("music")))
        for index, video in enumerate(videos):
            monitor.report("Writing the shots", index, len(videos))
            path = folder / video.name
            parts = video.parts()
            write_joined(path, parts, edit.size, float(edit.rate), video.draft, video.sound(), monitor.check_cancel)
        _write_film(folder, edit, music, monitor)
        on_film_written(folder / FILM_FILE)
    return Export(out, edit, {kind: out / name for kind, name in names.items()}, notes)


def _shot_videos(edit: Edit, placed: PlacedShot) -> Iterator[_Video]:
    """Yields the shot's own video, its copy with handles if it needs one, and its other takes."""
    footage = placed.shot.footage
    yield _Video(placed.file, partial(shot_parts, edit, placed), footage.sound, footage.draft)
    if placed.handles_file:
        sound = partial(sound_with_handles, edit, placed)
        yield _Video(placed.handles_file, partial(parts_with_handles, edit, placed), sound, footage.draft)
    for take in placed.shot.other_takes:
        parts = partial(take_parts, edit, placed, take)
        yield _Video(placed.take_file(take), parts, take.footage.sound, take.footage.draft)


def _write_film(folder: Path, edit: Edit, music: Music | None, monitor: Monitor) -> None:
    sound: Sound | None = None
    if music:
        monitor.report("Fitting the music")
        write_music(folder / _MUSIC_FILE, music, edit)
        sound = mixed(own_sound(edit), read_sound(folder / _MUSIC_FILE), edit.samples_in(edit.length))
    elif any(has_own_sound(placed) for placed in edit.shots):
        sound = own_sound(edit)

    def parts() -> Iterator[Part]:
        for position in range(len(edit.shots)):
            monitor.report("Writing the film", position, len(edit.shots))
            yield from film_parts(edit, position)

    write_joined(folder / FILM_FILE, parts(), edit.size, float(edit.rate), edit.draft, sound, monitor.check_cancel)
