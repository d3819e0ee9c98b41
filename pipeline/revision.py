"""Rewrites a prompt for another attempt, from what the earlier attempts got wrong."""

from collections.abc import Sequence

from .record import Still, Take

MAX_REMEDIES = 3


def revise(prompt: str, attempts: Sequence[Still | Take]) -> str:
    """The remedies for the failed questions go first, where a model heeds them most. The latest failures lead."""
    remedies: list[str] = []
    for attempt in reversed(attempts):
        if isinstance(attempt, Still):
            remedies.append(attempt.remedy)
        answers = attempt.verdict.answers if attempt.verdict else ()
        remedies += [answer.question.remedy for answer in answers if answer.status == "fail"]
    wanted = [remedy for remedy in dict.fromkeys(remedies) if remedy]
    return " ".join([*wanted[:MAX_REMEDIES], prompt])
