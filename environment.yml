# What building and testing vir needs. utils/setup creates it, and on x86-64 adds qemu-execve-aarch64.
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
  - cmake
  - ninja
  - pkg-config
  - zlib
  - python 3.12.*
  - numpy
  - ruff
  - mypy
