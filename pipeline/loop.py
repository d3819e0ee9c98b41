"""The loop that every shot goes through: edit, check, render, judge and admit, with retries.

`step` does one stage and returns a new `Record`, so a run can be saved, resumed or moved to another worker between any
two stages. The record decides which stage is next. `record_job` lets shots take turns between stages.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ..backends.local import reasoner_for
from ..backends.protocols import SILENT, VLM, Editor, Monitor, Reasoner, Renderer
from ..errors import CheckFailed, InputError
from ..judge.checklist import STORYBOARD, ask_checklist
from ..judge.cuts import with_cuts
from ..media.images import Picture
from ..media.video import sample_frames
from ..state.checklist import Checklist, Verdict
from .cache import Cache
from .capabilities import Capabilities, capabilities_of
from .joins.seams import ColourTarget, hold_still_colour, next_anchor
from .joins.tails import tail_before, with_tail_cut_down
from .record import Record, Stage
from .rendering import render_take
from .revision import plan_retry, revise_prompt
from .scheduling.jobs import Job, run_job
from .scheduling.needs import painter_key, reader_key
from .scheduling.scheduler import Need
from .stages import edit_still, layout_frame, next_state

_T = TypeVar("_T")


@dataclass(frozen=True)
class Backends:
    """The models and the cache that a shot is made with. Without a VLM, checks are unscored."""

    cache: Cache
    vlm: VLM | None = None
    editor: Editor | None = None
    renderer: Renderer | None = None
    reasoner: Reasoner | None = None

    @property
    def language_model(self) -> Reasoner:
        """The reasoner that was named, or else the one that goes with the VLM."""
        return reasoner_for(self.vlm, self.reasoner)

    @property
    def reader(self) -> VLM:
        """The VLM, for work that cannot do without one. It raises InputError if there is none."""
        return _required(self.vlm, "a VLM")

    def follows(self, world_has_scene: bool) -> bool:
        """Returns whether the renderer will follow the 3D scene."""
        return world_has_scene and self.renderer is not None and self.renderer.takes_control

    @property
    def names(self) -> dict[str, str]:
        """The name of each model that is present, by its role."""
        models = {"vlm": self.vlm, "editor": self.editor, "renderer": self.renderer, "reasoner": self.reasoner}
        return {role: model.name for role, model in models.items() if model is not None}


def _required(model: _T | None, description: str) -> _T:
    if model is None:
        raise InputError(f"This stage needs {description}.")
    return model


def run_record(
    record: Record,
    backends: Backends,
    monitor: Monitor = SILENT,
    save: Callable[[Record], None] = lambda record: None,
    until: Stage | None = None,
) -> Record:
    """Steps a record to its end, or up to the stage `until`, and calls `save` after each step.

    It raises CheckFailed if every attempt failed and the settings say to stop.
    """
    return run_job(record_job(record, backends, monitor, save, until))


def record_job(
    record: Record, backends: Backends, monitor: Monitor, save: Callable[[Record], None], until: Stage | None = None
) -> Job[Record]:
    """Returns the job that does what `run_record` does, and that waits for its turn before each stage."""
    record = record.but(models=backends.names)
    if backends.renderer and until is None and not record.takes:
        record = with_tail_cut_down(record, backends.cache, backends.renderer.canvas)
    save(record)
    stage = record.next_stage
    while stage is not None and stage != until:
        yield Need(stage, _model_for(stage, record, backends))
        record = step(record, backends, monitor)
        save(record)
        stage = record.next_stage
    backends.cache.prune_if_due()
    if record.stopped:
        raise CheckFailed(f"Stopped after every attempt failed. {' '.join(record.flags)}")
    return record


def _model_for(stage: Stage, record: Record, backends: Backends) -> str | None:
    """Returns the key of the model that the record's next stage loads, or None if it loads none."""
    match stage:
        case "edit":
            return painter_key(backends.editor)
        case "render":
            return painter_key(backends.renderer)
        case "check":
            asks_vlm = capabilities_of(record.stills[-1]).can_judge
        case "judge":
            asks_vlm = capabilities_of(record.takes[-1], shows_scene=record.transition.staging is not None).can_judge
        case "admit":
            asks_vlm = bool(record.transition.watch) and capabilities_of(record.take).can_measure
    return reader_key(backends.vlm) if asks_vlm else None


def step(record: Record, backends: Backends, monitor: Monitor = SILENT) -> Record:
    """Does the record's next stage, which uses at most one model, and returns the new record."""
    match record.next_stage:
        case "edit":
            return _edit(record, backends, monitor)
        case "check":
            return _check_still(record, backends, monitor)
        case "render":
            return _render(record, backends, monitor)
        case "judge":
            return _judge_take(record, backends, monitor)
        case "admit":
            return _admit(record, backends, monitor)
    return record


def _edit(record: Record, backends: Backends, monitor: Monitor) -> Record:
    """Adds one attempt at the future frame."""
    transition = record.transition
    settings = record.settings
    attempt = len(record.stills)
    monitor.report(f"Future frame, attempt {attempt + 1} of {settings.edit_attempts}")
    editor = _required(backends.editor, "an editor, unless the future frame is turned off")

    layout = layout_frame(backends.cache, transition)
    still = edit_still(editor, backends.cache, transition, settings.seed_for(attempt), monitor, layout, record.stills)
    if settings.hold_colour and capabilities_of(still).can_correct_colour:
        still = hold_still_colour(backends.cache, still, transition)
    return record.but(stills=(*record.stills, still))


def _check_still(record: Record, backends: Backends, monitor: Monitor) -> Record:
    """Gives the latest still its verdict and, if it is to be painted again, a new description."""
    *earlier, still = record.stills

    def load_frames() -> list[Picture]:
        return [backends.cache.get(still.frame)]

    checklist = record.transition.checklist(still=True)
    verdict = _ask_vlm(backends, load_frames, checklist, capabilities_of(still), monitor)
    verdict = verdict.but(draft=still.draft)
    record = record.but(stills=(*earlier, still.but(verdict=verdict)))
    return plan_retry(record, backends.vlm, backends.cache, monitor)


def _render(record: Record, backends: Backends, monitor: Monitor) -> Record:
    """Adds one attempt at the clip."""
    transition = record.transition
    settings = record.settings
    cache = backends.cache
    attempt = len(record.takes)
    monitor.report(f"Clip, attempt {attempt + 1} of {settings.render_attempts}")

    first = transition.before.boundary(cache)
    last = cache.get(record.still.frame) if record.stills else None
    renderer = _required(backends.renderer, "a renderer")
    brief = transition.video_brief()
    prompt = brief.but(action=revise_prompt(brief.action, record.takes))
    take = render_take(
        renderer,
        cache,
        first,
        last,
        prompt,
        settings,
        attempt,
        monitor,
        staging=transition.staging,
        tail=tail_before(transition),
        colour_target=ColourTarget.of(transition),
    )
    return record.but(takes=(*record.takes, take))


def _judge_take(record: Record, backends: Backends, monitor: Monitor) -> Record:
    """Gives the latest take its verdict."""
    *earlier, take = record.takes

    def load_frames() -> list[Picture]:
        return sample_frames(backends.cache.clip_path(take.clip), record.settings.judge_frames)

    checklist = record.transition.checklist(draft=take.draft)
    capabilities = capabilities_of(take, shows_scene=record.transition.staging is not None)
    verdict = _ask_vlm(backends, load_frames, checklist, capabilities, monitor)
    verdict = with_cuts(verdict.but(draft=take.draft), take.cuts)
    return record.but(takes=(*earlier, take.but(verdict=verdict)))


def _ask_vlm(
    backends: Backends,
    load_frames: Callable[[], list[Picture]],
    checklist: Checklist,
    capabilities: Capabilities,
    monitor: Monitor,
) -> Verdict:
    """Returns the VLM's verdict, or an unscored one that says why it was not asked. Then no frame is loaded."""
    if backends.vlm is None:
        return Verdict.unscored(checklist, "no VLM was given")
    if not capabilities.can_judge:
        return Verdict.unscored(checklist, STORYBOARD)
    return ask_checklist(backends.vlm, backends.cache, load_frames(), checklist, monitor, reasoner=backends.reasoner)


def _admit(record: Record, backends: Backends, monitor: Monitor) -> Record:
    """Ends the shot with the state that its best take leads to."""
    take = record.take
    last_frame = backends.cache.get(take.last_frame)
    state = next_state(backends.cache, record.transition, last_frame, take.verdict, backends.vlm, monitor)
    anchor = None
    if record.settings.hold_colour:
        anchor = next_anchor(record.transition, take.last_frame)
    return record.but(state=state.but(anchor=anchor, tail=take.tail))


# The name that this was released under.
Studio = Backends
