# RUN: %python %s
"""A module at one of SPIR-V's universal limits is emitted, and one past it is refused."""

import subprocess


def emit(source):
    command = ["vir-opt", "-", "--target=vulkan1.1+shared=1000000", "--emit=spirv"]
    return subprocess.run(command, input=source.encode(), capture_output=True, check=False)


def long_name(length):
    return f"kernel @{'k' * length}() {{}}"


def many_variables(count):
    """One is the buffer, and one the argument block."""
    arrays = " ".join(f"%s{i} = shared 1 : u32[] store %s{i}[0], 1" for i in range(count - 2))
    return f"kernel @k(%out: out u32[]) {{ store %out[0], 1 {arrays} }}"


for source, message in (long_name, b"longer than the 65535 bytes"), (many_variables, b"past the 65535 variables"):
    assert emit(source(65535)).returncode == 0
    refused = emit(source(65536))
    assert refused.returncode == 1 and message in refused.stderr, refused.stderr[:200]
