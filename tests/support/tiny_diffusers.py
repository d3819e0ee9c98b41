"""Builds diffusers pipelines that have the real architectures, but only a few random weights."""

import diffusers
import torch
import transformers
from safetensors.torch import save_file

from support.tiny_vlms import CHAT_TEMPLATE, make_tokenizer, text_config, token_ids

_WAN_VAE = {"base_dim": 4, "z_dim": 16, "dim_mult": [1, 1, 1, 1], "num_res_blocks": 1}
_WAN_TRANSFORMER = {"num_attention_heads": 2, "attention_head_dim": 12, "text_dim": 32, "ffn_dim": 32, "num_layers": 2}


def _wan_parts():
    tokenizer = make_tokenizer()
    text = transformers.UMT5Config(vocab_size=len(tokenizer), d_model=32, d_kv=8, d_ff=32, num_layers=1, num_heads=2)
    return {
        "tokenizer": tokenizer,
        "text_encoder": transformers.UMT5EncoderModel(text),
        "vae": diffusers.AutoencoderKLWan(**_WAN_VAE),
        "scheduler": diffusers.UniPCMultistepScheduler(
            prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=3
        ),
    }


def _wan():
    experts = {
        name: diffusers.WanTransformer3DModel(in_channels=36, **_WAN_TRANSFORMER)
        for name in ("transformer", "transformer_2")
    }
    return diffusers.WanImageToVideoPipeline(**_wan_parts(), **experts, boundary_ratio=0.9)


def _vace():
    return diffusers.WanVACEPipeline(
        **_wan_parts(), transformer=diffusers.WanVACETransformer3DModel(vace_layers=[0], **_WAN_TRANSFORMER)
    )


def _qwen():
    tokenizer = make_tokenizer()
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [6, 5, 5]}
    vision = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 64}
    config = transformers.Qwen2_5_VLConfig(
        text_config=text_config(tokenizer, rope_parameters=rope), vision_config=vision, **token_ids(tokenizer)
    )
    return diffusers.QwenImageEditPlusPipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True, shift_terminal=0.02),
        vae=diffusers.AutoencoderKLQwenImage(**_WAN_VAE),
        text_encoder=transformers.Qwen2_5_VLForConditionalGeneration(config),
        tokenizer=tokenizer,
        processor=transformers.Qwen2VLProcessor(
            transformers.Qwen2VLImageProcessor(), tokenizer, transformers.Qwen2VLVideoProcessor(), CHAT_TEMPLATE
        ),
        transformer=diffusers.QwenImageTransformer2DModel(
            num_layers=1,
            attention_head_dim=16,
            num_attention_heads=1,
            joint_attention_dim=64,
            axes_dims_rope=(8, 4, 4),
            zero_cond_t=True,
        ),
    )


def _klein():
    tokenizer = make_tokenizer()
    return diffusers.Flux2KleinPipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True),
        vae=diffusers.AutoencoderKLFlux2(block_out_channels=(4, 4, 4, 4), layers_per_block=1, norm_num_groups=1),
        # The pipeline reads layers 9, 18 and 27.
        text_encoder=transformers.Qwen3ForCausalLM(
            transformers.Qwen3Config(**text_config(tokenizer, num_hidden_layers=28, head_dim=8))
        ),
        tokenizer=tokenizer,
        transformer=diffusers.Flux2Transformer2DModel(
            num_layers=1,
            num_single_layers=1,
            attention_head_dim=16,
            num_attention_heads=1,
            joint_attention_dim=192,
            axes_dims_rope=(4, 4, 4, 4),
            guidance_embeds=False,
        ),
        is_distilled=True,
    )


BUILDERS = {"wan2.2-flf-14b": _wan, "wan2.1-vace-1.3b": _vace, "qwen-image-edit-2511": _qwen, "flux2-klein-4b": _klein}


def save_pipeline(folder, name):
    """Saves a tiny pipeline for this catalogue model, laid out as on the hub, and returns the folder."""
    torch.manual_seed(0)
    pipeline = BUILDERS[name]()
    pipeline.save_pretrained(folder)
    return folder


def save_lora(path, layers, width, value):
    """Saves a LoRA in the key style of the published speed LoRAs, which is not diffusers' own."""
    tensors = {}
    for layer in layers:
        tensors[f"{layer}.lora_down.weight"] = torch.full((2, width), value)
        tensors[f"{layer}.lora_up.weight"] = torch.full((width, 2), value)
        tensors[f"{layer}.alpha"] = torch.tensor(2.0)
    save_file(tensors, path)
    return path
