"""Builds the workflows for setting the pack up, for scoring a video's memory, and for evaluating a method."""

from ...backends.catalogue import catalogue
from ...media import sample
from .graph import Graph
from .model_sets import SETUP_TITLE, ModelSet, add_models

_NOTE_HEIGHT = 300
_REPORT_HEIGHT = 300
_BENCH_HINT = (
    "Then use *File > Export (API)* and\n\n**worldstate bench run DATASET --method FILE.json --server URL --out DIR**"
)


def setup(graph: Graph) -> None:
    """Builds the workflow that checks this computer and downloads a preset's models."""
    presets = "\n".join(
        f"- **{name}** is meant for {preset.meant_for}." for name, preset in catalogue().presets.items()
    )
    graph.note(
        "## Get the models\n\n"
        "1. Choose a preset in both nodes, and press **Run**. **Download Models** shows the size and a code.\n"
        f"2. Type the code into **confirm**, and run again to download.\n\nThe presets:\n\n{presets}\n\n"
        "The GPU templates use **light**. For **standard**, drag in a workflow from the pack's "
        "**workflows/more** folder.",
        _NOTE_HEIGHT,
    )
    graph.column("Check this computer", graph.add("WorldStateDoctor", room=_REPORT_HEIGHT, preset="light"))
    graph.column("Download", graph.add("WorldStateDownloadModels", room=_REPORT_HEIGHT, name="light"))


def selftest(graph: Graph) -> None:
    """Builds the workflow that runs each stage of a preset once, and reports how it went."""
    graph.note(
        f"## Self-test\n\nGet a preset's models with the template **{SETUP_TITLE}**, choose it here, and run. Each "
        "stage runs once, and its time and memory are measured. Please post the report and the contact sheet in an "
        "issue, whether it passes or fails. Paths and keys are left out.",
        _NOTE_HEIGHT,
    )
    graph.column("Test", graph.add("WorldStateSelfTest", room=_REPORT_HEIGHT, preset="light"))


def memory_score(graph: Graph) -> None:
    """Builds the workflow that shows where a long video drifts."""
    graph.note(
        "## Find where a video drifts\n\nPress **Run** to plot what a video remembers over time.\n\n"
        "For your own, put **Load Video** in place of **Sample Clip**, and type its prompts, one to a line.\n\n"
        "It fetches about 1 GB of small models by itself.",
        _NOTE_HEIGHT,
    )
    clip = graph.add("WorldStateSampleClip")
    score = graph.add("WorldStateMemoryScore", video=clip[0], prompts=sample.HISTORY)
    graph.column("The video", clip)
    graph.column("Its score", score)


def evaluate(graph: Graph, models: ModelSet) -> None:
    """Builds an example of a workflow that `worldstate bench run` can run on each case that has history clips."""
    introduction = (
        f"## A method to evaluate ({models.label})\n\n"
        "Build anything between **Case Input** and **Case Result**. Here it runs on the sample clip. "
        f"{_BENCH_HINT}\n\n"
        "This method reads a case's history clips, so **it does not run on twins**, which have none. For those, start "
        "from **evaluate_twins_draft.json**."
    )
    vlm, editor, renderer = add_models(graph, models, introduction)
    case = graph.add("WorldStateCaseInput")
    parsed = graph.add("WorldStateParse", vlm=vlm, prompt=case[3], video=case[4], video_2=case[5])
    update = graph.add("WorldStateUpdate", vlm=vlm, state=parsed[0], prompt=case[0])
    shot = graph.add(
        "WorldStateContinue", transition=update[0], seed=case[2], vlm=vlm, editor=editor, renderer=renderer
    )
    result = graph.add("WorldStateCaseResult", video=shot[0], end_frame=shot[3])

    graph.column("The case", case)
    graph.column("Your method", parsed, update)
    graph.column("Render and return", shot, result)


def evaluate_twins(graph: Graph) -> None:
    """Builds a method that needs only a case's first frame and prompt, and so runs on twins too."""
    graph.note(
        "## A method to evaluate on twins\n\n"
        "Twins have a first frame and a prompt, and no history clips. This method gives those two to a renderer, so "
        "it also runs on cases that have a history.\n\n"
        "The draft renderer cannot act out a prompt, so put a video model in its place, or build anything between "
        f"**Case Input** and **Case Result**. {_BENCH_HINT}",
        _NOTE_HEIGHT,
    )
    draft = graph.add("WorldStateDraftModels")
    case = graph.add("WorldStateCaseInput")
    clip = graph.add("WorldStateRender", renderer=draft[1], first_frame=case[1], prompt=case[0], seed=case[2])
    result = graph.add("WorldStateCaseResult", video=clip[0])

    graph.column("The case", case)
    graph.column("Your method", draft, clip)
    graph.column("Return", result)
