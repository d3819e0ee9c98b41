"""The raters' pages in Chromium, opened from files. The ratings are made up, and no person gave them."""

import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from support.study import COLOURS, DIMENSIONS, write_run, write_runs

OURS, PLAIN, MEMORY = COLOURS

MADE_UP_VERDICTS = {
    # Whether the state was exposed, and whether each of two state questions passed.
    OURS: {"a": (True, True, True), "b": (True, True, False)},
    PLAIN: {"a": (False, True, True), "b": (True, False, True)},
    MEMORY: {"a": (True, False, False), "b": (True, True, True)},
}
MADE_UP_VOTES = {
    # The three raters' votes on aesthetic quality, reveal and consistency. O is ours, T a tie and B the baseline.
    ("a", PLAIN): ("OTT", "OOO", "OOO"),
    ("b", PLAIN): ("OTB", "OOT", "OOB"),
    ("a", MEMORY): ("TTT", "OTT", "OOO"),
    ("b", MEMORY): ("OOB", "OOB", "BBO"),
}

# A word above is a cell, and its largest count is that of its most chosen option. OTB has no one such option.
#
#              O  T  B   Score        Ours   Base  Tie   W/o ties  Maj. ours  Maj. agree
# aesthetic    4  6  2   (4+3)/12     4/12   2/12  6/12  4/6       1/4        (2+1+3+2)/3 / 4
# reveal       8  3  1   (8+1.5)/12   8/12   1/12  3/12  8/9       3/4        (3+2+2+2)/3 / 4
# consistency  9  0  3   9/12         9/12   3/12  0     9/12      3/4        (3+2+3+2)/3 / 4
# all         21  9  6   (21+4.5)/36  21/36  6/36  9/36  21/27     7/12       27/3 / 12
# plain       12  4  2   (12+2)/18    12/18  2/18  4/18
# memory       9  5  4   (9+2.5)/18   9/18   4/18  5/18
TABLE_6 = """
Dimension | Judgments | Score | Ours win | Baseline win | Tie | Win w/o ties | Maj. ours | Maj. agree
Aesthetic quality | 12 | 58.3 | 33.3 | 16.7 | 50.0 | 66.7 | 25.0 | 66.7
State reveal success | 12 | 79.2 | 66.7 | 8.3 | 25.0 | 88.9 | 75.0 | 75.0
State consistency | 12 | 75.0 | 75.0 | 25.0 | 0.0 | 75.0 | 75.0 | 83.3
All | 36 | 70.8 | 58.3 | 16.7 | 25.0 | 77.8 | 58.3 | 75.0
"""
TABLE_7 = """
Baseline | N | Score | Ours win | Base win | Tie
SECRET-plain | 18 | 77.8 | 66.7 | 11.1 | 22.2
SECRET-memory | 18 | 63.9 | 50.0 | 22.2 | 27.8
"""

# A cell has three pairs of votes. Chance is how often two of all the votes are the same.
#
#              Same pairs    Chance                           Alpha = (same - chance) / (1 - chance)
# aesthetic    (1+0+3+1)/12  (4*3 + 6*5 + 2*1) / (12*11)      11/88
# reveal       (3+1+1+1)/12  (8*7 + 3*2) / (12*11)            4/70
# consistency  (3+1+3+1)/12  (9*8 + 3*2) / (12*11)            10/54
# all          19/36         (21*20 + 9*8 + 6*5) / (36*35)    143/738
AMONG_RATERS = """
Dimension | Cells | Judgments | Agreement | Krippendorff's alpha
Aesthetic quality | 4 | 12 | 41.7 | 0.12
State reveal success | 4 | 12 | 50.0 | 0.06
State consistency | 4 | 12 | 66.7 | 0.19
All | 12 | 36 | 52.8 | 0.19
"""

# In the order of the votes above, the judge prefers O, T, T, T on the reveal, and O, T, O, B on consistency.
#
#              Same          Chance                       Kappa    W/o ties  With the majority
# reveal       (3+1+2+0)/12  (3*8 + 9*3) / 144            21/93    3/3       2/4
# consistency  (3+0+3+2)/12  (6*9 + 3*3) / 144            33/81    8/9       3/4
# all          14/24         (9*17 + 12*3 + 3*4) / 576    135/375  11/12     5/8
WITH_JUDGE = """
Dimension | Judgments | Agreement | Cohen's kappa | N w/o ties | Agreement w/o ties | Majorities | Agreement with maj.
Aesthetic quality | 0 | n/a | n/a | 0 | n/a | 0 | n/a
State reveal success | 12 | 50.0 | 0.23 | 3 | 100.0 | 4 | 50.0
State consistency | 12 | 66.7 | 0.41 | 9 | 88.9 | 4 | 75.0
All | 24 | 58.3 | 0.36 | 12 | 91.7 | 8 | 62.5
"""


@pytest.fixture
def page(browser):
    """A page that must raise no error, and ask for nothing but files."""
    context = browser.new_context(viewport={"width": 640, "height": 720})
    page = context.new_page()
    errors, urls = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    context.close()
    assert not errors
    assert [url for url in urls if not url.startswith(("file:", "data:", "blob:"))] == []


def wait_until_all_play(page):
    """Waits until every video has played some of its length, and is playing on."""
    for video in page.locator("video").all():
        expect(video).to_have_js_property("played.length", 1)
        expect(video).to_have_js_property("paused", False)


def methods_on_screen(page):
    """Tells the methods on the left and the right by their colours, so that the key's sides are put to the test."""
    picture = Image.open(io.BytesIO(page.locator("#pair").screenshot())).convert("RGB")
    methods = []
    for share in (0.25, 0.75):
        pixel = picture.getpixel((share * picture.width, picture.height / 2))
        (method,) = [name for name, colour in COLOURS.items() if np.abs(np.subtract(pixel, colour)).max() < 40]
        methods.append(method)
    return methods


def save(page, button, path):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path)
    return download.value.suggested_filename


def printed_rows(markdown):
    rows = [line.strip("| ") for line in markdown.splitlines() if line.startswith("|") and "---" not in line]
    return [" ".join(row.split()) for row in rows]


def test_a_study_is_completed_and_scored_as_worked_out_above(cli, page, tmp_path):
    runs = write_runs(tmp_path, "ab", MADE_UP_VERDICTS)
    study = tmp_path / "study"
    made = cli("bench", "study", "make", *runs, "--out", study, "--raters", 3, "--repeat-cases", "--json").json

    for seat, (rater, folder) in enumerate(made["pages"].items()):
        sent = shutil.move(folder, tmp_path / f"sent alone #{seat}")
        page.goto((sent / "index.html").as_uri())
        page.get_by_role("button", name="Start").click()
        for number in range(1, 5):
            expect(page.locator("h1")).to_have_text(f"Comparison {number} of 4")
            wait_until_all_play(page)
            case = page.inner_text("#prompt").split()[1]
            expect(page.locator("#earlier")).to_contain_text(f"A pear goes into box {case}.")
            left, right = methods_on_screen(page)
            baseline = right if left == OURS else left
            keys = {"O": "1", "T": "2", "B": "3"} if left == OURS else {"O": "3", "T": "2", "B": "1"}
            page.keyboard.type("".join(keys[votes[seat]] for votes in MADE_UP_VOTES[case, baseline]) + "n")
            if (seat, number) == (0, 2):
                save(page, "Save file", study / "ratings" / "part of the way.json")
        assert save(page, "Save my answers", study / "ratings" / f"ratings ({seat}).json") == f"ratings-{rater}.json"

    result = cli("bench", "study", "score", study)
    tables = TABLE_6 + TABLE_7 + AMONG_RATERS + WITH_JUDGE
    assert printed_rows(result.stdout) == [line for line in tables.splitlines() if line]
    assert "part of the way.json" in result.stderr and "3 of 3 raters are counted" in result.stdout
    alphas = cli("bench", "study", "score", study, "--json").json["rater_agreement"].values()
    assert [entry["alpha"] for entry in alphas] == pytest.approx([11 / 88, 4 / 70, 10 / 54, 143 / 738], abs=1e-6)


def test_a_small_laptop_shows_every_question_without_scrolling(cli, page, tmp_path):
    prompt = "The lid is slowly lifted off the box. " * 10
    runs = [write_run(tmp_path / method, method, "a", prompt=prompt) for method in (OURS, PLAIN)]
    cli("bench", "study", "make", *runs, "--out", tmp_path / "study", "--raters", 1)
    page.set_viewport_size({"width": 1366, "height": 650})
    page.goto((tmp_path / "study" / "send" / "rater-01" / "index.html").as_uri())
    page.get_by_role("button", name="Start").click()
    wait_until_all_play(page)
    questions = page.locator("#questions").bounding_box()
    assert questions["y"] + questions["height"] <= page.locator("#steps").bounding_box()["y"] < 650


def test_a_rater_can_stop_go_back_and_move_to_another_browser(cli, page, tmp_path):
    markup = "</script><img src=x onerror=alert(1)> {{ 1 }} 箱"
    runs = [write_run(tmp_path / method, method, "ab", prompt=markup) for method in (OURS, PLAIN)]
    cli("bench", "study", "make", *runs, "--out", tmp_path / "study", "--raters", 2)
    first, second = (tmp_path / "study" / "send" / rater for rater in ("rater-01", "rater-02"))
    title, next_button = page.locator("h1"), page.get_by_role("button", name="Next")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((first / "index.html").as_uri())
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#prompt")).to_have_text(markup)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    for name in DIMENSIONS:
        expect(next_button).to_be_disabled()
        page.locator(f"fieldset[name={name}]").get_by_label("Left").check()
    page.keyboard.type("n2")
    page.reload()
    expect(title).to_have_text("Comparison 2 of 2")
    expect(page.get_by_label("Tie").first).to_be_checked()
    page.get_by_role("button", name="Back").click()
    page.get_by_label("Right", exact=True).last.check()
    saved = tmp_path / "saved.json"
    save(page, "Save file", saved)
    assert json.loads(saved.read_text())["answers"] == [
        {"comparison": 1, "aesthetic": "left", "reveal": "left", "consistency": "right"},
        {"comparison": 2, "aesthetic": "tie", "reveal": None, "consistency": None},
    ]

    # A browser that keeps nothing says so, and goes on from the saved file.
    page.evaluate("localStorage.clear()")
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('blocked'); }")
    page.reload()
    expect(page.locator("#no-storage")).to_be_visible()
    page.set_input_files("#open", saved)
    expect(title).to_have_text("Comparison 2 of 2")
    expect(page.locator("#count")).to_have_text("1 of 2 finished")

    # Another rater's page refuses that file, and takes no answer about a video that it cannot show.
    (second / "media" / "01.mp4").unlink()
    page.goto((second / "index.html").as_uri())
    page.set_input_files("#open", saved)
    expect(page.locator("#message")).to_contain_text("saved by another page")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#unplayable")).to_be_visible()
    page.keyboard.type("111n")
    expect(title).to_have_text("Comparison 2 of 2")
    expect(page.locator("#count")).to_have_text("0 of 2 finished")
