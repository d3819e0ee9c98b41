"""Shows how a script was read, as JSON and in words, before any model is loaded."""

import textwrap
from typing import Any

from ..script.shots import CastMember, LeftOut, Script, ScriptShot, SpokenLine

_EXCERPT_LENGTH = 70


def plan_document(script: Script) -> dict[str, Any]:
    """Returns the plan as JSON values. Its `seconds` is null unless the script gives every shot a length."""
    document = script.model_dump(mode="json")
    for shot in document["shots"]:
        shot["place"] = shot["place"] or None
    lengths = _given_lengths(script)
    document["seconds"] = None
    if len(lengths) == len(script.shots):
        document["seconds"] = round(sum(lengths), 3)
    return document


def describe_plan(script: Script) -> str:
    """Returns the plan for people: the shots, what is left out, and what was unclear."""
    header = []
    if script.title:
        header.append(f"Title: {script.title}")
    if script.style:
        header.append(f"Style: {script.style}")
    if script.music:
        header.append(f"Music: {script.music}")
    header += [f"Cast: {_describe_member(member)}" for member in script.cast]

    shots = []
    for number, shot in enumerate(script.shots, 1):
        shots += _describe_shot(number, shot)

    sections = [header, shots, [_describe_total(script)]]
    if script.left_out:
        sections.append(["Not filmed:", *map(_describe_left_out, script.left_out)])
    if script.doubts:
        sections.append(["Please check:", *(f"  {doubt}" for doubt in script.doubts)])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _given_lengths(script: Script) -> list[float]:
    return [shot.seconds for shot in script.shots if shot.seconds is not None]


def _describe_total(script: Script) -> str:
    count = len(script.shots)
    total = "1 shot" if count == 1 else f"{count} shots"
    lengths = _given_lengths(script)
    if not lengths:
        return f"{total}."
    if len(lengths) == count:
        return f"{total}, {sum(lengths):g} s."
    return f"{total}: {sum(lengths):g} s, and {count - len(lengths)} of the default length."


def _describe_shot(number: int, shot: ScriptShot) -> list[str]:
    heading = f"{number}. {shot.prompt}"
    if shot.cut:
        heading = f"{number}. CUT: {shot.prompt}"
    if shot.seconds is not None:
        heading += f" ({shot.seconds:g} s)"

    setting = [words for words in (shot.place, shot.time_of_day) if words]
    if shot.flashback:
        setting.append("in a flashback")
    details = [("Setting", ", ".join(setting)), ("First frame", shot.opening), ("Camera", shot.camera)]
    details += [("Introduces", _describe_member(member)) for member in shot.introduces]
    details += [("Dialogue", _describe_line(line)) for line in shot.dialogue]
    details += [("Sound", shot.sound), ("Notes", ", ".join(_filming_notes(shot)))]
    return [heading, *(f"     {label}: {text}" for label, text in details if text)]


def _filming_notes(shot: ScriptShot) -> list[str]:
    notes = {
        "fades in": shot.entrance == "fade",
        "dissolves in": shot.entrance == "dissolve",
        "no end frame": not shot.end_frame,
        "fades out": shot.fades_out,
    }
    return [note for note, applies in notes.items() if applies]


def _describe_member(member: CastMember) -> str:
    if member.look:
        return f"{member.name} ({member.look})"
    return member.name


def _describe_line(line: SpokenLine) -> str:
    words = [line.speaker]
    if line.off_screen:
        words.append("(off screen)")
    if line.manner:
        words.append(f"({line.manner})")
    words.append(f'"{line.text}"')
    return " ".join(words).strip()


def _describe_left_out(part: LeftOut) -> str:
    excerpt = " ".join(part.text.split())
    if len(excerpt) > _EXCERPT_LENGTH:
        excerpt = textwrap.wrap(excerpt, _EXCERPT_LENGTH)[0] + "..."
    if part.line is None:
        return f"  {excerpt} ({part.reason})"
    return f"  line {part.line}: {excerpt} ({part.reason})"
