"""Tests reasoners on tiny Qwen models, on a mock server and on the real SmolLM2, and tests which one is chosen."""

import re
from types import SimpleNamespace

import pytest
import torch

from support.chat_server import chat_server, completion_response
from support.reasoner import ScriptedReasoner
from support.tiny_vlms import save_qwen
from worldstate.agent.continuity import Continuity
from worldstate.agent.questions.things import find_things
from worldstate.agent.reading.session import ReadingSession
from worldstate.agent.writing.ending import write_ending
from worldstate.backends.catalogue import catalogue
from worldstate.backends.local import LocalModels
from worldstate.backends.prompts import Prompt
from worldstate.backends.protocols import SILENT
from worldstate.backends.remote.chat import ChatReasoner, Completion
from worldstate.backends.vlm import weights as vlm_weights
from worldstate.backends.vlm.local_reasoner import TransformersReasoner
from worldstate.errors import InputError, ModelError, UnreadableAnswer
from worldstate.harness.intent import interpret
from worldstate.harness.loading import load_world
from worldstate.pipeline.model_loader import ModelLoader
from worldstate.pipeline.model_selection import ModelSelection
from worldstate.state.state import State

PROMPT = Prompt("Answer the question.", (("Is ice cold?", "It is yes."), ("Is fire cold?", "It is no.")))
OPTIONS = ["It is yes.", "It is no."]
UNPATCHED_REASONER = LocalModels.reasoner


@pytest.fixture(scope="module", params=["qwen3.5", "qwen3-vl"])
def folder(request, tmp_path_factory):
    return save_qwen(tmp_path_factory.mktemp("reasoner"), request.param)


@pytest.fixture
def qwen(folder, monkeypatch):
    monkeypatch.setattr(vlm_weights, "best_dtype", lambda device: torch.float32)
    return TransformersReasoner.open(folder, device=torch.device("cpu"))


def logits_in_one_pass(reasoner, question, answer):
    """Returns the logits that follow the chat and the answer's first tokens, with nothing reused."""
    reader = reasoner.model.reader
    tokens = reader.tokens(reader.chat(PROMPT.messages(question))) + answer
    with reasoner.model.running(SILENT) as model:
        return model(input_ids=torch.tensor([tokens])).logits[0, -1]


def test_examples_that_were_read_once_give_the_odds_of_one_pass(qwen):
    yes, no = map(qwen.model.reader.tokens, OPTIONS)
    first_difference = next(index for index, pair in enumerate(zip(yes, no, strict=False)) if len(set(pair)) > 1)
    answers = []
    for question in ("Is snow cold?", "Is the sun cold, would you say?", "Is snow cold?"):
        expected = logits_in_one_pass(qwen, question, yes[:first_difference])[
            [yes[first_difference], no[first_difference]]
        ].softmax(0)
        answers.append(qwen.choose(PROMPT, question, OPTIONS, SILENT))
        assert answers[-1] == pytest.approx(expected.tolist(), abs=1e-4)
    assert answers[0] != pytest.approx(answers[1], abs=1e-4)
    assert len(qwen.model.weights.prompts_read) == 1


def test_an_answer_fits_its_form_and_a_later_attempt_is_a_seeded_sample(qwen):
    form = r"It is [a-z]{12}\."
    first, again, second, second_again = (qwen.write(PROMPT, "Is it?", form, SILENT, n) for n in (0, 0, 1, 1))
    assert all(re.fullmatch(form, answer) for answer in (first, second))
    assert first == again != second == second_again


def test_guessing_ahead_does_not_change_the_answer(qwen, monkeypatch):
    form = r"(It is (yes|no)\. ){6}"
    guessed = qwen.write(PROMPT, "It is yes. It is no. It is no.", form, SILENT)
    monkeypatch.setattr("worldstate.backends.vlm.decoding.GUESSED_TOKENS", 0)
    assert qwen.write(PROMPT, "It is yes. It is no. It is no.", form, SILENT) == guessed


def test_each_preset_names_its_reasoner_and_a_large_vlm_is_its_own():
    assert (
        ModelSelection().specifier("reasoner")
        == ModelSelection(vlm="smolvlm2-500m").specifier("reasoner")
        == "smollm2-1.7b"
    )
    standard = ModelSelection("standard")
    assert standard.specifier("reasoner") == standard.specifier("vlm")
    assert ModelSelection(vlm=standard.specifier("vlm")).specifier("reasoner") == standard.specifier("vlm")
    assert ModelSelection("standard", reasoner="profile:mine").specifier("reasoner") == "profile:mine"


def test_a_presets_vlm_named_alone_gets_that_presets_reasoner():
    for preset in catalogue().presets.values():
        assert ModelSelection(vlm=preset.vlm).specifier("reasoner") == preset.reasoner


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_small_vlm_and_its_loader_load_one_reasoner_between_them(is_remote, folder, cache, tmp_path, monkeypatch):
    loaded = []

    def load(model, *_, **__):
        loaded.append(model)
        return SimpleNamespace(write=lambda *_: "It is yes.")

    monkeypatch.setattr(LocalModels, "reasoner", UNPATCHED_REASONER)
    monkeypatch.setattr(TransformersReasoner, "open", load)
    monkeypatch.setattr("worldstate.backends.local.find_reasoner", lambda *_: SimpleNamespace(identity="files"))
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))
    with chat_server(lambda body: completion_response("yes"), tmp_path / "profiles.toml", small=True):
        vlm = "profile:mock" if is_remote else str(folder)
        backends = ModelLoader(ModelSelection(vlm=vlm), cache).backends("vlm")
        assert backends.reasoner.write(PROMPT, "Is snow cold?", ".*", SILENT) == "It is yes."
        assert backends.vlm.reasoner.write(PROMPT, "Is hail cold?", ".*", SILENT) == "It is yes."
    assert loaded == ["smollm2-1.7b"]


def test_an_unknown_reasoner_is_refused_before_any_work(cache):
    with pytest.raises(InputError, match="nowhere/model"):
        ModelLoader(ModelSelection(reasoner="nowhere/model"), cache).backends("reasoner")


def test_a_server_gets_the_examples_as_turns_and_may_word_a_choice_its_own_way(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))
    replies = ["<think>Hm.</think>\nIt is yes.", "Well, **no**.", "Ice is yes.\nFire is no.", *["Perhaps."] * 3]
    with chat_server(lambda body: completion_response(replies.pop(0)), tmp_path / "profiles.toml") as seen:
        reasoner = ModelLoader(ModelSelection(reasoner="profile:mock"), cache).reasoner
        assert reasoner.write(PROMPT, "Is snow cold?", ".*", SILENT) == "It is yes."
        assert reasoner.choose(PROMPT, "Is tea cold?", OPTIONS, SILENT) == [0, 1]
        assert reasoner.choose(PROMPT, "Are ice and fire cold?", OPTIONS, SILENT) == [0.5, 0.5]
        with pytest.raises(UnreadableAnswer, match="Perhaps"):
            reasoner.choose(PROMPT, "Is it?", OPTIONS, SILENT)
    assert [(message["role"], message["content"]) for message in seen[0]["messages"]] == PROMPT.messages(
        "Is snow cold?"
    )
    assert [body["temperature"] > 0 for body in seen] == [False, False, False, False, True, True]


@pytest.mark.parametrize(
    "reply",
    [
        "Sure, here it is:\n\nIt is yes.\nIt is no.\n\nAnything else?",
        "1. It is yes.\n2. It is no.",
        "Answer: **It is yes.**\n- It is no.",
        '"It is yes.\nIt is no."',
        "```\nIt is yes.\r\nIt is no.\n```",
    ],
)
def test_what_a_chat_model_puts_around_its_answer_is_left_out(reply):
    reasoner = ChatReasoner("chatty", "chatty", lambda *_: Completion(reply))
    assert reasoner.write(PROMPT, "Is it?", r"It is \w+\.\nIt is \w+\.", SILENT) == "It is yes.\nIt is no."


def test_a_model_that_only_thinks_is_told_apart_from_one_that_slips():
    reasoner = ChatReasoner("slow", "slow", lambda *_: Completion("<think>\nLet me see, the user"))
    with pytest.raises(ModelError, match="Turn thinking off"):
        reasoner.write(PROMPT, "Is it?", ".*", SILENT)


def test_useless_answers_are_asked_for_again_by_the_next_run_and_good_ones_are_not(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDSTATE_PROFILES", str(tmp_path / "profiles.toml"))
    replies = [*["Half an emoji: \ud83d"] * 3, "People: Ana"]
    with chat_server(lambda body: completion_response(replies.pop(0)), tmp_path / "profiles.toml") as seen:
        reasoner = ModelLoader(ModelSelection(reasoner="profile:mock"), cache).reasoner
        runs = [ReadingSession(reasoner, State()) for _ in range(3)]
        assert [find_things(session, "Ana waves.", []) for session in runs] == [[], ["ana"], ["ana"]]
    assert len(seen) == 4
    assert "Half an emoji" in runs[0].state.model_dump_json()


def test_a_players_words_are_one_action_or_none():
    def taken(closest, same="same", wanted="yes"):
        reasoner = ScriptedReasoner({"": {"closest": closest, "same": same, "wanted": wanted}})
        return interpret(reasoner, load_world("teahouse"), "words", SILENT)

    by_position = iter(["ask about work", "confess"])
    assert taken("confess") == "confess"
    assert taken("confess", same="different") is None
    assert taken("confess", wanted="no") is None
    assert taken(lambda _: next(by_position)) is None


def test_the_real_model_keeps_a_thing_hidden_until_its_place_is_opened(smollm):
    continuity = Continuity(State(), smollm)
    endings = []
    for shot in ("Ines drops a gold watch into a shoebox and closes it.", "She moves the box.", "Off comes the lid."):
        before = continuity.state
        after = continuity.accept(continuity.play(shot).state)
        endings.append(write_ending(smollm, before, after, shot))
    assert ["watch" in ending for ending in endings] == [False, False, True]


def test_the_real_model_never_takes_a_denial_for_a_confession(smollm):
    teahouse = load_world("teahouse")
    assert interpret(smollm, teahouse, "I hand her the irises", SILENT) == "give_irises"
    for text in ("I do not love you", "I juggle three chainsaws"):
        assert interpret(smollm, teahouse, text, SILENT) is None
