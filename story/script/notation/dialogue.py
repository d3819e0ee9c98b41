"""Takes dialogue out of a shot's text, by its labels and its punctuation alone."""

import re

from ..shots import Quotation, SpokenLine
from .names import is_character, is_name, natural_name
from .words import BRACKET, COLON, SEPARATORS, STOPS, UNSPACED, capitalised, ends_sentence, is_framing, is_word

_QUOTED = (
    r"(?<!\d)\"[^\"]+\"|\u201c[^\u201c\u201d]+\u201d|\u201e[^\u201e\u201c\u201d]+[\u201c\u201d]"
    r"|\u00ab[^\u00ab\u00bb]+\u00bb|\u300c[^\u300c\u300d]+\u300d"
    r"|(?<!\w)['\u2018](?:[^'\u2018\u2019]|(?<=\w)['\u2019](?=\w))+(?<=[,.!?])['\u2019](?!\w)"
)
_QUOTE = re.compile(_QUOTED)
_NAME_LETTER = rf"[^:\uff1a()\uff08\"\u201c,;{STOPS}]"
_CUE = rf"(?P<name>(?:[DM][RrSs]{{1,2}}\. )?(?![\s/]){_NAME_LETTER}{{1,40}}?)"
_NOTES = r"(?: ?[(\uff08][^()\uff09]{1,80}[)\uff09])*"
_LABELLED = re.compile(
    rf"(?:^|(?<=[{STOPS}\"\u201d;/]))\s?{_CUE}(?P<notes>{_NOTES}) ?{COLON}(?P<more>{_NOTES}) ?(?P<quote>{_QUOTED})\.?"
)
_UNQUOTED = re.compile(rf"{_CUE}(?P<notes>{_NOTES}) ?{COLON}(?P<more>{_NOTES}) ?(?P<words>.+)")
_SENTENCE_END = re.compile(r"(?<!\b[DM][rs])(?<!\bMrs)[.!?\u2026]+(?= |$)|[\u3002\uff01\uff1f]+")
_BEFORE_CUE = re.compile(rf"(?<=[{STOPS})])(?<!\b[DM][RS]\.)(?<!MRS\.) (?=[A-Z][A-Z0-9 ]{{1,30}}{_NOTES}: )")
_PAUSES = ",:\uff0c\uff1a"
_LEADS_TO_QUOTE = re.compile(rf"^$|[{_PAUSES})] ?$|^[\u30a0-\u30ff\u3400-\u9fff]{{1,6}}$")
"""Matches what stands before a quoted line: nothing, a pause, or a name alone, as Japanese scripts have it."""


def spoken_line(cue: str, words: str) -> SpokenLine:
    """Returns the line for a cue such as 'NADIA (V.O.) (softly)'."""
    notes = [note.strip() for bracket in BRACKET.finditer(cue) for note in bracket["inside"].split(",")]
    name = BRACKET.sub("", cue).strip(" ^")
    is_narrated = is_word(name, "voice_over")
    off_screen = is_narrated or any(is_word(note, "off_screen") for note in notes)
    manners = [note for note in notes if note and not is_word(note, "off_screen", "continued")]
    if is_narrated:
        name = ""
        if manners and manners[0][0].isupper() and is_name(manners[0]):
            name = manners.pop(0)
    if _QUOTE.fullmatch(words) and words[1:-1].strip():
        words = words[1:-1]
    return SpokenLine(text=words, speaker=natural_name(name), manner=", ".join(manners), off_screen=off_screen)


def take_labelled_speech(text: str, script_text: str) -> tuple[str, list[SpokenLine]]:
    """Returns a text without its lines of the form `NAME (manner): "words"`, and those lines."""
    lines = []

    def take(match: re.Match[str]) -> str:
        name = match["name"].strip()
        # Without spaces or capitals, a name cannot be told from a name and a verb.
        is_unclear = re.match(UNSPACED, name) and not match["notes"] and not is_character(name, script_text)
        if not is_name(name) or is_framing(name) or is_unclear:
            return match[0]
        lines.append(spoken_line(name + match["notes"] + match["more"], match["quote"]))
        return ""

    rest = _LABELLED.sub(take, text).strip()
    if lines:
        return rest, lines

    match = _UNQUOTED.fullmatch(text)
    if match and match["name"].isupper() and is_name(match["name"]) and not is_framing(match["name"]):
        cue = match["name"] + match["notes"] + match["more"]
        if match["notes"] or is_character(match["name"], script_text):
            return "", [spoken_line(cue, match["words"])]
    return text, []


def take_cued_speech(sound: str) -> tuple[str, list[SpokenLine]]:
    """Returns a sound without the sentences that follow a name in capitals, as in 'DAD: Hello.', and those lines."""
    sounds, lines = [], []
    for piece in _BEFORE_CUE.split(sound):
        match = _UNQUOTED.fullmatch(piece)
        if match and match["name"].isupper() and is_name(match["name"]) and ends_sentence(piece):
            lines.append(spoken_line(match["name"] + match["notes"] + match["more"], match["words"]))
        else:
            sounds.append(piece)
    return " ".join(sounds), lines


def read_dialogue(text: str, cue: str = "") -> list[SpokenLine]:
    """Returns the lines in a field that holds only dialogue. `cue` is for those that name no speaker."""
    quotes = list(_QUOTE.finditer(text))
    unquoted = _UNQUOTED.fullmatch(text)
    is_quoted = bool(quotes) and _LEADS_TO_QUOTE.search(text[: quotes[0].start()]) is not None
    if not is_quoted:
        if not unquoted or not is_name(unquoted["name"]):
            return [spoken_line(cue, text)]
        turns = re.split(rf"(?<=[{STOPS}]) (?:/ )?(?=[A-Z][\w']*{_NOTES}: )", text, maxsplit=20)
        if len(turns) > 1:
            return [line for turn in turns for line in read_dialogue(turn, cue)]
        return [spoken_line(unquoted["name"] + unquoted["notes"] + unquoted["more"], unquoted["words"])]

    lines = []
    start = 0
    for quote in quotes:
        lead = text[start : quote.start()].strip(SEPARATORS + "./")
        start = quote.end()
        tail = text[start:].strip(SEPARATORS + ".") if len(quotes) == 1 else ""
        lines.append(spoken_line(_cue_from(f"{lead} {tail}".strip(), cue), quote[0]))
    return lines


def _cue_from(words: str, default: str) -> str:
    """Returns the cue in the words around a quoted line. Any that are not a name say how it is spoken."""
    name = BRACKET.sub("", words).strip(SEPARATORS)
    notes = "".join(bracket[0] for bracket in BRACKET.finditer(words))
    if is_name(name):
        return name + notes
    return f"{default}{notes} ({name})"


def take_quotations(text: str) -> tuple[str, list[Quotation]]:
    """Returns prose without the quotations that are punctuated as speech, and where each of them stood."""
    if not any(map(_is_speech, _QUOTE.finditer(text))):
        return text, []
    remainders, quotations = [], []
    for sentence in _sentences(text):
        quotes = [quote for quote in _QUOTE.finditer(sentence) if _is_speech(quote)]
        remainder = _without(sentence, quotes)
        remainders.append(remainder)
        for quote in quotes:
            words = re.sub("[,\uff0c]$", "", quote[0][1:-1].strip())
            quotations.append(Quotation(text=words, sentence=sentence, remainder=remainder or sentence))
    return " ".join(filter(None, remainders)), quotations


def _is_speech(quote: re.Match[str]) -> bool:
    words = quote[0][1:-1].strip()
    if not any(map(str.isalnum, words)):
        return False
    before = quote.string[: quote.start()].rstrip()
    after = quote.string[quote.end() :]
    is_phrase = " " in words or re.search(UNSPACED, words) is not None
    is_in_list = re.search('["\u201d],$|,["\u201d]$', before) is not None
    is_introduced = before.endswith(tuple(_PAUSES)) and not is_in_list
    begins_sentence = not before or ends_sentence(before)
    if words[-1] in STOPS + ",\uff0c\u2014":
        return is_introduced or begins_sentence or (is_phrase and words[-1] != "," and not words.isupper())
    if is_introduced:
        return is_phrase or not after.strip(STOPS)
    return begins_sentence and (after.startswith(",") or not after.strip(STOPS))


def _sentences(text: str) -> list[str]:
    """Splits prose into sentences. One that is only a quotation stays with its neighbour, which may say whose it is."""
    quotes = list(_QUOTE.finditer(text))
    masked = _QUOTE.sub(lambda quote: "_" * len(quote[0]), text)
    ends = {end.end() for end in _SENTENCE_END.finditer(masked)}
    for quote in quotes:
        following = text[quote.end() : quote.end() + 2]
        if ends_sentence(quote[0]) and following.startswith(" ") and following.isupper():
            ends.add(quote.end())

    sentences: list[str] = []
    start = 0
    for end in sorted({*ends, len(text)}):
        sentence = text[start:end]
        start = end
        if sentences and (_is_only_quoted(sentence) or _is_only_quoted(sentences[-1])):
            sentences[-1] += sentence
        else:
            sentences.append(sentence)
    return [sentence.strip() for sentence in sentences]


def _is_only_quoted(sentence: str) -> bool:
    return not any(map(str.isalnum, _QUOTE.sub("", sentence)))


def _without(sentence: str, quotes: list[re.Match[str]]) -> str:
    if not quotes:
        return sentence
    starts = [0, *(quote.end() for quote in quotes)]
    ends = [*(quote.start() for quote in quotes), len(sentence)]
    pieces = [sentence[start:end].strip(SEPARATORS) for start, end in zip(starts, ends, strict=True)]
    remainder = " ".join(piece for piece in pieces if piece.strip(STOPS))
    if remainder and not ends_sentence(remainder):
        remainder += "\u3002" if re.match(UNSPACED, remainder[-1]) else "."
    return capitalised(remainder)
