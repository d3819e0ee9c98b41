"""StateGraph Parse for small VLMs: one frame and one short question at a time, put together by code."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, StringConstraints

from ..backends.protocols import VLM, Monitor, View, p_yes
from ..media.images import Picture
from ..state.apply import apply_changes
from ..state.changes import Add, Change, Close, Hide, Move, Open, Show
from ..state.checklist import Glance
from ..state.state import ENCLOSING, Entity, State, new_id
from ..state.values import Value
from .english import COLOURS, hides_things, is_plural, is_thing, kind_of, noun_phrases, same_thing, words
from .replies import MAX_TOKENS, Event, Reading, Sighting
from .small_update import SURE, read_action

MAX_NAMES = 8
FADE = 0.3
"""A thing is out of sight where the model is this much less sure of it than at its clearest."""

_Short = Annotated[str, StringConstraints(max_length=32)]
_Name = Annotated[str, StringConstraints(pattern="^[A-Za-z][A-Za-z ]{1,31}$")]


class _Objects(Value):
    objects: tuple[_Name, ...] = Field(min_length=3, max_length=4)


class _Colour(Value):
    color: _Short


class _Count(Value):
    count: int = Field(ge=1, le=20)


def read_in_small_steps(
    vlm: VLM, frames: Sequence[Picture], prompt: str, state: State, evidence: bool, monitor: Monitor
) -> tuple[Reading, list[str]]:
    """What a larger model would say in one reply, and notes on what stayed unclear."""
    reader = _Reader([vlm.view([frame], monitor) for frame in frames], state, monitor)
    reader.find_things(prompt, evidence)
    if evidence:
        for change in read_action(reader.state, prompt):
            reader.record(change, len(frames), seen=False)
    reader.follow_things()
    sightings = [Sighting(entity=key, frames=tuple(numbers)) for key, numbers in reader.sightings.items() if numbers]
    # Unvalidated, since the limits on length are for a model that might not stop.
    return Reading.model_construct(events=tuple(reader.events), sightings=tuple(sightings)), reader.notes


class _Reader:
    def __init__(self, views: list[View], state: State, monitor: Monitor) -> None:
        self.views = views
        self.state = state
        self.monitor = monitor
        self.events: list[Event] = []
        self.sightings: dict[str, list[int]] = {}
        self.notes: list[str] = []
        self.told_hosts: list[str] = []
        """The prompt's names for things that can hide others."""

    def record(self, change: Change, frame: int, seen: bool = True) -> None:
        self.state = apply_changes(self.state, [change], "observed" if seen else "inferred")
        self.events.append(Event(frame=frame, seen=seen, change=change))

    def _belief(self, frame: int, name: str) -> float:
        return p_yes(self.views[frame - 1], Glance(ask="seen", one=name, many=name, count=1 + is_plural(name)).presence)

    def _frames_with(self, name: str, needed: float = 0.5) -> list[int]:
        """None, unless the model is surer than `needed` of one of them."""
        beliefs = []
        for frame in range(1, len(self.views) + 1):
            self.monitor.report(f"Looking for: {name}", frame - 1, len(self.views))
            beliefs.append(self._belief(frame, name))
        peak = max(beliefs)
        return [frame for frame, belief in enumerate(beliefs, 1) if peak > needed and belief > peak - FADE]

    def find_things(self, prompt: str, evidence: bool) -> None:
        """Known entities first, then the prompt's names, then the model's own. Each must be seen to count.

        The model agrees too readily with its own suggestions, so one that it makes only once needs more certainty,
        as does a hidden thing's return.
        """
        for entity in self.state.entities:
            if entity.visibility != "gone":
                self.sightings[entity.id] = self._frames_with(entity.name, 0.5 if entity.visible else SURE)
        tried: list[str] = []
        for name, count in noun_phrases(prompt).items():
            if hides_things(name) and not any(same_thing(name, other) for other in self.told_hosts):
                self.told_hosts.append(name)
            if self._is_new(name, tried) and ((frames := self._frames_with(name)) or evidence):
                self._add(name, frames, count if evidence else None)
        ends = (self.views[0], self.views[-1])
        lists = [view.reply(["List the objects in this picture."], _Objects, MAX_TOKENS).objects for view in ends]
        for name in (" ".join(words(name)) for listed in lists for name in listed):
            if is_thing(name) and self._is_new(name, tried):
                twice = all(any(same_thing(name, other) for other in listed) for listed in lists)
                frames = self._frames_with(name, 0.5 if twice else SURE)
                if frames and not self._is_alias(name, frames):
                    self._add(name, frames, None)
        if not self.state.entities:
            self.notes.append("The VLM recognised nothing in the clip. Name the things in the history prompt.")

    def _is_new(self, name: str, tried: list[str]) -> bool:
        if len(tried) >= MAX_NAMES or any(
            same_thing(name, old) for old in tried + [e.name for e in self.state.entities]
        ):
            return False
        tried.append(name)
        return True

    def _is_alias(self, name: str, frames: list[int]) -> bool:
        """The model's word for a thing that already has a name: it vanishes with it, or shares its colour."""
        colours = COLOURS.intersection(words(name))
        for key, others in self.sightings.items():
            entity = self.state.entity(key)
            vanish_together = bool(others) and abs(frames[-1] - others[-1]) <= 1 and others[-1] < len(self.views)
            if vanish_together or colours.intersection(words(f"{entity.name} {entity.appearance}")):
                return True
        return False

    def _add(self, name: str, frames: list[int], count: int | None) -> None:
        key, kind, appearance = new_id(name, [entity.id for entity in self.state.entities]), kind_of(name), ""
        if frames and count is None and is_plural(name):
            count = self.views[frames[0] - 1].reply([f"How many {name} are there?"], _Count, MAX_TOKENS).count
        if frames and kind != "person" and not COLOURS.intersection(words(name)):
            colour = self.views[frames[0] - 1].reply([f"What color is the {name}?"], _Colour, MAX_TOKENS).color.lower()
            if colour in COLOURS and self._belief(frames[0], f"{colour} {name}") >= self._belief(frames[0], name):
                appearance = colour
        thing = Add(entity=key, name=name, type=kind, appearance=appearance, count=count or 1, visible=bool(frames))
        self.record(thing, frames[0] if frames else 1, seen=bool(frames))
        self.sightings[key] = frames

    def follow_things(self) -> None:
        """Makes each entity's visibility agree with the last frame, and asks where the vanished ones went."""
        last = len(self.views)
        for key in list(self.sightings):
            entity, placement, frames = self.state.entity(key), self.state.placement(key), self.sightings[key]
            if entity.visibility == "gone" or entity.visible == (last in frames):
                continue
            if entity.visible and frames:
                self._vanish(entity, frames[-1])
            elif entity.visible:
                self.record(Hide(entity=key), 1)
            elif placement and placement.predicate in ENCLOSING:
                if p_yes(self.views[-1], self._placed(entity, self.state.entity(placement.object))) > 0.5:
                    self.record(Open(entity=placement.object), last)
                else:
                    self.record(Move(entity=key, visible=True), last)
            else:
                self.record(Show(entity=key), last)

    @staticmethod
    def _placed(entity: Entity, host: Entity) -> str:
        return f"Is the {entity.name} {hides_things(host.name) or 'inside'} the {host.name}?"

    def _unrecognised_host(self, entity: Entity) -> Entity | None:
        """The prompt's one hiding place, if the model cannot make it out and so cannot be asked about it."""
        names = [name for name in self.told_hosts if not same_thing(name, entity.name)]
        if len(names) != 1:
            return None
        host = next((other for other in self.state.entities if same_thing(other.name, names[0])), None)
        if host and (host.visibility == "gone" or self.state.placement(host.id) or self._is_plain(host)):
            return None
        if host is None:
            self._add(names[0], [], None)
            host = self.state.entities[-1]
        self.record(Show(entity=host.id), len(self.views), seen=False)
        self.sightings[host.id] = [len(self.views)]
        return host

    def _is_plain(self, entity: Entity) -> bool:
        return self._belief(len(self.views), entity.name) > 0.5

    def _vanish(self, entity: Entity, frame: int) -> None:
        last = len(self.views)
        if host := self._unrecognised_host(entity):
            self.record(
                Move(entity=entity.id, relation=hides_things(host.name), host=host.id, visible=False), frame + 1, False
            )
            self.notes.append(f"'{entity.id}' was seen to vanish. Only the prompt says that '{host.id}' hides it.")
            return
        hosts = [
            host
            for host in self.state.entities
            if hides_things(host.name) and host.visible and last in self.sightings.get(host.id, ())
        ]
        hosts = [host for host in hosts if not self.state.placement(host.id)]
        beliefs = [p_yes(self.views[frame - 1], self._placed(entity, host)) for host in hosts]
        if not hosts or max(beliefs) <= 0.5:
            self.record(Hide(entity=entity.id), frame + 1)
            self.notes.append(f"The VLM could not tell where '{entity.id}' went. Correct the state if it matters.")
            return
        host = hosts[beliefs.index(max(beliefs))]
        move = Move(entity=entity.id, relation=hides_things(host.name), host=host.id, visible=False)
        self.record(move, frame + 1, seen=False)
        # A small model leans to yes, so the two opposite questions are weighed against each other.
        shut, ajar = (p_yes(self.views[-1], f"Is the {host.name} {word}?") for word in ("closed", "open"))
        if shut > ajar:
            self.record(Close(entity=host.id), last)
