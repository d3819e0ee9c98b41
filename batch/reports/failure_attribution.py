"""Finds the stage in which a failed case most likely went wrong.

It reads the case's expected ending, which a method must never see, so it runs only after the clip has been made.
"""

from ...state.inflection import head_noun
from ...state.numbers import numbers_in
from ...state.state import Entity, State
from ...state.words import singular_words
from ..cases import Case
from ..tasks.generation import GenerationTask
from ..tasks.judging import JudgeTask
from .results import FailedStage

_FAILED_STAGE_BY_TASK_STAGE: dict[str | None, FailedStage] = {
    "parse": "parse",
    "update": "update",
    "edit": "edit",
    "check": "edit",
}


def attribute_failure(
    case: Case, generation_task: GenerationTask | None, judge_task: JudgeTask | None
) -> FailedStage | None:
    """Returns the stage where an error stopped the case, or else the first whose result lacks the expected state.

    Returns None if the judge gave no answer about the future frame, since either it or the render may be at fault.
    """
    if generation_task:
        if generation_task.clip is None:
            return _FAILED_STAGE_BY_TASK_STAGE.get(generation_task.stage, "render")
        planning_stage = _failed_planning_stage(case, generation_task)
        if planning_stage:
            return planning_stage
    future_frame_verdict = judge_task.still_verdict if judge_task else None
    if future_frame_verdict and future_frame_verdict.status == "fail":
        return "edit"
    if future_frame_verdict and future_frame_verdict.status == "unscored" and not future_frame_verdict.draft:
        return None
    return "render"


def _failed_planning_stage(case: Case, task: GenerationTask) -> FailedStage | None:
    """Returns 'parse' or 'update' if the state was already wrong before any picture was made."""
    if task.record is None:
        return None
    predicted = task.record.transition.after
    if task.rules and any(predicted.ledger.get(variable) != value for variable, value in case.gold.items()):
        return "update"
    if task.parsed:
        return _stage_that_lost_entities(case.expected, task.parsed, predicted)
    return None


def _stage_that_lost_entities(expected: str, parsed: State, predicted: State) -> FailedStage | None:
    """Follows the entities that the expected state names: Parse should leave them hidden, and Update show them."""
    hidden_before = [entity for entity in _entities_named_in(expected, parsed) if not entity.visible]
    if not hidden_before:
        return "parse"
    visible_after = [entity for entity in _entities_named_in(expected, predicted) if entity.visible]
    hidden_nouns = {head_noun(entity.name) for entity in hidden_before}
    visible_nouns = {head_noun(entity.name) for entity in visible_after}
    if not hidden_nouns.issubset(visible_nouns):
        return "update"
    expected_counts = set(numbers_in(expected))
    predicted_counts = {entity.count for entity in visible_after}
    if expected_counts and expected_counts.isdisjoint(predicted_counts):
        return "update"
    return None


def _entities_named_in(text: str, state: State) -> list[Entity]:
    words = singular_words(text)
    return [entity for entity in state.entities if head_noun(entity.name) in words]
