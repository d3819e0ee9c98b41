"""Draws each template's thumbnail: two frames of the sample that the workflow runs on, above its name."""

from PIL import Image, ImageDraw

from ...harness.game import Play
from ...harness.loading import DEMO_WALKTHROUGH, DEMO_WORLD, load_world
from ...media import sample
from ...media.images import Picture, cover
from ...media.lettering import font_for
from ...media.marks import AMBER, INK
from ...probes.kinds import make_probe
from ...scene.motion import render_still
from .graph import Graph

_SIDE = 400
_FRAME_HEIGHT = 160
_FRAME_SIZE = (_SIDE, _FRAME_HEIGHT)
_FRAME_GAP = 2
_CAPTION_CENTRE = (_SIDE / 2, _SIDE - 39)
_CAPTION_FONT_SIZE = 26
_SAMPLE_FRAME_STRIDE = 48


def thumbnail(name: str, graph: Graph) -> Picture:
    """Returns the thumbnail of the workflow that has this name and graph."""
    image = Image.new("RGB", (_SIDE, _SIDE), INK)
    for row, frame in enumerate(_frames_for(graph)):
        image.paste(frame, (0, row * (_FRAME_HEIGHT + _FRAME_GAP)))
    caption = name.replace("_", " ")
    font = font_for(name, _CAPTION_FONT_SIZE)
    ImageDraw.Draw(image).text(_CAPTION_CENTRE, caption, fill=AMBER, font=font, anchor="mm")
    return image


def _frames_for(graph: Graph) -> list[Picture]:
    node_ids = {node.kind for node in graph.nodes}
    if "WorldStateFindTwins" in node_ids:
        return _twin_frames()
    if "WorldStateRecordTurn" in node_ids:
        return _game_frames(turn_count=1)
    if "WorldStatePlayEpisode" in node_ids:
        return _game_frames(turn_count=len(DEMO_WALKTHROUGH))
    if "WorldStateStory" in node_ids:
        return _story_frames()
    return _sample_clip_frames()


def _twin_frames() -> list[Picture]:
    """Returns the outcome of the same action in each of two games that differ in one hidden value."""
    world = load_world("conjuror")
    frames = []
    for charm in ("sun", "sea"):
        play = Play.new(world, start={"charm": charm})
        scene = world.build_scene(play.settle("tap").after)
        frames.append(render_still(scene, _FRAME_SIZE))
    return frames


def _game_frames(turn_count: int) -> list[Picture]:
    """Returns the example world at its start, and after some turns of its walkthrough."""
    play = Play.new(load_world(DEMO_WORLD))
    first_scene = play.world.build_scene(play.ledger)
    for action in DEMO_WALKTHROUGH[:turn_count]:
        play = play.after(play.settle(action))
    last_scene = play.world.build_scene(play.ledger)
    return [render_still(first_scene, _FRAME_SIZE), render_still(last_scene, _FRAME_SIZE)]


def _story_frames() -> list[Picture]:
    """Returns the two ends of a generated shot of someone who holds a thing."""
    probe = make_probe("held", 0)
    scenes = probe.ends(probe.placed(probe.fact))
    return [render_still(scene, _FRAME_SIZE) for scene in scenes]


def _sample_clip_frames() -> list[Picture]:
    frames = list(sample.sample_clip())
    return [cover(frame, _FRAME_SIZE) for frame in frames[::_SAMPLE_FRAME_STRIDE]]
