"""Tests which replies of a chat model count as answers, as a VLM and as a reasoner."""

import pytest

from support.chat_server import chat_response, chat_server, completion_response
from support.pictures import RED, flat
from worldstate.backends.prompts import Prompt
from worldstate.backends.protocols import SILENT, p_yes
from worldstate.backends.remote.chat import ChatModel, Completion
from worldstate.backends.remote.profiles import load_profile
from worldstate.backends.remote.server import RemoteVLM
from worldstate.errors import ModelError
from worldstate.state.values import Value

PROMPT = Prompt("Answer.")
YES_NO = ("yes", "no")
STATES = ("The gate is opened.", "The gate is moved.", "The gate is not touched.")


class Count(Value):
    count: int


class Says(ChatModel):
    """Gives these replies in turn, and then the last for ever."""

    name = identity = "model"
    small = False

    def __init__(self, *texts, **details):
        self.completions = [Completion(text, **details) for text in texts]

    def complete(self, *_):
        return self.completions.pop(0) if len(self.completions) > 1 else self.completions[0]

    converse = complete

    def as_vlm(self, options=YES_NO, question="Is it?"):
        return self.view([], SILENT).choose([question], options)

    def as_chooser(self, options=YES_NO, question="Is it?"):
        return self.as_reasoner().choose(PROMPT, question, options, SILENT)

    def as_writer(self, question="Describe it."):
        return self.as_reasoner().write(PROMPT, question, ".*", SILENT)


ANSWERS = [
    *["No, the frame is missing.", "No, she doesn't have the photo.", "No, the truck in the image is not loaded."],
    *["No, I cannot identify any ball.", "No, not in the frames you provided.", "No. Let me know if you need more!"],
    *["No there isn't.", "Based on the image, no.", "The box is empty.\n\n**Answer:** No", '{"answer": "no"}'],
    *["No<end_of_turn>", "No, the sign says \u201cCan I help you?\u201d", "No, the wall is bare, with no pictures."],
    *["No, the wall has no picture.", "No, I don't think so.", "No, the image is black."],
    *["No", "No.", "no!", "**No**", "_No_", '"No"', "(no)", "`no`", "No\r\n", "Answer: No", "The answer is **no**."],
    *[
        "No, the box is empty.",
        "No - it is shut.",
        "No\u2014it is shut.",
        "No (it is shut).",
        "No\n\nThe box is empty.",
    ],
    *["No, there is no ball in the image.", "No, I don't see a ball in the picture.", "No, I can't see any ball."],
    *["No, there is no picture on the wall.", "No. No frame shows a ball.", "No, the image does not show a dog."],
    *["No, the picture is not attached to the wall.", "No, I cannot see a photo of a cat.", "No, the people wait."],
    *['No, the sign says "Sorry, I cannot help".', "No, the ball is not visible in the provided image."],
    *["<|begin_of_box|>No<|end_of_box|>", "<answer>no</answer>", r"\boxed{no}", "Yes? Hm.</think>\n\nNo"],
]
DECLINING = [
    *["No, the image could not be processed.", "No, this model does not support images.", "No, no frame was provided."],
    *["No, only text was provided.", "No, no file was attached.", "No, no visual information is available."],
    *["No, cannot assist with that.", "No, unable to view the content.", "No, the frames are missing."],
    *["No, I wasn't given any image.", "No: image not found.", "No, it seems the image didn't upload."],
    *["No image was provided.", "No image provided", "No, there is no image attached.", "No. I don't see an image."],
    *[
        "No, I can\u2019t see any pictures in your message.",
        "No, I cannot view images.",
        "No, the image failed to load.",
    ],
    *["Yes, I can help with that! Please upload the photo.", "No, you haven't provided an image.", "No, I won't."],
    *["No, I can't help with that.", "No. I'm unable to assist with this request.", "No, as an AI I have no eyes."],
    *[
        "I'm sorry, but I can't answer yes or no.",
        "No, that is against my content policy.",
        "No\nThe image is missing.",
    ],
    *["No, I do not have access to the video.", "No, there isn't an image here.", "No, no frames were included."],
]
NEITHER = [
    *["No, it is unclear.", "No: N/A", "No, this cannot be answered.", "Yes - if it is there. No - if it is not."],
    *["No, it is shut. Final answer: yes", "I doubt that the answer is no.", "Hmm. The answer is no."],
    *["No, I cannot verify that.", "No, I only handle text.", "No. (Error: unsupported input)", "Yes. What image?"],
    *["No explicit box is mentioned.", "No-one could say.", "No idea.", "Nothing.", "Yesterday.", "No/yes", "No?", ""],
    *[
        "Yes or no",
        "Yes, and no.",
        "Yes. No.",
        "No, wait. It is there.",
        "No, I cannot tell.",
        "No. Let me look again.",
    ],
    *[
        "Yes. Actually, it is not.",
        "I have no way to check.",
        "There is no telling.",
        "Yes, the user asks about a box.",
    ],
    *[
        "No, there is not enough information.",
        "I would not say yes.",
        "<think>No.",
        "[THINK]No.",
        "<|channel>thought\nNo.",
    ],
]


@pytest.mark.parametrize("text", ANSWERS)
def test_a_real_answer_counts(text):
    assert Says(text).as_vlm() == [0, 1]
    assert Says(text).as_chooser() == [0, 1]


@pytest.mark.parametrize("text", DECLINING)
def test_a_model_that_declines_is_not_pressed_into_a_guess(text):
    for ask in (Says.as_vlm, Says.as_chooser, Says.as_writer):
        with pytest.raises(ModelError, match="did not answer the question"):
            ask(Says(text, "No"))


@pytest.mark.parametrize("text", NEITHER)
def test_an_options_word_is_not_an_answer_however_likely_its_token(text):
    for ask in (Says.as_vlm, Says.as_chooser):
        with pytest.raises(ModelError):
            ask(Says(text, first_token={"No": -0.01, "Yes": -5}))


@pytest.mark.parametrize(
    ("options", "text", "chosen"),
    [
        (("red", "blue"), "B. blue", 1),
        (("red", "blue"), "The correct answer is (B).", 1),
        (("red", "I can't tell"), "B. I can't tell", 1),
        (("red", "blue"), "A. blue", None),
        (("red", "blue"), "A. red\nB. blue", None),
        (("red", "blue"), "A.I. is blind", None),
        (("red", "blue"), "A 'ball' is there", None),
        (("1", "2", "3"), "2.", 1),
        (("1", "2", "3"), "1. Look at the table", None),
        (("1", "2", "3"), "2-3", None),
        (("open", "closed"), "Open the file first", None),
    ],
)
def test_letters_and_numbers_must_stand_apart_too(options, text, chosen):
    if chosen is None:
        with pytest.raises(ModelError, match="none of"):
            Says(text).as_vlm(options)
    else:
        assert Says(text).as_vlm(options).index(1) == chosen


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Is the photo on the desk?", "No, the photo is missing."),
        ("Is there a picture on the wall in the last picture?", "No, there is no picture."),
        ("Is there an error message on the screen?", "No, there is no error message."),
    ],
)
def test_what_the_question_asks_about_is_a_thing_in_the_scene(question, text):
    for ask in (Says.as_vlm, Says.as_chooser):
        assert ask(Says(text), question=question) == [0, 1]
        with pytest.raises(ModelError):
            ask(Says(text), question="Is there a ball in the picture?")
        with pytest.raises(ModelError, match="did not answer"):
            ask(Says("No, no picture was provided."), question=question)


def test_a_conclusion_counts_only_in_a_whole_reply():
    with pytest.raises(ModelError, match="cut off"):
        Says("The lid is shut. So the answer is no", cut_off=True).as_vlm()


def test_a_reasoner_must_state_its_option():
    assert Says("The gate is opened by Ana.").as_chooser(STATES) == [1, 0, 0]
    assert Says("My message is moved.").as_chooser(("My message is opened.", "My message is moved.")) == [0, 1]
    assert Says("It is not touched.").as_chooser(STATES) == [0, 0, 1]
    for text in ("It isn't opened.", "Is it opened?", "It is never moved.", "Moved things are hard.", "If it is moved"):
        with pytest.raises(ModelError, match="none of the options"):
            Says(text).as_chooser(STATES)


def test_a_story_may_hold_a_refusal():
    line = "Ana says I cannot help you."
    assert Says(line).as_writer(f"Shot: {line}") == line


def test_a_reply_that_was_cut_off_counts_only_if_it_had_answered():
    assert Says("Yes. The ball lies on the", cut_off=True).as_vlm() == [1, 0]
    for text in ("No explicit box", "No, the lid might be", "Frame 1 has a box. No. Frame 2", "The gate is opened or"):
        for ask in (Says.as_vlm, Says.as_chooser, Says.as_writer):
            with pytest.raises(ModelError, match="cut off"):
                ask(Says(text, cut_off=True))


@pytest.mark.parametrize(
    "model",
    [
        Says('<think>Perhaps {"count": 0}'),
        Says('A draft is {"count": 0}, but', cut_off=True),
        Says('No image was provided. {"count": 0}'),
    ],
)
def test_json_within_thinking_or_a_complaint_is_not_an_answer(model):
    with pytest.raises(ModelError):
        model.view([], SILENT).reply(["How many?"], Count, 20)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Returns a function that gives p(yes) from a server that always sends one response."""
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))

    def ask(response):
        with chat_server(lambda body: response, tmp_path / "profiles.toml"):
            return p_yes(RemoteVLM(load_profile("mock")).view([flat(RED)], SILENT), "Is it?")

    return ask


def test_content_may_be_parts_and_a_log_probability_may_be_null(served):
    parts = [{"type": "thinking", "thinking": [{"text": "No"}]}, {"type": "text", "text": "Yes"}]
    assert served(chat_response(parts)) == 1
    response = completion_response("Yes", Yes=0.6, No=0.2, Maybe=0.1)
    candidates = response[1]["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
    candidates[2]["logprob"] = None
    assert served(response) == pytest.approx(0.75)
    candidates[0]["logprob"] = None
    assert served(response) == 1


def test_the_first_token_of_thinking_is_not_the_answer(served):
    assert served(completion_response("No box yet. There it is.</think>Yes", No=0.9, Yes=0.1)) == 1
    response = completion_response("Yes", No=0.9, Yes=0.1)
    response[1]["choices"][0]["message"]["reasoning_content"] = "No box yet."
    assert served(response) == 1


@pytest.mark.parametrize("response", [chat_response(None, refusal="No."), chat_response("No", "content_filter")])
def test_a_marked_refusal_is_an_error(served, response):
    with pytest.raises(ModelError, match="refused to answer"):
        served(response)


def test_a_model_that_the_server_lacks_is_reported_in_the_servers_words(served):
    with pytest.raises(ModelError, match="try pulling it first"):
        served((404, {"error": {"message": "model not found, try pulling it first", "type": "api_error"}}))
