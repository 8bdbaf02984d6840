"""First inputs and dictionaries for the fuzzers of the readers, from the project's own files."""

import io
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from . import ROOT

# A compiler that is slowed by sanitizers gets through few long inputs.
LONGEST = 4096
SPIRV_TARGET = "vulkan1.3+int64+f64+f16+int16+dot4x8+dot4x8packed+subgroup32+ieee"


def files(pattern: str) -> list[Path]:
    return sorted(path for folder in ("examples", "formats", "test") for path in (ROOT / folder).rglob(pattern))


def modules() -> Iterator[str]:
    """The parts of each text file, and the samples of the manual."""
    for path in files("*.vir"):
        yield from path.read_text(errors="replace").split("// -----")
    for path in sorted((ROOT / "docs").glob("*.md")):
        yield from re.findall(r"(?ms)^```vir\n(.*?)^```", path.read_text())


def texts() -> list[bytes]:
    """Each module without its comments, or else each of its functions, if they need no other."""
    found: list[str] = []
    for module in modules():
        module = re.sub(r"(?m)^\s*//.*\n|^\s+", "", module)
        if re.search(r"\b(call|launch) @|^type ", module, re.MULTILINE):
            found.append(module)
        else:
            found += re.split(r"(?m)^(?=(?:kernel|func|program|model|task) @)", module)
    return [text.encode() for text in found if text.strip()]


def emitted(tools: Path, count: int, *options: str) -> list[bytes]:
    """What vir-opt makes of an even sample of the kernels."""
    kernels = [text for text in texts() if b"kernel @" in text]
    sample = kernels[:: max(len(kernels) // count, 1)]
    command = [str(tools / "vir-opt"), *options]
    return [subprocess.run(command, input=text, capture_output=True, check=False).stdout for text in sample]


def assembled(path: Path) -> bytes:
    return subprocess.run(["spirv-as", path, "-o", "-"], stdout=subprocess.PIPE, check=True).stdout


def arrays() -> Iterator[bytes]:
    for dtype in "<f4", ">f8", "u1", "<i8", "?", "<c8", "V2", "<U1", "O", "f4,u1":
        for version, shape in ((1, 0), ()), ((1, 0), (0, 3)), ((2, 0), (5,)), ((3, 0), (2, 3)):
            file = io.BytesIO()
            np.lib.format.write_array(file, np.zeros(shape, dtype), version)
            yield file.getvalue()


def seeds(reader: str, tools: Path, count: int) -> list[bytes]:
    """`count` is about how many of them may be compiled from text."""
    if reader == "text":
        found = texts()
    elif reader == "wire":
        found = [path.read_bytes() for path in files("*.vir0")] + emitted(tools, count, "--emit=wire")
    elif reader == "spirv":
        found = [assembled(path) for path in files("*.spvasm") if shutil.which("spirv-as")]
        found += emitted(tools, count, "--emit=spirv", f"--target={SPIRV_TARGET}")
    else:
        found = list(arrays())
    return [seed for seed in found if 0 < len(seed) <= LONGEST]


def dictionary(reader: str) -> list[str]:
    if reader == "npy":
        return ["'descr'", "'shape'", "'fortran_order'", "True", "False", "L", "18446744073709551616"]
    if reader != "text":
        return []
    ops = re.findall(r"(?m)^VIR_\w*OP\(\w+, +(\w+)", (ROOT / "lib/ir/ops.def").read_text())
    words = re.findall(r"(?a)(?<![%@\w.])[a-z][\w.]{1,30}", b"\n".join(texts()).decode())
    edges = [str(2**bits + step) for bits in (8, 16, 31, 32, 63, 64) for step in (-1, 0)]
    return sorted({*ops, *words, *edges})
