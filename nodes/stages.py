"""A node for each stage of the loop, and Continue, which runs all the stages after State Update.

Each node only converts between ComfyUI's types and this package's, and calls the function that does the work.
"""

from functools import partial
from typing import Any

from comfy_api.latest import io
from torch import Tensor

from ..agent.parse import match_prompts, parse
from ..agent.update import update
from ..backends.protocols import VLM, Editor, Reasoner, Renderer
from ..errors import InputError
from ..judge.checklist import judge
from ..judge.checklist_text import read_checklist
from ..judge.cuts import find_cuts, with_cuts
from ..media.moments import candidate_count, choose_moments
from ..pipeline.capabilities import capabilities_of
from ..pipeline.joins.tails import HISTORY_SECONDS, with_ending
from ..pipeline.loop import Backends, run_record
from ..pipeline.paid.calls import announce_clip, announce_shot
from ..pipeline.record import Record, Settings
from ..pipeline.rendering import render_take
from ..pipeline.results import FILES, run_shot
from ..pipeline.stages import admit
from ..state.checklist import Verdict
from ..state.prompt_parts import PromptParts
from ..state.state import State
from ..state.transition import Transition
from ..state.words import describe_state
from .shared import folders, host, sockets, views
from .shared.pictures import (
    all_frames,
    is_draft,
    last_picture,
    sample_video,
    to_images,
    to_pictures,
    to_video,
    video_ending,
)


class Parse(io.ComfyNode):
    """Reads the state at the end of one or more clips."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        next_clip_tooltip = "The clip that follows. For more, chain another of these nodes by its state."
        return sockets.schema(
            "Parse",
            "StateGraph Parse",
            "",
            "Reads what is true at the end of the history, including what has gone out of sight.",
            inputs=[
                sockets.vlm(),
                io.Video.Input("video", tooltip="The history, or its first clip."),
                io.String.Input("prompt", multiline=True, tooltip="What made the clip. For several: one line each."),
                io.Boolean.Input(
                    "prompt_is_evidence",
                    default=False,
                    tooltip="Off, the prompt only names things; on, it is believed.",
                ),
                sockets.frames(),
                io.Video.Input("video_2", optional=True, tooltip=next_clip_tooltip),
                io.Video.Input("video_3", optional=True, tooltip=next_clip_tooltip),
                sockets.State.Input("earlier", optional=True, tooltip="The state before these clips."),
                sockets.reasoner(),
            ],
            has_intermediate_output=True,
            outputs=[sockets.State.Output("state")],
        )

    @classmethod
    def execute(
        cls,
        vlm: VLM,
        prompt: str,
        prompt_is_evidence: bool,
        frames: int,
        earlier: State | None = None,
        reasoner: Reasoner | None = None,
        **videos: Any,
    ) -> io.NodeOutput:
        # The inputs are video, video_2 and video_3, so their names sort oldest first.
        connected = [videos[name] for name in sorted(videos) if videos[name] is not None]
        if not connected:
            raise InputError(
                "There is no clip to read. Case Input gives none for twins, which have only a first frame. "
                "For those, use its first_frame, as the workflow evaluate_twins_draft does."
            )
        clips = []
        for video in connected:
            candidates = sample_video(video, candidate_count(frames))
            clips.append(choose_moments(candidates, frames))
        prompts = [prompt]
        if len(clips) > 1:
            prompts = [line for line in prompt.splitlines() if line.strip()]
        shots = match_prompts(clips, prompts)
        state = parse(vlm, folders.cache(), shots, earlier, prompt_is_evidence, host.monitor(), reasoner)
        state = with_ending(state, folders.cache(), video_ending(connected[-1], HISTORY_SECONDS))
        return io.NodeOutput(state, ui=views.node_ui(describe_state(state), views.state_view(state)))


class Update(io.ComfyNode):
    """Turns a state and the next prompt into a transition."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Update",
            "State Update",
            "",
            "Predicts what the next prompt changes and reveals.",
            inputs=[
                sockets.vlm(),
                sockets.State.Input("state", tooltip="What is true now."),
                io.String.Input(
                    "prompt", multiline=True, tooltip="What happens next. It need not name what is hidden."
                ),
                sockets.reasoner(),
            ],
            has_intermediate_output=True,
            outputs=[sockets.Transition.Output("transition")],
        )

    @classmethod
    def execute(cls, vlm: VLM, state: State, prompt: str, reasoner: Reasoner | None = None) -> io.NodeOutput:
        transition = update(vlm, folders.cache(), state, prompt, host.monitor(), reasoner)
        return io.NodeOutput(transition, ui=views.node_ui(transition.describe(), views.transition_view(transition)))


class Edit(io.ComfyNode):
    """Runs the loop's edit and check stages, which give the frame that a shot must end on."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Edit",
            "Future-Frame Edit",
            "",
            "Paints the end frame on the true last frame, checks it (with the VLM, if one is connected) and retries.",
            inputs=[
                sockets.Editor.Input("editor", tooltip="The image model."),
                sockets.transition(),
                sockets.seed(),
                sockets.attempts("edit_attempts", "still"),
                sockets.on_failure(),
                sockets.vlm(optional=True),
                sockets.reasoner(),
            ],
            has_intermediate_output=True,
            outputs=[
                io.Image.Output("end_frame"),
                sockets.Verdict.Output("verdict"),
                io.Image.Output("attempts", tooltip="Every still that was painted."),
            ],
        )

    @classmethod
    def execute(
        cls,
        editor: Editor,
        transition: Transition,
        vlm: VLM | None = None,
        reasoner: Reasoner | None = None,
        **settings: Any,
    ) -> io.NodeOutput:
        cache = folders.cache()
        backends = Backends(cache, vlm, editor, reasoner=reasoner)
        record = Record(transition=transition, settings=Settings(**settings))
        monitor = host.monitor()
        announce_shot(record, backends, monitor)
        record = run_record(record, backends, monitor, until="render")

        end_frame = to_images([cache.get(record.end_frame)])
        attempts = to_images([cache.get(still.frame) for still in record.stills])
        verdict = record.still.verdict
        preview = views.node_ui(record.describe(), views.verdict_view(verdict, record.flags))
        return io.NodeOutput(end_frame, verdict, attempts, ui=preview)


class Render(io.ComfyNode):
    """Renders one clip from its keyframes, with no check and no retry."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Render",
            "KF2V Render",
            "",
            "Renders from the first frame to the end frame, or from the first frame alone.",
            inputs=[
                sockets.renderer(),
                io.Image.Input("first_frame", tooltip="Where the clip starts."),
                io.String.Input("prompt", multiline=True, tooltip="Usually Unpack Transition's video_prompt."),
                sockets.seed(),
                *sockets.size_inputs(),
                io.Image.Input("end_frame", optional=True, tooltip="Where it must end."),
                sockets.Transition.Input(
                    "transition", optional=True, tooltip="Its 3D scene guides VACE and the draft."
                ),
                sockets.control_strength(),
            ],
            outputs=[io.Video.Output("video"), io.Image.Output("last_frame", tooltip="Lossless, without draft marks.")],
        )

    @classmethod
    def execute(
        cls,
        renderer: Renderer,
        first_frame: Tensor,
        prompt: str,
        end_frame: Tensor | None = None,
        transition: Transition | None = None,
        **settings: Any,
    ) -> io.NodeOutput:
        cache = folders.cache()
        brief = PromptParts(action=prompt)
        if transition and prompt == transition.video_prompt:
            brief = transition.video_brief()
        render = partial(
            render_take,
            cache=cache,
            first=last_picture(first_frame),
            last=None if end_frame is None else last_picture(end_frame),
            prompt=brief,
            settings=Settings(**settings),
            staging=transition.staging if transition else None,
        )
        monitor = host.monitor()
        announce_clip(renderer, render, monitor)
        take = render(renderer, monitor=monitor)
        cache.prune_if_due()
        video = to_video(cache.clip_path(take.clip))
        last_frame = to_images([cache.get(take.last_frame)])
        return io.NodeOutput(video, last_frame)


class Judge(io.ComfyNode):
    """Judges a clip by typed questions, or by a transition's own."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        questions_tooltip = (
            "One to a line, such as 'violation: Is the box empty?'. Left empty, the transition's own are asked."
        )
        return sockets.schema(
            "Judge",
            "Checklist Judge",
            "",
            "Scores a clip: first whether the action happened, then the state and any violations.",
            inputs=[
                sockets.vlm(),
                io.Video.Input("video", tooltip="The clip to judge."),
                io.String.Input("questions", multiline=True, default="", tooltip=questions_tooltip),
                sockets.frames(),
                sockets.transition(optional=True),
                io.Image.Input("references", optional=True, tooltip="Shown with typed questions marked @reference."),
                sockets.reasoner(),
            ],
            outputs=[sockets.Verdict.Output("verdict"), io.Boolean.Output("passed"), io.String.Output("text")],
            is_output_node=True,
        )

    @classmethod
    def execute(
        cls,
        vlm: VLM,
        video: Any,
        questions: str,
        frames: int,
        transition: Transition | None = None,
        references: Tensor | None = None,
        reasoner: Reasoner | None = None,
    ) -> io.NodeOutput:
        cache = folders.cache()
        draft = is_draft(video)
        if transition and not questions.strip():
            checklist = transition.checklist(draft=draft)
        else:
            reference_frames = []
            if references is not None:
                reference_frames = [cache.put(picture) for picture in to_pictures(references)]
            checklist = read_checklist(questions, reference_frames)

        verdict = judge(vlm, cache, sample_video(video, frames), checklist, host.monitor(), reasoner=reasoner)
        if draft:
            verdict = verdict.but(draft=True)
        if capabilities_of(verdict).can_measure:
            cuts = find_cuts(all_frames(video))
            verdict = with_cuts(verdict, cuts)
        passed = verdict.status == "pass"
        text = verdict.describe()
        return io.NodeOutput(verdict, passed, text, ui=views.node_ui(text, views.verdict_view(verdict)))


class Admit(io.ComfyNode):
    """Ends a shot, and gives the state that the next one starts from."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Admit",
            "Admit",
            "",
            "Gives the next state, ending on the frame that was really rendered.",
            inputs=[
                sockets.transition(),
                io.Image.Input("last_frame", tooltip="The clip's lossless last frame."),
                sockets.Verdict.Input(
                    "verdict", optional=True, tooltip="What passed becomes observed; failures are noted."
                ),
                sockets.VLM.Input("vlm", optional=True, tooltip="Reads a world's observed variables from the frame."),
            ],
            outputs=[sockets.State.Output("state")],
            has_intermediate_output=True,
        )

    @classmethod
    def execute(
        cls, transition: Transition, last_frame: Tensor, verdict: Verdict | None = None, vlm: VLM | None = None
    ) -> io.NodeOutput:
        state = admit(folders.cache(), transition, last_picture(last_frame), verdict, vlm, host.monitor())
        return io.NodeOutput(state, ui=views.node_ui(describe_state(state), views.state_view(state)))


class Continue(io.ComfyNode):
    """Runs a transition through the whole loop, and saves the results in the output folder."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Continue",
            "Continue",
            "",
            "Edits, renders, judges, retries and admits. Every attempt and a report go to the output folder.",
            inputs=[
                sockets.transition(),
                sockets.renderer(),
                *sockets.loop_inputs("worldstate/shot"),
                sockets.Editor.Input("editor", optional=True, tooltip="Without one there is no future frame."),
                sockets.hold_colour(False, optional=True),
                sockets.reasoner(),
                sockets.control_strength(),
            ],
            hidden=host.WORKFLOW_INPUTS,
            has_intermediate_output=True,
            outputs=[
                io.Video.Output("video"),
                sockets.State.Output("state"),
                sockets.Verdict.Output("verdict"),
                io.Image.Output("end_frame", tooltip="The future frame, or without an editor the last frame."),
                io.Image.Output("last_frame", tooltip="Lossless, without draft marks."),
            ],
        )

    @classmethod
    def execute(
        cls,
        transition: Transition,
        renderer: Renderer,
        folder: str,
        vlm: VLM | None = None,
        editor: Editor | None = None,
        reasoner: Reasoner | None = None,
        **settings: Any,
    ) -> io.NodeOutput:
        cache = folders.cache()
        backends = Backends(cache, vlm, editor, renderer, reasoner)
        record = Record(transition=transition, settings=Settings(future_frame=editor is not None, **settings))
        with folders.hold_numbered_folder(folder, "shot") as out:
            record = run_shot(record, backends, out, host.monitor())
            video_path = out / FILES["video"]
            host.embed_workflow(video_path, cls.hidden)

        end_frame = to_images([cache.get(record.end_frame)])
        last_frame = to_images([cache.get(record.take.last_frame)])
        verdict_view = views.verdict_view(record.verdict, record.flags)
        preview = views.node_ui(record.describe(), verdict_view, report=out / FILES["report"])
        return io.NodeOutput(to_video(video_path), record.state, record.verdict, end_frame, last_frame, ui=preview)
