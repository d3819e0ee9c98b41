"""A film is made of its clips' own compressed frames."""

import av
import pytest

from support.pictures import room
from worldstate.media.codec import spool
from worldstate.media.colour import mean_difference
from worldstate.media.video import frame_times, read_frames, read_header, sample_frames, write_video
from worldstate.pipeline.joins.splice import Segment, splice, write_spliced

WALL = room(2, (400, 64))


def pan(start, length, width=96):
    return [WALL.crop((x, 0, x + width, 64)) for x in range(start, start + length)]


@pytest.mark.parametrize("fps", [16, 30000 / 1001])
def test_every_frame_of_a_film_is_exactly_that_of_its_clip(tmp_path, fps):
    segments = []
    for number, (length, cut) in enumerate([(17, True), (9, False), (2, False), (1, True), (1, False), (30, True)]):
        write_video(tmp_path / f"{number}.mp4", pan(40 * number, length), fps)
        segments.append(Segment(tmp_path / f"{number}.mp4", cut))
    film = tmp_path / "film.mp4"
    expected = list(splice(segments).frames)
    assert write_spliced(film, segments) == read_header(film).length == 57
    assert list(read_frames(film)) == expected
    assert sample_frames(film, 5) == expected[::14]
    assert frame_times(film) == pytest.approx([index / fps for index in range(57)])
    assert read_header(film).fps == pytest.approx(fps)
    with av.open(film) as container:
        assert container.duration / av.time_base == pytest.approx(57 / fps, abs=0.002)


def test_a_clip_from_elsewhere_is_compressed_again_and_the_others_are_not(tmp_path):
    write_video(tmp_path / "ours.mp4", pan(0, 9), 16)
    write_video(tmp_path / "wider.mp4", pan(0, 9, width=128), 16)
    with av.open(tmp_path / "foreign.mp4", "w") as container:
        stream = container.add_stream("libx264", 16, {"crf": "16"}, width=96, height=64)
        for frame in [*map(av.VideoFrame.from_image, pan(8, 9)), None]:
            container.mux(stream.encode(frame))
    segments = [Segment(tmp_path / f"{name}.mp4", cut=False) for name in ("ours", "foreign", "wider", "ours")]
    assert write_spliced(tmp_path / "film.mp4", segments) == 33
    frames = list(read_frames(tmp_path / "film.mp4"))
    expected = list(splice(segments).frames)
    assert frames[:9] == expected[:9] and frames[25:] == expected[25:]
    assert max(map(mean_difference, frames, expected)) < 5


def test_spooled_frames_come_back_unchanged_from_memory_and_from_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "MAX_PIXELS_IN_MEMORY", 3 * 96 * 64)
    with spool.spooled(iter(pan(0, 7)), tmp_path) as frames:
        assert [file.stat().st_size for file in tmp_path.iterdir()] == [4 * 96 * 64 * 3]
        assert list(frames) == pan(0, 7)
    assert list(tmp_path.iterdir()) == []
