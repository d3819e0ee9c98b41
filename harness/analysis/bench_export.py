"""Writes twins as WorldState-Bench's cases and cards."""

from typing import Any

from ...state.state import LedgerValue, State
from ..compile.transition import compile_turn, opening
from ..schema.variables import Ledger, spell
from ..schema.world import World
from ..turns import TurnResult
from .twins import Twins, end_looks

SIDES = ("A", "B")


def _nested(ledger: Ledger) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for path, value in ledger.items():
        *stem, leaf = path.split(".")
        branch = nested
        for part in stem:
            branch = branch.setdefault(part, {})
        branch[leaf] = value
    return nested


def word(value: LedgerValue) -> str:
    return value if isinstance(value, str) else spell(value)


def _precondition(path: str, first: Any, second: Any) -> str:
    """In the benchmark's own narrow grammar."""
    if isinstance(first, tuple):
        (item,) = set(first) - set(second)
        return f"has({path.removesuffix('.inventory')}, {item if item.isidentifier() else spell(item)})"
    return f"{path} == {spell(first)}"


def _question(text: str) -> dict[str, Any]:
    return {"question": text, "answers": ["yes", "no"], "expected": "yes"}


def _ending(world: World, twins: Twins, side: TurnResult) -> dict[str, Any]:
    """What sets this side's last frame apart, by a variable that it changed if there is one."""
    path = next((p for p in twins.contrast if side.after[p] != side.before[p]), twins.contrast[0])
    phrase = end_looks(world, side.after)[path]
    return {"variable": path, "value": side.after[path], "phrase": phrase, "judge_label": phrase}


def twin_cases(world: World, twins: Twins, name: str) -> dict[str, dict[str, Any]]:
    """The two cases, by side."""
    first, second = twins.sides
    hidden, action = twins.variable, world.actions[first.action].does
    seen = [path for path in end_looks(world, first.after) if path in end_looks(world, second.after)]
    moved = [p for p in seen if any(side.after[p] != side.before[p] for side in twins.sides)]
    effects = ["; ".join(f"{p} = {spell(side.after[p])}" for p in moved) for side in twins.sides]
    values = [side.before[hidden] for side in twins.sides]
    endings = [_ending(world, twins, side) for side in twins.sides]
    golds = [ending["phrase"] for ending in endings]
    ledgers = [ledger for side in twins.sides for ledger in (side.before, side.after)]
    vocabulary = {
        path: {word(ledger[path]): look for ledger in ledgers if (look := world.state[path].one_look(ledger[path]))}
        for path in seen
    }
    at_first = [phrase for looks in world.looks(first.before).values() for phrase in looks]
    cases = {}
    for index, side in enumerate(twins.sides):
        occurs, rival = endings[index], endings[1 - index]
        prompt = compile_turn(world, side, State(), State()).video_prompt
        cases[SIDES[index]] = {
            "id": f"{name}-{SIDES[index]}",
            "counterpart": f"{name}-{SIDES[1 - index]}",
            "genre": world.title,
            "interaction_family": first.action,
            "initial_scene": {
                "description": opening(world, State(), side.before).description,
                "shared_visual_state": at_first,
                "style": world.style,
            },
            "hidden_state": {"variable": hidden, "A": values[0], "B": values[1], "visible_in_initial_frame": False},
            "rule": {
                "text": f"With {hidden} at {word(values[0])}, {golds[0]}. With it at {word(values[1])}, {golds[1]}.",
                "precondition": _precondition(hidden, *values),
                "effect": effects[0],
                "else_effect": effects[1],
                "mapping": dict(zip(map(word, values), effects, strict=True)),
            },
            "shared_action": action,
            "instruction": prompt,
            "initial_state": _nested(side.before),
            "gold_end_state": {p: side.after[p] for p in seen},
            "delta": {p: side.after[p] for p in seen if side.after[p] != side.before[p]},
            "visual_vocab": vocabulary,
            "gold_A": golds[0],
            "gold_B": golds[1],
            "terminal_visual_states": {
                "occurs": {**occurs, "in_final_frame": True},
                "not_occurs": {
                    **rival,
                    "in_final_frame": False,
                    "instead_remains": end_looks(world, side.after)[rival["variable"]],
                },
            },
            "judge": {
                "initial_questions": [
                    {**_question(f"At the start, is this so: {p}?"), "statement": p} for p in at_first
                ],
                "action_question": _question(f"Does this happen: {action.rstrip('.')}?"),
                "outcome_question": {
                    "question": "Which describes the end of the clip?",
                    "answers": [*golds, "unclear"],
                    "expected": occurs["phrase"],
                    "not_expected": rival["phrase"],
                },
            },
            "constraints": {
                "identical_initial_frame": True,
                "hidden_state_not_visually_leaked": True,
                "same_action_across_twins": True,
                "both_outcomes_change": all(
                    any(s.after[p] != s.before[p] for p in twins.contrast) for s in twins.sides
                ),
                "both_reachable_in_play": twins.reachable,
            },
            "input_image": "input.png",
        }
    return cases


def twin_card(case: dict[str, Any]) -> str:
    """The headings and line labels are those by which the benchmark's tools find the model's inputs."""
    hidden, states = case["hidden_state"], case["terminal_visual_states"]
    return "\n".join(
        [
            f"[{case['id']}]  counterpart: {case['counterpart']}",
            "",
            "\u2500\u2500 Inputs to the video model \u2500\u2500",
            f"hidden state: {hidden['variable']} = {word(hidden[case['id'][-1]])}",
            f"rule: {case['rule']['text']}",
            f"shared action: {case['shared_action']}",
            f"instruction: {case['instruction']}",
            "",
            "\u2500\u2500 Gold \u2500\u2500",
            f"must end on: {states['occurs']['phrase']}",
            f"must not end on: {states['not_occurs']['phrase']}",
            "",
        ]
    )
