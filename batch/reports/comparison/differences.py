"""Finds the ways in which runs differ, apart from their seeds."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...benchmarks.registry import find_benchmark
from ..results import Results

Facts = dict[str, Any]
"""Some of what is known about a run, by the name that a message gives it."""


def judging_facts(results: Results) -> Facts:
    """Returns how a run was judged and measured. Scores that differ in this are not on one scale."""
    setup = results.setup
    facts = setup.model_dump(exclude={"format", "benchmark", "dataset", "generation", "judge", "one_call"})
    facts["protocol"] = setup.protocol_name
    if find_benchmark(setup.benchmark).needs_judge:
        return {"judge": results.judge, **facts}
    return facts


def generation_facts(results: Results) -> Facts:
    """Returns what made a run's clips, and from which dataset, apart from the seed and the condition."""
    generation = results.setup.generation
    facts = generation.model_dump(exclude={"seed", "condition", "probe", "models", "settings"})
    models = {role: name for role, name in {**generation.models, **results.models}.items() if role != "judge"}
    settings = generation.settings.model_dump(exclude={"seed"}) if generation.settings else {}
    return {**facts, **models, **settings, "dataset": results.setup.dataset}


def unseeded_facts(results: Results) -> Facts:
    """Returns `generation_facts` without the seed in the method's name, which a folder such as `ours-100` has."""
    facts = generation_facts(results)
    return {**facts, "method": re.sub(rf"(?<!\d)0*{results.seed}(?!\d)", "*", facts["method"])}


def condition_facts(results: Results) -> Facts:
    """Returns what the video model was told, and whether a camera action came with its path."""
    controls = {row.camera_control for row in results.rows}
    inputs = [name for control, name in ((True, "path"), (False, "prompt only")) if control in controls]
    return {"condition": results.condition.name, "camera_input": " or ".join(inputs)}


def case_ids(results: Results) -> frozenset[str]:
    """Returns the ids of all of a run's cases, scored or not."""
    return frozenset(row.id for row in results.rows)


def differences(runs: Sequence[Results], facts_of: Callable[[Results], Facts]) -> dict[str, list[str]]:
    """Returns each run's value, as text, of each fact that the runs do not all share."""
    all_facts = [facts_of(run) for run in runs]
    found = {}
    for key in dict.fromkeys(key for facts in all_facts for key in facts):
        values = [_as_text(facts.get(key)) for facts in all_facts]
        if len(set(values)) > 1:
            found[key.replace("_", " ")] = values
    return found


def describe_differences(found: Mapping[str, Sequence[str]]) -> str:
    """Returns differences as a phrase, such as 'renderer (wan, ltx) and width (480, 720)'."""
    return " and ".join(f"{key} ({', '.join(dict.fromkeys(values))})" for key, values in found.items())


def _as_text(value: object) -> str:
    return "none" if value is None or value == "" else str(value)
