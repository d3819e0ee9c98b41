"""Reads a WorldState-Bench case as a world with one action, so that its rule runs like any other."""

import re
from pathlib import Path
from typing import Any

from ..schema.document import SourceDocument, WorldError
from ..schema.world import FORMAT

CASE_ACTION = "act"
"""The name of the one action in a world that was made from a case."""

_SET_CALL = r"\b(?:has|give|take)\(\s*"
"""Matches a call on a set, up to its first argument."""
_VARIABLE_PATH = r"[^\W\d][\w.]*"


def is_case(data: Any) -> bool:
    """Returns whether a document's data is a WorldState-Bench case, and not a world."""
    return isinstance(data, dict) and "format" not in data and "rule" in data and "initial_state" in data


def flatten_paths(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Returns nested mappings as one with dotted keys: `{"stove": {"lit": x}}` becomes `{"stove.lit": x}`."""
    values: dict[str, Any] = {}
    for key, value in nested.items():
        path = prefix + key
        if isinstance(value, dict):
            values |= flatten_paths(value, prefix=f"{path}.")
        else:
            values[path] = value
    return values


def case_as_world(document: SourceDocument, folder: Path) -> dict[str, Any]:
    """Returns the data of a world file that plays a case, whose image is in `folder`.

    Only the case's inputs are read. The ending comes from running the rule, never from the gold answers.
    """
    try:
        return _world_data(document.data, folder)
    except (KeyError, TypeError, AttributeError) as error:
        raise WorldError(f"{document.origin}: this is not a complete WorldState-Bench case ({error}).") from error


def _world_data(case: dict[str, Any], folder: Path) -> dict[str, Any]:
    rule = case["rule"]
    effect = rule["effect"]
    else_effect = rule.get("else_effect") or ""
    precondition = rule["precondition"]
    variables = _declare_variables(case, rule_text="; ".join([precondition, effect, else_effect]))
    outcomes = [{"if": precondition, "do": effect}, {"do": else_effect}]

    scene = case.get("initial_scene") or {}
    image = case.get("input_image") or ""
    if not (folder / image).is_file():
        image = ""
    return {
        "format": FORMAT,
        "title": case.get("id", ""),
        "style": scene.get("style", ""),
        "description": scene.get("description", ""),
        "image": image,
        "state": variables,
        "actions": {CASE_ACTION: {"does": case["shared_action"], "outcomes": outcomes}},
    }


def _declare_variables(case: dict[str, Any], rule_text: str) -> dict[str, Any]:
    """Returns the world's `state` section."""
    starting_values = flatten_paths(case["initial_state"])
    # A rule may use an inventory that the case leaves out because it starts empty.
    for owner in re.findall(rf"{_SET_CALL}({_VARIABLE_PATH})", rule_text):
        if owner not in starting_values:
            starting_values.setdefault(f"{owner}.inventory", [])

    looks_by_path = case.get("visual_vocab") or {}
    variables = {}
    for path, start in starting_values.items():
        variables[path] = _declare_variable(path, start, rule_text, looks_by_path.get(path, {}))

    hidden_state = case.get("hidden_state") or {}
    hidden_path = hidden_state.get("variable", "")
    if hidden_path in variables:
        variables[hidden_path]["hidden"] = "true"
    return variables


def _declare_variable(path: str, start: Any, rule_text: str, looks: dict[str, str]) -> dict[str, Any]:
    """Infers a variable's type from its value and from the words that the rule uses, since a case declares none."""
    if isinstance(start, list):
        items = list(dict.fromkeys(start + _items_in_rule(path, rule_text)))
        return {"type": "set", "start": start, "values": items or ["nothing"]}

    words = _words_in_rule(path, rule_text)
    if not words and start in ("true", "false"):
        return {"type": "bool", "start": start, "looks": looks}
    if not words and re.fullmatch(r"-?\d+", start):
        return {"type": "int", "start": start, "looks": looks}
    values = list(dict.fromkeys([start, *words, *looks]))
    return {"type": "enum", "start": start, "values": values, "looks": looks}


def _items_in_rule(path: str, rule_text: str) -> list[str]:
    """Returns the items that the rule tests for in a set, gives to it or takes from it."""
    owner = re.escape(path.removesuffix(".inventory"))
    return re.findall(rf"{_SET_CALL}{owner}(?:\.inventory)?\s*,\s*'?([^')]+?)'?\s*\)", rule_text)


def _words_in_rule(path: str, rule_text: str) -> list[str]:
    """Returns the quoted words that the rule compares a variable with, or assigns to it."""
    return re.findall(rf"(?<![\w.]){re.escape(path)}\s*[=!]?=\s*'([^']*)'", rule_text)
