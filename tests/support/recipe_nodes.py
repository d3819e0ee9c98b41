"""Adds the ComfyUI recipes' nodes to a graph, wired to the test pack's small random weights."""

import uuid

_WAN_TEXT_WIDTH = 4096
_KLEIN_TEXT_WIDTH = 64


def diffusion_model(graph, name, lora=False, label=""):
    """Loads a diffusion model whose every step is logged under its name or `label`, and returns the link to it."""
    loader = graph.add("UNETLoader", unet_name=f"{name}.safetensors")
    if lora:
        loader = graph.add("LoraLoaderModelOnly", model=loader[0], lora_name="wan.safetensors")
    return graph.add("TestWatchModel", model=loader[0], label=label or name)[0]


def clip_and_vae(graph, vae, text_width):
    """Returns a recipe node's `clip` and `vae` inputs. Both log what they encode."""
    vae_loader = graph.add("VAELoader", vae_name=f"{vae}.safetensors")
    clip = graph.add("TestClip", width=text_width)
    watched_vae = graph.add("TestWatchVAE", vae=vae_loader[0])
    return {"clip": clip[0], "vae": watched_vae[0]}


def wan(graph, settings="4-step"):
    """Adds the Wan2.2 renderer, and returns its node."""
    lora = settings == "4-step"
    return graph.add(
        "WorldStateWanRenderer",
        settings=settings,
        high_noise=diffusion_model(graph, "wan_high", lora),
        low_noise=diffusion_model(graph, "wan_low", lora),
        **clip_and_vae(graph, "wan", _WAN_TEXT_WIDTH),
    )


def vace(graph, **inputs):
    """Adds the VACE renderer, and returns its node."""
    model = diffusion_model(graph, "vace")
    return graph.add("WorldStateVaceRenderer", model=model, **clip_and_vae(graph, "wan", _WAN_TEXT_WIDTH), **inputs)


def minimax(graph, mode="", steps=1, **inputs):
    """Adds the MiniMax-H3 renderer, or with the mode 'Reference' that one, and returns its node."""
    vae = graph.add("TestH3Coder")[0]
    weights = {"model": diffusion_model(graph, "minimax"), "clip": graph.add("TestClip", width=64)[0]}
    return graph.add(f"WorldStateMiniMax{mode}Renderer", **weights, vae=vae, audio_vae=vae, steps=steps, **inputs)


def klein(graph):
    """Adds the FLUX.2 klein editor, and returns its node. It is a new one, which has encoded no picture yet."""
    model = diffusion_model(graph, "klein", label=f"klein {uuid.uuid4().hex}")
    encoders = clip_and_vae(graph, "flux2", _KLEIN_TEXT_WIDTH)
    return graph.add("WorldStateKleinEditor", model=model, megapixels=0.01, **encoders)
