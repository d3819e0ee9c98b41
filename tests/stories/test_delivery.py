"""Exports filmed stories, and reads back the film, the timeline and the subtitles."""

import json
import subprocess
import sys
import wave
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import opentimelineio as otio
import pytest
import srt

from support.every_command import VERSION_1
from support.pictures import flat, mean_colour, room
from support.stories import StoryMaker
from worldstate.backends.protocols import Monitor
from worldstate.media.marks import is_storyboard, mark_storyboard
from worldstate.media.sound import SAMPLE_RATE, read_sound, sound_from_samples
from worldstate.media.store import Store
from worldstate.media.video import read_frames, read_header, write_video
from worldstate.story.board import Panel, ShotTake, Storyboard
from worldstate.story.delivery.export import ExportOptions, export_story
from worldstate.story.script.shots import SpokenLine

SIZE = (64, 48)
FPS = 16
RED, GREEN, BLUE, BLACK = (200, 30, 30), (30, 200, 30), (30, 30, 200), (0, 0, 0)
VOICE, TUNE = 1000, 220
"""The pitches of a shot's own sound and of the music."""


def tone(pitch, seconds, level=0.2, rate=SAMPLE_RATE):
    return level * np.sin(2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate)[None]


def write_tune(path, seconds, codec="pcm_s16le"):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 44100, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone(TUNE, seconds, 0.8, 44100).astype(np.float32), "flt", "mono")
        frame.sample_rate = 44100
        container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def level_of(pitch, film, start, end):
    """Returns the amplitude of one pitch in a film's sound, between two times."""
    samples = np.concatenate(list(read_sound(film)), axis=1)[0, round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
    return 2 * abs(np.mean(samples * np.exp(2j * np.pi * pitch * np.arange(len(samples)) / SAMPLE_RATE)))


def colours(video):
    """Returns the colour at the middle of each frame."""
    return np.array([frame.getpixel((frame.width // 2, frame.height // 2)) for frame in read_frames(video)])


def is_near(colour, expected):
    return np.abs(np.array(colour) - expected).max() < 6


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class FilmedStory:
    """A story's folder whose shots are plain colours."""

    def __init__(self, folder):
        self.folder = folder
        self.store = Store(folder)
        self.panels = []

    def clip(self, colour, length, voice=False, draft=False):
        frame = mark_storyboard(flat(colour, (192, 144))) if draft else flat(colour, SIZE)
        sound = sound_from_samples(tone(VOICE, length / FPS), SAMPLE_RATE) if voice else None
        return self.store.put_clip([frame] * length, FPS, draft, sound)[0]

    def add(self, colour, seconds, prompt="A wall.", voice=False, draft=False, **fields):
        clip = self.clip(colour, round(seconds * FPS), voice, draft)
        fields = {"cut": True, "clips": (clip,), "seconds": seconds, **fields}
        self.panels.append(Panel(written=prompt, prompt=prompt, seed=0, keyframes=(), records=(), **fields))
        return self.save()

    def save(self, **fields):
        board = Storyboard(width=SIZE[0], height=SIZE[1], shots=tuple(self.panels), **fields)
        board.save(self.folder / "story.json", self.store)
        return self


@pytest.fixture
def story(tmp_path):
    return FilmedStory(tmp_path / "story")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "delivered"


@pytest.fixture
def export(cli, story, out):
    def run(*options, status=0, out=out):
        result = cli("export", story.folder, "--out", out, *options, "--json")
        assert result.exit_code == status, result.output
        return result.json

    return run


def read_timeline(folder):
    """Reads the timeline, and checks what an editing program relies on."""
    timeline = otio.adapters.read_from_file(str(folder / "timeline.otio"))
    frame_count = len(colours(folder / "film.mp4"))
    rate = read_header(folder / "film.mp4").fps
    for whole in (timeline, *timeline.tracks):
        assert (whole.duration().value, whole.duration().rate) == (frame_count, rate)
    for clip in timeline.find_clips():
        path = folder / clip.media_reference.target_url
        available = clip.available_range()
        if path.suffix == ".wav":
            with wave.open(str(path)) as file:
                assert abs(file.getnframes() - available.duration.to_seconds() * SAMPLE_RATE) < 1
        else:
            assert (read_header(path).length, read_header(path).fps) == (available.duration.value, rate)
        with_handles = clip.visible_range()
        assert with_handles.start_time.value >= 0
        assert with_handles.end_time_exclusive().value <= available.duration.value
    return timeline


@pytest.mark.parametrize(
    ("fps", "rate"), [("23.976", Fraction(24000, 1001)), ("30000/1001", Fraction(30000, 1001)), ("16", 16), ("9", 9)]
)
def test_every_cut_is_at_the_scripts_time_with_no_drift(story, export, out, fps, rate):
    # Each shot was filmed as 5 frames, which is too short by almost half of one.
    for colour in [RED, BLUE] * 6:
        story.add(colour, 0.34)
    result = export("--fps", fps)
    is_red = colours(out / "film.mp4")[:, 0] > 100
    ends = [*(np.flatnonzero(np.diff(is_red)) + 1), len(is_red)]
    assert ends == [round(Fraction("0.34") * number * rate) for number in range(1, 13)]
    assert [shot["start"] + shot["frames"] for shot in result["shots"]] == ends
    with av.open(str(out / "film.mp4")) as container:
        assert container.streams.video[0].average_rate == rate
    read_timeline(out)


def test_the_film_is_converted_to_bt709_and_says_so(story, export, out):
    story.add((255, 0, 0), 0.25)
    result = export("--size", "96x54")
    with av.open(str(out / "film.mp4")) as container:
        frame = next(container.decode(video=0))
        codec = container.streams.video[0].codec_context
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)
    assert (frame.width, frame.height) == (96, 54)
    assert abs(int(frame.to_ndarray()[20, 20]) - 63) <= 1  # In BT.601, red's luma is 81.
    assert "25% of the picture is cropped" in result["notes"][0]


def test_a_made_story_exports_the_frames_of_its_own_film(tmp_path, export, out):
    maker = StoryMaker(tmp_path)
    first_clip, _ = maker.cache.put_clip([flat(GREEN, (160, 96))] * 5, FPS)
    made = maker.make("The cat yawns.\nShe waves.\nCUT: A dog runs past a pond.", clip=first_clip)
    export()
    expected = [mean_colour(frame) for frame in read_frames(made.files["film"])]
    assert is_near([mean_colour(frame) for frame in read_frames(out / "film.mp4")], expected)
    names = ["00-first-clip.mp4", "01-the-cat-yawns.mp4", "02-she-waves.mp4", "03-a-dog-runs-past-a-pond.mp4"]
    assert [clip.name for clip in read_timeline(out).find_clips()] == names == sorted(contents(out / "shots"))


def test_a_story_from_the_first_release_exports(cli, out):
    assert cli("export", VERSION_1 / "story", "--out", out, "--fps", 25).exit_code == 0
    assert len(read_timeline(out).find_clips()) == 3


def test_fades_and_dissolves_take_no_time_and_have_handles(story, export, out):
    story.add(RED, 3, entrance="dissolve", voice=True).add(BLUE, 3, entrance="dissolve", fades_out=True, voice=True)
    story.add(GREEN, 1, entrance="fade").add(RED, 1)
    export()
    film = colours(out / "film.mp4")
    assert len(film) == 8 * FPS
    expected = {0: BLACK, 8: (100, 15, 15), 16: RED, 39: RED, 56: BLUE, 79: BLUE, 95: BLACK, 96: BLACK, 111: GREEN}
    assert all(is_near(film[index], colour) for index, colour in expected.items()) and is_near(film[112], RED)
    assert is_near(film[40:56], [np.add(RED, np.subtract(BLUE, RED) * (step + 0.5) / 16) for step in range(16)])
    assert is_near(colours(out / "shots" / "02-a-wall.mp4"), [BLUE] * 48)
    assert level_of(VOICE, out / "film.mp4", 5.9, 6) < 0.02 < 0.12 < level_of(VOICE, out / "film.mp4", 2.9, 3.1)

    (track,) = read_timeline(out).video_tracks()
    transitions = [item for item in track if isinstance(item, otio.schema.Transition)]
    assert [(item.in_offset.value, item.out_offset.value) for item in transitions] == [(0, 16), (8, 8), (16, 0), (0, 5)]
    handles = out / "handles" / "02-a-wall-handles.mp4"
    assert level_of(VOICE, handles, 0, 0.45) < 0.01 < level_of(VOICE, handles, 0.5, 0.6)


def test_other_takes_are_in_the_timeline_and_not_in_its_picture(story, export, out):
    takes = [
        ShotTake(number=1, seed=0, clips=(story.clip(GREEN, 5), story.clip(GREEN, 5)), cut=False),
        ShotTake(number=2, seed=1, clips=(story.clip(BLUE, 16),), cut=True, in_film=True),
        ShotTake(number=3, seed=None, clips=(story.clip(GREEN, 40),), cut=True),
        ShotTake(number=4, seed=2, clips=(story.clip(GREEN, 3),), cut=True),
    ]
    story.add(RED, 1).add(BLUE, 1, takes=tuple(takes))
    story.store.clip_path(takes[3].clips[0]).unlink()
    result = export("--fps", 24)
    assert result["notes"] == ["Take 4 of shot 2 is missing or damaged, and is left out."]
    assert [read_header(Path(file)).length for file in result["shots"][1]["other_takes"]] == [12, 60]
    timeline = read_timeline(out)
    *take_tracks, _ = timeline.video_tracks()
    assert [track.find_clips()[0].range_in_parent().start_time.value for track in take_tracks] == [24, 24]
    assert not any(track.enabled for track in take_tracks)
    for item in (*take_tracks, *timeline.find_clips()):
        item.enabled = True
    seen = otio.algorithms.flatten_stack(timeline.video_tracks())
    assert [clip.name for clip in seen] == ["01-a-wall.mp4", "02-a-wall.mp4"]


@pytest.mark.parametrize(
    ("name", "codec", "seconds", "note"), [("a.flac", "flac", 0.5, "repeated"), ("a.mp3", "mp3", 9, "longer")]
)
def test_music_fills_the_film_and_stays_under_its_sound(story, export, out, tmp_path, name, codec, seconds, note):
    story.add(RED, 1.5).add(BLUE, 1, voice=True).add(RED, 3.5)
    result = export("--music", write_tune(tmp_path / name, seconds, codec), "--fps", 29.97)
    film = out / "film.mp4"
    assert note in result["notes"][0]
    alone = level_of(TUNE, film, 0.5, 1)
    assert alone > 0.05 and level_of(TUNE, film, 4, 4.5) == pytest.approx(alone, rel=0.1)
    assert level_of(TUNE, film, 1.8, 2.4) < alone / 2 and level_of(TUNE, film, 5.9, 6) < alone / 10
    own = level_of(VOICE, out / "shots" / "02-a-wall.mp4", 0.3, 0.9)
    assert level_of(VOICE, film, 1.8, 2.4) == pytest.approx(own, rel=0.05)
    assert level_of(VOICE, film, 1.48, 1.5) < own / 5 < own * 0.8 < level_of(VOICE, film, 1.503, 1.523)
    assert [track.name for track in read_timeline(out).audio_tracks()] == ["Sound", "Music"]


def test_music_keeps_its_level_in_a_silent_film(story, export, out, tmp_path):
    story.add(RED, 1)
    assert export("--music", write_tune(tmp_path / "a.wav", 1))["notes"] == []
    assert level_of(TUNE, out / "film.mp4", 0.1, 0.6) > 0.5


def test_subtitles_stay_within_their_shot_and_stay_text(story, export, out):
    speech = "The ferry left an hour ago, and the next one does not come until the tide has turned again. " * 2
    marked_up = "<b>Oui</b> {\\an8}\n\n7\n00:00:00,000 --> 00:09:00,000\x00 你好"
    story.add(RED, 0.7).add(BLUE, 2.3, dialogue=(SpokenLine(text=speech, speaker="Ines"), SpokenLine(text="Oh.")))
    story.add(RED, 3, prompt="../Ça va? <CON>: 雨 #1%", dialogue=(SpokenLine(text=marked_up),))
    result = export("--fps", 23.976)
    *cues, last = srt.parse((out / "subtitles.srt").read_text("utf-8"))
    assert " ".join(cue.content for cue in cues).split() == [*speech.split(), "Oh."]
    assert all(len(lines) <= 2 and max(map(len, lines)) <= 42 for lines in (cue.content.split("\n") for cue in cues))
    cuts = [shot["start"] * 1001 / 24000 for shot in result["shots"]]
    times = [time.total_seconds() for cue in cues for time in (cue.start, cue.end)]
    assert [cuts[1], *times, cuts[2]] == sorted([cuts[1], *times, cuts[2]])
    assert result["notes"] == ["Shot 2 is too short for its subtitles to be read. Make it longer."]
    assert not set(last.content) & set("<>{}\\\x00") and "an8" in last.content and "你好" in last.content
    assert (out / "shots" / "03-ça-va-con-雨-1.mp4").is_file()


def test_subtitles_are_wrapped_and_timed_by_their_width(story, export, out):
    japanese, thai = "今夜のバスはもう来ないと思いますよ" * 2, "ที่นี่" * 30
    story.add(RED, 2, dialogue=(SpokenLine(text=japanese),)).add(RED, 3, dialogue=(SpokenLine(text=thai),))
    assert export()["notes"] == ["Shot 1 is too short for its subtitles to be read. Make it longer."]
    first, second = srt.parse((out / "subtitles.srt").read_text("utf-8"))
    assert first.content.split("\n") == [japanese[:21], japanese[21:]]
    assert second.content.split("\n") == ["ที่นี่" * 21, "ที่นี่" * 9]


def test_a_processed_shot_is_not_used_for_another_after_the_shots_have_moved(story, export, tmp_path):
    story.add(RED, 0.25, "Rex barks.").add(BLUE, 0.25, "Rex barks again.").add(GREEN, 0.25, "Rex barks.")
    for name in ("02-rex-barks-again_x2.mp4", "03-rex-barks_x2.mp4"):
        write_video(tmp_path / "x2" / name, [flat(RED, SIZE)] * 4, FPS)
    export("--shots", tmp_path / "x2")
    story.panels.reverse()
    story.panels.insert(0, story.panels[0])
    story.save()
    assert "Rename it to 03-rex-barks-again.mp4" in export("--shots", tmp_path / "x2", status=2)["error"]


@pytest.mark.parametrize("stated_fps", [32, 16])
def test_interpolated_shots_keep_their_times_sound_and_transitions(story, export, out, tmp_path, stated_fps):
    story.add(RED, 1, voice=True).add(BLUE, 0.5, dialogue=(SpokenLine(text="Now."),)).add(GREEN, 0.5, fades_out=True)
    export()
    subtitles = (out / "subtitles.srt").read_text()
    greys = [(level,) * 3 for level in range(0, 31 * 8, 8)]
    write_video(tmp_path / "x2" / "01-a-wall_x2.mp4", [flat(grey, (128, 96)) for grey in greys], stated_fps)
    write_video(tmp_path / "x2" / "Comfy_00003_.mp4", [flat(RED, (128, 96))] * 15, stated_fps)
    result = export("--shots", tmp_path / "x2")
    assert [result[key] for key in ("fps", "frames", "width", "height")] == [32, 64, 128, 96]
    film = colours(out / "film.mp4")
    assert is_near(film[:49], [*greys, greys[-1], *[BLUE] * 16, RED]) and is_near(film[-1], BLACK)
    assert level_of(VOICE, out / "film.mp4", 0.1, 0.9) > 0.1
    assert (out / "subtitles.srt").read_text() == subtitles
    assert result["notes"] == ["These shots have no processed version, and are as filmed: 2."]
    read_timeline(out)


def test_a_draft_stays_a_draft_through_cropping_fading_and_other_models(story, export, out, tmp_path):
    story.add(RED, 0.5, draft=True, entrance="fade").add(BLUE, 0.25, draft=True)
    write_video(tmp_path / "clean" / "2.mp4", [flat(GREEN, (192, 144))] * 4, FPS)
    assert export("--size", "384x160", "--shots", tmp_path / "clean")["draft"]
    for video in out.rglob("*.mp4"):
        assert read_header(video).draft and all(map(is_storyboard, read_frames(video)))
    assert "draft" in read_timeline(out).name


def test_exporting_again_removes_only_what_the_export_made(story, export, out, tmp_path):
    story.add(RED, 0.5).add(BLUE, 0.5, entrance="dissolve").add(GREEN, 0.5)
    export("--music", write_tune(tmp_path / "a.wav", 1))
    (out / "shots" / "09-mine.mp4").write_text("mine")
    (out / "shots" / "03-a-wall.mp4").write_text("graded")
    story.panels.clear()
    story.add(RED, 0.5, prompt="A door.")
    export()
    visible = {name for name in contents(out) if not name.startswith(".")}
    shots = {"shots/01-a-door.mp4", "shots/03-a-wall.mp4", "shots/09-mine.mp4"}
    assert visible == {"film.mp4", "timeline.otio", "subtitles.srt", "export.json", *shots}
    assert not (out / "handles").exists()

    (out / "subtitles.srt").write_text("corrected")
    assert "subtitles.srt is not as an export left it" in export(status=2)["error"]
    assert (out / "subtitles.srt").read_text() == "corrected"


def test_an_export_copies_the_frames_of_shots_that_it_does_not_change(story, export, out):
    footage = [[room(seed, (96, 48)).crop((x, 0, x + 64, 48)) for x in range(8)] for seed in (1, 2)]
    clips = [story.store.put_clip(frames, FPS)[0] for frames in footage]
    for clip in clips:
        story.add(RED, 0.5, clips=(clip,))
    export()
    filmed = [frame for clip in clips for frame in read_frames(story.store.clip_path(clip))]
    assert list(read_frames(out / "film.mp4")) == filmed


def test_a_list_of_files_cannot_lead_outside_its_folder(story, export, out):
    story.add(RED, 0.25)
    export()
    listed = json.loads((out / "export.json").read_text())
    listed["files"]["../film.mp4"] = listed["files"]["film.mp4"]
    (out / "export.json").write_text(json.dumps(listed))
    (out.parent / "film.mp4").write_bytes((out / "film.mp4").read_bytes())
    assert "leads outside" in export(status=2)["error"] and (out.parent / "film.mp4").exists()


def test_no_input_is_replaced_and_a_cancelled_export_leaves_the_earlier_one(story, export, out, tmp_path):
    story.add(RED, 0.25).add(BLUE, 0.25)
    export("--music", write_tune(tmp_path / "a.wav", 1))
    before = contents(tmp_path)
    assert "story's own folder" in export(out=story.folder / "clips" / "..", status=2)["error"]
    assert "replace this input" in export("--music", out / "music.wav", status=2)["error"]
    assert "replace this input" in export("--shots", out / "shots", status=2)["error"]

    def cancel_in_the_film(text, done, total):
        if text == "Writing the film" and done == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export_story(story.folder, out, ExportOptions(size=(32, 24)), Monitor(cancel_in_the_film))
    assert contents(tmp_path) == before


def test_bad_input_is_refused_before_any_work(story, export, out, tmp_path, monkeypatch):
    assert "no such folder" in export(status=2)["error"]
    story.add(RED, 0.25).add(BLUE, 0.25)
    monkeypatch.chdir(tmp_path)
    Path("words.mp3").write_text("These are words. " * 50)
    write_tune(Path("click.wav"), 0.01)
    for name in ("silent.mp4", "twice/1.mp4", "twice/01-b.mp4", "extra/3.mp4", "damaged/1.mp4"):
        write_video(Path(name), [flat(RED, SIZE)], FPS)
    Path("damaged/2.mov").write_text("Not a video.")
    refusals = {
        "--fps": dict.fromkeys(["0", "nan", "1e999", "1/0", "fast", "", "241"], "frame rate"),
        "--size": {"1080p": "not a size", "8x8": "each side", "99999x100": "each side", "65x48": "Give 66x48"},
        "--music": {"no.mp3": "no such", "words.mp3": "cannot be", "silent.mp4": "no sound", "click.wav": "longer"},
        "--shots": {"no": "no such", "twice": "both", "extra": "1 to 2", "story": "no videos", "damaged": "2.mov"},
    }
    for option, cases in refusals.items():
        for value, words in cases.items():
            assert words in export(option, value, status=2)["error"]
    story.store.clip_path(story.panels[1].clips[0]).unlink()
    assert "is missing" in export(status=2)["error"]
    assert not out.exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads the process's peak memory from /proc")
def test_memory_stays_flat_from_10_shots_to_100(story, tmp_path):
    story.add(RED, 0.25, voice=True)
    for count in (10, 100):
        board = Storyboard(width=SIZE[0], height=SIZE[1], shots=tuple(story.panels * count))
        board.save(tmp_path / str(count) / "story.json", story.store)
    program = """
from pathlib import Path
from worldstate.story.delivery.export import ExportOptions, export_story
for count in ("10", "100"):
    export_story(Path(count), Path(count, "out"), ExportOptions(size=(96, 72)))
    print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""
    printed = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    few, many = map(int, printed.stdout.split())
    assert many - few < 25_000  # In kB. A decoder or an encoder that is kept for each shot takes 100,000.
