"""Reads settings out of ComfyUI's published workflow templates."""

import json
from importlib.resources import files

ACTIVE, BYPASSED = 0, 4


def template_nodes(name):
    workflow = json.loads((files("comfyui_workflow_templates_json") / "templates" / f"{name}.json").read_bytes())
    return [
        node for graph in (workflow, *workflow.get("definitions", {}).get("subgraphs", ())) for node in graph["nodes"]
    ]


def widgets(name, kind, mode=ACTIVE, title=None):
    found = [
        n for n in template_nodes(name) if (n["type"], n["mode"]) == (kind, mode) and title in (None, n.get("title"))
    ]
    return [node["widgets_values"] for node in found]


def simple_timesteps(steps, shift):
    """ComfyUI's 'simple' schedule for flow models. The server tests hold this to the real thing."""
    levels = [1 - step * 1000 // steps / 1000 for step in range(steps)]
    return [1000 * shift * level / (1 + (shift - 1) * level) for level in levels]


UNI_PC_TIMESTEPS = simple_timesteps(21, 8)[:20]
"""For 20 steps at shift 8: with this sampler, ComfyUI plans one step more and drops the last."""

KLEIN_TIMESTEPS_96X64 = [1000.0, 954.5, 875.0, 700.0]
"""Flux2Scheduler's, for 4 steps at this size."""
