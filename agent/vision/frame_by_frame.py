"""Checks a history prompt against the frames, for a VLM that can take in only one frame and one question at a time."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, StringConstraints

from ...backends.protocols import VLM, Monitor, Reasoner, p_yes
from ...media.images import Picture
from ...state.apply import apply_changes
from ...state.changes import Change, Hide, Move, Show
from ...state.checklist import FrameCheck
from ...state.inflection import head_noun, is_plural
from ...state.state import ENCLOSING, Entity, State, name_words
from ...state.values import Value
from ..questions.things import find_things
from ..reading.session import ReadingSession

SURE = 0.8
"""Below this, a small model's yes is not enough to overturn or add a fact."""
FADE = 0.3
"""A thing is out of sight where the model is this much less sure of it than at its clearest."""
MAX_HOSTS = 4

_REPLY_TOKENS = 200
_Name = Annotated[str, StringConstraints(pattern="^[A-Za-z][A-Za-z ]{1,31}$")]


class _Objects(Value):
    objects: tuple[_Name, ...] = Field(min_length=3, max_length=4)


class _Colour(Value):
    color: Annotated[str, StringConstraints(pattern="^[A-Za-z]{3,12}$")]


class _Count(Value):
    count: int = Field(ge=1, le=20)


def presence(entity: Entity) -> str:
    several = entity.count > 1 or is_plural(entity.name)
    return FrameCheck(ask="seen", one=entity.name, many=entity.name, count=2 if several else 1).presence


class FrameByFrame:
    """The state at the end of one clip, from what its prompt tells and what its frames show."""

    def __init__(self, vlm: VLM, frames: Sequence[Picture], earlier: State, told: State, monitor: Monitor) -> None:
        self.monitor = monitor
        self.earlier, self.state = earlier, told
        self.sightings: dict[str, list[int]] = {}
        """The frames that show each entity, counted from 0."""
        self._views = [vlm.view([frame], monitor) for frame in frames]

    def read(self, reasoner: Reasoner, evidence: bool) -> State:
        """Unless the prompt is `evidence`, what it tells counts only as far as the frames bear it out."""
        if not evidence:
            self._forget_told_looks()
        for entity in self.state.entities:
            if entity.visibility != "gone":
                self.sightings[entity.id] = self._frames_with(entity, SURE if self._was_hidden(entity) else 0.5)
        if not evidence:
            self._drop_unseen()
        self._find_unnamed(reasoner)
        for key in list(self.sightings):
            self._describe(self.state.entity(key))
            self._follow(self.state.entity(key), evidence)
        if not self.state.entities:
            self.state = self.state.doubting(
                "Nothing was recognised in the clip. Name the things in the history prompt."
            )
        return self.state

    def _apply(self, change: Change, seen: bool = True) -> None:
        self.state = apply_changes(self.state, [change], "observed" if seen else "inferred")

    def _was_hidden(self, entity: Entity) -> bool:
        old = self.earlier.get(entity.id)
        return old is not None and not old.visible

    def _frames_with(self, entity: Entity, needed: float) -> list[int]:
        """None, unless the model is surer than `needed` of one of them."""
        beliefs = []
        for index, view in enumerate(self._views):
            self.monitor.report(f"Looking for: {entity.name}", index, len(self._views))
            beliefs.append(p_yes(view, presence(entity)))
        peak = max(beliefs)
        return [index for index, belief in enumerate(beliefs) if peak > needed and belief > peak - FADE]

    def _forget_told_looks(self) -> None:
        """A frame can bear out that a thing vanished, but not what the prompt says became of it."""
        self.state = self.state.but(prompts=self.earlier.prompts)
        for entity in self.state.entities:
            old = self.earlier.get(entity.id) or entity.but(condition="", unseen_shots=())
            kept = entity.but(name=old.name, appearance=old.appearance, condition=old.condition)
            if entity.visibility == "gone" and old.visibility != "gone":
                kept = kept.but(visibility="hidden", count=old.count)
            self.state = self.state.with_entity(kept.but(unseen_shots=old.unseen_shots))

    def _drop_unseen(self) -> None:
        """A new thing that no frame shows is kept only as the hiding place of one that is seen."""
        needed = {host for key, frames in self.sightings.items() if frames for host in self.state.hosts(key)}
        for key in [key for key, frames in self.sightings.items() if not frames]:
            if self.earlier.get(key) is None and key not in needed:
                note = f"The history prompt names the {self.state.entity(key).name}, which the VLM did not see."
                self.state = self.state.without(key).doubting(f"{note} Add it, or trust the history, if it is there.")
                del self.sightings[key]

    def _find_unnamed(self, reasoner: Reasoner) -> None:
        """The VLM lists what it sees, and the reasoner says which of those are new things.

        The VLM agrees too readily with its own list. So beside things that have names already, one counts only if
        it is the only one to vanish.
        """
        known = [key for key, frames in self.sightings.items() if frames]
        if any(self._vanishes(self.sightings[key]) for key in known):
            return
        listed = self._views[0].reply(["List the objects in this picture."], _Objects, _REPLY_TOKENS).objects
        session = ReadingSession(reasoner, self.state, self.monitor)
        for key in find_things(session, f"We see: {', '.join(dict.fromkeys(listed)).lower()}.", known):
            entity = session.state.entity(key)
            frames = [] if self.state.get(key) else self._frames_with(entity, SURE if known else 0.5)
            if frames and (not known or self._vanishes(frames)):
                self.state = self.state.with_entity(entity)
                self.sightings[key] = frames

    def _vanishes(self, frames: Sequence[int]) -> bool:
        return bool(frames) and frames[-1] < len(self._views) - 1

    def _describe(self, entity: Entity) -> None:
        """Asks the number and the colour of a new thing, where its name does not give them."""
        frames = self.sightings[entity.id]
        if not frames or self.earlier.get(entity.id):
            return
        view = self._views[frames[0]]
        facts: dict[str, object] = {"name": entity.name}
        if entity.count == 1 and is_plural(entity.name):
            facts["count"] = view.reply([f"How many {entity.name} are there?"], _Count, _REPLY_TOKENS).count
        if entity.type != "person" and name_words(entity.name) == [head_noun(entity.name)]:
            colour = view.reply([f"What color is the {entity.name}?"], _Colour, _REPLY_TOKENS).color.lower()
            coloured = entity.but(name=f"{colour} {entity.name}"[:60])
            if colour != entity.name and p_yes(view, presence(coloured)) >= p_yes(view, presence(entity)):
                facts["appearance"] = colour
        self.state = self.state.with_entity(entity.with_facts("observed", **facts))

    def _follow(self, entity: Entity, evidence: bool) -> None:
        """Makes its visibility agree with the last frame."""
        frames = self.sightings[entity.id]
        seen_last = bool(frames) and not self._vanishes(frames)
        if entity.visible and not seen_last:
            # A hiding place that the VLM cannot make out is still there.
            if not self.state.concealed_by(entity.id) and (frames or self.earlier.get(entity.id)):
                self._vanish(entity, frames[-1] if frames else 0)
        elif seen_last and not entity.visible and not evidence:
            note = f"The history prompt hides '{entity.id}', but the VLM sees it in the last frame."
            self._apply(
                Move(entity=entity.id, visible=True) if self.state.placement(entity.id) else Show(entity=entity.id)
            )
            if not self._was_hidden(entity):
                self.state = self.state.doubting(note, entity.id)
        elif frames and entity.visible == seen_last:
            self.state = self.state.with_entity(entity.with_facts("observed", visibility=entity.visibility))

    def _vanish(self, entity: Entity, frame: int) -> None:
        """The prompt does not say where it went, so the VLM is asked about the last frame that shows it."""
        state = self.state
        hosts = [host for host in state.entities if host.visible and host.type != "person" and host.id != entity.id]
        hosts = [host for host in hosts if entity.id not in state.hosts(host.id)]
        hosts = [host for host in hosts if not self._vanishes(self.sightings.get(host.id, []))][:MAX_HOSTS]
        beliefs = {
            (relation, host.id): p_yes(self._views[frame], f"Is the {entity.name} {relation} the {host.name}?")
            for host in hosts
            for relation in ENCLOSING
            if entity.type != "person"
        }
        best = max(beliefs, key=beliefs.__getitem__, default=None)
        if best and beliefs[best] > SURE:
            self._apply(
                Move.model_validate({"entity": entity.id, "relation": best[0], "host": best[1], "visible": False}),
                seen=False,
            )
            return
        self._apply(Hide(entity=entity.id))
        note = f"The VLM could not tell where '{entity.id}' went. Correct the state if it matters."
        self.state = self.state.doubting(note, entity.id)
