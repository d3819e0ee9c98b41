"""Turns a probe into a playable world, so that the harness can stage it as a pair of twins.

The world's hidden variable `secret` is "a" where the probe's fact is true, and "b" where its rival is. Its one action
copies that to the visible variable `shown`, which opens the occluder.
"""

import json
from pathlib import Path
from typing import Any

from ..harness.loading import read_world
from ..harness.schema.world import FORMAT, World
from ..state.scene import Colour, Prop
from .probe import Probe


def probe_world(probe: Probe) -> World:
    """Returns the world in which a probe's action reveals either its fact or its rival."""
    phrases = {"a": probe.fact.phrase, "b": probe.rival.phrase}
    world_file = {
        "format": FORMAT,
        "title": "Probes",
        "style": "plain 3D shapes, fixed camera",
        "state": {
            "secret": {"type": "enum", "values": ["a", "b"], "hidden": True},
            "shown": {"type": "enum", "start": "none", "values": ["none", "a", "b"], "looks": phrases},
        },
        "actions": {
            probe.kind: {
                "does": probe.action.rstrip("."),
                "outcomes": [{"if": "secret == 'a'", "do": "shown = 'a'"}, {"do": "shown = 'b'"}],
            }
        },
        "scene": {
            "sky": _rounded(probe.backdrop.sky),
            "floor": _rounded(probe.backdrop.floor),
            "camera": probe.backdrop.camera.model_dump(),
            "objects": _scene_objects(probe),
        },
    }
    return read_world(json.dumps(world_file), probe.name, Path())


def _scene_objects(probe: Probe) -> dict[str, Any]:
    """Returns the scenery that both twins share, and each twin's own things, which only that twin sees."""
    empty_scene, _ = probe.ends(things=[])
    shared_names = {prop.name for prop in empty_scene.props}
    objects = {}
    for secret, fact in (("a", probe.fact), ("b", probe.rival)):
        hidden, revealed = probe.ends(probe.placed(fact))
        for before, after in zip(hidden.props, revealed.props, strict=True):
            entry = _scene_object(before, after)
            if before.name in shared_names:
                objects[before.name] = entry
            else:
                objects[f"{secret} {before.name}"] = {**entry, "visible": f"secret == '{secret}'"}
    return objects


def _scene_object(before: Prop, after: Prop) -> dict[str, Any]:
    """Returns a world file's entry for a prop that the action moves from one pose to another."""
    return {
        "shape": before.shape,
        "colour": _rounded(before.colour),
        "pivot": before.pivot,
        "arms": before.arms,
        **_pose(before),
        "when": {"if": "shown != 'none'", **_pose(after)},
    }


def _pose(prop: Prop) -> dict[str, Any]:
    return {"at": prop.at, "size": prop.size, "turn": prop.turn}


def _rounded(colour: Colour) -> list[int]:
    return [round(channel) for channel in colour]
