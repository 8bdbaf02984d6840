"""From the wire programs in examples/ to SPIR-V, against glslang on the same kernels; and vir-dis against spirv-dis."""

import itertools
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from . import bandwidth
from .harness import ROOT, Measurement, Settings, Timing, WrongResultError, peer_folder

HERE = Path(__file__).parent
TOOLS = ROOT / "build/bin"
# The shaders ask for workgroups of up to 1024 lanes, so vir may have as many.
TARGET = "vulkan1.3+lanes=1024"
# What a large GPU prints, as far as it bears on these kernels.
GPU_QUIRKS = "+roughdiv+fragileflush+boolloopbug+satdotbug"
GPU_TARGET = f"{TARGET}+int8+int16+int64+f16+f64+ieee+subgroup32+dot4x8packed+fuse{GPU_QUIRKS}"
COMPILES_PER_REPETITION = 50
LARGE_KERNELS, SINES_PER_KERNEL = 10, 50


def find_prefix() -> Path:
    """Where glslang and SPIRV-Tools are installed."""
    glslang = shutil.which("glslang", path=os.pathsep.join([os.environ["PATH"], str(peer_folder("env") / "bin")]))
    if not glslang:
        raise OSError("there is no glslang; utils/setup installs it")
    return Path(glslang).parents[1]


def build_driver(prefix: Path, folder: Path) -> Path:
    includes = [f"-I{ROOT}/include", f"-I{prefix}/include"]
    libraries = [f"{ROOT}/build/libvir.a", "-lm", "-lglslang", "-lglslang-default-resource-limits"]
    search = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    subprocess.run(["cc", "-O2", *includes, HERE / "spirv.c", *search, *libraries, "-o", folder / "spirv"], check=True)
    return folder / "spirv"


def validate(prefix: Path, module: Path) -> None:
    if subprocess.run([prefix / "bin/spirv-val", "--target-env", "vulkan1.3", module], check=False).returncode:
        raise WrongResultError(f"spirv-val refuses {module.name}")


def measure_compiles(settings: Settings, prefix: Path, folder: Path) -> Iterator[Measurement]:
    driver = build_driver(prefix, folder)
    programs = sorted((ROOT / "examples").glob("*.vir0"))
    for (suffix, target), program in itertools.product({"": TARGET, ".gpu": GPU_TARGET}.items(), programs):
        name = program.stem
        shaders = sorted((HERE / "glsl").glob(f"{name}.*comp"))
        arguments = [str(settings.repetitions * COMPILES_PER_REPETITION), target, str(program), str(folder / name)]
        vir_ms, glslang_ms = map(float, subprocess.check_output([driver, *arguments, *shaders]).split())
        for maker in "vir", "glslang":
            validate(prefix, folder / f"{name}.{maker}.spv")
        yield Measurement(name + suffix, "glslang", Timing(vir_ms), Timing(glslang_ms))


def write_large_module(path: Path) -> None:
    steps = "".join(f"%x{i + 1} = sin %x{i}\n" for i in range(SINES_PER_KERNEL))
    body = f"%i = global_id.x\n%x0 = load %x[%i]\n{steps}store %x[%i], %x{SINES_PER_KERNEL}\n"
    source = "".join(f"kernel @k{i}(%x: inout f32[]) workgroup(64) {{\n{body}}}\n" for i in range(LARGE_KERNELS))
    command = [str(TOOLS / "vir-opt"), f"--target={TARGET}", "--emit=spirv", "-o", str(path)]
    subprocess.run(command, input=source.encode(), check=True)


def time_disassembler(settings: Settings, program: Path, module: Path) -> Timing:
    seconds = []
    for _ in range(settings.repetitions):
        start = time.perf_counter()
        subprocess.run([program, module, "-o", module.with_suffix(f".{program.name}")], check=True)
        seconds.append(time.perf_counter() - start)
    return Timing(min(seconds) * 1e3)


def measure_disassembly(settings: Settings, prefix: Path, folder: Path) -> Measurement:
    module = folder / "large.spv"
    write_large_module(module)
    vir, peer = (time_disassembler(settings, tool, module) for tool in (TOOLS / "vir-dis", prefix / "bin/spirv-dis"))
    texts = module.with_suffix(".vir-dis"), module.with_suffix(".spirv-dis")
    assemble = [str(prefix / "bin/spirv-as"), "--target-env", "vulkan1.3", "-o", "-"]
    if len({subprocess.check_output([*assemble, text]) for text in texts}) != 1:
        raise WrongResultError("the texts of vir-dis and spirv-dis assemble to different modules")
    return Measurement("disassemble", "spirv-dis", vir, peer)


def measure(settings: Settings) -> Iterator[Measurement]:
    prefix = find_prefix()
    with tempfile.TemporaryDirectory() as name:
        yield from measure_compiles(settings, prefix, Path(name))
        yield measure_disassembly(settings, prefix, Path(name))
    yield from bandwidth.measure(settings)
