"""Every workflow that ships."""

from ...backends.catalogue import catalogue
from ...backends.doctor import download_gb
from ...batch.workers.api_graph import Json, Link, add_recipe
from ...harness.loading import WALKTHROUGH, WORLD
from ...media import sample
from .graph import Graph

_MINIMAX = "minimax-h3"
_PROGRESS, _TEXT, _VIEW, _VIDEO = 60, 150, 300, 240
"""Room for a node's progress line, for its text result, for a drawn one, and for a video preview."""


def _save_video(graph: Graph, video: Link, name: str) -> None:
    """The oldest ComfyUI that the pack supports requires the codec, which later ones leave optional."""
    graph.add("SaveVideo", room=_VIDEO, filename_prefix=f"worldstate/{name}", codec="auto", video=video)


def _models(graph: Graph, name: str, about: str, render: bool = True) -> tuple[Link, Link, Link]:
    """The note, and the preset's VLM, editor and renderer. MiniMax's has the light preset's first two."""
    preset = catalogue().preset("light" if name == "minimax" else name)
    renderer = _MINIMAX if name == "minimax" else preset.renderer
    used = [preset.vlm, preset.editor]
    if preset.reasoner != preset.vlm:
        used.append(preset.reasoner)
    if render:
        used.append(renderer)
    size = sum(download_gb(model, native=True) for model in used)
    if name == "draft":
        needs = (
            f"It runs on a CPU, and fetches a VLM and a reasoner ({size:.0f} GB) by itself. "
            "The film is a draft: an animatic."
        )
    else:
        files = [file for model in used for file in catalogue().model(model).files]
        card = (
            f"**Licence: {catalogue().model(renderer).licence}.** It needs a large card"
            if name == "minimax"
            else f"Meant for {preset.meant_for}"
        )
        needs = (
            f"{card} (not measured), with about {size:.0f} GB of models. "
            "Get them, the VLM included, with the **setup** workflow, or:\n\n"
            + "\n".join(f"- {file.folder}: [{file.name}]({file.url})" for file in files)
        )
    graph.group("Start here")
    graph.note(f"{about}\n\n{needs}", 280 if name == "draft" else 620)
    vlm = graph.add("WorldStateLoadVLM", model=preset.vlm)[0]
    if name == "draft":
        draft = graph.add("WorldStateDraftModels")
        return vlm, draft[0], draft[1]
    return vlm, add_recipe(graph, preset.editor), add_recipe(graph, renderer) if render else []


def _decide(graph: Graph, vlm: Link) -> Link:
    graph.group("What is true, and what happens next")
    clip = graph.add("WorldStateSampleClip")
    state = graph.add("WorldStateParse", room=_VIEW, vlm=vlm, video=clip[0], prompt=sample.HISTORY)
    state = graph.add("WorldStateCorrectState", state=state[0])
    return graph.add("WorldStateUpdate", room=_VIEW, vlm=vlm, state=state[0], prompt=sample.PROMPT)[0]


def _save(graph: Graph, video: Link, state: Link, name: str) -> None:
    graph.group("Results")
    _save_video(graph, video, name)
    graph.add("WorldStateViewState", room=_VIEW, state=state)
    graph.add("WorldStateSaveState", room=_TEXT, state=state)


_OWN_CLIP = (
    "For your own clip, put **Load Video** in place of **Sample Clip** and change the two prompts. "
    "If the state is wrong, put it right in **Correct State**."
)


def stateagent(graph: Graph, preset: str) -> None:
    about = f"## StateAgent, {preset}\n\nContinues a clip so that what is hidden stays true. {_OWN_CLIP}"
    vlm, editor, renderer = _models(graph, preset, about)
    transition = _decide(graph, vlm)
    graph.group("Paint, render, check")
    shot = graph.add("WorldStateContinue", room=_VIEW, transition=transition, vlm=vlm, editor=editor, renderer=renderer)
    graph.add("PreviewImage", "Future frame", _VIDEO, images=shot[3])
    _save(graph, shot[0], shot[1], preset)


def stages(graph: Graph) -> None:
    about = f"## Stage by stage, draft\n\nEach stage is a node, so other nodes can stand in for any. {_OWN_CLIP}"
    vlm, editor, renderer = _models(graph, "draft", about)
    transition = _decide(graph, vlm)
    graph.group("Paint")
    plain = graph.add("WorldStateUnpack", transition=transition)
    still = graph.add("WorldStateEdit", room=_VIEW, editor=editor, transition=transition, vlm=vlm)
    graph.add("PreviewImage", "Future frame", _VIDEO, images=still[0])
    graph.group("Render, check, admit")
    clip = graph.add(
        "WorldStateRender", room=_PROGRESS, renderer=renderer, first_frame=plain[0], prompt=plain[1], end_frame=still[0]
    )
    verdict = graph.add("WorldStateJudge", room=_VIEW, vlm=vlm, video=clip[0], transition=transition)
    state = graph.add("WorldStateAdmit", room=_VIEW, transition=transition, last_frame=clip[1], verdict=verdict[0])
    _save(graph, clip[0], state[0], "draft")


def harness_turn(graph: Graph, preset: str) -> None:
    about = (
        f"## Harness turn, {preset}\n\nEach run plays one turn and saves it. Press the next action on "
        "**Record Turn**, or type your own words into **Rule Execute** and run.\n\n"
        "To go back, set `undo` for one run. To branch, save "
        "under another name; to begin again, use a new name in both places."
    )
    vlm, editor, renderer = _models(graph, preset, about)
    save = f"worldstate/games/{WORLD}_{preset}"
    graph.group("The rules decide")
    world = graph.add("WorldStateLoadWorld", file=f"examples/{WORLD}")
    game = graph.add("WorldStateLoadGame", room=_VIEW, world=world[0], name=save)
    turn = graph.add("WorldStateRuleExecute", room=_VIEW, game=game[0], action=WALKTHROUGH[0], vlm=vlm, editor=editor)
    graph.group("Render, check, record")
    shot = graph.add(
        "WorldStateContinue",
        room=_VIEW,
        transition=turn[0],
        vlm=vlm,
        renderer=renderer,
        hold_colour=True,
        **_future(preset, editor),
    )
    game = graph.add("WorldStateRecordTurn", room=_VIEW, turn=turn[1], state=shot[1], video=shot[0], verdict=shot[2])
    graph.group("Results")
    film = graph.add("WorldStateReplayFilm", room=_PROGRESS, game=game[0])
    _save_video(graph, film[0], f"replay_{preset}")
    graph.add("WorldStateSaveGame", room=_TEXT, game=game[0], name=save)


def _future(preset: str, editor: Link) -> Json:
    """Wan2.2 and MiniMax cannot follow the scene, and so are given a future frame."""
    return {"editor": editor} if preset in ("standard", "minimax") else {}


def harness_twins(graph: Graph, preset: str) -> None:
    about = (
        f"## Twins, {preset}\n\nThe same first frame and the same action, with one hidden value changed. The world is "
        "typed into the workflow, so edit it here and share it with the file."
    )
    vlm, editor, renderer = _models(graph, preset, about)
    graph.group("The world")
    world = graph.add("WorldStateTypeWorld", room=400)
    twins = graph.add("WorldStateFindTwins", room=_TEXT, world=world[0])
    frames = []
    for side, name in enumerate("AB"):
        graph.group(f"Twin {name}")
        turn = graph.add("WorldStateRuleExecute", room=_VIEW, game=twins[side], action=twins[2], editor=editor)
        shot = graph.add(
            "WorldStateContinue", room=_VIEW, transition=turn[0], vlm=vlm, renderer=renderer, **_future(preset, editor)
        )
        frames.append(graph.add("GetVideoComponents", video=shot[0]))
    graph.group("Side by side")
    both = graph.add("ImageStitch", image1=frames[0][0], image2=frames[1][0])
    video = graph.add("CreateVideo", images=both[0], fps=frames[0][2])
    _save_video(graph, video[0], f"twins_{preset}")


def harness_episode(graph: Graph, preset: str) -> None:
    about = (
        f"## Scripted episode, {preset}\n\nPlays a list of actions to a film with a HUD. **Check World** gives the "
        "shortest way to each ending."
    )
    vlm, editor, renderer = _models(graph, preset, about)
    graph.group("The world")
    world = graph.add("WorldStateLoadWorld", file=f"examples/{WORLD}")
    graph.add("WorldStateCheckWorld", room=_TEXT, world=world[0])
    game = graph.add("WorldStateLoadGame", room=_VIEW, world=world[0])
    graph.group("Play")
    models = {"vlm": vlm, "editor": editor, "renderer": renderer, **({"judge_frames": 3} if preset == "draft" else {})}
    episode = graph.add("WorldStatePlayEpisode", "", 2 * _TEXT, game=game[0], actions="\n".join(WALKTHROUGH), **models)
    graph.group("Results")
    _save_video(graph, episode[0], f"episode_{preset}")


def story(graph: Graph, preset: str, render: bool = True) -> None:
    about = (
        f"## {'Story' if render else 'Storyboard'}, {preset}\n\nWrite one shot to a line, with `CUT:` before a cut. "
        "Under `directions`, redo a shot (`3: seed = 7`), correct a fact (`2: key inside drawer`) or pin keyframes "
        "(`1-4: approve`). Only what depends on a change is made again."
    )
    more = (
        ""
        if render
        else " When it is right, wire in a renderer, or open a story workflow with the same text and folder."
    )
    vlm, editor, renderer = _models(graph, preset, about + more, render)
    graph.group("The story")
    models = {"vlm": vlm, "editor": editor, **({"renderer": renderer} if render else {})}
    made = graph.add("WorldStateStory", "", 2 * _TEXT, folder=f"worldstate/story_{preset}", **models)
    graph.group("Results")
    graph.add("PreviewImage", "Storyboard", _VIDEO, images=made[1])
    if render:
        _save_video(graph, made[0], f"story_{preset}")


def memory_score(graph: Graph) -> None:
    graph.group("Start here")
    graph.note(
        "## Memory score\n\nShows where a long video drifts. Put **Load Video** in place of **Sample Clip**, and type "
        "its prompts, one to a line. It fetches about 1 GB of small models by itself.",
        180,
    )
    clip = graph.add("WorldStateSampleClip")
    graph.group("Score")
    graph.add("WorldStateMemoryScore", room=_TEXT + 2 * _VIDEO, video=clip[0], prompts=sample.HISTORY)


def evaluate(graph: Graph) -> None:
    about = (
        "## A method to evaluate, draft\n\nBuild anything between **Case Input** and **Case Result**; here it runs on "
        "the sample clip. Then use *File > Export (API)* and\n\n`worldstate bench run DATASET --method FILE.json "
        "--server URL --out DIR`"
    )
    vlm, editor, renderer = _models(graph, "draft", about)
    graph.group("The case")
    case = graph.add("WorldStateCaseInput")
    graph.group("Your method")
    state = graph.add("WorldStateParse", room=_VIEW, vlm=vlm, prompt=case[3], video=case[4], video_2=case[5])
    transition = graph.add("WorldStateUpdate", room=_VIEW, vlm=vlm, state=state[0], prompt=case[0])
    graph.group("Render and return")
    models = {"vlm": vlm, "editor": editor, "renderer": renderer}
    shot = graph.add("WorldStateContinue", "", _VIEW, transition=transition[0], seed=case[2], **models)
    graph.add("WorldStateCaseResult", room=_TEXT, video=shot[0], end_frame=shot[3])


def setup(graph: Graph) -> None:
    graph.group("Check")
    graph.note(
        "## Setup\n\nChoose a preset in both nodes and run. **Download Models** shows the size and a code; "
        "type the code into `confirm` and run again to download.",
        160,
    )
    graph.add("WorldStateDoctor", room=2 * _TEXT, preset="light")
    graph.group("Download")
    graph.add("WorldStateDownloadModels", room=2 * _TEXT, name="light")


def build(schemas: Json) -> dict[str, Graph]:
    graphs: dict[str, Graph] = {}

    def new(name: str) -> Graph:
        return graphs.setdefault(name, Graph(schemas))

    for preset in catalogue().presets:
        stateagent(new(f"stateagent_{preset}"), preset)
    stages(new("stateagent_stages_draft"))
    for preset in catalogue().presets:
        for template in (harness_turn, harness_twins, harness_episode, story):
            template(new(f"{template.__name__}_{preset}"), preset)
        story(new(f"storyboard_{preset}"), preset, render=False)
    story(new("story_minimax"), "minimax")
    harness_turn(new("harness_turn_minimax"), "minimax")
    evaluate(new("evaluate_draft"))
    memory_score(new("memory_score"))
    setup(new("setup"))
    return graphs
