"""Calls vir-quant, in a folder of the test's own."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

Path(sys.argv[1]).mkdir(exist_ok=True)
os.chdir(sys.argv[1])
FORMATS = Path(__file__).resolve().parents[3] / "formats"


def declare(text):
    Path("format.vir").write_text(f"type F = {text}")
    return "format.vir"


def call(*words, status=0):
    """All that the program prints."""
    done = subprocess.run(list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == status, (words, done.returncode, done.stdout)
    return done.stdout


def convert(file, command, array, *options):
    np.save("in.npy", array)
    call("vir-quant", file, command, "in.npy", "-o", "out.npy", *options)
    return Path("out.npy").read_bytes() if command == "repack" else np.load("out.npy")
