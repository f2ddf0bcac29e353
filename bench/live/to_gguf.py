"""Converts a Llama-shaped model with SmolLM's tokenizer from safetensors to GGUF: to_gguf.py FOLDER OUT

llama.cpp's own converter needs PyTorch, and conda-forge's build does not include it.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

folder, out = Path(sys.argv[1]), sys.argv[2]
config = json.loads((folder / "config.json").read_text())
heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]

writer = gguf.GGUFWriter(out, "llama")
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_block_count(config["num_hidden_layers"])
writer.add_head_count(heads)
writer.add_head_count_kv(kv_heads)
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

tokenizer = json.loads((folder / "tokenizer.json").read_text())
vocabulary = tokenizer["model"]["vocab"]
special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
tokens = sorted(vocabulary, key=vocabulary.get)
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
writer.add_add_bos_token(False)
gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def interleaved(weights, count):
    """Hugging Face stores the two halves of each head's rotation apart, and llama.cpp wants them in pairs."""
    return weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
data = np.memmap(folder / "model.safetensors", mode="r")
start = 8 + int.from_bytes(data[:8], "little")
for name, tensor in json.loads(bytes(data[8:start])).items():
    if name == "__metadata__":
        continue
    assert tensor["dtype"] == "BF16", f"{name} is {tensor['dtype']}"
    begin, end = tensor["data_offsets"]
    weights = data[start + begin : start + end].view(np.uint16).reshape(tensor["shape"])
    if name.endswith(("q_proj.weight", "k_proj.weight")):
        weights = interleaved(weights, heads if "q_proj" in name else kv_heads)
    renamed = names.get_name(name, try_suffixes=[".weight"])
    if weights.ndim == 1:
        writer.add_tensor(renamed, (weights.astype(np.uint32) << 16).view(np.float32))
    else:
        writer.add_tensor(renamed, weights, raw_dtype=gguf.GGMLQuantizationType.BF16)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
