"""The shelf of a story's people, props and places, each with the picture that its shots were painted from."""

from typing import Any, Literal

from ..editing.project import Project
from .continuity import StoryFacts

Group = Literal["people", "props", "places"]


def shelf_items(project: Project, facts: StoryFacts) -> list[dict[str, Any]]:
    """Returns an item for each. Until the story has been run, they are those that the script declares."""
    items = _cast(project, facts)
    known_names = {item["name"].casefold() for item in items}
    for number, shot in enumerate(project.script.shots, 1):
        members = [*project.script.cast, *shot.introduces] if number == 1 else shot.introduces
        for member in members:
            if member.name.casefold() not in known_names:
                known_names.add(member.name.casefold())
                items.append(_item("people", member.name, member.look))
    return [*items, *_places(project)]


def _item(group: Group, name: str, look: str = "") -> dict[str, Any]:
    return {"group": group, "name": name, "look": look, "picture": None, "shots": []}


def _cast(project: Project, facts: StoryFacts) -> list[dict[str, Any]]:
    items: dict[str, dict[str, Any]] = {}
    for number, moments in facts.items():
        panel = project.panels[number - 1]
        things = [(known.state, thing) for known in moments.values() for thing in known.things.values()]
        for state, thing in things:
            if thing.presence != "visible":
                continue
            group: Group = "people" if thing.is_person else "props"
            item = items.setdefault(thing.id, _item(group, state.entity(thing.id).name, thing.look))
            if number not in item["shots"]:
                item["shots"].append(number)
            if item["picture"] is None and thing.id in panel.references and thing.id != panel.place:
                item["picture"] = {"hash": panel.references[thing.id]}
    return list(items.values())


def _places(project: Project) -> list[dict[str, Any]]:
    """A place that has no picture of its own is shown by the first frame that is set in it."""
    items: dict[str, dict[str, Any]] = {}
    own_pictures = set()
    for number, shot in enumerate(project.script.shots, 1):
        panel = project.panel(number)
        name = shot.place
        if panel is not None and not name:
            name = panel.first_contents.setting.removesuffix(panel.time_of_day).rstrip(", ")
        if not name:
            continue
        item = items.setdefault(name.casefold(), _item("places", name))
        item["shots"].append(number)
        if panel is None or name in own_pictures:
            continue
        if panel.place in panel.first_references:
            own_pictures.add(name)
            item["picture"] = {"hash": panel.first_references[panel.place]}
        elif item["picture"] is None and panel.keyframes:
            item["picture"] = {"hash": panel.keyframes[0]}
    return list(items.values())
