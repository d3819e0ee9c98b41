"""Works out each shot's length from the times that the script gives, and says where they disagree."""

from .draft import Draft
from .notation.lengths import Length, between
from .parts import Remarks, excerpt
from .shots import MAX_SHOT_SECONDS

NOT_THE_TOTAL = "is the film's length, but the shots' own add up to"

_TOLERANCE = 0.05
"""Times that differ by fewer seconds than this agree."""


def find_seconds(shots: list[Draft], total: Length | None, remarks: Remarks) -> list[float | None]:
    """Returns each shot's length, or None where the script gives none."""
    seconds: list[float | None] = []
    clock: float | None = 0.0
    for shot, following in zip(shots, [*shots[1:], None], strict=False):
        lengths = shot.lengths or _until_next_start(shot, following, remarks)
        if not lengths:
            seconds.append(None)
            clock = None
            continue
        length, clock = _read_lengths(shot, lengths, clock, remarks)
        seconds.append(length)
    _share_scene_lengths(shots, seconds, remarks)

    for shot, given in zip(shots, seconds, strict=True):
        if given is not None and not 0 < given <= MAX_SHOT_SECONDS:
            remedy = f'Give it more than 0 and at most {MAX_SHOT_SECONDS} seconds, as in "6s", or split it.'
            raise remarks.error(shot.line, f"{excerpt(shot.action[0])} would last {given:g} s. {remedy}")
    if total and total.start is None and None not in seconds:
        added_up = sum(filter(None, seconds))
        if abs(added_up - total.seconds) > _TOLERANCE:
            remarks.doubt(None, total.text, f"{NOT_THE_TOTAL} {added_up:g} s.")
    return seconds


def _until_next_start(shot: Draft, following: Draft | None, remarks: Remarks) -> list[Length]:
    if shot.start is None:
        return []
    if following is None or following.start is None or following.start <= shot.start:
        remarks.doubt(shot.line, shot.action[0], 'has a start time and no end, so no length. Give one, as in "6s".')
        return []
    return [between(shot.start, following.start)]


def _read_lengths(
    shot: Draft, lengths: list[Length], clock: float | None, remarks: Remarks
) -> tuple[float, float | None]:
    """Returns a shot's length, and the time at which it ends. `clock` is where the shot before ended, if known."""
    first = lengths[0]
    seconds = first.seconds
    for other in lengths[1:]:
        if abs(other.seconds - seconds) > _TOLERANCE:
            remarks.doubt(shot.line, other.text, f'disagrees with "{first.text}", which is used. Give one length.')
    if first.start is None:
        return seconds, None if clock is None else clock + seconds

    begins_again = first.start == 0 and "new_scene" in shot.before
    if begins_again or (clock is not None and abs(first.start - clock) <= _TOLERANCE):
        return seconds, first.end
    is_estimate = ":" not in first.text and (clock is None or first.start < clock or clock == 0)
    if is_estimate and seconds > 0:
        middle = (first.start + first.end) / 2
        remarks.doubt(shot.line, first.text, f"is read as about {middle:g} s. Give one length.")
        return middle, None
    if clock:
        sentence = f"does not start at {clock:g} s, where the shot before ends. It is read as {seconds:g} s long."
        remarks.doubt(shot.line, first.text, sentence)
    return seconds, first.end


def _share_scene_lengths(shots: list[Draft], seconds: list[float | None], remarks: Remarks) -> None:
    """Gives what is left of a scene's length to those of its shots that have none."""
    for start, shot in enumerate(shots):
        if not shot.scene_lengths:
            continue
        length = shot.scene_lengths[0]
        later_scenes = (index for index in range(start + 1, len(shots)) if "new_scene" in shots[index].before)
        scene = range(start, next(later_scenes, len(shots)))
        untimed = [index for index in scene if seconds[index] is None]
        left = length.seconds - sum(seconds[index] or 0 for index in scene)
        if untimed and left > 0:
            for index in untimed:
                seconds[index] = round(left / len(untimed), 3)
            if len(untimed) > 1:
                sentence = f"is shared evenly by {len(untimed)} shots. Give each its own length."
                remarks.doubt(shot.line, length.text, sentence)
        elif untimed or abs(left) > _TOLERANCE:
            remarks.doubt(shot.line, length.text, "is the scene's length, but its shots' own differ, and are used.")
