"""Reads labels, such as `Camera:` and `Shot 3`, and the names of columns."""

import re

from ..parts import Field
from .words import BRACKET, CLOSE, COLON, DASH, OPEN, SEPARATORS, STOPS, any_of, kind_of

_SHOT_ROLES = (
    *("action", "opening", "camera", "look", "style", "sound", "dialogue", "voice_over", "seconds", "time", "place"),
    *("transition", "end_frame", "caption", "note"),
)
_LINE_ROLES = (*_SHOT_ROLES, "title", "cast", "total", "list", "shot", "scene")
_COLUMN_ROLES = (*_LINE_ROLES, "number", "speaker", "manner", "start", "end", "cut", "flashback", "no_end_frame")

_CHINESE_NUMBER = "[\u4e00\u4e8c\u4e09\u56db\u4e94\u516d\u4e03\u516b\u4e5d\u5341]+"
_NUMBER = rf"\d{{1,4}}(?:[.-]\d{{1,3}}(?![\d:]| ?s\b))?[A-Za-z]?(?![A-Za-z\d])|{_CHINESE_NUMBER}"
_SPELLED_NUMBER = r"(?i:one|two|three|four|five|six|seven|eight|nine|ten)\b|[IVX]+\b"
_COUNTED = any_of("shot", "scene", "act")
_NUMBERED = re.compile(
    rf"(?P<open>{OPEN})?(?P<word>{_COUNTED})\.? ?#?(?P<number>{_NUMBER}|(?<= )(?:{_SPELLED_NUMBER}))"
    rf"(?: ?(?:of|/) ?\d+)?(?(open){CLOSE}?)(?= ?(?:$|[.,:)|/\u00b7\uff1a\u3001]|{DASH}|{OPEN})|(?<={CLOSE})| [^a-z])"
)
_LABEL = re.compile(rf"(?P<label>(?:[^:\uff1a,;\"\u201c{STOPS}]|(?<=\b\w)\.){{1,48}}?) ?{COLON}(?!//)(?!(?<=\d:)\d) ?")
_INLINE_LABEL = re.compile(
    rf"(?:(?<=[{STOPS}|;\"\u201d)\]\uff1b])|(?<= {DASH})) ?"
    rf"(?P<label>{any_of(*_SHOT_ROLES)}(?: ?\([^()]{{1,40}}\))?) ?{COLON} ?"
)
_MAX_LABEL_WORDS = 3
_MAX_UNSPACED_LABEL = 6


def label_role(label: str, roles: tuple[str, ...] = _LINE_ROLES) -> str:
    """Returns what a label such as 'Duration (s)' or 'Camera / Lens' stands for, or an empty string."""
    bare = BRACKET.sub("", label)
    role = kind_of(bare, roles)
    if role:
        return role
    found = [kind_of(piece, roles) for piece in re.split(r"[/&+]| and ", bare)]
    # A mixed value goes to the role that can take it apart.
    for broad_role in ("action", "sound", "camera"):
        if broad_role in found:
            return broad_role
    return next(filter(None, found), "")


def column_role(name: str, exact: bool = False) -> str:
    """Returns what a column or a JSON key stands for. Unless `exact`, one known word in its name is enough."""
    role = label_role(name, _COLUMN_ROLES)
    if role or exact:
        return role
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", BRACKET.sub("", name))
    roles = [kind_of(word, _COLUMN_ROLES) for word in re.findall(r"[^\W_]+|#", spaced)]
    if roles and roles[-1] in ("note", "seconds"):
        return roles[-1]
    if len(roles) == 2 and roles[0] in ("shot", "scene") and roles[1] == "number":
        return roles[0]
    if len(roles) == 2 and roles[0] in ("shot", "scene") and roles[1] in ("title", "speaker"):
        return "title"
    for role in ("camera", "sound", "dialogue", "voice_over", "look", "seconds", "place", "start", "end", "action"):
        if role in roles and (role == roles[0] or role == roles[-1]):
            return role
    return ""


def split_number(text: str) -> tuple[str, str, str]:
    """Splits 'Shot 3: She waves.' into 'shot', '3' and the rest. The first two are empty if it has no such label."""
    undecorated = re.sub(r"^[^\w(\[\"'\u201c\uff08\u3010]+", "", text)
    match = _NUMBERED.match(undecorated)
    if not match:
        return "", "", text
    rest = undecorated[match.end() :].lstrip(SEPARATORS + ".)/\u00b7")
    if match["open"] and not re.search(CLOSE, match[0]):
        rest = re.sub(CLOSE, "", rest, count=1)
    return kind_of(match["word"], ("shot", "scene", "act")), match["number"], rest


def split_label(line: int | None, text: str) -> Field | None:
    """Returns the field if a text begins with a label, known or not, or is one in brackets."""
    bracket = BRACKET.fullmatch(text)
    if bracket:
        text = bracket["inside"]
    match = _LABEL.match(text)
    if not match:
        return None
    label = match["label"].strip()
    if len(re.findall(OPEN, label)) != len(re.findall(CLOSE, label)):
        return None
    role = label_role(label)
    bare = BRACKET.sub("", label)
    is_long = len(bare.split()) > _MAX_LABEL_WORDS
    if not bare.isascii() and " " not in bare and bare.lower() == bare.upper():
        is_long = len(bare) > _MAX_UNSPACED_LABEL
    if not role and (is_long or not any(map(str.isalpha, bare))):
        return None
    return Field(line, role, label, text[match.end() :])


def split_inline(whole: Field) -> list[Field]:
    """Splits a field at the known labels that follow a sentence or stand in brackets."""
    bracketed = []

    def take_bracket(bracket: re.Match[str]) -> str:
        inner = split_label(whole.line, bracket["inside"])
        if inner is None or inner.role not in _SHOT_ROLES:
            return bracket[0]
        bracketed.append(inner)
        return ""

    text = BRACKET.sub(take_bracket, whole.text).strip()
    fields = []
    role, label, start = whole.role, whole.label, 0
    for match in _INLINE_LABEL.finditer(text):
        before = text[: match.start()]
        is_quoted = before.count('"') % 2 == 1 or before.count("\u201c") > before.count("\u201d")
        if is_quoted:
            continue
        fields.append(Field(whole.line, role, label, text[start : match.start()].rstrip(SEPARATORS)))
        role, label, start = label_role(match["label"]), match["label"], match.end()
    fields.append(Field(whole.line, role, label, text[start:]))
    return fields + bracketed
