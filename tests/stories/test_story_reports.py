"""The contact sheet and the HTML report show everything that a story's panels hold."""

import numpy as np
import pytest

from support.pictures import BLUE, GREEN, RED, flat
from support.stories import StoryMaker
from worldstate.media.store import Store
from worldstate.state.transition import FrameContents
from worldstate.story.board import Panel, ShotTake, Storyboard
from worldstate.story.reports.captions import shot_details
from worldstate.story.reports.contact_sheet import contact_sheets
from worldstate.story.reports.page import write_story_report
from worldstate.story.script.shots import SpokenLine

MARKUP = '"><img src=x onerror=alert(1)>'
FACTS = {
    "seconds": 2.5,
    "flashback": True,
    "time_of_day": "dusk",
    "camera": "slow push in",
    "sound": "rain on tin",
    "dialogue": (SpokenLine(text="Not yet.", speaker="Ida", manner="softly", off_screen=True),),
    "first_contents": FrameContents(
        setting="shed, dusk", in_view=("Ida", "the tin"), hidden=("the pear inside the tin",)
    ),
    "end_contents": FrameContents(in_view=("Ida", "the tin", "the pear")),
}


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def panel(store, colours=(RED, BLUE), **fields):
    keyframes = tuple(store.put(flat(colour)) for colour in colours)
    return Panel(written="w", prompt="Ida waits.", cut=False, seed=0, keyframes=keyframes, records=(), **fields)


def sheets(store, *panels, size=(96, 64)):
    return list(contact_sheets(Storyboard(width=size[0], height=size[1], shots=panels), store))


def area(sheet, colour):
    return int((np.asarray(sheet) == colour).all(axis=2).sum())


def test_the_end_of_a_shot_is_described_only_where_it_differs(store):
    assert [detail[:2] for detail in shot_details(panel(store, **FACTS))] == [
        ("Camera", "slow push in"),
        ("Dialogue", "Ida (softly, off screen): Not yet."),
        ("Sound", "rain on tin"),
        ("In view", "Ida; the tin"),
        ("In view at end", "Ida; the tin; the pear"),
        ("Hidden", "the pear inside the tin"),
        ("Hidden at end", "nothing"),
    ]
    still = panel(store, first_contents=FACTS["first_contents"], end_contents=FACTS["first_contents"])
    assert [detail.label for detail in shot_details(still)] == ["In view", "Hidden"]


def test_every_fact_is_drawn_on_the_sheet(store):
    pictures = [sheets(store, panel(store, **{name: value}))[0].tobytes() for name, value in FACTS.items()]
    pictures.append(sheets(store, panel(store))[0].tobytes())
    assert len(set(pictures)) == len(FACTS) + 1


@pytest.mark.parametrize("size", [(96, 64), (64, 96)])
def test_the_first_and_end_frames_keep_their_size_however_many_there_are(store, size):
    one, two, many = (
        sheets(store, panel(store, colours), size=size)[0]
        for colours in ([RED], [RED, BLUE], [RED, *[GREEN] * 20, BLUE])
    )
    assert area(one, RED) == area(two, RED) == area(many, RED) == area(many, BLUE) > 25_000
    assert area(many, GREEN) > 0


def test_pages_are_of_one_size_and_long_words_are_cut_short(store):
    wordy = panel(store, dialogue=FACTS["dialogue"] * 200)
    first, second = sheets(store, *[panel(store)] * 12, wordy)
    assert first.size == second.size and first.height < 1500


def test_the_report_shows_takes_side_by_side_and_text_as_text(tmp_path, browser):
    maker = StoryMaker(tmp_path)
    board = maker.make("A cat sleeps on a fence.\nCUT: A dog runs past a pond.").board
    first, second = board.shots
    made = ShotTake(
        number=1, seed=0, clips=first.clips, cut=True, records=first.records, status="fail", flags=(MARKUP,)
    )
    own = ShotTake(number=2, seed=None, clips=second.clips, cut=True, in_film=True)
    lost = made.but(number=3, records=(f"shot-{'0' * 32}.json",))
    facts = FACTS | {"camera": MARKUP, "place": MARKUP, "first_references": {MARKUP: first.keyframes[0]}}
    first = first.but(**facts, records=(), first_records=first.records, takes=(made, own, lost))
    report = maker.folder / "report.html"
    page = browser.new_page()

    for is_filmed in (True, False):
        shots = (first, second if is_filmed else second.but(clips=()))
        write_story_report(report, board.but(shots=shots), draft=False)
        page.goto(report.as_uri())
        assert page.locator("video[src='film.mp4']").count() == is_filmed
        takes = page.locator("#shot-1 .take").all()
        assert len({take.bounding_box()["y"] for take in takes}) == 1
        assert "--choose 1=1" in takes[0].inner_text() and "1: take = 1" in takes[0].inner_text()
        assert ["in the film" in take.inner_text() for take in takes] == [False, True, False]
        assert "not in this folder" in takes[2].inner_text()
        assert takes[1].locator("video").evaluate("video => video.play().then(() => video.videoWidth)") == 160

    text = page.inner_text("#shot-1")
    for words in (
        "2.5 s",
        "flashback",
        "shed, dusk",
        "Not yet.",
        "inside the tin",
        f"The place: {MARKUP}",
        "frame's checks",
    ):
        assert words in text
    assert page.locator("img[src=x]").count() == 0
