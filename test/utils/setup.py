# utils/setup calls a package manager only when there is something to install. The managers here only keep a log.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path.cwd()
BIN, ENV, LOG, RECIPE = HERE / "bin", HERE / "a prefix" / "env", HERE / "log", HERE / "environment.yml"

Path("utils").mkdir()
shutil.copy(Path(sys.argv[1], "utils", "setup"), "utils")
RECIPE.write_text("first")
BIN.mkdir()
for tool in "bash", "cmp", "cp", "dirname", "env", "head", "ln", "mkdir", "rm", "sort":
    (BIN / tool).symlink_to(shutil.which(tool))


def mock(name, body):
    (BIN / name).write_text(f"#!/bin/sh\n{body}\n")
    (BIN / name).chmod(0o755)


def manager(name, body=""):
    mock(name, f'echo {name} "$1" "$2" >> "{LOG}"\n{body}')


def setup(host="aarch64"):
    """Returns the first folder of the new PATH, or None on a failure; the calls; and the messages."""
    LOG.write_text("")
    command = ["bash", "-euc", '. utils/setup; echo "${PATH%%:*}"']
    variables = {"PATH": str(BIN), "VIR_PREFIX": str(ENV.parent), "HOSTTYPE": host}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else None, LOG.read_text().splitlines(), done.stderr


path, calls, messages = setup()
assert path is None and "there is no micromamba, mamba, conda or apt-get" in messages

manager("apt-get")
mock("sudo", 'exec "$@"')
mock("dpkg-query", "echo installed; echo not-installed")
path, calls, messages = setup()
assert (path, calls) == ("/usr/lib/llvm-22/bin", ["apt-get update -qq", "apt-get install -qq"]), messages
assert "ruff and mypy are left out" in messages
mock("dpkg-query", "echo installed; echo installed")
assert setup()[:2] == ("/usr/lib/llvm-22/bin", [])

manager("conda", "exit 1")
assert setup()[:2] == (None, ["conda env create"])
manager("micromamba", '[ "$1" != env ] || mkdir -p "$5/conda-meta"')
DRIVERS = ["micromamba create --quiet"] * 2
assert setup()[:2] == (str(ENV / "bin"), ["micromamba env create", *DRIVERS])
assert (ENV / "bin/llvm-spirv").is_symlink()
assert setup() == (str(ENV / "bin"), [], "")
RECIPE.write_text("second")
assert setup()[:2] == (str(ENV / "bin"), ["micromamba env update", *DRIVERS])
assert setup()[1] == []

RECIPE.write_text("third")
manager("micromamba", '[ "$1" = env ]')
path, calls, messages = setup("x86_64")
assert (path, calls) == (str(ENV / "bin"), ["micromamba env update", "micromamba install --quiet", DRIVERS[0]])
assert "the tests that run AArch64 code are left out" in messages
assert "the tests that run SPIR-V are left out" in messages
