"""One shot's card: its pictures, its words, who and what is in it, and its verdict."""

from collections.abc import Sequence
from typing import Any, Literal

from ..board import Panel, ShotTake
from ..directions import Direction, instruction_kind, take_seeds
from ..editing.edits import shot_seed
from ..editing.facts import Facts, Moment, Thing
from ..editing.project import Project
from ..reports.captions import shot_setting, spoken_words
from ..script import ScriptShot

MAX_LISTED = 8
"""The most things that a card lists as in view, or as hidden. The continuity strip has them all."""

Stage = Literal["written", "painting", "painted", "filming", "filmed"]

_CHANGE_NOTHING = ("approve", "was")
"""Directions of these kinds leave a shot as it was made."""
_SHOWN_OTHERWISE = ("approve", "was", "length")


def shot_card(project: Project, number: int, facts: dict[Moment, Facts] | None) -> dict[str, Any]:
    """Returns the card. Its words are those of the inputs now, and its pictures are from the last run."""
    shot = project.script.shots[number - 1]
    direction = project.directions[number - 1]
    panel = project.panel(number)
    take = shown_take(panel, direction)
    source = direction.prompt or shot.prompt
    if project.script_text and not direction.prompt:
        source = project.script_text.source(number - 1)
    instructions = project.instructions(number)
    return {
        "number": number,
        "text": direction.prompt or shot.prompt,
        "source": source,
        "seconds": direction.seconds or shot.seconds,
        "setting": _setting(shot, panel),
        "tags": _tags(shot, direction),
        "details": _details(shot),
        "stage": _stage(panel),
        "waits": panel is not None and _has_changed(project, number, panel),
        "approved": direction.approved,
        "keeps_a_take": direction.keeps_a_take,
        "directions": [line for line in instructions if instruction_kind(line) not in _SHOWN_OTHERWISE],
        **_pictures(panel, direction, take),
        **_takes(project, number, take),
        **_contents(facts),
    }


def while_painting(card: dict[str, Any], keyframes: Sequence[str]) -> dict[str, Any]:
    """Returns the card with the keyframes that a run has just painted, and without the clip of its old ones."""
    end = {"hash": keyframes[-1]} if len(keyframes) > 1 else None
    pictures: dict[str, Any] = {"first": {"hash": keyframes[0]}, "end": end, "clips": []}
    return {**card, **pictures, "stage": "painting", "waits": False, "take": None, "flags": []}


def shown_take(panel: Panel | None, direction: Direction) -> ShotTake | None:
    """Returns the take that the user has chosen, or else the one in the film, or else the latest."""
    if panel is None or not panel.takes:
        return None
    chosen = next((take for take in panel.takes if take.number == direction.take), None)
    return chosen or panel.take_in_film or panel.takes[-1]


def _setting(shot: ScriptShot, panel: Panel | None) -> str:
    written = ", ".join(words for words in (shot.place, shot.time_of_day) if words)
    if panel is None or shot.place:
        return written
    return shot_setting(panel) or written


def _tags(shot: ScriptShot, direction: Direction) -> list[str]:
    tags = {
        "cut": (shot.cut or bool(direction.first)) and not shot.entrance,
        "fades in": shot.entrance == "fade",
        "dissolves in": shot.entrance == "dissolve",
        "flashback": bool(shot.flashback),
        "fades out": shot.fades_out,
    }
    return [tag for tag, applies in tags.items() if applies]


def _details(shot: ScriptShot) -> list[tuple[str, str]]:
    details = [("Camera", shot.camera), *(("Dialogue", spoken_words(line)) for line in shot.dialogue)]
    details.append(("Sound", shot.sound))
    return [(label, text) for label, text in details if text]


def _stage(panel: Panel | None) -> Stage:
    if panel is None:
        return "written"
    if panel.pending_clips:
        return "filming"
    if panel.takes:
        return "filmed"
    return "painted" if panel.is_painted else "painting"


def _has_changed(project: Project, number: int, panel: Panel) -> bool:
    """Returns whether the shot's own words, length, cut, directions or position have changed since the last run."""
    index = project.saved_index(number)
    previous_index = project.saved_index(number - 1) if number > 1 else -1
    if index is None or panel.identity != project.identities[number - 1]:
        return True
    shot = project.script.shots[number - 1]
    if not (panel.cut and shot.cut) and previous_index != index - 1:
        return True
    if number > 1 and shot.cut and not panel.cut:
        return True
    if panel.seconds != (project.directions[number - 1].seconds or shot.seconds):
        return True
    now, then = (
        [instruction for instruction in instructions if instruction_kind(instruction) not in _CHANGE_NOTHING]
        for instructions in (project.instructions(number), project.applied_instructions(number))
    )
    return now != then


def _pictures(panel: Panel | None, direction: Direction, take: ShotTake | None) -> dict[str, Any]:
    """A picture or a clip is {"hash": ...} in the story's folder, or {"file": ...} in the input folder."""
    keyframes = panel.keyframes if panel else ()
    if take is not None and direction.take == take.number:
        keyframes = take.keyframes
    first = {"hash": keyframes[0]} if keyframes else None
    end = {"hash": keyframes[-1]} if len(keyframes) > 1 and direction.end_frame is not False else None
    clips = [{"hash": clip} for clip in take.clips] if take else []
    if panel and not clips:
        clips = [{"hash": clip} for clip in panel.pending_clips[:1]]
    return {
        "first": {"file": direction.first} if direction.first else first,
        "end": {"file": direction.end} if direction.end else end,
        "clips": [{"file": direction.clip}] if direction.clip else clips,
        "has_keyframes": bool(keyframes),
    }


def _takes(project: Project, number: int, take: ShotTake | None) -> dict[str, Any]:
    panel = project.panel(number)
    direction = project.directions[number - 1]
    takes = panel.takes if panel else ()
    wanted_seeds = (
        set() if direction.keeps_a_take else set(take_seeds(shot_seed(project, number), direction.take_count))
    )
    flags = panel.flags if panel else ()
    if take is not None and not take.in_film:
        flags = take.flags
    is_unseen_clip = bool(direction.clip) and (take is None or not take.source)
    return {
        "take_count": len(takes),
        "takes_to_film": len(wanted_seeds.difference(other.seed for other in takes)),
        "take": None if take is None or is_unseen_clip else take_summary(take),
        "flags": [] if is_unseen_clip else list(flags),
    }


def take_summary(take: ShotTake) -> dict[str, Any]:
    """Returns a take's number and verdict. A seed is text, since JavaScript's numbers cannot hold every one."""
    seed = None if take.seed is None else str(take.seed)
    return {"number": take.number, "status": take.status, "draft": take.draft, "seed": seed}


def _contents(facts: dict[Moment, Facts] | None) -> dict[str, Any]:
    """Lists what is seen at either end, and what is hidden at the end. A hiding place that is in view goes first."""
    if facts is None:
        return {"in_view": None, "hidden": None}
    first, end = facts["first"].things, facts["end"].things
    in_view = [_chip(thing, "end") for thing in end.values() if thing.presence == "visible"]
    for thing in first.values():
        later = end.get(thing.id)
        if thing.presence == "visible" and (later is None or later.presence in ("away", "gone")):
            in_view.append(_chip(thing, "first"))

    def is_elsewhere(thing: Thing) -> bool:
        return all(end[host].presence != "visible" for host in facts["end"].state.hosts(thing.id))

    hidden = sorted((thing for thing in end.values() if thing.presence == "hidden"), key=is_elsewhere)
    return {"in_view": _listed(in_view), "hidden": _listed([_chip(thing, "end") for thing in hidden])}


def _chip(thing: Thing, moment: Moment) -> dict[str, str]:
    return {"id": thing.id, "name": thing.name, "place": thing.place, "look": thing.look, "moment": moment}


def _listed(chips: list[dict[str, str]]) -> dict[str, Any]:
    return {"things": chips[:MAX_LISTED], "more": max(len(chips) - MAX_LISTED, 0)}
