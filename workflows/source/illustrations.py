"""Draws what each template does, from shapes, the sample clip and the pack's own 3D scenes. No model is used."""

from functools import cache

from ...harness.game import Play
from ...harness.loading import DEMO_WALKTHROUGH, DEMO_WORLD, load_world
from ...media import sample
from ...media.images import Picture
from ...media.marks import AMBER, INK
from ...probes.kinds import make_probe
from ...scene.motion import render_still
from .sketch import BLUE, GREEN, GREY, PANEL, RED, WHITE, Sketch

_STILL_SIZE = (736, 424)


def start(sketch: Sketch) -> None:
    """Draws the sample clip's ball going into its box, under the words that say to start here."""
    frames = _sample_frames()
    sketch.label("Start here", (16, 48, 368, 96), size=60)
    sketch.picture(frames[len(frames) // 2], (16, 156, 180, 180))
    sketch.picture(frames[-1], (204, 156, 180, 180))
    sketch.label("ball inside", (238, 274, 112, 30), RED)
    sketch.arrow((200, 246))


def downloads(sketch: Sketch) -> None:
    """Draws a list of models, of which the last is still being fetched."""
    for row, (name, percent) in enumerate((("VLM", 100), ("Image editor", 100), ("Video model", 45))):
        top = 52 + 97 * row
        sketch.panel((16, top, 368, 88))
        sketch.text(name, (32, top + 28), size=26, anchor="lm")
        sketch.panel((32, top + 56, 336, 16), INK)
        sketch.panel((32, top + 56, 336 * percent // 100, 16), GREEN if percent == 100 else AMBER)
        if percent == 100:
            sketch.tick((354, top + 28))


def reveal(sketch: Sketch) -> None:
    """Draws a clip's last frame, a prompt and the frame that follows."""
    hidden, revealed = _probe_ends("cover")
    sketch.picture(hidden, (16, 52, 180, 220))
    sketch.picture(revealed, (204, 52, 180, 220))
    sketch.arrow((200, 162))
    sketch.label("The cover is lifted.", (16, 284, 368, 52), WHITE, size=26)


def chain(sketch: Sketch) -> None:
    """Draws three shots that hand a state on, and the one film that they make."""
    frames = _sample_frames()
    for index, frame in enumerate((frames[-1], frames[len(frames) // 2], frames[0])):
        left = 16 + 125 * index
        sketch.picture(frame, (left, 100, 118, 68))
        sketch.label(f"Shot {index + 1}", (left, 60, 118, 34), WHITE, size=22)
        sketch.line([(left + 59, 168), (left + 59, 206), (200, 206), (200, 236)])
    sketch.arrow((137, 134))
    sketch.arrow((262, 134))
    sketch.panel((16, 232, 368, 104), PANEL)
    for left in range(28, 380, 28):
        sketch.panel((left, 238, 12, 8), WHITE, radius=2)
        sketch.panel((left, 322, 12, 8), WHITE, radius=2)
    for index, frame in enumerate((frames[-1], frames[len(frames) // 2], frames[0])):
        sketch.picture(frame, (23 + 118 * index, 251, 118, 66))


def script(sketch: Sketch) -> None:
    """Draws three lines of a script, each beside its shot."""
    shut, opened = _probe_ends("containment")
    shots = (("A box is shut.", shut), ("CUT: A coast.", _game_still(0)), ("CUT: It opens.", opened))
    sketch.panel((16, 52, 190, 284), WHITE)
    for row, (line, still) in enumerate(shots):
        top = 52 + 97 * row
        sketch.text(line, (26, top + 45), size=22, colour=INK, anchor="lm")
        sketch.picture(still, (222, top, 162, 90))
        sketch.arrow((212, top + 45))


def cards(sketch: Sketch) -> None:
    """Draws the cards of a storyboard."""
    stills = (*_probe_ends("held"), *_probe_ends("swap"))
    for index, (still, status) in enumerate(zip(stills, ("Approved", "Approved", "Take 2", "Take 1"), strict=True)):
        row, column = divmod(index, 2)
        left = 16 + 188 * column
        top = 50 + 147 * row
        sketch.panel((left, top, 180, 140))
        sketch.picture(still, (left + 5, top + 5, 170, 98))
        sketch.text(f"{index + 1}  {status}", (left + 10, top + 121), anchor="lm")
        if status == "Approved":
            sketch.tick((left + 160, top + 121))


def cast(sketch: Sketch) -> None:
    """Draws two portraits, each above the wave of a voice."""
    voices = ((4, 12, 22, 9, 17, 26, 13, 6, 19, 10, 4), (6, 20, 10, 5, 14, 8, 24, 27, 15, 7, 11))
    for column, (name, colour) in enumerate((("Mara", RED), ("Ivo", BLUE))):
        left = 16 + 188 * column
        sketch.panel((left, 52, 180, 284))
        sketch.disc((left + 90, 108), 36, colour)
        sketch.panel((left + 32, 152, 116, 62), colour, radius=28)
        sketch.text(name, (left + 90, 238), size=26)
        for index, level in enumerate(voices[column]):
            sketch.panel((left + 16 + 14 * index, 294 - level, 8, 2 * level), WHITE, radius=3)


def export(sketch: Sketch) -> None:
    """Draws a small frame, the same one enlarged and subtitled, and a timeline."""
    _, still = _probe_ends("counts")
    sketch.picture(still, (16, 122, 84, 50))
    sketch.picture(still, (124, 52, 260, 190))
    sketch.arrow((116, 147))
    sketch.label("There they are.", (174, 206, 160, 28), WHITE)
    for left, width in ((16, 110), (130, 70), (204, 110), (318, 66)):
        sketch.panel((left, 258, width, 40), BLUE)
    sketch.panel((16, 304, 368, 28), GREEN)
    sketch.line([(236, 250), (236, 338)], AMBER)


def actions(sketch: Sketch) -> None:
    """Draws the example world, above the actions of its first turns."""
    sketch.picture(_game_still(0), (16, 50, 368, 200))
    sketch.label("1  Open the crate", (16, 258, 368, 37), size=22)
    sketch.label("2  Go to the wood", (16, 301, 368, 37), GREY, size=22)


def turns(sketch: Sketch) -> None:
    """Draws a late turn of the example world, beside the turns that led to it."""
    for row, turn_count in enumerate((1, 2, 3)):
        top = 52 + 97 * row
        sketch.picture(_game_still(turn_count), (16, top, 110, 90))
        sketch.label(str(turn_count), (20, top + 4, 26, 26), WHITE)
    sketch.picture(_game_still(len(DEMO_WALKTHROUGH)), (134, 52, 250, 284))
    sketch.label(f"Turn {len(DEMO_WALKTHROUGH)}", (142, 298, 90, 30))


def twins(sketch: Sketch) -> None:
    """Draws one first frame, and the outcomes of one action in two games that differ in a hidden value."""
    world = load_world("conjuror")
    for column, charm in enumerate(("sun", "sea")):
        play = Play.new(world, start={"charm": charm})
        left = 16 + 188 * column
        outcome = world.build_scene(play.settle("tap").after)
        sketch.line([(200, 164), (left + 90, 204)])
        sketch.picture(render_still(outcome, _STILL_SIZE), (left, 200, 180, 136))
    first_scene = world.build_scene(Play.new(world).ledger)
    sketch.picture(render_still(first_scene, _STILL_SIZE), (110, 50, 180, 120))


def drift(sketch: Sketch) -> None:
    """Draws a plot on which one score holds and another falls."""
    sketch.panel((16, 52, 368, 284))
    sketch.line([(40, 70), (40, 312), (366, 312)], GREY, width=2)
    for colour, heights in ((BLUE, (96, 102, 94, 104, 100, 108, 102)), (AMBER, (128, 134, 130, 142, 246, 262, 270))):
        sketch.line([(52 + 51 * index, y) for index, y in enumerate(heights)], colour, width=5)
    sketch.disc((256, 246), 11, RED)
    sketch.text("drifts here", (236, 254), size=24, anchor="rm")


@cache
def _sample_frames() -> list[Picture]:
    return list(sample.sample_clip())


def _probe_ends(kind: str) -> list[Picture]:
    """Returns a generated scene with a thing hidden, and with it revealed."""
    probe = make_probe(kind, 0)
    return [render_still(scene, _STILL_SIZE) for scene in probe.ends(probe.placed(probe.fact))]


def _game_still(turn_count: int) -> Picture:
    """Returns the example world after some turns of its walkthrough."""
    play = Play.new(load_world(DEMO_WORLD))
    for action in DEMO_WALKTHROUGH[:turn_count]:
        play = play.after(play.settle(action))
    return render_still(play.world.build_scene(play.ledger), _STILL_SIZE)
