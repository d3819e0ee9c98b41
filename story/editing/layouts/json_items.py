"""Edits a script in which each shot is a text or an object in a JSON list."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ...script.formats.json_lists import looks_like_json, shot_slots
from ...script.notation.labels import column_role

_FENCED = re.compile(r"^ *```[^\n]*\n(?P<code>.*?)\n *```", re.DOTALL | re.MULTILINE)


def find_json(text: str) -> slice | None:
    """Returns the part of a text that is JSON: all of it, or else the only code block that is."""
    if looks_like_json(text):
        return slice(0, len(text.rstrip()))
    blocks = [block for block in _FENCED.finditer(text) if looks_like_json(block["code"])]
    if len(blocks) != 1:
        return None
    return slice(*blocks[0].span("code"))


class JsonLayout:
    """JSON, alone or in a code block. Every key is kept, known or not, and the JSON is indented afresh."""

    def __init__(self, text: str, part: slice) -> None:
        self._text = text
        self._part = part
        _, slots = self._parsed()
        self.items = [holder[position] for holder, position in slots]
        """The JSON of each shot."""

    def source(self, index: int) -> str:
        """Returns the text that says what happens, or the whole object if it has no such text."""
        item = self.items[index]
        if isinstance(item, str):
            return item
        key = _action_key(item)
        return item[key] if key else json.dumps(item, ensure_ascii=False)

    def rewritten(self, index: int, source: str) -> Iterator[str]:
        """Yields the text with another action for this shot."""
        data, slots = self._parsed()
        holder, position = slots[index]
        key = _action_key(holder[position])
        if key:
            holder[position][key] = source.strip()
        elif isinstance(holder[position], str):
            holder[position] = source.strip()
        else:
            try:
                holder[position] = json.loads(source)
            except ValueError:
                return
        yield self._written(data)

    def inserted(self, index: int, action: str) -> Iterator[str]:
        """Yields texts with a new shot, which if possible is a text or an object as its neighbour is."""
        neighbour = max(index - 1, 0)
        key = _action_key(self.items[neighbour])
        for item in ({key: action} if key else action, {"action": action}):
            data, slots = self._parsed()
            holder, position = slots[neighbour]
            holder.insert(position + 1 if index > 0 else position, item)
            yield self._written(data)

    def removed(self, index: int) -> Iterator[str]:
        """Yields the text without this shot."""
        data, slots = self._parsed()
        holder, position = slots[index]
        del holder[position]
        yield self._written(data)

    def moved(self, index: int, to: int) -> Iterator[str]:
        """Yields texts with the shot after the one that is to precede it, or before the one that is to follow it."""
        for neighbour, offset in ((to - 1, 1), (to, 0)):
            data, slots = self._parsed()
            holder, position = slots[index]
            item = holder.pop(position)
            others = shot_slots(data)
            if 0 <= neighbour < len(others):
                holder, position = others[neighbour]
                holder.insert(position + offset, item)
                yield self._written(data)

    def _parsed(self) -> tuple[Any, list[tuple[list[Any], int]]]:
        data = json.loads(self._text[self._part])
        return data, shot_slots(data)

    def _written(self, data: Any) -> str:
        code = json.dumps(data, indent=2, ensure_ascii=False)
        return self._text[: self._part.start] + code + self._text[self._part.stop :]


def _action_key(item: Any) -> str:
    if not isinstance(item, dict):
        return ""
    return next((key for key, value in item.items() if column_role(key) == "action" and isinstance(value, str)), "")
