"""A story's takes: filming several, choosing one, using a clip of one's own, and accepting what was filmed."""

import shutil

import numpy as np
import pytest

from support.pictures import BLUE, RED, flat, room, with_spot
from support.reasoner import names
from support.scripted import ScriptedVLM
from support.stories import StoryMaker
from worldstate.backends.draft import DraftRenderer
from worldstate.backends.protocols import Monitor
from worldstate.errors import InputError
from worldstate.media.images import image_hash
from worldstate.media.sound import has_sound, sound_from_samples
from worldstate.media.video import read_header, sample_frames, write_video
from worldstate.story.folder import filmed_board

CAT = "A cat sits.\nThe cat yawns."
TINY = {"width": 96, "height": 64, "length": 5}


class TinyMaker(StoryMaker):
    """Makes small films, in which each seed gives another last frame."""

    def __init__(self, folder):
        super().__init__(folder)
        self.renderer.end = lambda request: with_spot(request.last or request.first, RED, 3 + request.seed % 7)

    def make(self, script, directions="", shape=TINY, **options):
        return super().make(script, directions, shape=shape, max_steps=1, **options)


@pytest.fixture
def maker(tmp_path):
    return TinyMaker(tmp_path)


def takes_of(panel):
    return [(take.number, take.seed, take.in_film) for take in panel.takes]


def has_note(result, words):
    return any(words in note for note in result.board.notes)


def assert_board_describes_film(result, folder):
    frames = 0
    for panel in result.board.shots:
        frames += panel.cut + sum(read_header(folder / f"clips/{clip}.mp4").length - 1 for clip in panel.clips)
    assert frames == result.frames == read_header(result.files["film"]).length
    assert filmed_board(folder) == result.board


def test_takes_share_their_keyframes_and_the_best_is_in_the_film(maker):
    # Both attempts of the first take jump to another view.
    maker.renderer.end = lambda request: request.last if request.seed >= 10 else room(77, request.first.size)
    result = maker.make("A cat sits.", "1: takes = 3")
    (panel,) = result.board.shots
    assert takes_of(panel) == [(1, 0, False), (2, 10, True), (3, 20, False)]
    assert [take.status for take in panel.takes] == ["fail", "unscored", "unscored"]
    assert len({image_hash(request.last) for request in maker.renderer.requests}) == 1
    assert panel.clips == panel.takes[1].clips and "Take 2 (seed 10, unscored, in the film)" in result.describe()


def test_takes_keep_their_numbers_through_redos_and_edits_and_come_back_with_their_shot(maker):
    maker.make("A cat sits.\nCUT: A dog runs.", "2: takes = 2")
    result = maker.make("A dog runs fast.\nCUT: A cat sits.", "1: seed = 5")
    assert takes_of(result.board.shots[0]) == [(1, 0, False), (2, 10, False), (3, 5, True)]
    maker.make("A cat sits.", render=False)
    result = maker.make("A cat sits.\nCUT: A dog runs fast.", "2: take = 2")
    assert takes_of(result.board.shots[1]) == [(1, 0, False), (2, 10, True), (3, 5, False)]
    assert has_note(result, "nothing was filmed for its new prompt")


def test_choosing_the_take_in_the_film_changes_nothing_and_another_refilms_what_follows(maker):
    script = "INT. BARN - DAY\n\nA cat sits.\n\nThe cat yawns.\n\nINT. BARN - DAY\n\nA dog runs."
    first = maker.make(script, "1: takes = 2")
    same = maker.make(script, "1: takes = 2\n1: take = 1")
    assert maker.editor.requests == maker.renderer.requests == [] and same.board.notes == ()
    assert list(same.board.clips()) == list(first.board.clips())
    assert not (maker.folder / "film-earlier.mp4").exists()

    other = maker.make(script, "1: take = 2")
    (request,) = maker.renderer.requests
    assert image_hash(request.first) == other.board.shots[0].takes[1].last_frame
    assert (maker.folder / "film-earlier.mp4").is_file()
    with pytest.raises(InputError, match="Shot 1: It has no take 7, only 1 and 2"):
        maker.make(CAT, "1: take = 7")


@pytest.mark.parametrize(("timing", "frames"), [("", 5 + 5), ("all: length = 0.25s", 4 + 4)])
def test_a_chosen_take_that_nothing_leads_into_plays_as_a_cut(maker, timing, frames):
    maker.make(CAT, timing)
    assert not maker.make(CAT, f"{timing}\n2: take = 1").board.shots[1].cut
    result = maker.make(CAT, f"{timing}\n2: take = 1\nall: seed = 3")
    assert len(maker.renderer.requests) == 1 and result.board.shots[1].cut and result.frames == frames
    assert has_note(result, "so it plays as a cut") and has_note(result, "nothing was filmed for its new seed")
    assert_board_describes_film(result, maker.folder)


def test_a_chosen_take_is_fitted_to_a_new_size_frame_rate_and_length(maker):
    maker.make(CAT, "1: length = 1s")
    maker.renderer.canvas = maker.renderer.canvas.but(fps=24)
    result = maker.make(CAT, "1: take = 1\n1: length = 0.5s", shape={**TINY, "width": 128})
    (clip,) = result.board.shots[0].clips
    assert read_header(maker.folder / f"clips/{clip}.mp4")[:3] == ((128, 64), 24, 12)
    assert_board_describes_film(result, maker.folder)


def test_your_own_clip_is_conformed_trimmed_kept_and_carried_on_from(maker, tmp_path):
    mine = tmp_path / "my  clip.mp4"
    frames = [flat(BLUE, (200, 100))] * 20 + [flat(RED, (200, 100))] * 12
    write_video(mine, frames, 32, sound=sound_from_samples(np.ones((1, 8000)) / 2, 8000))
    result = maker.make(CAT, f"1: clip = {mine}\n1: length = 0.5s")
    (request,) = maker.renderer.requests
    assert np.abs(np.asarray(request.first, float) - BLUE).max() < 10
    assert result.frames == 8 + 4 and has_sound(result.files["film"])
    assert_board_describes_film(result, maker.folder)

    mine.unlink()
    shutil.rmtree(maker.cache.root)
    result = maker.make(CAT, "1: take = 1\n1: length = 2s")
    assert takes_of(result.board.shots[0]) == [(1, None, True)] and result.frames == 17 + 4
    assert has_note(result, "Shot 1 should last 2 s, but take 1 has only 1.06 s")


def test_an_accepted_take_sets_the_state_that_later_shots_go_on_from(maker):
    script = "Mara holds a key by a box.\nShe hides the key in the box.\nShe waves."
    maker.reasoner.script = {
        "Mara holds": names("Mara", "key, box"),
        "She hides": names("Mara", "key, box", places="The key ends up inside the box."),
    }
    planned = maker.make(script)
    assert planned.state.placement("key").object == "box"
    with pytest.raises(InputError, match="accepting a take needs a VLM"):
        maker.make(script, "2: accept")

    dropped = {"op": "move", "entity": "key", "relation": "on", "host": "box", "visible": True}
    reading = {"events": [{"frame": 2, "seen": True, "change": dropped}], "sightings": []}
    maker.vlm = ScriptedVLM(reading, belief=lambda pictures, question: 0.9)
    result = maker.make(script, "2: accept\n2: seed = 9")
    assert result.board.shots[1].clips == planned.board.shots[1].clips
    assert result.state.placement("key").predicate == "on" and result.state.entity("key").visible
    assert has_note(result, "Now the key on the box (visible); planned was the key inside the box")


def test_a_draft_cannot_be_accepted_or_redone_and_gives_way_to_a_real_take(maker):
    real_renderer = maker.renderer
    maker.renderer = DraftRenderer()
    maker.renderer.requests = []
    maker.make("A cat sits.")
    with pytest.raises(InputError, match="Take 1 is a draft"):
        maker.make("A cat sits.", "1: accept")
    assert has_note(maker.make("A cat sits.", "1: approve\n1: seed = 4"), "Shot 1 has not changed: it is approved")
    maker.renderer = real_renderer
    result = maker.make("A cat sits.", "1: take = 1")
    assert not result.draft and has_note(result, "Take 1 of shot 1 is a draft")


def test_redoing_an_approved_shot_gives_a_new_clip_between_the_same_keyframes(maker):
    (before,) = maker.make("A cat sits.").board.shots
    result = maker.make("A cat sits.", "1: approve\n1: seed = 4")
    (after,) = result.board.shots
    assert after.keyframes == before.keyframes and after.clips != before.clips
    assert has_note(result, "filmed again between the same keyframes")


def test_after_a_shot_with_no_end_frame_the_next_is_painted_once_on_the_real_frame(maker):
    result = maker.make(CAT, "1: end = none\n2: takes = 2")
    open_ended, following = result.board.shots
    real_frame = open_ended.takes[0].last_frame
    assert len(open_ended.keyframes) == 1 and maker.renderer.requests[0].last is None
    assert [image_hash(request.frame) for request in maker.editor.requests].count(real_frame) == 1
    assert following.keyframes[0] == real_frame
    assert {image_hash(request.last) for request in maker.renderer.requests[1:]} == {following.keyframes[1]}
    again = maker.make(CAT, "1: end = none\nall: approve\nall: seed = 2")
    assert [panel.keyframes[-1] for panel in again.board.shots] == [open_ended.keyframes[0], following.keyframes[1]]


def test_a_storyboard_or_a_stopped_redo_leaves_the_film_whole(maker):
    film = maker.make(CAT)
    kept = {name: film.files[name].read_bytes() for name in ("film", "state")}
    assert maker.make(CAT, "all: approve", render=False).board.notes == ()
    planned = maker.make(CAT, "2: seed = 4", render=False)
    assert has_note(planned, "film.mp4 is older than this storyboard: they differ in shot 2")
    with pytest.raises(ZeroDivisionError):
        maker.make(CAT, "all: seed = 3", monitor=Monitor(check_cancel=lambda: 1 / (2 - len(maker.renderer.requests))))
    assert kept == {name: film.files[name].read_bytes() for name in kept}
    assert filmed_board(maker.folder) == film.board
    assert takes_of(maker.make(CAT).board.shots[0]) == [(1, 0, True), (2, 3, False)]


def test_a_truncated_clip_is_restored_or_filmed_again_or_named(maker):
    film = maker.make(CAT)
    clip = maker.folder / f"clips/{film.board.shots[1].clips[0]}.mp4"

    def truncate(lose_cache):
        clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
        if lose_cache:
            shutil.rmtree(maker.cache.root)

    for lose_cache, renders in ((False, 0), (True, 1)):
        truncate(lose_cache)
        assert maker.make(CAT).frames == film.frames and len(maker.renderer.requests) == renders
    truncate(lose_cache=True)
    with pytest.raises(InputError, match=f"{clip.name} is damaged.*'2: take = best'"):
        maker.make(CAT, "2: take = 1")
    assert len(sample_frames(film.files["film"], 99)) == film.frames
