"""The stages that follow a Transition. The loop calls them, and so do the single nodes."""

from collections.abc import Iterator

from ..backends.protocols import SILENT, VLM, Editor, EditRequest, Monitor, Purpose, Renderer, RenderRequest
from ..errors import InputError, ModelError
from ..judge.cuts import CutFinder
from ..judge.observe import observe
from ..judge.registration import register
from ..media.files import digest
from ..media.images import Picture, cover, image_hash
from ..media.marks import is_storyboard
from ..media.store import Store
from ..scene.motion import still
from ..state.checklist import Verdict
from ..state.scene import Staging
from ..state.state import State
from ..state.transition import Transition
from ..state.words import sentence
from .cache import Cache
from .record import Settings, Still, Take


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
) -> str:
    """One call of the editor, kept in the cache."""
    request = EditRequest(frame, tuple(cache.get(key) for key in references), instruction, caption, seed, purpose)
    key = digest("edit", editor.identity, image_hash(frame), references, instruction, caption, seed)
    return cache.recall(key, lambda: cache.put(editor.edit(request, monitor)), lambda kept: [cache.frame_path(kept)])


def layout_frame(store: Store, transition: Transition) -> str | None:
    """The scene as the shot ends, if there is one, for an editor to lay the future frame out by."""
    if transition.staging is None:
        return None
    return store.put(still(transition.staging.keys[-1], transition.before.boundary(store).size))


def edit_still(
    editor: Editor,
    cache: Cache,
    transition: Transition,
    seed: int,
    monitor: Monitor = SILENT,
    layout: str | None = None,
) -> Still:
    """Paint the future frame, and lay it over the boundary frame."""
    frame = transition.before.boundary(cache)
    instruction, references = transition.edit_brief(editor.max_references, layout)
    seen = "; ".join(sight.phrase for sight in transition.must_see if not sight.references)
    ending = transition.ends_on or (f"Ends on: {seen}." if seen else "")
    caption = f"{ending} {sentence(transition.action)}".strip()
    painted = paint(editor, cache, frame, references, instruction, caption, seed, monitor)
    if editor.draft:
        return Still(frame=painted, seed=seed, draft=True, instruction=instruction)
    registration = register(frame, cache.get(painted), transition.camera_moves)
    expects_change = bool(transition.must_see or transition.never_see)
    fault = registration.fault if expects_change or registration.shifted else ""
    # A faulty still has failed already, so no VLM is asked about it.
    verdict = Verdict.unscored(transition.checklist(still=True), fault) if fault else None
    remedy = registration.remedy if fault else ""
    frame_hash = cache.put(registration.image)
    return Still(frame=frame_hash, seed=seed, fault=fault, remedy=remedy, instruction=instruction, verdict=verdict)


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
    """Render between two keyframes, or from the first alone, at the nearest size and length that the model allows."""
    if is_storyboard(first) or (last is not None and is_storyboard(last) and not renderer.draft):
        raise InputError(
            "A draft storyboard cannot be a keyframe here: its captions would end up in the film. "
            "Use a real editor, or render without a future frame."
        )
    canvas, seed = renderer.canvas, settings.seed_for(attempt)
    size, length = canvas.size_for(first.size, settings.width, settings.height), canvas.length_for(settings.length)
    if last is not None and is_storyboard(last):
        last = last.resize(size)  # Cropping would cut off its caption and its mark.
    staging = staging if renderer.takes_control else None
    request = RenderRequest(cover(first, size), last and cover(last, size), prompt, length, seed, staging)

    def render() -> dict[str, object]:
        rendering = renderer.render(request, monitor)
        latest: list[Picture] = []
        finder = CutFinder()

        def frames() -> Iterator[Picture]:
            for frame in rendering.frames:
                latest[:] = [frame]
                if not renderer.draft:
                    finder.see(frame)
                yield frame

        clip, written = cache.put_clip(frames(), canvas.fps, renderer.draft, rendering.sound)
        if (written, latest[0].size) != (length, size):
            raise ModelError(
                f"{renderer.name} gave {written} frames of {latest[0].size} where {length} of {size} were asked for. "
                "Check that its model and VAE belong together."
            )
        last_frame = cache.put(rendering.carry or latest[0])
        shape = {"width": size[0], "height": size[1], "length": length, "fps": canvas.fps, "cuts": finder.cuts}
        return Take(clip=clip, last_frame=last_frame, seed=seed, draft=renderer.draft, **shape).model_dump()

    keyframes = [image_hash(frame) for frame in (request.first, request.last) if frame is not None]
    key = digest("render", renderer.identity, keyframes, prompt, length, seed, staging and staging.model_dump())
    return Take.model_validate(cache.recall(key, render, cache.files_of_take)).but(prompt=prompt)


def admit(
    store: Store,
    transition: Transition,
    last_frame: Picture,
    verdict: Verdict | None = None,
    vlm: VLM | None = None,
    monitor: Monitor = SILENT,
) -> State:
    """The predicted state, ending on the frame that was really rendered.

    Only what the judge confirmed counts as observed and gains that frame as its reference,
    so that one wrong clip does not become the model for every later one. With a VLM, the ledger is read
    back from the frame; a draft only repeats the ledger, so it is not read.
    """
    if is_storyboard(last_frame):
        raise InputError("This frame bears a draft's marks. Admit the renderer's last_frame output, which is clean.")
    frame = store.put(last_frame)
    state = transition.after.but(last_frame=frame, turn=transition.before.turn + 1)
    if vlm and transition.watch and not (verdict and verdict.draft):
        observations = tuple(observe(vlm, last_frame, transition, monitor))
        seen = {observation.path: observation.value for observation in observations if observation.admitted}
        state = state.observing(seen).but(observations=observations)
    answers = verdict.answers if verdict else ()
    for entity in state.entities:
        statuses = {answer.status for answer in answers if answer.question.entity == entity.id}
        if entity.visible and statuses == {"pass"}:
            state = state.with_entity(entity.with_facts("observed", visibility="visible").shown_in(frame))
    if verdict and verdict.status == "fail":
        return state.noting(f"Turn {state.turn} was kept although its clip failed: {' '.join(verdict.failures)}")
    if verdict is None or verdict.status == "unscored":
        cause = "is a draft" if verdict and verdict.draft else "was not checked"
        return state.noting(f"Turn {state.turn} {cause}: its changes are predicted, not seen.")
    return state
