"""Reading and writing video, sound, images and captions, including the odd and damaged files that people have."""

import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from support.pictures import BLUE, GREEN, RED, flat, mean_colour, nearest, room
from worldstate.errors import InputError
from worldstate.media.files import atomic_write
from worldstate.media.images import read_image
from worldstate.media.lettering import font_for, wrap_text
from worldstate.media.sound import SAMPLE_RATE, excerpt, read_sound
from worldstate.media.video import read_frames, read_frames_at_rate, sample_frames, sample_stream, write_video


def numbered(index):
    """Returns a grey frame whose level tells its index, even after a codec."""
    return flat((index * 4,) * 3)


def number_of(image):
    """Returns the index of a frame that `numbered` made."""
    return round(mean_colour(image).mean() / 4)


def encode(path, images, codec="libx264", times=None, rotation=0, pixels="yuv420p"):
    """Writes a video as another program might. `times` are in tenths of a second."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 10, {"g": "12"})
        stream.width, stream.height = images[0].size
        stream.pix_fmt = pixels
        if rotation:
            stream.set_display_rotation(rotation)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_image(image)
            frame.pts = times[index] if times else index
            frame.time_base = Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("\u00e9t\u00e9 1.mov", "libx264"),
        ("a.webm", "libvpx-vp9"),
        ("a.avi", "libx264"),
        ("a.ts", "libx264"),
        ("a.h264", "libx264"),
    ],
)
def test_samples_span_the_clip_and_end_on_its_true_last_frame(tmp_path, name, codec):
    path = encode(tmp_path / name, [numbered(index) for index in range(61)], codec)
    numbers = [number_of(frame) for frame in sample_frames(path, 4)]
    assert numbers == pytest.approx([0, 20, 40, 60], abs=1.5)
    assert sample_frames(path, 1) == list(read_frames(path))[-1:]


def test_variable_frame_rate_is_sampled_by_time(tmp_path):
    times = [*range(20), *range(20, 121, 10)]
    path = encode(tmp_path / "v.mp4", [numbered(index) for index in range(len(times))], times=times)
    assert [number_of(frame) for frame in sample_frames(path, 4)] == [0, 22, 26, 30]


@pytest.mark.parametrize("length", [0, 1, 3, 18, 61])
def test_a_stream_of_unknown_length_is_thinned_evenly(length):
    numbers = [number_of(frame) for frame in sample_stream(map(numbered, range(length)), 4)]
    assert numbers == pytest.approx(np.linspace(0, length - 1, min(4, length)), abs=length / 12)
    assert numbers[-1:] == list(range(length))[-1:]


def test_a_window_and_a_single_frame(tmp_path):
    path = encode(tmp_path / "v.mp4", [numbered(index) for index in range(40)])
    assert [number_of(frame) for frame in sample_frames(path, 2, (1.0, 2.0))] == [10, 29]
    assert len(sample_frames(encode(tmp_path / "one.mp4", [numbered(3)]), 8)) == 1


@pytest.mark.parametrize(("fps", "expected"), [(5, [0, 2, 4]), (20, [0, 0, 1, 1, 2, 2, 3, 3, 4])])
def test_another_frame_rate_keeps_the_speed_and_the_last_frame(tmp_path, fps, expected):
    path = encode(tmp_path / "v.mp4", [numbered(index) for index in range(5)])
    assert [number_of(frame) for frame in read_frames_at_rate(path, fps)] == expected


@pytest.mark.parametrize(
    ("skip", "length", "expected"),
    [(0, None, [1, 2, 3, 4, 5]), (1, 3, [2, 3, 4]), (3, 4, [4, 5, 0, 0]), (9, 2, [0, 0]), (2, 0, [])],
)
def test_an_excerpt_of_sound_spans_blocks_and_is_padded_with_silence(skip, length, expected):
    blocks = [np.array([row, row], np.float32) for row in ([1, 2], [3, 4, 5])]
    left_channel = []
    for block in excerpt(blocks, skip, length):
        left_channel.extend(block[0])
    assert left_channel == expected


@pytest.mark.parametrize("sound_seconds", [0.25, 3])
def test_written_sound_lasts_as_long_as_the_frames(tmp_path, sound_seconds):
    sound = [np.full((2, int(SAMPLE_RATE * sound_seconds)), 0.1, np.float32)]
    write_video(tmp_path / "v.mp4", [flat(RED)] * 8, 8, sound=sound)
    samples = sum(block.shape[1] for block in read_sound(tmp_path / "v.mp4"))
    assert samples / SAMPLE_RATE == pytest.approx(1, abs=0.05)


def test_a_phone_clip_is_turned_upright(tmp_path):
    sideways = flat(BLUE)
    sideways.paste(flat(RED, (48, 64)))
    (frame,) = sample_frames(encode(tmp_path / "v.mp4", [sideways], rotation=-90), 1)
    assert (frame.size, nearest(frame.getpixel((32, 10))), nearest(frame.getpixel((32, 86)))) == (
        (64, 96),
        "red",
        "blue",
    )


def test_colours_survive_writing_and_reading(tmp_path):
    assert write_video(tmp_path / "v.mp4", (flat(colour, (97, 65)) for colour in (RED, GREEN, BLUE)), 16) == 3
    colours = [mean_colour(frame) for frame in read_frames(tmp_path / "v.mp4")]
    assert np.abs(np.array(colours) - [RED, GREEN, BLUE]).max() < 3


def write_half(path):
    write_video(path, [room(seed) for seed in range(12)], 8)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def write_sound(path):
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "no such video file"),
        (lambda path: path.mkdir(), "is a folder"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("hello " * 500), "cannot be decoded"),
        (lambda path: path.write_bytes(encode(path, [flat(RED)] * 9).read_bytes()[:300]), "cannot be decoded"),
        (write_half, "cut short"),
        (write_sound, "no video stream"),
    ],
)
def test_a_bad_video_is_named_with_its_cause(tmp_path, make, message):
    make(tmp_path / "v.mp4")
    with pytest.raises(InputError, match=rf"v\.mp4: .*{message}"):
        sample_frames(tmp_path / "v.mp4", 8)


def test_images_as_people_have_them(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    flat(RED).save(tmp_path / "turned.jpg", exif=exif)
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / "deep.png")
    assert read_image(tmp_path / "turned.jpg").size == (64, 96)
    assert read_image(tmp_path / "clear.png").getpixel((0, 0)) == (255, 255, 255)
    assert read_image(tmp_path / "deep.png").getpixel((0, 0)) == (128, 128, 128)


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (tmp_path / "f").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "f") as scratch:
        scratch.write_text("new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("text", ["many short words " * 20, "x" * 300])
def test_captions_stay_within_their_box(text):
    font = font_for(text, 16)
    lines = wrap_text(text, font, 200, 3)
    assert len(lines) == 3 and lines[-1].endswith("...")
    assert max(font.getlength(line) for line in lines) < 210


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "size"),
    [
        ("ten.mp4", "libx264", "yuv420p10le", (96, 64)),
        ("full.mov", "libx264", "yuvj420p", (96, 64)),
        ("odd.webm", "libvpx-vp9", "yuv420p", (97, 65)),
        ("odd.mp4", "libx264", "yuv444p", (97, 65)),
        ("a.gif", "gif", "rgb8", (96, 64)),
    ],
)
def test_other_depths_ranges_and_sizes_read_like_a_plain_clip(tmp_path, name, codec, pixels, size):
    colours = [(0, 0, 0), (255, 255, 255), (36, 36, 0), (216, 36, 0)]
    frames = sample_frames(encode(tmp_path / name, [flat(colour, size) for colour in colours], codec, pixels=pixels), 8)
    assert {frame.size for frame in frames} == {size}
    assert np.abs(np.array([mean_colour(frame) for frame in frames]) - colours).max() < 9


def test_a_wrong_frame_count_and_a_damaged_first_frame(tmp_path):
    path = encode(tmp_path / "a.avi", [numbered(index) for index in range(30)], "mjpeg", pixels="yuvj420p")
    data = bytearray(path.read_bytes())
    for place in (data.index(b"avih") + 24, data.index(b"strh") + 40):
        data[place : place + 4] = (900).to_bytes(4, "little")
    start = data.index(b"\xff\xd8", data.index(b"movi"))
    end = data.index(b"\xff\xd9", start)
    data[start:end] = bytes(end - start)
    path.write_bytes(data)
    assert [number_of(frame) for frame in sample_frames(path, 2)] == [1, 29]


def test_a_grey_image_reads_as_rgb(tmp_path):
    Image.new("LA", (4, 4), (90, 255)).save(tmp_path / "grey.png")
    assert read_image(tmp_path / "grey.png").getpixel((0, 0)) == (90, 90, 90)
