"""Draws a line of text with as many fonts as its characters need. Pillow alone uses one, and draws boxes."""

import math
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import regex
from fontTools.unicodedata import script
from PIL import Image, ImageDraw, ImageFont, ImageOps, features

from .fonts import BUILT_IN, font_source, font_with, has_characters, open_font

NO_FONT = "[no font]"
"""What is drawn in place of text that cannot be."""

_ASCII = frozenset(map(chr, range(0x20, 0x7F)))
_CLUSTER = regex.compile(r"\X")
_UNSEEN = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cc}]")
"""Matches the characters that need no glyph, such as joiners."""
_NO_SCRIPT = "Zyyy"
"""Unicode's script for spaces, digits, punctuation and emoji."""
_SHAPED = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\u0900-\u0dff\u0f00-\u109f\u1780-\u17ff]")
"""Matches the scripts whose letters are joined or reordered: those written from the right, and the Indic ones."""
_RIGHT_TO_LEFT = regex.compile(r"\P{L}*[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_GAP = regex.compile(r"\0(?:[\0\s\p{P}]*\0)?")
"""Matches a stretch of characters that were marked as missing, with the spaces and punctuation between them."""


@dataclass(frozen=True)
class _Run:
    """A part of a line that one font draws."""

    text: str
    file: str


def split_clusters(text: str) -> list[str]:
    """Splits text into what a reader takes for single characters, such as a letter with its accents."""
    return _CLUSTER.findall(text)


def lacks_font(cluster: str) -> bool:
    """Returns whether no installed font has this character."""
    return font_with(_glyphs_needed(cluster)) is None


def lacks_shaping(cluster: str) -> bool:
    """Returns whether this character would come out unjoined or out of order, since Pillow found no FriBiDi."""
    return bool(_SHAPED.match(cluster)) and not features.check("raqm")


def drawable(text: str) -> str:
    """Returns a line with `NO_FONT` in place of each stretch that cannot be drawn."""
    kept = []
    for cluster in split_clusters(text):
        if lacks_font(cluster) or lacks_shaping(cluster):
            kept.append("\0")
        elif not _glyphs_needed(cluster):
            continue
        elif features.check("raqm"):
            kept.append(cluster)
        else:
            kept.append(_UNSEEN.sub("", cluster))
    return _GAP.sub(NO_FONT, "".join(kept))


class FontStack(ImageFont.FreeTypeFont):
    """A font for `ImageDraw.text` that takes the characters it lacks from other installed fonts."""

    def __init__(self, size: int) -> None:
        self._file = font_with(_ASCII) or BUILT_IN
        super().__init__(font_source(self._file), size)

    def getlength(self, text: Any, *args: Any, **kwargs: Any) -> float:
        """Returns the width of a line, in pixels."""
        if _ASCII.issuperset(text):
            return super().getlength(text, *args, **kwargs)
        return sum(self._width(run) for run in _runs(text))

    def getbbox(self, text: Any, *args: Any, **kwargs: Any) -> tuple[float, float, float, float]:
        """Returns the box round a line. Its top and bottom are those of the main font."""
        if _ASCII.issuperset(text):
            return super().getbbox(text, *args, **kwargs)
        anchor = _anchor(args, kwargs)
        _, top, _, bottom = super().getbbox("|", anchor=anchor)
        left = self._left_edge(text, anchor)
        return left, top, left + self.getlength(text), bottom

    def getmask2(self, text: Any, *args: Any, **kwargs: Any) -> tuple[Any, tuple[int, int]]:
        """Returns a line's pixels and their offset from the anchor. `ImageDraw.text` calls it."""
        if _ASCII.issuperset(text):
            return super().getmask2(text, *args, **kwargs)
        margin = math.ceil(self.size)
        baseline = 2 * margin
        mask = Image.new("L", (math.ceil(self.getlength(text)) + 2 * margin, 3 * margin))
        runs = _runs(text)
        direction = "ltr" if features.check("raqm") else None
        if _RIGHT_TO_LEFT.match(drawable(text)):
            runs = runs[::-1]
            direction = "rtl"
        left = float(margin)
        for run in runs:
            self._draw_run(mask, run, (left, baseline), direction)
            left += self._width(run)

        anchor = _anchor(args, kwargs)
        baseline_below_anchor = super().getbbox("|", anchor=anchor)[1] - super().getbbox("|", anchor="ls")[1]
        offset = (round(self._left_edge(text, anchor) - margin), round(baseline_below_anchor - baseline))
        return mask.im, offset

    def _left_edge(self, text: str, anchor: str) -> float:
        share_left_of_anchor = {"l": 0.0, "m": 0.5, "r": 1.0}[anchor[0]]
        return -share_left_of_anchor * self.getlength(text)

    def _width(self, run: _Run) -> float:
        font = open_font(run.file, self.size)
        return font.getlength(run.text) * self.size / font.size

    def _draw_run(self, mask: Image.Image, run: _Run, origin: tuple[float, int], direction: str | None) -> None:
        font = open_font(run.file, self.size)
        if font.size == self.size:
            ImageDraw.Draw(mask).text(origin, run.text, 255, font, anchor="ls", direction=direction)
            return
        # An emoji font draws in colour at one size, so its picture is turned grey and scaled.
        ascent, descent = font.getmetrics()
        picture = Image.new("RGB", (max(1, math.ceil(font.getlength(run.text))), ascent + descent))
        ImageDraw.Draw(picture).text((0, 0), run.text, "white", font, embedded_color=True)
        scale = self.size / font.size
        grey = ImageOps.scale(ImageOps.autocontrast(picture.convert("L")), scale)
        mask.paste(255, (round(origin[0]), round(origin[1] - ascent * scale)), grey)


def _anchor(args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    """Returns the anchor among the arguments that follow the text in Pillow's `getbbox` and `getmask2`."""
    names = ("mode", "direction", "features", "language", "stroke_width", "anchor")
    arguments = dict(zip(names, args, strict=False)) | kwargs
    return arguments.get("anchor") or "la"


def _glyphs_needed(text: str) -> frozenset[str]:
    return frozenset(_UNSEEN.sub("", text))


@lru_cache(maxsize=512)
def _runs(text: str) -> tuple[_Run, ...]:
    """Splits a line where its font changes. The letters of a script share one font if they can, so that they join."""
    clusters = split_clusters(drawable(unicodedata.normalize("NFC", text)))
    letters_by_script: dict[str, frozenset[str]] = defaultdict(frozenset)
    for cluster in clusters:
        letters_by_script[script(cluster[0])] |= _glyphs_needed(cluster)

    runs: list[_Run] = []
    for cluster in clusters:
        file = None
        if script(cluster[0]) != _NO_SCRIPT:
            file = font_with(letters_by_script[script(cluster[0])])
        elif runs and script(runs[-1].text[0]) != _NO_SCRIPT and has_characters(runs[-1].file, _glyphs_needed(cluster)):
            file = runs[-1].file
        if file is None:
            file = font_with(_glyphs_needed(cluster)) or BUILT_IN

        if runs and runs[-1].file == file:
            runs[-1] = _Run(runs[-1].text + cluster, file)
        else:
            runs.append(_Run(cluster, file))
    return tuple(runs)
