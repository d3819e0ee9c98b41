"""Reads a story's script, which is either plain text with one shot to a line, or ST-Bench's JSON."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...agent.parse import MAX_PROMPT_LENGTH
from ...errors import InputError
from ...media.files import parse_json, read_text
from ...state.values import Foreign, explain_validation_error
from .shots import OptionalText, Prompt, Script, ScriptShot

MAX_SCRIPT_BYTES = 1 << 20
MAX_SHOTS = 500

EXAMPLE = Path(__file__).parents[2] / "worlds" / "the_key.txt"

_JSON_START = re.compile(r'\s*\{\s*"')
_LIST_MARKER = re.compile(r"(?:shot \d+ ?[-.):\u2013\u2014]|\d+[.):]|[-*\u2022])\s+", re.IGNORECASE)
"""A number or a bullet before a shot: "Shot 2 - ", "2. " or "* "."""
_SCENE_BREAK = re.compile(r"([-*=_] ?){3,}|[\u2013\u2014]+|scene \d+[.:]?|(?-i:(INT|EXT)\b[^a-z]*)", re.IGNORECASE)
"""A line that is only a divider or a scene heading."""
_LEADING_CUT = re.compile(
    r"\**(?:"  # Markdown's bold.
    r"[\[(]cut[\])]:?"  # [Cut]
    r"|(?:(?:hard|smash|jump|match) )?"
    r"(?:cut(?: to)? ?[:\uff1a]|cut to\b|cut\.?$|(?-i:CUT\b))"  # "Cut:", "Cut to" or "CUT", but not "Cut flowers".
    r"|scene \d+:"
    r")[ *.\-\u2013\u2014]*",
    re.IGNORECASE,
)
_TRAILING_CUT = re.compile(r"(?<=[.!?]) (?:CUT\.?|\[(?i:cut)\])$")
"""A cut after a shot's last sentence. It applies to the next shot."""
_HEADER = re.compile(r"(?P<name>title|style)\s*:\s*(?P<value>.*)", re.IGNORECASE)


class _JsonScene(Foreign):
    video_prompts: tuple[Prompt, ...]
    first_frame_prompt: tuple[OptionalText, ...] = ()
    cut: tuple[bool, ...] = ()


class _JsonStory(Foreign):
    story_name: str = ""
    scenes: tuple[_JsonScene, ...]


def load_script(path: Path) -> Script:
    """Returns the script in a file."""
    text = read_text(path, "script", MAX_SCRIPT_BYTES)
    return read_script(text, origin=str(path), is_json=path.suffix.lower() == ".json")


def read_script(text: str, origin: str = "The script", is_json: bool = False) -> Script:
    """Returns the script in a text, which is read as JSON if it looks like it. `origin` names it in error messages."""
    if len(text) > MAX_SCRIPT_BYTES:
        raise InputError(f"{origin}: the limit is {MAX_SCRIPT_BYTES:,} characters.")
    text = text.lstrip("\ufeff")
    if "\0" in text:
        raise InputError(f"{origin}: this is not plain text. Save it as UTF-8.")
    try:
        if is_json or _JSON_START.match(text):
            script = _read_json_script(parse_json(text, origin, "script"), origin)
        else:
            script = _read_plain_script(text, origin)
    except ValidationError as error:
        raise InputError(f"{origin}: {explain_validation_error(error)}") from error
    if not 0 < len(script.shots) <= MAX_SHOTS:
        raise InputError(f"{origin}: there are {len(script.shots)} shots. Write 1 to {MAX_SHOTS}, one to a line.")
    return script


def _read_json_script(data: Any, origin: str) -> Script:
    story = _JsonStory.model_validate(data)
    shots = []
    for number, scene in enumerate(story.scenes, 1):
        shots += _shots_of_scene(scene, f"{origin}, scene {number}")
    return Script(title=story.story_name, shots=tuple(shots))


def _shots_of_scene(scene: _JsonScene, origin: str) -> list[ScriptShot]:
    """Unless the scene lists its cuts, only its first shot is one."""
    count = len(scene.video_prompts)
    cuts = scene.cut or [index == 0 for index in range(count)]
    openings = scene.first_frame_prompt or [""] * count
    for key, values in (("cut", cuts), ("first_frame_prompt", openings)):
        if len(values) != count:
            raise InputError(f"{origin}: there are {count} video_prompts and {len(values)} {key}.")
    return [
        ScriptShot(prompt=prompt, cut=cut, opening=opening)
        for prompt, cut, opening in zip(scene.video_prompts, cuts, openings, strict=True)
    ]


def _read_plain_script(text: str, origin: str) -> Script:
    headers: dict[str, str] = {}
    shots: list[ScriptShot] = []
    next_is_cut = True
    for number, raw_line in enumerate(text.split("\n"), 1):
        line = " ".join(raw_line.split())
        if _SCENE_BREAK.fullmatch(line):
            next_is_cut = True
            continue

        list_marker = _LIST_MARKER.match(line)
        if list_marker:
            line = line[list_marker.end() :]
        header = _HEADER.fullmatch(line)
        if header:
            headers[header["name"].lower()] = header["value"]
            continue

        leading_cut = _LEADING_CUT.match(line)
        if leading_cut:
            next_is_cut = True
            line = line[leading_cut.end() :]
        if not line or line.startswith("#"):
            continue

        if len(line) > MAX_PROMPT_LENGTH:
            raise InputError(f"{origin}, line {number}: a shot may have {MAX_PROMPT_LENGTH:,} characters. Shorten it.")
        shots.append(ScriptShot(prompt=_TRAILING_CUT.sub("", line), cut=next_is_cut))
        next_is_cut = _TRAILING_CUT.search(line) is not None
    return Script(shots=tuple(shots), **headers)
