"""StateGraph Parse: from history clips to the state at their end."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..backends.local import reasoner_for
from ..backends.protocols import SILENT, VLM, Monitor, Reasoner
from ..errors import InputError
from ..media.images import Picture, sharpness
from ..media.marks import is_storyboard
from ..media.store import Store
from ..state.state import State
from .reading.shot import read_shot, remembering
from .vision.crops import crop, search
from .vision.frame_by_frame import FrameByFrame, presence
from .vision.whole_clip import Watched, watch

FRAMES = 8
MAX_FRAMES = 32
MAX_PROMPT = 4000


@dataclass(frozen=True)
class Shot:
    """Frames from one history clip, in time order and ending with its last, and the prompt that made it."""

    frames: Sequence[Picture]
    prompt: str = ""


def match_prompts(clips: Sequence[Sequence[Picture]], prompts: Sequence[str]) -> list[Shot]:
    """One prompt for each clip, or one (or none) for them all."""
    if len(prompts) not in (0, 1, len(clips)):
        raise InputError(
            f"There are {len(clips)} history clips and {len(prompts)} prompts. Give one each, or one in all."
        )
    texts = prompts if len(prompts) == len(clips) else ["".join(prompts)] * len(clips)
    return [Shot(frames, text) for frames, text in zip(clips, texts, strict=True)]


def check_prompt(prompt: str) -> str:
    if len(prompt) > MAX_PROMPT:
        raise InputError(f"A prompt has {len(prompt):,} characters, and the limit is {MAX_PROMPT:,}. Shorten it.")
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
    """The state after the shots, read one after another on top of `earlier`.

    The reasoner reads each prompt, and the VLM checks what it tells against the frames.
    """
    state, reasoner = earlier or State(), reasoner_for(vlm, reasoner)
    for number, shot in enumerate(shots, 1):
        if is_storyboard(shot.frames[-1]):
            raise InputError(
                f"History clip {number} is a draft storyboard, not footage. Continue from the state saved with it."
            )
        monitor.report(f"Parsing clip {number} of {len(shots)}")
        # A prompt shared by several clips tells its events once, or they would happen again in each.
        retold = any(later.prompt == shot.prompt for later in shots[number:])
        state = _parse_shot(vlm, reasoner, store, shot, state, prompt_is_evidence and not retold, monitor)
    return state


def _parse_shot(
    vlm: VLM, reasoner: Reasoner, store: Store, shot: Shot, state: State, evidence: bool, monitor: Monitor
) -> State:
    prompt = check_prompt(shot.prompt)
    told = read_shot(reasoner, state, prompt, monitor).state if prompt else state
    if vlm.small:
        looking = FrameByFrame(vlm, shot.frames, state, told, monitor)
        watched = Watched(looking.read(reasoner, evidence), looking.sightings)
        for entity in watched.state.entities:
            if entity.condition and entity.sources.get("condition") == "inferred" and not entity.visible:
                watched.changed_at[entity.id] = len(shot.frames)
    else:
        watched = watch(vlm, shot.frames, state, prompt, told, evidence, monitor)
        if evidence and prompt:
            watched.state = remembering(watched.state, prompt, [entity.id for entity in watched.state.entities])
        else:
            watched.state = remembering(watched.state, "", ())
    state = _with_references(vlm, store, shot.frames, watched, monitor)
    return state.but(last_frame=store.put(shot.frames[-1]), turn=state.turn + 1)


def _with_references(vlm: VLM, store: Store, frames: Sequence[Picture], watched: Watched, monitor: Monitor) -> State:
    """Gives each entity a crop of a frame that shows it, if possible since its look last changed."""
    state = watched.state
    sharp = [sharpness(frame) for frame in frames]
    searched: list[int] = []
    # Those that are seen least choose first, since a frame that was searched once is cheap to search again.
    for key, seen in sorted(watched.sightings.items(), key=lambda sighting: len(sighting[1])):
        entity, since = state.entity(key), watched.changed_at.get(key, 0)
        if key in watched.boxes:
            best, box = watched.boxes[key]
        elif seen:
            monitor.report(f"Cropping: {entity.name}")
            best = max(seen, key=lambda index: (index >= since, index in searched, sharp[index], index))
            box = search(vlm, frames[best], presence(entity), monitor)
            searched.append(best)
        else:
            continue
        state = state.with_entity(entity.shown_in(store.put(crop(frames[best], box)), stale=best < since))
    for entity in state.entities:
        whole = state.get(entity.part_of or "")
        if whole and whole.references and not entity.references:
            state = state.with_entity(entity.shown_in(whole.references[0].frame, stale=True))
    return state
