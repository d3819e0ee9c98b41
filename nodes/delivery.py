"""Nodes that hand a story's shots to other models, and export its finished film."""

from functools import partial
from pathlib import Path
from typing import Any

from comfy_api.latest import io, ui

from ..backends.downloads import fingerprint
from ..errors import InputError
from ..media.files import digest
from ..story.delivery.export import FILM_FILE, Export, ExportOptions, export_story, story_shots
from ..story.delivery.formats import MAX_FPS, read_rate, read_size
from ..story.delivery.music import Music
from ..story.delivery.processed import ProcessedShot
from ..story.folder import filmed_board
from ..story.script import MAX_SHOTS
from .shared import folders, host, reruns, sockets
from .shared.pictures import all_frames, to_sound, to_video


def _story_input() -> io.Input:
    tooltip = "The Story node's folder output, or the name of a filmed story's folder in the output folder."
    return io.String.Input("story", default="worldstate/story", tooltip=tooltip)


def _story_fingerprint(story: str | None) -> str:
    """Returns a text that changes with a story's film. A folder that comes by a link changes with its node."""
    if story is None:
        return ""
    try:
        return digest(filmed_board(folders.resolve_name(story)).model_dump_json())
    except InputError:
        return ""  # Running the node reports it.


def _only(values: list[Any] | None) -> Any:
    """Returns the value of an input that must not be a list, in a node to which ComfyUI gives every input as one."""
    if not values:
        return None
    if len(values) > 1:
        raise InputError("Export Film takes a list only as its shots. Give each other input one value.")
    return values[0]


class StoryShots(io.ComfyNode):
    """Gives a story's shots as a list, so that the nodes after it run once for each."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        first_tooltip = "The first shot to give. 0 starts at the beginning."
        last_tooltip = "The last shot to give. 0 goes to the end."
        names_tooltip = "For Save Video's filename_prefix. They are in the story's folder, under 'processed'."
        return sockets.schema(
            "StoryShots",
            "Story Shots",
            "stories",
            "A filmed story's shots as a list, to upscale or interpolate each one before Export Film.",
            inputs=[
                _story_input(),
                io.Int.Input("first", default=0, min=0, max=MAX_SHOTS, tooltip=first_tooltip),
                io.Int.Input("last", default=0, min=0, max=MAX_SHOTS, tooltip=last_tooltip),
            ],
            outputs=[
                io.Video.Output("shots", is_output_list=True, tooltip="One video for each shot, without transitions."),
                io.String.Output("names", is_output_list=True, tooltip=names_tooltip),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, story: str | None = None, **inputs: Any) -> str:
        """Returns a text that changes when the story is filmed again."""
        return _story_fingerprint(story)

    @classmethod
    def execute(cls, story: str, first: int, last: int) -> io.NodeOutput:
        folder = folders.resolve_name(story)
        shots = story_shots(folder)
        last = last or shots[-1].number
        chosen = [shot for shot in shots if first <= shot.number <= last]
        if not chosen:
            raise InputError(f"No shot is from {first} to {last}. The story's last shot is {shots[-1].number}.")

        cache = folders.cache()
        monitor = host.monitor()
        videos = []
        for index, shot in enumerate(chosen):
            monitor.report("Joining each shot's clips", index, len(chosen))
            clip, _ = cache.put_written(shot.footage.write)
            videos.append(to_video(cache.clip_path(clip)))
        names = [f"{folders.display_name(folder)}/processed/{shot.name}" for shot in chosen]
        return io.NodeOutput(videos, names)


class ExportFilm(io.ComfyNode):
    """Exports a story's film, with its shots, its subtitles and a timeline."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        out_tooltip = "A folder in the output folder. An earlier export there is replaced."
        fps_tooltip = "Such as 24 or 29.97. 0 keeps the shots' own rate."
        shots_tooltip = "The whole list from Story Shots, after an upscaler or an interpolator."
        shots_folder_tooltip = "In place of that list, a folder of processed shots in the output folder."
        return sockets.schema(
            "ExportFilm",
            "Export Film",
            "stories",
            "The finished film, with its shots, its subtitles and a timeline for an editing program.",
            inputs=[
                _story_input(),
                io.String.Input("out", default="worldstate/export", tooltip=out_tooltip),
                io.Float.Input("fps", default=0, min=0, max=MAX_FPS, step=0.001, tooltip=fps_tooltip),
                io.String.Input("size", default="", tooltip="Such as 1920x1080. Empty keeps the shots' own size."),
                io.Audio.Input("music", optional=True, tooltip="It goes under the film's own sound."),
                io.Video.Input("shots", optional=True, tooltip=shots_tooltip),
                io.String.Input("shots_folder", default="", optional=True, tooltip=shots_folder_tooltip),
            ],
            outputs=[io.Video.Output("film", tooltip="The exported film.")],
            is_input_list=True,
            is_output_node=True,
            hidden=host.WORKFLOW_INPUTS,
        )

    @classmethod
    def validate_inputs(cls, out: list[Any], fps: list[Any], size: list[Any]) -> bool | str:
        """Refuses a bad setting when the workflow is queued, and not after the story has been filmed."""
        try:
            _format_options(fps, size)
            if _only(out) is not None:
                folders.resolve_name(_only(out))
        except InputError as error:
            return str(error)
        return True

    @classmethod
    def fingerprint_inputs(cls, **inputs: Any) -> str:
        """Returns a text that changes with the story's film, the processed shots' files and the exported film."""
        try:
            shots_folder = _named_folder(inputs.get("shots_folder"))
            out = _named_folder(inputs["out"])
        except InputError:
            return ""  # Running the node reports it.
        parts = [_story_fingerprint(_only(inputs["story"]))]
        if shots_folder:
            parts.append(fingerprint(shots_folder))
        if out:
            parts.append(reruns.result_token([out / FILM_FILE], inputs))
        return digest(*parts)

    @classmethod
    def execute(
        cls,
        story: list[str],
        out: list[str],
        fps: list[float],
        size: list[str],
        music: list[Any] | None = None,
        shots: list[Any] | None = None,
        shots_folder: list[str] | None = None,
    ) -> io.NodeOutput:
        story_folder = folders.resolve_name(_only(story))
        processed_folder = _named_folder(shots_folder)
        if shots and processed_folder:
            raise InputError("Export Film has both shots and a shots_folder. Disconnect the one, or empty the other.")
        options = ExportOptions(
            **_format_options(fps, size),
            music=_to_music(_only(music)),
            processed=_processed_shots(story_folder, shots or []),
            processed_folder=processed_folder,
        )
        embed_workflow = partial(host.embed_workflow, hidden=cls.hidden)
        export = export_story(story_folder, folders.resolve_name(_only(out)), options, host.monitor(), embed_workflow)
        reruns.note_written([export.files["film"]])

        # The folder's film is replaced by the next export, so what goes downstream is a copy.
        cache = folders.cache()
        film_copy = cache.clip_path(cache.put_file(export.files["film"]))
        return io.NodeOutput(to_video(film_copy), ui=_preview(export))


def _format_options(fps: list[Any], size: list[Any]) -> dict[str, Any]:
    """Returns the rate and the size that the widgets ask for, as fields of `ExportOptions`."""
    options: dict[str, Any] = {}
    if _only(fps):
        options["rate"] = read_rate(str(_only(fps)))
    if _only(size):
        options["size"] = read_size(_only(size))
    return options


def _named_folder(values: list[Any] | None) -> Path | None:
    name = _only(values)
    return folders.resolve_name(name) if name else None


def _to_music(audio: Any) -> Music | None:
    if not audio:
        return None
    return Music.measure(lambda: to_sound(audio) or ())


def _processed_shots(story: Path, videos: list[Any]) -> dict[int, ProcessedShot]:
    """Returns the videos by the numbers of the shots that they stand for."""
    if not videos:
        return {}
    shots = story_shots(story)
    if len(videos) != len(shots):
        raise InputError(
            f"The story has {len(shots)} shots, and the list of shots has {len(videos)}. Connect the whole list from "
            "Story Shots. Or save the processed shots under its names, and give their folder as shots_folder."
        )
    monitor = host.monitor()
    processed = {}
    for shot, video in zip(shots, videos, strict=True):
        frames = partial(all_frames, video)
        fps = float(video.get_frame_rate())
        processed[shot.number] = ProcessedShot.measure(f"shot {shot.number}", frames, fps, monitor)
    return processed


def _preview(export: Export) -> dict[str, Any]:
    """Returns what the node shows: the film, and the text about it."""
    folder_name = folders.display_name(export.folder)
    film = ui.SavedResult(export.files["film"].name, folder_name, io.FolderType.output)
    text = f"{export.describe()}\nFolder: {folder_name}"
    return {**ui.PreviewVideo([film]).as_dict(), **ui.PreviewText(text).as_dict()}
