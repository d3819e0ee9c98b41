"""The draft editor and renderer, which need no weights and let a user check a plan on any computer.

The editor writes the change as a caption on the frame. The renderer blends from one keyframe to the other or, where
the shot has a 3D scene, draws that.
"""

from collections.abc import Iterator

from PIL import Image, ImageDraw, ImageOps

from ..media.files import digest
from ..media.fonts import fonts_identity
from ..media.images import Picture, shrink
from ..media.lettering import font_for, wrap_text
from ..media.marks import AMBER, INK, is_storyboard, label_draft, mark_storyboard
from ..scene.motion import render_staging, render_still
from ..state.scene import Staging
from .catalogue import catalogue
from .protocols import EditRequest, Monitor, Rendering, RenderRequest
from .sketches import colour_of, draw_sketch

_TEXT_HEIGHTS_PER_SIDE = 26
_INSETS_PER_WIDTH = 4.6
_INSET_TOP = 0.025
"""As a share of the height. It keeps the insets clear of the storyboard stripe."""
_CAPTION_LINES = 4
_CAPTION_LINE_SPACING = 1.3
_CAPTION_OPACITY = 215

_CARD_SIDE = 320
_CARD_LINES = 3
# The layout of a name card, in shares of its side.
_CARD_BAND_TOP = 0.58
_CARD_TEXT_TOP = 0.6
_CARD_TEXT_WIDTH = 0.92
_CARD_LINE_HEIGHT = 0.125

_BLEND_SPEED = 2.5
"""The blend is complete two fifths of the way through a clip, which leaves time to read the caption."""


def storyboard(frame: Picture, caption: str, references: tuple[Picture, ...] = ()) -> Picture:
    """Returns the frame as a storyboard: the references are inset, and the change is written as a caption."""
    board = frame.convert("RGB")
    text_size = min(board.size) / _TEXT_HEIGHTS_PER_SIDE
    _paste_insets(board, references, margin=text_size)
    _draw_caption(board, caption, text_size)
    return mark_storyboard(board)


def _paste_insets(board: Picture, references: tuple[Picture, ...], margin: float) -> None:
    inset_side = board.width / _INSETS_PER_WIDTH
    border = max(1, round(margin / 7))
    top = round(board.height * _INSET_TOP + margin)
    for index, reference in enumerate(references):
        thumbnail = shrink(reference, max(1, round(inset_side)))
        left = round(margin + index * (inset_side + margin / 2))
        board.paste(ImageOps.expand(thumbnail, border, AMBER), (left, top))


def _draw_caption(board: Picture, caption: str, text_size: float) -> None:
    draw = ImageDraw.Draw(board, "RGBA")
    font = font_for(caption, text_size)
    lines = wrap_text(caption, font, board.width - 2 * text_size, _CAPTION_LINES)
    band_top = board.height - text_size * (_CAPTION_LINE_SPACING * len(lines) + 1)
    draw.rectangle((0, band_top, board.width, board.height), (*INK, _CAPTION_OPACITY))
    for index, line in enumerate(lines):
        line_top = band_top + text_size * (0.5 + _CAPTION_LINE_SPACING * index)
        draw.text((text_size, line_top), line, "white", font)


def _name_card(picture: Picture, name: str) -> Picture:
    """Returns a stand-in for an entity's portrait: its name, under its picture or on a colour of its own."""
    card = Image.new("RGB", (_CARD_SIDE, _CARD_SIDE), colour_of(name))
    if not _is_blank(picture):
        card.paste(ImageOps.fit(picture, card.size))

    draw = ImageDraw.Draw(card)
    font = font_for(name, _CARD_SIDE / 9)
    draw.rectangle((0, _CARD_SIDE * _CARD_BAND_TOP, _CARD_SIDE, _CARD_SIDE), INK)
    for index, line in enumerate(wrap_text(name, font, _CARD_SIDE * _CARD_TEXT_WIDTH, _CARD_LINES)):
        line_top = _CARD_SIDE * (_CARD_TEXT_TOP + index * _CARD_LINE_HEIGHT)
        draw.text((_CARD_SIDE / 2, line_top), line, "white", font, anchor="ma")
    return card


def _backdrop(frame: Picture, name: str) -> Picture:
    """Returns a stand-in for a place: a colour of its own, or the picture that there is of it already."""
    if _is_blank(frame):
        return Image.new("RGB", frame.size, colour_of(name))
    return frame


def _is_blank(picture: Picture) -> bool:
    return picture.getcolors(maxcolors=1) is not None


class DraftEditor:
    """An editor that draws a stand-in for each picture instead of following the instruction."""

    name = "draft-editor"
    draft = True

    def __init__(self) -> None:
        self.identity = digest(self.name, fonts_identity())
        self.max_references = catalogue().model(self.name).max_references

    def edit(self, request: EditRequest, monitor: Monitor) -> Picture:
        """Returns a name card for a portrait, a sketch for a story's keyframe, and a storyboard for a change."""
        if request.purpose == "portrait":
            return _name_card(request.frame, request.caption)
        if request.purpose == "place":
            return _backdrop(request.frame, request.caption)
        frame = request.frame
        insets = request.references
        if request.sketch:
            frame = draw_sketch(frame, request.sketch)
            insets = ()
        if request.purpose == "scene":
            return frame
        return storyboard(frame, request.caption, insets)


class DraftRenderer:
    """A renderer that makes an animatic: a preview of the 3D scene, or else a blend between the keyframes."""

    name = "draft-renderer"
    draft = True
    takes_control = True

    def __init__(self) -> None:
        self.identity = digest(self.name, fonts_identity())
        self.canvas = catalogue().model(self.name).canvas

    def render(self, request: RenderRequest, monitor: Monitor) -> Rendering:
        """Returns the marked frames, and a clean frame for the next shot to start from.

        The clean frame is the end of the scene or a painted end frame. Without either, it is where this shot began.
        """
        if request.staging:
            return _preview_scene(request, request.staging, monitor)
        if request.last is None:
            end = storyboard(request.first, request.prompt)
            carry = request.first
        elif is_storyboard(request.last):
            end = request.last
            carry = request.first
        else:
            end = request.last
            carry = request.last
        return Rendering(_blend(request.first, end, request.length, monitor), carry=carry)


def _preview_scene(request: RenderRequest, staging: Staging, monitor: Monitor) -> Rendering:
    size = request.first.size
    clean_last_frame = render_still(staging.keys[-1], size)
    frames = render_staging(staging, size, request.length, monitor.report)
    return Rendering((label_draft(frame.picture()) for frame in frames), carry=clean_last_frame)


def _blend(first: Picture, last: Picture, length: int, monitor: Monitor) -> Iterator[Picture]:
    marked_first = mark_storyboard(first)
    marked_last = mark_storyboard(last)
    for index in range(length):
        monitor.report("Blending", index, length)
        progress = min(1.0, _BLEND_SPEED * index / (length - 1))
        yield Image.blend(marked_first, marked_last, progress)
