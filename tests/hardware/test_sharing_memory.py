"""Tests how local models share the memory, and their guards against slow layers, loops and NaN, on tiny models."""

from typing import Literal

import pytest
import torch
from transformers import AutoModelForImageTextToText

from support.pictures import RED, flat, room
from support.tiny_diffusers import save_pipeline
from support.tiny_vlms import save_qwen
from worldstate.backends.diffusers import pipeline as pipeline_module
from worldstate.backends.diffusers.registry import EDITORS
from worldstate.backends.hardware import ram
from worldstate.backends.local import LocalModels
from worldstate.backends.prompts import Prompt
from worldstate.backends.protocols import SILENT, EditRequest, p_yes
from worldstate.backends.vlm import weights as weights_module
from worldstate.backends.vlm.local_vlm import TransformersVLM
from worldstate.backends.vlm.weights import Weights
from worldstate.errors import ModelError
from worldstate.state.values import Value

KLEIN = "flux2-klein-4b"
QWEN = "qwen-image-edit-2511"
EDIT = EditRequest(flat(RED), (), "open it", "", 0)


@pytest.fixture(scope="module")
def vlm_folder(tmp_path_factory):
    return save_qwen(tmp_path_factory.mktemp("vlm"), "qwen3.5")


@pytest.fixture(scope="module")
def klein_folder(tmp_path_factory):
    return save_pipeline(tmp_path_factory.mktemp("klein"), KLEIN)


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    monkeypatch.setattr(weights_module, "best_dtype", lambda device: torch.float32)


def small_editor(models, folder):
    editor = models.editor(KLEIN, folder=folder)
    editor.canvas = editor.canvas.but(width=64, height=64)
    return editor


def leave_free(monkeypatch, free_bytes):
    monkeypatch.setattr(ram, "available_ram", lambda: ram.WORKING_BYTES + free_bytes)


@pytest.mark.parametrize("is_short", [False, True])
def test_the_vlm_is_dropped_for_a_model_that_needs_its_ram_and_comes_back(
    vlm_folder, klein_folder, monkeypatch, is_short
):
    models = LocalModels()
    vlm = TransformersVLM(vlm_folder, make_room=models._make_room_for_weights)
    editor = small_editor(models, klein_folder)
    leave_free(monkeypatch, editor.estimated_bytes - is_short)
    answer = p_yes(vlm.view([room()], SILENT), "Is it open?")
    editor.edit(EDIT, SILENT)
    assert vlm.weights.loaded != is_short

    leave_free(monkeypatch, 0)
    assert p_yes(vlm.view([room()], SILENT), "Is it open?") == pytest.approx(answer)
    assert editor.loaded != is_short


class ModelOnACard:
    device = torch.device("cuda")

    def to(self, device):
        self.device = torch.device(device)


@pytest.mark.parametrize(("bytes_short", "is_parked"), [(0, True), (1, False)])
def test_weights_leave_a_gpu_for_ram_only_if_the_next_model_still_fits(vlm_folder, monkeypatch, bytes_short, is_parked):
    weights = Weights(vlm_folder, torch.device("cuda"))
    monkeypatch.setattr(weights, "_load", ModelOnACard)
    weights.ready()
    leave_free(monkeypatch, weights.estimated_bytes + 1000 - bytes_short)
    weights.evict(keep_free=1000)
    assert weights.parked == weights.loaded == is_parked
    assert weights.ready().device.type == "cuda"


def has_conv3d(model):
    return any(isinstance(module, torch.nn.Conv3d) for module in model.modules())


def test_the_patch_embedding_is_linear_and_gives_what_the_convolution_does(vlm_folder):
    ours = Weights(vlm_folder, torch.device("cpu")).ready().model.visual.patch_embed
    plain = AutoModelForImageTextToText.from_pretrained(vlm_folder, dtype=torch.float32).model.visual.patch_embed
    patches = torch.rand(4, plain.proj.weight[0].numel())
    assert has_conv3d(plain) and not has_conv3d(ours)
    assert torch.allclose(ours(patches), plain(patches), atol=1e-4)


def test_an_editors_text_encoder_gets_the_linear_patch_embedding_too(tmp_path):
    editor = EDITORS[QWEN](folder=save_pipeline(tmp_path, QWEN), loras={})
    assert not has_conv3d(editor.pipeline().text_encoder)


def test_an_editor_runs_in_float16(klein_folder, monkeypatch):
    monkeypatch.setattr(pipeline_module, "diffusion_dtype", lambda *_: torch.float16)
    editor = small_editor(LocalModels(), klein_folder)
    assert editor.edit(EDIT, SILENT).size == EDIT.frame.size
    assert editor.pipeline().transformer.dtype == torch.float16


@pytest.mark.parametrize("layer", ["transformer.proj_out", "vae.decoder.conv_out"])
def test_nan_is_an_error_and_not_a_black_picture(klein_folder, layer):
    editor = small_editor(LocalModels(), klein_folder)
    network, _, name = layer.partition(".")
    getattr(editor.pipeline(), network).get_submodule(name).weight.data.fill_(torch.nan)
    with pytest.raises(ModelError, match="gave NaN"):
        editor.edit(EDIT, SILENT)


class Notes(Value):
    text: str
    done: Literal["yes"]


def make_it_loop(vlm, ending, lead=0.1):
    """Makes the model like one letter a little more than the ending, and both far more than anything else."""
    (letter,) = vlm.reader.tokens("a")
    (end,) = vlm.reader.tokens(ending)

    def prefer(_head, _inputs, logits):
        logits = torch.zeros_like(logits)
        logits[..., letter] = 40 + lead
        logits[..., end] = 40
        return logits

    vlm.weights.ready().get_output_embeddings().register_forward_hook(prefer)


def test_a_reply_that_loops_is_sampled_again_and_is_the_same_each_time(vlm_folder):
    vlm = TransformersVLM(vlm_folder)
    make_it_loop(vlm, '"')
    replies = [vlm.view([], SILENT).reply(["Take notes."], Notes, 40) for _ in range(2)]
    assert replies[0] == replies[1] and len(replies[0].text) < 5


def test_a_reasoners_answer_that_loops_is_sampled_again(vlm_folder, monkeypatch):
    monkeypatch.setattr("worldstate.backends.vlm.local_reasoner.ANSWER_TOKENS", 12)
    vlm = TransformersVLM(vlm_folder)
    make_it_loop(vlm, ".")
    assert vlm.as_reasoner().write(Prompt("Answer."), "Well?", r"a+\.", SILENT).endswith("a.")


def test_a_model_that_is_no_qwen_is_asked_once_and_sampled_without_a_penalty(vlm_folder, monkeypatch):
    """The draft preset's measured answers depend on this."""
    monkeypatch.setattr("worldstate.backends.vlm.local_reasoner.ANSWER_TOKENS", 12)
    vlm = TransformersVLM(vlm_folder)
    make_it_loop(vlm, ".", lead=12)
    monkeypatch.setattr("worldstate.backends.vlm.decoding.PRESENCE_PENALTY", 30)

    def sample():
        return vlm.as_reasoner().write(Prompt("Answer."), "Well?", r"a+\.", SILENT, attempt=1)

    assert sample().endswith(".")
    vlm.weights.ready().config.model_type = "llama"
    assert set(sample()) == {"a"}


def test_a_failed_run_takes_its_networks_off_the_gpu(klein_folder, monkeypatch):
    def run_out_of_memory(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    editor = small_editor(LocalModels(), klein_folder)
    editor.pipeline().transformer.register_forward_pre_hook(run_out_of_memory)
    offloads = []
    monkeypatch.setattr(editor.pipeline(), "maybe_free_model_hooks", lambda: offloads.append(1))
    with pytest.raises(ModelError, match="ran out of memory"):
        editor.edit(EDIT, SILENT)
    assert offloads == [1]
