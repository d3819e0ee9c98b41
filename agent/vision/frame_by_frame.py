"""Checks a history prompt against the frames, for a VLM that can take in only one frame and one question at a time."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, StringConstraints

from ...backends.protocols import VLM, Monitor, Reasoner, p_yes
from ...media.images import Picture
from ...state.apply import apply_changes
from ...state.changes import Change, Hide, Move, Show
from ...state.concealment import is_same_or_within
from ...state.inflection import head_noun, is_plural
from ...state.state import ENCLOSING, Entity, Source, State, existing_entities, name_words, visible_entities
from ...state.values import Value
from ..questions.things import find_things
from ..questions.vanishing import ask_where_it_vanished
from ..reading.phrases import MAX_NAME_LENGTH, is_mentioned
from ..reading.session import EVEN_CHANCE, MAX_ASKED, ReadingSession
from .references import ClipReading, presence_question

MIN_CERTAIN = 0.8
"""Below this probability, a small model's yes is not enough to overturn or add a fact."""
MAX_DROP = 0.3
"""A thing is out of sight in a frame where the model is this much less sure of it than at its clearest."""
MAX_HOSTS = 4
"""The most things that are tried as the hiding place of one that vanished."""

_REPLY_TOKENS = 200
_Name = Annotated[str, StringConstraints(pattern="^[A-Za-z][A-Za-z ]{1,31}$")]


# The VLM's replies. Their names and any docstrings go into the JSON schema that it is sent, and into cache keys.
class _Objects(Value):
    objects: tuple[_Name, ...] = Field(min_length=3, max_length=4)


class _Colour(Value):
    color: Annotated[str, StringConstraints(pattern="^[A-Za-z]{3,12}$")]


class _Count(Value):
    count: int = Field(ge=1, le=20)


def read_frame_by_frame(
    vlm: VLM,
    reasoner: Reasoner,
    frames: Sequence[Picture],
    prompt: str,
    before: State,
    predicted: State,
    trust_prompt: bool,
    monitor: Monitor,
) -> ClipReading:
    """Returns the state at the end of one clip, by correcting the state that its prompt `predicted`.

    Without `trust_prompt`, the prediction counts only as far as the frames bear it out.
    """
    reader = _FrameReader(vlm, frames, before, predicted, monitor)
    if not trust_prompt:
        reader.undo_predicted_looks()
    reader.look_for_entities()
    if prompt:
        reader.explain_vanishings(reasoner, prompt)
    if not trust_prompt:
        reader.drop_unseen_entities()
    reader.find_unnamed_things(reasoner)
    for entity_id in list(reader.sightings):
        reader.ask_count_and_colour(entity_id)
        reader.match_last_frame(entity_id, trust_prompt)

    state = reader.state
    if not state.entities:
        state = state.doubting("Nothing was recognised in the clip. Name the things in the history prompt.")
    # No frame shows what the prompt says became of a hidden thing, so its change counts as after the last one.
    changed_at = {entity.id: len(frames) for entity in state.entities if _has_unseen_condition(entity)}
    return ClipReading(state, reader.sightings, changed_at=changed_at)


def _has_unseen_condition(entity: Entity) -> bool:
    return bool(entity.condition) and entity.sources.get("condition") == "inferred" and not entity.visible


class _FrameReader:
    """A predicted state while it is being checked against the frames."""

    def __init__(self, vlm: VLM, frames: Sequence[Picture], before: State, predicted: State, monitor: Monitor) -> None:
        self.state = predicted
        self.sightings: dict[str, list[int]] = {}
        """The frames that show each entity, counted from 0."""
        self._before = before
        self._monitor = monitor
        self._views = [vlm.view([frame], monitor) for frame in frames]

    def undo_predicted_looks(self) -> None:
        """Takes back what the prompt says became of things. A frame can bear out only that a thing vanished."""
        self.state = self.state.but(prompts=self._before.prompts)
        for entity in self.state.entities:
            earlier = self._before.get(entity.id)
            if earlier is None:
                earlier = entity.but(condition="", unseen_shots=())
            restored = entity.but(
                name=earlier.name,
                appearance=earlier.appearance,
                condition=earlier.condition,
                unseen_shots=earlier.unseen_shots,
            )
            if entity.visibility == "gone" and earlier.visibility != "gone":
                restored = restored.but(visibility="hidden", count=earlier.count)
            self.state = self.state.with_entity(restored)

    def look_for_entities(self) -> None:
        """Finds the frames that show each entity. One that was hidden before the clip needs a surer answer."""
        for entity in existing_entities(self.state):
            threshold = MIN_CERTAIN if self._was_hidden(entity) else EVEN_CHANCE
            self.sightings[entity.id] = self._frames_showing(entity, threshold)

    def explain_vanishings(self, reasoner: Reasoner, prompt: str) -> None:
        """Has the reasoner read the prompt again for each thing that vanishes from the frames, but not the state."""
        session = ReadingSession(reasoner, self.state, self._monitor)
        vanished = [entity for entity in visible_entities(self.state) if self._vanishes(self.sightings[entity.id])]
        for entity in vanished[:MAX_ASKED]:
            hosts = [host for host in self._possible_hosts(entity) if is_mentioned(host, prompt)]
            is_hiding_place = bool(session.state.concealed_by(entity.id))
            if hosts and not is_hiding_place and session.state.entity(entity.id).visible:
                ask_where_it_vanished(session, prompt, entity, hosts)
        self.state = session.state

    def drop_unseen_entities(self) -> None:
        """Removes each new thing that no frame shows, unless it is the host of one that is seen."""
        host_ids = set()
        for entity_id in self._seen_ids():
            host_ids.update(self.state.hosts(entity_id))
        unseen_ids = [entity_id for entity_id, frames in self.sightings.items() if not frames]
        for entity_id in unseen_ids:
            if self._before.get(entity_id) or entity_id in host_ids:
                continue
            note = (
                f"The history prompt names the {self.state.entity(entity_id).name}, which the VLM did not see. "
                "Add it, or trust the history, if it is there."
            )
            self.state = self.state.without(entity_id).doubting(note)
            del self.sightings[entity_id]

    def find_unnamed_things(self, reasoner: Reasoner) -> None:
        """Has the VLM list what it sees, and the reasoner say which of those are new things.

        The VLM agrees too readily with its own list. So beside things that have names already, a new one counts only
        if it vanishes and none of those does.
        """
        seen_ids = self._seen_ids()
        if any(self._vanishes(self.sightings[entity_id]) for entity_id in seen_ids):
            return
        reply = self._views[0].reply(["List the objects in this picture."], _Objects, _REPLY_TOKENS)
        names = ", ".join(dict.fromkeys(reply.objects)).lower()
        session = ReadingSession(reasoner, self.state, self._monitor)
        threshold = MIN_CERTAIN if seen_ids else EVEN_CHANCE
        for entity_id in find_things(session, f"We see: {names}.", seen_ids):
            if self.state.get(entity_id):
                continue
            entity = session.state.entity(entity_id)
            frames = self._frames_showing(entity, threshold)
            if frames and (not seen_ids or self._vanishes(frames)):
                self.state = self.state.with_entity(entity)
                self.sightings[entity_id] = frames

    def ask_count_and_colour(self, entity_id: str) -> None:
        """Asks the number and the colour of a new thing, where its name does not give them."""
        entity = self.state.entity(entity_id)
        frames = self.sightings[entity_id]
        if not frames or self._before.get(entity_id):
            return
        view = self._views[frames[0]]
        facts: dict[str, object] = {"name": entity.name}
        if entity.count == 1 and is_plural(entity.name):
            facts["count"] = view.reply([f"How many {entity.name} are there?"], _Count, _REPLY_TOKENS).count
        is_bare_noun = name_words(entity.name) == [head_noun(entity.name)]
        if entity.type != "person" and is_bare_noun:
            colour = view.reply([f"What color is the {entity.name}?"], _Colour, _REPLY_TOKENS).color.lower()
            if self._confirms_colour(frames[0], entity, colour):
                facts["appearance"] = colour
        self.state = self.state.with_entity(entity.with_facts("observed", **facts))

    def match_last_frame(self, entity_id: str, trust_prompt: bool) -> None:
        """Makes an entity's visibility agree with the last frame."""
        entity = self.state.entity(entity_id)
        frames = self.sightings[entity_id]
        is_in_last_frame = bool(frames) and not self._vanishes(frames)
        if entity.visible and not is_in_last_frame:
            # A hiding place that the VLM cannot make out is still there.
            is_hiding_place = bool(self.state.concealed_by(entity_id))
            if not is_hiding_place and (frames or self._before.get(entity_id)):
                self._hide_vanished(entity, last_seen=max(frames, default=0))
        elif is_in_last_frame and not entity.visible and not trust_prompt:
            self._show_despite_prompt(entity)
        elif frames and entity.visible == is_in_last_frame:
            self.state = self.state.with_entity(entity.with_facts("observed", visibility=entity.visibility))

    def _apply(self, change: Change, source: Source) -> None:
        self.state = apply_changes(self.state, [change], source)

    def _seen_ids(self) -> list[str]:
        return [entity_id for entity_id, frames in self.sightings.items() if frames]

    def _was_hidden(self, entity: Entity) -> bool:
        earlier = self._before.get(entity.id)
        return earlier is not None and not earlier.visible

    def _vanishes(self, frames: Sequence[int]) -> bool:
        """Returns whether a thing that these frames show is gone from the last frame."""
        return bool(frames) and frames[-1] < len(self._views) - 1

    def _frames_showing(self, entity: Entity, threshold: float) -> list[int]:
        """Returns the frames that show the entity. There are none unless the VLM is surer than `threshold` of one."""
        probabilities = []
        for index, view in enumerate(self._views):
            self._monitor.report(f"Looking for: {entity.name}", index, len(self._views))
            probabilities.append(p_yes(view, presence_question(entity)))
        peak = max(probabilities)
        if peak <= threshold:
            return []
        return [index for index, probability in enumerate(probabilities) if probability > peak - MAX_DROP]

    def _confirms_colour(self, frame: int, entity: Entity, colour: str) -> bool:
        """Returns whether the VLM is as sure of 'a red cup' as it is of 'a cup'."""
        if colour == entity.name:
            return False
        view = self._views[frame]
        coloured = entity.but(name=f"{colour} {entity.name}"[:MAX_NAME_LENGTH])
        return p_yes(view, presence_question(coloured)) >= p_yes(view, presence_question(entity))

    def _show_despite_prompt(self, entity: Entity) -> None:
        if self.state.placement(entity.id):
            self._apply(Move(entity=entity.id, visible=True), "observed")
        else:
            self._apply(Show(entity=entity.id), "observed")
        if not self._was_hidden(entity):
            note = f"The history prompt hides '{entity.id}', but the VLM sees it in the last frame."
            self.state = self.state.doubting(note, entity.id)

    def _hide_vanished(self, entity: Entity, last_seen: int) -> None:
        """Hides an entity that vanished though the prompt does not say so, in a hiding place if one is found."""
        move = self._find_hiding_place(entity, last_seen)
        if move:
            self._apply(move, "inferred")
            return
        self._apply(Hide(entity=entity.id), "observed")
        note = f"The VLM could not tell where '{entity.id}' went. Correct the state if it matters."
        self.state = self.state.doubting(note, entity.id)

    def _find_hiding_place(self, entity: Entity, last_seen: int) -> Move | None:
        """Asks where a thing is in the last frame that shows it. Returns the move there, if the VLM is sure."""
        if entity.type == "person":
            return None
        best_move = None
        best_probability = MIN_CERTAIN
        for host in self._possible_hosts(entity)[:MAX_HOSTS]:
            for relation in ENCLOSING:
                probability = p_yes(self._views[last_seen], f"Is the {entity.name} {relation} the {host.name}?")
                if probability > best_probability:
                    best_probability = probability
                    best_move = Move(entity=entity.id, relation=relation, host=host.id, visible=False)
        return best_move

    def _possible_hosts(self, entity: Entity) -> list[Entity]:
        hosts = []
        for host in visible_entities(self.state):
            if host.type == "person" or is_same_or_within(self.state, host.id, entity.id):
                continue
            if not self._vanishes(self.sightings.get(host.id, [])):
                hosts.append(host)
        return hosts
