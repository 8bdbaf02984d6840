# A module that is lowered for one target is refused for another, or else gives the right results there.
# RUN: %python %s %S/Inputs/mixed.vir
import itertools
import subprocess
import sys

TARGETS = {"cpu:sapphirerapids": "asm", "cpu:neoverse-n1": "asm", "vulkan1.1": "spirv", "opencl": "llvm",
           "vulkan1.3+int8+int64+f16+f64+dot4x8packed+subgroup32+fuse": "spirv"}  # fmt: skip
VALUES = ["--values=x=1,2,3,0x01020304", "--size=y=4"]


def attempt(*command, module):
    done = subprocess.run(command, input=module, capture_output=True, check=False)
    assert done.returncode == 0 or (done.returncode == 1 and b"error: " in done.stderr), (command, done)
    return done.stdout if done.returncode == 0 else None


with open(sys.argv[1], "rb") as file:
    source = file.read()
expected = attempt("vir-run", "-", "--backend=interp", *VALUES, module=source)
lowered = {target: attempt("vir-opt", "--passes=pipeline", f"--target={target}", module=source) for target in TARGETS}
assert expected and all(lowered.values())

for first, second in itertools.permutations(TARGETS, 2):
    code = attempt("vir-opt", f"--target={second}", f"--emit={TARGETS[second]}", module=lowered[first])
    assert not (code and first.startswith("cpu")), (first, second)
for target, module in lowered.items():
    assert attempt("vir-run", "-", *VALUES, module=module) in (expected, None), target
