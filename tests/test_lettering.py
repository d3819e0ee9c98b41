"""Text is drawn with fonts that have its characters, or is replaced by a message. The tests build their own fonts."""

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image, ImageDraw, features

from worldstate.backends.draft import storyboard
from worldstate.media import font_stack, fonts, lettering
from worldstate.media.lettering import font_for, missing_glyphs_note, wrap_text

CHINESE = "\u732b"
HINDI = "\u0915"
ARABIC = "\u0628"
EMOJI = "\U0001f98a"
SIZE = 20


def forget_fonts():
    for cached in (fonts._installed_fonts, fonts.font_with, font_stack._runs, lettering._font_stack):
        cached.cache_clear()
    lettering._warn_once.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Empties the system of fonts, and returns a function that installs one whose glyphs are bars of some height."""

    def install_font(name, characters, height):
        pen = TTGlyphPen(None)
        pen.moveTo((0, 0))
        for corner in ((0, height), (SIZE, height), (SIZE, 0)):
            pen.lineTo(corner)
        pen.closePath()
        builder = FontBuilder(SIZE, isTTF=True)
        builder.setupGlyphOrder([".notdef", "bar"])
        builder.setupCharacterMap({ord(character): "bar" for character in characters})
        builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "bar": pen.glyph()})
        builder.setupHorizontalMetrics({".notdef": (SIZE, 0), "bar": (SIZE, 0)})
        builder.setupHorizontalHeader(ascent=SIZE, descent=0)
        builder.setupNameTable({"familyName": name, "styleName": "Regular"})
        builder.setupPost()
        builder.save(tmp_path / f"{name}.ttf")
        forget_fonts()

    monkeypatch.setattr(fonts, "font_folders", lambda: [tmp_path, tmp_path / "absent"])
    forget_fonts()
    yield install_font
    forget_fonts()


def drawn(text, left=0, anchor="ls"):
    picture = Image.new("L", (200, 40))
    ImageDraw.Draw(picture).text((left, 30), text, 255, font_for(text, SIZE), anchor=anchor)
    return picture


def bar_heights(text, **position):
    ink = np.asarray(drawn(text, **position)) > 127
    return [int(ink[:, column].sum()) for column in range(SIZE // 2, 3 * SIZE, SIZE)]


@pytest.mark.parametrize("character", [CHINESE, HINDI, ARABIC, EMOJI])
def test_without_a_font_a_message_is_drawn_and_the_note_says_what_to_install(install, character):
    text = f"A {character * 2}, {character} b"
    assert wrap_text(text, font_for(text, SIZE), 500, 2) == ["A [no font] b"]
    assert drawn(text).tobytes() == drawn("A [no font] b").tobytes()
    note = missing_glyphs_note(["plain", text])
    assert character in note and "Noto" in note


def test_a_caption_without_a_font_is_reported_once(install, caplog):
    for caption in (CHINESE, EMOJI, "plain"):
        storyboard(Image.new("RGB", (96, 64)), caption)
    (message,) = caplog.messages
    assert "[no font]" in message and "Noto" in message


def test_each_character_gets_a_font_that_has_it_whatever_the_font_is_called(install, tmp_path):
    (tmp_path / "Broken.ttf").write_bytes(b"not a font")
    install("LastResort", CHINESE + EMOJI, height=2)
    install("NotoSansCJK-Regular", EMOJI, height=6)
    install("Unheard", CHINESE, height=12)
    text = CHINESE + EMOJI + "\ufe0f" + CHINESE
    assert bar_heights(text) == [12, 6, 12]
    assert bar_heights(text, left=3 * SIZE, anchor="rs") == [12, 6, 12]
    assert missing_glyphs_note([text, "plain\ttext\n"]) == ""


@pytest.mark.skipif(not features.check("raqm"), reason="Pillow found no FriBiDi.")
def test_a_line_in_arabic_runs_from_the_right_across_fonts(install):
    install("First", ARABIC, height=12)
    install("Second", EMOJI, height=6)
    assert bar_heights(ARABIC * 2 + EMOJI) == [6, 12, 12]


def test_letters_that_cannot_be_joined_are_not_drawn_wrongly(install, monkeypatch):
    install("First", ARABIC, height=12)
    monkeypatch.setattr(features, "check", lambda feature: False)
    assert wrap_text(ARABIC * 3, font_for("", SIZE), 500, 1) == ["[no font]"]
    assert "FriBiDi" in missing_glyphs_note([ARABIC])


def test_installing_a_font_changes_the_cache_key(install):
    before = fonts.fonts_identity()
    install("First", CHINESE, height=12)
    assert fonts.fonts_identity() != before


def test_text_without_spaces_wraps_within_its_width(install):
    install("First", CHINESE, height=12)
    lines = wrap_text(CHINESE * 20, font_for("", SIZE), 4 * SIZE, 2)
    assert lines == [CHINESE * 4, CHINESE * 3 + "..."]
