"""The stages that the self-test runs, and what each of them must give in order to pass.

A stage fails if it raises an error, or if its result shows that the model is broken. A poor picture still passes.
"""

from collections.abc import Callable

import numpy as np

from ...agent.parse import Shot, parse
from ...agent.update import update
from ...backends.protocols import VLM, Monitor, p_yes
from ...errors import ModelError
from ...judge.checklist import ask_checklist
from ...media import sample
from ...media.images import Picture
from ...media.video import sample_frames, sample_stream
from ...state.checklist import Verdict
from ...state.words import describe_with_place
from ..cache import Cache
from ..capabilities import capabilities_of
from ..loop import Backends, run_record
from ..record import Record, Settings, Still
from ..stages import next_state
from .case import BALL, bundled_case

OpenModels = Callable[..., Backends]
"""Returns the models for the roles that it is given, as `ModelLoader.backends` does."""

FRAME_COUNT = 4
"""How many frames of a clip the VLM reads, and the contact sheet shows."""

_BLANK_BELOW = 1.0
"""A picture is blank if no channel's standard deviation reaches this, in 8-bit levels. NaN decodes to such a one."""
_TRUE_QUESTION = "Is a green bottle visible in this image?"
_FALSE_QUESTION = "Is an elephant visible in this image?"


class Stages:
    """One run through the stages. Each returns a sentence on its result, and opens its own models.

    Where a stage has failed, or gave only a draft, the later ones take the bundled case's pictures in its place.
    """

    def __init__(self, open_models: OpenModels, cache: Cache, settings: Settings, monitor: Monitor) -> None:
        self._open_models = open_models
        self._cache = cache
        self._settings = settings.but(edit_attempts=1, render_attempts=1)
        self._monitor = monitor
        self._case = bundled_case(cache)
        self._transition = self._case.transition
        self._history_frames = sample_stream(self._case.history, FRAME_COUNT)
        self._painted_frame: Picture | None = None
        self._rendered_frames: list[Picture] | None = None
        self._verdict: Verdict | None = None
        self.pictures: dict[str, list[Picture]] = {"parse": self._history_frames}
        """What there is to look at, by stage."""

    def in_order(self) -> dict[str, Callable[[], str]]:
        """Returns each stage by its name. The order changes between the models as a real shot does."""
        return {
            "parse": self._parse,
            "update": self._update,
            "edit": self._edit,
            "check": self._check,
            "render": self._render,
            "judge": self._judge,
            "admit": self._admit,
        }

    def _parse(self) -> str:
        models = self._open_models("vlm", "reasoner")
        shot = Shot(self._history_frames, sample.HISTORY)
        state = parse(models.reader, self._cache, [shot], monitor=self._monitor, reasoner=models.reasoner)
        if not state.entities:
            raise ModelError("The VLM and the reasoner found nothing in a clip of a ball, a box and a bottle.")
        found = "; ".join(describe_with_place(state, entity) for entity in state.entities)
        return f"It found: {found}."

    def _update(self) -> str:
        reasoner = self._open_models("reasoner").reasoner
        transition = update(None, self._cache, self._transition.before, sample.PROMPT, self._monitor, reasoner)
        if not transition.after.entity(BALL).visible:
            raise ModelError("The reasoner did not see that opening the box shows the ball inside it.")
        return f"It ends on: {transition.ends_on}"

    def _edit(self) -> str:
        record = Record(transition=self._transition, settings=self._settings)
        still = run_record(record, self._open_models("editor"), self._monitor, until="render").still
        frame = self._cache.get(still.frame)
        references = [self._cache.get(reference.frame) for reference in self._transition.references]
        self.pictures["edit"] = [self._history_frames[-1], *references, frame]
        _require_content([frame], "editor")
        if not capabilities_of(still).can_judge:
            return "It drew a draft storyboard."
        self._painted_frame = frame
        return f"It painted a frame of {frame.width} by {frame.height}. {still.fault}".strip()

    def _check(self) -> str:
        models = self._open_models("vlm", "reasoner")
        controls = self._ask_controls(models.reader)
        verdict = self._ask(models, [self._end_frame], still=True)
        subject = "the editor's frame" if self._painted_frame else "the bundled end frame"
        return f"{controls} {_describe_verdict(verdict, subject)}"

    def _ask_controls(self, vlm: VLM) -> str:
        """Asks two questions that any working VLM can tell apart."""
        view = vlm.view([self._history_frames[-1]], self._monitor)
        p_true = p_yes(view, _TRUE_QUESTION)
        p_false = p_yes(view, _FALSE_QUESTION)
        answers = f"It gave {p_true:.2f} for a bottle that is there, and {p_false:.2f} for an elephant that is not."
        if p_true <= p_false:
            raise ModelError(f"The VLM does not see the picture. {answers}")
        return answers

    def _render(self) -> str:
        unchecked = Verdict(status="unscored")
        still = Still(frame=self._cache.put(self._end_frame), seed=self._settings.seed, verdict=unchecked)
        record = Record(transition=self._transition, settings=self._settings, stills=(still,))
        take = run_record(record, self._open_models("renderer"), self._monitor, until="judge").take
        frames = sample_frames(self._cache.clip_path(take.clip), FRAME_COUNT)
        self.pictures["render"] = frames
        _require_content(frames, "renderer")
        if capabilities_of(take).can_judge:
            self._rendered_frames = frames
        return f"It made {take.length} frames of {take.width} by {take.height}, with a lead-in of {take.lead_in}."

    def _judge(self) -> str:
        self._verdict = self._ask(self._open_models("vlm", "reasoner"), self._clip_frames, still=False)
        subject = "the renderer's clip" if self._rendered_frames else "the bundled clip"
        return _describe_verdict(self._verdict, subject)

    def _admit(self) -> str:
        state = next_state(self._cache, self._transition, self._clip_frames[-1], self._verdict, None, self._monitor)
        return f"The next state has {describe_with_place(state, state.entity(BALL))}."

    @property
    def _end_frame(self) -> Picture:
        return self._painted_frame or self._case.continuation[-1]

    @property
    def _clip_frames(self) -> list[Picture]:
        return self._rendered_frames or sample_stream(self._case.continuation, FRAME_COUNT)

    def _ask(self, models: Backends, frames: list[Picture], still: bool) -> Verdict:
        checklist = self._transition.checklist(still=still)
        return ask_checklist(models.reader, self._cache, frames, checklist, self._monitor, reasoner=models.reasoner)


def _require_content(pictures: list[Picture], role: str) -> None:
    for picture in pictures:
        spread = np.asarray(picture).std(axis=(0, 1)).max()
        if spread < _BLANK_BELOW:
            raise ModelError(f"The {role} gave a blank picture. This usually means NaN, from too low a precision.")


def _describe_verdict(verdict: Verdict, subject: str) -> str:
    passed = [answer for answer in verdict.answers if answer.status == "pass"]
    return f"On {subject}, {len(passed)} of {len(verdict.answers)} questions passed."
