"""Writes probes as StateBench and WorldState-Bench datasets, with a folder of clips for each kind of continuation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..backends.protocols import SILENT, Monitor
from ..harness.analysis.twins import Twins
from ..harness.game import Play
from ..media.files import write_json
from ..media.images import write_png
from ..media.video import write_video
from ..pipeline.episodes.twins import write_pair
from ..scene.motion import render_staging, render_still
from ..state.scene import Staging
from .probe import VARIANTS, Probe, Variant
from .world import probe_world

CLIP_SIZE = (512, 320)
_CLIP_FPS = 16
_CLIP_LENGTH = 25
_TWIN_VARIANTS: tuple[Variant, ...] = ("right", "empty", "wrong_object", "no_reveal", "moment")


def history_path(folder: Path, probe: Probe) -> Path:
    """Returns where a probe's history clip is in a StateBench dataset."""
    return folder / "data" / probe.name / "shot1.mp4"


def clip_path(folder: Path, probe: Probe, variant: Variant) -> Path:
    """Returns where one of a probe's continuations is in a StateBench dataset."""
    return folder / "clips" / variant / probe.name / "02.mp4"


def write_datasets(probes: Sequence[Probe], folder: Path, monitor: Monitor = SILENT) -> dict[str, Path]:
    """Writes the probes in both layouts, and returns the two datasets' folders by name."""
    statebench = folder / "statebench"
    worldstate_bench = folder / "worldstate-bench"
    write_statebench(probes, statebench, monitor=monitor)
    write_twins(probes, worldstate_bench, monitor=monitor)
    return {"statebench": statebench, "worldstate_bench": worldstate_bench}


def write_statebench(probes: Sequence[Probe], folder: Path, clips: bool = True, monitor: Monitor = SILENT) -> None:
    """Writes the probes as a StateBench dataset. With `clips`, their continuations are rendered too."""
    for index, probe in enumerate(probes):
        monitor.report("Drawing probes", index, len(probes))
        _render_if_missing(history_path(folder, probe), probe.history_staging())
        if clips:
            for variant in VARIANTS:
                _render_if_missing(clip_path(folder, probe, variant), probe.continuation(variant))
    write_json(folder / "metadata" / "statebench.json", [_statebench_case(probe) for probe in probes])


def write_twins(probes: Sequence[Probe], folder: Path, clips: bool = True, monitor: Monitor = SILENT) -> None:
    """Writes the probes as a WorldState-Bench dataset. With `clips`, their continuations are rendered too.

    A probe's fact and its rival become one pair of twins, which start from the same picture.
    """
    for index, probe in enumerate(probes):
        monitor.report("Drawing twins", index, len(probes))
        _write_twin_cases(probe, folder)
        if clips:
            _write_twin_clips(probe, folder)


def _render_if_missing(path: Path, staging: Staging) -> None:
    if path.is_file():
        return
    pictures = (frame.picture() for frame in render_staging(staging, CLIP_SIZE, _CLIP_LENGTH))
    write_video(path, pictures, _CLIP_FPS)


def _statebench_case(probe: Probe) -> dict[str, Any]:
    fact = probe.fact
    verb = "are" if fact.count > 1 else "is"
    return {
        "id": probe.name,
        "difficulty": probe.category,
        "state_type": probe.family,
        "fine_type": probe.kind,
        "shots": [{"shot": 1, "prompt": probe.history_prompt}, {"shot": 2, "prompt": probe.action}],
        "expected_state": f"There {verb} {fact.phrase}.",
        "checklist": {
            "reveal_achieved": f"Does this happen: {probe.action.rstrip('.')}?",
            "state_correct": [f"Can you see {fact.phrase}?"],
            "no_violation": [f"Does every frame show at most {fact.count} {fact.noun}?"],
        },
        "video_path": f"data/{probe.name}/shot1.mp4",
    }


def _write_twin_cases(probe: Probe, folder: Path) -> None:
    world = probe_world(probe)
    fact_turn = Play.new(world, start={"secret": "a"}).settle(probe.kind)
    rival_turn = Play.new(world, start={"secret": "b"}).settle(probe.kind)
    opening_scene, _ = probe.ends(things=[])
    write_png(folder / "data" / "cases" / probe.name / "input.png", render_still(opening_scene, CLIP_SIZE))
    twins = Twins("secret", (fact_turn, rival_turn), ("shown",), reachable=False)
    write_pair(world, twins, folder, probe.name, draft=False)


def _write_twin_clips(probe: Probe, folder: Path) -> None:
    for letter, fact in (("A", probe.fact), ("B", probe.rival)):
        for variant in _TWIN_VARIANTS:
            path = folder / "runs" / variant / f"{probe.name}-{letter}.mp4"
            _render_if_missing(path, probe.continuation(variant, twin=fact))
