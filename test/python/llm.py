# RUN: rm -rf %t && mkdir %t && cd %t && %python %s cpu %if vulkan %{ vulkan %}
"""The language model agrees with NumPy, on a small random one in both kinds of file."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np
import vir
from chat import generate, perplexity, read_checkpoint
from checks import BACKENDS, ROOT
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from transformer import Transformer

LAYERS, WIDTH, HIDDEN, HEADS, KEY_HEADS, HEAD, BASE, EPSILON = 2, 96, 160, 4, 2, 24, 500.0, 1e-5
ALPHABET = sorted(pre_tokenizers.ByteLevel.alphabet())
Q8_0 = vir.Format.named("q8_0")
random = np.random.default_rng(0)

SHAPES = {
    "self_attn.q_proj": (HEADS * HEAD, WIDTH),
    "self_attn.k_proj": (KEY_HEADS * HEAD, WIDTH),
    "self_attn.v_proj": (KEY_HEADS * HEAD, WIDTH),
    "self_attn.o_proj": (WIDTH, HEADS * HEAD),
    "mlp.gate_proj": (HIDDEN, WIDTH),
    "mlp.up_proj": (HIDDEN, WIDTH),
    "mlp.down_proj": (WIDTH, HIDDEN),
    "input_layernorm": (WIDTH,),
    "post_attention_layernorm": (WIDTH,),
}


def draw(shape):
    if len(shape) == 1:
        return random.uniform(0.5, 1.5, shape).astype(np.float32)
    return Q8_0.quantize(random.standard_normal(shape) / shape[1] ** 0.5).dequantize()


shapes = {f"model.layers.{i}.{name}": shape for i in range(LAYERS) for name, shape in SHAPES.items()}
shapes |= {"model.embed_tokens": (256, WIDTH), "lm_head": (256, WIDTH), "model.norm": (WIDTH,)}
W = {name: draw(shape) for name, shape in shapes.items()}


def normalize(x, gains):
    return x * gains / np.sqrt(np.mean(x * x, 1, keepdims=True) + EPSILON)


def rotate(x):
    turned = (x[..., : HEAD // 2] + 1j * x[..., HEAD // 2 :]) * np.exp(
        1j * np.arange(len(x))[:, None, None] * BASE ** -(np.arange(0, HEAD, 2) / HEAD)
    )
    return np.concatenate([turned.real, turned.imag], 2)


def reference(tokens):
    x, count = W["model.embed_tokens"][tokens].astype(np.float64), len(tokens)
    for i in range(LAYERS):
        wq, wk, wv, wo, gate, up, down, first, second = (W[f"model.layers.{i}.{name}"] for name in SHAPES)
        q, k, v = ((normalize(x, first) @ w.T).reshape(count, -1, HEAD) for w in (wq, wk, wv))
        k, v = (np.repeat(each, HEADS // KEY_HEADS, 1) for each in (rotate(k), v))
        weights = np.tril(np.exp(np.einsum("ihd,jhd->hij", rotate(q), k) / HEAD**0.5))
        x += np.einsum("hij,jhd->ihd", weights / weights.sum(2, keepdims=True), v).reshape(count, -1) @ wo.T
        g, u = (normalize(x, second) @ w.T for w in (gate, up))
        x += (g / (1 + np.exp(-g)) * u) @ down.T
    return normalize(x, W["model.norm"]) @ W["lm_head"].T


def write_folder():
    Path("folder").mkdir()
    save_file({f"{name}.weight": values for name, values in W.items()}, "folder/model.safetensors")
    config = {"model_type": "llama", "num_hidden_layers": LAYERS, "rms_norm_eps": EPSILON, "eos_token_id": [1, 2]}
    config |= {"rope_parameters": {"rope_type": "default", "rope_theta": BASE}}
    config |= {"num_attention_heads": HEADS, "num_key_value_heads": KEY_HEADS}
    Path("folder/config.json").write_text(json.dumps(config))
    Tokenizer(models.BPE({token: i for i, token in enumerate(ALPHABET)}, [])).save("folder/tokenizer.json")


def write_gguf():
    writer, names = gguf.GGUFWriter("model.gguf", "llama"), gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, LAYERS)
    writer.add_block_count(LAYERS)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_HEADS)
    writer.add_layer_norm_rms_eps(EPSILON)
    writer.add_rope_freq_base(BASE)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([*ALPHABET[:-1], "ab"])
    writer.add_token_types([gguf.TokenType.NORMAL] * 256)
    writer.add_token_merges(["a b"])
    for name, values in W.items():
        if name.endswith(("q_proj", "k_proj")):
            values = values.reshape(-1, 2, HEAD // 2, WIDTH).swapaxes(1, 2).reshape(-1, WIDTH)
        if values.ndim == 1 or "down" in name:  # One matrix is in a type that vir lacks.
            writer.add_tensor(f"{names.get_name(name)}.weight", values)
        else:
            blocks = Q8_0.quantize(values).blocks
            writer.add_tensor(f"{names.get_name(name)}.weight", blocks, raw_dtype=gguf.GGMLQuantizationType.Q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def start(*options):
    command = [sys.executable, ROOT / "examples/llm/chat.py", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def need_end(process, status, *words):
    said = process.communicate()[1]
    assert process.returncode == status and all(word in said for word in words) and "Traceback" not in said, said


write_folder()
write_gguf()
tokens = random.integers(0, 256, 60).tolist()
wanted = reference(tokens)
for backend, path in [("cpu", "folder")] + [(backend, "model.gguf") for backend in BACKENDS]:
    model = Transformer(read_checkpoint(path), vir.Device(backend), 64)
    found = [model.feed(tokens[:30], all_logits=True), *(model.feed([token]) for token in tokens[30:])]
    errors = np.std(np.concatenate(found) - wanted, 1) / wanted.std()
    assert errors.max() < 0.06, (backend, path, errors)

chances = np.exp(wanted) / np.exp(wanted).sum(1, keepdims=True)
assert abs(np.log(perplexity(model, tokens)) + np.log(chances[range(59), tokens[1:]]).mean()) < 0.01

assert read_checkpoint("folder").stop_tokens == [1, 2]
assert len(list(generate(model, tokens))) == 64 - len(tokens) + 1

nf4 = start("--model=model.gguf", "--tokens=5", f"--format={ROOT}/formats/nf4.vir")
need_end(nf4, 0, "speed", "bits a weight", "perplexity")
closed = start("--model=model.gguf")
closed.stdout.close()
need_end(closed, -signal.SIGPIPE)

Path("short.gguf").write_bytes(Path("model.gguf").read_bytes()[:50_000])
need_end(start("--model=short.gguf"), 1, "is not a whole GGUF file")
Path("folder/model.safetensors").write_bytes(b"short")
need_end(start("--model=folder"), 1, "is damaged")
Path("folder/config.json").write_text('{"model_type": "llama"}')
need_end(start("--model=folder"), 1, "lacks the field")
