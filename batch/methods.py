"""The methods that can be evaluated."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ..errors import InputError
from ..media.files import digest, file_digest, read_json
from ..media.store import Store
from .benchmarks.worldstate_bench import probe_prompt
from .cases import MEASURED, Benchmark, Case
from .tasks.generation import GenerationTask, Planner
from .workers.api_graph import Json

CASE_INPUT, CASE_RESULT = "WorldStateCaseInput", "WorldStateCaseResult"
STORY = "story"
TwinPrompt = Literal["harness", "action", "rule-only", "rule+end"]
_MAX_WORKFLOW_BYTES = 16 << 20


@dataclass(frozen=True)
class Method:
    name: str
    planner: Planner = "prompt"
    future_frame: bool = False
    benchmark: Benchmark | None = None
    """The only one that it fits, if it does not fit all."""
    probe: str = ""
    workflow: Json | None = None
    function: str = ""
    videos: Path | None = None
    outside: str = ""
    """Changes with the workflow, or the function's file."""

    def job(self, case: Case, store: Store, **fields: object) -> GenerationTask:
        inputs = (
            replace(case.inputs, prompt=probe_prompt(case, self.probe == "rule+end")) if self.probe else case.inputs
        )
        return GenerationTask.of(inputs, self.planner, store, outside=self.outside, **fields)


BUILT_IN = {
    method.name: method
    for method in (
        Method("stateagent", "agent", future_frame=True, benchmark="statebench"),
        Method("state-prompt", "agent", benchmark="statebench"),
        Method("direct-edit", future_frame=True),
        Method("last-frame"),
        Method("harness", "rules", benchmark="worldstate-bench"),
        Method("harness-future-frame", "rules", future_frame=True, benchmark="worldstate-bench"),
        Method(STORY, future_frame=True, outside=STORY),
        Method("rule-only", benchmark="worldstate-bench", probe="rule-only"),
        Method("rule+end", benchmark="worldstate-bench", probe="rule+end"),
    )
}
_ALIASES = {"rule-end": "rule+end", "raw": "rule-only", "raw-state": "rule+end"}


def outside_method(benchmark: Benchmark, twin_prompt: TwinPrompt) -> Method:
    """What an outside model is told."""
    return BUILT_IN["last-frame" if benchmark != "worldstate-bench" or twin_prompt == "action" else twin_prompt]


def find_method(name: str, benchmark: Benchmark, twin_prompt: TwinPrompt | None = None) -> Method:
    key = name.lower().replace("_", "-")
    if method := BUILT_IN.get(_ALIASES.get(key, key)):
        fitting = [
            m.name
            for m in BUILT_IN.values()
            if m.benchmark in (None, benchmark) and (m.name == STORY) == (benchmark in MEASURED)
        ]
        if method.name not in fitting:
            raise InputError(f"{method.name} is not for {benchmark}. Use: {', '.join(fitting)}.")
        return method
    if Path(name).is_dir():
        return clips_in(Path(name), twin_prompt)
    twin_prompt = twin_prompt or "harness"
    told = outside_method(benchmark, twin_prompt)
    label = f" ({twin_prompt} prompt)" if benchmark == "worldstate-bench" else ""
    if name.lower().endswith(".json"):
        workflow = read_workflow(Path(name))
        for kind, title in ((CASE_INPUT, "Case Input"), (CASE_RESULT, "Case Result")):
            if (count := sum(node["class_type"] == kind for node in workflow.values())) != 1:
                raise InputError(f"{name}: a method has one {title} node, and this has {count}.")
        return replace(told, name=Path(name).name + label, workflow=workflow, outside=digest(workflow))
    if match := re.fullmatch(r"(.+):([^\W\d]\w*)", name):
        source = str(Path(match[1]).resolve()) if match[1].endswith(".py") else match[1]
        function = f"{source}:{match[2]}"
        file = getattr(sys.modules.get(load_function(function).__module__), "__file__", None)
        identity = digest(match[2], file_digest(Path(file)) if file else source)
        return replace(told, name=f"{Path(source).name}:{match[2]}{label}", function=function, outside=identity)
    raise InputError(
        f"There is no method '{name}'. Give one of {', '.join(BUILT_IN)}; a workflow's .json file; "
        "module:function or file.py:function; or a folder of clips."
    )


def clips_in(folder: Path, twin_prompt: TwinPrompt | None = None) -> Method:
    """Named by its folder. The official layout names the model one level up, and the probe here."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of clips.")
    folder = folder.resolve()
    by_layout = {"raw": "rule-only", "raw_state": "rule+end"}.get(folder.name)
    told, name = twin_prompt or by_layout, folder.parent.name if by_layout else folder.name
    probe = BUILT_IN[told].probe if told in BUILT_IN else ""
    return Method(f"{name} ({told} prompt)" if told else name, probe=probe, videos=folder)


def read_workflow(path: Path) -> Json:
    data = read_json(path, "workflow", _MAX_WORKFLOW_BYTES)
    data = data.get("prompt", data) if isinstance(data, dict) else None
    nodes = data.values() if isinstance(data, dict) else [None]
    if not all(
        isinstance(node, dict) and "class_type" in node and isinstance(node.get("inputs"), dict) for node in nodes
    ):
        raise InputError(f"{path}: this is not in ComfyUI's API format. Save it with File > Export (API).")
    return dict(data or {})


def load_function(spelling: str) -> Callable[..., Any]:
    """Only ever from the command line: no dataset, workflow or saved run can name one."""
    source, _, name = spelling.rpartition(":")
    is_file = source.endswith(".py")
    if is_file and not Path(source).is_file():
        raise InputError(f"{source}: no such Python file.")
    if (folder := str(Path(source).parent if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        key = f"worldstate_method_{file_digest(Path(source))}" if is_file else source
        if is_file and key not in sys.modules:
            spec = importlib.util.spec_from_file_location(key, source)
            assert spec is not None and spec.loader is not None
            module = sys.modules[key] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        function = getattr(importlib.import_module(key), name, None)
    except Exception as error:
        raise InputError(f"{source} cannot be imported: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise InputError(f"{source} has no function '{name}'.")
    return function
