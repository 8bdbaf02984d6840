# What building and testing vir needs. utils/setup creates it, and adds QEMU and the drivers that the tests run on.
name: vir
channels: [conda-forge]
dependencies:
  - llvmdev 22.1.*
  - llvm-tools 22.1.*
  - clang-tools 22.1.*
  - clang 22.1.*
  - compiler-rt 22.1.*
  - lit 22.1.*
  - lld 22.1.*
  - spirv-headers 1.4.350.*
  - spirv-tools 2026.2
  - glslang
  - libvulkan-loader 1.4.341.*
  - libvulkan-headers 1.4.341.*
  - vulkan-validation-layers 1.4.341.*
  - ocl-icd
  - opencl-headers
  - cmake
  - ninja
  - pkg-config
  - zlib
  - python 3.12.*
  - numpy
  - cffi
  - iminuit
  - gguf
  - huggingface_hub
  - ml_dtypes
  - safetensors
  - tokenizers
  - tqdm
  - ruff
  - mypy
