"""Gives each drafted shot what its neighbours say about it: its cut, its place, its fades and its story time."""

import re
from dataclasses import replace

from .draft import Draft
from .entry import Listing
from .notation.dialogue import take_quotations
from .notation.headings import Setting
from .notation.words import comparable, join_sentences
from .parts import Remarks
from .shots import SpokenLine

CUTS = frozenset({"cut", "new_scene", "black", "dissolve", "fade_in"})
"""The marks that start a shot on a new picture."""


def join_drafts(drafts: list[Draft], remarks: Remarks) -> list[Draft]:
    """Returns the drafts that are shots. The marks, settings and lines between them have gone to a neighbour."""
    shots: list[Draft] = []
    waiting: list[Draft] = []
    for draft, following in zip(drafts, [*drafts[1:], None], strict=False):
        _lift_bare_quotation(draft)
        if not draft.action and draft.dialogue:
            if shots and not waiting and _can_join(draft, shots[-1]):
                shots[-1].dialogue += draft.dialogue
                shots[-1].sound += draft.sound
                shots[-1].camera += draft.camera
                shots[-1].after += draft.after
                continue
            is_heard_over_next = following is not None and following.action and not _is_own_shot(draft)
            if any(not line.off_screen for line in draft.dialogue) or not is_heard_over_next:
                draft.action = [_action_for_speech(draft)]
        elif shots and not waiting and _is_only_sound(draft):
            shots[-1].sound += draft.sound
            continue
        elif not draft.action and draft.entry.kind == "shot" and draft.entry.listing:
            _rescue(draft, remarks)
        if draft.action:
            _take_over(draft, waiting)
            shots.append(draft)
            waiting = []
        else:
            waiting.append(draft)

    for draft in waiting:
        if shots:
            shots[-1].after += draft.before + draft.after
        if draft.entry.kind == "scene" or draft.camera or draft.sound or draft.setting.place:
            remarks.leave_out(draft.line, draft.entry.source.text, "no shot follows it")
    return shots


def _lift_bare_quotation(draft: Draft) -> None:
    """Action that is only a quotation is a line of dialogue."""
    rest, quotations = take_quotations(join_sentences(draft.action))
    if quotations and not rest:
        draft.action = []
        draft.dialogue += [SpokenLine(text=quotation.text) for quotation in quotations]


def _is_only_sound(draft: Draft) -> bool:
    return bool(draft.sound) and not draft.action and _is_audio_row(draft)


def _is_audio_row(draft: Draft) -> bool:
    """A table's row that has only sound or speech in it goes on from the row above."""
    roles = {cell.role for cell in draft.entry.fields if cell.text}
    return draft.entry.is_row and roles <= {"sound", "dialogue", "voice_over", "speaker"}


def _is_own_shot(draft: Draft) -> bool:
    if _is_audio_row(draft):
        return False
    return bool(draft.entry.listing >= Listing.NUMBER or draft.lengths or draft.before)


def _can_join(speech: Draft, shot: Draft) -> bool:
    """A line joins the shot above if that shows its speaker or need not, and has no line yet from anyone else."""
    if _is_own_shot(speech) or shot.after:
        return False
    action = " ".join(shot.action)
    speakers = {line.speaker for line in shot.dialogue}
    for line in speech.dialogue:
        if line.off_screen or not line.speaker:
            continue
        is_shown = re.search(rf"(?<![A-Za-z]){re.escape(line.speaker)}(?![A-Za-z])", action, re.IGNORECASE)
        if not is_shown or speakers - {line.speaker}:
            return False
    return True


def _action_for_speech(draft: Draft) -> str:
    on_screen = [line.speaker or "Someone" for line in draft.dialogue if not line.off_screen]
    if not on_screen:
        return "A view of the place."
    speakers = " and ".join(dict.fromkeys(on_screen))
    if " and " in speakers:
        return f"{speakers} speak."
    return f"{speakers} speaks."


def _rescue(draft: Draft, remarks: Remarks) -> None:
    """Deals with a listed shot that has no action. Its first frame or its camera direction may say what is seen."""
    text = draft.entry.source.text or draft.entry.source.marker
    if draft.opening:
        draft.action = [draft.opening]
    elif draft.camera:
        draft.action, draft.camera = draft.camera, []
        remarks.doubt(draft.line, text, "has no action, so its camera direction is filmed. Say what happens.")
    elif draft.lengths or draft.sound or not (draft.before or draft.after or draft.scene or draft.setting.place):
        remarks.leave_out(draft.line, text, "a shot with no action")
        remarks.doubt(draft.line, text, "has no action, so it is not filmed. Say what happens.")
        draft.lengths, draft.sound = [], []


def _take_over(shot: Draft, waiting: list[Draft]) -> None:
    shot.preceding = [draft.entry for draft in waiting]
    for draft in reversed(waiting):
        shot.before = draft.before + draft.after + shot.before
        shot.camera = draft.camera + shot.camera
        shot.sound = draft.sound + shot.sound
        shot.dialogue = draft.dialogue + shot.dialogue
        shot.opening = shot.opening or draft.opening
        shot.scene = shot.scene or draft.scene
        shot.setting = _filled(shot.setting, draft.setting)
        if draft.entry.kind == "scene":
            shot.scene_lengths = shot.scene_lengths or draft.lengths
        else:
            shot.lengths = shot.lengths or draft.lengths


def _filled(setting: Setting, fallback: Setting) -> Setting:
    if not setting.place:
        setting = replace(setting, place=fallback.place, side=fallback.side)
    return replace(setting, time_of_day=setting.time_of_day or fallback.time_of_day)


def pass_marks_on(shots: list[Draft]) -> None:
    """Moves each mark to the shot that it is about, and marks a change of scene or location as a cut."""
    scene = ""
    setting = Setting()
    for previous, shot in zip([None, *shots], shots, strict=False):
        if previous:
            shot.before = [mark for mark in previous.after if mark != "fade_out"] + shot.before
            if "fade_out" in shot.before:
                previous.after.append("fade_out")
        if previous is None or "fade_out" in previous.after:
            shot.before.append("cut")
        if shot.scene and comparable(shot.scene) != comparable(scene):
            shot.before.append("new_scene")
        is_elsewhere = shot.setting.place and comparable(shot.setting.place) != comparable(setting.place)
        is_elsewhere = is_elsewhere or (shot.setting.side and shot.setting.side != setting.side)
        if is_elsewhere:
            shot.before.append("new_scene")
        elif shot.setting.time_of_day and setting.time_of_day not in ("", shot.setting.time_of_day):
            shot.before.append("cut")
        scene = shot.scene or scene
        setting = shot.setting if "new_scene" in shot.before else _filled(shot.setting, setting)


def find_flashbacks(shots: list[Draft], remarks: Remarks) -> list[bool | None]:
    """Returns whether each shot is in a flashback. All are None if the script has no such marks."""
    marks = [[mark for mark in shot.before if mark in ("flashback", "present")] for shot in shots]
    if not any(marks):
        return [None] * len(shots)
    flashbacks: list[bool | None] = []
    is_inside = has_end = False
    for index, shot in enumerate(shots):
        if marks[index]:
            is_inside = marks[index][-1] == "flashback"
            later = [found[0] for found in marks[index + 1 :] if found]
            has_end = later[:1] == ["present"] or (not later and "present" in shots[-1].after)
        elif is_inside and not has_end and CUTS.intersection(shot.before):
            is_inside = False
            sentence = "is read as back in the present, as the flashback has no end. Write END FLASHBACK where it ends."
            remarks.doubt(shot.line, shot.action[0], sentence)
        if flashbacks and is_inside != flashbacks[-1]:
            shot.before.append("cut")
        flashbacks.append(is_inside)
    if is_inside and not has_end and not marks[-1]:
        sentence = "is read as still in the flashback, which has no end. Write END FLASHBACK where it ends."
        remarks.doubt(shots[-1].line, shots[-1].action[0], sentence)
    return flashbacks


def carry_settings(shots: list[Draft], flashbacks: list[bool | None]) -> None:
    """Sets each scene's place and time on all its shots. A flashback has its own, and then the present's return."""
    settings = {False: Setting(), True: Setting()}
    for shot, flashback in zip(shots, flashbacks, strict=True):
        is_past = bool(flashback)
        if not is_past:
            settings[True] = Setting()
        if "new_scene" not in shot.before:
            shot.setting = _filled(shot.setting, settings[is_past])
        settings[is_past] = shot.setting

    interiors = {shot.setting.place for shot in shots if shot.setting.side == "interior"}
    for shot in shots:
        if shot.setting.side == "exterior" and shot.setting.place and shot.setting.place in interiors:
            shot.setting = replace(shot.setting, place=f"{shot.setting.place} exterior")
