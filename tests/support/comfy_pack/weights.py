"""Writes random weights for ComfyUI's own architectures, as small as its model detection allows."""

import torch
from safetensors.torch import save_file

WIDTH = 128

_ON_META = {"device": "meta", "dtype": torch.bfloat16}
"""Builds a model without allocating its weights, since only their names and shapes are used."""


def write_weights(models_folder):
    """Writes every model file that the recipes' tests load into ComfyUI's models folder, unless they are there."""
    last_file = models_folder / "loras" / "wan.safetensors"
    if last_file.exists():
        return
    torch.manual_seed(0)
    for name, model in _diffusion_models().items():
        _save_random(models_folder / "diffusion_models" / f"{name}.safetensors", model)
    for name, vae in _vaes().items():
        _save_random(models_folder / "vae" / f"{name}.safetensors", vae)
    _save_wan_lora(last_file)


def _diffusion_models():
    from comfy.ldm.flux.model import Flux
    from comfy.ldm.minimax.model import MiniMaxH3Model
    from comfy.ldm.qwen_image.model import QwenImageTransformer2DModel
    from comfy.ldm.wan.model import VaceWanModel, WanModel
    from comfy.ops import disable_weight_init

    common = {"operations": disable_weight_init, **_ON_META}
    wan = {"dim": WIDTH, "ffn_dim": WIDTH, "num_heads": 1, "num_layers": 1, **common}
    return {
        "wan_high": WanModel(in_dim=36, **wan),
        "wan_low": WanModel(in_dim=36, **wan),
        "vace": VaceWanModel(vace_layers=1, vace_in_dim=96, **wan),
        "qwen": QwenImageTransformer2DModel(num_layers=1, **common),
        "minimax": MiniMaxH3Model(
            hidden_size=WIDTH,
            num_layers=1,
            token_refiner_num_layers=1,
            num_attention_heads=1,
            text_dim=64,
            ffn_hidden_size=WIDTH,
            time_embed_hidden_size=WIDTH,
            time_embed_dim=WIDTH,
            **common,
        ),
        "klein": Flux(
            in_channels=128,
            out_channels=128,
            vec_in_dim=None,
            context_in_dim=64,
            hidden_size=WIDTH,
            mlp_ratio=3.0,
            num_heads=1,
            depth=1,
            depth_single_blocks=1,
            axes_dim=[32] * 4,
            theta=2000,
            patch_size=1,
            qkv_bias=False,
            guidance_embed=False,
            txt_ids_dims=[3],
            global_modulation=True,
            mlp_silu_act=True,
            ops_bias=False,
            **common,
        ),
    }


def _vaes():
    from comfy.ldm.models.autoencoder import AutoencoderKL
    from comfy.ldm.wan.vae import WanVAE

    flux2_config = {
        "double_z": True,
        "z_channels": 32,
        "resolution": 256,
        "in_channels": 3,
        "out_ch": 3,
        "ch": 128,
        "ch_mult": [1, 2, 4, 4],
        "num_res_blocks": 2,
        "attn_resolutions": [],
        "batch_norm_latent": True,
    }
    return {
        "wan": WanVAE(dim=16, z_dim=16, temperal_downsample=[False, True, True]),
        "flux2": AutoencoderKL(ddconfig=flux2_config, embed_dim=32),
    }


def _save_random(path, module):
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({name: _random_like(name, tensor) for name, tensor in module.state_dict().items()}, path)


def _random_like(name, tensor):
    """Returns values that keep the activations in range: ones for a norm's scale, and small noise for the rest."""
    is_norm_weight = "norm" in name and name.endswith("weight")
    is_scale = is_norm_weight or name.endswith(("gamma", "scale", "running_var"))
    if is_scale and tensor.squeeze().ndim == 1:
        return torch.ones(tensor.shape, dtype=torch.bfloat16)
    spread = tensor[0].numel() ** -0.5 if tensor.ndim > 1 else 0.02
    return torch.empty(tensor.shape, dtype=torch.bfloat16).normal_(0, spread)


def _save_wan_lora(path):
    path.parent.mkdir(exist_ok=True)
    layer = "diffusion_model.blocks.0.self_attn.v"
    tensors = {f"{layer}.lora_down.weight": torch.randn(2, WIDTH), f"{layer}.lora_up.weight": torch.randn(WIDTH, 2)}
    save_file(tensors, path)
