"""`worldstate export`: writes a story's finished film, with its shots, subtitles and timeline."""

from pathlib import Path
from typing import Annotated

import typer

from ..story.delivery.export import ExportOptions, export_story
from ..story.delivery.formats import read_rate, read_size
from ..story.delivery.music import read_music
from .shared import options
from .shared.console import command

_StoryFolder = Annotated[Path, typer.Argument(metavar="STORY", help="The folder of a story that has been filmed.")]
_Fps = Annotated[
    str | None, typer.Option(metavar="N", help="The frame rate, such as 24 or 29.97. By default it is the shots' own.")
]
_Size = Annotated[
    str | None, typer.Option(metavar="WxH", help="The size, such as 1920x1080. By default it is the shots' own.")
]
_Music = Annotated[Path | None, typer.Option(metavar="FILE", help="Music to put under the film's own sound.")]
_Shots = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Upscaled or interpolated shots, to use in place of the story's.")
]


def export_story_film(
    story: _StoryFolder,
    out: options.Out,
    fps: _Fps = None,
    size: _Size = None,
    music: _Music = None,
    shots: _Shots = None,
    as_json: options.Json = False,
) -> None:
    """Export a story's film, with its shots, subtitles and a timeline for an editing program."""
    with command(as_json) as terminal:
        export_options = ExportOptions(
            rate=None if fps is None else read_rate(fps),
            size=None if size is None else read_size(size),
            music=None if music is None else read_music(music),
            processed_folder=shots,
        )
        export = export_story(story, out, export_options, terminal.monitor)
        file_lines = [f"{kind}: {path}" for kind, path in export.files.items()]
        terminal.result(export.as_json(), "\n".join([export.describe(), *file_lines]))
