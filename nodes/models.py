"""The nodes that provide a VLM, a reasoner, or a hosted or draft editor or renderer. The others are in `recipes/`."""

from pathlib import Path
from typing import Any, get_args
from weakref import WeakValueDictionary

import comfy.model_management as memory
from comfy_api.latest import io

from ..backends.catalogue import Quantization, catalogue
from ..backends.downloads import fingerprint
from ..backends.draft import DraftEditor, DraftRenderer
from ..backends.hosted.editor import HostedEditor
from ..backends.hosted.renderer import HostedRenderer
from ..backends.local import reasoner_for
from ..backends.protocols import DEFAULT_THRESHOLD, VLM, Reasoner
from ..backends.reasoners import LazyReasoner
from ..backends.remote.profiles import load_hosted_profile, load_profile, profiles_file
from ..backends.remote.replies import READING_VERSION
from ..backends.remote.server import RemoteVLM
from ..backends.vlm.files import find_reasoner
from ..backends.vlm.local_reasoner import TransformersReasoner
from ..backends.vlm.local_vlm import TransformersVLM
from ..errors import InputError
from ..media.files import digest
from ..pipeline.cache import CachedReasoner, CachedVLM
from .shared import folders, host, sockets
from .shared.clip_vlm import ClipVLM
from .shared.vram import MemoryReserver

_reasoners: WeakValueDictionary[tuple[str | Path, str], LazyReasoner] = WeakValueDictionary()
"""The local reasoners that some node's output still holds, so that two nodes never load the same one twice."""


def reasoner_or_default(reasoner: Reasoner | None, vlm: VLM | None) -> Reasoner:
    """Returns the reasoner that is connected to a node, or else the one that goes with its VLM or with none."""
    return reasoner_for(vlm, reasoner, open_reasoner=_cached_local_reasoner)


def _local_reasoner(model: str | Path, quantization: Quantization = "none") -> Reasoner:
    """Returns a reasoner that loads on first use, under ComfyUI's memory manager."""

    def identify() -> str:
        return find_reasoner(model, quantization, host.monitor()).identity

    def load() -> Reasoner:
        device = memory.get_torch_device()
        return TransformersReasoner.open(model, quantization, device, MemoryReserver(), host.monitor())

    reasoner = LazyReasoner(Path(model).name, identify, load)
    return _reasoners.setdefault((model, quantization), reasoner)


def _cached_local_reasoner(model: str | Path, quantization: Quantization = "none") -> Reasoner:
    return CachedReasoner(_local_reasoner(model, quantization), folders.cache())


def _cached_vlm(vlm: VLM, threshold: float = DEFAULT_THRESHOLD) -> VLM:
    """Returns the VLM with its answers cached, and carrying the reasoner that goes with it."""
    reasoner = reasoner_for(vlm, open_reasoner=_local_reasoner)
    return CachedVLM(vlm, folders.cache(), threshold, reasoner)


def _model_inputs(catalogue_names: list[str]) -> list[io.Input]:
    """Returns the widgets that choose among these models and the user's folders, and choose a quantisation."""
    models = [*catalogue_names, *sorted(folders.vlm_folders())]
    quantizations = list(get_args(Quantization))
    return [
        io.Combo.Input("model", options=models, tooltip="From the catalogue, or a folder in models/vlm."),
        io.Combo.Input("quantization", options=quantizations, tooltip="For small cards; needs bitsandbytes."),
    ]


def _profile_input() -> io.Input:
    tooltip = "A name from your profiles.toml. Its address and key never enter the workflow."
    return io.String.Input("profile", default="", tooltip=tooltip)


def _name_or_folder(model: str, catalogue_names: list[str], role: str) -> str | Path:
    """Resolves the `model` widget's value. A workflow can name only what the widget offers, and no other path."""
    if model in catalogue_names:
        return model
    folder = folders.vlm_folders().get(model)
    if folder is None:
        raise InputError(f"There is no {role} '{model}' in the catalogue or in models/vlm.")
    return folder


class LoadReasoner(io.ComfyNode):
    """Provides a reasoner, which is either a local model or a profile's server."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        """Describes the node to ComfyUI."""
        profile_tooltip = "A name from your profiles.toml, to use that server in place of the model."
        return sockets.schema(
            "LoadReasoner",
            "Load Reasoner",
            "models",
            "The language model that reads prompts, scripts and a player's words. It is loaded on first use.",
            inputs=[
                *_model_inputs(catalogue().reasoners()),
                io.String.Input("profile", default="", optional=True, tooltip=profile_tooltip),
            ],
            outputs=[sockets.Reasoner.Output("reasoner")],
        )

    @classmethod
    def fingerprint_inputs(cls, profile: str | None = "", **inputs: Any) -> str:
        """Makes the node run again when the profiles change, if it may use one. A linked `profile` arrives as None."""
        if profile == "":
            return ""
        return fingerprint(profiles_file())

    @classmethod
    def execute(cls, model: str, quantization: Quantization, profile: str = "") -> io.NodeOutput:
        """Outputs the reasoner, without loading it."""
        profile = profile.strip()
        if profile:
            remote = RemoteVLM(load_profile(profile))
            return io.NodeOutput(CachedReasoner(remote.as_reasoner(), folders.cache()))
        source = _name_or_folder(model, catalogue().reasoners(), role="reasoner")
        return io.NodeOutput(_cached_local_reasoner(source, quantization))


class LoadVLM(io.ComfyNode):
    """Provides a VLM that runs in this process, through transformers."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        """Describes the node to ComfyUI."""
        return sockets.schema(
            "LoadVLM",
            "Load VLM",
            "models",
            "A vision-language model, loaded on first use and evicted when ComfyUI needs the memory.",
            inputs=[*_model_inputs(catalogue().names("vlm")), sockets.threshold()],
            outputs=[sockets.VLM.Output("vlm")],
        )

    @classmethod
    def execute(cls, model: str, quantization: Quantization, threshold: float = DEFAULT_THRESHOLD) -> io.NodeOutput:
        """Outputs the VLM, without loading its weights."""
        source = _name_or_folder(model, catalogue().names("vlm"), role="VLM")
        vlm = TransformersVLM(source, quantization, memory.get_torch_device(), MemoryReserver(), host.monitor())
        return io.NodeOutput(_cached_vlm(vlm, threshold))


class _ProfileNode(io.ComfyNode):
    """The base of the nodes whose model one of the user's profiles names."""

    @classmethod
    def fingerprint_inputs(cls, **inputs: Any) -> str:
        """Makes the node run again when the profiles change."""
        return fingerprint(profiles_file())


class ProfileVLM(_ProfileNode):
    """Provides a VLM that runs on the server that one of the user's profiles names."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        """Describes the node to ComfyUI."""
        return sockets.schema(
            "ProfileVLM",
            "VLM from Profile",
            "models",
            "A VLM on an OpenAI-compatible server, such as vLLM, Ollama, llama.cpp or DashScope.",
            inputs=[_profile_input(), sockets.threshold()],
            outputs=[sockets.VLM.Output("vlm")],
        )

    @classmethod
    def execute(cls, profile: str, threshold: float = DEFAULT_THRESHOLD) -> io.NodeOutput:
        """Outputs the VLM, without contacting its server."""
        vlm = RemoteVLM(load_profile(profile.strip()))
        return io.NodeOutput(_cached_vlm(vlm, threshold))


class ProfileEditor(_ProfileNode):
    """Provides the hosted editor that one of the user's profiles names."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        """Describes the node to ComfyUI."""
        return sockets.schema(
            "ProfileEditor",
            "Editor from Profile",
            "models",
            "A Wan image model that DashScope hosts. It needs no GPU, and each new picture is paid for.",
            inputs=[_profile_input()],
            outputs=[sockets.Editor.Output("editor")],
        )

    @classmethod
    def execute(cls, profile: str) -> io.NodeOutput:
        """Outputs the editor, without contacting the service."""
        return io.NodeOutput(HostedEditor(load_hosted_profile(profile.strip()), folders.cache()))


class ProfileRenderer(_ProfileNode):
    """Provides the hosted renderer that one of the user's profiles names."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        """Describes the node to ComfyUI."""
        return sockets.schema(
            "ProfileRenderer",
            "Renderer from Profile",
            "models",
            "A Wan video model that DashScope hosts. It needs no GPU, and each new clip is paid for.",
            inputs=[_profile_input()],
            outputs=[sockets.Renderer.Output("renderer")],
        )

    @classmethod
    def execute(cls, profile: str) -> io.NodeOutput:
        """Outputs the renderer, without contacting the service."""
        return io.NodeOutput(HostedRenderer(load_hosted_profile(profile.strip()), folders.cache()))


class EncoderVLM(io.ComfyNode):
    """Provides a VLM from a text encoder that ComfyUI has loaded."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        """Describes the node to ComfyUI."""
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
        """Outputs the VLM. The cache knows it by the nodes that loaded the text encoder."""
        identity = host.upstream_identity(cls.hidden.dynprompt, cls.hidden.unique_id)
        vlm = ClipVLM(clip, digest(identity, READING_VERSION), small)
        return io.NodeOutput(_cached_vlm(vlm))


class DraftModels(io.ComfyNode):
    """Provides the draft editor and the draft renderer, which need no weights."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        """Describes the node to ComfyUI."""
        return sockets.schema(
            "DraftModels",
            "Draft Editor and Renderer",
            "models",
            "A storyboard frame and a blend towards it, for checking the plan on a CPU. Needs no weights.",
            outputs=[sockets.Editor.Output("editor"), sockets.Renderer.Output("renderer")],
        )

    @classmethod
    def execute(cls) -> io.NodeOutput:
        """Outputs the editor and the renderer."""
        return io.NodeOutput(DraftEditor(), DraftRenderer())
