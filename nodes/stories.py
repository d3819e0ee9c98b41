"""Nodes that make a storyboard and a film from a shot list."""

from pathlib import Path
from typing import Any

from comfy_api.latest import io, ui
from torch import Tensor

from ..backends.downloads import fingerprint
from ..errors import InputError
from ..media.files import inside
from ..media.images import Picture, read_image
from ..pipeline.loop import Backends
from ..pipeline.record import Settings
from ..story.directions import read_directions
from ..story.folder import make_story
from ..story.planning import MAX_STEPS, Story
from ..story.script import EXAMPLE, MAX_SHOTS, read_script
from .models import reasoner_or_default
from .shared import folders, host, sockets
from .shared.pictures import last_picture, store_video, to_images, to_video

Cast = io.Custom("WORLDSTATE_CAST")


def _picture(name: str) -> Path:
    return inside(folders.user_folder("input"), name)


class StoryReference(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "StoryReference",
            "Story Reference",
            "stories",
            "A picture of a character or prop that the script names. Chain one for each.",
            inputs=[
                io.Image.Input("image", tooltip="It alone, if possible."),
                io.String.Input("name", default="", tooltip="As in the script. A look may follow: 'Mara: red coat'."),
                Cast.Input("cast", optional=True, tooltip="The references so far."),
            ],
            outputs=[Cast.Output("cast")],
        )

    @classmethod
    def execute(cls, image: Tensor, name: str, cast: dict[str, Picture] | None = None) -> io.NodeOutput:
        return io.NodeOutput({**(cast or {}), name: last_picture(image)})


class TellStory(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        script = "One shot to a line, with CUT: before a cut; or an ST-Bench script."
        directions = "One to a line: '3: seed = 7', '3: key inside drawer', '3: end = picture.png', '1-4: approve'."
        example = EXAMPLE.read_text("utf-8").strip()
        folder = "In the output folder. Give each story its own: its approved keyframes are kept there."
        steps = "The most steps for a shot whose keyframes are far apart. 1 never splits one."
        return sockets.schema(
            "Story",
            "Story",
            "stories",
            "One film from a shot list, with the state carried through. Running it again redoes only what changed.",
            inputs=[
                sockets.Editor.Input("editor", tooltip="Paints each entity's picture, and the keyframes."),
                io.String.Input("script", default=example, multiline=True, dynamic_prompts=False, tooltip=script),
                io.String.Input("directions", default="", multiline=True, dynamic_prompts=False, tooltip=directions),
                io.Int.Input("max_steps", default=3, min=1, max=MAX_STEPS, tooltip=steps),
                sockets.hold_colour(True),
                *sockets.loop("worldstate/story", folder),
                sockets.Renderer.Input("renderer", optional=True, tooltip="Without one, only the storyboard is made."),
                io.Image.Input("first_image", optional=True, tooltip="The film's first frame."),
                io.Video.Input("first_clip", optional=True, tooltip="A clip that the film begins with."),
                Cast.Input("cast", optional=True, tooltip="From Story Reference."),
                sockets.reasoner(),
            ],
            outputs=[
                io.Video.Output("film", tooltip="Needs a renderer."),
                io.Image.Output("storyboard", tooltip="The contact sheet, twelve shots to a page."),
                sockets.State.Output("state", tooltip="After the last shot. Needs a renderer."),
            ],
            has_intermediate_output=True,
            hidden=host.WORKFLOW,
        )

    @classmethod
    def fingerprint_inputs(cls, directions: str | None = None, **inputs: Any) -> str:
        try:
            read = read_directions(directions or "", MAX_SHOTS)
            return fingerprint(*{_picture(name): None for each in read for name in (each.first, each.end) if name})
        except InputError:
            return ""  # Running the node reports it.

    @classmethod
    def execute(cls, script: str, directions: str, max_steps: int, folder: str, **inputs: Any) -> io.NodeOutput:
        cache, read = folders.cache(), read_script(script)
        vlm, editor, renderer, reasoner = (inputs.pop(role, None) for role in ("vlm", "editor", "renderer", "reasoner"))
        backends = Backends(cache, vlm, editor, renderer, reasoner_or_default(reasoner, vlm))
        image, clip, cast = (inputs.pop(name, None) for name in ("first_image", "first_clip", "cast"))
        start = None if image is None else last_picture(image), None if clip is None else store_video(clip, cache)[0]
        story = Story(
            read, read_directions(directions, len(read.shots)), Settings(**inputs), *start, cast or {}, max_steps
        )
        made = make_story(story, backends, folders.named(folder), host.monitor(), _picture)
        sheets = to_images([read_image(path) for name, path in made.files.items() if name.startswith("storyboard")])
        # The folder's film is replaced by the next run, so what goes downstream is a copy.
        film = to_video(cache.clip_path(cache.put_file(made.files["film"]))) if made.state else host.nothing()
        if made.state:
            host.stamp(made.files["film"], cls.hidden)
        text = f"{made.describe()}\nReport: {folders.shown(made.files['report'])}"
        return io.NodeOutput(film, sheets, made.state or host.nothing(), ui=ui.PreviewText(text))
