"""Socket types, and the widgets that several nodes share."""

from typing import Any

from comfy_api.latest import io

from ...agent.parse import MAX_FRAMES
from ...backends.protocols import DEFAULT_THRESHOLD
from ...judge.checklist import FRAMES
from ...pipeline.record import MAX_ATTEMPTS, MAX_LENGTH, MAX_SEED, MAX_SIDE, Settings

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


def schema(node: str, title: str, folder: str, description: str, **fields: Any) -> io.Schema:
    category = f"WorldState/{folder}".rstrip("/")
    return io.Schema(f"WorldState{node}", display_name=title, category=category, description=description, **fields)


def vlm(optional: bool = False) -> io.Input:
    return VLM.Input("vlm", optional=optional, tooltip="The vision-language model that reads and judges.")


def reasoner() -> io.Input:
    tooltip = "The language model that reads text. By default it is the VLM, or the draft preset's if the VLM is small."
    return Reasoner.Input("reasoner", optional=True, tooltip=tooltip)


def threshold() -> io.Input:
    tooltip = "How sure an expected answer must be to pass. 'worldstate calibrate' finds one for a model."
    return io.Float.Input(
        "threshold", default=DEFAULT_THRESHOLD, min=0.01, max=0.99, step=0.01, optional=True, tooltip=tooltip
    )


def transition(optional: bool = False) -> io.Input:
    return Transition.Input("transition", optional=optional, tooltip="What happens next.")


def world() -> io.Input:
    return World.Input("world", tooltip="The rules, looks and scene.")


def game() -> io.Input:
    return Game.Input("game", tooltip="The game so far.")


def renderer() -> io.Input:
    return Renderer.Input("renderer", tooltip="The video model.")


def seed() -> io.Input:
    tooltip = "The first attempt's seed; each retry adds one."
    fixed = io.ControlAfterGenerate.fixed
    return io.Int.Input("seed", default=0, min=0, max=MAX_SEED, control_after_generate=fixed, tooltip=tooltip)


def frames(name: str = "frames") -> io.Input:
    tooltip = "How many frames the VLM reads, spread over the whole clip."
    return io.Int.Input(name, default=FRAMES, min=2, max=MAX_FRAMES, tooltip=tooltip)


def shape() -> list[io.Input]:
    side = "0 follows the first frame's shape at the model's usual size. Snapped to the model's rules."
    length = "Frames; 0 is the model's default. Snapped to the model's rules."
    return [
        io.Int.Input("width", default=0, min=0, max=MAX_SIDE, step=16, tooltip=side),
        io.Int.Input("height", default=0, min=0, max=MAX_SIDE, step=16, tooltip=side),
        io.Int.Input("length", default=0, min=0, max=MAX_LENGTH, tooltip=length),
    ]


def attempts(name: str, what: str) -> io.Input:
    default = Settings.model_fields[name].default
    return io.Int.Input(name, default=default, min=1, max=MAX_ATTEMPTS, tooltip=f"The most tries at the {what}.")


def on_failure() -> io.Input:
    tooltip = "When every try fails its check: keep the best one and flag it, or stop with an error."
    return io.Combo.Input("on_failure", options=["keep", "stop"], tooltip=tooltip)


def hold_colour(default: bool, optional: bool = False) -> io.Input:
    tooltip = "Holds each clip's colour to its scene's first frame, unless the shot asks for a change."
    return io.Boolean.Input("hold_colour", default=default, optional=optional, tooltip=tooltip)


def loop(folder: str, about_folder: str = "In the output folder; a number is added.") -> list[io.Input]:
    """What every node that runs the whole loop asks for."""
    return [
        seed(),
        *shape(),
        attempts("edit_attempts", "still"),
        attempts("render_attempts", "clip"),
        on_failure(),
        frames("judge_frames"),
        io.String.Input("folder", default=folder, tooltip=about_folder),
        vlm(optional=True),
    ]
