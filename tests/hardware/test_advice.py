"""Tests Doctor's checks of the hardware and its recommendation. Every GPU here is made up."""

from types import SimpleNamespace

import psutil
import pytest
import torch

from worldstate.backends.catalogue import catalogue
from worldstate.backends.diffusers.pipeline import diffusion_dtype
from worldstate.backends.hardware import ram
from worldstate.backends.hardware.advice import recommend
from worldstate.backends.hardware.computer import Computer
from worldstate.backends.hardware.ram import GIB


@pytest.fixture
def pretend(monkeypatch):
    def have(vram_gib, ram_gib, has_bfloat16=True):
        card = SimpleNamespace(name="Some Card", total_memory=vram_gib * GIB)
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: card)
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: has_bfloat16)
        monkeypatch.setattr("worldstate.backends.hardware.computer.total_ram", lambda: ram_gib * GIB)

    return have


@pytest.mark.parametrize(
    ("vram", "ram_gib", "in_comfyui", "preset", "quantize", "reason"),
    [
        (0, 256, False, "draft", "none", "no CUDA GPU"),
        (7.8, 32, True, "draft", "none", "light preset is meant for 12"),
        (11.7, 31.3, False, "light", "8-bit", "standard preset is meant for 24"),
        (15.9, 15.6, True, "light", "none", ""),
        (15.9, 15.6, False, "draft", "none", "should fit in ComfyUI"),
        (23.6, 31.3, True, "light", "none", "GiB of RAM."),
        (23.6, 62.7, True, "standard", "none", ""),
        (23.6, 62.7, False, "light", "none", "should fit in ComfyUI"),
        (79.2, 125, False, "standard", "none", ""),
    ],
)
def test_the_recommendation_follows_both_kinds_of_memory(vram, ram_gib, in_comfyui, preset, quantize, reason):
    computer = Computer(ram_gib=ram_gib)
    if vram:
        computer = computer.but(device="cuda", gpu="Some Card", vram_gib=vram)
    recommended = recommend(computer, in_comfyui)
    assert (recommended.preset, recommended.quantize) == (preset, quantize)
    assert reason in recommended.reason


def test_doctor_reports_short_ram_an_old_card_and_what_to_use_instead(cli, pretend):
    pretend(vram_gib=12, ram_gib=32, has_bfloat16=False)
    report = cli("doctor", "--preset", "standard", "--json").json
    findings = {finding["name"]: finding for finding in report["findings"]}
    assert findings["RAM"]["status"] == "warning" and "estimated" in findings["RAM"]["detail"]
    assert "4-bit" in findings["VRAM"]["detail"]
    assert "Qwen-Image-Edit-2511 runs in float32" in findings["bfloat16"]["detail"]
    assert (report["recommended"]["preset"], report["recommended"]["quantize"]) == ("light", "8-bit")
    assert "light preset, with 8-bit quantisation (--quantize 8-bit)" in cli("doctor").stdout


@pytest.mark.parametrize(
    ("has_bfloat16", "wan", "qwen"), [(True, torch.bfloat16, torch.bfloat16), (False, torch.float16, torch.float32)]
)
def test_only_a_card_that_has_bfloat16_is_given_it(pretend, has_bfloat16, wan, qwen):
    pretend(vram_gib=24, ram_gib=64, has_bfloat16=has_bfloat16)
    models = [catalogue().model(name) for name in ("wan2.2-flf-14b", "qwen-image-edit-2511")]
    assert [diffusion_dtype(model, torch.device("cuda")) for model in models] == [wan, qwen]


@pytest.mark.parametrize(("limit", "total", "available"), [("max", 500, 400), (16 * GIB, 16, 10)])
def test_a_containers_limit_counts_and_not_its_hosts_ram(tmp_path, monkeypatch, limit, total, available):
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    monkeypatch.setattr(ram, "_CONTAINER_LIMIT_FILES", [tmp_path / "memory.max", tmp_path / "absent"])
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=500 * GIB, available=400 * GIB))
    monkeypatch.setattr(ram, "used_ram", lambda: 6 * GIB)
    assert (ram.total_ram(), ram.available_ram()) == (total * GIB, available * GIB)
