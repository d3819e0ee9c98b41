"""Paints and checks the first frame after a cut, on the picture of its place.

Most editors take only a few references at once. If more people or known props are in view, the frame is painted in
passes: the first composes it, and each later one makes a few more of them look like their portraits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...agent.reading.queries import is_part_of_wearer
from ...agent.writing.first_frame import describe_first_frame, first_frame_checks
from ...backends.protocols import dialect_of
from ...media.images import Size
from ...pipeline.opening import blank_frame
from ...pipeline.record import Record, Settings
from ...state.state import Entity, State, visible_entities
from ...state.transition import MAX_EXPECTATIONS, FrameContents, ReferenceImage, Transition, reference_slots
from ...state.words import as_sentence, join_with_and, noun_phrase
from ..shot_states import ShotPlan, directed_action
from .place_pictures import PlacePictures
from .portraits import Portraits

MAX_PASSES = 3

_FROM_TEXT = "A frame of a film."
_ON_BLANK = "Replace the blank {frame} with a frame of a film."
_ON_PLACE = (
    "{frame} shows a place with nobody in it. Paint a frame of a film that is set there, from the angle that the "
    "shot needs, and keep the place's layout, furniture and light."
)
_LATER_PASS = "Edit {frame} to correct only the look of {names}. Keep every position, the camera and all else."


class Step(NamedTuple):
    """A record whose picture is painted and checked, and the name of its file."""

    name: str
    record: Record


class FirstFrame(NamedTuple):
    """A cut's first frame, and how it was made."""

    frame: str
    state: State
    """The shot's first state, with the portraits attached."""
    references: dict[str, str]
    """The picture of the place and the portraits that it was painted from, by id."""
    passes: Sequence[Step]


@dataclass(frozen=True)
class FirstFramePainter:
    """Paints the first frames of one story."""

    portraits: Portraits
    place_pictures: PlacePictures
    style: str
    size: Size
    run: Callable[[Record], Step]
    """Takes a record through the loop, as far as its checked picture."""

    def paint(self, plan: ShotPlan, settings: Settings, contents: FrameContents) -> FirstFrame:
        """Returns the first frame after a cut. It shows nothing that the shot has yet to reveal."""
        place = plan.setting.place
        place_picture = self.place_pictures.picture_of(plan.setting)
        references = {}
        if place_picture:
            references[place.id] = place_picture
            self.portraits.seen_in(place_picture, place.fixture_ids)
        frame = place_picture or self.portraits.cache.put(blank_frame(self.size))
        dialect = dialect_of(self.portraits.editor)
        from_text = place_picture is None and dialect.paints_from_text

        in_view = self._most_important_in_view(plan)
        unpictured = [entity for entity in in_view if not place_picture or entity.id not in place.fixture_ids]
        state = plan.before
        passes: list[Step] = []
        for group in self._groups(unpictured, from_text):
            state = self.portraits.attach_references(state, [entity.id for entity in group])
            if passes:
                names = join_with_and([noun_phrase(entity) for entity in group])
                instruction = _LATER_PASS.format(frame=dialect.frame, names=names)
            else:
                instruction = self._composing_instruction(plan, in_view, is_on_place=place_picture is not None)
            transition = _pass_transition(plan, state.but(last_frame=frame), group, in_view, instruction)
            transition = transition.but(contents=contents, from_text=from_text and not passes)
            passes.append(self.run(Record(transition=transition, settings=settings)))
            frame = passes[-1].record.still.frame
            references.update({reference.entity: reference.frame for reference in transition.references})

        self.portraits.seen_in(frame, [entity.id for entity in visible_entities(plan.before)])
        return FirstFrame(frame, state, references, passes)

    def _most_important_in_view(self, plan: ShotPlan) -> list[Entity]:
        """Returns the visible entities: people, then what has a picture of the user's, then what the shot names."""

        def rank(entity: Entity) -> tuple[bool, bool, bool]:
            is_users = entity.id in self.portraits.user_pictures
            return entity.type != "person", not is_users, entity.id in plan.scenery_ids

        in_frame = [entity for entity in visible_entities(plan.before) if entity.id not in plan.cropped_ids]
        separate = [entity for entity in in_frame if not is_part_of_wearer(plan.before, entity)]
        return sorted(separate, key=rank)[:MAX_EXPECTATIONS]

    def _groups(self, entities: Sequence[Entity], from_text: bool) -> list[Sequence[Entity]]:
        """Returns those whose portraits each pass is given. There are as many passes as people and known props need."""
        slots = self.portraits.editor.max_references
        first_slots = reference_slots(slots, from_text)
        essential = [entity for entity in entities if entity.type == "person" or self.portraits.has_look(entity)]
        ordered = [*essential, *(entity for entity in entities if entity not in essential)]
        groups: list[Sequence[Entity]] = [ordered[:first_slots]]
        if slots > 0:
            groups += [ordered[start : start + slots] for start in range(first_slots, len(essential), slots)]
        return groups[:MAX_PASSES]

    def _composing_instruction(self, plan: ShotPlan, in_view: Sequence[Entity], is_on_place: bool) -> str:
        dialect = dialect_of(self.portraits.editor)
        if is_on_place:
            task = _ON_PLACE
        elif dialect.paints_from_text:
            task = _FROM_TEXT
        else:
            task = _ON_BLANK
        sentences = []
        if plan.setting.phrase:
            sentences.append(f"Setting: {plan.setting.phrase}")
        if is_on_place and plan.missing_fixtures:
            sentences.append(f"take {join_with_and(plan.missing_fixtures)} out of the picture")
        action = directed_action(plan.shot)
        sentences.append(describe_first_frame(plan.before, action, plan.shot.opening, in_view, plan.setting.place.name))
        if self.style:
            sentences.append(f"Style: {self.style}")
        details = [as_sentence(sentence) for sentence in sentences if sentence]
        return " ".join([task.format(frame=dialect.frame), *details])


def _pass_transition(
    plan: ShotPlan, state: State, group: Sequence[Entity], in_view: Sequence[Entity], instruction: str
) -> Transition:
    """Returns one pass as a transition from the picture that it is painted on, for the loop to check and retry."""
    references = []
    for entity in group:
        portrait = state.entity(entity.id).references[0].frame
        references.append(ReferenceImage(entity=entity.id, label=noun_phrase(entity), frame=portrait))
    # What was only left in the place may rightly be outside the view.
    required = [state.entity(entity.id) for entity in in_view if entity.id not in plan.scenery_ids]
    must_see, never_see = first_frame_checks(state, plan.after, required)
    return Transition(
        before=state,
        after=state,
        action=plan.shot.prompt,
        must_see=must_see,
        never_see=never_see,
        references=tuple(references),
        edit_instruction=instruction,
        video_prompt="",
        camera_moves=True,
        relights=True,
        cut=True,
        opens_scene=True,
    )
