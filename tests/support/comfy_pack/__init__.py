"""A node pack for the server tests alone. It has stand-ins for large models, and nodes that log what reaches one."""

import json
import re
import threading
from pathlib import Path
from unittest import mock

import comfy.model_management as memory
import folder_paths
import torch
from PIL import Image

from .logged_models import LoggedEditor, LoggedRenderer, UndecidedVLM
from .newer_core import set_newer_nodes
from .patches import apply_patch, pack_module
from .weights import write_weights


def log(**entry):
    """Appends an entry to the file from which a test learns what the models were given."""
    with (Path(folder_paths.get_output_directory()) / "probe.jsonl").open("a") as file:
        file.write(json.dumps(entry) + "\n")


def mean_colours(images):
    """Returns each image's mean red, green and blue, from 0 to 255."""
    return (images[..., :3].mean(dim=(1, 2)) * 255).tolist()


def log_encoding(pixels):
    """Logs the colours and the size of the frames that a VAE is given."""
    height, width = pixels.shape[1:3]
    log(kind="encode", frames=mean_colours(pixels), size=[width, height])


def controls_of(conditions):
    """Returns what VACE or MiniMax-H3 is given in one step to hold it to frames, sounds and samples."""
    if "vace_context" in conditions:
        # After 32 channels of pictures come the masks.
        masks = conditions["vace_context"][0, 0, 32:].mean(dim=(0, 2, 3))
        return {"masks": masks.tolist(), "strength": conditions["vace_strength"]}
    payload = conditions.get("minimax_payload", {})
    guides = []
    for guide in payload.get("keyframes", ()):
        sound_length = guide["audio_latent"].shape[-1] if "audio_latent" in guide else 0
        guides.append([guide["resolved_frame_index"], guide["latent"].shape[2], sound_length])
    return {"guides": guides, "samples": [reference["kind"] for reference in payload.get("refs", ())]}


class FakeClip:
    """Stands in for a text encoder, since ComfyUI fixes the real ones' sizes at several GB."""

    def __init__(self, width):
        self.width = width

    def tokenize(self, text, images=(), minimax_ref_items=(), **_):
        images = [*images, *(item["data"] for item in minimax_ref_items if item["type"] == "image")]
        log(kind="text", text=text, images=[mean_colours(image)[0] for image in images])
        return text

    def encode_from_tokens_scheduled(self, text):
        noise = torch.Generator().manual_seed(len(text))
        return [[torch.randn(1, 8, self.width, generator=noise), {"pooled_output": None}]]


class FakeGeneratingClip:
    """Stands in for a generating text encoder, for the same reason, and replies as it is told."""

    def __init__(self, replies):
        self.replies = replies

    def tokenize(self, text, image=None, **_):
        log(kind="text", text=text, images=[] if image is None else mean_colours(image))

    def generate(self, tokens, do_sample, max_length, **sampling):
        log(kind="generate", do_sample=do_sample, **sampling)
        return self.replies.pop(0).split(" ")[:max_length]

    def decode(self, ids):
        return " ".join(ids)


class OpeningReasoner:
    """A reasoner to which every shot opens the hiding place, for the tests of what comes after it."""

    name = identity = "opener"

    def write(self, prompt, question, form, monitor, attempt=0):
        return "nothing"

    def choose(self, prompt, question, options, monitor):
        return [float(option.endswith((" opened.", " still.", " unchanged."))) for option in options]


class NamingReasoner(OpeningReasoner):
    """A reasoner that finds one person, in each shot that has their name."""

    def __init__(self, person):
        self.person = person
        self.name = self.identity = f"finder of {person}"

    def write(self, prompt, question, form, monitor, attempt=0):
        names = f"People: {self.person}\nThings: nothing\nPlace: unknown\nFound: nothing"
        if self.person in question and re.fullmatch(form, names):
            return names
        return "nothing"


class FakeMiniMaxVAE:
    """Stands in for MiniMax's two VAEs, which core also fixes in size. Its tensors have their shapes.

    What it decodes flashes and clicks on frame 13, and on every 17th after that.
    """

    audio_sample_rate = 32000

    def encode(self, content):
        is_audio = content.ndim == 3
        if is_audio:
            loud = (content[0, :, 0].abs() > 0.2).nonzero()
            loud_from = int(loud[0]) / self.audio_sample_rate if len(loud) else None
            log(kind="sound", seconds=content.shape[1] / self.audio_sample_rate, loud_from=loud_from)
            return torch.zeros(1, 32, 2, content.shape[1] // 800)
        log_encoding(content)
        latent_length = 1 if len(content) == 1 else (len(content) - 5) // 17 * 5 + 2
        return torch.zeros(1, 24, latent_length, content.shape[1] // 16, content.shape[2] // 16)

    def decode(self, latent):
        is_audio = latent.shape[1] == 32
        if is_audio:
            times = torch.arange(latent.shape[-1] * 800) / self.audio_sample_rate
            clicks = ((times * 24 - 13) % 17 < 0.2) * 0.8
            return clicks[None, :, None].repeat(1, 1, 2)
        _, _, latent_length, latent_height, latent_width = latent.shape
        frame_count = (latent_length - 2) // 5 * 17 + 5
        size = (frame_count, latent_height * 16, latent_width * 16)
        one_view = latent[:, :3, -1:].float()  # Noise that changed over time would count as cuts.
        video = torch.nn.functional.interpolate(one_view, size).sigmoid() / 2
        video[:, :, 13::17] = 1
        return video.movedim(1, -1)


class FillingEditor:
    """An editor that paints everything one colour, for the tests of what a renderer does with its pictures."""

    draft = False
    max_references = 2

    def __init__(self, colour):
        self.colour = colour
        self.name = self.identity = f"fill with {colour}"

    def edit(self, request, monitor):
        return Image.new("RGB", request.frame.size, self.colour)


class WatchedVAE:
    """A real VAE that logs what it encodes."""

    def __init__(self, vae):
        self.vae = vae

    def __getattr__(self, name):
        return getattr(self.vae, name)

    def encode(self, pixels):
        log_encoding(pixels)
        return self.vae.encode(pixels)


def node(returns, output=False, **inputs):
    """Registers the decorated function as a node, with the function's name as its id."""

    def register(function):
        members = {
            "INPUT_TYPES": classmethod(lambda cls: {"required": inputs}),
            "RETURN_TYPES": returns,
            "FUNCTION": "run",
            "OUTPUT_NODE": output,
            "CATEGORY": "tests",
            "run": staticmethod(function),
        }
        NODE_CLASS_MAPPINGS[function.__name__] = type(function.__name__, (), members)

    return register


NODE_CLASS_MAPPINGS = {}


@node(("CLIP",), width=("INT", {"max": 9999}))
def TestClip(width):
    return (FakeClip(width),)


@node(("CLIP",), replies=("STRING", {}))
def TestTalker(replies):
    return (FakeGeneratingClip(json.loads(replies)),)


@node(("WORLDSTATE_REASONER",))
def TestOpener():
    return (OpeningReasoner(),)


@node(("WORLDSTATE_REASONER",), person=("STRING", {}))
def TestNamer(person):
    return (NamingReasoner(person),)


@node(("WORLDSTATE_EDITOR",), colour=("STRING", {}))
def TestFillEditor(colour):
    return (FillingEditor(tuple(json.loads(colour))),)


@node(("WORLDSTATE_EDITOR", "WORLDSTATE_VLM", "WORLDSTATE_RENDERER", "WORLDSTATE_RENDERER"), label=("STRING", {}))
def TestLoggedModels(label):
    """Returns an editor, a VLM, and two renderers with different frame rates."""
    executing_thread = threading.current_thread()

    def on_call(model):
        log(kind="call", label=label, model=model, on_executing_thread=threading.current_thread() is executing_thread)

    canvas = pack_module("backends.canvas").default_canvas().but(width=96, height=64)
    renderers = LoggedRenderer(on_call, "renderer", canvas), LoggedRenderer(on_call, "other", canvas.but(fps=24))
    return LoggedEditor(on_call), UndecidedVLM(on_call, NamingReasoner("Rex")), *renderers


@node(("VAE",))
def TestH3Coder():
    return (FakeMiniMaxVAE(),)


@node(("VAE",), vae=("VAE",))
def TestWatchVAE(vae):
    return (WatchedVAE(vae),)


@node(("MODEL",), model=("MODEL",), label=("STRING", {}))
def TestWatchModel(model, label):
    """Returns the diffusion model with a wrapper that logs each sampling step."""

    def watch(apply_model, call):
        references = [list(latent.shape[-2:]) for latent in call["c"].get("ref_latents", ())]
        shape = list(call["input"].shape[-2:])
        timestep = 1000 * float(call["timestep"][0])
        log(kind="step", label=label, timestep=timestep, shape=shape, references=references, **controls_of(call["c"]))
        return apply_model(call["input"], call["timestep"], **call["c"])

    watched = model.clone()
    watched.set_model_unet_function_wrapper(watch)
    return (watched,)


@node((), output=True, action=("STRING", {}), nonce=("STRING", {}))
def TestServer(action, nonce):
    """Performs an action inside the server, and reports what ComfyUI knows of the loaded VLMs."""
    if action == "weights":
        write_weights(Path(folder_paths.models_dir))
    if action.startswith("patch "):
        apply_patch(action.removeprefix("patch "), log, FakeClip)
    if action == "unpatch":
        mock.patch.stopall()
    if action in ("newer core", "own core"):
        set_newer_nodes(present=action == "newer core")
    patchers = [entry.model for entry in memory.current_loaded_models if entry.model]
    vlms = [patcher for patcher in patchers if type(patcher.model).__name__ == "WorldStateVLM"]
    if action == "squeeze":
        # What core does when another model needs a little of the VLM's memory.
        for entry in [entry for entry in memory.current_loaded_models if entry.model in vlms]:
            assert entry.model_unload(1 << 20), "core unloaded only part of the VLM"
            memory.current_loaded_models.remove(entry)
    facts = [{"counted": vlm.loaded_size(), "held": vlm.model._weights.loaded} for vlm in vlms]
    return {"ui": {"text": [json.dumps(facts)]}}
