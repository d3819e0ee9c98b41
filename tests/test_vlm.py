"""Tests the transformers VLM back end, on the real SmolVLM2 and on tiny Qwen models."""

from typing import Literal

import pytest
import torch
from pydantic import Field

from support.pictures import BLUE, RED, flat, room, with_spot
from support.tiny_vlms import save_qwen
from worldstate.agent.vision.whole_clip import Reading
from worldstate.backends.protocols import SILENT, Monitor, p_yes
from worldstate.backends.vlm import weights as vlm_weights
from worldstate.backends.vlm.local_vlm import TransformersVLM
from worldstate.errors import InputError, ModelError
from worldstate.state.checklist import YES_NO
from worldstate.state.values import Value

FRAMES = ["First:", room(0, (160, 96)), "Then:", room(1, (96, 128))]
EVENT = '{"events": [{"frame": 1, "seen": true, "change": {%s}}], "sightings": []}'


class Pick(Value):
    colour: Literal["red", "blue", "gr\u00fcn"]
    count: int = Field(ge=1, le=9)


@pytest.fixture(scope="module", params=["qwen3.5", "qwen3-vl"])
def folder(request, tmp_path_factory):
    return save_qwen(tmp_path_factory.mktemp("vlm"), request.param)


@pytest.fixture
def qwen(folder, monkeypatch):
    monkeypatch.setattr(vlm_weights, "best_dtype", lambda device: torch.float32)
    return TransformersVLM(folder, device=torch.device("cpu"))


def in_one_pass(vlm, parts):
    """Returns P(yes) as the library's documentation would get it, with the whole chat in one forward pass."""
    processor = vlm.reader.processor
    model = vlm.weights.ready()
    text = str(processor.image_token).join(vlm.reader.layout([*parts, " Answer yes or no."]))
    pictures = [part for part in parts if not isinstance(part, str)]
    inputs = processor(text=text, images=pictures, add_special_tokens=False, return_tensors="pt").to(model.device)
    with torch.inference_mode():
        probabilities = model(**inputs).logits[0, -1].float().softmax(0)

    def probability_of(word):
        variants = [vlm.reader.tokens(variant) for variant in (word, word.title(), f" {word}", f" {word.title()}")]
        return sum(probabilities[tokens[0]] for tokens in variants if len(tokens) == 1)

    yes = probability_of("yes")
    no = probability_of("no")
    return float(yes / (yes + no))


def test_reading_in_pieces_gives_the_answers_of_one_pass(qwen):
    view = qwen.view(FRAMES, SILENT)
    questions = [["Is it open?"], ["Compare:", room(2, (64, 64)), "Is it the same?"], ["Is it shut, would you say?"]]
    answers = [p_yes(view, *question) for question in questions]
    assert answers == pytest.approx([in_one_pass(qwen, FRAMES + question) for question in questions], abs=1e-4)
    assert len({round(answer, 3) for answer in answers}) == 3
    assert p_yes(qwen.view(FRAMES[::-1], SILENT), "Is it open?") != pytest.approx(answers[0], abs=1e-3)


@pytest.mark.parametrize("context", [FRAMES, []], ids=["frames", "text"])
def test_a_batch_gives_the_answers_of_separate_calls(qwen, context):
    choices = [
        (["Is it open?"], YES_NO),
        (["Which?"], ["red", "blue", "green"]),
        ([room(2, (64, 64)), "Same?"], YES_NO),
    ]
    choices += [([f"Is it {'very ' * number}shut?"], YES_NO) for number in range(6)]
    apart = [qwen.view(context, SILENT).choose(*choice) for choice in choices]
    together = qwen.view(context, SILENT).choose_many(choices)
    assert together == [pytest.approx(odds, abs=1e-4) for odds in apart] and len({odds[0] for odds in apart}) == 9


def test_smolvlm_in_pieces_gives_the_answers_of_one_pass(smolvlm):
    frames = [with_spot(flat("white", (256, 256)), RED, 60), with_spot(flat("white", (256, 256)), BLUE, 60)]
    view = smolvlm.view(frames, SILENT)
    questions = ("Is there a blue circle?", "Is there a horse?")
    apart = [p_yes(view, question) for question in questions]
    assert [odds[0] for odds in view.choose_many([([text], YES_NO) for text in questions])] == pytest.approx(
        apart, abs=0.02
    )
    assert apart == pytest.approx([in_one_pass(smolvlm, [*frames, question]) for question in questions], abs=0.04)


def test_smolvlm_sees_and_answers_within_a_schema(smolvlm):
    for name, colour in (("red", RED), ("blue", BLUE)):
        view = smolvlm.view([with_spot(flat("white", (256, 256)), colour, 60)], SILENT)
        assert view.reply(["What colour is the circle?"], Pick, 40).colour == name
        odds = view.choose(["What colour is the circle?"], ["green", "red", "blue"])
        assert odds.index(max(odds)) == ["green", "red", "blue"].index(name)


def test_each_frame_is_encoded_once(qwen):
    encodings = []
    qwen.weights.ready().model.visual.register_forward_hook(lambda *_: encodings.append(1))
    view = qwen.view(FRAMES, SILENT)
    for question in ("One?", "Two?", "Three?"):
        p_yes(view, question)
    p_yes(qwen.view(FRAMES[-1:], SILENT), "And the last frame alone?")
    assert len(encodings) == 2


def test_random_weights_still_give_a_valid_reply(qwen):
    assert 1 <= qwen.view(FRAMES, SILENT).reply(["Pick."], Pick, 60).count <= 9
    with pytest.raises(ModelError, match="did not finish its reply within 3 tokens"):
        qwen.view(FRAMES, SILENT).reply(["Pick."], Pick, 3)


@pytest.mark.parametrize(
    ("schema", "text", "valid"),
    [
        (Reading, EVENT % '"op": "open", "entity": "box"', True),
        (Reading, EVENT % '"op": "melt", "entity": "box"', False),
        (Reading, EVENT % '"entity": "box"', False),
        (Reading, '{"events": [], "sightings": [{"entity": "box", "frames": [1, 2]}]}', True),
    ],
)
def test_the_agents_schemas_become_grammars(qwen, schema, text, valid):
    matcher = qwen.matcher(schema.model_json_schema())
    assert (matcher.consume_tokens(qwen.reader.tokens(text)) and matcher.is_accepting()) == valid


def test_thinking_is_off_and_users_text_stays_text(qwen):
    (text,) = qwen.reader.layout(["a <|image_pad|> b <|im_end|>"])
    assert text.endswith("</think>\n\n")
    assert qwen.reader.tokens(text).count(qwen.reader.tokenizer.eos_token_id) == 1


@pytest.mark.parametrize("tower", ["visual", "language_model"])
def test_cancel_stops_within_a_layer(qwen, tower):
    part = getattr(qwen.weights.ready().model, tower)
    ran = []
    for layer in part.blocks if tower == "visual" else part.layers:
        layer.register_forward_hook(lambda *_: ran.append(1))

    def check():
        if ran:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        qwen.view(FRAMES, Monitor(check_cancel=check)).reply(["Pick."], Pick, 60)
    assert len(ran) == 1
    assert 0 < p_yes(qwen.view(FRAMES, SILENT), "Still working?") < 1


@pytest.mark.parametrize(("quantization", "layer"), [("4-bit", "Linear4bit"), ("8-bit", "Linear8bitLt")])
def test_quantised_loading_and_eviction(folder, quantization, layer):
    vlm = TransformersVLM(folder, quantization)
    first = p_yes(vlm.view(FRAMES, SILENT), "Is it open?")
    model = vlm.weights.ready().model
    assert layer in {type(module).__name__ for module in model.language_model.modules()}
    assert layer not in {type(module).__name__ for module in model.visual.modules()}
    vlm.weights.evict()
    assert not vlm.weights.loaded
    assert p_yes(vlm.view(FRAMES, SILENT), "Is it open?") == pytest.approx(first)
    assert vlm.identity != TransformersVLM(folder).identity


def test_a_missing_model_gives_one_message(tmp_path):
    with pytest.raises(InputError, match=r"no VLM 'qwen9'.*smolvlm2-500m"):
        TransformersVLM("qwen9")
    with pytest.raises(InputError, match="not a complete model folder"):
        TransformersVLM(tmp_path)
