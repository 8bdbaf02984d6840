"""agree.py FILE TARGET OPTION...: the module is valid, and prints on OpenCL what it prints on the interpreter."""

import subprocess
import sys


def output(*command, given=None):
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


file, target, *options = sys.argv[1:]
spirv = output("vir-opt", file, f"--target={target}", "--emit=spirv")
output("spirv-val", "-", given=spirv)
expected = output("vir-run", file, "--backend=interp", "--print-all", *options).decode()
got = output("vir-test-opencl", file, f"--target={target}", "--print-all", *options).decode()
assert got == expected, f"OpenCL gives\n{got}but the interpreter gives\n{expected}"
print(got)
