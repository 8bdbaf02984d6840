# Output is written whole or not at all, and no file, pipe or limit ends a tool by a signal.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root/examples/saxpy.vir

import os
import resource
import subprocess
import sys
from pathlib import Path

SOURCE = sys.argv[1]


def vir_opt(*words, **options):
    return subprocess.run(["vir-opt", *words], **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options})


def refused(message, *words, **options):
    done = vir_opt(*words, **options)
    assert done.returncode == 1 and message in done.stderr.decode(), done


text = vir_opt(SOURCE).stdout
assert text.startswith(b"kernel @saxpy")

# Special files are written to, not replaced.
assert vir_opt(SOURCE, "-o", "/dev/stdout").stdout == text
assert vir_opt(SOURCE, "-o", os.devnull).returncode == 0 and Path(os.devnull).is_char_device()
log = Path("log")
log.write_bytes(b"before\n")
with log.open("ab") as appended:
    vir_opt(SOURCE, "-o", "/dev/stdout", stdout=appended)
assert log.read_bytes() == b"before\n" + text

# A file is replaced through its link, keeps its mode, and can be the input.
old = Path("old")
old.write_bytes(b"old")
old.chmod(0o640)
Path("link").symlink_to(old)
assert vir_opt(SOURCE, "-o", "link").returncode == 0 and vir_opt("old", "-o", "old").returncode == 0
assert old.read_bytes() == text and old.stat().st_mode & 0o777 == 0o640 and Path("link").is_symlink()

# A failure leaves what was there, and nothing else.
refused("expected 'func'", "-o", "old", input=b"nonsense")
refused("expected 'func'", "-o", "new", input=b"nonsense")
refused("cannot write 'old'", SOURCE, "-o", "old", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)))
refused("cannot write 'no/folder'", SOURCE, "-o", "no/folder")
refused("cannot write '.'", SOURCE, "-o", ".")
assert old.read_bytes() == text and sorted(os.listdir()) == ["link", "log", "old"]

reader, writer = os.pipe()
os.close(reader)
refused("cannot write to standard output", SOURCE, stdout=writer)
refused("cannot write to standard output", "--help", stdout=writer)

refused("cannot read 'absent'", "absent")
refused("cannot read '.'", ".")
refused("larger than the limit", "/dev/zero")
with Path("huge").open("wb") as sparse:
    sparse.truncate(1 << 33)
refused("larger than the limit", "huge")
Path("huge").unlink()
