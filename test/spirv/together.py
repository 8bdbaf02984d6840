# REQUIRES: vulkan
# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Lanes that work together, and memory, on targets whose limits the kernels pass."""

import random

from ways import ARITHMETIC, BARE, FULL, STORAGE, agree

DATA = {"data": random.Random(0).randbytes(4096)}

# Subgroup ops in flow that lanes leave and loops that they end apart, and a value that crosses barriers in a loop.
TOGETHER = """
kernel @k(%data: in u32[], %out: out u32[4096]) workgroup({x}, {y}, {z}) {{
  %tile = shared 300 : u32[]
  %lx = local_id.x  %ly = local_id.y  %lz = local_id.z  %group = group_id.x
  %0 = mul %lz, {y}  %1 = add %0, %ly  %2 = mul %1, {x}  %lane = add %2, %lx
  %3 = mul %group, 1024  %at = add %3, %lane
  %word = load %data[%lane]
  %4 = and %word, 15  %leaves = eq %4, 0
  if %leaves {{ return }}
  %turns = and %word, 3
  %mixed = for %k = 0 to %turns carry(%sum = %word) {{
    %5 = shr %sum, 9  %from = and %5, 63
    %wide = convert %sum : u64  %6 = mul %wide, 0x100000001  %taken = shuffle %6, %from  %7 = high_word %taken
    %small = lt %sum, 0x80000000  %votes = ballot %small
    %float = convert %sum : f32  %total = subgroup_reduce.add %float  %8 = bitcast %total : u32
    %least = subgroup_reduce.min %sum
    %9 = xor %7, %votes  %10 = xor %8, %least  %next = add %9, %10
    yield %next
  }}
  %result = for %round = 0 to 3 carry(%own = %mixed) {{
    %slot = rem %own, 310
    atomic.add %tile[%slot], %own
    %rare = lt %own, 0x1000000  %found = group_any %rare  %11 = convert %found : u32
    %seen = load %tile[%lane]
    barrier
    %12 = add %own, %seen  %13 = add %12, %11
    yield %13
  }}
  store %out[%at], %result
}}"""
for x, y, z, target in [(5, 1, 1, BARE), (131, 1, 1, BARE), (2, 1, 70, FULL), (16, 4, 1, STORAGE)]:
    agree(TOGETHER.format(x=x, y=y, z=z), DATA, ["out"], [target], "--grid=2")

# One buffer and one `shared` under several types, vectors of three, narrow scalars, and a step that would wrap.
VIEWS = """
kernel @k(%data: in u32[], %byte: i8, %long: u64, %on: bool, %out: out u32[64], %bytes: out i8[9]) workgroup(8) {
  %tile = shared 32 : u32[]
  %i = global_id.x
  %quads = view %data : u32x4[]  %triples = view %data : u32x3[]  %halves = view %data : u16[]
  %quad = load %quads[%i]  %triple = load %triples[%i]  %half = load %halves[%i]
  %tile4 = view %tile : u32x4[]  %tile_floats = view %tile : f32[]
  %0 = splat %i : u32x4  %1 = iota : u32x4  %order = add %0, %1  %moved = permute %quad, %order
  %2 = select %on, %moved, %quad  %3 = insert %2, %i, 7
  store %tile4[%i], %3
  barrier
  %float = load %tile_floats[%i]  %4 = bitcast %float : u32
  %5 = reduce.add %triple  %6 = extract %triple, %i  %7 = convert %half : u32  %8 = convert %byte : u32
  %9 = high_word %long
  %10 = sub 0xffffffff, %i
  %turns = for %k = 0xfffffff0 to %10 step 7 carry(%n = 0) { %11 = add %n, 1  yield %11 }
  %12 = vector %4, %5, %6, %7  %13 = vector %8, %9, %turns, %i
  %out4 = view %out : u32x4[]  %second = add %i, 8
  store %out4[%i], %12
  store %out4[%second], %13
  store %bytes[%i], %byte
  store %bytes[8], -3
}"""
ARGUMENTS = ["--grid=1", "--arg=byte=-100", "--arg=long=0x123456789a", "--arg=on=true"]
agree(VIEWS, DATA, ["out", "bytes"], [BARE, STORAGE, ARITHMETIC, FULL], *ARGUMENTS)

# Many lanes change the members of a few long words, of which the middle one spans both halves.
QUANT = """
kernel @k(%data: in u32[], %words: out bits64(qu20, qi24, qu20)[4], %array: out array64(qu7, 9)[256]) workgroup(64) {
  %i = global_id.x  %x = load %data[%i]  %signed = bitcast %x : i32  %at = and %i, 3
  %low = member %words, 0  %middle = member %words, 1  %high = member %words, 2
  atomic.add %low[%at], %x
  atomic.add %middle[%at], %signed
  store %high[%at], %at
  store %array[%i], %x
}"""
agree(QUANT, DATA, ["words", "array"], [BARE, ARITHMETIC, FULL], "--grid=4")
