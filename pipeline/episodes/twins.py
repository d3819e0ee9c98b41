"""Writes a world's twins as a dataset in WorldState-Bench's layout: `data/cases/B01/`, `B02/` and so on."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...backends.draft import storyboard
from ...backends.protocols import SILENT, Monitor
from ...errors import InputError
from ...harness.analysis.bench_export import twin_card, twin_cases
from ...harness.analysis.twins import Twins
from ...harness.compile.opening import compile_opening
from ...harness.schema.world import World
from ...media.files import write_json, write_text
from ...media.images import Picture, write_png
from ...state.state import State
from ...state.transition import Opening
from ..capabilities import capabilities_of
from ..loop import Backends
from ..opening import first_frame
from ..paid.calls import PaidCalls
from ..paid.dry_run import WouldCall, never_called

INPUT_IMAGE_SIZE = (1280, 720)


def write_twins(
    world: World, pairs: Iterable[Twins], folder: Path, backends: Backends, seed: int, monitor: Monitor = SILENT
) -> list[dict[str, Any]]:
    """Writes each pair's first frame, cases and cards, and returns a summary of each for `worldstate twins --json`."""
    pairs_by_name = {f"B{number:02}": twins for number, twins in enumerate(pairs, 1)}
    for path in cases_folder(folder).glob("B*"):
        if path.name not in pairs_by_name:
            message = f"{path}: this case is from another run, and would be mixed in. Give --out an empty folder."
            raise InputError(message)

    _announce_paid_calls(world, pairs_by_name.values(), backends, seed, monitor)
    summaries = []
    for name, twins in pairs_by_name.items():
        image, is_draft = _make_input_image(world, twins, backends, seed, monitor)
        write_png(cases_folder(folder) / name / "input.png", image)
        write_pair(world, twins, folder, name, draft=is_draft)
        summary = {
            "id": name,
            "action": twins.action,
            "variable": twins.variable,
            "values": twins.values,
            "reachable": twins.reachable,
            "draft": is_draft,
        }
        summaries.append(summary)
    return summaries


def write_pair(world: World, twins: Twins, folder: Path, name: str, draft: bool) -> None:
    """Writes the case and the card of each side of a pair. `draft` says whether its input image is only a draft."""
    pair_folder = cases_folder(folder) / name
    world_source = {"action": twins.action, "source": world.document.data}
    for side, case in twin_cases(world, twins, name).items():
        write_json(pair_folder / f"case_{side}.json", {**case, "draft_input_image": draft, "world": world_source})
        write_text(pair_folder / f"card_{side}.txt", twin_card(case, side))


def cases_folder(folder: Path) -> Path:
    """Returns the subfolder of a dataset that has a folder for each pair."""
    return folder / "data" / "cases"


def _announce_paid_calls(world: World, pairs: Iterable[Twins], backends: Backends, seed: int, monitor: Monitor) -> None:
    """Says how many first frames a paid editor has yet to paint. Pairs that open alike share one."""
    calls = PaidCalls(backends.editor)
    if not calls.has_paid_model:
        return
    openings = [_opening_of(world, twins) for twins in pairs]
    for opening in {opening.model_dump_json(): opening for opening in openings}.values():
        try:
            first_frame(opening, backends.cache, never_called(backends.editor), seed, size=INPUT_IMAGE_SIZE)
        except WouldCall as call:
            calls.add_call(backends.editor, call)
    calls.announce(monitor)


def _opening_of(world: World, twins: Twins) -> Opening:
    return compile_opening(world, State(), twins.sides[0].before)


def _make_input_image(
    world: World, twins: Twins, backends: Backends, seed: int, monitor: Monitor
) -> tuple[Picture, bool]:
    """Returns the first frame that both sides share, and whether it is only a draft."""
    opening = _opening_of(world, twins)
    frame = first_frame(opening, backends.cache, backends.editor, seed, monitor, INPUT_IMAGE_SIZE)
    has_real_editor = backends.editor is not None and capabilities_of(backends.editor).can_carry_on
    if has_real_editor or (opening.image and opening.image_is_current):
        return frame, False
    if not opening.image and not opening.scene:
        frame = storyboard(frame, opening.description)  # Nothing was drawn, so the frame says what should be.
    return frame, True
