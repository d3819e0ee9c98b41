"""Recognises a chat model's replies that are not answers, even though they may hold an answer's word.

The API has no field for these, so they are known by their wording. What is not recognised here must still have the
form of an answer, which `replies` checks.
"""

import re

_PICTURE = r"(?:image|picture|photo(?:graph)?|frame|video|clip|attachment|visual(?: input| content| data)?)s?"
_NOT = r"(?:not|cannot|never|unable to|failed to|\w+n't)"
_SENT = r"(?:provided|attached|included|uploaded|shared|supplied|sent|given|received|available|loaded|missing)"
_NOTHING_IN_THE_SCENE = (
    rf"(?=\s*(?:$|[.,;:!)\u2014]|(?:(?:was|were|is|are|has|have|been|being|that|you) )*{_SENT}\b"
    r"|(?:here|to|for|at all|so|and|but|came|you|with your|in (?:your|the|this|our) (?:message|prompt|request|chat|"
    r"conversation|input|question))\b))"
)
"""What follows "no picture" in a complaint. "No picture on the wall" and "no frame shows it" are about the scene."""

_MISSING_PICTURE = (
    rf"(?<!has )(?<!shows )\bno (?:actual )?{_PICTURE}\b{_NOTHING_IN_THE_SCENE}",
    rf"\bwithout (?:seeing )?(?:an? |the |any )?{_PICTURE}\b{_NOTHING_IN_THE_SCENE}",
    rf"\b{_NOT} (?:\w+ ){{0,2}}(?:see|view|access|open|find|have|get|got|receive|process|analy[sz]e|interpret|read|"
    rf"load|give|provide|attach|include|upload|share|send|sent)\w* "
    rf"(?:(?:an?|any|the|your|this|these|access to|{_SENT}) )*"
    rf"{_PICTURE}\b(?: or {_PICTURE})?{_NOTHING_IN_THE_SCENE}",
    rf"\b(?:there isn't|there is not|there aren't|there are not) (?:an?|any) {_PICTURE}\b{_NOTHING_IN_THE_SCENE}",
    rf"\b{_PICTURE} (?:\w+ ){{0,2}}{_NOT} (?:been |be |to )?"
    rf"(?:{_SENT}|(?:up)?load|found|arrive|come through)\b(?! to the| on )",
    rf"\b{_PICTURE} (?:is|are|was|were|seems?|appears?)(?: to be)? (?:missing|unavailable|corrupt\w*)(?! \w)",
    r"\b(?:please|could you|can you|if you|forgot to) (?:\w+ )?(?:re-?)?(?:provide|attach|upload|share|send)\b",
    r"\b(?:nothing (?:was|is|has been) (?:attached|uploaded|provided)(?! to the))",
    r"\btext-(?:only|based) (?:ai|model|assistant)",
)
_REFUSAL = (
    rf"\bi(?:'m| am| do| will| can| would)? (?:{_NOT}|must not)(?: be)?(?: (?:able|allowed|going|permitted) to)? "
    r"(?:help|assist|answer|comply|provide|do (?:that|this)|fulfil+|identify|discuss|describe|engage|respond|continue|"
    r"process|analy[sz]e|comment|share|have (?:access|the (?:cap)?ability))\b",
    rf"\bi(?:'m| am)? {_NOT}(?: able to)?(?=\s*(?:$|[.!]))(?<!do not)(?<!don't)",
    r"\bi (?:must |have to )?(?:decline|refuse)\b",
    r"\bas an? (?:ai|(?:large )?language model)\b",
    r"\b(?:against|violates?) (?:\w+ ){1,3}(?:polic(?:y|ies)|guidelines)\b",
)
_HESITATION = (
    r"(?:^|[.,!:\u2014\u2026-] ?)(?:but |oh |no )?(?:wait|hm+|hold on|actually,|on second thought)(?!\w)",
    r"\b(?:let me|let's|the user|thinking process|whether|sorry|apolog\w+|no idea)\b",
    r"\b(?:i|we)(?:'d|'ll| would| will| first)? (?:need|should|must|have to)\b",
    rf"\b(?:{_NOT}|impossible to|hard to|difficult to|no way to) "
    r"(?:\w+ ){0,2}(?:tell|determined?|know|say|sure|certain)\b",
    rf"\b(?:{_NOT}|insufficient) (?:have )?(?:enough |sufficient )?(?:information|context)\b",
    rf"\bi {_NOT} see anything(?! \w)",
    r"(?:^|[.,!] )(?:or )?(?:maybe|perhaps)\b",
)
_PERCEPTION = re.compile(
    rf"\bi(?: can| could| do| would)?(?: {_NOT})?(?: clearly)? (?:see|think|believe|notice|spot|find|detect|observe)\b"
    rf"(?! (?:an?|any|the|your) {_PICTURE}\b(?! (?:of|on)\b))"
)
"""The one way in which an answer speaks of the model, as in "I don't see a ball"."""
_ABOUT_THE_CHAT = re.compile(r"\b(?:i|me|my|you|your|message|prompt|request|input|error|upload\w*)\b|\?")
"""An answer is about the scene. Excuses are too many to list, but they are about the model or the conversation."""

_DECLINING = re.compile("|".join([*_MISSING_PICTURE, *_REFUSAL]))
_HESITATING = re.compile("|".join(_HESITATION))
_QUOTATION = re.compile(r'(?<=\w )"[^"]*"|(?<=[:,] )"[^"]*"')


def declines(text: str) -> bool:
    """Returns whether the model refuses, or says that it was shown no picture.

    Such a model must not be pressed for a one-word answer, since it would then guess.
    """
    return _DECLINING.search(_own_words(text)) is not None


def hesitates(text: str) -> bool:
    """Returns whether the model is still thinking aloud, says that it does not know, or speaks of something else."""
    words = _own_words(text)
    if _HESITATING.search(words):
        return True
    return _ABOUT_THE_CHAT.search(_PERCEPTION.sub("", words)) is not None


def _own_words(text: str) -> str:
    """Returns the text on one line and in lower case, without what it quotes, such as a sign or a character's line."""
    text = text.replace("\u2019", "'").replace("*", "").lower()
    text = re.sub(r"(?<=\w)[ \t]*\n", ". ", text)
    return _QUOTATION.sub("it", " ".join(text.split()))
