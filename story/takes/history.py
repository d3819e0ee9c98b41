"""Keeps the list of a shot's takes, in which each has a number that never changes."""

from collections.abc import Sequence

from ...pipeline.record import Record
from ...state.checklist import Answer, Verdict
from ..board import Panel, ShotTake

UNNUMBERED = 0
"""The number of a take that is not in its shot's list yet."""


def verdict_of_steps(records: Sequence[Record]) -> Verdict:
    """Returns the verdict on a whole take, which has the answers about each of its steps."""
    answers: list[Answer] = []
    for record in records:
        if record.verdict:
            answers += record.verdict.answers
    return Verdict.of(tuple(answers))


def take_of_records(names: Sequence[str], steps: Sequence[Record], panel: Panel, follows: str | None) -> ShotTake:
    """Returns the take that these filmed steps of a panel make up. `names` are those of their files."""
    end_frames = [step.still.frame for step in steps if step.stills]
    return ShotTake(
        number=UNNUMBERED,
        seed=steps[0].settings.seed,
        clips=tuple(step.take.clip for step in steps),
        cut=panel.cut,
        records=tuple(names),
        status=verdict_of_steps(steps).status,
        flags=tuple(flag for step in steps for flag in step.flags),
        prompt=panel.prompt,
        draft=any(step.take.draft for step in steps),
        keyframes=(panel.keyframes[0], *end_frames),
        place_picture=panel.first_references.get(panel.place),
        references=panel.references,
        last_frame=steps[-1].take.last_frame,
        follows=follows,
    )


def add_take(takes: Sequence[ShotTake], take: ShotTake) -> tuple[tuple[ShotTake, ...], ShotTake]:
    """Returns the list with this take in it, and the take with its number. One that is there already is updated."""
    for index, listed in enumerate(takes):
        if not _is_same_footage(listed, take):
            continue
        if listed.clips == take.clips and not take.records:
            return tuple(takes), listed  # It keeps its verdict until it is judged again.
        take = take.but(number=listed.number, in_film=listed.in_film)
        return (*takes[:index], take, *takes[index + 1 :]), take
    highest_number = max((listed.number for listed in takes), default=0)
    take = take.but(number=highest_number + 1, in_film=False)
    return (*takes, take), take


def _is_same_footage(listed: ShotTake, take: ShotTake) -> bool:
    if take.source:
        return listed.source == take.source
    return (listed.seed, listed.clips, listed.prompt) == (take.seed, take.clips, take.prompt)


def with_take_in_film(takes: Sequence[ShotTake], number: int) -> tuple[ShotTake, ...]:
    """Returns the list with only the take of this number marked as being in the film."""
    return tuple(take.but(in_film=take.number == number) for take in takes)
