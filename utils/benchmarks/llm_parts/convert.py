"""Writes the example's default model as a GGUF file: convert.py FORMAT FILE"""

import json
import sys

import gguf
import vir
from chat import DEFAULT_MODEL
from checkpoint import Checkpoint
from from_hub import read_safetensors

CONTEXT = 8192


def add_settings(writer: gguf.GGUFWriter, model: Checkpoint) -> None:
    writer.add_block_count(model.layers)
    writer.add_context_length(CONTEXT)
    writer.add_embedding_length(model["token_embd"].columns)
    writer.add_feed_forward_length(model["blk.0.ffn_up"].rows)
    writer.add_head_count(model.heads)
    writer.add_head_count_kv(model.key_heads)
    writer.add_layer_norm_rms_eps(model.epsilon)
    writer.add_rope_freq_base(model.rope_base)


def add_tokenizer(writer: gguf.GGUFWriter, model: Checkpoint) -> None:
    assert model.tokenizer and model.stop_tokens[0] is not None
    ids = range(model.tokenizer.get_vocab_size())
    controls = model.tokenizer.get_added_tokens_decoder()
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([str(model.tokenizer.id_to_token(i)) for i in ids])
    writer.add_token_types([gguf.TokenType.CONTROL if i in controls else gguf.TokenType.NORMAL for i in ids])
    writer.add_token_merges([" ".join(pair) for pair in json.loads(model.tokenizer.to_str())["model"]["merges"]])
    writer.add_eos_token_id(model.stop_tokens[0])


def add_tensors(writer: gguf.GGUFWriter, model: Checkpoint, format_: str) -> None:
    head_size = model["blk.0.attn_q"].rows // model.heads
    for name, tensor in model.tensors.items():
        if tensor.rows == 1:
            writer.add_tensor(name, tensor.read_floats(0, 1)[0])
            continue
        kind = "q8_0" if name == "token_embd.weight" else format_  # As llama.cpp's own quantizer has it.
        blocks = tensor.quantize(vir.Format.named(kind)).blocks
        if name.endswith(("attn_q.weight", "attn_k.weight")):  # In GGUF the two rows of a rotated pair are neighbours.
            blocks = blocks.reshape(-1, 2, head_size // 2, blocks.shape[1]).swapaxes(1, 2).reshape(blocks.shape)
        writer.add_tensor(name, blocks, raw_dtype=gguf.GGMLQuantizationType[kind.upper()])


checkpoint, output = read_safetensors(DEFAULT_MODEL), gguf.GGUFWriter(sys.argv[2], "llama")
add_settings(output, checkpoint)
add_tokenizer(output, checkpoint)
add_tensors(output, checkpoint, sys.argv[1])
output.write_header_to_file()
output.write_kv_data_to_file()
output.write_tensors_to_file()
output.close()
