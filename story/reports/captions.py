"""Puts what a panel knows about its shot into words, for the contact sheet and the report alike."""

from typing import NamedTuple

from ..board import Panel
from ..script.shots import SpokenLine

_ENTRANCES = {"fade": "fades in", "dissolve": "dissolves in"}


class Detail(NamedTuple):
    """One labelled fact about a shot."""

    label: str
    text: str
    is_hidden: bool = False
    """Whether it is about things that the pictures must not show."""


def shot_tags(panel: Panel) -> list[str]:
    """Returns a word or two for the shot's length, and for each way in which it is unusual."""
    tags = []
    if panel.seconds is not None:
        tags.append(f"{round(panel.seconds, 2):g} s")
    if panel.flashback:
        tags.append("flashback")
    if panel.entrance:
        tags.append(_ENTRANCES[panel.entrance])
    elif panel.cut:
        tags.append("cut")
    if panel.fades_out:
        tags.append("fades out")
    if panel.pinned:
        tags.append("pinned")
    if panel.renderer:
        tags.append(f"renderer: {panel.renderer}")
    return tags


def shot_setting(panel: Panel) -> str:
    """Returns the place and the time of the shot, and those that it ends in if they differ."""
    setting = panel.first_contents.setting or panel.time_of_day
    end_setting = panel.end_contents.setting
    if setting and end_setting and end_setting != setting:
        return f"{setting}; then {end_setting}"
    return setting or end_setting


def shot_details(panel: Panel) -> list[Detail]:
    """Returns the camera, dialogue and sound, and what is in view and hidden. The end is given only if it differs."""
    first = panel.first_contents
    end = panel.end_contents
    details = [Detail("Camera", panel.camera)]
    details += [Detail("Dialogue", spoken_words(line)) for line in panel.dialogue]
    details.append(Detail("Sound", panel.sound))

    details.append(Detail("In view", "; ".join(first.in_view)))
    end_is_known = bool(end.setting or end.in_view or end.hidden)
    if end_is_known and set(end.in_view) != set(first.in_view):
        details.append(Detail("In view at end", "; ".join(end.in_view) or "nothing"))
    details.append(Detail("Hidden", "; ".join(first.hidden), is_hidden=True))
    if end_is_known and set(end.hidden) != set(first.hidden):
        details.append(Detail("Hidden at end", "; ".join(end.hidden) or "nothing", is_hidden=True))
    return [detail for detail in details if detail.text]


def spoken_words(line: SpokenLine) -> str:
    """Returns a line of dialogue after its speaker and its manner, as in 'Ines (softly): Goodbye.'"""
    remarks = [line.manner] if line.manner else []
    if line.off_screen:
        remarks.append("off screen")
    speaker = line.speaker
    if remarks:
        speaker = f"{speaker} ({', '.join(remarks)})".strip()
    if not speaker:
        return line.text
    return f"{speaker}: {line.text}"
