"""Writes a world's twins as a dataset in WorldState-Bench's layout."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...backends.draft import storyboard
from ...backends.protocols import SILENT, Monitor
from ...errors import InputError
from ...harness.analysis.bench_export import twin_card, twin_cases
from ...harness.analysis.twins import Twins
from ...harness.compile.transition import opening
from ...harness.schema.world import World
from ...media.files import write_json, write_text
from ...media.images import write_png
from ...state.state import State
from ..loop import Backends
from ..opening import first_frame

SIZE = (1280, 720)


def write_twins(
    world: World, pairs: Iterable[Twins], folder: Path, backends: Backends, seed: int, monitor: Monitor = SILENT
) -> list[dict[str, Any]]:
    """A summary of each pair that was written."""
    cases, pairs = folder / "data" / "cases", list(pairs)
    names = [f"B{number:02}" for number in range(1, len(pairs) + 1)]
    for other in (path for path in cases.glob("B*") if path.name not in names):
        raise InputError(f"{other}: this case is from another run, and would be mixed in. Give --out an empty folder.")
    painted = backends.editor is not None and not backends.editor.draft
    summaries = []
    for name, twins in zip(names, pairs, strict=True):
        plan = opening(world, State(), twins.sides[0].before)
        frame = first_frame(plan, backends.cache, backends.editor, seed, monitor, SIZE)
        is_draft = not painted and not (plan.image and plan.image_is_current)
        if not painted and not plan.image and not plan.scene:
            frame = storyboard(frame, plan.description)  # Nothing was drawn, so the frame says what should be.
        write_png(cases / name / "input.png", frame)
        write_pair(world, twins, folder, name, is_draft)
        values = [side.before[twins.variable] for side in twins.sides]
        facts = {"action": twins.sides[0].action, "variable": twins.variable, "values": values}
        summaries.append({"id": name, **facts, "reachable": twins.reachable, "draft": is_draft})
    return summaries


def write_pair(world: World, twins: Twins, folder: Path, name: str, draft: bool) -> None:
    """Its cases and cards."""
    pair, source = folder / "data" / "cases" / name, {"action": twins.sides[0].action, "source": world.document.data}
    for side, case in twin_cases(world, twins, name).items():
        write_json(pair / f"case_{side}.json", {**case, "draft_input_image": draft, "world": source})
        write_text(pair / f"card_{side}.txt", twin_card(case))
