"""Stands in for a core node that is newer than the ComfyUI under test. Its inputs are held to a published template."""

import torch
from comfy_api.latest import io

import nodes


class TextEncodeQwenImage21(io.ComfyNode):
    """Encodes a prompt and its pictures as ComfyUI 0.37 does, but with latents that suit the tests' small Qwen."""

    @classmethod
    def define_schema(cls):
        slots = io.Autogrow.TemplateNames(io.Image.Input("image"), [f"image_{n}" for n in range(1, 17)], min=0)
        inputs = [
            io.Clip.Input("clip"),
            io.String.Input("prompt"),
            io.String.Input("negative_prompt"),
            io.Vae.Input("vae", optional=True),
            io.Int.Input("resolution", default=1024),
            io.Autogrow.Input("images", template=slots),
        ]
        outputs = [io.Conditioning.Output("positive"), io.Conditioning.Output("negative"), io.Latent.Output("latent")]
        return io.Schema(cls.__name__, inputs=inputs, outputs=outputs)

    @classmethod
    def execute(cls, clip, prompt, negative_prompt, vae, resolution, images):
        pictures = [images[f"image_{number}"] for number in range(1, len(images) + 1)]
        if resolution or any(side % 32 for picture in pictures for side in picture.shape[1:3]):
            raise ValueError("The real node would resize these pictures.")
        references = {"reference_latents": [vae.encode(picture) for picture in pictures]} if pictures else {}
        conditionings = []
        for text in (prompt, negative_prompt):
            ((embedding, extras),) = clip.encode_from_tokens_scheduled(clip.tokenize(text, images=pictures))
            conditionings.append([[embedding, {**extras, **references}]])
        height, width = pictures[0].shape[1:3] if pictures else (1024, 1024)
        return io.NodeOutput(*conditionings, {"samples": torch.zeros(1, 16, 1, height // 8, width // 8)})


def set_newer_nodes(present):
    """Adds the stand-in to ComfyUI's nodes, or takes it away. A ComfyUI that has the real node must not be changed."""
    name = TextEncodeQwenImage21.__name__
    if present:
        nodes.NODE_CLASS_MAPPINGS[name] = TextEncodeQwenImage21
    else:
        del nodes.NODE_CLASS_MAPPINGS[name]
