"""Rewrites a prompt for another attempt, from what the earlier attempts got wrong."""

from collections.abc import Sequence

from ..agent.writing.rewrite_checks import with_rewrite
from ..agent.writing.rewriting import rewrite_for_retry
from ..backends.protocols import VLM, Monitor
from ..media.store import Store
from .record import Record, Still, Take

MAX_REMEDIES = 3


def plan_retry(record: Record, vlm: VLM | None, store: Store, monitor: Monitor) -> Record:
    """Returns the record with the VLM's rewrite on its latest still, if that failed its check and another is to come.

    This is part of the check stage, where the VLM is loaded already. A small VLM cannot write one, and is not asked.
    """
    *earlier, still = record.stills
    if record.next_stage != "edit" or still.verdict is None or vlm is None or vlm.small:
        return record
    rewrite = rewrite_for_retry(vlm, store, record.transition, still.frame, still.instruction, still.verdict, monitor)
    return record.but(stills=(*earlier, still.but(rewrite=rewrite.text, rewrite_problem=rewrite.problem)))


def revise_instruction(instruction: str, stills: Sequence[Still]) -> str:
    """Returns an editor's instruction with the remedies for earlier failures, and with the latest rewrite if any."""
    revised = revise_prompt(instruction, stills)
    rewrites = [still.rewrite for still in stills if still.rewrite]
    if not rewrites:
        return revised
    return with_rewrite(revised, rewrites[-1])


def revise_prompt(prompt: str, attempts: Sequence[Still | Take]) -> str:
    """Returns the prompt with the remedies for earlier failures before it, where a model heeds them most.

    The remedies for the latest attempt come first.
    """
    remedies: list[str] = []
    for attempt in reversed(attempts):
        for remedy in _remedies_for(attempt):
            if remedy and remedy not in remedies:
                remedies.append(remedy)
    return " ".join([*remedies[:MAX_REMEDIES], prompt])


def _remedies_for(attempt: Still | Take) -> list[str]:
    remedies = []
    if isinstance(attempt, Still):
        remedies.append(attempt.remedy)
    if attempt.verdict:
        remedies += [answer.question.remedy for answer in attempt.verdict.answers if answer.status == "fail"]
    return remedies
