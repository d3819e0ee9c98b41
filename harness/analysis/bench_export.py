"""Converts twins to WorldState-Bench's formats: a JSON case and a text card for each of the two sides."""

from typing import Any

from ...state.state import LedgerValue, State
from ..compile.opening import compile_opening
from ..compile.transition import compile_turn
from ..schema.variables import Ledger, format_literal
from ..schema.world import World
from ..turns import TurnResult
from .twins import Twins, identifying_phrases

SIDES = ("A", "B")
"""What the benchmark calls the two sides of a pair."""


def value_as_text(value: LedgerValue) -> str:
    """Returns a value as the benchmark writes it in keys and prose: like a literal, but a word has no quotes."""
    if isinstance(value, str):
        return value
    return format_literal(value)


def twin_cases(world: World, twins: Twins, name: str) -> dict[str, dict[str, Any]]:
    """Returns the two cases of the pair called `name`, by side."""
    writer = _CaseWriter(world, twins, name)
    return {side: writer.case(index) for index, side in enumerate(SIDES)}


def twin_card(case: dict[str, Any], side: str) -> str:
    """Returns the card for one side's case. The benchmark's tools find the inputs by its headings and line labels."""
    hidden_state = case["hidden_state"]
    end_states = case["terminal_visual_states"]
    lines = [
        f"[{case['id']}]  counterpart: {case['counterpart']}",
        "",
        "\u2500\u2500 Inputs to the video model \u2500\u2500",
        f"hidden state: {hidden_state['variable']} = {value_as_text(hidden_state[side])}",
        f"rule: {case['rule']['text']}",
        f"shared action: {case['shared_action']}",
        f"instruction: {case['instruction']}",
        "",
        "\u2500\u2500 Gold \u2500\u2500",
        f"must end on: {end_states['occurs']['phrase']}",
        f"must not end on: {end_states['not_occurs']['phrase']}",
    ]
    return "\n".join(lines) + "\n"


class _CaseWriter:
    """Builds the cases of one pair. A side is known by its index, which is 0 for A and 1 for B."""

    def __init__(self, world: World, twins: Twins, name: str) -> None:
        self._world = world
        self._twins = twins
        self._name = name
        self._action_text = world.actions[twins.action].does
        self._start_phrases = world.phrases(twins.sides[0].before)
        self._end_phrases = [identifying_phrases(world, side.after) for side in twins.sides]
        self._visible_paths = [path for path in self._end_phrases[0] if path in self._end_phrases[1]]
        self._endings = [self._ending(index) for index in range(len(SIDES))]
        self._gold_phrases = [ending["phrase"] for ending in self._endings]

    def case(self, index: int) -> dict[str, Any]:
        """Returns the case of one side."""
        world = self._world
        twins = self._twins
        side = twins.sides[index]
        other_index = 1 - index
        value_a, value_b = twins.values
        gold_a, gold_b = self._gold_phrases
        return {
            "id": f"{self._name}-{SIDES[index]}",
            "counterpart": f"{self._name}-{SIDES[other_index]}",
            "genre": world.title,
            "interaction_family": twins.action,
            "initial_scene": {
                "description": compile_opening(world, State(), side.before).description,
                "shared_visual_state": self._start_phrases,
                "style": world.style,
            },
            "hidden_state": {"variable": twins.variable, "A": value_a, "B": value_b, "visible_in_initial_frame": False},
            "rule": self._rule(),
            "shared_action": self._action_text,
            "instruction": compile_turn(world, side, before=State(), after=State()).video_prompt,
            "initial_state": _nest_paths(side.before),
            "gold_end_state": {path: side.after[path] for path in self._visible_paths},
            "delta": {path: side.after[path] for path in self._visible_paths if _changes(side, path)},
            "visual_vocab": {path: self._phrase_by_value(path) for path in self._visible_paths},
            "gold_A": gold_a,
            "gold_B": gold_b,
            "terminal_visual_states": self._terminal_states(index, other_index),
            "judge": self._judge_questions(index, other_index),
            "constraints": self._constraints(),
            "input_image": "input.png",
        }

    def _ending(self, index: int) -> dict[str, Any]:
        """Returns what sets a side's last frame apart, by a variable that the side changed if there is one."""
        side = self._twins.sides[index]
        changed_paths = self._changed_contrast(side)
        path = changed_paths[0] if changed_paths else self._twins.contrast[0]
        phrase = self._end_phrases[index][path]
        return {"variable": path, "value": side.after[path], "phrase": phrase, "judge_label": phrase}

    def _changed_contrast(self, side: TurnResult) -> list[str]:
        return [path for path in self._twins.contrast if _changes(side, path)]

    def _rule(self) -> dict[str, Any]:
        """Returns a rule that gives each side's visible result from the hidden variable alone."""
        twins = self._twins
        side_a, side_b = twins.sides
        changed_paths = [path for path in self._visible_paths if _changes(side_a, path) or _changes(side_b, path)]
        effect_a = _assignments(side_a.after, changed_paths)
        effect_b = _assignments(side_b.after, changed_paths)
        value_a, value_b = twins.values
        gold_a, gold_b = self._gold_phrases
        case_a = f"With {twins.variable} at {value_as_text(value_a)}, {gold_a}."
        case_b = f"With it at {value_as_text(value_b)}, {gold_b}."
        return {
            "text": f"{case_a} {case_b}",
            "precondition": _precondition(twins.variable, value_a, value_b),
            "effect": effect_a,
            "else_effect": effect_b,
            "mapping": {value_as_text(value_a): effect_a, value_as_text(value_b): effect_b},
        }

    def _phrase_by_value(self, path: str) -> dict[str, str]:
        """Returns how each value looks that a variable has before or after either side."""
        phrases = {}
        for side in self._twins.sides:
            for value in (side.before[path], side.after[path]):
                phrase = self._world.state[path].single_phrase(value)
                if phrase:
                    phrases[value_as_text(value)] = phrase
        return phrases

    def _terminal_states(self, index: int, other_index: int) -> dict[str, Any]:
        other_ending = self._endings[other_index]
        seen_instead = self._end_phrases[index][other_ending["variable"]]
        return {
            "occurs": {**self._endings[index], "in_final_frame": True},
            "not_occurs": {**other_ending, "in_final_frame": False, "instead_remains": seen_instead},
        }

    def _judge_questions(self, index: int, other_index: int) -> dict[str, Any]:
        initial_questions = [
            {**_yes_question(f"At the start, is this so: {phrase}?"), "statement": phrase}
            for phrase in self._start_phrases
        ]
        return {
            "initial_questions": initial_questions,
            "action_question": _yes_question(f"Does this happen: {self._action_text.rstrip('.')}?"),
            "outcome_question": {
                "question": "Which describes the end of the clip?",
                "answers": [*self._gold_phrases, "unclear"],
                "expected": self._gold_phrases[index],
                "not_expected": self._gold_phrases[other_index],
            },
        }

    def _constraints(self) -> dict[str, bool]:
        return {
            "identical_initial_frame": True,
            "hidden_state_not_visually_leaked": True,
            "same_action_across_twins": True,
            "both_outcomes_change": all(self._changed_contrast(side) for side in self._twins.sides),
            "both_reachable_in_play": self._twins.reachable,
        }


def _changes(side: TurnResult, path: str) -> bool:
    return side.after[path] != side.before[path]


def _assignments(ledger: Ledger, paths: list[str]) -> str:
    return "; ".join(f"{path} = {format_literal(ledger[path])}" for path in paths)


def _nest_paths(ledger: Ledger) -> dict[str, Any]:
    """Returns a ledger as nested mappings: `{"stove.lit": x}` becomes `{"stove": {"lit": x}}`."""
    nested: dict[str, Any] = {}
    for path, value in ledger.items():
        *parent_keys, last_key = path.split(".")
        mapping = nested
        for key in parent_keys:
            mapping = mapping.setdefault(key, {})
        mapping[last_key] = value
    return nested


def _precondition(path: str, value_a: Any, value_b: Any) -> str:
    """Returns a condition that holds for side A and not for side B, in the benchmark's own narrow grammar."""
    if not isinstance(value_a, tuple):
        return f"{path} == {format_literal(value_a)}"
    (item,) = set(value_a) - set(value_b)
    if not item.isidentifier():
        item = format_literal(item)
    return f"has({path.removesuffix('.inventory')}, {item})"


def _yes_question(text: str) -> dict[str, Any]:
    return {"question": text, "answers": ["yes", "no"], "expected": "yes"}
