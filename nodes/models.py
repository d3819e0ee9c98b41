"""Nodes that provide a VLM, an editor or a renderer."""

from pathlib import Path
from typing import Any, get_args
from weakref import WeakValueDictionary

import comfy.model_management as memory
from comfy_api.latest import io

from ..backends.catalogue import Quantization, catalogue
from ..backends.downloads import fingerprint
from ..backends.draft import DraftEditor, DraftRenderer
from ..backends.local import default_reasoner_name
from ..backends.protocols import DEFAULT_THRESHOLD, VLM, Reasoner
from ..backends.reasoners import LateReasoner
from ..backends.remote.profiles import load_profile, profiles_file
from ..backends.remote.server import RemoteVLM
from ..backends.vlm.files import find_reasoner
from ..backends.vlm.local_reasoner import TransformersReasoner
from ..backends.vlm.local_vlm import TransformersVLM
from ..errors import InputError
from ..pipeline.cache import CachedReasoner, CachedVLM
from .recipes import native
from .shared import folders, host, sockets
from .shared.clip_vlm import ClipVLM
from .shared.vram import VLMClaim

_reasoners: WeakValueDictionary[tuple[str | Path, str], LateReasoner] = WeakValueDictionary()
"""Those that some node's output still holds, so that two nodes never load the same one twice."""


def _local_reasoner(source: str | Path, quantization: Quantization = "none") -> Reasoner:
    def load() -> Reasoner:
        return TransformersReasoner.open(source, quantization, memory.get_torch_device(), VLMClaim(), host.monitor())

    def identify() -> str:
        return find_reasoner(source, quantization, host.monitor()).identity

    return _reasoners.setdefault((source, quantization), LateReasoner(Path(source).name, identify, load))


def _cached(vlm: VLM, threshold: float = DEFAULT_THRESHOLD) -> VLM:
    """A small VLM brings the draft preset's reasoner with it."""
    reasoner = _local_reasoner(default_reasoner_name()) if vlm.small else None
    return CachedVLM(vlm, folders.cache(), threshold, reasoner)


def reasoner_or_default(reasoner: Reasoner | None, vlm: VLM | None) -> Reasoner:
    """The one that is connected, or else the VLM's, or else the draft preset's."""
    given = reasoner or getattr(vlm, "reasoner", None)
    return given or CachedReasoner(_local_reasoner(default_reasoner_name()), folders.cache())


def _model_inputs(names: list[str]) -> list[io.Input]:
    """The choice among these catalogue names and the user's folders, and of how to load it."""
    models = [*names, *sorted(folders.vlm_folders())]
    return [
        io.Combo.Input("model", options=models, tooltip="From the catalogue, or a folder in models/vlm."),
        io.Combo.Input(
            "quantization", options=list(get_args(Quantization)), tooltip="For small cards; needs bitsandbytes."
        ),
    ]


class LoadReasoner(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        profile = "A name from your profiles.toml, to use that server in place of the model."
        return sockets.schema(
            "LoadReasoner",
            "Load Reasoner",
            "models",
            "The language model that reads prompts, scripts and a player's words. It is loaded on first use.",
            inputs=[
                *_model_inputs(catalogue().reasoners()),
                io.String.Input("profile", default="", optional=True, tooltip=profile),
            ],
            outputs=[sockets.Reasoner.Output("reasoner")],
        )

    @classmethod
    def fingerprint_inputs(cls, profile: str | None = "", **inputs: Any) -> str:
        return "" if profile == "" else fingerprint(profiles_file())

    @classmethod
    def execute(cls, model: str, quantization: Quantization, profile: str = "") -> io.NodeOutput:
        if profile.strip():
            return io.NodeOutput(
                CachedReasoner(RemoteVLM(load_profile(profile.strip())).as_reasoner(), folders.cache())
            )
        source = model if model in catalogue().reasoners() else folders.vlm_folders().get(model)
        if source is None:
            raise InputError(f"There is no reasoner '{model}' in the catalogue or in models/vlm.")
        return io.NodeOutput(CachedReasoner(_local_reasoner(source, quantization), folders.cache()))


class LoadVLM(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "LoadVLM",
            "Load VLM",
            "models",
            "A vision-language model, loaded on first use and evicted when ComfyUI needs the memory.",
            inputs=[
                *_model_inputs(catalogue().names("vlm")),
                sockets.threshold(),
            ],
            outputs=[sockets.VLM.Output("vlm")],
        )

    @classmethod
    def execute(cls, model: str, quantization: Quantization, threshold: float = DEFAULT_THRESHOLD) -> io.NodeOutput:
        source = model if model in catalogue().names("vlm") else folders.vlm_folders().get(model)
        if source is None:
            raise InputError(f"There is no VLM '{model}' in the catalogue or in models/vlm.")
        vlm = TransformersVLM(source, quantization, memory.get_torch_device(), VLMClaim(), host.monitor())
        return io.NodeOutput(_cached(vlm, threshold))


class ProfileVLM(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "A name from your profiles.toml. Its address and key never enter the workflow."
        return sockets.schema(
            "ProfileVLM",
            "VLM from Profile",
            "models",
            "A VLM on an OpenAI-compatible server, such as vLLM, Ollama, llama.cpp or DashScope.",
            inputs=[io.String.Input("profile", default="", tooltip=tooltip), sockets.threshold()],
            outputs=[sockets.VLM.Output("vlm")],
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: Any) -> str:
        return fingerprint(profiles_file())

    @classmethod
    def execute(cls, profile: str, threshold: float = DEFAULT_THRESHOLD) -> io.NodeOutput:
        return io.NodeOutput(_cached(RemoteVLM(load_profile(profile.strip())), threshold))


class EncoderVLM(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "EncoderVLM",
            "VLM from CLIP",
            "models",
            "A text encoder that can see and write, such as Qwen3.5, as the VLM. Replies are checked and retried.",
            inputs=[
                io.Clip.Input("clip", tooltip="From Load CLIP."),
                io.Boolean.Input("small", default=False, tooltip="For models under 3 billion parameters."),
            ],
            outputs=[sockets.VLM.Output("vlm")],
            hidden=[io.Hidden.dynprompt, io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, clip: Any, small: bool) -> io.NodeOutput:
        identity = host.upstream_identity(cls.hidden.dynprompt, cls.hidden.unique_id)
        return io.NodeOutput(_cached(ClipVLM(clip, identity, small)))


class DraftModels(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "DraftModels",
            "Draft Editor and Renderer",
            "models",
            "A storyboard frame and a blend towards it, for checking the plan on a CPU. Needs no weights.",
            outputs=[sockets.Editor.Output("editor"), sockets.Renderer.Output("renderer")],
        )

    @classmethod
    def execute(cls) -> io.NodeOutput:
        return io.NodeOutput(DraftEditor(), DraftRenderer())


class _RecipeNode(io.ComfyNode):
    """A native recipe. Its sockets and choices come from the model's entry in the catalogue."""

    NAME: str
    RECIPE: type
    GUIDED = True
    """Whether it has a cfg."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        model = catalogue().model(cls.NAME)
        tips = {file.role: f"From {file.name}, or a model like it." for file in reversed(model.files)}
        roles = [file.role for file in model.files if file.folder == "diffusion_models"]
        quick = [name for name, sampling in model.settings.items() if sampling.loras]
        fast = f" '{quick[0]}' needs the speed LoRA applied upstream; 'full' needs it bypassed." if quick else ""
        if model.kind == "editor":
            output, size = sockets.Editor.Output("editor"), "The size that the model works at."
            extra = io.Float.Input("megapixels", default=1.0, min=0.01, max=4.0, step=0.01, tooltip=size)
        else:
            output = sockets.Renderer.Output("renderer")
            extra = io.String.Input("negative", default=model.negative, multiline=True, tooltip="Unused at cfg 1.")
        cfg = io.Float.Input("cfg", default=0.0, min=0.0, max=30.0, step=0.1, tooltip="0 keeps the settings' own.")
        return sockets.schema(
            cls.RECIPE.__name__,
            f"{model.title} {model.kind.capitalize()}",
            "models",
            f"Runs {model.title} through ComfyUI's own nodes, so LoRAs, quantised files and offloading work. "
            f"Licence: {model.licence}.",
            inputs=[
                *(io.Model.Input(role, tooltip=tips[role]) for role in roles),
                io.Clip.Input("clip", tooltip=tips["clip"]),
                *(io.Vae.Input(file.role, tooltip=tips[file.role]) for file in model.files if file.folder == "vae"),
                io.Combo.Input("settings", options=list(model.settings), tooltip=f"The official template's.{fast}"),
                io.Int.Input("steps", default=0, min=0, max=200, tooltip="0 keeps the settings' own."),
                *([cfg, extra] if cls.GUIDED else []),
            ],
            outputs=[output],
            hidden=[io.Hidden.dynprompt, io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, clip: Any, vae: Any, settings: str, steps: int, cfg: float = 0, **inputs: Any) -> io.NodeOutput:
        model = catalogue().model(cls.NAME)
        models = [inputs.pop(file.role) for file in model.files if file.folder == "diffusion_models"]
        upstream = host.upstream_identity(cls.hidden.dynprompt, cls.hidden.unique_id)
        sampling = model.sampling(settings).overridden(steps, cfg)
        return io.NodeOutput(cls.RECIPE(cls.NAME, upstream, sampling, models, clip, vae, **inputs))


class QwenEditor(_RecipeNode):
    NAME, RECIPE = "qwen-image-edit-2511", native.QwenEditor


class KleinEditor(_RecipeNode):
    NAME, RECIPE = "flux2-klein-4b", native.KleinEditor


class WanRenderer(_RecipeNode):
    NAME, RECIPE = "wan2.2-flf-14b", native.WanRenderer


class VaceRenderer(_RecipeNode):
    NAME, RECIPE = "wan2.1-vace-1.3b", native.VaceRenderer


class MiniMaxRenderer(_RecipeNode):
    NAME, RECIPE, GUIDED = "minimax-h3", native.MiniMaxRenderer, False
