"""The nodes that load or edit a world, and those that inspect one without playing it."""

import json
from pathlib import Path

import numpy as np
import torch
from comfy_api.latest import io, ui

from ..backends.canvas import default_canvas
from ..backends.downloads import fingerprint
from ..errors import InputError
from ..harness.analysis.twins import MAX_PAIRS, find_twins
from ..harness.analysis.world_check import MAX_STATES, check
from ..harness.game import Play
from ..harness.loading import example_worlds, load_world, read_world, with_scene_changes
from ..harness.schema.world import World
from ..media.files import path_inside
from ..scene.motion import depth_picture, render_staging
from ..state.display import display_value
from ..state.transition import Transition
from .shared import folders, host, sockets
from .shared.pictures import to_images

_EXAMPLE_PREFIX = "examples/"
_WORLD_SUFFIXES = (".yaml", ".yml", ".json")
_MAX_STATES_LIMIT = 10**6


def _world_file_choices() -> list[str]:
    """Returns the bundled worlds, and then the user's own from input/worlds."""
    examples = [_EXAMPLE_PREFIX + name for name in example_worlds()]
    input_folder = folders.user_folder("input")
    user_paths = [path for path in (input_folder / "worlds").rglob("*") if path.suffix in _WORLD_SUFFIXES]
    user_files = sorted(path.relative_to(input_folder).as_posix() for path in user_paths)
    return examples + user_files


def _world_path(choice: str) -> Path:
    """Returns the file that one of those choices stands for."""
    example_path = example_worlds().get(choice.removeprefix(_EXAMPLE_PREFIX))
    if example_path:
        return example_path
    return path_inside(folders.user_folder("input"), choice)


def _world_fingerprint(path: Path) -> str:
    """Returns a string that changes whenever a world's file or any of its images does."""
    file_fingerprint = fingerprint(path)
    world = load_world(path)
    image_paths = [world.image_path(name) for name in world.image_names().values()]
    return file_fingerprint + fingerprint(*image_paths)


class LoadWorld(io.ComfyNode):
    """Loads a bundled world, or one from the input folder."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        files = _world_file_choices()
        return sockets.schema(
            "LoadWorld",
            "Load World",
            "worlds",
            "Reads a world file. To have it travel with a shared workflow, use Type World.",
            inputs=[io.Combo.Input("file", options=files, tooltip="A bundled world, or one in input/worlds.")],
            outputs=[sockets.World.Output("world")],
        )

    @classmethod
    def fingerprint_inputs(cls, file: str | None = None) -> str:
        if not file:
            return ""
        try:
            return _world_fingerprint(_world_path(file))
        except InputError:
            return ""  # Running the node reports it.

    @classmethod
    def execute(cls, file: str) -> io.NodeOutput:
        return io.NodeOutput(load_world(_world_path(file)))


class TypeWorld(io.ComfyNode):
    """Reads a world from text that is typed into the node."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        starter = example_worlds()["conjuror"].read_text("utf-8")
        tooltip = "YAML or JSON. Images are named from the input folder."
        return sockets.schema(
            "TypeWorld",
            "Type World",
            "worlds",
            "A world written here, so that it travels inside the workflow. It is data, and cannot run code.",
            inputs=[io.String.Input("text", default=starter, multiline=True, dynamic_prompts=False, tooltip=tooltip)],
            outputs=[sockets.World.Output("world")],
        )

    @classmethod
    def execute(cls, text: str) -> io.NodeOutput:
        world = read_world(text, origin="Type World", folder=folders.user_folder("input"))
        return io.NodeOutput(world)


class EditScene(io.ComfyNode):
    """Lays typed changes over a world's 3D scene."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "Laid over the world's 'scene' section. An object given no value is removed."
        starter = "camera: {fov: 40}"
        return sockets.schema(
            "EditScene",
            "Edit Scene",
            "worlds",
            "Changes, adds or removes parts of a world's 3D scene.",
            inputs=[
                sockets.world(),
                io.String.Input("changes", default=starter, multiline=True, dynamic_prompts=False, tooltip=tooltip),
            ],
            outputs=[sockets.World.Output("world")],
        )

    @classmethod
    def execute(cls, world: World, changes: str) -> io.NodeOutput:
        if changes.strip():
            world = with_scene_changes(world, changes, origin="Edit Scene")
        return io.NodeOutput(world)


class RenderScene(io.ComfyNode):
    """Renders a turn's 3D scene as colour, depth and mask images, and gives its cameras."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "RenderScene",
            "Render Scene",
            "worlds",
            "A turn's 3D scene as plain images, for any model that takes a control video.",
            inputs=[
                sockets.transition(),
                *sockets.size_inputs(),
                io.String.Input(
                    "objects", default="", tooltip="Those in the mask, separated by commas; empty for all."
                ),
            ],
            outputs=[
                io.Image.Output("colour"),
                io.Image.Output("depth", tooltip="Near is white."),
                io.Mask.Output("mask"),
                io.String.Output("cameras", tooltip="JSON: each frame's intrinsics and camera-to-world, OpenCV axes."),
            ],
        )

    @classmethod
    def execute(cls, transition: Transition, width: int, height: int, length: int, objects: str) -> io.NodeOutput:
        staging = transition.staging
        if staging is None:
            raise InputError("This transition has no 3D scene. Give the world a 'scene' section.")
        object_names = [name.strip() for name in objects.split(",") if name.strip()]
        mask_values = staging.mask_values(object_names)

        canvas = default_canvas()
        size = canvas.size_for((canvas.width, canvas.height), width, height)
        frames = list(render_staging(staging, size, canvas.length_for(length), host.monitor().report))

        colour = to_images([frame.picture() for frame in frames])
        depth = to_images([depth_picture(frame, staging) for frame in frames])
        masks = np.stack([np.isin(frame.mask, mask_values) for frame in frames])
        cameras = [
            {"intrinsics": frame.intrinsics.tolist(), "camera_to_world": frame.camera_to_world.tolist()}
            for frame in frames
        ]
        return io.NodeOutput(colour, depth, torch.from_numpy(masks).float(), json.dumps(cameras))


class CheckWorld(io.ComfyNode):
    """Explores a world's states, as `worldstate check` does."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "CheckWorld",
            "Check World",
            "worlds",
            "Finds unreachable endings, dead ends and rules that never fire, and the shortest way to each ending.",
            inputs=[
                sockets.world(),
                io.Int.Input(
                    "max_states",
                    default=MAX_STATES,
                    min=1,
                    max=_MAX_STATES_LIMIT,
                    tooltip="The most states to explore.",
                ),
            ],
            outputs=[io.String.Output("text")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, world: World, max_states: int) -> io.NodeOutput:
        findings = check(world, max_states, host.monitor())
        error_lines = [f"Error: {error}" for error in findings.errors]
        text = "\n".join([*error_lines, findings.describe()])
        return io.NodeOutput(text, ui=ui.PreviewText(text))


class FindTwins(io.ComfyNode):
    """Gives one pair of a world's counterfactual twins as two new games."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "FindTwins",
            "Find Twins",
            "worlds",
            "Two games that look the same, and the action under which they end differently.",
            inputs=[sockets.world(), io.Int.Input("pair", default=1, min=1, max=MAX_PAIRS, tooltip="Which pair.")],
            outputs=[sockets.Game.Output("game_a"), sockets.Game.Output("game_b"), io.String.Output("action")],
            has_intermediate_output=True,
        )

    @classmethod
    def execute(cls, world: World, pair: int) -> io.NodeOutput:
        pairs = list(find_twins(world, limit=pair, monitor=host.monitor()))
        if len(pairs) < pair:
            raise InputError(f"There is no pair {pair}: this world has {len(pairs)}.")
        twins = pairs[-1]
        game_a, game_b = (Play.new(world, start=side.before) for side in twins.sides)
        values = " in one game, and ".join(display_value(value) for value in twins.values)
        text = f"{twins.action}, where {twins.variable} is {values} in the other"
        return io.NodeOutput(game_a, game_b, twins.action, ui=ui.PreviewText(text))
