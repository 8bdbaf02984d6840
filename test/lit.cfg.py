"""Configures lit. Run the tests with `lit build/test`.

A test is a .vir, .test or .py file with RUN lines. Helpers and data lie in folders called Inputs.
Features: `llvm` in a build with the CPU device, and `x86_64` or `aarch64` for the host. With `qemu-aarch64`,
clang and ld.lld make AArch64 programs, and %qemu-aarch64 runs them. With `aarch64-libc`, they can
use the C library in the folder %aarch64-libc.
`default-build` is one that is optimized and has no sanitizers.
`spirv-tools` and `glslang` stand for those programs, `vulkan` for lavapipe, and `opencl` for PoCL and llvm-spirv.
Substitutions: %backend for the CPU if it is built and else the interpreter,
%python, %cc, %cxx, %cmake, %libvir, %bin for the folder of the tools, %build for the top of the build tree, and %root
for that of the source tree.
"""

import os
import platform
import shlex
import shutil
import sys

import lit.formats

config.name = "vir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".vir", ".test", ".py"]
config.excludes = ["Inputs", "lit.cfg.py"]
config.test_source_root = os.path.join(config.source_dir, "test")
config.test_exec_root = os.path.join(config.build_dir, "test")

folders = [os.path.join(config.build_dir, "bin"), os.path.join(config.test_exec_root, "bin"), config.llvm_test_tools]
config.environment["PATH"] = os.pathsep.join([*folders, config.environment["PATH"]])
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# By default a sanitizer exits with status 1, which a test would take for a refusal.
config.environment["ASAN_OPTIONS"] = config.environment["UBSAN_OPTIONS"] = "abort_on_error=1"

config.substitutions.append(("%python", shlex.quote(sys.executable)))
config.substitutions.append(("%cxx", config.cxx_compiler))
config.substitutions.append(("%cc", config.c_compiler))
config.substitutions.append(("%libvir", shlex.quote(os.path.join(config.build_dir, "libvir.a"))))
config.substitutions.append(("%build", shlex.quote(config.build_dir)))
config.substitutions.append(("%cmake", shlex.quote(config.cmake)))
config.substitutions.append(("%bin", shlex.quote(folders[0])))
config.substitutions.append(("%root", shlex.quote(config.source_dir)))

config.substitutions.append(("%backend", "cpu" if config.has_llvm else "interp"))

config.available_features.add(platform.machine())
if config.is_default_build:
    config.available_features.add("default-build")
if config.has_llvm:
    config.available_features.add("llvm")

# Debian's name, and conda-forge's.
qemu = shutil.which("qemu-aarch64") or shutil.which("qemu-execve-aarch64")
if qemu and shutil.which("clang") and shutil.which("ld.lld"):
    config.available_features.add("qemu-aarch64")
    config.substitutions.append(("%qemu-aarch64", shlex.quote(qemu)))
else:
    lit_config.note("running AArch64 code is left out: it needs qemu-aarch64, clang and ld.lld; utils/setup has them")


def offer(feature, found, needs):
    if found:
        config.available_features.add(feature)
    else:
        lit_config.note(f"the tests that need {needs} are left out; utils/setup installs that")
    return found


offer("spirv-tools", shutil.which("spirv-val"), "SPIRV-Tools")
offer("glslang", shutil.which("glslang"), "glslang")

# The tests run on the drivers of utils/setup alone, whatever else the machine has.
prefix = os.path.dirname(os.path.dirname(shutil.which("spirv-val") or ""))
lavapipe = os.path.join(prefix, "etc/vulkan/icd.d/lavapipe.json")
if offer("vulkan", os.path.exists(lavapipe), "lavapipe"):
    config.environment["VK_DRIVER_FILES"] = lavapipe
    config.environment["VK_ADD_LAYER_PATH"] = os.path.join(prefix, "share/vulkan/explicit_layer.d")
    config.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_KHRONOS_validation"
    config.environment["VK_LAYER_DEBUG_ACTION"] = "VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK"
    # LeakSanitizer would take the globals of an unloaded driver for leaks.
    config.environment["VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING"] = "1"
    suppressions = os.path.join(config.test_source_root, "lavapipe.supp")
    config.environment["LSAN_OPTIONS"] = f'suppressions="{suppressions}":print_suppressions=0'
    config.environment["MESA_SHADER_CACHE_DISABLE"] = "true"
    config.substitutions.append(("%mock-vulkan", shlex.quote(os.path.join(config.test_exec_root, "mock-vulkan"))))

# It comes with conda-forge's QEMU.
sysroot = os.path.join(prefix, "aarch64-conda-linux-gnu/sysroot")
if os.path.isdir(sysroot):
    config.available_features.add("aarch64-libc")
    config.substitutions.append(("%aarch64-libc", shlex.quote(sysroot)))

vendors = os.path.join(prefix, "etc/OpenCL/vendors")
if offer("opencl", os.path.exists(os.path.join(vendors, "pocl.icd")) and shutil.which("llvm-spirv"), "PoCL"):
    config.environment["OCL_ICD_VENDORS"] = vendors
    config.environment["POCL_CACHE_DIR"] = os.path.join(config.test_exec_root, "pocl")
