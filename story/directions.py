"""What a user says about single shots, one line each: a new seed or prompt, a correction, a keyframe, an approval."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches

from ..agent.update import check_action
from ..errors import InputError
from ..pipeline.record import MAX_SEED

MAX_BYTES = 1 << 20

_LINE = re.compile(r"(?:shot |turn )?(all|\d{1,9})(?: ?- ?(\d{1,9}))? ?: ?(.+)", re.IGNORECASE)
_SETTING = re.compile(r"(seed|prompt|first|end) ?= ?(.*)|(seed) (\d+)", re.IGNORECASE)
_FORMS = "Write '3: seed = 7', '3: prompt = ...', '3: end = picture.png', '1-4: approve' or '3: key inside drawer'."


@dataclass
class Direction:
    seed: int | None = None
    prompt: str = ""
    first: str = ""
    end: str = ""
    """Files."""
    approved: bool = False
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    """Corrections to the state as the shot begins, and as it ends."""


def read_directions(text: str, shots: int, origin: str = "Directions") -> list[Direction]:
    """One for each shot. A later line overrides an earlier one."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{origin}: the limit is {MAX_BYTES:,} characters.")
    directions = [Direction() for _ in range(shots)]
    for number, line in enumerate(text.lstrip("\ufeff").splitlines(), 1):
        if (line := line.strip()) and not line.startswith("#"):
            try:
                numbers, what = _split(line, shots)
                for shot in numbers:
                    _apply(directions[shot - 1], what)
            except InputError as error:
                raise InputError(f"{origin}, line {number} ('{line[:80]}'): {error}") from error
    return directions


def _split(line: str, shots: int) -> tuple[range, str]:
    if (match := _LINE.fullmatch(line)) is None:
        raise InputError(f"This is not a direction. {_FORMS}")
    first, last = (1, shots) if match[1].lower() == "all" else (int(match[1]), int(match[2] or match[1]))
    if not 1 <= first <= last <= shots:
        raise InputError(f"The numbers run from 1 to {shots}.")
    return range(first, last + 1), match[3].strip()


def _apply(direction: Direction, what: str) -> None:
    if what.lower() in ("approve", "release"):
        direction.approved = what.lower() == "approve"
        if not direction.approved:
            direction.first = direction.end = direction.prompt = ""
            direction.before, direction.after = [], []
    elif setting := _SETTING.fullmatch(what):
        name, value = (setting[1] or setting[3]).lower(), (setting[2] or setting[4] or "").strip()
        if name != "seed":
            setattr(direction, name, check_action(value) if name == "prompt" else value.strip("'\""))
        elif re.fullmatch("[0-9]{1,20}", value) and int(value) <= MAX_SEED:
            direction.seed = int(value)
        else:
            raise InputError("A seed is a whole number from 0 up.")
    elif what.lower().startswith("before:"):
        direction.before.append(what[len("before:") :])
    else:
        direction.after.append(what)


def read_seeds(text: str, turns: int, origin: str) -> dict[int, int]:
    """Directions for an episode, whose rules decide all but the seeds."""
    directions = read_directions(text, turns, origin)
    if any(each != Direction(seed=each.seed) for each in directions):
        raise InputError(f"{origin}: a turn can be given only a new seed, since the rules write its prompt.")
    return {number: each.seed for number, each in enumerate(directions, 1) if each.seed is not None}


def redo_line(request: str, seeds: Sequence[int]) -> str:
    """From 'N', 'N=SEED' or 'N=PROMPT'. The first moves on past every seed that the shot's attempts used."""
    number, _, value = (part.strip() for part in request.partition("="))
    if not re.fullmatch("[0-9]{1,9}", number) or not 1 <= int(number) <= len(seeds):
        raise InputError(f"--redo takes N, N=SEED or N=PROMPT, with N from 1 to {len(seeds)}.")
    value = " ".join(value.split()) or str((seeds[int(number) - 1] + 100) % (MAX_SEED + 1))
    kind = "seed" if re.fullmatch(r"[-+.\d]+", value) else "prompt"
    return f"{number}: {kind} = {value}"


def same_shots(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Where each shot of an earlier script now stands, from 0. One that was moved or reworded is still itself."""
    moved: dict[int, int] = {}
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for _, a, a_end, b, _ in (block for block in blocks if block[0] == "equal"):
        moved |= {index: index - a + b for index in range(a, a_end)}
    for index in (index for index in range(len(old)) if index not in moved):
        free = [other for other in range(len(new)) if other not in moved.values()]
        if close := get_close_matches(old[index], [new[other] for other in free], 1, 0.75):
            moved[index] = next(other for other in free if new[other] == close[0])
    for tag, a, a_end, b, b_end in blocks:
        if tag == "replace" and a_end - a == b_end - b and (len(old) == 1 or a_end - a < len(old)):
            moved |= {i: i - a + b for i in range(a, a_end) if i not in moved and i - a + b not in moved.values()}
    return moved


def renumbered(text: str, old: Sequence[str], new: Sequence[str]) -> str:
    """Directions that follow their shots through an edit of the script. Those of a removed shot become comments."""
    moved, lines = same_shots(old, new), []
    for line in text.splitlines():
        try:
            numbers, what = _split(line.strip(), len(old))
        except InputError:
            lines.append(line)
            continue
        if all(moved.get(n - 1) == n - 1 for n in numbers) and not (
            line.lower().startswith("all") and len(new) != len(old)
        ):
            lines.append(line)
        else:
            lines += [f"{moved[n - 1] + 1}: {what}" if n - 1 in moved else f"# {n}: {what}" for n in numbers]
    return "\n".join(lines)
