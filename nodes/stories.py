"""Nodes that make a storyboard and a film from a shot list."""

from pathlib import Path
from typing import Any

from comfy_api.latest import io
from torch import Tensor

from ..backends.downloads import fingerprint
from ..backends.protocols import VLM, Editor, Reasoner, Renderer
from ..errors import InputError
from ..media.files import digest, path_inside
from ..media.images import read_image
from ..pipeline.loop import Backends
from ..pipeline.record import Settings
from ..pipeline.result_folder import hold_folder
from ..story.directions import named_files, read_directions
from ..story.folder import make_story
from ..story.planning import DEFAULT_STEPS, MAX_STEPS, Story
from ..story.project.boards import BOARD_FILE
from ..story.project.following import NodeDirections
from ..story.project.outputs import FILM_FILE
from ..story.project.settings import remember_settings
from ..story.renderers import ShotRenderer, check_renderer_names
from ..story.script import EXAMPLE, MAX_SHOTS, read_script
from .models import reasoner_or_default
from .routes.story_runs import story_run
from .shared import folders, host, reruns, sockets, views
from .shared.pictures import last_picture, store_video, to_images, to_video
from .story_cast import Cast, GivenCast
from .story_renderers import Renderers


def _locate_file(name: str) -> Path:
    """Returns the file that a direction names. It must be inside ComfyUI's input folder."""
    return path_inside(folders.user_folder("input"), name)


def _result_files(folder: Path) -> list[Path]:
    """Returns the files that show whether a story's folder is still as the node left it."""
    return [folder / BOARD_FILE, folder / FILM_FILE]


def _shared_folder_notes(prompt: dict[str, Any], folder: str) -> list[str]:
    """Returns a note if the workflow's Story nodes put different scripts in this folder."""
    stories = [node["inputs"] for node in prompt.values() if node["class_type"] == "WorldStateStory"]
    scripts = {str(inputs.get("script")) for inputs in stories if inputs.get("folder") == folder}
    if len(scripts) < 2:
        return []
    return [
        f"Another Story node has the folder '{folder}' too, so each replaces the other's film and storyboard there. "
        "Give each its own folder."
    ]


class MakeStory(io.ComfyNode):
    """Makes a storyboard from a shot list and, if a renderer is connected, the film."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        script_tooltip = (
            "One shot to a line, with CUT: before a cut. Or paste a Fountain screenplay, a Markdown list or table, "
            "CSV or JSON."
        )
        directions_tooltip = (
            "One to a line: '3: seed = 7', '3: key inside drawer', '3: end = picture.png', '1-4: approve', "
            "'3: takes = 4', '3: take = 2', '3: clip = mine.mp4', '3: accept'."
        )
        example = EXAMPLE.read_text("utf-8").strip()
        folder_tooltip = (
            "In the output folder. Give each story its own: its approved keyframes and takes are kept there."
        )
        steps_tooltip = "The most steps for a shot whose keyframes are far apart. 1 never splits one."
        return sockets.schema(
            "Story",
            "Story",
            "stories",
            "One film from a shot list, with the state carried through. Running it again redoes only what changed.",
            inputs=[
                sockets.Editor.Input("editor", tooltip="Paints each entity's picture, and the keyframes."),
                io.String.Input(
                    "script", default=example, multiline=True, dynamic_prompts=False, tooltip=script_tooltip
                ),
                io.String.Input(
                    "directions", default="", multiline=True, dynamic_prompts=False, tooltip=directions_tooltip
                ),
                io.Int.Input("max_steps", default=DEFAULT_STEPS, min=1, max=MAX_STEPS, tooltip=steps_tooltip),
                sockets.hold_colour(True),
                *sockets.loop_inputs("worldstate/story", folder_tooltip),
                sockets.Renderer.Input("renderer", optional=True, tooltip="Without one, only the storyboard is made."),
                io.Image.Input("first_image", optional=True, tooltip="The film's first frame."),
                io.Video.Input("first_clip", optional=True, tooltip="A clip that the film begins with."),
                Cast.Input("cast", optional=True, tooltip="From Story Reference and Story Voice."),
                sockets.reasoner(),
                Renderers.Input("renderers", optional=True, tooltip="From Story Renderer, for single shots."),
            ],
            outputs=[
                io.Video.Output("film", tooltip="Needs a renderer."),
                io.Image.Output("storyboard", tooltip="The contact sheet, twelve shots to a page."),
                sockets.State.Output("state", tooltip="After the last shot. Needs a renderer."),
                io.String.Output("folder", tooltip="For Story Shots and Export Film. Needs a renderer."),
            ],
            has_intermediate_output=True,
            hidden=host.WORKFLOW_INPUTS,
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: Any) -> str:
        """Returns a text that changes with the files that the directions name, and with the story's folder."""
        try:
            names = named_files(read_directions(inputs["directions"] or "", MAX_SHOTS))
            paths = dict.fromkeys(_locate_file(name) for name in names)
            parts = [fingerprint(*paths)]
            if inputs["folder"]:
                files = _result_files(folders.resolve_name(inputs["folder"]))
                parts.append(reruns.result_token(files, inputs))
        except InputError:
            return ""  # Running the node reports it.
        return digest(*parts)

    @classmethod
    def execute(
        cls,
        script: str,
        directions: str,
        max_steps: int,
        folder: str,
        vlm: VLM | None = None,
        editor: Editor | None = None,
        renderer: Renderer | None = None,
        reasoner: Reasoner | None = None,
        first_image: Tensor | None = None,
        first_clip: Any = None,
        cast: GivenCast | None = None,
        renderers: dict[str, ShotRenderer] | None = None,
        **settings: Any,
    ) -> io.NodeOutput:
        cache = folders.cache()
        shot_list = read_script(script)
        cast = cast or GivenCast()
        backends = Backends(cache, vlm, editor, renderer, reasoner_or_default(reasoner, vlm))
        image = None if first_image is None else last_picture(first_image)
        clip = None
        if first_clip is not None:
            clip, _ = store_video(first_clip, cache)
        path = folders.resolve_name(folder)
        with hold_folder(path, "story"), story_run(folder, shot_list) as run:
            followed = NodeDirections.follow(directions, shot_list, path)
            remedy = "Or name it with a Story Renderer node, and wire that to 'renderers'."
            check_renderer_names(followed.directions, list(renderers or {}), remedy)
            story = Story(
                script=shot_list,
                directions=followed.directions,
                settings=Settings(**settings),
                image=image,
                clip=clip,
                cast=cast.pictures,
                voices=cast.voices,
                max_steps=max_steps,
            )

            def remember_inputs() -> None:
                followed.save()
                remember_settings(story, backends.names, path, cache)

            notes = [*_shared_folder_notes(cls.hidden.prompt, folder), *followed.notes]
            result = make_story(
                story,
                backends,
                path,
                host.monitor(),
                _locate_file,
                remember_inputs,
                notes=notes,
                on_saved=run.saved,
                on_painted=run.painted,
                renderers=renderers,
            )
            sheets = to_images([read_image(sheet) for sheet in result.sheets])
            preview = views.node_ui(f"{result.describe()}\n{result.usage.describe()}", report=result.files["report"])
            if result.state is None:
                skipped = host.skipped_output()
                output = io.NodeOutput(skipped, sheets, skipped, skipped, ui=preview)
            else:
                # The folder's film is replaced by the next run, so what goes downstream is a copy.
                film_copy = cache.clip_path(cache.put_file(result.files["film"]))
                host.embed_workflow(result.files["film"], cls.hidden)
                output = io.NodeOutput(to_video(film_copy), sheets, result.state, folder, ui=preview)
            reruns.note_written(_result_files(path))
        return output
