"""Reads directions, which are what a user says about single shots, one to a line.

A direction gives a shot a new seed, prompt, length or renderer, a keyframe, a correction to its state, an approval, or
a take: `3: seed = 7`.
"""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields

from ..agent.update import check_action
from ..errors import InputError
from ..pipeline.record import MAX_ATTEMPTS, MAX_SEED
from ..state.corrections import correct
from ..state.state import Entity, State
from ..state.typed_text import TypedLine, plain_lines
from .script.notation.shot_sizes import spelt_out_in_action
from .script.shots import MAX_SHOT_SECONDS

MAX_BYTES = 1 << 20
MAX_TAKES = 10
"""The most takes of one shot that are filmed at a time."""
DEFAULT_RENDERER = "default"
"""What a direction calls the story's own renderer."""

HELP = (
    "Write '3: seed = 7', '3: prompt = ...', '3: length = 4s', '3: first = picture.png', '3: end = picture.png', "
    "'3: end = none', '1-4: approve', '3: takes = 4', '3: take = 2', '3: take = best', '3: clip = mine.mp4', "
    "'3: renderer = NAME', '3: accept' or '3: release'; or correct the state, as in '3: key inside drawer' or "
    "'3: drawer.closure = open'."
)

_REDO_SEED_STEP = MAX_TAKES * MAX_ATTEMPTS
"""This moves a shot on past every seed that its takes and their attempts used."""
_MAX_QUOTED = 80

_LINE = re.compile(
    r"(?:shots? |turn )?(?P<first>all|\d{1,9})(?: ?[-\u2013] ?(?P<last>\d{1,9}))? ?: ?(?P<instruction>.+)",
    re.IGNORECASE,
)
_SETTING = re.compile(
    r"(?P<name>seed|prompt|first|end|length|takes|take|clip|renderer|was) ?= ?(?P<value>.*)", re.IGNORECASE
)
_SETTING_WITHOUT_EQUALS = re.compile(r"(?P<name>seed|takes|take) (?P<value>\d+)", re.IGNORECASE)
_SECONDS = re.compile(r"(?P<number>[0-9]{1,9}(?:\.[0-9]{1,9})?) ?(?:s|secs?|seconds?)", re.IGNORECASE)
_AROUND_A_FILE_NAME = " \t\u00a0'\"`*\u2018\u2019\u201c\u201d"
_BEFORE = "before:"
_RENDERER_NAME = re.compile(r"[^\W_]+([ _.-][^\W_]+)*")
_MAX_RENDERER_NAME = 40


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
    take_count: int = 1
    """How many takes to film between its keyframes."""
    take: int | None = None
    """The number of the take that is chosen for the film."""
    clip: str = ""
    """The file of a video to use as the shot."""
    accepted: bool = False
    """Whether to keep its take, and read the state after it from what was filmed."""
    renderer: str = ""
    """The name of the renderer that films it, in place of the story's own."""
    was: str = ""
    """The code of the saved shot that this one is, where an edit has changed it past recognising."""

    @property
    def keeps_a_take(self) -> bool:
        """Whether the shot's clip is settled, so that it is not filmed again."""
        return self.take is not None or bool(self.clip) or self.accepted

    def seed_or(self, default: int) -> int:
        """Returns the shot's own seed if it has one, and otherwise the default."""
        return default if self.seed is None else self.seed

    def release(self) -> None:
        """Drops everything but the seed, and which saved shot it is."""
        released = Direction(seed=self.seed, was=self.was)
        for setting in fields(self):
            setattr(self, setting.name, getattr(released, setting.name))


def take_seeds(seed: int, count: int) -> list[int]:
    """Returns the seeds of a shot's takes. They leave room between them for the seeds of further attempts."""
    return [(seed + index * MAX_ATTEMPTS) % (MAX_SEED + 1) for index in range(count)]


def direction_lines(text: str, origin: str = "Directions") -> list[TypedLine]:
    """Returns the lines of a text that are meant as directions, without any bullets or other decoration."""
    if len(text) > MAX_BYTES:
        raise InputError(f"{origin}: the limit is {MAX_BYTES:,} characters.")
    return plain_lines(text)


def read_directions(
    text: str, shots: int, origin: str = "Directions", followed: dict[int, list[int]] | None = None
) -> list[Direction]:
    """Returns a `Direction` for each of so many shots. A later line overrides an earlier one.

    `followed` gives, by line number, the shots that a line is about if they are no longer those that it names.
    """
    directions = [Direction() for _ in range(shots)]
    followed = followed or {}
    for line in direction_lines(text, origin):
        try:
            named_shots, instruction = split_direction(line, shots)
            shot_numbers = followed.get(line.number, named_shots)
            if line.number not in followed and not 1 <= named_shots.start < named_shots.stop <= shots + 1:
                raise InputError(f"The numbers run from 1 to {shots}.")
            for shot_number in shot_numbers:
                _apply(directions[shot_number - 1], instruction)
        except InputError as error:
            raise InputError(f"{origin}, line {line.number} ('{line.text[:_MAX_QUOTED]}'): {error}") from error
    return directions


def split_direction(line: TypedLine, shot_count: int) -> tuple[range, str]:
    """Returns the numbers that a line names, whether or not there are such shots, and what it says of them."""
    match = _LINE.fullmatch(line.text)
    if match is None:
        raise InputError(f"This is not a direction. {HELP}")
    if match["first"].lower() == "all":
        first = 1
        last = shot_count
    else:
        first = int(match["first"])
        last = int(match["last"] or first)
    return range(first, last + 1), _with_file_as_typed(match["instruction"].strip(), line)


def is_about_all(line: TypedLine) -> bool:
    """Returns whether a line is about all the shots, and names no number."""
    match = _LINE.fullmatch(line.text)
    return match is not None and match["first"].lower() == "all"


def _with_file_as_typed(instruction: str, line: TypedLine) -> str:
    """Gives a file's name its own spaces and punctuation back, which the plain line may have changed."""
    setting = _SETTING.fullmatch(instruction)
    if setting is None or setting["name"].lower() not in ("first", "end", "clip") or setting["value"] in line.typed:
        return instruction
    _, equals, typed_name = line.typed.partition("=")
    if not equals:
        return instruction
    return f"{setting['name']} = {typed_name.strip(_AROUND_A_FILE_NAME)}"


def instruction_kind(instruction: str) -> str:
    """Returns the keyword or the setting of an instruction, such as 'seed', or 'before' or 'after' for a correction."""
    keyword = instruction.lower().removesuffix(".")
    setting = _SETTING.fullmatch(instruction) or _SETTING_WITHOUT_EQUALS.fullmatch(instruction)
    if keyword in ("approve", "accept", "release"):
        return keyword
    if setting:
        return setting["name"].lower()
    return "before" if keyword.startswith(_BEFORE) else "after"


def _apply(direction: Direction, instruction: str) -> None:
    kind = instruction_kind(instruction)
    value = instruction[len(kind) :].strip()
    match kind:
        case "approve":
            direction.approved = True
        case "accept":
            direction.accepted = True
        case "release":
            direction.release()
        case "before":
            direction.before.append(_checked_correction(value.removeprefix(":").strip()))
        case "after":
            direction.after.append(_checked_correction(instruction))
        case _:
            _apply_setting(direction, kind, value.removeprefix("=").strip())


class _NotKnownYet(Exception):
    """A correction was read as far as the name of an entity."""


class _UnplannedState(State):
    """Stands in for a shot's state, so that a correction's form can be checked before any model is loaded."""

    def entity(self, key: str) -> Entity:
        raise _NotKnownYet


def _checked_correction(instruction: str) -> str:
    if not plain_lines(instruction):
        raise InputError(f"This is not a direction. {HELP}")
    try:
        with suppress(_NotKnownYet):
            correct(_UnplannedState(), instruction)
    except InputError as error:
        raise InputError(f"This is not a direction. {HELP}") from error
    return instruction


def _apply_setting(direction: Direction, name: str, value: str) -> None:
    match name:
        case "seed":
            direction.seed = _whole_number(value, range(MAX_SEED + 1), "A seed is a whole number from 0 up.")
        case "prompt":
            direction.prompt = check_action(spelt_out_in_action(value))
        case "length":
            direction.seconds = _seconds(value)
        case "renderer":
            direction.renderer = "" if value.lower() == DEFAULT_RENDERER else renderer_name(value)
        case "was":
            direction.was = value.lower()
        case "first":
            direction.first = _file_name(value)
        case "end" if value.lower() == "none":
            direction.end = ""
            direction.end_frame = False
        case "end":
            direction.end = _file_name(value)
            direction.end_frame = True if direction.end else None
        case "takes":
            limits = f"A shot can have 1 to {MAX_TAKES} takes filmed at a time."
            direction.take_count = _whole_number(value, range(1, MAX_TAKES + 1), limits)
        case "take" if value.lower() == "best":
            direction.take = None
            direction.clip = ""
            direction.accepted = False
        case "take":
            direction.take = _whole_number(value, range(1, MAX_SEED), "A take is a number from 1 up, or 'best'.")
            direction.clip = ""
        case "clip":
            direction.clip = _file_name(value)
            if not direction.clip:
                raise InputError("Name the video file, as in '3: clip = mine.mp4'.")
            direction.take = None
            direction.approved = False


def renderer_name(text: str) -> str:
    """Returns a renderer's name as it is compared, in lower case. It raises InputError if the text cannot be one."""
    name = " ".join(text.strip().strip("'\"").lower().split())
    if len(name) > _MAX_RENDERER_NAME or not _RENDERER_NAME.fullmatch(name) or name == DEFAULT_RENDERER:
        raise InputError(
            f"A renderer's name has up to {_MAX_RENDERER_NAME} letters and digits, as in 'slow' or 'orbit-2', "
            f"and is not '{DEFAULT_RENDERER}'."
        )
    return name


def _whole_number(value: str, allowed: range, refusal: str) -> int:
    if not re.fullmatch("[0-9]{1,20}", value) or int(value) not in allowed:
        raise InputError(refusal)
    return int(value)


def _seconds(value: str) -> float:
    match = _SECONDS.fullmatch(value)
    if match is None or not 0 < float(match["number"]) <= MAX_SHOT_SECONDS:
        raise InputError(f"A length is in seconds, up to {MAX_SHOT_SECONDS}, as in '3: length = 4s'.")
    return float(match["number"])


def _file_name(value: str) -> str:
    return value.strip("'\"")


def named_files(directions: Sequence[Direction]) -> list[str]:
    """Returns the name of every picture and video file that the directions use, in order."""
    names = []
    for direction in directions:
        names += [name for name in (direction.first, direction.end, direction.clip) if name]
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


def redo_direction(request: str, seeds: Sequence[int], used_seeds: Sequence[Collection[int | None]] = ()) -> str:
    """Returns the direction for a request of the form 'N', 'N=SEED' or 'N=PROMPT'.

    `seeds` has each shot's seed, and `used_seeds` those of its takes, which a new seed must differ from.
    """
    number, _, value = request.partition("=")
    number = number.strip()
    if not re.fullmatch("[0-9]{1,9}", number) or not 1 <= int(number) <= len(seeds):
        raise InputError(f"--redo takes N, N=SEED or N=PROMPT, with N from 1 to {len(seeds)}.")
    value = " ".join(value.split())
    if not value:
        index = int(number) - 1
        new_seed = seeds[index]
        while new_seed == seeds[index] or (used_seeds and new_seed in used_seeds[index]):
            new_seed = (new_seed + _REDO_SEED_STEP) % (MAX_SEED + 1)
        return f"{number}: seed = {new_seed}"
    # Anything like a number is taken for a seed, so that a bad one is reported and not filmed as a prompt.
    if re.fullmatch(r"[-+.\d]+", value):
        return f"{number}: seed = {value}"
    return f"{number}: prompt = {value}"
