"""Sound stays whole, finite and in step with the picture, whatever wrote it."""

import av
import numpy as np
import pytest

from support.clips import beep, beep_times, track, with_unknown_sound, write_clip
from support.pictures import BLUE, RED, flat, mean_colour, nearest
from worldstate.errors import InputError
from worldstate.media.sound import SAMPLE_RATE, read_sound, sound_from_samples
from worldstate.media.video import check_clip, duration, read_frames, sample_frames, write_video


@pytest.mark.parametrize(
    ("first_frame", "parts", "expected"),
    [
        (0, [(0.5, beep(1, 0.2))], [0.7]),
        (5, [(0, beep(1, 0.7))], [0.2]),
        (0, [(0, beep(0.5, 0.2)), (1.4, beep(0.5, 0.2))], [0.2, 1.6]),
    ],
    ids=["late", "early", "gap"],
)
def test_sound_keeps_its_time(tmp_path, first_frame, parts, expected):
    path = write_clip(tmp_path / "v.mkv", 20, [track(*parts)], times=range(first_frame, first_frame + 20))
    assert beep_times(read_sound(path)) == pytest.approx(expected, abs=0.005)


def test_overlapping_sound_does_not_push_the_rest_late(tmp_path):
    # Each packet holds 0.05 s, and these ten come 0.01 s apart.
    crowded = [(0.5 + index / 100, np.zeros((2, 2400), np.float32)) for index in range(10)]
    path = write_clip(tmp_path / "v.mkv", 20, [track((0, beep(0.5, 0.2)), *crowded, (0.6, beep(1, 0.5)))])
    assert beep_times(read_sound(path)) == pytest.approx([0.2, 1.1], abs=0.03)


def test_joined_streams_may_change_their_clock_size_rate_and_layout(tmp_path):
    mono = track((0, beep(0.6, 0.3, 22050, 1)), codec="aac", rate=22050, layout="mono")
    stereo = track((0, beep(1, 0.5)), codec="aac")
    first = write_clip(tmp_path / "a.ts", [flat(RED, (64, 48))] * 10, [mono])
    second = write_clip(tmp_path / "b.ts", [flat(BLUE, (96, 96))] * 10, [stereo])
    path = tmp_path / "joined.ts"
    path.write_bytes(first.read_bytes() + second.read_bytes())

    assert beep_times(read_sound(path)) == pytest.approx([0.3, 1.5], abs=0.05)
    assert duration(path) == pytest.approx(1.9, abs=0.05)
    assert len({frame.size for frame in read_frames(path)}) == 1
    assert [nearest(mean_colour(frame)) for frame in sample_frames(path, 4)] == ["red", "red", "blue", "blue"]


@pytest.mark.parametrize(("channels", "only"), [(1, 0), (3, 2), (4, 3), (6, 2), (6, 5), (8, 2), (8, 7), (11, 10)])
def test_every_channel_of_an_array_or_a_file_is_heard(tmp_path, channels, only):
    samples = beep(1.5, 1.2, 8000, channels, only)
    assert beep_times(sound_from_samples(samples, 8000)) == pytest.approx([1.2], abs=0.005)
    path = write_clip(tmp_path / "v.mkv", 2, [track((0, samples), rate=8000, layout=f"{channels} channels")])
    assert beep_times(read_sound(path)) == pytest.approx([1.2], abs=0.005)


def test_surround_sound_keeps_its_sides(tmp_path):
    side_left = track((0, beep(1, 0.5, channels=8, only=6)), codec="aac", layout="7.1")
    left, right = np.abs(np.hstack(list(read_sound(write_clip(tmp_path / "v.mp4", 10, [side_left]))))).max(axis=1)
    assert left > 0.4 and right < 0.01


@pytest.mark.parametrize(("value", "expected"), [(np.nan, 0), (np.inf, 0), (-np.inf, 0), (1e30, 1)])
@pytest.mark.parametrize("route", ["file", "array", "renderer"])
def test_bad_samples_spoil_only_themselves(tmp_path, route, value, expected):
    rate = SAMPLE_RATE if route == "renderer" else 8000
    samples = beep(1, 0.7, rate)
    samples[:, rate // 10 : rate * 3 // 10] = value
    sound = [samples]
    if route == "file":
        sound = read_sound(write_clip(tmp_path / "in.mov", 10, [track((0, samples), rate=rate)]))
    elif route == "array":
        sound = sound_from_samples(samples, rate)
    write_video(tmp_path / "out.mp4", [flat(RED)] * 4, 4, sound=sound)
    written = np.hstack(list(read_sound(tmp_path / "out.mp4")))
    assert written[:, 7000:12000].mean() == pytest.approx(expected, abs=0.1)
    assert beep_times([written[:, SAMPLE_RATE // 2 :]]) == pytest.approx([0.2], abs=0.01)


def test_an_array_of_the_wrong_shape_is_refused_at_once():
    with pytest.raises(InputError, match="one row of samples for each"):
        sound_from_samples(np.zeros((8000, 2), np.float32), 8000)


def test_the_default_track_is_read(tmp_path):
    tracks = [track((0, beep(1, 0.2))), track((0, beep(1, 0.6)), default=True)]
    assert beep_times(read_sound(write_clip(tmp_path / "v.mkv", 10, tracks))) == pytest.approx([0.6], abs=0.005)


def test_a_track_without_a_decoder_gives_way_to_another(tmp_path):
    path = with_unknown_sound(tmp_path / "v.mkv", [track((0, beep(1, 0.6)))])
    assert beep_times(read_sound(path)) == pytest.approx([0.6], abs=0.005)


def with_scrambled_sound(path):
    write_clip(path, 10, [track((0, beep(1, 0.2) + 0.01), codec="aac")])
    with av.open(str(path)) as container:
        packets = [bytes(packet) for packet in container.demux(audio=0) if packet.size]
    content = path.read_bytes()
    for packet in packets:
        content = content.replace(packet, b"\x5a" * len(packet))
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("make", [with_unknown_sound, with_scrambled_sound])
def test_sound_that_cannot_be_decoded_fails_the_check_but_not_the_picture(tmp_path, make):
    path = make(tmp_path / "v.mkv")
    assert len(sample_frames(path, 2)) == 2
    with pytest.raises(InputError, match=r"v\.mkv: its sound cannot be decoded"):
        check_clip(path)


@pytest.mark.parametrize(("name", "codec", "cover"), [("a.wav", "pcm_s16le", None), ("a.mp3", "mp3", 1024)])
def test_a_song_has_sound_and_no_video(tmp_path, name, codec, cover):
    path = write_clip(tmp_path / name, 0, [track((0, beep(1, 0.4)), codec=codec)], cover=cover)
    assert beep_times(read_sound(path)) == pytest.approx([0.4], abs=0.005)
    with pytest.raises(InputError, match="no video stream"):
        check_clip(path)


def test_a_story_refuses_such_sound_before_it_opens_a_model(tmp_path, cli):
    (tmp_path / "script.txt").write_text("The room is quiet.")
    clip = with_unknown_sound(tmp_path / "v.mkv")
    result = cli("story", tmp_path / "script.txt", "--clip", clip, "--vlm", "absent", "--out", tmp_path / "out")
    assert result.exit_code != 0 and "its sound cannot be decoded" in " ".join(result.output.split())
