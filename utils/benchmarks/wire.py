"""The wire programs in examples/, against the same jobs in plain C and the same programs in OpenCL C on PoCL."""

import ctypes
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from vir0.datatypes import F32, U32
from vir0.program import Access

import examples

from .harness import ROOT, Measurement, Settings, Timing, WrongResultError, install_peer, time_command, time_vir
from .wire_cases import LENGTH, Array, Case, all_cases

HERE = Path(__file__).parent
POCL_PACKAGES = ["pocl-cpu=7.1", "pyopencl", "numpy", "python=3.12"]
DTYPES = {F32: np.float32, U32: np.uint32}
# The peers' sources take their sizes from the examples.
DEFINES = [f"-D{name}={size}" for name, size in vars(examples).items() if name.isupper() and type(size) is int]
DEFINES += [f"-DLENGTH={LENGTH}"]


def initial_buffers(case: Case) -> dict[str, Array]:
    """A fresh copy of each buffer that a caller passes, in the order of the program's table."""
    passed = [buffer for buffer in case.program.buffers if buffer.access != Access.WORKGROUP]
    return {b.name: case.inputs.get(b.name, np.zeros(b.count, DTYPES[b.element])).flatten() for b in passed}


def check(case: Case, contestant: str, result: Array) -> None:
    error = np.abs(result.astype(np.float64) - case.expected.ravel()).max()
    if not error <= case.tolerance * np.abs(case.expected).max():
        raise WrongResultError(f"{case.name}: the result of {contestant} is off by {error}")


def run_vir(case: Case, settings: Settings, folder: Path) -> Timing:
    arguments = [f"--grid={case.groups}", f"--out={case.result}={folder}/result.npy"]
    for name, data in case.inputs.items():
        data.tofile(folder / name)
        arguments.append(f"--in={name}={folder / name}")
    timing = time_vir(settings, ROOT / f"examples/{case.name}.vir0", "--backend=cpu", *arguments)
    check(case, "vir", np.load(folder / "result.npy"))
    return timing


def build_c(settings: Settings, folder: Path) -> ctypes.CDLL:
    flags = ["-O3", "-march=native", "-ffast-math", "-fopenmp", "-fPIC", *DEFINES]
    # Linked with -ffast-math, the library would change the float mode of this process.
    subprocess.run(["cc", *flags, "-c", HERE / "wire.c", "-o", folder / "wire.o"], check=True)
    subprocess.run(["cc", "-shared", "-fopenmp", folder / "wire.o", "-lm", "-o", folder / "wire.so"], check=True)
    library = ctypes.CDLL(str(folder / "wire.so"))
    library.set_threads(settings.threads)
    return library


def run_c(case: Case, settings: Settings, library: ctypes.CDLL) -> Timing:
    initial, buffers = initial_buffers(case), initial_buffers(case)
    pointers = [ctypes.c_void_p(data.ctypes.data) for data in buffers.values()]
    function = library[f"run_{case.name}"]
    seconds = []
    for _ in range(settings.repetitions):
        np.copyto(buffers[case.result], initial[case.result])
        start = time.perf_counter()
        function(*pointers)
        seconds.append(time.perf_counter() - start)
    check(case, "C", buffers[case.result])
    return Timing(min(seconds) * 1e3)


def run_pocl(case: Case, settings: Settings, folder: Path, prefix: Path) -> Timing:
    buffers = initial_buffers(case)
    np.savez(folder / "buffers.npz", *buffers.values())
    environment = {
        "OCL_ICD_VENDORS": str(prefix / "etc/OpenCL/vendors"),
        "POCL_CPU_MAX_CU_COUNT": str(settings.threads),
        "POCL_CACHE_DIR": str(folder / "pocl"),
        "POCL_KERNEL_CACHE": "0",
        "PYOPENCL_NO_CACHE": "1",
    }
    arguments = [
        f"--source={HERE / 'wire.cl'}",
        f"--options={' '.join(DEFINES)} -D{case.name.upper()}",
        f"--buffers={folder / 'buffers.npz'}",
        f"--groups={case.groups}",
        f"--lanes={case.program.workgroup[0]}",
        f"--repetitions={settings.repetitions}",
        *(f"phase{i}" for i in range(case.phases)),
    ]
    timing = time_command([prefix / "bin/python", HERE / "opencl.py", *arguments], environment)
    with np.load(folder / "buffers.npz") as results:
        check(case, "PoCL", dict(zip(buffers, results.values(), strict=True))[case.result])
    return timing


def measure(settings: Settings) -> Iterator[Measurement]:
    pocl = install_peer("pocl", POCL_PACKAGES)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        library = build_c(settings, folder)
        for case in all_cases():
            vir = run_vir(case, settings, folder)
            yield Measurement(case.name, "c", vir, run_c(case, settings, library))
            if pocl:
                yield Measurement(case.name, "pocl", vir, run_pocl(case, settings, folder, pocl))
