"""The continuity strip, which follows each person and prop through the shots."""

from typing import Any

from ..editing.facts import Facts, Moment, Thing
from ..editing.project import Project

StoryFacts = dict[int, dict[Moment, Facts]]
"""The facts of each shot that has been painted, by its number."""


def continuity_rows(project: Project, facts: StoryFacts) -> list[dict[str, Any]]:
    """Returns a row for each entity, people first. A row has a stretch for each run of shots in which it is the same.

    A stretch says how the entity is as those shots end, or as one begins if it leaves the picture during that shot.
    """
    rows: dict[str, dict[str, Any]] = {}
    last_seen: dict[tuple[bool, str], Thing] = {}
    for number, moments in facts.items():
        panel = project.panel(number)
        is_flashback = panel is not None and panel.flashback
        for thing in moments["end"].things.values():
            at_start = moments["first"].things.get(thing.id)
            earlier = last_seen.get((is_flashback, thing.id), at_start)
            last_seen[is_flashback, thing.id] = thing
            moment: Moment = "end"
            if thing.presence == "away" and at_start is not None and at_start.presence == "visible":
                thing, moment = at_start, "first"
            row = rows.setdefault(thing.id, {"id": thing.id, "stretches": []})
            row.update(name=thing.name, is_person=thing.is_person)
            _extend(row["stretches"], number, thing, moment, _change(earlier, thing))
    return sorted(rows.values(), key=lambda row: not row["is_person"])


def _change(earlier: Thing | None, thing: Thing) -> str:
    """Returns what a thing has become, if its name, its count or its look has changed."""
    if earlier is None or (earlier.name, earlier.look) == (thing.name, thing.look):
        return ""
    if earlier.name != thing.name:
        return ", ".join(words for words in (thing.name, thing.look) if words)
    return thing.look or f"no longer {earlier.look}"


def _extend(stretches: list[dict[str, Any]], number: int, thing: Thing, moment: Moment, change: str) -> None:
    place = thing.place if thing.presence in ("visible", "hidden") else ""
    if stretches and not change:
        last = stretches[-1]
        if (last["last"], last["presence"], last["place"]) == (number - 1, thing.presence, place):
            last["last"] = number
            return
    stretch = {"first": number, "last": number, "presence": thing.presence, "place": place, "change": change}
    stretches.append({**stretch, "moment": moment})
