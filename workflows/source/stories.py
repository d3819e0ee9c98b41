"""Builds the workflows that turn a script into a storyboard, a film or an exported film."""

from ...batch.workers.api_graph import Json, Node
from .graph import PREVIEW_HEIGHT, PROGRESS_HEIGHT, TEXT_HEIGHT, Graph
from .model_sets import ModelSet, add_models

_INSTRUCTIONS = (
    "Write one shot to a line, with `CUT:` before a cut. "
    "Press **Open storyboard** on the Story node to edit shots, approve keyframes, choose takes and correct facts. "
    "Only what depends on a change is made again."
)


def story(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that films a script."""
    links = add_models(graph, models, f"## Story, {models.name}\n\n{_INSTRUCTIONS}")
    story_node = _add_story(graph, models, links._asdict())
    graph.save_video(story_node[0], f"story_{models.name}")


def story_with_cast(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that films a script with a renderer that takes pictures and voices of the cast."""
    introduction = (
        f"## Story with faces and voices\n\n{_INSTRUCTIONS}\n\n"
        "Each clip is given pictures of the people in it. For your own, wire **Load Image** to **Story Reference**, "
        "and for a voice **Load Audio** to **Story Voice**. Give each the name that the script uses, and chain them "
        "into the Story node's `cast`."
    )
    links = add_models(graph, models, introduction)
    story_node = _add_story(graph, models, links._asdict())
    graph.save_video(story_node[0], f"story_{models.name}")


def storyboard(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that makes only a script's keyframes, and so loads no video model."""
    introduction = (
        f"## Storyboard, {models.name}\n\n{_INSTRUCTIONS} "
        "When it is right, wire in a renderer, or open a story workflow with the same text and folder."
    )
    links = add_models(graph, models, introduction, render=False)
    _add_story(graph, models, {"vlm": links.vlm, "editor": links.editor})


def story_export(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that films a script, enlarges each shot, and exports the film."""
    introduction = (
        f"## Story and export, {models.name}\n\n"
        "The nodes after **Story Shots** run once for each shot. Put any upscaler or interpolator in place of "
        "**Upscale Image By**. **Export Film** joins the shots again with their own times and sound, and writes "
        "the subtitles and a timeline. For music, connect **Load Audio** to it."
    )
    links = add_models(graph, models, introduction)
    folder = _add_story(graph, models, links._asdict())[3]

    graph.group("Each shot")
    shots = graph.add("WorldStateStoryShots", room=PROGRESS_HEIGHT, story=folder)
    components = graph.add("GetVideoComponents", video=shots[0])
    enlarged = graph.add("ImageScaleBy", image=components[0], upscale_method="bicubic", scale_by=1.5)
    videos = graph.add("CreateVideo", images=enlarged[0], fps=components[2])

    graph.group("The film")
    settings: Json = {"out": f"worldstate/export_{models.name}", "fps": 24}
    graph.add("WorldStateExportFilm", room=PREVIEW_HEIGHT + TEXT_HEIGHT, story=folder, shots=videos[0], **settings)


def _add_story(graph: Graph, models: ModelSet, model_inputs: Json) -> Node:
    """Adds the Story node and a preview of its storyboard, and returns the Story node."""
    graph.group("The story")
    folder = f"worldstate/story_{models.name}"
    story_node = graph.add("WorldStateStory", room=2 * TEXT_HEIGHT, folder=folder, **model_inputs)
    graph.group("Results")
    graph.preview_image(story_node[1], title="Storyboard")
    return story_node
