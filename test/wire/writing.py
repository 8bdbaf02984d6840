"""A written file computes what its source does, and keeps to the rules of vyre's validator."""
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from vir0.datatypes import U32
from vir0.expressions import Var, invocation_id
from vir0.program import Access, Buffer, Program
from vir0.statements import let, region

ROOT = Path(sys.argv[1])
random = np.random.default_rng(0)


def call(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, check=False)
    assert done.returncode == 0, (words, done.stderr)
    return done.stdout


def written(source, *options):
    Path("source").write_bytes(source.encode() if isinstance(source, str) else source)
    call("vir-opt", "source", "--emit=wire", "-o", "written", *options)
    return Path("written").read_bytes()


def read_back(source, *options):
    written(source, *options)
    return call("vir-opt", "written").decode()


def agree(source, *options, scalars=(), **inputs):
    """The result is called y."""
    written(source)
    for name, array in inputs.items():
        array.tofile(name)
    results = []
    for file, flag in ("source", "--arg"), ("written", "--values"):
        given = [f"--in={name}={name}" for name in inputs] + [f"{flag}={scalar}" for scalar in scalars]
        results.append(call("vir-run", file, "--backend=interp", *given, *options, "--out=y=-"))
    assert results[0] == results[1] and any(results[0]), source


# What vyre's own encoder would write comes back as the same bytes.
x, y, i = Buffer("x\0é", U32, 4), Buffer("y", U32, 4, Access.READ_WRITE, is_output=True, live_out=True), Var("i")
plain = Program([x, y], [region("inc", let(i, invocation_id()), y.store(i, x[i] + 1))], (64, 1, 1), "inc").encode()
assert written(plain) == plain

# The bits of floats: each exponent, with both signs, and random fractions.
bits = np.arange(512, dtype=np.uint32) << 23 | random.integers(0, 1 << 23, 512, np.uint32)
bits[[0, 255, 256, 511]] &= 0xFF800000
bits = np.append(bits, np.uint32(0x7FC00000))
for source, result in ("u32", "f32"), ("f32", "u32"):
    agree(
        f"""kernel @k(%x: in {source}[], %y: out {result}[513]) workgroup(64) float(flush) {{
          %i = global_id.x  %a = load %x[%i]  %b = bitcast %a : {result}  store %y[%i], %b }}""",
        x=bits,
    )

# Quant types, of which neighbours share a word, and a block format.
agree(
    """kernel @k(%x: in f32[], %y: out array32(qfx(qi5, f32, 0.25), 6)[60]) workgroup(64) {
      %i = global_id.x  %a = load %x[%i]  store %y[%i], %a }""",
    x=random.normal(0, 1, 60).astype(np.float32),
)
agree(
    """kernel @k(%x: in f32[], %y: out i4[64]) workgroup(64) {
      %i = global_id.x  %a = load %x[%i]  %q = quantize %a, 0.25, 0.0 : i4  store %y[%i], %q }""",
    x=random.normal(0, 1, 64).astype(np.float32),
)
np.save("values.npy", random.normal(0, 1, 256).astype(np.float32))
call("vir-quant", ROOT / "formats/q4_k.vir", "quantize", "values.npy", "-o", "blocks.npy")
agree(
    (ROOT / "formats/q4_k.vir").read_text()
    + """kernel @k(%w: in Q4_K[], %y: out f32[256]) workgroup(64) {
      %i = global_id.x  %a = decode %w, 256, 0, %i  store %y[%i], %a }""",
    w=np.load("blocks.npy"),
)

# Phases with a temporary, scalars, and loops whose carried values trade places.
agree(
    """kernel @fill(%to: inout u32[], %n: u32) workgroup(8) {
      %i = global_id.x
      %a, %b = for %j = %i to %n step 3 carry(%p = 1, %q = %i) { %sum = add %p, %j  yield %q, %sum }
      %c, %d = while true carry(%u = %a, %v = %b) { %w = add %u, 7  %more = lt %w, 500  yield %more, %w, %u }
      %both = mul %c, %d  %old = load %to[%i]  %new = add %old, %both  store %to[%i], %new
    }
    kernel @flip(%from: in u32[], %to: inout u32[]) workgroup(8) {
      %i = global_id.x  %j = sub 15, %i  %a = load %from[%j]  store %to[%i], %a
    }
    program @main(%y: out u32[16], %n: u32) {
      %t = alloc 16 : u32[]
      launch @fill(%t, %n)  launch @fill(%t, 9)  launch @flip(%t, %y)
    }""",
    scalars=["n=20"],
)

# A kernel that reads no id runs once.
once = "kernel @k(%y: inout u32[]) workgroup(4) { %a = load %y[0]  %b = add %a, 1  store %y[0], %b }"
agree(once, y=np.zeros(9, np.uint32))
assert "return" in read_back(once)

# The validator refuses a literal index out of bounds, a literal zero as a divisor, and an op after a return.
text = read_back("""kernel @k(%y: inout u32[4]) {
  %i = global_id.x  %q = div %i, 0  store %y[4], %q  return  store %y[0], 1 }""")
assert "max 0, 0" in text and "max 4, 4" in text and "%y[0]" not in text, text

# It wants a barrier after the last return of a loop that has one. The reference needs one before a subgroup op.
text = read_back("""kernel @k(%y: inout u32[]) workgroup(32) {
  %i = local_id.x
  for %j = 0 to 2 { barrier  %a = load %y[%i]  %ends = eq %a, %j  if %ends { return } }
  %bits = ballot true  store %y[%i], %bits }""")
assert len(re.findall(r"\bbarrier\n", text)) == 3, text

# The inputs still size the grid when a pass has removed the shared memory for which they did.
assert "sizes_grid" in read_back("kernel @k(%x: in u32[] sizes_grid, %y: out u32[1]) { store %y[0], 1 }")

# An unknown extension keeps its kind and its bytes.
unknown = ['foreign "extension a.b [00ff]" : void', 'foreign "extension c [d] []" : u32']
text = read_back(f"kernel @k(%y: out u32[1]) {{ {unknown[0]}\n %a = {unknown[1]}\n store %y[0], %a }}")
assert unknown[0] in text and unknown[1] in text, text

assert "@b(" in read_back("kernel @a() { }  kernel @b() { }", "--program=b")
