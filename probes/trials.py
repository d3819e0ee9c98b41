"""Tests a VLM on one probe, either through WorldState's own stages or through a plain baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import StringConstraints, create_model

from ..agent.parse import DEFAULT_FRAME_COUNT, Shot, parse
from ..agent.update import update
from ..agent.writing.transition import build_transition
from ..backends.protocols import VLM, Monitor, Reasoner
from ..errors import ModelError
from ..judge.checklist import judge
from ..judge.frame_checks import informative_frames
from ..media.images import Picture
from ..media.moments import sample_moments
from ..media.store import Store
from ..media.video import sample_frames
from ..state.checklist import Checklist
from ..state.state import State
from ..state.values import FrozenMap, Value
from .datasets import CLIP_SIZE, clip_path, history_path
from .probe import VARIANTS, HiddenFact, Probe, Variant
from .truth import describes_fact, is_hidden, is_revealed, true_states

_BLANK_FRAME = Image.new("RGB", CLIP_SIZE, (128, 128, 128))
_UNDECIDED = 0.5
"""The score of a clip about which no question was answered."""
_PREDICTION_MAX_CHARACTERS = 60
_PREDICTION_MAX_TOKENS = 200
_ANSWERS_MAX_TOKENS = 400


class Trial(Value):
    """The result of one probe under one condition. A step that the condition does not have is None."""

    parse: bool | None = None
    """Whether the state that was parsed from the history has the hidden fact right."""
    update: bool | None = None
    """Whether the action reveals the fact when it is applied to the true state."""
    chain: bool | None = None
    """Whether the fact is right after both parse and update."""
    scores: FrozenMap[float]
    """By continuation, the lowest probability of an expected answer. Above the threshold, the clip passes."""
    first_option: tuple[float, ...] = ()
    """The probability of the first option, when the VLM is asked which of two endings it sees.

    The values come in pairs: with the right option listed first, and then with the wrong one listed first.
    """
    errors: tuple[str, ...] = ()


@dataclass(frozen=True)
class ProbeRunner:
    """Runs trials on probes whose clips have been written to `dataset` in StateBench's layout."""

    vlm: VLM
    reasoner: Reasoner | None
    store: Store
    dataset: Path
    monitor: Monitor
    blank: bool = False
    """Whether every frame is replaced by a grey one, which shows how much the prompts alone give away."""

    def run_worldstate(self, probe: Probe) -> Trial:
        """Tests WorldState's parse, update and judge on a probe."""
        trial = self._track_state(probe)
        checklist = _true_checklist(probe)
        if self.blank:
            # Blank video would fail its exposure for not moving, and the VLM would never be asked the rest.
            questions = tuple(question for question in checklist.questions if question.group != "exposure")
            checklist = checklist.but(questions=questions)
        scores = {variant: self._judge_clip(probe, variant, checklist) for variant in VARIANTS}
        first_option = (
            *self._choose_ending(probe, "right", shown=probe.fact, not_shown=probe.rival),
            *self._choose_ending(probe, "wrong_object", shown=probe.rival, not_shown=probe.fact),
        )
        return trial.but(scores=scores, first_option=first_option)

    def run_baseline(self, probe: Probe) -> Trial:
        """Tests plain prompting on a probe: one call for the hidden fact and one for each clip, answered in text.

        The baseline is shown the same frames that WorldState would choose.
        """
        prediction = self._predict_in_one_call(probe)
        checklist = _true_checklist(probe)
        scores = {}
        for variant in VARIANTS:
            frames = self._clip_frames(probe, variant)
            if self.vlm.small:
                frames = informative_frames(frames)
            scores[variant] = float(self._passes_in_one_call(frames, checklist))
        return Trial(chain=describes_fact(prediction, probe.fact), scores=scores)

    def _history_frames(self, probe: Probe) -> list[Picture]:
        if self.blank:
            return [_BLANK_FRAME] * DEFAULT_FRAME_COUNT
        return sample_moments(history_path(self.dataset, probe), DEFAULT_FRAME_COUNT)

    def _clip_frames(self, probe: Probe, variant: Variant) -> list[Picture]:
        if self.blank:
            return [_BLANK_FRAME] * DEFAULT_FRAME_COUNT
        return sample_frames(clip_path(self.dataset, probe, variant), DEFAULT_FRAME_COUNT)

    def _track_state(self, probe: Probe) -> Trial:
        """Tests parse and update, and returns a trial with no scores yet. A model's error fails the remaining steps."""
        history = self._history_frames(probe)
        true_state, _ = true_states(probe)
        trial = Trial(parse=False, update=False, chain=False, scores={})
        try:
            true_state = true_state.but(last_frame=self.store.put(history[-1]))
            trial = trial.but(update=self._update_reveals(true_state, probe))
            parsed_state = self._parse_history(history, probe)
            if is_hidden(parsed_state, probe):
                trial = trial.but(parse=True)
                trial = trial.but(chain=self._update_reveals(parsed_state, probe))
        except ModelError as error:
            trial = trial.but(errors=(str(error),))
        return trial

    def _parse_history(self, history: list[Picture], probe: Probe) -> State:
        return parse(
            self.vlm,
            self.store,
            [Shot(history, probe.history_prompt)],
            prompt_is_evidence=probe.category != "past_visible",
            monitor=self.monitor,
            reasoner=self.reasoner,
        )

    def _update_reveals(self, state: State, probe: Probe) -> bool:
        transition = update(self.vlm, self.store, state, probe.action, self.monitor, self.reasoner)
        return is_revealed(transition.after, probe)

    def _judge_clip(self, probe: Probe, variant: Variant, checklist: Checklist) -> float:
        """Returns the lowest probability that the judge gives to an expected answer."""
        frames = self._clip_frames(probe, variant)
        verdict = judge(self.vlm, self.store, frames, checklist, self.monitor, reasoner=self.reasoner)
        probabilities = []
        for answer in verdict.answers:
            if not answer.answer:
                continue
            if answer.probability is None:
                probabilities.append(float(answer.status == "pass"))
            else:
                probabilities.append(answer.probability)
        return min(probabilities, default=_UNDECIDED)

    def _choose_ending(
        self, probe: Probe, variant: Variant, shown: HiddenFact, not_shown: HiddenFact
    ) -> tuple[float, float]:
        """Asks which fact a clip ends on, in both orders, and returns the first option's probability in each."""
        last_frame = self._clip_frames(probe, variant)[-1]
        view = self.vlm.view([last_frame], self.monitor)
        question = "What does the image show?"
        with_right_first = view.choose([question], [shown.phrase, not_shown.phrase])
        with_wrong_first = view.choose([question], [not_shown.phrase, shown.phrase])
        return with_right_first[0], with_wrong_first[0]

    def _predict_in_one_call(self, probe: Probe) -> str:
        """Returns the VLM's own words for what the action will reveal."""
        prompt = f'The video: "{probe.history_prompt}" Next: "{probe.action}" What exactly will be seen then?'
        short_text = Annotated[str, StringConstraints(max_length=_PREDICTION_MAX_CHARACTERS)]
        schema = create_model("Answer", __base__=Value, seen=(short_text, ...))
        view = self.vlm.view(self._history_frames(probe), self.monitor)
        reply: Any = view.reply([prompt], schema, _PREDICTION_MAX_TOKENS)
        return reply.seen

    def _passes_in_one_call(self, frames: Sequence[Picture], checklist: Checklist) -> bool:
        """Asks all the questions at once, and returns whether every answer is the expected one."""
        questions = {f"q{number}": question for number, question in enumerate(checklist.questions, 1)}
        lines = ["Answer each question with yes or no."]
        lines += [f"{key}: {question.text}" for key, question in questions.items()]
        fields: Any = dict.fromkeys(questions, (Literal["yes", "no"], ...))
        schema = create_model("Answers", __base__=Value, **fields)
        view = self.vlm.view(frames, self.monitor)
        reply = view.reply(["\n".join(lines)], schema, _ANSWERS_MAX_TOKENS)
        return all(getattr(reply, key) == question.expected for key, question in questions.items())


def _true_checklist(probe: Probe) -> Checklist:
    """Returns the judge's questions for the probe's true transition."""
    before, after = true_states(probe)
    return build_transition(before, after, probe.action).checklist()
