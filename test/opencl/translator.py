# A translator that is missing or fails gets one error and status 1, and no output is written.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root/examples/saxpy.vir

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

VIR_OPT = shutil.which("vir-opt")


def emit(before=None, **environment):
    command = [VIR_OPT, sys.argv[1], "--target=opencl", "--emit=spirv", "-o", "out.spv"]
    env = os.environ | environment
    return subprocess.run(command, env=env, preexec_fn=before, capture_output=True, text=True, check=False)


def ignore_children():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def script(body):
    path = Path("a translator; $(of ours)")
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return f"./{path}"


def refused(message, **environment):
    done = emit(**environment)
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("error:") == 1, done
    assert not Path("out.spv").exists()


refused("cannot run the SPIR-V translator 'llvm-spirv': No such file", VIR_LLVM_SPIRV="llvm-spirv", PATH=os.getcwd())
refused("cannot run the SPIR-V translator './absent'", VIR_LLVM_SPIRV="./absent")
refused("failed with status 3: too new", VIR_LLVM_SPIRV=script("echo too new >&2; exit 3"))
refused("was ended by signal 9", VIR_LLVM_SPIRV=script("kill -9 $$"))
refused("wrote no SPIR-V", VIR_LLVM_SPIRV=script("true"))
refused("wrote no SPIR-V", VIR_LLVM_SPIRV=script("cat"))
refused("<the translator's output>:+0x14", VIR_LLVM_SPIRV=script('llvm-spirv "$@" | head -c 24'))
refused("wrote no SPIR-V: too new", before=ignore_children, VIR_LLVM_SPIRV=script("echo too new >&2; exit 3"))

assert emit(ignore_children).returncode == 0
assert emit(PATH=os.getcwd()).returncode == 0, "the build knows where its translator is"
assert emit(VIR_LLVM_SPIRV=script('exec llvm-spirv "$@"')).returncode == 0
assert Path("out.spv").read_bytes().startswith(b"\x03\x02\x23\x07")
