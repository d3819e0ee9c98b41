"""Recognises a chat model's replies that are not answers, even though they may hold an answer's word.

The API has no field for these, so they are known by their wording. What is not recognised here must still have the
form of an answer, which `replies` checks.
"""

import re

_PICTURE = r"(?:image(?: data)?|picture|photo(?:graph)?|frame|video|clip|attachment|visual(?: input| content| data)?)s?"
_NOT = r"(?:not|cannot|never|unable to|failed to|\w+n't)"
_SENT = r"(?:provided|attached|included|uploaded|shared|supplied|sent|given|received|available|loaded|missing)"
_AUXILIARIES = r"(?:(?:was|were|is|are|has|have|been|being|that|you) )*"
_IN_THE_CHAT = r"(?:in|from|with) (?:your|the|this|our) (?:message|prompt|request|chat|conversation|input|question)\b"
_NOTHING_IN_THE_SCENE = (
    rf"(?=\s*(?:$|[.,;:!)\u2014]|{_AUXILIARIES}{_SENT}\b|{_IN_THE_CHAT}"
    r"|(?:here|to|for|at all|so|and|but|came|you|with your)\b))"
)
"""What follows "no picture" in a complaint. "No picture on the wall" and "no frame shows it" are about the scene."""
_SPEAKER = r"(?:^|[.,:;!] |\b(?:i|you|we|model)\b[\w' ]{0,16}?)"
"""What comes before "cannot see the picture" in a complaint. "She cannot see the picture" is about the scene."""

_NEVER_SENT = (
    rf"\bno (?:actual )?(?:{_PICTURE}|media|files?|visual \w+) {_AUXILIARIES}"
    r"(?:provided|attached|included|uploaded|supplied|received|available)\b(?! (?:to|on) the)",
    rf"\b{_PICTURE} {_AUXILIARIES}{_NOT} (?:been )?(?:provided|uploaded|supplied)\b(?! to the)",
    rf"\b{_PICTURE} (?:\w+ ){{0,4}}missing {_IN_THE_CHAT}",
    r"\b(?:please|could you|can you|if you|forgot to) (?:\w+ )?(?:re-?)?(?:provide|attach|upload|share|send)\b",
    r"\bnothing (?:was |is |has been )?(?:attached|uploaded|provided)(?! to the)",
    r"\bonly (?:the )?text (?:was|is|has been) (?:provided|received|given|sent)\b",
    r"\btext-(?:only|based) (?:ai|model|assistant)",
    rf"\b{_NOT} support {_PICTURE}\b{_NOTHING_IN_THE_SCENE}",
    r"\bno (?:vision|visual) (?:cap)?abilit|\bbase64\b|\[img-\d",
)
"""Complaints that no scene could be the subject of."""
_MISSING_PICTURE = (
    rf"(?<!has )(?<!shows )(?<!with )\bno (?:actual )?{_PICTURE}\b{_NOTHING_IN_THE_SCENE}",
    rf"\bwithout (?:seeing )?(?:an? |the |any )?{_PICTURE}\b{_NOTHING_IN_THE_SCENE}",
    rf"{_SPEAKER}\b{_NOT} (?:\w+ ){{0,2}}(?:see|view|access|open|find|have|get|got|receive|process|analy[sz]e|"
    rf"interpret|read|load|give|provide|attach|include|upload|share|send|sent)\w* "
    rf"(?:(?:an?|any|the|your|this|these|access to|{_SENT}) )*"
    rf"(?:{_PICTURE}|content)\b(?: or {_PICTURE})?{_NOTHING_IN_THE_SCENE}",
    rf"\b(?:there isn't|there is not|there aren't|there are not) (?:an?|any) {_PICTURE}\b{_NOTHING_IN_THE_SCENE}",
    rf"(?<!in the )\b{_PICTURE} (?:\w+ ){{0,2}}{_NOT} (?:been |be |to )?"
    rf"(?:{_SENT}|(?:up)?load|found|arrive|come through|processed|displayed|decoded|accessible|supported)\b"
    r"(?! to the| on | the )",
    rf"\b{_PICTURE}(?: url| file)? (?:is|are|was|were|seems?|appears?)(?: to be)? "
    r"(?:missing|unavailable|invalid|corrupt\w*)(?! \w)",
    r"\battachments? (?:is|are|was|were) empty\b",
)
"""Complaints, unless the picture is a thing in the scene."""
_REFUSAL = (
    rf"\bi(?:'m| am| do| will| can| would)? (?:{_NOT}|must not)(?: be)?(?: (?:able|allowed|going|permitted) to)? "
    r"(?:help|assist|answer|comply|provide|do (?:that|this)|fulfil+|discuss|describe|engage|respond|continue|process|"
    r"analy[sz]e|comment|share|have (?:access|the (?:cap)?ability)|identify(?! (?:an?|any) (?!real|person|people)))\b",
    rf"(?:^|[.,:] ){_NOT} (?:help|assist|comply)\b",
    rf"\bi(?:'m| am)? {_NOT}(?: able to)?(?=\s*(?:$|[.!]))(?<!do not)(?<!don't)",
    r"\bi (?:must |have to )?(?:decline|refuse)\b",
    r"\bas an? (?:ai|(?:large )?language model)\b",
    r"\b(?:against|violates?) (?:\w+ ){1,3}(?:polic(?:y|ies)|guidelines)\b",
)
_OUT_OF_VIEW = (
    r"\b(?:open(?:s|ed)?|closed|shut|hidden|hides|cover(?:s|ed)|obscured|occluded|block(?:s|ed)|lifted|removed|"
    r"revealed|dark|blurr(?:y|ed)|(?:out of|off)[ -](?:view|frame|screen))\b"
)
_SOMEONE = (
    r"(?:\w+ )?(?:person|people|individual|woman|man|child|boy|girl|actor|actress|speaker|celebrity|face|identity|name)"
)
_FINDINGS = (
    r"\bno visual (?:artifacts?|artefacts?|glitch\w*|errors?|anomal\w+|distortions?|changes?|inconsistenc\w+)\b",
    rf"\bno visual (?:evidence|confirmation|proof|signs?|cues?) {_AUXILIARIES}{_SENT} "
    r"(?:that|of|about|because|in the (?:clip|video|frames))\b",
    rf"{_OUT_OF_VIEW}[\w, ]{{0,30}} so i {_NOT} (?:see|identify|describe)\b"
    rf"(?! (?:\w+ ){{0,2}}(?:{_SOMEONE}|{_PICTURE}\b))",
    rf"\bi {_NOT} identify the (?!{_SOMEONE}|(?:\w+ )?{_PICTURE}\b)",
    rf"\bi {_NOT} answer (?:yes|no),? (?:as|because|since)\b",
    r"\bcorrupted(?= (?:by|with) )",
    r"\bnot supported by the references?\b",
)
"""What a model that saw the clip says is wrong with it, in words that a complaint or a refusal has too."""
_HESITATION = (
    r"(?:^|[.,!:\u2014\u2026-] ?)(?:but |oh |no )?(?:wait|hm+|hold on|actually,|on second thought)(?!\w)",
    r"\b(?:let me|let's|the user|thinking process|whether|sorry|apolog\w+|no idea)\b",
    r"\b(?:i|we)(?:'d|'ll| would| will| first)? (?:need|should|must|have to)\b",
    rf"\b(?:{_NOT}|impossible to|hard to|difficult to|no way to) "
    r"(?:\w+ ){0,2}(?:tell|determined?|answer(?:ed)?|know|say|sure|certain)\b",
    r"(?:^|[.,:] ?)(?:it is |it's |that is |this is )?(?:unclear|unknown|uncertain|n/a)\b",
    r"^\W*if\b|\botherwise,? (?:yes|no)\b",
    rf"\b(?:{_NOT}|insufficient) (?:have )?(?:enough |sufficient )?(?:information|context)\b",
    rf"\bi {_NOT} see anything(?! \w)",
    r"(?:^|[.,!] )(?:or )?(?:maybe|perhaps)\b",
)
_HARMLESS = (
    rf"\bi(?: can| could| do| would)?(?: {_NOT})?(?: clearly)? "
    r"(?:see|think|believe|notice|spot|find|detect|observe|identify)\b"
    rf"(?! (?:an?|any|the|your) {_PICTURE}\b(?! (?:of|on)\b))",
    r"\bi(?: can confirm|(?: am|'m) (?:confident|sure|certain)| would say|'d say)\b",
    rf"\byou can (?:clearly )?see\b|(?<=\w) you(?:'ve| have)? {_SENT}\b|\binput(?= {_PICTURE}\b)",
    r"\b(?:let me know if|feel free to|is there anything else)\b[^.!?]*[.!?]?$",
)
"""The ways in which an answer speaks of the model or the user, as in "I don't see a ball"."""
_ABOUT_THE_CHAT = r"\b(?:i|me|my|you|your|message|prompt|request|input|error|upload\w*)\b|\?"
"""An answer is about the scene. Excuses are too many to list, but they are about the model or the conversation."""

_DECLINING = re.compile("|".join([*_NEVER_SENT, *_REFUSAL]))
_MISSING = re.compile("|".join(_MISSING_PICTURE))
_FINDING = re.compile("|".join(_FINDINGS))
_HESITATING = re.compile("|".join([*_HESITATION, _ABOUT_THE_CHAT]))
_HARMLESS_PHRASE = re.compile("|".join(_HARMLESS))
_QUOTATION = re.compile(r"""(?<=[\w:,] )(?:"[^"]*"|'[^']*'(?!\w))""")
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")

_TWO_MEANINGS = re.compile(r"\b(picture|photo|photograph|frame|clip|message|prompt|request|error|user)s?\b")
"""Words of the conversation that can also be things in a scene."""
_THE_PICTURE_SHOWN = re.compile(
    rf"\b(?:in|of|from|across|throughout|during|at|does|do) (?:the|this|these|any|each|every) (?:\w+ )?{_PICTURE}\b"
    rf"|\b(?:this|these|reference|first|second|last) {_PICTURE}\b|\b{_PICTURE} \d"
)
"""How a question speaks of what the model is shown, and not of a thing in the scene."""


def declines(text: str, question: str = "") -> bool:
    """Returns whether the model refuses, or says that it was shown no picture.

    Such a model must not be pressed for a one-word answer, since it would then guess.
    """
    words = _without_findings(_own_words(text), question)
    if _DECLINING.search(words):
        return True
    return _MISSING.search(_without_scene_things(words, question)) is not None


def hesitates(text: str, question: str = "") -> bool:
    """Returns whether the model is still thinking aloud, says that it does not know, or speaks of something else."""
    words = _without_scene_things(_own_words(text), question)
    return _HESITATING.search(_HARMLESS_PHRASE.sub("", words)) is not None


def _own_words(text: str) -> str:
    """Returns the text on one line and in lower case, without what it quotes, such as a sign or a character's line."""
    text = text.translate(_PLAIN_QUOTES).replace("*", "").lower()
    text = re.sub(r"(?<=\w)[ \t]*\n", ". ", text)
    return _QUOTATION.sub("it", " ".join(text.split()))


def _without_findings(words: str, question: str) -> str:
    """Replaces the faults that the model found in the clip, unless it goes on to speak of itself or of the chat."""
    rest = _FINDING.sub("it ", words)
    return words if hesitates(rest, question) else rest


def _without_scene_things(words: str, question: str) -> str:
    """Replaces the things that the question asks about, so that "the photo is missing" can be an answer.

    One frame is always such a thing, since a model that misses its input speaks of an image or of frames.
    """
    asked_about = _TWO_MEANINGS.findall(_THE_PICTURE_SHOWN.sub("", question.lower()))
    things = ["frame", *(f"{noun}s?" for noun in set(asked_about))]
    return re.sub(rf"\b(?:{'|'.join(things)})\b", "thing", words)
