"""Reads settings out of ComfyUI's published workflow templates."""

import json
from importlib.resources import files

# The values of a node's `mode`.
ACTIVE = 0
BYPASSED = 4


def template_nodes(name):
    """Returns every node of a template, including those in its subgraphs."""
    path = files("comfyui_workflow_templates_json") / "templates" / f"{name}.json"
    workflow = json.loads(path.read_bytes())
    nodes = list(workflow["nodes"])
    for subgraph in workflow.get("definitions", {}).get("subgraphs", ()):
        nodes += subgraph["nodes"]
    return nodes


def widgets(name, node_type, mode=ACTIVE, title=None):
    """Returns the widget values of each of a template's nodes that has this type, mode and (if given) title."""
    nodes = [node for node in template_nodes(name) if node["type"] == node_type and node["mode"] == mode]
    if title is not None:
        nodes = [node for node in nodes if node.get("title") == title]
    return [node["widgets_values"] for node in nodes]


def simple_timesteps(steps, shift):
    """Returns ComfyUI's 'simple' schedule for flow models. The server tests hold this to the real thing."""
    levels = [1 - step * 1000 // steps / 1000 for step in range(steps)]
    return [1000 * shift * level / (1 + (shift - 1) * level) for level in levels]


UNI_PC_TIMESTEPS = simple_timesteps(21, 8)[:20]
"""For 20 steps at shift 8: with this sampler, ComfyUI plans one step more and drops the last."""

KLEIN_TIMESTEPS_96X64 = [1000.0, 954.5, 875.0, 700.0]
"""The timesteps that Flux2Scheduler gives for 4 steps at this size."""
