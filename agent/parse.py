"""The Parse stage: reads history clips and their prompts into the state at their end."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..backends.local import reasoner_for
from ..backends.protocols import SILENT, VLM, Monitor, Reasoner
from ..errors import InputError
from ..media.images import Picture
from ..media.marks import is_storyboard
from ..media.store import Store
from ..state.state import State
from .reading.shot import read_shot
from .vision.frame_by_frame import read_frame_by_frame
from .vision.references import add_references
from .vision.whole_clip import read_whole_clip

DEFAULT_FRAME_COUNT = 8
"""How many frames of a history clip are read by default."""
MAX_FRAMES = 32
MAX_PROMPT_LENGTH = 4000
"""The most characters in one prompt."""


@dataclass(frozen=True)
class Shot:
    """Frames from one history clip, in time order and ending with its last, and the prompt that made it."""

    frames: Sequence[Picture]
    prompt: str = ""


def match_prompts(clips: Sequence[Sequence[Picture]], prompts: Sequence[str]) -> list[Shot]:
    """Returns a shot for each clip. There must be one prompt for each clip, or one or none for them all."""
    if len(prompts) == len(clips):
        return [Shot(frames, prompt) for frames, prompt in zip(clips, prompts, strict=True)]
    if len(prompts) > 1:
        raise InputError(
            f"There are {len(clips)} history clips and {len(prompts)} prompts. Give one each, or one in all."
        )
    shared_prompt = prompts[0] if prompts else ""
    return [Shot(frames, shared_prompt) for frames in clips]


def check_prompt(prompt: str) -> str:
    """Returns the prompt on one line, with single spaces. One that is too long raises InputError."""
    if len(prompt) > MAX_PROMPT_LENGTH:
        raise InputError(
            f"A prompt has {len(prompt):,} characters, and the limit is {MAX_PROMPT_LENGTH:,}. Shorten it."
        )
    return " ".join(prompt.split())


def parse(
    vlm: VLM,
    store: Store,
    shots: Sequence[Shot],
    earlier: State | None = None,
    prompt_is_evidence: bool = False,
    monitor: Monitor = SILENT,
    reasoner: Reasoner | None = None,
) -> State:
    """Returns the state after the shots, which are read one after another on top of the `earlier` state.

    The reasoner reads each prompt, and the VLM checks the result against the frames. With `prompt_is_evidence`, a
    prompt is believed wherever the frames do not contradict it. Reference pictures and last frames go into the store.
    """
    state = earlier or State()
    reasoner = reasoner_for(vlm, reasoner)
    for number, shot in enumerate(shots, 1):
        if is_storyboard(shot.frames[-1]):
            raise InputError(
                f"History clip {number} is a draft storyboard, not footage. Continue from the state saved with it."
            )
        monitor.report(f"Parsing clip {number} of {len(shots)}")
        # A prompt shared by several clips is believed only for the last, or its events would happen again in each.
        is_repeated_later = any(later.prompt == shot.prompt for later in shots[number:])
        trust_prompt = prompt_is_evidence and not is_repeated_later
        state = _parse_shot(vlm, reasoner, store, shot, state, trust_prompt, monitor)
    return state


def _parse_shot(
    vlm: VLM, reasoner: Reasoner, store: Store, shot: Shot, before: State, trust_prompt: bool, monitor: Monitor
) -> State:
    prompt = check_prompt(shot.prompt)
    predicted = before
    if prompt:
        predicted = read_shot(reasoner, before, prompt, monitor).state
    if vlm.small:
        reading = read_frame_by_frame(vlm, reasoner, shot.frames, prompt, before, predicted, trust_prompt, monitor)
    else:
        reading = read_whole_clip(vlm, shot.frames, prompt, before, predicted, trust_prompt, monitor)
    state = add_references(vlm, store, shot.frames, reading, monitor)
    return state.but(last_frame=store.put(shot.frames[-1]), turn=state.turn + 1)
