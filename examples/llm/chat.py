"""Runs a Llama-style language model on vir, and prints its answer as it comes."""

import argparse
import math
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import vir
from checkpoint import Checkpoint, CheckpointError
from from_gguf import read_gguf
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream
from transformer import MOST_TOKENS, Transformer

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLE = Path(__file__).with_name("sample.txt")
CHAT = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"


def read_checkpoint(model: str) -> Checkpoint:
    if Path(model).is_file() or model.endswith(".gguf"):
        return read_gguf(Path(model))
    from from_hub import read_safetensors  # Only then is the hub's client worth its memory.

    return read_safetensors(model)


def pieces(tokens: Sequence[int], length: int) -> Iterator[Sequence[int]]:
    return (tokens[first : first + length] for first in range(0, len(tokens), length))


def generate(model: Transformer, prompt: Sequence[int]) -> Iterator[int]:
    """Always the likeliest token, until the model stops or its context is full."""
    model.restart()
    for piece in pieces(prompt, MOST_TOKENS):
        logits = model.feed(piece)
    while (token := int(logits.argmax())) not in model.checkpoint.stop_tokens:
        yield token
        if model.position == model.context:
            return
        logits = model.feed([token])


def perplexity(model: Transformer, tokens: Sequence[int]) -> float:
    """Of each token but the first. A text that is longer than the context starts over."""
    loss = 0.0
    for first in range(0, len(tokens) - 1, model.context):
        model.restart()
        window = tokens[first : first + model.context + 1]
        for seen, wanted in zip(pieces(window[:-1], 32), pieces(window[1:], 32), strict=True):
            logits = model.feed(seen, all_logits=True)
            logits -= logits.max(axis=1, keepdims=True)
            loss += float(np.sum(np.log(np.exp(logits).sum(axis=1)) - logits[range(len(wanted)), wanted]))
    return math.exp(loss / (len(tokens) - 1))


def encode(tokenizer: Tokenizer, text: str, least: int, what: str) -> list[int]:
    tokens = list(tokenizer.encode(text).ids)
    if len(tokens) < least:
        raise CheckpointError(f"{what} has {len(tokens)} tokens, but needs at least {least}")
    return tokens


def answer(model: Transformer, tokenizer: Tokenizer, options: argparse.Namespace) -> None:
    is_chat = not options.raw and tokenizer.token_to_id("<|im_start|>") is not None
    prompt = encode(tokenizer, CHAT.format(options.prompt) if is_chat else options.prompt, 1, "the prompt")
    model.sequence(1, 1)  # So that compiling does not count as generating.
    decoder, times = DecodeStream(skip_special_tokens=True), []
    for _, token in zip(range(options.tokens), generate(model, prompt), strict=False):
        print(decoder.step(tokenizer, token) or "", end="", flush=True)
        times.append(time.perf_counter())
    print()
    if len(times) > 1:
        print(f"speed: {(len(times) - 1) / (times[-1] - times[0]):.0f} tokens a second", file=sys.stderr)


def report(model: Transformer, tokenizer: Tokenizer, text: Path) -> None:
    bits = 8 * model.weight_bytes / model.weight_count
    print(f"size: {model.weight_bytes / 1e6:.1f} MB, {bits:.2f} bits a weight", file=sys.stderr)
    tokens = encode(tokenizer, text.read_text(encoding="utf-8-sig"), 2, str(text))
    print(f"perplexity: {perplexity(model, tokens):.2f} on the {len(tokens)} tokens of {text.name}", file=sys.stderr)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="What is a compiler?")
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help="a GGUF file, a folder, or a name on the hub (%(default)s)"
    )
    parser.add_argument(
        "--format", type=Path, metavar="FILE", help="quantize all matrices to the format that it declares"
    )
    parser.add_argument("--text", type=Path, metavar="FILE", help="report the perplexity on it; --format has a default")
    parser.add_argument("--tokenizer", metavar="FILE", help="a tokenizer.json, in place of the model's own")
    parser.add_argument("--raw", action="store_true", help="continue the prompt, instead of answering it")
    parser.add_argument("--tokens", type=int, default=128, help="the most to generate (%(default)s)")
    parser.add_argument("--context", type=int, default=1024, help="the most tokens in all (%(default)s)")
    parser.add_argument("--backend", choices=["cpu", "vulkan"], default="cpu")
    parser.add_argument("--threads", type=int, default=0, help="by default, one a core")
    options = parser.parse_args()
    if options.context < 1 or min(options.tokens, options.threads) < 0:
        parser.error("--context must be at least 1, and --tokens and --threads at least 0")
    return options


def run(options: argparse.Namespace) -> None:
    format_ = options.format and vir.Format(options.format)
    device = vir.Device(options.backend, threads=options.threads)
    checkpoint = read_checkpoint(options.model)
    tokenizer = (
        Tokenizer.from_buffer(Path(options.tokenizer).read_bytes()) if options.tokenizer else checkpoint.tokenizer
    )
    if tokenizer is None:
        raise CheckpointError(f"{options.model} has no byte-level tokenizer of a known kind; name one with --tokenizer")
    model = Transformer(checkpoint, device, options.context, format_)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # A closed pipe ends it quietly, now that no download is under way.
    answer(model, tokenizer, options)
    if options.format or options.text:
        report(model, tokenizer, options.text or SAMPLE)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        run(parse_options())
    except (CheckpointError, vir.Error, OSError, ValueError, MemoryError, OverflowError) as error:
        sys.exit(f"chat.py: {error}")
