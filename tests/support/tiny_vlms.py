"""Builds Qwen VLMs that have the real architectures, but only a few random weights."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

CONTROL_TOKENS = [
    "<|endoftext|>",
    "<|im_start|>",
    "<|im_end|>",
    "<|vision_start|>",
    "<|vision_end|>",
    "<|image_pad|>",
    "<|video_pad|>",
]
CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.content is string %}{{ m.content }}{% else %}"
    "{% for c in m.content %}{% if c.type == 'image' %}<|vision_start|><|image_pad|><|vision_end|>"
    "{% else %}{{ c.text }}{% endif %}{% endfor %}{% endif %}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n<think>\n{% if enable_thinking is false %}\n</think>\n\n{% endif %}"
)


def make_tokenizer():
    """Returns a tokenizer that works on bytes, so that any text survives a round trip."""
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bpe.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=300,
        special_tokens=CONTROL_TOKENS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    bpe.train_from_iterator(["yes no Yes No", "Yes yes", "no", "No", "open", "closed"], trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=bpe, eos_token="<|im_end|>", pad_token="<|endoftext|>", chat_template=CHAT_TEMPLATE
    )


def token_ids(tokenizer):
    """Returns the fields of a Qwen configuration that give the ids of its vision tokens."""
    names = {"image": "image_pad", "video": "video_pad", "vision_start": "vision_start", "vision_end": "vision_end"}
    return {f"{name}_token_id": tokenizer.convert_tokens_to_ids(f"<|{token}|>") for name, token in names.items()}


def text_config(tokenizer, **overrides):
    """Returns the configuration of a tiny language model."""
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 2, "num_key_value_heads": 1}
    return {
        "vocab_size": len(tokenizer) + 20,
        "num_hidden_layers": 2,
        "bos_token_id": 0,
        "eos_token_id": 2,
        **sizes,
        **overrides,
    }


def save_qwen(folder, family):
    """Saves a tiny 'qwen3.5' or 'qwen3-vl' model with its processor, and returns the folder."""
    torch.manual_seed(0)
    tokenizer = make_tokenizer()
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [6, 5, 5], "mrope_interleaved": True}
    text = text_config(tokenizer, head_dim=32, initializer_range=0.2, rope_parameters=rope)
    vision = {"depth": 2, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 64}
    vision["initializer_range"] = 0.2
    if family == "qwen3.5":
        text["rope_parameters"]["partial_rotary_factor"] = 1.0
        text["layer_types"] = ["linear_attention", "full_attention"]
        text |= {"linear_key_head_dim": 16, "linear_value_head_dim": 16}
        text |= {"linear_num_key_heads": 2, "linear_num_value_heads": 4}
        config = transformers.Qwen3_5Config(text_config=text, vision_config=vision, **token_ids(tokenizer))
    else:
        vision["deepstack_visual_indexes"] = [0]
        config = transformers.Qwen3VLConfig(text_config=text, vision_config=vision, **token_ids(tokenizer))
    model = transformers.AutoModelForImageTextToText.from_config(config)
    model.save_pretrained(folder)

    images = transformers.Qwen2VLImageProcessor(
        patch_size=16, size={"shortest_edge": 32 * 32, "longest_edge": 160 * 160}
    )
    videos = transformers.Qwen3VLVideoProcessor()
    processor = transformers.Qwen3VLProcessor(images, tokenizer, videos, chat_template=CHAT_TEMPLATE)
    processor.save_pretrained(folder)
    return folder
