"""Turns the text of `--method` into a method: a built-in one, a folder of clips, a workflow or a Python function."""

from dataclasses import replace
from pathlib import Path

from ..backends.external.functions import UserFunction
from ..errors import InputError
from ..media.files import digest
from .benchmarks.benchmark import Benchmark
from .benchmarks.registry import all_benchmarks, find_benchmark
from .cases import Dataset
from .exchange.folder_method import folder_method
from .methods import GENERAL_METHODS, Method, TwinPrompt
from .workers.api_graph import CASE_INPUT_NODE, CASE_RESULT_NODE, read_workflow


def built_in_methods() -> dict[str, Method]:
    """Returns WorldState's own methods and those that the benchmarks add, by name."""
    methods = list(GENERAL_METHODS)
    for benchmark in all_benchmarks().values():
        methods.extend(benchmark.methods)
    return {method.name: method for method in methods}


def find_method(text: str, dataset: Dataset, twin_prompt: TwinPrompt | None = None, seed: int | None = None) -> Method:
    """Returns the method that `text` names. Raises InputError if there is none, or it does not fit the benchmark.

    `seed` labels a folder of clips, and is None unless the user gave one.
    """
    benchmark = find_benchmark(dataset.benchmark)
    built_in = find_built_in(text, benchmark)
    if built_in:
        return built_in
    if Path(text).is_dir():
        return folder_method(Path(text), dataset, twin_prompt, seed)

    prompting = benchmark.external_prompting(twin_prompt)
    function = UserFunction.parse(text)
    if text.lower().endswith(".json"):
        method = _workflow_method(text, prompting)
    elif function:
        method = replace(prompting, name=function.label, function=function, generator_id=function.identity())
    else:
        raise InputError(
            f"There is no method '{text}'. Give one of {', '.join(built_in_methods())}; a workflow's .json file; "
            "module:function or file.py:function; or a folder of clips."
        )
    return replace(method, name=benchmark.external_name(method.name, twin_prompt))


def twin_prompt_warnings(method: Method, twin_prompt: TwinPrompt | None) -> list[str]:
    """Returns a warning if `--twin-prompt` names another prompt than the one that the method's model is given."""
    if twin_prompt is None or twin_prompt == method.condition.name:
        return []
    ending = ", which states the ending" if method.condition.states_ending else ""
    return [
        f"Warning: --twin-prompt {twin_prompt} has no effect, and the model gets the {method.condition.name} prompt"
        f"{ending}. The option chooses only what a model outside the built-in methods is told about twins."
    ]


def find_built_in(text: str, benchmark: Benchmark) -> Method | None:
    """Returns the built-in method that `text` names, or None. Raises InputError if it does not fit the benchmark."""
    name = text.lower().replace("_", "-")
    applicable = {method.name: method for method in benchmark.methods}
    for method in built_in_methods().values():
        if name != method.name and name not in method.aliases:
            continue
        if method.name not in applicable:
            raise InputError(f"{method.name} is not for {benchmark.name}. Use: {', '.join(applicable)}.")
        return applicable[method.name]
    return None


def _workflow_method(file_name: str, prompting: Method) -> Method:
    workflow = read_workflow(Path(file_name))
    node_types = [node["class_type"] for node in workflow.values()]
    for node_type, title in ((CASE_INPUT_NODE, "Case Input"), (CASE_RESULT_NODE, "Case Result")):
        count = node_types.count(node_type)
        if count != 1:
            raise InputError(f"{file_name}: a method has one {title} node, and this has {count}.")
    return replace(prompting, name=Path(file_name).name, workflow=workflow, generator_id=digest(workflow))
