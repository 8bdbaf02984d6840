# RUN: %python %s 0 12
"""Random loop nests give the interpreter's bits after the passes that reorder lanes and loops: loops.py SEED COUNT"""

import random
import sys

import numpy as np
import vir

MATRIX = """kernel @k(%a: in f32[{a}], %b: in f32[{b}], %c: in u32[], %n: u32, %y: inout f32[], %z: inout u32[])
    workgroup({group}) {{
  %id = global_id.x  %is_in = lt %id, {lanes}
  if %is_in {{
    %batch = div %id, {plane}  %rest = rem %id, {plane}  %row = div %rest, {width}  %column = rem %rest, {width}
    %line = div %id, {width}  %first = mul %line, {depth}  %start = load %y[%id]  %word = load %c[%id]
    %is_odd = lt %start, 0.0  %base = mul %batch, {batch_step}  %top = add %base, %column
    %sum, %bits = for %k = {begin} to {end} step {step} carry(%s = %start, %t = %word) {{
      %at_a = add %first, %k  %down = mul %k, {stride}  %at_b = add %top, %down
      %p = load %a[%at_a]  %q = load %b[%at_b]  %pq = mul %p, %q
      %takes = {condition}
      %s2 = if %takes {{ %more = add %s, %pq  yield %more }} else {{ yield %s }}
      %own = bitcast %q : u32  %t3 = mul %t, 3  %t2 = add %t3, %own
      yield %s2, %t2 }}
    %result = select %is_odd, %sum, %start  %both = add %result, %sum  store %y[%id], %both
    %mixed = add %bits, %row  store %z[%id], %mixed }} }}"""

ROWS = """kernel @k(%a: in f32[{a}], %b: in f32[], %c: in u32[], %n: u32, %y: inout f32[], %z: inout u32[])
    workgroup({group}) {{
  %id = global_id.x  %word = load %c[%id]  %anywhere = rem %word, 5000  %first = {first}
  %is_in = {guard}
  if %is_in {{
    %x0 = load %c[%first]  %at2 = add %first, 2  %x2 = load %c[%at2]  %before = sub %first, 1  %x1 = load %c[%before]
    %x02 = sub %x0, %x2  %start = xor %x02, %x1
    %sum, %bits = for %k = {begin} to {end} step {step} carry(%s = 0.0, %t = %start) {{
      %part = div %k, {step}  %at = add %first, %part  %p = load %a[%at]  %q = load %b[%k]  %pq = mul %p, %q
      %s2 = add %s, %pq  %w = load %c[%at]  %h0 = xor %t, %w
      {hashing}
      yield %s2, %h{rounds} }}
    store %y[%id], %sum  store %z[%id], %bits }} }}"""

TURNS = """kernel @k(%a: in f32[], %b: in f32[], %c: in u32[], %n: u32, %y: inout f32[], %z: inout u32[])
    workgroup({group}) {{
  %id = global_id.x  %is_in = lt %id, {lanes}
  if %is_in {{
    %sum, %most, %count = for %k = {begin} to {end} step {step} carry(%s = 0.0, %m = 7, %i = %id) {{
      %first = mul %k, 9
      %dot = for %j = 0 to 9 carry(%d = 0.0) {{
        %at = add %first, %j  %p = load %a[%at]  %q = load %b[%j]  %pq = mul %p, %q  %d2 = add %d, %pq  yield %d2 }}
      %is_up = lt 0.0, %dot  %w = load %c[%k]  %m2 = {combine} %m, %w  %up = add %i, %k  %i2 = select %is_up, %up, %i
      %turn = mul %k, {lanes}  %place = add %turn, %id  %behind = sub %place, {lanes}
      {effect}
      %s2 = {serial}
      yield %s2, %m2, %i2 }}
    %both = xor %most, %count  store %z[%id], %both  store %y[%id], %sum }} }}"""

SUMS = """kernel @k(%a: in f32[], %b: in f32[], %c: in u32[], %n: u32, %y: inout f32[], %z: inout u32[])
    workgroup({group}) {{
  %id = global_id.x  %is_in = lt %id, {lanes}
  if %is_in {{
    %word = load %c[%id]  %start = convert %word : {type}  %from = add {begin}, {base}  %to = add {end}, {base}
    %one, %two = for %k = %from to %to step {step} carry(%s = %start, %t = %start) {{
      %turn = sub %k, {base}  %down = mul %turn, 4001  %at = add %down, %id  %q = load %b[%at]  %is_up = lt 0.0, %q
      %w = load %c[%turn]  %x = convert %w : {type}  %bits = bitcast %q : u32  %v = convert %bits : {type}
      {steps}
      yield %s2, %t2 }}
    %low = convert %one : u32  store %z[%id], %low  %high = convert %two : f32  store %y[%id], %high }} }}"""


COLUMNS = """kernel @k(%a: in f32[], %b: in f32[], %c: in u32[], %n: u32, %y: inout f32[], %z: inout u32[])
    workgroup({group}) {{
  %id = global_id.x  %column = div %id, 32  %member = rem %id, 32  %is_in = lt {guarded}, {columns}
  if %is_in {{
    %own = for %k = {begin} to {end} step {step} carry(%s = 0.0) {{
      %row = add %k, %member  %down = mul %row, {stride}  %at = add %down, %column  %p = load %b[%at]
      %source = {source}  %q = shuffle {given}, %source  %x = load %a[%row]  %pq = mul %q, %x
      %s2 = add %s, %pq  yield %s2 }}
    %sum = subgroup_reduce.add %own  %w = load %c[%id]  %most = subgroup_reduce.max %w
    %less = sub %most, %w  store %z[%id], %less
    %is_first = eq %member, 0
    if %is_first {{ store %y[%column], {result} }} }} }}"""


def columns(pick):
    count, depth = pick([3, 64, 150]), pick([5, 20])
    text = COLUMNS.format(
        **bounds(pick, depth),
        group=pick([32, 96, 256]),
        guarded=pick(["%column", "%column", "%column", "%member"]),
        columns=pick([count, count, 20]),
        stride=pick([count, 4001]),
        source=pick(["and %member, 24", "xor %member, 1", "add 0, 7", "add %member, 5"]),
        given=pick(["%p", "%p", "%p", "%s"]),
        result=pick(["%sum", "%sum", "%own"]),
    )
    return text, 32 * count, depth


def bounds(pick, most):
    return {"begin": pick([0, 0, 3]), "end": pick([most, most, "%n"]), "step": pick([1, 1, 2, 4])}


def matrix(pick):
    width, rows, batches, depth = pick([9, 24, 64, 131, 200]), pick([1, 4, 7, 8]), pick([1, 3]), pick([5, 40, 70])
    stride, lanes = pick([width, 4001, "%n"]), width * rows * batches - pick([0, 0, 5])
    text = MATRIX.format(
        **bounds(pick, depth),
        a=pick(["", 5000]),
        b=pick(["", 290_000]),
        group=pick([1, 48, 64]),
        lanes=lanes,
        plane=width * rows,
        width=width,
        depth=depth,
        stride=stride,
        batch_step=pick([0, 1000]),
        condition=pick(["lt %k, 30", "lt %p, 0.5", "lt %q, 0.5", "eq 0, 0"]),
    )
    return text, lanes, depth


def rows(pick):
    length, rounds, lanes = pick([3, 16, 37, 64]), pick([0, 1, 20]), pick([8, 61, 200])
    hashing = "".join(f"%g{i} = mul %h{i}, 33  %h{i + 1} = xor %g{i}, %k  " for i in range(rounds))
    text = ROWS.format(
        **bounds(pick, length),
        a=pick(["", 5000]),
        group=pick([1, 32]),
        first=pick([f"mul %id, {length}", "add %anywhere, 0", "sub 5002, %id"]),
        guard=pick(["lt %id, 150", "lt %anywhere, 3000"]),
        hashing=hashing,
        rounds=rounds,
    )
    return text, lanes, length


def turns(pick):
    lanes, count = pick([1, 1, 1, 20]), pick([5, 16, 65, 200])
    effects = [
        "",
        "store %y[%place], %dot",
        "%old = load %y[%place]  %new = add %old, %dot  store %y[%place], %new",
        "%old = load %y[%behind]  %new = add %old, %dot  store %y[%place], %new",
        "store %y[%place], %s",
        "store %y[%id], %dot  if %is_up { store %z[%place], %w }",
    ]
    text = TURNS.format(
        **bounds(pick, count),
        group=pick([1, 32]),
        lanes=lanes,
        combine=pick(["add", "max", "xor", "sub"]),
        effect=pick(effects),
        serial=pick(["add %s, %dot", "add 1.0, 2.0"]),
    )
    return text, lanes, count


def sums(pick):
    kind = pick(["u32", "i32", "u8", "i16", "u64", "f16", "f64", "bool"])
    floats, integers = ["add", "sub", "min"], ["add", "sub", "mul", "min", "max", "xor"]
    ops = {"f": floats, "b": ["and", "or", "xor"]}.get(kind[0], integers)
    f = pick(ops)
    g = pick([f, f, pick(ops)])
    steps = [
        f"%m = {f} %s, %x  %s2 = {g} %m, %v  %t2 = {f} %x, %t",
        f"%m = {f} %s, %x  %s2 = select %is_up, %m, %s  %t2 = {g} %t, %m",
        f"%m = {f} %s, %x  %s2 = select %is_up, %m, %v  %t2 = {g} %t, %v",
        f"%t2 = {f} %s, %x  %s2 = {g} %t, %v",
        f"%s2, %t2 = if %is_up {{ %m = {f} %s, %x  yield %m, %t }}"
        f" else {{ %l = {g} %s, %v  %u = {f} %t, %v  yield %l, %u }}",
        f"%s2, %t2 = if %is_up {{ %m = {f} %s, %x  yield %m, %v }} else {{ yield %s, %t }}",
        f"%is_same = eq %t, %x  %m = {f} %s, %v  %s2 = select %is_same, %s, %m  %t2 = {g} %t, %v",
    ]
    lanes, count = pick([1, 1, 2, 300]), pick([17, 64, 70])
    text = SUMS.format(
        **bounds(pick, count),
        base=pick([0, 0, 2**32 - 1 - count, 2**32 - 10]),
        group=pick([1, 48]),
        lanes=lanes,
        type=kind,
        steps=pick(steps),
    )
    return text, lanes, count


numbers = np.random.default_rng(0)
A, B, Y = (numbers.standard_normal(count, np.float32) for count in (5000, 290_000, 5000))
C = numbers.integers(0, 1 << 32, 5000, np.uint32)
INTERPRETER, CPUS = vir.Device("interp"), [vir.Device(threads=count) for count in (1, 3)]


def run(text, device, lanes, n):
    group = int(text.split("workgroup(")[1].split(")")[0])
    results = vir.Kernel(text, device=device)(A, B, C, n, Y.copy(), np.zeros_like(C), grid=-(-lanes // group))
    return [result.tobytes() for result in results]


first_seed, seeds = map(int, sys.argv[1:])
for seed in range(first_seed, first_seed + seeds):
    for family in matrix, rows, turns, sums, columns:
        source, *launch = family(random.Random(seed).choice)
        assert run(source, CPUS[seed % 2], *launch) == run(source, INTERPRETER, *launch), f"{seed}:\n{source}"
