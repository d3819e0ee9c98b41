"""Holds the Qwen-Image-2.1 entry to ComfyUI's published template, and checks that its licence is told."""

from support.comfy_templates import template_nodes, widgets
from worldstate.backends.catalogue import catalogue

NAME = "qwen-image-2.1"
MODEL = catalogue().model(NAME)
TEMPLATE = "image_qwen_image_2_1_image_edit"


def test_its_files_and_settings_are_the_templates():
    published = [file for node in template_nodes(TEMPLATE) for file in node.get("properties", {}).get("models", ())]
    for file in MODEL.files:
        assert {"name": file.name, "url": file.url, "directory": file.folder} in published
    assert {values[1] for values in widgets(TEMPLATE, "CLIPLoader")} == {MODEL.clip_type}
    ours = MODEL.sampling()
    for template in (TEMPLATE, "image_qwen_image_2_1_t2i"):
        assert widgets(template, "KSampler")[0][2:] == [ours.steps, ours.cfg, ours.sampler, "simple", 1]
        # The recipe leaves this node out, which is right only while the template has the model's own defaults.
        assert widgets(template, "QwenImage21Cache") == [["auto", "default"]]


def test_it_takes_as_many_pictures_as_the_template_says_under_the_same_names():
    notes = " ".join(text for (text,) in widgets(TEMPLATE, "MarkdownNote"))
    pictures = MODEL.max_references + 1
    assert f"Up to {pictures} reference images" in notes and "image_1 is the edit target" in notes
    assert f"`{MODEL.dialect.frame}` ... `{MODEL.dialect.picture(pictures)}`" in notes


def test_klein_is_spoken_to_as_in_its_template():
    prompts = widgets("image_flux2_klein_image_edit_4b_distilled", "CLIPTextEncode")
    assert any(catalogue().model("flux2-klein-4b").dialect.picture(2) in prompt for (prompt,) in prompts)


def test_it_is_in_no_preset_and_its_licence_is_told_before_a_download(cli, tmp_path):
    assert all(NAME not in preset.models for preset in catalogue().presets.values())
    (tmp_path / "models").mkdir()
    refused = cli("models", "download", NAME, "--comfyui", tmp_path)
    assert refused.exit_code == 2 and "non-commercial" in refused.stderr
    (row,) = [line for line in cli("models", "list").stdout.splitlines() if line.startswith(NAME)]
    assert "non-commercial" in row
