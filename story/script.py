"""Shot lists: ST-Bench's JSON, or plain text with one shot to a line."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints, ValidationError

from ..agent.parse import MAX_PROMPT
from ..errors import InputError
from ..media.files import parse_json, read_text
from ..state.values import Foreign, Value, explain

MAX_BYTES = 1 << 20
MAX_SHOTS = 500

EXAMPLE = Path(__file__).parents[1] / "worlds" / "the_key.txt"

Prompt = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PROMPT)]
_Optional = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_PROMPT)]

_NUMBER = re.compile(r"(?:shot \d+ ?[-.):\u2013\u2014]|\d+[.):]|[-*\u2022])\s+", re.IGNORECASE)
_SCENE = re.compile(r"([-*=_] ?){3,}|[\u2013\u2014]+|scene \d+[.:]?|(?-i:(INT|EXT)\b[^a-z]*)", re.IGNORECASE)
"""A line that is only a divider or a scene heading."""
_CUT = re.compile(
    r"\**(?:[\[(]cut[\])]:?|(?:(?:hard|smash|jump|match) )?"
    r"(?:cut(?: to)? ?[:\uff1a]|cut to\b|cut\.?$|(?-i:CUT\b))|scene \d+:)"
    r"[ *.\-\u2013\u2014]*",
    re.IGNORECASE,
)
_CUT_AFTER = re.compile(r"(?<=[.!?]) (?:CUT\.?|\[(?i:cut)\])$")
_HEADING = re.compile(r"(title|style)\s*:\s*(.*)", re.IGNORECASE)


class ScriptShot(Value):
    prompt: Prompt
    cut: bool = False
    opening: _Optional = ""
    """Describes the first frame of a cut."""


class Script(Value):
    title: _Optional = ""
    style: Annotated[str, Field(max_length=400)] = ""
    shots: tuple[ScriptShot, ...]


class _Scene(Foreign):
    video_prompts: tuple[Prompt, ...]
    first_frame_prompt: tuple[_Optional, ...] = ()
    cut: tuple[bool, ...] = ()


class _Published(Foreign):
    story_name: str = ""
    scenes: tuple[_Scene, ...]


def load_script(path: Path) -> Script:
    return read_script(read_text(path, "script", MAX_BYTES), str(path), path.suffix.lower() == ".json")


def read_script(text: str, origin: str = "The script", is_json: bool = False) -> Script:
    if len(text) > MAX_BYTES:
        raise InputError(f"{origin}: the limit is {MAX_BYTES:,} characters.")
    text = text.lstrip("\ufeff")
    if "\0" in text:
        raise InputError(f"{origin}: this is not plain text. Save it as UTF-8.")
    try:
        published = is_json or re.match(r'\s*\{\s*"', text)
        script = _published(parse_json(text, origin, "script"), origin) if published else _plain(text, origin)
    except ValidationError as error:
        raise InputError(f"{origin}: {explain(error)}") from error
    if not 0 < len(script.shots) <= MAX_SHOTS:
        raise InputError(f"{origin}: there are {len(script.shots)} shots. Write 1 to {MAX_SHOTS}, one to a line.")
    return script


def _published(data: Any, origin: str) -> Script:
    story, shots = _Published.model_validate(data), []
    for number, scene in enumerate(story.scenes, 1):
        count = len(scene.video_prompts)
        cuts, openings = scene.cut or [index == 0 for index in range(count)], scene.first_frame_prompt or [""] * count
        for name, given in (("cut", cuts), ("first_frame_prompt", openings)):
            if len(given) != count:
                raise InputError(f"{origin}, scene {number}: there are {count} video_prompts and {len(given)} {name}.")
        shots += [
            ScriptShot(prompt=p, cut=c, opening=o) for p, c, o in zip(scene.video_prompts, cuts, openings, strict=True)
        ]
    return Script(title=story.story_name, shots=tuple(shots))


def _plain(text: str, origin: str) -> Script:
    headings: dict[str, str] = {}
    shots: list[ScriptShot] = []
    cut = True
    for number, line in enumerate(text.split("\n"), 1):
        line = " ".join(line.split())
        if _SCENE.fullmatch(line):
            cut = True
            continue
        line = line[listed.end() :] if (listed := _NUMBER.match(line)) else line
        if heading := _HEADING.fullmatch(line):
            headings[heading[1].lower()] = heading[2]
            continue
        if mark := _CUT.match(line):
            cut, line = True, line[mark.end() :]
        if line and not line.startswith("#"):
            if len(line) > MAX_PROMPT:
                raise InputError(f"{origin}, line {number}: a shot may have {MAX_PROMPT:,} characters. Shorten it.")
            shots.append(ScriptShot(prompt=_CUT_AFTER.sub("", line), cut=cut))
            cut = bool(_CUT_AFTER.search(line))
    return Script(shots=tuple(shots), **headings)
