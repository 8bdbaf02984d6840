# Refused data has status 1 and a wrong call status 2. Each gets one error, and leaves no output.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import subprocess
from pathlib import Path

Path("k.vir").write_text("""
kernel @k(%n: u8, %a: in u32[2], %r: out u32[]) {
  %stops = eq %n, 9
  if %stops { trap 5, "nine" }
}""")
Path("two.vir").write_text("kernel @a() {} kernel @b() {}")
Path("none.vir").write_text("func @f() {}")
Path("short").write_bytes(bytes(7))
N, A, R = "--arg n=1", "--values a=1,2", "--size r=1 --out r=result"

for status, message, words in [
    (2, "name the file to run", ""),
    (1, "cannot read 'absent'", "absent"),
    (2, "name the one to run among 'a', 'b'", "two.vir"),
    (2, "no kernel or program is called 'c'", "two.vir --program=c"),
    (1, "there is no kernel or program", "none.vir"),
    (2, "'n', a scalar of type u8, is missing", f"k.vir {A} {R}"),
    (2, "'a', an 'in' buffer of type u32, is missing", f"k.vir {N} {R}"),
    (2, "'r', an 'out' buffer of type u32, has no length", f"k.vir {N} {A}"),
    (2, "no such parameter\nnote: the parameters are: n, a, r", f"k.vir {N} {A} {R} --in b=short"),
    (2, "'short' has no '='", f"k.vir {N} {R} --in short"),
    (2, "'a' is given twice, by --values and by --in", f"k.vir {N} {A} {R} --in a=short"),
    (2, "'r' is given twice, by --out and by --out", f"k.vir {N} {A} {R} --out r=other"),
    (2, "--in does not suit 'r'", f"k.vir {N} {A} --in r=short"),
    (2, "--out does not suit 'a'", f"k.vir {N} {A} {R} --out a=other"),
    (2, "--arg does not suit 'a'", f"k.vir {N} {R} --arg a=1"),
    (1, "has 7 bytes, but u32[2] needs at least 8", f"k.vir {N} {R} --in a=short"),
    (1, "cannot read 'absent'", f"k.vir {N} {R} --in a=absent"),
    (1, "cannot read '256' as u8", f"k.vir {A} {R} --arg n=256"),
    (1, "cannot read '' as u32", f"k.vir {N} {R} --values a=1,,2"),
    (1, "pass the limit of 2147483647 bytes", f"k.vir {N} {A} --size r=536870912"),
    (2, "--size takes a whole number", f"k.vir {N} {A} --size r=-1"),
    (2, "--grid takes a whole number", f"k.vir {N} {A} {R} --grid=1,x"),
    (2, "--grid takes at most three", f"k.vir {N} {A} {R} --grid=1,1,1,1"),
    (1, "the limit is 2147483648 lanes", f"k.vir {N} {A} {R} --grid=4294967295"),
    (2, "--threads takes a whole number from 1 to 1024", f"k.vir {N} {A} {R} --threads=1025"),
    (2, "--bench takes a whole number from 1", f"k.vir {N} {A} {R} --bench=0"),
    (2, "--backend takes cpu, interp or vulkan, not 'gpu'", f"k.vir {N} {A} {R} --backend=gpu"),
    (2, "unknown target 'z80'", f"k.vir {N} {A} {R} --target=z80"),
    (1, "k.vir:4:15: error: trap in 'k' with value 5: nine", f"k.vir {A} {R} --arg n=9"),
]:
    done = subprocess.run(["vir-run", "--backend=interp", *words.split()], capture_output=True, text=True, check=False)
    assert done.returncode == status and message in done.stderr and done.stderr.count("error:") == 1, done
    assert not done.stdout and not Path("result").exists(), done
