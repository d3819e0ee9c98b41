"""Which stage a failed case most likely went wrong in. It uses the answers, so it comes after generation."""

from ...state.inflection import head_noun
from ...state.numbers import numbers_in
from ...state.state import Entity, State
from ...state.words import singular_words
from ..cases import Case
from ..tasks.generation import GenerationTask
from ..tasks.judging import JudgeTask
from .results import Blame

_BY_STAGE: dict[str | None, Blame] = {"parse": "parse", "update": "update", "edit": "edit", "check": "edit"}


def attribute_failure(case: Case, job: GenerationTask | None, judge_task: JudgeTask | None) -> Blame:
    """Where an error stopped it; else the first stage whose result already lacks the expected state."""
    if job and job.clip is None:
        return _BY_STAGE.get(job.stage, "render")
    if job and job.record:
        after = job.record.transition.after
        if job.rules and any(after.ledger.get(path) != value for path, value in case.gold.items()):
            return "update"
        if job.parsed and (stage := _lost_in(case, job.parsed, after)):
            return stage
    return "edit" if judge_task and judge_task.still_verdict and judge_task.still_verdict.status == "fail" else "render"


def _lost_in(case: Case, parsed: State, predicted: State) -> Blame | None:
    """By the entities that the expected state names. Parse failed if it left none of them out of sight."""
    words = singular_words(case.expected)
    numbers = set(numbers_in(case.expected))

    def expected(state: State) -> list[Entity]:
        return [entity for entity in state.entities if head_noun(entity.name) in words]

    hidden = [entity for entity in expected(parsed) if not entity.visible]
    if not hidden:
        return "parse"
    shown = [entity for entity in expected(predicted) if entity.visible]
    counts = {entity.count for entity in shown}
    if not {head_noun(entity.name) for entity in hidden} <= {head_noun(entity.name) for entity in shown}:
        return "update"
    return "update" if numbers and numbers.isdisjoint(counts) else None
