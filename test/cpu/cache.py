# The cache of machine code: it is used, its key tells kernels and targets apart, and it outlasts writers and damage.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
import subprocess
from pathlib import Path

folder = Path("deep/cache")
HEAD = 80


def start(number, *options, cache=folder):
    Path(f"{number}.vir").exists() or Path(f"{number}.vir").write_text(
        f"kernel @k(%y: out u32[1]) {{ store %y[0], {number} }}"
    )
    command = ["vir-run", f"{number}.vir", f"--cache={cache}", "--remarks", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def check(number, process=None):
    process = process or start(number)
    said = process.communicate()[0]
    assert said.endswith(f"y = [{number}]\n") and "cannot be kept" not in said and process.returncode == 0


for writer in [start(7) for _ in range(4)]:
    check(7, writer)
(entry,) = folder.iterdir()
sound, inode = entry.read_bytes(), entry.stat().st_ino
assert sound[:8] == b"VIRC\1\0\0\0" and sound[HEAD : HEAD + 4] == b"\x7fELF"
check(7)
assert entry.stat().st_ino == inode, "a miss would have replaced it"

check(8)
(other,) = set(folder.iterdir()) - {entry}
check(7, start(7, "--target=cpu-pmadd-dotprod"))
assert len(list(folder.iterdir())) == 3

flips = [sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :] for at in (0, 4, 8, 16, 48, HEAD, len(sound) - 1)]
for damaged in b"", sound[:HEAD], sound[:-1], sound + b"\0", other.read_bytes(), *flips:
    entry.write_bytes(damaged)
    check(7)
    assert entry.read_bytes() == sound

said = start(7, cache="7.vir/cache").communicate()[0]
assert "remark: the code cannot be kept in '7.vir/cache': Not a directory" in said and "y = [7]" in said, said
entry.unlink()
entry.mkdir()
assert "y = [7]" in start(7).communicate()[0] and len(list(folder.iterdir())) == 3
