"""Has the reasoner reword a yes-or-no question as what a small VLM can answer of one frame.

That is either a count, or two opposite statements of which the VLM agrees more with one.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from num2words import num2words

from ..backends.prompts import load_prompt, one_of
from ..backends.protocols import Monitor, Reasoner
from ..backends.reasoners import discard_answers
from ..state.checklist import FrameCheck, FrameCheckKind
from ..state.inflection import plural_name, singular_name

When = Literal["any time", "at the end", "at the start", "all the time"]
"""Which frames of a clip a question is about."""

_PROMPT = Path(__file__).with_name("prompts") / "opposites.txt"
_TIMES: dict[str, When] = {when: when for when in ("any time", "at the end", "at the start", "all the time")}
_COMPARISONS: dict[str, FrameCheckKind] = {"Exactly": "count", "More than": "more"}

_SENTENCE = r"[^\n.]{3,120}\."
_FORM = (
    rf"When: {one_of(_TIMES)}\n"
    rf"(Yes: {_SENTENCE}\nInstead: {_SENTENCE}|(Exactly|More than): [1-9][0-9]{{0,2}} [^\n.]{{1,40}})"
)
"""What the reasoner is held to, where it can be."""
_REPLY = re.compile(
    rf"When: (?P<when>{one_of(_TIMES)})\s+"
    r"(Yes: (?P<yes>.+)\s+Instead: (?P<no>.+)"
    r"|(?P<comparison>Exactly|More than): (?P<count>[1-9][0-9]{0,3}) (?P<things>[^.\n]+))"
)
"""What is accepted from it. This is looser, for a model that cannot be held to a form."""

_ORDINALS = {num2words(number, to="ordinal"): number for number in range(2, 10)}
_NTH_THING = re.compile(
    rf"(?:There is a|A) (?P<ordinal>{'|'.join(_ORDINALS)}) (?P<thing>.+?)(?: (?:appears|is|in|on)\b.*)?\."
)
"""A statement such as "There is a second boat.", which is really a count."""


@dataclass(frozen=True)
class FrameQuestion:
    """A question reworded for single frames. It has either checks or the two statements."""

    when: When
    checks: tuple[FrameCheck, ...] = ()
    if_yes: str = ""
    """What a frame shows if the answer is yes."""
    if_no: str = ""
    """What it shows instead if the answer is no."""


def as_frame_question(reasoner: Reasoner, question: str, monitor: Monitor) -> FrameQuestion | None:
    """Returns the question reworded, or None if the reasoner gives neither a count nor two different statements."""
    prompt = load_prompt(_PROMPT)
    question = " ".join(question.split())
    reply = _REPLY.search(reasoner.write(prompt, question, _FORM, monitor))
    if reply is None:
        discard_answers(reasoner, prompt, question, _FORM)
        return None

    when = _TIMES[reply["when"]]
    if reply["count"]:
        kind = _COMPARISONS[reply["comparison"]]
        return FrameQuestion(when, checks=_count_checks(kind, int(reply["count"]), reply["things"]))

    if_yes = reply["yes"].strip()
    if_no = reply["no"].strip()
    nth_thing = _NTH_THING.fullmatch(if_yes)
    if nth_thing:
        count_without_it = _ORDINALS[nth_thing["ordinal"]] - 1
        return FrameQuestion(when, checks=_count_checks("more", count_without_it, nth_thing["thing"]))
    if if_yes.casefold() == if_no.casefold():
        return None
    return FrameQuestion(when, if_yes=if_yes, if_no=if_no)


def _count_checks(kind: FrameCheckKind, count: int, things: str) -> tuple[FrameCheck, ...]:
    """Returns a check that the things are visible at all, and then one of their number."""
    singular = singular_name(things.strip())
    is_visible = FrameCheck(ask="seen", one=singular, many=plural_name(singular), count=count)
    return is_visible, is_visible.but(ask=kind)
