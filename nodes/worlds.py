"""Nodes that give a world, and look into it."""

import json
from pathlib import Path

import numpy as np
import torch
from comfy_api.latest import io, ui

from ..backends.catalogue import catalogue
from ..backends.downloads import fingerprint
from ..errors import InputError
from ..harness.analysis.explore import MAX_STATES, check
from ..harness.analysis.twins import MAX_PAIRS, find_twins
from ..harness.game import Play
from ..harness.loading import examples, load_world, read_world, with_scene
from ..harness.schema.variables import spell
from ..harness.schema.world import World
from ..media.files import inside
from ..scene.motion import depth_picture, perform
from ..state.transition import Transition
from .shared import folders, host, sockets
from .shared.pictures import to_images

_EXAMPLE = "examples/"
_SUFFIXES = (".yaml", ".yml", ".json")


def _pictures_of(world: World) -> str:
    names = [world.image, *(entry.image for entry in (*world.cast.values(), *world.places.values()))]
    return fingerprint(*(world.image_path(name) for name in names if name))


class LoadWorld(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        root = folders.user_folder("input")
        own = sorted(p.relative_to(root).as_posix() for p in (root / "worlds").rglob("*") if p.suffix in _SUFFIXES)
        files = [*(_EXAMPLE + name for name in examples()), *own]
        return sockets.schema(
            "LoadWorld",
            "Load World",
            "worlds",
            "Reads a world file. To have it travel with a shared workflow, use Type World.",
            inputs=[io.Combo.Input("file", options=files, tooltip="A bundled world, or one in input/worlds.")],
            outputs=[sockets.World.Output("world")],
        )

    @staticmethod
    def _path(file: str) -> Path:
        return examples().get(file.removeprefix(_EXAMPLE)) or inside(folders.user_folder("input"), file)

    @classmethod
    def fingerprint_inputs(cls, file: str | None = None) -> str:
        try:
            return fingerprint(cls._path(file)) + _pictures_of(load_world(cls._path(file))) if file else ""
        except InputError:
            return ""  # Running the node reports it.

    @classmethod
    def execute(cls, file: str) -> io.NodeOutput:
        return io.NodeOutput(load_world(cls._path(file)))


class TypeWorld(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        starter = examples()["conjuror"].read_text("utf-8")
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
        return io.NodeOutput(read_world(text, "Type World", folders.user_folder("input")))


class EditScene(io.ComfyNode):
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
        return io.NodeOutput(with_scene(world, changes, "Edit Scene") if changes.strip() else world)


class RenderScene(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "RenderScene",
            "Render Scene",
            "worlds",
            "A turn's 3D scene as plain images, for any model that takes a control video.",
            inputs=[
                sockets.transition(),
                *sockets.shape(),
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
        staging, canvas = transition.staging, catalogue().model("draft-renderer").canvas
        if staging is None:
            raise InputError("This transition has no 3D scene. Give the world a 'scene' section.")
        wanted = staging.mask_values([name.strip() for name in objects.split(",") if name.strip()])
        size = canvas.size_for((canvas.width, canvas.height), width, height)
        frames = list(perform(staging, size, canvas.length_for(length), host.monitor().report))
        colour, depth = to_images([f.picture() for f in frames]), to_images([depth_picture(f, staging) for f in frames])
        mask = torch.from_numpy(np.stack([np.isin(frame.mask, wanted) for frame in frames])).float()
        poses = [{"intrinsics": f.intrinsics.tolist(), "camera_to_world": f.camera_to_world.tolist()} for f in frames]
        return io.NodeOutput(colour, depth, mask, json.dumps(poses))


class CheckWorld(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        bound = "The most states to explore."
        return sockets.schema(
            "CheckWorld",
            "Check World",
            "worlds",
            "Finds unreachable endings, dead ends and rules that never fire, and the shortest way to each ending.",
            inputs=[sockets.world(), io.Int.Input("max_states", default=MAX_STATES, min=1, max=10**6, tooltip=bound)],
            outputs=[io.String.Output("text")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, world: World, max_states: int) -> io.NodeOutput:
        findings = check(world, max_states, host.monitor())
        text = "\n".join([*(f"Error: {error}" for error in findings.errors), findings.describe()])
        return io.NodeOutput(text, ui=ui.PreviewText(text))


class FindTwins(io.ComfyNode):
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
        found = list(find_twins(world, pair, monitor=host.monitor()))
        if len(found) < pair:
            raise InputError(f"There is no pair {pair}: this world has {len(found)}.")
        twins, action = found[-1], found[-1].sides[0].action
        values = " against ".join(spell(side.before[twins.variable]) for side in twins.sides)
        games = [Play.new(world, start=side.before) for side in twins.sides]
        return io.NodeOutput(*games, action, ui=ui.PreviewText(f"{action}, with {twins.variable} at {values}"))
