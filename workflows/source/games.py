"""Builds the Stateful Harness workflows, in which a world's rules decide what happens and the models film it."""

from typing import Any

from ...batch.workers.api_graph import Json, Link, Node
from ...harness.loading import DEMO_WALKTHROUGH, DEMO_WORLD
from .graph import PROGRESS_HEIGHT, TEXT_HEIGHT, VIEW_HEIGHT, Graph
from .model_sets import ModelLinks, ModelSet, add_models

_EXAMPLE_WORLD = f"examples/{DEMO_WORLD}"
_WORLD_TEXT_HEIGHT = 400
_DRAFT_JUDGE_FRAMES = 3


def turn(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that plays one turn of a saved game each time that it is run."""
    introduction = (
        f"## Harness turn, {models.name}\n\nPress **Open game** on **Start or Resume Game**. In the panel, choose an "
        "action or type your own words, and the turn is filmed and saved.\n\n"
        "The panel also has Undo, Branch and Restart, and none of them loses a saved turn."
    )
    links = add_models(graph, models, introduction)
    save_name = f"worldstate/games/{DEMO_WORLD}_{models.name}"

    graph.group("The rules decide")
    world = graph.add("WorldStateLoadWorld", file=_EXAMPLE_WORLD)[0]
    game = graph.add("WorldStateLoadGame", room=VIEW_HEIGHT, world=world, name=save_name)[0]
    executed = graph.add(
        "WorldStateRuleExecute",
        room=VIEW_HEIGHT,
        game=game,
        action=DEMO_WALKTHROUGH[0],
        vlm=links.vlm,
        editor=links.editor,
    )

    graph.group("Render, check, record")
    shot = _add_continue(graph, models, links, transition=executed[0], hold_colour=True)
    game = graph.add(
        "WorldStateRecordTurn", room=VIEW_HEIGHT, turn=executed[1], state=shot[1], video=shot[0], verdict=shot[2]
    )[0]

    graph.group("Results")
    film = graph.add("WorldStateReplayFilm", room=PROGRESS_HEIGHT, game=game)[0]
    graph.save_video(film, f"replay_{models.name}")
    graph.add("WorldStateSaveGame", room=TEXT_HEIGHT, game=game, name=save_name)


def twins(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that films one action in two games that differ in one hidden value, side by side."""
    introduction = (
        f"## Twins, {models.name}\n\nThe same first frame and the same action, with one hidden value changed. "
        "The world is typed into the workflow, so edit it here and share it with the file."
    )
    links = add_models(graph, models, introduction)

    graph.group("The world")
    world = graph.add("WorldStateTypeWorld", room=_WORLD_TEXT_HEIGHT)[0]
    pair = graph.add("WorldStateFindTwins", room=TEXT_HEIGHT, world=world)
    action = pair[2]

    def add_twin(title: str, game: Link) -> tuple[Link, Link]:
        """Films the action in one game, and returns the clip's frames and its frame rate."""
        graph.group(title)
        executed = graph.add("WorldStateRuleExecute", room=VIEW_HEIGHT, game=game, action=action, editor=links.editor)
        shot = _add_continue(graph, models, links, transition=executed[0])
        components = graph.add("GetVideoComponents", video=shot[0])
        return components[0], components[2]

    frames_a, fps = add_twin("Twin A", game=pair[0])
    frames_b, _ = add_twin("Twin B", game=pair[1])

    graph.group("Side by side")
    stitched = graph.add("ImageStitch", image1=frames_a, image2=frames_b)[0]
    video = graph.add("CreateVideo", images=stitched, fps=fps)[0]
    graph.save_video(video, f"twins_{models.name}")


def episode(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that plays a whole list of actions to one film."""
    introduction = (
        f"## Scripted episode, {models.name}\n\nPlays a list of actions to a film with a HUD. "
        "**Check World** gives the shortest way to each ending."
    )
    links = add_models(graph, models, introduction)

    graph.group("The world")
    world = graph.add("WorldStateLoadWorld", file=_EXAMPLE_WORLD)[0]
    graph.add("WorldStateCheckWorld", room=TEXT_HEIGHT, world=world)
    game = graph.add("WorldStateLoadGame", room=VIEW_HEIGHT, world=world)[0]

    graph.group("Play")
    inputs: Json = {"game": game, "actions": "\n".join(DEMO_WALKTHROUGH), **links._asdict()}
    if models.is_draft:
        inputs["judge_frames"] = _DRAFT_JUDGE_FRAMES
    film = graph.add("WorldStatePlayEpisode", room=2 * TEXT_HEIGHT, **inputs)[0]

    graph.group("Results")
    graph.save_video(film, f"episode_{models.name}")


def _add_continue(graph: Graph, models: ModelSet, links: ModelLinks, transition: Link, **inputs: Any) -> Node:
    """Adds the Continue node that films a turn, and returns it."""
    if not models.is_draft:
        # A draft draws the 3D scene itself, and has no use for a future frame.
        inputs["editor"] = links.editor
    return graph.add(
        "WorldStateContinue", room=VIEW_HEIGHT, transition=transition, vlm=links.vlm, renderer=links.renderer, **inputs
    )
