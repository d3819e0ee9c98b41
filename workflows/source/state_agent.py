"""Builds the StateAgent workflows, which continue a clip so that what is hidden in it stays true."""

from ...batch.workers.api_graph import Link
from ...media import sample
from .graph import PROGRESS_HEIGHT, TEXT_HEIGHT, VIEW_HEIGHT, Graph
from .model_sets import ModelSet, add_models

_OWN_CLIP_HINT = (
    "For your own clip, put **Load Video** in place of **Sample Clip** and change the two prompts. "
    "If the state is wrong, put it right in **Correct State**."
)


def continue_clip(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow in which one Continue node edits, renders and checks the next shot."""
    introduction = (
        f"## StateAgent, {models.name}\n\nContinues a clip so that what is hidden stays true. {_OWN_CLIP_HINT}"
    )
    vlm, editor, renderer = add_models(graph, models, introduction)
    transition = _add_parse_and_update(graph, vlm)

    graph.group("Paint, render, check")
    shot = graph.add(
        "WorldStateContinue", room=VIEW_HEIGHT, transition=transition, vlm=vlm, editor=editor, renderer=renderer
    )
    graph.preview_image(shot[3], title="Future frame")
    _add_results(graph, video=shot[0], state=shot[1], name=models.name)


def stage_by_stage(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that has a node for each stage, in place of Continue."""
    introduction = (
        f"## Stage by stage, {models.name}\n\n"
        f"Each stage is a node, so other nodes can stand in for any. {_OWN_CLIP_HINT}"
    )
    vlm, editor, renderer = add_models(graph, models, introduction)
    transition = _add_parse_and_update(graph, vlm)

    graph.group("Paint")
    unpacked = graph.add("WorldStateUnpack", transition=transition)
    future_frame = graph.add("WorldStateEdit", room=VIEW_HEIGHT, editor=editor, transition=transition, vlm=vlm)[0]
    graph.preview_image(future_frame, title="Future frame")

    graph.group("Render, check, admit")
    clip = graph.add(
        "WorldStateRender",
        room=PROGRESS_HEIGHT,
        renderer=renderer,
        first_frame=unpacked[0],
        prompt=unpacked[1],
        end_frame=future_frame,
    )
    verdict = graph.add("WorldStateJudge", room=VIEW_HEIGHT, vlm=vlm, video=clip[0], transition=transition)[0]
    state = graph.add("WorldStateAdmit", room=VIEW_HEIGHT, transition=transition, last_frame=clip[1], verdict=verdict)
    _add_results(graph, video=clip[0], state=state[0], name=models.name)


def _add_parse_and_update(graph: Graph, vlm: Link) -> Link:
    """Adds the nodes that read the sample clip and decide what happens next, and returns the transition."""
    graph.group("What is true, and what happens next")
    video = graph.add("WorldStateSampleClip")[0]
    parsed = graph.add("WorldStateParse", room=VIEW_HEIGHT, vlm=vlm, video=video, prompt=sample.HISTORY)[0]
    corrected = graph.add("WorldStateCorrectState", state=parsed)[0]
    return graph.add("WorldStateUpdate", room=VIEW_HEIGHT, vlm=vlm, state=corrected, prompt=sample.PROMPT)[0]


def _add_results(graph: Graph, video: Link, state: Link, name: str) -> None:
    graph.group("Results")
    graph.save_video(video, name)
    graph.add("WorldStateViewState", room=VIEW_HEIGHT, state=state)
    graph.add("WorldStateSaveState", room=TEXT_HEIGHT, state=state)
