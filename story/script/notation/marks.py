"""Reads the marks around a shot: cuts, fades, dissolves, and the two ends of a flashback."""

import re
from dataclasses import dataclass, field

from .words import BRACKET, CLOSE, DASH, OPEN, SEPARATORS, STOPS, UNSPACED, any_of, capitalised, is_framing, kind_of

_RUNNING_ON = ("cut_to", "dissolve_to", "fade_in_to", "flashback_to")
_KINDS = ("cut", "black", "dissolve", "fade_in", "fade_out", "flashback", "present", "the_end", *_RUNNING_ON)
_STORY_TIME = ("flashback", "present")

_PHRASE = any_of(*_KINDS)
_LEADING = re.compile(rf"(?P<open>{OPEN})?(?P<phrase>{_PHRASE})(?(open)[.:]?{CLOSE}|(?![A-Za-z]|-\w))")
_TRAILING = re.compile(
    rf"(?:(?<=[{STOPS}\"\u201d)\]]) ?| (?={OPEN})){OPEN}?(?P<phrase>{_PHRASE})[.:\u3002]?{CLOSE}?[.\u3002]?$"
)
_INNER_CUT = re.compile(rf"[{STOPS}] {any_of('cut_to', 'dissolve_to')}[: ]|[{STOPS}] CUT:")
_PUNCTUATION = re.compile(rf" ?(?:$|[:.!\uff1a\u3002\u2013\u2014]|{DASH}+ |{OPEN})")
_PARTICIPLE = re.compile(rf" (?!{any_of('article')} )(?P<words>[a-z]+(?: [a-z]+){{0,2}}), {any_of('article')} ")
"""What follows "Cut to" in "Cut to pieces, the cake lies there", where it describes the sentence's subject."""


@dataclass
class Marked:
    """A text without its marks."""

    text: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    doubt: str = ""


def mark_of(text: str) -> str:
    """Returns the mark that is the whole text, or an empty string."""
    return kind_of(text, _KINDS).removesuffix("_to")


def take_marks(text: str) -> Marked:
    """Takes the marks off the start and the end of a text, and out of its brackets."""
    marked = Marked(text)
    while _take_leading(marked):
        pass

    def take_bracket(bracket: re.Match[str]) -> str:
        kind = kind_of(bracket["inside"], (*_STORY_TIME, "no_end_frame"))
        ends_flashback_after = kind == "present" and bracket.end() == len(bracket.string)
        if not kind or (ends_flashback_after and "flashback" in bracket[0].lower()):
            return bracket[0]
        marked.before.append(kind)
        return ""

    marked.text = BRACKET.sub(take_bracket, marked.text).strip()
    while _take_trailing(marked):
        pass
    if _INNER_CUT.search(marked.text):
        marked.doubt = "has a cut inside it, and is read as one shot. To cut there, start a new shot."
    return marked


def _take_leading(marked: Marked) -> bool:
    match = _LEADING.match(marked.text)
    if not match:
        return False
    phrase = match["phrase"]
    kind = kind_of(phrase, _KINDS)
    rest = marked.text[match.end() :]
    if kind == "the_end" and rest.strip(STOPS + SEPARATORS):
        return False

    is_set_apart = bool(match["open"] or _PUNCTUATION.match(rest))
    is_set_apart |= kind in _STORY_TIME and rest.startswith((",", "\uff0c"))
    is_set_apart |= phrase.isascii() and phrase.isupper() and not rest.isupper()
    if not is_set_apart:
        runs_on = rest.startswith((" ", ",")) or re.match(UNSPACED, phrase)
        if kind not in _RUNNING_ON or not runs_on:
            return False
        participle = _PARTICIPLE.match(rest)
        if participle and not is_framing(participle["words"]):
            marked.doubt = f'is read as action, with no cut. For a cut, write "{phrase.upper()}:".'
            return False

    marked.before.append(kind.removesuffix("_to"))
    marked.text = rest.lstrip(SEPARATORS + ".!*\u3002")
    if kind in _STORY_TIME:
        marked.text = capitalised(marked.text)
    return True


def _take_trailing(marked: Marked) -> bool:
    match = _TRAILING.search(marked.text)
    if not match:
        return False
    mark = mark_of(match["phrase"])
    # "A beach. Present day." says when this shot is, but "END FLASHBACK" is about the next one.
    is_about_this_shot = mark == "fade_in" or (mark in _STORY_TIME and not match["phrase"].isupper())
    if mark == "present" and re.search(any_of("flashback"), match["phrase"]):
        is_about_this_shot = False
    if is_about_this_shot:
        marked.before.append(mark)
    else:
        marked.after.insert(0, mark)
    marked.text = marked.text[: match.start()].rstrip()
    return True
