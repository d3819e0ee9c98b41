"""Follows shots through an edit of the script, so that their directions and approved keyframes stay with them."""

from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

from ..errors import InputError
from .directions import split_direction

_MIN_SIMILARITY = 0.75


def match_shots(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Maps the index of each old prompt to its index among the new ones, and leaves out those that were removed.

    A shot that was moved or reworded is still itself.
    """
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    blocks = [(tag, range(old_start, old_end), range(start, end)) for tag, old_start, old_end, start, end in opcodes]
    matches: dict[int, int] = {}

    # First, the shots that are unchanged and in order.
    for tag, old_indices, new_indices in blocks:
        if tag == "equal":
            matches.update(zip(old_indices, new_indices, strict=True))

    # Then those that were moved or slightly reworded.
    for old_index, prompt in enumerate(old):
        if old_index in matches:
            continue
        unmatched = [index for index in range(len(new)) if index not in matches.values()]
        candidates = [new[index] for index in unmatched]
        closest = get_close_matches(prompt, candidates, n=1, cutoff=_MIN_SIMILARITY)
        if closest:
            matches[old_index] = unmatched[candidates.index(closest[0])]

    # Last, those that were rewritten in place. If all of several were, it is another story.
    for tag, old_indices, new_indices in blocks:
        is_whole_script = len(old) > 1 and len(old_indices) == len(old)
        if tag != "replace" or len(old_indices) != len(new_indices) or is_whole_script:
            continue
        for old_index, new_index in zip(old_indices, new_indices, strict=True):
            if old_index not in matches and new_index not in matches.values():
                matches[old_index] = new_index
    return matches


def renumbered(text: str, old: Sequence[str], new: Sequence[str]) -> str:
    """Returns directions for the old prompts, rewritten for the new ones. Those of a removed shot become comments."""
    matches = match_shots(old, new)
    new_numbers = {old_index + 1: new_index + 1 for old_index, new_index in matches.items()}
    lines = []
    for line in text.splitlines():
        lines += _renumbered_line(line, new_numbers, len(old), len(new))
    return "\n".join(lines)


def _renumbered_line(line: str, new_numbers: dict[int, int], old_count: int, new_count: int) -> list[str]:
    """Returns the line as it is if it still holds, and otherwise one line for each shot that it was about."""
    try:
        numbers, instruction = split_direction(line.strip(), old_count)
    except InputError:
        return [line]
    any_moved = any(new_numbers.get(number) != number for number in numbers)
    all_means_other_shots = line.lower().startswith("all") and new_count != old_count
    if not any_moved and not all_means_other_shots:
        return [line]

    lines = []
    for number in numbers:
        if number in new_numbers:
            lines.append(f"{new_numbers[number]}: {instruction}")
        else:
            lines.append(f"# {number}: {instruction}")
    return lines
