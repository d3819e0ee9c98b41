"""Builds the workflows for setting the pack up, for scoring a video's memory, and for evaluating a method."""

from ...media import sample
from .graph import PREVIEW_HEIGHT, TEXT_HEIGHT, VIEW_HEIGHT, Graph
from .model_sets import ModelSet, add_models


def setup(graph: Graph) -> None:
    """Builds the workflow that checks this computer and downloads a preset's models."""
    graph.group("Check")
    graph.note(
        "## Setup\n\nChoose a preset in both nodes and run. **Download Models** shows the size and a code; "
        "type the code into `confirm` and run again to download.",
        height=160,
    )
    graph.add("WorldStateDoctor", room=2 * TEXT_HEIGHT, preset="light")

    graph.group("Download")
    graph.add("WorldStateDownloadModels", room=2 * TEXT_HEIGHT, name="light")


def selftest(graph: Graph) -> None:
    """Builds the workflow that runs each stage of a preset once, and reports how it went."""
    graph.group("Start here")
    graph.note(
        "## Self-test\n\nGet a preset's models with the **setup** workflow, choose it here, and run. Each stage runs "
        "once, and its time and memory are measured. Please post the report and the contact sheet in an issue, whether "
        "it passes or fails. Paths and keys are left out.",
        height=220,
    )

    graph.group("Test")
    graph.add("WorldStateSelfTest", room=2 * TEXT_HEIGHT + PREVIEW_HEIGHT, preset="light")


def memory_score(graph: Graph) -> None:
    """Builds the workflow that shows where a long video drifts."""
    graph.group("Start here")
    graph.note(
        "## Memory score\n\nShows where a long video drifts. Put **Load Video** in place of **Sample Clip**, and type "
        "its prompts, one to a line. It fetches about 1 GB of small models by itself.",
        height=180,
    )
    video = graph.add("WorldStateSampleClip")[0]

    graph.group("Score")
    graph.add("WorldStateMemoryScore", room=TEXT_HEIGHT + 2 * PREVIEW_HEIGHT, video=video, prompts=sample.HISTORY)


def evaluate(graph: Graph, models: ModelSet) -> None:
    """Builds an example of a workflow that `worldstate bench run` can run on each case of a benchmark."""
    introduction = (
        f"## A method to evaluate, {models.name}\n\nBuild anything between **Case Input** and **Case Result**; here it "
        "runs on the sample clip. Then use *File > Export (API)* and\n\n"
        "`worldstate bench run DATASET --method FILE.json --server URL --out DIR`"
    )
    vlm, editor, renderer = add_models(graph, models, introduction)

    graph.group("The case")
    case = graph.add("WorldStateCaseInput")

    graph.group("Your method")
    state = graph.add("WorldStateParse", room=VIEW_HEIGHT, vlm=vlm, prompt=case[3], video=case[4], video_2=case[5])[0]
    transition = graph.add("WorldStateUpdate", room=VIEW_HEIGHT, vlm=vlm, state=state, prompt=case[0])[0]

    graph.group("Render and return")
    shot = graph.add(
        "WorldStateContinue",
        room=VIEW_HEIGHT,
        transition=transition,
        seed=case[2],
        vlm=vlm,
        editor=editor,
        renderer=renderer,
    )
    graph.add("WorldStateCaseResult", room=TEXT_HEIGHT, video=shot[0], end_frame=shot[3])
