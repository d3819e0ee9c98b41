"""Rewrites a prompt for another attempt, from what the earlier attempts got wrong."""

from collections.abc import Sequence

from .record import Still, Take

MAX_REMEDIES = 3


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
