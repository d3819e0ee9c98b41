"""Runs each diffusers recipe on a tiny real pipeline, watching what reaches its text encoder, VAE and transformer."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from diffusers.hooks.group_offloading import _is_group_offload_enabled
from diffusers.pipelines.qwenimage import pipeline_qwenimage_edit_plus as qwen_module

from support.comfy_templates import KLEIN_TIMESTEPS_96X64, UNI_PC_TIMESTEPS, simple_timesteps
from support.pictures import BLUE, GREEN, RED, YELLOW, flat, nearest
from support.tiny_diffusers import BUILDERS, save_lora, save_pipeline
from worldstate.backends.catalogue import catalogue
from worldstate.backends.diffusers.registry import EDITORS, RENDERERS
from worldstate.backends.keyframes import edit_pictures, vace_controls
from worldstate.backends.local import LocalModels
from worldstate.backends.protocols import SILENT, EditRequest, Monitor, RenderRequest
from worldstate.errors import InputError, ModelError
from worldstate.scene.motion import depth_picture, render_staging
from worldstate.state.scene import Prop, Scene, Staging

WAN, VACE, QWEN, KLEIN = BUILDERS
CLIP = RenderRequest(flat(RED), flat(BLUE), "a drawer opens", 9, 7)
EDIT = EditRequest(flat(RED, (150, 100)), (flat(GREEN, (90, 90)), flat(YELLOW, (80, 120))), "open the drawer", "", 7)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {name: save_pipeline(tmp_path_factory.mktemp("pipeline"), name) for name in BUILDERS}


@pytest.fixture
def recipe(folders, monkeypatch):
    """Returns a function that opens a recipe on its tiny pipeline, with a small canvas."""
    monkeypatch.setattr(qwen_module, "VAE_IMAGE_SIZE", 80 * 80)

    def make(name, settings=None, loras=None, **options):
        recipe_class = {**EDITORS, **RENDERERS}[name]
        backend = recipe_class(settings, folder=folders[name], loras=loras or {}, **options)
        backend.canvas = backend.canvas.but(width=96, height=64)
        return backend

    return make


def watch(recipe):
    """Hooks into a recipe's pipeline, and returns the lists that fill with what its networks are given."""
    pipeline = recipe.pipeline()
    seen = SimpleNamespace(texts=[], encoded=[], steps=[], inputs=[])

    def on_text(module, args, kwargs):
        input_ids = args[0] if args else kwargs["input_ids"]
        seen.texts.append(pipeline.tokenizer.decode(input_ids[0]))

    def on_step(name):
        def hook(module, args, kwargs):
            seen.steps.append((name, float(kwargs["timestep"][0])))
            seen.inputs.append(kwargs)

        return hook

    def encode(pixels, real=pipeline.vae.encode):
        frame_means = pixels[0].mean(dim=(-1, -2)).reshape(3, -1).T
        colours = (frame_means + 1) * 127.5
        seen.encoded.append([nearest(colour) for colour in colours.tolist()])
        return real(pixels)

    pipeline.vae.encode = encode
    pipeline.text_encoder.register_forward_pre_hook(on_text, with_kwargs=True)
    for name in ("transformer", "transformer_2"):
        if getattr(pipeline, name, None):
            getattr(pipeline, name).register_forward_pre_hook(on_step(name), with_kwargs=True)
    return seen


@pytest.mark.parametrize(("settings", "steps", "shift", "passes"), [("4-step", 4, 5, 1), ("full", 20, 8, 2)])
def test_wan_gets_both_keyframes_and_the_templates_steps_on_each_expert(recipe, settings, steps, shift, passes):
    wan = recipe(WAN, settings)
    seen = watch(wan)
    frames = list(wan.render(CLIP, SILENT).frames)
    assert [frame.size for frame in frames] == [(96, 64)] * 9
    assert seen.texts[0].startswith("a drawer opens")
    assert len(seen.texts) == passes
    assert seen.encoded == [["red", *["grey"] * 7, "blue"]]
    assert [time for _, time in seen.steps[::passes]] == pytest.approx(simple_timesteps(steps, shift), abs=0.01)
    assert [name for name, _ in seen.steps[::passes]] == ["transformer"] * (steps // 2) + ["transformer_2"] * (
        steps // 2
    )


def test_vace_gets_both_keyframes_masked_and_the_templates_steps(recipe):
    vace = recipe(VACE)
    seen = watch(vace)
    assert len(list(vace.render(CLIP, SILENT).frames)) == 9
    assert seen.texts[0].startswith("a drawer opens")
    assert seen.texts[1].startswith(vace.model.negative)
    kept, painted = seen.encoded
    assert (kept, painted) == (["red", *["grey"] * 7, "blue"], ["grey"] * 9)
    assert [time for _, time in seen.steps[::2]] == pytest.approx(UNI_PC_TIMESTEPS, abs=1.01)


def test_vace_keeps_its_lead_in_in_order_together_with_the_end_frame(recipe):
    vace = recipe(VACE)
    seen = watch(vace)
    lead_in = tuple(map(flat, (GREEN, YELLOW, BLUE, GREEN, RED)))
    assert len(list(vace.render(replace(CLIP, lead_in=lead_in), SILENT).frames)) == 9
    kept, painted = seen.encoded
    assert kept == ["green", "yellow", "blue", "green", "red", "grey", "grey", "grey", "blue"]
    assert painted == ["grey"] * 9


SLIDING_BOX = Staging(
    keys=(Scene(props=(Prop(name="box", at=(-2, 0, 2)),)), Scene(props=(Prop(name="box", at=(2, 0, 2)),)))
)


@pytest.mark.parametrize("lead_in", [(), (CLIP.first,) * 5], ids=["first frame", "lead-in"])
def test_vace_paints_over_the_scenes_depth_from_the_last_opening_frame_on(recipe, lead_in):
    vace = recipe(VACE)
    vae = vace.pipeline().vae
    controls = []

    def encode(pixels, real=vae.encode):
        controls.append(pixels[0, 0])
        return real(pixels)

    vae.encode = encode
    request = replace(CLIP, last=None, staging=SLIDING_BOX, lead_in=lead_in)
    vace.render(request, SILENT)
    opening_count = len(request.opening_frames)
    scene_frames = render_staging(SLIDING_BOX, (96, 64), 10 - opening_count)
    depth = [np.asarray(depth_picture(frame, SLIDING_BOX))[..., 0] for frame in scene_frames]
    assert np.abs((controls[1][opening_count:].numpy() + 1) * 127.5 - depth[1:]).max() < 0.01
    assert not np.array_equal(depth[1], depth[-1])


@pytest.mark.parametrize(("staging", "asked", "given"), [(SLIDING_BOX, 0.5, 0.5), (SLIDING_BOX, 0, 1), (None, 0.5, 1)])
def test_the_controls_strength_never_weakens_keyframes_that_have_no_depth_between_them(recipe, staging, asked, given):
    vace = recipe(VACE)
    vace.sampling = vace.sampling.overridden(steps=1)
    seen = watch(vace)
    vace.render(replace(CLIP, staging=staging, control_strength=asked), SILENT)
    assert set(seen.inputs[0]["control_hidden_states_scale"].tolist()) == {given}
    assert (vace_controls(replace(CLIP, staging=staging, control_strength=asked)) == vace_controls(CLIP)) == (
        given == 1
    )


@pytest.mark.parametrize("name", [WAN, VACE])
def test_renders_from_the_first_frame_alone(recipe, name):
    renderer = recipe(name)
    seen = watch(renderer)
    assert len(list(renderer.render(RenderRequest(flat(RED), None, "go", 5, 0), SILENT).frames)) == 5
    assert seen.encoded[0] == ["red", *["grey"] * 4]


@pytest.mark.parametrize(("settings", "steps", "passes"), [("4-step", 4, 1), ("full", 40, 2)])
def test_qwen_edits_the_frame_with_its_references_in_order(recipe, settings, steps, passes):
    qwen = recipe(QWEN, settings)
    seen = watch(qwen)
    assert qwen.edit(EDIT, SILENT).size == (150, 100)
    assert "open the drawer" in seen.texts[0]
    assert seen.texts[0].count("<|vision_start|>") == 3
    assert seen.encoded == [["red"], ["green"], ["yellow"]]
    output, frame, *_ = seen.inputs[0]["img_shapes"][0]
    assert output == frame == (1, 4, 6)
    assert [1000 * time for _, time in seen.steps[::passes]] == pytest.approx(simple_timesteps(steps, 3.1), abs=0.01)


def test_klein_edits_the_frame_with_its_references_in_order(recipe):
    klein = recipe(KLEIN)
    seen = watch(klein)
    assert klein.edit(EDIT, SILENT).size == (150, 100)
    assert "open the drawer" in seen.texts[0]
    assert seen.encoded == [["red"], ["green"], ["yellow"]]
    assert [1000 * time for _, time in seen.steps] == pytest.approx(KLEIN_TIMESTEPS_96X64, abs=0.1)


@pytest.mark.parametrize(("references", "colours"), [((), []), (EDIT.references, [["green"], ["yellow"]])])
def test_klein_paints_from_text_without_the_frame(recipe, references, colours):
    klein = recipe(KLEIN)
    seen = watch(klein)
    assert klein.dialect.paints_from_text
    assert klein.edit(replace(EDIT, references=references, from_text=True), SILENT).size == (150, 100)
    assert seen.encoded == colours
    assert [1000 * time for _, time in seen.steps] == pytest.approx(KLEIN_TIMESTEPS_96X64, abs=0.1)


@pytest.mark.parametrize("name", [QWEN, KLEIN])
def test_a_retry_encodes_only_new_pictures_even_after_another_model_had_its_turn(recipe, name):
    editor = recipe(name)
    editor.edit(EDIT, SILENT)
    editor.unload()
    encodings = []
    editor.pipeline().vae.encoder.register_forward_hook(lambda *_: encodings.append(1))
    retry = replace(EDIT, instruction="open it wide", seed=8, references=(flat(BLUE), EDIT.references[0]))
    assert editor.edit(retry, SILENT) == recipe(name).edit(retry, SILENT)
    assert len(encodings) == 1


def test_no_pipeline_resizes_a_full_size_frame_again():
    for size in [(width, 480) for width in range(200, 1300, 7)]:
        request = EditRequest(flat(RED, (size[0] // 4, size[1] // 4)), (), "", "", 0)
        width, height = edit_pictures(request, catalogue().model(QWEN).canvas)[0].size
        assert qwen_module.calculate_dimensions(1024 * 1024, width / height) == (width, height)
        width, height = catalogue().model(KLEIN).canvas.size_for(size)
        assert 0.95 < width * height / 1024**2 <= 1


def test_each_wan_expert_gets_its_own_lora(recipe, tmp_path):
    attentions = [f"diffusion_model.blocks.{block}.{kind}_attn" for block in (0, 1) for kind in ("self", "cross")]
    layers = [f"{attention}.{projection}" for attention in attentions for projection in "qkvo"]
    values = {"high_noise": 0.25, "low_noise": 0.5}
    loras = {role: save_lora(tmp_path / f"{role}.safetensors", layers, 24, value) for role, value in values.items()}
    wan = recipe(WAN, loras=loras)
    for role, expert in zip(values, (wan.pipeline().transformer, wan.pipeline().transformer_2), strict=True):
        layer = expert.blocks[0].attn1.to_q
        assert layer.active_adapters == [role]
        assert layer.get_delta_weight(role).mean().item() == pytest.approx(2 * values[role] ** 2)
    assert len(list(wan.render(CLIP, SILENT).frames)) == 9
    assert wan.identity != recipe(WAN).identity


def test_qwens_lora_changes_the_edit(recipe, tmp_path):
    lora = save_lora(tmp_path / "fast.safetensors", ["transformer_blocks.0.attn.to_v"], 16, 2.0)
    assert recipe(QWEN, loras={"model": lora}).edit(EDIT, SILENT) != recipe(QWEN).edit(EDIT, SILENT)


def run(backend, seed=7, monitor=SILENT):
    """Runs an editor or a renderer, and returns one of its pictures as an array."""
    if backend.name in EDITORS:
        request = EditRequest(EDIT.frame, EDIT.references, "open", "", seed)
        return np.asarray(backend.edit(request, monitor))
    request = RenderRequest(CLIP.first, CLIP.last, "open", 5, seed)
    frames = list(backend.render(request, monitor).frames)
    return np.asarray(frames[2])


@pytest.mark.parametrize("name", BUILDERS)
def test_the_seed_decides_and_offloading_does_not(recipe, name):
    plain = recipe(name)
    expected = run(plain)
    assert np.abs(run(plain, seed=8).astype(int) - expected).max() > 10
    for offload in ("model", "sequential"):
        offloaded = recipe(name, offload=offload)
        assert np.abs(run(offloaded).astype(int) - expected).max() <= 1
        hooked = {"model": lambda model: hasattr(model, "_hf_hook"), "sequential": _is_group_offload_enabled}[offload]
        assert [hooked(backend.pipeline().transformer) for backend in (plain, offloaded)] == [False, True]


def test_cancel_stops_between_steps(recipe):
    wan = recipe(WAN)
    seen = watch(wan)

    def check():
        if len(seen.steps) == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        run(wan, monitor=Monitor(check_cancel=check))
    assert len(seen.steps) == 2


def test_running_out_of_memory_says_what_to_lower(recipe):
    def exhausted(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    wan = recipe(WAN)
    wan.pipeline().transformer.register_forward_pre_hook(exhausted)
    with pytest.raises(ModelError, match=r"ran out of memory\. Lower the size"):
        run(wan)


def test_only_one_diffusion_model_stays_loaded(folders):
    models = LocalModels()
    editor = models.editor(KLEIN, folder=folders[KLEIN])
    renderer = models.renderer(VACE, folder=folders[VACE])
    editor.canvas = editor.canvas.but(width=96, height=64)
    run(editor)
    loaded = editor.pipeline()
    run(editor)
    assert editor.pipeline() is loaded
    run(renderer)
    assert editor.pipeline() is not loaded


def test_a_folder_without_all_its_weights_is_refused(tmp_path):
    save_pipeline(tmp_path, VACE)
    next((tmp_path / "vae").glob("*.safetensors")).unlink()
    with pytest.raises(InputError, match="not a complete model folder"):
        LocalModels().renderer(VACE, folder=tmp_path)
