"""Writes probes as StateBench and WorldState-Bench datasets, with a folder of clips for each kind of continuation."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..backends.protocols import SILENT, Monitor
from ..harness.analysis.twins import Twins
from ..harness.game import Play
from ..harness.loading import read_world
from ..harness.schema.world import FORMAT, World
from ..media.files import write_json
from ..media.images import write_png
from ..media.video import write_video
from ..pipeline.episodes.twins import write_pair
from ..scene.motion import perform, still
from ..state.scene import Prop, Staging
from .kinds import VARIANTS, Probe, Variant

SIZE, FPS, LENGTH = (512, 320), 16, 25
TWIN_VARIANTS: tuple[Variant, ...] = ("right", "empty", "wrong_object", "no_reveal", "moment")


def _film(path: Path, staging: Staging) -> None:
    if not path.is_file():
        write_video(path, (frame.picture() for frame in perform(staging, SIZE, LENGTH)), FPS)


def history_path(folder: Path, probe: Probe) -> Path:
    return folder / "data" / probe.name / "shot1.mp4"


def clip_path(folder: Path, probe: Probe, variant: Variant) -> Path:
    return folder / "clips" / variant / probe.name / "02.mp4"


def write_statebench(probes: Sequence[Probe], folder: Path, clips: bool = True, monitor: Monitor = SILENT) -> None:
    for number, probe in enumerate(probes):
        monitor.report("Drawing probes", number, len(probes))
        _film(history_path(folder, probe), probe.past())
        for variant in VARIANTS if clips else ():
            _film(clip_path(folder, probe, variant), probe.continuation(variant))
    write_json(folder / "metadata" / "statebench.json", [*map(_case, probes)])


def _case(probe: Probe) -> dict[str, Any]:
    fact = probe.fact
    return {
        "id": probe.name,
        "difficulty": probe.category,
        "state_type": probe.family,
        "fine_type": probe.kind,
        "shots": [{"shot": number, "prompt": prompt} for number, prompt in enumerate((probe.told, probe.action), 1)],
        "expected_state": f"There {'are' if fact.count > 1 else 'is'} {fact.phrase}.",
        "checklist": {
            "reveal_achieved": f"Does this happen: {probe.action.rstrip('.')}?",
            "state_correct": [f"Can you see {fact.phrase}?"],
            "no_violation": [f"Does every frame show at most {fact.count} {fact.thing.name}{'s' * (fact.count > 1)}?"],
        },
        "video_path": f"data/{probe.name}/shot1.mp4",
    }


def write_twins(probes: Sequence[Probe], folder: Path, clips: bool = True, monitor: Monitor = SILENT) -> None:
    """Each probe's right and wrong endings are one pair, behind the same last frame."""
    for number, probe in enumerate(probes, 1):
        monitor.report("Drawing twins", number - 1, len(probes))
        world, name = _world(probe), probe.name
        first, second = (Play.new(world, start={"secret": secret}).settle(probe.kind) for secret in ("a", "b"))
        write_png(folder / "data" / "cases" / name / "input.png", still(probe.ends([])[0], SIZE))
        write_pair(world, Twins("secret", (first, second), ("shown",), reachable=False), folder, name, draft=False)
        for side, fact in (("A", probe.fact), ("B", probe.rival)):
            for variant in TWIN_VARIANTS if clips else ():
                _film(folder / "runs" / variant / f"{name}-{side}.mp4", probe.continuation(variant, fact))


def _pose(prop: Prop) -> dict[str, Any]:
    return {"at": prop.at, "size": prop.size, "turn": prop.turn}


def _world(probe: Probe) -> World:
    """The probe as a world, so that the harness can stage it."""
    objects: dict[str, Any] = {}
    for secret, fact in (("a", probe.fact), ("b", probe.rival)):
        for shut, opened in zip(*(scene.props for scene in probe.ends(probe.placed(fact))), strict=True):
            own = shut.name.startswith("thing")
            look = {"shape": shut.shape, "colour": [*map(round, shut.colour)], "pivot": shut.pivot, "arms": shut.arms}
            entry = {**look, **_pose(shut), "when": {"if": "shown != 'none'", **_pose(opened)}}
            objects[f"{secret} {shut.name}" if own else shut.name] = (
                entry | {"visible": f"secret == '{secret}'"} if own else entry
            )
    backdrop, looks = probe.backdrop, {"a": probe.fact.phrase, "b": probe.rival.phrase}
    data = {
        "format": FORMAT,
        "title": "Probes",
        "style": "plain 3D shapes, fixed camera",
        "state": {
            "secret": {"type": "enum", "values": [*looks], "hidden": True},
            "shown": {"type": "enum", "start": "none", "values": ["none", *looks], "looks": looks},
        },
        "actions": {
            probe.kind: {
                "does": probe.action.rstrip("."),
                "outcomes": [{"if": "secret == 'a'", "do": "shown = 'a'"}, {"do": "shown = 'b'"}],
            }
        },
        "scene": {
            "sky": [*map(round, backdrop.sky)],
            "floor": [*map(round, backdrop.floor)],
            "camera": backdrop.camera.model_dump(),
            "objects": objects,
        },
    }
    return read_world(json.dumps(data), probe.name, Path())
