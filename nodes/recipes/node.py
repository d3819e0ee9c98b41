"""The base class of a recipe's node, whose id, inputs and tooltips all come from the model's catalogue entry."""

import logging
from typing import Any, ClassVar

from comfy_api.latest import io, ui

from ...backends.catalogue import Model, catalogue
from ..shared import host, sockets
from .base import Recipe

_DIFFUSION_MODELS = "diffusion_models"
_ZERO_TOOLTIP = "0 keeps the settings' own."


class RecipeNode(io.ComfyNode):
    """Takes a model's loaded weights, and outputs an editor or a renderer that runs a recipe on them."""

    model_name: ClassVar[str]
    """The model's name in the catalogue. That entry's `node` is this node's id."""
    recipe: ClassVar[type[Recipe]]
    has_cfg: ClassVar[bool] = True
    """Whether the model uses guidance. Without it, the node has no widgets after `steps`."""

    @classmethod
    def own_inputs(cls) -> list[io.Input]:
        """Returns the inputs that only this model's node has. They come last."""
        return []

    @classmethod
    def define_schema(cls) -> io.Schema:
        """Describes the node to ComfyUI."""
        model = catalogue().model(cls.model_name)
        if not model.node:
            raise ValueError(f'{cls.model_name} has a recipe but no node id. Add "node" to its entry in models.json.')

        inputs = [*_weight_inputs(model), *_sampling_inputs(model)]
        if cls.has_cfg:
            inputs.append(io.Float.Input("cfg", default=0.0, min=0.0, max=30.0, step=0.1, tooltip=_ZERO_TOOLTIP))
            inputs.append(_last_input(model))
        inputs += cls.own_inputs()
        output_type = sockets.Editor if model.kind == "editor" else sockets.Renderer
        return io.Schema(
            model.node,
            display_name=f"{model.title} {model.kind.capitalize()}",
            category="WorldState/models",
            description=(
                f"Runs {model.title} through ComfyUI's own nodes, so LoRAs, quantised files and offloading work. "
                f"Licence: {model.licence}."
            ),
            inputs=inputs,
            outputs=[output_type.Output(model.kind)],
            hidden=[io.Hidden.dynprompt, io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, clip: Any, vae: Any, settings: str, steps: int, cfg: float = 0, **inputs: Any) -> io.NodeOutput:
        """Outputs the recipe. Any input besides the diffusion models goes to the recipe's field of the same name."""
        model = catalogue().model(cls.model_name)
        diffusion_models = [inputs.pop(file.role) for file in model.files_in(_DIFFUSION_MODELS)]
        recipe = cls.recipe(
            name=cls.model_name,
            inputs_identity=host.upstream_identity(cls.hidden.dynprompt, cls.hidden.unique_id),
            sampling=model.sampling(settings).overridden(steps, cfg),
            models=diffusion_models,
            clip=clip,
            vae=vae,
            **inputs,
        )
        if not recipe.notes:
            return io.NodeOutput(recipe)
        text = " ".join(recipe.notes)
        logging.warning("WorldState: %s", text)
        return io.NodeOutput(recipe, ui=ui.PreviewText(text))


def _weight_inputs(model: Model) -> list[io.Input]:
    """Returns a socket for each diffusion model, for the text encoder, and for each VAE."""

    def tooltip(role: str) -> str:
        # A LoRA has the same role as the model that it patches, and is listed after it.
        file = next(file for file in model.files if file.role == role)
        return f"From {file.name}, or a model like it."

    inputs = [io.Model.Input(file.role, tooltip=tooltip(file.role)) for file in model.files_in(_DIFFUSION_MODELS)]
    inputs.append(io.Clip.Input("clip", tooltip=tooltip("clip")))
    inputs += [io.Vae.Input(file.role, tooltip=tooltip(file.role)) for file in model.files_in("vae")]
    return inputs


def _sampling_inputs(model: Model) -> list[io.Input]:
    tooltip = "The official template's."
    lora_settings = [name for name, sampling in model.settings.items() if sampling.loras]
    if lora_settings:
        tooltip += f" '{lora_settings[0]}' needs the speed LoRA applied upstream; 'full' needs it bypassed."
    return [
        io.Combo.Input("settings", options=list(model.settings), tooltip=tooltip),
        io.Int.Input("steps", default=0, min=0, max=200, tooltip=_ZERO_TOOLTIP),
    ]


def _last_input(model: Model) -> io.Input:
    """Returns an editor's widget for its working size, or a renderer's for its negative prompt."""
    if model.kind == "editor":
        tooltip = "The size that the model works at."
        return io.Float.Input("megapixels", default=1.0, min=0.01, max=4.0, step=0.01, tooltip=tooltip)
    return io.String.Input("negative", default=model.negative, multiline=True, tooltip="Unused at cfg 1.")
