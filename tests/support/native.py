"""The native recipes' nodes, on the test pack's small random weights."""


def model(graph, name, lora=False):
    loaded = graph.add("UNETLoader", unet_name=f"{name}.safetensors")
    if lora:
        loaded = graph.add("LoraLoaderModelOnly", model=loaded[0], lora_name="wan.safetensors")
    return graph.add("TestWatchModel", model=loaded[0], label=name)[0]


def coders(graph, vae, width):
    loaded = graph.add("VAELoader", vae_name=f"{vae}.safetensors")
    return {"clip": graph.add("TestClip", width=width)[0], "vae": graph.add("TestWatchVAE", vae=loaded[0])[0]}


def wan(graph, settings="4-step"):
    experts = {f"{name}_noise": model(graph, f"wan_{name}", settings == "4-step") for name in ("high", "low")}
    return graph.add("WorldStateWanRenderer", settings=settings, **experts, **coders(graph, "wan", 4096))


def vace(graph):
    return graph.add("WorldStateVaceRenderer", model=model(graph, "vace"), **coders(graph, "wan", 4096))


def klein(graph):
    return graph.add(
        "WorldStateKleinEditor", model=model(graph, "klein"), megapixels=0.01, **coders(graph, "flux2", 64)
    )
