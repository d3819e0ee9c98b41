"""Qwen models of the real architectures, with few and random weights."""

import torch
import transformers as tf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

CONTROL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>"]
CONTROL += ["<|image_pad|>", "<|video_pad|>"]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.content is string %}{{ m.content }}{% else %}"
    "{% for c in m.content %}{% if c.type == 'image' %}<|vision_start|><|image_pad|><|vision_end|>"
    "{% else %}{{ c.text }}{% endif %}{% endfor %}{% endif %}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n<think>\n{% if enable_thinking is false %}\n</think>\n\n{% endif %}"
)


def tokenizer():
    """Byte-level, so that any text survives a round trip."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=300,
        special_tokens=CONTROL,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    core.train_from_iterator(["yes no Yes No", "Yes yes", "no", "No", "open", "closed"], trainer)
    return tf.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<|im_end|>", pad_token="<|endoftext|>", chat_template=TEMPLATE
    )


def token_ids(words):
    names = {"image": "image_pad", "video": "video_pad", "vision_start": "vision_start", "vision_end": "vision_end"}
    return {f"{name}_token_id": words.convert_tokens_to_ids(f"<|{token}|>") for name, token in names.items()}


def text_config(words, **more):
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 2, "num_key_value_heads": 1}
    return {
        "vocab_size": len(words) + 20,
        "num_hidden_layers": 2,
        "bos_token_id": 0,
        "eos_token_id": 2,
        **sizes,
        **more,
    }


def save_qwen(folder, family):
    torch.manual_seed(0)
    words = tokenizer()
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [6, 5, 5], "mrope_interleaved": True}
    text = text_config(words, head_dim=32, initializer_range=0.2, rope_parameters=rope)
    vision = {"depth": 2, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 64}
    vision["initializer_range"] = 0.2
    if family == "qwen3.5":
        text["rope_parameters"]["partial_rotary_factor"] = 1.0
        text["layer_types"] = ["linear_attention", "full_attention"]
        text |= {"linear_key_head_dim": 16, "linear_value_head_dim": 16}
        text |= {"linear_num_key_heads": 2, "linear_num_value_heads": 4}
        config = tf.Qwen3_5Config(text_config=text, vision_config=vision, **token_ids(words))
    else:
        vision["deepstack_visual_indexes"] = [0]
        config = tf.Qwen3VLConfig(text_config=text, vision_config=vision, **token_ids(words))
    tf.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    images = tf.Qwen2VLImageProcessor(patch_size=16, size={"shortest_edge": 32 * 32, "longest_edge": 160 * 160})
    tf.Qwen3VLProcessor(images, words, tf.Qwen3VLVideoProcessor(), chat_template=TEMPLATE).save_pretrained(folder)
    return folder
