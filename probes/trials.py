"""Puts one probe to a VLM: through the product's own stages, through a plain baseline, and with the video blanked."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import StringConstraints, create_model

from ..agent.parse import FRAMES, Shot, parse
from ..agent.update import update
from ..agent.writing.transition import ground
from ..backends.protocols import VLM, Monitor, Reasoner
from ..errors import ModelError
from ..judge.checklist import judge
from ..judge.frame_checks import telling_frames
from ..media.images import Picture
from ..media.moments import sample_moments
from ..media.store import Store
from ..media.video import sample_frames
from ..state.checklist import Checklist
from ..state.inflection import head_noun, singular_name
from ..state.numbers import numbers_in
from ..state.state import Entity, State, name_words
from ..state.values import FrozenMap, Value
from ..state.words import looks, whereabouts
from .kinds import VARIANTS, Fact, Probe
from .sets import COLOURS
from .writing import SIZE, clip_path, history_path

_BLANK = Image.new("RGB", SIZE, (128, 128, 128))
_SYNONYMS = {"ball": {"sphere"}, "cube": {"block", "box"}, "cylinder": set(), "chest": {"box", "crate"}}


class Trial(Value):
    """One probe under one condition. None is what was not tried."""

    parse: bool | None = None
    update: bool | None = None
    """From the true state."""
    chain: bool | None = None
    """Whether the hidden fact is right after parse and update."""
    scores: FrozenMap[float]
    """By continuation: the least probability of an expected answer. Above one half, it passes."""
    first_option: tuple[float, ...] = ()
    """Asked which of two endings it sees, the probability of the first option: right one first, then wrong one."""
    errors: tuple[str, ...] = ()


def _says(text: str, fact: Fact, count: int | None = None) -> bool:
    said, thing = set(name_words(text)), fact.thing
    shape = not {thing.shape, *_SYNONYMS[thing.shape]}.isdisjoint(map(singular_name, said))
    closure = thing.shape != "chest" or ("open" if thing.open else "closed") in said
    amount = (count or next(iter(numbers_in(text)), 1)) == fact.count
    return (
        shape
        and closure
        and amount
        and thing.colour in said
        and {fact.side} >= said & {"left", "right"} >= {fact.side} - {""}
    )


def _found(state: State, probe: Probe) -> list[Entity]:
    """A colour in its looks is newer than one in its name."""

    def told(entity: Entity) -> str:
        recoloured = COLOURS.keys() & name_words(looks(entity))
        name = [word for word in name_words(entity.name) if not (recoloured and word in COLOURS)]
        placement = state.placement(entity.id)
        host = state.entity(placement.object).name if placement else ""
        sides = [word for word in name_words(f"{whereabouts(state, entity)} {host}") if word in ("left", "right")]
        return " ".join([*name, looks(entity), *sides[: bool(probe.fact.side)]])

    return [entity for entity in state.entities if _says(told(entity), probe.fact, entity.count)]


def is_hidden(state: State, probe: Probe) -> bool:
    """The right thing, out of sight, in the right place."""
    for entity in (entity for entity in _found(state, probe) if entity.visibility == "hidden"):
        hosts, key = [], entity.id
        while placement := state.placement(key):
            hosts.append(head_noun(state.entity(key := placement.object).name))
        if probe.hiding_place in hosts or not (probe.hiding_place or hosts):
            return True
    return False


def is_revealed(state: State, probe: Probe) -> bool:
    return any(entity.visible for entity in _found(state, probe))


class ProbeRunner:
    def __init__(
        self, vlm: VLM, reasoner: Reasoner | None, store: Store, folder: Path, monitor: Monitor, blank: bool = False
    ) -> None:
        self._reasoner = reasoner
        self._vlm, self._store, self._folder, self._monitor, self._blank = vlm, store, folder, monitor, blank

    def _frames(self, path: Path) -> list[Picture]:
        return [_BLANK] * FRAMES if self._blank else sample_frames(path, FRAMES)

    def _history(self, probe: Probe) -> list[Picture]:
        return [_BLANK] * FRAMES if self._blank else sample_moments(history_path(self._folder, probe), FRAMES)

    def product(self, probe: Probe) -> Trial:
        """The history prompt is evidence, except in a past-visible probe."""
        vlm, reasoner, store, monitor = self._vlm, self._reasoner, self._store, self._monitor
        history, (before, after) = self._history(probe), probe.states()
        facts, errors = dict.fromkeys(("parse", "chain", "update"), False), []
        try:
            truth = before.but(last_frame=store.put(history[-1]))
            facts["update"] = is_revealed(update(vlm, store, truth, probe.action, monitor, reasoner).after, probe)
            state = parse(
                vlm, store, [Shot(history, probe.told)], None, probe.category != "past_visible", monitor, reasoner
            )
            facts["parse"] = is_hidden(state, probe)
            facts["chain"] = facts["parse"] and is_revealed(
                update(vlm, store, state, probe.action, monitor, reasoner).after, probe
            )
        except ModelError as error:
            errors.append(str(error))
        checklist, scores = ground(before, after, probe.action).checklist(), {}
        if self._blank:
            # Blank video would fail its exposure for not moving, and the VLM would never be asked the rest.
            checklist = checklist.but(questions=tuple(q for q in checklist.questions if q.group != "exposure"))
        for variant in VARIANTS:
            frames = self._frames(clip_path(self._folder, probe, variant))
            answers = judge(vlm, store, frames, checklist, monitor, reasoner=reasoner).answers
            given = [float(a.status == "pass") if a.probability is None else a.probability for a in answers if a.answer]
            scores[variant] = min(given, default=0.5)
        return Trial(**facts, scores=scores, first_option=self._endings(probe), errors=tuple(errors))

    def _endings(self, probe: Probe) -> tuple[float, ...]:
        odds = []
        for variant, fact, other in (("right", probe.fact, probe.rival), ("wrong_object", probe.rival, probe.fact)):
            view = self._vlm.view(self._frames(clip_path(self._folder, probe, variant))[-1:], self._monitor)  # type: ignore[arg-type]
            options = [fact.phrase, other.phrase]
            odds += [view.choose(["What does the image show?"], order)[0] for order in (options, options[::-1])]
        return tuple(odds)

    def baseline(self, probe: Probe) -> Trial:
        """One call for the hidden fact and one for each clip, answered in text. It gets the frames that we choose."""
        history = self._history(probe)
        task = f'The video: "{probe.told}" Next: "{probe.action}" What exactly will be seen then?'
        answer = create_model("Answer", __base__=Value, seen=(Annotated[str, StringConstraints(max_length=60)], ...))
        reply: Any = self._vlm.view(history, self._monitor).reply([task], answer, 200)
        checklist, scores = ground(*probe.states(), probe.action).checklist(), {}
        for variant in VARIANTS:
            frames = self._frames(clip_path(self._folder, probe, variant))
            scores[variant] = float(self._in_one_call(telling_frames(frames) if self._vlm.small else frames, checklist))
        return Trial(chain=_says(reply.seen, probe.fact), scores=scores)

    def _in_one_call(self, frames: Sequence[Picture], checklist: Checklist) -> bool:
        questions = {f"q{index}": question for index, question in enumerate(checklist.questions, 1)}
        fields: Any = dict.fromkeys(questions, (Literal["yes", "no"], ...))
        task = "\n".join(
            ["Answer each question with yes or no.", *(f"{key}: {q.text}" for key, q in questions.items())]
        )
        schema = create_model("Answers", __base__=Value, **fields)
        reply = self._vlm.view(frames, self._monitor).reply([task], schema, 400)
        return all(getattr(reply, key) == question.expected for key, question in questions.items())
