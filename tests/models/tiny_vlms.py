"""The real model and processor classes of each VLM family, with tiny random weights and no download."""

import json
from functools import cache

import torch
import transformers as tf
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

WORDS = "Yes No yes no Answer: Is there a red green blue square in the image? Which colour A. B. C. user assistant"
MARKS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
# Weights this large make the logits depend plainly on every pixel and position.
SPREAD = {"initializer_range": 0.2}
TOWER = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, **SPREAD}


@cache
def _vocabulary():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False)
    tokenizer.train_from_iterator([WORDS, *WORDS.split()], trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return model["vocab"], [tuple(pair) for pair in model["merges"]]


def tokenizer_with(marks=(), **named):
    vocabulary, merges = _vocabulary()
    tokenizer = tf.Qwen2Tokenizer(dict(vocabulary), merges, eos_token="<|im_end|>", extra_special_tokens=named)
    tokenizer.add_tokens([*MARKS, *marks], special_tokens=True)
    return tokenizer


def template(image):
    return (
        "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{% for part in turn.content %}"
        "{% if part.type == 'image' %}" + image + "{% else %}{{ part.text }}{% endif %}{% endfor %}<|im_end|>\n"
        "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    )


def text_config(tokenizer, **changes):
    ends = {"bos_token_id": None, "eos_token_id": tokenizer.eos_token_id, "pad_token_id": tokenizer.pad_token_id}
    sizes = {"vocab_size": len(tokenizer), "num_key_value_heads": 2, "max_position_embeddings": 4096}
    return TOWER | ends | sizes | changes


def _qwen(kind, videos, patch_size, most_pixels):
    marks = {"image": "<|image_pad|>", "video": "<|video_pad|>"}
    marks |= {"vision_start": "<|vision_start|>", "vision_end": "<|vision_end|>"}
    tokenizer = tokenizer_with(marks.values())
    areas = {"shortest_edge": 56**2, "longest_edge": most_pixels}
    images = tf.Qwen2VLImageProcessor(size=areas, patch_size=patch_size)
    processor = kind(images, tokenizer, videos, chat_template=template("<|vision_start|><|image_pad|><|vision_end|>"))
    return processor, {f"{name}_token_id": tokenizer.convert_tokens_to_ids(mark) for name, mark in marks.items()}


def _rope(sections=(2, 3, 3), **more):
    return {"rope_type": "default", "rope_theta": 10_000.0, "mrope_section": list(sections), **more}


def qwen2_5_vl(text=None, vision=None, most_pixels=224**2):
    processor, ids = _qwen(tf.Qwen2_5_VLProcessor, tf.Qwen2VLVideoProcessor(), 14, most_pixels)
    text = text_config(processor.tokenizer, rope_parameters=_rope()) | (text or {})
    tower = {"depth": 2, "hidden_size": 64, "intermediate_size": 64, "num_heads": 4, "fullatt_block_indexes": [1]}
    vision = tower | SPREAD | {"out_hidden_size": text["hidden_size"]} | (vision or {})
    return tf.Qwen2_5_VLConfig(text_config=text, vision_config=vision, **ids), processor


def qwen3_vl():
    processor, ids = _qwen(tf.Qwen3VLProcessor, tf.Qwen3VLVideoProcessor(), 16, 224**2)
    text = text_config(processor.tokenizer, head_dim=16, rope_parameters=_rope((4, 2, 2), mrope_interleaved=True))
    vision = {"depth": 2, "hidden_size": 64, "intermediate_size": 64, "num_heads": 4, "out_hidden_size": 64}
    vision |= SPREAD | {"num_position_embeddings": 16, "deepstack_visual_indexes": [0, 1]}
    return tf.Qwen3VLConfig(text_config=text, vision_config=vision, **ids), processor


def internvl():
    tokenizer = tokenizer_with(
        start_image_token="<img>", end_image_token="</img>", context_image_token="<IMG_CONTEXT>", video_token="<video>"
    )
    images = tf.GotOcr2ImageProcessor(size={"height": 56, "width": 56})
    processor = tf.InternVLProcessor(images, tokenizer, tf.InternVLVideoProcessor(), 4, template("<IMG_CONTEXT>\n"))
    config = tf.InternVLConfig(
        vision_config=TOWER | {"image_size": (56, 56), "patch_size": (14, 14)},
        text_config=text_config(tokenizer, model_type="qwen2"),
        image_token_id=processor.image_token_id,
        image_seq_length=4,
    )
    return config, processor


def llava_onevision():
    tokenizer = tokenizer_with(["<image>", "<video>"])
    grids = [[42 * rows, 42 * columns] for rows in range(1, 5) for columns in range(1, 5)]
    images = tf.LlavaOnevisionImageProcessor(size={"height": 42, "width": 42}, image_grid_pinpoints=grids)
    videos = tf.LlavaOnevisionVideoProcessor()
    processor = tf.LlavaOnevisionProcessor(images, tokenizer, videos, 9, "full", template("<image>"))
    vision = {"model_type": "siglip_vision_model", "image_size": 42, "patch_size": 14, "vision_use_head": False}
    config = tf.LlavaOnevisionConfig(
        vision_config=TOWER | vision,
        text_config=text_config(tokenizer, model_type="qwen2"),
        image_token_index=processor.image_token_id,
        video_token_index=processor.video_token_id,
        image_grid_pinpoints=grids,
    )
    return config, processor


def idefics3():
    tiles = [f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)]
    tokenizer = tokenizer_with(["<image>", "<fake_token_around_image>", "<end_of_utterance>", "<global-img>", *tiles])
    images = tf.Idefics3ImageProcessor(size={"longest_edge": 128}, max_image_size={"longest_edge": 64})
    processor = tf.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=template("<image>"))
    config = tf.Idefics3Config(
        vision_config=TOWER | {"image_size": 64, "patch_size": 16},
        text_config=text_config(tokenizer, model_type="llama"),
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.pad_token_id,
        scale_factor=2,
    )
    return config, processor


def llava():
    """A family that heeflow knows nothing of."""
    tokenizer = tokenizer_with(["<image>"])
    images = tf.CLIPImageProcessor(size={"shortest_edge": 42}, crop_size={"height": 42, "width": 42})
    processor = tf.LlavaProcessor(images, tokenizer, 14, "default", template("<image>"), num_additional_image_tokens=1)
    config = tf.LlavaConfig(
        vision_config=TOWER | {"model_type": "clip_vision_model", "image_size": 42, "patch_size": 14},
        text_config=text_config(tokenizer, model_type="qwen2"),
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
    )
    return config, processor


FAST_VLMS = {family.__name__: family for family in (qwen2_5_vl, qwen3_vl, internvl, llava_onevision, idefics3)}
VLMS = FAST_VLMS | {"llava": llava}


def save_vlm(family, folder):
    config, processor = VLMS[family]()
    torch.manual_seed(0)
    tf.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)
