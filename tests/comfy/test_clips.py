"""Unusual VIDEO and AUDIO values on a real server."""

import pytest

from support.clips import beep, beep_times, half_clear, track, with_unknown_sound, write_clip
from worldstate.media.sound import read_sound
from worldstate.media.video import read_frames


def stored_clip(server, graph, video):
    """Gives a VIDEO to a node that stores it and runs no model, and returns the clip that appears in the cache."""
    clips = server.base / "user" / "__worldstate" / "cache" / "clips"
    before = set(clips.glob("*.mp4"))
    graph.add("WorldStateCaseResult", video=video)
    server.run(graph.api())
    (clip,) = set(clips.glob("*.mp4")) - before
    return clip


def test_repack_keeps_the_centre_channel_of_sound_with_nan(server, graph):
    samples = beep(1, 0.5, channels=6, only=2)
    samples[:, 1000:5000] = float("nan")
    write_clip(server.input / "surround.mov", 10, [track((0, samples), layout="5.1")])
    parts = graph.add("GetVideoComponents", video=graph.add("LoadVideo", file="surround.mov")[0])
    repack = graph.add("WorldStateRepack", images=parts[0], audio=parts[1], fps=10)
    saved = graph.add("SaveVideo", video=repack[0])
    assert beep_times(read_sound(server.saved(server.run(graph.api()), saved))) == pytest.approx([0.5], abs=0.01)


def test_a_trimmed_clip_keeps_its_transparency_and_the_gap_in_its_sound(server, graph):
    sound = track((0, beep(0.5, 0.1)), (1.2, beep(0.5, 0.1)))
    write_clip(server.input / "gap.mkv", [half_clear()] * 20, [sound], codec="libvpx-vp9", pixels="yuva420p")
    trimmed = graph.add("Video Slice", video=graph.add("LoadVideo", file="gap.mkv")[0], start_time=0.4, duration=1.2)
    clip = stored_clip(server, graph, trimmed[0])
    assert beep_times(read_sound(clip)) == pytest.approx([0.9], abs=0.01)
    first_frame = next(read_frames(clip))
    assert min(first_frame.getpixel((first_frame.width - 4, 8))) > 245


def test_an_animated_webp_is_a_video(server, graph):
    half_clear().save(server.input / "moving.webp", save_all=True, append_images=[half_clear(100)], duration=500)
    frames = read_frames(stored_clip(server, graph, graph.add("LoadVideo", file="moving.webp")[0]))
    assert [frame.getpixel((4, 8))[0] for frame in frames] == pytest.approx([255, 100], abs=12)


def test_sound_that_cannot_be_decoded_is_refused_by_name(server, graph):
    with_unknown_sound(server.input / "odd.mkv")
    graph.add("WorldStateCaseResult", video=graph.add("LoadVideo", file="odd.mkv")[0])
    assert "odd.mkv: its sound cannot be decoded" in server.run(graph.api(), succeed=False).error


def test_join_chains_a_file_a_trimmed_file_and_frames_in_memory(server, graph):
    write_clip(server.input / "ten.mov", 10, [track((0, beep(1, 0.5)))])
    whole = graph.add("LoadVideo", file="ten.mov")[0]
    trimmed = graph.add("Video Slice", video=whole, start_time=0.4, duration=0.6)[0]
    parts = graph.add("GetVideoComponents", video=whole)
    in_memory = graph.add("CreateVideo", images=parts[0], audio=parts[1], fps=10)[0]
    two = graph.add("WorldStateJoin", video=whole, next_clip=trimmed, cut=True)
    three = graph.add("WorldStateJoin", video=two[0], next_clip=in_memory, shared_frames=3)
    saved = graph.add("SaveVideo", video=three[0])
    run = server.run(graph.api())
    film = server.saved(run, saved)
    assert len(list(read_frames(film))) == 10 + 6 + 7
    assert beep_times(read_sound(film)) == pytest.approx([0.5, 1.1, 1.8], abs=0.01)
    assert "meet at a cut" in run.text(two) and "23 frames" in run.text(three)
