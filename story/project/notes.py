"""Tells the user what a run did not do, although they might expect it to."""

from collections.abc import Sequence

from ...pipeline.capabilities import capabilities_of
from ...state.words import join_with_and
from ..board import Panel, Storyboard
from ..directions import Direction, take_seeds
from .boards import SavedShots

_SEEN_OR_HEARD = ("written", "seconds", "entrance", "fades_out")
_FILMED_FROM = ("prompt", "seed", "dialogue", "sound", "camera", "renderer")


def redo_notes(board: Storyboard, directions: Sequence[Direction], saved: SavedShots) -> list[str]:
    """Returns a note for each shot that was asked for again, and is not wholly new."""
    notes = []
    for index, (panel, direction) in enumerate(zip(board.shots, directions, strict=True)):
        earlier = saved.panels.get(index)
        if panel.chosen is not None:
            notes += _kept_take_notes(index + 1, panel, direction)
        elif earlier is not None and _is_redone(panel, direction, earlier):
            notes += _redone_notes(index + 1, panel, direction, earlier)

    alike = []
    for number, (panel, direction) in enumerate(zip(board.shots, directions, strict=True), 1):
        if direction.take_count > 1 and panel.clips and panel.chosen is None and _is_draft(panel):
            alike.append(number)
    if alike:
        notes.append(f"A draft is the same for every seed, so the takes of {_shots(alike)} are all alike.")
    return notes


def _is_redone(panel: Panel, direction: Direction, earlier: Panel) -> bool:
    has_new_seed = direction.seed is not None and panel.seed != earlier.seed
    return has_new_seed or (bool(direction.prompt) and panel.prompt != earlier.prompt)


def _is_draft(panel: Panel) -> bool:
    take = panel.take_in_film
    return take is not None and not capabilities_of(take).can_retry


def _redone_notes(number: int, panel: Panel, direction: Direction, earlier: Panel) -> list[str]:
    earlier_take = earlier.take_in_film
    is_same_clip = earlier_take is not None and panel.clips == earlier_take.clips
    release = f"To paint it again, release it: '{number}: release', before any new prompt."
    if direction.approved and not panel.clips:
        return [f"Shot {number} is approved, so its keyframes have not changed. {release}"]
    if direction.approved and is_same_clip and _is_draft(panel):
        return [f"Shot {number} has not changed: it is approved, and a draft only blends its keyframes. {release}"]
    if direction.approved:
        return [f"Shot {number} is approved, so it was filmed again between the same keyframes. {release}"]
    if is_same_clip and _is_draft(panel):
        return [f"Shot {number} has not changed, since a draft is the same for every seed."]
    return []


def _kept_take_notes(number: int, panel: Panel, direction: Direction) -> list[str]:
    """A kept take stands whatever else is asked of its shot, so this is said for as long as something is."""
    take = next(take for take in panel.takes if take.number == panel.chosen)
    unused = []
    if direction.seed is not None or direction.take_count > 1:
        filmed_seeds = {other.seed for other in panel.takes}
        if not filmed_seeds.issuperset(take_seeds(panel.seed, direction.take_count)):
            unused.append("its new seed" if direction.take_count == 1 else "its further takes")
    if not take.source and take.prompt != panel.prompt:
        unused.append("its new prompt")
    if not unused:
        return []
    return [
        f"Shot {number} keeps take {take.number}, so nothing was filmed for {join_with_and(unused)}. "
        f"To film it again, write '{number}: take = best'."
    ]


def carried_over_note(numbers: Sequence[int]) -> str:
    """Returns a note on the shots that keep the takes of an earlier release, or an empty text if there are none."""
    if not numbers:
        return ""
    return (
        f"What an earlier release filmed is kept for {_shots(numbers)}, even if a model's sampling or LoRAs have "
        f"changed. To film one again, give it a new seed, as in '{numbers[0]}: seed = 7'."
    )


def older_film_note(board: Storyboard, filmed: Storyboard) -> str:
    """Returns a note if the film was made from another storyboard than this one, and otherwise an empty text."""
    if len(board.shots) != len(filmed.shots):
        difference = f"it has {len(filmed.shots)} shots, and the storyboard {len(board.shots)}"
    else:
        pairs = enumerate(zip(board.shots, filmed.shots, strict=True), 1)
        numbers = [number for number, (planned, in_film) in pairs if _differs(planned, in_film)]
        if not numbers:
            return ""
        difference = f"they differ in {_shots(numbers)}"
    return f"film.mp4 is older than this storyboard: {difference}. It stays until the story is filmed again."


def _differs(planned: Panel, filmed: Panel) -> bool:
    if any(getattr(planned, name) != getattr(filmed, name) for name in _SEEN_OR_HEARD):
        return True
    if planned.chosen is not None:
        return filmed.take_in_film is None or filmed.take_in_film.number != planned.chosen
    if any(getattr(planned, name) != getattr(filmed, name) for name in _FILMED_FROM):
        return True
    return filmed.chosen is not None or (not planned.end_frame_waits and planned.keyframes != filmed.keyframes)


def _shots(numbers: Sequence[int]) -> str:
    noun = "shot" if len(numbers) == 1 else "shots"
    return f"{noun} {join_with_and([str(number) for number in numbers])}"
