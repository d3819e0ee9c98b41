"""StateGraph Parse: from history clips to the state at their end."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..backends.protocols import SILENT, VLM, Monitor, Part
from ..errors import InputError
from ..media.images import Picture, sharpness
from ..media.marks import is_storyboard
from ..media.store import Store
from ..state.apply import apply_changes
from ..state.state import State
from ..state.words import looks
from .replies import Reading, ask_until_possible, known, vocabulary
from .small_parse import read_in_small_steps

FRAMES = 8
MAX_FRAMES = 32
MAX_PROMPT = 4000

_TASK = """
You keep the continuity notes for a film. The frames above are one shot, in time order.

Known before this shot:
{known}

The shot was made from this text: "{prompt}"
{trust}

Answer in JSON.
"events": what the shot adds to the notes, in time order. Add each person or thing that matters and is not yet \
known, as it is when first seen. Then give every change to them. Pay most attention to whatever goes out of sight, \
and say where it went. Each event has "frame" (the first frame that shows its result), "seen" (false if you deduce \
it rather than see it) and "change". Leave out what does not change.
"sightings": for each entity, its id as "entity", and as "frames" the numbers of the frames that show it clearly.

{vocabulary}"""
_NAMES_ONLY = (
    "Use that text only to name things. The shot may not have followed it, so record only what the frames show."
)
_EVIDENCE = "Treat that text as true wherever the frames do not contradict it."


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
) -> State:
    """The state after the shots, read one after another on top of `earlier`."""
    state = earlier or State()
    for number, shot in enumerate(shots, 1):
        if is_storyboard(shot.frames[-1]):
            raise InputError(
                f"History clip {number} is a draft storyboard, not footage. Continue from the state saved with it."
            )
        monitor.report(f"Parsing clip {number} of {len(shots)}")
        # A prompt shared by several clips tells its events once, or they would happen again in each.
        retold = any(later.prompt == shot.prompt for later in shots[number:])
        state = _parse_shot(vlm, store, shot, state, prompt_is_evidence and not retold, monitor)
    return state


def _parse_shot(vlm: VLM, store: Store, shot: Shot, state: State, evidence: bool, monitor: Monitor) -> State:
    prompt = check_prompt(shot.prompt)
    if vlm.small:
        reading, notes = read_in_small_steps(vlm, shot.frames, prompt, state, evidence, monitor)
        return _absorb(state, reading, shot.frames, store).noting(*notes)
    context: list[Part] = []
    for number, frame in enumerate(shot.frames, 1):
        context += [f"Frame {number}:", frame]
    task = _TASK.format(
        known=known(state), prompt=prompt, trust=_EVIDENCE if evidence else _NAMES_ONLY, vocabulary=vocabulary()
    )
    view = vlm.view(context, monitor)
    return ask_until_possible(view, task, Reading, lambda reading: _absorb(state, reading, shot.frames, store))


def _absorb(state: State, reading: Reading, frames: Sequence[Picture], store: Store) -> State:
    """Applies the events, then gives each entity the sharpest frame that shows it since its look last changed."""
    for number in [event.frame for event in reading.events] + [n for s in reading.sightings for n in s.frames]:
        if not 1 <= number <= len(frames):
            raise InputError(f"There is no frame {number}; they run from 1 to {len(frames)}.")
    changed_at: dict[str, int] = {}
    for event in reading.events:
        before, state = state, apply_changes(state, [event.change], "observed" if event.seen else "inferred")
        for entity in state.entities:
            old = before.get(entity.id)
            if old and (looks(old), old.count) != (looks(entity), entity.count):
                changed_at[entity.id] = event.frame if event.seen else event.frame + 1

    sharp = [sharpness(frame) for frame in frames]
    for sighting in reading.sightings:
        entity = state.entity(sighting.entity)
        current = [number for number in sighting.frames if number >= changed_at.get(entity.id, 1)]
        if sighting.frames:
            best = max(current or sighting.frames, key=lambda number: (sharp[number - 1], number))
            state = state.with_entity(entity.shown_in(store.put(frames[best - 1]), stale=not current))
    for entity in state.entities:
        whole = state.get(entity.part_of or "")
        if whole and whole.references and not entity.references:
            state = state.with_entity(entity.shown_in(whole.references[0].frame, stale=True))
    return state.but(last_frame=store.put(frames[-1]), turn=state.turn + 1)
