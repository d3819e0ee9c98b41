"""Random weights for core's own architectures, as small as its detection allows."""

import torch
from safetensors.torch import save_file

WIDTH = 128


def _save(path, module, **extra):
    path.parent.mkdir(parents=True, exist_ok=True)
    tensors = {}
    for name, tensor in module.state_dict().items():
        scale = name.endswith(("gamma", "scale", "running_var")) or ("norm" in name and name.endswith("weight"))
        if scale and tensor.squeeze().ndim == 1:
            tensors[name] = torch.ones(tensor.shape, dtype=torch.bfloat16)
        else:
            spread = tensor[0].numel() ** -0.5 if tensor.ndim > 1 else 0.02
            tensors[name] = torch.empty(tensor.shape, dtype=torch.bfloat16).normal_(0, spread)
    save_file({**tensors, **extra}, path)


def write_weights(models):
    from comfy.ldm.flux.model import Flux
    from comfy.ldm.minimax.model import MiniMaxH3Model
    from comfy.ldm.models.autoencoder import AutoencoderKL
    from comfy.ldm.qwen_image.model import QwenImageTransformer2DModel
    from comfy.ldm.wan.model import VaceWanModel, WanModel
    from comfy.ldm.wan.vae import WanVAE
    from comfy.ops import disable_weight_init as operations

    torch.manual_seed(0)
    unets, vaes = models / "diffusion_models", models / "vae"
    common = {"operations": operations, "device": "meta", "dtype": torch.bfloat16}
    wan = {"dim": WIDTH, "ffn_dim": WIDTH, "num_heads": 1, "num_layers": 1, **common}
    for expert in ("high", "low"):
        _save(unets / f"wan_{expert}.safetensors", WanModel(in_dim=36, **wan))
    _save(unets / "vace.safetensors", VaceWanModel(vace_layers=1, vace_in_dim=96, **wan))
    _save(unets / "qwen.safetensors", QwenImageTransformer2DModel(num_layers=1, **common))
    h3 = {
        "hidden_size": WIDTH,
        "num_layers": 1,
        "token_refiner_num_layers": 1,
        "num_attention_heads": 1,
        "text_dim": 64,
    }
    h3 |= {"ffn_hidden_size": WIDTH, "time_embed_hidden_size": WIDTH, "time_embed_dim": WIDTH}
    _save(unets / "minimax.safetensors", MiniMaxH3Model(**h3, **common))
    klein = {"in_channels": 128, "out_channels": 128, "vec_in_dim": None, "context_in_dim": 64, "hidden_size": WIDTH}
    klein |= {"mlp_ratio": 3.0, "num_heads": 1, "depth": 1, "depth_single_blocks": 1, "axes_dim": [32] * 4}
    klein |= {"theta": 2000, "patch_size": 1, "qkv_bias": False, "guidance_embed": False, "txt_ids_dims": [3]}
    klein |= {"global_modulation": True, "mlp_silu_act": True, "ops_bias": False}
    _save(unets / "klein.safetensors", Flux(**klein, **common))

    _save(vaes / "wan.safetensors", WanVAE(dim=16, z_dim=16, temperal_downsample=[False, True, True]))
    shape = {"double_z": True, "z_channels": 32, "resolution": 256, "in_channels": 3, "out_ch": 3, "ch": 128}
    shape |= {"ch_mult": [1, 2, 4, 4], "num_res_blocks": 2, "attn_resolutions": [], "batch_norm_latent": True}
    _save(vaes / "flux2.safetensors", AutoencoderKL(ddconfig=shape, embed_dim=32))

    (models / "loras").mkdir(exist_ok=True)
    lora = {"lora_down": torch.randn(2, WIDTH), "lora_up": torch.randn(WIDTH, 2)}
    tensors = {f"diffusion_model.blocks.0.self_attn.v.{name}.weight": tensor for name, tensor in lora.items()}
    save_file(tensors, models / "loras" / "wan.safetensors")
