"""Finds the cases that a draft editor or renderer keeps from being scored."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

from ...backends.catalogue import catalogue
from ...errors import InputError
from ...harness.loading import read_world
from ...pipeline.capabilities import capabilities_of_model
from ...pipeline.model_selection import ModelSelection
from ...state.words import first_few
from ...story.script import read_script
from ..cases import Case
from ..methods import Method
from ..workers.api_graph import DRAFT_MODELS_NODE, Json

_PictureRole = Literal["editor", "renderer"]

_MAX_NAMED_CASES = 5
_HOSTED_NODES: dict[_PictureRole, str] = {"editor": "WorldStateProfileEditor", "renderer": "WorldStateProfileRenderer"}
_REAL_MODEL_REMEDY = "Use --preset light or standard, or give {options} a real model, a profile or your own function."


def draft_warning(cases: Sequence[Case], method: Method, models: ModelSelection, loaders: Json | None) -> str | None:
    """Returns a message about the cases that these models cannot give a score, or None if there are none.

    `loaders` is the workflow whose model nodes a server uses in place of the selection's.
    """
    if method.is_external:
        return None
    renderer = model_name("renderer", models, loaders)
    editor = model_name("editor", models, loaders)
    if capabilities_of_model(renderer).can_contain_storyboard:
        warning = _unscored_warning(cases, method, editor, renderer)
        draft_role: _PictureRole = "renderer"
    else:
        warning = _no_clip_warning(cases, method, editor, renderer)
        draft_role = "editor"
    if warning and loaders and name_in_loaders(draft_role, loaders) is None:
        # Only the server knows what another pack's nodes give.
        return f"{warning} This does not apply if the --loaders workflow has its own {draft_role}."
    return warning


def _unscored_warning(cases: Sequence[Case], method: Method, editor: str, renderer: str) -> str | None:
    def is_storyboard(case: Case) -> bool:
        return not capabilities_of_model(renderer, shows_scene=_shows_scene(case, method)).can_judge

    unscored = _cases_where(is_storyboard, cases)
    if not unscored:
        return None
    if method.planner == "rules":
        cause = "where a case's world has no 3D scene"
    else:
        cause = f"for the method {method.name}, which gives it no 3D scene"
    options = "each of --editor and --renderer" if _lacks_real_editor(method, editor) else "--renderer"
    return (
        f"{_describe(unscored, cases)} will be unscored. The renderer, {renderer}, makes only a storyboard {cause}, "
        f"and a storyboard is neither judged nor measured. {_REAL_MODEL_REMEDY.format(options=options)}"
    )


def _no_clip_warning(cases: Sequence[Case], method: Method, editor: str, renderer: str) -> str | None:
    if not _lacks_real_editor(method, editor):
        return None
    refused = _cases_where(lambda case: _has_future_frame(case, method), cases)
    if not refused:
        return None
    return (
        f"{_describe(refused, cases)} will have no clip, which counts against the method. {method.name} needs a future "
        f"frame, and the editor, {editor}, paints only a storyboard, which cannot be a keyframe for {renderer}. "
        f"{_REAL_MODEL_REMEDY.format(options='--editor')}"
    )


def _lacks_real_editor(method: Method, editor: str) -> bool:
    return method.future_frame and not capabilities_of_model(editor).can_carry_on


def model_name(role: _PictureRole, models: ModelSelection, loaders: Json | None) -> str:
    """Returns the name of the editor or the renderer, as far as it is known without asking a server."""
    name, _folder = models.source(role)
    if models.function(role) or models.hosted_profile(role):
        return name  # These never run on a server, so its loaders do not replace them.
    return name_in_loaders(role, loaders or {}) or name


def name_in_loaders(role: _PictureRole, loaders: Json) -> str | None:
    """Returns the model that one of this pack's nodes gives for a role in a loaders workflow, or None if none does."""
    names_by_node = {catalogue().model(name).node or DRAFT_MODELS_NODE: name for name in catalogue().names(role)}
    names_by_node[_HOSTED_NODES[role]] = f"the hosted {role}"
    for node in loaders.values():
        if node["class_type"] in names_by_node:
            return names_by_node[node["class_type"]]
    return None


def _cases_where(condition: Callable[[Case], bool], cases: Sequence[Case]) -> list[Case]:
    """Returns the cases that meet a condition. One that cannot be read is left for the run to report."""
    found = []
    for case in cases:
        with suppress(InputError):
            if condition(case):
                found.append(case)
    return found


def _shows_scene(case: Case, method: Method) -> bool:
    if case.inputs.camera:
        return True
    rules = case.inputs.rules
    return method.planner == "rules" and rules is not None and _world_has_scene(rules.world)


@cache
def _world_has_scene(world_text: str) -> bool:
    return read_world(world_text, "The case's rule", Path()).scene is not None


def _has_future_frame(case: Case, method: Method) -> bool:
    if not method.is_story:
        return True
    return any(shot.end_frame for shot in read_script(case.inputs.prompt).shots)


def _describe(affected: Sequence[Case], cases: Sequence[Case]) -> str:
    if len(affected) == len(cases):
        return "Every case"
    ids = first_few([case.id for case in affected], _MAX_NAMED_CASES)
    return f"{len(affected)} of {len(cases)} cases ({', '.join(ids)})"
