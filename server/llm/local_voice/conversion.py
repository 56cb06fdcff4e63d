"""Whisper's published weights as an 8-bit CTranslate2 model. The stock converter needs torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
SOURCE_FILES = ("config.json", "generation_config.json", TOKENIZER, WEIGHTS)
CONVERTED_WEIGHTS = "model.bin"
_SECONDS_PER_TIMESTAMP = 0.02


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    if not isinstance(config, dict) or config.get("model_type") != "whisper":
        raise ValueError("it is not a Whisper model")
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    weights = _Weights(load_file(source / WEIGHTS))
    weights.fill_encoder(spec.encoder)
    weights.fill_decoder(spec.decoder)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.register_vocabulary(_vocabulary(source, config["vocab_size"]))
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copyfile(source / TOKENIZER, target / TOKENIZER)


def read_tokenizer(folder: Path) -> Tokenizer:
    # Unlike `from_file`, this raises errors that can be caught by kind.
    return Tokenizer.from_buffer((folder / TOKENIZER).read_bytes())


def _vocabulary(folder: Path, size: int) -> list[str]:
    ids = read_tokenizer(folder).get_vocab()
    # Older tokenizer files leave the timestamps out.
    missing = (f"<|{step * _SECONDS_PER_TIMESTAMP:.2f}|>" for step in range(size - len(ids)))
    return [*sorted(ids, key=ids.__getitem__), *missing]


class _Weights:
    def __init__(self, tensors: dict[str, Any]) -> None:
        self._tensors = {
            name.removeprefix("model."): tensor.astype(np.float32, copy=False)
            for name, tensor in tensors.items()
        }

    def fill_encoder(self, spec: Any) -> None:
        self._affine(spec.conv1, "encoder.conv1")
        self._affine(spec.conv2, "encoder.conv2")
        self._stack(spec, "encoder")

    def fill_decoder(self, spec: Any) -> None:
        embeddings = self._tensors["decoder.embed_tokens.weight"]
        spec.embeddings.weight = spec.projection.weight = embeddings
        self._stack(spec, "decoder")
        for index, layer in enumerate(spec.layer):
            name = f"decoder.layers.{index}.encoder_attn"
            self._attention(layer.attention, name, fused=(("q",), ("k", "v"), ("out",)))

    def _stack(self, spec: Any, side: str) -> None:
        spec.position_encodings.encodings = self._tensors[f"{side}.embed_positions.weight"]
        self._norm(spec.layer_norm, f"{side}.layer_norm")
        for index, layer in enumerate(spec.layer):
            name = f"{side}.layers.{index}"
            fused = (("q", "k", "v"), ("out",))
            self._attention(layer.self_attention, f"{name}.self_attn", fused)
            self._norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            self._affine(layer.ffn.linear_0, f"{name}.fc1")
            self._affine(layer.ffn.linear_1, f"{name}.fc2")

    def _attention(self, spec: Any, name: str, fused: tuple[tuple[str, ...], ...]) -> None:
        self._norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, parts in zip(spec.linear, fused, strict=True):
            self._affine(linear, *(f"{name}.{part}_proj" for part in parts))

    def _affine(self, spec: Any, *names: str) -> None:
        weights = [self._tensors[f"{name}.weight"] for name in names]
        # Whisper's key projections have no bias.
        zeros = np.zeros(len(weights[0]), np.float32)
        spec.weight = np.concatenate(weights)
        spec.bias = np.concatenate([self._tensors.get(f"{name}.bias", zeros) for name in names])

    def _norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
