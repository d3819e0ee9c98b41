"""Which stage a failed case most likely went wrong in. It uses the answers, so it comes after generation."""

from ..agent.english import COLOURS, head, noun_phrases, words
from ..state.state import Entity, State
from ..state.words import looks
from .cases import Case
from .exam import Exam
from .job import Job
from .results import Blame

_BY_STAGE: dict[str | None, Blame] = {"parse": "parse", "update": "update", "edit": "edit", "check": "edit"}


def blame(case: Case, job: Job | None, exam: Exam | None) -> Blame:
    """Where an error stopped it; else the first stage whose result already lacks the expected state."""
    if job and job.clip is None:
        return _BY_STAGE.get(job.stage, "render")
    if job and job.record:
        after = job.record.transition.after
        if job.rules and any(after.ledger.get(path) != value for path, value in case.gold.items()):
            return "update"
        if job.parsed and (stage := _lost_in(case, job.parsed, after)):
            return stage
    return "edit" if exam and exam.still_verdict and exam.still_verdict.status == "fail" else "render"


def _matching(state: State, name: str) -> list[Entity]:
    found = []
    for entity in state.entities:
        said = set(words(f"{entity.name} {looks(entity)}"))
        wanted, known = COLOURS.intersection(words(name)), COLOURS & said
        if head(name) in map(head, said) and (not wanted or not known or wanted & known):
            found.append(entity)
    return found


def _lost_in(case: Case, parsed: State, predicted: State) -> Blame | None:
    """By the English names in the expected state, of those things that the history's prompts name too."""
    told = {head(word) for _, prompt in case.inputs.history for word in words(prompt)}
    things = {name: count for name, count in noun_phrases(case.expected).items() if head(name) in told}
    for name, count in things.items():
        shown = [entity for entity in _matching(predicted, name) if entity.visible]
        if not any(count in (None, entity.count) for entity in shown):
            return "update" if _matching(parsed, name) else "parse"
    return None
