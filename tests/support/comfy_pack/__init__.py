"""Nodes for the server tests alone: small random models, and probes that log what reaches them."""

import json
import sys
from pathlib import Path

import comfy.model_management as memory
import folder_paths
import torch

from .weights import write_weights


def log(**entry):
    with (Path(folder_paths.get_output_directory()) / "probe.jsonl").open("a") as file:
        file.write(json.dumps(entry) + "\n")


def colours(images):
    return (images[..., :3].mean(dim=(1, 2)) * 255).tolist()


class Clip:
    """Core fixes the text encoders' sizes at several GB, so this has to be a stand-in."""

    def __init__(self, width):
        self.width = width

    def tokenize(self, text, images=(), **_):
        log(kind="text", text=text, images=[colours(image)[0] for image in images])
        return text

    def encode_from_tokens_scheduled(self, text):
        noise = torch.Generator().manual_seed(len(text))
        return [[torch.randn(1, 8, self.width, generator=noise), {"pooled_output": None}]]


class Talker:
    """Stands in for a generating text encoder, for the same reason, and replies as it is told."""

    def __init__(self, replies):
        self.replies = replies

    def tokenize(self, text, image=None, **_):
        log(kind="text", text=text, images=[] if image is None else colours(image))

    def generate(self, tokens, do_sample, max_length, **sampling):
        log(kind="generate", do_sample=do_sample, **sampling)
        return self.replies.pop(0)

    def decode(self, ids):
        return ids


class Opener:
    """A reasoner to which every shot opens the hiding place, for the tests of what comes after it."""

    name = identity = "opener"

    def write(self, prompt, question, form, monitor, attempt=0):
        return "nothing"

    def choose(self, prompt, question, options, monitor):
        return [float(option.endswith((" opened.", " still.", " unchanged."))) for option in options]


class H3Coder:
    """Stands in for MiniMax's two VAEs, which core also fixes in size, with their shapes."""

    audio_sample_rate = 32000

    def encode(self, pixels):
        log(kind="encode", frames=colours(pixels), size=list(pixels.shape[2:0:-1]))
        return torch.zeros(1, 24, 1, pixels.shape[1] // 16, pixels.shape[2] // 16)

    def decode(self, latent):
        if latent.shape[1] == 32:
            return torch.sin(torch.arange(latent.shape[-1] * 800) / 9)[None, :, None].repeat(1, 1, 2)
        size = (latent.shape[2] - 2) // 5 * 17 + 5, latent.shape[3] * 16, latent.shape[4] * 16
        return torch.nn.functional.interpolate(latent[:, :3].float(), size).sigmoid().movedim(1, -1)


class WatchedVAE:
    def __init__(self, vae):
        self.vae = vae

    def __getattr__(self, name):
        return getattr(self.vae, name)

    def encode(self, pixels):
        log(kind="encode", frames=colours(pixels), size=list(pixels.shape[2:0:-1]))
        return self.vae.encode(pixels)


def node(returns, output=False, **inputs):
    def register(function):
        members = {"INPUT_TYPES": classmethod(lambda cls: {"required": inputs}), "run": staticmethod(function)}
        members |= {"RETURN_TYPES": returns, "FUNCTION": "run", "OUTPUT_NODE": output, "CATEGORY": "tests"}
        NODE_CLASS_MAPPINGS[function.__name__] = type(function.__name__, (), members)

    return register


NODE_CLASS_MAPPINGS = {}


@node(("CLIP",), width=("INT", {"max": 9999}))
def TestClip(width):
    return (Clip(width),)


@node(("CLIP",), replies=("STRING", {}))
def TestTalker(replies):
    return (Talker(json.loads(replies)),)


@node(("WORLDSTATE_REASONER",))
def TestOpener():
    return (Opener(),)


@node(("VAE",))
def TestH3Coder():
    return (H3Coder(),)


@node(("VAE",), vae=("VAE",))
def TestWatchVAE(vae):
    return (WatchedVAE(vae),)


@node(("MODEL",), model=("MODEL",), label=("STRING", {}))
def TestWatchModel(model, label):
    def watch(apply_model, call):
        references = [list(latent.shape[-2:]) for latent in call["c"].get("ref_latents", ())]
        shape = list(call["input"].shape[-2:])
        log(kind="step", label=label, timestep=1000 * float(call["timestep"][0]), shape=shape, references=references)
        return apply_model(call["input"], call["timestep"], **call["c"])

    watched = model.clone()
    watched.set_model_unet_function_wrapper(watch)
    return (watched,)


@node((), output=True, action=("STRING", {}), nonce=("STRING", {}))
def TestServer(action, nonce):
    if action == "weights":
        write_weights(Path(folder_paths.models_dir))
    if action == "keep reasoners":
        # The pack lets go of one that no workflow holds, and it would read its examples again for each test.
        (models,) = (module for name, module in list(sys.modules.items()) if name.endswith(".nodes.models"))
        models._reasoners = {}
    patchers = [entry.model for entry in memory.current_loaded_models if entry.model]
    vlms = [patcher for patcher in patchers if type(patcher.model).__name__ == "WorldStateVLM"]
    if action == "squeeze":
        # What core does when another model needs a little of the VLM's memory.
        for entry in [entry for entry in memory.current_loaded_models if entry.model in vlms]:
            assert entry.model_unload(1 << 20), "core unloaded only part of the VLM"
            memory.current_loaded_models.remove(entry)
    facts = [{"counted": vlm.loaded_size(), "held": vlm.model._weights.loaded} for vlm in vlms]
    return {"ui": {"text": [json.dumps(facts)]}}
