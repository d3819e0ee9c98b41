"""The work of the edit, render and admit stages. The loop calls these functions, and so do the single-stage nodes."""

from collections.abc import Iterable, Iterator

from ..backends.protocols import SILENT, VLM, Editor, EditRequest, Monitor, Purpose, Renderer, RenderRequest, Sketch
from ..errors import InputError, ModelError
from ..judge.cuts import CutFinder
from ..judge.observe import observe
from ..judge.registration import register
from ..media.files import digest
from ..media.images import Picture, Size, cover, image_hash
from ..media.marks import is_storyboard
from ..media.sound import SAMPLE_RATE, excerpt
from ..media.store import Store
from ..scene.motion import render_still
from ..state.checklist import Verdict
from ..state.scene import Staging
from ..state.state import State
from ..state.transition import FrameContents, Transition
from ..state.words import as_sentence
from .cache import Cache
from .capabilities import capabilities_of
from .record import Settings, Still, Take

_STORYBOARD_AS_KEYFRAME = (
    "A draft storyboard cannot be a keyframe here: its captions would end up in the film. "
    "Use a real editor, or render without a future frame."
)


def paint(
    editor: Editor,
    cache: Cache,
    frame: Picture,
    references: list[str],
    instruction: str,
    caption: str,
    seed: int,
    monitor: Monitor,
    purpose: Purpose = "change",
    contents: FrameContents | None = None,
) -> str:
    """Calls the editor, unless the cache has its result, and returns the hash of the picture."""

    def edit() -> str:
        reference_pictures = tuple(cache.get(reference) for reference in references)
        sketch = _sketch_of(cache, contents) if contents else None
        request = EditRequest(frame, reference_pictures, instruction, caption, seed, purpose, sketch)
        return cache.put(editor.edit(request, monitor))

    key = digest("edit", editor.identity, image_hash(frame), references, instruction, caption, seed)
    if contents and not capabilities_of(editor).can_carry_on:
        # A real editor ignores the contents, so a change to what is hidden elsewhere must not make it paint again.
        key = digest(key, contents.model_dump())
    return cache.get_or_compute(key, edit, files=lambda painted: [cache.frame_path(painted)])


def _sketch_of(store: Store, contents: FrameContents) -> Sketch:
    pictures = {phrase: store.get(frame) for phrase, frame in contents.pictures.items()}
    in_view = tuple((phrase, pictures.get(phrase)) for phrase in contents.in_view)
    return Sketch(contents.setting, in_view, contents.hidden)


def layout_frame(store: Store, transition: Transition) -> str | None:
    """Draws the 3D scene as the shot ends, to guide an editor. Returns its hash, or None if there is no scene."""
    if transition.staging is None:
        return None
    size = transition.before.boundary(store).size
    return store.put(render_still(transition.staging.keys[-1], size))


def edit_still(
    editor: Editor,
    cache: Cache,
    transition: Transition,
    seed: int,
    monitor: Monitor = SILENT,
    layout: str | None = None,
) -> Still:
    """Paints one attempt at the future frame, and aligns it with the boundary frame that it was painted on."""
    boundary = transition.before.boundary(cache)
    instruction, references = transition.edit_brief(editor.max_references, layout)
    purpose: Purpose = "scene" if transition.opens_scene else "change"
    caption = _caption(transition)
    painted = paint(
        editor, cache, boundary, references, instruction, caption, seed, monitor, purpose, transition.contents
    )
    attempt = Still(frame=painted, seed=seed, draft=editor.draft, instruction=instruction)
    if transition.opens_scene or not capabilities_of(editor).can_measure:
        return attempt

    registration = register(boundary, cache.get(painted), transition.camera_moves)
    attempt = attempt.but(frame=cache.put(registration.image))
    expects_change = bool(transition.must_see or transition.never_see)
    if registration.fault and (expects_change or registration.shifted):
        # A faulty still has failed already, so no VLM is asked about it.
        verdict = Verdict.unscored(transition.checklist(still=True), registration.fault)
        return attempt.but(fault=registration.fault, remedy=registration.remedy, verdict=verdict)
    return attempt


def _caption(transition: Transition) -> str:
    """Returns the words that a storyboard shows: the end picture, and then the action."""
    ending = transition.ends_on
    phrases = "; ".join(expectation.phrase for expectation in transition.must_see if not expectation.references)
    if phrases and not ending:
        ending = f"Ends on: {phrases}."
    return f"{ending} {as_sentence(transition.action)}".strip()


def render_take(
    renderer: Renderer,
    cache: Cache,
    first: Picture,
    last: Picture | None,
    prompt: str,
    settings: Settings,
    attempt: int = 0,
    monitor: Monitor = SILENT,
    staging: Staging | None = None,
) -> Take:
    """Renders between two keyframes, or from the first alone, at the nearest size and length that the model allows.

    The keyframes are bare pictures that may come from anywhere, so this refuses a storyboard that would spoil the film.
    """
    if is_storyboard(first):
        raise InputError(_STORYBOARD_AS_KEYFRAME)
    size = renderer.canvas.size_for(first.size, settings.width, settings.height)
    request = RenderRequest(
        first=cover(first, size),
        last=None if last is None else _fit_end_frame(last, size, renderer),
        prompt=prompt,
        length=renderer.canvas.length_for(settings.length),
        seed=settings.seed_for(attempt),
        staging=staging if renderer.takes_control else None,
    )

    def render() -> dict[str, object]:
        return _render_clip(renderer, cache, request, settings.trim_to, monitor).model_dump()

    key = _render_key(renderer, request)
    if settings.trim_to:
        key = digest(key, settings.trim_to)
    saved = cache.get_or_compute(key, render, cache.files_of_take)
    return Take.model_validate(saved).but(prompt=prompt)


def _fit_end_frame(frame: Picture, size: Size, renderer: Renderer) -> Picture:
    if not is_storyboard(frame):
        return cover(frame, size)
    if not capabilities_of(renderer).can_contain_storyboard:
        raise InputError(_STORYBOARD_AS_KEYFRAME)
    return frame.resize(size)  # Cropping would cut off its caption and its stripe.


def _render_key(renderer: Renderer, request: RenderRequest) -> str:
    keyframes = [image_hash(frame) for frame in (request.first, request.last) if frame is not None]
    staging = request.staging.model_dump() if request.staging else None
    return digest("render", renderer.identity, keyframes, request.prompt, request.length, request.seed, staging)


class _FrameWatcher:
    """Trims a clip as it streams to disk, and notes its last frame and its cuts, so that it is never held in memory."""

    def __init__(self, kept_length: int, find_cuts: bool) -> None:
        self.last_frame: Picture | None = None
        self.rendered_length = 0
        self.cut_finder = CutFinder()
        self._kept_length = kept_length
        self._find_cuts = find_cuts

    def watch(self, frames: Iterable[Picture]) -> Iterator[Picture]:
        for frame in frames:
            self.rendered_length += 1
            if self.rendered_length > self._kept_length:
                continue
            self.last_frame = frame
            if self._find_cuts:
                self.cut_finder.add_frame(frame)
            yield frame


def _render_clip(renderer: Renderer, cache: Cache, request: RenderRequest, trim_to: int, monitor: Monitor) -> Take:
    """Calls the renderer, writes its clip to the cache, and checks that it has the size and length asked for."""
    rendering = renderer.render(request, monitor)
    fps = renderer.canvas.fps
    sound = rendering.sound
    if trim_to and sound is not None:
        sound = excerpt(sound, 0, round(trim_to * SAMPLE_RATE / fps))
    watcher = _FrameWatcher(trim_to or request.length, find_cuts=capabilities_of(renderer).can_measure)
    clip, length = cache.put_clip(watcher.watch(rendering.frames), fps, renderer.draft, sound)

    last_frame = watcher.last_frame
    assert last_frame is not None  # Writing a clip with no frames raises.
    if watcher.rendered_length != request.length or last_frame.size != request.first.size:
        raise ModelError(
            f"{renderer.name} gave {watcher.rendered_length} frames of {last_frame.size} where {request.length} of "
            f"{request.first.size} were asked for. Check that its model and VAE belong together."
        )
    return Take(
        clip=clip,
        last_frame=cache.put(rendering.carry or last_frame),
        seed=request.seed,
        width=last_frame.width,
        height=last_frame.height,
        length=length,
        fps=fps,
        draft=renderer.draft,
        cuts=watcher.cut_finder.cuts,
    )


def admit(
    store: Store,
    transition: Transition,
    last_frame: Picture,
    verdict: Verdict | None = None,
    vlm: VLM | None = None,
    monitor: Monitor = SILENT,
) -> State:
    """Returns `next_state` for a last frame of unknown origin, which must not be a storyboard."""
    if is_storyboard(last_frame):
        raise InputError("This frame bears a draft's marks. Admit the renderer's last_frame output, which is clean.")
    return next_state(store, transition, last_frame, verdict, vlm, monitor)


def next_state(
    store: Store,
    transition: Transition,
    last_frame: Picture,
    verdict: Verdict | None,
    vlm: VLM | None,
    monitor: Monitor,
) -> State:
    """Returns the predicted state, ending on the frame that was really rendered.

    With a VLM, the ledger is read back from the frame. A draft only repeats the ledger, so it is not read.
    """
    frame_hash = store.put(last_frame)
    state = transition.after.but(last_frame=frame_hash, turn=transition.before.turn + 1)
    if verdict is None:
        verdict = Verdict(status="unscored")
    if vlm and transition.watch and capabilities_of(verdict).can_measure:
        observations = tuple(observe(vlm, last_frame, transition, monitor))
        admitted = {observation.path: observation.value for observation in observations if observation.admitted}
        state = state.observing(admitted).but(observations=observations)
    state = _confirm_entities(state, verdict, frame_hash)
    return _note_unless_passed(state, verdict)


def _confirm_entities(state: State, verdict: Verdict, frame_hash: str) -> State:
    """Marks the entities that passed every question as observed, with this frame as their reference.

    The others keep their old references, so that one wrong clip does not become the model for every later one.
    """
    for entity in state.entities:
        statuses = {answer.status for answer in verdict.answers if answer.question.entity == entity.id}
        if entity.visible and statuses == {"pass"}:
            observed = entity.with_facts("observed", visibility="visible")
            state = state.with_entity(observed.shown_in(frame_hash))
    return state


def _note_unless_passed(state: State, verdict: Verdict) -> State:
    if verdict.status == "fail":
        return state.noting(f"Turn {state.turn} was kept although its clip failed: {' '.join(verdict.failures)}")
    if verdict.status == "unscored":
        cause = "is a draft" if verdict.draft else "was not checked"
        return state.noting(f"Turn {state.turn} {cause}: its changes are predicted, not seen.")
    return state
