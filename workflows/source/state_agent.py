"""Builds the StateAgent workflows, which continue a clip so that what is hidden in it stays true."""

from ...batch.workers.api_graph import Link, Node
from ...media import sample
from .graph import Graph
from .model_sets import ModelSet, add_models

_OWN_CLIP_HINT = "For your own clip, put **Load Video** in place of **Sample Clip**, and change the prompts."
_CORRECTION_HINT = "If the state is wrong, click the card that is wrong, or type into **Correct State**."
_SHOT_PROMPTS = (sample.PROMPT, "The red ball is taken out of the box and put on the table.", "The box is closed.")


def continue_clip(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow in which one Continue node edits, renders and checks the next shot."""
    introduction = (
        f"## Continue a clip ({models.label})\n\n"
        "Press **Run**. In the sample clip a ball is shut in a box. The next shot opens the box, and the ball has to "
        f"be there, though the prompt does not name it.\n\n{_OWN_CLIP_HINT} {_CORRECTION_HINT}\n\n"
        "The story templates film a whole script, and have a storyboard panel. The game templates have a game panel."
    )
    vlm, editor, renderer = add_models(graph, models, introduction)
    update = _add_parse_and_update(graph, vlm)
    shot = graph.add("WorldStateContinue", transition=update[0], vlm=vlm, editor=editor, renderer=renderer)
    future_frame = graph.preview_image(shot[3], title="Future frame")
    saved = _add_results(graph, video=shot[0], state=shot[1], name=models.name)

    graph.column("What happens next", update, shot)
    graph.column("Results", future_frame, saved)


def shot_after_shot(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that continues a clip several times, each from the last shot's state, and joins the shots."""
    introduction = (
        f"## Shot after shot ({models.label})\n\n"
        "Press **Run**. Each shot goes on from the state that the one before it left, and **Join Clips** adds it to "
        "the film. After you change a shot, only that one and those after it are made again.\n\n"
        "For one more, copy the three nodes of shot 3, and paste them with Ctrl+Shift+V, which keeps their wires. "
        "Give them the **state** of shot 3's **Continue** and the **video** of its **Join Clips**, and wire the new "
        "**Join Clips** to **Save Video**. Unfold a **Continue** for its seed and its verdict.\n\n"
        f"{_OWN_CLIP_HINT}"
    )
    vlm, editor, renderer = add_models(graph, models, introduction)
    film, state = _add_history(graph, vlm)

    shot_nodes: list[list[Node]] = []
    folded: list[Node] = []
    for number, prompt in enumerate(_SHOT_PROMPTS, start=1):
        update = graph.add("WorldStateUpdate", f"State Update, shot {number}", vlm=vlm, state=state, prompt=prompt)
        shot = graph.add(
            "WorldStateContinue",
            f"Continue, shot {number}",
            transition=update[0],
            vlm=vlm,
            editor=editor,
            renderer=renderer,
            hold_colour=True,
        )
        joined = graph.add("WorldStateJoin", f"Join Clips, shot {number}", video=film, next_clip=shot[0])
        film = joined[0]
        state = shot[1]
        shot_nodes.append([update, shot, joined])
        folded += [shot, joined]
    saved = graph.save_video(film, f"shots_{models.name}")
    graph.add("WorldStateSaveState", state=state)

    first, second, third = shot_nodes
    graph.column("Shots 1 and 2", *first, *second, folded=folded)
    graph.column("Shot 3, and the film", *third, saved, folded=folded)


def stage_by_stage(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that has a node for each stage, in place of Continue."""
    introduction = (
        f"## Stage by stage ({models.label})\n\n"
        "Each stage is a node, so other nodes can stand in for any. Unfold a node to see its result.\n\n"
        f"{_OWN_CLIP_HINT} {_CORRECTION_HINT}"
    )
    vlm, editor, renderer = add_models(graph, models, introduction)
    update = _add_parse_and_update(graph, vlm)
    transition = update[0]
    unpacked = graph.add("WorldStateUnpack", transition=transition)
    edit = graph.add("WorldStateEdit", editor=editor, transition=transition, vlm=vlm)
    future_frame = graph.preview_image(edit[0], title="Future frame")
    clip = graph.add(
        "WorldStateRender", renderer=renderer, first_frame=unpacked[0], prompt=unpacked[1], end_frame=edit[0]
    )
    judge = graph.add("WorldStateJudge", vlm=vlm, video=clip[0], transition=transition)
    admit = graph.add("WorldStateAdmit", transition=transition, last_frame=clip[1], verdict=judge[0])
    saved = _add_results(graph, video=clip[0], state=admit[0], name=models.name)

    graph.column("Plan and paint", update, unpacked, edit, future_frame, folded=[unpacked])
    graph.column("Render, check, admit", clip, judge, admit, saved, folded=[judge, admit])


def _add_history(graph: Graph, vlm: Link) -> tuple[Link, Link]:
    """Adds a column of the nodes that read the sample clip, and returns the clip and the state at its end."""
    clip = graph.add("WorldStateSampleClip")
    parsed = graph.add("WorldStateParse", vlm=vlm, video=clip[0], prompt=sample.HISTORY)
    corrected = graph.add("WorldStateCorrectState", state=parsed[0])
    graph.column("What is true", clip, parsed, corrected)
    return clip[0], corrected[0]


def _add_parse_and_update(graph: Graph, vlm: Link) -> Node:
    """Adds the nodes that read the sample clip and decide what happens next, and returns State Update."""
    _, state = _add_history(graph, vlm)
    return graph.add("WorldStateUpdate", vlm=vlm, state=state, prompt=sample.PROMPT)


def _add_results(graph: Graph, video: Link, state: Link, name: str) -> Node:
    """Adds the nodes that show and save a shot's video and state, and returns Save Video."""
    saved = graph.save_video(video, name)
    graph.add("WorldStateViewState", state=state)
    graph.add("WorldStateSaveState", state=state)
    return saved
