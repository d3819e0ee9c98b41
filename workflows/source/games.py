"""Builds the Stateful Harness workflows, in which a world's rules decide what happens and the models film it."""

from typing import Any

from ...batch.workers.api_graph import Json, Link, Node
from ...harness.loading import DEMO_WALKTHROUGH, DEMO_WORLD
from .graph import BUTTON_HEIGHT, Graph
from .model_sets import ModelLinks, ModelSet, add_models

_EXAMPLE_WORLD = f"examples/{DEMO_WORLD}"
_WORLD_TEXT_HEIGHT = 520
_ACTIONS_HEIGHT = 60
_DRAFT_JUDGE_FRAMES = 3


def turn(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that plays one turn of a saved game each time that it is run."""
    introduction = (
        f"## Play a game ({models.label})\n\n"
        "A world's rules decide what happens, and each turn is filmed and saved.\n\n"
        "1. Press **Open game** on **Start or Resume Game**, or Alt+G.\n"
        "2. In the game panel, choose an action or type your own words.\n\n"
        "The panel also has Undo, Branch and Restart, and none of them loses a saved turn."
    )
    links = add_models(graph, models, introduction)
    save_name = f"worldstate/games/{DEMO_WORLD}_{models.name}"

    world = graph.add("WorldStateLoadWorld", file=_EXAMPLE_WORLD)
    game = graph.add("WorldStateLoadGame", room=BUTTON_HEIGHT, world=world[0], name=save_name)
    executed = graph.add(
        "WorldStateRuleExecute", game=game[0], action=DEMO_WALKTHROUGH[0], vlm=links.vlm, editor=links.editor
    )
    shot = _add_continue(graph, models, links, transition=executed[0], hold_colour=True)
    recorded = graph.add("WorldStateRecordTurn", turn=executed[1], state=shot[1], video=shot[0], verdict=shot[2])
    film = graph.add("WorldStateReplayFilm", game=recorded[0])
    saved_film = graph.save_video(film[0], f"replay_{models.name}")
    saved_game = graph.add("WorldStateSaveGame", game=recorded[0], name=save_name)

    graph.column("The rules decide", world, game, executed)
    graph.column("Film the turn", shot)
    graph.column("Results", recorded, saved_game, film, saved_film, folded=[film])


def twins(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that films one action in two games that differ in one hidden value, side by side."""
    introduction = (
        f"## Compare twins ({models.label})\n\n"
        "Press **Run** to film the same action twice from the same first frame, with one hidden value changed. "
        "For another pair, change **pair** on **Find Twins**. Unfold a **Continue** for its verdict.\n\n"
        "The world is typed into the workflow, so edit it here and share it with the file."
    )
    links = add_models(graph, models, introduction)
    world = graph.add("WorldStateTypeWorld", room=_WORLD_TEXT_HEIGHT)
    pair = graph.add("WorldStateFindTwins", world=world[0])

    def add_twin(name: str, game: Link) -> list[Node]:
        """Films the action in one game, and returns the nodes that decide the turn, film it and give its frames."""
        executed = graph.add(
            "WorldStateRuleExecute", title=f"Rule Execute, twin {name}", game=game, action=pair[2], editor=links.editor
        )
        shot = _add_continue(graph, models, links, title=f"Continue, twin {name}", transition=executed[0])
        return [executed, shot, graph.add("GetVideoComponents", title=f"Frames of twin {name}", video=shot[0])]

    *steps_a, clip_a = add_twin("A", game=pair[0])
    *steps_b, clip_b = add_twin("B", game=pair[1])
    stitched = graph.add("ImageStitch", image1=clip_a[0], image2=clip_b[0])
    video = graph.add("CreateVideo", images=stitched[0], fps=clip_a[2])
    saved = graph.save_video(video[0], f"twins_{models.name}")

    graph.column("The world", world)
    steps = [*steps_a, *steps_b]
    graph.column("The twins, side by side", pair, *steps, saved, folded=steps)


def episode(graph: Graph, models: ModelSet) -> None:
    """Builds the workflow that plays a whole list of actions to one film."""
    introduction = (
        f"## Film an episode ({models.label})\n\n"
        "Type one action to a line into **Play Episode**, and press **Run** for a film with a HUD. "
        "**Check World** gives the shortest way to each ending."
    )
    links = add_models(graph, models, introduction)
    world = graph.add("WorldStateLoadWorld", file=_EXAMPLE_WORLD)
    checked = graph.add("WorldStateCheckWorld", world=world[0])
    game = graph.add("WorldStateLoadGame", room=BUTTON_HEIGHT, world=world[0])
    inputs: Json = {"game": game[0], "actions": "\n".join(DEMO_WALKTHROUGH), **links._asdict()}
    if models.is_draft:
        inputs["judge_frames"] = _DRAFT_JUDGE_FRAMES
    played = graph.add("WorldStatePlayEpisode", room=_ACTIONS_HEIGHT, **inputs)
    saved = graph.save_video(played[0], f"episode_{models.name}")

    graph.column("The world", world, checked, game)
    graph.column("Play", played)
    graph.column("The film", saved)


def _add_continue(graph: Graph, models: ModelSet, links: ModelLinks, transition: Link, **inputs: Any) -> Node:
    """Adds the Continue node that films a turn, and returns it."""
    if not models.is_draft:
        # A draft draws the 3D scene itself, and has no use for a future frame.
        inputs["editor"] = links.editor
    return graph.add("WorldStateContinue", transition=transition, vlm=links.vlm, renderer=links.renderer, **inputs)
