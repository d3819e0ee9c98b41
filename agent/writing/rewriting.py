"""Has a VLM look at a future frame that failed its check, and describe the right one anew for the next attempt."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import Field

from ...backends.protocols import VLM, Monitor, Part
from ...errors import ModelError, Unavailable
from ...media.store import Store
from ...state.checklist import Answer, Verdict
from ...state.transition import Transition
from ...state.values import Value
from ..reading.session import prompt_named
from .rewrite_checks import MAX_REWRITE_WORDS, facts_to_state, rewrite_problem

_ATTEMPTS = 2
_MAX_TOKENS = 600
_MAX_REFERENCES_SHOWN = 3


class Rewrite(NamedTuple):
    """A new description for the editor, or else the reason why there is none."""

    text: str = ""
    problem: str = ""


# The VLM's reply. It has no docstring, because that would go into the JSON schema that the VLM is sent.
class _Reply(Value):
    fault: str = Field(max_length=400)
    """It comes first so that the VLM has looked before it writes. Nothing reads it."""
    description: str = Field(max_length=1200)


def rewrite_for_retry(
    vlm: VLM, store: Store, transition: Transition, frame: str, instruction: str, verdict: Verdict, monitor: Monitor
) -> Rewrite:
    """Returns the VLM's description of what `frame`, which was painted from `instruction`, should have been.

    A description that code refuses is sent back once, with the reason.
    """
    monitor.report("Rewriting the edit prompt")
    failed = [answer for answer in verdict.answers if answer.status == "fail"]
    task = prompt_named("retry").instructions.format(
        instruction=instruction,
        complaints=_as_list([_complaint(answer) for answer in failed]),
        facts=_as_list(facts_to_state(transition)),
        max_words=MAX_REWRITE_WORDS,
    )
    view = vlm.view(_labelled_pictures(store, transition, frame, failed), monitor)
    for _ in range(_ATTEMPTS):
        try:
            reply = view.reply([task], _Reply, _MAX_TOKENS)
        except Unavailable:
            raise
        except ModelError as error:
            return Rewrite(problem=str(error))
        text = " ".join(reply.description.split())
        problem = rewrite_problem(text, transition)
        if not problem:
            return Rewrite(text)
        task += f"\n\nThis description was refused: {text}\nReason: {problem} Give a whole, corrected answer."
    return Rewrite(problem=problem)


def _complaint(answer: Answer) -> str:
    question = answer.question
    return f'{question.text} The answer was "{answer.answer}", and must be "{question.expected}".'


def _as_list(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items) or "(none)"


def _labelled_pictures(store: Store, transition: Transition, frame: str, failed: Sequence[Answer]) -> list[Part]:
    """Returns the picture that was edited, the references of what went wrong, and last the attempt."""
    parts: list[Part] = []
    if not transition.from_text:
        parts += ["The picture that the editor was to change:", transition.before.boundary(store)]
    failed_ids = {answer.question.entity for answer in failed}
    references = [reference for reference in transition.references if reference.entity in failed_ids]
    for reference in references[:_MAX_REFERENCES_SHOWN]:
        parts += [f"A reference that shows {reference.advice}", store.get(reference.frame)]
    return [*parts, "The editor's attempt:", store.get(frame)]
