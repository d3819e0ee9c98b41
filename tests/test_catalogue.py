"""Checks models.json against ComfyUI's published templates, and tests finding and downloading what it lists."""

import pytest
from huggingface_hub import constants

from support.comfy_templates import ACTIVE, BYPASSED, template_nodes, widgets
from worldstate.backends import downloads
from worldstate.backends.catalogue import File, catalogue
from worldstate.backends.diffusers.base import DiffusersRenderer
from worldstate.backends.diffusers.registry import EDITORS, RENDERERS
from worldstate.backends.discovery import find_recipes
from worldstate.backends.draft import DraftRenderer
from worldstate.backends.protocols import Monitor

TEMPLATES = {
    "wan2.2-flf-14b": ["video_wan2_2_14B_flf2v"],
    "wan2.1-vace-1.3b": ["video_wan_vace_flf2v", "video_wan_vace_14B_v2v"],
    "qwen-image-edit-2511": ["image_qwen_image_edit_2511_int8"],
    "minimax-h3": ["video_minimax_h3_i2v"],
    "minimax-h3-reference": ["video_minimax_h3_multiframe_reference"],
    "flux2-klein-4b": ["image_flux2_klein_image_edit_4b_distilled"],
}


@pytest.mark.parametrize("name", [*EDITORS, *RENDERERS, "minimax-h3", "minimax-h3-reference"])
def test_files_are_the_templates(name):
    model = catalogue().model(name)
    nodes = [node for template in TEMPLATES[name] for node in template_nodes(template)]
    published = set()
    for node in nodes:
        for published_file in node.get("properties", {}).get("models", ()):
            published.add((published_file["name"], published_file["directory"]))
    assert {(file.name, file.folder) for file in model.files} <= published
    assert all(file.url in str(nodes) for file in model.files if file.folder in ("diffusion_models", "loras"))
    assert {values[1] for values in widgets(TEMPLATES[name][0], "CLIPLoader")} == {model.clip_type}


@pytest.mark.parametrize(("settings", "mode"), [("4-step", BYPASSED), ("full", ACTIVE)])
def test_wan_settings(settings, mode):
    model = catalogue().model("wan2.2-flf-14b")
    template = TEMPLATES["wan2.2-flf-14b"][0]
    ours = model.sampling(settings)
    low, high = sorted(widgets(template, "KSamplerAdvanced", mode))
    assert high[3:9] == [ours.steps, ours.cfg, ours.sampler, "simple", 0, ours.high_noise_steps]
    assert low[3:8] == [ours.steps, ours.cfg, ours.sampler, "simple", ours.high_noise_steps]
    assert [shift for (shift,) in widgets(template, "ModelSamplingSD3", mode)] == pytest.approx([ours.shift] * 2)
    assert [strength for _, strength in widgets(template, "LoraLoaderModelOnly", mode)] == [1, 1] * ours.loras
    canvas = model.canvas
    assert widgets(template, "WanFirstLastFrameToVideo", mode) == [[canvas.width, canvas.height, canvas.length, 1]]
    assert widgets(template, "CreateVideo", mode) == [[canvas.fps]]


def test_vace_settings():
    model = catalogue().model("wan2.1-vace-1.3b")
    template = "video_wan_vace_flf2v"
    ours = model.sampling()
    assert widgets(template, "KSampler")[0][2:] == [ours.steps, ours.cfg, ours.sampler, "simple", 1]
    assert widgets(template, "ModelSamplingSD3")[0] == pytest.approx([ours.shift])
    assert widgets(template, "CreateVideo")[0][0] == model.canvas.fps


def test_qwen_settings():
    model = catalogue().model("qwen-image-edit-2511")
    template = "image_qwen_image_edit_2511"
    both = [model.sampling("4-step"), model.sampling("full")]
    assert sorted(v[0] for v in widgets(template, "PrimitiveInt", title="Steps")) == [ours.steps for ours in both]
    assert sorted(v[0] for v in widgets(template, "PrimitiveFloat", title="CFG")) == [ours.cfg for ours in both]
    for ours in both:
        assert widgets(template, "ModelSamplingAuraFlow") == [[ours.shift]]
        assert widgets(template, "KSampler")[0][4:6] == [ours.sampler, "simple"]


def test_klein_settings():
    model = catalogue().model("flux2-klein-4b")
    template = TEMPLATES["flux2-klein-4b"][0]
    ours = model.sampling()
    assert widgets(template, "Flux2Scheduler")[0] == [ours.steps, model.canvas.width, model.canvas.height]
    assert (widgets(template, "CFGGuider")[0], widgets(template, "KSamplerSelect")[0]) == ([ours.cfg], [ours.sampler])


def test_minimax_settings():
    model = catalogue().model("minimax-h3")
    template = "video_minimax_h3_i2v"
    assert [model.sampling().sampler] in widgets(template, "KSamplerSelect")
    assert [model.sampling().steps, "fixed"] in widgets(template, "PrimitiveInt")
    assert widgets(template, "CreateVideo")[0][0] == model.canvas.fps
    assert [model.canvas.length_for(length) for length in (0, 1, 81)] == [124, 22, 73]
    assert all("minimax-h3" not in preset.models for preset in catalogue().presets.values())


def test_minimax_reference_settings():
    model = catalogue().model("minimax-h3-reference")
    (template,) = TEMPLATES["minimax-h3-reference"]
    for settings, title in (("full", "Int (Full)"), ("4-step", "Int (Lightning LoRA)")):
        assert widgets(template, "PrimitiveInt", title=title) == [[model.sampling(settings).steps, "fixed"]]
        assert widgets(template, "KSamplerSelect") == [[model.sampling(settings).sampler]]
    assert model.canvas == catalogue().model("minimax-h3").canvas


@pytest.mark.parametrize("name", catalogue().names("renderer"))
def test_a_lead_in_fills_whole_frames_of_its_models_latent(name):
    canvas = catalogue().model(name).canvas
    assert canvas.lead_in in (1, canvas.length_for(canvas.lead_in))


def test_the_draft_renderers_entry_says_what_it_can_follow():
    assert catalogue().model(DraftRenderer.name).takes_control == DraftRenderer().takes_control


def test_a_recipe_is_found_by_its_file_alone_and_two_for_one_model_are_refused(tmp_path, monkeypatch):
    source = (
        "from worldstate.backends.diffusers.wan_vace import VaceRenderer\n"
        "class Trial(VaceRenderer):\n"
        "    model_name = 'minimax-h3'\n"
    )
    for path in ("one_recipe/first.py", "two_recipes/first.py", "two_recipes/second.py"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    assert list(find_recipes("one_recipe", DiffusersRenderer)) == ["minimax-h3"]
    with pytest.raises(TypeError, match="both for minimax-h3"):
        find_recipes("two_recipes", DiffusersRenderer)


def test_overriding_steps_keeps_both_experts():
    fast = catalogue().model("wan2.2-flf-14b").sampling()
    assert [(s.steps, s.high_noise_steps) for s in map(fast.overridden, (0, 1, 8))] == [(4, 2), (2, 1), (8, 4)]


def test_a_file_is_downloaded_into_place_with_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    url = "https://huggingface.co/HuggingFaceTB/SmolVLM2-500M-Video-Instruct/resolve/main/tokenizer.json"
    download = downloads.Download(File(role="", folder="vae", url=url, gb=0.004), tmp_path / "vae" / "tokenizer.json")
    reports = []
    assert download.find() is None
    assert download.fetch(Monitor(lambda *report: reports.append(report))).stat().st_size > 3e6
    assert [path.name for path in (tmp_path / "vae").iterdir()] == ["tokenizer.json"]
    assert reports[-1] == ("Downloading tokenizer.json (MB)", 3, 3)


def test_only_settings_and_safetensors_are_taken_from_a_repository():
    listed = [
        "model_index.json",
        "all-in-one.safetensors",
        "vae/w.safetensors",
        "vae/w.bin",
        "vae/config.json",
        "vae/x.py",
    ]
    assert downloads._files_to_download(listed) == ["model_index.json", "vae/config.json", "vae/w.safetensors"]


@pytest.fixture
def fetched(tmp_path, monkeypatch):
    """Stands for a computer with no models. Returns the list of the downloads that are asked for, and makes none."""
    requested = []
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(downloads.Download, "fetch", lambda self, monitor: requested.append(self))
    monkeypatch.setattr(downloads.shutil, "disk_usage", lambda path: type("Usage", (), {"free": 100e9}))
    return requested


def test_a_large_download_is_asked_for_first(cli, fetched, tmp_path):
    refused = cli("models", "download", "light")
    assert (refused.exit_code, fetched) == (2, [])
    assert "about 44 GB" in refused.stderr and "--yes" in refused.stderr
    assert "100 GB are free" in cli("models", "download", "standard", "--yes").stderr
    assert cli("models", "download", "draft", "--json").json == {"downloaded": [fetched[0].name, fetched[1].name]}
    (tmp_path / "models").mkdir()
    cli("models", "download", "wan2.1-vace-1.3b", "--comfyui", tmp_path, "--yes")
    assert [download.target.parent.name for download in fetched[2:]] == ["diffusion_models", "text_encoders", "vae"]


def test_doctor_and_list(cli, fetched, tmp_path):
    assert cli("doctor", "--json").json["ready"]
    (tmp_path / "models" / "vae").mkdir(parents=True)
    (tmp_path / "models" / "vae" / "wan_2.1_vae.safetensors").write_bytes(b"cut short")
    report = cli("doctor", "--preset", "standard", "--comfyui", tmp_path, "--json").json
    findings = {finding["name"]: finding for finding in report["findings"]}
    assert not report["ready"]
    assert "download it again" in findings["wan_2.1_vae.safetensors"]["detail"]
    assert [findings[name]["status"] for name in ("Qwen/Qwen3.5-9B", "transformers")] == ["problem", "ok"]
    assert "not measured" in findings["VRAM"]["detail"]
    presets = cli("models", "list", "--json").json["presets"]
    assert [(preset["name"], preset["installed"]) for preset in presets] == [(n, False) for n in catalogue().presets]
