"""The parts that node schemas are built from: WorldState's socket types, and the inputs that several nodes share."""

from typing import Any

from comfy_api.latest import io

from ...agent.parse import MAX_FRAMES
from ...backends.protocols import DEFAULT_THRESHOLD
from ...judge.checklist import DEFAULT_JUDGE_FRAMES
from ...pipeline.record import MAX_ATTEMPTS, MAX_CONTROL_STRENGTH, MAX_LENGTH, MAX_SEED, MAX_SIDE, Settings

State = io.Custom("WORLDSTATE_STATE")
Transition = io.Custom("WORLDSTATE_TRANSITION")
Verdict = io.Custom("WORLDSTATE_VERDICT")
World = io.Custom("WORLDSTATE_WORLD")
Game = io.Custom("WORLDSTATE_GAME")
Turn = io.Custom("WORLDSTATE_TURN")
VLM = io.Custom("WORLDSTATE_VLM")
Reasoner = io.Custom("WORLDSTATE_REASONER")
Editor = io.Custom("WORLDSTATE_EDITOR")
Renderer = io.Custom("WORLDSTATE_RENDERER")

_SIDE_STEP = 16


def schema(node: str, title: str, folder: str, description: str, **fields: Any) -> io.Schema:
    """Returns the schema of the node whose id is `WorldState<node>`.

    `folder` is its submenu of the WorldState menu, or "" for that menu itself. `fields` go to `io.Schema` as they are.
    """
    category = f"WorldState/{folder}" if folder else "WorldState"
    return io.Schema(f"WorldState{node}", display_name=title, category=category, description=description, **fields)


def vlm(optional: bool = False) -> io.Input:
    """Returns the socket for the vision-language model."""
    return VLM.Input("vlm", optional=optional, tooltip="The vision-language model that reads and judges.")


def reasoner() -> io.Input:
    """Returns the optional socket for the language model."""
    tooltip = "The language model that reads text. By default it is the VLM, or the draft preset's if the VLM is small."
    return Reasoner.Input("reasoner", optional=True, tooltip=tooltip)


def renderer() -> io.Input:
    """Returns the socket for the video model."""
    return Renderer.Input("renderer", tooltip="The video model.")


def transition(optional: bool = False) -> io.Input:
    """Returns the socket for a transition."""
    return Transition.Input("transition", optional=optional, tooltip="What happens next.")


def world() -> io.Input:
    """Returns the socket for a world."""
    return World.Input("world", tooltip="The rules, looks and scene.")


def game() -> io.Input:
    """Returns the socket for a game in progress."""
    return Game.Input("game", tooltip="The game so far.")


def threshold() -> io.Input:
    """Returns the optional widget for the probability at which the judge passes an answer."""
    return io.Float.Input(
        "threshold",
        default=DEFAULT_THRESHOLD,
        min=0.01,
        max=0.99,
        step=0.01,
        optional=True,
        tooltip="How sure an expected answer must be to pass. 'worldstate calibrate' finds one for a model.",
    )


def seed() -> io.Input:
    """Returns the widget for the seed. It stays fixed between runs, so that finished stages come from the cache."""
    return io.Int.Input(
        "seed",
        default=0,
        min=0,
        max=MAX_SEED,
        control_after_generate=io.ControlAfterGenerate.fixed,
        tooltip="The first attempt's seed; each retry adds one.",
    )


def frames(name: str = "frames") -> io.Input:
    """Returns the widget for how many frames of a clip the VLM reads."""
    tooltip = "How many frames the VLM reads, spread over the whole clip."
    return io.Int.Input(name, default=DEFAULT_JUDGE_FRAMES, min=2, max=MAX_FRAMES, tooltip=tooltip)


def size_inputs() -> list[io.Input]:
    """Returns the widgets for a clip's width, height and length."""
    side_tooltip = "0 follows the first frame's shape at the model's usual size. Snapped to the model's rules."
    length_tooltip = "Frames; 0 is the model's default. Snapped to the model's rules."
    return [
        io.Int.Input("width", default=0, min=0, max=MAX_SIDE, step=_SIDE_STEP, tooltip=side_tooltip),
        io.Int.Input("height", default=0, min=0, max=MAX_SIDE, step=_SIDE_STEP, tooltip=side_tooltip),
        io.Int.Input("length", default=0, min=0, max=MAX_LENGTH, tooltip=length_tooltip),
    ]


def attempts(name: str, product: str) -> io.Input:
    """Returns the widget for the most attempts at a still or a clip. `name` is its field in `Settings`."""
    default = Settings.model_fields[name].default
    return io.Int.Input(name, default=default, min=1, max=MAX_ATTEMPTS, tooltip=f"The most tries at the {product}.")


def on_failure() -> io.Input:
    """Returns the widget for what happens when every attempt fails its check."""
    tooltip = "When every try fails its check: keep the best one and flag it, or stop with an error."
    return io.Combo.Input("on_failure", options=["keep", "stop"], tooltip=tooltip)


def hold_colour(default: bool, optional: bool = False) -> io.Input:
    """Returns the switch that corrects the drift of colour from clip to clip."""
    tooltip = "Holds each clip's colour to its scene's first frame, unless the shot asks for a change."
    return io.Boolean.Input("hold_colour", default=default, optional=optional, tooltip=tooltip)


def control_strength() -> io.Input:
    """Returns the optional widget for how closely the renderer follows a world's 3D scene."""
    tooltip = "How closely VACE follows a world's 3D scene. Less frees the figures, but loosens the keyframes too."
    return io.Float.Input(
        "control_strength", default=1.0, min=0.0, max=MAX_CONTROL_STRENGTH, step=0.05, optional=True, tooltip=tooltip
    )


def loop_inputs(folder: str, about_folder: str = "In the output folder; a number is added.") -> list[io.Input]:
    """Returns the inputs of every node that runs the whole loop.

    `folder` is the default name of the folder for its results, and `about_folder` is that widget's tooltip.
    """
    return [
        seed(),
        *size_inputs(),
        attempts("edit_attempts", "still"),
        attempts("render_attempts", "clip"),
        on_failure(),
        frames("judge_frames"),
        io.String.Input("folder", default=folder, tooltip=about_folder),
        vlm(optional=True),
    ]
