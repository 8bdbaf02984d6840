# An object runs just where the CPU has the extensions that it names. Elsewhere each call is an error.
# REQUIRES: x86_64
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root/examples/saxpy.vir %S/Inputs/extensions.c %cc
import re
import subprocess
import sys
from pathlib import Path

kernel, host, *cc = sys.argv[1:]
IN_LINUX = {"sse3": "pni", "bmi": "bmi1", "lzcnt": "abm"}
flags = re.sub("[_.]", "", re.search("flags.*", Path("/proc/cpuinfo").read_text())[0]).split()


def needs_of(target):
    subprocess.run(
        ["vir-opt", kernel, f"--target={target}", "--emit=obj", "-o", "blas.o", "--header=blas.h"], check=True
    )
    subprocess.run([*cc, "-I.", host, "blas.o", "-lm", "-o", "host"], check=True)
    said = subprocess.check_output(["./host"], text=True)
    needs = re.findall(r'^    \{"([\w.]+)", \d', Path("blas.h").read_text(), re.M)
    lacking = [name for name in needs if target != "cpu" and IN_LINUX.get(name, name.replace(".", "")) not in flags]
    if lacking:
        assert said.count(f"3 30 [{lacking[0]} is an extension that this CPU lacks") == 2, said
    else:
        assert said == "0 36 []\n0 42 []\n", said
    return set(needs)


assert "sse3" in needs_of("cpu")
assert not needs_of("cpu:x86-64")
assert needs_of("cpu:haswell+avxvnni") - needs_of("cpu:haswell") == {"avxvnni"}
assert "avxvnni" not in needs_of("cpu:alderlake-avxvnni")
# One is Intel's and one AMD's, so a machine refuses at least one.
assert {"avx512f", "avx512fp16", "gfni"} < needs_of("cpu:sapphirerapids")
assert {"avx2", "sse4a"} < needs_of("cpu:znver3")
