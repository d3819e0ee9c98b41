"""Follows shots through an edit of the script, so that their directions, keyframes and takes stay with them."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher, get_close_matches

from ..script import Script
from ..script.shots import ScriptShot

_MIN_SIMILARITY = 0.75


def shot_identity(shot: ScriptShot) -> str:
    """Returns the text by which a shot is recognised: its prompt, and a line for each thing that is said in it."""
    return "\n".join([shot.prompt, *(line.text for line in shot.dialogue)])


def shot_identities(script: Script) -> list[str]:
    """Returns the identity of each shot of a script."""
    return [shot_identity(shot) for shot in script.shots]


def match_shots(old: Sequence[str], new: Sequence[str], removed: Sequence[str] = ()) -> dict[int, int]:
    """Maps the index of each old identity to its index among the new ones, and leaves out those that were removed.

    A shot that was moved or reworded is still itself. `removed` has shots that an earlier edit took out. Their indices
    go on from the old ones', and they match only word for word.
    """
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    blocks = [(tag, range(old_start, old_end), range(start, end)) for tag, old_start, old_end, start, end in opcodes]
    matches: dict[int, int] = {}

    # First, the shots that are unchanged and in order.
    for tag, old_indices, new_indices in blocks:
        if tag == "equal":
            matches.update(zip(old_indices, new_indices, strict=True))

    # Then those that were moved or put back, slightly reworded, or given other dialogue.
    _match_the_rest([*old, *removed], new, matches, _same_text)
    _match_the_rest(old, new, matches, _similar_text)
    _match_the_rest(old, new, matches, _same_prompt)

    # Last, those that were rewritten in place. If all of several were, it is another story.
    for tag, old_indices, new_indices in blocks:
        is_whole_script = len(old) > 1 and len(old_indices) == len(old)
        if tag != "replace" or len(old_indices) != len(new_indices) or is_whole_script:
            continue
        for old_index, new_index in zip(old_indices, new_indices, strict=True):
            if old_index not in matches and new_index not in matches.values():
                matches[old_index] = new_index
    return matches


def _match_the_rest(
    old: Sequence[str], new: Sequence[str], matches: dict[int, int], fitting: Callable[[str, list[str]], list[str]]
) -> None:
    """Adds to `matches` each unmatched old shot for which `fitting` finds an unmatched new one."""
    unmatched = sorted(set(range(len(new))).difference(matches.values()))
    for old_index, identity in enumerate(old):
        if old_index in matches:
            continue
        candidates = [new[index] for index in unmatched]
        found = fitting(identity, candidates)
        if found:
            matches[old_index] = unmatched.pop(candidates.index(found[0]))


def _same_text(identity: str, candidates: list[str]) -> list[str]:
    return [candidate for candidate in candidates if candidate == identity]


def _similar_text(identity: str, candidates: list[str]) -> list[str]:
    return get_close_matches(identity, candidates, n=1, cutoff=_MIN_SIMILARITY)


def _same_prompt(identity: str, candidates: list[str]) -> list[str]:
    prompt = identity.partition("\n")[0]
    return [candidate for candidate in candidates if candidate.partition("\n")[0] == prompt]
