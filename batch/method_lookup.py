"""Turns the text of `--method` into a method: a built-in one, a folder of clips, a workflow or a Python function."""

from dataclasses import replace
from pathlib import Path

from ..backends.external.functions import UserFunction
from ..errors import InputError
from ..media.files import digest
from .benchmarks.benchmark import Benchmark
from .benchmarks.registry import all_benchmarks
from .conditions import unlabelled_condition
from .methods import GENERAL_METHODS, Method, TwinPrompt, conditions_of
from .workers.api_graph import CASE_INPUT_NODE, CASE_RESULT_NODE, read_workflow


def built_in_methods() -> dict[str, Method]:
    """Returns WorldState's own methods and those that the benchmarks add, by name."""
    methods = list(GENERAL_METHODS)
    for benchmark in all_benchmarks().values():
        methods.extend(benchmark.methods)
    return {method.name: method for method in methods}


def find_method(text: str, benchmark: Benchmark, twin_prompt: TwinPrompt | None = None) -> Method:
    """Returns the method that `text` names. Raises InputError if there is none, or it does not fit the benchmark."""
    built_in = _find_built_in(text)
    if built_in:
        applicable = {method.name: method for method in benchmark.methods}
        if built_in.name not in applicable:
            raise InputError(f"{built_in.name} is not for {benchmark.name}. Use: {', '.join(applicable)}.")
        return applicable[built_in.name]
    if Path(text).is_dir():
        return folder_method(Path(text), benchmark, twin_prompt)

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


def folder_method(folder: Path, benchmark: Benchmark, twin_prompt: TwinPrompt | None = None) -> Method:
    """Returns the method whose clips are already in `folder`, named after it.

    In an official layout the folder is named after the probe, and the one above it after the model.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of clips.")
    folder = folder.resolve()
    methods = built_in_methods()
    model_name = folder.name
    prompt_name: str | None = twin_prompt
    for method in methods.values():
        if method.official_folder and method.official_folder == folder.name:
            model_name = folder.parent.name
            prompt_name = twin_prompt or method.name
    conditions = conditions_of(benchmark.methods)
    condition = next((known for known in conditions if known.name == prompt_name), unlabelled_condition(conditions))
    if prompt_name is None:
        return Method(model_name, videos=folder, clips_condition=condition)
    probe = methods[prompt_name].probe if prompt_name in methods else ""
    return Method(f"{model_name} ({prompt_name} prompt)", probe=probe, videos=folder, clips_condition=condition)


def _find_built_in(text: str) -> Method | None:
    name = text.lower().replace("_", "-")
    for method in built_in_methods().values():
        if name == method.name or name in method.aliases:
            return method
    return None


def _workflow_method(file_name: str, prompting: Method) -> Method:
    workflow = read_workflow(Path(file_name))
    node_types = [node["class_type"] for node in workflow.values()]
    for node_type, title in ((CASE_INPUT_NODE, "Case Input"), (CASE_RESULT_NODE, "Case Result")):
        count = node_types.count(node_type)
        if count != 1:
            raise InputError(f"{file_name}: a method has one {title} node, and this has {count}.")
    return replace(prompting, name=Path(file_name).name, workflow=workflow, generator_id=digest(workflow))
