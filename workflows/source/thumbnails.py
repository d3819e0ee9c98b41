"""Each template's picture: two frames of the sample that it runs on, and its name."""

from PIL import Image, ImageDraw

from ...harness.game import Play
from ...harness.loading import WALKTHROUGH, WORLD, load_world
from ...media import sample
from ...media.images import Picture, cover
from ...media.lettering import font_for
from ...media.marks import AMBER, INK
from ...probes.kinds import make_probe
from ...scene.motion import still

_SIDE, _FRAME = 400, (400, 160)


def _frames(name: str) -> list[Picture]:
    if name.startswith("harness_twins"):
        world = load_world("conjuror")
        scenes = [world.staged(Play.new(world, start={"charm": charm}).settle("tap").after) for charm in ("sun", "sea")]
    elif name.startswith("harness"):
        play = Play.new(load_world(WORLD))
        scenes = [play.world.staged(play.ledger)]
        for action in WALKTHROUGH[: 1 if "turn" in name else None]:
            play = play.after(play.settle(action))
        scenes.append(play.world.staged(play.ledger))
    elif name.startswith("story"):
        probe = make_probe("held", 0)
        scenes = [*probe.ends(probe.placed(probe.fact))]
    else:
        return [cover(frame, _FRAME) for frame in list(sample.sample_clip())[::48]]
    return [still(scene, _FRAME) for scene in scenes]


def thumbnail(name: str) -> Picture:
    image = Image.new("RGB", (_SIDE, _SIDE), INK)
    for number, frame in enumerate(_frames(name)):
        image.paste(frame, (0, number * (_FRAME[1] + 2)))
    ImageDraw.Draw(image).text((_SIDE / 2, _SIDE - 39), name.replace("_", " "), AMBER, font_for(name, 26), anchor="mm")
    return image
