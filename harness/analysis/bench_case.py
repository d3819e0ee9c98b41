"""Reads a WorldState-Bench case as a world with one action, so that its rule program runs like any other."""

import re
from pathlib import Path
from typing import Any

from ..schema.document import SourceDocument, WorldError
from ..schema.world import FORMAT

ACTION = "act"

_PATH = r"[^\W\d][\w.]*"


def is_case(data: Any) -> bool:
    return isinstance(data, dict) and "format" not in data and {"rule", "initial_state"} <= data.keys()


def flat(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    paths: dict[str, Any] = {}
    for key, value in nested.items():
        paths |= flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return paths


def _variable(path: str, start: Any, program: str, looks: dict[str, str]) -> dict[str, Any]:
    """A case declares no types, so they come from its values and the words that its rule uses."""
    if isinstance(start, list):
        owner = re.escape(path.removesuffix(".inventory"))
        items = re.findall(rf"\b(?:has|give|take)\(\s*{owner}(?:\.inventory)?\s*,\s*'?([^')]+?)'?\s*\)", program)
        return {"type": "set", "start": start, "values": list(dict.fromkeys(start + items)) or ["nothing"]}
    words = re.findall(rf"(?<![\w.]){re.escape(path)}\s*[=!]?=\s*'([^']*)'", program)
    if not words and start in ("true", "false"):
        return {"type": "bool", "start": start, "looks": looks}
    if not words and re.fullmatch(r"-?\d+", start):
        return {"type": "int", "start": start, "looks": looks}
    return {"type": "enum", "start": start, "values": list(dict.fromkeys([start, *words, *looks])), "looks": looks}


def case_as_world(document: SourceDocument, folder: Path) -> dict[str, Any]:
    """Only the inputs are read. The ending comes from running the rule, never from the gold answers."""
    case = document.data
    try:
        rule, vocabulary, scene = case["rule"], case.get("visual_vocab") or {}, case.get("initial_scene") or {}
        effects = [rule["effect"], rule.get("else_effect") or ""]
        program = "; ".join([rule["precondition"], *effects])
        starts = flat(case["initial_state"])
        for owner in re.findall(rf"\b(?:has|give|take)\(\s*({_PATH})", program):
            if owner not in starts:
                starts.setdefault(f"{owner}.inventory", [])
        state = {path: _variable(path, start, program, vocabulary.get(path, {})) for path, start in starts.items()}
        state.get((case.get("hidden_state") or {}).get("variable", ""), {})["hidden"] = "true"
        outcomes = [{"if": rule["precondition"], "do": effects[0]}, {"do": effects[1]}]
        image = case.get("input_image") or ""
        return {
            "format": FORMAT,
            "title": case.get("id", ""),
            "style": scene.get("style", ""),
            "description": scene.get("description", ""),
            "image": image if (folder / image).is_file() else "",
            "state": state,
            "actions": {ACTION: {"does": case["shared_action"], "outcomes": outcomes}},
        }
    except (KeyError, TypeError, AttributeError) as error:
        raise WorldError(f"{document.origin}: this is not a complete WorldState-Bench case ({error}).") from error
