"""Builds a script from its parts, whatever format they came from."""

from pydantic import ValidationError

from ...agent.parse import MAX_PROMPT_LENGTH
from ...state.values import explain_validation_error
from .chatter import without_chatter
from .draft import Draft
from .entry import Entry
from .entry_reader import EntryReader
from .notation.dialogue import take_quotations
from .notation.names import NameSpelling, take_introductions
from .notation.shot_sizes import spelt_out_in_action, spelt_out_in_camera
from .notation.words import join_sentences
from .outline import Outline
from .parts import MAX_PART_LENGTH, Field, Line, Part, Remarks, Row, ShotLines
from .sequence import CUTS, carry_settings, find_flashbacks, join_drafts, pass_marks_on
from .shots import CastMember, Entrance, Script, ScriptShot, SpokenLine
from .times import find_seconds

MAX_PARTS = 6_000


def assemble(parts: list[Part], script_text: str, remarks: Remarks) -> Script:
    """Returns the script that these parts make."""
    _check_size(parts, remarks)
    outline = Outline(parts, script_text, remarks)
    header = outline.header
    entries = without_chatter(outline.entries, remarks)
    drafts = join_drafts([EntryReader(entry, script_text, remarks).draft for entry in entries], remarks)
    remarks.shot_lines = _find_lines(drafts, entries)
    pass_marks_on(drafts)
    flashbacks = find_flashbacks(drafts, remarks)
    carry_settings(drafts, flashbacks)
    lengths = find_seconds(drafts, header.total, remarks)

    names = {member.name for member in header.cast}
    introductions = [_take_introductions(draft, names) for draft in drafts]
    names |= {line.speaker for draft in drafts for line in draft.dialogue}
    spelling = NameSpelling(names)
    shots = []
    for draft, introduces, seconds, flashback in zip(drafts, introductions, lengths, flashbacks, strict=True):
        try:
            shot = _finish(draft, spelling, remarks)
        except ValidationError as error:
            raise remarks.error(draft.line, explain_validation_error(error)) from error
        shots.append(shot.but(introduces=introduces, seconds=seconds, flashback=flashback))

    doubts = [sentence for _, sentence in sorted(remarks.doubts, key=lambda doubt: doubt[0] or 0)]
    return Script(
        title=header.title,
        style=header.style,
        music=header.music,
        cast=tuple(header.cast),
        shots=tuple(shots),
        left_out=tuple(sorted(remarks.left_out, key=lambda part: part.line or 0)),
        doubts=tuple(dict.fromkeys(doubts)),
    )


def _check_size(parts: list[Part], remarks: Remarks) -> None:
    if len(parts) > MAX_PARTS:
        raise remarks.error(None, f"it has over {MAX_PARTS:,} lines or rows. Split it into shorter scripts.")
    for part in parts:
        cells = part.fields if isinstance(part, Row) else (part,)
        if any(len(cell.text) > MAX_PART_LENGTH for cell in cells if isinstance(cell, Line | Field)):
            raise remarks.error(part.line, f"a shot may have {MAX_PROMPT_LENGTH:,} characters. Shorten it.")


def _find_lines(drafts: list[Draft], entries: list[Entry]) -> list[ShotLines]:
    if not drafts:
        return []
    leads = [draft.preceding[0].source.line if draft.preceding else draft.line for draft in drafts]
    last_line = drafts[-1].line or 0
    closing_lines = [entry.source.line or 0 for entry in entries if entry.kind != "shot"]
    stops = [*leads[1:], next((line for line in closing_lines if line > last_line), None)]

    found = []
    heading = None
    for draft, lead, stop in zip(drafts, leads, stops, strict=True):
        for entry in draft.preceding:
            if entry.kind == "scene":
                heading = entry.source.line
        found.append(ShotLines(draft.line, lead, heading, stop, draft.entry.is_row))
    return found


def _take_introductions(draft: Draft, names: set[str]) -> tuple[CastMember, ...]:
    """Takes the looks out of a draft's action, and adds the new members to `names`."""
    action, members = take_introductions(join_sentences(draft.action), names)
    draft.action = [action]
    names.update(member.name for member in members)
    return tuple(members)


def _finish(draft: Draft, spelling: NameSpelling, remarks: Remarks) -> ScriptShot:
    if len(draft.action[0]) > MAX_PROMPT_LENGTH:
        raise remarks.error(draft.line, f"a shot may have {MAX_PROMPT_LENGTH:,} characters. Shorten it.")
    prompt, quotations = take_quotations(spelling.in_prose(draft.action[0]))
    camera = join_sentences([spelt_out_in_camera(direction) for direction in draft.camera])
    entrance: Entrance = ""
    if "fade_in" in draft.before:
        entrance = "fade"
    elif "dissolve" in draft.before:
        entrance = "dissolve"
    return ScriptShot(
        prompt=spelt_out_in_action(prompt),
        cut=not CUTS.isdisjoint(draft.before),
        opening=spelt_out_in_action(spelling.in_prose(draft.opening)),
        place=spelling.in_place(draft.setting.place),
        time_of_day=draft.setting.time_of_day,
        camera=spelling.in_prose(camera),
        dialogue=(*(SpokenLine(text=quotation.text) for quotation in quotations), *draft.dialogue),
        quotations=tuple(quotation.but(remainder=spelt_out_in_action(quotation.remainder)) for quotation in quotations),
        sound=join_sentences(draft.sound),
        end_frame="no_end_frame" not in draft.before,
        entrance=entrance,
        fades_out="fade_out" in draft.after,
    )
