"""Write a Hugging Face llama checkpoint with SmolLM's tokenizer as an F16 GGUF file.

usage: convert.py WEIGHTS_DIR TOKENIZER_DIR OUTPUT

conda-forge's llama.cpp has no converter, and llama.cpp's own needs PyTorch.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]
Document = dict[str, Any]


def read_json(path: Path) -> Document:
    document: Document = json.loads(path.read_bytes())
    return document


def read_tensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """Read a safetensors file of bfloat16, which safetensors' numpy loader refuses."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
        header.pop("__metadata__", None)
        for name, entry in header.items():
            if entry["dtype"] != "BF16":
                sys.exit(f"convert: {name} is {entry['dtype']}; use a BF16 checkpoint")
            start, end = entry["data_offsets"]
            file.seek(data_start + start)
            # A bfloat16 is the upper half of a float32.
            bits = np.frombuffer(file.read(end - start), "<u2").astype(np.uint32) << 16
            yield name, bits.view(np.float32).reshape(entry["shape"])


def interleave_rotary_pairs(weight: Tensor, heads: int) -> Tensor:
    """Hugging Face rotates a head's two halves together; llama.cpp, adjacent rows."""
    halves = weight.reshape(heads, 2, -1, weight.shape[1])
    return halves.swapaxes(1, 2).reshape(weight.shape)


def add_architecture(writer: gguf.GGUFWriter, config: Document) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    settings = read_json(folder / "tokenizer_config.json")
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(ids[settings["bos_token"]])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_unk_token_id(ids[settings["unk_token"]])
    writer.add_pad_token_id(ids[settings["pad_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])
    # The tokenizer's limit, not the weights', so that a substitute accepts the same prompts.
    writer.add_context_length(settings["model_max_length"])


def add_weights(writer: gguf.GGUFWriter, config: Document, path: Path) -> None:
    """Tied embeddings need no output tensor: llama.cpp then reuses the input one."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in read_tensors(path):
        if name.endswith("q_proj.weight"):
            tensor = interleave_rotary_pairs(tensor, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            tensor = interleave_rotary_pairs(tensor, config["num_key_value_heads"])
        # llama.cpp wants the norms, the only vectors, in F32.
        stored = tensor if tensor.ndim == 1 else tensor.astype(np.float16)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored)


def convert(weights: Path, tokenizer: Path, output: Path) -> None:
    config = read_json(weights / "config.json")
    writer = gguf.GGUFWriter(output, "llama")
    writer.add_name(weights.name)
    add_architecture(writer, config)
    add_tokenizer(writer, tokenizer)
    add_weights(writer, config, weights / "model.safetensors")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    convert(*map(Path, sys.argv[1:]))
