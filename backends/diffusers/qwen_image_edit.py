"""The diffusers recipe for the image editor Qwen-Image-Edit-2511."""

from typing import Any

from .base import DiffusersEditor


class QwenEditor(DiffusersEditor):
    """Edits a frame with Qwen-Image-Edit-2511."""

    model_name = "qwen-image-edit-2511"
    pipeline_class = "QwenImageEditPlusPipeline"

    def guidance_inputs(self) -> dict[str, Any]:
        """Returns the guidance scale, with the blank negative prompt that turns guidance on in this pipeline."""
        negative_prompt = " " if self.sampling.cfg > 1 else None
        return {"true_cfg_scale": self.sampling.cfg, "negative_prompt": negative_prompt}
