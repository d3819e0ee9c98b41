"""The loop, as a step function over a record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ..backends.local import reasoner_for
from ..backends.protocols import SILENT, VLM, Editor, Monitor, Reasoner, Renderer
from ..errors import CheckFailed, InputError
from ..judge.checklist import judge
from ..judge.cuts import with_cuts
from ..media.video import sample_frames
from ..state.checklist import Verdict
from .cache import Cache
from .joins.seams import asks_for_colour, hold_colour, hold_still, scene_anchor
from .record import Record, Stage
from .revision import revise
from .stages import admit, edit_still, layout_frame, render_take

_T = TypeVar("_T")


@dataclass(frozen=True)
class Backends:
    """The models and the cache that a record is driven with. Without a VLM, checks are unscored."""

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
        """The VLM, for work that cannot do without one."""
        return _needed(self.vlm, "a VLM")

    def follows(self, world_has_scene: bool) -> bool:
        """Whether the renderer will follow the scene, which makes a future frame unnecessary."""
        return world_has_scene and self.renderer is not None and self.renderer.takes_control

    @property
    def names(self) -> dict[str, str]:
        models = {"vlm": self.vlm, "editor": self.editor, "renderer": self.renderer, "reasoner": self.reasoner}
        return {role: model.name for role, model in models.items() if model is not None}


def _needed(value: _T | None, what: str) -> _T:
    if value is None:
        raise InputError(f"This stage needs {what}.")
    return value


def step(record: Record, backends: Backends, monitor: Monitor = SILENT) -> Record:
    """Do the record's next stage, which uses at most one model."""
    transition, settings, cache = record.transition, record.settings, backends.cache
    match record.next_stage:
        case "edit":
            attempt = len(record.stills)
            monitor.report(f"Future frame, attempt {attempt + 1} of {settings.edit_attempts}")
            editor = _needed(backends.editor, "an editor, unless the future frame is turned off")
            layout = None if backends.follows(transition.staging is not None) else layout_frame(cache, transition)
            revised = transition.but(edit_instruction=revise(transition.edit_instruction, record.stills))
            still = edit_still(editor, cache, revised, settings.seed_for(attempt), monitor, layout)
            if settings.hold_colour and not still.draft:
                still = hold_still(cache, still, transition)
            return record.but(stills=(*record.stills, still))
        case "check":
            still, checklist = record.stills[-1], transition.checklist(still=True)
            if backends.vlm is None:
                verdict = Verdict.unscored(checklist, "no VLM was given", still.draft)
            else:
                verdict = judge(
                    backends.vlm, cache, [cache.get(still.frame)], checklist, monitor, reasoner=backends.reasoner
                )
            return record.but(stills=(*record.stills[:-1], still.but(verdict=verdict)))
        case "render":
            attempt = len(record.takes)
            monitor.report(f"Clip, attempt {attempt + 1} of {settings.render_attempts}")
            first, last = transition.before.boundary(cache), cache.get(record.still.frame) if record.stills else None
            renderer = _needed(backends.renderer, "a renderer")
            prompt = revise(transition.video_prompt, record.takes)
            take = render_take(renderer, cache, first, last, prompt, settings, attempt, monitor, transition.staging)
            return record.but(takes=(*record.takes, hold_colour(cache, take, transition, settings.hold_colour)))
        case "judge":
            take, checklist = record.takes[-1], transition.checklist(draft=record.takes[-1].draft)
            if backends.vlm is None:
                verdict = Verdict.unscored(checklist, "no VLM was given", take.draft)
            else:
                frames = sample_frames(cache.clip_path(take.clip), settings.judge_frames)
                verdict = judge(backends.vlm, cache, frames, checklist, monitor, reasoner=backends.reasoner)
                verdict = verdict.but(draft=take.draft)
            return record.but(takes=(*record.takes[:-1], take.but(verdict=with_cuts(verdict, take.cuts))))
        case "admit":
            take = record.take
            state = admit(cache, transition, cache.get(take.last_frame), take.verdict, backends.vlm, monitor)
            anchor = take.last_frame if asks_for_colour(transition) else scene_anchor(transition)
            return record.but(state=state.but(anchor=anchor if settings.hold_colour else None))
    return record


def drive(
    record: Record,
    backends: Backends,
    monitor: Monitor = SILENT,
    save: Callable[[Record], None] = lambda record: None,
    until: Stage | None = None,
) -> Record:
    """Step one record to its end, or up to the stage `until`, saving it after each step."""
    record = record.but(models=backends.names)
    save(record)
    while record.next_stage not in (None, until):
        record = step(record, backends, monitor)
        save(record)
    backends.cache.prune_now_and_then()
    if record.stopped:
        raise CheckFailed(f"Stopped after every attempt failed. {' '.join(record.flags)}")
    return record


# The name that this was released under.
Studio = Backends
