"""Reads directions, which are what a user says about single shots, one to a line.

A direction gives a shot a new seed or prompt, a correction to its state, a keyframe, or an approval: `3: seed = 7`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..agent.update import check_action
from ..errors import InputError
from ..pipeline.record import MAX_SEED

MAX_BYTES = 1 << 20

_REDO_SEED_STEP = 100
"""This moves a shot on past every seed that its attempts used."""
_MAX_QUOTED = 80

_LINE = re.compile(
    r"(?:shot |turn )?(?P<first>all|\d{1,9})(?: ?- ?(?P<last>\d{1,9}))? ?: ?(?P<instruction>.+)", re.IGNORECASE
)
_SETTING = re.compile(r"(?P<name>seed|prompt|first|end) ?= ?(?P<value>.*)", re.IGNORECASE)
_SEED_WITHOUT_EQUALS = re.compile(r"(?P<name>seed) (?P<value>\d+)", re.IGNORECASE)
_BEFORE = "before:"
_EXAMPLES = "Write '3: seed = 7', '3: prompt = ...', '3: end = picture.png', '1-4: approve' or '3: key inside drawer'."


@dataclass
class Direction:
    """Everything that the user has said about one shot."""

    seed: int | None = None
    prompt: str = ""
    first: str = ""
    """The file of a picture to use as the first frame."""
    end: str = ""
    """The file of a picture to use as the end frame."""
    seconds: float | None = None
    """A length in place of the script's."""
    end_frame: bool | None = None
    """Whether it is rendered towards an end frame, in place of what the script says."""
    approved: bool = False
    """Whether to keep the keyframes that it has."""
    before: list[str] = field(default_factory=list)
    """Corrections to the state as the shot begins."""
    after: list[str] = field(default_factory=list)
    """Corrections to the state as the shot ends."""

    def seed_or(self, default: int) -> int:
        """Returns the shot's own seed if it has one, and otherwise the default."""
        return default if self.seed is None else self.seed

    def release(self) -> None:
        """Drops everything but the seed."""
        self.approved = False
        self.prompt = ""
        self.first = ""
        self.end = ""
        self.before = []
        self.after = []


def read_directions(text: str, shots: int, origin: str = "Directions") -> list[Direction]:
    """Returns a `Direction` for each of so many shots. A later line overrides an earlier one."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{origin}: the limit is {MAX_BYTES:,} characters.")
    directions = [Direction() for _ in range(shots)]
    for line_number, raw_line in enumerate(text.lstrip("\ufeff").splitlines(), 1):
        line = raw_line.strip()
        if not line or line.startswith("#"):
            continue
        try:
            shot_numbers, instruction = split_direction(line, shots)
            for shot_number in shot_numbers:
                _apply(directions[shot_number - 1], instruction)
        except InputError as error:
            raise InputError(f"{origin}, line {line_number} ('{line[:_MAX_QUOTED]}'): {error}") from error
    return directions


def split_direction(line: str, shot_count: int) -> tuple[range, str]:
    """Returns the numbers of the shots that a line is about, counted from 1, and what it says of them."""
    match = _LINE.fullmatch(line)
    if match is None:
        raise InputError(f"This is not a direction. {_EXAMPLES}")
    if match["first"].lower() == "all":
        first = 1
        last = shot_count
    else:
        first = int(match["first"])
        last = int(match["last"] or first)
    if not 1 <= first <= last <= shot_count:
        raise InputError(f"The numbers run from 1 to {shot_count}.")
    return range(first, last + 1), match["instruction"].strip()


def _apply(direction: Direction, instruction: str) -> None:
    lowered = instruction.lower()
    setting = _SETTING.fullmatch(instruction) or _SEED_WITHOUT_EQUALS.fullmatch(instruction)
    if lowered == "approve":
        direction.approved = True
    elif lowered == "release":
        direction.release()
    elif setting:
        _apply_setting(direction, setting["name"].lower(), setting["value"].strip())
    elif lowered.startswith(_BEFORE):
        direction.before.append(instruction[len(_BEFORE) :])
    else:
        direction.after.append(instruction)


def _apply_setting(direction: Direction, name: str, value: str) -> None:
    match name:
        case "seed":
            if not re.fullmatch("[0-9]{1,20}", value) or int(value) > MAX_SEED:
                raise InputError("A seed is a whole number from 0 up.")
            direction.seed = int(value)
        case "prompt":
            direction.prompt = check_action(value)
        case "first":
            direction.first = value.strip("'\"")
        case "end":
            direction.end = value.strip("'\"")


def picture_files(directions: Sequence[Direction]) -> list[str]:
    """Returns the name of every picture file that the directions use, in order."""
    names = []
    for direction in directions:
        names += [name for name in (direction.first, direction.end) if name]
    return names


def read_seeds(text: str, turns: int, origin: str) -> dict[int, int]:
    """Returns the seeds that directions give to an episode's turns, counted from 1. Its rules decide all else."""
    seeds = {}
    for number, direction in enumerate(read_directions(text, turns, origin), 1):
        if direction != Direction(seed=direction.seed):
            raise InputError(f"{origin}: a turn can be given only a new seed, since the rules write its prompt.")
        if direction.seed is not None:
            seeds[number] = direction.seed
    return seeds


def redo_direction(request: str, seeds: Sequence[int]) -> str:
    """Returns the direction for a request of the form 'N', 'N=SEED' or 'N=PROMPT'. `seeds` has each shot's seed."""
    number, _, value = request.partition("=")
    number = number.strip()
    if not re.fullmatch("[0-9]{1,9}", number) or not 1 <= int(number) <= len(seeds):
        raise InputError(f"--redo takes N, N=SEED or N=PROMPT, with N from 1 to {len(seeds)}.")
    value = " ".join(value.split())
    if not value:
        new_seed = (seeds[int(number) - 1] + _REDO_SEED_STEP) % (MAX_SEED + 1)
        return f"{number}: seed = {new_seed}"
    # Anything like a number is taken for a seed, so that a bad one is reported and not filmed as a prompt.
    if re.fullmatch(r"[-+.\d]+", value):
        return f"{number}: seed = {value}"
    return f"{number}: prompt = {value}"
