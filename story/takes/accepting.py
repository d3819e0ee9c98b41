"""Reads what a take really shows into the state, for a user who keeps a take that differs from the plan."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...agent.parse import DEFAULT_FRAME_COUNT, Shot, parse
from ...backends.protocols import Monitor
from ...errors import InputError
from ...media.images import Picture
from ...media.moments import choose_moments, sample_moments
from ...pipeline.cache import CachedReasoner
from ...pipeline.loop import Backends
from ...state.state import Entity, State
from ...state.words import describe_with_place, noun_phrase


@dataclass
class TakeReader:
    """Reads one accepted take. Planning calls `as_filmed`, which leaves its report in `notes`."""

    shot_number: int
    clips: Sequence[str]
    prompt: str
    backends: Backends
    monitor: Monitor
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.backends.vlm is None:
            raise InputError(f"Shot {self.shot_number}: accepting a take needs a VLM, to read what was filmed.")

    def as_filmed(self, before: State, planned: State) -> State:
        """Returns the state after the take. The prompt only names things, since the take may not have followed it."""
        backends = self.backends
        reasoner = CachedReasoner(backends.language_model, backends.cache)
        shots = [Shot(self._frames(), self.prompt)]
        filmed = parse(backends.reader, backends.cache, shots, before, False, self.monitor, reasoner)

        differences = describe_differences(planned, filmed)
        if differences:
            self.notes = [f"Shot {self.shot_number} is accepted as filmed. {' '.join(differences)}"]
        else:
            self.notes = [f"Shot {self.shot_number} is accepted. The VLM saw nothing that differs from the plan."]
        return filmed.but(turn=planned.turn, last_frame=planned.last_frame, anchor=planned.anchor)

    def _frames(self) -> list[Picture]:
        frames: list[Picture] = []
        for clip in self.clips:
            moments = sample_moments(self.backends.cache.get_clip(clip), DEFAULT_FRAME_COUNT)
            frames = choose_moments([*frames, *moments], DEFAULT_FRAME_COUNT)
        return frames


def describe_differences(planned: State, filmed: State) -> list[str]:
    """Returns a sentence for each entity of which the two states say different things."""
    sentences = []
    for entity in filmed.entities:
        as_planned = planned.get(entity.id)
        if as_planned is None:
            sentences.append(f"Not planned: {_describe(filmed, entity)}.")
        elif _describe(filmed, entity) != _describe(planned, as_planned):
            sentences.append(f"Now {_describe(filmed, entity)}; planned was {_describe(planned, as_planned)}.")
    for entity in planned.entities:
        if filmed.get(entity.id) is None:
            sentences.append(f"Not seen: {noun_phrase(entity)}.")
    return sentences


def _describe(state: State, entity: Entity) -> str:
    return f"{describe_with_place(state, entity)} ({entity.visibility})"
