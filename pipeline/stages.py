"""The work of the edit and admit stages. The loop calls these functions, and so do the single-stage nodes."""

from collections.abc import Sequence

from ..backends.protocols import SILENT, VLM, Editor, EditRequest, Monitor, Purpose, Sketch, dialect_of
from ..errors import InputError
from ..judge.observe import observe
from ..judge.registration import register
from ..media.files import digest
from ..media.images import Picture, image_hash
from ..media.marks import is_storyboard
from ..media.store import Store
from ..scene.motion import render_still
from ..state.checklist import Verdict
from ..state.state import State
from ..state.transition import FrameContents, Transition
from ..state.words import as_sentence
from .cache import Cache
from .capabilities import capabilities_of
from .record import Still
from .revision import revise_instruction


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
    from_text: bool = False,
) -> str:
    """Calls the editor, unless the cache has its result, and returns the hash of the picture.

    With `from_text`, the frame is not edited, and gives only the size.
    """
    if from_text and not dialect_of(editor).paints_from_text:
        raise InputError(f"{editor.name} cannot paint from text alone. Give it a frame to edit, or use another editor.")

    def edit() -> str:
        reference_pictures = tuple(cache.get(reference) for reference in references)
        sketch = _sketch_of(cache, contents) if contents else None
        request = EditRequest(frame, reference_pictures, instruction, caption, seed, purpose, sketch, from_text)
        return cache.put(editor.edit(request, monitor))

    key = digest("edit", editor.identity, image_hash(frame), references, instruction, caption, seed)
    if from_text:
        key = digest(key, "from text")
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
    earlier: Sequence[Still] = (),
) -> Still:
    """Paints one attempt at the future frame, and aligns it with the boundary frame that it was painted on.

    The instruction is revised from what went wrong in the `earlier` attempts.
    """
    boundary = transition.before.boundary(cache)
    instruction, references = transition.edit_brief(editor.max_references, layout, dialect_of(editor))
    instruction = revise_instruction(instruction, earlier)
    purpose: Purpose = "scene" if transition.opens_scene else "change"
    caption = _caption(transition)
    painted = paint(
        editor,
        cache,
        boundary,
        references,
        instruction,
        caption,
        seed,
        monitor,
        purpose,
        transition.contents,
        transition.from_text,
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
    state = transition.after.but(last_frame=frame_hash, tail=None, turn=transition.before.turn + 1)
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
