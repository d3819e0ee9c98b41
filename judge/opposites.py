"""Turns a yes-or-no question into what a small VLM can answer of one frame: a count, or two opposite statements."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from num2words import num2words

from ..backends.prompts import load_prompt, one_of
from ..backends.protocols import Monitor, Reasoner
from ..backends.reasoners import discard
from ..state.checklist import FrameCheck, FrameCheckKind
from ..state.inflection import plural_name, singular_name

When = Literal["any time", "at the end", "at the start", "all the time"]

_PROMPT = Path(__file__).with_name("prompts") / "opposites.txt"
_TIMES: dict[str, When] = {when: when for when in ("any time", "at the end", "at the start", "all the time")}
_SENTENCE = r"[^\n.]{3,120}\."
_FORM = (
    rf"When: {one_of(_TIMES)}\n"
    rf"(Yes: {_SENTENCE}\nInstead: {_SENTENCE}|(Exactly|More than): [1-9][0-9]{{0,2}} [^\n.]{{1,40}})"
)
_ANSWER = re.compile(
    rf"When: (?P<when>{one_of(_TIMES)})\s+"
    r"(Yes: (?P<yes>.+)\s+Instead: (?P<no>.+)"
    r"|(?P<how>Exactly|More than): (?P<count>[1-9][0-9]{0,3}) (?P<things>[^.\n]+))"
)
_ORDINALS = {num2words(number, to="ordinal"): number for number in range(2, 10)}
_ONE_MORE = re.compile(rf"(?:There is a|A) ({'|'.join(_ORDINALS)}) (.+?)(?: (?:appears|is|in|on)\b.*)?\.")


@dataclass(frozen=True)
class FrameQuestion:
    """A question as a check of single frames. It has either glances or the two statements."""

    when: When
    glances: tuple[FrameCheck, ...] = ()
    yes: str = ""
    """What a frame shows if the answer is yes."""
    no: str = ""


def as_frame_question(reasoner: Reasoner, question: str, monitor: Monitor) -> FrameQuestion | None:
    """None if the reasoner gives neither a count nor two different statements."""
    prompt, question = load_prompt(_PROMPT), " ".join(question.split())
    found = _ANSWER.search(reasoner.write(prompt, question, _FORM, monitor))
    if found is None:
        discard(reasoner, prompt, question, _FORM)
        return None
    when = _TIMES[found["when"]]
    if found["count"]:
        ask: FrameCheckKind = "count" if found["how"] == "Exactly" else "more"
        return FrameQuestion(when, _counting(ask, int(found["count"]), found["things"]))
    yes, no = found["yes"].strip(), found["no"].strip()
    if one_more := _ONE_MORE.fullmatch(yes):
        return FrameQuestion(when, _counting("more", _ORDINALS[one_more[1]] - 1, one_more[2]))
    return FrameQuestion(when, yes=yes, no=no) if yes.casefold() != no.casefold() else None


def _counting(ask: FrameCheckKind, count: int, things: str) -> tuple[FrameCheck, ...]:
    one = singular_name(things.strip())
    seen = FrameCheck(ask="seen", one=one, many=plural_name(one), count=count)
    return seen, seen.but(ask=ask)
