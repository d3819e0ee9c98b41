"""Video of every kind is read as a player shows it, and what is written is BT.709."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from support.clips import half_clear, write_clip
from support.pictures import BLUE, GREEN, RED, flat, mean_colour, nearest, room
from worldstate.errors import InputError
from worldstate.media.sound import has_sound
from worldstate.media.video import (
    check_clip,
    read_frames,
    read_frames_at_rate,
    read_steadily,
    sample_frames,
    write_video,
)

ORANGE = np.array([190, 110, 40])
BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
LIGHT = (ORANGE / 255) ** 2.4


def yuv(signal, weights, full_range=False):
    """Returns the 8-bit Y, Cb and Cr of an R'G'B' signal from 0 to 1, by the standards' own formula."""
    red_weight, blue_weight = weights
    luma = np.dot([red_weight, 1 - red_weight - blue_weight, blue_weight], signal)
    chroma = np.array([(signal[2] - luma) / (2 - 2 * blue_weight), (signal[0] - luma) / (2 - 2 * red_weight)])
    if full_range:
        return [255 * luma, *(128 + 255 * chroma)]
    return [16 + 219 * luma, *(128 + 224 * chroma)]


def pq(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), 0.17883 * np.log(np.abs(12 * scene - 0.28467)) + 0.55991)


def read_back(path, levels, tags, size=(32, 32)):
    """Writes one lossless 10-bit frame of these levels, and returns the colour that is read from it."""
    frame = av.VideoFrame(*size, "yuv420p10le")
    frame.color_range = tags.get("color_range", 0)
    for plane, level in zip(frame.planes, levels, strict=True):
        plane.update(np.full(plane.buffer_size // 2, round(level * 4), np.uint16))
    write_clip(path, [frame], codec="ffv1", pixels="yuv420p10le", tags=tags)
    return mean_colour(sample_frames(path, 1)[0])


def wide(transfer):
    return {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}


COLOUR_CASES = {
    "untagged SD": (yuv(ORANGE / 255, BT601), {}, (720, 576)),
    "untagged upright SD": (yuv(ORANGE / 255, BT601), {}, (480, 832)),
    "untagged HD": (yuv(ORANGE / 255, BT709), {}, (1280, 536)),
    "untagged upright HD": (yuv(ORANGE / 255, BT709), {}, (720, 1280)),
    "HD tagged BT.601": (yuv(ORANGE / 255, BT601), {"colorspace": 6}, (1280, 720)),
    "full range": (yuv(ORANGE / 255, BT709, full_range=True), {"colorspace": 1, "color_range": 2}),
    "P3": (yuv((TO_P3 @ LIGHT) ** (1 / 2.4), BT709), {"colorspace": 1, "color_primaries": 12}),
    "BT.2020": (yuv((TO_BT2020 @ LIGHT) ** (1 / 2.4), BT2020), wide(14)),
    "PQ": (yuv(pq(100 * TO_BT2020 @ LIGHT), BT2020), wide(16)),
    "HLG": (yuv(hlg(100 * TO_BT2020 @ LIGHT), BT2020), wide(18)),
}


@pytest.mark.parametrize("case", COLOUR_CASES)
def test_every_colour_space_gives_the_same_orange(tmp_path, case):
    assert read_back(tmp_path / "v.mkv", *COLOUR_CASES[case]) == pytest.approx(ORANGE, abs=3)


def test_hdr_highlights_stay_apart(tmp_path):
    signals = [pq(np.full(3, nits)) for nits in (100, 200, 400, 1000, 4000)]
    greys = [read_back(tmp_path / "v.mkv", yuv(signal, BT2020), wide(16))[1] for signal in signals]
    assert 220 < greys[0] < greys[1] < greys[2] < greys[3] <= greys[4] == 255


def test_what_is_written_is_bt709_and_says_so(tmp_path):
    write_video(tmp_path / "v.mp4", [flat(tuple(ORANGE))], 8)
    with av.open(str(tmp_path / "v.mp4")) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)
        frame = next(container.decode(video=0))
        assert [bytes(plane)[0] for plane in frame.planes] == pytest.approx(yuv(ORANGE / 255, BT709), abs=1.5)


def assert_red_beside_white(frames):
    assert frames
    for frame in frames:
        assert nearest(frame.getpixel((8, 16))) == "red"
        assert min(frame.getpixel((56, 16))) > 250


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("a.webm", "libvpx", "yuva420p"), ("a.webm", "libvpx-vp9", "yuva420p"), ("a.mov", "prores_ks", "yuva444p10le")],
)
def test_transparent_video_is_laid_over_white(tmp_path, name, codec, pixels):
    path = write_clip(tmp_path / name, [half_clear()] * 4, codec=codec, pixels=pixels)
    assert_red_beside_white([*read_frames(path), *sample_frames(path, 2)])


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_an_animation_keeps_its_transparency_and_its_uneven_times(tmp_path, name):
    path = tmp_path / name
    first, *others = [half_clear(shade) for shade in (255, 225, 195)]
    first.save(path, save_all=True, append_images=others, duration=[100, 400, 200], lossless=True)
    check_clip(path)
    assert not has_sound(path)
    assert_red_beside_white(list(read_frames(path)))
    frames, fps = read_steadily(path)
    assert (fps, [frame.getpixel((8, 16))[0] for frame in frames]) == (10, [255, 225, 225, 225, 225, 195, 195])


def test_the_poster_of_an_animated_png_is_not_a_frame(tmp_path):
    flat(RED).save(tmp_path / "a.png", save_all=True, append_images=[flat(GREEN), flat(BLUE)], default_image=True)
    assert [nearest(mean_colour(frame)) for frame in read_frames(tmp_path / "a.png")] == ["green", "blue"]


def test_rounded_timestamps_neither_drop_nor_repeat_a_frame(tmp_path):
    first, *others = [flat((level,) * 3) for level in range(0, 80, 10)]
    first.save(tmp_path / "a.png", save_all=True, append_images=others, duration=[63, 62] * 4)
    levels = [frame.getpixel((0, 0))[0] for frame in read_frames_at_rate(tmp_path / "a.png", 16)]
    assert levels == list(range(0, 80, 10))


def test_a_variable_frame_rate_is_made_steady(tmp_path):
    path = write_clip(tmp_path / "v.mkv", [flat(RED), flat(GREEN), flat(BLUE)], times=[0, 1, 5])
    frames, fps = read_steadily(path)
    assert (fps, [nearest(mean_colour(frame)) for frame in frames]) == (10, ["red", *["green"] * 4, "blue"])


@pytest.mark.parametrize(("name", "disposition"), [("v.mp4", 1024), ("v.mkv", 1)])
def test_cover_art_is_not_the_film(tmp_path, name, disposition):
    path = write_clip(tmp_path / name, [flat(BLUE)] * 5, cover=disposition)
    assert [nearest(mean_colour(frame)) for frame in sample_frames(path, 8)] == ["blue"] * 5


def test_wide_pixels_are_made_square(tmp_path):
    path = write_clip(tmp_path / "v.mp4", 2, tags={"sample_aspect_ratio": Fraction(3, 2)})
    assert sample_frames(path, 1)[0].size == (48, 32)


def test_a_mirrored_clip_is_not_turned_upside_down(tmp_path):
    picture = flat(BLUE, (64, 64))
    picture.paste(RED, (0, 0, 32, 32))
    path = write_clip(tmp_path / "v.mp4", [picture])
    content = bytearray(path.read_bytes())
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 4] = (-0x10000).to_bytes(4, "big", signed=True)
    path.write_bytes(content)
    assert nearest(sample_frames(path, 1)[0].getpixel((48, 16))) == "red"


@pytest.mark.parametrize("name", ["v.mkv", "v.avi", "v.flv", "v.gif", "v.png", "v.webp"])
def test_a_truncated_file_is_refused_however_it_is_read(tmp_path, name):
    path = tmp_path / name
    pictures = [room(seed).resize((64, 48)) for seed in range(12)]
    if path.suffix in Image.registered_extensions():
        pictures[0].save(path, save_all=True, append_images=pictures[1:])
    else:
        write_clip(path, pictures)
    check_clip(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    for read in (check_clip, lambda path: sample_frames(path, 1), lambda path: list(read_frames(path))):
        with pytest.raises(InputError, match="cut short"):
            read(path)


def test_an_unfinished_download_of_full_size_is_refused(tmp_path):
    path = write_clip(tmp_path / "v.mp4", [room(seed).resize((64, 48)) for seed in range(12)])
    content = bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        for packet in list(container.demux())[6:12]:
            content[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    path.write_bytes(content)
    for read in (check_clip, lambda path: sample_frames(path, 1)):
        with pytest.raises(InputError, match="cut short"):
            read(path)


def test_a_raw_stream_keeps_its_speed(tmp_path):
    frames, fps = read_steadily(write_clip(tmp_path / "v.h264", 12))
    assert (len(list(frames)), fps) == (12, 10)


def test_a_window_past_the_end_says_so(tmp_path):
    with pytest.raises(InputError, match="starts at 9 s has no frames"):
        sample_frames(write_clip(tmp_path / "v.mp4"), 1, (9, 1))
