"""Builds the workflows that turn a script into a storyboard, a film or an exported film."""

from ...batch.workers.api_graph import Json, Node
from .graph import BUTTON_HEIGHT, Graph
from .model_sets import ModelSet, add_models

_INSTRUCTIONS = (
    "1. Write one shot to a line in the **Story** node, with **CUT:** before a cut, and press **Run**.\n"
    "2. Press **Open storyboard** on that node, or Alt+B. In the panel you can edit shots, approve keyframes, choose "
    "takes and correct facts.\n"
    "3. Run again. Only what depends on a change is made again."
)
_SCRIPT_HEIGHT = 100


def story(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that films a script."""
    _add_film(graph, models, f"## Film a story ({models.label})\n\n{_INSTRUCTIONS}")


def story_with_cast(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that films a script with a renderer that takes pictures and voices of the cast."""
    introduction = (
        f"## Story with faces and voices\n\n{_INSTRUCTIONS}\n\n"
        "Each clip is given pictures of the people in it. For your own, wire **Load Image** to **Story Reference**, "
        "and for a voice **Load Audio** to **Story Voice**. Give each the name that the script uses, and chain them "
        "into the Story node's **cast**."
    )
    _add_film(graph, models, introduction)


def storyboard(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that makes only a script's keyframes, and so loads no video model."""
    introduction = (
        f"## Storyboard only ({models.label})\n\n{_INSTRUCTIONS}\n\n"
        "When it is right, wire in a renderer, or open a story workflow with the same text and folder."
    )
    links = add_models(graph, models, introduction, render=False)
    _, sheet = _add_story(graph, models, {"vlm": links.vlm, "editor": links.editor})
    graph.column("Results", sheet)


def story_export(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that films a script, enlarges each shot, and exports the film."""
    introduction = (
        f"## Enlarge and export a story ({models.label})\n\n"
        "Write the script in **Story**, or press its **Open storyboard**, and then press **Run**.\n\n"
        "The nodes after **Story Shots** run once for each shot. Put any upscaler or interpolator in place of "
        "**Upscale Image By**. **Export Film** joins the shots again with their own times and sound, and writes "
        "the subtitles and a timeline. For music, connect **Load Audio** to it."
    )
    links = add_models(graph, models, introduction)
    story_node, _ = _add_story(graph, models, links._asdict())
    folder = story_node[3]
    shots = graph.add("WorldStateStoryShots", story=folder)
    components = graph.add("GetVideoComponents", video=shots[0])
    enlarged = graph.add("ImageScaleBy", image=components[0], upscale_method="bicubic", scale_by=1.5)
    videos = graph.add("CreateVideo", images=enlarged[0], fps=components[2])
    settings: Json = {"out": f"worldstate/export_{models.name}", "fps": 24}
    exported = graph.add("WorldStateExportFilm", story=folder, shots=videos[0], **settings)

    steps = [shots, components, enlarged, videos, exported]
    graph.column("Each shot, and then the film", *steps, folded=[components, videos])


def _add_film(graph: Graph, models: ModelSet, introduction: str) -> None:
    """Adds a note, the models, the Story node and the nodes that show its film and its storyboard."""
    links = add_models(graph, models, introduction)
    story_node, sheet = _add_story(graph, models, links._asdict())
    saved = graph.save_video(story_node[0], f"story_{models.name}")
    graph.column("Results", sheet, saved)


def _add_story(graph: Graph, models: ModelSet, model_inputs: Json) -> tuple[Node, Node]:
    """Adds the Story node in a column of its own, and a preview of its storyboard, and returns both."""
    folder = f"worldstate/story_{models.name}"
    story_node = graph.add("WorldStateStory", room=_SCRIPT_HEIGHT + BUTTON_HEIGHT, folder=folder, **model_inputs)
    graph.column("The story", story_node)
    return story_node, graph.preview_image(story_node[1], title="Storyboard")
