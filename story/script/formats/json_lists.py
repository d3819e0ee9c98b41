"""Reads JSON that lists shots as strings or objects, alone or inside scenes."""

import re
from typing import Any

from ....state.typed_text import single_spaced
from ..notation.dialogue import read_dialogue
from ..notation.labels import column_role
from ..notation.words import is_word
from ..parts import MAX_PART_LENGTH, Field, Line, Part, Remarks, Row, excerpt
from ..shots import SpokenLine
from .tables import column_roles

MAX_DEPTH = 12

_START = re.compile(r'\s*(?:\{\s*"|\[\s*(?:\{|\[\s*"|\]\s*$|"(?:[^"\\\n]|\\.)*"\s*[,\]"]))')


def looks_like_json(text: str) -> bool:
    """Returns whether a text starts as JSON does, and not as '[Shot 1]' does."""
    return _START.match(text) is not None


def read_json_list(data: Any, remarks: Remarks) -> list[Part]:
    """Returns the parts of parsed JSON."""
    _check_limits(data, remarks, 0)
    if isinstance(data, list):
        return _read_items(data, remarks)
    if not isinstance(data, dict) or not _list_key(data):
        raise remarks.error(None, 'this JSON has no list of shots. Write a list, or put one under "shots".')
    return _read_story(data, remarks)


def shot_slots(data: Any) -> list[tuple[list[Any], int]]:
    """Returns the list that holds each shot of parsed JSON, and the shot's index in that list."""
    if isinstance(data, dict):
        return shot_slots(data[_list_key(data)])
    slots = []
    for index, item in enumerate(data):
        if isinstance(item, dict) and _list_key(item):
            slots += shot_slots(item)
        else:
            slots.append((data, index))
    return slots


def _check_limits(value: Any, remarks: Remarks, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise remarks.error(None, f"this JSON is nested more than {MAX_DEPTH} deep. Flatten it.")
    if isinstance(value, str) and len(value) > MAX_PART_LENGTH:
        raise remarks.error(None, f"{excerpt(value)} has over {MAX_PART_LENGTH:,} characters. Shorten it.")
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            _check_limits(item, remarks, depth + 1)


def _list_key(data: dict[str, Any]) -> str:
    """Returns the key that holds the shots or scenes, directly or further in."""
    for key, value in data.items():
        if isinstance(value, list) and column_role(key) == "list":
            return key
    for key, value in data.items():
        if isinstance(value, dict) and _list_key(value):
            return key
    return ""


def _read_story(data: dict[str, Any], remarks: Remarks) -> list[Part]:
    list_key = _list_key(data)
    parts: list[Part] = []
    for key, value in data.items():
        role = column_role(key)
        if key == list_key or not _text(value):
            continue
        if role == "cast" and not isinstance(value, str):
            parts += _read_cast(value)
        elif role in ("title", "style", "cast", "total", "seconds") or is_word(key, "music"):
            parts.append(Field(None, role, key, _text(value)))
        else:
            remarks.leave_out(None, f"{key}: {_text(value)}", "not a shot")
    return parts + _read_list(data[list_key], remarks)


def _read_list(value: Any, remarks: Remarks) -> list[Part]:
    if isinstance(value, dict):
        return _read_story(value, remarks)
    return _read_items(value, remarks)


def _read_cast(cast: Any) -> list[Part]:
    if isinstance(cast, dict):
        return [Field(None, "member", name, _text(look)) for name, look in cast.items()]
    members: list[Part] = []
    for member in cast if isinstance(cast, list) else [cast]:
        if isinstance(member, dict):
            names = [value for key, value in member.items() if column_role(key) == "speaker"]
            name = _text(names[:1])
            look = [value for key, value in member.items() if _text(value) != name and column_role(key) != "number"]
            members.append(Field(None, "member", name, _text(look)))
        else:
            members.append(Field(None, "cast", "", _text(member)))
    return members


def _read_items(items: list[Any], remarks: Remarks) -> list[Part]:
    parts: list[Part] = []
    for number, item in enumerate(items, 1):
        if isinstance(item, str) and item.strip():
            parts.append(Line(None, single_spaced(item), "-"))
        elif isinstance(item, dict) and _list_key(item):
            parts += _read_scene(item, number, remarks)
        elif isinstance(item, dict):
            parts.append(_read_shot(item, number, remarks))
        else:
            raise remarks.error(None, f"item {number} of the list is not a shot. Write each as a text or an object.")
    return parts


def _read_scene(scene: dict[str, Any], number: int, remarks: Remarks) -> list[Part]:
    list_key = _list_key(scene)
    fields = [Field(None, "new_scene", "", str(number))]
    for key, value in scene.items():
        role = column_role(key)
        if role in ("scene", "place", "time", "flashback"):
            fields.append(Field(None, role, key, _text(value)))
        elif key != list_key and role != "number" and _text(value):
            remarks.leave_out(None, f"{key}: {_text(value)}", "about a whole scene")
    return [Row(None, tuple(fields)), *_read_list(scene[list_key], remarks)]


def _read_shot(shot: dict[str, Any], number: int, remarks: Remarks) -> Row:
    texts = [_text(value) for value in shot.values()]
    roles = column_roles(list(shot), [texts])
    if not {"action", "dialogue", "voice_over"} & set(roles):
        raise remarks.error(None, f'item {number} of the list does not say what happens. Give it a "prompt".')
    fields = []
    dialogue: list[SpokenLine] = []
    for (key, value), role, text in zip(shot.items(), roles, texts, strict=True):
        if role in ("dialogue", "voice_over") and isinstance(value, list | dict):
            dialogue += _read_dialogue(value, "(V.O.)" if role == "voice_over" else "")
        else:
            fields.append(Field(None, role, key, text))
    return Row(None, tuple(fields), tuple(dialogue))


def _read_dialogue(value: Any, cue: str) -> list[SpokenLine]:
    if isinstance(value, list):
        return [line for item in value for line in _read_dialogue(item, cue)]
    if not isinstance(value, dict):
        return read_dialogue(_text(value), cue) if _text(value) else []
    words = []
    for key, item in value.items():
        role = column_role(key)
        if role == "speaker":
            cue = f"{_text(item)} {cue}"
        elif role in ("dialogue", "caption", "action"):
            words.append(item)
        elif isinstance(item, bool):
            cue += f" ({key})" if item else ""
        elif role:
            cue += f" ({_text(item)})"
    if words:
        return _read_dialogue(words, cue)
    # The keys are the speakers.
    return [line for name, item in value.items() for line in _read_dialogue(item, name) if not column_role(name)]


def _text(value: Any) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return ", ".join(filter(None, map(_text, value)))
    if value is None:
        return ""
    return single_spaced(str(value))
