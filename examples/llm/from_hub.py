"""Reads a Llama model in safetensors, from a folder or from the Hugging Face hub."""

import json
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  It gives NumPy the bfloat16 in which most models are stored.
import numpy as np
from checkpoint import Checkpoint, CheckpointError, Floats, Tensor
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer


def find_file(model: str, name: str) -> str:
    return str(Path(model, name)) if Path(model).is_dir() else hf_hub_download(model, name)


def make_tensor(path: str, name: str, shape: list[int]) -> Tensor:
    def read_floats(first: int, end: int) -> Floats:
        with safe_open(path, "numpy") as file:  # Each time anew, as the mapped pages would stay in memory.
            values = file.get_slice(name)[first:end] if len(shape) == 2 else file.get_tensor(name)[None]
        return np.asarray(values, np.float32)

    return Tensor(shape[0] if len(shape) == 2 else 1, shape[-1], read_floats)


def read_files(model: str) -> Checkpoint:
    config = json.loads(Path(find_file(model, "config.json")).read_bytes())
    rope = config.get("rope_parameters") or config  # Newer files have a section for it.
    if (
        config.get("model_type") != "llama"
        or config.get("rope_scaling")
        or rope.get("rope_type", "default") != "default"
    ):
        raise CheckpointError(f"{model} is not a Llama model with a plain rotary embedding; try a GGUF file of it")
    path = find_file(model, "model.safetensors")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(path, "numpy") as file:
        shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118  It is no dict.
    return Checkpoint(
        {names.get_name(name, (".weight", ".bias")) or name: make_tensor(path, name, shapes[name]) for name in shapes},
        layers=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        key_heads=config.get("num_key_value_heads", config["num_attention_heads"]),
        epsilon=config["rms_norm_eps"],
        rope_base=rope.get("rope_theta", 10000.0),
        pairs_neighbours=False,
        tokenizer=Tokenizer.from_buffer(Path(find_file(model, "tokenizer.json")).read_bytes()),
        stop_tokens=np.ravel(config.get("eos_token_id")).tolist(),  # It is one, or a list.
    )


def read_safetensors(model: str) -> Checkpoint:
    try:
        return read_files(model)
    except KeyError as key:
        raise CheckpointError(f"the config.json of {model} lacks the field {key}") from None
    except SafetensorError as error:
        raise CheckpointError(f"the model.safetensors of {model} is damaged: {error}") from None
