"""Checkpoints of every local backend's families, with the real classes and tiny random weights."""

import json
import string
import tempfile
from functools import cache
from pathlib import Path

import torch
import transformers as tf
from safetensors.torch import save_file
from tokenizers.pre_tokenizers import ByteLevel

from heeflow.models.backend import Host, backends
from tests.models.tiny_vlms import TOWER, VLMS, save_vlm, tokenizer_with

SQUARE = {"height": 64, "width": 64}
EYE = TOWER | {"image_size": 64, "patch_size": 8}
KINDS = {"id2label": {0: "cat", 1: "kite", 2: "boat"}}
DETR_SIZES = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
DETR_SIZES |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "num_queries": 12}
_FOLDER = tempfile.TemporaryDirectory(prefix="heeflow-tiny-")


def _clip_tokenizer():
    letters = sorted(ByteLevel.alphabet())
    tokens = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    return tf.CLIPTokenizer({token: index for index, token in enumerate(tokens)}, [])


def _text_tower(tokenizer, length):
    ids = {name: getattr(tokenizer, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
    return TOWER | ids | {"vocab_size": len(tokenizer), "max_position_embeddings": length}


def siglip():
    """SigLIP 2 of a fixed size is this class too."""
    tokenizer = tokenizer_with()
    network = tf.SiglipModel(tf.SiglipConfig(text_config=_text_tower(tokenizer, 64), vision_config=EYE))
    return network, tf.SiglipProcessor(tf.SiglipImageProcessor(size=SQUARE), tokenizer)


def siglip2_naflex():
    tokens = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "▁", *string.ascii_lowercase]
    tokenizer = tf.Siglip2Tokenizer({token: index for index, token in enumerate(tokens)}, [])
    vision = TOWER | {"num_patches": 64, "patch_size": 8}
    network = tf.Siglip2Model(tf.Siglip2Config(text_config=_text_tower(tokenizer, 64), vision_config=vision))
    return network, tf.Siglip2Processor(tf.Siglip2ImageProcessor(patch_size=8, max_num_patches=64), tokenizer)


def clip():
    tokenizer = _clip_tokenizer()
    network = tf.CLIPModel(tf.CLIPConfig(text_config=_text_tower(tokenizer, 77), vision_config=EYE, projection_dim=32))
    return network, tf.CLIPProcessor(tf.CLIPImageProcessor(size={"shortest_edge": 64}, crop_size=SQUARE), tokenizer)


def detr():
    backbone = tf.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16, 16, 32], depths=[1] * 4, out_features=["stage4"])
    network = tf.DetrForObjectDetection(tf.DetrConfig(backbone_config=backbone, init_std=0.2, **DETR_SIZES, **KINDS))
    return network, tf.DetrImageProcessor()


def d_fine():
    backbone = tf.HGNetV2Config(
        stem_channels=[3, 8, 8],
        stage_in_channels=[8, 16, 32, 32],
        stage_mid_channels=[8] * 4,
        stage_out_channels=[16, 32, 32, 32],
        hidden_sizes=[16, 32, 32, 32],
        stage_num_blocks=[1] * 4,
        stage_numb_of_layers=[1] * 4,
        out_features=["stage2", "stage3", "stage4"],
    )
    widths = {"encoder_in_channels": [32] * 3, "decoder_in_channels": [32] * 3, "encoder_hidden_dim": 32}
    network = tf.DFineForObjectDetection(tf.DFineConfig(backbone_config=backbone, **widths, **DETR_SIZES, **KINDS))
    return _enliven(network), tf.RTDetrImageProcessor(size={"height": 128, "width": 128})


def owlv2():
    tokenizer = _clip_tokenizer()
    config = tf.Owlv2Config(text_config=_text_tower(tokenizer, 16), vision_config=EYE, projection_dim=64)
    return _enliven(tf.Owlv2ForObjectDetection(config)), tf.Owlv2Processor(
        tf.Owlv2ImageProcessor(size=SQUARE), tokenizer
    )


def grounding_dino():
    # The model knows BERT's marks by their numbers.
    tokens = [f"[unused{index}]" for index in range(1030)]
    for index, mark in {
        0: "[PAD]",
        100: "[UNK]",
        101: "[CLS]",
        102: "[SEP]",
        103: "[MASK]",
        1012: ".",
        1029: "?",
    }.items():
        tokens[index] = mark
    tokens += ["red", "green", "square", "object", *string.ascii_lowercase, *(f"##{x}" for x in string.ascii_lowercase)]
    tokenizer = tf.BertTokenizer({token: index for index, token in enumerate(tokens)})
    config = tf.GroundingDinoConfig(
        backbone_config=tf.SwinConfig(
            embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, window_size=4, out_indices=[2, 3, 4]
        ),
        text_config=TOWER | {"model_type": "bert", "vocab_size": len(tokens)},
        max_text_len=40,
        **DETR_SIZES,
    )
    network = tf.GroundingDinoForObjectDetection(config)
    return network, tf.GroundingDinoProcessor(tf.GroundingDinoImageProcessor(), tokenizer)


def _enliven(network):
    """As these are initialised, the image fades out or saturates on its way through, and all boxes tie."""
    for part in network.modules():
        if isinstance(part, torch.nn.Conv2d | torch.nn.Linear):
            torch.nn.init.kaiming_normal_(part.weight, nonlinearity="linear")
    return network


def save_open_clip(folder):
    import open_clip

    vision = {"image_size": 64, "patch_size": 16, "width": 32, "layers": 1, "head_width": 16}
    config = {"embed_dim": 32, "vision_cfg": vision, "text_cfg": {"width": 32, "heads": 2, "layers": 1}}
    folder.mkdir()
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    save_file(open_clip.CLIP(**config).state_dict(), folder / "open_clip_model.safetensors")


DETECTORS = {family.__name__: family for family in (detr, d_fine, owlv2, grounding_dino)}
ENCODERS = {family.__name__: family for family in (siglip, siglip2_naflex, clip)}


@cache
def checkpoint(family):
    """The folder of that family's checkpoint, which is written once."""
    folder = Path(_FOLDER.name, family)
    torch.manual_seed(0)
    if family in VLMS:
        save_vlm(family, folder)
    elif family == "open_clip":
        save_open_clip(folder)
    else:
        for part in (DETECTORS | ENCODERS)[family]():
            part.save_pretrained(folder)
    return str(folder)


def load_tiny(family, host=None, **settings):
    """A new model, loaded by its backend as a user's would be."""
    role = "vlm" if family in VLMS else "detector" if family in DETECTORS else "encoder"
    small = {"vlm": {"side": 168}, "detector": {"side": 128, "threshold": 0.0}, "encoder": {}}[role]
    backend = backends(role)["open_clip" if family == "open_clip" else "transformers"]
    settings = {"name": checkpoint(family), "precision": "float32"} | small | settings
    return backend.from_settings(settings).load(host or Host())


@cache
def tiny(family, **settings):
    """A model that tests share, with the host that holds its cache."""
    host = Host()
    model = load_tiny(family, host, **settings)
    model.host = host
    return model
