"""The draft back ends: a storyboard frame, and a blend towards it or the 3D scene. They need no weights."""

from collections.abc import Iterator

from PIL import Image, ImageDraw, ImageOps

from ..media.files import digest
from ..media.images import Picture, shrink
from ..media.lettering import font_for, wrap
from ..media.marks import AMBER, INK, is_storyboard, label_draft, mark_storyboard
from ..scene.motion import perform, still
from .catalogue import catalogue
from .protocols import EditRequest, Monitor, Rendering, RenderRequest

_CAPTION_LINES = 4
_CARD = 320


def storyboard(frame: Picture, caption: str, references: tuple[Picture, ...] = ()) -> Picture:
    """The frame, with the references inset and the change in words."""
    board = frame.convert("RGB")
    draw = ImageDraw.Draw(board, "RGBA")
    unit = min(board.size) / 26
    for index, reference in enumerate(references):
        inset = ImageOps.expand(shrink(reference, max(1, round(board.width / 4.6))), max(1, round(unit / 7)), AMBER)
        board.paste(inset, (round(unit + index * (board.width / 4.6 + unit / 2)), round(board.height * 0.025 + unit)))
    font = font_for(caption, unit)
    lines = wrap(caption, font, board.width - 2 * unit, _CAPTION_LINES)
    top = board.height - unit * (1.3 * len(lines) + 1)
    draw.rectangle((0, top, board.width, board.height), (*INK, 215))
    for index, line in enumerate(lines):
        draw.text((unit, top + unit * (0.5 + 1.3 * index)), line, "white", font)
    return mark_storyboard(board)


def _card(picture: Picture, name: str) -> Picture:
    """Stands for an entity: its name, on a colour of its own or under its picture."""
    blank = len(picture.getcolors(1) or ()) == 1
    card = Image.new("RGB", (_CARD, _CARD), f"hsl({int(digest(name)[:4], 16) % 360}, 45%, 42%)")
    if not blank:
        card.paste(ImageOps.fit(picture, card.size))
    draw, font = ImageDraw.Draw(card), font_for(name, _CARD / 9)
    draw.rectangle((0, _CARD * 0.58, _CARD, _CARD), INK)
    for index, line in enumerate(wrap(name, font, _CARD * 0.92, 3)):
        draw.text((_CARD / 2, _CARD * (0.6 + index * 0.125)), line, "white", font, anchor="ma")
    return card


def _line_up(frame: Picture, references: tuple[Picture, ...]) -> Picture:
    """Stands for a new view: those who are in it, in a row."""
    view = frame.convert("RGB")
    side = max(1, min(view.height * 2 // 5, view.width // (len(references) + 1)))
    for index, reference in enumerate(references):
        card = ImageOps.contain(reference, (side, side))
        middle = view.width * (2 * index + 1) // (2 * len(references))
        view.paste(card, (middle - card.width // 2, round(view.height * 0.6) - card.height // 2))
    return view


class DraftEditor:
    name = "draft-editor"
    identity = digest(name)
    draft = True

    def __init__(self) -> None:
        self.max_references = catalogue().model(self.name).max_references

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        if request.purpose == "portrait":
            return _card(request.frame, request.caption)
        if request.purpose == "scene":
            return _line_up(request.frame, request.references)
        return storyboard(request.frame, request.caption, request.references)


class DraftRenderer:
    name = "draft-renderer"
    identity = digest(name)
    draft = takes_control = True

    def __init__(self) -> None:
        self.canvas = catalogue().model(self.name).canvas

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        """The next shot starts from the scene or a painted end frame, or else from where this one began."""
        if request.staging:
            clean = still(request.staging.keys[-1], request.first.size)
            frames = perform(request.staging, request.first.size, request.length, monitor.report)
            return Rendering((label_draft(frame.picture()) for frame in frames), carry=clean)
        last = request.last or storyboard(request.first, request.prompt)
        painted = not is_storyboard(last)
        return Rendering(self._blend(request, last, monitor), carry=last if painted else request.first)

    @staticmethod
    def _blend(request: RenderRequest, last: Picture, monitor: Monitor) -> Iterator[Picture]:
        first, last = mark_storyboard(request.first), mark_storyboard(last)
        for index in range(request.length):
            monitor.report("Blending", index, request.length)
            # Arrives by two fifths, which leaves time to read the caption.
            yield Image.blend(first, last, min(1.0, 2.5 * index / (request.length - 1)))
